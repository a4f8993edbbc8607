//! SHOW CREATE, DESCRIBE, EXISTS and CHECK TABLE.

use data::{Block, DataType, Result, Value, bail, not_modelled};
use sql::ast::{self, ColumnDefinition, Partition, TableName};

use super::Run;
use super::create::column_definition;
use crate::system::{Listing, codecs, default_expression, default_kind};

impl Run<'_> {
    pub(super) fn show_create(&self, name: &TableName) -> Result<Block> {
        let id = self.world.id_of(name);
        self.world.check_database(&id.database)?;
        let table = self.world.defined(name)?;
        Ok(single("statement", DataType::String, format!("{:#}", table.statement(&id)).into()))
    }

    pub(super) fn describe_table(&self, name: &TableName) -> Result<Block> {
        let id = self.world.existing(name)?;
        Ok(describe(&self.world.tables[&id].columns().definitions))
    }

    pub(super) fn describe_query(&mut self, query: &ast::Query) -> Result<Block> {
        let fields = self.query(|executor| executor.describe(query))?;
        Ok(describe(&fields.iter().map(column_definition).collect::<Result<Vec<_>>>()?))
    }

    pub(super) fn exists(&self, name: &TableName) -> Block {
        let id = self.world.id_of(name);
        let is_system =
            id.database == "system" && sql::names::canonical(sql::names::Kind::SystemTable, &id.name).is_some();
        single(
            "result",
            DataType::UInt8,
            (is_system || self.world.tables.get(&id).is_some_and(|table| !table.is_temporary())).into(),
        )
    }

    /// The model's files cannot be damaged, so a table always passes.
    pub(super) fn check_table(&self, name: &TableName, only: Option<&Partition>) -> Result<Block> {
        let table = self.world.table(&self.world.existing(name)?)?;
        let table = match (table.merge_tree(), table.engine()) {
            (Some(table), _) => table,
            (None, engine) if engine.ends_with("Log") => return Err(not_modelled!("CHECK TABLE of a {engine} table")),
            (None, engine) => bail!(NOT_IMPLEMENTED, "The engine {engine} does not support CHECK TABLE"),
        };
        let mut parts = table.replica(self.world.connection.replica).active.to_vec();
        if let Some(only) = only {
            let id = table.schema.partition_id(only, &self.context)?;
            parts.retain(|part| *part.name.partition == id);
        }
        if let Some(Partition::Part(name)) = only {
            parts.retain(|part| part.name.to_string() == *name);
            if parts.is_empty() {
                bail!(NO_SUCH_DATA_PART, "There is no part {name} to check");
            }
        }
        if self.context.settings.flag("check_query_single_value_result") {
            return Ok(single("result", DataType::UInt8, true.into()));
        }
        let listing = Listing::of(&parts).text("part_path", &|part| table.schema.name_of(part));
        Ok(listing.column("is_passed", DataType::UInt8, &|_| true.into()).text("message", &|_| String::new()).block)
    }
}

fn single(name: &str, ty: DataType, value: Value) -> Block {
    Listing::of(&[value]).column(name, ty, &Value::clone).block
}

fn describe(columns: &[ColumnDefinition]) -> Block {
    Listing::of(columns)
        .text("name", &|column| column.name.clone())
        .text("type", &|column| column.ty.iter().map(|ty| format!("{ty:#}")).collect())
        .text("default_type", &default_kind)
        .text("default_expression", &default_expression)
        .text("comment", &|column| column.comment.clone().unwrap_or_default())
        .text("codec_expression", &codecs)
        .text("ttl_expression", &|column| column.ttl.iter().map(ToString::to_string).collect())
        .block
}
