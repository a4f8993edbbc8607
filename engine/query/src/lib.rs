//! SELECT, over whatever tables a [`Catalog`] offers.
#![allow(unused_variables)]

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use data::{Block, Field, Result};
use expr::{Context, Subqueries};
use sql::ast;
use storage::read::{FinalReport, ReadPlan};
use storage::{Columns, Part, Schema};

/// A table's full name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId {
    pub database: String,
    pub name: String,
}

impl TableId {
    pub fn resolve(name: &ast::TableName, current_database: &str) -> Self {
        Self { database: name.database.as_deref().unwrap_or(current_database).into(), name: name.table.clone() }
    }
}

/// As SQL needs it: `db.t`, quoted where necessary.
impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", data::text::identifier(&self.database), data::text::identifier(&self.name))
    }
}

pub enum Relation {
    /// The active parts, in order.
    MergeTree { id: TableId, schema: Arc<Schema>, parts: Vec<Arc<Part>> },
    /// A Memory or Null table, or the block that a materialized view is fed. Each block has the stored columns.
    Memory { columns: Arc<Columns>, blocks: Vec<Block> },
    /// Its result is converted to the columns' types, by name.
    View { query: Arc<ast::Query>, columns: Arc<Columns>, database: String },
    /// ClickHouse's table also has the `unmodelled` columns: naming one, or `*`, is NOT_MODELLED.
    System { rows: Block, unmodelled: Vec<&'static str> },
}

/// One replica's view of the tables.
pub trait Catalog {
    fn relation(&self, id: &TableId) -> Result<Relation>;

    /// For `clusterAllReplicas`: each replica's host name and view.
    fn replicas(&self, cluster: &str) -> Result<Vec<(String, Box<dyn Catalog + '_>)>>;
}

/// How one MergeTree table was read.
#[derive(Clone, Debug, PartialEq)]
pub struct TableRead {
    pub table: TableId,
    pub host: String,
    pub plan: ReadPlan,
    pub final_report: Option<FinalReport>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    pub block: Block,
    pub totals: Option<Block>,
}

/// Runs the queries of one statement, and keeps a record of what they read.
pub struct Executor<'a> {
    pub catalog: &'a dyn Catalog,
    pub context: &'a Context,
    pub reads: RefCell<Vec<TableRead>>,
}

impl<'a> Executor<'a> {
    pub fn new(catalog: &'a dyn Catalog, context: &'a Context) -> Self {
        Self { catalog, context, reads: RefCell::default() }
    }

    /// The result's columns, without reading the tables.
    pub fn describe(&self, query: &ast::Query) -> Result<Vec<Field>> {
        todo!()
    }

    pub fn select(&self, query: &ast::Query) -> Result<Rows> {
        todo!()
    }

    /// The result in the blocks that ClickHouse would hand to INSERT … SELECT on one thread.
    pub fn stream(&self, query: &ast::Query, sink: &mut dyn FnMut(Block) -> Result<()>) -> Result<()> {
        todo!()
    }

    pub fn explain(&self, explain: &ast::Explain) -> Result<Block> {
        todo!()
    }
}

impl Subqueries for Executor<'_> {
    fn rows(&self, query: &ast::Query) -> Result<Block> {
        Ok(self.select(query)?.block)
    }
}
