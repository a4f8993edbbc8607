CREATE TABLE t (id UInt32, name String, version UInt8) ENGINE = ReplacingMergeTree(version) ORDER BY id;
INSERT INTO t SELECT number % 20, toString(number % 2), 1 FROM numbers(30);
INSERT INTO t SELECT number, 'new', 2 FROM numbers(9);
SELECT name, count() FROM t FINAL WHERE id > 1 GROUP BY name ORDER BY name;
OPTIMIZE TABLE t FINAL;
ALTER TABLE t UPDATE name = '' WHERE id = 1;
SELECT name FROM system.parts WHERE active;
