//! An ordered map that a snapshot shares, and that also reads as a slice.

use std::ops::{Deref, RangeBounds};
use std::sync::{Arc, OnceLock};

use rpds::RedBlackTreeMapSync;

/// A clone costs nothing and a change copies one path of the tree, so a statement pays only for what it touches.
/// The slice is laid out when something first reads it, which costs a pass: what runs for every part or every
/// statement keeps to the methods here.
#[derive(Clone, Debug)]
pub struct Shelf<K: Ord, V> {
    tree: RedBlackTreeMapSync<K, V>,
    laid_out: OnceLock<Arc<[V]>>,
}

impl<K: Ord, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Shelf { tree: RedBlackTreeMapSync::new_sync(), laid_out: OnceLock::new() }
    }
}

impl<K: Ord + Clone, V> Shelf<K, V> {
    pub fn len(&self) -> usize {
        self.tree.size()
    }

    pub fn is_empty(&self) -> bool {
        self.tree.is_empty()
    }

    pub fn find(&self, key: &K) -> Option<&V> {
        self.tree.get(key)
    }

    pub(crate) fn within(&self, keys: impl RangeBounds<K>) -> impl DoubleEndedIterator<Item = &V> {
        self.tree.range(keys).map(|(_, value)| value)
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.laid_out.take();
        self.tree.insert_mut(key, value);
    }

    pub(crate) fn remove(&mut self, key: &K) {
        if self.tree.remove_mut(key) {
            self.laid_out.take();
        }
    }
}

impl<K: Ord, V: Clone> Deref for Shelf<K, V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        self.laid_out.get_or_init(|| self.tree.values().cloned().collect())
    }
}

impl<'a, K: Ord, V: Clone> IntoIterator for &'a Shelf<K, V> {
    type Item = &'a V;
    type IntoIter = std::slice::Iter<'a, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
