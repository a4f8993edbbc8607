-- A plain table forgets a block when its part is dropped, but not when the partition is moved or replaced.
CREATE TABLE t (k UInt32) ENGINE = MergeTree ORDER BY k SETTINGS non_replicated_deduplication_window = 100;
CREATE TABLE other AS t;
INSERT INTO t VALUES (1);
ALTER TABLE t REPLACE PARTITION tuple() FROM other;
INSERT INTO t VALUES (1);
SELECT 'replaced', count() FROM t;
INSERT INTO t VALUES (2);
ALTER TABLE t MOVE PARTITION tuple() TO TABLE other;
INSERT INTO t VALUES (2);
SELECT 'moved', count() FROM t;
INSERT INTO t VALUES (3);
ALTER TABLE t DROP PARTITION tuple();
INSERT INTO t VALUES (3);
SELECT 'dropped', count() FROM t;
