-- A name means an alias before a column, except inside that alias; WITH reaches into subqueries; asterisks skip computed columns.
CREATE TABLE t (a UInt32, b UInt8, twice UInt64 MATERIALIZED a * 2, label String ALIAS concat('#', toString(a)), point Tuple(x UInt8, y UInt8))
ENGINE = MergeTree ORDER BY a;
INSERT INTO t VALUES (1, 10, (1, 2)), (2, 20, (3, 4)), (3, 20, (5, 6));

SELECT 'aliases';
SELECT a + 1 AS a, a + 1 FROM t WHERE a > 3;
SELECT a + 1 AS a, a + 1 FROM t WHERE a > 2 SETTINGS prefer_column_name_to_alias = 1;
SELECT a AS b, b AS a FROM t ORDER BY t.a LIMIT 1;
SELECT x + 1 AS y, y + 1 AS x; -- { serverError UNKNOWN_IDENTIFIER }
SELECT 1 AS x, 2 AS x; -- { serverError MULTIPLE_EXPRESSIONS_FOR_ALIAS }
SELECT sum(a) AS a FROM t WHERE a > 1; -- { serverError ILLEGAL_AGGREGATION }

SELECT 'WITH';
WITH 2 AS k SELECT * FROM (SELECT a FROM t WHERE a = k);
WITH t AS (SELECT a FROM t WHERE a < 3), next AS (SELECT a + 1 AS a FROM t) SELECT a FROM next WHERE a IN t;
WITH x -> x + 1 AS increment SELECT arrayMap(increment, [1, 2]);
SELECT toString(toDateTime(0), zone) FROM (SELECT 'Asia/Tokyo' AS zone);

SELECT 'asterisks';
SELECT * FROM t LIMIT 1 FORMAT TSVWithNames;
SELECT * FROM t LIMIT 1 SETTINGS asterisk_include_alias_columns = 1, asterisk_include_materialized_columns = 1 FORMAT TSVWithNames;
SELECT * EXCEPT (point) REPLACE (b + 1 AS b), point.*, default.t.twice FROM t LIMIT 1 FORMAT TSVWithNames;
SELECT uniqExact(*) FROM t;

SELECT 'positions and ALL';
SELECT b, count() FROM t GROUP BY 1 ORDER BY -1 DESC;
SELECT b + count(), b FROM t GROUP BY ALL ORDER BY ALL;
SELECT a FROM t ORDER BY 2; -- { serverError BAD_ARGUMENTS }
SELECT a FROM t GROUP BY b; -- { serverError NOT_AN_AGGREGATE }
SELECT a FROM t WHERE a; -- { serverError ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER }
SELECT a FROM t FINAL; -- { serverError ILLEGAL_FINAL }
