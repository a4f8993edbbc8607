-- A vertical merge ends a granule at the mean size of the granules that its rows came from, whatever their bytes.
CREATE TABLE t (k UInt64, s String) ENGINE = MergeTree ORDER BY k SETTINGS min_bytes_for_wide_part = 0, index_granularity_bytes = 1100, vertical_merge_algorithm_min_rows_to_activate = 1, vertical_merge_algorithm_min_columns_to_activate = 1;
INSERT INTO t SELECT number, repeat('a', 200) FROM numbers(20);
INSERT INTO t SELECT number, 'b' FROM numbers(200);
OPTIMIZE TABLE t FINAL;
SELECT rows_in_granule, k FROM mergeTreeIndex(currentDatabase(), t);
-- Rows that a lightweight DELETE hid do not count.
DELETE FROM t WHERE k % 7 = 0;
INSERT INTO t VALUES (100, 'c');
OPTIMIZE TABLE t FINAL;
SELECT groupArray(rows_in_granule) FROM mergeTreeIndex(currentDatabase(), t);
