//! Past a limit a statement is refused, the refusal names the limit, and the session is as it was.

use cluster::{Profile, World};
use partscope_tests::with_big_stack;
use report::{Problem, Report, Request};
use review::Setup;
use session::run_script;

const SETUP: &str = "CREATE TABLE t (id UInt64) ENGINE = MergeTree ORDER BY id; INSERT INTO t VALUES (1), (2), (3);";
const STATE: &str = "SELECT count(), groupUniqArray(_part), now() FROM t";

fn printed(world: &mut World, script: &str) -> String {
    let (out, result) = run_script(world, script);
    result.unwrap_or_else(|error| panic!("{error}"));
    String::from_utf8(out).unwrap()
}

fn assert_refused(preparation: &str, statement: &str, limit: &str) {
    with_big_stack(|| {
        let mut world = World::new(Profile::Local);
        printed(&mut world, &format!("{SETUP} {preparation}"));
        let before = printed(&mut world, STATE);
        let error = run_script(&mut world, statement).1.expect_err("past a limit");
        assert!(error.to_string().contains(limit), "{error}");
        assert_eq!(printed(&mut world, STATE), before);
    });
}

fn assert_answers(statement: &str, expected: &str) {
    with_big_stack(|| assert_eq!(printed(&mut World::new(Profile::Local), &format!("{SETUP} {statement}")), expected));
}

fn joined(count: usize, separator: &str, term: impl Fn(usize) -> String) -> String {
    (0..count).map(term).collect::<Vec<_>>().join(separator)
}

#[test]
fn deep_nesting() {
    assert_refused("", &format!("SELECT {}1{}", "(".repeat(50_000), ")".repeat(50_000)), "TOO_DEEP_RECURSION");
    assert_refused("", &format!("SELECT {}", joined(50_000, "+", |_| "1".into())), "TOO_DEEP");
}

#[test]
fn a_statement_over_max_query_size() {
    assert_refused("", &format!("SELECT 1 IN ({})", joined(60_000, ", ", |id| id.to_string())), "max_query_size");
}

#[test]
fn a_trillion_rows() {
    assert_refused("", "INSERT INTO t SELECT number FROM numbers(1000000000000)", "1000000000");
}

#[test]
fn huge_strings_and_arrays() {
    assert_refused("", "SELECT repeat('a', 1000000) FROM numbers(100000)", "MiB");
    assert_refused("", "SELECT range(1000000000000)", "ARGUMENT_OUT_OF_BOUND");
    assert_refused("", "SELECT arrayWithConstant(1000000, range(1000000))", "MiB");
    let long = "(SELECT materialize(repeat('x', 1000000)) AS s)";
    assert_refused("", &format!("SELECT s, arrayJoin(range(60000)) FROM {long}"), "MiB");
    assert_refused("", &format!("SELECT s FROM {long} AS a, numbers(60000) AS b"), "MiB");
    let wide = "SET allow_suspicious_fixed_string_types = 1; CREATE TABLE f (a FixedString(16000000), b UInt8) ENGINE = Memory";
    assert_refused(wide, "INSERT INTO f (b) SELECT 1 FROM numbers(60000)", "MiB");
}

#[test]
fn a_runaway_join() {
    assert_refused("", "SELECT sum(a.number) FROM numbers(1000000) AS a, numbers(1000000) AS b", "join");
}

#[test]
fn huge_aggregate_states() {
    assert_refused("", "SELECT uniqExact(number) FROM numbers(900000000)", "1 GiB");
    let arrays = joined(8, ", ", |at| format!("length(groupArray(number + {at}))"));
    assert_refused("", &format!("SELECT {arrays} FROM numbers(40000000)"), "1 GiB");
}

#[test]
fn millions_of_blocks_parts_and_granules() {
    assert_refused("", "SELECT sum(number) FROM numbers(900000000) SETTINGS max_block_size = 1", "blocks");
    let insert = "INSERT INTO p SELECT number FROM numbers(1000000) SETTINGS max_partitions_per_insert_block = 0";
    assert_refused("CREATE TABLE p (a UInt64) ENGINE = MergeTree PARTITION BY a ORDER BY a", insert, "100000 parts");
    let fine = "CREATE TABLE g (a UInt8) ENGINE = MergeTree ORDER BY tuple() SETTINGS index_granularity = 1";
    assert_refused(fine, "INSERT INTO g SELECT 1 FROM numbers(5000000)", "4000000 granules");
    let tables = joined(30, ";", |at| format!("CREATE TABLE m{at} (a UInt8) ENGINE = Null"));
    let view = |at| format!("CREATE MATERIALIZED VIEW v{at} TO m{} AS SELECT a FROM m{}", at / 2 + 1, at / 2);
    assert_refused(&format!("{tables}; {}", joined(58, ";", view)), "INSERT INTO m0 VALUES (1)", "100000 parts");
}

#[test]
fn cycles() {
    assert_refused("", "SELECT a + 1 AS b, b + 1 AS a", "UNKNOWN_IDENTIFIER");
    let views = "CREATE VIEW a AS SELECT * FROM t; CREATE VIEW b AS SELECT * FROM a; CREATE OR REPLACE VIEW a AS SELECT * FROM b";
    assert_refused(views, "SELECT * FROM a", "deep");
    assert_refused("CREATE MATERIALIZED VIEW echo TO t AS SELECT * FROM t", "INSERT INTO t VALUES (4)", "circle");
}

#[test]
fn a_wait_of_a_thousand_years() {
    assert_refused("", "SIM WAIT 1000 YEAR", "2106");
}

#[test]
fn long_lists_and_chains_simply_work() {
    assert_answers(
        &format!("SELECT count() FROM t WHERE id IN ({})", joined(4_000, ", ", |id| (id + 2).to_string())),
        "2\n",
    );
    assert_answers(
        &format!("SELECT count() FROM t WHERE {}", joined(3_000, " OR ", |id| format!("id = {}", id + 3))),
        "1\n",
    );
}

/// Of a patch that adds 1 where `hit` holds, and a rollback that subtracts it where `undone` holds.
fn reviewed(columns: &str, hit: &str, undone: &str) -> Result<Report, Problem> {
    let table = format!("CREATE TABLE t (id UInt64, n Int64, {columns}) ENGINE = MergeTree ORDER BY id");
    let request = Request {
        patch: format!("ALTER TABLE t UPDATE n = n + 1 WHERE {hit}"),
        rollback: format!("ALTER TABLE t UPDATE n = n - 1 WHERE {undone}"),
        ..Request::default()
    };
    with_big_stack(|| {
        Setup::from_script(&format!("SET allow_suspicious_fixed_string_types = 1; {table}"))?.review(&request)
    })
}

#[test]
fn a_review_finds_the_one_member_that_a_long_rollback_lacks() {
    let lists: [fn(&[usize]) -> String; 4] = [
        |ids| format!("id IN ({})", joined(ids.len(), ", ", |at| ids[at].to_string())),
        |ids| format!("(id, s) IN ({})", joined(ids.len(), ", ", |at| format!("({0}, 'k{0}')", ids[at]))),
        |ids| joined(ids.len(), " OR ", |at| format!("id = {}", ids[at])),
        |ids| joined(ids.len(), " OR ", |at| format!("(id = {0} AND s = 'k{0}')", ids[at])),
    ];
    let all: Vec<_> = (0..3_000).map(|number| number * 7919).collect();
    let fewer = [&all[..1777], &all[1778..]].concat();
    for list in lists {
        let found = reviewed("s String", &list(&all), &list(&fewer)).unwrap().search.unwrap().counterexample.unwrap();
        assert!(found.insert.contains(&all[1777].to_string()), "{}", found.insert);
    }
}

#[test]
fn a_review_ends_however_much_its_candidates_would_build() {
    let doubling =
        format!("c0 Int64, {}", joined(30, ", ", |at| format!("c{} Int64 MATERIALIZED c{at} + c{at}", at + 1)));
    for (columns, test) in [
        ("s String", "length(range(id)) > 5"),
        ("s String", "length(arrayWithConstant(id, s)) > 1"),
        (&doubling, "c30 > 1"),
    ] {
        assert!(!reviewed(columns, test, test).unwrap().has_hazard(), "{test}");
    }
    for (columns, test, limit) in [
        ("s String", "length(repeat(s, 1000000)) > 5", "search's limit"),
        ("s String", "arrayExists(x -> arrayExists(y -> x + y = n, range(100000)), range(100000))", "search's limit"),
        ("s FixedString(10000000)", "s = 'a'", "4096 bytes"),
        ("s String", &format!("{}n{}", "(".repeat(40), " BETWEEN 0 AND 1)".repeat(40)), "AST is too big"),
    ] {
        let problem = reviewed(columns, test, test).unwrap_err();
        assert!(problem.message.contains(limit), "{problem:?}");
    }
}

#[test]
fn a_review_of_a_value_that_keeps_doubling() {
    let setup = Setup::from_script("CREATE TABLE t (s String) ENGINE = MergeTree ORDER BY tuple()").unwrap();
    let patch = "ALTER TABLE t UPDATE s = concat(s, s) WHERE 1;".repeat(60);
    let problem = setup.review(&Request { patch, ..Request::default() }).unwrap_err();
    assert!(problem.message.contains("search's limit"), "{problem:?}");
}

#[test]
fn pasted_rows_of_too_many_values() {
    let sparse = format!("{}{{{}}}", "{\"id\":1}\n".repeat(30_000), joined(999, ",", |at| format!("\"k{at}\":1")));
    for (rows, limit) in [(format!("id,n\n1{}", ",".repeat(20_000)), "10,000 columns"), (sparse, "20,000,000 values")] {
        let problem = Setup::from_script(SETUP).unwrap().with_pasted_rows(&Request::default(), &rows).err().unwrap();
        assert!(problem.message.contains(limit), "{problem:?}");
    }
}
