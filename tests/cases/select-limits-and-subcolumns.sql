-- SAMPLE of more rows than there are reads all; an EPHEMERAL column cannot be read; a part records its TTL's range.
CREATE TABLE t (k UInt8, day Date, e UInt8 EPHEMERAL, grid Array(Array(UInt8)))
ENGINE = MergeTree ORDER BY k SAMPLE BY k TTL day + INTERVAL 1 DAY;
INSERT INTO t VALUES (1, '2100-01-01', [[1, 2], []]), (2, '2100-02-01', []);
SELECT grid.size1, mapUpdate(map(1, 2, 3, 4), map(k, 5)) FROM t SAMPLE 1000000;
SELECT e FROM t; -- { serverError NO_SUCH_COLUMN_IN_TABLE }
SELECT day FROM t GROUP BY day SETTINGS max_rows_to_group_by = 1; -- { serverError TOO_MANY_ROWS }
SELECT delete_ttl_info_min, delete_ttl_info_max FROM system.parts WHERE table = 't';
CREATE TABLE r (k UInt8) ENGINE = ReplicatedMergeTree('/tables/{shard}/{database}/{table}', '{replica}') ORDER BY k;
SELECT engine_full FROM system.tables WHERE name = 'r';
