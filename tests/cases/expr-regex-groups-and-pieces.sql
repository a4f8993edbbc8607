-- Groups come out the same whether their edges are fixed or tracked, and extractAll starts afresh after each match.
CREATE TABLE t (s String) ENGINE = Memory;
INSERT INTO t VALUES ('took 12ms'), (''), ('ab1cd'), ('aaa'), ('é@ü.org'), ('x took ms took 7ms'), (',a,,b,');
SELECT extract(s, 'took (\\d+)ms'), extract(s, '@(.*)$'), extract(s, '(.)@'), extract(s, 'a|(b)'), extract(s, '((a)b)1') FROM t;
SELECT extractAll(s, '[a-z]*'), extractAll(s, '^a'), extractAll(s, 'k (\\d*)m'), splitByRegexp('[0-9]+', s) FROM t;
SELECT replaceRegexpAll(s, '(\\d+)(ms)', '\\2\\1'), replaceRegexpOne(s, '^(.)(.*)(.)$', '\\3\\2\\1'), replaceRegexpAll(s, 'a+', '<\\0>') FROM t;
-- A closing .* stops at a line break when replacing.
SELECT replaceRegexpOne(s, 'k (\\d).*$', '<\\1|\\0>'), replaceRegexpAll(s, '(a|t).*', '\\1'), extract(s, 'b.*') FROM t WHERE s < 'y';
SELECT replaceRegexpAll(materialize('ab\nac'), '(a).*', '\\1'), replaceRegexpOne(materialize('ab\nac'), '^(a).*$', '\\1!');
SELECT match(s, 'took \\d'), match(s, 'mst'), match(s, '(ab)1|aaa'), splitByChar(',', s), splitByChar('a', s, 2) FROM t;
