-- A Decimal key prunes when the constant fits its width and scale, whatever the precision. Nor does a new precision mutate.
CREATE TABLE t (k Decimal(12, 2), v Decimal(20, 8), w Decimal(5, 2), INDEX v_range v TYPE minmax GRANULARITY 1)
ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 8;
INSERT INTO t SELECT number * 2, number * 2, 1 FROM numbers(200);
EXPLAIN ESTIMATE SELECT * FROM t WHERE k > 300;
EXPLAIN ESTIMATE SELECT * FROM t WHERE k = toDecimal32(301.5, 1);
EXPLAIN ESTIMATE SELECT * FROM t WHERE v > 300;
SELECT 'a wider constant or a finer one needs a cast of the key';
EXPLAIN ESTIMATE SELECT * FROM t WHERE k > toInt64(300);
EXPLAIN ESTIMATE SELECT * FROM t WHERE k > toDecimal64(300, 4);
ALTER TABLE t MODIFY COLUMN w Decimal(8, 2);
SELECT 'same width', any(_part), sum(w), toTypeName(any(w)) FROM t;
ALTER TABLE t MODIFY COLUMN w Decimal(10, 2);
SELECT 'wider', any(_part), sum(w) FROM t;
