-- A needle or a pattern may differ from row to row, though LIKE and match then need a text that varies too.
CREATE TABLE t (id UInt8, text String, needle String) ENGINE = Memory;
INSERT INTO t SELECT number, concat('ab', toString(number % 4)), ['a', '1', '', 'b2'][number % 3 + 1] FROM numbers(9);
SELECT position(text, needle), text LIKE concat('%', needle), match(text, needle), replaceAll(text, needle, toString(id)),
    countSubstrings('abab', needle) FROM t;
SELECT 'ab' LIKE needle FROM t; -- { serverError ILLEGAL_COLUMN }
SELECT match('ab', needle) FROM t WHERE 0; -- { serverError ILLEGAL_COLUMN }
