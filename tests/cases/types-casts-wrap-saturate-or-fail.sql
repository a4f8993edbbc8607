-- A cast wraps integers, saturates dates, cuts off decimals, and fails only where a decimal's layout overflows.
SELECT toUInt8(300), toInt8(200), toUInt32(-1), toUInt8(300.7), toInt32(1e10), toUInt8('300'), toUInt8OrNull('300');
SELECT toDate('2021-02-30'), toDate('2200-01-01'), toDate('1960-01-01'), toDate('2020-13-01'), toDate(65535), toDate(65536);
SELECT toDateTime(-1), toDateTime(99999999999), toDate(toDate32('1950-01-01')), toDateTime64('2400-02-03 01:02:03', 1);
SELECT toDecimal32('1.239', 2), toDecimal32(0.29, 2), toInt8(toDecimal32(-1.9, 1)), toDecimal128(123456.789, 18);
SELECT toDecimal32(300000000, 1); -- { serverError DECIMAL_OVERFLOW }
SELECT toUInt8(toDecimal32(300, 1)); -- { serverError DECIMAL_OVERFLOW }
SELECT toUInt8(nan); -- { serverError CANNOT_CONVERT_TYPE }
SELECT accurateCast(300, 'UInt8'); -- { serverError CANNOT_CONVERT_TYPE }
SELECT toUInt8('1.5'); -- { serverError CANNOT_PARSE_TEXT }
SELECT CAST('x', 'Nullable(UInt8)'), CAST('[1, NULL]', 'Array(UInt8)'), CAST([(1, 2)], 'Map(String, UInt8)');
SELECT toDateTime('2021-03-28 02:30:00', 'Europe/Berlin'), toUInt32(toDateTime('2021-10-31 02:30:00', 'Europe/Berlin'));
