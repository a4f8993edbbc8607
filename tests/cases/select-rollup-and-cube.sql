-- ROLLUP and CUBE add a row for each coarser group, with the dropped keys at their defaults.
CREATE TABLE t (k UInt32, a UInt8, b UInt8) ENGINE = MergeTree ORDER BY k;
INSERT INTO t SELECT number, number % 3, number % 2 + 1 FROM numbers(8);
SELECT a, b, groupArray(k) FROM t GROUP BY ROLLUP(a, b);
SELECT a, b, count() FROM t GROUP BY a, b WITH CUBE WITH TOTALS ORDER BY ALL;
-- HAVING sees the subtotals, so it cannot prune the table.
SELECT a, count() FROM t GROUP BY a WITH ROLLUP HAVING a = 0;
SELECT a, count() FROM t WHERE k > 100 GROUP BY a WITH ROLLUP WITH TOTALS;
SELECT k, count() FROM t GROUP BY k SETTINGS optimize_aggregation_in_order = 1;
