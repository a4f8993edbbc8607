-- Orders and customers: decimals, nullable keys, sets, joins, a view and a materialized view.
CREATE TABLE customers (id UInt32, name String, region LowCardinality(String)) ENGINE = MergeTree ORDER BY id;
CREATE TABLE orders (id UInt64, customer UInt32, coupon Nullable(UInt32), at DateTime64(3, 'UTC'), price Decimal(18, 4), total Decimal(38, 6), quantity UInt8, status Enum8('open' = 1, 'paid' = 2, 'void' = 3),
    INDEX by_customer customer TYPE bloom_filter GRANULARITY 1)
ENGINE = MergeTree ORDER BY (coupon, id) SETTINGS allow_nullable_key = 1, max_bytes_to_merge_at_max_space_in_pool = 0;
CREATE TABLE daily (day Date, customer UInt32, spent Decimal(38, 4), orders UInt64) ENGINE = SummingMergeTree ORDER BY (day, customer)
SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
CREATE MATERIALIZED VIEW to_daily TO daily AS SELECT toDate(at) AS day, customer % 10000 AS customer, sum(price) AS spent, count() AS orders FROM orders GROUP BY day, customer;
CREATE VIEW paid AS SELECT id, customer, price * quantity AS amount FROM orders WHERE status = 'paid';
-- once: insert 200k customers
INSERT INTO customers SELECT number, concat('customer ', toString(number)), concat('region-', toString(number % 12)) FROM numbers(200000);
-- once: insert 4M through a materialized view
INSERT INTO orders SELECT number, intHash32(number) % 200000, if(number % 3 = 0, NULL, intHash32(number + 1) % 1000), fromUnixTimestamp64Milli(toInt64(1767225600000 + number * 997), 'UTC'),
    toDecimal64(number % 100000, 4) / 100, toDecimal128(number % 777777, 6) / 7, number % 9 + 1, number % 3 + 1 FROM numbers(4000000);
-- once: first use of a skip index
SELECT count() FROM orders WHERE customer = 4242;
-- time: decimal arithmetic
SELECT sum(price * quantity), sum(round(price / 3, 2)), max(price - 1.5) FROM orders;
-- time: Decimal128
SELECT status, sum(total), sum(total * 2 + price), min(total) FROM orders WHERE total > 1000 GROUP BY status ORDER BY status;
-- time: GROUP BY nullable number
SELECT coupon, count(), sum(price) FROM orders GROUP BY coupon ORDER BY coupon NULLS FIRST LIMIT 5;
-- time: coalesce and isNull
SELECT countIf(coupon IS NULL), sum(coalesce(coupon, 7)), countIf(coupon > 500) FROM orders;
-- time: IN a list
SELECT count() FROM orders WHERE quantity IN (1, 4, 7) AND customer % 1000 IN (3, 14, 159, 265, 358, 979);
-- time: IN a subquery
SELECT sum(price) FROM orders WHERE customer IN (SELECT id FROM customers WHERE region = 'region-5');
-- time: join, then GROUP BY
SELECT region, count(), sum(price) FROM orders INNER JOIN customers ON orders.customer = customers.id GROUP BY region ORDER BY region;
-- time: left join on 1M keys
SELECT count(), sum(b.quantity) FROM orders AS a LEFT JOIN (SELECT id * 3 AS id, quantity FROM orders WHERE orders.id < 1000000) AS b ON a.id = b.id;
-- time: top 5 through a view
SELECT customer, sum(amount) AS spent FROM paid GROUP BY customer ORDER BY spent DESC, customer LIMIT 5;
-- time: months in a time zone
SELECT toStartOfMonth(toTimeZone(at, 'Australia/Sydney')) AS month, toDayOfWeek(at) AS weekday, count() FROM orders GROUP BY month, weekday ORDER BY month, weekday;
-- time: quantile and uniq
SELECT quantileExact(0.9)(price), uniqExact(customer) FROM orders;
-- time: top 3 for each key
SELECT sum(id) FROM (SELECT id FROM orders ORDER BY quantity, price DESC, id LIMIT 3 BY quantity);
-- time: Summing FINAL
SELECT count(), sum(spent), sum(orders) FROM daily FINAL;
-- once: OPTIMIZE FINAL under a nullable key
OPTIMIZE TABLE orders FINAL;
