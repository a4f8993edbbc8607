//! Rows from no data: the search for one that the plan corrupts, and a `sample` for a table that has none.
//!
//! `goals` cuts the plan's conditions into atoms. `pools` gathers values for each column: from the plan's constants,
//! solved `backwards` through its expressions, and from the type. `explore` steers thousands of candidates to
//! different truths of the atoms. `model` runs the plan's expressions over them as columns, and `trial` has the
//! engine confirm each suspect. All of it is seeded, and bounded by a count of `work`, so it always gives the same row.

mod backwards;
mod explore;
mod goals;
mod model;
mod pools;
mod rewrite;
mod sample;
mod trial;
mod values;
mod work;

use std::collections::BTreeSet;

use data::{Arrange, Value};
use explore::Explorer;
use model::{Model, Row};
use report::{Counterexample, Histories, Search};
pub use sample::generate_rows;
use trial::Bench;
pub use values::range;
use values::{roundings, weight};
use words::count;

use crate::case::Case;

const CROWD: usize = 1024;
const MOST_ROUNDS: usize = 48;
/// Later rounds may hold a plainer suspect than the first.
const LEAST_ROUNDS: usize = 4;
/// Statements that the engine runs, for each stage that tries rows one by one.
const TRIAL_STATEMENTS: usize = 400;
const ENGINE_BATCH: usize = 200;

/// Also gives a row that the rollback would change if it arrived after the patch.
pub fn search(case: &Case) -> (Search, Histories) {
    let model = Model::new(case);
    let (mut explorer, bench) = (Explorer::new(&model, CROWD, true), Bench::new(&model));
    // Each trial runs every statement, and its subqueries.
    let subquery_rows = model.exprs().map(work::per_block).sum::<usize>();
    let statements = case.patch.statements.len() + case.rollback.statements.len() + 1 + subquery_rows / 20_000;
    let trials = (TRIAL_STATEMENTS / statements).max(4);
    let (mut suspects, mut late, mut samples) = (Vec::new(), Vec::new(), Vec::new());
    let (mut tried, mut admitted, mut corners) = (0, 0, BTreeSet::new());
    for number in 0..MOST_ROUNDS {
        if model.work.spent() > work::BUDGET && number > 0
            || number >= LEAST_ROUNDS && model.is_complete && !suspects.is_empty()
        {
            break;
        }
        let round = explorer.round();
        let verdicts = model.run(model.all_steps(), &round.block);
        let undone = late.is_empty().then(|| model.run(model.rollback.iter(), &round.block));
        tried += round.rows.len();
        for (position, (row, truths)) in round.rows.into_iter().zip(round.truths).enumerate() {
            admitted += usize::from(verdicts.runs[position]);
            if undone.as_ref().is_some_and(|undone| undone.changed[position]) {
                late.push(row.clone());
            }
            // Where the model lacks a statement, the engine gets a row from each corner and a share of the rest.
            if !model.is_complete && verdicts.runs[position] {
                let is_repeat = !corners.insert(truths);
                samples.extend((!is_repeat || position % 16 == number % 16).then(|| (is_repeat, row.clone())));
            }
            if verdicts.changed[position] && suspects.len() < 4 * CROWD {
                suspects.push(row);
            }
        }
    }
    samples.arrange_by_key(|(is_repeat, _)| *is_repeat);
    let samples: Vec<_> = samples.into_iter().map(|(_, row)| row).take(ENGINE_BATCH * trials.min(8)).collect();
    let confirm = |rows: Vec<Row>| {
        plainest(&model, rows, trials / 2).into_iter().find_map(|row| Some((bench.confirm(&row)?, row)))
    };
    let mut retries = trials / 2;
    let found = confirm(suspects)
        .or_else(|| samples.chunks(ENGINE_BATCH).find_map(|batch| confirm(bench.suspects(batch, &mut retries))))
        .or_else(|| samples.iter().take(trials).find_map(|row| Some((bench.confirm(row)?, row.clone()))));
    let counterexample =
        found.map(|(found, row)| shrink(&model, &bench, &explorer.pools.values, row, trials).unwrap_or(found));

    let mut searched = format!(
        "Tried {}, each as the only row of the table, of which {} satisfied the assumptions and ran. They were built \
         from the plan's constants and their neighbours, the types' bounds, NULLs, equal columns, and the edges of \
         partitions and time zones.",
        count(tried, "candidate"),
        words::grouped(admitted),
    );
    if model.work.is_exhausted() {
        searched += " The search was cut off at its limit on work.";
    }
    if !model.is_complete {
        searched += &format!(
            " Not all of this plan can be tried in bulk, so only up to {} went through every statement.",
            words::grouped(samples.len())
        );
    }
    let late: Vec<_> = plainest(&model, late, 4).into_iter().chain(samples.into_iter().take(trials / 4)).collect();
    (Search { counterexample, searched }, bench.late_row(&late).unwrap_or_default())
}

fn row_weight(model: &Model, row: &Row) -> u32 {
    model.fields.iter().zip(row).map(|(field, value)| weight(&field.ty, value)).sum()
}

/// The plainest few, and an even spread of the rest in case those all share one mistake of the model's.
fn plainest(model: &Model, mut rows: Vec<Row>, most: usize) -> Vec<Row> {
    rows.arrange_by_cached_key(|row| row_weight(model, row));
    let rest = rows.split_off(rows.len().min(most.div_ceil(2)));
    let stride = rest.len().div_ceil(most.div_ceil(2)).max(1);
    rows.extend(rest.into_iter().step_by(stride));
    rows
}

/// Swaps values for plainer ones for as long as the plan still corrupts the row.
fn shrink(
    model: &Model,
    bench: &Bench,
    pools: &[Vec<Value>],
    mut row: Row,
    mut trials: usize,
) -> Option<Counterexample> {
    // A wide table has too many columns to try one by one, and most play no part.
    let used = model.used_columns();
    let plain =
        |(field, value): (_, &Value)| if used.contains(field) { value.clone() } else { model.ordinary_value(field, 0) };
    let plainer: Row = model.fields.iter().zip(&row).map(plain).collect();
    let mut best = (plainer != row).then(|| bench.confirm(&plainer)).flatten();
    if best.is_some() {
        row = plainer;
    }
    for column in (0..model.fields.len()).cycle().take(3 * model.fields.len()) {
        if trials == 0 || model.work.is_exhausted() {
            break;
        } else if row[column] == model.ordinary_value(&model.fields[column], 0) && !used.contains(&model.fields[column])
        {
            continue;
        }
        let (field, old) = (&model.fields[column], row[column].clone());
        let near = roundings(&field.ty, &old).into_iter().chain(pools[column].iter().take(300).cloned());
        let mut variants = Vec::new();
        for value in [model.ordinary_value(field, 0)].into_iter().chain(near) {
            // Columns that are equal may have to stay so.
            let is_twin = |other: usize| model.fields[other].ty == field.ty && row[other].compare(&old).is_eq();
            for with_twins in [true, false] {
                let new = |other| if other == column || with_twins && is_twin(other) { &value } else { &row[other] };
                variants.push((0..row.len()).map(|other| new(other).clone()).collect::<Row>());
            }
        }
        let limit = row_weight(model, &row);
        variants.dedup();
        variants.retain(|variant| row_weight(model, variant) < limit);
        let verdicts = model.run(model.all_steps(), &model.block(&variants));
        let mut verdicts = if model.is_complete { verdicts.changed } else { verdicts.runs }.into_iter();
        variants.retain(|_| verdicts.next() == Some(true));
        variants.arrange_by_cached_key(|variant| row_weight(model, variant));
        for variant in variants.into_iter().take(trials.min(3)) {
            trials -= 1;
            if let Some(confirmed) = bench.confirm(&variant) {
                (row, best) = (variant, Some(confirmed));
                break;
            }
        }
    }
    best
}
