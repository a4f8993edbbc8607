-- Past 65,536 hashes uniq keeps a sample, and merged samples give what one pass does.
SELECT uniq(number), uniq(toString(number % 70000)) FROM numbers(300000);
SELECT number % 10 = 0 AS few, uniq(number) FROM numbers(300000) GROUP BY few ORDER BY few;
SELECT uniqMerge(state) FROM (SELECT uniqState(number) AS state FROM numbers(300000) GROUP BY number % 10 = 0);
