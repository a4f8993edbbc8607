//! Loops over 64-bit integers that the functions of dates share. They are here to be vectorised.

use crate::Buffer;

/// The least and the greatest.
#[inline(never)]
pub fn extent(numbers: &[i64]) -> (i64, i64) {
    numbers.iter().fold((i64::MAX, i64::MIN), |(least, most), &number| (least.min(number), most.max(number)))
}

/// Each quotient, rounded down. The divisor is positive.
#[inline(never)]
pub fn floor_divide(numbers: &[i64], divisor: i64) -> Buffer<i64> {
    // Adding 2^52 puts a small integer in a float's last bits, which converts it with no instruction for the purpose.
    const SHIFTER: f64 = (1u64 << 52) as f64;
    if numbers.iter().fold(divisor, |bits, number| bits | number) >> 50 != 0 {
        return numbers.iter().map(|number| number.div_euclid(divisor)).collect();
    }
    // Half a step keeps the rounded product clear of every whole number.
    let reciprocal = 1.0 / divisor as f64;
    let quotient = |&number: &i64| {
        let float = f64::from_bits(number as u64 | SHIFTER.to_bits()) - SHIFTER;
        ((((float + 0.5) * reciprocal).floor() + SHIFTER).to_bits() ^ SHIFTER.to_bits()) as i64
    };
    numbers.iter().map(quotient).collect()
}

/// `table` holds the results for the keys from `first` on.
#[inline(never)]
pub fn look_up(table: &[i64], first: i64, keys: &[i64]) -> Buffer<i64> {
    keys.iter().map(|key| table[(key - first) as usize]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn division_by_floats_is_exact() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let divisor = (rng.i64(0..1 << 50) >> rng.u32(..50)).max(1);
            let multiple = (rng.i64(0..1 << 50) >> rng.u32(..8)) / divisor * divisor;
            for number in [multiple - 1, multiple, multiple + 1, (1 << 50) - 1] {
                assert_eq!(super::floor_divide(&[number], divisor)[0], number.div_euclid(divisor));
            }
        }
    }
}
