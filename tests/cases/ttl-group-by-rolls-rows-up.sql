-- Under TTL … GROUP BY, due rows that share a prefix of the key become one. Columns that SET omits keep the first value.
CREATE TABLE readings (sensor UInt8, day Date, total UInt32, peak UInt32, place String) ENGINE = MergeTree ORDER BY (sensor, day)
TTL day + INTERVAL 1 MONTH GROUP BY sensor SET total = sum(total), peak = max(peak) + 1;
INSERT INTO readings VALUES (1, '2001-01-01', 1, 5, 'roof'), (1, '2001-01-02', 2, 9, 'yard'), (1, '2100-01-01', 4, 1, 'yard'), (2, '2001-01-01', 8, 2, 'cellar');
OPTIMIZE TABLE readings FINAL;
SELECT * FROM readings ORDER BY sensor, day;
ALTER TABLE readings MODIFY TTL day GROUP BY day; -- { serverError BAD_TTL_EXPRESSION }
ALTER TABLE readings MODIFY TTL day GROUP BY sensor SET total = 0; -- { serverError BAD_TTL_EXPRESSION }
