-- A stored definition has ClickHouse's own spelling of each function whose name takes any case.
CREATE TABLE t (a Int8, s String DEFAULT LCASE('A'), d DateTime, INDEX i Lower(s) TYPE set(0), PROJECTION p (SELECT COUNT(*), SUM(a) GROUP BY s))
ENGINE = MergeTree ORDER BY (ABS(a), SUBSTR(s, 1, 2), YEAR(d));
SHOW CREATE TABLE t;
CREATE VIEW v AS SELECT COUNT(*), SUM(a) AS total FROM t;
SHOW CREATE TABLE v;
