-- Among rows that tie, argMax keeps the first of a group; but with no GROUP BY or condition it searches each block backwards.
CREATE TABLE versions (id UInt8, name String, version UInt32) ENGINE = MergeTree ORDER BY (id, name);
INSERT INTO versions VALUES (1, 'a', 1), (1, 'b', 2), (1, 'c', 2), (1, 'd', 1);
SELECT argMax(name, version), argMin(name, version) FROM versions GROUP BY id;
SELECT argMax(name, version), argMin(name, version), argMaxIf(name, version, name != 'a') FROM versions;
