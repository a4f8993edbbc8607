-- Comparison is exact across number types, and a constant string is read as the type on the other side.
SELECT -1 < toUInt64(1), 18446744073709551615 = -1, 9007199254740993 > 9007199254740992., nan = nan, nan != nan;
SELECT number > 0.5, number > -1, toUInt8(number) = 257 FROM numbers(2);
SELECT toDecimal32(1.5, 1) = toDecimal64(1.5, 8), toDecimal32(1.5, 1) > 1, toFixedString('a', 3) = 'a';
SELECT toDate('2026-08-04') = '2026-08-04', toDate('2026-08-04') < toDateTime('2026-08-04 00:00:01');
SELECT toDateTime('2026-08-04 09:00:00', 'Asia/Tokyo') AS t, t = '2026-08-04 09:00:00', t = toDateTime('2026-08-04 00:00:00');
SELECT CAST('paid', 'Enum8(\'new\' = 2, \'paid\' = 1)') AS state, state < 'new', state = 'lost';
SELECT (1, 'b') > (1, 'a'), (1, toNullable(2)) = (2, nullIf(1, 1)), [1, 2] < [1, 2, 0];
SELECT toDate('2026-08-04') = '2026-08-04 00:00:00'; -- { serverError TYPE_MISMATCH }
SELECT toDate('2026-08-04') = 20669; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
SELECT 1 = '1.5'; -- { serverError TYPE_MISMATCH }
