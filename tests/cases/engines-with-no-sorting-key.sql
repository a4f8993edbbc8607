-- With ORDER BY tuple() all rows share a key for ReplacingMergeTree, yet SummingMergeTree sums none of them.
CREATE TABLE replaced (k UInt8, v UInt8) ENGINE = ReplacingMergeTree ORDER BY tuple();
CREATE TABLE summed (k UInt8, v UInt8) ENGINE = SummingMergeTree ORDER BY tuple();
INSERT INTO replaced VALUES (1, 1), (2, 2);
INSERT INTO summed VALUES (1, 1), (0, 0), (2, 2);
INSERT INTO summed VALUES (1, 1);
OPTIMIZE TABLE summed FINAL;
SELECT 'replaced', * FROM replaced;
SELECT 'summed', * FROM summed;
