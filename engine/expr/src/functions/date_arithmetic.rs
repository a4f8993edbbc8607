//! Moving dates and times by intervals, the distance between them, and Unix timestamps.

use data::cast::{Mode, cast};
use data::{Buffer, Column, DataType, IntervalUnit, Result, bail};

use super::calendar::*;
use super::date_parts::period_numbers;
use super::decimal::scale_of;
use super::kernel::in_layout_of;
use super::{Function, Kernel, Signature, function, map, numbers_as, zip};
use crate::evaluate::is_condition;
use crate::{Bound, Monotonicity};

const SHIFTS: &str = "addNanoseconds addMicroseconds addMilliseconds addSeconds addMinutes addHours addDays addWeeks \
    addMonths addQuarters addYears subtractNanoseconds subtractMicroseconds subtractMilliseconds subtractSeconds \
    subtractMinutes subtractHours subtractDays subtractWeeks subtractMonths subtractQuarters subtractYears";

pub(super) const FUNCTIONS: &[Function] = &[
    function(SHIFTS, 2..=3, |call| {
        call.expect(0, |ty| ty.is_temporal() || *ty == DataType::String)?;
        call.expect(1, is_condition)?;
        let unit = call.name.trim_start_matches("add").trim_start_matches("subtract").trim_end_matches('s');
        shift(call, 0, unit_named(unit).expect("each function names a unit"), call.name.starts_with("subtract"))
    }),
    function("addDate subDate", 2..=2, |call| {
        call.expect(0, |ty| ty.is_temporal() || *ty == DataType::String)?;
        let DataType::Interval(unit) = call.types[1] else { return Err(call.illegal(1)) };
        shift(call, 0, unit, call.name == "subDate")
    }),
    function("dateDiff", 3..=4, difference),
    function(
        "toUnixTimestamp64Second toUnixTimestamp64Milli toUnixTimestamp64Micro toUnixTimestamp64Nano",
        1..=1,
        |call| {
            call.expect(0, |ty| matches!(ty, DataType::DateTime64(..)))?;
            let (from, to) = (ticks_per_second(&call.types[0]), 10i64.pow(places_named(call.name).into()));
            Kernel::new(DataType::Int64, move |arguments| {
                let ticks = arguments.numbers::<i64>(0)?;
                match (from / to, to / from) {
                    (1, _) => Ok(Column::I64(ticks)),
                    (0, factor) => super::decimal::rescale(&arguments.columns[0], factor.ilog10(), 8),
                    (divisor, _) => Ok(map(&ticks, |ticks| ticks / divisor)),
                }
            })
        },
    )
    .monotonic(|_| Some(Monotonicity::ALWAYS)),
    function(
        "fromUnixTimestamp64Second fromUnixTimestamp64Milli fromUnixTimestamp64Micro fromUnixTimestamp64Nano",
        1..=2,
        |call| {
            call.expect(0, DataType::is_integer)?;
            let ty = DataType::DateTime64(places_named(call.name), zone_argument(call, 1, 0)?);
            Kernel::new(ty, |arguments| arguments.numbers(0).map(Column::I64))
        },
    ),
];

fn places_named(name: &str) -> u8 {
    [("Milli", 3), ("Micro", 6), ("Nano", 9)]
        .into_iter()
        .find(|(suffix, _)| name.ends_with(suffix))
        .map_or(0, |(_, places)| places)
}

/// Moves the argument at `side` by the other's number of units.
pub fn shift(call: &Signature, side: usize, unit: IntervalUnit, backwards: bool) -> Result<Kernel> {
    use DataType::*;
    let from = call.types[side].clone();
    if call.types.len() > 2 && zone_of(&from).is_none() {
        return Err(call.not_modelled());
    }
    if from == String {
        return call.composed(|arguments| {
            let scale =
                Bound::constant(UInt8, (if let Length::Fraction(places) = length(unit) { places } else { 3 }).into());
            let moment = call.call("parseDateTime64BestEffort", &[&arguments[side], &scale])?;
            let interval = arguments[1 - side].clone().cast(&Interval(unit))?;
            call.call(if backwards { "minus" } else { "plus" }, &[&moment, &interval])
        });
    }
    let zone = zone_argument(call, 2, side)?;
    let ty = match (&from, length(unit)) {
        (Date | Date32, Length::Fraction(_)) => return Err(call.illegal(side)),
        (_, Length::Fraction(places)) => DateTime64(scale_of(&from).unwrap_or(0).max(places) as u8, zone.clone()),
        (Date, Length::Seconds(_)) => DateTime(zone.clone()),
        (Date32, Length::Seconds(_)) => DateTime64(3, zone.clone()),
        _ => rezoned(&from, zone.clone()),
    };
    let (clock, ticks) = (Clock { ty: ty.clone(), zone }, ticks_per_second(&ty));
    Kernel::new(ty.clone(), move |arguments| {
        let moments = cast(&arguments.columns[side], &from, &ty, Mode::Plain)?;
        let counts = whole_counts(&arguments.columns[1 - side])?;
        let raw = numbers_as::<i64>(&moments)?;
        let sign = if backwards { -1 } else { 1 };
        let by = |step: i64| zip(&raw, &counts, |moment, count| moment.wrapping_add(count.wrapping_mul(sign * step)));
        let moved = match length(unit) {
            Length::Fraction(places) => by(ticks / 10i64.pow(places)),
            Length::Seconds(seconds) => by(seconds * ticks),
            Length::Days(days) if !clock.has_time() => by(days),
            // Days and months keep the time on the wall clock.
            length => {
                let moved_day = |day: i64, count: i64| {
                    let count = count.clamp(-1_000_000, 1_000_000) * sign;
                    match length {
                        Length::Months(months) => add_months(day, count * months),
                        Length::Days(days) => day + count * days,
                        _ => unreachable!("shorter units are added as ticks"),
                    }
                };
                let local = clock.local(&moments)?;
                let days = floor_divide(&local, DAY);
                let steps = match *counts {
                    [count] => Column::I64(for_each_day(&days, &|day| moved_day(day, count) - day)),
                    _ => zip(&days, &counts, |day, count| moved_day(day, count) - day),
                };
                let local = zip(&local, steps.numbers::<i64>(), |local, days| local + days * DAY);
                let local = local.numbers::<i64>();
                within_calendar(local, DAY)?;
                if !clock.has_time() {
                    return narrowed(floor_divide(local, DAY), &ty);
                }
                let unix = clock.zone.all_unix(local);
                if ticks == 1 {
                    return narrowed(unix, &ty);
                }
                let moved = zip(&unix, &raw, |unix, raw| unix.wrapping_mul(ticks).wrapping_add(raw.rem_euclid(ticks)));
                return narrowed(moved.numbers().clone(), &ty);
            }
        };
        if ty == Date32 {
            within_calendar(moved.numbers(), 1)?;
        }
        in_layout_of(&moved, &ty)
    })
}

fn whole_counts(column: &Column) -> Result<Buffer<i64>> {
    let is_vast = match column {
        Column::U64(counts) => counts.iter().any(|count| count >> 63 != 0),
        Column::F32(_) | Column::F64(_) => !numbers_as::<f64>(column)?.iter().all(|count| count.abs() < 9e18),
        _ => false,
    };
    if is_vast {
        Err(data::not_modelled!("moving a date by a number that Int64 cannot hold"))
    } else {
        numbers_as(column)
    }
}

/// A day that the new month lacks becomes its last.
fn add_months(day: i64, months: i64) -> i64 {
    let month = month_number(day) + months;
    (first_of_month(month) + i64::from(civil(day).day) - 1).min(first_of_month(month + 1) - 1)
}

/// The number of the unit's boundaries between two moments.
fn difference(call: &Signature) -> Result<Kernel> {
    let name = call.constant_text(0)?.to_lowercase();
    let full_name = match name.as_str() {
        "yy" | "yyyy" => "year",
        "qq" | "q" => "quarter",
        "mm" | "m" => "month",
        "wk" | "ww" => "week",
        "dd" | "d" => "day",
        "hh" | "h" => "hour",
        "mi" | "n" => "minute",
        "ss" | "s" => "second",
        "ms" => "millisecond",
        "us" | "u" => "microsecond",
        "ns" => "nanosecond",
        other => other.strip_suffix('s').unwrap_or(other),
    };
    let clocks = [Clock::of(call, 1, 3)?, Clock::of(call, 2, 3)?];
    let Some(unit) = unit_named(full_name) else { bail!(BAD_ARGUMENTS, "dateDiff has no unit {name}") };
    Kernel::new(DataType::Int64, move |arguments| {
        let periods = |side: usize| period_numbers(&clocks[side], &arguments.columns[side + 1], unit);
        Ok(zip(&periods(1)?, &periods(0)?, i64::wrapping_sub))
    })
}
