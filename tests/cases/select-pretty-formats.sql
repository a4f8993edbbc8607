-- The Pretty formats align numbers and dates to the right, and spell out one large number.
CREATE TABLE t (k UInt32, name Nullable(String), day Date) ENGINE = MergeTree ORDER BY k;
INSERT INTO t VALUES (1, 'é', '2026-01-01'), (20000000, NULL, '2026-01-02');
SELECT * FROM t FORMAT Pretty;
SELECT * FROM t FORMAT PrettyCompact;
SELECT * FROM t FORMAT PrettySpaceNoEscapes SETTINGS output_format_pretty_row_numbers = 0;
SELECT max(k) FROM t FORMAT PrettyCompact;
SELECT k FROM t WHERE k = 0 FORMAT Pretty;
