//! Conversion between types, as CAST, the `toType` functions and INSERT do it.

mod numbers;

use crate::text::{Reader, Source, to_strings};
use crate::{
    AggregateType, Arrays, Column, ColumnBuilder, DataType, Result, Strings, TupleType, bail, error, not_modelled,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// CAST and `toUInt8`: numbers wrap, bad text is an error.
    Plain,
    /// To the common type of a function's arguments: as `Plain`, but a late Date saturates.
    Common,
    /// `toUInt8OrZero`: bad text gives the default.
    OrZero,
    /// `toUInt8OrNull`: bad text gives NULL. The target is Nullable.
    OrNull,
    /// `accurateCast`: a value that does not fit is an error.
    Accurate,
    /// `accurateCastOrNull`: a value that does not fit gives NULL. The target is Nullable.
    AccurateOrNull,
}

/// Types that cannot be converted are an error even with no rows.
pub fn cast(column: &Column, from: &DataType, to: &DataType, mode: Mode) -> Result<Column> {
    use DataType::*;
    let (from, to) = (from.plain(), to.plain());
    match (from, to) {
        _ if from == to => Ok(column.clone()),
        (Nothing, _) => Ok(Column::defaults(to, column.len())),
        // ClickHouse keeps the number in some places, and makes it 1 in others.
        (UInt8, Bool) if mode == Mode::Common && column.numbers::<u8>().iter().any(|&number| number > 1) => {
            Err(not_modelled!("Bool as the common type of a Bool and a UInt8 above 1"))
        }
        (Date, DateTime(_)) if mode == Mode::Common => {
            const LAST_WHOLE_DAY: u16 = 49_709;
            cast(&column.numbers::<u16>().iter().map(|&day| day.min(LAST_WHOLE_DAY)).collect(), from, to, Mode::Plain)
        }
        (_, Nullable(_)) => to_nullable(column, from.base(), to.base(), mode),
        (Nullable(inner), _) => match column.split_nulls() {
            _ if **inner == Nothing => {
                bail!(CANNOT_CONVERT_TYPE, "Cannot convert NULL to the type {to}, which is not Nullable")
            }
            (_, Some(nulls)) if nulls.contains(&1) => {
                bail!(
                    CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN,
                    "Cannot convert a NULL value to the type {to}, which is not Nullable"
                )
            }
            (values, _) => cast(values, inner, to, mode),
        },
        (Aggregate(old), Aggregate(new))
            if (&old.function, &old.parameters, &old.state) == (&new.function, &new.parameters, &new.state)
                && old.arguments.iter().map(DataType::plain).eq(new.arguments.iter().map(DataType::plain)) =>
        {
            Ok(column.clone())
        }
        // Every count has the same state, whatever it counted.
        (Aggregate(old), Aggregate(new))
            if old.state == new.state && [old, new].iter().all(|ty| matches!(&*ty.function, "count" | "countIf")) =>
        {
            Ok(column.clone())
        }
        (Aggregate(old), Aggregate(new)) if states_differ(old, new) => {
            bail!(CANNOT_CONVERT_TYPE, "Conversion from {from} to {to} is not supported")
        }
        (Aggregate(_), _) | (String, Aggregate(_)) | (_, Nothing) => Err(numbers::refusal(from, to)),
        (_, Aggregate(_)) => bail!(CANNOT_CONVERT_TYPE, "Conversion from {from} to {to} is not supported"),
        (FixedString(_), String) => Ok(Column::Strings(without_padding(column.strings()))),
        (_, String) => to_strings(column, from),
        (Bool | Enum8(_) | Enum16(_), FixedString(_)) => cast(&to_strings(column, from)?, &String, to, mode),
        (FixedString(16), Ipv6) => Ok(column
            .strings()
            .iter()
            .map(|bytes| bytes.iter().fold(0, |all, &byte| all << 8 | u128::from(byte)))
            .collect()),
        (String, Map(..)) | (FixedString(_), Array(_) | Tuple(_) | Map(..)) => to_nested(column, from, to, mode),
        (String | FixedString(_), _) => Ok(parse(column, from, to, mode)?.0),
        (_, FixedString(_)) => bail!(NOT_IMPLEMENTED, "Only strings can be converted to {to}, not {from}"),
        (_, Array(_) | Map(..) | Tuple(_)) => to_nested(column, from, to, mode),
        (Array(_) | Map(..) | Tuple(_), Decimal { .. } | DateTime64(..) | Enum8(_) | Enum16(_)) => {
            bail!(CANNOT_CONVERT_TYPE, "Cannot convert {from} to {to}")
        }
        (Array(_) | Map(..) | Tuple(_), _) => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "Cannot convert {from} to {to}"),
        _ => {
            let converted = numbers::convert(column, from, to)?;
            if mode == Mode::Accurate && numbers::inexact(column, from, &converted, to).contains(&1) {
                bail!(CANNOT_CONVERT_TYPE, "A value of type {from} cannot be safely converted to {to}");
            }
            Ok(converted)
        }
    }
}

/// Whether two states surely differ. Related functions (`sum` and `sumIf`, `quantile` and `quantiles`) may share one.
fn states_differ(old: &AggregateType, new: &AggregateType) -> bool {
    let stem = |function: &str| function.replace("median", "quantile").chars().take(3).collect::<String>();
    let have_other_arguments = !old.arguments.iter().map(DataType::base).eq(new.arguments.iter().map(DataType::base));
    stem(&old.function) != stem(&new.function)
        || old.function == new.function && !old.function.starts_with("count") && have_other_arguments
}

/// `from` and `to` are the types inside Nullable.
fn to_nullable(column: &Column, from: &DataType, to: &DataType, mode: Mode) -> Result<Column> {
    let (values, nulls) = column.split_nulls();
    let convert = |values: &Column| -> Result<(Column, Option<Vec<u8>>)> {
        match to {
            // Text that cannot be read becomes NULL even in a plain cast, for all but these types.
            DataType::Bool | DataType::Enum8(_) | DataType::Enum16(_) | DataType::FixedString(_)
                if mode == Mode::Plain => {}
            DataType::String | DataType::Enum8(_) | DataType::Enum16(_) | DataType::Ipv6
                if *from == DataType::FixedString(16) => {}
            _ if from.is_string() && from != to && *to != DataType::String && mode != Mode::OrZero => {
                let (parsed, failed) = parse(values, from, to, Mode::OrNull)?;
                return Ok((parsed, Some(failed)));
            }
            _ if mode == Mode::AccurateOrNull && from.number_layout().is_some() && to.number_layout().is_some() => {
                return numbers::convert_or_null(values, from, to).map(|(converted, failed)| (converted, Some(failed)));
            }
            _ => {}
        }
        Ok((cast(values, from, to, mode)?, None))
    };
    let (values, failed) = match (convert(values), nulls) {
        // The value under a NULL is arbitrary and must not fail the cast: put a real one in its place.
        (Err(_), Some(nulls)) if nulls.contains(&1) => match nulls.iter().position(|&null| null == 0) {
            Some(real) => convert(
                &values.take(
                    &(0..)
                        .zip(nulls.iter())
                        .map(|(row, &null)| if null == 0 { row } else { real as u32 })
                        .collect::<Vec<_>>(),
                ),
            )?,
            None => convert(&values.slice(0..0)).map(|_| (Column::defaults(to, nulls.len()), None))?,
        },
        (converted, _) => converted?,
    };
    let nulls = match (nulls, failed) {
        (Some(nulls), Some(failed)) => nulls.iter().zip(failed).map(|(null, failed)| null | failed).collect(),
        (Some(nulls), None) => nulls.clone(),
        (None, failed) => failed.unwrap_or_else(|| vec![u8::from(*from == DataType::Nothing); values.len()]).into(),
    };
    Ok(Column::Nullable { nulls, values: values.into() })
}

/// A FixedString's text without the zeros at its end.
pub fn unpadded(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn without_padding(strings: &Strings) -> Strings {
    strings.iter().map(unpadded).collect()
}

/// The values, and 1 for each row that could not be read.
fn parse(column: &Column, from: &DataType, to: &DataType, mode: Mode) -> Result<(Column, Vec<u8>)> {
    if let DataType::FixedString(length) = to {
        crate::check_text_size(*length as u64 * column.len() as u64)?;
    }
    let minds_padding = to.is_string() || matches!((to, mode), (DataType::Decimal { .. }, Mode::OrNull | Mode::OrZero));
    let is_padded = *from != DataType::String && !minds_padding;
    let strings = if is_padded { without_padding(column.strings()) } else { column.strings().clone() };
    // A number stops at the padding, even before its first digit.
    let blank: &[u8] =
        if is_padded && (to.is_integer() || to.is_float()) && *to != DataType::Bool { b"0" } else { b"" };
    let source = if mode == Mode::Plain { Source::Cast } else { Source::CheckedCast };
    let must_succeed = matches!(mode, Mode::Plain | Mode::Common | Mode::Accurate) || to.enum_type().is_some();
    let mut builder = ColumnBuilder::new(to);
    let mut failed = vec![0; column.len()];
    for (text, failed) in strings.iter().zip(&mut failed) {
        match Reader::whole(if text.is_empty() { blank } else { text }, source, &mut builder) {
            Ok(()) => continue,
            Err(code) if must_succeed || code == crate::Code::NOT_MODELLED => {
                return Err(Reader::error(code, text, to));
            }
            Err(_) if *to == DataType::Date32 => builder.push_bits(crate::time::CALENDAR_DAYS.start as u128),
            Err(_) => builder.push_default(),
        }
        *failed = 1;
    }
    Ok((builder.finish(), failed))
}

fn to_nested(column: &Column, from: &DataType, to: &DataType, mode: Mode) -> Result<Column> {
    let mismatch = || error!(TYPE_MISMATCH, "Cannot convert {from} to {to}");
    match (column, from, to) {
        (Column::Tuples { rows, elements }, DataType::Tuple(old), DataType::Tuple(new)) => {
            let sources = match_elements(old, new).ok_or_else(mismatch)?;
            let element = |(source, ty): (Option<usize>, &DataType)| match source {
                Some(source) => cast(&elements[source], &old.elements[source], ty, mode),
                None => Ok(Column::defaults(ty, *rows)),
            };
            Ok(Column::Tuples {
                rows: *rows,
                elements: sources.into_iter().zip(&new.elements).map(element).collect::<Result<_>>()?,
            })
        }
        (Column::Tuples { elements, .. }, DataType::Tuple(old), DataType::Map(..)) => {
            let [DataType::Array(key), DataType::Array(value)] = old.elements.as_slice() else {
                return Err(mismatch());
            };
            let [keys, values] = [0, 1].map(|position| elements[position].arrays().trimmed());
            if keys.offsets != values.offsets {
                bail!(TYPE_MISMATCH, "A Map needs as many values as keys");
            }
            let entries = Column::Tuples {
                rows: keys.items.len(),
                elements: [(*keys.items).clone(), (*values.items).clone()].into(),
            };
            let map = Column::Arrays(Arrays { offsets: keys.offsets, items: entries.into() });
            cast(&map, &DataType::Map(key.clone(), value.clone()), to, mode)
        }
        (Column::Arrays(arrays), ..) => {
            let (old, new) = from.item().zip(to.item()).ok_or_else(mismatch)?;
            let is_array = |ty: &DataType| matches!(ty, DataType::Array(_));
            if is_array(&old) != is_array(&new) && old != DataType::Nothing {
                return Err(mismatch());
            }
            let Arrays { offsets, items } = arrays.trimmed();
            Ok(Column::Arrays(Arrays { offsets, items: cast(&items, &old, &new, mode)?.into() }))
        }
        _ => Err(mismatch()),
    }
}

/// Where each new element comes from: by name if both tuples have names, otherwise by position.
fn match_elements(old: &TupleType, new: &TupleType) -> Option<Vec<Option<usize>>> {
    match (&old.names, &new.names) {
        (Some(old), Some(new)) => Some(new.iter().map(|name| old.iter().position(|other| other == name)).collect()),
        _ => (old.elements.len() == new.elements.len()).then(|| (0..old.elements.len()).map(Some).collect()),
    }
}
