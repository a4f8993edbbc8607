CREATE TABLE t (k UInt32, v UInt32) ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (1, 0), (3, 0);
ALTER TABLE t UPDATE v = (k + 1 AS next) WHERE k > 2 SETTINGS mutations_sync = 1;
SELECT * FROM t ORDER BY k;
SELECT command FROM system.mutations WHERE table = 't';
