-- Web events under string keys with long shared prefixes: text search, regular expressions, time zones and top-N.
CREATE TABLE events (site LowCardinality(String), visitor String, at DateTime, url String, country Nullable(String), ms UInt32, tags Array(String))
ENGINE = MergeTree PARTITION BY toYYYYMM(at) ORDER BY (site, visitor, at) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
-- once: insert 3M under string keys
INSERT INTO events SELECT concat('site-', toString(number % 20)), concat('visitor-account-', toString(cityHash64(number) % 400000)),
    toDateTime('2026-01-01 00:00:00', 'UTC') + number * 2, concat('https://example.com/shop/', ['shoes', 'hats', 'garden'][number % 3 + 1], '/', toString(number % 50021), '?ref=', toString(number % 97)),
    if(number % 11 = 0, NULL, ['de', 'fr', 'us', 'jp', 'br'][number % 5 + 1]), cityHash64(number, 2) % 5000, if(number % 4 = 0, ['new', 'promo'], ['old'])
FROM numbers(3000000);
-- time: GROUP BY nullable string
SELECT country, count(), round(avg(ms), 3) FROM events GROUP BY country ORDER BY country;
-- time: top 10 of 400k string keys
SELECT visitor, count() AS c, sum(ms) AS s FROM events GROUP BY visitor ORDER BY c DESC, s DESC, visitor LIMIT 10;
-- Without this setting chdb-wasm loses some of the first rows.
-- time: top 10 rows
SELECT at, visitor, ms FROM events ORDER BY ms DESC, at LIMIT 10 SETTINGS query_plan_optimize_lazy_materialization = 0;
-- time: top 10 by a string
SELECT url FROM events ORDER BY url DESC LIMIT 10;
-- time: match
SELECT count() FROM events WHERE match(url, '/(hats|garden)/[0-9]*77[0-9]\\?ref=1');
-- time: extract
SELECT extract(url, 'shop/([a-z]+)/') AS section, count() FROM events GROUP BY section ORDER BY section;
-- time: replaceRegexpAll
SELECT sum(length(replaceRegexpAll(url, '[0-9]+', '#'))) FROM events WHERE site = 'site-3';
-- time: ILIKE, lower and substring
SELECT countIf(url ILIKE '%HATS/12%'), uniqExact(upper(substring(url, 26, 6))) FROM events;
-- time: IN a list of strings
SELECT count() FROM events WHERE country IN ('de', 'jp') AND site NOT IN ('site-1', 'site-12');
-- time: IN a subquery of strings
SELECT count() FROM events WHERE visitor IN (SELECT visitor FROM events WHERE ms < 50);
-- time: hours in a time zone
SELECT toHour(at, 'America/New_York') AS hour, count() FROM events GROUP BY hour ORDER BY hour;
-- time: days in a time zone
SELECT toStartOfDay(at, 'Europe/Berlin') AS day, toDate(at, 'Asia/Tokyo') AS there, max(ms) FROM events GROUP BY day, there ORDER BY day, there LIMIT 5;
-- time: formatDateTime
SELECT formatDateTime(at, '%Y-%m-%d %H', 'Europe/London') AS hour, count() FROM events GROUP BY hour ORDER BY hour LIMIT 3;
-- time: uniqExact by site
SELECT site, uniqExact(visitor) FROM events GROUP BY site ORDER BY site;
-- time: arrays
SELECT tag, countIf(has(tags, 'promo')) FROM events ARRAY JOIN tags AS tag GROUP BY tag ORDER BY tag;
-- time: DISTINCT
SELECT count() FROM (SELECT DISTINCT site, country, ms FROM events);
-- time: multiIf and splitByChar
SELECT multiIf(ms < 100, 'fast', ms < 2000, 'usual', 'slow') AS pace, max(splitByChar('/', url)[5]) FROM events GROUP BY pace ORDER BY pace;
-- once: OPTIMIZE FINAL under string keys
OPTIMIZE TABLE events FINAL;
