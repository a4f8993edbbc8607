-- A match never spans two rows, and regular expressions follow RE2: ASCII classes, and a dot that takes a line break.
SELECT countIf(s LIKE '%12%'), countIf(s LIKE '1%2%3'), countIf(s LIKE '_2%'), sum(position(s, '11')), countIf(hasToken(s, '11'))
FROM (SELECT toString(number) AS s FROM numbers(3000));
SELECT countIf(toString(number) LIKE concat('%', toString(number % 7))) FROM numbers(100);
SELECT 'ac' LIKE 'ac%c', 'a%' LIKE 'a\\%', 'é' LIKE '_', 'É' ILIKE 'é', 'aB' NOT ILIKE 'Ab', toFixedString('a', 2) LIKE 'a';
SELECT match('a\nb', 'a.b'), match('é', '\\w'), match('a{', 'a{'), match('a&', '[a&&b]'), match('a-', '^[\\w-]+$');
SELECT extractAll('a1b2', '[a-z](\\d)'), replaceRegexpAll('abc', 'b*', '-'), replaceRegexpOne('abab', '(a)(b)', '\\2\\1');
SELECT substring('hello', -7, 3), substring('hello', 2, -1), substringUTF8('héllo', 2, 2), right('hello', -2), leftPad('abc', 7, 'xy');
SELECT splitByChar(',', 'a,,b'), splitByString('ab', 'ab'), tokens('a_b é,1'), format('{1}{{{0}', 'a', 2);
SELECT JSONExtractString('{"a": [1, 2.50]}', 'a'), JSONExtractInt('{"a": [1, "7"]}', 'a', -1), JSONHas('{"a": 1', 'a');
SELECT match('a', '('); -- { serverError CANNOT_COMPILE_REGEXP }
SELECT hasToken('a b', 'a b'); -- { serverError BAD_ARGUMENTS }
