//! Ordering lists of anything. The standard library compiles a sort of several kilobytes for each comparison that it
//! is given, and another for each tree that is collected; these share one.

use std::cmp::Ordering;

/// Stable sorts. Rows of columns have their own, in [`sort`](crate::sort).
pub trait Arrange<T> {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.arrange_by(|left, right| key(left).cmp(&key(right)));
    }

    /// For a key that is dear to work out.
    fn arrange_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);

    fn arrange(&mut self)
    where
        T: Ord,
    {
        self.arrange_by(T::cmp);
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        apply(swaps(self.len(), &|left, right| compare(&self[left], &self[right])), self);
    }

    fn arrange_by_cached_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let keys: Vec<_> = self.iter().map(key).collect();
        apply(swaps(keys.len(), &|left, right| keys[left].cmp(&keys[right])), self);
    }
}

fn apply<T>(swaps: Vec<usize>, items: &mut [T]) {
    swaps.into_iter().enumerate().for_each(|(position, other)| items.swap(position, other));
}

/// For each position in turn, the one to swap it with.
#[inline(never)]
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..length).collect();
    order.sort_by(|&left, &right| compare(left, right));
    for position in 0..length {
        // An item that stood further left has been swapped away, perhaps more than once.
        while order[position] < position {
            order[position] = order[order[position]];
        }
    }
    order
}

pub trait CollectTree: Iterator + Sized {
    /// `collect` for a `BTreeMap` or a `BTreeSet`.
    fn collect_tree<Tree: Default + Extend<Self::Item>>(self) -> Tree {
        let mut tree = Tree::default();
        tree.extend(self);
        tree
    }
}

impl<I: Iterator> CollectTree for I {}
