-- uniq is an estimate past 65536 values, and groupUniqArray lists values in the order of a hash table.
SELECT uniq(number), uniq(concat('r-', toString(number))), uniqExact(number) FROM numbers(150000);
SELECT groupUniqArray(number * 7), groupUniqArray(toString(number)), groupUniqArray(concat('station ', toString(number))) FROM numbers(12);
