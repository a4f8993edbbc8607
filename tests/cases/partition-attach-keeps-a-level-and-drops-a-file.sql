-- A part that is attached again keeps level 1 if the engine collapses rows. One taken from another table loses
-- its metadata_version.txt.
CREATE TABLE t (k UInt32, n UInt32) ENGINE = ReplacingMergeTree ORDER BY k;
CREATE TABLE u AS t;
INSERT INTO t VALUES (1, 1);
OPTIMIZE TABLE t FINAL;
INSERT INTO t SETTINGS optimize_on_insert = 0 VALUES (2, 2);
ALTER TABLE t DETACH PARTITION ID 'all';
ALTER TABLE t ATTACH PARTITION ID 'all';
ALTER TABLE u ATTACH PARTITION ID 'all' FROM t;
SELECT table, part, file, links FROM sim.files
WHERE active AND table IN ('t', 'u') AND file IN ('data.bin', 'metadata_version.txt')
  AND (table, part) IN (SELECT table, name FROM system.parts WHERE rows > 0)
ORDER BY ALL;

-- The definition changes before the mutation in the same ALTER is checked.
ALTER TABLE t ADD INDEX known n TYPE minmax, MATERIALIZE INDEX unknown; -- { serverError BAD_ARGUMENTS }
SELECT name FROM system.data_skipping_indices WHERE table = 't';
