-- Each output format quotes and escapes every kind of value in its own way.
CREATE TABLE t (
    id UInt64, d Decimal(9, 3), s String, at DateTime64(3, 'Asia/Tokyo'), a Array(Nullable(String)),
    p Tuple(x Float64, y Enum8('it\'s' = 1)), m Map(UInt8, Bool), n Nullable(IPv6), u UUID
) ENGINE = MergeTree ORDER BY id;
INSERT INTO t VALUES (12345678, -0.50, 'a"/\t\'\\é', '1960-01-02 03:04:05.6', ['\n', NULL], (nan, 1), {1: true}, NULL, '00112233-4455-6677-8899-aabbccddeeff');
SELECT * FROM t FORMAT TSVWithNamesAndTypes;
SELECT * FROM t FORMAT TSVRaw;
SELECT * FROM t FORMAT CSVWithNames;
SELECT * FROM t FORMAT JSONEachRow;
SELECT * FROM t FORMAT JSONCompactEachRow;
SELECT * FROM t FORMAT Vertical;
SELECT * FROM t FORMAT TSKV;
SELECT * FROM t FORMAT Markdown;
SELECT * FROM t FORMAT Null;
SELECT * FROM t FORMAT Values;
SELECT number % 2 AS k, count() FROM numbers(3) GROUP BY k WITH TOTALS ORDER BY k FORMAT CSV;
SELECT 1 FORMAT Spreadsheet; -- { serverError UNKNOWN_FORMAT }
