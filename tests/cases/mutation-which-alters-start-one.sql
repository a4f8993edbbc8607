-- Only an ALTER that changes stored bytes starts a mutation. Becoming Nullable starts one that links every file.
SET mutations_sync = 2;
CREATE TABLE t (id UInt32, state Enum8('new' = 1), at UInt32, s String, n UInt8, INDEX by_n n TYPE minmax) ENGINE = MergeTree ORDER BY id SETTINGS min_bytes_for_wide_part = 0;
INSERT INTO t VALUES (1, 'new', 86400, 'a', 1);
ALTER TABLE t MODIFY COLUMN state Enum8('new' = 1, 'done' = 2), MODIFY COLUMN at DateTime, COMMENT COLUMN s 'text';
SELECT _part, at FROM t;
ALTER TABLE t MODIFY COLUMN s Nullable(String);
SELECT part, file, links FROM sim.files WHERE table = 't' AND active AND file LIKE 's.%' ORDER BY file;
ALTER TABLE t MODIFY COLUMN n UInt16; -- { serverError ALTER_OF_COLUMN_IS_FORBIDDEN }
ALTER TABLE t DROP COLUMN n; -- { serverError UNKNOWN_IDENTIFIER }
ALTER TABLE t DROP INDEX IF EXISTS missing;
SELECT _part, s FROM t;
