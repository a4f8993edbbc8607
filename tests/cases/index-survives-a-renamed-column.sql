-- A skip index goes on working after its column is renamed.
CREATE TABLE laps (id UInt32, metres UInt32, INDEX by_length metres TYPE minmax GRANULARITY 1)
ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 4, min_bytes_for_wide_part = 0;
INSERT INTO laps SELECT number, number * 10 FROM numbers(20);
ALTER TABLE laps RENAME COLUMN metres TO length;
EXPLAIN ESTIMATE SELECT * FROM laps WHERE length = 50;
SELECT id FROM laps WHERE length = 50;
