-- A view that fails makes the INSERT fail, but the source keeps the rows. A view shows only its own columns.
CREATE TABLE source (a UInt8) ENGINE = MergeTree ORDER BY a;
CREATE TABLE target (a UInt8, b UInt8 DEFAULT 5) ENGINE = MergeTree ORDER BY a;
CREATE MATERIALIZED VIEW picky TO target AS SELECT a + throwIf(a = 7) AS a FROM source;
INSERT INTO source VALUES (1);
INSERT INTO source VALUES (7); -- { serverError FUNCTION_THROW_IF_VALUE_IS_NON_ZERO }
SELECT 'source', * FROM source ORDER BY a;
SELECT 'target', * FROM target;
SELECT 'view', * FROM picky;
