-- A day whose midnight the clocks skipped starts when they changed.
SELECT toDateTime('2018-11-03 12:00:00', 'America/Sao_Paulo') + number * 86400 AS noon, toStartOfDay(noon),
    toStartOfInterval(noon, INTERVAL 1 DAY), dateTrunc('day', noon) FROM numbers(3);
SELECT toDate('2018-11-03') + number AS day, toDateTime(day, 'America/Sao_Paulo'),
    toDateTime64(day, 3, 'America/Sao_Paulo'), toStartOfDay(day, 'America/Sao_Paulo'),
    dateDiff('second', day, toDate('2018-11-06'), 'America/Sao_Paulo') FROM numbers(3);
