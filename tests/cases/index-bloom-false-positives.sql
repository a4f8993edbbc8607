-- A bloom filter reads some granules that hold no match; which ones depends only on the hashes.
CREATE TABLE visits (n UInt32, user Int64, page String, tags Array(String), id UUID,
    INDEX by_user user TYPE bloom_filter(0.2) GRANULARITY 1, INDEX by_page page TYPE bloom_filter GRANULARITY 1,
    INDEX by_tag tags TYPE bloom_filter(0.1) GRANULARITY 2, INDEX by_id id TYPE bloom_filter(0.2) GRANULARITY 1)
ENGINE = MergeTree ORDER BY n SETTINGS index_granularity = 4;
INSERT INTO visits SELECT number, 200 - number, concat('/p/', toString(number)), [toString(number), 'all'],
    toUUID(concat('00000000-0000-0000-0000-000000000', toString(number + 100))) FROM numbers(400);
SELECT 'one row matches';
EXPLAIN ESTIMATE SELECT * FROM visits WHERE user = -7;
EXPLAIN ESTIMATE SELECT * FROM visits WHERE page = '/p/7';
EXPLAIN ESTIMATE SELECT * FROM visits WHERE has(tags, '7');
EXPLAIN ESTIMATE SELECT * FROM visits WHERE id = '00000000-0000-0000-0000-000000000107';
SELECT 'none does';
EXPLAIN ESTIMATE SELECT * FROM visits WHERE user IN (1000, 1001);
EXPLAIN ESTIMATE SELECT * FROM visits WHERE hasAll(tags, ['all', 'none']);
SELECT 'the answers are exact';
SELECT n FROM visits WHERE user IN (-7, 1000);
