//! `age`: the whole units between two moments, where `dateDiff` counts boundaries.

use data::{DataType, IntervalUnit, Result};

use super::calendar::*;
use super::date_parts::period_numbers;
use super::{Arguments, Function, Kernel, at, function};

pub(super) const FUNCTIONS: &[Function] = &[function("age", 3..=4, |call| {
    let unit = unit_named(call.constant_text(0)?.trim_end_matches('s'))
        .filter(|&unit| unit >= IntervalUnit::Second && unit != IntervalUnit::Week);
    let (unit, clocks) = (unit.ok_or_else(|| call.not_modelled())?, [Clock::of(call, 1, 3)?, Clock::of(call, 2, 3)?]);
    Kernel::new(DataType::Int64, move |arguments| {
        let (from, to) = (moments(arguments, 1, &clocks[0], unit)?, moments(arguments, 2, &clocks[1], unit)?);
        let age = |row| {
            let (from, to) = (at(&from, row), at(&to, row));
            let boundaries = to.period - from.period;
            match from.instant < to.instant {
                true => boundaries - i64::from(from.into_period > to.into_period),
                false => boundaries + i64::from(from.into_period < to.into_period),
            }
        };
        Ok((0..arguments.rows).map(age).collect())
    })
})];

/// Times are seconds and nanoseconds.
#[derive(Clone, Copy)]
struct Moment {
    instant: (i64, u32),
    period: i64,
    /// On the wall clock. Months are taken to have 32 days, as only the order matters.
    into_period: (i64, u32),
}

fn moments(arguments: &Arguments, position: usize, clock: &Clock, unit: IntervalUnit) -> Result<Vec<Moment>> {
    let (column, ticks) = (&arguments.columns[position], ticks_per_second(&clock.ty));
    let (periods, unix, local) = (period_numbers(clock, column, unit)?, clock.unix(column)?, clock.local(column)?);
    if local.iter().any(|&local| local >= (data::time::CALENDAR_DAYS.end - 1) * DAY) {
        return Err(data::not_modelled!("age on the last day of the calendar"));
    }
    let days = for_each_day(&floor_divide(&local, DAY), &|day| match length(unit) {
        Length::Months(months) => month_number(day) % months * 32 + i64::from(civil(day).day),

        _ => 0,
    });
    let within = if let Length::Seconds(seconds) = length(unit) { seconds } else { DAY };
    let (raw, whole) = (arguments.numbers::<i64>(position)?, floor_divide(&local, within));
    let moment = |row: usize| {
        let nanoseconds = if ticks == 1 { 0 } else { (raw[row].rem_euclid(ticks) * (1_000_000_000 / ticks)) as u32 };
        let into_period = (days[row] * DAY + local[row] - whole[row] * within, nanoseconds);
        Moment { instant: (unix[row], nanoseconds), period: periods[row], into_period }
    };
    Ok((0..column.len()).map(moment).collect())
}
