-- A DELETE that hits every row makes a new part with every index. A part that ends up empty otherwise has fewer files.
CREATE TABLE t (k UInt32, d Date, w UInt8 DEFAULT 7) ENGINE = MergeTree PARTITION BY d ORDER BY k
SETTINGS min_bytes_for_wide_part = 0, merge_tree_clear_old_parts_interval_seconds = 3600;
INSERT INTO t (k, d) VALUES (1, '2024-01-01'), (2, '2024-01-02'), (3, '2024-01-03'), (4, '2024-01-04');
ALTER TABLE t ADD INDEX by_w w TYPE minmax;
DELETE FROM t WHERE k = 2;
ALTER TABLE t APPLY DELETED MASK;
ALTER TABLE t DELETE WHERE k = 1;
SELECT part, groupArray(file) FROM sim.files
WHERE table = 't' AND active AND match(file, '^(minmax|skp|columns_sub)') GROUP BY part ORDER BY part;
SELECT name, rows FROM system.parts WHERE table = 't' AND active ORDER BY name;

-- Dropping any partition also drops the empty parts.
ALTER TABLE t DROP PARTITION '2024-01-04';
SELECT name, rows FROM system.parts WHERE table = 't' AND active ORDER BY name;

-- MATERIALIZE COLUMN links a DEFAULT column that the part has.
ALTER TABLE t MATERIALIZE COLUMN w;
SELECT file, links > 1 FROM sim.files WHERE table = 't' AND active AND file = 'w.bin';

-- A column that cannot be NULL is not read to find out.
EXPLAIN ESTIMATE SELECT * FROM t WHERE w IS NULL;

-- The empty part that covers a dropped one has a higher level, and no merge reaches across it while it is on disk.
CREATE TABLE gap (k UInt32) ENGINE = MergeTree ORDER BY k;
INSERT INTO gap VALUES (1);
INSERT INTO gap VALUES (2);
INSERT INTO gap VALUES (3);
ALTER TABLE gap DROP PART 'all_2_2_0';
OPTIMIZE TABLE gap FINAL;
SELECT _part, k FROM gap ORDER BY k;
