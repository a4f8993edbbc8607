//! What the functions of dates share: zones, wall-clock time, and the calendar's units.

pub use data::integers::floor_divide;
use data::integers::{extent, look_up};
use data::time::{CALENDAR_DAYS, CivilDate, Zone};
use data::{Buffer, Column, DataType, IntervalUnit, Result, not_modelled};

use super::decimal::scale_of;
use super::kernel::in_layout_of;
use super::{Signature, numbers_as};
use crate::types::{INTERVAL_UNITS, named_zone};

pub const DAY: i64 = data::time::SECONDS_PER_DAY;

pub fn zone_of(ty: &DataType) -> Option<&Zone> {
    match ty {
        DataType::DateTime(zone) | DataType::DateTime64(_, zone) => Some(zone),
        _ => None,
    }
}

pub fn rezoned(ty: &DataType, zone: Zone) -> DataType {
    match ty {
        DataType::DateTime(_) => DataType::DateTime(zone),
        DataType::DateTime64(scale, _) => DataType::DateTime64(*scale, zone),
        other => other.clone(),
    }
}

/// The zone that the argument at `position` names or, without one, the zone of the argument at `moment`.
pub fn zone_argument(call: &Signature, position: usize, moment: usize) -> Result<Zone> {
    if position < call.types.len() {
        return named_zone(&call.constant_bytes(position)?);
    }
    Ok(call.types.get(moment).and_then(|ty| zone_of(ty.base())).cloned().unwrap_or_default())
}

pub fn ticks_per_second(ty: &DataType) -> i64 {
    10i64.pow(scale_of(ty).unwrap_or(0))
}

/// Reads a column of dates or times in one zone.
#[derive(Clone)]
pub struct Clock {
    pub ty: DataType,
    pub zone: Zone,
}

impl Clock {
    /// For the argument at `moment`, in the zone that the argument at `zone` names, if given.
    pub fn of(call: &Signature, moment: usize, zone: usize) -> Result<Clock> {
        call.expect(moment, DataType::is_temporal)?;
        Ok(Clock { ty: call.types[moment].clone(), zone: zone_argument(call, zone, moment)? })
    }

    pub fn has_time(&self) -> bool {
        zone_of(&self.ty).is_some()
    }

    /// Unix time in whole seconds. A date is its midnight.
    pub fn unix(&self, column: &Column) -> Result<Buffer<i64>> {
        if !self.has_time() {
            let midnights = for_each_day(&self.days(column)?, &|day| self.zone.start(day * DAY));
            if self.ty == DataType::Date {
                narrowed(midnights.clone(), &DataType::DateTime(Zone::default()))?;
            }
            return Ok(midnights);
        }
        let ticks = numbers_as::<i64>(column)?;
        if matches!(self.ty, DataType::DateTime(_)) {
            return Ok(ticks);
        }
        let seconds = floor_divide(&ticks, ticks_per_second(&self.ty));
        within_calendar(&seconds, DAY)?;
        Ok(seconds)
    }

    /// Seconds on the wall clock.
    pub fn local(&self, column: &Column) -> Result<Buffer<i64>> {
        if !self.has_time() {
            return Ok(self.days(column)?.iter().map(|day| day * DAY).collect());
        }
        Ok(self.zone.all_local(&self.unix(column)?))
    }

    pub fn days(&self, column: &Column) -> Result<Buffer<i64>> {
        if self.has_time() {
            return Ok(floor_divide(&self.local(column)?, DAY));
        }
        let days = numbers_as(column)?;
        within_calendar(&days, 1)?;
        Ok(days)
    }
}

pub fn within_calendar(values: &[i64], per_day: i64) -> Result<()> {
    let (least, most) = extent(values);
    match [least, most].iter().all(|end| CALENDAR_DAYS.contains(&end.div_euclid(per_day))) {
        true => Ok(()),
        false => Err(not_modelled!("the calendar before 1900 or after 2299")),
    }
}

/// Days or seconds as a column of `ty`. What ClickHouse gives beyond the type's range varies from one function to
/// the next, so it is refused.
pub fn narrowed(values: Buffer<i64>, ty: &DataType) -> Result<Column> {
    let (least, most) = extent(&values);
    let limit = match ty {
        DataType::Date => 0xFFFF,
        DataType::DateTime(_) => 0xFFFF_FFFF,
        _ => return in_layout_of(&Column::I64(values), ty),
    };
    if least < 0 || most > limit {
        return Err(not_modelled!("a result beyond the range of {ty}"));
    }
    in_layout_of(&Column::I64(values), ty)
}

/// A function of each day. A block spans few days, so it is worked out once for each of them.
pub fn for_each_day(days: &[i64], apply: &dyn Fn(i64) -> i64) -> Buffer<i64> {
    let (first, last) = extent(days);
    if last - first >= days.len() as i64 {
        return days.iter().map(|&day| apply(day)).collect();
    }
    look_up(&Vec::from_iter((first..=last).map(apply)), first, days)
}

pub fn civil(day: i64) -> CivilDate {
    CivilDate::from_days(day as i32)
}

/// Months since January of year 0.
pub fn month_number(day: i64) -> i64 {
    let date = civil(day);
    i64::from(date.year) * 12 + i64::from(date.month) - 1
}

pub fn first_of_month(month_number: i64) -> i64 {
    CivilDate { year: month_number.div_euclid(12) as i32, month: month_number.rem_euclid(12) as u8 + 1, day: 1 }
        .days()
        .into()
}

/// Monday is 0.
pub fn weekday(day: i64) -> i64 {
    (day + 3).rem_euclid(7)
}

/// ClickHouse counts from the next day, which the calendar's last does not have.
pub fn day_of_year(day: i64) -> i64 {
    day - first_of_month(month_number(day) / 12 * 12) + i64::from(day != CALENDAR_DAYS.end - 1)
}

/// An ISO week belongs to the year of its Thursday.
pub fn iso_year_and_week(day: i64) -> (i64, i64) {
    let thursday = day - weekday(day) + 3;
    (civil(thursday).year.into(), (day_of_year(thursday) + 6) / 7)
}

#[derive(Clone, Copy)]
pub enum Length {
    /// A second to this many decimal places.
    Fraction(u32),
    Seconds(i64),
    Days(i64),
    Months(i64),
}

pub fn length(unit: IntervalUnit) -> Length {
    match unit {
        IntervalUnit::Nanosecond => Length::Fraction(9),
        IntervalUnit::Microsecond => Length::Fraction(6),
        IntervalUnit::Millisecond => Length::Fraction(3),
        IntervalUnit::Second => Length::Seconds(1),
        IntervalUnit::Minute => Length::Seconds(60),
        IntervalUnit::Hour => Length::Seconds(3600),
        IntervalUnit::Day => Length::Days(1),
        IntervalUnit::Week => Length::Days(7),
        IntervalUnit::Month => Length::Months(1),
        IntervalUnit::Quarter => Length::Months(3),
        IntervalUnit::Year => Length::Months(12),
    }
}

/// By its name in the singular, in any case.
pub fn unit_named(name: &str) -> Option<IntervalUnit> {
    INTERVAL_UNITS.into_iter().find(|unit| format!("{unit:?}").eq_ignore_ascii_case(name))
}
