-- NULL sorts last in a key, so IS NULL reads only the end of a part.
CREATE TABLE scores (points Nullable(Int16), grade Nullable(UInt8), INDEX by_grade grade TYPE set(0) GRANULARITY 1)
ENGINE = MergeTree ORDER BY points SETTINGS index_granularity = 4, allow_nullable_key = 1;
INSERT INTO scores SELECT if(number < 28, number, NULL), toUInt8OrNull(if(number < 20, '9', '')) FROM numbers(40);
EXPLAIN ESTIMATE SELECT * FROM scores WHERE points IS NULL;
EXPLAIN ESTIMATE SELECT * FROM scores WHERE points IS NOT NULL;
EXPLAIN ESTIMATE SELECT * FROM scores WHERE points > 22;
EXPLAIN ESTIMATE SELECT * FROM scores WHERE -points > -3;
SELECT count(), sum(points) FROM scores WHERE points > 22;
SELECT 'a set index tries a NULL as 0';
EXPLAIN ESTIMATE SELECT * FROM scores WHERE grade < 5;
EXPLAIN ESTIMATE SELECT * FROM scores WHERE grade = 5;
