//! Functions that apply a lambda to the items of arrays. Where it is optional, the items stand for its values.

use data::cast::{Mode, cast};
use data::sort::Direction;
use data::{Arrays, Column, DataType, Native, Result, bail, not_modelled};

use super::arrays::{aligned_arguments, filter_items, item_type, item_types};
use super::resolve::without_low_cardinality;
use super::{Function, Kernel, MANY, Signature, function, map, numbers_as};
use crate::aggregate::{Aggregate, Groups};
use crate::array_kernels::{arrays_of, sort_items, take_or_default};
use crate::evaluate::with_nulls;
use crate::{Bound, Node};

pub(super) const FUNCTIONS: &[Function] = &[
    with_lambda("arrayMap", 2, |call| {
        mapping(call, DataType::array(value_type(call)?), |arrays, values| {
            Ok(arrays_of(arrays.offsets.clone(), values))
        })
    }),
    with_lambda("arrayFilter", 2, |call| {
        testing(call, DataType::array(subject_type(call)?), |arrays, passes| Ok(filter_items(arrays, passes)))
    }),
    with_lambda("mapFilter", 2, |call| {
        testing(call, call.types[1].clone(), |arrays, passes| Ok(filter_items(arrays, passes)))
    })
    .takes_lambda(key_and_value),
    with_lambda("mapApply", 2, |call| match &value_type(call)? {
        DataType::Tuple(pair)
            if let [key, value] = &pair.elements[..]
                && !key.is_nullable() =>
        {
            let ty = DataType::Map(key.clone().into(), value.clone().into());
            mapping(call, ty, |arrays, pairs| Ok(arrays_of(arrays.offsets.clone(), pairs)))
        }
        _ => Err(call.not_modelled()),
    })
    .takes_lambda(key_and_value),
    with_lambda("mapExists", 2, exists).takes_lambda(key_and_value),
    with_lambda("arrayExists", 1, exists),
    with_lambda("arrayAll", 1, |call| {
        testing(call, DataType::UInt8, |arrays, passes| {
            Ok(per_array(arrays, passes, |row| u8::from(!row.contains(&0))))
        })
    }),
    with_lambda("arrayCount", 1, |call| {
        let count = |row: &[u8]| row.iter().map(|&passes| u32::from(passes)).sum::<u32>();
        testing(call, DataType::UInt32, move |arrays, passes| Ok(per_array(arrays, passes, count)))
    }),
    with_lambda("arrayFirstIndex arrayLastIndex", 2, |call| {
        let index = index_finder(call);
        testing(call, DataType::UInt32, move |arrays, passes| Ok(per_array(arrays, passes, index)))
    }),
    with_lambda("arrayFirst arrayLast arrayFirstOrNull arrayLastOrNull", 2, first_or_last),
    with_lambda("arraySort arrayReverseSort", 1, |call| {
        let direction = Direction { descending: call.name == "arrayReverseSort", nulls_first: false };
        mapping(call, DataType::array(subject_type(call)?), move |arrays, keys| {
            Ok(sort_items(arrays, &keys, direction))
        })
    }),
    with_lambda("arraySum arrayMin arrayMax arrayAvg", 1, aggregate),
    with_lambda("arrayCumSum", 1, cumulative_sum),
    with_lambda("arrayDifference", 1, difference),
];

const fn with_lambda(names: &'static str, least: usize, resolver: fn(&Signature) -> Result<Kernel>) -> Function {
    function(names, least..=MANY, resolver).sees_nulls().drops_low_cardinality().takes_lambda(parameter_types)
}

/// An item of each array, or the elements of the one array's tuples.
fn parameter_types(arrays: &[DataType], written: usize) -> Result<Vec<DataType>> {
    let mut items = Vec::new();
    for ty in arrays {
        let DataType::Array(item) = without_low_cardinality(ty) else {
            bail!(ILLEGAL_TYPE_OF_ARGUMENT, "A lambda is applied to arrays, not to {ty}");
        };
        items.push(DataType::clone(&item));
    }
    match &items[..] {
        _ if items.len() == written => Ok(items),
        [DataType::Tuple(tuple)] if tuple.elements.len() == written => Ok(tuple.elements.clone()),
        _ => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "The lambda has {written} parameters for {} arrays", items.len()),
    }
}

fn key_and_value(maps: &[DataType], written: usize) -> Result<Vec<DataType>> {
    match maps {
        [DataType::Map(key, value)] if written == 2 => Ok(vec![DataType::clone(key), DataType::clone(value)]),
        _ => Err(not_modelled!("a lambda over anything but the key and value of one map")),
    }
}

fn exists(call: &Signature) -> Result<Kernel> {
    testing(call, DataType::UInt8, |arrays, passes| Ok(per_array(arrays, passes, |row| u8::from(row.contains(&1)))))
}

/// The type of the first array's items.
fn subject_type(call: &Signature) -> Result<DataType> {
    item_type(call, usize::from(call.has_lambda()).min(call.types.len() - 1))
}

fn value_type(call: &Signature) -> Result<DataType> {
    if call.has_lambda() { Ok(call.types[0].clone()) } else { item_type(call, 0) }
}

/// `finish` gets the first array and the lambda's value for each of its items.
fn mapping(
    call: &Signature,
    ty: DataType,
    finish: impl Fn(&Arrays, Column) -> Result<Column> + Send + Sync + 'static,
) -> Result<Kernel> {
    let name = call.name;
    let parameters = match &call.arguments[0] {
        Bound { node: Node::Lambda { parameters, .. }, .. } => Some(parameters.len()),
        _ if call.types.len() > 1 => return Err(call.illegal(0)),
        _ => None,
    };
    let first = usize::from(parameters.is_some());
    if !name.starts_with("map") && item_types(call, first)?.is_empty() {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{name} needs an array after its lambda");
    }
    Kernel::new(ty, move |arguments| {
        let (offsets, items) = aligned_arguments(name, arguments, first)?;
        let arrays = Arrays { offsets, items: items[0].clone().into() };
        let owners = || arrays.item_rows();
        let values = match parameters {
            None => items[0].clone(),
            Some(count) if count == items.len() => arguments.apply_lambda(items, &owners)?,
            Some(_) => arguments.apply_lambda(items[0].elements().to_vec(), &owners)?,
        };
        finish(&arrays, values)
    })
}

/// `finish` gets 1 for each item that passes the lambda.
fn testing(
    call: &Signature,
    ty: DataType,
    finish: impl Fn(&Arrays, &[u8]) -> Result<Column> + Send + Sync + 'static,
) -> Result<Kernel> {
    let test = value_type(call)?;
    let is_test = matches!(test.base(), DataType::UInt8 | DataType::Bool | DataType::Nothing);
    if !is_test || test.is_nullable() && !call.has_lambda() {
        bail!(ILLEGAL_TYPE_OF_ARGUMENT, "The condition of {} must be UInt8, not {test}", call.name);
    }
    mapping(call, ty, move |arrays, values| finish(arrays, &values.truth()))
}

fn per_array<T: Native>(arrays: &Arrays, passes: &[u8], summarise: impl Fn(&[u8]) -> T) -> Column {
    arrays.offsets.windows(2).map(|ends| summarise(&passes[ends[0] as usize..ends[1] as usize])).collect()
}

/// Counts from 1, with 0 for none.
fn index_finder(call: &Signature) -> impl Fn(&[u8]) -> u32 + Copy + use<> {
    let from_end = call.name.starts_with("arrayLast");
    move |row| {
        let index = if from_end { memchr::memrchr(1, row) } else { memchr::memchr(1, row) };
        index.map_or(0, |index| index as u32 + 1)
    }
}

fn first_or_last(call: &Signature) -> Result<Kernel> {
    let (item, index, or_null) = (subject_type(call)?, index_finder(call), call.name.ends_with("OrNull"));
    if or_null && !item.nullable().is_nullable() {
        return Err(call.illegal(call.types.len() - 1));
    }
    testing(call, if or_null { item.nullable() } else { item.clone() }, move |arrays, passes| {
        let indexes = per_array(arrays, passes, index);
        let indexes = indexes.numbers::<u32>();
        let positions =
            indexes.iter().zip(arrays.offsets.iter()).map(|(index, start)| Some(start + index.checked_sub(1)?));
        let found = take_or_default(&arrays.items, &item, positions)?;
        Ok(if or_null { with_nulls(&found, map(indexes, |index| u8::from(index == 0)).numbers()) } else { found })
    })
}

fn aggregate(call: &Signature) -> Result<Kernel> {
    let value = value_type(call)?;
    let name = match call.name {
        _ if value == DataType::Nothing => return Err(call.illegal(0)),
        "arrayMin" => "min",
        "arrayMax" => "max",
        _ if !value.is_number() => return Err(call.illegal(0)),
        "arraySum" => "sum",
        _ => "avgOrDefault",
    };
    let compares_floats = value.base().is_float() && matches!(name, "min" | "max");
    let function = Aggregate::resolve(name, &[], &[value])?;
    mapping(call, function.result.clone(), move |arrays, values| {
        if compares_floats && numbers_as::<f64>(values.split_nulls().0)?.iter().any(|value| value.is_nan()) {
            return Err(not_modelled!("the {name} of an array that holds NaN"));
        }
        function.apply(Groups::Many { ids: &arrays.item_rows(), count: arrays.offsets.len() - 1 }, &[values])
    })
}

fn cumulative_sum(call: &Signature) -> Result<Kernel> {
    let value = value_type(call)?;
    if !value.is_number() {
        return Err(call.illegal(0));
    }
    scanning(call, Aggregate::resolve("sum", &[], &[value])?.result, true)
}

fn difference(call: &Signature) -> Result<Kernel> {
    let value = value_type(call)?;
    let result = match value.integer() {
        Some((_, bytes @ ..=8)) => DataType::integer_of(true, (bytes * 2).min(8)),
        _ => value.is_float().then_some(DataType::Float64),
    };
    scanning(call, result.ok_or_else(|| call.not_modelled())?, false)
}

/// Running sums, or else differences from the item before.
fn scanning(call: &Signature, item: DataType, sums: bool) -> Result<Kernel> {
    fn scan<T: Native>(
        arrays: &Arrays,
        values: &[T],
        sums: bool,
        add: fn(T, T) -> T,
        subtract: fn(T, T) -> T,
    ) -> Column {
        let mut results = Vec::with_capacity(values.len());
        for ends in arrays.offsets.windows(2) {
            for position in ends[0] as usize..ends[1] as usize {
                results.push(match (sums, position == ends[0] as usize) {
                    (true, true) => values[position],
                    (true, false) => add(results[position - 1], values[position]),
                    (false, true) => T::default(),
                    (false, false) => subtract(values[position], values[position - 1]),
                });
            }
        }
        results.into()
    }
    let layout = item.number_layout().ok_or_else(|| call.not_modelled())?;
    mapping(call, DataType::array(item), move |arrays, values| {
        let items = if layout.is_float() {
            scan::<f64>(arrays, &numbers_as(&values)?, sums, |a, b| a + b, |a, b| a - b)
        } else {
            let wide = scan(arrays, &numbers_as(&values)?, sums, i128::wrapping_add, i128::wrapping_sub);
            cast(&wide, &DataType::Int128, &layout, Mode::Plain)?
        };
        Ok(arrays_of(arrays.offsets.clone(), items))
    })
}
