//! CAST and the `toType` functions, all over [`data::cast`].

use data::cast::{Mode, cast};
use data::time::{CALENDAR_DAYS, Zone};
use data::{Column, DataType, Result, Value, bail};

use super::arithmetic::shape;
use super::calendar::{DAY, rezoned, zone_argument};
use super::conditional::blend;
use super::constants::{is_enum, is_plain_number};
use super::decimal::scale_of;
use super::kernel::raw_type;
use super::resolve::Stretch;
use super::{Function, Kernel, Signature, function, map};
use crate::evaluate::null_map;
use crate::types::{self, check_suspicious, pretty_name, resolve_type, simple_type};
use crate::{Bound, Call, Monotonicity};

/// The names `to{Type}{suffix}` for every type that can be parsed leniently.
macro_rules! lenient {
    ($suffix:literal) => {
        lenient!($suffix: UInt8 UInt16 UInt32 UInt64 UInt128 Int8 Int16 Int32 Int64 Int128 Float32 Float64
            Date Date32 DateTime DateTime64 Decimal32 Decimal64 Decimal128 UUID IPv4 IPv6)
    };
    ($suffix:literal: $($ty:ident)*) => { concat!($("to", stringify!($ty), $suffix, " "),*) };
}

const NUMBERS: &str =
    "toUInt8 toUInt16 toUInt32 toUInt64 toUInt128 toInt8 toInt16 toInt32 toInt64 toInt128 toFloat32 toFloat64";
const INTERVALS: &str = "toIntervalNanosecond toIntervalMicrosecond toIntervalMillisecond toIntervalSecond \
    toIntervalMinute toIntervalHour toIntervalDay toIntervalWeek toIntervalMonth toIntervalQuarter toIntervalYear";

pub(super) const FUNCTIONS: &[Function] = &[
    function("CAST _CAST accurateCast", 2..=2, explicit_cast).sees_types().monotonic(monotonicity),
    function("accurateCastOrNull", 2..=2, explicit_cast).sees_types(),
    function("accurateCastOrDefault", 2..=3, |call| or_default(call, type_argument(call, 1)?, 2)).sees_types(),
    function(NUMBERS, 1..=1, to_type).monotonic(monotonicity),
    function(INTERVALS, 1..=1, |call| match call.types[0] {
        DataType::String => call.composed(|text| call.call(call.name, &[&call.call("toInt64", &[&text[0]])?])),
        _ => to_type(call),
    })
    .monotonic(|_| Some(Monotonicity::HERE)),
    function("toString toDate toDate32 toDateTime32 toUnixTimestamp", 1..=2, to_type).monotonic(monotonicity),
    function("toDateTime toDateTime64", 1..=3, to_type).monotonic(monotonicity),
    function("toBool toUUID toIPv4 toIPv6", 1..=1, to_type),
    function("toDecimal32 toDecimal64 toDecimal128 toFixedString", 2..=2, to_type),
    function(lenient!("OrZero"), 1..=3, to_type),
    function(lenient!("OrNull"), 1..=3, to_type),
    function(lenient!("OrDefault"), 1..=4, |call| {
        let (ty, used) = target(call, call.name.trim_end_matches("OrDefault"))?;
        or_default(call, ty, used)
    })
    .sees_nulls(),
    function("toLowCardinality", 1..=1, |call| {
        let ty = types::low_cardinality(call.types[0].plain().clone())?;
        if !ty.base().is_float() {
            return Kernel::relabel(ty);
        }
        // The dictionary takes -0 for its default, 0.
        let sum = call.composed(|value| {
            call.call("plus", &[&value[0], &Bound::constant(DataType::UInt8, 0u8.into())])?.cast(ty.plain())
        })?;
        Ok(Kernel { ty, ..sum })
    })
    .sees_types(),
    function("toTypeName", 1..=1, |call| {
        let ty = &call.types[0];
        let name =
            if call.context.settings.flag("print_pretty_type_names") { pretty_name(ty, 0) } else { ty.to_string() };
        Kernel::constant(DataType::String, name.into())
    })
    .sees_types(),
    function("defaultValueOfTypeName", 1..=1, |call| default(type_argument(call, 0)?)).sees_types(),
    function("defaultValueOfArgumentType", 1..=1, |call| default(call.types[0].clone())).sees_types(),
];

/// The default of Date32 as a type is its first day, though a column of it defaults to 1970.
fn type_default(ty: &DataType) -> Column {
    match ty {
        DataType::Date32 => vec![CALENDAR_DAYS.start as i32].into(),
        _ => Column::defaults(ty, 1),
    }
}

fn default(ty: DataType) -> Result<Kernel> {
    let value = type_default(&ty).value(0);
    Kernel::constant(ty, value)
}

/// Conversions that ClickHouse allows or refuses by no rule that is worth modelling.
fn is_erratic(from: &DataType, to: &DataType) -> bool {
    let is_composite = to.is_temporal() || scale_of(to).is_some();
    match from {
        DataType::Int128 | DataType::UInt128 => is_composite,
        DataType::Array(_) | DataType::Map(..) | DataType::Tuple(_) => scale_of(to).is_some(),
        DataType::Interval(_) | DataType::Uuid => is_composite,
        DataType::Ipv4 => is_composite || (to.is_number() && *to != DataType::UInt32 && *to != DataType::UInt64),
        _ if is_enum(from) => scale_of(to).is_some(),
        _ => scale_of(from).is_some() && matches!(to, DataType::Interval(_)),
    }
}

fn converting(from: &DataType, to: DataType, mode: Mode) -> Result<Kernel> {
    let is_accurate = matches!(mode, Mode::Accurate | Mode::AccurateOrNull);
    if is_erratic(from.base(), to.base())
        || (is_accurate && matches!(from.base(), DataType::FixedString(_)) && to.is_nullable())
    {
        return Err(data::not_modelled!("converting {from} to {to}"));
    }
    cast(&Column::defaults(from, 0), from, &to, mode)?;
    let from = from.clone();
    Kernel::new(to.clone(), move |arguments| cast(&arguments.columns[0], &from, &to, mode))
}

/// A call of `_CAST`, for a type that is known already.
pub fn implicit_cast(argument: Bound, to: &DataType) -> Result<Bound> {
    let kernel = converting(&argument.ty, to.clone(), Mode::Plain)?;
    let arguments = vec![argument, Bound::constant(DataType::String, to.to_string().into())];
    Call { name: "_CAST", arguments, function: &FUNCTIONS[0], kernel, propagates_nulls: false }.folded(to.clone())
}

fn type_argument(call: &Signature, position: usize) -> Result<DataType> {
    let name = call.constant_text(position).map_err(|_| call.illegal(position))?;
    resolve_type(&sql::parse_type(&name).map_err(data::Error::unplaced)?)
}

fn nullable_target(call: &Signature, ty: &DataType) -> Result<DataType> {
    match ty.nullable() {
        nullable if nullable.is_nullable() => Ok(nullable),
        _ => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{} needs a type that can be Nullable, and {ty} cannot", call.name),
    }
}

fn explicit_cast(call: &Signature) -> Result<Kernel> {
    let (from, to, settings) = (&call.types[0], type_argument(call, 1)?, &call.context.settings);
    if call.name != "_CAST" {
        check_suspicious(&to, settings)?;
    }
    let to = if call.name != "_CAST" && from.is_nullable() && settings.flag("cast_keep_nullable") {
        to.nullable()
    } else {
        to
    };
    match call.name {
        "accurateCast" => converting(from, to, Mode::Accurate),
        "accurateCastOrNull" => converting(from, nullable_target(call, &to)?, Mode::AccurateOrNull),
        _ => converting(from, to, Mode::Plain),
    }
}

/// The argument at `default`, or the type's own default, where the value does not convert.
fn or_default(call: &Signature, ty: DataType, default: usize) -> Result<Kernel> {
    if call.types.len() > default + 1 || ty != *ty.base() {
        return Err(call.not_modelled());
    }
    if let Some(given) = call.types.get(default).filter(|given| **given != ty) {
        bail!(BAD_ARGUMENTS, "The default of {} must be {ty}, not {given}", call.name);
    }
    let attempt = converting(&call.types[0], nullable_target(call, &ty)?, Mode::AccurateOrNull)?;
    Kernel::new(ty.clone(), move |arguments| {
        let attempt = (attempt.run)(arguments)?;
        let default = arguments.columns.get(default).cloned().unwrap_or_else(|| type_default(&ty));
        blend(&null_map(&attempt), &default, attempt.split_nulls().0)
    })
}

/// The type that `to{Type}` makes, and how many arguments it takes to say so.
fn target(call: &Signature, name: &str) -> Result<(DataType, usize)> {
    let size = || match call.types.get(1).map(DataType::integer) {
        None => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Function {} needs a second argument", call.name),
        Some(Some((false, _))) => Ok(call.constant_integer(1)?.try_into().unwrap_or(u64::MAX)),
        Some(_) => Err(call.illegal(1)),
    };
    let zoned = |position: usize| -> Result<(Zone, usize)> {
        let given = call.types.get(position).is_some_and(DataType::is_string);
        Ok((zone_argument(call, if given { position } else { usize::MAX }, 0)?, position + usize::from(given)))
    };
    let has_scale = call.types.get(1).is_some_and(DataType::is_integer) && !call.name.ends_with("OrDefault");
    Ok(match name.trim_start_matches("to") {
        "Decimal32" => (types::decimal(9, size()?)?, 2),
        "Decimal64" => (types::decimal(18, size()?)?, 2),
        "Decimal128" => (types::decimal(38, size()?)?, 2),
        "FixedString" => (types::fixed_string(size()?)?, 2),
        "DateTime" if has_scale && size()? == 0 => zoned(2).map(|(zone, used)| (DataType::DateTime(zone), used))?,
        "DateTime" | "DateTime32" if !has_scale => zoned(1).map(|(zone, used)| (DataType::DateTime(zone), used))?,
        "DateTime64" if call.types.len() == 1 && name != call.name => (types::date_time64(3, zoned(1)?.0)?, 1),
        "DateTime" | "DateTime32" | "DateTime64" => {
            let (zone, used) = zoned(2)?;
            (types::date_time64(size()?, zone)?, used)
        }
        "UnixTimestamp" => (DataType::UInt32, 1),
        simple => (simple_type(simple).expect("each function names a type"), 1),
    })
}

fn to_type(call: &Signature) -> Result<Kernel> {
    let (name, mode) = match (call.name.strip_suffix("OrZero"), call.name.strip_suffix("OrNull")) {
        (Some(name), _) => (name, Mode::OrZero),
        (_, Some(name)) => (name, Mode::OrNull),
        _ => (call.name, Mode::Plain),
    };
    let (to, used) = target(call, name)?;
    let mut from = call.types[0].clone();
    if mode != Mode::Plain {
        call.expect(0, DataType::is_string)?;
    }
    if name == "toFixedString" && !from.is_string() {
        bail!(NOT_IMPLEMENTED, "toFixedString needs a string, not {from}");
    }

    // Since the result is Nullable anyway, ClickHouse gives NULL for a Nullable string that it cannot parse.
    let forgives = call.arguments[0].ty.is_nullable()
        && from.is_string()
        && !matches!(to, DataType::String | DataType::FixedString(_) | DataType::Bool | DataType::DateTime64(..));
    let mode = if mode == Mode::Plain && forgives { Mode::OrNull } else { mode };
    let wrapped = |ty: DataType| if mode == Mode::OrNull { ty.nullable() } else { ty };
    match (name, &from) {
        ("toUnixTimestamp", DataType::Date | DataType::Date32) => {
            let seconds = |day: u32| day.wrapping_mul(DAY as u32);
            return Kernel::new(to, move |arguments| Ok(map(&arguments.numbers(0)?, seconds)));
        }
        ("toUnixTimestamp", _) if from.is_string() => {
            let parse = converting(&from, wrapped(DataType::DateTime(zone_argument(call, 1, 0)?)), mode)?;
            return Ok(Kernel { ty: wrapped(to), ..parse });
        }
        _ => {}
    }
    if call.types.len() > used {
        match (name, &from) {
            (
                "toString" | "toDate" | "toDate32" | "toUnixTimestamp",
                DataType::DateTime(_) | DataType::DateTime64(..),
            ) => {
                from = rezoned(&from, zone_argument(call, 1, 0)?);
            }
            ("toDate" | "toDate32", DataType::Date | DataType::Date32 | DataType::String) => {
                drop(zone_argument(call, 1, 0)?)
            }
            ("toDate", _) if from.is_integer() => return date_of_number(call),
            ("toDate" | "toDate32" | "toUnixTimestamp", _) => return Err(call.not_modelled()),
            _ if matches!(to, DataType::DateTime(_) | DataType::DateTime64(..)) => return Err(call.illegal(used)),
            _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Too many arguments for {} of {from}", call.name),
        }
    }
    converting(&from, wrapped(to), mode)
}

/// `toDate(number, zone)`: a small number counts days, a large one seconds.
fn date_of_number(call: &Signature) -> Result<Kernel> {
    call.composed(|arguments| {
        let is_day =
            call.call("lessOrEquals", &[&arguments[0], &Bound::constant(DataType::UInt16, 0xFFFFu32.into())])?;
        let moment = call.call("toDateTime", &[&arguments[0], &arguments[1]])?;
        call.call("if", &[&is_day, &call.call("toDate", &[&arguments[0]])?, &call.call("toDate", &[&moment])?])
    })
}

fn monotonicity(stretch: &Stretch) -> Option<Monotonicity> {
    let (from, to) = (stretch.argument, stretch.result);
    // ClickHouse does not look inside Nullable here, nor inside LowCardinality for a date.
    let written = &stretch.call.arguments[0].ty;
    let is_counted =
        !written.is_nullable() && (from.is_number() || from.is_temporal() || is_enum(from) || *from == DataType::Ipv4);
    if !stretch.call.name.starts_with("to") && stretch.call.kernel.ty.is_nullable() {
        return None;
    }
    let integer = |end: Option<&Value>| end.and_then(Value::as_i128);
    let (low, high) = (integer(stretch.low), integer(stretch.high));
    match to {
        DataType::String => match from {
            DataType::String => (!written.is_nullable()).then_some(Monotonicity::ALWAYS),
            DataType::Date | DataType::Date32 | DataType::DateTime(_) => Some(Monotonicity::HERE),
            _ if from.is_integer() => {
                (low? >= 0 && low?.checked_ilog10() == high?.checked_ilog10()).then_some(Monotonicity::HERE)
            }
            _ => None,
        },
        _ if !is_counted => None,
        DataType::Date | DataType::Date32 if matches!(written, DataType::LowCardinality(_)) => None,
        // A late date overflows a DateTime.
        DataType::DateTime(_)
            if stretch.call.name.starts_with("to") && matches!(from, DataType::Date | DataType::Date32) =>
        {
            None
        }
        DataType::Date | DataType::Date32 => {
            // A number stops counting days at 65535 and starts counting seconds.
            let turn = Value::UInt(0xFFFF);
            let spans_turn = stretch.low.is_none_or(|low| low.compare(&turn).is_lt())
                && stretch.high.is_none_or(|high| high.compare(&turn).is_ge());
            (!is_plain_number(from) || shape(from).1 <= 2 || !spans_turn).then_some(Monotonicity::ALWAYS)
        }
        DataType::DateTime(_) if *from == DataType::Date => Some(Monotonicity { strict: true, ..Monotonicity::ALWAYS }),
        DataType::DateTime(_) | DataType::DateTime64(..) | DataType::Float32 | DataType::Float64 => {
            Some(Monotonicity::ALWAYS)
        }
        _ if to.is_integer() => integer_monotonicity(stretch, low, high),
        _ if is_enum(to) && is_enum(from) => Some(Monotonicity::ALWAYS),
        _ => None,
    }
}

/// A conversion to an integer is monotonic between the points at which it wraps.
fn integer_monotonicity(stretch: &Stretch, low: Option<i128>, high: Option<i128>) -> Option<Monotonicity> {
    let (to_signed, to_bytes) = shape(stretch.result);
    if stretch.argument.is_float() {
        let span = 2f64.powi(8 * to_bytes as i32);
        let range = if to_signed { -span / 2.0..=span / 2.0 - 1.0 } else { 0.0..=span - 1.0 };
        let fits = |end: Option<&Value>| matches!(end, Some(Value::Float(value)) if range.contains(value));
        return (fits(stretch.low) && fits(stretch.high)).then_some(Monotonicity::HERE);
    }
    if scale_of(stretch.argument).is_some() && (stretch.low.is_some() || stretch.high.is_some()) {
        return None;
    }
    let (from_signed, from_bytes) = shape(&raw_type(stretch.argument));
    if (from_bytes <= to_bytes && from_signed == to_signed) || (from_bytes < to_bytes && to_signed) {
        return Some(Monotonicity { strict: true, ..Monotonicity::ALWAYS });
    }
    let same_stretch = if from_bytes <= to_bytes {
        low.map_or(!from_signed, |low| low as i64 >= 0) == high.map_or(from_signed, |high| high as i64 >= 0)
    } else {
        let bits = 8 * to_bytes - usize::from(to_signed);
        low? >> bits == high? >> bits
    };
    same_stretch.then_some(Monotonicity::HERE)
}
