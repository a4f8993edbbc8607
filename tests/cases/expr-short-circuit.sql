-- A branch, or an operand of AND or OR, cannot fail on a row that does not need it. Nor can a function on a NULL.
SELECT number AS b, if(b = 0, 0, intDiv(12, b)), b != 0 AND intDiv(12, b) > 5, b = 0 OR 12 % b = 0 FROM numbers(4);
SELECT multiIf(number = 0, 0, intDiv(6, number) = 6, 1, intDiv(6, number - 1)) FROM numbers(4);
SELECT if(s = 'none', -1, toInt32(s)) FROM (SELECT arrayJoin(['7', 'none', '9']) AS s);
SELECT intDiv(12, nullIf(number, 0)) FROM numbers(3);
SELECT 'NULL decides nothing, so the next operand runs';
SELECT x AND 1, x AND 0, x OR 1, x OR 0 FROM (SELECT arrayJoin([NULL, 0, 1]) AS x);
SELECT nullIf(number, 0) AND intDiv(1, number) FROM numbers(2); -- { serverError ILLEGAL_DIVISION }
SELECT if(number = 1, 0, intDiv(1, number)) FROM numbers(2); -- { serverError ILLEGAL_DIVISION }
SELECT if(number = 0, 0, intDiv(1, number)) FROM numbers(2) SETTINGS short_circuit_function_evaluation = 'disable'; -- { serverError ILLEGAL_DIVISION }
