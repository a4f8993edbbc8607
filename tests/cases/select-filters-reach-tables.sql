-- A filter prunes a table through subqueries, views, GROUP BY keys, UNION ALL and join keys, but not through a LIMIT or a window.
CREATE TABLE t (k UInt32, v UInt32) ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 10;
INSERT INTO t SELECT number, number FROM numbers(100);
CREATE VIEW shifted AS SELECT k + 1 AS j, v FROM t;

SELECT 'pruned';
EXPLAIN ESTIMATE SELECT * FROM shifted WHERE j = 35;
EXPLAIN ESTIMATE SELECT k, sum(v) AS s FROM t GROUP BY k HAVING k = 35 AND s > 0;
EXPLAIN ESTIMATE SELECT * FROM (SELECT DISTINCT k, v FROM t ORDER BY v) WHERE k = 35;
EXPLAIN ESTIMATE SELECT * FROM (SELECT k FROM t UNION ALL SELECT k FROM t) WHERE k = 35;
EXPLAIN ESTIMATE SELECT k, x FROM t ARRAY JOIN [1, 2] AS x WHERE k = 35 AND x = 1;
EXPLAIN ESTIMATE SELECT * FROM t AS a LEFT JOIN t AS b ON a.k = b.k WHERE a.k = 35;

SELECT 'one side pruned';
EXPLAIN ESTIMATE SELECT * FROM t AS a LEFT JOIN t AS b ON a.v = b.v WHERE b.k = 35;

SELECT 'read whole';
EXPLAIN ESTIMATE SELECT * FROM (SELECT * FROM t LIMIT 1000) WHERE k = 35;
EXPLAIN ESTIMATE SELECT * FROM (SELECT * FROM t LIMIT 1 BY k) WHERE k = 35;
EXPLAIN ESTIMATE SELECT * FROM (SELECT k, row_number() OVER (PARTITION BY k) AS n FROM t) WHERE k = 35;

SELECT 'the filter runs before the expressions of its subquery';
SELECT sum(q) FROM (SELECT intDiv(100, v) AS q, v FROM t) WHERE v != 0;
SELECT groupArray(number) FROM system.numbers WHERE number BETWEEN 3 AND 5;

EXPLAIN indexes = 1 SELECT sum(v) FROM t WHERE v > 0 AND k BETWEEN 20 AND 35;
EXPLAIN indexes = 1 SELECT count() FROM t WHERE k > 25 AND k < 75;
