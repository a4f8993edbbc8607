//! Values of a type: ordinary ones, awkward ones, random ones, and those near a given one.

use data::cast::{Mode, cast};
use data::time::{CivilDate, Zone};
use data::{Column, DataType, Value};
use fastrand::Rng;

pub const DAY: i128 = 86_400;
/// Ordinary dates start here: 2026-08-01.
const FIRST_DAY: i128 = 20_666;
/// 1900-01-01 and 2261-12-31, between which every Date32 and DateTime64 is valid.
const WIDE_DAYS: (i128, i128) = (-25_567, 106_650);

/// The least and greatest value of a type that is laid out as an integer.
pub fn range(ty: &DataType) -> Option<(i128, i128)> {
    let ty = ty.base();
    Some(match ty {
        DataType::Bool => (0, 1),
        DataType::Decimal { precision, .. } => {
            (1 - 10_i128.pow((*precision).into()), 10_i128.pow((*precision).into()) - 1)
        }
        DataType::Date32 | DataType::DateTime64(..) => (WIDE_DAYS.0 * per_day(ty)?, WIDE_DAYS.1 * per_day(ty)?),
        DataType::Aggregate(_) | DataType::Nothing => return None,
        _ => match ty.number_layout()?.integer()? {
            (true, bytes) => (i128::MIN >> (128 - 8 * bytes), i128::MAX >> (128 - 8 * bytes)),
            (false, 16) => (0, i128::MAX),
            (false, bytes) => (0, (1 << (8 * bytes)) - 1),
        },
    })
}

/// How many of the layout's units make one: a decimal's 1, or a second.
pub fn scale(ty: &DataType) -> i128 {
    match ty.base() {
        DataType::Decimal { scale, .. } | DataType::DateTime64(scale, _) => 10_i128.pow((*scale).into()),
        _ => 1,
    }
}

pub fn per_day(ty: &DataType) -> Option<i128> {
    match ty.base() {
        DataType::Date | DataType::Date32 => Some(1),
        DataType::DateTime(_) | DataType::DateTime64(..) => Some(DAY * scale(ty)),
        _ => None,
    }
}

/// The value that is laid out as this integer, if the type has one.
pub fn whole(ty: &DataType, number: i128) -> Option<Value> {
    let (least, greatest) = range(ty)?;
    let is_named = ty.base().enum_type().is_none_or(|names| names.name(number as i16).is_some());
    ((least..=greatest).contains(&number) && is_named).then_some(Value::Int(number))
}

pub fn as_float(ty: &DataType, value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(*number),
        _ => Some(value.as_i128()? as f64 / scale(ty) as f64),
    }
}

pub fn float(ty: &DataType, number: f64) -> Value {
    // Adding zero turns -0 into 0.
    Value::Float(if *ty.base() == DataType::Float32 { f64::from(number as f32) } else { number } + 0.0)
}

pub fn text(ty: &DataType, mut bytes: Vec<u8>) -> Value {
    if let DataType::FixedString(length) = ty.base() {
        bytes.resize(*length, 0);
    }
    Value::String(bytes)
}

/// An unremarkable value. Different numbers give different ones, as far as the type allows.
pub fn ordinary(ty: &DataType, number: usize) -> Value {
    let (ty, count) = (ty.base(), number as i128);
    match ty {
        DataType::String => format!("{}{}", ["a", "b", "c"][number % 3], number + 1).into(),
        DataType::FixedString(length) => {
            let letter = |place: u32| b'a' + (number / 26_usize.saturating_pow(place) % 26) as u8;
            Value::String((0..*length as u32).rev().map(letter).collect())
        }
        DataType::Tuple(tuple) => Value::Tuple(tuple.elements.iter().map(|ty| ordinary(ty, number)).collect()),
        _ if ty.is_float() => float(ty, number as f64 + 1.0),
        _ if let Some(item) = ty.item() => Value::Array(vec![ordinary(&item, number)]),
        _ if let Some(names) = ty.enum_type() => Value::Int(names.0[number % names.0.len()].1.into()),
        _ if let Some(day) = per_day(ty) => {
            Value::Int((FIRST_DAY + count % 3 * 15) * day + day * (count % 1440) / 1440)
        }
        _ if let Some((_, greatest)) = range(ty) => {
            Value::Int((count + 1).saturating_mul(scale(ty)) % greatest.saturating_add(1))
        }
        _ => Value::Null,
    }
}

/// The values on which plans go wrong: the everyday ones first, the type's bounds last.
pub fn awkward(ty: &DataType) -> Vec<Value> {
    let base = ty.base();
    let mut values = Vec::from_iter(ty.is_nullable().then_some(Value::Null));
    match base {
        DataType::String | DataType::FixedString(_) => {
            let words = ["", "a", "A", "Ab", "0", "7", "007", "-1", "1.50", " a", "a ", "a b", "a  b", "a-b", "a_b"];
            let odd = ["a,b", "a.b", "a/b", "a@b.c", "a'b", "a\\b", "a%", "é", "É", "{}", "a\nb", "a%20b", "a+b"];
            values.extend(words.iter().chain(&odd).map(|word| text(base, word.as_bytes().into())));
            values.extend([12, 40, 300].map(|length| text(base, b"abcdefghij".repeat(30)[..length].into())));
        }
        DataType::Tuple(tuple) => {
            for (position, element) in tuple.elements.iter().enumerate() {
                values.extend(awkward(element).into_iter().map(|value| with_element(base, position, value)));
            }
        }
        _ if base.is_float() => {
            let numbers =
                [0.0, 1.0, -1.0, 0.5, 0.1, 0.7, 1.25, 19.99, 0.001, 1234.5678, 1e-20, 1e10, 1e17, 3e38, 1.7e308];
            let others = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            values.extend(numbers.into_iter().chain(others).map(|number| float(base, number)));
        }
        _ if let Some(item) = base.item() => {
            let [first, second] = [0, 1].map(|number| ordinary(&item, number));
            let lists = [vec![], vec![second.clone(), first.clone()], vec![first.clone(), second], vec![first; 2]];
            // A map's keys are distinct.
            values.extend(
                lists.into_iter().take(if matches!(base, DataType::Map(..)) { 3 } else { 4 }).map(Value::Array),
            );
            values.extend(awkward(&item).into_iter().take(40).map(|value| Value::Array(vec![value])));
        }
        _ if let Some(names) = base.enum_type() => values.extend(names.0.iter().map(|name| Value::Int(name.1.into()))),
        _ if let Some((least, greatest)) = range(base) => {
            let numbers: Vec<i128> = match per_day(base) {
                Some(day) => {
                    let dates =
                        [(2026, 8, 31), (2026, 1, 31), (2026, 3, 31), (2026, 2, 28), (2026, 12, 31), (2024, 2, 29)];
                    let start = |(year, month, day_of_month)| {
                        i128::from(CivilDate { year, month, day: day_of_month }.days()) * day
                    };
                    dates
                        .into_iter()
                        .map(start)
                        .flat_map(|start| [start, start + day - 1, start + day])
                        .chain([0])
                        .collect()
                }
                None => {
                    let units = [0, 1, 2, -1, 7, 10, 100, -100, 1000].map(|number| scale(base).saturating_mul(number));
                    let widths = [7, 8, 15, 16, 31, 32, 53, 63].map(|bits| (1 << bits) + i128::from(bits == 53));
                    units.into_iter().chain([1, -1, 99, 12_345, -12_345, greatest / 2]).chain(widths).collect()
                }
            };
            values.extend(
                numbers.into_iter().chain([greatest - 1, greatest, least]).filter_map(|number| whole(base, number)),
            );
        }
        _ => {}
    }
    values
}

/// An ordinary tuple but for one element.
pub fn with_element(ty: &DataType, position: usize, element: Value) -> Value {
    let mut tuple = ordinary(ty, 0);
    if let Value::Tuple(elements) = &mut tuple {
        elements[position] = element;
    }
    tuple
}

/// Moments around the zone's changes of offset in a year, on the day itself and a day away.
pub fn clock_changes(zone: &Zone, ty: &DataType) -> Vec<Value> {
    let start = (FIRST_DAY - 212) * DAY;
    let changes = |from: i128, to: i128| zone.offset(from as i64) != zone.offset(to as i64);
    let hours = (0..365 * 24).map(|hour| start + hour * 3600).filter(|&hour| changes(hour - 3600, hour));
    let around =
        |hour: i128| [-DAY, 0, DAY].into_iter().flat_map(move |day| [-1800, 1800, 7200].map(|time| hour + day + time));
    hours.flat_map(around).filter_map(|second| whole(ty, second * scale(ty))).collect()
}

pub fn neighbours(ty: &DataType, value: &Value) -> Vec<Value> {
    match value {
        Value::Float(number) => [1.0, -1.0, 0.01, -0.01].map(|step| float(ty, number + step)).into(),
        Value::String(bytes) => {
            let (first, rest) = bytes.split_at(bytes.len().min(1));
            let shorter = String::from_utf8_lossy(bytes).chars().rev().skip(1).collect::<Vec<_>>();
            let variants = [
                [bytes, &b"x"[..]].concat(),
                [&b"x"[..], bytes].concat(),
                bytes.to_ascii_uppercase(),
                bytes.to_ascii_lowercase(),
                [&first.to_ascii_uppercase(), rest].concat(),
                [&b" "[..], bytes].concat(),
                [bytes, &b" "[..]].concat(),
                [&b"x"[..], bytes, b"x"].concat(),
                bytes.repeat(2),
                shorter.into_iter().rev().collect::<String>().into(),
            ];
            variants.map(|variant| text(ty, variant)).into()
        }
        Value::Array(items) if let Some(item) = ty.base().item() => {
            let other = [ordinary(&item, 0)];
            let mut lists = vec![[items, &other[..]].concat(), [&other[..], items].concat()];
            if matches!(ty.base(), DataType::Array(_)) {
                lists.push([&items[..], items].concat());
            }
            lists.extend(items.iter().take(1).flat_map(|first| neighbours(&item, first)).map(|near| vec![near]));
            lists.into_iter().map(Value::Array).collect()
        }
        _ => {
            let steps = [1, -1, scale(ty), -scale(ty)];
            steps.into_iter().filter_map(|step| whole(ty, value.as_i128()?.checked_add(step)?)).collect()
        }
    }
}

/// Of any magnitude, or a random step from `near`.
pub fn random(ty: &DataType, near: &Value, rng: &mut Rng) -> Option<Value> {
    let ty = ty.base();
    match ty {
        DataType::Tuple(tuple) => {
            tuple.elements.iter().map(|ty| random(ty, &Value::Null, rng)).collect::<Option<_>>().map(Value::Tuple)
        }
        _ if ty.is_string() => {
            let alphabet = if rng.bool() { &b"abcxyzABC019 -_.,"[..] } else { b"0123456789" };
            Some(text(ty, (0..rng.u32(1..10)).filter_map(|_| rng.choice(alphabet).copied()).collect()))
        }
        _ if ty.is_float() => Some(float(ty, f64::from(rng.i32(-2000..20_000)) / f64::from(10_u32.pow(rng.u32(0..4))))),
        _ if let Some(item) = ty.item() => {
            (0..rng.u32(1..5)).map(|_| random(&item, &Value::Null, rng)).collect::<Option<_>>().map(Value::Array)
        }
        _ if ty.enum_type().is_some() || *ty == DataType::Bool => Some(ordinary(ty, rng.u16(..).into())),
        _ => {
            let bits = rng.u32(1..=128 - range(ty)?.1.leading_zeros());
            let step = (rng.u128(..) >> (128 - bits)) as i128;
            let from = near.as_i128().filter(|_| per_day(ty).is_some() || rng.bool()).unwrap_or(0);
            whole(ty, from.checked_add(if rng.u8(..3) == 0 { -step } else { step })?)
        }
    }
}

/// The nearest thing to the value in another type: a cast, an array of it, or an array's first item.
pub fn convert(value: &Value, from: &DataType, to: &DataType) -> Option<Value> {
    let (source, target) = (from.base(), to.base());
    match (value, source.item(), target.item(), target) {
        (Value::Null, ..) => to.is_nullable().then_some(Value::Null),
        _ if source == target => Some(value.clone()),
        (Value::Array(items), Some(from), Some(to), _) => {
            items.iter().map(|item| convert(item, &from, &to)).collect::<Option<_>>().map(Value::Array)
        }
        (Value::Array(items), Some(from), None, _) => convert(items.first()?, &from, to),
        (_, _, Some(item), _) => Some(Value::Array(vec![convert(value, from, &item)?])),
        (Value::Tuple(_), ..) => cast_value(value, source, target),
        (_, _, _, DataType::Tuple(tuple)) => {
            let converted = tuple.elements.iter().map(|element| convert(value, from, element));
            let (position, element) = converted.enumerate().find_map(|(position, it)| Some((position, it?)))?;
            Some(with_element(target, position, element))
        }
        _ => match cast_value(value, source, target)? {
            cast if range(target).is_some() && cast.as_i128().is_some() => whole(target, cast.as_i128()?),
            cast => Some(cast),
        },
    }
}

fn cast_value(value: &Value, from: &DataType, to: &DataType) -> Option<Value> {
    Some(cast(&Column::from_values(from, std::slice::from_ref(value)), from, to, Mode::Plain).ok()?.value(0))
}

/// How odd the value would look in a counterexample: roughly, in digits.
pub fn weight(ty: &DataType, value: &Value) -> u32 {
    let digits = |number: u128| number.checked_ilog10().map_or(0, |log| log + 1);
    let figures = |number: u128| digits(number) + number.to_string().trim_end_matches('0').len() as u32;
    match (value, ty.base()) {
        (Value::Null, _) => 5,
        (Value::Float(number), _) if !number.is_finite() => 400,
        (Value::Float(number), _) => 2 * number.to_string().len().min(150) as u32,
        (Value::String(bytes), _) if bytes.is_empty() => 5,
        (Value::String(bytes), _) => bytes.iter().map(|byte| if byte.is_ascii_alphanumeric() { 2 } else { 3 }).sum(),
        (Value::Array(items), ty) => items.iter().map(|item| ty.item().map_or(0, |ty| 1 + weight(&ty, item))).sum(),
        (Value::Tuple(items), DataType::Tuple(tuple)) => {
            tuple.elements.iter().zip(items).map(|(ty, item)| weight(ty, item)).sum()
        }
        _ => match (value.as_i128(), per_day(ty)) {
            (Some(ticks), Some(day)) => {
                4 * digits((ticks / day).abs_diff(FIRST_DAY)) + figures((ticks % day * 24 % day).unsigned_abs()).min(3)
            }
            (Some(number), None) => figures(number.unsigned_abs()).max(2) + u32::from(number < 0),
            (None, _) => 80,
        },
    }
}

/// Rounder or shorter values near this one.
pub fn roundings(ty: &DataType, value: &Value) -> Vec<Value> {
    match value {
        Value::Float(number) => [1.0, 10.0, 100.0].map(|factor| float(ty, (number * factor).round() / factor)).into(),
        Value::String(bytes) => {
            let without = |at: usize| text(ty, [&bytes[..at], &bytes[at + 1..]].concat());
            (0..bytes.len().min(40)).filter(|&at| bytes[at].is_ascii()).map(without).collect()
        }
        Value::Array(items) => {
            (0..items.len()).map(|at| Value::Array([&items[..at], &items[at + 1..]].concat())).collect()
        }
        _ => {
            let units: Vec<i128> = match per_day(ty) {
                Some(day) => vec![day, (day / 24).max(1)],
                None => (1..20).map(|power| 10_i128.pow(power)).collect(),
            };
            let round = |unit: i128| {
                value
                    .as_i128()
                    .map(|number| number / unit * unit)
                    .map(|down| [down, down.saturating_add(unit), down / unit])
            };
            units.into_iter().filter_map(round).flatten().filter_map(|number| whole(ty, number)).collect()
        }
    }
}
