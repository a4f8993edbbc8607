//! Dates and times to text by a format, and from text of an unknown form.

use data::time::{CivilDate, Zone};
use data::{Column, DataType, Result, bail, not_modelled};

use super::calendar::*;

use super::{Arguments, Function, Kernel, Signature, function};
use crate::types::date_time64;

const BEST_EFFORT: &str = "parseDateTimeBestEffort parseDateTimeBestEffortOrNull parseDateTimeBestEffortOrZero \
    parseDateTime64BestEffort parseDateTime64BestEffortOrNull parseDateTime64BestEffortOrZero";

pub(super) const FUNCTIONS: &[Function] = &[
    function("formatDateTime", 2..=3, format),
    function("fromUnixTimestamp", 1..=3, |call| {
        if call.types[0].is_temporal() && call.types.len() > 1 {
            return format(call);
        }
        call.expect(0, DataType::is_integer)?;
        call.composed(|arguments| {
            let moment = call.call("toDateTime", &[&arguments[0]])?;
            match arguments.len() {
                1 => Ok(moment),
                _ => call.call("formatDateTime", &[&moment].into_iter().chain(&arguments[1..]).collect::<Vec<_>>()),
            }
        })
    }),
    function(BEST_EFFORT, 1..=3, parse_best_effort),
    function("parseDateTime parseDateTimeOrNull parseDateTimeOrZero", 2..=3, parse_by_format),
    function("dateName", 2..=3, |call| {
        let pattern = match call.constant_text(0)?.as_str() {
            "year" => "%Y",
            "quarter" => "%Q",
            "month" => "%M",
            "day" => "%e",
            "weekday" => "%W",
            part => return Err(not_modelled!("dateName of the part {part}")),
        };
        call.composed(|given| {
            let pattern = crate::Bound::constant(DataType::String, pattern.into());
            call.call("formatDateTime", &Vec::from_iter([&given[1], &pattern].into_iter().chain(given.get(2))))
        })
    }),
];

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

struct Moment {
    local: i64,
    offset: i64,
    microseconds: i64,
}

fn format(call: &Signature) -> Result<Kernel> {
    let (clock, pattern) = (Clock::of(call, 0, 2)?, call.constant_bytes(1)?);
    write_moment(&mut Vec::new(), &pattern, &Moment { local: 0, offset: 0, microseconds: 0 })?;
    if !clock.has_time() && pattern.windows(2).any(|pair| pair == b"%z") {
        return Err(call.not_modelled());
    }
    let ticks = ticks_per_second(&clock.ty);
    let period = unchanging_period(&pattern);
    Kernel::new(DataType::String, move |arguments| {
        let column = &arguments.columns[0];
        let local = clock.local(column)?;
        if let Some(seconds) = period {
            let periods = floor_divide(&local, seconds);
            let texts = super::repeats::on_each_in_range(&periods, &|periods| {
                Arguments { rows: periods.len(), ..*arguments }.build_strings(|row, out| {
                    write_moment(out, &pattern, &Moment { local: periods[row] * seconds, offset: 0, microseconds: 0 })
                })
            });
            if let Some(texts) = texts {
                return Ok(texts);
            }
        }
        let (unix, raw) = (clock.unix(column)?, arguments.numbers::<i64>(0)?);
        arguments.build_strings(|row, out| {
            let moment = Moment {
                local: local[row],
                offset: local[row] - unix[row],
                microseconds: if ticks == 1 { 0 } else { raw[row].rem_euclid(ticks) * 1_000_000 / ticks },
            };
            write_moment(out, &pattern, &moment)
        })
    })
}

/// The seconds of the wall clock's periods within which the text stays the same, if there are any.
fn unchanging_period(pattern: &[u8]) -> Option<i64> {
    let shows = |specifiers: &[u8]| pattern.windows(2).any(|pair| pair[0] == b'%' && specifiers.contains(&pair[1]));
    let periods = [(&b"SsT"[..], 1), (b"iRr", 60), (b"HkhIlp", 3600)];
    (!shows(b"fz")).then(|| periods.iter().find(|(specifiers, _)| shows(specifiers)).map_or(DAY, |period| period.1))
}

fn write_moment(out: &mut Vec<u8>, pattern: &[u8], moment: &Moment) -> Result<()> {
    let (day, time) = (moment.local.div_euclid(DAY), moment.local.rem_euclid(DAY));
    let (date, hour) = (civil(day), time / 3600);
    let (year, month, weekday_name) =
        (i64::from(date.year), MONTHS[usize::from(date.month) - 1], WEEKDAYS[weekday(day) as usize]);
    let mut bytes = pattern.iter();
    while let Some(&byte) = bytes.next() {
        if byte != b'%' {
            out.push(byte);
            continue;
        }
        let Some(&specifier) = bytes.next() else { bail!(BAD_ARGUMENTS, "A format cannot end in %") };
        let mut number = |value: i64, width: usize| match (value, width) {
            (0..100, 2) => out.extend_from_slice(&data::text::two_digits(value as u32)),
            _ => data::text::write_digits(out, value as u64, width),
        };
        match specifier {
            b'Y' => number(year, 4),
            b'y' => number(year % 100, 2),
            b'C' => number(year / 100, 2),
            b'G' => number(iso_year_and_week(day).0, 4),
            b'g' => number(iso_year_and_week(day).0 % 100, 2),
            b'V' => number(iso_year_and_week(day).1, 2),
            b'Q' => number(month_number(day) % 12 / 3 + 1, 1),
            b'm' | b'c' => number(date.month.into(), 2),
            b'd' => number(date.day.into(), 2),
            b'j' => number(day_of_year(day), 3),
            b'u' => number(weekday(day) + 1, 1),
            b'w' => number(weekday(day + 1), 1),
            b'H' | b'k' => number(hour, 2),
            b'h' | b'I' | b'l' => number((hour + 11) % 12 + 1, 2),
            b'i' => number(time / 60 % 60, 2),
            b'S' | b's' => number(time % 60, 2),
            b'f' => number(moment.microseconds, 6),
            b'e' => number(date.day.into(), 1),
            b'z' => {
                let (sign, minutes) = (if moment.offset < 0 { '-' } else { '+' }, moment.offset.abs() / 60);
                out.extend(format!("{sign}{:02}{:02}", minutes / 60, minutes % 60).bytes());
            }
            b'M' => out.extend(month.bytes()),
            b'b' => out.extend(month[..3].bytes()),
            b'W' => out.extend(weekday_name.bytes()),
            b'a' => out.extend(weekday_name[..3].bytes()),
            b'p' => out.extend(if hour < 12 { b"AM" } else { b"PM" }),
            b'F' => write_moment(out, b"%Y-%m-%d", moment)?,
            b'D' => write_moment(out, b"%m/%d/%y", moment)?,
            b'T' => write_moment(out, b"%H:%i:%S", moment)?,
            b'R' => write_moment(out, b"%H:%i", moment)?,
            b'r' => write_moment(out, b"%I:%i %p", moment)?,
            b'n' => out.push(b'\n'),
            b't' => out.push(b'\t'),
            b'%' => out.push(b'%'),
            b'U' | b'v' | b'x' | b'X' => bail!(NOT_IMPLEMENTED, "ClickHouse does not support %{}", specifier as char),
            _ => bail!(BAD_ARGUMENTS, "Unknown specifier %{} in the format", specifier as char),
        }
    }
    Ok(())
}

/// A text that departs from the format is refused, as ClickHouse forgives some departures.
fn parse_by_format(call: &Signature) -> Result<Kernel> {
    let format = call.constant_text(1)?.replace("%F", "%Y-%m-%d").replace("%T", "%H:%i:%S");
    if call.types[0] != DataType::String {
        return Err(call.not_modelled());
    }
    let read = move |text: &[u8]| {
        let (mut reader, mut format, mut fields) = (Reader(text), format.bytes(), [0, 1, 1, 0, 0, 0]);
        while let Some(byte) = format.next() {
            if byte != b'%' {
                reader.skip(&[byte])?;
                continue;
            }
            let field = "YmdHiSs".find(char::from(format.next()?))?.min(5);
            fields[field] = reader.digits(if field == 0 { 4 } else { 2 })?;
        }
        Some((wall_clock(fields).filter(|_| reader.0.is_empty())?, None, 0))
    };
    // The type names its zone even if that is the server's.
    let zone = if call.types.len() > 2 { zone_argument(call, 2, 0)? } else { Zone::named("Etc/UTC")? };
    parsing(call, DataType::DateTime(zone), Box::new(read))
}

fn parse_best_effort(call: &Signature) -> Result<Kernel> {
    call.expect(0, DataType::is_string)?;
    let ty = match call.name.contains("64") {
        true if call.types.len() > 1 => {
            date_time64(call.constant_integer(1)?.try_into().unwrap_or(u64::MAX), zone_argument(call, 2, 0)?)?
        }
        true => DataType::DateTime64(3, Default::default()),
        false if call.types.len() > 2 => return Err(call.not_modelled()),
        false => DataType::DateTime(zone_argument(call, 1, 0)?),
    };
    parsing(call, ty, Box::new(read_unambiguous))
}

/// The wall clock, its offset if the text gives one, and the nanoseconds.
type Reading = (i64, Option<i64>, i64);
type Read = dyn Fn(&[u8]) -> Option<Reading> + Send + Sync;

fn parsing(call: &Signature, ty: DataType, read: Box<Read>) -> Result<Kernel> {
    let (or_null, or_zero) = (call.name.ends_with("OrNull"), call.name.ends_with("OrZero"));
    let ticks = ticks_per_second(&ty);
    Kernel::new(if or_null { ty.nullable() } else { ty.clone() }, move |arguments| {
        let zone = zone_of(&ty).expect("a type of time");
        let (mut values, mut nulls) = (Vec::new(), Vec::new());
        for text in arguments.columns[0].strings().iter() {
            let is_blank = text.is_empty() && (or_null || or_zero);
            nulls.push(u8::from(is_blank));
            let reading = if is_blank { Some((0, Some(0), 0)) } else { read(text) };
            let Some((local, offset, nanoseconds)) = reading else {
                return Err(not_modelled!("guessing the form of the time {}", data::text::quote(text)));
            };
            let unix = offset.map_or_else(|| zone.unix(local), |offset| local - offset);
            values.push(unix.wrapping_mul(ticks).wrapping_add(nanoseconds * ticks / 1_000_000_000));
        }
        let values = narrowed(values.into(), &ty)?;
        Ok(if or_null { Column::Nullable { nulls: nulls.into(), values: values.into() } } else { values })
    })
}

/// A Unix timestamp, or ISO 8601 with or without its separators.
fn read_unambiguous(text: &[u8]) -> Option<Reading> {
    let mut reader = Reader(text);
    if matches!(text.len(), 9 | 10) && text.iter().all(u8::is_ascii_digit) {
        return Some((reader.digits(text.len())?, Some(0), 0));
    }
    let is_compact = matches!(text.len(), 8 | 14) && text.iter().all(u8::is_ascii_digit);
    let field =
        |reader: &mut Reader, separators: &[u8]| if is_compact { reader.digits(2) } else { reader.after(separators) };
    let (year, month, day) = (reader.digits(4)?, field(&mut reader, b"-/")?, field(&mut reader, b"-/")?);
    if reader.0.is_empty() {
        return Some((wall_clock([year, month, day, 0, 0, 0])?, None, 0));
    }
    let (hour, minute) = (field(&mut reader, b" T")?, field(&mut reader, b":")?);
    let second = field(&mut reader, b":").unwrap_or(0);
    let mut nanoseconds = 0;
    if reader.skip(b".").is_some() {
        let digits = reader.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        nanoseconds = reader.digits(digits)? * 10i64.pow(9u32.checked_sub(digits as u32)?);
    }
    let offset = match reader.skip(b"Z+-") {
        None => None,
        Some(b'Z') => Some(0),
        Some(sign) => Some(
            (reader.digits(2)? * 3600 + reader.after(b":").or_else(|| reader.digits(2)).unwrap_or(0) * 60)
                * if sign == b'-' { -1 } else { 1 },
        ),
    };
    Some((wall_clock([year, month, day, hour, minute, second]).filter(|_| reader.0.is_empty())?, offset, nanoseconds))
}

/// Seconds since 1970, if there is such a time.
fn wall_clock([year, month, day, hour, minute, second]: [i64; 6]) -> Option<i64> {
    let is_valid = (1970..2262).contains(&year) && (1..=12).contains(&month) && hour < 24 && minute < 60 && second < 60;
    let days = i64::from(CivilDate { year: year as i32, month: month as u8, day: day as u8 }.days());
    (is_valid && i64::from(civil(days).day) == day).then_some(days * DAY + hour * 3600 + minute * 60 + second)
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn skip(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    fn digits(&mut self, count: usize) -> Option<i64> {
        let (digits, rest) =
            self.0.split_at_checked(count).filter(|(digits, _)| digits.iter().all(u8::is_ascii_digit))?;
        self.0 = rest;
        str::from_utf8(digits).ok()?.parse().ok()
    }

    /// Two digits after a separator.
    fn after(&mut self, separators: &[u8]) -> Option<i64> {
        let mut ahead = Reader(self.0);
        ahead.skip(separators)?;
        let value = ahead.digits(2)?;
        *self = ahead;
        Some(value)
    }
}
