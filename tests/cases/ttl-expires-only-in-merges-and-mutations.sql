-- An insert keeps rows that are already due. A merge, MATERIALIZE TTL or an update of the TTL's column expires them.
SET mutations_sync = 2;
CREATE TABLE events (id UInt32, day Date, kind String, note String DEFAULT 'gone' TTL day + INTERVAL 1 DAY)
ENGINE = MergeTree ORDER BY id TTL day + INTERVAL 1 DAY WHERE kind = 'debug';
INSERT INTO events VALUES (1, '2001-01-01', 'debug', 'a'), (2, '2001-01-01', 'audit', 'b'), (3, '2100-01-01', 'debug', 'c'), (4, '2100-01-01', 'audit', 'd');
SELECT 'inserted', id, note FROM events ORDER BY id;
OPTIMIZE TABLE events FINAL;
SELECT 'merged', id, note FROM events ORDER BY id;
ALTER TABLE events UPDATE day = '2002-01-01' WHERE id = 3;
SELECT 'backdated', id, note FROM events ORDER BY id;
ALTER TABLE events MODIFY TTL day + INTERVAL 2 DAY SETTINGS materialize_ttl_after_modify = 0;
SELECT 'new rule, not applied', id FROM events ORDER BY id;
ALTER TABLE events MATERIALIZE TTL;
SELECT 'applied', id, _part FROM events ORDER BY id;
