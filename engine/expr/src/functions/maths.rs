//! Rounding, and functions of real numbers.

use std::f64::consts;

use data::cast::{Mode, cast};
use data::{Buffer, Column, DataType, Result, Value, bail};

use super::arithmetic::shape;
use super::decimal::scale_of;
use super::kernel::{in_layout_of, raw_type};
use super::{Arguments, Function, Kernel, Signature, function, map, zip};
use crate::{Bound, Monotonicity};

pub(super) const FUNCTIONS: &[Function] = &[
    function("round roundBankers floor ceil trunc", 1..=2, round).monotonic(|_| Some(Monotonicity::ALWAYS)),
    function("sqrt cbrt exp exp2 exp10 log log2 log10 log1p sin cos tan asin acos atan", 1..=1, real),
    function("pow atan2 hypot", 2..=2, |call| {
        let apply = match call.name {
            "pow" => f64::powf,
            "atan2" => f64::atan2,
            _ => f64::hypot,
        };
        call.expect_all(|ty| ty.integer().is_none_or(|(_, bytes)| bytes <= 8))?;
        let read = float_reader(call)?;
        Kernel::new(DataType::Float64, move |arguments| Ok(zip(&read(arguments, 0)?, &read(arguments, 1)?, apply)))
    }),
    function("pi", 0..=0, |_| Kernel::constant(DataType::Float64, Value::Float(consts::PI))),
    function("e", 0..=0, |_| Kernel::constant(DataType::Float64, Value::Float(consts::E))),
    function("isNaN isFinite isInfinite", 1..=1, |call| {
        call.expect(0, crate::evaluate::is_condition)?;
        let test = match call.name {
            "isNaN" => f64::is_nan,
            "isFinite" => f64::is_finite,
            _ => f64::is_infinite,
        };
        Kernel::new(DataType::UInt8, move |arguments| Ok(map(&arguments.numbers(0)?, |value| u8::from(test(value)))))
    }),
    function("ifNotFinite", 2..=2, |call| {
        call.composed(|arguments: &[Bound]| {
            call.call("if", &[&call.call("isFinite", &[&arguments[0]])?, &arguments[0], &arguments[1]])
        })
    })
    .sees_nulls(),
    function("intExp2 intExp10", 1..=1, |call| {
        if call.types[0].integer().is_none_or(|(_, bytes)| bytes > 4) && call.types[0] != DataType::UInt64 {
            return Err(call.not_modelled());
        }
        let base: u64 = if call.name == "intExp2" { 2 } else { 10 };
        let power = move |exponent: i32| u32::try_from(exponent).map_or(0, |exponent| base.saturating_pow(exponent));
        Kernel::new(DataType::UInt64, move |arguments| Ok(map(&arguments.numbers(0)?, power)))
    })
    .monotonic(|stretch| {
        let most = if stretch.call.name == "intExp2" { 63 } else { 19 };
        (stretch.low?.as_i128()? >= 0 && stretch.high?.as_i128()? <= most).then_some(Monotonicity::HERE)
    }),
];

fn float_reader(call: &Signature) -> Result<impl Fn(&Arguments, usize) -> Result<Buffer<f64>> + use<>> {
    call.expect_all(DataType::is_number)?;
    let types = call.types.clone();
    Ok(move |arguments: &Arguments, position: usize| {
        Ok(cast(&arguments.columns[position], &types[position], &DataType::Float64, Mode::Plain)?.numbers().clone())
    })
}

fn real(call: &Signature) -> Result<Kernel> {
    let read = float_reader(call)?;
    let apply: fn(f64) -> f64 = match call.name {
        "sqrt" => return Kernel::new(DataType::Float64, move |arguments| Ok(map(&read(arguments, 0)?, f64::sqrt))),
        "cbrt" => f64::cbrt,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "exp10" => power_of_ten,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        _ => f64::atan,
    };
    Kernel::new(DataType::Float64, move |arguments| Ok(map(&read(arguments, 0)?, apply)))
}

/// ClickHouse takes the whole part from a table, and the fraction through `exp2`.
fn power_of_ten(exponent: f64) -> f64 {
    if exponent.abs() >= 16.0 {
        return 10f64.powf(exponent);
    }
    10f64.powf(exponent.trunc()) * (consts::LOG2_10 * exponent.fract()).exp2()
}

#[derive(Clone, Copy)]
enum Rounding {
    /// Floats round their halves to even all the same.
    HalfAway,
    HalfEven,
    Down,
    Up,
    TowardsZero,
}

fn round(call: &Signature) -> Result<Kernel> {
    call.expect(0, DataType::is_number)?;
    call.expect(1, DataType::is_integer)?;
    let rounding = match call.name {
        "round" => Rounding::HalfAway,
        "roundBankers" => Rounding::HalfEven,
        "floor" => Rounding::Down,
        "ceil" => Rounding::Up,
        _ => Rounding::TowardsZero,
    };
    let places = match call.types.len() {
        1 => 0,
        _ => call
            .constant(1)
            .and_then(|places| places.as_i128())
            .ok_or_else(|| data::not_modelled!("rounding to a varying number of places"))?,
    };
    let Ok(places) = i16::try_from(places).map(i32::from) else {
        bail!(ARGUMENT_OUT_OF_BOUND, "Cannot round to {places} places");
    };
    let ty = call.types[0].clone();
    let dropped = scale_of(&ty).unwrap_or(0) as i32 - places;
    if ty.is_integer() && (places.abs() > 19 || shape(&ty).1 == 16) {
        return Err(call.not_modelled());
    }
    if ty.is_float() {
        return Kernel::new(ty, move |arguments| Ok(round_floats(&arguments.columns[0], places, rounding)));
    }
    if dropped <= 0 {
        return Kernel::relabel(ty);
    }
    let (signed, bytes) = shape(&raw_type(&ty));
    let largest = i128::MAX >> (128 - 8 * bytes) << u32::from(!signed) | 1;
    let Some(unit) = 10i128.checked_pow(dropped as u32).filter(|&unit| unit <= largest) else {
        return Ok(Kernel::default_of(ty));
    };
    // Near the ends of the type ClickHouse overflows.
    let safe = match rounding {
        Rounding::TowardsZero => i128::MAX,
        Rounding::HalfAway if bytes == 1 && !signed => i128::MAX,
        Rounding::Down if !signed => i128::MAX,
        _ => largest - unit,
    };
    Kernel::new(ty.clone(), move |arguments| {
        macro_rules! rounded {
            ($native:ty) => {{
                let (values, unit) = (arguments.numbers::<$native>(0)?, unit as $native);
                if values.iter().any(|value| i128::from(value.saturating_abs()) > safe) {
                    return Err(data::not_modelled!("rounding at the very end of the range of {ty}"));
                }
                map(&values, |value| {
                    let (quotient, excess) = (value / unit, (value % unit).abs());
                    let outwards = match rounding {
                        Rounding::HalfAway => excess >= unit / 2,
                        Rounding::HalfEven => excess > unit / 2 || (excess == unit / 2 && quotient % 2 != 0),
                        Rounding::Down => excess > 0 && value < 0,
                        Rounding::Up => excess > 0 && value > 0,
                        Rounding::TowardsZero => false,
                    };
                    (quotient + if outwards { value.signum() } else { 0 }).wrapping_mul(unit)
                })
            }};
        }
        // Division of 128 bits is slow, and seldom needed.
        in_layout_of(&if largest > i64::MAX.into() { rounded!(i128) } else { rounded!(i64) }, &ty)
    })
}

fn round_floats(column: &Column, places: i32, rounding: Rounding) -> Column {
    let unit = 10u64.saturating_pow(places.unsigned_abs());
    macro_rules! rounded {
        ($values:expr, $float:ty) => {{
            let unit = unit as $float;
            let whole = |value: $float| match rounding {
                Rounding::HalfAway | Rounding::HalfEven => value.round_ties_even(),
                Rounding::Down => value.floor(),
                Rounding::Up => value.ceil(),
                Rounding::TowardsZero => value.trunc(),
            };
            map($values, |value| if places < 0 { whole(value / unit) * unit } else { whole(value * unit) / unit })
        }};
    }
    match column {
        Column::F32(values) => rounded!(values, f32),
        other => rounded!(other.numbers::<f64>(), f64),
    }
}
