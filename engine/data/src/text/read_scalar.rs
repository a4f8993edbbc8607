//! Reading numbers, dates and addresses. Each reader gives the bits of its type's layout.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::read::Parsed;
use super::{Reader, Source, hex_digit, power_of_ten};
use crate::builder::Bits;
use crate::time::{CALENDAR_DAYS, CivilDate, SECONDS_PER_DAY, Zone};
use crate::{Code, DataType};

pub fn parse_ipv4(text: &[u8]) -> Option<u32> {
    Some(str::from_utf8(text).ok()?.parse::<Ipv4Addr>().ok()?.into())
}

/// An IPv4 address is mapped into `::ffff:0:0/96`.
pub fn parse_ipv6(text: &[u8]) -> Option<u128> {
    let mapped = parse_ipv4(text).map(|address| Ipv4Addr::from(address).to_ipv6_mapped());
    Some(mapped.or_else(|| str::from_utf8(text).ok()?.parse::<Ipv6Addr>().ok())?.into())
}

impl<'a> Reader<'a> {
    pub(super) fn whole_scalar(&mut self, ty: &DataType) -> Parsed<u128> {
        let text = self.rest;
        let bits = match ty {
            DataType::Ipv4 => return parse_ipv4(text).map(u128::from).ok_or(Code::CANNOT_PARSE_IPV4),
            DataType::Ipv6 => return parse_ipv6(text).ok_or(Code::CANNOT_PARSE_IPV6),
            DataType::Enum8(names) | DataType::Enum16(names) => {
                let by_code = || str::from_utf8(text).ok()?.parse().ok().filter(|&code| names.name(code).is_some());
                return names.code(text).or_else(by_code).map(|code| code as u128).ok_or(Code::UNKNOWN_ELEMENT_OF_ENUM);
            }
            _ => self.scalar(ty)?,
        };
        self.end(match self.source {
            _ if *ty == DataType::Bool => Code::CANNOT_PARSE_BOOL,
            Source::Format => Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED,
            _ => Code::CANNOT_PARSE_TEXT,
        })?;
        Ok(bits)
    }

    pub(super) fn scalar(&mut self, ty: &DataType) -> Parsed<u128> {
        Ok(match ty {
            DataType::Bool => {
                let words = "true false yes no on off enabled disabled enable disable t f y n 1 0";
                let position = words.split(' ').position(|word| self.eat_word(word)).ok_or(Code::CANNOT_PARSE_BOOL)?;
                (position % 2 == 0).into()
            }
            DataType::Float32 => (self.float(|number| (number as f32).into())? as f32).bits(),
            DataType::Float64 => self.float(|number| number)?.bits(),
            DataType::Decimal { precision, scale } => self.decimal(*precision, *scale)? as u128,
            DataType::Date => self.date()?.clamp(0, u16::MAX.into()) as u128,
            DataType::Date32 => self.date()? as u128,
            // Past 2106 a format wraps, and a cast saturates.
            DataType::DateTime(zone) if self.source == Source::Format => self.seconds(zone, false)?.max(0) as u128,
            DataType::DateTime(zone) => self.seconds(zone, false)?.clamp(0, u32::MAX.into()) as u128,
            DataType::DateTime64(scale, zone) => self.ticks(*scale, zone)? as u128,
            DataType::Uuid => self.uuid()?,
            _ => {
                let (signed, bytes) = ty.integer().ok_or(Code::NOT_MODELLED)?;
                self.integer(signed, bytes)?
            }
        })
    }

    fn digits(&mut self) -> &'a [u8] {
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        digits
    }

    fn is_negative(&mut self) -> bool {
        !self.eat(b'+') && self.eat(b'-')
    }

    /// Wraps, unless the cast is a checked one.
    pub(super) fn integer(&mut self, signed: bool, bytes: usize) -> Parsed<u128> {
        let before = self.rest.len();
        let negative = self.is_negative();
        let has_sign = self.rest.len() < before;
        let digits = self.digits();
        if negative && !signed || has_sign && digits.is_empty() {
            return Err(Code::CANNOT_PARSE_NUMBER);
        }
        if before == 0 && self.source != Source::Format {
            return Err(Code::ATTEMPT_TO_READ_AFTER_EOF);
        }
        let (magnitude, wrapped) = match digits.len() {
            ..20 => (small_number(digits).into(), false),
            _ => digits.iter().fold((0u128, false), |(number, wrapped), digit| {
                let next = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
                (next, wrapped || next / 10 != number)
            }),
        };
        let greatest = (u128::MAX >> (128 - 8 * bytes + usize::from(signed))) + u128::from(negative);
        if self.source == Source::CheckedCast && (wrapped || magnitude > greatest) {
            return Err(Code::CANNOT_PARSE_TEXT);
        }
        Ok(if negative { magnitude.wrapping_neg() } else { magnitude })
    }

    /// ClickHouse's fast parser, which rounds the whole part, the fraction and the exponent one after another, so
    /// that '1.1e5' is 110000.00000000001. `round` narrows to the type.
    fn float(&mut self, round: fn(f64) -> f64) -> Parsed<f64> {
        const MOST_DIGITS: usize = 19;
        let sign = if self.is_negative() { -1.0 } else { 1.0 };
        let start = self.rest;
        let whole = self.digits();
        let (kept, dropped) = whole.split_at(whole.len().min(MOST_DIGITS));
        let mut number = round(shift_by_tens(small_number(kept), dropped.len() as i32));
        if self.eat(b'.') {
            let fraction = self.digits();
            let zeros = fraction.iter().take_while(|&&digit| digit == b'0').count();
            let end = fraction.len().min(zeros + MOST_DIGITS);
            number = round(number + round(shift_by_tens(small_number(&fraction[zeros..end]), -(end as i32))));
        }
        if self.eat_word("e") {
            if self.rest.is_empty() {
                return Err(Code::CANNOT_PARSE_NUMBER);
            }
            let (negative, digits) = (self.is_negative(), self.digits());
            let exponent = small_number(&digits[..digits.len().min(4)]) as i32;
            if number != 0.0 {
                number = round(number * round(shift_by_tens(1, if negative { -exponent } else { exponent })));
            }
        }
        Ok(sign
            * match start.first().map(u8::to_ascii_lowercase) {
                None => return Err(Code::CANNOT_PARSE_NUMBER),
                Some(b'i') if self.eat_word("infinity") || self.eat_word("inf") => f64::INFINITY,
                Some(b'n') if self.eat_word("nan") => f64::NAN,
                Some(b'i' | b'n') => return Err(Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED),
                _ => number,
            })
    }

    /// Further decimals are cut off. A format holds the value to the type's precision, a cast only to its layout's.
    fn decimal(&mut self, precision: u8, scale: u8) -> Parsed<i128> {
        if self.rest.is_empty() {
            return Err(Code::ATTEMPT_TO_READ_AFTER_EOF);
        }
        let layout_digits = [9, 18].into_iter().find(|&digits| precision <= digits).unwrap_or(38);
        let precision = if self.source == Source::Format { precision } else { layout_digits };
        let negative = self.is_negative();
        let whole = self.digits();
        // ClickHouse passes over any further points.
        let (fraction, rest) =
            self.rest.split_at(self.rest.iter().take_while(|byte| matches!(byte, b'.' | b'0'..=b'9')).count());
        let fraction = fraction.iter().filter(|&&byte| byte != b'.');
        self.rest = rest;
        let mut exponent = 0;
        if self.eat_word("e") {
            let (negative, digits) = (self.is_negative(), self.digits());
            let magnitude = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u16>().ok());
            exponent = i64::from(magnitude.ok_or(Code::CANNOT_PARSE_NUMBER)?) * if negative { -1 } else { 1 };
        }
        let kept = (whole.len() as i64 + exponent + i64::from(scale)).max(0) as usize;
        let digits = whole.iter().chain(fraction).chain(std::iter::repeat(&b'0')).take(kept);
        let digits = digits.skip_while(|&&digit| digit == b'0');
        if digits.clone().count() > precision.into() {
            return Err(Code::ARGUMENT_OUT_OF_BOUND);
        }
        let magnitude = digits.fold(0, |number, digit| number * 10 + i128::from(digit - b'0'));
        Ok(if negative { -magnitude } else { magnitude })
    }

    /// `2020-01-02`, with any separators, `2020-1-2` or `20200102`.
    fn date(&mut self) -> Parsed<i64> {
        let start = self.rest;
        let parts = match self.digits() {
            digits if digits.len() == 8 => [&digits[..4], &digits[4..6], &digits[6..]],
            year => {
                let [month, day] = [(); 2].map(|()| self.rest.split_off_first().map_or(&[][..], |_| self.digits()));
                [year, month, day]
            }
        };
        if parts[0].len() != 4 || parts[1..].iter().any(|part| !matches!(part.len(), 1 | 2)) {
            return Err(Code::CANNOT_PARSE_DATE);
        }
        // A cast passes over a time of day.
        if self.source != Source::Format && start.len() >= 19 && matches!(start[10], b' ' | b'T') {
            self.rest = &start[19..];
            if self.eat(b'.') {
                self.digits();
            }
        }
        let [year, month, day] = parts.map(small_number);
        Ok(calendar_day(year, month, day))
    }

    /// A date, perhaps with a time, or Unix time.
    fn seconds(&mut self, zone: &Zone, has_fraction: bool) -> Parsed<i64> {
        let start = self.rest;
        let negative = has_fraction && self.eat(b'-');
        let digits = self.digits();
        if negative || digits.len() != 4 || self.rest.is_empty() {
            let is_number =
                digits.len() > 4 || has_fraction && (negative || start.is_empty() || self.rest.starts_with(b"."));
            let seconds = small_number(digits) as i64;
            return is_number
                .then_some(if negative { seconds.wrapping_neg() } else { seconds })
                .ok_or(Code::CANNOT_PARSE_DATETIME);
        }
        let has_time = matches!(start.get(10), Some(b' ' | b'T'));
        let (text, rest) = start.split_at_checked(if has_time { 19 } else { 10 }).ok_or(Code::CANNOT_PARSE_DATETIME)?;
        self.rest = rest;
        let mut parts = [0; 5];
        for (part, pair) in parts.iter_mut().zip(text[4..].chunks(3)) {
            // A plain cast takes any byte for a digit.
            if !pair[1..].iter().all(u8::is_ascii_digit) && self.source == Source::CheckedCast {
                return Err(Code::CANNOT_PARSE_DATETIME);
            }
            *part = u64::from(pair[1].wrapping_sub(b'0').wrapping_mul(10).wrapping_add(pair[2].wrapping_sub(b'0')));
        }
        let (year, [month, day, hour, minute, second]) = (small_number(digits), parts);
        if year == 0 {
            return Ok(0);
        }
        let local = calendar_day(year, month, day) * SECONDS_PER_DAY + (hour * 3600 + minute * 60 + second) as i64;
        Ok(zone.unix(local))
    }

    fn ticks(&mut self, scale: u8, zone: &Zone) -> Parsed<i64> {
        let is_signed = self.rest.starts_with(b"-");
        let seconds = self.seconds(zone, true)?;
        // ClickHouse loses the sign of -0.5.
        let negative = is_signed && seconds != 0;
        let mut fraction = 0;
        if self.eat(b'.') {
            let digits = self.digits();
            let digits = &digits[..digits.len().min(scale.into())];
            fraction = small_number(digits) as i64 * power_of_ten(scale - digits.len() as u8) as i64;
        } else if seconds >= CALENDAR_DAYS.end * SECONDS_PER_DAY {
            // A number too large for seconds counts ticks.
            return Ok(seconds);
        }
        let ticks = seconds.checked_mul(power_of_ten(scale) as i64);
        ticks
            .and_then(|ticks| ticks.checked_add(if negative { -fraction } else { fraction }))
            .ok_or(Code::DECIMAL_OVERFLOW)
    }

    fn uuid(&mut self) -> Parsed<u128> {
        let has_dashes = self.rest.get(8) == Some(&b'-');
        let text = self.rest.split_off(..if has_dashes { 36 } else { 32 }).ok_or(Code::CANNOT_PARSE_UUID)?;
        let digits =
            text.iter().enumerate().filter(|(position, _)| !(has_dashes && [8, 13, 18, 23].contains(position)));
        let mut bytes = [0u8; 16];
        for (position, (_, &digit)) in digits.enumerate() {
            bytes[position / 2] = (bytes[position / 2] << 4).wrapping_add(hex_digit(digit));
        }
        // ClickHouse sorts by the second half first.
        Ok(u128::from_be_bytes(bytes).rotate_left(64))
    }
}

fn small_number(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |number: u64, digit| number.wrapping_mul(10).wrapping_add((digit - b'0').into()))
}

/// An impossible date is the calendar's first day, and a later year its last.
fn calendar_day(year: u64, month: u64, day: u64) -> i64 {
    if year < 1900 || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
        return CALENDAR_DAYS.start;
    }
    i64::from(CivilDate { year: year as i32, month: month as u8, day: day as u8 }.days()).min(CALENDAR_DAYS.end - 1)
}

/// `mantissa × 10^tens`, rounded as ClickHouse's 80-bit arithmetic rounds it.
fn shift_by_tens(mantissa: u64, tens: i32) -> f64 {
    match tens {
        _ if mantissa == 0 => return 0.0,
        0 => return mantissa as f64,
        ..-323 => return 0.0,
        309.. => return f64::INFINITY,
        _ => {}
    }
    let mut twos = 0;
    let mut keep_bits = |number: u128, bits: u32| {
        let excess = (u128::BITS - bits).saturating_sub(number.leading_zeros());
        twos += excess as i32;
        let nearest_even =
            |excess: u32| (number - 1 + (number >> excess & 1)).saturating_add(1 << (excess - 1)) >> excess;
        if excess == 0 { number } else { nearest_even(excess) }
    };
    let (mut power, mut power_twos) = (1u128 << 123, -123);
    for _ in 0..tens.abs() {
        power = if tens > 0 { power * 10 } else { power / 10 };
        let drift = 4 - power.leading_zeros() as i32;
        power = if drift > 0 { power >> drift } else { power << -drift };
        power_twos += drift;
    }
    // Two of the powers in its table have only the precision of a Float64.
    let power = keep_bits(power, if matches!(tens, -10 | -30) { 53 } else { 64 });
    let product = keep_bits(power * u128::from(mantissa), 64) as f64;
    let twos = twos + power_twos;
    product * 2f64.powi(twos / 2) * 2f64.powi(twos - twos / 2)
}
