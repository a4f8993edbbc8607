-- ClickHouse trusts the times that a part has on record. A part that was wholly due is lost even if its TTL is extended
-- or its dates are updated, and a shortened TTL does nothing to old parts until it is materialised.
SET mutations_sync = 2;
CREATE TABLE extended (id UInt8, day Date) ENGINE = MergeTree ORDER BY id TTL day;
INSERT INTO extended VALUES (1, '2001-01-01');
INSERT INTO extended VALUES (2, '2001-01-01'), (3, '2050-01-01');
ALTER TABLE extended MODIFY TTL day + INTERVAL 90 YEAR;
SELECT 'extended', id FROM extended ORDER BY id;
CREATE TABLE redated (id UInt8, day Date) ENGINE = MergeTree ORDER BY id TTL day;
INSERT INTO redated VALUES (1, '2001-01-01');
ALTER TABLE redated UPDATE day = '2100-01-01' WHERE 1;
SELECT 'redated', count() FROM redated;
CREATE TABLE shortened (id UInt8, day Date) ENGINE = MergeTree ORDER BY id TTL day + INTERVAL 90 YEAR;
INSERT INTO shortened VALUES (1, '2001-01-01'), (2, '2050-01-01');
ALTER TABLE shortened MODIFY TTL day SETTINGS materialize_ttl_after_modify = 0;
OPTIMIZE TABLE shortened FINAL;
SELECT 'shortened', count() FROM shortened;
ALTER TABLE shortened MATERIALIZE TTL;
SELECT 'materialised', count() FROM shortened;
CREATE TABLE whole (id UInt8, day Date) ENGINE = MergeTree ORDER BY id SETTINGS ttl_only_drop_parts = 1;
INSERT INTO whole VALUES (1, '2001-01-01');
INSERT INTO whole VALUES (2, '2001-01-01'), (3, '2100-01-01');
ALTER TABLE whole MODIFY TTL day;
SELECT 'only whole parts', id FROM whole ORDER BY id;
