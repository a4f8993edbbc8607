-- Once an update reaches one MATERIALIZED column, all of them are computed again, and all at once:
-- one that reads another sees its old value.
SET mutations_sync = 2;
CREATE TABLE t (id UInt32, v UInt32, w UInt32, twice UInt64 MATERIALIZED v * 2, chained UInt64 MATERIALIZED twice + 1, other UInt64 MATERIALIZED id + 1)
ENGINE = MergeTree ORDER BY id SETTINGS min_bytes_for_wide_part = 0;
INSERT INTO t VALUES (1, 10, 0), (2, 20, 0);
ALTER TABLE t MODIFY COLUMN other UInt64 MATERIALIZED id + 100;
ALTER TABLE t UPDATE w = 1 WHERE id = 1;
SELECT 'none depends on w', id, twice, chained, other FROM t ORDER BY id;
ALTER TABLE t UPDATE v = 50 WHERE id = 1;
SELECT 'one depends on v', id, twice, chained, other FROM t ORDER BY id;
SELECT file FROM sim.files WHERE table = 't' AND active AND links = 1 AND file LIKE '%.bin' ORDER BY file;
