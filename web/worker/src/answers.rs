//! The result of `SIM ANSWERS`, laid out so that each answer's schedule can be replayed.

use session::{Step, StepId, Timeline};
use wire::words::{count, duration};
use wire::{Answers, Possible, Tag, Tone};

use crate::words;

const ANSWERS: usize = 40;
const ROWS: usize = 8;
/// How far back a replay's start is looked for.
const LONGEST_SCHEDULE: usize = 200;

/// The answers that the present step gave, or one of whose schedules it has just replayed.
pub fn build(session: &Timeline, path: &[StepId]) -> Option<Answers> {
    let steps = session.steps();
    let mut recent = path.iter().enumerate().rev().take(LONGEST_SCHEDULE);
    let (position, query) = recent.find_map(|(position, &step)| Some((position, query_of(&steps[step])?)))?;
    let (step, since) = (&steps[path[position]], &path[position + 1..]);
    let block = &step.outcome.result.as_ref().ok()?.as_ref()?.rows.block;
    let cell = |name, row| Some(String::from_utf8_lossy(block.column(name)?.strings().get(row)));

    let possible = |row| {
        let (answer, schedule) = (cell("answer", row)?, cell("schedule", row)?);
        let schedule: Vec<_> = sql::split(&schedule).iter().map(|piece| piece.text.to_owned()).collect();
        let script: Vec<_> = schedule.iter().map(String::as_str).chain([query]).collect();
        let cells = |line: &str| line.split('\t').map(|cell| words::shortened(cell, words::CELL_CHARACTERS)).collect();
        Some(Possible {
            rows: answer.lines().take(ROWS).map(cells).collect(),
            total_rows: answer.lines().count(),
            unaided: unaided(&cell("unaided", row)?, schedule.is_empty()),
            replayed: since.iter().map(|&step| steps[step].text.as_str()).eq(script.iter().copied()),
            script: script.join(";\n"),
            schedule,
        })
    };
    let possible: Vec<_> = (0..block.rows.min(ANSWERS)).map(possible).collect::<Option<_>>()?;
    let search = search(&cell("search", 0)?)?;
    (since.is_empty() || possible.iter().any(|possible| possible.replayed)).then(|| Answers {
        step: path[position],
        total: step.answer_rows,
        search,
        possible,
    })
}

/// The text after `SIM ANSWERS`.
fn query_of(step: &Step) -> Option<&str> {
    ["SIM", "ANSWERS"].into_iter().try_fold(step.text.as_str(), |text, word| {
        let (first, rest) = text.split_at_checked(word.len())?;
        first.eq_ignore_ascii_case(word).then(|| rest.trim_start())
    })
}

fn unaided(column: &str, is_present: bool) -> Tag {
    let seconds = column.strip_prefix("after ").and_then(|rest| rest.strip_suffix(" s")?.parse().ok());
    match (column, seconds) {
        ("now", _) if is_present => Tag::new(Tone::Read, "The answer now"),
        ("now", _) => Tag::new(Tone::Read, "Now, on another replica"),
        (_, Some(seconds)) => Tag::new(Tone::Pending, format!("The server gets here in {}", duration(seconds))),
        ("never", _) => Tag::new(Tone::Skipped, "Only if a merge is forced"),
        ("unknown", _) => Tag::new(Tone::Plain, "Not known whether the server gets here"),
        _ => Tag::new(Tone::Pending, "As pending work finishes"),
    }
}

fn search(column: &str) -> Option<Tag> {
    let (extent, states) = column.split_once(", ")?;
    let states = count(states.split(' ').next()?.parse().ok()?, "state");
    Some(match extent {
        "exhaustive" => Tag::new(Tone::Plain, format!("Exhaustive: {states} searched")),
        _ => Tag::new(Tone::Mistake, format!("Cut off after {states}: there may be more")),
    })
}
