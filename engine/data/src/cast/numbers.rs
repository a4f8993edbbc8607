//! Conversion between the types that are laid out as numbers.

use std::ops::RangeInclusive;

use crate::builder::{Bits, no_numbers};
use crate::text::power_of_ten;
use crate::time::{CALENDAR_DAYS, SECONDS_PER_DAY, Zone};
use crate::{Column, DataType, Native, Result, Value, bail, match_numbers, not_modelled};

pub fn convert(column: &Column, from: &DataType, to: &DataType) -> Result<Column> {
    use DataType::*;
    let addresses =
        |change: fn(u128) -> u128| relayout(column, &UInt128).numbers().iter().copied().map(change).collect();
    let converted = match (from, to) {
        (Uuid, UInt128) => addresses(|uuid| uuid.rotate_left(64)),
        (Ipv4, Ipv6) => addresses(|address| 0xffff << 32 | address),
        (Ipv6, Ipv4) if column.numbers::<u128>().iter().any(|&address| address >> 32 != 0xffff && address != 0) => {
            bail!(CANNOT_CONVERT_TYPE, "An IPv6 address outside ::ffff:0:0/96 cannot be converted to IPv4")
        }
        (Ipv6, Ipv4 | UInt128) | (UInt128, Ipv6) | (Bool | UInt8 | UInt16 | UInt32 | UInt64, Ipv4) => column.clone(),
        (Ipv4, UInt32 | UInt64 | UInt128) => column.clone(),
        (UInt128, Uuid) | (Uuid, Bool) | (Ipv4 | Ipv6, _) | (_, Ipv6) | (Interval(_), Interval(_)) => {
            return Err(refusal(from, to));
        }
        (Enum8(_) | Enum16(_) | Interval(_) | Uuid, Decimal { .. } | DateTime64(..))
        | (
            Int128 | UInt128 | Decimal { .. } | Date | Date32 | DateTime(_) | DateTime64(..) | Interval(_),
            Enum8(_) | Enum16(_),
        ) => {
            bail!(CANNOT_CONVERT_TYPE, "Conversion from {from} to {to} is not supported")
        }
        (Uuid, _) | (_, Uuid | Ipv4) => bail!(NOT_IMPLEMENTED, "Conversion from {from} to {to} is not supported"),
        (_, Bool) => Column::U8(column.truth()),
        (Enum8(old) | Enum16(old), Enum8(new) | Enum16(new)) => {
            let is_moved =
                |(name, code): &&(std::string::String, i16)| new.code(name.as_bytes()).is_some_and(|new| new != *code);
            if let Some((name, _)) = old.0.iter().find(is_moved) {
                bail!(CANNOT_CONVERT_TYPE, "Converting {from} to {to} changes the value of '{name}'");
            }
            column.clone()
        }
        (Decimal { .. }, Date | Date32 | DateTime(_)) | (Date | Date32 | DateTime(_), Decimal { .. }) => {
            return Err(refusal(from, to));
        }
        (Int128 | UInt128 | Enum8(_) | Enum16(_), _) if to.is_temporal() => return Err(refusal(from, to)),
        (UInt64 | Float32 | Float64, Date | Date32)
        | (UInt64, DateTime(_) | DateTime64(..))
        | (Float32 | Float64, DateTime(_))
            if !relayout(column, &Float64).numbers::<f64>().iter().all(|number| number.abs() < i64::MAX as f64) =>
        {
            return Err(not_modelled!("converting a number beyond Int64 to {to}"));
        }
        (Int16, Date32) if column.numbers::<i16>().iter().any(|&day| i64::from(day) < CALENDAR_DAYS.start) => {
            return Err(not_modelled!("converting an Int16 before 1900 to {to}"));
        }
        (Decimal { .. } | DateTime64(..), Float32 | Float64) => {
            let divisor = power_of_ten(scale(from)) as f64;
            map(&relayout(column, &Float64), |number: f64| number / divisor)
        }
        (Float32 | Float64, Decimal { .. }) => return float_to_decimal(column, to),
        (_, Date | Date32 | DateTime(_)) => to_date_or_time(column, from, to),
        (Decimal { .. } | DateTime64(..), _) | (_, Decimal { .. }) => return rescale(column, from, to),
        (Float32 | Float64, DateTime64(..)) => {
            let (first, last) = (*CALENDAR_SECONDS.start() as f64, *CALENDAR_SECONDS.end() as f64);
            let seconds = map(&relayout(column, &Float64), |seconds: f64| seconds.clamp(first, last));
            return float_to_decimal(&relayout(&seconds, from), to);
        }
        (Date | Date32, DateTime64(_, zone)) => return rescale(&midnights(column, zone), &Int64, to),
        (_, DateTime64(..)) => return rescale(&saturate(column, CALENDAR_SECONDS), &Int64, to),
        (Float32 | Float64, _) if !to.is_float() => float_to_integer(column, to)?,
        _ => column.clone(),
    };
    Ok(relayout(&converted, to))
}

pub fn refusal(from: &DataType, to: &DataType) -> crate::Error {
    not_modelled!("converting {from} to {to}")
}

/// The values, and 1 for each that does not fit.
pub fn convert_or_null(column: &Column, from: &DataType, to: &DataType) -> Result<(Column, Vec<u8>)> {
    convert(&column.slice(0..0), from, to)?;
    match convert(column, from, to) {
        Ok(converted) => {
            let failed = inexact(column, from, &converted, to);
            return Ok((converted, failed));
        }
        Err(error) if error.is_not_modelled() || from.is_number() && scale(from) > 0 && to.is_integer() => {
            return Err(error);
        }
        Err(_) if column.len() == 1 => return Ok((Column::defaults(to, 1), vec![1])),
        Err(_) => {}
    }
    let middle = column.len() / 2;
    let (first, second) = (
        convert_or_null(&column.slice(0..middle), from, to)?,
        convert_or_null(&column.slice(middle..column.len()), from, to)?,
    );
    Ok((Column::concat(&[first.0, second.0]), [first.1, second.1].concat()))
}

/// 1 where `accurateCast` finds that a plain number has changed.
pub fn inexact(column: &Column, from: &DataType, converted: &Column, to: &DataType) -> Vec<u8> {
    let is_plain = |ty: &DataType| ty.is_integer() || ty.is_float();
    let has_changed = |row| match to {
        _ if !is_plain(from) => false,
        DataType::Date | DataType::DateTime(_) => {
            let seconds = column.value(row);
            seconds.compare(&Value::UInt(0)).is_lt() || seconds.compare(&u32::MAX.into()).is_gt()
        }
        _ => is_plain(to) && *to != DataType::Bool && column.value(row).compare(&converted.value(row)).is_ne(),
    };
    (0..column.len()).map(|row| u8::from(has_changed(row))).collect()
}

/// Rust's `as`, into the layout of `to`. Shares the memory if that is the column's own.
fn relayout(column: &Column, to: &DataType) -> Column {
    macro_rules! convert_to {
        ($target:ty) => {
            match_numbers!(column, numbers => numbers.iter().map(|&number| number as $target).collect(), _ => column.clone())
        };
    }
    match no_numbers(to) {
        layout if std::mem::discriminant(&layout) == std::mem::discriminant(column) => column.clone(),
        Column::U8(_) => convert_to!(u8),
        Column::U16(_) => convert_to!(u16),
        Column::U32(_) => convert_to!(u32),
        Column::U64(_) => convert_to!(u64),
        Column::I8(_) => map(&relayout(column, &DataType::UInt8), u8::cast_signed),
        Column::I16(_) => map(&relayout(column, &DataType::UInt16), u16::cast_signed),
        Column::I32(_) => convert_to!(i32),
        Column::I64(_) => convert_to!(i64),
        Column::I128(_) => convert_to!(i128),
        Column::F32(_) => convert_to!(f32),
        Column::F64(_) => convert_to!(f64),
        _ => map(&relayout(column, &DataType::Int128), i128::cast_unsigned),
    }
}

fn map<T: Native, U: Native>(column: &Column, change: impl FnMut(T) -> U) -> Column {
    column.numbers().iter().copied().map(change).collect()
}

fn scale(ty: &DataType) -> u8 {
    if let DataType::Decimal { scale, .. } | DataType::DateTime64(scale, _) = ty { *scale } else { 0 }
}

/// The integers that a type's layout holds, as far as an `i128` reaches.
fn layout_range(ty: &DataType) -> RangeInclusive<i128> {
    let (signed, bytes) = ty.number_layout().and_then(|layout| layout.integer()).unwrap_or((true, 16));
    let greatest = i128::MAX >> (128 - 8 * bytes).saturating_sub(usize::from(!signed));
    if signed { !greatest..=greatest } else { 0..=greatest }
}

/// Between integers and decimals. Decimals are cut off; what overflows the layout, not the precision, is an error.
fn rescale(column: &Column, from: &DataType, to: &DataType) -> Result<Column> {
    fn extremes<T: Native + Bits>(numbers: &[T]) -> [Value; 2] {
        let widen = |(least, greatest): (T, T), &number: &T| {
            (if number < least { number } else { least }, if number > greatest { number } else { greatest })
        };
        <[T; 2]>::from(numbers.iter().fold(Default::default(), widen)).map(T::value)
    }
    let factor = power_of_ten(scale(to).abs_diff(scale(from)));
    let grows = scale(to) >= scale(from);
    let fits = |number: i128| {
        let scaled = if grows { number.checked_mul(factor) } else { Some(number / factor) };
        scaled.is_some_and(|scaled| layout_range(to).contains(&scaled))
    };
    if *from == DataType::UInt128 || !fits(*layout_range(from).start()) || !fits(*layout_range(from).end()) {
        let extremes = match_numbers!(column, numbers => extremes(numbers), _ => return Ok(column.clone()));
        if !extremes.iter().all(|extreme| extreme.as_i128().is_some_and(fits)) {
            bail!(DECIMAL_OVERFLOW, "A value of type {from} does not fit in {to}");
        }
    }
    let is_wide = no_numbers(if grows { to } else { from }).number_width() == Some(16);
    let narrow_factor = factor as i64;
    let scaled = match (is_wide, grows) {
        _ if factor == 1 => column.clone(),
        (true, true) => map(&relayout(column, &DataType::Int128), |number: i128| number.wrapping_mul(factor)),
        (true, false) => map(column, |number: i128| number / factor),
        (false, true) => map(&relayout(column, &DataType::Int64), |number: i64| number.wrapping_mul(narrow_factor)),
        (false, false) => map(&relayout(column, &DataType::Int64), |number: i64| number / narrow_factor),
    };
    Ok(relayout(&scaled, to))
}

/// The product is taken in the float's own width and cut off, so 0.29 becomes 0.28.
fn float_to_decimal(column: &Column, to: &DataType) -> Result<Column> {
    let factor = power_of_ten(scale(to));
    let scaled = match column {
        Column::F32(_) => map(column, |number: f32| f64::from(number * factor as f32)),
        _ => map(column, |number: f64| number * factor as f64),
    };
    let (least, greatest) = (*layout_range(to).start() as f64, *layout_range(to).end() as f64);
    if !scaled.numbers::<f64>().iter().all(|&number| least < number && number < greatest) {
        bail!(DECIMAL_OVERFLOW, "A floating-point value does not fit in {to}");
    }
    Ok(if no_numbers(to).number_width() == Some(16) { map(&scaled, widen) } else { relayout(&scaled, to) })
}

/// ClickHouse builds a 128-bit integer from a float in 80-bit arithmetic, which disturbs the last digits.
fn widen(number: f64) -> i128 {
    let magnitude = number.abs() as u128;
    let high = magnitude >> 64;
    let disturbed = magnitude + if high == 0 { 0 } else { high.next_power_of_two() - high };
    if number < 0.0 { disturbed.wrapping_neg() as i128 } else { disturbed as i128 }
}

/// Out of range, ClickHouse gives what x86 does: the least 32-bit or 64-bit integer, which then wraps.
fn float_to_integer(column: &Column, to: &DataType) -> Result<Column> {
    let floats = relayout(column, &DataType::Float64);
    if !floats.numbers::<f64>().iter().all(|number| number.is_finite()) {
        bail!(CANNOT_CONVERT_TYPE, "Unexpected inf or nan in a conversion to {to}");
    }
    let to_i64 = |number: f64| if number < i64::MAX as f64 { number as i64 } else { i64::MIN };
    Ok(match no_numbers(to) {
        Column::I128(_) | Column::U128(_)
            if floats.numbers::<f64>().iter().any(|number| number.abs() >= i128::MAX as f64) =>
        {
            return Err(not_modelled!("converting a float beyond Int128 to {to}"));
        }
        Column::I128(_) | Column::U128(_) => map(&floats, widen),
        Column::U64(_) => {
            map(
                &floats,
                |number: f64| {
                    if (0.0..u64::MAX as f64).contains(&number) { number as u64 } else { to_i64(number) as u64 }
                },
            )
        }
        Column::U32(_) | Column::I64(_) => map(&floats, to_i64),
        _ => map(&floats, |number: f64| if number < -f64::from(i32::MIN) { number as i32 } else { i32::MIN }),
    })
}

const CALENDAR_SECONDS: RangeInclusive<i64> =
    CALENDAR_DAYS.start * SECONDS_PER_DAY..=CALENDAR_DAYS.end * SECONDS_PER_DAY - 1;

/// Any numbers as `I64`, held within `range`.
fn saturate(column: &Column, range: RangeInclusive<i64>) -> Column {
    let (least, greatest) = range.into_inner();
    match column {
        Column::U64(_) => map(column, |number: u64| number.min(greatest as u64) as i64),

        _ => map(&relayout(column, &DataType::Int64), |number: i64| number.clamp(least, greatest)),
    }
}

fn midnights(days: &Column, zone: &Zone) -> Column {
    let midnight = |day: i64| zone.start(day * SECONDS_PER_DAY);
    // A Date cannot begin before 1970, so east of Greenwich day 0 begins a day late.
    let is_date = matches!(days, Column::U16(_));
    map(&relayout(days, &DataType::Int64), |day: i64| match midnight(day) {
        ..0 if is_date => midnight(1),
        seconds => seconds,
    })
}

/// To Date, Date32 or DateTime, in any integer layout. Numbers saturate; the other dates and times wrap.
fn to_date_or_time(column: &Column, from: &DataType, to: &DataType) -> Column {
    use DataType::*;
    let day = |seconds: i64| seconds.div_euclid(SECONDS_PER_DAY);
    match (from, to) {
        (Date | Date32, Date | Date32) | (DateTime(_), DateTime(_)) => column.clone(),
        (Date | Date32, DateTime(zone)) => midnights(column, zone),
        (DateTime(zone), _) if zone.is_utc() => map(column, |seconds: u32| (seconds / SECONDS_PER_DAY as u32) as u16),
        (DateTime(zone), _) => {
            let first_day = if *to == Date { 0 } else { -1 };
            zone.all_local(relayout(column, &Int64).numbers()).iter().map(|&local| day(local).max(first_day)).collect()
        }
        (DateTime64(scale, zone), _) => {
            let (ticks, is_time) = (power_of_ten(*scale) as i64, matches!(to, DateTime(_)));
            map(column, |time: i64| match time.div_euclid(ticks) {
                seconds if is_time => seconds,
                seconds => day(zone.local(seconds)).max(CALENDAR_DAYS.start),
            })
        }
        (_, DateTime(_)) => saturate(column, 0..=u32::MAX.into()),
        // A number too large for a day counts seconds.
        (_, Date) => {
            let greatest = if from.integer().is_some_and(|(signed, _)| !signed) {
                u32::MAX.into()
            } else {
                *CALENDAR_SECONDS.end()
            };
            map(
                &saturate(column, 0..=greatest),
                |number: i64| if number > 0xffff { day(number).min(0xffff) } else { number },
            )
        }
        _ => map(&saturate(column, CALENDAR_SECONDS), |number: i64| match number {
            _ if number < CALENDAR_DAYS.end => number.max(CALENDAR_DAYS.start),
            _ => day(number),
        }),
    }
}
