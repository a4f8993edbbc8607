//! Functions that are worked out from the list of all of a group's values.

use data::cast::{Mode, cast};
use data::group::Grouper;
use data::sort::Direction;
use data::{Arrange, Column, DataType, StringsBuilder, not_modelled};

use super::collections::list;
use super::recipe::Recipe;
use crate::array_kernels::{rearrange, sort_items};
use crate::functions::numbers_as;

pub fn smallest(item: &DataType, limit: usize) -> Recipe {
    list(item, usize::MAX).then(DataType::array(item.clone()), move |lists| {
        let items = &lists.arrays().items;
        if matches!(**items, Column::F32(_) | Column::F64(_))
            && numbers_as::<f64>(items)?.iter().any(|value| value.is_nan())
        {
            return Err(not_modelled!("groupArraySorted of NaN"));
        }
        let sorted = sort_items(lists.arrays(), items, Direction::default());
        Ok(rearrange(sorted.arrays(), |_, items, kept| kept.extend(items.take(limit))))
    })
}

pub fn joined(item: &DataType, separator: Vec<u8>, limit: usize) -> Recipe {
    let item = item.clone();
    let texts =
        list(&DataType::String, limit).of(move |values| cast(&values[0], &item, &DataType::String, Mode::Plain));
    texts.then(DataType::String, move |lists| {
        let (texts, mut builder) = (lists.arrays().items.strings(), StringsBuilder::with_rows(lists.len()));
        for row in 0..lists.len() {
            builder.push(&Vec::from_iter(lists.arrays().range(row).map(|item| texts.get(item))).join(&separator[..]));
            data::check_text_size(builder.bytes.len() as u64)?;
        }
        Ok(builder.finish())
    })
}

/// `topK`. ClickHouse has three counters for each value wanted. While those suffice, its counts are exact and a tie
/// goes to the value that got there first. Beyond that a count can be too high by the rows for each counter.
pub fn commonest(item: &DataType, wanted: usize) -> Recipe {
    let key_types = [DataType::UInt32, item.clone()];
    list(item, usize::MAX).then_knowing_merges(DataType::array(item.clone()), move |lists, has_merged| {
        let lists = lists.arrays();
        let keys = [lists.item_rows().into(), Column::clone(&lists.items)];
        let ids = Grouper::new(&key_types).assign(&keys, lists.items.len());
        // How often each value of each group occurs, and where last.
        let mut tallies = vec![(0, 0); ids.iter().max().map_or(0, |&id| id as usize + 1)];
        for (place, &id) in (0..).zip(&ids) {
            tallies[id as usize] = (tallies[id as usize].0 + 1, place);
        }
        let mut is_certain = true;
        let top = rearrange(lists, |_, members, kept| {
            let is_last = |&member: &u32| tallies[ids[member as usize] as usize].1 == member;
            let count = |member: u32| tallies[ids[member as usize] as usize].0;
            let mut values = Vec::from_iter(members.clone().filter(is_last));
            values.arrange_by_key(|&member| std::cmp::Reverse(count(member)));
            let error = if values.len() > 3 * wanted { members.len() / (3 * wanted) + 1 } else { 0 };
            let is_apart = |pair: &[u32]| count(pair[0]) - count(pair[1]) > error;
            is_certain &= error == 0 && !has_merged || values.windows(2).take(wanted).all(is_apart);
            kept.extend(values.iter().take(wanted));
        });
        if is_certain { Ok(top) } else { Err(not_modelled!("which of values about as common topK ranks first")) }
    })
}
