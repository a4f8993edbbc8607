-- Floats print their shortest digits, and text is read by a fast parser that does not always round to the nearest.
SELECT 1e21, 1e20, 1e-7, 1e-6, 1.5e-7, -0., nan, -inf, 9223372036854775808., toFloat32(0.1), toFloat32(123456792);
SELECT toFloat64('1.1e5'), toFloat64('1.76134'), toFloat64('0.0001180715'), toFloat32('1.2600240'), toFloat32('3.4e38');
CREATE TABLE t (x Float64) ENGINE = MergeTree ORDER BY x;
INSERT INTO t VALUES (1.76134), (0.3);
SELECT x, x = 1.76134 FROM t;
