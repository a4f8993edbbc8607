-- Neighbouring rows of one part above level 0 are taken to have different keys, so only the last meets newer rows.
CREATE TABLE plain (k UInt8, v SimpleAggregateFunction(sum, UInt64)) ENGINE = MergeTree ORDER BY k;
INSERT INTO plain VALUES (1, 1), (1, 2), (2, 3), (2, 4);
OPTIMIZE TABLE plain FINAL;
CREATE TABLE summing AS plain ENGINE = SummingMergeTree ORDER BY k;
ALTER TABLE summing ATTACH PARTITION tuple() FROM plain;
INSERT INTO summing VALUES (1, 10);
SELECT * FROM summing FINAL;
CREATE TABLE aggregating AS plain ENGINE = AggregatingMergeTree ORDER BY k;
ALTER TABLE aggregating ATTACH PARTITION tuple() FROM plain;
INSERT INTO aggregating VALUES (2, 10);
OPTIMIZE TABLE aggregating FINAL;
SELECT * FROM aggregating;
-- A merged part that is alone in a partition kept apart bypasses FINAL, so its zero sums show.
CREATE TABLE zeros (p UInt8, k UInt8, v Int32) ENGINE = SummingMergeTree PARTITION BY p ORDER BY k;
INSERT INTO zeros VALUES (1, 1, 5), (1, 2, 3);
ALTER TABLE zeros UPDATE v = 0 WHERE k = 1;
SELECT * FROM zeros FINAL;
SELECT * FROM zeros FINAL SETTINGS do_not_merge_across_partitions_select_final = 1;
