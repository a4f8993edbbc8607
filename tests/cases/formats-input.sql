-- A missing, empty or NULL field takes the column's DEFAULT, and a first line of column names is a header.
CREATE TABLE t (id UInt8, s String DEFAULT 'd', n Nullable(Int32) DEFAULT 7, a Array(String)) ENGINE = MergeTree ORDER BY id;
INSERT INTO t FORMAT TSV 1	a\tb	\N	['a\'b']
2	\N	3	[];
INSERT INTO t FORMAT CSV 3,"a""b",,"['x']"
4, x y ,\N,[];
INSERT INTO t FORMAT CSVWithNames s,id,unknown
q,5,1;
INSERT INTO t (id, s) FORMAT CSV id,s
6,x;
INSERT INTO t FORMAT JSONEachRow {"id": 7, "s": null, "n": null, "unknown": [1]} {"id": "8", "s": 5, "a": ["a"]};
INSERT INTO t (id, s) FORMAT CSV 9,x,y; -- { serverError INCORRECT_DATA }
INSERT INTO t (id, s) FORMAT TSV x	x; -- { serverError CANNOT_PARSE_INPUT_ASSERTION_FAILED }
SELECT * FROM t ORDER BY id;

-- In VALUES a bare whole number is a DateTime64's ticks, and a decimal is held to its precision.
CREATE TABLE v (at DateTime64(3), d Decimal(5, 2)) ENGINE = MergeTree ORDER BY at;
INSERT INTO v VALUES (1700000000, 1.239), (1700000000.5, 1e2);
INSERT INTO v VALUES (1, 1234); -- { serverError ARGUMENT_OUT_OF_BOUND }
SELECT * FROM v ORDER BY at;
