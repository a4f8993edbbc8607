//! The parts of a date or a time, and the starts of periods.

use data::{Buffer, Column, DataType, IntervalUnit, Result, Value, bail};

use super::calendar::*;
use super::decimal::scale_of;
use super::kernel::in_layout_of;
use super::resolve::Stretch;
use super::{Function, Kernel, Signature, function, map, numbers_as};
use crate::Monotonicity;

const GROWING_PARTS: &str = "toYear toISOYear toYYYYMM toYYYYMMDD toYYYYMMDDhhmmss toRelativeYearNum toRelativeQuarterNum \
    toRelativeMonthNum toRelativeWeekNum toRelativeDayNum toRelativeHourNum toRelativeMinuteNum toRelativeSecondNum";
const CYCLIC_PARTS: &str = "toQuarter toMonth toISOWeek toDayOfYear toDayOfMonth toHour toMinute toSecond";
const STARTS: &str = "toStartOfYear toStartOfQuarter toStartOfMonth toMonday toStartOfDay toStartOfHour \
    toStartOfFifteenMinutes toStartOfTenMinutes toStartOfFiveMinutes toStartOfMinute timeSlot toLastDayOfMonth";

pub(super) const FUNCTIONS: &[Function] = &[
    function(GROWING_PARTS, 1..=2, part).monotonic(always),
    function(CYCLIC_PARTS, 1..=2, part).monotonic(within_cycle),
    function("toDayOfWeek", 1..=3, day_of_week).monotonic(within_cycle),
    function(STARTS, 1..=2, named_start).monotonic(always),
    function("toStartOfWeek", 1..=3, |call| {
        let clock = week_clock(call)?;
        // Even modes start the week on Sunday.
        let first_day = if call.types.len() > 1 { call.constant_integer(1)? as i64 & 1 } else { 0 };
        of_days(clock, DataType::Date, move |day| day - weekday(day + 1 - first_day))
    })
    .monotonic(always),
    function("toWeek", 1..=3, week).monotonic(within_cycle),
    function("toYearWeek", 1..=3, week).monotonic(always),
    function("toStartOfSecond", 1..=2, |call| {
        call.expect(0, |ty| matches!(ty, DataType::DateTime64(..)))?;
        let (clock, ticks) = (Clock::of(call, 0, 1)?, ticks_per_second(&call.types[0]));
        Kernel::new(rezoned(&clock.ty, clock.zone), move |arguments| {
            Ok(map(&arguments.numbers::<i64>(0)?, |value| value.wrapping_sub(value.rem_euclid(ticks))))
        })
    })
    .monotonic(always),
    function("toMillisecond", 1..=2, |call| {
        call.expect(0, |ty| zone_of(ty).is_some())?;
        let ticks = ticks_per_second(&Clock::of(call, 0, 1)?.ty);
        Kernel::new(DataType::UInt16, move |arguments| {
            Ok(map(&arguments.numbers::<i64>(0)?, |value| (value.rem_euclid(ticks) * 1000 / ticks) as u16))
        })
    })
    .monotonic(always),
    function("toStartOfInterval", 2..=4, |call| {
        let (DataType::Interval(unit), Some(Value::Int(count))) = (&call.types[1], call.constant(1)) else {
            return Err(call.illegal(1));
        };
        if call.types.get(2).is_some_and(DataType::is_temporal) {
            return Err(data::not_modelled!("toStartOfInterval with an origin"));
        }
        if count <= 0 {
            bail!(ARGUMENT_OUT_OF_BOUND, "The interval of toStartOfInterval must be positive");
        }
        start(call, Clock::of(call, 0, 2)?, *unit, i32::try_from(count).map_err(|_| call.not_modelled())?.into())
    })
    .monotonic(always),
    function("dateTrunc", 2..=3, truncate).monotonic(always),
    function("toTimezone", 2..=2, |call| {
        call.expect(0, |ty| zone_of(ty).is_some())?;
        Kernel::relabel(rezoned(&call.types[0], zone_argument(call, 1, 0)?))
    })
    .monotonic(always),
];

fn always(_: &Stretch) -> Option<Monotonicity> {
    Some(Monotonicity::ALWAYS)
}

/// A part that cycles is monotonic while the next larger period stays the same.
fn within_cycle(stretch: &Stretch) -> Option<Monotonicity> {
    // ClickHouse judges by the argument's own zone, even if the call names another.
    let mut clock =
        Clock { ty: stretch.argument.clone(), zone: zone_of(stretch.argument).cloned().unwrap_or_default() };
    // For the day of the week it takes the server's zone, and mistakes any days but a plain Date for seconds.
    if stretch.call.name == "toDayOfWeek" {
        clock.zone = Default::default();
        if !clock.has_time() && stretch.call.arguments[0].ty != DataType::Date {
            clock.ty = DataType::DateTime(Default::default());
        }
    }
    let ends = clock.local(&Column::from_values(&clock.ty, &[stretch.low?.clone(), stretch.high?.clone()])).ok()?;
    let cycle = |local: i64| match (stretch.call.name, local.div_euclid(DAY)) {
        ("toSecond", _) => local.div_euclid(60),
        ("toMinute", _) => local.div_euclid(3600),
        ("toHour", day) => day,
        ("toDayOfWeek", day) => day - weekday(day),
        ("toDayOfMonth", day) => month_number(day),
        ("toISOWeek", day) => iso_year_and_week(day).0,
        (_, day) => civil(day).year.into(),
    };
    (cycle(ends[0]) == cycle(ends[1])).then_some(Monotonicity::HERE)
}

fn of_days(clock: Clock, ty: DataType, apply: impl Fn(i64) -> i64 + Send + Sync + 'static) -> Result<Kernel> {
    // The week of 1970-01-01 began before the first Date.
    let floor =
        if ty == DataType::Date && matches!(clock.ty, DataType::Date | DataType::DateTime(_)) { 0 } else { i64::MIN };
    Kernel::new(ty.clone(), move |arguments| {
        narrowed(for_each_day(&clock.days(&arguments.columns[0])?, &|day| apply(day).max(floor)), &ty)
    })
}

fn digits_of_date(day: i64) -> i64 {
    let date = civil(day);
    i64::from(date.year) * 10_000 + i64::from(date.month) * 100 + i64::from(date.day)
}

/// Which period of that unit each moment is in, as `toRelative…Num` and `dateDiff` count them.
pub fn period_numbers(clock: &Clock, column: &Column, unit: IntervalUnit) -> Result<Buffer<i64>> {
    Ok(match length(unit) {
        Length::Months(months) => for_each_day(&clock.days(column)?, &|day| month_number(day) / months),
        // ClickHouse numbers the days of a DateTime in 16 bits.
        Length::Days(1) if matches!(clock.ty, DataType::DateTime(_)) => {
            clock.days(column)?.iter().map(|day| day & 0xFFFF).collect()
        }
        Length::Days(1) => clock.days(column)?,
        Length::Days(_) => for_each_day(&clock.days(column)?, &|day| (day + 7 - weekday(day)) / 7),

        Length::Seconds(3600) => {
            // ClickHouse lines hours up by the zone's offset in 1970, which it subtracts.
            let offset = clock.zone.offset(0);
            floor_divide(&clock.unix(column)?.iter().map(|unix| unix - offset).collect::<Vec<_>>(), 3600)
        }
        Length::Seconds(seconds) => floor_divide(&clock.unix(column)?, seconds),
        Length::Fraction(places) => match scale_of(&clock.ty) {
            Some(scale) if scale > places => {
                numbers_as::<i64>(column)?.iter().map(|ticks| ticks / 10i64.pow(scale - places)).collect()
            }
            Some(scale) => {
                numbers_as::<i64>(column)?.iter().map(|ticks| ticks.wrapping_mul(10i64.pow(places - scale))).collect()
            }
            None => clock.unix(column)?.iter().map(|seconds| seconds.wrapping_mul(10i64.pow(places))).collect(),
        },
    })
}

fn part(call: &Signature) -> Result<Kernel> {
    use DataType::{UInt8, UInt16, UInt32, UInt64};
    let clock = Clock::of(call, 0, 1)?;
    if let Some(unit) = call.name.strip_prefix("toRelative").and_then(|rest| unit_named(rest.trim_end_matches("Num"))) {
        let ty = if unit == IntervalUnit::Year { UInt16 } else { UInt32 };
        let (first, mask) =
            (i64::from(unit == IntervalUnit::Month), if unit >= IntervalUnit::Day { 0xFFFF } else { -1 });
        return Kernel::new(ty.clone(), move |arguments| {
            let column = &arguments.columns[0];
            if matches!(unit, IntervalUnit::Hour | IntervalUnit::Minute) {
                let uneven = |(&unix, local): (&i64, &i64)| unix < 0 || (local - unix) % 3600 != 0;
                if clock.unix(column)?.iter().zip(clock.local(column)?.iter()).any(uneven) {
                    return Err(data::not_modelled!("numbering hours or minutes before 1970, or at an uneven offset"));
                }
                let periods = floor_divide(&clock.unix(column)?, if unit == IntervalUnit::Hour { 3600 } else { 60 });
                return in_layout_of(&Column::I64(periods), &ty);
            }
            in_layout_of(&map(&period_numbers(&clock, column, unit)?, |number| (number + first) & mask), &ty)
        });
    }
    let (ty, of_day): (DataType, fn(i64) -> i64) = match call.name {
        "toYear" => (UInt16, |day| civil(day).year.into()),
        "toISOYear" => (UInt16, |day| iso_year_and_week(day).0),
        "toISOWeek" => (UInt8, |day| iso_year_and_week(day).1),
        "toQuarter" => (UInt8, |day| month_number(day) % 12 / 3 + 1),
        "toMonth" => (UInt8, |day| civil(day).month.into()),
        "toDayOfYear" => (UInt16, day_of_year),
        "toDayOfMonth" => (UInt8, |day| civil(day).day.into()),
        "toYYYYMM" => (UInt32, |day| digits_of_date(day) / 100),
        "toYYYYMMDD" => (UInt32, digits_of_date),
        "toYYYYMMDDhhmmss" => {
            return Kernel::new(UInt64, move |arguments| {
                Ok(map(&clock.local(&arguments.columns[0])?, |local| {
                    let time = local.rem_euclid(DAY);
                    (digits_of_date(local.div_euclid(DAY)) * 1_000_000
                        + time / 3600 * 10_000
                        + time / 60 % 60 * 100
                        + time % 60) as u64
                }))
            });
        }
        name => {
            call.expect(0, |ty| zone_of(ty).is_some())?;
            return Kernel::new(UInt8, move |arguments| {
                let local = clock.local(&arguments.columns[0])?;
                Ok(match name {
                    "toHour" => map(&local, |local| (local.rem_euclid(DAY) as u32 / 3600) as u8),
                    "toMinute" => map(&local, |local| (local.rem_euclid(3600) as u32 / 60) as u8),
                    _ => map(&local, |local| local.rem_euclid(60) as u8),
                })
            });
        }
    };
    of_days(clock, ty, of_day)
}

fn week_clock(call: &Signature) -> Result<Clock> {
    if call.types[0].is_string() { Err(call.not_modelled()) } else { Clock::of(call, 0, 2) }
}

/// MySQL's modes: odd ones start the week on Monday, and 2, 3, 6 and 7 have no week 0, as `toYearWeek` never has.
fn week(call: &Signature) -> Result<Kernel> {
    let (clock, with_year) = (week_clock(call)?, call.name == "toYearWeek");
    let mode = if call.types.len() > 1 { call.constant_integer(1)? as i64 } else { 0 };
    if !(0..8).contains(&mode) || clock.ty == DataType::Date32 {
        return Err(call.not_modelled());
    }
    // Week 1 holds 4 January, or else is the first whole week, which holds the 7th.
    let anchor = if matches!(mode, 1 | 3 | 4 | 6) { 3 } else { 6 };
    let first_week = move |year: i64| {
        let day = first_of_month(year * 12) + anchor;
        day - weekday(day + 1 - (mode & 1))
    };
    of_days(clock, if with_year { DataType::UInt32 } else { DataType::UInt8 }, move |day| {
        let mut year = i64::from(civil(day).year);
        if with_year || mode & 2 != 0 {
            year += i64::from(day >= first_week(year + 1)) - i64::from(day < first_week(year));
        }
        (day - first_week(year)).div_euclid(7) + 1 + if with_year { year * 100 } else { 0 }
    })
}

fn day_of_week(call: &Signature) -> Result<Kernel> {
    // Modes 0 and 1 start on Monday, 2 and 3 on Sunday; 0 and 3 count from 1.
    let mode = if call.types.len() > 1 { call.constant_integer(1)? as i64 & 3 } else { 0 };
    of_days(week_clock(call)?, DataType::UInt8, move |day| weekday(day + mode / 2) + i64::from(mode % 3 == 0))
}

fn named_start(call: &Signature) -> Result<Kernel> {
    let clock = Clock::of(call, 0, 1)?;
    let (unit, count) = match call.name.trim_start_matches("toStartOf") {
        "toLastDayOfMonth" if !clock.has_time() && call.types.len() > 1 => return Err(call.illegal(1)),
        "toLastDayOfMonth" => return of_days(clock, DataType::Date, |day| first_of_month(month_number(day) + 1) - 1),
        "toMonday" => (IntervalUnit::Week, 1),
        "timeSlot" if clock.zone.is_utc() => (IntervalUnit::Minute, 30),
        "timeSlot" => return Err(call.not_modelled()),
        "FifteenMinutes" => (IntervalUnit::Minute, 15),
        "TenMinutes" => (IntervalUnit::Minute, 10),
        "FiveMinutes" => (IntervalUnit::Minute, 5),
        unit => (unit_named(unit).expect("each function names a unit"), 1),
    };

    start(call, clock, unit, count)
}

fn truncate(call: &Signature) -> Result<Kernel> {
    let name = call.constant_text(0)?;
    let Some(unit) = unit_named(&name) else { bail!(BAD_ARGUMENTS, "dateTrunc has no unit {name}") };
    let clock = Clock::of(call, 1, 2)?;
    let ty = match (&clock.ty, length(unit)) {
        (DataType::Date | DataType::DateTime(_), _) | (_, Length::Fraction(_)) => None,
        _ if unit > IntervalUnit::Day => Some(DataType::Date32),
        _ => Some(DataType::DateTime64(0, clock.zone.clone())),
    };
    call.composed(|arguments| {
        let interval = crate::Bound::constant(DataType::Interval(unit), Value::Int(1));
        let start = call.call(
            "toStartOfInterval",
            &[&arguments[1], &interval].into_iter().chain(arguments.get(2)).collect::<Vec<_>>(),
        )?;
        match &ty {
            Some(ty) => start.cast(ty),
            None => Ok(start),
        }
    })
}

/// The start of the period of `count` units.
fn start(call: &Signature, clock: Clock, unit: IntervalUnit, count: i64) -> Result<Kernel> {
    if unit > IntervalUnit::Day && !clock.has_time() && call.types.last().is_some_and(DataType::is_string) {
        return Err(call.not_modelled());
    }
    let floor = |value: i64, step: i64| value - value.rem_euclid(step);
    let step = match length(unit) {
        Length::Months(12) => {
            return of_days(clock, DataType::Date, move |day| first_of_month(floor(month_number(day), 12 * count)));
        }
        // Months are counted from 1900, and weeks from the first Monday of 1970.
        Length::Months(months) => {
            let first = 1900 * 12;
            return of_days(clock, DataType::Date, move |day| {
                first_of_month(first + floor(month_number(day) - first, months * count))
            });
        }
        Length::Days(7) if count == 1 => {
            return of_days(clock, DataType::Date, |day| day - weekday(day));
        }
        Length::Days(7) => {
            return of_days(
                clock,
                DataType::Date,
                move |day| if day < 4 { i64::MAX } else { 4 + floor(day - 4, 7 * count) },
            );
        }
        Length::Days(_) => DAY * count,
        _ if !clock.has_time() => return Err(call.illegal(0)),
        // ClickHouse counts uneven seconds from midnight in some zones and from 1970 in others.
        Length::Seconds(1) if 60 % count != 0 && count % 60 != 0 && !clock.zone.is_utc() => {
            return Err(call.not_modelled());
        }
        Length::Seconds(seconds) => seconds * count,
        Length::Fraction(places) => {
            let Some(scale) = scale_of(&clock.ty) else { return Err(call.illegal(0)) };
            if scale != places {
                return Err(call.not_modelled());
            }
            let ty = rezoned(&clock.ty, clock.zone);
            return Kernel::new(ty, move |arguments| {
                Ok(map(&arguments.numbers::<i64>(0)?, |ticks| ticks.wrapping_sub(ticks.rem_euclid(count))))
            });
        }
    };
    let ty = DataType::DateTime(clock.zone.clone());
    Kernel::new(ty.clone(), move |arguments| {
        let column = &arguments.columns[0];
        let floored =
            |values: &[i64]| floor_divide(values, step).iter().map(|periods| periods * step).collect::<Buffer<i64>>();
        let starts = match unit {
            IntervalUnit::Day => for_each_day(&clock.days(column)?, &|day| clock.zone.start(floor(day * DAY, step))),
            IntervalUnit::Hour if count == 1 => {
                let (unix, local) = (clock.unix(column)?, clock.local(column)?);
                let hours = floor_divide(&local, 3600);
                unix.iter()
                    .zip(local.iter())
                    .zip(hours.iter())
                    .map(|((unix, local), hour)| unix - local + hour * 3600)
                    .collect()
            }
            // Longer periods of hours begin again at each midnight.
            IntervalUnit::Hour => {
                let start = |local: &i64| clock.zone.start(local - local.rem_euclid(DAY) % step);
                clock.local(column)?.iter().map(start).collect()
            }
            _ => floored(&clock.unix(column)?),
        };
        narrowed(starts, &ty)
    })
}
