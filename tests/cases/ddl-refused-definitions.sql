-- What ClickHouse refuses in a table's columns, keys, engine, TTL and projections.
CREATE TABLE t (a DEFAULT b, b DEFAULT a) ENGINE = MergeTree ORDER BY tuple(); -- { serverError CYCLIC_ALIASES }
CREATE TABLE t (a UInt8, a UInt8) ENGINE = MergeTree ORDER BY a; -- { serverError ILLEGAL_COLUMN }
CREATE TABLE t (a UInt8 DEFAULT (SELECT 1)) ENGINE = MergeTree ORDER BY a; -- { serverError THERE_IS_NO_DEFAULT_VALUE }
CREATE TABLE t (a UInt8 MATERIALIZED 1) ENGINE = MergeTree ORDER BY a; -- { serverError EMPTY_LIST_OF_COLUMNS_PASSED }
CREATE TABLE t (a UInt8 CODEC(Delta)) ENGINE = MergeTree ORDER BY a; -- { serverError BAD_ARGUMENTS }
CREATE TABLE t (a String CODEC(T64)) ENGINE = MergeTree ORDER BY a; -- { serverError ILLEGAL_SYNTAX_FOR_CODEC_TYPE }
CREATE TABLE t (a UInt8 CODEC(lz4)) ENGINE = MergeTree ORDER BY a; -- { serverError UNKNOWN_CODEC }
CREATE TABLE t (a Nullable(UInt8)) ENGINE = MergeTree ORDER BY a; -- { serverError ILLEGAL_COLUMN }
CREATE TABLE t (a UInt8) ENGINE = MergeTree ORDER BY a + rand(); -- { serverError BAD_ARGUMENTS }
CREATE TABLE t (a UInt8, b ALIAS a) ENGINE = MergeTree ORDER BY b; -- { serverError UNKNOWN_IDENTIFIER }
CREATE TABLE t (a UInt8, b UInt8) ENGINE = MergeTree PRIMARY KEY b ORDER BY (a, b); -- { serverError BAD_ARGUMENTS }
CREATE TABLE t (a Int8) ENGINE = MergeTree ORDER BY a SAMPLE BY a; -- { serverError ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER }
CREATE TABLE t (a Float32) ENGINE = MergeTree PARTITION BY a ORDER BY a; -- { serverError BAD_ARGUMENTS }
CREATE TABLE t (a UInt8) ENGINE = CollapsingMergeTree(a) ORDER BY a; -- { serverError BAD_TYPE_OF_FIELD }
CREATE TABLE t (a UInt8) ENGINE = SummingMergeTree(a) ORDER BY a; -- { serverError BAD_ARGUMENTS }
CREATE TABLE t (a UInt8) ENGINE = MergeTree ORDER BY a TTL a; -- { serverError BAD_TTL_EXPRESSION }
CREATE TABLE t (a Date) ENGINE = MergeTree ORDER BY a TTL a TO DISK 'remote'; -- { serverError BAD_TTL_EXPRESSION }
CREATE TABLE t (a UInt8, b UInt8, PROJECTION p (SELECT b GROUP BY a)) ENGINE = MergeTree ORDER BY a; -- { serverError NOT_AN_AGGREGATE }
CREATE TABLE t (a UInt8, PROJECTION p (SELECT a ORDER BY a)) ENGINE = ReplacingMergeTree ORDER BY a; -- { serverError SUPPORT_IS_DISABLED }
-- An accepted one is stored with its types, codec arguments and Nested columns spelt out.
CREATE TABLE t (late DEFAULT early + 1, early INT DEFAULT 1 CODEC(Delta, ZSTD), n Nested(x UInt8, y String)) ENGINE = MergeTree PRIMARY KEY early;
SHOW CREATE TABLE t;
INSERT INTO t (n.x) VALUES ([7]);
SELECT * FROM t;
