//! An immutable, shared vector that slices in constant time.

use std::ops::{Deref, Range};
use std::sync::Arc;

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

impl<T: PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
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
