-- Tenants under a nullable string key: FINAL, aggregate states through a view, skip indexes and rewrites.
CREATE TABLE src (tenant String, key Nullable(String), ts DateTime('Europe/Berlin'), amount Decimal(18, 2), ver UInt32,
    note String, kind LowCardinality(String)) ENGINE = ReplacingMergeTree(ver) PARTITION BY toYYYYMM(ts) ORDER BY
    (tenant, key) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0, allow_nullable_key = 1;
CREATE TABLE agg (tenant String, day Date, total AggregateFunction(sum, Decimal(18, 2)),
    exact AggregateFunction(uniqExact, UInt32), last AggregateFunction(argMax, String, UInt32), top
    SimpleAggregateFunction(max, Decimal(18, 2))) ENGINE = AggregatingMergeTree ORDER BY (tenant, day) SETTINGS
    max_bytes_to_merge_at_max_space_in_pool = 0;
-- once: insert string keys
INSERT INTO src SELECT concat('tenant-', toString(number % 200)), if(number % 50 = 0, NULL, hex(intHash32(number %
    1500000))), toDateTime('2026-01-01 00:00:00') + number % 1500000 * 5, toDecimal64(number % 99991, 2) / 100, number,
    concat('note ', toString(number)), ['a', 'b', 'c'][number % 3 + 1] FROM numbers(3000000);
-- time: count FINAL
SELECT count() FROM src FINAL;
-- time: one tenant FINAL
SELECT count(), sum(amount) FROM src FINAL WHERE tenant = 'tenant-77';
-- time: argMax by two strings
SELECT count(), sum(a) FROM (SELECT argMax(amount, ver) a FROM src GROUP BY tenant, key);
-- time: distinct key prefix
SELECT count() FROM (SELECT DISTINCT tenant FROM src);
-- time: big result
SELECT tenant, ts, amount, note FROM src WHERE ver < 200000 ORDER BY ver;
-- once: insert states
INSERT INTO agg SELECT tenant, toDate(ts) d, sumState(amount), uniqExactState(ver), argMaxState(note,
    ver), max(amount) FROM src GROUP BY tenant, d;
-- time: merge states
SELECT tenant, sumMerge(total), uniqExactMerge(exact), argMaxMerge(last), max(top) FROM agg GROUP BY
    tenant ORDER BY tenant LIMIT 3;
CREATE TABLE raw (tenant String, key Nullable(String), ts DateTime('Europe/Berlin'), amount Decimal(18, 2), ver UInt32,
    note String, kind LowCardinality(String), day Date MATERIALIZED toDate(ts), INDEX n note TYPE tokenbf_v1(8192, 3,
    0) GRANULARITY 1, INDEX a amount TYPE minmax GRANULARITY 1, INDEX k kind TYPE set(10) GRANULARITY 1, INDEX b key
    TYPE bloom_filter GRANULARITY 1) ENGINE = MergeTree ORDER BY ts SETTINGS max_bytes_to_merge_at_max_space_in_pool =
    0;
CREATE MATERIALIZED VIEW mv TO agg AS SELECT tenant, toDate(ts) day, sumState(amount) total,
    uniqExactState(ver) exact, argMaxState(note, ver) last, max(amount) top FROM raw GROUP BY tenant, day;
-- once: insert through view
INSERT INTO raw SELECT * FROM src WHERE ver < 2000000;
-- once: first token index
SELECT count() FROM raw WHERE hasToken(note, '123456');
-- once: first bloom index
SELECT count() FROM raw WHERE key = 'ABCDEF12';
-- once: first set index
SELECT count() FROM raw WHERE kind = 'z';
-- once: first minmax index
SELECT count() FROM raw WHERE amount > 999;
-- once: optimize states
OPTIMIZE TABLE agg FINAL;
-- once: optimize indexed
OPTIMIZE TABLE raw FINAL;
DROP TABLE mv;
DROP TABLE raw;
DROP TABLE agg;
-- once: optimize replacing
OPTIMIZE TABLE src FINAL;
-- once: create as select
CREATE TABLE copy ENGINE = MergeTree ORDER BY (kind, note) AS SELECT kind, note, amount FROM src;
-- once: deduplicate
OPTIMIZE TABLE copy FINAL DEDUPLICATE;
