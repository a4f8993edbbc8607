//! What the oracle cannot show: the rows that a predicate hits, and the refusal of queries too big to run.

use cluster::{Profile, ReplicaId, TableId, World};
use session::run_script;

#[test]
fn a_probe_marks_the_stored_rows_of_the_parts_that_are_read() {
    let mut world = World::new(Profile::Local);
    let script =
        "CREATE TABLE t (k UInt8, v UInt8) ENGINE = ReplacingMergeTree ORDER BY k SETTINGS index_granularity = 2;
        INSERT INTO t VALUES (1, 0), (2, 1), (3, 1), (4, 0);
        INSERT INTO t VALUES (2, 1), (3, 0);
        INSERT INTO t VALUES (9, 1)";
    run_script(&mut world, script).1.unwrap();
    let table = TableId { database: "default".into(), name: "t".into() };
    for is_final in [false, true] {
        let probe = world.probe(&table, ReplicaId::new(1).unwrap(), "k < 5 AND v = 1", is_final).unwrap();
        let hits: Vec<&[u8]> = probe.hits.iter().map(|mask| &mask[..]).collect();
        assert_eq!(hits, [&[0, 1, 1, 0][..], &[1, 0], &[]]);
        assert_eq!(probe.plan.parts_read, 2);
    }
}

#[test]
fn a_runaway_query_is_refused_with_its_limit() {
    let doubling: String =
        (0..20).map(|n| format!(", q{} AS (SELECT * FROM q{n} UNION ALL SELECT * FROM q{n})", n + 1)).collect();
    for (query, limit) in [
        ("SELECT count() FROM numbers(1e12)", "1000000000 generated rows"),
        ("SELECT count() FROM numbers(1e5) AS a, numbers(1e5) AS b", "500000000 pairs"),
        ("SELECT uniq(number) OVER (ORDER BY number) FROM numbers(20000)", "50000000 rows"),
        ("WITH x -> arrayMap(f, [2]) AS f SELECT arrayMap(f, [1])", "520 deep"),
        ("SELECT number FROM numbers(1) ORDER BY number WITH FILL TO 10000000000", "1000000 rows"),
        (&format!("WITH q0 AS (SELECT 1){doubling} SELECT count() FROM q20"), "5000 subqueries"),
    ] {
        let error = run_script(&mut World::new(Profile::Local), query).1.unwrap_err();
        assert!(error.is_not_modelled() && error.message.contains(limit), "{query}: {error}");
    }
}

#[test]
fn a_limit_ends_a_join_that_would_otherwise_run_away() {
    let query = "SELECT count() FROM (SELECT * FROM system.numbers AS a, numbers(1e5) AS b LIMIT 3)";
    assert_eq!(run_script(&mut World::new(Profile::Local), query).0, b"3\n");
}

#[test]
fn a_statement_that_an_accepted_setting_would_change_is_refused() {
    let join = "SELECT * FROM t AS a ANY INNER JOIN t AS b USING k";
    for (setting, statement) in [
        ("enable_analyzer = 0", join),
        ("enable_analyzer = 0", "SELECT missing FROM t"),
        ("join_algorithm = 'partial_merge'", join),
        ("any_join_distinct_right_table_keys = 1", join),
        ("group_by_use_nulls = 1", "SELECT k FROM t GROUP BY k WITH ROLLUP"),
        ("flatten_nested = 0", "CREATE TABLE u (n Nested(a UInt8)) ENGINE = Memory"),
        ("async_insert = 1, wait_for_async_insert = 0", "INSERT INTO t VALUES (2)"),
        ("max_memory_usage = 1000", "SELECT sum(k) FROM t"),
        ("max_execution_time = 1", "SELECT sleep(2)"),
        ("output_format_pretty_max_rows = 1", "SELECT k FROM t FORMAT Pretty"),
    ] {
        let mut world = World::new(Profile::Local);
        let setup = format!("CREATE TABLE t (k UInt8) ORDER BY k; INSERT INTO t VALUES (1); SET {setting}");
        run_script(&mut world, &setup).1.unwrap();
        assert!(run_script(&mut world, statement).1.unwrap_err().is_not_modelled(), "{setting}: {statement}");
    }
}
