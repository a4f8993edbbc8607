-- A part that a RENAME or DROP COLUMN has not reached yet is already read as the table now defines it.
SET alter_sync = 0, mutations_sync = 0;
CREATE TABLE t (id UInt32, a String, b UInt32) ENGINE = MergeTree ORDER BY id SETTINGS min_bytes_for_wide_part = 0;
INSERT INTO t VALUES (1, 'kept', 7);
SYSTEM STOP MERGES t;
ALTER TABLE t RENAME COLUMN a TO c;
SELECT _part, c, b FROM t;
ALTER TABLE t UPDATE b = 8 WHERE 1;
ALTER TABLE t DROP COLUMN b; -- { serverError BAD_ARGUMENTS }
SYSTEM START MERGES t;
ALTER TABLE t UPDATE b = b + 1 WHERE 1 SETTINGS mutations_sync = 2;
SELECT _part, c, b FROM t;
