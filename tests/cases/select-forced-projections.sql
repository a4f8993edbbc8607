-- force_optimize_projection passes if a projection has the query's columns, or its keys and aggregates.
CREATE TABLE t (k UInt32, v UInt32, s String, PROJECTION sums (SELECT s, sum(v) GROUP BY s), PROJECTION by_v (SELECT k, v ORDER BY v))
ENGINE = MergeTree ORDER BY k;
INSERT INTO t SELECT number, number % 10, toString(number % 3) FROM numbers(100);
SELECT name, query FROM system.projections ORDER BY name;
SET force_optimize_projection = 1;
SELECT max(k) FROM t WHERE v = 3;
SELECT sum(v) FROM t WHERE s != '1' GROUP BY length(s);
SELECT s FROM t WHERE k = 1; -- { serverError PROJECTION_NOT_USED }
