-- Hashes are bit-exact for every type and for several arguments, since sampling and partitioning depend on them.
SELECT hex(cityHash64(number)), cityHash64(number, 1), intHash32(number), intHash64(number) FROM numbers(3);
SELECT cityHash64('abc'), cityHash64(-1), cityHash64(1.5), cityHash64(toDecimal32(1, 2)), cityHash64(toDate('2026-01-01'));
SELECT cityHash64([[1], []]), cityHash64(3, (1, 'a')), cityHash64(map(1, 2)), cityHash64(toUUID('00112233-4455-6677-8899-aabbccddeeff'));
SELECT sipHash64('abcdefghijk', 1), hex(sipHash128('a', 1)), halfMD5('a', 1), hex(MD5('a')), CRC32('abc');
SELECT xxHash32('a', 1), xxHash64('a', 1), murmurHash3_32('a', 1), murmurHash3_64('a', 1);
