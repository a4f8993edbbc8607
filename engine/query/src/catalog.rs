//! The tables that a query can see.

use std::fmt;
use std::sync::Arc;

use data::{Block, Result};
use sql::ast;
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
    /// The rows of other tables under these columns: a Merge table, or a materialized view that differs from its target.
    Merge { columns: Arc<Columns>, tables: Vec<TableId>, is_view: bool },
    /// ClickHouse's table also has the `unmodelled` columns: naming one, or `*`, is NOT_MODELLED.
    System { rows: Block, unmodelled: Vec<&'static str> },
}

/// One replica's view of the tables.
pub trait Catalog {
    fn relation(&self, id: &TableId) -> Result<Relation>;

    /// The tables of a database whose names match a regular expression.
    fn matching(&self, database: &str, pattern: &str) -> Result<Vec<(TableId, Arc<Columns>)>>;

    /// For `clusterAllReplicas`: each replica's host name and view.
    fn replicas(&self, cluster: &str) -> Result<Vec<(String, Box<dyn Catalog + '_>)>>;
}
