//! Quantiles. Each kind keeps all the values, and differs in which ranks it reads and what it makes of them.

use data::cast::{Mode, cast};
use data::sort::Ranking;
use data::{Arrays, Column, DataType, Result, not_modelled};

use super::collections::list;
use super::combinators::add_where;
use super::recipe::Recipe;
use super::statistics::floats;
use crate::array_kernels::{arrays_of, rearrange};
use crate::evaluate::spread;
use crate::functions::kernel::layout_type;
use crate::functions::{blend, int_hash32, numbers_as};

/// `quantile` keeps this many values and then samples at random.
const RESERVOIR: usize = 8192;
/// `quantileTiming` keeps this many values and then a histogram.
const MOST_TIMINGS: usize = 5672;

/// What follows `quantile` or `quantiles` in a name.
pub const KINDS: [&str; 7] = ["", "Exact", "ExactLow", "ExactHigh", "ExactInclusive", "ExactExclusive", "Timing"];

/// The quantile at each level, `alone` or in an array.
pub fn quantiles(kind: &'static str, declared: &DataType, levels: Vec<f64>, alone: bool) -> Result<Option<Recipe>> {
    let argument = declared.plain();
    if !argument.is_number() && !argument.is_temporal() || *argument == DataType::Date32 {
        return Ok(None);
    }
    let is_plain = argument.is_integer() || argument.is_float();
    let is_picked = matches!(kind, "Exact" | "ExactLow" | "ExactHigh");
    let is_open = levels.iter().all(|level| 0.0 < *level && *level < 1.0);
    if !is_picked
        && !kind.is_empty()
        && (!is_plain || *argument == DataType::Float32 || kind == "ExactExclusive" && !is_open)
    {
        return Err(not_modelled!("quantile{kind} of {argument} at these levels"));
    }
    let item = match kind {
        "Timing" => DataType::Float32,
        _ if is_picked || !is_plain => declared.clone(),
        _ => DataType::Float64,
    };
    let mut values = list(argument, usize::MAX);
    if argument.is_float() || kind == "Timing" {
        let range = if kind == "Timing" { 0.0..=i64::MAX as f64 } else { f64::NEG_INFINITY..=f64::INFINITY };
        values = values.fed(move |inner, groups, arguments| {
            let kept = Vec::from_iter(numbers_as(&arguments[0])?.iter().map(|value| u8::from(range.contains(value))));
            add_where(inner, groups, arguments, &kept)
        });
    }
    // With no values, `quantileExact` of floats gives NaN where `quantilesExact` gives zeros.
    let when_empty = match item.plain() {
        ty if ty.is_float() && (alone || !is_picked) => {
            cast(&vec![f64::NAN].into(), &DataType::Float64, ty, Mode::Plain)?
        }
        ty => Column::defaults(ty, 1),
    };
    let result = if alone { item } else { DataType::array(item) };
    Ok(Some(values.then_knowing_merges(result, move |lists, has_merged| {
        let lists = if kind.is_empty() { sampled(lists.arrays(), has_merged)? } else { lists };
        let items = at_levels(kind, lists.arrays(), &levels, &when_empty, is_picked)?;
        let offsets = (0..=lists.len()).map(|row| (row * levels.len()) as u32);
        Ok(if alone { items } else { arrays_of(Vec::from_iter(offsets), items) })
    })))
}

/// The reservoir of each group, drawn as ClickHouse draws it on one thread: by PCG from a fixed seed.
fn sampled(lists: &Arrays, has_merged: bool) -> Result<Column> {
    if has_merged && lists.offsets.windows(2).any(|ends| (ends[1] - ends[0]) as usize > RESERVOIR) {
        return Err(not_modelled!(
            "merging the samples that quantile takes of over {RESERVOIR} values; use quantileExact"
        ));
    }
    Ok(rearrange(lists, |_, members, kept| {
        let (start, mut state) = (kept.len(), 123_456_u64 | 3);
        kept.extend(members.clone().take(RESERVOIR));
        for (seen, member) in (1..).zip(members).skip(RESERVOIR) {
            let random = ((state ^ state >> 22) >> (22 + (state >> 61))) as u32;
            state = state.wrapping_mul(6_364_136_223_846_793_005);
            if let Some(slot) = kept.get_mut(start + (random % seen) as usize) {
                *slot = member;
            }
        }
    }))
}

/// Where the quantile lies among `count` sorted values, from 0.
fn position(kind: &str, level: f64, count: usize) -> f64 {
    let size = count as f64;
    let position = match kind {
        "" => level * (size - 1.0),
        "ExactInclusive" => level * (size - 1.0) + 1.0 - 1.0,
        "ExactExclusive" => level * (size + 1.0) - 1.0,
        "ExactLow" if level == 0.5 => ((count - 1) / 2) as f64,
        "Timing" if count > MOST_TIMINGS => (level * size).ceil() - 1.0,
        _ => (level * size).floor(),
    };
    position.clamp(0.0, size - 1.0)
}

fn at_levels(kind: &str, lists: &Arrays, levels: &[f64], when_empty: &Column, is_picked: bool) -> Result<Column> {
    // For each result: the size of its group, its position, and the rows below and above that.
    let (mut ranking, mut places, mut rows) = (Ranking::new(&lists.items), Vec::new(), Vec::new());
    for group in (0..lists.offsets.len() - 1).map(|row| lists.range(row)) {
        let (count, first) = (group.len(), places.len());
        places.extend(levels.iter().map(|&level| (count, position(kind, level, count.max(1)))));
        let ranks =
            places[first..].iter().flat_map(|(_, position)| [position.floor() as usize, position.ceil() as usize]);
        rows.extend(if count == 0 {
            vec![u32::MAX; 2 * levels.len()]
        } else {
            ranking.rows_at(group, &Vec::from_iter(ranks))
        });
    }
    let layout = layout_type(&lists.items);
    let values = if is_picked {
        lists.items.take_or_default(&layout, &Vec::from_iter(rows.into_iter().step_by(2)))?
    } else {
        // Dates and decimals are interpolated as the integers that hold them, and truncated.
        let pairs = floats(&lists.items.take_or_default(&layout, &rows)?, &layout)?;
        let value = |(&[low, high], &(count, position)): (&[f64; 2], &(usize, f64))| match kind {
            "" if position + 1.0 >= count as f64 => low,
            "" => low * (position.floor() + 1.0 - position) + high * position.fract(),
            "Timing" => timing(low as u64, count) as f64,
            _ => low + position.fract() * (high - low),
        };
        let values = pairs.numbers::<f64>().as_chunks().0.iter().zip(&places).map(value).collect();
        cast(&values, &DataType::Float64, &layout_type(when_empty), Mode::Plain)?
    };
    let is_empty = Vec::from_iter(places.iter().map(|&(count, _)| u8::from(count == 0)));
    spread(blend(&is_empty, when_empty, &values)?, places.len())
}

/// The histogram has bins of 16 ms from 1,024 on, and gives for each a value that a hash scatters.
fn timing(milliseconds: u64, count: usize) -> u64 {
    match milliseconds {
        30_000.. => 30_000,
        1024.. if count > MOST_TIMINGS => {
            milliseconds / 16 * 16 + u64::from(int_hash32((milliseconds - 1024) / 16) % 16) - 8
        }
        _ => milliseconds,
    }
}
