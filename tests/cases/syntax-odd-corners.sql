-- Forms at the edge of the grammar: an empty GROUP BY, operands of unequal width, and what ALTER does not take.
CREATE TABLE t (k UInt8, s String, e UInt8 EPHEMERAL, grid Array(UInt8)) ENGINE = MergeTree ORDER BY k;
SELECT count() FROM t GROUP BY ();
SELECT count() FROM (SELECT 1, 2 UNION ALL SELECT 1); -- { serverError TYPE_MISMATCH }
SELECT 1, 2 EXCEPT SELECT 1; -- { serverError INTERSECT_OR_EXCEPT_RESULT_STRUCTURES_MISMATCH }
SELECT 1e-320; -- { serverError SYNTAX_ERROR }
SELECT grid.size1 FROM t; -- { serverError UNKNOWN_IDENTIFIER }
ALTER TABLE t MODIFY COLUMN s String NULL; -- { serverError SYNTAX_ERROR }
ALTER TABLE t ADD COLUMN n String NOT NULL; -- { serverError SYNTAX_ERROR }
ALTER TABLE t MODIFY COLUMN e REMOVE EPHEMERAL; -- { serverError SYNTAX_ERROR }
ALTER TABLE t MODIFY COLUMN s FIRST; -- { serverError UNKNOWN_TYPE }
CREATE TABLE f (x UInt8) ENGINE = MergeTree ORDER BY (x AS z); -- { serverError SYNTAX_ERROR }
SELECT toDate('2020-03-31') - INTERVAL '1' MONTH;
DROP TEMPORARY TABLE t; -- { serverError UNKNOWN_TABLE }
DROP TEMPORARY TABLE IF EXISTS t;
EXISTS t;
INSERT INTO t (k, s) VALUES (1, 'a\0b'), (2, '');
SELECT t.k, c.k, toStringCutToZero(toFixedString(t.s, 4)) FROM t, numbers(2) AS n, t AS c WHERE t.k = n.number ORDER BY ALL;
ALTER TABLE t RESET SETTING merge_max_block_size, ADD COLUMN e UInt8; -- { serverError SYNTAX_ERROR }
ALTER TABLE t MODIFY SETTING merge_max_block_size = 1, ADD COLUMN f UInt8; -- { serverError SYNTAX_ERROR }
