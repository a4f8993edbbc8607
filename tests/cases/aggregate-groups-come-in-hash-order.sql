-- Without ORDER BY, groups come out in the order of the hash table that suits their key.
SELECT toInt8(number - 2) AS key FROM numbers(4) GROUP BY key;
SELECT nullIf(number, 3) AS key FROM numbers(6) GROUP BY key;
SELECT repeat('ab', number * 2) AS key FROM numbers(8) GROUP BY key;
SELECT toLowCardinality(toString(number)) AS key FROM numbers(4) GROUP BY key;
SELECT toDate(number % 2) AS day, number % 3 AS shard, count() FROM numbers(12) GROUP BY day, shard;
