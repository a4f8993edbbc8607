//! Numbering distinct keys. GROUP BY, DISTINCT, LIMIT BY, IN, joins and partitioning all use this one table.
#![allow(unused_variables)]

use crate::{Column, DataType};

/// Groups are numbered from 0 in the order first seen, so no result depends on a hash. NULL equals NULL.
/// With no key columns, every row is in group 0.
#[derive(Clone, Debug)]
pub struct Grouper {}

impl Grouper {
    pub const ABSENT: u32 = u32::MAX;

    pub fn new(key_types: &[DataType]) -> Self {
        todo!()
    }

    /// Each row's group, adding the new ones.
    pub fn assign(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        todo!()
    }

    /// Each row's group, or [`ABSENT`](Self::ABSENT).
    pub fn find(&self, keys: &[Column], rows: usize) -> Vec<u32> {
        todo!()
    }

    pub fn groups(&self) -> usize {
        todo!()
    }

    /// One row for each group.
    pub fn keys(&self) -> Vec<Column> {
        todo!()
    }
}
