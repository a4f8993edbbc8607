-- Where ClickHouse's answer follows from its C++ rather than from its manual.
CREATE TABLE t (b Bool, u UInt32, i Int32, big UInt64, d Date, ts DateTime, price Decimal(9, 2), s String,
    fs FixedString(3), ns Nullable(String), ints Array(Int32), gaps Array(Nullable(UInt8))) ENGINE = Memory;
INSERT INTO t VALUES
    (true, 4294967295, -3, 18446744073709551615, '2149-06-06', '2106-02-07 06:28:15', 1.5, 'ab', '', NULL, [-1], [NULL]),
    (false, 0, 0, 1, '2024-02-29', '2024-02-29 00:00:00', 0, '', '12', 'a', [], [1]);

-- Beside a DateTime a late Date saturates, though toDateTime wraps it.
SELECT if(b, d, ts), d < ts, toDateTime(d), arrayPushFront(range(1), b), least(big, price) FROM t;
SELECT greatest(gaps, ints), ifNull(toFixedString(ns, 2), s), toIPv6('::ffff:0.0.1.1') = toIPv4('0.0.1.1') FROM t;
SELECT max(gaps), argMax(i, gaps) FROM t;

-- Only a literal UInt64 may stand beside signed integers.
SELECT arrayPushBack(ints, 5000000000) FROM t;
SELECT [i, toUInt64(5000000000)] FROM t; -- { serverError NO_COMMON_TYPE }

-- The remainder by a signed power of two is a mask. Searches compare raw values, even those under a NULL.
SELECT i % -4, i % 4, has(ints, u), hasAny(gaps, [0]), has([s], ns), multiSearchAny(s, ['']) FROM t;
SELECT hasAny(ints, [big]) FROM t; -- { serverError NO_COMMON_TYPE }
SELECT replaceRegexpOne(s, 'a', '[\\0]'), replaceRegexpOne(s, '^a', '[\\0]'), toUInt8OrNull(fs) FROM t;
SELECT tokens(fs), toDecimal32OrNull(fs, 2) FROM t;
SELECT toDecimal32('1.2.3', 2), toLowCardinality(-0.0);
SELECT hex(toIPv4('0.0.1.1')), toDayOfYear(toDate32('2299-12-31')), formatReadableQuantity(1e62);
SELECT toTypeName(JSONHas(toLowCardinality(s), 'a')) FROM t LIMIT 1;
SELECT substring(s, 0) FROM t; -- { serverError ZERO_ARRAY_OR_TUPLE_INDEX }

-- Many functions of text take no FixedString.
SELECT position(fs, 'a') FROM t; -- { serverError ILLEGAL_COLUMN }
SELECT hasToken(fs, 'a') FROM t; -- { serverError ILLEGAL_COLUMN }
SELECT extract(fs, 'a') FROM t; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
SELECT leftUTF8(fs, 1) FROM t; -- { serverError ILLEGAL_TYPE_OF_ARGUMENT }
SELECT lowerUTF8(fs) FROM t; -- { serverError BAD_ARGUMENTS }

-- What is evaluated, and what is spared.
SELECT intDiv(1, i) = 1 OR true FROM t;
SELECT arrayMap(x -> x + intDiv(1, i), ints) FROM t; -- { serverError ILLEGAL_DIVISION }
SELECT if(b, 0, price * 1000000000) FROM t; -- { serverError DECIMAL_OVERFLOW }

-- Arithmetic with a constant moves outside an aggregate function.
SELECT min(ts + 1), sum(price / 7), avg(price / 7) FROM t;
SELECT min(number + 1), max(1 - number) FROM numbers(0);
SELECT min(number + 1) FROM numbers(0) SETTINGS optimize_arithmetic_operations_in_aggregate_functions = 0;
