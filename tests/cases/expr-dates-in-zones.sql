-- Days and months follow the wall clock of a value's zone; hours and seconds follow elapsed time.
WITH toDateTime('2026-03-07 12:00:00', 'America/New_York') AS t
SELECT t + INTERVAL 1 DAY, t + INTERVAL 24 HOUR, dateDiff('hour', t, addDays(t, 1)), toTimeZone(t, 'Asia/Kathmandu');
WITH toDateTime('2026-08-31 20:47:13') AS t
SELECT toYYYYMM(t), toYYYYMM(t, 'Asia/Tokyo'), toDate(t, 'Asia/Tokyo'), toStartOfHour(t, 'Asia/Kolkata'), toStartOfDay(t, 'Europe/London');
WITH toDate('2024-01-31') AS d
SELECT addMonths(d, 1), d - INTERVAL 1 QUARTER, d + INTERVAL 1 HOUR, toMonday(d), toStartOfWeek(d), toDayOfWeek(d), d - toDate('2023-01-31');
WITH toDateTime64('2026-08-04 10:47:13.456', 3) AS t
SELECT toStartOfInterval(t, INTERVAL 20 MINUTE), toStartOfInterval(t, INTERVAL 5 MONTH), dateTrunc('hour', t), toUnixTimestamp64Milli(t);
SELECT formatDateTime(toDateTime(1785840433), '%a %e %M %Y, %T %z', 'Asia/Tokyo'), parseDateTimeBestEffort('2026-08-04T10:47:13+02:00');
SELECT toHour(toDate('2026-08-04')); -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
