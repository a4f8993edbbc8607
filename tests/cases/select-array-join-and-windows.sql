-- ARRAY JOIN makes a row of each item, of all the columns of a Nested at once; a window function sees its partition.
CREATE TABLE t (id UInt8, tags Array(String), lines Nested(sku String, qty UInt8)) ENGINE = MergeTree ORDER BY id;
INSERT INTO t VALUES (1, ['a', 'b'], ['x', 'y'], [1, 2]), (2, [], ['x'], [2]), (3, ['a'], [], []);

SELECT id, tags FROM t ARRAY JOIN tags;
SELECT id, tag, tags FROM t LEFT ARRAY JOIN tags AS tag;
SELECT id, line.sku, line.qty FROM t ARRAY JOIN lines AS line;
SELECT arrayJoin(tags) AS tag, count() FROM t GROUP BY tag ORDER BY tag;
SELECT id FROM t ARRAY JOIN tags, lines.sku; -- { serverError SIZES_OF_ARRAYS_DONT_MATCH }
SELECT id FROM t ARRAY JOIN id; -- { serverError TYPE_MISMATCH }

SELECT v, row_number() OVER (PARTITION BY v % 2 ORDER BY v DESC), rank() OVER halves, dense_rank() OVER halves, sum(v) OVER halves,
    lag(v, 1, 99) OVER (ORDER BY v), leadInFrame(v) OVER (ORDER BY v), groupArray(v) OVER (ORDER BY v ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)
FROM (SELECT number AS v FROM numbers(5)) WINDOW halves AS (ORDER BY intDiv(v, 2)) ORDER BY v;
