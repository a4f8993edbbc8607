-- Merging the states of parts of the data gives the answer for all of it, whatever the function and its combinators.
CREATE TABLE partial ENGINE = MergeTree ORDER BY bucket AS
SELECT number % 3 AS bucket, avgState(number) AS mean, uniqExactState(toString(number % 4)) AS kinds,
    argMaxState(toString(number), number) AS latest, sumIfState(number, number > 6) AS large,
    quantileState(number) AS spread, sumMapState([number % 2], [number]) AS by_parity, groupBitAndState(number + 16) AS bits
FROM numbers(10) GROUP BY bucket;
SELECT avgMerge(mean), uniqExactMerge(kinds), argMaxMerge(latest), sumIfMerge(large), quantilesMerge(0.1, 0.9)(spread),
    sumMapMerge(by_parity), groupBitAndMerge(bits) FROM partial;
SELECT bucket, finalizeAggregation(mean), finalizeAggregation(by_parity) FROM partial ORDER BY bucket;
SELECT toTypeName(sumIfMergeState(large)), avgMergeIf(mean, bucket = 1) FROM partial;
SELECT sumMerge(mean) FROM partial; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
SELECT avgSimpleState(bucket) FROM partial; -- { serverError BAD_ARGUMENTS }
