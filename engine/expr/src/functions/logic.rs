//! AND, OR, NOT and XOR, in three-valued logic.

use data::{Buffer, Column, DataType, Result, Value};

use super::decimal::is_decimal;
use super::{Function, Kernel, MANY, Signature, function, is_comparison, zip};
use crate::evaluate::{Laziness, both, either, is_condition, maybe_true, negated, with_nulls};
use crate::{Bound, Node};

pub(super) const FUNCTIONS: &[Function] = &[
    function("and or", 2..=MANY, connective).sees_nulls().drops_low_cardinality(),
    function("xor", 2..=MANY, |call| {
        Kernel::new(truth_type(call)?, |arguments| {
            let flip =
                |odd: Column, column: &Column| zip(odd.numbers::<u8>(), &column.truth(), |odd, truth| odd ^ truth);
            Ok(arguments.columns.iter().fold(vec![0u8].into(), flip))
        })
    })
    .drops_low_cardinality(),
    function("not", 1..=1, |call| {
        Kernel::new(truth_type(call)?, |arguments| Ok(Column::U8(negated(&arguments.columns[0].truth()))))
    }),
];

fn truth_type(call: &Signature) -> Result<DataType> {
    call.expect_all(is_condition)?;
    // ClickHouse cannot read a constant float as a truth value, except sometimes.
    if call.name != "not"
        && (0..call.types.len()).any(|position| matches!(call.constant(position), Some(Value::Float(_))))
    {
        return Err(call.not_modelled());
    }
    Ok(if call.types.contains(&DataType::Bool) { DataType::Bool } else { DataType::UInt8 })
}

/// From `c <= x AND x <= y` ClickHouse derives `c <= y`, and fails if that comparison does.
fn implies_an_overflow(call: &Signature) -> bool {
    let pairs = call.arguments.iter().filter_map(|operand| match &operand.node {
        Node::Call(test) if is_comparison(test.name) => Some(&test.arguments),
        _ => None,
    });
    let pairs = pairs.flat_map(|pair| [(&pair[0], &pair[1]), (&pair[1], &pair[0])]);
    let is_constant = |side: &Bound| matches!(side.node, Node::Constant(_));
    let (bounds, links): (Vec<_>, Vec<_>) =
        pairs.filter(|(x, _)| !is_constant(x)).partition(|(_, other)| is_constant(other));
    let overflows = |constant: &Bound, end: &DataType| match end.integer() {
        Some((_, bytes)) => bytes >= 4 && is_decimal(constant.ty.base()),
        None => {
            is_decimal(end) && call.call("less", &[&Bound::constant(end.clone(), Value::Int(0)), constant]).is_err()
        }
    };
    links.iter().any(|(x, y)| bounds.iter().any(|(bounded, constant)| x == bounded && overflows(constant, y.ty.base())))
}

fn connective(call: &Signature) -> Result<Kernel> {
    let nullable = call.types.iter().any(DataType::is_nullable);
    let ty = if nullable { truth_type(call)?.nullable() } else { truth_type(call)? };
    let is_and = call.name == "and";
    if is_and && implies_an_overflow(call) {
        return Err(data::not_modelled!("a chain of comparisons whose ends, a decimal and an integer, may overflow"));
    }
    let kernel = Kernel::new(ty, move |arguments| {
        let combine = |all: Buffer<u8>, more: Buffer<u8>| if is_and { both(&all, &more) } else { either(&all, &more) };
        let fold =
            |truth: fn(&Column) -> Buffer<u8>| arguments.columns.iter().map(truth).reduce(combine).unwrap_or_default();
        let surely = fold(Column::truth);
        if !nullable {
            return Ok(Column::U8(surely));
        }
        // The answer is NULL where it would change if the NULLs were true.
        let nulls = zip(&fold(maybe_true), &surely, |maybe, surely| maybe ^ surely);
        Ok(with_nulls(&Column::U8(surely), nulls.numbers()))
    })?;
    Ok(kernel.lazy(if is_and { Laziness::And } else { Laziness::Or }, call.context))
}
