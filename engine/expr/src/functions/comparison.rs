//! The six comparisons, exact across types.

use std::cmp::Ordering;

use data::cast::{Mode, cast, unpadded};
use data::mask::{self, Relation};
use data::sort::{common_prefix, compare_bytes, compare_rows};
use data::supertype::least_supertype;
use data::{Column, DataType, Result, Strings, bail, error, not_modelled};

use super::constants::{convert, exactly, is_enum, is_plain_number};
use super::decimal::{rescale, scale_of, width};
use super::kernel::{layout_type, raw_type};
use super::resolve::is_only_null;
use super::{Function, Kernel, Signature, function, numbers_as, zip};
use crate::{Bound, Context, Node};

const NAMES: &str = "equals notEquals less greater lessOrEquals greaterOrEquals";
pub(super) const FUNCTIONS: &[Function] = &[function(NAMES, 2..=2, resolve).prepared(parse_strings)];

pub fn is_comparison(name: &str) -> bool {
    NAMES.split(' ').any(|comparison| comparison == name)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Equals,
    NotEquals,
    Less,
    Greater,
    LessOrEquals,
    GreaterOrEquals,
}

impl Operator {
    fn named(name: &str) -> Operator {
        match name {
            "equals" => Operator::Equals,
            "notEquals" => Operator::NotEquals,
            "less" => Operator::Less,
            "greater" => Operator::Greater,
            "lessOrEquals" => Operator::LessOrEquals,
            _ => Operator::GreaterOrEquals,
        }
    }

    /// `None` is the order of NaN.
    fn holds(self, order: Option<Ordering>) -> u8 {
        u8::from(order.map_or(self == Operator::NotEquals, |order| match self {
            Operator::Equals => order.is_eq(),
            Operator::NotEquals => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::Greater => order.is_gt(),
            Operator::LessOrEquals => order.is_le(),
            Operator::GreaterOrEquals => order.is_ge(),
        }))
    }
}

/// Whether the argument is a constant string that is to be read as the other side's type.
fn is_text_for(argument: &Bound, other: &DataType) -> bool {
    let other = other.base();
    argument.ty.base().is_string()
        && matches!(argument.node, Node::Constant(_))
        && !other.is_string()
        && *other != DataType::Nothing
}

fn parse_strings(name: &mut &'static str, arguments: &mut [Bound], _: &Context) -> Result<()> {
    for side in 0..2 {
        let (text, other) = (&arguments[side], arguments[1 - side].ty.base());
        let Some(value) = text.as_constant().filter(|_| is_text_for(text, other)) else { continue };
        let ty = if text.ty.is_nullable() { other.nullable() } else { other.clone() };
        match convert(&value, &text.ty, &ty)? {
            Some(value) if matches!(text.ty, DataType::LowCardinality(_)) => {
                arguments[side] = Bound::constant(DataType::LowCardinality(ty.into()), value);
            }
            Some(value) => arguments[side] = Bound::constant(ty, value),
            None if is_enum(other) && *name == "notEquals" => {
                bail!(UNKNOWN_ELEMENT_OF_ENUM, "{text} is not in {other}")
            }
            None => {}
        }
    }
    Ok(())
}

fn resolve(call: &Signature) -> Result<Kernel> {
    use DataType::*;
    let operator = Operator::named(call.name);
    let (left, right) = (&call.types[0], &call.types[1]);
    let either_way = |test: &dyn Fn(&DataType, &DataType) -> bool| test(left, right) || test(right, left);
    let illegal = || error!(ILLEGAL_TYPE_OF_ARGUMENT, "Function {} cannot compare {left} with {right}", call.name);
    let is_count = |ty: &DataType| is_plain_number(ty) || is_enum(ty) || matches!(ty, DateTime(_) | Ipv4 | Interval(_));

    if is_text_for(&call.arguments[0], right) || is_text_for(&call.arguments[1], left) {
        // The text names no value of that type.
        return Kernel::new(UInt8, move |_| Ok(vec![operator.holds(None)].into()));
    }
    match (left, right) {
        (Tuple(left), Tuple(right)) if left.elements.len() != right.elements.len() => Err(illegal()),
        (Tuple(tuple), Tuple(_)) if !tuple.elements.is_empty() => compare_tuples(call, tuple.elements.len()),
        (Tuple(_), Tuple(_)) | (Aggregate(_), _) | (_, Aggregate(_)) => Err(call.not_modelled()),
        _ if left.is_string() && right.is_string() => {
            // A FixedString's padding is ignored, except when it is a constant beside a column of String.
            let padded = |side: usize| {
                matches!(call.types[side], FixedString(_))
                    && (call.constant(side).is_none()
                        || call.constant(1 - side).is_some()
                        || call.types[1 - side] != String)
            };
            compare_strings(operator, padded(0) || padded(1))
        }
        _ if left.is_temporal() && right.is_temporal() => match (left, right) {
            (DateTime64(..), DateTime64(..)) => compare_scaled(operator, left, right),
            _ => compare_as(operator, call, least_supertype(&call.types)?),
        },
        (Ipv4, Ipv6) | (Ipv6, Ipv4) => compare_as(operator, call, Ipv6),
        _ if either_way(&|one, other| scale_of(one).is_some() && other.is_float()) => {
            compare_as(operator, call, Float64)
        }
        _ if either_way(&|one, other| scale_of(one).is_some() && other.is_number()) => {
            compare_scaled(operator, left, right)
        }
        _ if either_way(&|one, other| scale_of(one).is_some() && other.is_string()) => Err(illegal()),
        _ if either_way(&|one, other| *one == Ipv4 && is_plain_number(other) && *other != UInt32) => {
            Err(call.not_modelled())
        }
        // ClickHouse may fail on the code that lies under a NULL.
        _ if either_way(&|one, other| is_enum(one) && other.is_string())
            && call.arguments.iter().any(|argument| argument.ty.is_nullable() && is_enum(argument.ty.base())) =>
        {
            Err(call.not_modelled())
        }
        (Interval(left), Interval(right)) if left != right => Err(call.not_modelled()),
        _ if either_way(&|one, other| is_count(one) && is_plain_number(other)) || (is_enum(left) && is_enum(right)) => {
            Kernel::new(UInt8, move |arguments| compare_numbers(operator, &arguments.columns[0], &arguments.columns[1]))
        }
        _ if either_way(&|one, other| is_count(one) && is_count(other)) && left != right => Err(call.not_modelled()),
        _ => match least_supertype(&call.types) {
            Ok(common) => compare_as(operator, call, common),
            Err(error) if error.is_not_modelled() || left.is_string() || right.is_string() => Err(error),
            Err(_) => Err(illegal()),
        },
    }
}

fn compare_as(operator: Operator, call: &Signature, common: DataType) -> Result<Kernel> {
    let types = call.types.clone();
    Kernel::new(DataType::UInt8, move |arguments| {
        let side = |side: usize| cast(&arguments.columns[side], &types[side], &common, Mode::Common);
        let (left, right) = ([side(0)?], [side(1)?]);
        if !matches!(left[0], Column::Strings(_) | Column::Arrays(_) | Column::Tuples { .. }) {
            return compare_numbers(operator, &left[0], &right[0]);
        }
        let (left_last, right_last) = (left[0].len() - 1, right[0].len() - 1);
        let order = |row: usize| compare_rows(&left, row.min(left_last), &right, row.min(right_last));
        Ok((0..arguments.rows).map(|row| operator.holds(Some(order(row)))).collect())
    })
}

/// Decimals and DateTime64, brought to one scale in the wider decimal's own width, where they may overflow.
fn compare_scaled(operator: Operator, left: &DataType, right: &DataType) -> Result<Kernel> {
    let scales = [left, right].map(|ty| scale_of(ty).unwrap_or(0));
    // An integer counts towards the width only on the left.
    let bytes = width(left).max(width(right)).max(left.integer().map_or(0, |(_, bytes)| bytes));
    Kernel::new(DataType::UInt8, move |arguments| {
        let side = |side: usize| rescale(&arguments.columns[side], scales[0].max(scales[1]) - scales[side], bytes);
        compare_numbers(operator, &side(0)?, &side(1)?)
    })
}

fn compare_tuples(call: &Signature, size: usize) -> Result<Kernel> {
    let has_null = |ty: &DataType| matches!(ty, DataType::Tuple(tuple) if tuple.elements.iter().any(is_only_null));
    if call.types.iter().any(has_null) {
        return Ok(Kernel::default_of(DataType::Nothing.nullable()));
    }
    call.composed(|tuples| {
        let compare = |name: &str, position: usize| {
            let number = Bound::constant(DataType::UInt64, (position + 1).into());
            let [left, right] = [0, 1].map(|side| call.call("tupleElement", &[&tuples[side], &number]));
            call.call(name, &[&left?, &right?])
        };
        (0..size - 1).rev().try_fold(compare(call.name, size - 1)?, |rest, position| match call.name {
            "equals" => call.call("and", &[&compare("equals", position)?, &rest]),
            "notEquals" => call.call("or", &[&compare("notEquals", position)?, &rest]),
            name => {
                let tied = call.call("and", &[&compare("equals", position)?, &rest])?;
                call.call("or", &[&compare(name.trim_end_matches("OrEquals"), position)?, &tied])
            }
        })
    })
}

fn compare_strings(operator: Operator, padded: bool) -> Result<Kernel> {
    Kernel::new(DataType::UInt8, move |arguments| {
        let (left, right) = (arguments.columns[0].strings(), arguments.columns[1].strings());
        let negation = u8::from(operator == Operator::NotEquals);
        Ok(match operator {
            _ if padded => zip_strings(left, right, |left, right| {
                operator.holds(Some(compare_bytes(unpadded(left), unpadded(right))))
            }),
            Operator::Equals | Operator::NotEquals => zip_strings(left, right, |left, right| {
                u8::from(left.len() == right.len() && common_prefix(left, right) == left.len()) ^ negation
            }),
            _ => zip_strings(left, right, |left, right| operator.holds(Some(compare_bytes(left, right)))),
        })
    })
}

fn zip_strings(left: &Strings, right: &Strings, test: impl Fn(&[u8], &[u8]) -> u8) -> Column {
    match (left.len(), right.len()) {
        (_, 1) => {
            let right = right.get(0);
            left.iter().map(|left| test(left, right)).collect()
        }
        (1, _) => right.iter().map(|right| test(left.get(0), right)).collect(),
        _ => left.iter().zip(right.iter()).map(|(left, right)| test(left, right)).collect(),
    }
}

/// Compares the raw numbers of any two number layouts.
pub fn compare_numbers(operator: Operator, left: &Column, right: &Column) -> Result<Column> {
    let types = [layout_type(left), layout_type(right)];
    if types[0] == types[1] {
        return Ok(compare_alike(operator, left, right));
    }
    // A constant takes the column's width if it can.
    for (side, column) in [left, right].into_iter().enumerate().rev().filter(|(_, column)| column.len() == 1) {
        if let Some(value) = exactly(&column.value(0), &types[side], &types[1 - side])? {
            let narrowed = Column::from_values(&types[1 - side], &[value]);
            let (left, right) = if side == 0 { (&narrowed, right) } else { (left, &narrowed) };
            return compare_numbers(operator, left, right);
        }
    }
    if let Ok(common) = least_supertype(&types) {
        let common = raw_type(&common);
        let side = |column, side: usize| cast(column, &types[side], &common, Mode::Plain);
        return compare_numbers(operator, &side(left, 0)?, &side(right, 1)?);
    }
    let unsigned_beyond =
        |column: &Column| matches!(column, Column::U128(values) if values.iter().any(|value| value >> 127 != 0));
    if unsigned_beyond(left) || unsigned_beyond(right) {
        return Err(not_modelled!("comparing {} with {} beyond the range of Int128", types[0], types[1]));
    }
    Ok(match (types[0].is_float(), types[1].is_float()) {
        (true, _) => zip(&numbers_as(left)?, &numbers_as(right)?, |float, integer| {
            operator.holds(order_exactly(integer, float).map(Ordering::reverse))
        }),
        (_, true) => {
            zip(&numbers_as(left)?, &numbers_as(right)?, |integer, float| operator.holds(order_exactly(integer, float)))
        }
        _ => compare_alike(operator, &Column::I128(numbers_as(left)?), &Column::I128(numbers_as(right)?)),
    })
}

fn order_exactly(integer: i128, float: f64) -> Option<Ordering> {
    let rounded = i64::try_from(integer).map_or_else(|_| integer as f64, |small| small as f64);
    Some(rounded.partial_cmp(&float)?.then_with(|| integer.cmp(&(float as i128))))
}

/// Both have one layout.
fn compare_alike(operator: Operator, left: &Column, right: &Column) -> Column {
    Column::U8(match operator {
        Operator::Equals => mask::compare(Relation::Equal, left, right),
        Operator::NotEquals => mask::negated(&mask::compare(Relation::Equal, left, right)),
        Operator::Less => mask::compare(Relation::Less, left, right),
        Operator::LessOrEquals => mask::compare(Relation::LessOrEqual, left, right),
        Operator::Greater => mask::compare(Relation::Less, right, left),
        Operator::GreaterOrEquals => mask::compare(Relation::LessOrEqual, right, left),
    })
}
