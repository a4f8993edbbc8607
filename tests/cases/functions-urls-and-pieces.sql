-- URL functions go by delimiters alone, and the others take pieces by a delimiter or by groups.
CREATE TABLE t (n UInt8, u String) ENGINE = MergeTree ORDER BY n;
INSERT INTO t VALUES (1, 'https://www.a.co.uk:80/p/1/x.html?id=7&xid=8&q=b%20c+d#top'), (2, 'http://10.0.0.1/?a&b=&=c&id'), (3, '//a.b/c#id=1?z=2'), (4, ''), (5, 'a.org/x\\y?k=1?id=2&&w?v=3#'), (6, 'no url%zz%4'), (7, 'http://u:p@é.рф./?'), (8, 'x?id=1=2&id=3');
SELECT topLevelDomain(u), basename(u), cutFragment(u), cutQueryStringAndFragment(u), extractURLParameter(u, 'id') FROM t ORDER BY n;
SELECT extractURLParameters(u), extractURLParameterNames(u) FROM t ORDER BY n;
SELECT decodeURLComponent(u), decodeURLFormComponent(u), encodeURLComponent(u), encodeURLFormComponent(u) FROM t ORDER BY n;
SELECT substringIndex(u, '/', 3), substringIndex(u, '.', -1), substringIndex(u, '=', n - 3), initcap(u), translate(u, 'a/?', 'A|') FROM t ORDER BY n;
SELECT regexpExtract(u, '(\\w+)=(\\d)'), regexpExtract(u, '(\\w+)=(\\d)?', 2), regexpExtract(u, '\\d+', 0), countMatches(u, '\\d+'), countMatches(u, '[^a-z]'), countMatches(u, 'w*') FROM t ORDER BY n;
SELECT extractGroups(u, '(\\w+)=(\\d)?'), extractAllGroups(u, '(\\w+)=(\\d)?'), multiSearchAllPositions(u, ['id', '/']), multiSearchFirstPosition(u, ['id', '/']) FROM t ORDER BY n;
SELECT regexpExtract(u, 'a', 1) FROM t; -- { serverError INDEX_OF_POSITIONAL_ARGUMENT_IS_OUT_OF_RANGE }
SELECT reinterpretAsUInt32(u), reinterpretAsInt8(n * 100), reinterpretAsUInt64(toInt8(-n)), reinterpretAsInt64(toInt8(-n)), hex(reinterpretAsString(n * 256)), reinterpretAsUUID(u), reinterpretAsDate(u), reinterpretAsUInt64(n / 2) FROM t ORDER BY n;
SELECT toJSONString(u), toJSONString((n, [n / 2], map(u, toDate(n)))), IPv4NumToStringClassC(toUInt32(n * 99999999)), degrees(n), radians(n), hypot(n * 3, n * 4), atan2(0, n) FROM t ORDER BY n;
SELECT mapFilter((k, v) -> v > 1, m), mapApply((k, v) -> (upper(k), v * n), m), mapExists((k, v) -> v = 3, m) FROM (SELECT n, map('a', n, 'b', 1) AS m FROM t) ORDER BY n;
SELECT untuple((n, 1)), untuple(CAST((n, u), 'Tuple(x UInt8, y String)')) AS p FROM t WHERE n = 4 FORMAT TSVWithNames;
SELECT s ILIKE '%s%', s ILIKE 's', s ILIKE '_k' FROM values('s String', 'ſ', 'aK', 'S');
