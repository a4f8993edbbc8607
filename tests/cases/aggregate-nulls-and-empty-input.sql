-- Aggregates skip NULLs. Over no rows they give the type's default, or NULL if the argument is Nullable or with -OrNull.
CREATE TABLE fares (city String, fare Decimal(9, 2), tip Nullable(UInt8), day Date) ENGINE = MergeTree ORDER BY (city, day);
INSERT INTO fares VALUES ('Graz', 4.5, NULL, '2026-01-02'), ('Linz', 7.25, 2, '2026-01-01'), ('Linz', -1, NULL, '2026-01-03');
SELECT city, count(), count(tip), sum(tip), avg(fare), uniqExact(tip), groupArray(tip) FROM fares GROUP BY city ORDER BY city;
-- The latest tip is NULL, so argMax passes over that row unless a tuple hides the NULL.
SELECT argMax(tip, day), argMax(tuple(tip), day).1 FROM fares;
SELECT count(), sum(fare), sum(tip), min(day), any(city), avg(fare), maxOrNull(day), avgOrDefault(fare) FROM fares WHERE city = 'Wien';
SELECT sumIf(fare, tip > 5), sumIf(tip, fare > 100), sumIfOrNull(fare, tip > 5), countIf(tip > 1) FROM fares;
SELECT toTypeName(sum(fare)), toTypeName(sumWithOverflow(fare)), toTypeName(sum(tip)), toTypeName(median(day)) FROM fares;
SELECT sum(day) FROM fares; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
SELECT sum(1)(fare) FROM fares; -- { serverError AGGREGATE_FUNCTION_DOESNT_ALLOW_PARAMETERS }
