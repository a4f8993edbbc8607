//! The table before the patch, between patch and rollback, and after.

use cluster::World;
use data::{Arrange, Column, Field};
use report::{Histories, History, Input, Outcome, Restoration};
use storage::MergeRule;

use crate::case::Case;
use crate::script::Script;
use crate::state::{Diff, GONE, State, ones};
use crate::{Result, problem};

const SHOWN_ROWS: usize = 10;

/// The rows at some moment, against those before the patch.
pub struct Moment {
    pub state: State,
    pub diff: Diff,
}

impl Case {
    /// Where the plan inserts new versions of rows, only the winning versions count.
    pub fn compared_state(&self, world: &World) -> Result<State> {
        let (state, mut statements) =
            (self.state(world)?, self.patch.statements.iter().chain(&self.rollback.statements));
        let has_versions = matches!(self.schema.rule, MergeRule::Replacing { .. }) || self.schema.rule.sign().is_some();
        match has_versions && statements.any(|statement| statement.is_insert() && statement.writes(&self.table)) {
            true => Ok(state.under_final(world, &self.table).unwrap_or(state)),
            false => Ok(state),
        }
    }

    pub fn moment(&self, before: &State, world: &World) -> Result<Moment> {
        let state = self.compared_state(world)?;
        Ok(Moment { diff: before.diff(&state).map_err(|error| problem(Input::Patch, error.unplaced()))?, state })
    }

    /// Whether running the script again on the world that it left changes nothing.
    fn is_idempotent(&self, script: &Script, world: &World, left: &Moment) -> Result<bool> {
        Ok(self.moment(&left.state, &script.run(world).world)?.diff.is_empty())
    }
}

pub fn of_patch(case: &Case, patched: &World, between: &Moment) -> Result<Outcome> {
    let Diff { partners, changed, added } = &between.diff;
    let deleted_rows =
        changed.iter().zip(partners).filter(|&(&changed, &partner)| changed != 0 && partner == GONE).count();
    Ok(Outcome {
        updated_rows: ones(changed) - deleted_rows,
        deleted_rows,
        inserted_rows: added.len(),
        is_idempotent: case.is_idempotent(&case.patch, patched, between)?,
        rollback: None,
    })
}

pub fn of_rollback(case: &Case, before: &State, between: &Moment, undone: &World) -> Result<Restoration> {
    let after = case.moment(before, undone)?;
    let story = Story { fields: case.shown_columns(), before, between, after: &after };
    let (not_restored, collateral): (Vec<_>, Vec<_>) = Column::selected_rows(&after.diff.changed)
        .into_iter()
        .partition(|&row| between.diff.changed[row as usize] != 0);
    let (left_over, stray): (Vec<_>, Vec<_>) = story.additions().into_iter().partition(|&(row, _)| row != GONE);
    Ok(Restoration {
        restored_rows: ones(&between.diff.changed) - not_restored.len(),
        not_restored_rows: not_restored.len() + left_over.len(),
        collateral_rows: collateral.len() + stray.len(),
        is_idempotent: case.is_idempotent(&case.rollback, undone, &after)?,
        not_restored: story.histories(&not_restored, &left_over),
        collateral: story.histories(&collateral, &stray),
        late_row: Histories::default(),
    })
}

pub struct Story<'a> {
    pub fields: Vec<Field>,
    pub before: &'a State,
    pub between: &'a Moment,
    pub after: &'a Moment,
}

impl Story<'_> {
    /// The rows that are new in the end: the number of each between, or [`GONE`], and after.
    pub fn additions(&self) -> Vec<(u32, u32)> {
        let Moment { state, diff } = self.between;
        let mut earlier: Vec<_> = diff.added.iter().map(|&row| (state.origins[row as usize], row)).collect();
        earlier.arrange();
        let find = |&row: &u32| {
            let found = earlier.binary_search_by_key(&self.after.state.origins[row as usize], |&(origin, _)| origin);
            (found.map_or(GONE, |position| earlier[position].1), row)
        };
        self.after.diff.added.iter().map(find).collect()
    }

    /// Of the first few among some original rows and some [`additions`](Self::additions).
    pub fn histories(&self, originals: &[u32], additions: &[(u32, u32)]) -> Histories {
        let follow =
            |&row: &u32| (row, self.between.diff.partners[row as usize], self.after.diff.partners[row as usize]);
        let rows = originals.iter().map(follow).chain(additions.iter().map(|&(between, after)| (GONE, between, after)));
        let values = |state: &State, row: u32| (row != GONE).then(|| state.values(row as usize, &self.fields));
        let history = |(before, between, after)| History {
            before: values(self.before, before),
            between: values(&self.between.state, between),
            after: values(&self.after.state, after),
        };
        let columns = self.fields.iter().map(|field| field.name.to_string()).collect();
        Histories { columns, rows: rows.take(SHOWN_ROWS).map(history).collect() }
    }
}
