-- A Wide part has a file and marks for each stream of each column. Nested columns share their sizes.
CREATE TABLE t (id UInt32, day Date, `a b` Nullable(String), low LowCardinality(Nullable(String)), grid Array(Array(Nullable(UInt8))),
    point Tuple(x UInt8, y Array(String)), pair Tuple(UInt8, Nullable(String)), tags Map(String, Array(UInt8)),
    n Nested(a UInt8, b Array(String)), total AggregateFunction(sum, UInt8), INDEX by_day day TYPE minmax)
ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY id TTL day + INTERVAL 100 YEAR SETTINGS min_bytes_for_wide_part = 0;
INSERT INTO t (id, day, n.a) VALUES (1, '2001-01-01', [1, 2]);
SELECT n.b FROM t;
INSERT INTO t (n.a, n.b) VALUES ([1], []); -- { serverError SIZES_OF_ARRAYS_DONT_MATCH }
SELECT file FROM sim.files WHERE table = 't' ORDER BY file;
CREATE TABLE compact (id UInt32, INDEX ids id TYPE set(1)) ENGINE = MergeTree ORDER BY tuple();
INSERT INTO compact VALUES (1);
SELECT file FROM sim.files WHERE table = 'compact' ORDER BY file;
