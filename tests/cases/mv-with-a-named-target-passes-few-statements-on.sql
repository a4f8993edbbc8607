-- A view with TO takes inserts and reads, but no statement on parts. Without its target, its source takes no rows.
CREATE TABLE source (s LowCardinality(String)) ENGINE = MergeTree ORDER BY s;
CREATE TABLE target (n UInt64) ENGINE = MergeTree ORDER BY n;
CREATE MATERIALIZED VIEW lengths TO target AS SELECT length(s) AS n FROM source;
INSERT INTO source VALUES ('abc');
ALTER TABLE lengths COMMENT COLUMN n 'bytes';
ALTER TABLE lengths DELETE WHERE 1; -- { serverError INCORRECT_QUERY }
ALTER TABLE lengths DROP PARTITION tuple(); -- { serverError INCORRECT_QUERY }
OPTIMIZE TABLE lengths FINAL; -- { serverError INCORRECT_QUERY }
CHECK TABLE lengths; -- { serverError NOT_IMPLEMENTED }
SELECT * FROM lengths;
DROP TABLE target, missing; -- { serverError UNKNOWN_TABLE }
INSERT INTO source VALUES ('de'); -- { serverError UNKNOWN_TABLE }
SELECT * FROM source;
-- Only a plain view may have a column of no type.
CREATE VIEW nothing AS SELECT NULL AS n, [] AS a;
SELECT * FROM nothing;
