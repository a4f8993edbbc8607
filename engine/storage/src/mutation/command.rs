//! The pieces of a mutation's commands, and their typing.

use data::{Block, DataType, Field, Result, error};
use expr::{Bound, ColumnScope, Context, Subqueries};
use sql::ast::{AlterCommand, DefaultKind, Expr, Partition};

use crate::table::{ROW_EXISTS, bind_row_expression};
use crate::{Schema, read};

pub fn row_exists() -> Field {
    Field::new(ROW_EXISTS, DataType::UInt8)
}

/// The partition that IN PARTITION names.
pub fn scope_of(command: &AlterCommand) -> Option<&Partition> {
    use AlterCommand::*;
    match command {
        Update { partition, .. }
        | Delete { partition, .. }
        | Materialize { partition, .. }
        | MaterializeTtl { partition }
        | ApplyDeletedMask { partition }
        | Clear { partition, .. } => partition.as_ref(),
        _ => None,
    }
}

pub fn filter_of(command: &AlterCommand) -> Option<&Expr> {
    match command {
        AlterCommand::Update { filter, .. } | AlterCommand::Delete { filter, .. } => Some(filter),
        _ => None,
    }
}

pub fn assignments_of(command: &AlterCommand) -> &[(String, Expr)] {
    if let AlterCommand::Update { assignments, .. } = command { assignments } else { &[] }
}

/// The command's new values and its predicate.
pub fn expressions_of(command: &AlterCommand) -> impl Iterator<Item = &Expr> {
    assignments_of(command).iter().map(|(_, value)| value).chain(filter_of(command))
}

/// The MATERIALIZED columns that read an assigned column directly. ClickHouse does not follow a chain of them.
pub fn dependents<'a>(schema: &'a Schema, assignments: &[(String, Expr)]) -> Vec<&'a Field> {
    let is_assigned = |input: &&Field| assignments.iter().any(|(name, _)| **name == *input.name);
    let depends = |field: &&Field| match schema.columns.default_of(&field.name) {
        Some((DefaultKind::Materialized, expr)) => schema.columns.read_by(expr).iter().any(is_assigned),
        _ => false,
    };
    schema.columns.stored.iter().filter(depends).collect()
}

pub struct Binder<'a> {
    schema: &'a Schema,
    /// The stored columns and the virtual ones.
    fields: Vec<Field>,
    subqueries: &'a dyn Subqueries,
    context: &'a Context,
}

impl<'a> Binder<'a> {
    pub fn new(schema: &'a Schema, subqueries: &'a dyn Subqueries, context: &'a Context) -> Self {
        let mut fields = schema.columns.stored.clone();
        for field in read::virtual_columns(schema).into_iter().chain([row_exists()]) {
            if fields.iter().all(|known| known.name != field.name) {
                fields.push(field);
            }
        }
        Self { schema, fields, subqueries, context }
    }

    fn bind(&self, expr: &Expr) -> Result<Bound> {
        let Self { schema, fields, subqueries, context } = self;
        let aliases = &schema.columns.aliases;
        bind_row_expression(expr, &mut ColumnScope { context, columns: fields, aliases, subqueries: Some(*subqueries) })
    }

    pub fn filter(&self, expr: &Expr) -> Result<Bound> {
        let filter = self.bind(expr)?;
        filter.matches(&Block::empty(filter.columns())).map_err(|error| error.at(expr.span))?;
        Ok(filter)
    }

    /// The column, and its new value in the column's type.
    pub fn assignment(&self, (name, value): &(String, Expr)) -> Result<(Field, Bound)> {
        let field = self.schema.columns.stored_field(name).cloned().or((name == ROW_EXISTS).then(row_exists));
        let field = field.ok_or_else(|| error!(NO_SUCH_COLUMN_IN_TABLE, "There is no column `{name}` in table"))?;
        let value = self.bind(value)?.cast(&field.ty).map_err(|error| error.at(value.span))?;
        Ok((field, value))
    }
}
