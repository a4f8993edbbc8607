-- Parts pass only between tables whose keys are written alike and whose granules are of one kind.
CREATE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (1);
CREATE TABLE tupled (k UInt8) ENGINE = MergeTree ORDER BY tuple(k);
ALTER TABLE tupled ATTACH PARTITION tuple() FROM t; -- { serverError BAD_ARGUMENTS }
CREATE TABLE partitioned (k UInt8) ENGINE = MergeTree PARTITION BY tuple() ORDER BY k;
ALTER TABLE partitioned ATTACH PARTITION tuple() FROM t; -- { serverError BAD_ARGUMENTS }
CREATE TABLE keyed (k UInt8) ENGINE = MergeTree PRIMARY KEY k ORDER BY k;
ALTER TABLE keyed ATTACH PARTITION tuple() FROM t; -- { serverError BAD_ARGUMENTS }
CREATE TABLE fixed (k UInt8) ENGINE = MergeTree ORDER BY k SETTINGS index_granularity_bytes = 0, min_bytes_for_wide_part = 0;
ALTER TABLE fixed ATTACH PARTITION tuple() FROM t; -- { serverError BAD_ARGUMENTS }
CREATE TABLE twin AS t;
ALTER TABLE twin REPLACE PARTITION ALL FROM t; -- { serverError SUPPORT_IS_DISABLED }
ALTER TABLE t MOVE PARTITION ALL TO TABLE twin; -- { serverError SUPPORT_IS_DISABLED }
ALTER TABLE twin ATTACH PARTITION ALL FROM t;
SELECT * FROM twin;
