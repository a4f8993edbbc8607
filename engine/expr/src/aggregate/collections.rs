//! Functions whose state is an array: a list of every value, or a set of the distinct ones.

use data::group::Grouper;
use data::{Column, DataType, Result};

use super::recipe::Recipe;
use super::{Accumulator, Groups};
use crate::array_kernels::{arrays_of, offsets_of, tuples_of};

/// The first `limit` values of each group, in order.
pub fn list(item: &DataType, limit: usize) -> Recipe {
    let (ty, none) = (DataType::array(item.clone()), Column::defaults(item, 0));
    let start = move || List { limit, lengths: Vec::new(), owners: Vec::new(), pieces: vec![none.clone()] };
    Recipe::new(ty.clone(), ty, start)
}

/// The number of distinct rows of arguments. The state is an array of them as tuples, in the order first seen.
pub fn set(arguments: &[DataType]) -> Recipe {
    let arguments = arguments.to_vec();
    Recipe::new(DataType::array(DataType::tuple(arguments.clone())), DataType::UInt64, move || Set {
        values: Grouper::new(&arguments),
        first_owners: Vec::new(),
        shared: Grouper::new(&[DataType::UInt64]),
        owners: Vec::new(),
        members: Vec::new(),
    })
}

/// An array for each group, of the items at the `positions` that it owns, in order.
fn arrays_by_owner(items: &Column, positions: impl Iterator<Item = u32>, owners: &[u32], groups: usize) -> Column {
    let offsets = offsets_of(owners, groups);
    let (mut next, mut order) = (offsets.clone(), vec![0; owners.len()]);
    for (position, &owner) in positions.zip(owners) {
        order[next[owner as usize] as usize] = position;
        next[owner as usize] += 1;
    }
    arrays_of(offsets, items.take(&order))
}

struct List {
    limit: usize,
    lengths: Vec<usize>,
    /// The group of each value in `pieces`.
    owners: Vec<u32>,
    pieces: Vec<Column>,
}

impl Accumulator for List {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        self.lengths.resize(groups.count().max(self.lengths.len()), 0);
        let mut kept = Vec::new();
        for (row, &id) in (0..).zip(groups.ids().iter()) {
            if self.lengths[id as usize] < self.limit {
                self.lengths[id as usize] += 1;
                self.owners.push(id);
                kept.push(row);
            }
        }
        self.pieces.push(if kept.len() == groups.rows() { arguments[0].clone() } else { arguments[0].take(&kept) });
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        groups.with_items(states.arrays(), |groups, items| self.add(groups, std::slice::from_ref(items)))
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(arrays_by_owner(&Column::concat(&self.pieces), 0.., &self.owners, groups))
    }
}

/// Values are numbered once for all the groups. Only a value that turns up in a second group needs a second look-up.
struct Set {
    values: Grouper,
    /// The group that each value was first seen in.
    first_owners: Vec<u32>,
    /// The other pairs of a group and a value.
    shared: Grouper,
    /// The group and the value of each distinct pair.
    owners: Vec<u32>,
    members: Vec<u32>,
}

impl Accumulator for Set {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        let (ids, values) = (groups.ids(), self.values.assign(arguments, groups.rows()));
        let (mut is_new, mut shared_rows, mut pairs) = (vec![0; ids.len()], Vec::new(), Vec::new());
        for (row, (&id, &value)) in ids.iter().zip(&values).enumerate() {
            match self.first_owners.get(value as usize) {
                None => {
                    self.first_owners.push(id);
                    is_new[row] = 1;
                }
                Some(&owner) if owner == id => {}
                Some(_) => {
                    shared_rows.push(row);
                    pairs.push(u64::from(id) << 32 | u64::from(value));
                }
            }
        }
        let mut next_pair = self.shared.groups() as u32;
        for (pair, &row) in self.shared.assign(&[pairs.into()], shared_rows.len()).into_iter().zip(&shared_rows) {
            is_new[row] = u8::from(pair == next_pair);
            next_pair += u32::from(pair == next_pair);
        }
        let new_rows = Column::selected_rows(&is_new);
        self.owners.extend(new_rows.iter().map(|&row| ids[row as usize]));
        self.members.extend(new_rows.iter().map(|&row| values[row as usize]));
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        groups.with_items(states.arrays(), |groups, items| self.add(groups, items.elements()))
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(arrays_by_owner(&tuples_of(self.values.keys()), self.members.into_iter(), &self.owners, groups))
    }

    fn finish(self: Box<Self>, groups: usize) -> Result<Column> {
        let mut sizes = vec![0u64; groups];
        self.owners.iter().for_each(|&owner| sizes[owner as usize] += 1);
        Ok(sizes.into())
    }
}
