-- Integers, dates and enums give a readable partition id. Every other type is hashed.
CREATE TABLE t00 (p DateTime) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t00 VALUES ('2020-01-01 00:00:00');
CREATE TABLE t01 (p Int8) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t01 VALUES (-1);
CREATE TABLE t02 (p Enum8('a' = -1)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t02 VALUES ('a');
CREATE TABLE t03 (p Date32) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t03 VALUES ('2020-01-01');
CREATE TABLE t04 (p Nullable(Date)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple() SETTINGS allow_nullable_key = 1;
INSERT INTO t04 VALUES ('2020-01-01');
CREATE TABLE t05 (p Nullable(UInt8)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple() SETTINGS allow_nullable_key = 1;
INSERT INTO t05 VALUES (NULL);
CREATE TABLE t06 (p IPv4) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t06 VALUES ('1.2.3.4');
CREATE TABLE t07 (p Bool) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t07 VALUES (true);
CREATE TABLE t08 (p Float64) ENGINE = MergeTree PARTITION BY p ORDER BY tuple() SETTINGS allow_floating_point_partition_key = 1;
INSERT INTO t08 VALUES (1.5);
CREATE TABLE t09 (p UUID) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t09 VALUES ('00000000-0000-4000-8000-000000000001');
CREATE TABLE t10 (p DateTime64(3)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t10 VALUES ('2020-01-01 00:00:00.5');
CREATE TABLE t11 (p Decimal(9, 2)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t11 VALUES (1.5);
CREATE TABLE t12 (p Decimal(30, 2)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t12 VALUES (-1.5);
CREATE TABLE t13 (p Array(UInt8)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t13 VALUES ([1, 2]);
CREATE TABLE t14 (p FixedString(2)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t14 VALUES ('a');
CREATE TABLE t15 (p UInt128) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t15 VALUES (5);
CREATE TABLE t16 (p Int128) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t16 VALUES (-5);
CREATE TABLE t17 (p IPv6) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t17 VALUES ('::1');
CREATE TABLE t18 (p Tuple(UInt8, String)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t18 VALUES ((1, 'a'));
CREATE TABLE t19 (p Map(String, UInt8)) ENGINE = MergeTree PARTITION BY p ORDER BY tuple();
INSERT INTO t19 VALUES ({'a': 1});
-- A signed remainder wraps at the width of its divisor, in a partition key only.
CREATE TABLE wrapped (p Int32) ENGINE = MergeTree PARTITION BY p % 200 ORDER BY tuple();
INSERT INTO wrapped VALUES (199);
SELECT table, partition, partition_id FROM system.parts WHERE database = currentDatabase() ORDER BY table;
ALTER TABLE t01 DROP PARTITION 300; -- { serverError ARGUMENT_OUT_OF_BOUND }
ALTER TABLE t01 DROP PARTITION 'x'; -- { serverError TYPE_MISMATCH }
ALTER TABLE t01 DROP PARTITION (1, 2); -- { serverError INVALID_PARTITION_VALUE }
