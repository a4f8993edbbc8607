//! IN and its sets.

use std::sync::Arc;

use data::cast::{Mode, cast};
use data::group::Grouper;
use data::{Block, Column, DataType, Result, Value, bail, not_modelled};

use super::comparison::{Operator, compare_numbers};
use super::constants::{convert, is_plain_number};
use super::kernel::in_layout_of;
use super::resolve::{is_only_null, without_low_cardinality};
use super::{Function, Kernel, Signature, function, map};
use crate::evaluate::{either, negated, with_nulls};
use crate::{Bound, Context, Node, Set};

const NAMES: &str = "in notIn globalIn globalNotIn nullIn notNullIn globalNullIn globalNotNullIn";

/// Comparing with each of so few numbers is faster than hashing.
const FEW_MEMBERS: usize = 4;

pub(super) const FUNCTIONS: &[Function] = &[function(NAMES, 2..=2, resolve).sees_nulls().prepared(prepare)];

pub fn is_named(name: &str) -> bool {
    NAMES.split(' ').any(|known| known == name)
}

fn matches_null(name: &str, context: &Context) -> bool {
    name.ends_with("ullIn") || context.settings.flag("transform_null_in")
}

fn is_negated(name: &str) -> bool {
    name.starts_with("not") || name.contains("Not")
}

fn key_types(left: &DataType) -> Vec<DataType> {
    match without_low_cardinality(left) {
        DataType::Tuple(tuple) if !tuple.elements.is_empty() => tuple.elements.clone(),
        other => vec![other],
    }
}

/// GLOBAL means nothing on one shard, and constants become a set.
fn prepare(name: &mut &'static str, arguments: &mut [Bound], context: &Context) -> Result<()> {
    let keeps_nulls = matches_null(name, context);
    *name = [["in", "notIn"], ["nullIn", "notNullIn"]][usize::from(keeps_nulls)][usize::from(is_negated(name))];
    if !matches!(arguments[1].node, Node::Set(_)) {
        arguments[1] = set_of_constant(&without_low_cardinality(&arguments[0].ty), &arguments[1], keeps_nulls)?;
    }
    Ok(())
}

/// How many arrays and tuples deep the type's first value lies.
fn depth(ty: &DataType) -> usize {
    match ty.base() {
        DataType::Array(item) => 1 + depth(item),
        DataType::Tuple(tuple) => 1 + tuple.elements.first().map_or(0, depth),
        _ => 0,
    }
}

fn set_of_constant(left: &DataType, right: &Bound, keeps_nulls: bool) -> Result<Bound> {
    let Some(value) = right.as_constant().filter(|value| *value != Value::Tuple(Vec::new())) else {
        bail!(UNSUPPORTED_METHOD, "The right side of IN must be constants, a subquery or a table");
    };
    let listed: Vec<(&Value, &DataType)> = match (&value, right.ty.base(), depth(&right.ty).checked_sub(depth(left))) {
        _ if is_only_null(left) => Vec::new(),
        (Value::Array(items), DataType::Array(item), Some(1)) => items.iter().map(|value| (value, &**item)).collect(),
        (Value::Tuple(elements), DataType::Tuple(tuple), Some(1)) => elements.iter().zip(&tuple.elements).collect(),
        (Value::Array(items), _, _) if items.is_empty() && !matches!(left, DataType::Array(_)) => Vec::new(),
        (Value::Null, ..) | (_, _, Some(0)) => vec![(&value, &right.ty)],
        _ => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "IN cannot look for {left} in {}", right.ty),
    };
    let mut members = Vec::with_capacity(listed.len());
    for (value, ty) in listed {
        if let (Value::Tuple(given), DataType::Tuple(wanted)) = (value, left)
            && given.len() != wanted.elements.len()
        {
            bail!(
                INCORRECT_ELEMENT_OF_SET,
                "A tuple in the set has {} elements, not {}",
                given.len(),
                wanted.elements.len()
            );
        }
        members.extend(convert(value, ty, left)?);
    }
    let members = Column::from_values(left, &members);
    Ok(distinct_set(left, split_keys(&members), keeps_nulls, false))
}

fn split_keys(column: &Column) -> Vec<Column> {
    match column {
        Column::Tuples { elements, .. } if !elements.is_empty() => elements.to_vec(),
        other => vec![other.clone()],
    }
}

/// The set of a subquery's rows.
pub fn set_of_rows(name: &str, left: &DataType, rows: &Block, context: &Context) -> Result<Bound> {
    let wanted = key_types(left);
    let (types, columns) = match &rows.fields[..] {
        [only] if matches!(left.base(), DataType::Tuple(_)) => (key_types(&only.ty), split_keys(&rows.columns[0])),
        fields => (fields.iter().map(|field| without_low_cardinality(&field.ty)).collect(), rows.columns.clone()),
    };
    if types.len() != wanted.len() {
        bail!(
            NUMBER_OF_COLUMNS_DOESNT_MATCH,
            "IN has {} columns on its left and {} on its right",
            wanted.len(),
            types.len()
        );
    }
    let mut fits = vec![1; rows.rows];
    let members = columns.iter().zip(types.iter().zip(&wanted));
    let members: Vec<Column> =
        members.map(|(column, (from, to))| convert_members(column, from, to, &mut fits)).collect::<Result<_>>()?;
    Ok(distinct_set(left, keep_rows(members, &fits), matches_null(name, context), true))
}

/// ClickHouse converts the left side to the set's type. Converting the set the other way, and keeping the members
/// that come back unchanged, is the same so long as no two values on the left become one.
fn convert_members(column: &Column, from: &DataType, to: &DataType, fits: &mut [u8]) -> Result<Column> {
    let (values, nulls) = column.split_nulls();
    if let Some(nulls) = nulls.filter(|_| !to.is_nullable()) {
        fits.iter_mut().zip(nulls.iter()).for_each(|(fits, null)| *fits &= null ^ 1);
    }
    let (set, left) = (from.base(), to.base());
    let converted = if set == left {
        values.clone()
    } else if *set == DataType::Nothing || *left == DataType::Nothing {
        fits.iter_mut().for_each(|fits| *fits &= u8::from(*set == DataType::Nothing));
        Column::defaults(left, column.len())
    } else if let (Some(names), DataType::String) = (left.enum_type(), set) {
        let codes: Vec<Option<i16>> = values.strings().iter().map(|name| names.code(name)).collect();
        fits.iter_mut().zip(&codes).enumerate().for_each(|(row, (fits, code))| {
            *fits &= u8::from(code.is_some() || nulls.is_some_and(|nulls| nulls[row] == 1));
        });
        in_layout_of(&map(&codes, |code| code.unwrap_or(names.0[0].1)), left)?
    } else if stays_distinct(left, set) {
        let mode = if left.can_be_nullable() { Mode::AccurateOrNull } else { Mode::Plain };
        let converted = cast(values, set, &left.nullable(), mode)?;
        let back = cast(&converted, &left.nullable(), &set.nullable(), mode)?;
        let (back, failed) = back.split_nulls();
        let (back, original) = ([back.clone()], [values.clone()]);
        for (row, fits) in fits.iter_mut().enumerate().filter(|(row, _)| nulls.is_none_or(|nulls| nulls[*row] == 0)) {
            let same = data::sort::compare_rows(&back, row, &original, row).is_eq();
            *fits &= u8::from(same && failed.is_none_or(|failed| failed[row] == 0));
        }
        converted.split_nulls().0.clone()
    } else {
        return Err(not_modelled!("IN between {left} and a subquery of {set}"));
    };
    let nulls = nulls.cloned().unwrap_or_else(|| vec![0; column.len()].into());
    Ok(if to.is_nullable() { Column::Nullable { nulls, values: converted.into() } } else { converted })
}

fn stays_distinct(left: &DataType, set: &DataType) -> bool {
    use DataType::*;
    match (left, set) {
        (_, Bool) => false,
        (Array(left), Array(set)) => left.is_integer() && set.is_integer(),
        (Decimal { scale: left, .. }, Decimal { scale: set, .. }) | (DateTime64(left, _), DateTime64(set, _)) => {
            left <= set
        }
        (Date, _) if set.is_temporal() => true,
        (Date32, DateTime64(..)) => true,
        (DateTime(_), DateTime(_) | DateTime64(..)) | (FixedString(_), String) => true,
        (_, String) => left.is_integer() || matches!(left, Date | Uuid),

        _ => is_plain_number(left) && is_plain_number(set),
    }
}

fn keep_rows(columns: Vec<Column>, mask: &[u8]) -> Vec<Column> {
    if !mask.contains(&0) {
        return columns;
    }
    let rows = Column::selected_rows(mask);
    columns.iter().map(|column| column.take(&rows)).collect()
}

fn distinct_set(left: &DataType, mut members: Vec<Column>, keeps_nulls: bool, from_subquery: bool) -> Bound {
    let nulls =
        members.iter().filter_map(|column| column.split_nulls().1.cloned()).reduce(|all, more| either(&all, &more));
    if let Some(nulls) = nulls.filter(|_| !keeps_nulls) {
        members = keep_rows(members, &negated(&nulls));
    }
    let mut table = Grouper::new(&key_types(left));
    table.assign(&members, members[0].len());
    Bound { ty: DataType::UInt8, node: Node::Set(Arc::new(Set { members: table.keys(), from_subquery, table })) }
}

fn resolve(call: &Signature) -> Result<Kernel> {
    let Node::Set(set) = &call.arguments[1].node else { unreachable!("the call has been prepared") };
    let left = &call.types[0];
    let gives_null = left.is_nullable() && !matches_null(call.name, call.context);
    if gives_null && is_only_null(left) {
        return Ok(Kernel::default_of(left.clone()));
    }
    let negation = u8::from(is_negated(call.name));
    let (set, count) = (set.clone(), set.members[0].len());
    let compares = left.base().is_integer() && left.is_nullable() == gives_null && (1..=FEW_MEMBERS).contains(&count);
    Kernel::new(if gives_null { DataType::UInt8.nullable() } else { DataType::UInt8 }, move |arguments| {
        let left = &arguments.columns[0];
        let (values, nulls) = if gives_null { left.split_nulls() } else { (left, None) };
        let found = if compares {
            let mut found = data::Buffer::from(vec![0u8]);
            for member in 0..count {
                let equal = compare_numbers(
                    Operator::Equals,
                    values,
                    &set.members[0].split_nulls().0.slice(member..member + 1),
                )?;
                found = either(&found, equal.numbers());
            }
            Column::U8(if negation == 1 { negated(&found) } else { found })
        } else {
            map(&set.table.find(&split_keys(left), left.len()), |group| u8::from(group != Grouper::ABSENT) ^ negation)
        };
        Ok(nulls.map_or_else(|| found.clone(), |nulls| with_nulls(&found, nulls)))
    })
}
