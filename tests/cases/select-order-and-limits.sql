-- ORDER BY the key merges the parts last first, which shows among equal rows; limits apply after sorting, and totals ignore them.
CREATE TABLE t (k UInt8, v UInt8, f Nullable(Float64)) ENGINE = MergeTree ORDER BY k
SETTINGS index_granularity = 2, max_bytes_to_merge_at_max_space_in_pool = 0;
INSERT INTO t VALUES (1, 1, 0.5), (1, 2, NULL), (2, 3, nan), (3, 4, 2), (4, 5, 1);
INSERT INTO t VALUES (1, 6, 3), (2, 7, NULL), (2, 8, -1);

SELECT groupArray(v) FROM (SELECT v FROM t ORDER BY k LIMIT 100);
SELECT groupArray(v) FROM (SELECT v FROM t ORDER BY k DESC LIMIT 100);
SELECT 'first', k, v FROM t WHERE v != 5 ORDER BY k DESC, v LIMIT 2;
SELECT 'largest', f FROM t ORDER BY f DESC LIMIT 2;
SELECT 'nulls first', f FROM t ORDER BY f NULLS FIRST LIMIT 2, 2;
SELECT 'ties', k FROM t ORDER BY k LIMIT 1 WITH TIES;
SELECT 'second of each', k, v FROM t ORDER BY k, v LIMIT 1, 1 BY k;
SELECT k, sum(v) AS s FROM t GROUP BY k WITH TOTALS HAVING s > 4 ORDER BY k LIMIT 1;
