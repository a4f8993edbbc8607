-- IN converts its members to the left side's type, drops those that do not fit, and never matches NULL by default.
SELECT toUInt8(number) IN (1, 257, 2.5, '3'), number NOT IN [0, 1, 2, 7, 8, 9] FROM numbers(4);
SELECT (number, toString(number)) IN ((1, '1'), (2, 'x')), number IN (SELECT toInt8(number * 2) FROM numbers(9)) FROM numbers(3);
SELECT toDate('2026-08-04') IN ('2026-08-03', '2026-08-04'), toDecimal32(1.5, 1) IN (1.55, 2);
SELECT 'NULL';
SELECT x IN (1, NULL), x NOT IN (1, NULL), (x, 1) NOT IN ((NULL, 1), (1, 1)) FROM (SELECT arrayJoin([NULL, 1, 2]) AS x);
SELECT x IN (1, NULL), x NOT IN (1, NULL) FROM (SELECT arrayJoin([NULL, 1, 2]) AS x) SETTINGS transform_null_in = 1;
SELECT 'a table';
CREATE TABLE wanted (id UInt64) ENGINE = MergeTree ORDER BY id;
INSERT INTO wanted VALUES (1), (3);
SELECT number FROM numbers(5) WHERE number IN wanted;
SELECT 1 IN (SELECT 1, 2); -- { serverError NUMBER_OF_COLUMNS_DOESNT_MATCH }
SELECT (1, 2) IN (1, 2, 3); -- { serverError INCORRECT_ELEMENT_OF_SET }
