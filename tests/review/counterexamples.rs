//! Every flawed plan in review-plans.toml yields a row that real ClickHouse confirms, and no sound one is accused.

use anyhow::{Result, ensure};
use partscope_tests::Oracle;
use report::Request;

use crate::{request, review};

/// Whether the inserted row satisfies the assumption, and the plan leaves the table changed.
fn corrupts(oracle: &mut Oracle, table: &str, insert: &str, plan: &Request) -> Result<bool> {
    oracle.reset();
    oracle.run_script(&format!("{table}; {insert}"))?;
    let assumption = if plan.assume.is_empty() { "1" } else { &plan.assume };
    let admitted = oracle.run_script(&format!("SELECT count() FROM t WHERE {assumption}"))?;
    let before = oracle.run_script("SELECT * FROM t")?;
    oracle.run_script(&format!("{}; {}", plan.patch, plan.rollback))?;
    Ok(admitted == b"1\n" && oracle.run_script("SELECT * FROM t")? != before)
}

#[test]
fn flawed_plans_are_caught_and_sound_ones_are_not() -> Result<()> {
    let (file, mut oracle) = (include_str!("../review-plans.toml").parse::<toml::Table>()?, Oracle::start()?);
    for plan in file["plan"].as_array().expect("a list of plans") {
        let text = |key: &str| plan.get(key).and_then(toml::Value::as_str).unwrap_or_default();
        let (name, table) = (text("name"), text("table"));
        let request = Request { assume: text("assume").into(), ..request(text("patch"), text("rollback")) };
        let report = review(table, &request);
        let found = report.search.as_ref().and_then(|search| search.counterexample.as_ref());
        match (text("witness"), found) {
            ("", _) => ensure!(!report.has_hazard(), "{name} is sound: {:?}", report.findings),
            (witness, Some(found)) => {
                for insert in [witness, &found.insert] {
                    ensure!(corrupts(&mut oracle, table, insert, &request)?, "{name}: ClickHouse restores {insert}");
                }
            }
            (_, None) => anyhow::bail!("{name}: no counterexample was found"),
        }
    }
    Ok(())
}
