//! Taking arrays apart and putting them together, whatever their items are.

use std::ops::Range;

use data::group::Grouper;
use data::sort::{Direction, permutation};
use data::{Arrays, Buffer, Column, DataType, Result, not_modelled};

/// Refuses to build more items in one block than a browser has room for.
pub fn check_items(items: u64) -> Result<()> {
    const LIMIT: u64 = 50_000_000;
    if items > LIMIT { Err(not_modelled!("arrays with more than {LIMIT} items in one block of rows")) } else { Ok(()) }
}

/// Arrays of the items at the positions that `choose` appends for each row, given the row and its range.
pub fn rearrange(arrays: &Arrays, mut choose: impl FnMut(usize, Range<u32>, &mut Vec<u32>)) -> Column {
    let (mut offsets, mut chosen) = (vec![0], Vec::new());
    for (row, ends) in arrays.offsets.windows(2).enumerate() {
        choose(row, ends[0]..ends[1], &mut chosen);
        offsets.push(chosen.len() as u32);
    }
    arrays_of(offsets, arrays.items.take(&chosen))
}

pub fn arrays_of(offsets: impl Into<Buffer<u32>>, items: Column) -> Column {
    Column::Arrays(Arrays { offsets: offsets.into(), items: items.into() })
}

/// Tuples of one or more elements.
pub fn tuples_of(elements: Vec<Column>) -> Column {
    Column::Tuples { rows: elements[0].len(), elements: elements.into() }
}

/// The common offsets and the items of one or more arrays, unless their sizes differ in some row.
pub fn aligned_items(arrays: &[Column]) -> Option<(Buffer<u32>, Vec<Column>)> {
    let arrays = Vec::from_iter(arrays.iter().map(|column| column.arrays().trimmed()));
    let offsets = arrays[0].offsets.clone();
    let aligned = arrays[1..].iter().all(|arrays| arrays.offsets == offsets);
    aligned.then(|| (offsets, arrays.iter().map(|arrays| Column::clone(&arrays.items)).collect()))
}

/// Each array in the stable order of the keys, which have a value for each item. The offsets start at 0.
pub fn sort_items(arrays: &Arrays, keys: &Column, direction: Direction) -> Column {
    let keys = [(arrays.item_rows().into(), Direction::default()), (keys.clone(), direction)];
    match permutation(&keys, arrays.items.len(), None) {
        Some(order) => arrays_of(arrays.offsets.clone(), arrays.items.take(&order)),
        None => Column::Arrays(arrays.clone()),
    }
}

/// The items at these positions, and the default of `ty` for `None`.
pub fn take_or_default(items: &Column, ty: &DataType, positions: impl Iterator<Item = Option<u32>>) -> Result<Column> {
    items.take_or_default(ty, &Vec::from_iter(positions.map(|position| position.unwrap_or(Grouper::ABSENT))))
}
