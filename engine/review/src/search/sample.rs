//! Rows for a table that has none.

use std::collections::{BTreeMap, BTreeSet};

use data::group::Grouper;
use data::{Block, not_modelled};
use storage::MergeRule;

use super::explore::Explorer;
use super::model::Model;
use super::{MOST_ROUNDS, work};
use crate::case::Case;

const CROWD: usize = 128;
const MOST_ROWS: usize = 200;

/// Ordinary-looking rows that satisfy the assumptions, among which every condition is true, false and, if it can be,
/// NULL.
pub fn generate_rows(case: &Case) -> data::Result<Block> {
    let model = Model::new(case);
    let mut explorer = Explorer::new(&model, CROWD, false);
    let (mut rows, mut seen) = (Vec::new(), BTreeMap::<_, usize>::new());
    let mut reached = Vec::new();
    for number in 0..MOST_ROUNDS {
        // It goes on for longer only while some predicate has yet to hold.
        if model.work.spent() > work::BUDGET / 20 && number > 0 || number >= 8 && !reached.contains(&false) {
            break;
        }
        let round = explorer.round();
        let runs = model.run(model.all_steps(), &round.block).runs;
        for ((row, truths), _) in round.rows.into_iter().zip(round.truths).zip(runs).filter(|(_, runs)| *runs) {
            let of_atoms = truths.iter().enumerate().map(|(atom, &truth)| ((Some(atom), vec![truth]), 1));
            let predicates = explorer.conditions.predicates(&truths);
            reached.resize(predicates.len(), false);
            reached.iter_mut().zip(&predicates).for_each(|(reached, truth)| *reached |= truth.meets(true));
            let features: Vec<_> = of_atoms.chain([((None, predicates), 5)]).collect();
            if rows.len() < MOST_ROWS
                && features.iter().any(|(feature, wanted)| seen.get(feature).unwrap_or(&0) < wanted)
            {
                features.into_iter().for_each(|(feature, _)| *seen.entry(feature).or_default() += 1);
                rows.push(row);
            }
        }
    }
    if rows.is_empty() && model.work.is_exhausted() {
        return Err(not_modelled!("making up rows for a plan that takes more work than the search's limit"));
    }
    let block = model.whole_rows(&rows, &|field| case.schema.columns.default_of(&field.name).is_none());
    let key: Vec<_> = block.iter().filter(|(field, _)| case.schema.sorting_key.reads(&field.name)).collect();
    if key.is_empty() || model.is_complete && case.schema.rule == MergeRule::Keep {
        return Ok(block);
    }
    // Rows that share a key would replace each other, or be taken for each other by a list of ids.
    let (types, columns): (Vec<_>, Vec<_>) =
        key.into_iter().map(|(field, column)| (field.ty.clone(), column.clone())).unzip();
    let (groups, mut keys) = (Grouper::new(&types).assign(&columns, block.rows), BTreeSet::new());
    Ok(block.filter(&groups.into_iter().map(|group| u8::from(keys.insert(group))).collect::<Vec<_>>()))
}
