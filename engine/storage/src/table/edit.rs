//! ALTER as an edit of the definition. Whether the result is a valid table is checked when it is built.

use data::{Error, Result, bail, error, not_modelled};
use sql::ast::{
    AlterCommand, ColumnDefinition, ColumnProperty, Definition, Element, Expr, ExprKind, Position, TtlAction,
};

use super::names::{as_name, for_each_name, is_within, mentions, nested_prefix};

/// The part of ALTER that is the same for every engine: it only edits the definition.
pub fn edit_definition(definition: &mut Definition, command: &AlterCommand) -> Result<()> {
    if !applies(definition, command)? {
        return Ok(());
    }
    match command {
        AlterCommand::AddColumn { column, position, .. } => {
            if column.ty.is_none() {
                bail!(BAD_ARGUMENTS, "Data type have to be specified for column {} to add", column.name);
            }
            let place = column_place(definition, position.as_ref())?;
            definition.columns.insert(place, column.clone());
        }
        AlterCommand::AddIndex { index, position, .. } => {
            let place = match position {
                None => definition.indexes.len(),
                Some(Position::First) => 0,
                Some(Position::After(name)) => {
                    let found = definition.indexes.iter().position(|index| index.name == *name);
                    found.ok_or_else(|| missing(definition, Element::Index, name))? + 1
                }
            };
            definition.indexes.insert(place, index.clone());
        }
        AlterCommand::AddProjection { projection, .. } => definition.projections.push(projection.clone()),
        AlterCommand::AddConstraint { constraint, .. } => definition.constraints.push(constraint.clone()),
        AlterCommand::Drop { element: Element::Column, name, .. } => drop_column(definition, name)?,
        AlterCommand::Drop { element: Element::Index, name, .. } => definition.indexes.retain(|it| it.name != *name),
        AlterCommand::Drop { element: Element::Projection, name, .. } => {
            definition.projections.retain(|it| it.name != *name);
        }
        AlterCommand::Drop { element: Element::Constraint, name, .. } => {
            definition.constraints.retain(|it| it.name != *name);
        }
        AlterCommand::ModifyColumn { column, position, .. } => modify_column(definition, column, position.as_ref())?,
        AlterCommand::RemoveColumnProperty { name, property, .. } => {
            let position = column_position(definition, name)?;
            let column = &mut definition.columns[position];
            let removed = match property {
                ColumnProperty::Default(kind) => column.default.take_if(|(found, _)| found == kind).is_some(),
                ColumnProperty::Comment => column.comment.take().is_some(),
                ColumnProperty::Codec => !std::mem::take(&mut column.codecs).is_empty(),
                ColumnProperty::Ttl => column.ttl.take().is_some(),
            };
            if !removed {
                bail!(BAD_ARGUMENTS, "Column {name} does not have that property, so it cannot be removed");
            }
        }
        AlterCommand::RenameColumn { from, to, .. } => rename_column(definition, from, to)?,
        AlterCommand::ModifyOrderBy(key) => {
            // The primary index stays as it is, so the old sorting key becomes the explicit primary key.
            let old = definition.order_by.replace(key.clone());
            definition.primary_key = definition.primary_key.take().or(old);
        }
        AlterCommand::ModifySampleBy(key) => {
            if key.is_none() && definition.sample_by.is_none() {
                bail!(BAD_ARGUMENTS, "Table doesn't have SAMPLE BY, cannot remove");
            }
            definition.sample_by = key.clone();
        }
        AlterCommand::ModifyTtl(rules) => {
            if rules.is_empty() && definition.ttl.is_empty() {
                bail!(BAD_ARGUMENTS, "Table doesn't have any table TTL expression, cannot remove");
            }
            definition.ttl = rules.clone();
        }
        AlterCommand::ModifySettings(changes) => {
            for change in changes {
                match definition.settings.iter_mut().find(|setting| setting.name == change.name) {
                    Some(setting) => *setting = change.clone(),
                    None => definition.settings.push(change.clone()),
                }
            }
            definition.settings.retain(|setting| setting.value.is_some());
        }
        AlterCommand::ModifyComment(comment) => definition.comment = Some(comment.clone()).filter(|it| !it.is_empty()),
        _ => {}
    }
    Ok(())
}

/// False if IF EXISTS or IF NOT EXISTS makes the command do nothing; an error if it would have needed them.
pub(crate) fn applies(definition: &Definition, command: &AlterCommand) -> Result<bool> {
    use AlterCommand::*;
    let (element, name, wanted, lenient) = match command {
        AddColumn { column, if_not_exists, .. } => (Element::Column, &column.name, false, if_not_exists),
        AddIndex { index, if_not_exists, .. } => (Element::Index, &index.name, false, if_not_exists),
        AddProjection { projection, if_not_exists } => (Element::Projection, &projection.name, false, if_not_exists),
        AddConstraint { constraint, if_not_exists } => (Element::Constraint, &constraint.name, false, if_not_exists),
        Drop { element, name, if_exists } | Clear { element: element @ Element::Column, name, if_exists, .. } => {
            (*element, name, true, if_exists)
        }
        ModifyColumn { column: ColumnDefinition { name, .. }, if_exists, .. }
        | RemoveColumnProperty { name, if_exists, .. }
        | RenameColumn { from: name, if_exists, .. } => (Element::Column, name, true, if_exists),
        _ => return Ok(true),
    };
    match (has(definition, element, name) == wanted, lenient, element) {
        (true, ..) => Ok(true),
        (_, true, _) => Ok(false),
        _ if wanted => Err(missing(definition, element, name)),
        (.., Element::Column) => bail!(DUPLICATE_COLUMN, "Cannot add column {name}: it already exists"),
        (.., Element::Projection) => bail!(ILLEGAL_PROJECTION, "Cannot add projection {name}: it already exists"),
        _ => bail!(ILLEGAL_COLUMN, "Cannot add {name}: the name is taken"),
    }
}

pub(super) fn names_of(definition: &Definition, element: Element) -> Vec<&str> {
    match element {
        Element::Column => definition.columns.iter().map(|it| &*it.name).collect(),
        Element::Index => definition.indexes.iter().map(|it| &*it.name).collect(),
        Element::Projection => definition.projections.iter().map(|it| &*it.name).collect(),
        Element::Constraint => definition.constraints.iter().map(|it| &*it.name).collect(),
    }
}

/// The name of a Nested structure counts as a column's.
pub(crate) fn has(definition: &Definition, element: Element, name: &str) -> bool {
    names_of(definition, element).iter().any(|&it| it == name || element == Element::Column && is_within(it, name))
}

fn missing(definition: &Definition, element: Element, name: &str) -> Error {
    let hint = sql::names::hint(name, names_of(definition, element));
    match element {
        Element::Column => error!(NOT_FOUND_COLUMN_IN_BLOCK, "Wrong column name. Cannot find column {name}{hint}"),
        Element::Index => error!(BAD_ARGUMENTS, "Wrong index name. Cannot find index {name}{hint}"),
        Element::Projection => error!(NO_SUCH_PROJECTION_IN_TABLE, "There is no projection {name} in table{hint}"),
        Element::Constraint => error!(BAD_ARGUMENTS, "Wrong constraint name. Cannot find constraint {name}{hint}"),
    }
}

fn column_position(definition: &Definition, name: &str) -> Result<usize> {
    let found = definition.columns.iter().position(|column| column.name == name);
    found.ok_or_else(|| missing(definition, Element::Column, name))
}

fn column_place(definition: &Definition, position: Option<&Position>) -> Result<usize> {
    match position {
        None => Ok(definition.columns.len()),
        Some(Position::First) => Ok(0),
        Some(Position::After(name)) => {
            let last = || definition.columns.iter().rposition(|column| is_within(&column.name, name));
            let found = column_position(definition, name).ok().or_else(last);
            Ok(found.ok_or_else(|| error!(NO_SUCH_COLUMN_IN_TABLE, "Cannot find column {name} to insert after"))? + 1)
        }
    }
}

fn drop_column(definition: &mut Definition, name: &str) -> Result<()> {
    let exact = column_position(definition, name).is_ok();
    definition.columns.retain(|column| if exact { column.name != name } else { !is_within(&column.name, name) });
    let depends = |column: &&ColumnDefinition| column.default.as_ref().is_some_and(|(_, expr)| mentions(expr, name));
    match definition.columns.iter().find(depends) {
        Some(column) => {
            bail!(ILLEGAL_COLUMN, "Cannot drop column {name}, because column {} depends on it", column.name)
        }
        None => Ok(()),
    }
}

fn modify_column(definition: &mut Definition, change: &ColumnDefinition, position: Option<&Position>) -> Result<()> {
    if change.ty.as_ref().is_some_and(|ty| ty.name == "Nested") {
        return Err(not_modelled!("MODIFY COLUMN to a Nested type"));
    }
    let mut place = column_position(definition, &change.name)?;
    let (old, change) = (definition.columns.remove(place), change.clone());
    if position.is_some_and(|position| *position != Position::After(old.name.clone())) {
        place = column_place(definition, position)?;
    }
    let column = ColumnDefinition {
        name: old.name,
        ty: change.ty.or(old.ty),
        default: change.default.or(old.default),
        comment: change.comment.or(old.comment).filter(|comment| !comment.is_empty()),
        codecs: if change.codecs.is_empty() { old.codecs } else { change.codecs },
        ttl: change.ttl.or(old.ttl),
        settings: if change.settings.is_empty() { old.settings } else { change.settings },
    };
    definition.columns.insert(place, column);
    Ok(())
}

fn rename_column(definition: &mut Definition, from: &str, to: &str) -> Result<()> {
    let Ok(position) = column_position(definition, from) else {
        bail!(NOT_IMPLEMENTED, "Cannot rename whole Nested struct");
    };
    if column_position(definition, to).is_ok() {
        bail!(DUPLICATE_COLUMN, "Cannot rename to {to}: column with this name already exists");
    }
    if nested_prefix(from) != nested_prefix(to) {
        bail!(BAD_ARGUMENTS, "Cannot rename column {from} into or out of a Nested structure");
    }
    definition.columns[position].name = to.into();

    let mut expressions: Vec<&mut Expr> = Vec::new();
    for column in &mut definition.columns {
        expressions.extend(column.default.iter_mut().map(|(_, expr)| expr).chain(&mut column.ttl));
    }
    expressions.extend(definition.indexes.iter_mut().map(|index| &mut index.expr));
    expressions.extend(definition.constraints.iter_mut().map(|constraint| &mut constraint.expr));
    for rule in &mut definition.ttl {
        expressions.push(&mut rule.expr);
        if let TtlAction::Delete { filter } = &mut rule.action {
            expressions.extend(filter);
        }
    }
    for expr in expressions {
        for_each_name(expr, &mut |name| {
            if as_name(name).as_deref() == Some(from) {
                name.kind = ExprKind::Name(vec![to.into()]);
            }
        });
    }
    Ok(())
}
