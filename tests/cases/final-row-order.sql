-- Replacing FINAL gives each part's survivors together, once the merge has passed the part; other engines give key order.
CREATE TABLE latest (k UInt32, batch UInt8) ENGINE = ReplacingMergeTree ORDER BY k;
CREATE TABLE summed (k UInt32, batch UInt8) ENGINE = SummingMergeTree ORDER BY k;
INSERT INTO latest VALUES (1, 1), (5, 1), (9, 1);
INSERT INTO latest VALUES (2, 2), (5, 2);
INSERT INTO summed VALUES (1, 1), (5, 1), (9, 1);
INSERT INTO summed VALUES (2, 2), (5, 2);
SELECT groupArray((k, batch)) FROM latest FINAL;
SELECT groupArray((k, batch)) FROM latest FINAL SETTINGS enable_vertical_final = 0;
SELECT groupArray((k, batch)) FROM summed FINAL;
SELECT 'a part that overlaps nothing overtakes the part before it';
INSERT INTO latest VALUES (20, 3);
SELECT groupArray((k, batch)) FROM latest FINAL;
