//! Which rows the patch hits, against those it is meant to, and the truth of each condition for them.

use cluster::Change;
use data::{Arrange, Column};
use report::{Class, Condition, Counts, Hits, Input, Row};
use sql::ast::Expr;
use words::{joined, shortened};

use crate::Result;
use crate::case::Case;
use crate::script::Run;
use crate::state::{Diff, State, ones, spread};

const SHOWN_PARTITIONS: usize = 200;
const SHOWN_ROWS: usize = 25;
const SHOWN_CONDITIONS: usize = 40;

/// The rows that the patch's predicates hold for before any of it has run.
pub fn by_predicates(case: &Case, before: &State) -> Result<Vec<u8>> {
    let mut matched = vec![0; before.visible.len()];
    for edit in &case.patch.edits {
        let scope = before.in_partitions(&case.partition_ids(edit));
        let hit = case.bind(&edit.filter).and_then(|filter| before.matches(&filter, &scope));
        let hit = hit.map_err(|error| case.patch.problem(edit.statements.start, error))?;
        matched.iter_mut().zip(hit).for_each(|(any, hit)| *any |= hit);
    }
    Ok(matched)
}

/// The rows that a mutation matched, or that the run changed in any other way.
pub fn by_running(case: &Case, before: &State, run: &Run, diff: &Diff) -> Vec<u8> {
    let mut is_hit = vec![0_u8; before.origins.iter().max().map_or(0, |&last| last as usize + 1)];
    for event in run.events.iter().filter(|event| event.table == case.table) {
        let Change::Mutated { effect, .. } = &event.change else { continue };
        for &origin in effect.matched.iter() {
            is_hit.get_mut(origin as usize).into_iter().for_each(|flag| *flag = 1);
        }
    }
    let rows = before.origins.iter().zip(&diff.changed).zip(&before.visible);
    rows.map(|((&origin, changed), visible)| (is_hit[origin as usize] | changed) & visible).collect()
}

pub fn describe(case: &Case, before: &State, matched: &[u8]) -> Result<Hits> {
    let intended = match case.intent.predicate() {
        Some(intent) => (case.bind(intent).and_then(|intent| before.matches(&intent, &before.visible)))
            .map_err(|error| case.intent.problem(0, error))?,
        None => matched.to_vec(),
    };
    let count = |rows: std::ops::Range<usize>| {
        let (hit, meant) = (&matched[rows.clone()], &intended[rows.clone()]);
        let both = hit.iter().zip(meant).filter(|(hit, meant)| **hit & **meant != 0).count();
        let (total, matched) = (ones(&before.visible[rows]), ones(hit));
        Counts { total, matched, outside_intent: matched - both, missed: ones(meant) - both }
    };
    let mut partitions: Vec<_> = (before.pieces.chunk_by(|left, right| left.part.partition == right.part.partition))
        .map(|pieces| {
            (pieces[0].part.partition.text.clone(), count(pieces[0].rows.start..pieces[pieces.len() - 1].rows.end))
        })
        .collect();
    let partition_count = partitions.len();
    if partition_count > SHOWN_PARTITIONS {
        partitions.arrange_by_key(|(_, counts)| (counts.outside_intent == 0, counts.matched + counts.missed == 0));
        partitions.truncate(SHOWN_PARTITIONS);
    }

    let fields = case.shown_columns();
    let (mut numbers, mut rows) = (Vec::new(), Vec::new());
    for (class, wanted) in
        [(Class::Mistaken, (1, 0)), (Class::Missed, (0, 1)), (Class::Intended, (1, 1)), (Class::Untouched, (0, 0))]
    {
        let is_member = |&row: &usize| (matched[row], intended[row]) == wanted && before.visible[row] != 0;
        for row in (0..matched.len()).filter(is_member).take(SHOWN_ROWS) {
            let partition = before.piece_of(row).part.partition.text.clone();
            rows.push(Row { class, partition, values: before.values(row, &fields), truths: Vec::new() });
            numbers.push(row);
        }
    }
    let mut table = TruthTable { case, before, numbers, rows, conditions: Vec::new() };
    for script in [&case.patch, &case.intent] {
        let limit = table.conditions.len() + SHOWN_CONDITIONS;
        for edit in &script.edits {
            if !edit.partitions.is_empty() && table.conditions.len() < limit {
                let scope = before.in_partitions(&case.partition_ids(edit));
                let text = match edit.partitions.len() {
                    ..=3 => format!("IN {}", joined(&edit.partitions)),
                    named => format!("IN PARTITION: one of the {named} named"),
                };
                table.push(script.input(), &text, 0, &scope, None);
            }
            table.add(script.input(), &edit.filter, 0, limit);
        }
    }
    Ok(Hits {
        table: case.table.to_string(),
        generated: case.generated,
        has_intent: case.intent.predicate().is_some(),
        counts: count(0..matched.len()),
        partitions,
        partition_count,
        columns: fields.iter().map(|field| field.name.to_string()).collect(),
        conditions: table.conditions,
        rows: table.rows,
    })
}

struct TruthTable<'a> {
    case: &'a Case,
    before: &'a State,
    /// In step with `rows`.
    numbers: Vec<usize>,
    rows: Vec<Row>,
    conditions: Vec<Condition>,
}

impl TruthTable<'_> {
    /// A condition that cannot stand alone, as a division guarded by its neighbour cannot, is left out.
    fn add(&mut self, input: Input, condition: &Expr, depth: usize, limit: usize) {
        if self.conditions.len() >= limit {
            return;
        }
        let visible = &self.before.visible;
        let bound = self.case.bind(condition).and_then(|bound| bound.matches(&Default::default()).and(Ok(bound)));
        if let Ok(column) = bound.and_then(|bound| self.before.evaluate(&bound, visible)) {
            let nulls = Column::split_nulls(&column).1.map(|nulls| spread(nulls, visible));
            self.push(input, &condition.to_string(), depth, &spread(&column.truth(), visible), nulls.as_deref());
        }
        let operands = ["and", "or", "not"].into_iter().find_map(|function| condition.arguments_of(function));
        operands.into_iter().flatten().for_each(|operand| self.add(input, operand, depth + 1, limit));
    }

    fn push(&mut self, input: Input, text: &str, depth: usize, truths: &[u8], nulls: Option<&[u8]>) {
        for (row, &number) in self.rows.iter_mut().zip(&self.numbers) {
            row.truths.push(nulls.is_none_or(|nulls| nulls[number] == 0).then_some(truths[number] != 0));
        }
        let (true_rows, null_rows) = (ones(truths), nulls.map_or(0, ones));
        self.conditions.push(Condition { input, text: shortened(text, 240), depth, true_rows, null_rows });
    }
}
