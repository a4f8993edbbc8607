//! Writing one value as ClickHouse does.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::strings::write_string;
use crate::cast::{Mode, cast};
use crate::time::{CALENDAR_DAYS, CivilDate, SECONDS_PER_DAY};
use crate::{Column, DataType, Result, StringsBuilder, Value, error, not_modelled};

/// How one value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// As `toString` gives it.
    Plain,
    /// As in TabSeparated.
    Escaped,
    /// As an SQL literal, or inside an array.
    Quoted,
    Csv,
    Json,
}

impl Style {
    pub(super) fn quote(self) -> Option<u8> {
        match self {
            Style::Plain | Style::Escaped => None,
            Style::Quoted => Some(b'\''),
            Style::Csv | Style::Json => Some(b'"'),
        }
    }
}

/// Fails only for an aggregate state, whose bytes are not modelled, and for a code that its enum does not name.
pub fn write_value(out: &mut Vec<u8>, column: &Column, ty: &DataType, row: usize, style: Style) -> Result<()> {
    match (column, ty.plain()) {
        (_, DataType::Aggregate(_)) => return Err(not_modelled!("the bytes of a state of type {ty}")),
        (Column::Nullable { nulls, values }, _) if nulls[row] == 0 => write_value(out, values, ty.base(), row, style)?,
        (Column::Nullable { .. }, _) | (_, DataType::Nothing) => out.extend_from_slice(match style {
            Style::Plain => "ᴺᵁᴸᴸ".as_bytes(),
            Style::Escaped | Style::Csv => b"\\N",
            Style::Quoted => b"NULL",
            Style::Json => b"null",
        }),
        (Column::Strings(strings), _) => write_string(out, strings.get(row), style),
        (Column::Arrays(_), _) if style == Style::Csv => {
            let mut text = Vec::new();
            write_nested(&mut text, column, ty.plain(), row, style)?;
            write_string(out, &text, style);
        }
        (Column::Arrays(_) | Column::Tuples { .. }, ty) => write_nested(out, column, ty, row, style)?,
        (_, DataType::Enum8(names) | DataType::Enum16(names)) => {
            let code = column.value(row).as_i128().unwrap_or(0) as i16;
            let name =
                names.name(code).ok_or_else(|| error!(UNKNOWN_ELEMENT_OF_ENUM, "Unexpected value {code} in {ty}"))?;
            write_string(out, name.as_bytes(), style);
        }
        (_, ty) => {
            let quote = style.quote().filter(|_| !ty.is_number() && !matches!(ty, DataType::Interval(_)));
            out.extend(quote);
            match column.value(row) {
                Value::Float(number) if style == Style::Json && !number.is_finite() => out.extend(b"null"),
                number => write_number(out, &number, ty),
            }
            out.extend(quote);
        }
    }
    Ok(())
}

/// One cell for a person to read.
pub fn display(column: &Column, ty: &DataType, row: usize, style: Style) -> String {
    let mut out = Vec::new();
    match write_value(&mut out, column, ty, row, style) {
        Ok(()) => String::from_utf8_lossy(&out).into_owned(),
        Err(_) => format!("<{}>", ty.plain().family()),
    }
}

/// Every row in the plain style.
pub(crate) fn to_strings(column: &Column, ty: &DataType) -> Result<Column> {
    let mut strings = StringsBuilder::with_rows(column.len());
    strings.bytes.reserve(if ty.is_temporal() { 24 } else { 8 } * column.len());
    let is_number =
        column.number_width().is_some() && !matches!(ty, DataType::Aggregate(_)) && ty.enum_type().is_none();
    if let (true, Some((false, ..=8))) = (*ty != DataType::Bool, ty.integer()) {
        for &number in cast(column, ty, &DataType::UInt64, Mode::Plain)?.numbers::<u64>().iter() {
            write_digits(&mut strings.bytes, number, 1);
            strings.end_row();
        }
        return Ok(strings.finish());
    }
    for row in 0..column.len() {
        match is_number {
            true => write_number(&mut strings.bytes, &column.value(row), ty),
            false => write_value(&mut strings.bytes, column, ty, row, Style::Plain)?,
        }
        strings.end_row();
    }
    Ok(strings.finish())
}

fn write_nested(out: &mut Vec<u8>, column: &Column, ty: &DataType, row: usize, style: Style) -> Result<()> {
    let is_json = style == Style::Json;
    let inner = if is_json { style } else { Style::Quoted };
    let mut list = |brackets: &[u8], length: usize, item: &dyn Fn(&mut Vec<u8>, usize) -> Result<()>| {
        out.extend(brackets.first());
        for position in 0..length {
            out.extend((position > 0).then_some(b','));
            item(out, position)?;
        }
        out.extend(brackets.last());
        Ok(())
    };
    match (column, ty) {
        (Column::Arrays(arrays), DataType::Array(item)) => {
            let items = arrays.range(row);
            list(b"[]", items.len(), &|out, position| {
                write_value(out, &arrays.items, item, items.start + position, inner)
            })
        }
        (Column::Arrays(arrays), DataType::Map(key, value)) => {
            let (entries, columns) = (arrays.range(row), arrays.items.elements());
            list(b"{}", entries.len(), &|out, position| {
                let entry = entries.start + position;
                if is_json {
                    write_string(out, display(&columns[0], key, entry, Style::Plain).as_bytes(), style);
                } else {
                    write_value(out, &columns[0], key, entry, inner)?;
                }
                out.push(b':');
                write_value(out, &columns[1], value, entry, inner)
            })
        }
        (Column::Tuples { elements, .. }, DataType::Tuple(tuple)) => {
            let names = tuple.names.as_ref().filter(|_| is_json);
            let (brackets, inner): (&[u8], _) = match style {
                Style::Json => (if names.is_some() { b"{}" } else { b"[]" }, inner),
                // CSV gives each element a field of its own.
                Style::Csv => (b"", style),
                _ => (b"()", inner),
            };
            list(brackets, elements.len(), &|out, position| {
                if let Some(names) = names {
                    write_string(out, names[position].as_bytes(), style);
                    out.push(b':');
                }
                write_value(out, &elements[position], &tuple.elements[position], row, inner)
            })
        }
        _ => unreachable!("a column's layout follows its type"),
    }
}

/// Any type with a number's layout but an enum.
fn write_number(out: &mut Vec<u8>, number: &Value, ty: &DataType) {
    let (negative, magnitude) = match *number {
        Value::Int(number) => (number < 0, number.unsigned_abs()),
        Value::UInt(number) => (false, number),
        Value::Float(number) => return write_float(out, number, *ty == DataType::Float32),
        _ => return,
    };
    let signed = if negative { (magnitude as i64).wrapping_neg() } else { magnitude as i64 };
    match ty {
        DataType::Bool => out.extend_from_slice(if magnitude == 0 { b"false" } else { b"true" }),
        DataType::Date | DataType::Date32 => write_date(out, signed),
        DataType::DateTime(zone) => write_date_time(out, zone.local(signed)),
        DataType::DateTime64(scale, zone) => {
            let ticks = power_of_ten(*scale) as i64;
            write_date_time(out, zone.local(signed.div_euclid(ticks)));
            if *scale > 0 {
                out.push(b'.');
                write_digits(out, signed.rem_euclid(ticks) as u64, usize::from(*scale));
            }
        }
        DataType::Uuid => {
            for (position, byte) in magnitude.rotate_left(64).to_be_bytes().into_iter().enumerate() {
                out.extend(matches!(position, 4 | 6 | 8 | 10).then_some(b'-'));
                out.extend_from_slice(&[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
            }
        }
        DataType::Ipv4 => {
            for byte in (magnitude as u32).to_be_bytes() {
                let zeros = usize::from(byte < 100) + usize::from(byte < 10);
                let digits = u32::from_le_bytes([b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10, b'.']);
                out.extend_from_slice(&(digits >> (8 * zeros)).to_le_bytes());
                out.truncate(out.len() - zeros);
            }
            out.pop();
        }
        DataType::Ipv6 => write_ipv6(out, magnitude),
        _ => {
            let scale = if let DataType::Decimal { scale, .. } = ty { usize::from(*scale) } else { 0 };
            out.extend(negative.then_some(b'-'));
            match u64::try_from(magnitude) {
                Ok(small) => write_digits(out, small, scale + 1),
                Err(_) => out.extend(format!("{magnitude:0width$}", width = scale + 1).bytes()),
            }
            if scale > 0 {
                let point = out.len() - scale;
                let kept = out[point..].iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 2);
                // Shifts the fraction by hand, where `insert` would call out to copy.
                let last = out[point..].iter_mut().fold(b'.', |carried, digit| std::mem::replace(digit, carried));
                out.push(last);
                out.truncate(point + kept);
            }
        }
    }
}

pub(crate) fn power_of_ten(exponent: u8) -> i128 {
    // Multiplying in 128 bits is a call in wasm.
    if exponent < 19 { 10i64.pow(exponent.into()).into() } else { 10i128.saturating_pow(exponent.into()) }
}

/// At least `width` digits.
#[inline]
pub fn write_digits(out: &mut Vec<u8>, number: u64, width: usize) {
    const EIGHT_DIGITS: u64 = 100_000_000;
    let (low, width) = if number >= EIGHT_DIGITS || width > 8 {
        write_digits(out, number / EIGHT_DIGITS, width.saturating_sub(8).max(1));
        (number % EIGHT_DIGITS, 8)
    } else {
        (number, width)
    };
    // Splits eight digits within one word: into halves of four, quarters of two, then bytes.
    let halves = (low / 10_000) | (low % 10_000) << 32;
    let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
    let quarters = hundreds | (halves - 100 * hundreds) << 16;
    let tens = ((quarters * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (quarters - 10 * tens) << 8;
    let skipped = (digits.trailing_zeros() as usize / 8).min(8 - width);
    let end = out.len() + 8 - skipped;
    out.extend_from_slice(&((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * skipped)).to_le_bytes());
    out.truncate(end);
}

fn write_date(out: &mut Vec<u8>, days: i64) {
    let date = CivilDate::from_days(days.clamp(CALENDAR_DAYS.start, CALENDAR_DAYS.end - 1) as i32);
    out.extend_from_slice(&two_digits(date.year as u32 / 100));
    out.extend_from_slice(&two_digits(date.year as u32 % 100));
    let ([month_tens, month], [day_tens, day]) = (two_digits(date.month.into()), two_digits(date.day.into()));
    out.extend_from_slice(&[b'-', month_tens, month, b'-', day_tens, day]);
}

/// Before the calendar the clock stands at its first midnight; after it, in its last hour.
fn write_date_time(out: &mut Vec<u8>, local: i64) {
    let days = local.div_euclid(SECONDS_PER_DAY).clamp(CALENDAR_DAYS.start, CALENDAR_DAYS.end - 1);
    let seconds = (local - days * SECONDS_PER_DAY).max(0);
    let (hour, rest) = ((seconds / 3600).min(23) as u32, (seconds % 3600) as u32);
    write_date(out, days);
    for (separator, part) in [(b' ', hour), (b':', rest / 60), (b':', rest % 60)] {
        let [tens, ones] = two_digits(part);
        out.extend_from_slice(&[separator, tens, ones]);
    }
}

#[inline]
pub fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

fn write_ipv6(out: &mut Vec<u8>, address: u128) {
    let text = match u32::try_from(address) {
        Ok(low @ 0x1_0000..) => format!("::{}", Ipv4Addr::from(low)),
        _ => Ipv6Addr::from(address).to_string(),
    };
    out.extend(text.bytes());
}

/// A Float64 as ClickHouse prints it.
pub fn float(number: f64) -> String {
    let mut out = Vec::new();
    write_float(&mut out, number, false);
    String::from_utf8_lossy(&out).into_owned()
}

/// The shortest digits that read back the same, with an exponent below 1e-6 and from 1e21.
fn write_float(out: &mut Vec<u8>, number: f64, is_float32: bool) {
    out.extend((number.is_sign_negative() && !number.is_nan()).then_some(b'-'));
    let number = number.abs();
    if !number.is_finite() {
        return out.extend(if number.is_nan() { b"nan" } else { b"inf" });
    }
    if number.fract() == 0.0 && number < if is_float32 { 16_777_216.0 } else { 1e15 } {
        return write_digits(out, number as u64, 1);
    }
    let mut buffer = ryu::Buffer::new();
    let text = if is_float32 { buffer.format_finite(number as f32) } else { buffer.format_finite(number) };
    let Some((mantissa, exponent)) =
        Some(text).filter(|_| !(1e-4..1e12).contains(&number)).and_then(|text| text.split_once('e'))
    else {
        return crate::append(out, text.strip_suffix(".0").unwrap_or(text).as_bytes());
    };
    let digits = mantissa.replace('.', "");
    let text = match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -6..0 => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        exponent @ 0..21 => format!("{digits:0<width$}", width = exponent as usize + 1),
        _ => text.into(),
    };
    out.extend(text.bytes());
}

/// `1.50 KiB`: two decimals, in the largest of `units` that are `step` apart.
pub fn readable(mut number: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while unit + 1 < units.len() && number.abs() >= step {
        number /= step;
        unit += 1;
    }
    // ClickHouse rounds an exact tie away from zero, and Rust to even.
    let is_tie = (number * 8.0).fract() == 0.0 && (number * 4.0).fract() != 0.0;
    let number = if is_tie { number + 0.001f64.copysign(number) } else { number };
    let digits = if number.abs() < 1e60 { format!("{:.2}", number + 0.0) } else { float(number) };
    digits + units[unit]
}

/// `1.50 million`
pub fn readable_quantity(number: f64) -> String {
    const NAMES: &str = ", thousand, million, billion, trillion, quadrillion, quintillion, sextillion, septillion, \
        octillion, nonillion, decillion, undecillion, duodecillion, tredecillion, quattuordecillion, quindecillion, \
        sexdecillion, septendecillion, octodecillion, novemdecillion, vigintillion";
    readable(number, 1000.0, &NAMES.split(',').collect::<Vec<_>>())
}
