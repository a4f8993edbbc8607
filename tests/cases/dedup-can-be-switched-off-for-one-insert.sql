-- insert_deduplicate = 0 holds for a plain table too, and such a block is not remembered.
CREATE TABLE t (x UInt8) ENGINE = MergeTree ORDER BY x SETTINGS non_replicated_deduplication_window = 5;
INSERT INTO t VALUES (1);
INSERT INTO t SETTINGS insert_deduplicate = 0 VALUES (1);
INSERT INTO t SETTINGS insert_deduplicate = 0 VALUES (2);
INSERT INTO t VALUES (2);
INSERT INTO t VALUES (2);
SELECT x, _part FROM t ORDER BY _part;
