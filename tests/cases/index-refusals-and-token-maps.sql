-- An index may not repeat an expression, and a token index on a map serves = but not IN.
CREATE TABLE t (k UInt8, INDEX twice (k, k) TYPE minmax) ENGINE = MergeTree ORDER BY k; -- { serverError BAD_ARGUMENTS }
CREATE TABLE t (k UInt8, m Map(String, String), INDEX keys mapKeys(m) TYPE tokenbf_v1(256, 2, 0))
ENGINE = MergeTree ORDER BY k;
ALTER TABLE t ADD INDEX grams mapValues(m) TYPE ngrambf_v1(0, 256, 2, 0); -- { serverError BAD_ARGUMENTS }
ALTER TABLE t ADD PROJECTION shuffled (SELECT k ORDER BY rand()); -- { serverError BAD_ARGUMENTS }
INSERT INTO t VALUES (1, {'a': 'b'}), (2, {});
SELECT k FROM t WHERE m['a'] = 'b' SETTINGS force_data_skipping_indices = 'keys';
SELECT k FROM t WHERE m['a'] IN ('b', 'c') SETTINGS force_data_skipping_indices = 'keys'; -- { serverError INDEX_NOT_USED }
