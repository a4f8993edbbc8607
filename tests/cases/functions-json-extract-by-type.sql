-- JSONExtract gives the default, or NULL, for a value that its type cannot hold.
CREATE TABLE t (n UInt8, j String) ENGINE = MergeTree ORDER BY n;
INSERT INTO t VALUES (1, '{"a":1}'), (2, '{"a":-300}'), (3, '{"a":1.5}'), (4, '{"a":"12"}'), (5, '{"a":"x"}'), (6, '{"a":true}'), (7, '{"a":null}'), (8, '{"a":[1,"2",null,"x",2.5,300]}'), (9, '{"a":["x"]}'), (10, '{"a":{"b":2}}'), (11, 'no'), (12, '{"a":[]}'), (13, '{"a":[null]}');
SELECT JSONExtract(j, 'a', 'UInt8'), JSONExtract(j, 'a', 'Nullable(Int16)'), JSONExtract(j, 'a', 'Float64'), JSONExtract(j, 'a', 'String'), JSONExtract(j, 'a', 'Nullable(String)'), JSONExtract(j, 'a', 'b', 'Int64') FROM t ORDER BY n;
SELECT JSONExtract(j, 'a', 'Array(UInt8)'), JSONExtract(j, 'a', 'Array(Nullable(Float64))'), JSONExtract(j, 'a', 'Array(String)') FROM t ORDER BY n;
SELECT JSONExtractInt(j, 'a'), JSONExtractUInt(j, 'a'), JSONExtractFloat(j, 'a') FROM t ORDER BY n;
SELECT isValidJSON(j), JSONExtractRaw(j, 'a'), JSONExtractRaw(j, -1), JSONExtractInt(j, 'a', 2), JSONHas(j, 1, 'b') FROM values('j String', ' { "\\u0061" : [ 0 , 10 ] , "z" : -0.5e1 } ', '{"a":01}', '{"a":1.}', '{"a":1,}', '[1,]', '{1:2}', '{"a":1} x', '{"a":1,"b":1e999}', '[{"b":0.25},"a\\n"]', '12', '{"a"', '{"a":tru}', '', '{}');
