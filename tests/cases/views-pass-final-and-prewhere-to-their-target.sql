-- Reading a materialized view reads its target, with FINAL and PREWHERE, even if the target has more columns.
CREATE TABLE source (k UInt32, v String) ENGINE = Null;
CREATE TABLE target (k UInt32, v String, extra UInt8) ENGINE = ReplacingMergeTree ORDER BY k;
CREATE MATERIALIZED VIEW narrow TO target AS SELECT k, v FROM source;
CREATE MATERIALIZED VIEW owning ENGINE = MergeTree ORDER BY k AS SELECT k, v FROM source;
INSERT INTO source VALUES (1, 'old');
INSERT INTO source VALUES (1, 'new');
SELECT * FROM narrow FINAL;
SELECT * FROM narrow PREWHERE v = 'old';
SELECT * FROM owning PREWHERE v = 'old';
DROP VIEW target; -- { serverError INCORRECT_QUERY }
