-- Week numbers follow MySQL's modes, and makeDate gives the zero date for what it cannot make.
SELECT toDate('2020-12-26') + number * 3 AS d, toWeek(d), toWeek(d, 1), toWeek(d, 3), toWeek(d, 6), toYearWeek(d), toYearWeek(d, 1), toLastDayOfWeek(d) FROM numbers(6);
SELECT makeDate(2020, 2, 31), makeDate(1969, 1, 1), makeDate(2020, 13, 1), makeDate(2149, 6, 6), monthName(toDate(50)), toDaysSinceYearZero(toDate(5));
SELECT mapConcat(map(1, 2), map(1, 3)), mapContainsKeyLike(map('ab', 1), 'a%'), mapContainsValue(map(1, 2), 2), mapContainsValueLike(map(1, 'b'), 'a%');
SELECT cutQueryString('a?b#c'), cutQueryString('a#c?d'), max2(1, -2), min2(1, -2), multiSearchFirstIndex('abc', ['x', 'c']), toStringCutToZero('a\0b');
SELECT rowNumberInAllBlocks(), length(randomFixedString(3)), randUniform(1, 2) < 2 FROM numbers(3) SETTINGS max_block_size = 2;
SELECT uniqExact(a), any(toTypeName(b)) FROM (SELECT * FROM generateRandom('a Int64, b Array(Nullable(Date))') LIMIT 10);
