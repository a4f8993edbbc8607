-- Array indexes count from 1 or from the end, a missing item is the default, and a lambda sees the columns of its row.
CREATE TABLE routes (id UInt8, stops Array(String), minutes Array(Nullable(Int16)), tags Map(String, UInt8)) ENGINE = MergeTree ORDER BY id;
INSERT INTO routes VALUES (1, ['b', 'a', 'b'], [5, NULL, -2], {'night': 1}), (2, [], [], {}), (3, ['c'], [9], {'fast': 2, 'night': 0});
SELECT stops[1], stops[-1], minutes[id], tags['night'], mapKeys(tags), mapContains(tags, 'fast') FROM routes ORDER BY id;
SELECT has(stops, 'a'), indexOf(minutes, NULL), countEqual(stops, 'b'), hasAll(['a', 'b'], stops), has([1, 3], id) FROM routes ORDER BY id;
SELECT arrayMap(m -> m * id, minutes), arrayFilter((s, m) -> m > 0, stops, minutes), arrayReverseSort(minutes) FROM routes ORDER BY id;
SELECT arrayConcat(stops, ['end']), arraySlice(stops, -2), arrayResize(stops, -2, '?'), arrayEnumerateUniq(stops) FROM routes ORDER BY id;
SELECT range(id), arrayCumSum(range(id)), arrayReduce('max', minutes), arrayZip(stops, minutes).2, [id, -1] FROM routes ORDER BY id;
SELECT stops[0] FROM routes; -- { serverError ZERO_ARRAY_OR_TUPLE_INDEX }
SELECT arrayZip(stops, [1]) FROM routes; -- { serverError SIZES_OF_ARRAYS_DONT_MATCH }
