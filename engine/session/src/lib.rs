//! A session is a script. [`execute`] runs one statement of it; a [`Timeline`] keeps them all, so that any moment
//! can be visited again and continued differently.

mod checkpoints;
mod timeline;

use cluster::{Outcome, World};
use data::{Error, Result, error};
use sql::Piece;
pub use timeline::{Step, StepId, Timeline};

/// Parses and runs one statement. Spans are within `text`.
pub fn execute(world: &mut World, text: &str) -> Outcome {
    match sql::parse_statement(text, &world.connection().options) {
        Ok(statement) => world.execute(&statement, text),
        Err(error) => Outcome { result: Err(error), events: Vec::new(), reads: Vec::new() },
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
    let span = error.span.unwrap_or(whole);
    Err(Error { span: Some(data::Span { start: span.start + piece.offset, end: span.end + piece.offset }), ..error })
}

/// Runs a script up to its first unexpected error, as clickhouse-local would, and gives what it printed.
pub fn run_script(world: &mut World, script: &str) -> (Vec<u8>, Result<()>) {
    let mut out = Vec::new();
    let result = sql::split(script).iter().try_for_each(|piece| report(piece, &execute(world, piece.text), &mut out));
    (out, result)
}
