//! Arithmetic on scaled integers, with ClickHouse's checks for overflow.

use data::{Column, DataType, Error, Result, bail, error, not_modelled};

use super::kernel::{in_layout_of, layout_type, raw_type};
use super::{Arguments, Kernel, Signature, map, numbers_as, zip};
use crate::types::decimal;

pub fn is_decimal(ty: &DataType) -> bool {
    matches!(ty, DataType::Decimal { .. })
}

pub fn scale_of(ty: &DataType) -> Option<u32> {
    match ty {
        DataType::Decimal { scale, .. } | DataType::DateTime64(scale, _) => Some((*scale).into()),
        _ => None,
    }
}

/// The bytes of a decimal or a DateTime64, and 0 for any other type.
pub fn width(ty: &DataType) -> usize {
    scale_of(ty).and_then(|_| raw_type(ty).integer()).map_or(0, |(_, bytes)| bytes)
}

pub fn most_digits(bytes: usize) -> u32 {
    match bytes {
        4 => 9,
        8 => 18,
        _ => 38,
    }
}

fn overflow(bytes: usize) -> Error {
    match bytes {
        16 => not_modelled!("the overflow of a Decimal128"),
        _ => error!(DECIMAL_OVERFLOW, "The value does not fit a decimal of {} bits", bytes * 8),
    }
}

fn signed(bytes: usize) -> DataType {
    DataType::integer_of(true, bytes).expect("a decimal's width")
}

/// The numbers times `10^places`, as signed integers of that many bytes.
pub fn rescale(column: &Column, places: u32, bytes: usize) -> Result<Column> {
    let ty = signed(bytes);
    if places == 0 && layout_type(column) == ty {
        return Ok(column.clone());
    }
    let factor = 10i128.checked_pow(places).ok_or_else(|| overflow(bytes))?;
    let most = i128::MAX >> (128 - 8 * bytes);
    let (least, most) = ((-most - 1) / factor, most / factor);
    let wide = bytes == 16 || matches!(column, Column::I128(_) | Column::U128(_));
    let wraps = match column {
        Column::U64(values) => !wide && values.iter().any(|value| value >> 63 != 0),
        Column::U128(values) => values.iter().any(|value| value >> 127 != 0),
        _ => false,
    };
    let mut fits = !wraps;
    let scaled = if wide {
        map(&numbers_as::<i128>(column)?, |value| {
            fits &= (least..=most).contains(&value);
            value.wrapping_mul(factor)
        })
    } else {
        let (least, most, factor) = (least as i64, most as i64, factor as i64);
        map(&numbers_as::<i64>(column)?, |value| {
            fits &= (value >= least) & (value <= most);
            value.wrapping_mul(factor)
        })
    };
    if fits { in_layout_of(&scaled, &ty) } else { Err(overflow(bytes)) }
}

/// `plus`, `minus`, `multiply` and `divide` of a decimal with a decimal or an integer.
pub fn arithmetic(call: &Signature) -> Result<Kernel> {
    let (name, left, right) = (call.name, &call.types[0], &call.types[1]);
    let [left_scale, right_scale] = [left, right].map(|ty| scale_of(ty).unwrap_or(0));
    let bytes = width(left).max(width(right));
    let most_digits = most_digits(bytes);
    let larger = left_scale.max(right_scale);
    let (scale, places) = match name {
        "multiply" => (left_scale + right_scale, [0, 0]),
        "divide" if !is_decimal(left) => (right_scale, [2 * right_scale, 0]),
        "divide" if left_scale + right_scale > most_digits => {
            return Err(error!(DECIMAL_OVERFLOW, "The scales of {left} and {right} are too large to divide"));
        }
        "divide" if right_scale > left_scale => {
            bail!(ARGUMENT_OUT_OF_BOUND, "The scale of the divisor {right} exceeds that of {left}")
        }
        "divide" => (left_scale, [right_scale, 0]),
        _ => (larger, [larger - left_scale, larger - right_scale]),
    };
    let ty = match (is_decimal(left), is_decimal(right)) {
        (true, true) => decimal(most_digits.into(), scale.into())?,
        (true, false) => left.clone(),
        _ => right.clone(),
    };
    let raw = signed(bytes);
    Kernel::new(ty, move |arguments| {
        // An integer is first cut to the decimal's width, unchecked.
        let run = |arguments: &Arguments| {
            let side = |side: usize| rescale(&in_layout_of(&arguments.columns[side], &raw)?, places[side], bytes);
            combine(name, &side(0)?, &side(1)?, bytes)
        };
        // The first row that fails decides between an overflow and a division by zero.
        run(arguments).or_else(|_| arguments.row_by_row(&run))
    })
}

fn combine(name: &str, left: &Column, right: &Column, bytes: usize) -> Result<Column> {
    let mut overflows = false;
    let mut noting = |overflowed: bool| overflows |= overflowed;
    macro_rules! checked {
        ($native:ty) => {{
            let (left, right) = (numbers_as::<$native>(left)?, numbers_as::<$native>(right)?);
            let mut value = |(value, overflowed): ($native, bool)| {
                noting(overflowed);
                value
            };
            match name {
                "plus" => zip(&left, &right, |left, right| value(left.overflowing_add(right))),
                "minus" => zip(&left, &right, |left, right| value(left.overflowing_sub(right))),
                // In WebAssembly a checked multiplication is a call, which small factors do not need.
                "multiply"
                    if left.iter().chain(right.iter()).fold(0, |bits, value| bits | value.unsigned_abs()) >> 31
                        == 0 =>
                {
                    zip(&left, &right, <$native>::wrapping_mul)
                }
                "multiply" => zip(&left, &right, |left, right| value(left.overflowing_mul(right))),
                _ if right.contains(&0) => bail!(ILLEGAL_DIVISION, "Division by zero"),
                _ => zip(&left, &right, |left, right| value(left.overflowing_div(right))),
            }
        }};
    }
    let result = if bytes == 16 { checked!(i128) } else { checked!(i64) };
    if overflows { Err(overflow(bytes)) } else { rescale(&result, 0, bytes) }
}
