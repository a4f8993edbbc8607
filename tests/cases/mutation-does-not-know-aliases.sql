-- A mutation cannot name an ALIAS column, and no UPDATE runs while a MATERIALIZED column reads an EPHEMERAL one.
SET mutations_sync = 2;
CREATE TABLE t (id UInt32, v UInt32, next ALIAS v + 1) ENGINE = MergeTree ORDER BY id;
INSERT INTO t VALUES (1, 1);
SELECT id FROM t WHERE next = 2;
ALTER TABLE t DELETE WHERE next = 2; -- { serverError UNKNOWN_IDENTIFIER }
ALTER TABLE t UPDATE v = next WHERE 1; -- { serverError UNKNOWN_IDENTIFIER }
ALTER TABLE t UPDATE v = 0 WHERE v; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
CREATE TABLE u (id UInt32, raw String EPHEMERAL, size UInt64 MATERIALIZED length(raw), v UInt32) ENGINE = MergeTree ORDER BY id;
INSERT INTO u (id, raw) VALUES (1, 'abc');
ALTER TABLE u UPDATE v = 1 WHERE 1; -- { serverError UNKNOWN_IDENTIFIER }
SELECT id, size, v FROM u;
