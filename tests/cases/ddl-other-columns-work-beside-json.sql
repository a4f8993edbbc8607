-- A table with JSON or Int256 columns can be used through its other columns.
CREATE TABLE t (k UInt32, doc JSON, big Int256, v UInt8) ENGINE = MergeTree ORDER BY k;
SHOW CREATE TABLE t;
INSERT INTO t (k, v) VALUES (1, 1), (2, 2);
ALTER TABLE t UPDATE v = 3 WHERE k = 1;
ALTER TABLE t DROP COLUMN doc;
SELECT k, v FROM t;
