//! What a predicate can rule out from an index.
//!
//! A filter becomes a [`Predicate`]. Each index turns the atoms that it understands into tests of its own: a
//! [`KeyCondition`] for the primary key, the partition key and min-max indexes, a [`SkipCondition`] for the rest.

mod analyzer;
mod bloom;
mod chain;
mod definition;
pub(crate) mod interval;
mod key_condition;
mod key_test;
mod logic;
mod pattern;
mod predicate;
pub(crate) mod primary;
mod probe;
mod skip;

use std::ops::Range;

use sql::ast::IndexDefinition;

pub(crate) use self::key_condition::{KeyCondition, Outcome};
pub(crate) use self::key_test::has_modulo;
pub(crate) use self::logic::Logic;
pub(crate) use self::predicate::Predicate;
pub use self::skip::SkipIndexData;
pub(crate) use self::skip::{SkipCondition, describe_extremes};
use crate::Key;

#[derive(Clone, Debug)]
pub struct SkipIndex {
    pub definition: IndexDefinition,
    pub key: Key,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    MinMax,
    /// A `limit` of 0 is none.
    Set {
        limit: u64,
    },
    Bloom(bloom::Recipe),
    /// Never consulted.
    Unmodelled,
}

/// The first number in the range that passes a test which all later ones pass too; its end if there is none.
pub fn first_where(Range { mut start, mut end }: Range<usize>, passes: &dyn Fn(usize) -> bool) -> usize {
    while start < end {
        let middle = (start + end - 1) / 2;
        if passes(middle) { end = middle } else { start = middle + 1 }
    }
    start
}
