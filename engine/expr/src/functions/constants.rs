//! Giving a constant the type of what it is compared with, as ClickHouse's `convertFieldToType` does.

use data::cast::{Mode, cast};
use data::{Code, Column, DataType, Result, Value, bail, error, not_modelled};

use super::kernel::raw_type;

pub fn is_enum(ty: &DataType) -> bool {
    ty.enum_type().is_some()
}

/// An integer or a float.
pub fn is_plain_number(ty: &DataType) -> bool {
    ty.is_integer() || ty.is_float()
}

/// The same value in another type, or `None` if that type has no such value.
pub fn convert(value: &Value, from: &DataType, to: &DataType) -> Result<Option<Value>> {
    use DataType::*;
    if *value == Value::Null {
        return Ok(to.is_nullable().then_some(Value::Null));
    }
    let (from, to) = (from.base(), to.base());
    let is_counted = |ty: &DataType| is_enum(ty) || matches!(ty, Date | Date32 | DateTime(_) | Ipv4 | Interval(_));
    match (value, from, to) {
        _ if from == to => Ok(Some(value.clone())),
        (_, _, Nothing) => Ok(None),
        (Value::Float(_), _, Bool) => Err(not_modelled!("matching a float against Bool")),
        (Value::String(text), _, _) => parse(text, to),
        (Value::Array(items), Array(from), Array(to)) => {
            let items: Result<Option<_>> = items.iter().map(|item| convert(item, from, to)).collect();
            Ok(items?.map(Value::Array))
        }
        (Value::Tuple(elements), Tuple(from), Tuple(to)) if elements.len() == to.elements.len() => {
            let pairs = elements.iter().zip(from.elements.iter().zip(&to.elements));
            let elements: Result<Option<_>> = pairs.map(|(element, (from, to))| convert(element, from, to)).collect();
            Ok(elements?.map(Value::Tuple))
        }
        (_, DateTime64(..), Date | Date32 | DateTime(_)) => bail!(TYPE_MISMATCH, "Expected {to}, but got {from}"),
        (Value::UInt(2..), UInt8, Bool) => Err(not_modelled!("matching a UInt8 above 1 against Bool")),
        (_, _, Bool) if from.integer().is_some_and(|(_, bytes)| bytes <= 8) => {
            Ok(Some(value.compare(&Value::UInt(0)).is_ne().into()))
        }
        _ if from.is_temporal() && to.is_temporal() => cast_value(value, from, to).map(Some),
        _ if (is_plain_number(from) || is_counted(from)) && is_plain_number(to) => exactly(value, &raw_type(from), to),
        _ if (matches!(from, UInt8 | UInt16 | UInt32 | UInt64) && matches!(to, Date | DateTime(_) | Ipv4))
            || (from.is_integer() && is_enum(to)) =>
        {
            exactly(value, &raw_type(from), &raw_type(to))
        }
        (_, _, Decimal { precision, scale }) if from.is_number() => {
            let limit = 10f64.powi((precision - scale).into());
            match cast_value(value, from, &Float64)? {
                Value::Float(size) if size.abs() >= limit || size.is_nan() => {
                    bail!(ARGUMENT_OUT_OF_BOUND, "{size} has too many digits for {to}")
                }
                _ => exactly(value, from, to),
            }
        }
        (_, _, DateTime64(..)) if from.is_integer() => cast_value(value, from, to).map(Some),
        (_, _, String) if from.integer().is_some_and(|(_, bytes)| bytes <= 8) => cast_value(value, from, to).map(Some),
        (_, Decimal { .. } | Array(_) | Tuple(_), _) if is_plain_number(to) => {
            bail!(TYPE_MISMATCH, "Expected {to}, but got {from}")
        }
        _ => Err(not_modelled!("matching a constant of {from} against {to}")),
    }
}

fn cast_value(value: &Value, from: &DataType, to: &DataType) -> Result<Value> {
    Ok(cast(&Column::from_values(from, std::slice::from_ref(value)), from, to, Mode::Plain)?.value(0))
}

/// Between numbers, if nothing is lost.
pub fn exactly(value: &Value, from: &DataType, to: &DataType) -> Result<Option<Value>> {
    let to = if *to == DataType::Bool { &DataType::UInt8 } else { to };
    if !is_plain_number(to) {
        let converted = cast_value(value, from, to)?;
        return Ok((cast_value(&converted, to, from)? == *value).then_some(converted));
    }
    let converted = cast_value(value, from, to).ok();
    Ok(converted.filter(|converted| converted.compare(value).is_eq()))
}

fn parse(text: &[u8], to: &DataType) -> Result<Option<Value>> {
    let mismatch = || error!(TYPE_MISMATCH, "Cannot convert the string {} to {to}", data::text::quote(text));
    // Unlike CAST, this accepts no time after a date and no fraction after a second.
    let has_excess = match to {
        DataType::Date | DataType::Date32 => text.len() > 10 && text.first().is_some_and(u8::is_ascii_digit),
        DataType::DateTime(_) => text.len() > 19 && text[4] == b'-',
        _ => false,
    };
    let wide = match to.integer() {
        Some((signed, ..=8)) if *to != DataType::Bool => DataType::integer_of(signed, 8),
        _ => None,
    };
    let parsed = cast_value(&Value::String(text.to_vec()), &DataType::String, wide.as_ref().unwrap_or(to));
    match (parsed, wide) {
        (Err(error), _) if error.code == Code::UNKNOWN_ELEMENT_OF_ENUM => Ok(None),
        (Err(error), _) if error.code == Code::CANNOT_PARSE_TEXT => Err(mismatch()),
        (Err(_), _) if to.is_integer() && *to != DataType::Bool && !text.is_empty() => Err(mismatch()),
        (Err(error), _) => Err(error),
        (Ok(_), _) if has_excess => Err(mismatch()),
        (Ok(value), Some(wide)) => exactly(&value, &wide, to),
        (Ok(value), None) => Ok(Some(value)),
    }
}
