-- Integer results widen up to 64 bits and then wrap; decimals keep their width and report overflow.
SELECT 255 + 1 AS x, toTypeName(x), 1 - 2 AS y, toTypeName(y), 18446744073709551615 + 1;
SELECT 7 / 2, intDiv(-7, 2), -7 % 3, 7 % -3, 7.5 % 2, moduloOrZero(7, 0), positiveModulo(-7, 3);
SELECT 'the remainder of a negative number by an unsigned one of its own width is taken unsigned';
SELECT toInt32(-7) % 3, toInt32(-7) % toUInt32(3);
SELECT 'a constant divisor';
SELECT intDiv(n, 1000), n % 9973, n % 8, intDiv(-toInt64(n), 7) FROM (SELECT number * 1785801600123 AS n FROM numbers(4));
SELECT 'decimals';
SELECT toDecimal32(7.55, 2) * toDecimal64(2, 3) AS x, toTypeName(x), toDecimal32(10, 2) / 3, toDecimal32(7.55, 2) + 0.5;
SELECT round(2.5), round(toDecimal32(2.5, 1)), round(25, -1), roundBankers(25, -1), floor(-25, -1);
SELECT toDecimal32(7.55, 2) * 1000000000; -- { serverError DECIMAL_OVERFLOW }
SELECT intDiv(1, number) FROM numbers(2); -- { serverError ILLEGAL_DIVISION }
SELECT 'a' + 1; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
