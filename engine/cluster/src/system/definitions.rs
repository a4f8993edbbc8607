//! The tables that describe definitions: databases, tables, columns, indexes and projections.

use std::sync::Arc;

use data::{Arrange, DataType};
use query::TableId;
use sql::ast::ColumnDefinition;
use storage::part::Content;
use storage::table::names::mentions;
use storage::{Key, Part, Schema};

use super::parts::{ColumnBytes, add_column_bytes};
use super::{Built, Listing, enumeration, strings};
use crate::{MergeTree, Snapshot, Table, TableKind};

pub(crate) fn default_kind(column: &ColumnDefinition) -> String {
    column.default.iter().map(|(kind, _)| kind.keyword()).collect()
}

pub(crate) fn default_expression(column: &ColumnDefinition) -> String {
    column.default.iter().map(|(_, expr)| expr.to_string()).collect()
}

pub(crate) fn codecs(column: &ColumnDefinition) -> String {
    strings(&column.codecs).join(", ")
}

/// A row of `system.columns`.
struct TableColumn<'a> {
    id: &'a TableId,
    table: &'a Table,
    column: &'a ColumnDefinition,
    position: u64,
    bytes: ColumnBytes,
}

fn key_text(key: &Key) -> String {
    strings(&key.written).join(", ")
}

impl<'a> Snapshot<'a> {
    pub(super) fn databases(&self) -> Built {
        let built_in = ["INFORMATION_SCHEMA", "information_schema", "system"];
        let mut names: Vec<_> = self.world.databases.iter().map(String::as_str).chain(built_in).collect();
        names.arrange();
        Listing::of(&names)
            .text("name", &|name| name.to_string())
            .text("database", &|name| name.to_string())
            .lacking("engine data_path metadata_path uuid engine_full comment")
    }

    /// The sum over the table's active parts, if it has parts.
    fn total(&self, table: &'a Table, measure: &dyn Fn(&Part) -> u64) -> Option<u64> {
        Some(self.active_parts(table)?.iter().map(|part| measure(part)).sum())
    }

    /// A materialized view has those of its inner table.
    fn active_parts(&self, table: &'a Table) -> Option<&'a [Arc<Part>]> {
        let table = table.owned_target().and_then(|inner| self.world.table(inner).ok()).unwrap_or(table);
        Some(&table.merge_tree()?.replica(self.replica).active)
    }

    pub(super) fn tables(&self) -> Built {
        let rows: Vec<_> = self.world.tables().collect();
        let of_schema = |table: &Table, text: fn(&Schema) -> String| {
            table.merge_tree().map_or_else(String::new, |table| text(&table.schema))
        };

        let maybe_count = || DataType::UInt64.nullable();
        Listing::of(&rows)
            .text("database", &|(id, table)| if table.is_temporary() { String::new() } else { id.database.clone() })
            .text("name", &|(id, _)| id.name.clone())
            .text("engine", &|(_, table)| table.engine().into())
            .flag("is_temporary", &|(_, table)| table.is_temporary())
            .texts("dependencies_database", &|(id, _)| strings(self.world.views_on(id).map(|(view, _)| &view.database)))
            .texts("dependencies_table", &|(id, _)| strings(self.world.views_on(id).map(|(view, _)| &view.name)))
            .text("create_table_query", &|(id, table)| table.statement(id).to_string())
            .text("engine_full", &|(_, table)| if table.create.query.is_some() { String::new() } else { table.definition().engine_full() })
            .text("as_select", &|(_, table)| strings(&table.create.query).concat())
            .text("partition_key", &|(_, table)| of_schema(table, |schema| strings(&schema.definition.partition_by).concat()))
            .text("sorting_key", &|(_, table)| of_schema(table, |schema| key_text(&schema.sorting_key)))
            .text("primary_key", &|(_, table)| of_schema(table, |schema| key_text(&schema.primary_key)))
            .text("sampling_key", &|(_, table)| of_schema(table, |schema| strings(&schema.definition.sample_by).concat()))
            .text("storage_policy", &|(_, table)| of_schema(table, |schema| schema.settings.text("storage_policy").into()))
            .column("total_rows", maybe_count(), &|(_, table)| match &table.kind {
                TableKind::Memory { blocks, .. } => blocks[self.replica.index()].iter().map(|block| block.rows).sum::<usize>().into(),
                TableKind::Null { .. } if table.engine() == "Null" => 0_u64.into(),
                _ => self.total(table, &|part| part.rows() as u64).into(),
            })
            .column("total_bytes", maybe_count(), &|(_, table)| self.total(table, &Part::bytes_on_disk).into())
            .column("parts", maybe_count(), &|(_, table)| table.merge_tree().map(|table| table.replica(self.replica).parts().count()).into())
            .column("active_parts", maybe_count(), &|(_, table)| self.total(table, &|_| 1).into())
            .column("total_marks", maybe_count(), &|(_, table)| table.merge_tree().map(|table| table.replica(self.replica).parts().map(|(part, _)| part.marks()).sum::<usize>()).into())
            .text("comment", &|(_, table)| table.definition().comment.clone().unwrap_or_default())
            .text("table", &|(id, _)| id.name.clone())
            .lacking(
                "uuid data_paths metadata_path metadata_modification_time metadata_version parameterized_view_parameters
                total_bytes_uncompressed active_on_fly_data_mutations active_on_fly_alter_mutations
                active_on_fly_metadata_mutations lifetime_rows lifetime_bytes has_own_data loading_dependencies_database
                loading_dependencies_table loading_dependent_database loading_dependent_table definer",
            )
    }

    pub(super) fn columns(&self) -> Built {
        let mut rows = Vec::new();
        for (id, table) in self.world.tables() {
            let columns = table.columns();
            let mut sizes = vec![ColumnBytes::default(); columns.all.len()];
            for part in self.active_parts(table).unwrap_or_default() {
                add_column_bytes(part, &|name| columns.position(name), &mut sizes);
            }
            for ((column, bytes), position) in columns.definitions.iter().zip(sizes).zip(1..) {
                rows.push(TableColumn { id, table, column, position, bytes });
            }
        }
        let is_in = |row: &TableColumn, key: fn(&Schema) -> &Key| {
            row.table.merge_tree().is_some_and(|table| key(&table.schema).reads(&row.column.name))
        };
        Listing::of(&rows)
            .table(&|row| row.id)
            .text("name", &|row| row.column.name.clone())
            .text("type", &|row| strings(&row.column.ty).concat())
            .count("position", &|row| row.position)
            .text("default_kind", &|row| default_kind(row.column))
            .text("default_expression", &|row| default_expression(row.column))
            .count("data_compressed_bytes", &|row| row.bytes.compressed)
            .count("data_uncompressed_bytes", &|row| row.bytes.uncompressed)
            .count("marks_bytes", &|row| row.bytes.marks)
            .text("comment", &|row| row.column.comment.clone().unwrap_or_default())
            .flag("is_in_partition_key", &|row| is_in(row, |schema| &schema.partition_key))
            .flag("is_in_sorting_key", &|row| is_in(row, |schema| &schema.sorting_key))
            .flag("is_in_primary_key", &|row| is_in(row, |schema| &schema.primary_key))
            .flag("is_in_sampling_key", &|row| {
                row.table.definition().sample_by.iter().any(|key| mentions(key, &row.column.name))
            })
            .text("compression_codec", &|row| {
                if row.column.codecs.is_empty() { String::new() } else { format!("CODEC({})", codecs(row.column)) }
            })
            .text("column", &|row| row.column.name.clone())
            .lacking(
                "character_octet_length numeric_precision numeric_precision_radix numeric_scale
                datetime_precision serialization_hint",
            )
    }

    pub(super) fn skip_indexes(&self) -> Built {
        let of_table =
            |(id, table): (&'a TableId, &'a MergeTree)| table.schema.skip_indexes.iter().map(move |index| (id, index));
        let rows: Vec<_> = self.merge_trees().flat_map(of_table).collect();
        Listing::of(&rows)
            .table(&|row| row.0)
            .text("name", &|(_, index)| index.definition.name.clone())
            .text("type", &|(_, index)| index.definition.kind.name.clone())
            .text("type_full", &|(_, index)| index.definition.kind.to_string())
            .text("expr", &|(_, index)| key_text(&index.key))
            .count("granularity", &|(_, index)| index.definition.granularity)
            .count("data_compressed_bytes", &|(id, index)| {
                let content = Content::SkipIndex(index.definition.name.as_str().into());
                let of_part =
                    |part: &Part| part.files.iter().filter(|file| file.content == content).map(|file| file.bytes).sum();
                self.total(&self.world.tables[*id], &of_part).unwrap_or(0)
            })
            .lacking("data_uncompressed_bytes marks_bytes")
    }

    pub(super) fn projections(&self) -> Built {
        let of_table = |(id, table): (&'a TableId, &'a MergeTree)| {
            table.schema.definition.projections.iter().map(move |projection| (id, projection))
        };
        let rows: Vec<_> = self.merge_trees().flat_map(of_table).collect();
        Listing::of(&rows)
            .table(&|row| row.0)
            .text("name", &|(_, projection)| projection.name.clone())
            .column("type", enumeration(&[("Normal", 0), ("Aggregate", 1)]), &|(_, projection)| {
                projection.order_by.is_empty().into()
            })
            .texts("sorting_key", &|(_, projection)| {
                strings(projection.order_by.iter().map(|item| &item.expr).chain(&projection.group_by))
            })
            .text("query", &|(_, projection)| projection.query())
            .lacking("")
    }
}
