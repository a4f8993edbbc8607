//! Functions that build arrays and rearrange them.

use data::cast::{Mode, cast};
use data::group::Grouper;
use data::sort::key_changes;
use data::supertype::least_supertype;
use data::{Arrays, Buffer, Column, DataType, Result, bail};

use super::resolve::is_only_null;
use super::{Arguments, Function, Kernel, MANY, Signature, at, function, numbers_as};
use crate::array_kernels::{aligned_items, arrays_of, check_items, rearrange, take_or_default, tuples_of};

pub(super) const FUNCTIONS: &[Function] = &[
    function("array", 0..=MANY, array).sees_types(),
    function(
        "emptyArrayUInt8 emptyArrayUInt16 emptyArrayUInt32 emptyArrayUInt64 emptyArrayInt8 emptyArrayInt16 \
         emptyArrayInt32 emptyArrayInt64 emptyArrayFloat32 emptyArrayFloat64 emptyArrayDate emptyArrayDateTime \
         emptyArrayString",
        0..=0,
        |call| {
            let item = crate::resolve_type(&sql::parse_type(&call.name["emptyArray".len()..])?)?;
            Ok(Kernel::default_of(DataType::array(item)))
        },
    ),
    function("range", 1..=3, range).sees_nulls(),
    function("arrayWithConstant", 2..=2, with_constant).sees_nulls(),
    function("arrayConcat", 1..=MANY, concat),
    function("arrayPushBack arrayPushFront", 2..=2, |call| {
        item_type(call, 0)?;
        call.composed(|given| {
            let (array, item) = (&given[0], call.call("array", &[&given[1]])?);
            // The array's own type comes first, which decides between UInt8 and Bool.
            let item = &if array.ty == DataType::array(DataType::UInt8) && given[1].ty == DataType::Bool {
                item.cast(&array.ty)?
            } else {
                item
            };
            call.call("arrayConcat", &if call.name == "arrayPushBack" { [array, item] } else { [item, array] })
        })
    })
    .sees_nulls(),
    function("arrayPopBack", 1..=1, |call| {
        rearranging(call, |arrays| Ok(rearrange(arrays, |_, items, kept| kept.extend(items.rev().skip(1).rev()))))
    }),
    function("arrayPopFront", 1..=1, |call| {
        rearranging(call, |arrays| Ok(rearrange(arrays, |_, items, kept| kept.extend(items.skip(1)))))
    }),
    function("arrayReverse", 1..=1, |call| {
        rearranging(call, |arrays| Ok(rearrange(arrays, |_, items, kept| kept.extend(items.rev()))))
    }),
    function("arrayCompact", 1..=1, |call| {
        rearranging(call, |arrays| {
            let keys = [arrays.item_rows().into(), Column::clone(&arrays.items)];
            Ok(filter_items(arrays, &key_changes(&keys, arrays.items.len())))
        })
    }),
    function("emptyArrayToSingle", 1..=1, |call| {
        let item = item_type(call, 0)?;
        rearranging(call, move |arrays| {
            let lengths = arrays.offsets.windows(2).map(|ends| i64::from(ends[1] - ends[0]).max(1));
            resize_items(arrays, &Vec::from_iter(lengths), &Column::defaults(&item, 1))
        })
    }),
    function("arraySlice", 2..=3, slice).sees_nulls(),
    function("arrayResize", 2..=3, resize).sees_nulls(),
    function("arrayFlatten", 1..=1, flatten),
    function("arrayZip", 1..=MANY, |call| {
        let name = call.name;
        Kernel::new(DataType::array(DataType::tuple(item_types(call, 0)?)), move |arguments| {
            let (offsets, items) = aligned_arguments(name, arguments, 0)?;
            Ok(arrays_of(offsets, tuples_of(items)))
        })
    }),
    function("arrayEnumerate", 1..=1, |call| {
        item_type(call, 0)?;
        Kernel::new(DataType::array(DataType::UInt32), |arguments| {
            let offsets = arguments.columns[0].arrays().trimmed().offsets;
            Ok(arrays_of(offsets.clone(), offsets.windows(2).flat_map(|ends| 1..=ends[1] - ends[0]).collect()))
        })
    }),
    function("arrayDistinct", 1..=1, repeats),
    function("arrayUniq arrayEnumerateUniq", 1..=MANY, repeats),
    function("arrayStringConcat", 1..=2, string_concat),
    function("arrayElement", 2..=2, element),
];

/// The type of the items of an argument that must be an array.
pub(super) fn item_type(call: &Signature, position: usize) -> Result<DataType> {
    match &call.types[position] {
        DataType::Array(item) => Ok(DataType::clone(item)),
        ty if is_only_null(ty) => Err(call.not_modelled()),
        _ => Err(call.illegal(position)),
    }
}

pub(super) fn item_types(call: &Signature, first: usize) -> Result<Vec<DataType>> {
    (first..call.types.len()).map(|position| item_type(call, position)).collect()
}

/// An array for each row, with offsets from 0.
fn full_arrays(arguments: &Arguments, position: usize) -> Result<Arrays> {
    let column = &arguments.columns[position];
    if column.len() < arguments.rows {
        check_items(column.arrays().range(0).len() as u64 * arguments.rows as u64)?;
    }
    Ok(arguments.full(position)?.arrays().trimmed())
}

/// The common offsets and the items of the arguments from `first` on.
pub(super) fn aligned_arguments(name: &str, arguments: &Arguments, first: usize) -> Result<(Buffer<u32>, Vec<Column>)> {
    let arrays = (first..arguments.columns.len()).map(|position| full_arrays(arguments, position).map(Column::Arrays));
    match aligned_items(&arrays.collect::<Result<Vec<_>>>()?) {
        Some(aligned) => Ok(aligned),
        None => bail!(SIZES_OF_ARRAYS_DONT_MATCH, "The arrays passed to {name} must have equal sizes"),
    }
}

pub(super) fn filter_items(arrays: &Arrays, mask: &[u8]) -> Column {
    rearrange(arrays, |_, items, kept| kept.extend(items.filter(|&item| mask[item as usize] != 0)))
}

fn rearranging(call: &Signature, run: impl Fn(&Arrays) -> Result<Column> + Send + Sync + 'static) -> Result<Kernel> {
    Kernel::new(DataType::array(item_type(call, 0)?), move |arguments| run(&arguments.columns[0].arrays().trimmed()))
}

/// The values of an integer argument that is optional and may be NULL.
fn optional_integers(arguments: &Arguments, position: usize) -> Result<impl Fn(usize) -> Option<i64> + use<>> {
    let absent = Column::defaults(&DataType::Int64.nullable(), 1);
    let (values, nulls) = arguments.columns.get(position).unwrap_or(&absent).split_nulls();
    let (values, nulls) = (numbers_as::<i64>(values)?, nulls.cloned());
    Ok(move |row| nulls.as_ref().is_none_or(|nulls| at(nulls, row) == 0).then(|| at(&values, row)))
}

fn is_integer_or_null(ty: &DataType) -> bool {
    ty.base().integer().is_some_and(|(_, bytes)| bytes <= 8) || is_only_null(ty)
}

fn array(call: &Signature) -> Result<Kernel> {
    let (types, item) = (call.types.clone(), call.common_type(0..call.types.len())?);
    if types.is_empty() {
        return Ok(Kernel::default_of(DataType::array(item)));
    }
    Kernel::new(DataType::array(item.clone()), move |arguments| {
        check_items(types.len() as u64 * arguments.rows as u64)?;
        let columns = arguments.columns.iter().zip(&types).map(|(column, ty)| cast(column, ty, &item, Mode::Common));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut positions = vec![0; columns.len() * arguments.rows];
        let mut start = 0;
        for (number, column) in columns.iter().enumerate() {
            let last = column.len() as u32 - 1;
            let slots = positions[number..].iter_mut().step_by(columns.len());
            (0..).zip(slots).for_each(|(row, position)| *position = start + last.min(row));
            start += last + 1;
        }
        let offsets = Vec::from_iter((0..=arguments.rows).map(|row| (row * columns.len()) as u32));
        Ok(arrays_of(offsets, Column::concat(&columns).take(&positions)))
    })
}

fn range(call: &Signature) -> Result<Kernel> {
    if call.types.iter().any(is_only_null) {
        return Ok(Kernel::default_of(DataType::Nothing.nullable()));
    }
    call.expect_all(is_integer_or_null)?;
    let item = least_supertype(&Vec::from_iter(call.types.iter().map(|ty| ty.base().clone())))?;
    let Some((signed, _)) = item.integer() else { return Err(call.not_modelled()) };
    let item = if item == DataType::Bool { DataType::UInt8 } else { item };
    Kernel::new(DataType::array(item.clone()), move |arguments| {
        let mut bounds = Vec::new();
        for (values, nulls) in arguments.columns.iter().map(Column::split_nulls) {
            if nulls.is_some_and(|nulls| nulls.contains(&1)) {
                bail!(BAD_ARGUMENTS, "An argument of range is NULL");
            }
            bounds.push(numbers_as::<i128>(values)?);
        }
        let progression = |row| match &bounds[..] {
            [end] => (0, at(end, row), 1),
            [start, end, step @ ..] => (at(start, row), at(end, row), step.first().map_or(1, |step| at(step, row))),
            [] => (0, 0, 1),
        };
        let mut offsets = vec![0u64];
        for (start, end, step) in (0..arguments.rows).map(progression) {
            if step == 0 || signed && bounds.len() == 1 && end < 0 {
                bail!(ARGUMENT_OUT_OF_BOUND, "range needs a step other than 0, and a length that is not negative");
            }
            let length = ((end - start + step - step.signum()) / step).max(0) as u64;
            offsets.push(offsets[offsets.len() - 1].saturating_add(length));
        }
        let total = offsets[arguments.rows];
        if total > 500_000_000 {
            bail!(ARGUMENT_OUT_OF_BOUND, "range would make {total} items, more than the limit of 500000000");
        }
        check_items(total)?;
        let mut items = Vec::with_capacity(total as usize);
        for (row, ends) in offsets.windows(2).enumerate() {
            let (start, _, step) = progression(row);
            items
                .extend((0..ends[1] - ends[0]).map(|steps| steps.wrapping_mul(step as u64).wrapping_add(start as u64)));
        }
        let offsets = Vec::from_iter(offsets.into_iter().map(|offset| offset as u32));
        Ok(arrays_of(offsets, cast(&items.into(), &DataType::UInt64, &item, Mode::Plain)?))
    })
}

fn with_constant(call: &Signature) -> Result<Kernel> {
    call.expect(0, DataType::is_integer)?;
    let ty = DataType::array(call.types[1].clone());
    Kernel::new(ty.clone(), move |arguments| {
        let lengths = arguments.numbers::<i64>(0)?;
        if let Some(length) = lengths.iter().find(|&&length| length < 0) {
            bail!(TOO_LARGE_ARRAY_SIZE, "An array cannot have {length} items");
        }
        resize_items(Column::defaults(&ty, arguments.rows).arrays(), &lengths, &arguments.columns[1])
    })
}

fn concat(call: &Signature) -> Result<Kernel> {
    item_types(call, 0)?;
    let (types, ty) = (call.types.clone(), least_supertype(&call.types)?);
    Kernel::new(ty.clone(), move |arguments| {
        let (mut sources, mut total) = (Vec::new(), 0);
        for (position, from) in types.iter().enumerate() {
            let arrays = full_arrays(arguments, position)?;
            total += arrays.items.len() as u64;
            check_items(total)?;
            sources.push(cast(&Column::Arrays(arrays), from, &ty, Mode::Common)?);
        }
        let (stacked, rows) = (Column::concat(&sources), arguments.rows as u32);
        let order = (0..rows).flat_map(|row| (0..sources.len() as u32).map(move |source| source * rows + row));
        let interleaved = stacked.take(&Vec::from_iter(order)).arrays().trimmed();
        let offsets = interleaved.offsets.iter().copied().step_by(sources.len()).collect();
        Ok(Column::Arrays(Arrays { offsets, ..interleaved }))
    })
}

/// A negative offset counts from the end, and a negative length leaves that many items out at the end.
fn slice(call: &Signature) -> Result<Kernel> {
    (1..=2).try_for_each(|position| call.expect(position, is_integer_or_null))?;
    Kernel::new(DataType::array(item_type(call, 0)?), |arguments| {
        let (offset, length) = (optional_integers(arguments, 1)?, optional_integers(arguments, 2)?);
        Ok(rearrange(&full_arrays(arguments, 0)?, |row, items, kept| {
            let size = items.len() as i64;
            let start = match offset(row).unwrap_or(1) {
                offset @ 1.. => offset - 1,
                from_end => size + from_end,
            };
            let end = length(row).map_or(size, |length| if length < 0 { size } else { start }.saturating_add(length));
            kept.extend((start.clamp(0, size)..end.clamp(0, size)).map(|index| items.start + index as u32));
        }))
    })
}

fn resize(call: &Signature) -> Result<Kernel> {
    let (own, extender) = (item_type(call, 0)?, call.types.get(2).cloned());
    if call.types[1].is_nullable() {
        return Err(call.not_modelled());
    }
    call.expect(1, DataType::is_integer)?;
    let item = least_supertype(&Vec::from_iter(extender.iter().chain([&own]).cloned()))?;
    Kernel::new(DataType::array(item.clone()), move |arguments| {
        let arrays = full_arrays(arguments, 0)?;
        let arrays = Arrays { items: cast(&arrays.items, &own, &item, Mode::Plain)?.into(), ..arrays };
        let fillers = match &extender {
            Some(ty) => cast(&arguments.columns[2], ty, &item, Mode::Plain)?,
            None => Column::defaults(&item, 1),
        };
        resize_items(&arrays, &arguments.numbers::<i64>(1)?, &fillers)
    })
}

/// Cuts or pads each array at its end, or at its start for a negative length.
fn resize_items(arrays: &Arrays, lengths: &[i64], fillers: &Column) -> Result<Column> {
    let rows = 0..arrays.offsets.len() - 1;
    let items = rows.map(|row| at(lengths, row).unsigned_abs()).fold(0, u64::saturating_add);
    check_items(items)?;
    fillers.check_copies(items as usize / fillers.len().max(1))?;
    let items = Column::concat(&[Column::clone(&arrays.items), fillers.clone()]).into();
    Ok(rearrange(&Arrays { offsets: arrays.offsets.clone(), items }, |row, items, kept| {
        let (length, filler) = (at(lengths, row), (arrays.items.len() + row.min(fillers.len() - 1)) as u32);
        let start = if length < 0 { i64::from(items.end) + length } else { items.start.into() };
        let own = |position: i64| u32::try_from(position).ok().filter(|position| items.contains(position));
        kept.extend((start..start + length.abs()).map(|position| own(position).unwrap_or(filler)));
    }))
}

fn flatten(call: &Signature) -> Result<Kernel> {
    let (mut item, mut depth) = (item_type(call, 0)?, 0);
    while let DataType::Array(inner) = item {
        (item, depth) = (DataType::clone(&inner), depth + 1);
    }
    Kernel::new(DataType::array(item), move |arguments| {
        Ok((0..depth).fold(arguments.columns[0].clone(), |outer, _| {
            let inner = outer.arrays().items.arrays();
            let offsets = outer.arrays().offsets.iter().map(|&offset| inner.offsets[offset as usize]).collect();
            Column::Arrays(Arrays { offsets, items: inner.items.clone() })
        }))
    })
}

/// The functions that ask how many times an item has occurred so far in its array.
fn repeats(call: &Signature) -> Result<Kernel> {
    let (name, key_types) = (call.name, item_types(call, 0)?);
    let ty = match name {
        "arrayDistinct" => DataType::array(key_types[0].base().clone()),
        "arrayUniq" => DataType::UInt32,
        _ => DataType::array(DataType::UInt32),
    };

    Kernel::new(ty, move |arguments| {
        let (offsets, keys) = aligned_arguments(name, arguments, 0)?;
        let (values, nulls) = keys[0].split_nulls();
        let (arrays, nulls) = (Arrays { offsets, items: values.clone().into() }, nulls.cloned());
        let mut grouper = Grouper::new(&key_types);
        let values = grouper.assign(&keys, arrays.items.len());
        // For each value, the last row that had it, and how often.
        let mut seen = vec![(0, 0u32); grouper.groups()];
        let occurrence = |(value, row): (u32, u32)| {
            let (last_row, times) = &mut seen[value as usize];
            (*last_row, *times) = (row, if *last_row == row { *times + 1 } else { 1 });
            *times
        };
        let occurrences = Vec::from_iter(values.into_iter().zip(arrays.item_rows()).map(occurrence));
        let is_first = |item: &usize| occurrences[*item] == 1;
        Ok(match name {
            "arrayDistinct" => {
                let keeps = |item| u8::from(is_first(&item) && nulls.as_ref().is_none_or(|nulls| nulls[item] == 0));
                filter_items(&arrays, &Vec::from_iter((0..occurrences.len()).map(keeps)))
            }
            "arrayUniq" => (0..arguments.rows).map(|row| arrays.range(row).filter(is_first).count() as u32).collect(),
            _ => arrays_of(arrays.offsets, occurrences.into()),
        })
    })
}

/// NULL items are left out.
fn string_concat(call: &Signature) -> Result<Kernel> {
    let item = item_type(call, 0)?;
    let separator = if call.types.len() > 1 { call.constant_bytes(1)? } else { Vec::new() };
    Kernel::new(DataType::String, move |arguments| {
        let arrays = arguments.columns[0].arrays().trimmed();
        let text = if item.is_nullable() { DataType::String.nullable() } else { DataType::String };
        let texts = cast(&arrays.items, &item, &text, Mode::Plain)?;
        let (texts, nulls) = texts.split_nulls();
        arguments.build_strings(|row, out| {
            let present = arrays.range(row).filter(|&item| nulls.is_none_or(|nulls| nulls[item] == 0));
            for (number, item) in present.enumerate() {
                out.extend_from_slice(if number > 0 { &separator } else { &[] });
                out.extend_from_slice(texts.strings().get(item));
                data::check_text_size(out.len() as u64)?;
            }
            Ok(())
        })
    })
}

/// Counts from 1, or from the end if negative. An index out of range gives the default.
fn element(call: &Signature) -> Result<Kernel> {
    if let DataType::Map(..) = call.types[0] {
        return super::array_search::map_element(call);
    }
    let item = item_type(call, 0)?;
    if item == DataType::Nothing {
        return Err(call.not_modelled());
    }
    call.expect(1, is_integer_or_null)?;
    if call.constant(0).is_none() && call.constant(1).and_then(|index| index.as_i128()) == Some(0) {
        bail!(ZERO_ARRAY_OR_TUPLE_INDEX, "Array indexes start at 1");
    }
    // Past the end of an array of enums lies code 0, not the first name.
    let filler = item.number_layout().unwrap_or_else(|| item.clone());
    let is_unsigned = call.types[1].base().integer().is_some_and(|(signed, _)| !signed);
    Kernel::new(item.clone(), move |arguments| {
        let (arrays, index) = (arguments.columns[0].arrays().trimmed(), optional_integers(arguments, 1)?);
        let position = |row: usize| {
            let items = arrays.range(row.min(arrays.offsets.len() - 2));
            let index = match index(row)? {
                index @ 1.. => index - 1,
                _ if is_unsigned => return None,
                from_end => items.len() as i64 + from_end,
            };
            (0..items.len() as i64).contains(&index).then(|| items.start as u32 + index as u32)
        };
        take_or_default(&arrays.items, &filler, (0..arguments.rows).map(position))
    })
}
