-- A DELETE also stores the columns added since the part was written, unless an UPDATE beside it rebuilds an index.
CREATE TABLE t (k UInt8, v SimpleAggregateFunction(sum, Int64), w UInt8, INDEX by_w w TYPE minmax)
ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3);
ALTER TABLE t ADD COLUMN c UInt8;
ALTER TABLE t UPDATE w = 1 WHERE k = 2, DELETE WHERE k = 1;
SELECT groupArray(column) FROM system.parts_columns WHERE active AND table = 't';
ALTER TABLE t DELETE WHERE k = 2;
SELECT groupArray(column) FROM system.parts_columns WHERE active AND table = 't';

-- SimpleAggregateFunction(sum, Int64) counts as Int64 when tables' structures are compared.
CREATE TABLE plain AS t;
ALTER TABLE plain MODIFY COLUMN v Int64;
ALTER TABLE plain ATTACH PARTITION tuple() FROM t;
SELECT * FROM plain;

-- A DELETE whose predicate is not UInt8 fails alone, and succeeds once another mutation is run with it.
ALTER TABLE t DELETE WHERE toInt32(c); -- { serverError UNFINISHED }
ALTER TABLE t UPDATE c = 1 WHERE k = 9;
SELECT count() FROM system.mutations WHERE table = 't' AND NOT is_done;

-- A Compact part cannot be updated once an indexed column has been cleared, unless the UPDATE names that column.
ALTER TABLE plain CLEAR COLUMN w;
ALTER TABLE plain UPDATE c = 1 WHERE w = 0;
SELECT groupArray(column) FROM system.parts_columns WHERE active AND table = 'plain';
ALTER TABLE plain CLEAR COLUMN w;
ALTER TABLE plain UPDATE c = 2 WHERE 1; -- { serverError UNFINISHED }
