-- A Merge table reads the tables that match its pattern, each with its own index and its own FINAL.
CREATE TABLE shard_1 (k UInt32, v String) ENGINE = ReplacingMergeTree ORDER BY k;
CREATE TABLE shard_2 (k UInt32, v String) ENGINE = MergeTree ORDER BY k;
CREATE TABLE whole AS shard_1 ENGINE = Merge(currentDatabase(), '^shard_');
SHOW CREATE TABLE whole;
INSERT INTO shard_1 VALUES (1, 'old');
INSERT INTO shard_1 VALUES (1, 'new');
INSERT INTO shard_2 VALUES (1, 'other');
SELECT _table, * FROM whole FINAL ORDER BY ALL;
SELECT k FROM whole PREWHERE v = 'old';
SELECT sum(k) FROM merge('^shard_') WHERE _table = 'shard_2' SETTINGS max_rows_to_read = 1;
SELECT count() FROM remote('127.0.0.1', currentDatabase(), shard_1);
INSERT INTO whole VALUES (2, ''); -- { serverError NOT_IMPLEMENTED }
