//! An aggregate function over each row's frame. Neither end of a frame ever moves back, so the common functions
//! slide along the rows; any other is computed afresh for each frame.

use std::collections::VecDeque;
use std::ops::Range;

use data::cast::{Mode, cast};
use data::sort::{Direction, compare_cells};
use data::{BLOCK_ROWS, Column, DataType, Result, not_modelled};
use expr::Bound;
use expr::aggregate::{Aggregate, Groups};

use super::ABSENT;

/// The most rows that one window function may add up afresh, over all its frames.
const MAX_FRAME_ROWS: u64 = 50_000_000;
/// The same for a sum of floats, which holds nothing and is much faster.
const MAX_SUMMED_ROWS: u64 = 1_000_000_000;

type Frames<'a> = &'a [Range<usize>];

pub fn aggregate_frames(
    function: &Aggregate,
    written: &[Bound],
    arguments: &[Column],
    frames: Frames,
) -> Result<Column> {
    let has_condition = function.name().ends_with("If");
    let (values, condition) = arguments.split_at(arguments.len() - usize::from(has_condition));
    let (values, nulls) = values.first().map(Column::split_nulls).unzip();
    let mut present = condition.first().map_or_else(|| vec![1; frames.len()].into(), Column::truth);
    if let Some(nulls) = nulls.flatten() {
        present = data::mask::both(&present, &data::mask::negated(nulls));
    }
    let counts = || slide(frames, &|row| present[row].into()).map(|count| count as u64).collect::<Vec<_>>();
    let (ty, result) = (written.first().map_or(&DataType::Nothing, |value| value.ty.base()), function.result.base());
    let column = match (function.name().trim_end_matches("If"), values) {
        ("count", _) => return Ok(counts().into()),
        ("sum", Some(values)) if ty.is_number() => sums(values, ty, result, &present, frames)?,
        ("avg", Some(values)) if ty.is_number() => {
            let total = Aggregate::resolve("sum", &[], std::slice::from_ref(ty))?.result;
            let sums = cast(&sums(values, ty, &total, &present, frames)?, &total, result, Mode::Plain)?;
            sums.numbers::<f64>().iter().zip(counts()).map(|(sum, count)| sum / count as f64).collect()
        }
        (name @ ("min" | "max"), Some(values)) if is_ordered(values, ty)? => {
            values.take_or_default(ty, &best_rows(values, name == "max", &present, frames))?
        }
        ("any" | "anyLast", Some(values)) if !present.contains(&0) && *ty != DataType::Nothing => {
            let is_last = function.name().starts_with("anyLast");
            let end = |frame: &Range<usize>| if is_last { frame.clone().next_back() } else { frame.clone().next() };
            values.take_or_default(
                ty,
                &Vec::from_iter(frames.iter().map(|frame| end(frame).map_or(ABSENT, |row| row as u32))),
            )?
        }
        _ => return afresh(function, arguments, frames),
    };
    if !function.result.is_nullable() {
        return Ok(column);
    }
    Ok(Column::Nullable {
        values: column.into(),
        nulls: counts().into_iter().map(|count| u8::from(count == 0)).collect(),
    })
}

/// The wrapping sum of each frame.
fn slide<'a>(frames: Frames<'a>, value: &'a impl Fn(usize) -> i128) -> impl Iterator<Item = i128> + 'a {
    let (mut held, mut sum) = (0..0, 0i128);
    frames.iter().map(move |frame| {
        sum = (held.end..frame.end).fold(sum, |sum, row| sum.wrapping_add(value(row)));
        sum = (held.start..frame.start).fold(sum, |sum, row| sum.wrapping_sub(value(row)));
        held = frame.clone();
        sum
    })
}

/// A sum of floats can only grow: taking a value off again would round differently.
fn sums(values: &Column, ty: &DataType, total: &DataType, present: &[u8], frames: Frames) -> Result<Column> {
    let layout = |ty: &DataType| ty.number_layout().expect("a number has a layout");
    if !ty.is_float() {
        let values = cast(values, &layout(ty), &DataType::Int128, Mode::Plain)?;
        let values = values.numbers::<i128>();
        let sums = slide(frames, &|row| if present[row] == 0 { 0 } else { values[row] }).collect();
        return cast(&sums, &DataType::Int128, &layout(total), Mode::Plain);
    }
    check_work(frames.chunk_by(|a, b| a.start == b.start).map(|run| run[run.len() - 1].len()), MAX_SUMMED_ROWS)?;
    let values = cast(values, ty, &DataType::Float64, Mode::Plain)?;
    let (values, mut held, mut sum) = (values.numbers::<f64>(), 0..0, 0.0);
    let next = |frame: &Range<usize>| {
        if frame.start != held.start {
            (held, sum) = (frame.start..frame.start, 0.0);
        }
        sum = (held.end..frame.end).filter(|&row| present[row] != 0).fold(sum, |sum, row| sum + values[row]);
        held.end = frame.end;
        sum
    };
    Ok(frames.iter().map(next).collect())
}

fn is_ordered(values: &Column, ty: &DataType) -> Result<bool> {
    if ty.is_float() {
        return Ok(!cast(values, ty, &DataType::Float64, Mode::Plain)?
            .numbers::<f64>()
            .iter()
            .any(|value| value.is_nan()));
    }
    Ok(ty.is_number() || ty.is_temporal() || ty.is_string())
}

/// The row of each frame's least or greatest value. `contenders` are the rows that no later one beats.
fn best_rows(values: &Column, greatest: bool, present: &[u8], frames: Frames) -> Vec<u32> {
    let direction = Direction { descending: greatest, nulls_first: false };
    let (mut contenders, mut end) = (VecDeque::new(), 0);
    let next = |frame: &Range<usize>| {
        for row in (end..frame.end).filter(|&row| present[row] != 0) {
            while contenders.pop_back_if(|last| compare_cells(values, row, values, *last, direction).is_lt()).is_some()
            {
            }
            contenders.push_back(row);
        }
        end = frame.end;
        while contenders.pop_front_if(|first| *first < frame.start).is_some() {}
        contenders.front().map_or(ABSENT, |&row| row as u32)
    };
    frames.iter().map(next).collect()
}

fn check_work(lengths: impl Iterator<Item = usize>, most: u64) -> Result<()> {
    if lengths.map(|length| length as u64).sum::<u64>() > most {
        return Err(not_modelled!("a window function whose frames have more than {most} rows in all"));
    }
    Ok(())
}

/// Each distinct frame is a group.
fn afresh(function: &Aggregate, arguments: &[Column], frames: Frames) -> Result<Column> {
    let runs = Vec::from_iter(frames.chunk_by(|a, b| a == b));
    check_work(runs.iter().map(|run| run[0].len()), MAX_FRAME_ROWS)?;
    let mut accumulator = function.accumulator();
    let (mut ids, mut rows, mut group_of_row) = (Vec::new(), Vec::new(), Vec::new());
    for (group, run) in runs.iter().enumerate() {
        rows.extend(run[0].start as u32..run[0].end as u32);
        ids.resize(rows.len(), group as u32);
        group_of_row.resize(group_of_row.len() + run.len(), group as u32);
        if rows.len() >= BLOCK_ROWS || group + 1 == runs.len() {
            let taken: Vec<Column> = arguments.iter().map(|argument| argument.take(&rows)).collect();
            accumulator.add(Groups::Many { ids: &ids, count: group + 1 }, &taken)?;
            ids.clear();
            rows.clear();
        }
    }
    Ok(accumulator.finish(runs.len())?.take(&group_of_row))
}
