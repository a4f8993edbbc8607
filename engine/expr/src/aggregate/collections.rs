//! Functions whose state is an array: a list of every value, or a set of the distinct ones.

use data::group::{Grouper, sorted_by_group};
use data::{Column, DataType, Result};

use super::recipe::Recipe;
use super::{Accumulator, Groups};
use crate::array_kernels::{arrays_of, tuples_of};

/// The first `limit` values of each group, in order.
pub fn list(item: &DataType, limit: usize) -> Recipe {
    let (ty, none) = (DataType::array(item.clone()), Column::defaults(item, 0));
    let start = move || List { limit, lengths: Vec::new(), owners: Vec::new(), pieces: vec![none.clone()], bytes: 0 };
    Recipe::new(ty.clone(), ty, start)
}

/// The number of distinct rows of arguments. The state is an array of them as tuples, in the order first seen.
pub fn set(arguments: &[DataType]) -> Recipe {
    let arguments = arguments.to_vec();
    Recipe::new(Set::state_type(&arguments), DataType::UInt64, move || Set::new(&arguments))
}

struct List {
    limit: usize,
    lengths: Vec<usize>,
    /// The group of each value in `pieces`.
    owners: Vec<u32>,
    pieces: Vec<Column>,
    bytes: u64,
}

impl List {
    fn keep(&mut self, piece: Column) -> Result<()> {
        self.bytes += piece.bytes_held();
        self.pieces.push(piece);
        Ok(())
    }
}

impl Accumulator for List {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        if self.limit == usize::MAX {
            self.owners.extend_from_slice(&groups.ids());
            return self.keep(arguments[0].clone());
        }
        self.lengths.resize(groups.count().max(self.lengths.len()), 0);
        let mut kept = Vec::new();
        for (row, &id) in (0..).zip(groups.ids().iter()) {
            if self.lengths[id as usize] < self.limit {
                self.lengths[id as usize] += 1;
                self.owners.push(id);
                kept.push(row);
            }
        }
        self.keep(if kept.len() == groups.rows() { arguments[0].clone() } else { arguments[0].take(&kept) })
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        groups.with_items(states.arrays(), |groups, items| self.add(groups, std::slice::from_ref(items)))
    }

    fn bytes_held(&self) -> u64 {
        // Putting the pieces together, and then in order, takes two more copies.
        3 * self.bytes + 8 * self.owners.len() as u64
    }

    fn states(self: Box<Self>, groups: usize) -> Result<Column> {
        let values = Column::concat(&self.pieces);
        if groups == 1 {
            return Ok(arrays_of(vec![0, values.len() as u32], values));
        }
        let (offsets, order) = sorted_by_group(0.., &self.owners, groups);
        Ok(arrays_of(offsets, values.take(&order)))
    }
}

/// Values are numbered once for all the groups. Pairs of a group and a value pile up, and their repeats are removed
/// now and then, which is much quicker than looking each pair up.
pub struct Set {
    values: Grouper,
    /// The group that each value was last seen in.
    last_owners: Vec<u32>,
    owners: Vec<u32>,
    members: Vec<u32>,
    /// How many pairs there were when they were last all distinct.
    settled_pairs: usize,
}

impl Set {
    pub fn new(arguments: &[DataType]) -> Set {
        let values = Grouper::new(arguments);
        Set { values, last_owners: Vec::new(), owners: Vec::new(), members: Vec::new(), settled_pairs: 0 }
    }

    pub fn state_type(arguments: &[DataType]) -> DataType {
        DataType::array(DataType::tuple(arguments.to_vec()))
    }

    /// At least the number of members that the groups have between them.
    pub fn pairs(&self) -> usize {
        self.members.len()
    }

    /// An array for each group, of its members as tuples.
    pub fn arrays(&mut self, groups: usize) -> Column {
        arrays_of(self.settle(groups), tuples_of(self.values.keys()).take(&self.members))
    }

    /// Orders the pairs by group and drops the repeats. Gives where each group's start.
    fn settle(&mut self, groups: usize) -> Vec<u32> {
        let (mut offsets, mut members) = sorted_by_group(self.members.iter().copied(), &self.owners, groups);
        self.last_owners.fill(Grouper::ABSENT);
        let (mut read, mut kept) = (0, 0);
        for (group, end) in (0..).zip(&mut offsets[1..]) {
            for position in read..*end as usize {
                let member = members[position];
                (members[kept], self.owners[kept]) = (member, group);
                kept += usize::from(std::mem::replace(&mut self.last_owners[member as usize], group) != group);
            }
            read = std::mem::replace(end, kept as u32) as usize;
        }
        members.truncate(kept);
        self.owners.truncate(kept);
        (self.members, self.settled_pairs) = (members, kept);
        offsets
    }
}

impl Accumulator for Set {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        let (ids, values) = (groups.ids(), self.values.assign(arguments, groups.rows()));
        self.last_owners.resize(self.values.groups(), Grouper::ABSENT);
        let mut pairs = self.pairs();
        self.owners.resize(pairs + values.len(), 0);
        self.members.resize(pairs + values.len(), 0);
        for (&id, &value) in ids.iter().zip(&values) {
            (self.owners[pairs], self.members[pairs]) = (id, value);
            pairs += usize::from(std::mem::replace(&mut self.last_owners[value as usize], id) != id);
        }
        self.owners.truncate(pairs);
        self.members.truncate(pairs);
        if pairs > 3 * self.settled_pairs.max(self.values.groups()).max(groups.count()) + (1 << 20) {
            self.settle(self.owners.iter().max().map_or(0, |&last| last as usize + 1));
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        groups.with_items(states.arrays(), |groups, items| self.add(groups, items.elements()))
    }

    fn bytes_held(&self) -> u64 {
        self.values.bytes_held() + 4 * self.last_owners.len() as u64 + 12 * self.pairs() as u64
    }

    fn states(mut self: Box<Self>, groups: usize) -> Result<Column> {
        Ok(self.arrays(groups))
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Column> {
        if groups == 1 {
            return Ok(vec![self.pairs() as u64].into());
        }
        Ok(self.settle(groups).windows(2).map(|ends| u64::from(ends[1] - ends[0])).collect())
    }
}
