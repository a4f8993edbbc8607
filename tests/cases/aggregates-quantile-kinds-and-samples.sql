-- The kinds of quantile read different ranks; past 8,192 values quantile draws a sample, and uniq an estimate.
SELECT quantile(0.3)(number * 7919 % 100003), quantiles(0.1, 0.99)(number / 7), median(toDecimal64(number, 2)) FROM numbers(30000);
SELECT number % 2 AS k, quantileIf(0.9)(number, number % 3 > 0) FROM numbers(40000) GROUP BY k ORDER BY k;
SELECT n, quantilesExactLow(0.1, 0.5, 1)(x), quantileExactHigh(x), quantilesExactInclusive(0, 0.3, 1)(x), quantilesExactExclusive(0.1, 0.6, 0.95)(x), quantileExactInclusive(0.7)(x / 3), quantilesTiming(0, 0.5, 1)(x * 2000 - 3000) FROM (SELECT number AS n, arrayJoin(range(n)) AS i, i * i AS x FROM numbers(7)) GROUP BY n ORDER BY n;
SELECT quantileExactLow(number), quantileExactHigh(number / 2), quantileExactInclusive(number), quantilesExactExclusive(0.5)(number), quantileTiming(number), quantilesTiming(0.5)(number), quantiles(0.5)(number) FROM numbers(0);
SELECT n, quantilesTiming(0, 0.1, 0.5, 0.9, 1)(i * 6) FROM (SELECT 5668 + number AS n, arrayJoin(range(n)) AS i FROM numbers(8)) GROUP BY n ORDER BY n;
SELECT uniq(number, toString(number % 7)), uniq((number % 90000, 1)), uniq(toDecimal64(number, 2)), uniq(toDateTime64(number, 3)), uniq(number, nullIf(number % 3, 1)) FROM numbers(100000);
SELECT avgWeighted(x, w), avgWeighted(w, x), avgWeighted(x, toInt8(w)), avgWeighted(toInt8(x), w), corr(x, w), covarPop(x, w), covarSamp(x, w) FROM values('x Float64, w UInt32', (-1.5, 1), (2.75, 3), (4.1, 8));
SELECT corr(number, number), covarPop(number, number), covarSamp(number, number), avgWeighted(number, number) FROM numbers(1);
SELECT corr(number, number), covarPop(number, number), covarSamp(number, number), avgWeighted(number, number) FROM numbers(0);
SELECT topK(3)(x), topK(x), topK(4)(toString(x)), groupArraySorted(3)(x), groupConcat(x), groupConcat(', ')(x / 2), uniqUpTo(3)(x), uniqUpTo(9)(x), groupBitmap(x) FROM values('x UInt8', 5, 1, 9, 1, 9, 3, 200, 5, 7);
SELECT topK(2)(x), groupArraySorted(2)(x), groupConcat(x), uniqUpTo(1)(x), groupBitmap(x) FROM values('x Nullable(UInt8)', NULL, 4, 4, NULL, NULL, 2);
SELECT topK(2)(x), groupArraySorted(2)(x), groupConcat(x), uniqUpTo(1)(x), groupBitmap(x) FROM values('x Nullable(UInt8)', NULL, NULL);
SELECT topK(2)(if(number % 10 < 6, 0, if(number % 10 < 9, 1, number))) FROM numbers(1000);
SELECT topKMerge(2)(s), groupConcatMerge('-')(c), groupBitmapMerge(b) FROM (SELECT topKState(2)(intDiv(number, 7)) AS s, groupConcatState('-')(1) AS c, groupBitmapState(number) AS b FROM numbers(10) GROUP BY number % 2);
SELECT sum(number), count(), max(number), sumIf(number, 1), uniq(number) FROM numbers(0) SETTINGS aggregate_functions_null_for_empty = 1;
SELECT count(DISTINCT number) FROM numbers(100000) SETTINGS count_distinct_implementation = 'uniq';
SELECT rand(1) = rand(1), randomString(9) = randomString(9), rand64(number) = rand64(number + 1) FROM numbers(2);
SELECT * FROM numbers((SELECT 2)); -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
SELECT uniq(concat('k', toString(number % 5)), number) FROM numbers(100000);
