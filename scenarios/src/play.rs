//! Brings a session to a moment of a lesson. Statements that it has already run there are not run again.

use cluster::{Answer, Outcome, World};
use data::text::{self, Style};
use data::{Error, Result, error};
use session::{StepId, Timeline};
use sql::Piece;

use crate::{Claim, Lesson};

/// What the last script to be played did.
#[derive(Default)]
pub struct Played {
    /// The statements of the step's own SQL.
    pub steps: Vec<StepId>,
    pub last: Option<Outcome>,
    pub stop: Option<Stop>,
}

/// An unexpected error. Its span is within the script that met it.
pub struct Stop {
    pub step: usize,
    pub in_setup: bool,
    pub error: Error,
}

/// Plays up to the step `target`, and if `run` through it. `sql` gives a step's SQL, which the learner may have edited.
pub fn play<'a>(
    session: &mut Timeline,
    lesson: &'a Lesson,
    target: usize,
    run: bool,
    sql: &dyn Fn(usize) -> &'a str,
) -> Played {
    // A run at scale needs an empty server, but until it has something to show the story stays on the stage.
    let is_apart = lesson.steps[target].at_scale && (run || !lesson.steps[target].setup.text.is_empty());
    let leads_there = |&step: &usize| step == target || !(lesson.steps[step].at_scale || is_apart);
    let (mut at, mut played) = (None, Played::default());
    'steps: for step in (0..=target).filter(leads_there) {
        let own = if step < target || run { sql(step) } else { "" };
        for (script, in_setup) in [(lesson.steps[step].setup.text.as_str(), true), (own, false)] {
            played = Played::default();
            if let Err(error) = played.follow(session, &mut at, script) {
                played.stop = Some(Stop { step, in_setup, error });
                break 'steps;
            }
        }
    }
    session.jump(at);
    played
}

impl Played {
    /// `at` runs ahead of the session, which catches up only when there is something new to run.
    fn follow(&mut self, session: &mut Timeline, at: &mut Option<StepId>, script: &str) -> Result<()> {
        for piece in sql::split(script) {
            let before = *at;
            let known = session.continuations(before).find(|&step| session.steps()[step].text == piece.text);
            let outcome = match known {
                Some(step) => session.steps()[step].outcome.clone(),
                None => {
                    session.jump(before);
                    session.run(&piece)
                }
            };
            *at = known.or(session.current());
            self.steps.extend(at.filter(|_| *at != before));
            let verified = verify(&piece, &outcome);
            self.last = Some(outcome);
            verified?;
        }
        Ok(())
    }
}

/// As [`session::report`], for a statement whose rows will be drawn. They may be far too many to print.
pub fn verify(piece: &Piece, outcome: &Outcome) -> Result<()> {
    let mut result = outcome.result.clone();
    if let Ok(Some(Answer { rows, .. })) = &mut result {
        rows.block = rows.block.slice(0..0);
    }
    session::report(piece, &Outcome { result, events: Vec::new(), reads: Vec::new() }, &mut Vec::new())
}

impl Claim {
    /// What the engine says. `last` is the outcome of the step's last statement, once it has run.
    pub fn value(&self, world: &World, last: Option<&Outcome>) -> Result<String> {
        if !self.query.is_empty() {
            return only_value(session::execute(&mut world.clone(), &self.query).result?.as_ref());
        }
        match last.map(|outcome| &outcome.result) {
            Some(Ok(answer)) => only_value(answer.as_ref()),
            Some(Err(error)) => Ok(error.code.name.into()),
            None => Err(error!(BAD_ARGUMENTS, "Nothing has run yet in this step, so this claim needs a query")),
        }
    }
}

pub(crate) fn only_value(answer: Option<&Answer>) -> Result<String> {
    match answer.map(|answer| &answer.rows.block) {
        Some(block) if block.rows == 1 && block.fields.len() == 1 => Ok(cells(block, 0).concat()),
        _ => Err(error!(BAD_ARGUMENTS, "A claim needs an answer of one row and one column")),
    }
}

pub(crate) fn cells(block: &data::Block, row: usize) -> Vec<String> {
    block.iter().map(|(field, column)| text::display(column, &field.ty, row, Style::Plain)).collect()
}
