//! Placeholders, mistakes, generated rows, and other people's text in the report.

use cluster::{Profile, World};
use report::{Input, Request};
use review::Setup;

use crate::{request, review};

const TABLE: &str = "CREATE TABLE t (id UInt64, day Date, name Nullable(String)) ENGINE = MergeTree ORDER BY id;";
const ROWS: &str =
    "INSERT INTO t VALUES (1, '2026-08-01', 'x'' OR 1 --'), (2, '2026-08-02', '`|<b>\\n# a'), (3, '2026-08-02', 'c');";

fn with_values(patch: &str, values: &[(&str, &str)]) -> Request {
    Request { values: values.iter().map(|&(name, value)| (name.into(), value.into())).collect(), ..request(patch, "") }
}

#[test]
fn a_value_never_becomes_syntax() {
    let patch = "(id > 0 ? name : '?') = ? OR day = {day:Date} AND id IN ({ids}) AND 0-{low} > 0";
    let request =
        with_values(patch, &[("patch 1", "x' OR 1 --"), ("day", "2026-08-02"), ("ids", "3, 4"), ("low", "-1")]);
    let names: Vec<_> = review::placeholders(&request).into_iter().map(|field| field.name).collect();
    assert_eq!(names, ["patch 1", "day", "ids", "low"]);
    assert_eq!(review(&format!("{TABLE}{ROWS}"), &request).hits.counts.matched, 2);
}

#[test]
fn a_mistake_is_placed_in_what_was_typed() {
    let setup = Setup::from_script(TABLE).unwrap();
    for (request, input, culprit) in [
        (with_values("id = {id} AND nmae = 'a'", &[("id", "1234567890")]), Input::Patch, "nmae"),
        (request("WHERE id = ?;", ""), Input::Patch, "?"),
        (request("ALTER TABLE t DELETE WHERE 1", "SELECT 1; ALTER TABLE t DELETE WHERE di = 1"), Input::Rollback, "di"),
        (Request { intent: "dya > 1".into(), ..request("id = 1", "") }, Input::Intent, "dya"),
    ] {
        let problem = setup.review(&request).unwrap_err();
        let (start, end) = problem.span.unwrap();
        assert_eq!((problem.input, &request.text(input)[start..end]), (input, culprit), "{}", problem.message);
    }
}

#[test]
fn generated_rows_show_both_sides_of_every_condition() {
    let hits = review(TABLE, &request("toYYYYMM(day) = 202402 AND (lower(name) LIKE 'ab%z' OR id % 997 = 5)", "")).hits;
    assert!(hits.generated);
    for condition in &hits.conditions {
        let false_rows = hits.counts.total - condition.true_rows - condition.null_rows;
        assert!(condition.true_rows > 0 && false_rows > 0, "{condition:?}");
        assert_eq!(condition.null_rows > 0, condition.text.contains("name"), "{condition:?}");
    }
}

#[test]
fn a_session_is_reviewed_as_it_will_be_once_its_work_is_done() {
    let mut world = World::new(Profile::Server);
    let script = format!("{TABLE}{ROWS} SYSTEM STOP MERGES t; ALTER TABLE t DELETE WHERE id = 1; SET readonly = 1");
    session::run_script(&mut world, &script).1.unwrap();
    let report = Setup::from_world(&world).review(&request("ALTER TABLE t DELETE WHERE 1", "")).unwrap();
    assert_eq!(report.outcome.unwrap().deleted_rows, 2);
    assert_eq!(session::run_script(&mut world, "SELECT count() FROM t").0, b"3\n");
}

#[test]
fn values_stay_inside_code_in_markdown() {
    let request = Request { intent: "id = 9".into(), ..request("id = 2 /* ``` */", "") };
    let page = review::markdown(&request, &review(&format!("{TABLE}{ROWS}"), &request));
    assert!(page.contains("````sql\nid = 2 /* ``` */\n````"), "{page}");
    assert!(page.contains(r#"| `'"\|<b>\n# a'` |"#), "{page}");
}

#[test]
fn show_create_may_come_as_one_escaped_line() {
    let setup = r"CREATE TABLE db.t\n(\n    `id` UInt64 COMMENT \'it\\\'s\'\n)\nENGINE = MergeTree\nORDER BY id";
    assert_eq!(review(setup, &request("id = 1", "")).hits.table, "db.t");
}
