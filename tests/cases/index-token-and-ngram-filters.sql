-- A token filter needs whole words from the pattern; an n-gram filter needs any piece that is long enough.
CREATE TABLE words (n UInt32, line String, INDEX by_word line TYPE tokenbf_v1(32, 2, 0) GRANULARITY 1)
ENGINE = MergeTree ORDER BY n SETTINGS index_granularity = 4;
CREATE TABLE grams (n UInt32, line String, INDEX by_gram line TYPE ngrambf_v1(3, 64, 2, 0) GRANULARITY 1)
ENGINE = MergeTree ORDER BY n SETTINGS index_granularity = 4;
INSERT INTO words SELECT number, concat('job', toString(number), if(number = 50, ' timed out', ' ok'), ' today') FROM numbers(100);
INSERT INTO grams SELECT * FROM words;
SELECT 'whole words';
EXPLAIN ESTIMATE SELECT * FROM words WHERE hasToken(line, 'timed');
EXPLAIN ESTIMATE SELECT * FROM words WHERE line LIKE '% timed %';
EXPLAIN ESTIMATE SELECT * FROM words WHERE startsWith(line, 'job7 ');
SELECT 'pieces of words';
EXPLAIN ESTIMATE SELECT * FROM words WHERE line LIKE '%timed%';
EXPLAIN ESTIMATE SELECT * FROM grams WHERE line LIKE '%timed%';
EXPLAIN ESTIMATE SELECT * FROM grams WHERE match(line, 'timed.*t');
EXPLAIN ESTIMATE SELECT * FROM grams WHERE multiSearchAny(line, ['imed', 'job99']);
SELECT 'too short, or negated';
EXPLAIN ESTIMATE SELECT * FROM grams WHERE line LIKE '%ti%';
EXPLAIN ESTIMATE SELECT * FROM grams WHERE line NOT LIKE '%today%';
