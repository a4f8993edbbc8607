-- A row's number in the whole table is searched like a key.
CREATE TABLE t (k UInt64) ENGINE = MergeTree PARTITION BY intDiv(k, 30) ORDER BY k SETTINGS index_granularity = 10;
INSERT INTO t SELECT * FROM numbers(90);
SELECT k FROM t WHERE _part_starting_offset + _part_offset = 42 SETTINGS max_rows_to_read = 10;
SELECT k FROM t WHERE _part_offset + _part_starting_offset IN (5, 85) SETTINGS max_rows_to_read = 20;
