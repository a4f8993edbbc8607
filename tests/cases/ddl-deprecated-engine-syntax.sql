-- MergeTree(date, key, granularity) partitions by month and names a part after its first and last dates.
CREATE TABLE t (d Date, k UInt8, v UInt8) ENGINE = ReplacingMergeTree(d, k, 2, v); -- { serverError BAD_ARGUMENTS }
SET allow_deprecated_syntax_for_merge_tree = 1;
CREATE TABLE t (d Date, k UInt8, v UInt8) ENGINE = ReplacingMergeTree(d, k, 2, v);
SHOW CREATE TABLE t;
INSERT INTO t VALUES ('2015-01-01', 1, 1), ('2015-02-03', 2, 1);
INSERT INTO t VALUES ('2015-01-09', 3, 1);
OPTIMIZE TABLE t PARTITION 201501 FINAL;
SELECT _part, * FROM t ORDER BY k;
ALTER TABLE t MODIFY TTL d; -- { serverError BAD_ARGUMENTS }
