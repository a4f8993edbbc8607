-- optimize_skip_merged_partitions skips a merged part even if its rows are due, unless a TTL is new to it.
CREATE TABLE t (k UInt8, d Date) ENGINE = ReplacingMergeTree ORDER BY k TTL d + INTERVAL 1 DAY;
INSERT INTO t VALUES (1, '2000-01-01'), (2, '2100-01-01');
OPTIMIZE TABLE t FINAL SETTINGS optimize_skip_merged_partitions = 1;
SELECT _part, k FROM t;
CREATE TABLE u (k UInt8, d Date) ENGINE = ReplacingMergeTree ORDER BY k;
INSERT INTO u VALUES (1, '2000-01-01'), (2, '2100-01-01');
ALTER TABLE u MODIFY TTL d + INTERVAL 1 DAY SETTINGS materialize_ttl_after_modify = 0;
OPTIMIZE TABLE u FINAL SETTINGS optimize_skip_merged_partitions = 1;
SELECT _part, k FROM u;
