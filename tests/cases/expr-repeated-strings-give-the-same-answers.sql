-- Strings that repeat are held in a dictionary, each part with its own. No answer may show it.
CREATE TABLE t (id UInt32, kind String, note Nullable(String), tags Array(String), code FixedString(2))
ENGINE = ReplacingMergeTree ORDER BY (kind, note, id) SETTINGS allow_nullable_key = 1, index_granularity = 16;
INSERT INTO t SELECT number, ['b', 'a', '', 'a very long kind, longer than thirty-one bytes', '12'][number % 5 + 1],
    if(number % 7 = 0, NULL, concat('n', toString(number % 3))), [toString(number % 2), 'x'], toString(number % 4) FROM numbers(200);
INSERT INTO t SELECT number * 2, ['c', 'a', 'a very long kind, longer than thirty-one bytez'][number % 3 + 1],
    concat('n', toString(number % 4)), [], 'zz' FROM numbers(150);
INSERT INTO t SELECT number, concat('unique ', toString(number)), NULL, ['y'], '0' FROM numbers(40);
SELECT kind, note, count(), uniqExact(code), max(tags) FROM t WHERE kind NOT LIKE 'unique%' GROUP BY kind, note ORDER BY kind, note;
SELECT count(), uniqExact(kind, id), uniqExact(kind, code), uniq(kind), min(kind), max(note) FROM t FINAL;
SELECT upper(kind), note, id FROM t ORDER BY kind DESC, note DESC NULLS FIRST, id LIMIT 3 OFFSET 45;
-- A text that no remaining row has must not fail the function.
SELECT sum(toUInt8(kind)) FROM (SELECT kind FROM t WHERE kind = '12' LIMIT 100);
SELECT sum(toUInt8(kind)) FROM t; -- { serverError CANNOT_PARSE_TEXT, ATTEMPT_TO_READ_AFTER_EOF }
-- Nor may a number between those of the rows.
SELECT DISTINCT toString(CAST(number % 2 * 2 + 1 AS Enum8('one' = 1, 'three' = 3))) FROM numbers(100);
SELECT tag, countIf(has(tags, 'x')) FROM t ARRAY JOIN tags AS tag GROUP BY tag ORDER BY tag;
SELECT count() FROM t AS l JOIN (SELECT DISTINCT kind, code FROM t WHERE id < 9) AS r USING (kind, code);
SELECT countIf((kind, note) IN (('a', 'n1'), ('c', 'n3'))), countIf(note NOT IN ('n0')), countIf(code = '1') FROM t;
OPTIMIZE TABLE t FINAL;
SELECT cityHash64(groupArray((kind, ifNull(note, '-'), id, code))) FROM t;
SELECT formatDateTime(toDateTime('2026-03-29 00:00:00', 'UTC') + number * 60, '%F %H', 'Europe/Berlin') AS hour, count()
FROM numbers(180) GROUP BY hour ORDER BY hour;
