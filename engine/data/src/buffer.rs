//! An immutable, shared vector that slices in constant time.

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::Native;

#[derive(Clone, Debug, Default)]
pub struct Buffer<T> {
    items: Arc<Vec<T>>,
    range: Range<usize>,
}

impl<T> Buffer<T> {
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.range.len());
        Self { items: self.items.clone(), range: self.range.start + range.start..self.range.start + range.end }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[self.range.clone()]
    }
}

/// Bit for bit, so that an expression with a NaN in it equals itself.
impl<T: Native> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other.iter()).all(|(&left, &right)| left.is_identical(right))
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(items: Vec<T>) -> Self {
        Self { range: 0..items.len(), items: Arc::new(items) }
    }
}

impl<T> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}
