//! Window functions: sort by the window's keys, then give each row a value from the rows around it.

use std::ops::Range;

use data::cast::{Mode, cast};
use data::sort::{Direction, key_changes, permutation};
use data::{BLOCK_ROWS, Block, Column, DataType, Field, Result, bail, not_modelled, with_fields};
use expr::aggregate::{Aggregate, Groups};
use expr::{Bound, WindowCall};

use super::{ABSENT, Runner, Sink, Totals, evaluate_all};
use crate::plan::{Flow, has};

/// The most rows that all the frames of one window function may have between them.
const MAX_FRAME_ROWS: u64 = 50_000_000;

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
            let partition_starts = key_changes(&sorted[..call.partition_by.len()], block.rows);
            let peer_starts = key_changes(&sorted, block.rows);
            let column = evaluate(call, &field.ty, &block, &mut places(&partition_starts, &peer_starts))?;
            block.push(field.clone(), column);
        }
        self.emit_block(&block, sink).map(|_| None)
    }
}

fn places<'a>(partition_starts: &'a [u8], peer_starts: &'a [u8]) -> impl Iterator<Item = Place> + 'a {
    let run =
        |starts: &[u8], row: usize| row..row + 1 + starts[row + 1..].iter().take_while(|&&start| start == 0).count();
    let (mut partition, mut peers, mut dense_rank) = (0..0, 0..0, 0);
    (0..partition_starts.len()).map(move |row| {
        if row == partition.end {
            (partition, dense_rank) = (run(partition_starts, row), 0);
        }
        if row == peers.end {
            (peers, dense_rank) = (run(peer_starts, row), dense_rank + 1);
        }
        Place { row, partition: partition.clone(), peers: peers.clone(), dense_rank }
    })
}

impl Place {
    /// The default frame runs from the start of the partition to the last peer.
    fn frame(&self, call: &WindowCall) -> Range<usize> {
        let Some((from, to)) = call.rows else { return self.partition.start..self.peers.end };
        let at = |offset: i64| {
            (self.row as i64).saturating_add(offset).clamp(self.partition.start as i64, self.partition.end as i64)
                as usize
        };
        let start = from.map_or(self.partition.start, at);
        start..to.map_or(self.partition.end, |to| at(to.saturating_add(1))).max(start)
    }
}

fn evaluate(
    call: &WindowCall,
    ty: &DataType,
    block: &Block,
    places: &mut dyn Iterator<Item = Place>,
) -> Result<Column> {
    let arguments = evaluate_all(&call.arguments, block)?;
    if let Some(function) = &call.aggregate {
        return aggregate_frames(function, &arguments, places.map(|place| place.frame(call)).collect());
    }
    let mut count = |number: fn(&Place) -> usize| Ok(places.map(|place| number(&place) as u64).collect());
    match call.name.as_str() {
        "row_number" => count(|place| place.row - place.partition.start + 1),
        "rank" => count(|place| place.peers.start - place.partition.start + 1),
        "dense_rank" | "denseRank" => count(|place| place.dense_rank),
        "first_value" | "last_value" | "nth_value" | "lag" | "lead" | "lagInFrame" | "leadInFrame" => {
            other_row(call, ty, &arguments, places)
        }
        name => Err(not_modelled!("the window function {name}")),
    }
}

/// The first argument as it is in another row, or a default where there is no such row.
fn other_row(
    call: &WindowCall,
    ty: &DataType,
    arguments: &[Column],
    places: &mut dyn Iterator<Item = Place>,
) -> Result<Column> {
    let name = call.name.as_str();
    let argument = |position: usize, to: &DataType| {
        let typed = arguments.get(position).zip(call.arguments.get(position));
        typed.map(|(column, bound)| cast(column, &bound.ty, to, Mode::Plain)).transpose()
    };
    let Some(values) = argument(0, ty)? else { bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{name} needs an argument") };
    let (offsets, defaults) = (argument(1, &DataType::Int64)?, argument(2, ty)?);
    let offsets = offsets.as_ref().map(|offsets| &offsets.numbers::<i64>()[..]);
    if offsets.is_some_and(|offsets| offsets.iter().any(|&offset| offset < i64::from(name == "nth_value"))) {
        bail!(BAD_ARGUMENTS, "The offset of {name} is out of range");
    }
    let source = |place: Place| {
        let offset = offsets.map_or(1, |offsets| offsets[place.row]);
        let frame = if matches!(name, "lag" | "lead") { place.partition.clone() } else { place.frame(call) };
        let row = match name {
            "first_value" => frame.start as i64,
            "last_value" => frame.end as i64 - 1,
            "nth_value" => (frame.start as i64).saturating_add(offset - 1),
            "lag" | "lagInFrame" => place.row as i64 - offset,
            _ => (place.row as i64).saturating_add(offset),
        };
        match usize::try_from(row).ok().filter(|row| frame.contains(row)) {
            Some(row) => row as u32,
            None if defaults.is_some() => (values.len() + place.row) as u32,
            None => ABSENT,
        }
    };
    let rows: Vec<u32> = places.map(source).collect();
    let choices: Vec<Column> = [values].into_iter().chain(defaults).collect();
    Column::concat(&choices).take_or_default(ty, &rows)
}

/// Each distinct frame is a group.
fn aggregate_frames(function: &Aggregate, arguments: &[Column], frames: Vec<Range<usize>>) -> Result<Column> {
    let mut distinct: Vec<Range<usize>> = Vec::new();
    let mut frame_of_row = Vec::with_capacity(frames.len());
    for frame in frames {
        if distinct.last() != Some(&frame) {
            distinct.push(frame);
        }
        frame_of_row.push(distinct.len() as u32 - 1);
    }
    if distinct.iter().map(|frame| frame.len() as u64).sum::<u64>() > MAX_FRAME_ROWS {
        return Err(not_modelled!("a window function whose frames have more than {MAX_FRAME_ROWS} rows in all"));
    }
    let mut accumulator = function.accumulator();
    let (mut ids, mut rows) = (Vec::new(), Vec::new());
    for (group, frame) in distinct.iter().enumerate() {
        rows.extend(frame.start as u32..frame.end as u32);
        ids.resize(rows.len(), group as u32);
        if rows.len() >= BLOCK_ROWS || group + 1 == distinct.len() {
            let taken: Vec<Column> = arguments.iter().map(|argument| argument.take(&rows)).collect();
            accumulator.add(Groups::Many { ids: &ids, count: group + 1 }, &taken)?;
            ids.clear();
            rows.clear();
        }
    }
    Ok(accumulator.finish(distinct.len())?.take(&frame_of_row))
}
