-- The sign takes only a comment, and a key may change its type only if its stored values stay.
CREATE TABLE t (k Bool, e Enum8('a' = 1), s Int8, d LowCardinality(String)) ENGINE = CollapsingMergeTree(s) PARTITION BY e ORDER BY k;
INSERT INTO t VALUES (true, 'a', 1, '2020-01-01');
ALTER TABLE t MODIFY COLUMN s DEFAULT 1; -- { serverError ALTER_OF_COLUMN_IS_FORBIDDEN }
ALTER TABLE t COMMENT COLUMN s 'sign';
ALTER TABLE t MODIFY COLUMN k LowCardinality(UInt8) SETTINGS allow_suspicious_low_cardinality_types = 1;
-- An index cannot look up a name that the Enum lacks.
SELECT k FROM t WHERE e = 'z'; -- { serverError UNKNOWN_ELEMENT_OF_ENUM }
ALTER TABLE t MODIFY COLUMN e Int8;
SELECT partition FROM system.parts WHERE table = 't' AND active;
ALTER TABLE t MODIFY TTL toDate(d); -- { serverError BAD_TTL_EXPRESSION }
ALTER TABLE t RENAME COLUMN d TO x, RENAME COLUMN d TO y; -- { serverError BAD_ARGUMENTS }
CREATE TABLE u (k UInt8, a UInt8 ALIAS k, CONSTRAINT c CHECK a > 0) ENGINE = MergeTree ORDER BY k; -- { serverError UNKNOWN_IDENTIFIER }
DETACH TABLE t;
SHOW CREATE t;
