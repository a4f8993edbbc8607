//! Testing for NULL, and replacing it.

use data::cast::{Mode, cast};

use data::{Column, DataType, Result, bail};

use super::conditional::blend;
use super::resolve::is_only_null;
use super::{Function, Kernel, MANY, Signature, function, map};
use crate::evaluate::{is_condition, negated, null_map, with_nulls};

pub(super) const FUNCTIONS: &[Function] = &[
    function("isNull isNotNull", 1..=1, |call| {
        let negation = u8::from(call.name == "isNotNull");
        if !call.types[0].is_nullable() {
            return Kernel::constant(DataType::UInt8, negation.into());
        }
        Kernel::new(DataType::UInt8, move |arguments| Ok(map(&null_map(&arguments.columns[0]), |null| null ^ negation)))
    })
    .sees_nulls()
    .drops_low_cardinality(),
    function("isNullable", 1..=1, |call| Kernel::constant(DataType::UInt8, call.types[0].is_nullable().into()))
        .sees_types(),
    function("isZeroOrNull", 1..=1, |call| {
        if !is_condition(&call.types[0]) {
            return Err(call.not_modelled());
        }
        Kernel::new(DataType::UInt8, |arguments| Ok(Column::U8(negated(&arguments.columns[0].truth()))))
    })
    .sees_nulls(),
    function("ifNull", 2..=2, coalesce).sees_nulls(),
    function("coalesce", 0..=MANY, coalesce).sees_nulls(),
    function("nullIf", 2..=2, |call| {
        call.expect(0, |ty| ty.nullable().is_nullable())?;
        call.composed(|arguments| {
            let null = crate::Bound::literal(&sql::ast::Literal::Null);
            call.call("if", &[&call.call("equals", &[&arguments[0], &arguments[1]])?, &null, &arguments[0]])
        })
    })
    .sees_nulls(),
    function("toNullable", 1..=1, |call| {
        call.expect(0, |ty| ty.nullable().is_nullable())?;
        Kernel::new(call.types[0].nullable(), |arguments| Ok(with_nulls(&arguments.columns[0], &vec![0].into())))
    })
    .sees_nulls(),
    function("assumeNotNull", 1..=1, |call| {
        if is_only_null(&call.types[0]) {
            bail!(ILLEGAL_COLUMN, "assumeNotNull(NULL) has no value to give");
        }
        // ClickHouse gives whatever lies under a NULL, which is the default unless a function put it there.
        let ty = call.types[0].base().clone();
        Kernel::new(ty.clone(), move |arguments| {
            let column = &arguments.columns[0];
            let zero = if ty.enum_type().is_some() { column.split_nulls().0.clone() } else { Column::defaults(&ty, 1) };
            blend(&null_map(column), &zero, column.split_nulls().0)
        })
    })
    .sees_nulls(),
];

fn coalesce(call: &Signature) -> Result<Kernel> {
    // Nothing after the first argument that cannot be NULL matters, even its type.
    let mut used: Vec<usize> = (0..call.types.len()).filter(|&position| !is_only_null(&call.types[position])).collect();
    let certain = used.iter().position(|&position| !call.types[position].is_nullable());
    used.truncate(certain.map_or(used.len(), |last| last + 1));
    if used.is_empty() {
        return Ok(Kernel::default_of(DataType::Nothing.nullable()));
    }
    let mut types: Vec<DataType> = used.iter().map(|&position| call.types[position].base().clone()).collect();
    let common = call.common_type(used.iter().copied())?.base().clone();
    // Two arguments make an `if`, which keeps a FixedString's padding.
    if types.len() == 2
        && common == DataType::String
        && types.iter().all(DataType::is_string)
        && call.constant(used[0]).is_none()
    {
        types.fill(DataType::String);
    }
    Kernel::new(if certain.is_some() { common.clone() } else { common.nullable() }, move |arguments| {
        let mut result: Option<Column> = None;
        for (&position, ty) in used.iter().zip(&types).rev() {
            let column = &arguments.columns[position];
            let (nulls, values) = (null_map(column), cast(column.split_nulls().0, ty, &common, Mode::Common)?);
            let values = if certain.is_some() { values } else { with_nulls(&values, &nulls) };
            result = Some(match result {
                Some(later) => blend(&nulls, &later, &values)?,
                None => values,
            });
        }
        Ok(result.expect("some argument is used"))
    })
}
