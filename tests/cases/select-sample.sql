-- SAMPLE is a range of the sampling key, which the primary index can use.
CREATE TABLE t (site UInt8, hash UInt8) ENGINE = MergeTree ORDER BY (site, hash) SAMPLE BY hash SETTINGS index_granularity = 16;
INSERT INTO t SELECT intDiv(number, 256), number FROM numbers(1024);

SELECT count(), min(hash), max(hash), any(_sample_factor) FROM t SAMPLE 0.1;
SELECT count(), min(hash), max(hash) FROM t SAMPLE 1 / 3 OFFSET 1 / 3;
SELECT count() FROM t SAMPLE 1;
EXPLAIN ESTIMATE SELECT * FROM t SAMPLE 0.25 WHERE site = 2;

CREATE VIEW half AS SELECT hash FROM t SAMPLE 0.5 OFFSET 1 / 4;
SHOW CREATE half;
SELECT count() FROM half;

CREATE TABLE unsampled (site UInt8) ENGINE = MergeTree ORDER BY site;
SELECT count() FROM unsampled SAMPLE 0.5; -- { serverError SAMPLING_NOT_SUPPORTED }
