//! Functions of tuples and maps.

use data::{Column, DataType, Result, Value, bail};

use super::arrays::{aligned_arguments, item_types};
use super::{Function, Kernel, MANY, Signature, function};
use crate::array_kernels::{arrays_of, tuples_of};

pub(super) const FUNCTIONS: &[Function] = &[
    function("tuple", 0..=MANY, |call| {
        Kernel::new(DataType::tuple(call.types.clone()), |arguments| {
            let elements =
                (0..arguments.columns.len()).map(|position| arguments.full(position)).collect::<Result<_>>()?;
            Ok(Column::Tuples { rows: arguments.rows, elements })
        })
    })
    .sees_types(),
    function("tupleElement", 2..=3, tuple_element).sees_nulls().drops_low_cardinality(),
    function("map", 0..=MANY, map).sees_types(),
    function("mapFromArrays", 2..=2, map_from_arrays).sees_types(),
    function("mapKeys mapValues", 1..=1, |call| {
        let DataType::Map(key, value) = &call.types[0] else { return Err(call.illegal(0)) };
        let (position, item) = if call.name == "mapKeys" { (0, key) } else { (1, value) };
        Kernel::new(DataType::Array(item.clone()), move |arguments| Ok(element_of(&arguments.columns[0], position)))
    }),
];

/// Of a tuple, or of each tuple in arrays of any depth.
fn element_of(column: &Column, position: usize) -> Column {
    match column {
        Column::Arrays(arrays) => arrays_of(arrays.offsets.clone(), element_of(&arrays.items, position)),
        tuples => tuples.elements()[position].clone(),
    }
}

fn tuple_element(call: &Signature) -> Result<Kernel> {
    let (mut inner, mut depth) = (&call.types[0], 0);
    while let DataType::Array(item) = inner {
        (inner, depth) = (item, depth + 1);
    }
    let DataType::Tuple(tuple) = inner else { return Err(call.illegal(0)) };
    let position = match call.constant(1) {
        Some(Value::UInt(number)) => (1..=tuple.elements.len()).position(|candidate| candidate as u128 == number),
        Some(Value::String(name)) => tuple.names.iter().flatten().position(|candidate| candidate.as_bytes() == name),
        _ => return Err(call.illegal(1)),
    };
    match (position, call.types.get(2)) {
        (Some(position), _) => {
            let ty = (0..depth).fold(tuple.elements[position].clone(), |item, _| DataType::array(item));
            Kernel::new(ty, move |arguments| Ok(element_of(&arguments.columns[0], position)))
        }
        (None, Some(_)) if depth > 0 => Err(call.not_modelled()),
        (None, Some(fallback)) => Kernel::new(fallback.clone(), |arguments| Ok(arguments.columns[2].clone())),
        (None, None) => bail!(NOT_FOUND_COLUMN_IN_BLOCK, "{inner} has no element {}", call.arguments[1]),
    }
}

fn map(call: &Signature) -> Result<Kernel> {
    if call.types.len() % 2 == 1 {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "map takes keys and values in pairs");
    }
    call.composed(|given| {
        let every_other = |first| call.call("array", &Vec::from_iter(given.iter().skip(first).step_by(2)));
        call.call("mapFromArrays", &[&every_other(0)?, &every_other(1)?])
    })
}

fn map_from_arrays(call: &Signature) -> Result<Kernel> {
    let (name, items) = (call.name, item_types(call, 0).map_err(|_| call.not_modelled())?);
    if items[0].is_nullable() {
        bail!(BAD_ARGUMENTS, "The keys of a map cannot be {}", items[0]);
    }
    Kernel::new(DataType::Map(items[0].clone().into(), items[1].clone().into()), move |arguments| {
        let (offsets, items) = aligned_arguments(name, arguments, 0)?;
        Ok(arrays_of(offsets, tuples_of(items)))
    })
}
