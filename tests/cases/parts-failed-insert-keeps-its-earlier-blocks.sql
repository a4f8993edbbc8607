-- An INSERT of several blocks is not atomic: a failure loses only the block before it.
CREATE TABLE t (x UInt64) ENGINE = MergeTree ORDER BY x;
INSERT INTO t SELECT number + throwIf(number = 9) FROM numbers(12) SETTINGS max_block_size = 2, min_insert_block_size_rows = 1; -- { serverError FUNCTION_THROW_IF_VALUE_IS_NON_ZERO }
SELECT _part, groupArray(x) FROM t GROUP BY _part ORDER BY _part;
