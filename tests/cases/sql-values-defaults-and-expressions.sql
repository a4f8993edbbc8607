-- VALUES takes literals, expressions and DEFAULT. NULL means DEFAULT for a column that cannot hold it.
CREATE TABLE t (id UInt8, k Int8 DEFAULT 7, n Nullable(Int8) DEFAULT 5, a Array(UInt8), p Tuple(Int8, String), m Map(String, Int8))
ENGINE = MergeTree ORDER BY id;
INSERT INTO t VALUES (1, NULL, NULL, [1, NULL], (NULL, 'a'), {'a': 1}), (2, DEFAULT, DEFAULT, [NULL], (1, NULL), map('b', 1 + 1));
-- Commas between rows are optional, and comments may stand anywhere.
INSERT INTO t (id, k) VALUES (3, NULL + 1) /* next */ (4, (SELECT 4)), (5, length('a,b)')), (6, 1),;
INSERT INTO t (id) VALUES; -- { serverError NO_DATA_TO_INSERT }
SELECT * FROM t ORDER BY id;
