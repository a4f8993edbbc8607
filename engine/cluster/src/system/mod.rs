//! The system tables, and `sim.files`. Each is built from the world when a query names it.

mod definitions;
mod logs;
mod parts;
mod server;
mod work;

use data::time::Zone;
use data::{Block, Column, DataType, Field, Result, Value, bail, not_modelled};
pub(crate) use definitions::{codecs, default_expression, default_kind};
pub(crate) use logs::LoggedQuery;
use query::{Relation, TableId};
use sql::names::{self, Kind};

use crate::{MergeTree, Snapshot};

type Build = fn(&Snapshot) -> Built;

/// Besides `system.one`, `system.numbers` and `system.zeros`, which need no world.
pub const SYSTEM_TABLES: &[(&str, Build)] = &[
    ("sim.files", |snapshot| snapshot.files()),
    ("system.clusters", |snapshot| snapshot.clusters()),
    ("system.columns", |snapshot| snapshot.columns()),
    ("system.data_skipping_indices", |snapshot| snapshot.skip_indexes()),
    ("system.databases", |snapshot| snapshot.databases()),
    ("system.detached_parts", |snapshot| snapshot.detached_parts()),
    ("system.disks", |_| server::disks()),
    ("system.merge_tree_settings", |_| server::settings(&sql::Settings::merge_tree())),
    ("system.merges", |snapshot| snapshot.merges()),
    ("system.metrics", |snapshot| snapshot.metrics()),
    ("system.mutations", |snapshot| snapshot.mutations()),
    ("system.part_log", |snapshot| snapshot.part_log()),
    ("system.parts", |snapshot| snapshot.parts_table()),
    ("system.parts_columns", |snapshot| snapshot.parts_columns()),
    ("system.projection_parts", |snapshot| snapshot.projection_parts()),
    ("system.projections", |snapshot| snapshot.projections()),
    ("system.query_log", |snapshot| snapshot.query_log()),
    ("system.replicas", |snapshot| snapshot.replicas_table()),
    ("system.replication_queue", |snapshot| snapshot.replication_queue()),
    ("system.settings", |snapshot| server::settings(&snapshot.settings)),
    ("system.storage_policies", |_| server::storage_policies()),
    ("system.tables", |snapshot| snapshot.tables()),
];

pub(crate) fn is_built_in(database: &str) -> bool {
    matches!(database, "system" | "sim" | "information_schema" | "INFORMATION_SCHEMA")
}

impl<'a> Snapshot<'a> {
    pub(crate) fn system_table(&self, id: &TableId) -> Result<Relation> {
        let full_name = format!("{}.{}", id.database, id.name);

        if matches!(&*full_name, "sim.files" | "system.parts_columns")
            && self.merge_trees().any(|(_, table)| table.schema.persists_block_columns())
        {
            return Err(not_modelled!("{id} beside a table that stores _block_number or _block_offset"));
        }
        match SYSTEM_TABLES.iter().find(|(name, _)| *name == full_name) {
            Some((_, build)) => {
                let Built { block, unmodelled } = build(self);
                Ok(Relation::System { rows: block, unmodelled: unmodelled.split_whitespace().collect() })
            }
            None if id.database == "system" => Err(names::missing(Kind::SystemTable, &id.name)),
            None if id.database == "sim" => bail!(UNKNOWN_TABLE, "Table {id} does not exist. There is sim.files"),
            None => Err(not_modelled!("the table {id}")),
        }
    }

    fn merge_trees(&self) -> impl Iterator<Item = (&'a TableId, &'a MergeTree)> + use<'a> {
        let world = self.world;
        world.merge_trees().filter(move |(id, _)| !world.tables[id].is_temporary())
    }
}

pub struct Built {
    pub block: Block,
    /// The other columns of ClickHouse's table, apart by white space.
    unmodelled: &'static str,
}

/// Builds a block a column at a time, from one item for each row.
pub(crate) struct Listing<'a, Row> {
    rows: &'a [Row],
    pub block: Block,
}

impl<'a, Row> Listing<'a, Row> {
    pub fn of(rows: &'a [Row]) -> Self {
        Listing { rows, block: Block::of_rows(rows.len()) }
    }

    /// No method is generic over its closure, so that hundreds of columns share one copy of it.
    pub fn column(mut self, name: &str, ty: DataType, value: &dyn Fn(&Row) -> Value) -> Self {
        let column = Column::from_values(&ty, &self.rows.iter().map(value).collect::<Vec<_>>());
        self.block.push(Field::new(name, ty), column);
        self
    }

    pub fn text(self, name: &str, text: &dyn Fn(&Row) -> String) -> Self {
        self.column(name, DataType::String, &|row| text(row).into())
    }

    fn texts(self, name: &str, texts: &dyn Fn(&Row) -> Vec<String>) -> Self {
        self.column(name, DataType::array(DataType::String), &|row| texts(row).into_iter().collect())
    }

    fn count<Count: Into<Value>>(self, name: &str, count: &dyn Fn(&Row) -> Count) -> Self {
        self.column(name, DataType::UInt64, &|row| count(row).into())
    }

    fn flag(self, name: &str, flag: &dyn Fn(&Row) -> bool) -> Self {
        self.column(name, DataType::UInt8, &|row| flag(row).into())
    }

    fn time(self, name: &str, time: &dyn Fn(&Row) -> u64) -> Self {
        self.column(name, DataType::DateTime(Zone::default()), &|row| time(row).into())
    }

    /// `database` and `table`.
    fn table(self, id: &dyn Fn(&Row) -> &TableId) -> Self {
        self.text("database", &|row| id(row).database.clone()).text("table", &|row| id(row).name.clone())
    }

    fn lacking(self, unmodelled: &'static str) -> Built {
        Built { block: self.block, unmodelled }
    }
}

fn enumeration(values: &[(&str, i16)]) -> DataType {
    DataType::Enum8(data::EnumType(values.iter().map(|&(name, code)| (name.into(), code)).collect()).into())
}

fn strings<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
