//! Where ClickHouse 25.8 loses rows or fails by accident, or the work has no end, the model gives no answer.

use cluster::{Profile, World};
use partscope_session::run_script;

/// Each script runs, and then the statement beside it is refused.
const REFUSED: &[(&str, &str)] = &[
    ("CREATE TABLE t (f Float64) ORDER BY f; INSERT INTO t VALUES (1), (nan)", "SELECT count() FROM t WHERE f > 0"),
    ("CREATE TABLE t (f Float64) ORDER BY f; INSERT INTO t VALUES (1), (nan)", "ALTER TABLE t DELETE WHERE f > 0"),
    (
        "CREATE TABLE t (f Float64, INDEX i f TYPE minmax) ORDER BY (); INSERT INTO t VALUES (nan)",
        "SELECT f FROM t WHERE f != 1",
    ),
    (
        "CREATE TABLE t (p Nullable(Int8)) PARTITION BY p ORDER BY () SETTINGS allow_nullable_key = 1;
         INSERT INTO t VALUES (NULL)",
        "SELECT p FROM t WHERE ifNull(p, 0) = 0",
    ),
    (
        "CREATE TABLE t (at DateTime, INDEX i at TYPE bloom_filter) ORDER BY (); INSERT INTO t VALUES (1)",
        "SELECT at FROM t WHERE at = toDateTime64(1, 3)",
    ),
    (
        "CREATE TABLE t (a Array(String), INDEX i a TYPE tokenbf_v1(64, 2, 0)) ORDER BY (); INSERT INTO t VALUES ([])",
        "SELECT a FROM t WHERE a = ['a']",
    ),
    (
        "CREATE TABLE t (k Int8, v Int8) ORDER BY k; INSERT INTO t VALUES (1, 5); SYSTEM STOP MERGES;
         SET alter_sync = 0; ALTER TABLE t DROP COLUMN v; ALTER TABLE t ADD COLUMN v Int8",
        "SELECT v FROM t",
    ),
    ("CREATE TABLE t (k Int8) ORDER BY k", "ALTER TABLE t ADD COLUMN a Int8, RENAME COLUMN a TO b"),
    ("CREATE TABLE t (k Int8, v Int8, PROJECTION p (SELECT sum(v))) ORDER BY k", "ALTER TABLE t CLEAR COLUMN v"),
    ("CREATE TABLE t (b Bool) PARTITION BY b ORDER BY ()", "ALTER TABLE t DROP PARTITION true"),
    ("CREATE TABLE t (x Tuple(a Int8)) ORDER BY x.a", "ALTER TABLE t UPDATE x = tuple(1) WHERE 1"),
    ("CREATE TABLE t (f Float64) ORDER BY f; INSERT INTO t VALUES (1), (nan)", "SELECT max(f) FROM t"),
    ("CREATE TABLE t (k Int8) ORDER BY k", "ALTER TABLE t DELETE WHERE k IN (WITH c AS (SELECT 2) SELECT * FROM c)"),
    ("CREATE TABLE t (k Int8) ORDER BY k", "INSERT INTO t (t.k) VALUES (1)"),
    ("", "CREATE TABLE t (x Tuple(a Int8)) PARTITION BY x.a ORDER BY ()"),
    (
        "CREATE TABLE t (p UInt32) PARTITION BY p ORDER BY (); SET max_partitions_per_insert_block = 0",
        "INSERT INTO t SELECT * FROM numbers(100001)",
    ),
];

#[test]
fn an_accident_of_clickhouse_is_not_modelled() {
    for (script, statement) in REFUSED {
        let mut world = World::new(Profile::Local);
        run_script(&mut world, script).1.unwrap_or_else(|error| panic!("{script}: {error}"));
        let result = run_script(&mut world, statement).1;
        assert!(result.as_ref().is_err_and(|error| error.is_not_modelled()), "{statement}: {result:?}");
    }
}
