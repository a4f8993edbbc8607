-- count(), and min or max of a key, over whole parts read no granule, so no limit on reading and no forced index applies.
CREATE TABLE t (k UInt32, p UInt8, v UInt32) ENGINE = MergeTree PARTITION BY p ORDER BY k SETTINGS index_granularity = 10;
INSERT INTO t SELECT number, number % 2, number FROM numbers(100);
SET max_rows_to_read = 10;

SELECT count() FROM t WHERE p = 1 SETTINGS force_primary_key = 1;
SELECT p, min(k), max(k), count() FROM t GROUP BY p ORDER BY p;
SELECT count() FROM t WHERE indexHint(k = 5);
SELECT max(v) FROM t; -- { serverError TOO_MANY_ROWS }
SELECT count() FROM t WHERE p = 1 SETTINGS optimize_use_implicit_projections = 0; -- { serverError TOO_MANY_ROWS }

-- A LIMIT spares the other granules only if there is no filter.
SELECT k FROM t LIMIT 1 SETTINGS max_rows_to_read = 20;
SELECT k FROM t WHERE v >= 0 LIMIT 1; -- { serverError TOO_MANY_ROWS }
