-- printing.reference holds what ClickHouse's formatQuerySingleLine and formatQuery make of each statement here.
-- The first five are what sqlparser, left to itself, reads differently from ClickHouse.
SELECT a FROM t FINAL ANY LEFT JOIN u USING a;
SELECT a FROM t ANY JOIN u ON t.a = u.a;
SELECT '\d+\.', '\x41', 'a''b', x'41', $tag$a'b$tag$, ‘curly’, “a name”;
SELECT a || b + c, a * b || c, a LIKE b = c, not(a) = b, NOT a = b, a BETWEEN 1 AND 2 = 1;
SELECT 0x10, 0b11, 1_000.5, 1e3, -0, inf, 18446744073709551616, t.1.2, db.2024_log, `t`._part;
SELECT a ? b : c, -a.1, -(-1), -(-(1)), +a, a DIV b MOD c, a IS NULL = b, a REGEXP b, (a AND b) AND c AND d;
SELECT -1::Int8, 1.50::Decimal(9,2), [1,2]::Array(Int8), (a + 1)::INT(11) UNSIGNED, CAST(a AS Enum8('a'=1));
SELECT a IN (1), a IN t, a GLOBAL NOT IN (1, 2,), (a, b) IN ((1, 2)), a = ANY (SELECT 1), EXISTS (SELECT 1);
SELECT (a + b AS c) * 2, arrayMap(x, y -> x + y, a, b), count(*), count(DISTINCT a), sum(a) FILTER (WHERE b) total;
SELECT INTERVAL 1 DAY, INTERVAL '1 day 2 hours', interval + 1, DATE '2026-01-01', EXTRACT(YEAR FROM d), dateAdd(day, 1, d);
SELECT TRIM(LEADING 'x' FROM a), SUBSTRING(a FROM 1 FOR 2), POSITION('a' IN b), CASE a WHEN 1 THEN 2 END;
SELECT sum(a) OVER (PARTITION BY b ORDER BY c DESC ROWS 1 PRECEDING), t.* EXCEPT (a) REPLACE (b + 1 AS b), FROM t;
WITH 1 AS x, c AS (SELECT 1) SELECT DISTINCT a, (SELECT 1) s FROM db.t q FINAL JOIN (SELECT 1) u ON a = b, v LEFT ARRAY JOIN a, b AS c PREWHERE a WHERE b GROUP BY a, b WITH TOTALS HAVING c ORDER BY a, b DESC NULLS FIRST LIMIT 1, 2 BY a LIMIT 3 OFFSET 4 WITH TIES;
FROM t SELECT DISTINCT ON (a) TOP 3 b;
SELECT 1 UNION ALL SELECT 2 UNION DISTINCT (SELECT 3 UNION ALL SELECT 4);
SELECT 1 EXCEPT SELECT 2;
CREATE TABLE t (a Tuple(x Int8, y Array(String)), n Nested(a Int8), key Int8 DEFAULT 1 COMMENT 'x' CODEC(Delta, ZSTD(1)) TTL d + 1, f Int8 EPHEMERAL, INDEX i (a, b) TYPE set(10), CONSTRAINT c CHECK a > 0, PROJECTION p (SELECT a, count(*) GROUP BY a), PRIMARY KEY a,) ENGINE = ReplacingMergeTree(v) ORDER BY (a ASC, b) PARTITION BY (a) TTL d DELETE WHERE a, d TO DISK 'x', d GROUP BY a SET c = max(c) SETTINGS index_granularity = 1 COMMENT 'c';
CREATE MATERIALIZED VIEW v TO db.t (a Int8) AS (SELECT a, b FROM s) COMMENT 'c';
