-- UNION finds a common type; EXCEPT and INTERSECT keep or drop every copy of a row.
SELECT * FROM (SELECT 1 AS x, 1 AS y UNION ALL SELECT -1, NULL) ORDER BY x FORMAT TSVWithNamesAndTypes;
SELECT count() FROM (SELECT number % 2 FROM numbers(4) UNION DISTINCT SELECT * FROM generate_series(1, 5, 2));
SELECT * FROM values('n UInt8', 1, 1, 2, 2) EXCEPT SELECT 1;
SELECT * FROM values('n UInt8', 1, 1, 2, 2) INTERSECT SELECT 1;
SELECT * FROM values('n UInt8', 1, 1, 2, 2) INTERSECT DISTINCT SELECT 1;
SELECT 1 UNION ALL SELECT 1, 2; -- { serverError UNION_ALL_RESULT_STRUCTURES_MISMATCH }
SELECT 1 UNION ALL SELECT 'a'; -- { serverError NO_COMMON_TYPE }
