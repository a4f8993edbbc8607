//! On real ClickHouse, the better plan does what the patch does, and its rollback restores the table.

use anyhow::{Context, Result, ensure};
use partscope_tests::Oracle;
use report::{Request, Step};

use crate::{request, review};

const LIMIT: usize = 4000;

/// The ids hold quotes, backslashes, tabs, new lines and semicolons, and retries share them.
const ROWS: &str = r"
INSERT INTO shop.orders SELECT
    concat(['it\'s', 'back\\slash', 'tab\there', 'line\n;', '\\\'); --', 'é`'][intDiv(number, 2) % 6 + 1], toString(intDiv(number, 2))),
    number % 2, toDate('2026-07-30') + intDiv(number, 2) % 4, if(number % 3 = 0, 0, number), number,
    if(number % 5 = 0, NULL, concat('o\'', toString(number), '\\')), toDecimal64(number, 2) / 7, [toString(number), '\'']
FROM numbers(1500)";

fn setup(keys: &str) -> String {
    format!(
        "CREATE DATABASE shop; CREATE TABLE shop.orders (id String, retry Int8, day Date, opened UInt64, closed UInt64, \
         note Nullable(String), amount Decimal(18, 2), tags Array(String)) ENGINE = MergeTree {keys}; {ROWS}"
    )
}

/// Runs the step, and then any statements that it prints. Gives how many those were.
fn follow(oracle: &mut Oracle, step: &Step) -> Result<usize> {
    let printed = String::from_utf8(oracle.run_script(&step.sql)?)?;
    if !step.sql.ends_with("FORMAT TSVRaw;\n") {
        return Ok(0);
    }
    ensure!(printed.lines().all(|statement| statement.len() <= LIMIT), "a statement is over the limit");
    oracle.run_script(&printed)?;
    Ok(printed.lines().count())
}

fn rows(oracle: &mut Oracle) -> Result<Vec<u8>> {
    oracle.run_script("SELECT * FROM shop.orders ORDER BY closed")
}

fn check(oracle: &mut Oracle, keys: &str, patch: &str) -> Result<()> {
    let setup = setup(keys);
    oracle.reset();
    oracle.run_script(&format!("{setup}; {patch}"))?;
    let patched = rows(oracle)?;
    oracle.reset();
    oracle.run_script(&setup)?;
    let before = rows(oracle)?;
    ensure!(before != patched, "the patch changes nothing");

    let rollback = "ALTER TABLE shop.orders UPDATE opened = 0 WHERE opened = closed";
    let request = Request { intent: "retry = 0".into(), assume: "id != ''".into(), ..request(patch, rollback) };
    let steps = review(&format!("{setup}; SET max_query_size = {LIMIT}"), &request).better_plan;
    let (forward, back) =
        steps.split_at(steps.iter().position(|step| step.title == "To roll back").context("no rollback")?);
    let (last, back) = back.split_last().context("no check")?;
    forward.iter().try_for_each(|step| follow(oracle, step).map(drop))?;
    ensure!(rows(oracle)? == patched, "it is not the same patch");
    ensure!(oracle.run_script(&last.sql)? != b"0\n", "the check passes before the rollback");
    // The second time round, the guards make it do nothing.
    for _ in 0..if back.len() == 1 { 2 } else { 1 } {
        let batches = back.iter().map(|step| follow(oracle, step)).sum::<Result<usize>>()?;
        ensure!(batches > 2 || patch.contains("DELETE"), "the ids were not cut into batches");
        ensure!(rows(oracle)? == before, "the table is not restored");
    }
    ensure!(oracle.run_script(&last.sql)? == b"0\n", "the check fails after the rollback");
    Ok(())
}

#[test]
fn it_patches_and_restores() -> Result<()> {
    let (mut oracle, keys) = (Oracle::start()?, "PARTITION BY toYYYYMM(day) ORDER BY (id, retry)");
    for (keys, patch) in [
        (keys, "ALTER TABLE shop.orders UPDATE opened = closed WHERE opened = 0"),
        (keys, "ALTER TABLE shop.orders UPDATE note = 'a\\'b' IN PARTITION 202608 WHERE note IS NULL OR closed < 40"),
        (keys, "ALTER TABLE shop.orders UPDATE amount = amount / 3, note = NULL, tags = [] WHERE closed % 25 = 1"),
        (
            keys,
            "ALTER TABLE shop.orders UPDATE opened = 1 WHERE closed < 60, UPDATE opened = opened * 2 WHERE closed < 90",
        ),
        (keys, "DELETE FROM shop.orders WHERE opened = 0"),
        ("ORDER BY day", "ALTER TABLE shop.orders UPDATE opened = closed WHERE opened = 0 AND closed < 150"),
        ("ORDER BY tuple()", "ALTER TABLE shop.orders DELETE WHERE note LIKE '%7%'"),
    ] {
        check(&mut oracle, keys, patch).context(patch)?;
    }
    Ok(())
}
