//! Adding, subtracting, multiplying and dividing, and the sign of a number.

use data::{Column, DataType, Error, Result, Value, error};

use super::constants::is_plain_number;
use super::decimal::{self, is_decimal, scale_of};
use super::kernel::{in_layout_of, raw_type, with_integer};
use super::resolve::Stretch;
use super::{Arguments, Function, Kernel, Signature, date_arithmetic, function, map, zip};
use crate::{Bound, Monotonicity};

pub(super) const FUNCTIONS: &[Function] = &[
    function("plus minus", 2..=2, resolve).monotonic(shift_monotonicity),
    function("multiply", 2..=2, resolve),
    function("divide", 2..=2, resolve).monotonic(division_monotonicity),
    function("negate", 1..=1, negate).monotonic(negate_monotonicity),
    function("abs", 1..=1, abs).monotonic(abs_monotonicity),
    function("sign", 1..=1, |call| {
        call.expect(0, DataType::is_number)?;
        Kernel::new(DataType::Int8, |arguments| {
            Ok(map(&arguments.numbers::<f64>(0)?, |value| if value < 0.0 { -1 } else { i8::from(value != 0.0) }))
        })
    })
    .monotonic(|_| Some(Monotonicity::HERE)),
];

/// Whether a number's type is signed, and its bytes.
pub fn shape(ty: &DataType) -> (bool, usize) {
    ty.integer().unwrap_or((true, if *ty == DataType::Float32 { 4 } else { 8 }))
}

/// Results widen as far as 64 bits.
pub fn widened(bytes: usize) -> usize {
    if bytes < 8 { bytes * 2 } else { bytes }
}

/// C++ promotes two integers to int at least, then to the wider; of two equally wide, to the unsigned.
pub fn promoted(left: (bool, usize), right: (bool, usize)) -> (bool, usize) {
    let rank = |(signed, bytes): (bool, usize)| if bytes < 4 { (4, false) } else { (bytes, !signed) };
    let (bytes, unsigned) = rank(left).max(rank(right));
    (!unsigned, bytes)
}

pub fn integer(signed: bool, bytes: usize) -> DataType {
    DataType::integer_of(signed, bytes).expect("the width of some integer")
}

/// The error for two operands that are not both numbers.
fn unfit_operands(call: &Signature) -> Error {
    use DataType::*;
    let (left, right) = (&call.types[0], &call.types[1]);
    if call.types.iter().any(|ty| matches!(ty, Array(_) | Tuple(_) | Aggregate(_) | Interval(_) | Ipv4 | Ipv6)) {
        return call.not_modelled();
    }
    error!(ILLEGAL_TYPE_OF_ARGUMENT, "Illegal types {left} and {right} of arguments of function {}", call.name)
}

/// Integers and floats, though not a float with an integer of 128 bits.
pub fn expect_plain_numbers(call: &Signature) -> Result<()> {
    let mixes = call.types.iter().any(DataType::is_float) && call.types.iter().any(|ty| shape(ty).1 == 16);
    match call.types.iter().all(is_plain_number) {
        true if mixes => Err(call.not_modelled()),
        true => Ok(()),
        false => Err(unfit_operands(call)),
    }
}

/// The same function of the arguments as Float64.
pub fn as_floats(call: &Signature) -> Result<Kernel> {
    call.composed(|arguments| {
        let floats = arguments.iter().map(|argument| argument.clone().cast(&DataType::Float64));
        Bound::call(call.name, floats.collect::<Result<_>>()?, call.context)
    })
}

fn resolve(call: &Signature) -> Result<Kernel> {
    let (name, left, right) = (call.name, &call.types[0], &call.types[1]);
    if matches!(name, "plus" | "minus")
        && let Some(kernel) = temporal(call)?
    {
        return Ok(kernel);
    }
    let has_float = left.is_float() || right.is_float();
    if left.is_number() && right.is_number() && (is_decimal(left) || is_decimal(right)) {
        return if has_float { as_floats(call) } else { decimal::arithmetic(call) };
    }
    if name == "divide" && call.types.iter().all(is_plain_number) {
        return Kernel::new(DataType::Float64, |arguments| combine_floats("divide", arguments));
    }
    expect_plain_numbers(call)?;
    if has_float {
        return Kernel::new(DataType::Float64, move |arguments| combine_floats(name, arguments));
    }
    let ((left_signed, left_bytes), (right_signed, right_bytes)) = (shape(left), shape(right));
    wrapping(name, integer(left_signed || right_signed || name == "minus", widened(left_bytes.max(right_bytes))))
}

fn combine_floats(name: &str, arguments: &Arguments) -> Result<Column> {
    let (left, right) = (arguments.numbers::<f64>(0)?, arguments.numbers::<f64>(1)?);
    Ok(match name {
        "plus" => zip(&left, &right, |left, right| left + right),
        "minus" => zip(&left, &right, |left, right| left - right),
        "multiply" => zip(&left, &right, |left, right| left * right),
        _ => zip(&left, &right, |left, right| left / right),
    })
}

/// Integer arithmetic in the layout of the result.
fn wrapping(name: &'static str, ty: DataType) -> Result<Kernel> {
    let raw = raw_type(&ty);
    Kernel::new(ty, move |arguments| {
        Ok(with_integer!(raw, T => {
            let (left, right) = (arguments.numbers::<T>(0)?, arguments.numbers::<T>(1)?);
            match name {
                "plus" => zip(&left, &right, T::wrapping_add),
                "minus" => zip(&left, &right, T::wrapping_sub),
                _ => zip(&left, &right, T::wrapping_mul),
            }
        }))
    })
}

/// `plus` and `minus` with a date or a time on one side.
fn temporal(call: &Signature) -> Result<Option<Kernel>> {
    use DataType::*;
    let subtracts = call.name == "minus";
    let side = usize::from(!subtracts && (call.types[1].is_temporal() || call.types[1] == String));
    let (moment, other) = (&call.types[side], &call.types[1 - side]);
    let is_count = is_plain_number(other) && shape(other).1 <= 8;
    let shifted = |unit| date_arithmetic::shift(call, side, unit, subtracts);
    let kernel = match (moment, other) {
        (_, Interval(unit)) if moment.is_temporal() || *moment == String => shifted(*unit),
        (DateTime(_) | DateTime64(..), _) if is_count => shifted(data::IntervalUnit::Second),
        (Date | Date32, _) if is_count => shifted(data::IntervalUnit::Day),
        (Date, Date) | (DateTime(_), DateTime(_)) if subtracts => wrapping("minus", Int32),
        (DateTime64(..) | DateTime(_), DateTime64(..) | DateTime(_)) if subtracts => call.composed(|moments| {
            let scale = call.types.iter().filter_map(scale_of).max().unwrap_or(0) as u8;
            let seconds = |side: usize| moments[side].clone().cast(&Decimal { precision: 18, scale });
            call.call("minus", &[&seconds(0)?, &seconds(1)?])
        }),
        _ => return Ok(None),
    };
    kernel.map(Some)
}

fn negate(call: &Signature) -> Result<Kernel> {
    let ty = match &call.types[0] {
        DataType::Tuple(_) => return Err(call.not_modelled()),
        ty if ty.is_integer() && !shape(ty).0 => integer(true, widened(shape(ty).1)),
        ty if ty.is_number() || matches!(ty, DataType::Interval(_)) => ty.clone(),
        _ => return Err(call.illegal(0)),
    };
    let raw = raw_type(&ty);
    Kernel::new(ty, move |arguments| match raw.is_float() {
        true => in_layout_of(&map(&arguments.numbers::<f64>(0)?, |value| -value), &raw),
        false => Ok(with_integer!(raw, T => map(&arguments.numbers::<T>(0)?, T::wrapping_neg))),
    })
}

fn abs(call: &Signature) -> Result<Kernel> {
    call.expect(0, DataType::is_number)?;
    let ty = call.types[0].integer().map_or(call.types[0].clone(), |(_, bytes)| integer(false, bytes));
    Kernel::new(ty.clone(), move |arguments| {
        let magnitudes = match &arguments.columns[0] {
            Column::F32(_) | Column::F64(_) => map(&arguments.numbers(0)?, f64::abs),
            Column::I128(values) => map(values, i128::unsigned_abs),
            Column::I8(_) | Column::I16(_) | Column::I32(_) | Column::I64(_) => {
                map(&arguments.numbers(0)?, i64::unsigned_abs)
            }
            unsigned => unsigned.clone(),
        };
        in_layout_of(&magnitudes, &ty)
    })
}

fn sign_of(value: &Value) -> std::cmp::Ordering {
    value.compare(&Value::Int(0))
}

/// An unsigned number wraps once it is past the least Int64, so both ends must be known and on one side of that.
fn negate_monotonicity(stretch: &Stretch) -> Option<Monotonicity> {
    let wraps = |end: Option<&Value>| Some(end?.compare(&Value::UInt(1 << 63)).is_gt());
    let is_unsigned = matches!(stretch.argument.integer(), Some((false, _)));
    (!is_unsigned || wraps(stretch.low)? == wraps(stretch.high)?).then_some(Monotonicity {
        increasing: false,
        always: false,
        strict: true,
    })
}

fn abs_monotonicity(stretch: &Stretch) -> Option<Monotonicity> {
    let (low, high) = (stretch.low.map(sign_of), stretch.high.map(sign_of));
    let crosses_zero = low.is_none_or(|low| low.is_lt()) && high.is_none_or(|high| high.is_gt());
    (!crosses_zero).then(|| Monotonicity {
        increasing: high.is_none_or(|high| high.is_gt()),
        always: false,
        strict: true,
    })
}

/// ClickHouse looks for overflow by trying both ends.
fn shift_monotonicity(stretch: &Stretch) -> Option<Monotonicity> {
    let (low, high) = (stretch.low?, stretch.high?);
    if low.compare(high).is_eq() {
        return Some(Monotonicity::HERE);
    }
    let increasing = stretch.call.name == "plus" || stretch.position == 0;
    let keeps_order = low.compare(high).is_lt() == stretch.apply(low)?.compare(&stretch.apply(high)?).is_lt();
    (keeps_order == increasing).then_some(Monotonicity { increasing, always: false, strict: true })
}

pub fn division_monotonicity(stretch: &Stretch) -> Option<Monotonicity> {
    let constant = sign_of(&stretch.call.arguments[1 - stretch.position].as_constant()?);
    let strict = stretch.call.name == "divide";
    let ends = stretch.low.zip(stretch.high);
    if ends.is_some_and(|(low, high)| low.compare(high).is_eq()) {
        return Some(Monotonicity::HERE);
    }
    if stretch.position == 0 {
        return constant.is_ne().then_some(Monotonicity { increasing: constant.is_gt(), always: true, strict });
    }
    let (low, high) = ends.map(|(low, high)| (sign_of(low), sign_of(high)))?;
    match constant.is_eq() {
        true => Some(Monotonicity::HERE),
        false => {
            (low == high && low.is_ne()).then_some(Monotonicity { increasing: constant != low, always: false, strict })
        }
    }
}
