-- Sales in no order of time: decimals, time zones, large sets and groups, windows and joins.
CREATE TABLE sales (id UInt64, shop Nullable(UInt16), product UInt32, at DateTime, day Date, price Decimal(10, 2), cost
    Nullable(Decimal(18, 4)), big Decimal(38, 10), qty Int32, score Float64, flags Array(UInt8)) ENGINE = MergeTree
    PARTITION BY toYYYYMM(day) ORDER BY (shop, product, at) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0,
    allow_nullable_key = 1;
-- once: insert sales
INSERT INTO sales SELECT number, if(number % 13 = 0, NULL, number % 500), intHash32(number) % 100000,
    toDateTime('2025-01-01 00:00:00') + intHash32(number + 5) % 31536000 AS t, toDate(t), toDecimal64(intHash32(number
    + 1) % 100000, 2) / 100, if(number % 5 = 0, NULL, toDecimal64(number % 9973, 4) / 3), toDecimal128(number, 10) /
    13, toInt32(number % 21) - 5, intHash32(number + 9) / 1000, range(number % 4) FROM numbers(4000000);
-- time: decimal divide
SELECT sum(price / 7), sum(cost / (price + 1)) FROM sales;
-- time: decimal128 math
SELECT sum(big * qty), sum(big / 3), max(big * price) FROM sales;
-- time: decimal round
SELECT sum(round(price, 1)), sum(floor(cost, 2)), sum(round(big, 2)) FROM sales;
-- time: group nullable, many aggregates
SELECT shop, count(), sum(price), min(cost), max(price), round(avg(qty), 3), sumIf(price, qty > 3) FROM sales GROUP BY
    shop ORDER BY shop LIMIT 3;
-- time: group two keys
SELECT shop, product, sum(price) s FROM sales GROUP BY shop, product ORDER BY s DESC, shop, product LIMIT 3;
-- time: group by hash
SELECT count() FROM (SELECT intHash64(id % 1500000) h, count() FROM sales GROUP BY h HAVING count() > 2);
-- time: uniqExact by shop
SELECT shop, uniqExact(product) FROM sales GROUP BY shop ORDER BY shop LIMIT 3;
-- time: quantileExact grouped
SELECT shop, quantileExact(0.95)(score) FROM sales GROUP BY shop ORDER BY shop LIMIT 3;
-- time: start of hour in zone
SELECT toStartOfHour(toTimeZone(at, 'Asia/Kolkata')) h, count() FROM sales GROUP BY h ORDER BY h LIMIT 3;
-- time: start of day in zone
SELECT toStartOfDay(at, 'America/New_York') h, count() FROM sales GROUP BY h ORDER BY h LIMIT 3;
-- time: date add
SELECT max(at + INTERVAL 1 MONTH), max(addDays(toTimeZone(at, 'Europe/Paris'), 3)), max(day + 7) FROM sales;
-- time: time to string
SELECT max(toString(at, 'Europe/Berlin')), max(toString(day)) FROM sales;
-- time: parse time
SELECT max(toDateTime(toString(at), 'Europe/Berlin')) FROM sales WHERE id < 1000000;
-- time: IN big set
SELECT count() FROM sales WHERE id IN (SELECT intHash64(number) % 40000000 FROM numbers(2000000));
-- time: IN tuple subquery
SELECT count() FROM sales WHERE (product, qty) IN (SELECT product, qty FROM sales WHERE id < 200000);
-- time: lambdas
SELECT sum(length(arrayFilter(x -> x > 0, arrayMap(x -> x * qty, flags)))) FROM sales;
-- time: top by nullable
SELECT id, cost FROM sales ORDER BY cost DESC NULLS FIRST, id LIMIT 10;
-- time: top per shop
SELECT sum(id) FROM (SELECT id FROM sales ORDER BY shop, price DESC, id LIMIT 3 BY shop);
-- time: row_number
SELECT sum(id) FROM (SELECT id, row_number() OVER (PARTITION BY product ORDER BY price DESC, id) r FROM sales) WHERE r
    = 1;
-- time: running sum
SELECT max(r) FROM (SELECT sum(qty) OVER (PARTITION BY shop ORDER BY id) r FROM sales);
-- time: self join
SELECT count(), sum(b.price) FROM sales a INNER JOIN sales b ON a.id = b.id + 1;
-- time: join two keys
SELECT count() FROM sales a LEFT ANTI JOIN (SELECT product, qty FROM sales WHERE id < 500000) b ON a.product =
    b.product AND a.qty = b.qty;
-- once: optimize sales
OPTIMIZE TABLE sales FINAL;
