//! The checks that ClickHouse makes when a mutation is submitted.

use std::sync::Arc;

use data::{Code, Error, Field, Result, bail, error, not_modelled};
use expr::functions::find_nondeterministic;
use expr::{Bound, Context, Subqueries};
use sql::ast::{AlterCommand, DefaultKind, Element, Expr};

use super::command::{
    Binder, assignments_of, dependents, expressions_of, filter_of, is_boolean, is_never, materialized, scope_of,
};
use crate::table::names::{find_array_join, find_subquery, mentions};
use crate::table::{ROW_EXISTS, empties, has, if_modelled};
use crate::{Part, Schema};

/// The checks made when the mutation is submitted. A lightweight DELETE is an UPDATE of `_row_exists`.
pub fn validate(
    schema: &Schema,
    commands: &[AlterCommand],
    subqueries: &dyn Subqueries,
    context: &Context,
) -> Result<()> {
    let binder = Binder::new(schema, subqueries, context);
    for command in commands {
        if let Some(partition) = scope_of(command) {
            schema.partition_id(partition, context)?;
        }
        for expr in expressions_of(command) {
            check_expression(schema, expr, context)?;
        }
        match command {
            AlterCommand::Update { assignments, .. } => {
                materialized(schema)
                    .try_for_each(|(_, expr)| if_modelled(binder.bind(expr)).map(drop).map_err(Error::unplaced))?;
                check_targets(schema, assignments)?;
            }
            AlterCommand::Materialize { element, name, .. } => check_materialize(schema, *element, name)?,
            AlterCommand::MaterializeTtl { .. } if schema.ttls.is_empty() => {
                bail!(INCORRECT_QUERY, "Cannot MATERIALIZE TTL as there is no TTL set for the table")
            }
            _ => {}
        }
        let Some(filter) = filter_of(command) else { continue };
        let bound = binder.bind(filter)?;
        check_filter(command, &bound).map_err(|error| error.at(filter.span))?;
        schema.refuse_null_condition(&bound)?;
        if let [AlterCommand::Delete { .. }] = commands {
            schema.refuse_miscount(&bound)?;
        }
        let is_negation = filter.arguments_of("not").is_some();
        let hides_rows = assignments_of(command).iter().any(|(name, _)| name == ROW_EXISTS);
        if hides_rows && is_negation && bound.as_constant() == Some(true.into()) {
            return Err(
                not_modelled!("DELETE with a NOT that is always true, on which ClickHouse may fail").at(filter.span)
            );
        }
        for assignment @ (name, value) in assignments_of(command) {
            match is_never(&bound) {
                true => drop((binder.target(name)?, binder.bind(value)?)),
                false => drop(binder.assignment(assignment)?),
            }
        }
    }
    Ok(())
}

fn check_expression(schema: &Schema, expr: &Expr, context: &Context) -> Result<()> {
    if let Some(call) = find_array_join(expr) {
        return Err(not_modelled!("arrayJoin in a mutation").at(call.span));
    }
    if !schema.replicated || context.settings.flag("allow_nondeterministic_mutations") {
        return Ok(());
    }
    match find_subquery(expr).or_else(|| find_nondeterministic(expr)) {
        Some(culprit) => Err(error!(
            BAD_ARGUMENTS,
            "A mutation of a replicated table must be deterministic, and {culprit} may differ between replicas. \
             See allow_nondeterministic_mutations"
        )
        .at(culprit.span)),
        None => Ok(()),
    }
}

/// A DELETE whose predicate is a wider number is accepted here, and fails when it runs.
fn check_filter(command: &AlterCommand, filter: &Bound) -> Result<()> {
    let is_number = filter.ty.base().is_integer() || filter.ty.base().is_float();
    let code = match command {
        _ if is_boolean(filter) || is_number && scope_of(command).is_some() => return Ok(()),
        AlterCommand::Update { .. } => Code::ILLEGAL_TYPE_OF_ARGUMENT,
        _ if !is_number => Code::BAD_ARGUMENTS,
        _ if filter.as_constant().is_some() => Code::ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER,
        _ => return Ok(()),
    };
    Err(Error::new(code, format_args!("A mutation's predicate must be UInt8, but it is {}", filter.ty)))
}

fn check_targets(schema: &Schema, assignments: &[(String, Expr)]) -> Result<()> {
    let is_key =
        |name: &str| schema.is_key_column(name) || [schema.rule.sign(), schema.rule.version()].contains(&Some(name));
    for (position, assignment @ (name, _)) in assignments.iter().enumerate() {
        if assignments[..position].iter().any(|(earlier, _)| earlier == name) {
            bail!(MULTIPLE_ASSIGNMENTS_TO_COLUMN, "Multiple assignments in the single statement to column `{name}`");
        }
        schema.refuse_keyed_element(name)?;
        if is_key(name) {
            bail!(CANNOT_UPDATE_COLUMN, "Cannot UPDATE key column `{name}`");
        }
        if let Some((DefaultKind::Materialized, _)) = schema.columns.default_of(name) {
            bail!(CANNOT_UPDATE_COLUMN, "Cannot UPDATE materialized column `{name}`");
        }
        if let Some(key) = dependents(schema, std::slice::from_ref(assignment)).iter().find(|field| is_key(&field.name))
        {
            bail!(
                CANNOT_UPDATE_COLUMN,
                "Updated column `{name}` affects MATERIALIZED column `{}`, a key column",
                key.name
            );
        }
        let is_virtual = crate::read::virtual_columns(schema).iter().any(|field| *field.name == **name);
        if is_virtual && name != ROW_EXISTS && schema.columns.stored_field(name).is_none() {
            bail!(NOT_IMPLEMENTED, "Update is not supported for virtual column `{name}`");
        }
    }
    Ok(())
}

fn check_materialize(schema: &Schema, element: Element, name: &str) -> Result<()> {
    match (element, has(&schema.definition, element, name)) {
        (Element::Column, false) => bail!(NO_SUCH_COLUMN_IN_TABLE, "There is no column {name} in table"),
        (Element::Column, true) if schema.sorting_key.reads(name) => {
            bail!(CANNOT_UPDATE_COLUMN, "Refused to materialize column `{name}` because it's in the sort key")
        }
        (Element::Column, true) if schema.columns.default_of(name).is_none() => {
            bail!(BAD_ARGUMENTS, "Cannot materialize column `{name}` because it doesn't have default expression")
        }
        (Element::Column, true) if schema.columns.stored_field(name).is_none() => {
            bail!(UNKNOWN_IDENTIFIER, "Cannot materialize column `{name}`: it is not stored")
        }
        (Element::Column, true) if schema.partition_key.reads(name) => {
            Err(not_modelled!("MATERIALIZE COLUMN of a column in the partition key"))
        }
        (Element::Index, false) => bail!(BAD_ARGUMENTS, "Unknown index: {name}"),
        (_, false) => bail!(NO_SUCH_PROJECTION_IN_TABLE, "There is no projection {name} in table"),
        _ => Ok(()),
    }
}

/// Refuses an ALTER that would leave one of the parts with no column.
pub fn check_against_parts(commands: &[AlterCommand], parts: &[Arc<Part>]) -> Result<()> {
    let is_emptied = |field: &Field| commands.iter().any(|command| empties(command, &field.name));
    match parts.iter().find(|part| part.rows() > 0 && part.data.fields.iter().all(is_emptied)) {
        Some(part) => bail!(BAD_ARGUMENTS, "All columns in part {} would be removed from disk", part.name),
        None => Ok(()),
    }
}

/// Refuses an ALTER that drops something which the commands of an unfinished mutation still need.
pub fn check_against_pending(commands: &[AlterCommand], pending: &[AlterCommand]) -> Result<()> {
    for command in commands {
        let (AlterCommand::Drop { element, name, .. } | AlterCommand::Clear { element, name, .. }) = command else {
            continue;
        };
        let needs = |waiting: &AlterCommand| match waiting {
            AlterCommand::Materialize { element: kind, name: target, .. } => kind == element && target == name,
            _ if *element != Element::Column => false,
            AlterCommand::ModifyColumn { column, .. } => column.name == *name,
            _ => {
                assignments_of(waiting).iter().any(|(target, _)| target == name)
                    || expressions_of(waiting).any(|expr| mentions(expr, name))
            }
        };
        if let Some(waiting) = pending.iter().find(|waiting| needs(waiting)) {
            bail!(BAD_ARGUMENTS, "Cannot drop {name}: the mutation `{waiting}` needs it. Wait for it, or KILL it");
        }
    }
    Ok(())
}
