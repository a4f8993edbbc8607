-- FINAL on a materialized view is FINAL on its target, though a Merge table passes over members that lack it.
CREATE TABLE source (k UInt8) ENGINE = Null;
CREATE TABLE plain (k UInt16, extra UInt8) ENGINE = MergeTree ORDER BY k;
CREATE TABLE latest (k UInt16, extra UInt8) ENGINE = ReplacingMergeTree ORDER BY k;
CREATE MATERIALIZED VIEW to_plain TO plain AS SELECT k FROM source;
CREATE MATERIALIZED VIEW to_latest TO latest AS SELECT k FROM source;
INSERT INTO source VALUES (1);
INSERT INTO source VALUES (1);
SELECT count() FROM to_latest FINAL;
SELECT count() FROM to_plain FINAL; -- { serverError ILLEGAL_FINAL }
SELECT count() FROM merge(currentDatabase(), '^(plain|latest)$') FINAL;
