//! Typing the calls that span rows: aggregate and window functions.

use std::sync::Arc;

use data::{DataType, Result, Value, bail, not_modelled};
use sql::ast::{self, Literal};
use sql::names::{self, Kind};

use crate::aggregate::Aggregate;
use crate::bind::{Scope, bind, bind_all};
use crate::functions::resolve::without_low_cardinality;
use crate::{AggregateCall, Bound, Context, Node, WindowCall};

pub fn bind_aggregate(call: &ast::Call, scope: &mut dyn Scope) -> Result<Bound> {
    if let Some(name) = window_function(&call.name) {
        bail!(BAD_ARGUMENTS, "Function {name} needs an OVER clause");
    }
    if !Aggregate::is_named(&call.name) {
        return Err(names::missing(Kind::Function, &call.name));
    }
    let mut arguments = bind_all(&call.arguments, scope)?;
    if call.name == "uniq" {
        arguments = arguments.iter().map(|argument| without_injections(argument).clone()).collect();
    }
    let is_nested = |bound: &Bound| matches!(bound.node, Node::Aggregate(_) | Node::Window(_));
    if let Some(argument) = arguments.iter().find(|argument| argument.contains(&is_nested)) {
        bail!(ILLEGAL_AGGREGATION, "{argument} cannot be inside the aggregate function {}", call.name);
    }
    Ok(aggregated(resolve_aggregate(call, &arguments, scope)?, arguments, scope.context()))
}

fn aggregated(function: Aggregate, arguments: Vec<Bound>, context: &Context) -> Bound {
    let ty = function.result.clone();
    with_arithmetic_outside(function.name(), &arguments, context)
        .and_then(|rewritten| if rewritten.ty == ty { Some(rewritten) } else { rewritten.cast(&ty).ok() })
        .unwrap_or_else(|| Bound { ty, node: Node::Aggregate(Arc::new(AggregateCall { function, arguments })) })
}

/// ClickHouse turns `sum(x * 2)` into `sum(x) * 2`. It shows in rounding, in overflow and over no rows.
fn with_arithmetic_outside(name: &str, arguments: &[Bound], context: &Context) -> Option<Bound> {
    let [Bound { node: Node::Call(call), .. }] = arguments else { return None };
    let (scales, shifts) = (matches!(call.name, "multiply" | "divide"), matches!(call.name, "plus" | "minus"));
    let applies = if name == "sum" { scales } else { matches!(name, "min" | "max" | "avg") && (scales || shifts) };
    if !applies || !context.settings.flag("optimize_arithmetic_operations_in_aggregate_functions") {
        return None;
    }
    let (varying, constant) = match [0, 1].map(|side| call.arguments[side].as_constant()) {
        [None, Some(constant)] => (0, constant),
        [Some(constant), None] if call.name != "divide" => (1, constant),
        _ => return None,
    };
    let reverses = if scales { constant.compare(&Value::Int(0)).is_lt() } else { call.name == "minus" && varying == 1 };
    let name = match name {
        "min" if reverses => "max",
        "max" if reverses => "min",
        name => name,
    };
    let mut operands = call.arguments.clone();
    let function = Aggregate::resolve(name, &[], std::slice::from_ref(&operands[varying].ty)).ok()?;
    operands[varying] = aggregated(function, vec![operands[varying].clone()], context);
    Bound::call(call.name, operands, context).ok()
}

/// ClickHouse takes one-to-one functions off the argument of `uniq`, which changes its estimate.
fn without_injections(argument: &Bound) -> &Bound {
    let calls = ["toString", "negate", "bitNot", "reverse", "hex", "tuple"].map(|name| argument.arguments_of(name));
    match calls.into_iter().flatten().next() {
        Some([inner]) if inner.ty.is_nullable() == argument.ty.is_nullable() => without_injections(inner),
        _ => argument,
    }
}

fn resolve_aggregate(call: &ast::Call, arguments: &[Bound], scope: &mut dyn Scope) -> Result<Aggregate> {
    let name = if call.distinct { format!("{}Distinct", call.name) } else { call.name.clone() };
    let settings = &scope.context().settings;
    let mut name = if name.eq_ignore_ascii_case("countDistinct") {
        settings.text("count_distinct_implementation").into()
    } else {
        name
    };
    if settings.flag("aggregate_functions_null_for_empty") {
        match name.to_lowercase().trim_end_matches("if") {
            "count" | "uniq" | "uniqexact" => {}
            "sum" | "min" | "max" | "avg" | "any" => name.push_str("OrNull"),
            _ => return Err(not_modelled!("{name} under aggregate_functions_null_for_empty")),
        }
    }
    let parameter = |parameter: &Bound| match parameter.as_constant() {
        None => bail!(PARAMETERS_TO_AGGREGATE_FUNCTIONS_MUST_BE_LITERALS, "The parameter {parameter} is not constant"),
        Some(Value::Null) => Ok(Literal::Null),
        Some(Value::String(bytes)) => Ok(Literal::String(bytes)),
        Some(Value::Float(value)) => Ok(Literal::Float(value)),
        Some(value) => match value.as_i128().filter(|_| parameter.ty.base().is_integer()) {
            Some(value) if u64::try_from(value).is_ok() => Ok(Literal::UInt(value as u64)),
            Some(value) if i64::try_from(value).is_ok() => Ok(Literal::Int(value as i64)),
            _ => Err(not_modelled!("a parameter of type {}", parameter.ty)),
        },
    };
    let parameters: Vec<Literal> = bind_all(&call.parameters, scope)?.iter().map(parameter).collect::<Result<_>>()?;
    let types: Vec<DataType> = arguments.iter().map(|argument| argument.ty.clone()).collect();
    Aggregate::resolve(&name, &parameters, &types)
}

/// The canonical name of a function that exists only over a window.
fn window_function(name: &str) -> Option<&'static str> {
    const NAMES: &str = "row_number rank dense_rank percent_rank ntile nth_value lagInFrame leadInFrame lag lead";
    match name {
        "denseRank" => Some("dense_rank"),
        "percentRank" => Some("percent_rank"),
        _ => NAMES.split(' ').find(|known| known.eq_ignore_ascii_case(name)),
    }
}

pub fn bind_window(call: &ast::Call, window: &ast::Window, scope: &mut dyn Scope) -> Result<Bound> {
    let mut arguments = bind_all(&call.arguments, scope)?;
    let (name, ty, aggregate) = match window_function(&call.name) {
        Some(name) => (name.to_string(), type_window_function(name, &mut arguments)?, None),
        None if Aggregate::is_named(&call.name) => {
            let aggregate = resolve_aggregate(call, &arguments, scope)?;
            (aggregate.name().to_string(), aggregate.result.clone(), Some(aggregate))
        }
        None => bail!(UNKNOWN_AGGREGATE_FUNCTION, "There is no window or aggregate function {}", call.name),
    };
    let partition_by = bind_all(&window.partition_by, scope)?;
    let key = |item: &ast::OrderItem| Ok((bind(&item.expr, scope)?, item.direction()));
    let order_by = window.order_by.iter().map(key).collect::<Result<_>>()?;
    let call = WindowCall { name, aggregate, arguments, partition_by, order_by, frame: window.frame };
    Ok(Bound { ty, node: Node::Window(call.into()) })
}

/// Also casts the default of `lag` and its kin to the result's type.
fn type_window_function(name: &str, arguments: &mut [Bound]) -> Result<DataType> {
    let shifts = name.starts_with("lag") || name.starts_with("lead");
    match (name, arguments) {
        ("row_number" | "rank" | "dense_rank", _) | ("ntile", [_]) => Ok(DataType::UInt64),
        ("percent_rank", _) => Ok(DataType::Float64),
        (_, [_, offset, ..]) if !offset.ty.is_integer() => {
            bail!(BAD_ARGUMENTS, "The offset of {name} must be an integer")
        }
        ("nth_value", [value, _]) => Ok(without_low_cardinality(&value.ty)),
        (_, [value] | [value, _]) if shifts => Ok(without_low_cardinality(&value.ty)),
        (_, [value, _, default]) if shifts => {
            let ty = without_low_cardinality(&value.ty);
            if data::supertype::least_supertype(&[ty.clone(), without_low_cardinality(&default.ty)])? != ty {
                bail!(BAD_ARGUMENTS, "The default of {name} is {}, which does not fit {ty}", default.ty);
            }
            *default = default.clone().cast(&ty)?;
            Ok(ty)
        }
        _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Wrong number of arguments for {name}"),
    }
}
