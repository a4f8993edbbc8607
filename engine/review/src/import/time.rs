//! Dates and times in the spellings of clients and spreadsheets.

use data::time::{CALENDAR_DAYS, CivilDate, SECONDS_PER_DAY};
use data::{DataType, Value};

use super::cell::Reading;

const SPELLING: &str = "Write it as `2026-08-14` or `2026-08-14 09:30:00`.";
const MONTHS: &str = "january february march april may june july august september october november december";

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Default)]
struct Moment<'a> {
    /// Since 1970, by the clock on the wall.
    seconds: i64,
    fraction: &'a str,
    /// Seconds ahead of UTC, if the text says.
    offset: Option<i64>,
}

/// The date, and the time of day from its hour on.
fn split(text: &str) -> (&str, &str) {
    let Some(colon) = text.find(':') else { return (text, "") };
    let date = text[..colon].trim_end_matches(|character: char| character.is_ascii_digit());
    (date.trim_end_matches(['T', ' ', ',']), &text[date.len()..])
}

fn pieces(date: &str) -> Vec<&str> {
    date.split(|character| "-/., 年月日".contains(character)).filter(|piece| !piece.is_empty()).collect()
}

fn number(digits: &str) -> Option<i64> {
    digits.parse().ok().filter(|_| digits.len() < 19 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The order of day and month, if the date's own spelling shows it. Nobody writes the month first between points.
pub fn evident_order(text: &str) -> Option<Order> {
    let date = split(text).0;
    let [first, second, year] = pieces(date)[..] else { return None };
    match (number(first).filter(|_| first.len() <= 2 && year.len() == 4)?, number(second)?) {
        (13.., _) => Some(Order::DayFirst),
        (_, 13..) => Some(Order::MonthFirst),
        _ => date.contains('.').then_some(Order::DayFirst),
    }
}

/// `order` is that of the other dates.
pub fn read(text: &str, ty: &DataType, order: Option<Order>) -> Reading {
    let out_of_range = || format!("it is outside the range of {ty}. Correct it, or widen the column's type.");
    let (scale, zone) = match ty {
        DataType::DateTime(zone) => (0, Some(zone)),
        DataType::DateTime64(scale, zone) => (usize::from(*scale), Some(zone)),
        _ => (0, None),
    };
    let Moment { seconds, fraction, offset } = match unix_time(text).filter(|_| zone.is_some()) {
        Some(moment) => moment,
        None => {
            let (date, time) = split(text);
            let day = day(date, order)?;
            let time = time_of_day(time).ok_or(format!("this is not a time of day. {SPELLING}"))?;
            Moment { seconds: day * SECONDS_PER_DAY + time.seconds, ..time }
        }
    };
    let days = seconds.div_euclid(SECONDS_PER_DAY);
    if fraction.trim_end_matches('0').len() > scale || zone.is_none() && seconds % SECONDS_PER_DAY != 0 {
        return Err(format!("it is more exact than {ty} keeps. Cut it short, or change the column's type."));
    }
    if !CALENDAR_DAYS.contains(&days) || *ty == DataType::Date && u16::try_from(days).is_err() {
        return Err(out_of_range());
    }
    let Some(zone) = zone else { return Ok(Value::Int(days.into())) };
    let unix = offset.map_or_else(|| zone.unix(seconds), |offset| seconds - offset);
    if offset.is_none() && zone.local(unix) != seconds {
        return Err("the clocks skip this time in the column's time zone. Add its offset, such as `+01:00`.".into());
    }
    let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(scale);
    let ticks = digits.fold(i128::from(unix), |ticks, digit| ticks * 10 + i128::from(digit - b'0'));
    let fits =
        if matches!(ty, DataType::DateTime(_)) { u32::try_from(ticks).is_ok() } else { i64::try_from(ticks).is_ok() };
    fits.then_some(Value::Int(ticks)).ok_or_else(out_of_range)
}

/// Seconds, or milliseconds. A shorter number may be a date without marks, or a spreadsheet's count of days.
fn unix_time(text: &str) -> Option<Moment<'_>> {
    let (seconds, fraction) = match text.split_once('.') {
        None if text.len() == 13 => text.split_at_checked(10)?,
        pair => pair.unwrap_or((text, "0")),
    };
    number(fraction).filter(|_| matches!(seconds.len(), 9 | 10) || seconds == "0")?;
    Some(Moment { seconds: number(seconds)?, fraction, offset: Some(0) })
}

fn day(text: &str, order: Option<Order>) -> Reading<i64> {
    let named = |name: &str| {
        let name = Some(name.to_ascii_lowercase()).filter(|name| name.len() >= 3)?;
        Some(MONTHS.split(' ').position(|month| month.starts_with(&name))? as i64 + 1)
    };
    let [year, month, day] = match pieces(text)[..] {
        [digits] if digits.len() == 8 && digits.is_ascii() => [&digits[..4], &digits[4..6], &digits[6..]],
        [year, month, day] if number(year).is_some() && year.len() == 4 => [year, month, day],
        [_, _, year] if year.len() != 4 => return Err(format!("the year needs four digits. {SPELLING}")),
        [day, month, year] if named(month).is_some() => [year, month, day],
        [month, day, year] if named(month).is_some() || number(month) == number(day) => [year, month, day],
        [first, second, year] => {
            match if text.contains('.') { evident_order(text) } else { evident_order(text).or(order) } {
                Some(Order::DayFirst) => [year, second, first],
                Some(Order::MonthFirst) => [year, first, second],
                None if number(first).and(number(second)).is_none() => {
                    return Err(format!("this is not a date. {SPELLING}"));
                }
                None => return Err(format!("the day may come first, or the month. {SPELLING}")),
            }
        }
        _ => return Err(format!("this is not a date. {SPELLING}")),
    };
    let date = || {
        let (month, day) = (number(month).or_else(|| named(month))?.try_into().ok()?, number(day)?.try_into().ok()?);
        let date = CivilDate { year: number(year)? as i32, month, day };
        (CivilDate::from_days(date.days()) == date).then(|| date.days().into())
    };
    date().ok_or(format!("there is no such date. {SPELLING}"))
}

/// `9:30`, `09:30:00.250`, `9:30 PM`, `09:30:00Z`, `09:30:00 +03:00`
fn time_of_day(text: &str) -> Option<Moment<'_>> {
    if text.is_empty() {
        return Some(Moment::default());
    }
    let (clock, suffix) = text.split_at(
        text.find(|character: char| !character.is_ascii_digit() && !":.,".contains(character)).unwrap_or(text.len()),
    );
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    number(fraction)?;
    let (mut hour, minute, second) = match clock.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [hour @ ..24, minute @ ..60] if fraction == "0" => (hour, minute, 0),
        [hour @ ..24, minute @ ..60, second @ ..60] => (hour, minute, second),
        _ => return None,
    };
    let mut offset = None;
    match &*suffix.trim().to_ascii_uppercase() {
        "" => {}
        half @ ("AM" | "PM") if (1..=12).contains(&hour) => hour = hour % 12 + if half == "PM" { 12 } else { 0 },
        "Z" | "UTC" | "GMT" => offset = Some(0),
        signed => {
            let digits = signed.strip_prefix(['+', '-'])?.replace(':', "");
            let clock =
                number(&digits).filter(|_| matches!(digits.len(), 2 | 4))? * if digits.len() == 2 { 100 } else { 1 };
            let ahead = (clock < 1500 && clock % 100 < 60).then_some(clock / 100 * 3600 + clock % 100 * 60)?;
            offset = Some(if signed.starts_with('-') { -ahead } else { ahead });
        }
    }
    Some(Moment { seconds: hour * 3600 + minute * 60 + second, fraction, offset })
}
