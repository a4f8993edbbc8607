//! Ordinary functions that run an aggregate function within one row.

use data::{Column, DataType, Result, bail, not_modelled};
use sql::ast::ExprKind;

use super::arrays::{aligned_arguments, item_types};
use super::{Function, Kernel, MANY, Signature, function};
use crate::aggregate::{Aggregate, Groups};
use crate::array_kernels::arrays_of;

pub(super) const FUNCTIONS: &[Function] = &[
    function("finalizeAggregation", 1..=1, |call| {
        let DataType::Aggregate(states) = &call.types[0] else { return Err(call.illegal(0)) };
        let function = Aggregate::of_type(states)?;
        Kernel::new(function.result.clone(), move |arguments| function.finalize(&arguments.columns[0]))
    }),
    function("initializeAggregation", 2..=MANY, |call| {
        let function = named_function(call, &call.types[1..])?;
        Kernel::new(function.result.clone(), move |arguments| {
            let columns: Vec<Column> =
                (1..arguments.columns.len()).map(|position| arguments.full(position)).collect::<Result<_>>()?;
            let ids = Vec::from_iter(0..arguments.rows as u32);
            function.apply(Groups::Many { ids: &ids, count: arguments.rows }, &columns)
        })
    })
    .sees_nulls()
    .drops_low_cardinality(),
    function("arrayReduce", 2..=MANY, |call| {
        let (name, function) = (call.name, named_function(call, &item_types(call, 1)?)?);
        Kernel::new(function.result.clone(), move |arguments| {
            let (offsets, items) = aligned_arguments(name, arguments, 1)?;
            let ids = arrays_of(offsets, items[0].clone()).arrays().item_rows();
            function.apply(Groups::Many { ids: &ids, count: arguments.rows }, &items)
        })
    }),
];

/// The function that the first argument names, with its parameters: `'quantile(0.9)'`.
fn named_function(call: &Signature, arguments: &[DataType]) -> Result<Aggregate> {
    let text = call.constant_text(0)?;
    let name = text.split('(').next().unwrap_or_default();
    if !Aggregate::is_named(name) {
        bail!(UNKNOWN_AGGREGATE_FUNCTION, "There is no aggregate function {name}");
    }
    let mut parameters = Vec::new();
    if let ExprKind::Call(written) = sql::parse_expr(&text, &Default::default()).map_err(data::Error::unplaced)?.kind {
        for parameter in written.arguments {
            let ExprKind::Literal(literal) = parameter.kind else {
                return Err(not_modelled!("the parameters in {text}"));
            };
            parameters.push(literal);
        }
    }
    Aggregate::resolve(name, &parameters, arguments)
}
