-- An update applies a TTL only if it changes the TTL's time, not its WHERE. Rows that DELETE FROM hid stay in the part.
SET mutations_sync = 2;
CREATE TABLE t (id UInt8, day Date, kind String) ENGINE = MergeTree ORDER BY id TTL day WHERE kind = 'debug';
INSERT INTO t VALUES (1, '2001-01-01', 'audit'), (2, '2100-01-01', 'audit'), (3, '2100-01-01', 'audit');
DELETE FROM t WHERE id = 3;
ALTER TABLE t UPDATE kind = 'debug' WHERE id = 1;
SELECT 'kind changed', groupArray(id) FROM t;
ALTER TABLE t UPDATE day = day + 1 WHERE id = 2;
SELECT 'day changed', groupArray(id) FROM t;
SELECT rows, has_lightweight_delete FROM system.parts WHERE table = 't' AND active;
-- A column's TTL that an update moves brings the table's TTL with it.
CREATE TABLE mixed (id UInt8, day Date, seen Date, note String TTL seen) ENGINE = MergeTree ORDER BY id TTL day;
INSERT INTO mixed VALUES (1, '2001-01-01', '2100-01-01', 'a'), (2, '2100-01-01', '2100-01-01', 'b');
ALTER TABLE mixed UPDATE seen = '2001-01-01' WHERE id = 2;
SELECT id, note FROM mixed;
