-- A Nested structure named …Map is summed by key. Under FINAL, only the columns read decide whether a row is all zeros.
CREATE TABLE tally (k UInt8, hitsMap Nested(code UInt16, hits Int32)) ENGINE = SummingMergeTree ORDER BY k;
INSERT INTO tally VALUES (1, [500, 200, 200], [1, 2, 3]);
INSERT INTO tally VALUES (1, [500, 404], [-1, 7]);
SELECT * FROM tally;
SELECT * FROM tally FINAL;
CREATE TABLE stock (k UInt32, held Int32, moved Int32) ENGINE = SummingMergeTree ORDER BY k;
INSERT INTO stock VALUES (1, 5, 5), (2, 1, 1);
INSERT INTO stock VALUES (1, -5, 5);
SELECT 'all columns', * FROM stock FINAL;
SELECT 'one column', k, held FROM stock FINAL;
