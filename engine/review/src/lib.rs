//! What a patch and its rollback would do to a table, found by running them on a fork of the world.

use std::sync::Arc;

use cluster::World;
use data::Block;
use report::{Hits, Placeholder, Problem, Report, Request};
use sql::ast::AlterCommand;
use storage::Schema;

pub type Result<T> = std::result::Result<T, Problem>;

/// The tables under review. Prepare it once and reuse it between keystrokes; a clone is cheap.
#[derive(Clone)]
pub struct Setup {}

/// The table that a request is about, and what its patch does to it.
pub struct Target {
    pub table: cluster::TableId,
    pub schema: Arc<Schema>,
    pub context: expr::Context,
    /// The commands of each mutation, as `storage::mutation::plan` takes them.
    pub mutations: Vec<Vec<AlterCommand>>,
}

impl Setup {
    pub fn from_script(_script: &str) -> Result<Setup> {
        todo!()
    }

    pub fn from_world(_world: &World) -> Setup {
        todo!()
    }

    /// Works with a blank patch too.
    pub fn target(&self, _request: &Request) -> Result<Target> {
        todo!()
    }

    /// Inserts rows that have some of the table's columns, in those columns' types.
    pub fn with_rows(&self, _table: &cluster::TableId, _rows: Block) -> Result<Setup> {
        todo!()
    }

    /// The cheap pass, for each keystroke.
    pub fn hits(&self, _request: &Request) -> Result<Hits> {
        todo!()
    }

    pub fn review(&self, _request: &Request) -> Result<Report> {
        todo!()
    }
}

/// The fields to fill in, in order of appearance.
pub fn placeholders(_request: &Request) -> Vec<Placeholder> {
    todo!()
}

/// The report for a pull request.
pub fn markdown(_request: &Request, _report: &Report) -> String {
    todo!()
}
