-- A mutation may define aliases, names its subqueries' databases, and converts no value if its predicate is false.
CREATE TABLE t (k UInt8, v Int32) ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
ALTER TABLE t UPDATE v = 5 WHERE (k + 1 AS next) > 2 AND next < 4;
ALTER TABLE t UPDATE v = (SELECT count() FROM t) WHERE k = 1;
ALTER TABLE t UPDATE v = NULL WHERE 0;
ALTER TABLE t UPDATE v = NULL WHERE k = 9; -- { serverError CANNOT_CONVERT_TYPE }
SELECT * FROM t;
SELECT command FROM system.mutations;
-- Rows that a waiting DELETE hides keep their places.
SYSTEM STOP MERGES t;
SET mutations_sync = 0, alter_sync = 0;
ALTER TABLE t DELETE WHERE v = 5;
SELECT k, _part_offset FROM t SETTINGS apply_mutations_on_fly = 1;
ALTER TABLE t CLEAR COLUMN v; -- { serverError BAD_ARGUMENTS }
