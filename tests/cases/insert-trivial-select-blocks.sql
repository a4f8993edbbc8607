-- optimize_trivial_insert_select reads a plain copy in blocks of min_insert_block_size_rows.
CREATE TABLE t (k UInt32) ENGINE = MergeTree ORDER BY k;
SET optimize_trivial_insert_select = 1, max_block_size = 2, min_insert_block_size_rows = 3, min_insert_block_size_bytes = 0;
INSERT INTO t SELECT number FROM numbers(7);
INSERT INTO t SELECT number FROM numbers(7) WHERE number < 100;
SELECT name, rows FROM system.parts WHERE table = 't' ORDER BY name;
