//! What one step gave.

use data::Block;
use session::Step;
use wire::{Cost, Grid, Output, Tag, Tone};

use crate::{effects, stage, words};

const CELLS: usize = 600;
const ROWS: usize = 100;
const STATEMENT_CHARACTERS: usize = 400;

pub fn build(step: &Step) -> Output {
    let outcome = &step.outcome;
    let mut effects = effects::summary(&outcome.events);
    effects.extend(outcome.result.as_ref().err().map(|error| Tag::new(Tone::Mistake, error.to_string())));
    let sum = |left: Cost, right: Cost| Cost {
        rows_read: left.rows_read.saturating_add(right.rows_read),
        granules_read: left.granules_read + right.granules_read,
        granules: left.granules + right.granules,
    };
    Output {
        statement: words::shortened(&step.text, STATEMENT_CHARACTERS),
        effects,
        grid: outcome.result.iter().flatten().next().map(|answer| grid(&answer.rows.block, step.answer_rows)),
        cost: outcome.reads.iter().map(|read| stage::cost(&read.plan)).reduce(sum),
    }
}

/// `block` holds the first of `total_rows`.
pub fn grid(block: &Block, total_rows: usize) -> Grid {
    let shown = block.rows.min((CELLS / block.fields.len().max(1)).clamp(1, ROWS));
    let row =
        |row| block.iter().map(|(field, column)| words::cell(field, column, row, words::RESULT_CHARACTERS)).collect();
    Grid {
        columns: block.fields.iter().map(|field| words::column_head(field, false)).collect(),
        rows: (0..shown).map(row).collect(),
        total_rows,
    }
}
