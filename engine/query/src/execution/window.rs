//! Window functions: sort by the window's keys, then give each row a value from the rows around it.

use std::ops::Range;

use data::cast::{Mode, cast};
use data::sort::{Direction, key_changes, permutation};
use data::{Block, Column, DataType, Field, Result, Value, bail, not_modelled, with_fields};
use expr::{Bound, WindowCall};
use sql::ast::Frame;

use super::frames::aggregate_frames;
use super::{ABSENT, Runner, Sink, Totals, evaluate_all};
use crate::plan::{Flow, has};

/// Where one row stands in the sorted input.
struct Place {
    row: usize,
    partition: Range<usize>,
    /// The rows of the partition that sort equal to it.
    peers: Range<usize>,
    dense_rank: usize,
}

impl Runner<'_> {
    pub(super) fn window(
        &self,
        input: Flow,
        field: &Field,
        call: &WindowCall,
        wanted: &[Field],
        sink: Sink,
    ) -> Result<Totals> {
        let passed: Vec<Field> = wanted.iter().filter(|other| other.name != field.name).cloned().collect();
        let partition_keys = call.partition_by.iter().map(|key| (key, Direction::default()));
        let keys: Vec<_> =
            partition_keys.chain(call.order_by.iter().map(|(key, direction)| (key, *direction))).collect();
        let operands = keys.iter().map(|(key, _)| *key).chain(&call.arguments);
        let rows = self.collect(input, &with_fields(&passed, operands.flat_map(Bound::columns)))?;
        if rows.totals.is_some() {
            return Err(not_modelled!("a window function together with WITH TOTALS"));
        }
        let mut block = rows.block;
        let key_columns = |block: &Block| evaluate_all(keys.iter().map(|(key, _)| *key), block);
        let directed: Vec<_> =
            key_columns(&block)?.into_iter().zip(keys.iter().map(|(_, direction)| *direction)).collect();
        if let Some(order) = permutation(&directed, block.rows, None) {
            block = block.take(&order);
        }
        if has(wanted, field) && block.rows > 0 {
            let sorted = key_columns(&block)?;
            let (partition_keys, order_keys) = sorted.split_at(call.partition_by.len());
            let window = Window {
                call,
                partition_starts: key_changes(partition_keys, block.rows),
                peer_starts: key_changes(&sorted, block.rows),
                positions: range_positions(call, order_keys)?,
            };
            block.push(field.clone(), window.evaluate(&field.ty, &evaluate_all(&call.arguments, &block)?)?);
        }
        self.emit_block(&block, sink).map(|_| None)
    }
}

/// For a RANGE with offsets, the sorting key as numbers that grow down each partition.
fn range_positions(call: &WindowCall, keys: &[Column]) -> Result<Vec<i128>> {
    let reach = [call.frame.first, call.frame.last].into_iter().flatten().map(i64::abs).max().unwrap_or(0);
    if call.frame.counts_rows || reach == 0 {
        return Ok(Vec::new());
    }
    let ([key], [(Bound { ty, .. }, direction)]) = (keys, &call.order_by[..]) else {
        bail!(BAD_ARGUMENTS, "A RANGE frame with an offset needs exactly one sorting key")
    };
    let layout = ty.number_layout().filter(|_| ty.is_integer() || matches!(ty, DataType::Date | DataType::DateTime(_)));
    let Some(layout) =
        layout.filter(|layout| matches!(layout.integer(), Some((_, bytes @ ..=8)) if reach >> (8 * bytes - 1) == 0))
    else {
        return Err(not_modelled!("this RANGE frame over {ty}"));
    };
    let sign = if direction.descending { -1 } else { 1 };
    Ok(cast(key, &layout, &DataType::Int128, Mode::Plain)?.numbers::<i128>().iter().map(|key| key * sign).collect())
}

/// The sorted input of one call. Each list has an entry for each row.
struct Window<'a> {
    call: &'a WindowCall,
    partition_starts: Vec<u8>,
    peer_starts: Vec<u8>,
    positions: Vec<i128>,
}

impl Window<'_> {
    fn for_each_place(&self, visit: &mut dyn FnMut(&Place)) {
        let run = |starts: &[u8], row: usize| {
            row..row + 1 + starts[row + 1..].iter().take_while(|&&start| start == 0).count()
        };
        let mut place = Place { row: 0, partition: 0..0, peers: 0..0, dense_rank: 0 };
        for row in 0..self.partition_starts.len() {
            place.row = row;
            if row == place.partition.end {
                (place.partition, place.dense_rank) = (run(&self.partition_starts, row), 0);
            }
            if row == place.peers.end {
                (place.peers, place.dense_rank) = (run(&self.peer_starts, row), place.dense_rank + 1);
            }
            visit(&place);
        }
    }

    fn map<T>(&self, value: impl Fn(&Place) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.partition_starts.len());
        self.for_each_place(&mut |place| values.push(value(place)));
        values
    }

    fn frame(&self, Place { row, partition, peers, .. }: &Place) -> Range<usize> {
        let Frame { counts_rows, first, last } = self.call.frame;
        // The first row at `offset`, or with `past` 1 the first row after those.
        let edge = |offset: i64, past: i64| match offset {
            _ if counts_rows => {
                (*row as i64 + offset + past).clamp(partition.start as i64, partition.end as i64) as usize
            }
            0 if past == 0 => peers.start,
            0 => peers.end,
            _ => {
                let wanted = self.positions[*row] + i128::from(offset + past);
                partition.start + self.positions[partition.clone()].partition_point(|&position| position < wanted)
            }
        };
        let start = first.map_or(partition.start, |first| edge(first, 0));
        start..last.map_or(partition.end, |last| edge(last, 1)).max(start)
    }

    fn evaluate(&self, ty: &DataType, arguments: &[Column]) -> Result<Column> {
        let WindowCall { name, aggregate, frame, order_by, .. } = self.call;
        if let Some(function) = aggregate {
            return aggregate_frames(function, &self.call.arguments, arguments, &self.map(|place| self.frame(place)));
        }
        let count = |number: &dyn Fn(&Place) -> usize| Ok(self.map(|place| number(place) as u64).into());
        let is_whole = *frame == Frame::default() || (frame.first, frame.last) == (None, None);
        match name.as_str() {
            "row_number" => count(&|place| place.row - place.partition.start + 1),
            "rank" => count(&|place| place.peers.start - place.partition.start + 1),
            "dense_rank" => count(&|place| place.dense_rank),
            "percent_rank" if is_whole && !frame.counts_rows => {
                let share = |Place { peers, partition, .. }: &Place| {
                    (peers.start - partition.start) as f64 / (partition.len() - 1).max(1) as f64
                };
                Ok(self.map(share).into())
            }
            "ntile"
                if is_whole
                    && !order_by.is_empty()
                    && !key_changes(arguments, arguments[0].len())[1..].contains(&1)
                    && let Value::UInt(tiles @ 1..=0xFFFF_FFFF) = arguments[0].value(0) =>
            {
                count(&|place| tile(place.row - place.partition.start, place.partition.len(), tiles as usize))
            }
            "percent_rank" | "ntile" => Err(not_modelled!("{name} with this frame, order or argument")),
            _ => self.other_row(ty, arguments),
        }
    }

    /// The first argument as it is in another row, or a default where there is no such row.
    fn other_row(&self, ty: &DataType, arguments: &[Column]) -> Result<Column> {
        let name = self.call.name.as_str();
        let argument = |position: usize, to: &DataType| {
            let typed = arguments.get(position).zip(self.call.arguments.get(position));
            typed.map(|(column, bound)| cast(column, &bound.ty, to, Mode::Plain)).transpose()
        };
        let Some(values) = argument(0, ty)? else {
            bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{name} needs an argument")
        };
        let (offsets, defaults) = (argument(1, &DataType::Int64)?, argument(2, ty)?);
        let offsets = offsets.as_ref().map(|offsets| &offsets.numbers::<i64>()[..]);
        let (is_nth, is_lag, ignores_frame) =
            (name == "nth_value", name.starts_with("lag"), matches!(name, "lag" | "lead"));
        if offsets.is_some_and(|offsets| offsets.iter().any(|&offset| offset < i64::from(is_nth))) {
            bail!(BAD_ARGUMENTS, "The offset of {name} is out of range");
        }
        let rows = self.map(|place| {
            let offset = offsets.map_or(1, |offsets| offsets[place.row]);
            let frame = if ignores_frame { place.partition.clone() } else { self.frame(place) };
            let row = match () {
                () if is_nth => (frame.start as i64).saturating_add(offset - 1),
                () if is_lag => place.row as i64 - offset,
                () => (place.row as i64).saturating_add(offset),
            };
            match usize::try_from(row).ok().filter(|row| frame.contains(row)) {
                Some(row) => row as u32,
                None if defaults.is_some() => (values.len() + place.row) as u32,
                None => ABSENT,
            }
        });
        let choices: Vec<Column> = [values].into_iter().chain(defaults).collect();
        Column::concat(&choices).take_or_default(ty, &rows)
    }
}

/// The tile of a row, from 1. The first tiles take a row more than the rest.
fn tile(row: usize, rows: usize, tiles: usize) -> usize {
    let (size, larger) = (rows / tiles, rows % tiles);
    1 + if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size }
}
