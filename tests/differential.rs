//! A short differential run. `cargo xtask differential` makes a long one.

use partscope_tests::differential::{self, Options, Subject};

fn agree(subject: Subject, count: u64) {
    let options = Options { jobs: 2, shrink: 100, memo: None };
    let tally = differential::run(&subject, 0..count, &options, |found| println!("-- seed {}\n{found}", found.seed));
    let tally = tally.expect("ClickHouse can be started");
    assert!(tally.disagreements.is_empty(), "{tally}");
    assert!(tally.refused() * 20 < tally.statements, "too much is refused\n{tally}");
}

#[test]
fn histories_agree_with_clickhouse() {
    agree(Subject::HISTORY, 60);
}

#[test]
fn expressions_agree_with_clickhouse() {
    agree(Subject::EXPRESSION, 2000);
}

#[test]
fn analyses_agree_with_clickhouse() {
    agree(Subject::ANALYSIS, 20);
}
