//! What one step gave.

use data::{Block, Code};
use session::{Step, StepId, Timeline};
use wire::{Action, Cost, Grid, Output, Prompt, Tag, Tone};

use crate::{answers, effects, stage, words};

/// The budgets of a result.
const CELLS: usize = 600;
const CHARACTERS: usize = 40_000;
const COLUMNS: usize = 300;
const ROWS: usize = 100;
const LONGEST_FOLLOW_UP: usize = 20_000;
const STATEMENT_CHARACTERS: usize = 400;

pub fn build(step: &Step) -> Output {
    let outcome = &step.outcome;
    let mut effects = effects::summary(&outcome.events);
    effects.extend(
        outcome
            .result
            .as_ref()
            .err()
            .map(|error| Tag::new(Tone::Mistake, words::shortened(&error.to_string(), words::MESSAGE_CHARACTERS))),
    );
    let plans = || outcome.reads.iter().map(|read| &read.plan);
    let finals = outcome.reads.iter().filter_map(|read| read.final_report.as_ref());
    let cost = Cost {
        rows_read: plans().map(|plan| plan.rows_read).fold(0, usize::saturating_add),
        granules_read: plans().map(|plan| plan.granules_read).sum(),
        granules: plans().map(stage::granules_offered).sum(),
        rows_compared: finals.map(|report| report.rows_merged).reduce(usize::saturating_add),
    };
    Output {
        statement: words::shortened(&step.text, STATEMENT_CHARACTERS),
        effects,
        grid: outcome.result.iter().flatten().next().map(|answer| grid(&answer.rows.block, step.answer_rows)),
        cost: (!outcome.reads.is_empty()).then_some(cost),
        answers: None,
        prompts: Vec::new(),
        actions: Vec::new(),
    }
}

/// The last step of `path`, with the ways to go on from it.
pub fn present(session: &Timeline, path: &[StepId], prompts: Vec<Prompt>) -> Option<Output> {
    let (step, answers) = (&session.steps()[*path.last()?], answers::build(session, path));
    let actions = follow_up(session, step).filter(|_| answers.is_none()).into_iter().collect();
    Some(Output { answers, prompts, actions, ..build(step) })
}

/// The statement that the user is likeliest to want next.
fn follow_up(session: &Timeline, step: &Step) -> Option<Action> {
    if step.text.len() > LONGEST_FOLLOW_UP {
        return None;
    }
    match &step.outcome.result {
        Err(error) => {
            (error.code == Code::UNKNOWN_STATUS_OF_INSERT).then(|| Action::new("Retry the insert", &step.text))
        }
        Ok(None) => None,
        Ok(Some(_)) => {
            let script = format!("SIM ANSWERS {}", step.text);
            let is_query = sql::parse_statement(&script, &session.world().connection().options).is_ok();
            is_query.then(|| Action::new("Every possible answer", script))
        }
    }
}

/// `block` holds the first of `total_rows`.
fn grid(block: &Block, total_rows: usize) -> Grid {
    let columns = || block.iter().take(COLUMNS);
    let width = columns().count().max(1);
    let height = block.rows.min((CELLS / width).clamp(1, ROWS));
    let characters = (CHARACTERS / (width * height.max(1))).clamp(words::CELL_CHARACTERS, words::RESULT_CHARACTERS);
    let row = |row| columns().map(|(field, column)| words::cell(field, column, row, characters)).collect();
    Grid {
        columns: columns().map(|(field, _)| words::column_head(field, false)).collect(),
        total_columns: block.fields.len(),
        rows: (0..height).map(row).collect(),
        total_rows,
    }
}
