-- Negation prunes an unsigned key only where it cannot wrap. An index on an ALIAS pins the types of what that reads.
CREATE TABLE t (k UInt64, v Int32, w Int64 ALIAS v + 1, INDEX by_w w TYPE minmax) ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (0, 0), (5, 0);
INSERT INTO t VALUES (0, 0), (18446744073709551615, 0);
EXPLAIN ESTIMATE SELECT * FROM t WHERE -k = 2;
ALTER TABLE t MODIFY COLUMN v Int64; -- { serverError ALTER_OF_COLUMN_IS_FORBIDDEN }

-- Two equalities conflict, and nothing is read, even if one constant is out of range.
EXPLAIN ESTIMATE SELECT * FROM t WHERE v = 4294967296 AND v = 0;

-- NOT match prunes by the pattern's prefix alone, and so loses rows.
CREATE TABLE words (s String) ENGINE = MergeTree ORDER BY s;
INSERT INTO words VALUES ('ab'), ('ad');
SELECT groupArray(s) FROM words WHERE NOT match(s, '^a.*c');
SELECT groupArray(s) FROM words WHERE NOT match(materialize(s) || '', '^a.*c');
