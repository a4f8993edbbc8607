-- Each kind of join keeps its own rows, and fills the missing side with defaults.
CREATE TABLE l (k UInt32, v String) ENGINE = MergeTree ORDER BY k;
CREATE TABLE r (k UInt64, w String) ENGINE = MergeTree ORDER BY k;
INSERT INTO l VALUES (1, 'a'), (2, 'b'), (2, 'c'), (3, 'd');
INSERT INTO r VALUES (2, 'x'), (2, 'y'), (3, 'z'), (8, 'w');

SELECT * FROM l JOIN r ON l.k = r.k ORDER BY ALL FORMAT TSVWithNames;
SELECT 'left, with more in ON', * FROM l LEFT JOIN r ON l.k = r.k AND w != 'x' AND v < 'd' ORDER BY ALL;
SELECT 'full', * FROM l FULL JOIN r ON l.k = r.k WHERE l.k != 2 ORDER BY ALL;
SELECT 'full with nulls', * FROM l FULL JOIN r ON l.k = r.k ORDER BY ALL SETTINGS join_use_nulls = 1;
SELECT 'any left', v, w FROM l ANY LEFT JOIN r USING k ORDER BY ALL;
SELECT 'any inner', v, w FROM l ANY INNER JOIN r USING k ORDER BY ALL;
SELECT 'semi right', v, w FROM l SEMI RIGHT JOIN r USING k ORDER BY ALL;
SELECT 'anti left', * FROM l ANTI LEFT JOIN r ON l.k = r.k;
SELECT 'anti right', * FROM l ANTI RIGHT JOIN r ON l.k = r.k;
SELECT 'comma', count() FROM l, r WHERE l.k = r.k;
SELECT 'no equality', count() FROM l JOIN r ON l.k < r.k;
SELECT 'or', count() FROM l LEFT JOIN r ON l.k = r.k OR l.k + 7 = r.k;

-- The USING column of a FULL JOIN takes the right side's value only if the query does not name that one too.
SELECT 'using', k, toTypeName(k) FROM l FULL JOIN r USING k WHERE w = 'w';
SELECT 'using', k, r.k FROM l FULL JOIN r USING k WHERE w = 'w';

SELECT * FROM l LEFT JOIN r ON l.k < r.k; -- { serverError INVALID_JOIN_ON_EXPRESSION }
SELECT * FROM l JOIN (SELECT 1 AS k) USING k; -- { serverError ALIAS_REQUIRED }
SELECT k FROM l JOIN r ON l.k = r.k JOIN r AS s ON l.k = s.k; -- { serverError AMBIGUOUS_IDENTIFIER }
