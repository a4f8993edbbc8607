-- REPLACE TABLE needs a table to replace, and a table that could not be filled is left empty.
REPLACE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k; -- { serverError UNKNOWN_TABLE }
CREATE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k AS SELECT throwIf(number = 1) AS k FROM numbers(2); -- { serverError FUNCTION_THROW_IF_VALUE_IS_NON_ZERO }
SELECT count() FROM t;
REPLACE TABLE t (ip IPv4, s String SETTINGS (min_compress_block_size = 10)) ENGINE = MergeTree PARTITION BY (ip, s) ORDER BY s;
SHOW CREATE TABLE t;
INSERT INTO t VALUES ('1.1.1.1', 'a');
CHECK TABLE t SETTINGS check_query_single_value_result = 0;
CHECK TABLE t PART 'all_1_1_0'; -- { serverError NO_SUCH_DATA_PART }
CREATE TABLE m (k UInt8, v UInt8) ENGINE = Memory AS SELECT number AS k, 0 AS v FROM numbers(3);
ALTER TABLE m UPDATE k = k + 10, v = k WHERE k = 1;
ALTER TABLE m DELETE WHERE k = 2;
SELECT * FROM m;
