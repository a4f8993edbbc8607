//! What a patch and its rollback would do to a table, found by running them on a fork of the world.
//!
//! A [`Setup`] and a request make a `Case`: the table, and each input as a `Script`. The patch runs, then the
//! rollback, and `state` pairs each row with itself at each moment. From that come `hits`, `outcome` and `cost`.
//! `search` looks for a row that the two would corrupt, `hazards` reads all of it for findings, and `better_plan`
//! writes the SQL to run instead.

mod better_plan;
mod case;
mod cost;
pub mod estimate;
mod frame;
mod hazards;
mod hits;
mod import;
mod markdown;
mod outcome;
mod placeholders;
mod script;
mod search;
mod setup;
mod state;
mod statement;

use case::Case;
pub use markdown::markdown;
pub use placeholders::placeholders;
use report::{Hits, Input, Problem, Report};
pub use setup::{Setup, Target};

pub type Result<T> = std::result::Result<T, Problem>;

fn problem(input: Input, error: data::Error) -> Problem {
    let span = error.span.map(|span| (span.start, span.end));
    Problem { input, name: error.code.name.into(), message: error.message.clone(), span }
}

fn quick_hits(case: &Case) -> Result<Hits> {
    let before = case.compared_state(&case.world)?;
    // One edit's predicate says it all; a later statement sees what the earlier ones did.
    let is_one_edit = matches!(&case.patch.edits[..], [edit] if edit.statements.len() == case.patch.statements.len())
        && case.patch.statements.iter().all(|statement| statement.commands().len() == 1);
    let run = (!is_one_edit).then(|| case.patch.run_checked(&case.world)).transpose()?;
    let matched = match run.filter(|run| run.failure.is_none()) {
        Some(run) => hits::by_running(case, &before, &run, &case.moment(&before, &run.world)?.diff),
        None => hits::by_predicates(case, &before)?,
    };
    hits::describe(case, &before, &matched)
}

fn review(case: &Case) -> Result<Report> {
    let before = case.compared_state(&case.world)?;
    let patched = case.patch.run_checked(&case.world)?;
    let has_run = patched.failure.is_none() && !case.patch.statements.is_empty();
    let between = has_run.then(|| case.moment(&before, &patched.world)).transpose()?;
    let matched = match &between {
        Some(between) => hits::by_running(case, &before, &patched, &between.diff),
        None => hits::by_predicates(case, &before)?,
    };
    let mut report = Report { hits: hits::describe(case, &before, &matched)?, ..Report::default() };

    let has_rollback = !case.rollback.statements.is_empty();
    let undone = (has_run && has_rollback).then(|| case.rollback.run_checked(&patched.world)).transpose()?;
    let is_refused = [Some(&patched), undone.as_ref()]
        .into_iter()
        .flatten()
        .any(|run| run.failure.as_ref().is_some_and(|(_, error)| error.code != data::Code::UNFINISHED));
    let found = (has_rollback && !is_refused).then(|| search::search(case));
    let (search, late_row) = found.unzip();
    report.search = search;
    if let Some(between) = &between {
        let mut outcome = outcome::of_patch(case, &patched.world, between)?;
        if let Some(undone) = undone.as_ref().filter(|run| run.failure.is_none()) {
            let restoration = outcome::of_rollback(case, &before, between, &undone.world)?;
            outcome.rollback = Some(report::Restoration { late_row: late_row.unwrap_or_default(), ..restoration });
        }
        report.outcome = Some(outcome);
        report.cost = Some(cost::of(&patched));
        report.better_plan = better_plan::write(case, &before, &matched);
    }
    let evidence =
        hazards::Evidence { case, before: &before, patched: &patched, undone: undone.as_ref(), report: &report };
    report.findings = hazards::find(&evidence);
    Ok(report)
}
