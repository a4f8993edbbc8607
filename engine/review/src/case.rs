//! One request against one world: the table that it is about, and its four inputs.

use std::sync::Arc;

use cluster::{Table, TableId, TableKind, World};
use data::{DataType, Field, error, not_modelled};
use expr::{Bound, ColumnScope, Context};
use query::Executor;
use report::{Input, Request};
use sql::ast::{Expr, Literal, Partition};
use storage::{Key, Schema};

use crate::script::{Edit, Script};
use crate::state::State;
use crate::{Result, problem};

/// The search makes thousands of values of each column.
const WIDEST_TEXT: usize = 4096;

pub struct Case {
    pub world: World,
    pub table: TableId,
    pub schema: Arc<Schema>,
    pub context: Context,
    pub patch: Script,
    pub rollback: Script,
    pub intent: Script,
    pub assume: Script,
    /// The table had no rows of its own.
    pub generated: bool,
}

impl Case {
    pub fn parse(world: &World, request: &Request) -> Result<Case> {
        let parse = |input| Script::parse(request, input, world);
        let (mut patch, mut rollback) = (parse(Input::Patch)?, parse(Input::Rollback)?);
        let (intent, assume) = (parse(Input::Intent)?, parse(Input::Assume)?);
        let (table, schema) = choose_table(world, request.table.trim(), &patch)?;
        patch.find_edits(&table);
        rollback.find_edits(&table);
        let context = world.context(world.connection().replica);
        Ok(Case { world: world.clone(), table, schema, context, patch, rollback, intent, assume, generated: false })
    }

    /// Checks the predicates too, and generates rows if the table has none.
    pub fn with_rows(world: &World, request: &Request) -> Result<Case> {
        let mut case = Case::parse(world, request)?;
        if case.patch.predicate().is_none() && case.patch.statements.iter().all(|statement| statement.is_passive()) {
            let error = error!(BAD_ARGUMENTS, "Give a predicate, or statements that change a table");
            return Err(case.patch.problem(0, error));
        }
        if case.patch.predicate().is_some() && !case.rollback.statements.is_empty() {
            let error = error!(BAD_ARGUMENTS, "A rollback needs a patch that changes rows, and this is a predicate");
            return Err(case.patch.problem(0, error));
        }
        for script in [&case.patch, &case.intent, &case.assume] {
            if let Some(predicate) = script.predicate() {
                let checked = case.bind(predicate).and_then(|bound| bound.matches(&data::Block::default()));
                checked.map_err(|error| script.problem(0, error))?;
            }
        }
        if let Some(field) = case.schema.columns.stored.iter().find(|field| is_too_wide(&field.ty)) {
            let error = not_modelled!("a review of {}, whose FixedString has over {WIDEST_TEXT} bytes", field.name);
            return Err(problem(Input::Setup, error));
        }
        if case.state(world)?.count() == 0 {
            let rows = crate::search::generate_rows(&case).map_err(|error| problem(Input::Patch, error))?;
            case.world = world.with_rows(&case.table, rows).map_err(|error| problem(Input::Setup, error.unplaced()))?;
            case.generated = true;
        }
        Ok(case)
    }

    pub fn state(&self, world: &World) -> Result<State> {
        State::read(world, &self.table).map_err(|error| problem(Input::Setup, error.unplaced()))
    }

    /// Types an expression over the table as it is before the patch.
    pub fn bind(&self, expr: &Expr) -> data::Result<Bound> {
        let catalog = self.world.snapshot(self.world.connection().replica);
        let executor = Executor::new(&catalog, &self.context);
        let columns = [self.schema.columns.stored.clone(), storage::read::virtual_columns(&self.schema)].concat();
        let aliases = &self.schema.columns.aliases;
        let mut scope = ColumnScope { context: &self.context, columns: &columns, aliases, subqueries: Some(&executor) };
        expr::bind(expr, &mut scope)
    }

    /// As SQL needs it, without the database if that is `default`.
    pub fn table_name(&self) -> String {
        let is_plain = self.table.database == "default" && self.context.database == "default";
        if is_plain { data::text::identifier(&self.table.name) } else { self.table.to_string() }
    }

    /// The columns that an INSERT can give as literals.
    pub fn writable_columns(&self) -> Vec<Field> {
        let is_writable = |field: &&Field| !matches!(field.ty.base(), DataType::Aggregate(_));
        self.schema.columns.ordinary.iter().filter(is_writable).cloned().collect()
    }

    pub fn is_partitioned(&self) -> bool {
        !self.schema.partition_key.bound.is_empty()
    }

    /// The ids that IN PARTITION names, without any that the engine refuses.
    pub fn partition_ids(&self, edit: &Edit) -> Vec<String> {
        let id = |partition| self.schema.partition_id(partition, &self.context).ok();
        edit.partitions.iter().filter_map(id).collect()
    }

    /// The partition as a predicate on the key's expressions, unless its id is a hash.
    pub fn partition_test(&self, partition: &Partition) -> Option<Expr> {
        let key = &self.schema.partition_key;
        let values = match partition {
            Partition::Value(value) => Key::elements(value).to_vec(),
            Partition::Id(_) if key.bound.is_empty() => Vec::new(),
            Partition::Id(id) => {
                id.split('-').map(|piece| Some(Literal::UInt(piece.parse().ok()?).into())).collect::<Option<_>>()?
            }
            Partition::All | Partition::Part(_) => return None,
        };
        let test = |((written, bound), value): ((&Expr, &Bound), Expr)| {
            // A Date's id is its YYYYMMDD.
            let is_date_id = matches!(partition, Partition::Id(_)) && bound.ty == DataType::Date;
            let left = if is_date_id { Expr::call("toYYYYMMDD", vec![written.clone()]) } else { written.clone() };
            Expr::call("equals", vec![left, value])
        };
        let is_complete = values.len() == key.bound.len();
        is_complete.then(|| all_of(key.written.iter().zip(&key.bound).zip(values).map(test).collect()))
    }

    pub fn edits(&self) -> impl Iterator<Item = (&Script, &Edit)> {
        [&self.patch, &self.rollback].into_iter().flat_map(|script| script.edits.iter().map(move |edit| (script, edit)))
    }

    /// The columns worth showing: all of a narrow table; otherwise the keys' and those that the request mentions.
    pub fn shown_columns(&self) -> Vec<Field> {
        let columns = &self.schema.columns;
        let edits = || self.edits().map(|(_, edit)| edit).chain(&self.intent.edits).chain(&self.assume.edits);
        let read: Vec<_> = edits().flat_map(Edit::expressions).flat_map(|expr| columns.read_by(expr)).collect();
        let is_assigned = |field: &Field| edits().flat_map(Edit::assignments).any(|(name, _)| **name == *field.name);
        let is_shown = |field: &&Field| {
            columns.stored.len() <= 8
                || self.schema.is_key_column(&field.name)
                || read.contains(field)
                || is_assigned(field)
        };
        columns.stored.iter().filter(is_shown).cloned().collect()
    }
}

fn is_too_wide(ty: &DataType) -> bool {
    match ty.base() {
        DataType::FixedString(length) => *length > WIDEST_TEXT,
        DataType::Tuple(tuple) => tuple.elements.iter().any(is_too_wide),
        other => other.item().is_some_and(|item| is_too_wide(&item)),
    }
}

pub fn all_of(operands: Vec<Expr>) -> Expr {
    chain("and", 1, operands)
}

pub fn any_of(operands: Vec<Expr>) -> Expr {
    chain("or", 0, operands)
}

fn chain(function: &str, of_none: u64, mut operands: Vec<Expr>) -> Expr {
    match operands.len() {
        0 => Literal::UInt(of_none).into(),
        1 => operands.remove(0),
        _ => Expr::call(function, operands),
    }
}

/// Of the tables that the patch writes, the oldest that it does more than insert into and that no view feeds: the
/// others are copies, lists of ids and aggregates. For a predicate, the oldest that has its columns.
fn choose_table(world: &World, named: &str, patch: &Script) -> Result<(TableId, Arc<Schema>)> {
    let is_fed = |id: &TableId| {
        world.tables().any(|(_, view)| matches!(&view.kind, TableKind::MaterializedView { target, .. } if target == id))
    };
    let rank = |(id, table): &(&TableId, &Table)| {
        let writers = || patch.statements.iter().filter(|statement| statement.writes(id));
        let columns_read = patch.predicate().map_or(0, |predicate| table.columns().read_by(predicate).len());
        let only_inserted = writers().all(|statement| statement.is_insert());
        (writers().next().is_none(), std::cmp::Reverse(columns_read), is_fed(id), only_inserted, table.serial)
    };
    let is_named = |id: &TableId| named.is_empty() || named == id.name || named == id.to_string();
    let chosen = world.tables().filter(|(id, table)| table.merge_tree().is_some() && is_named(id)).min_by_key(rank);
    chosen.and_then(|(id, table)| Some((id.clone(), table.merge_tree()?.schema.clone()))).ok_or_else(|| {
        let wanted = if named.is_empty() { "table of the MergeTree family" } else { named };
        problem(Input::Setup, error!(UNKNOWN_TABLE, "The setup has no {wanted}. Paste what SHOW CREATE TABLE prints"))
    })
}
