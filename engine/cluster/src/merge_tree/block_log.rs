//! The deduplication log: the inserted blocks that a table remembers, so as to drop a retry.

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;
use storage::PartName;

use crate::Shelf;

#[derive(Clone, Debug, PartialEq)]
pub struct BlockId {
    /// Of its rows, or of its token.
    pub hash: u128,
    pub part: PartName,
    pub at: u64,
}

#[derive(Clone, Debug, Default)]
pub struct BlockLog {
    in_order: Shelf<u64, BlockId>,
    /// Each block's key in `in_order`, by partition and hash.
    places: RedBlackTreeMapSync<(Arc<str>, u128), u64>,
    logged: u64,
}

impl BlockLog {
    /// Oldest first.
    pub fn iter(&self) -> std::slice::Iter<'_, BlockId> {
        self.in_order.iter()
    }

    pub fn len(&self) -> usize {
        self.in_order.len()
    }

    pub fn is_empty(&self) -> bool {
        self.in_order.is_empty()
    }

    pub(crate) fn oldest_first(&self) -> impl DoubleEndedIterator<Item = &BlockId> {
        self.in_order.within(..)
    }

    pub(crate) fn find(&self, partition: &Arc<str>, hash: u128) -> Option<&BlockId> {
        self.in_order.find(self.places.get(&(partition.clone(), hash))?)
    }

    pub(crate) fn push(&mut self, id: BlockId) {
        self.logged += 1;
        self.places.insert_mut((id.part.partition.clone(), id.hash), self.logged);
        self.in_order.insert(self.logged, id);
    }

    pub(crate) fn forget(&mut self, id: &BlockId) {
        let key = (id.part.partition.clone(), id.hash);
        self.in_order.remove(&self.places[&key]);
        self.places.remove_mut(&key);
    }

    /// Dropping parts lets their blocks be inserted again.
    pub(crate) fn forget_within(&mut self, range: &PartName) {
        let places = self.places.range((range.partition.clone(), 0)..=(range.partition.clone(), u128::MAX));
        let ids = places.filter_map(|(_, place)| self.in_order.find(place)).filter(|id| range.covers(&id.part));
        Vec::from_iter(ids.cloned()).iter().for_each(|id| self.forget(id));
    }
}
