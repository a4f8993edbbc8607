-- Log lines: strings that repeat and strings that do not, regular expressions, maps, and joins on strings.
CREATE TABLE logs (service LowCardinality(String), level LowCardinality(String), ts DateTime64(3), user String, email
    Nullable(String), message String, path String, id UUID, ip IPv4, code FixedString(3), attrs Map(String, String), ms
    Float64) ENGINE = MergeTree ORDER BY (service, ts) SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0;
-- once: insert logs
INSERT INTO logs SELECT concat('svc-', toString(number % 40)), ['info','warn','error','debug'][number % 4 + 1],
    toDateTime64('2026-03-01 00:00:00', 3) + number / 4, concat('user_', toString(intHash32(number) % 100000)),
    if(number % 7 = 0, NULL, concat('u', toString(intHash32(number) % 900000), '@',
    ['mail.com','example.org','corp.io'][number % 3 + 1])), concat('request ', hex(cityHash64(number)), ' took ',
    toString(number % 1999), 'ms status=', toString(200 + number % 5 * 100)), concat('/api/v', toString(number % 3),
    '/items/', toString(intHash32(number) % 20000)), toUUID(concat('00000000-0000-4000-8000-', leftPad(toString(number
    % 1000000), 12, '0'))), toIPv4(toUInt32(intHash32(number % 300000))), toFixedString(toString(100 + number % 400),
    3), map('k', toString(number % 10), 'zone', ['a','b'][number % 2 + 1]), (number % 10007) / 7 FROM numbers(2000000);
-- time: group LC two keys
SELECT service, level, count() FROM logs GROUP BY service, level ORDER BY service, level LIMIT 5;
-- time: filter string eq
SELECT count() FROM logs WHERE user = 'user_4242';
-- time: group by 100k strings
SELECT user, count() c FROM logs GROUP BY user ORDER BY c DESC, user LIMIT 5;
-- time: group by nullable strings
SELECT email, count() c FROM logs GROUP BY email ORDER BY c DESC, email LIMIT 5;
-- time: group by unique strings
SELECT count() FROM (SELECT message FROM logs GROUP BY message);
-- time: group by ip
SELECT toString(ip) s, count() c FROM logs GROUP BY s ORDER BY c DESC, s LIMIT 3;
-- time: map lookup
SELECT attrs['zone'] z, count() FROM logs WHERE attrs['k'] != '3' GROUP BY z ORDER BY z;
-- time: uniqExact by group
SELECT level, uniqExact(user), uniqExact(path) FROM logs GROUP BY level ORDER BY level;
-- time: min max string
SELECT min(message), max(user), max(email) FROM logs;
-- time: match literal
SELECT count() FROM logs WHERE match(message, 'took 19[0-9][0-9]ms');
-- time: match class
SELECT count() FROM logs WHERE match(message, '[A-F]{4}[0-9]{2}');
-- time: extract number
SELECT sum(toUInt32(extract(message, 'took (\\d+)ms'))) FROM logs;
-- time: extract tail
SELECT extract(email, '@(.*)$') d, count() FROM logs GROUP BY d ORDER BY d;
-- time: replaceRegexpOne
SELECT uniqExact(replaceRegexpOne(message, '^request (.).*status=(\\d+)$', '\\1\\2')) FROM logs;
-- time: ilike
SELECT count() FROM logs WHERE message ILIKE '%abcd%';
-- time: splitByChar
SELECT splitByChar(' ', message)[4] s, count() c FROM logs GROUP BY s ORDER BY c DESC, s LIMIT 3;
-- time: float to string
SELECT max(toString(ms)) FROM logs;
-- time: IN many strings
SELECT count() FROM logs WHERE user IN (SELECT concat('user_', toString(number * 3)) FROM numbers(20000));
-- time: full sort by string
SELECT user FROM logs ORDER BY user, ts LIMIT 3 OFFSET 1500000;
-- time: limit by string
SELECT count() FROM (SELECT user, ts FROM logs ORDER BY user, ts DESC LIMIT 2 BY user);
CREATE TABLE users (user String, country LowCardinality(String), plan Nullable(String)) ENGINE = MergeTree ORDER BY
    user;
-- once: insert users
INSERT INTO users SELECT concat('user_', toString(number)), concat('c', toString(number % 50)), if(number % 3 = 0,
    NULL, concat('plan', toString(number % 4))) FROM numbers(80000);
-- time: left join on strings
SELECT plan, count(), round(sum(ms)) FROM logs l LEFT JOIN users u ON l.user = u.user GROUP BY plan ORDER BY plan;
-- time: big right side
SELECT count(), max(path) FROM users u INNER JOIN logs l ON l.user = u.user;
-- once: optimize logs
OPTIMIZE TABLE logs FINAL;
