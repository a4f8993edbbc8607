-- A frame counts rows or a range of the sorting key, and an aggregate function sees just the rows in it.
CREATE TABLE t (g UInt8, o Int16, d Date, i Int32, n Nullable(UInt8), m Decimal(9, 2), f Float32, s String) ENGINE = MergeTree ORDER BY (g, o);
INSERT INTO t SELECT number % 2, number * number % 23 - 5, toDate('2024-01-01') + intDiv(number, 3), number * 7 % 5 - 2, if(number % 5 < 3, NULL, number), number / 4, number / 10, toString(number * 7 % 11) FROM numbers(11);
SELECT o, count() OVER w, sum(i) OVER w, sum(n) OVER w, count(n) OVER w, avg(n) OVER w, sum(m) OVER w, avg(m) OVER w, sum(f) OVER w, avg(f) OVER w FROM t WINDOW w AS (PARTITION BY g ORDER BY o) ORDER BY o;
SELECT o, min(i) OVER w, max(s) OVER w, max(n) OVER w, min(f) OVER w, sum(f) OVER w, any(s) OVER w, last_value(n) OVER w, first_value(d) OVER w FROM t WINDOW w AS (ORDER BY o ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) ORDER BY o;
SELECT o, sum(i) OVER w, avg(i) OVER w, max(m) OVER w, sumIf(n, i > 0) OVER w, countIf(i < 0) OVER w, minIf(s, n > 3) OVER w, anyLast(i) OVER w FROM t WINDOW w AS (PARTITION BY g ORDER BY o ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING) ORDER BY o;
SELECT o, groupArray(o) OVER (ORDER BY o RANGE BETWEEN 3 PRECEDING AND 1 FOLLOWING), sum(o) OVER (ORDER BY o DESC RANGE BETWEEN 1 FOLLOWING AND 4 FOLLOWING) FROM t ORDER BY o;
SELECT o, count() OVER (ORDER BY d RANGE 1 PRECEDING), count() OVER (ORDER BY d RANGE CURRENT ROW), count() OVER (ORDER BY d RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM t ORDER BY o;
SELECT o, ntile(4) OVER (ORDER BY o), ntile(9) OVER (PARTITION BY g ORDER BY o ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), percent_rank() OVER (ORDER BY d), percent_rank() OVER (PARTITION BY o ORDER BY d) FROM t ORDER BY o;
SELECT count() OVER (ORDER BY g, o RANGE 1 PRECEDING) FROM t; -- { serverError BAD_ARGUMENTS }
SELECT sum(running), sum(best) FROM (SELECT sum(number) OVER (ORDER BY number) AS running, max(number * 7 % 1000) OVER (ORDER BY number ROWS 50 PRECEDING) AS best FROM numbers(30000));
