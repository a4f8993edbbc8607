//! Integer division and remainders, with the C++ conversions that ClickHouse's results show.

use data::{Column, DataType, Error, Result, error};

use super::arithmetic::{as_floats, division_monotonicity, expect_plain_numbers, integer, promoted, shape, widened};
use super::decimal::{is_decimal, width};
use super::kernel::{in_layout_of, raw_type};
use super::{Arguments, Function, Kernel, Signature, function, map, numbers_as, zip};

pub(super) const FUNCTIONS: &[Function] = &[
    function("intDiv", 2..=2, quotient).monotonic(division_monotonicity),
    function("intDivOrZero", 2..=2, quotient),
    function("modulo moduloOrZero moduloLegacy", 2..=2, remainder),
    function("positiveModulo", 2..=2, |call| {
        if !call.types.iter().all(|ty| ty.integer().is_some_and(|(_, bytes)| bytes <= 8)) || shape(&call.types[1]).0 {
            return Err(call.not_modelled());
        }
        call.composed(|operands| {
            let remainder = call.call("modulo", &[&operands[0], &operands[1]])?;
            let raised = call.call("plus", &[&remainder, &operands[1]])?;
            let ty = integer(false, shape(&call.types[1]).1);
            let negative = call.call("less", &[&remainder, &crate::Bound::constant(DataType::UInt8, 0u8.into())])?;
            call.call("if", &[&negative, &raised.cast(&ty)?, &remainder.clone().cast(&ty)?])
        })
    }),
];

fn illegal_division() -> Error {
    error!(ILLEGAL_DIVISION, "Division by zero, or of the least signed number by minus one")
}

fn quotient(call: &Signature) -> Result<Kernel> {
    let (left, right) = (&call.types[0], &call.types[1]);
    if is_decimal(left) && right.is_integer() && call.name == "intDiv" {
        return call.composed(|operands| {
            call.call("divide", &[&operands[0], &operands[1]])?.cast(&integer(true, width(left)))
        });
    }
    if call.types.iter().any(is_decimal) {
        return Err(call.not_modelled());
    }
    expect_plain_numbers(call)?;
    let ((left_signed, left_bytes), (right_signed, right_bytes)) = (shape(left), shape(right));
    let signed = left_signed || right_signed;
    let ty = integer(signed, left_bytes);
    if left.is_float() || right.is_float() {
        return float_quotient(call, ty);
    }
    // If either is signed both are read as signed, so a large unsigned number turns negative.
    let bytes = left_bytes.max(right_bytes);
    Division { remainder: false, operands: [ty.clone(), integer(signed, bytes)], working: (signed, bytes) }
        .kernel(call, ty)
}

fn float_quotient(call: &Signature, ty: DataType) -> Result<Kernel> {
    if call.name != "intDiv" || call.types.contains(&DataType::Float32) {
        return Err(call.not_modelled());
    }
    let limit = 2f64.powi(8 * shape(&ty).1 as i32 - 1);
    Kernel::new(ty.clone(), move |arguments| {
        let quotients = zip(&arguments.numbers::<f64>(0)?, &arguments.numbers::<f64>(1)?, |left, right| {
            if right.is_finite() { left / right } else { f64::NAN }
        });
        if !quotients.numbers::<f64>().iter().all(|&quotient| quotient > -limit && quotient < limit - 1.0) {
            return Err(error!(ILLEGAL_DIVISION, "The quotient is not a number that {ty} can hold"));
        }
        in_layout_of(&quotients, &ty)
    })
}

fn remainder(call: &Signature) -> Result<Kernel> {
    let mut operands = [call.types[0].clone(), call.types[1].clone()];
    let has_float = operands.iter().any(DataType::is_float);
    match &operands {
        [DataType::Date | DataType::DateTime(_) | DataType::Ipv4, right]
            if right.is_integer() && shape(right).1 <= 8 && call.name == "modulo" =>
        {
            operands[0] = raw_type(&operands[0]);
        }
        _ if operands.iter().any(is_decimal) && has_float && call.name == "modulo" => return as_floats(call),
        [DataType::Date | DataType::DateTime(_), _] => return Err(call.not_modelled()),
        _ if operands.iter().any(is_decimal) => return Err(call.not_modelled()),
        _ => expect_plain_numbers(call)?,
    }
    if has_float {
        return Kernel::new(DataType::Float64, |arguments| {
            let (left, right) = (arguments.numbers::<f64>(0)?, arguments.numbers::<f64>(1)?);
            Ok(zip(&left, &right, |left, right| left - (left / right).trunc() * right))
        });
    }
    let [left, right] = [shape(&operands[0]), shape(&operands[1])];
    if left.0 != right.0 && left.1 == 16 && right.1 == 16 {
        return Err(call.not_modelled());
    }
    let ty = if call.types[0].is_temporal() || call.name == "moduloLegacy" {
        integer(left.0 || right.0, right.1)
    } else {
        integer(left.0, if left.0 { widened(right.1) } else { right.1 })
    };
    Division { remainder: true, operands, working: promoted(left, right) }.kernel(call, ty)
}

struct Division {
    remainder: bool,
    /// The types in which the operands are checked.
    operands: [DataType; 2],
    /// The signedness and the bytes in which they are divided.
    working: (bool, usize),
}

impl Division {
    fn kernel(self, call: &Signature, ty: DataType) -> Result<Kernel> {
        let or_zero = call.name.ends_with("OrZero");
        if or_zero && !self.remainder && !shape(&call.types[0]).0 && shape(&call.types[1]).0 {
            return Err(call.not_modelled());
        }
        let by_constant = call.constant(0).is_none() && call.constant(1).is_some();
        let checks_least = call.types.iter().all(|ty| shape(ty).0) || !self.remainder;
        // ClickHouse's own fast path for a constant divisor lets the least number through.
        let wraps = by_constant
            && !or_zero
            && matches!(call.types[0], DataType::Int32 | DataType::Int64)
            && shape(&call.types[1]).0;
        // It also takes the remainder by a power of two with a mask, which loses the sign.
        let divisor = call.constant(1).and_then(|divisor| divisor.as_i128()).filter(|_| wraps && call.name == "modulo");
        if let Some(divisor) =
            divisor.filter(|divisor| divisor.unsigned_abs().is_power_of_two() && shape(&call.types[1]).1 <= 8)
        {
            let bits = 8 * shape(&call.types[0]).1.min(shape(&call.types[1]).1);
            if divisor.unsigned_abs() >> (bits - 1) != 0 {
                return Err(call.not_modelled());
            }
            let mask = divisor.abs() as i64 - 1;
            return Kernel::new(ty.clone(), move |arguments| {
                in_layout_of(&map(&arguments.numbers::<i64>(0)?, |value| value & mask), &ty)
            });
        }
        Kernel::new(ty.clone(), move |arguments| {
            let (result, undefined) = self.divide(arguments, checks_least && !wraps)?;
            if undefined && !or_zero { Err(illegal_division()) } else { in_layout_of(&result, &ty) }
        })
    }

    /// Undefined rows are 0, and are reported.
    fn divide(&self, arguments: &Arguments, checks_least: bool) -> Result<(Column, bool)> {
        let (signed, bytes) = self.working;
        let operand = |side: usize| {
            let column = in_layout_of(&arguments.columns[side], &self.operands[side])?;
            // Only a signed number read as unsigned changes on its way to 64 bits.
            if !signed && shape(&self.operands[side]).0 {
                in_layout_of(&column, &integer(false, bytes))
            } else {
                Ok(column)
            }
        };
        let (left, right) = (operand(0)?, operand(1)?);
        let least = (signed && checks_least).then(|| i128::MIN >> (128 - 8 * shape(&self.operands[0]).1));
        let mut undefined = false;
        macro_rules! each_row {
            ($native:ty) => {{
                let least = least.map(|least| least as $native);
                zip(&numbers_as::<$native>(&left)?, &numbers_as::<$native>(&right)?, |left, right| {
                    if right == 0 || (Some(left) == least && right.wrapping_add(1) == 0) {
                        undefined = true;
                        return 0;
                    }
                    if self.remainder { left.wrapping_rem(right) } else { left.wrapping_div(right) }
                })
            }};
        }
        let constant = (right.len() == 1).then(|| right.value(0).as_i128()).flatten();
        let result = match (signed, bytes, constant.and_then(|divisor| Divisor::new(divisor.try_into().ok()?))) {
            (true, 16, _) => each_row!(i128),
            (false, 16, _) => each_row!(u128),
            (true, _, None) => each_row!(i64),
            (false, _, None) => each_row!(u64),
            (false, _, Some(divisor)) => divisor.divide_all(&numbers_as(&left)?, self.remainder),
            (true, _, Some(divisor)) => map(&numbers_as::<i64>(&left)?, |value| {
                let quotient = (divisor.divide(value.unsigned_abs()) as i64).wrapping_mul(value.signum());
                if self.remainder { value.wrapping_sub(quotient.wrapping_mul(divisor.value as i64)) } else { quotient }
            }),
        };
        Ok((result, undefined))
    }
}

/// Division by a constant as a multiplication, after Granlund and Montgomery.
#[derive(Clone, Copy)]
struct Divisor {
    value: u64,
    multiplier: u64,
    shift: u32,
}

impl Divisor {
    fn new(value: u64) -> Option<Divisor> {
        let bits = 64 - value.checked_sub(1)?.leading_zeros();
        let multiplier = ((((1u128 << bits) - u128::from(value)) << 64) / u128::from(value)) as u64 + 1;
        Some(Divisor { value, multiplier, shift: bits.checked_sub(1)? })
    }

    #[inline]
    fn divide(self, dividend: u64) -> u64 {
        let high = multiply_high(self.multiplier, dividend);
        (high + ((dividend - high) >> 1)) >> self.shift
    }

    fn divide_all(self, dividends: &[u64], remainder: bool) -> Column {
        let finish = |dividend: u64, quotient: u64| if remainder { dividend - quotient * self.value } else { quotient };
        if self.value.is_power_of_two() {
            return map(dividends, |dividend| finish(dividend, dividend >> (self.shift + 1)));
        }
        if dividends.iter().fold(self.value, |bits, dividend| bits | dividend) >> 32 != 0 {
            return map(dividends, |dividend| finish(dividend, self.divide(dividend)));
        }
        // For 32 bits the same method needs one multiplication instead of four.
        let multiplier = (((2 << self.shift) - self.value) << 32) / self.value + 1;
        map(dividends, |dividend| {
            let high = (u64::from(multiplier as u32) * u64::from(dividend as u32)) >> 32;
            finish(dividend, (high + ((dividend - high) >> 1)) >> self.shift)
        })
    }
}

/// In halves, because WebAssembly has no wide multiplication.
#[inline]
fn multiply_high(left: u64, right: u64) -> u64 {
    let halves = |value: u64| (value >> 32, value & 0xFFFF_FFFF);
    let ((left_high, left_low), (right_high, right_low)) = (halves(left), halves(right));
    let (carry, middle) = halves(left_high * right_low + ((left_low * right_low) >> 32));
    left_high * right_high + carry + ((left_low * right_high + middle) >> 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_divisor_divides_as_the_processor_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut number = || rng.u64(..) >> rng.u32(..64);
        for _ in 0..20_000 {
            let value = number().max(2);
            let divisor = Divisor::new(value).unwrap();
            for dividend in [0, value - 1, value, u32::MAX.into(), u64::MAX, number()] {
                assert_eq!(divisor.divide_all(&[dividend], false), vec![dividend / value].into());
                assert_eq!(divisor.divide_all(&[dividend], true), vec![dividend % value].into());
            }
        }
    }
}
