//! The pieces of a mutation's commands, and their typing.

use data::{Block, DataType, Field, Result, bail, error};
use expr::{Bound, ColumnScope, Context, Scope, Subqueries};
use sql::ast::{AlterCommand, DefaultKind, Expr, Literal, Partition, Query, With};

use crate::table::names::{is_within, mentions, with_aliases};
use crate::table::{ROW_EXISTS, bind_row_expression};
use crate::{Schema, read};

pub fn row_exists() -> Field {
    Field::new(ROW_EXISTS, DataType::UInt8)
}

/// The command that a lightweight DELETE comes to.
pub fn masking(partition: Option<&Partition>, filter: &Expr) -> AlterCommand {
    let assignments = vec![(ROW_EXISTS.into(), Literal::UInt(0).into())];
    AlterCommand::Update { assignments, partition: partition.cloned(), filter: filter.clone() }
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

pub fn materialized(schema: &Schema) -> impl Iterator<Item = (&Field, &Expr)> {
    schema.columns.stored.iter().filter_map(|field| match schema.columns.default_of(&field.name) {
        Some((DefaultKind::Materialized, expr)) => Some((field, expr)),
        _ => None,
    })
}

/// The MATERIALIZED columns that read an assigned column directly.
pub fn dependents<'a>(schema: &'a Schema, assignments: &[(String, Expr)]) -> Vec<&'a Field> {
    let depends = |(_, expr): &(_, &Expr)| assignments.iter().any(|(name, _)| mentions(expr, name));
    materialized(schema).filter(depends).map(|(field, _)| field).collect()
}

/// Once one MATERIALIZED column must follow an update, ClickHouse 25.8 computes them all again, for every row of the
/// part and all at once: so one that reads another sees the other's old value.
pub fn recomputed<'a>(schema: &'a Schema, assignments: &[(String, Expr)]) -> Vec<&'a Field> {
    let any = !dependents(schema, assignments).is_empty();
    materialized(schema).filter(|_| any).map(|(field, _)| field).collect()
}

pub fn is_boolean(filter: &Bound) -> bool {
    matches!(filter.ty.base(), DataType::UInt8 | DataType::Bool | DataType::Nothing)
}

/// ClickHouse folds such a predicate away, and with it the conversion of the new values.
pub fn is_never(filter: &Bound) -> bool {
    filter.as_constant() == Some(false.into())
}

/// In a mutation, a column's name cannot start with its table's.
struct Unqualified<'a>(ColumnScope<'a>);

impl Scope for Unqualified<'_> {
    fn context(&self) -> &Context {
        self.0.context
    }

    fn name(&mut self, path: &[String]) -> Result<Bound> {
        let (bound, name) = (self.0.name(path)?, path.join("."));
        if !self.0.columns.iter().any(|field| is_within(&name, &field.name)) {
            bail!(UNKNOWN_IDENTIFIER, "Unknown column {name}: in a mutation, write it without the table's name");
        }
        Ok(bound)
    }

    fn subquery(&mut self, query: &Query) -> Result<Block> {
        if matches!(query, Query::Select(select) if select.with.iter().any(|with| matches!(with, With::Query(..)))) {
            return Err(data::not_modelled!("a named subquery in a mutation, which ClickHouse takes for a table"));
        }
        self.0.subquery(query)
    }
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

    /// A mutation does not know the ALIAS columns.
    pub fn bind(&self, expr: &Expr) -> Result<Bound> {
        let scope = ColumnScope::new(self.context, &self.fields);
        let mut aliased = Vec::new();
        expr.walk(&mut |node| aliased.extend(node.alias.is_some().then_some(node)));
        bind_row_expression(
            &with_aliases(expr, &aliased),
            &mut Unqualified(ColumnScope { subqueries: Some(self.subqueries), ..scope }),
        )
    }

    pub fn target(&self, name: &str) -> Result<Field> {
        let field = self.schema.columns.stored_field(name).cloned().or((name == ROW_EXISTS).then(row_exists));
        field.ok_or_else(|| error!(NO_SUCH_COLUMN_IN_TABLE, "There is no column `{name}` in table"))
    }

    /// The column, and its new value in the column's type.
    pub fn assignment(&self, (name, value): &(String, Expr)) -> Result<(Field, Bound)> {
        let field = self.target(name)?;
        let value = self.bind(value)?.cast(&field.ty).map_err(|error| error.at(value.span))?;
        Ok((field, value))
    }
}
