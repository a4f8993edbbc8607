-- The index sees a filter after the analyzer has rewritten it, and through monotonic functions on either side.
CREATE TABLE events (at DateTime, kind String, n Int32, other Int32)
ENGINE = MergeTree PARTITION BY toYYYYMM(at) ORDER BY (n, kind) SETTINGS index_granularity = 4;
INSERT INTO events SELECT toDateTime('2024-01-01 00:00:00') + number * 86400, concat('k', toString(number % 3)), intDiv(number, 6), 0 FROM numbers(90);
SELECT 'a month becomes a range of times, which touches the next partition';
SELECT trimLeft(explain) FROM (EXPLAIN indexes = 1 SELECT * FROM events WHERE toYYYYMM(at) = 202402) WHERE match(explain, 'Condition|Granules|Search');
SELECT 'three equalities become a set';
SELECT trimLeft(explain) FROM (EXPLAIN indexes = 1 SELECT * FROM events WHERE n = 1 OR n = 5 OR n = 9) WHERE match(explain, 'set|Search');
SELECT 'NOT is pushed down, and a prefix is a range';
SELECT trimLeft(explain) FROM (EXPLAIN indexes = 1 SELECT * FROM events WHERE NOT (n != 3 OR kind NOT LIKE 'k1%')) WHERE match(explain, ' in |Search');
SELECT 'a bound passes along a chain of comparisons';
EXPLAIN ESTIMATE SELECT * FROM events WHERE n < other AND other < 2;
SELECT 'monotonic, decreasing, and neither';
EXPLAIN ESTIMATE SELECT * FROM events WHERE intDiv(n, 2) = 1;
EXPLAIN ESTIMATE SELECT * FROM events WHERE -n > -2;
EXPLAIN ESTIMATE SELECT * FROM events WHERE n * 2 = 4;
