-- Each grouping set aggregates all the rows, and grouping() has a bit for each key that a row sums over.
CREATE TABLE t (a UInt8, b LowCardinality(String), c Nullable(Int8), v Float64) ENGINE = MergeTree ORDER BY a;
INSERT INTO t VALUES (0, 'x', 1, 0.1), (1, 'x', NULL, 0.2), (1, '', 2, 0.3), (2, 'y', 2, 0.4);
SELECT a, b, toTypeName(b), sum(v), groupArray(v), grouping(a, b), grouping(b) FROM t GROUP BY GROUPING SETS ((a, b), (a), b, ()) ORDER BY ALL;
SELECT c, a % 2 AS odd, count() FROM t GROUP BY GROUPING SETS (c, odd) HAVING GROUPING(odd) = 0 OR c > 1 ORDER BY ALL;
SELECT a, count() FROM t GROUP BY GROUPING SETS ((a), ()) HAVING a = 0 ORDER BY ALL;
SELECT a, count() FROM t WHERE v > 1 GROUP BY GROUPING SETS ((a), (b)) ORDER BY ALL;
SELECT a, b, grouping(a), grouping(b, a), count() FROM t GROUP BY ROLLUP (a, b) ORDER BY ALL;
SELECT a, c, grouping(a, c) AS level, count() FROM t GROUP BY a, c WITH CUBE HAVING level > 0 ORDER BY ALL;
SELECT a, grouping(a), toTypeName(grouping(a)) FROM t GROUP BY a ORDER BY a;
SELECT grouping(v) FROM t GROUP BY a; -- { serverError BAD_ARGUMENTS }
SELECT a, count() FROM t GROUP BY a WITH TOTALS HAVING a > 0 ORDER BY a SETTINGS totals_mode = 'before_having';
SELECT a, count() FROM t GROUP BY a WITH TOTALS HAVING count() > 1 ORDER BY a SETTINGS totals_mode = 'after_having_auto';
CREATE VIEW v AS SELECT a, b, sum(a) OVER (ORDER BY a RANGE 1 PRECEDING) AS w, a > ALL (SELECT 1) AS z FROM t GROUP BY GROUPING SETS ((a, b), a, ()) ORDER BY a WITH FILL FROM 1 TO 5 STEP 2;
SHOW CREATE v;
SELECT as_select FROM system.tables WHERE name = 'v';
