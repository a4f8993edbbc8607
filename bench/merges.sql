-- Parts whose keys interleave row by row, under each engine that folds rows.
CREATE TABLE accounts (tenant UInt16, key String, ver UInt32, gone UInt8, balance Int64) ENGINE = ReplacingMergeTree(ver, gone) ORDER BY (tenant, key)
SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
CREATE TABLE sessions (id UInt64, views UInt32, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY id SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
CREATE TABLE counters (key UInt32, hits UInt64, cost Float64) ENGINE = SummingMergeTree ORDER BY key SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
CREATE TABLE rollup (key UInt32, most SimpleAggregateFunction(max, UInt64), mean AggregateFunction(avg, UInt64)) ENGINE = AggregatingMergeTree ORDER BY key
SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
-- once: insert 4M with repeated string keys
INSERT INTO accounts SELECT k % 8, concat('account/europe/', toString(k)), number, number % 50 = 0, number % 1000 FROM (SELECT number, intHash32(number) % 1500000 AS k FROM numbers(4000000));
-- time: Replacing FINAL, string keys
SELECT count(), sum(balance) FROM accounts FINAL;
-- time: FINAL with a filter
SELECT count() FROM accounts FINAL WHERE tenant = 3 AND balance > 500;
-- time: FINAL with PREWHERE
SELECT count() FROM accounts FINAL PREWHERE balance < 100;
-- time: argMax by string key
SELECT sum(balance) FROM (SELECT argMax(balance, ver) AS balance FROM accounts GROUP BY tenant, key);
-- time: count of a key range
SELECT count() FROM accounts WHERE tenant BETWEEN 2 AND 5;
-- time: one key
SELECT max(ver) FROM accounts WHERE tenant = 1 AND key = 'account/europe/1000001';
-- time: first rows in key order
SELECT tenant, key FROM accounts ORDER BY tenant, key LIMIT 5;
-- once: OPTIMIZE, string keys
OPTIMIZE TABLE accounts FINAL;
INSERT INTO sessions SELECT number, 1, 1 FROM numbers(1000000);
INSERT INTO sessions SELECT number, 1, -1 FROM numbers(1000000);
INSERT INTO sessions SELECT number * 2, 2, 1 FROM numbers(1000000);
-- time: Collapsing FINAL
SELECT count(), sum(views) FROM sessions FINAL;
-- once: OPTIMIZE Collapsing
OPTIMIZE TABLE sessions FINAL;
-- once: insert 4M to sum
INSERT INTO counters SELECT intHash32(number) % 1000000, 1, number % 8 FROM numbers(4000000);
-- time: Summing FINAL
SELECT count(), sum(hits), sum(cost) FROM counters FINAL;
-- once: insert 500k states
INSERT INTO rollup SELECT number % 500000 AS key, max(number), avgState(number) FROM numbers(2000000) GROUP BY key;
INSERT INTO rollup SELECT number % 500000 AS key, max(number), avgState(number) FROM numbers(1000000) GROUP BY key;
-- time: Aggregating FINAL
SELECT sum(most), round(avgMerge(mean)) FROM rollup FINAL;
CREATE TABLE copies AS accounts;
-- once: copy a table
INSERT INTO copies SELECT * FROM accounts;
