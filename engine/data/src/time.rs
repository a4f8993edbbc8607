//! Time zones and the calendar.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Result, bail, not_modelled};

pub const SECONDS_PER_DAY: i64 = 86_400;
/// The days that ClickHouse's calendar covers, 1900 to 2299, which is the range of Date32 and DateTime64.
pub const CALENDAR_DAYS: Range<i64> = -25_567..120_530;

/// The default is the server's zone, UTC, which a type's name does not mention.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    name: Option<Arc<str>>,
    /// `None` for UTC.
    rules: Option<TimeZone>,
}

impl Zone {
    pub fn named(name: &str) -> Result<Zone> {
        let rules = match name {
            "" => return Ok(Zone::default()),
            "UTC" => None,
            _ if name.starts_with("Fixed/") => return Err(not_modelled!("the time zone {name}")),
            _ => match TimeZone::get(name) {
                // jiff ignores case and ClickHouse does not.
                Ok(rules) if rules.iana_name() == Some(name) => Some(rules),
                _ => bail!(BAD_ARGUMENTS, "Cannot load time zone {name}"),
            },
        };
        Ok(Zone { name: Some(name.into()), rules })
    }

    /// `None` for the server's zone.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Whether local seconds are simply Unix time.
    pub fn is_utc(&self) -> bool {
        self.rules.is_none()
    }

    /// Converts in bulk: it remembers the offset until the next transition.
    pub fn converter(&self) -> Converter {
        let span = if self.is_utc() { i64::MIN..i64::MAX } else { 0..0 };
        Converter { rules: self.rules.clone(), current: Period { span, offset: 0 }, seen: Vec::new() }
    }
}

/// Between Unix time and local seconds, which count from midnight of 1970-01-01 on the zone's wall clock.
pub struct Converter {
    rules: Option<TimeZone>,
    current: Period,
    /// In order of time.
    seen: Vec<Period>,
}

/// The time between two transitions.
#[derive(Clone)]
struct Period {
    span: Range<i64>,
    offset: i64,
}

impl Converter {
    #[inline]
    pub fn local(&mut self, unix: i64) -> i64 {
        unix.wrapping_add(self.offset(unix))
    }

    /// A time that the clock skips or shows twice means the earlier of its two readings, as in ClickHouse.
    #[inline]
    pub fn unix(&mut self, local: i64) -> i64 {
        if self.rules.is_none() {
            return local;
        }
        let before = self.offset(local.saturating_sub(SECONDS_PER_DAY));
        let guess = local.wrapping_sub(before);
        local.wrapping_sub(self.offset(guess))
    }

    /// Seconds east of UTC.
    #[inline]
    pub fn offset(&mut self, unix: i64) -> i64 {
        if !self.current.span.contains(&unix) {
            self.enter_period(unix);
        }
        self.current.offset
    }

    fn enter_period(&mut self, unix: i64) {
        let Some(rules) = &self.rules else { return };
        let unix = unix.clamp(CALENDAR_DAYS.start * SECONDS_PER_DAY, CALENDAR_DAYS.end * SECONDS_PER_DAY);
        let position = self.seen.partition_point(|period| period.span.end <= unix);
        if !self.seen.get(position).is_some_and(|period| period.span.contains(&unix)) {
            let at = |second| Timestamp::from_second(second).unwrap_or_default();
            let start = rules.preceding(at(unix + 1)).next().map_or(i64::MIN, |change| change.timestamp().as_second());
            let end = rules.following(at(unix)).next().map_or(i64::MAX, |change| change.timestamp().as_second());
            self.seen.insert(position, Period { span: start..end, offset: rules.to_offset(at(unix)).seconds().into() });
        }
        self.current = self.seen[position].clone();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CivilDate {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

/// The arithmetic counts years from March, so that a leap day ends its year, and from a year this far before
/// year 0, so that it is unsigned.
const YEARS_BEFORE_ZERO: i32 = 40_000;
const DAYS_BEFORE_EPOCH: i32 = 719_468 + YEARS_BEFORE_ZERO / 400 * 146_097;

impl CivilDate {
    #[inline]
    pub fn from_days(days: i32) -> Self {
        let quarter_days = 4 * (days.clamp(-DAYS_BEFORE_EPOCH, 1 << 29) + DAYS_BEFORE_EPOCH) as u32 + 3;
        let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
        let (year, day_of_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
        let month = (5 * day_of_year + 2) / 153;
        let day = day_of_year - (153 * month + 2) / 5 + 1;
        let (year, month) = if month < 10 { (year, month + 3) } else { (year + 1, month - 9) };
        Self { year: year as i32 - YEARS_BEFORE_ZERO, month: month as u8, day: day as u8 }
    }

    /// Days since 1970-01-01. A day past the month's end runs into the next month.
    #[inline]
    pub fn days(self) -> i32 {
        let year = self.year.clamp(1 - YEARS_BEFORE_ZERO, 1 << 20) + YEARS_BEFORE_ZERO - i32::from(self.month < 3);
        let month = (i32::from(self.month) + 9) % 12;
        let day_of_year = (153 * month + 2) / 5 + i32::from(self.day) - 1;
        year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - DAYS_BEFORE_EPOCH
    }
}
