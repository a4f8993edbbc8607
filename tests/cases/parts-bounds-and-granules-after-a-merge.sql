-- A part's min-max index is taken before rows collapse on insert, and a plain merge only combines its sources'.
CREATE TABLE latest (id UInt8, day Date) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(day) ORDER BY id;
INSERT INTO latest VALUES (1, '2020-01-01'), (1, '2020-01-05');
SELECT rows, min_date, max_date FROM system.parts WHERE table = 'latest' AND active;
CREATE TABLE plain (id UInt8, day Date) ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY id;
INSERT INTO plain VALUES (1, '2020-01-01'), (2, '2020-01-05');
DELETE FROM plain WHERE id = 1;
OPTIMIZE TABLE plain FINAL;
SELECT rows, min_date, max_date FROM system.parts WHERE table = 'plain' AND active;
-- A merge into a Compact part passes on whole the granules that nothing overlaps, so the new ones are uneven.
CREATE TABLE uneven (k UInt32) ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 4;
INSERT INTO uneven VALUES (34), (35);
INSERT INTO uneven SELECT 51 + number FROM numbers(18);
OPTIMIZE TABLE uneven FINAL;
SELECT groupArray(rows_in_granule) FROM mergeTreeIndex(currentDatabase(), uneven);
INSERT INTO uneven SELECT 25 + number * 2 FROM numbers(13);
OPTIMIZE TABLE uneven FINAL;
SELECT groupArray(rows_in_granule) FROM mergeTreeIndex(currentDatabase(), uneven);
