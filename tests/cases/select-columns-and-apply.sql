-- COLUMNS picks columns by a pattern, MATERIALIZED ones too, and APPLY wraps each in a function.
CREATE TABLE t (k UInt32, v1 UInt8, v2 UInt8 MATERIALIZED k * 2, tags Array(Nullable(String))) ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (1, 5, ['a', NULL]), (1, 5, []), (2, 6, []);
SELECT COLUMNS('^v') APPLY sum APPLY(toString), * EXCEPT tags APPLY max FROM t FORMAT TSVWithNames;
SELECT plus(COLUMNS('^v')), tags.null FROM t;
OPTIMIZE TABLE t FINAL DEDUPLICATE BY COLUMNS('^[kv]');
SELECT count() FROM t;
