//! Time zones and the calendar.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::integers::extent;
use crate::{Buffer, Result, bail, not_modelled};

pub const SECONDS_PER_DAY: i64 = 86_400;
/// The days that ClickHouse's calendar covers, 1900 to 2299, which is the range of Date32 and DateTime64.
pub const CALENDAR_DAYS: Range<i64> = -25_567..120_530;

/// The default is the server's zone, UTC, which a type's name does not mention.
#[derive(Clone, Debug, Default)]
pub struct Zone {
    name: Option<Arc<str>>,
    /// `None` for UTC.
    rules: Option<Arc<Rules>>,
}

/// The calendar is cut into stretches of about a year, whose offsets are looked up when first needed.
struct Rules {
    zone: TimeZone,
    stretches: Vec<OnceLock<Stretch>>,
}

const STRETCH_BITS: u32 = 25;
const FIRST_SECOND: i64 = CALENDAR_DAYS.start * SECONDS_PER_DAY;
const LAST_SECOND: i64 = CALENDAR_DAYS.end * SECONDS_PER_DAY;

struct Stretch {
    first_offset: i64,
    /// When the clocks change, and by how much.
    changes: Vec<(i64, i64)>,
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Rules")
    }
}

impl Zone {
    pub fn named(name: &str) -> Result<Zone> {
        let rules = match name {
            "" => return Ok(Zone::default()),
            "UTC" => None,
            _ if name.starts_with("Fixed/") => return Err(not_modelled!("the time zone {name}")),
            _ => match TimeZone::get(name) {
                // jiff ignores case and ClickHouse does not.
                Ok(rules) if rules.iana_name() == Some(name) => Some(Arc::new(Rules::new(rules))),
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

    /// Local seconds, which count from midnight of 1970-01-01 on the zone's wall clock.
    #[inline]
    pub fn local(&self, unix: i64) -> i64 {
        unix.wrapping_add(self.offset(unix))
    }

    /// A time that the clock skips or shows twice means the earlier of its two readings, as in ClickHouse.
    #[inline]
    pub fn unix(&self, local: i64) -> i64 {
        let before = self.offset(local.saturating_sub(SECONDS_PER_DAY));
        local.wrapping_sub(self.offset(local.wrapping_sub(before)))
    }

    /// When a period begins on the wall clock. If the clocks skipped that time, it is when they changed.
    pub fn start(&self, local: i64) -> i64 {
        let unix = self.unix(local);
        unix.wrapping_add(local.wrapping_sub(self.local(unix)))
    }

    /// Seconds east of UTC.
    #[inline]
    pub fn offset(&self, unix: i64) -> i64 {
        self.rules.as_ref().map_or(0, |rules| rules.offset(unix))
    }

    /// [`local`](Self::local) of each. A few vectorised passes do it where the times are no more than years apart.
    #[inline(never)]
    pub fn all_local(&self, unix: &Buffer<i64>) -> Buffer<i64> {
        let Some(rules) = self.rules.as_ref().filter(|_| !unix.is_empty()) else { return unix.clone() };
        let (least, greatest) = extent(unix);
        if least < FIRST_SECOND || greatest > LAST_SECOND || greatest - least > 2 << STRETCH_BITS {
            return unix.iter().map(|&unix| self.local(unix)).collect();
        }
        let first_offset = rules.offset(least);
        let mut local = Vec::from_iter(unix.iter().map(|unix| unix + first_offset));
        let changes = (stretch_of(least)..=stretch_of(greatest)).flat_map(|number| &rules.stretch(number).changes);
        for &(at, step) in changes.filter(|&&(at, _)| least < at && at <= greatest) {
            local.iter_mut().zip(unix.iter()).for_each(|(local, &unix)| *local += if unix >= at { step } else { 0 });
        }
        local.into()
    }

    /// [`unix`](Self::unix) of each.
    #[inline(never)]
    pub fn all_unix(&self, local: &Buffer<i64>) -> Buffer<i64> {
        let less_offsets_at = |moments: Buffer<i64>| {
            let shifted = self.all_local(&moments);
            let offsets = shifted.iter().zip(moments.iter()).map(|(shifted, moment)| shifted.wrapping_sub(*moment));
            local.iter().zip(offsets).map(|(local, offset)| local.wrapping_sub(offset)).collect()
        };
        less_offsets_at(less_offsets_at(local.iter().map(|local| local.saturating_sub(SECONDS_PER_DAY)).collect()))
    }
}

fn stretch_of(unix: i64) -> usize {
    ((unix - FIRST_SECOND) >> STRETCH_BITS) as usize
}

impl Rules {
    fn new(zone: TimeZone) -> Rules {
        Rules { zone, stretches: (0..=stretch_of(LAST_SECOND)).map(|_| OnceLock::new()).collect() }
    }

    #[inline(never)]
    fn offset(&self, unix: i64) -> i64 {
        let unix = unix.clamp(FIRST_SECOND, LAST_SECOND);
        let Stretch { first_offset, changes } = self.stretch(stretch_of(unix));
        changes.iter().fold(*first_offset, |offset, &(at, step)| offset + (step & -i64::from(unix >= at)))
    }

    #[inline]
    fn stretch(&self, number: usize) -> &Stretch {
        self.stretches[number].get_or_init(|| {
            let start = FIRST_SECOND + ((number as i64) << STRETCH_BITS);
            let before = Timestamp::from_second(start - 1).unwrap_or_default();
            let first_offset = self.zone.to_offset(before).seconds().into();
            let (mut changes, mut offset) = (Vec::new(), first_offset);
            for change in self.zone.following(before) {
                let (at, next) = (change.timestamp().as_second(), i64::from(change.offset().seconds()));
                if stretch_of(at) > number {
                    break;
                }
                changes.push((at, next - std::mem::replace(&mut offset, next)));
            }
            Stretch { first_offset, changes }
        })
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
