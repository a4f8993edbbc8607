-- Some table settings limit each other, and some take effect only at certain moments.
CREATE TABLE t (k Nullable(UInt8)) ENGINE = MergeTree ORDER BY k SETTINGS allow_nullable_key = 1, non_replicated_deduplication_window = 2;
ALTER TABLE t MODIFY SETTING cleanup_delay_period = 301; -- { serverError BAD_ARGUMENTS }
ALTER TABLE t MODIFY SETTING merge_selecting_sleep_ms = 1000000; -- { serverError BAD_ARGUMENTS }
ALTER TABLE t MODIFY SETTING merge_selecting_sleep_slowdown_factor = 0.5; -- { serverError BAD_ARGUMENTS }
ALTER TABLE t MODIFY SETTING number_of_free_entries_in_pool_to_execute_mutation = 1000; -- { serverError BAD_ARGUMENTS }
CREATE TABLE u (k UInt8) ENGINE = MergeTree ORDER BY k SETTINGS disk = 'default', storage_policy = 'default'; -- { serverError BAD_ARGUMENTS }
-- It is read only at CREATE.
ALTER TABLE t RESET SETTING allow_nullable_key;
-- A smaller window forgets blocks at once.
INSERT INTO t VALUES (1);
INSERT INTO t VALUES (2);
ALTER TABLE t MODIFY SETTING non_replicated_deduplication_window = 1, parts_to_throw_insert = 3;
INSERT INTO t VALUES (1);
SELECT count() FROM t;
-- The parts are counted before there is any row.
INSERT INTO t SELECT 1 WHERE 0; -- { serverError TOO_MANY_PARTS }
