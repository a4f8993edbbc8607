-- Numbers, strings, comments and operators are read by ClickHouse's rules, not those of standard SQL.
SELECT 0x10, 0b11, 1_000, 1e3, .5, 010, -0, inf, nan, 18446744073709551616, toTypeName(-9223372036854775808);
SELECT '\d+\.', '\x41', 'a''b', 'a\'b', x'41', b'01100001', $tag$a"b$tag$, ‘curly’;
SELECT /* one */ 1 # two
    + 1 // three
;
SELECT 'a' || 'b' = 'ab', 'a' LIKE 'b' = 0, not(0) = 2, NOT 0 = 2, 1 BETWEEN 1 AND 2 = 2, 7 DIV 2 MOD 2, +1;
SELECT 1 ? 'yes' : 'no', (1 AS x) + x, (1, (2, 3)).2.1, [1, 2][2], 0.1::Decimal(30, 25);
-- Brackets around a tuple of literals make a tuple of one tuple.
SELECT toTypeName(((1, 2))), (1, 2) IN ((1, 2));
-- What follows the colon of a ternary needs brackets if it has OR or another ternary.
SELECT 1 ? 2 : 3 ? 4 : 5; -- { serverError SYNTAX_ERROR }
SELECT 1 ? 2 : 3 OR 4; -- { serverError SYNTAX_ERROR }
SELECT 1 UNION SELECT 1; -- { serverError EXPECTED_ALL_OR_DISTINCT }
SELECT 1 UNION SELECT 1 SETTINGS union_default_mode = 'DISTINCT';
SELECT number, sum(number) OVER w FROM numbers(3) WINDOW w AS (ORDER BY number DESC) ORDER BY number;
SET param_n = 5, param_word = 'five', param_table = 'one';
SELECT {n:UInt8} + 1, {word:String}, dummy FROM system.{table:Identifier};
SELECT {word:UInt8}; -- { serverError BAD_QUERY_PARAMETER }
