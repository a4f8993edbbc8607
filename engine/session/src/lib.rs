//! A session is a script. [`execute`] runs one statement of it; a [`Timeline`] keeps them all, so that any moment
//! can be visited again and continued differently.

mod checkpoints;
mod timeline;

use cluster::{Answer, Outcome, World};
use data::{Error, Result, error};
use sql::Piece;
use sql::ast::{Sim, StatementKind};
pub use timeline::{Step, StepId, Timeline};

/// Parses and runs one statement. Spans are within `text`.
pub fn execute(world: &mut World, text: &str) -> Outcome {
    let failed = |error| Outcome { result: Err(error), events: Vec::new(), reads: Vec::new() };
    let statement = match sql::parse_statement(text, &world.connection().options) {
        Ok(statement) => statement,
        Err(error) => return failed(error),
    };
    let StatementKind::Sim(Sim::Answers(query)) = &statement.kind else { return world.execute(&statement, text) };
    let settings = world.connection().options.settings.with(&statement.settings);
    match settings.and_then(|settings| explain::answers::answers(world, query, &settings)) {
        Ok(answers) => Outcome {
            result: Ok(Some(Answer::of(&statement, query::Rows { block: answers.to_block(), totals: None }))),
            ..world.execute(&statement, text)
        },
        Err(error) => failed(error),
    }
}

/// Holds a statement's outcome against its `-- { serverError … }` hint, if it has one, and appends its rows to `out`.
/// An error's span is now within the script.
pub fn report(piece: &Piece, outcome: &Outcome, out: &mut Vec<u8>) -> Result<()> {
    let is_expected = |error: &Error| {
        piece.expected_errors.iter().any(|hint| {
            *hint == error.code.name || hint.parse().ok().is_some_and(|number| error.code.number == Some(number))
        })
    };
    let whole = data::Span { start: 0, end: piece.text.len() };
    let error = match &outcome.result {
        Err(error) if is_expected(error) => return Ok(()),
        Err(error) => error.clone(),
        Ok(_) if !piece.expected_errors.is_empty() => {
            error!(UNMET_HINT, "The statement succeeded, but its hint expects {}", piece.expected_errors.join(" or "))
        }
        Ok(answer) => match answer.iter().try_for_each(|answer| answer.write_to(out)) {
            Ok(()) => return Ok(()),
            Err(error) => error,
        },
    };
    Err(error.at(whole).shifted(piece.offset))
}

/// Runs a script up to its first unexpected error, as clickhouse-local would, and gives what it printed.
pub fn run_script(world: &mut World, script: &str) -> (Vec<u8>, Result<()>) {
    let mut out = Vec::new();
    let result = sql::split(script).iter().try_for_each(|piece| report(piece, &execute(world, piece.text), &mut out));
    (out, result)
}
