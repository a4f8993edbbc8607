//! Choosing a value for each row: `if`, CASE, `transform`, `least` and `greatest`.

use data::cast::{Mode, cast};
use data::group::Grouper;
use data::sort::{Direction, compare_cells};
use data::supertype::least_supertype;
use data::{Buffer, Column, DataType, Native, Result, Value, bail, match_numbers};

use super::arithmetic::{as_floats, expect_plain_numbers, shape};
use super::comparison::{Operator, compare_numbers};
use super::constants::is_plain_number;
use super::decimal::{most_digits, scale_of, width};
use super::kernel::raw_type;
use super::resolve::is_only_null;
use super::{Arguments, Function, Kernel, MANY, Signature, at, function, zip};
use crate::evaluate::{Laziness, check_repeatable, null_map, spread};
use crate::types::decimal;
use crate::{Bound, Node};

pub(super) const FUNCTIONS: &[Function] = &[
    function("if", 3..=3, branches).sees_nulls().drops_low_cardinality(),
    function("multiIf", 3..=MANY, branches).sees_nulls().drops_low_cardinality(),
    function("caseWithExpression", 4..=MANY, case).sees_nulls(),
    function("transform", 3..=4, transform).sees_nulls(),
    function("least greatest", 1..=MANY, extreme).sees_nulls(),
];

/// Row by row, `then` where `mask` is 1 and `otherwise` elsewhere. Both have one layout.
pub fn blend(mask: &[u8], then: &Column, otherwise: &Column) -> Result<Column> {
    fn numbers<T: Native>(mask: &[u8], then: &[T], otherwise: &Column) -> Column {
        let rows = mask.iter().zip(then).zip(otherwise.numbers::<T>().iter());
        rows.map(|((&chosen, &then), &otherwise)| if chosen != 0 { then } else { otherwise }).collect()
    }
    let full = |column: &Column| spread(column.clone(), mask.len());
    Ok(match (then, otherwise) {
        _ if !mask.contains(&0) => then.clone(),
        _ if !mask.contains(&1) => otherwise.clone(),
        (Column::Nullable { nulls, values }, Column::Nullable { nulls: other_nulls, values: other_values }) => {
            let nulls = blend(mask, &Column::U8(nulls.clone()), &Column::U8(other_nulls.clone()))?;
            Column::Nullable { nulls: nulls.numbers().clone(), values: blend(mask, values, other_values)?.into() }
        }
        (Column::Strings(_) | Column::Arrays(_) | Column::Tuples { .. }, _) => {
            [then, otherwise].into_iter().try_for_each(|branch| check_repeatable(branch, mask.len()))?;
            let (then_last, otherwise_last) = (then.len() as u32 - 1, otherwise.len() as u32 - 1);
            let source = |(row, &chosen): (u32, &u8)| match chosen {
                0 => then_last + 1 + row.min(otherwise_last),
                _ => row.min(then_last),
            };
            Column::concat(&[then.clone(), otherwise.clone()]).take(&(0..).zip(mask).map(source).collect::<Vec<_>>())
        }
        _ => match_numbers!(full(then)?, then => numbers(mask, &then, &full(otherwise)?), _ => unreachable!()),
    })
}

/// Reads arguments as `ty`.
fn reader(call: &Signature, ty: &DataType) -> impl Fn(&Arguments, usize) -> Result<Column> + use<> {
    let (mut types, ty) = (call.types.clone(), ty.clone());
    // Unlike CAST, `if` keeps a FixedString's padding, unless its condition is constant.
    if call.name == "if"
        && *ty.base() == DataType::String
        && call.constant(0).is_none()
        && types[1..].iter().all(|ty| ty.base().is_string())
    {
        for from in types.iter_mut().filter(|from| from.base().is_string()) {
            *from = if from.is_nullable() { DataType::String.nullable() } else { DataType::String };
        }
    }
    move |arguments, position| cast(&arguments.columns[position], &types[position], &ty, Mode::Common)
}

fn branches(call: &Signature) -> Result<Kernel> {
    let last = call.types.len() - 1;
    if last % 2 == 1 {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "multiIf needs pairs of a condition and a value, then one more value");
    }
    for position in (0..last).step_by(2) {
        call.expect(position, |ty| matches!(ty.base(), DataType::UInt8 | DataType::Bool | DataType::Nothing))?;
    }
    let ty = call.common_type((1..last).step_by(2).chain([last]))?;

    let is_if = call.name == "if";
    if let (true, DataType::Decimal { scale: then, .. }, DataType::Decimal { scale: otherwise, .. }) =
        (is_if, call.types[1].base(), call.types[2].base())
        && then != otherwise
        && call.constant(0).is_none()
    {
        bail!(NOT_IMPLEMENTED, "ClickHouse's if needs decimals of one scale, not {then} and {otherwise}");
    }
    let read = reader(call, &ty);
    if let Some(Value::UInt(condition)) = call.constant(0).filter(|_| is_if) {
        let taken = if condition == 0 { 2 } else { 1 };
        // ClickHouse would print the branch by its own type, and name the other.
        if call.types[taken] != ty
            && [&call.types[taken], &ty].contains(&&DataType::Bool)
            && ty.integer() == Some((false, 1))
        {
            return Err(call.not_modelled());
        }
        return Ok(Kernel::new(ty, move |arguments| read(arguments, taken))?.lazy(Laziness::Branches, call.context));
    }
    // With these branches ClickHouse computes with the condition as if it were 0 or 1, and so errs when it is more.
    let needs_boolean =
        is_if && (ty.base().is_float() || (call.types[1].is_nullable() && is_only_null(&call.types[2])));
    let kernel = Kernel::new(ty, move |arguments| {
        if needs_boolean
            && arguments.columns[0].split_nulls().0.numbers::<u8>().iter().fold(0, |bits, value| bits | value) > 1
        {
            return Err(data::not_modelled!("if with a condition above 1 between these branches"));
        }
        (0..last).step_by(2).rev().try_fold(read(arguments, last)?, |otherwise, position| {
            blend(&arguments.columns[position].truth(), &read(arguments, position + 1)?, &otherwise)
        })
    })?;
    Ok(kernel.lazy(Laziness::Branches, call.context))
}

/// `CASE x WHEN …`, in which NULL matches NULL.
fn case(call: &Signature) -> Result<Kernel> {
    if call.types.len() % 2 == 1 {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "CASE needs pairs of WHEN and THEN, then ELSE");
    }
    let last = call.types.len() - 1;
    let ty = call.common_type((2..last).step_by(2).chain([last]))?;
    call.composed(|arguments| {
        let (subject, pairs, otherwise) = (&arguments[0], &arguments[1..last], &arguments[last]);
        let array = |first: usize| call.call("array", &pairs[first..].iter().step_by(2).collect::<Vec<_>>());
        if pairs.iter().all(|argument| matches!(argument.node, Node::Constant(_))) {
            return call.call("transform", &[subject, &array(0)?, &array(1)?, otherwise])?.cast(&ty);
        }
        let mut branches = Vec::new();
        for pair in pairs.chunks(2) {
            let mut matches = call.call("equals", &[subject, &pair[0]])?;
            if subject.ty.is_nullable() && pair[0].ty.is_nullable() {
                let both =
                    call.call("and", &[&call.call("isNull", &[subject])?, &call.call("isNull", &[&pair[0]])?])?;
                matches = call.call("or", &[&both, &matches])?;
            }
            branches.extend([matches, pair[1].clone()]);
        }
        branches.push(otherwise.clone());
        Bound::call("multiIf", branches, call.context)
    })
}

fn transform(call: &Signature) -> Result<Kernel> {
    let table = |position: usize| match (&call.types[position], &call.arguments[position].node) {
        (DataType::Array(item), Node::Constant(array)) => Ok((array.split_nulls().0.arrays().trimmed().items, item)),
        (DataType::Array(_), _) => bail!(ILLEGAL_COLUMN, "The arrays of transform must be constant"),
        _ => Err(call.illegal(position)),
    };
    let ((keys, key_type), (values, value_type)) = (table(1)?, table(2)?);
    if keys.len() != values.len() {
        bail!(BAD_ARGUMENTS, "The arrays of transform must have the same size");
    }
    let (subject, fallback) = (&call.types[0], if call.types.len() == 4 { 3 } else { 0 });
    if call.types[fallback].base().is_string() != value_type.base().is_string()
        && ![&call.types[fallback], value_type].iter().any(|ty| *ty.base() == DataType::Nothing)
    {
        return Err(call.illegal(fallback));
    }
    let (key, sought) = (key_type.base(), subject.base());
    let is_parsed = *key == DataType::String && !matches!(sought, DataType::FixedString(_)) && !key_type.is_nullable();
    let are_numbers = is_plain_number(key) && is_plain_number(sought) && *sought != DataType::Bool;
    if !(key == sought || is_parsed || are_numbers || [key, sought].contains(&&DataType::Nothing)) {
        return Err(call.not_modelled());
    }
    let ty = least_supertype(&[(**value_type).clone(), call.types[fallback].clone()])?;
    let values = cast(&values, value_type, &ty, Mode::Plain)?;

    // A key counts only if the subject's type can hold it, and of equal keys the first wins.
    let mut lookup = Grouper::new(std::slice::from_ref(subject));
    let mut positions = Vec::new();
    for position in 0..keys.len() {
        let key = keys.slice(position..position + 1);
        if null_map(&key)[0] == 0 && is_only_null(subject) {
            continue;
        }
        let converted = cast(&key, key_type, subject, Mode::Plain)?;
        let changed = are_numbers && converted.value(0).compare(&key.value(0)).is_ne();
        if !changed && lookup.assign(&[converted], 1)[0] as usize == positions.len() {
            positions.push(position as u32);
        }
    }
    let read = reader(call, &ty);
    Kernel::new(ty, move |arguments| {
        let (subject, fallback) = (&arguments.columns[..1], read(arguments, fallback)?);
        if positions.is_empty() {
            return Ok(fallback);
        }
        let groups = lookup.find(subject, subject[0].len());
        let found: Vec<u8> = groups.iter().map(|&group| u8::from(group != Grouper::ABSENT)).collect();
        let rows: Vec<u32> = groups.iter().map(|&group| *positions.get(group as usize).unwrap_or(&0)).collect();
        blend(&found, &values.take(&rows), &fallback)
    })
}

/// `least` and `greatest`, which pass over NULLs.
fn extreme(call: &Signature) -> Result<Kernel> {
    let least = call.name == "least";
    let pair_of_numbers = call.types.len() == 2 && call.types.iter().all(is_plain_number);
    let ty = match &call.types[..] {
        _ if pair_of_numbers => extreme_type(call, least)?,
        [decimal @ DataType::Decimal { .. }, other] | [other, decimal @ DataType::Decimal { .. }]
            if is_plain_number(other) =>
        {
            if other.is_float() {
                return as_floats(call);
            }
            if shape(other).1 == 16 && width(decimal) == 16 {
                return Err(call.not_modelled());
            }
            // The integer is first cut to the decimal's width, unchecked.
            if shape(other).1 > width(decimal) || (shape(other).1 == width(decimal) && !shape(other).0) {
                let cut = |side: &Bound| {
                    if side.ty == *decimal { Ok(side.clone()) } else { side.clone().cast(&raw_type(decimal)) }
                };
                return call.composed(|pair| call.call(call.name, &[&cut(&pair[0])?, &cut(&pair[1])?]));
            }
            decimal.clone()
        }
        [DataType::Decimal { .. }, DataType::Decimal { .. }] => {
            let common = call.common_type(0..2)?;
            decimal(most_digits(width(&common)).into(), scale_of(&common).unwrap_or(0).into())?
        }
        _ => call.common_type(0..call.types.len())?,
    };
    let read = reader(call, &ty);
    let mixed = pair_of_numbers && call.types.iter().all(DataType::is_integer);
    Kernel::new(ty, move |arguments| {
        if pair_of_numbers {
            let (first, second) = (read(arguments, 0)?, read(arguments, 1)?);
            let (left, right) = if mixed { (&arguments.columns[0], &arguments.columns[1]) } else { (&first, &second) };
            let first_wins = compare_numbers(if least { Operator::Less } else { Operator::Greater }, left, right)?;
            return blend(first_wins.numbers(), &first, &second);
        }
        (1..arguments.columns.len()).try_fold(read(arguments, 0)?, |best, position| {
            let next = read(arguments, position)?;
            blend(&improves(&next, &best, least)?, &next, &best)
        })
    })
}

fn extreme_type(call: &Signature, least: bool) -> Result<DataType> {
    expect_plain_numbers(call)?;
    let (left, right) = (&call.types[0], &call.types[1]);
    let [(left_signed, left_bytes), (right_signed, right_bytes)] = [shape(left), shape(right)];
    if left.is_integer() && right.is_integer() && left_signed != right_signed {
        let (signed, unsigned) = if left_signed { (left_bytes, right_bytes) } else { (right_bytes, left_bytes) };
        match (signed, unsigned) {
            (8, 8) => return Ok(if least { DataType::Int64 } else { DataType::UInt64 }),
            (_, 8) => return Ok(DataType::Int128),
            (_, 16) => return Err(call.not_modelled()),
            _ => {}
        }
    }
    let ty = least_supertype(&call.types).map_err(|_| call.illegal(1))?;
    Ok(if ty == DataType::Bool { DataType::UInt8 } else { ty })
}

/// 1 where `next` should replace `best`. NULL, and then NaN, lose to everything.
fn improves(next: &Column, best: &Column, least: bool) -> Result<Buffer<u8>> {
    let (next_values, best_values) = (next.split_nulls().0, best.split_nulls().0);
    let rows = next.len().max(best.len());
    let mut better: Vec<u8> = if matches!(next_values, Column::Strings(_) | Column::Arrays(_) | Column::Tuples { .. }) {
        let (next, best) = (spread(next_values.clone(), rows)?, spread(best_values.clone(), rows)?);
        let direction = Direction { descending: !least, nulls_first: false };
        (0..rows).map(|row| u8::from(compare_cells(&next, row, &best, row, direction).is_lt())).collect()
    } else {
        let better = compare_numbers(if least { Operator::Less } else { Operator::Greater }, next_values, best_values)?;
        let best_is_nan = compare_numbers(Operator::NotEquals, best_values, best_values)?;
        zip(better.numbers::<u8>(), best_is_nan.numbers::<u8>(), |better, nan| better | nan).numbers().to_vec()
    };
    if let (Some(next_nulls), Some(best_nulls)) = (next.split_nulls().1, best.split_nulls().1) {
        for (row, better) in better.iter_mut().enumerate() {
            *better = (*better | at(best_nulls, row)) & (at(next_nulls, row) ^ 1);
        }
    }
    Ok(better.into())
}
