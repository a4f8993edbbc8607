//! Trying candidates on the engine itself, in a fork where the table holds nothing else.

use cluster::World;
use data::text::identifier;
use data::{Column, Field};
use report::{Counterexample, Histories};
use storage::MergeRule;
use words::{code, joined};

use super::model::{Model, Row};
use crate::case::Case;
use crate::outcome::{Moment, Story};
use crate::script::Script;
use crate::state::{GONE, State, literal};

/// A wider table's INSERT lists only the keys and the columns that matter.
const MOST_FILLED_COLUMNS: usize = 12;

pub struct Bench<'a> {
    model: &'a Model<'a>,
    case: &'a Case,
    empty: World,
}

fn finished(script: &Script, world: &World) -> Option<World> {
    let run = script.run(world);
    run.failure.is_none().then_some(run.world)
}

impl<'a> Bench<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let (case, mut empty) = (model.case, model.case.world.clone());
        session::execute(&mut empty, &format!("TRUNCATE TABLE {}", case.table));
        Bench { model, case, empty }
    }

    fn insert(&self, row: &Row) -> String {
        let schema = &self.case.schema;
        let is_narrow = schema.columns.ordinary.len() <= MOST_FILLED_COLUMNS || schema.rule != MergeRule::Keep;
        let block = self.model.whole_rows(std::slice::from_ref(row), &|it| is_narrow || schema.is_key_column(&it.name));
        let names = joined(block.fields.iter().map(|field| identifier(&field.name)));
        let values = joined(block.iter().map(|(field, column)| literal(column, &field.ty, 0)));
        format!("INSERT INTO {} ({names}) VALUES ({values})", self.case.table_name())
    }

    /// The row goes in as the text that will be shown, and must satisfy the assumptions as it is stored.
    fn with_row(&self, world: &World, insert: &str) -> Option<(World, State)> {
        let mut world = world.clone();
        session::execute(&mut world, insert).result.ok()?;
        let state = self.case.compared_state(&world).ok().filter(|state| state.count() > 0)?;
        if let Some(assumption) = self.case.assume.predicate() {
            let holds = state.matches(&self.case.bind(assumption).ok()?, &state.visible).ok()?;
            (holds == state.visible).then_some(())?;
        }
        Some((world, state))
    }

    fn run_plan(&self, world: &World, before: &State) -> Option<[Moment; 2]> {
        let patched = finished(&self.case.patch, world)?;
        let undone = finished(&self.case.rollback, &patched)?;
        Some([self.case.moment(before, &patched).ok()?, self.case.moment(before, &undone).ok()?])
    }

    pub fn confirm(&self, row: &Row) -> Option<Counterexample> {
        let insert = self.insert(row);
        let (world, before) = self.with_row(&self.empty, &insert)?;
        let [between, after] = self.run_plan(&world, &before).filter(|[_, after]| !after.diff.is_empty())?;
        let differs = |field: &&Field| {
            let (field, partner) = (std::slice::from_ref(*field), after.diff.partners[0]);
            partner != GONE && before.values(0, field) != after.state.values(partner as usize, field)
        };
        let damaged: Vec<_> = before.fields.iter().filter(differs).collect();
        let columns = joined(damaged.iter().map(|field| code(&field.name)));
        let reason = match (between.diff.changed[0], after.diff.changed[0], after.diff.partners[0]) {
            (_, 0, _) => "The row itself is intact, but the plan leaves another row in the table.".into(),
            (0, _, GONE) => "The patch leaves this row alone, and the rollback deletes it.".into(),
            (_, _, GONE) => "The row is gone after the rollback.".into(),
            (0, ..) => format!("The patch leaves this row as it is, and the rollback then changes {columns}."),
            _ => format!("The patch changes this row, and the rollback does not bring back {columns}."),
        };
        let shown = self.case.shown_columns();
        let fields = before.fields.iter().filter(|it| shown.contains(it) || damaged.contains(it)).cloned().collect();
        let story = Story { fields, before: &before, between: &between, after: &after };
        Some(Counterexample { insert, reason, history: story.histories(&[0], &story.additions()) })
    }

    /// Those of the rows that the plan changes when they are all in the table. `retries` bounds the halving that
    /// gets past a row on which a statement fails.
    pub fn suspects(&self, rows: &[Row], retries: &mut usize) -> Vec<Row> {
        let attempt = || {
            let world = self.empty.with_rows(&self.case.table, self.model.whole_rows(rows, &|_| true)).ok()?;
            let before = self.case.compared_state(&world).ok()?;
            let [_, after] = self.run_plan(&world, &before)?;
            let first = before.origins.iter().min()?;
            let row = |number: u32| rows.get((before.origins[number as usize] - first) as usize).cloned();
            Some(Column::selected_rows(&after.diff.changed).into_iter().filter_map(row).collect())
        };
        attempt().unwrap_or_else(|| {
            if rows.len() < 2 || *retries == 0 {
                return Vec::new();
            }
            *retries -= 1;
            rows.chunks(rows.len().div_ceil(2)).flat_map(|half| self.suspects(half, retries)).collect()
        })
    }

    /// The first of the rows that the rollback changes, had it arrived after the patch.
    pub fn late_row(&self, rows: &[Row]) -> Option<Histories> {
        let patched = finished(&self.case.patch, &self.empty)?;
        let before = self.case.compared_state(&patched).ok().filter(|state| state.count() == 0)?;
        rows.iter().find_map(|row| {
            let (world, state) = self.with_row(&patched, &self.insert(row))?;
            let after = self.case.moment(&state, &finished(&self.case.rollback, &world)?).ok()?;
            let (partner, is_changed) = (after.diff.partners[0], after.diff.changed[0] != 0);
            let between = Moment { diff: before.diff(&state).ok()?, state };
            let story = Story { fields: self.case.shown_columns(), before: &before, between: &between, after: &after };
            is_changed.then(|| story.histories(&[], &[(0, partner)]))
        })
    }
}
