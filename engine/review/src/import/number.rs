//! Numbers with any decimal mark and any mark for thousands.

use data::{DataType, Value};

use super::cell::Reading;

pub const ROUNDED: &str =
    "a spreadsheet has rounded this, and digits are lost. Export it again with the column as text.";

const SPACES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// `1.2E+18`, as a spreadsheet shows a long id.
pub fn is_rounded(text: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once("E+")
        .is_some_and(|(mantissa, exponent)| is_digits(exponent) && mantissa.split(['.', ',']).all(is_digits))
}

fn unsigned(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// `1.234` or `1,234`
pub fn is_ambiguous(text: &str) -> bool {
    unsigned(text).1.split_once(['.', ',']).is_some_and(|(before, after)| {
        let is_digits = before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit());
        is_digits && matches!(before.len(), 1..=3) && !before.starts_with('0') && after.len() == 3
    })
}

/// The decimal mark, if the number's own spelling shows it.
pub fn evident_mark(text: &str) -> Option<char> {
    let last = text.chars().rfind(|character| ".,".contains(*character)).filter(|_| !is_ambiguous(text))?;
    Some(if text.matches(last).count() > 1 { other_mark(last) } else { last })
}

fn other_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// `mark` is the decimal mark, where the spelling leaves it open.
pub fn read(text: &str, ty: &DataType, mark: Option<char>) -> Reading {
    if mark.is_none() && is_ambiguous(text) {
        let (whole, decimal) = (text.replace(['.', ','], ""), text.replace(',', "."));
        return Err(format!("the mark may be for thousands or for decimals. Write `{whole}` or `{decimal}0`."));
    }
    let not_a_number = || {
        format!(
            "this is not a number, as {ty} needs. Write it plainly, as in `-1234.5`, and remove any line of totals or units."
        )
    };
    let too_large = || format!("it does not fit in {ty}. Correct the value, or widen the column's type.");
    let (negative, magnitude) = unsigned(text);
    if ty.is_float() && ["inf", "nan", "infinity"].iter().any(|word| magnitude.eq_ignore_ascii_case(word)) {
        return text.parse().map(Value::Float).map_err(|_| not_a_number());
    }
    let (mantissa, exponent) = magnitude.split_once(['e', 'E']).unwrap_or((magnitude, "0"));
    let exponent: i16 = exponent.parse().map_err(|_| not_a_number())?;
    let mark = evident_mark(text).or(mark).unwrap_or('.');
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let whole = ungrouped(whole, other_mark(mark)).ok_or_else(not_a_number)?;
    let digits = whole.clone() + fraction;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(not_a_number());
    }
    if ty.is_float() {
        let number: f64 = format!("0{whole}.{fraction}e{exponent}").parse().map_err(|_| not_a_number())?;
        let fits = if *ty == DataType::Float32 { (number as f32).is_finite() } else { number.is_finite() };
        return fits.then_some(Value::Float(if negative { -number } else { number })).ok_or_else(too_large);
    }

    let (scale, greatest) = match (ty, ty.integer()) {
        (&DataType::Decimal { precision, scale }, _) => (scale, 10u128.pow(precision.into()) - 1),
        (_, Some((true, bytes))) => (0, (u128::MAX >> (129 - 8 * bytes)) + u128::from(negative)),
        (_, Some((false, bytes))) if !negative => (0, u128::MAX >> (128 - 8 * bytes)),
        _ => (0, 0),
    };
    if i64::from(exponent) > fraction.len() as i64 {
        return Err(ROUNDED.into());
    }
    let kept = (whole.len() as i64 + i64::from(exponent) + i64::from(scale)).max(0) as usize;
    if digits.bytes().skip(kept).any(|digit| digit != b'0') {
        return Err(format!("it has more decimals than {ty} keeps. Round it, or change the column's type."));
    }
    let mut scaled = digits.bytes().chain(std::iter::repeat(b'0')).take(kept);
    let number = scaled.try_fold(0u128, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()));
    let number = number.filter(|&number| number <= greatest).ok_or_else(too_large)?;
    Ok(if negative { Value::Int(number.wrapping_neg() as i128) } else { Value::UInt(number) })
}

/// Groups are of three digits, or of two before the last as in India.
fn ungrouped(whole: &str, mark: char) -> Option<String> {
    let groups: Vec<_> = whole.split(|character| character == mark || SPACES.contains(&character)).collect();
    let is_regular = match &groups[..] {
        [first, middle @ .., last] => {
            matches!(first.len(), 1..=3) && middle.iter().all(|group| matches!(group.len(), 2 | 3)) && last.len() == 3
        }
        _ => true,
    };
    is_regular.then(|| groups.concat())
}
