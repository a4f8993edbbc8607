-- A state of count fits a column of any other count, whatever its arguments.
CREATE TABLE t (k UInt32, c AggregateFunction(count), d AggregateFunction(count, UInt8)) ENGINE = AggregatingMergeTree ORDER BY k;
INSERT INTO t (k, c, d) SELECT 1, countState(number), countState() FROM numbers(3);
INSERT INTO t (k, c, d) SELECT 1, countState(nullIf(number, 1)), countStateIf(number > 1) FROM numbers(3);
INSERT INTO t (k, c, d) SELECT 1, countIfState(number > 0), countState(toString(number)) FROM numbers(3);
SELECT countMerge(c), countMerge(d) FROM t;
