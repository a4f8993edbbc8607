//! What a predicate can rule out from an index.

use data::{Block, Result};
use expr::Context;
use sql::ast::IndexDefinition;

use crate::{Columns, Granules, Key};

#[derive(Clone, Debug)]
pub struct SkipIndex {
    pub definition: IndexDefinition,
    pub key: Key,
}

/// One skip index of one part.
#[derive(Debug)]
pub struct SkipIndexData {}

impl SkipIndex {
    pub fn new(definition: &IndexDefinition, columns: &Columns, context: &Context) -> Result<Self> {
        todo!()
    }

    pub fn build(&self, rows: &Block, granules: &Granules) -> Result<SkipIndexData> {
        todo!()
    }

    /// The file that holds it, and an estimate of its bytes.
    pub fn file(&self, granules: &Granules) -> (String, u64) {
        todo!()
    }
}
