//! The tables that list parts and their files. Every byte count in them is an estimate.

use data::{Arrange, DataType, Field, Value};
use query::TableId;
use sql::ast::ColumnDefinition;
use storage::part::Content;
use storage::part::ttl::TtlRange;
use storage::table::TtlEffect;
use storage::{Format, Part};

use super::{Built, Listing, default_expression, default_kind, strings};
use crate::{MergeTree, Outdated, Snapshot};

#[derive(Clone, Copy)]
struct Listed<'a> {
    id: &'a TableId,
    table: &'a MergeTree,
    part: &'a Part,
    outdated: Option<&'a Outdated>,
}

/// A row of `system.parts_columns`.
struct PartColumn<'a> {
    /// Its part's position in the listing.
    owner: u32,
    field: &'a Field,
    definition: Option<&'a ColumnDefinition>,
    position: u64,
    bytes: ColumnBytes,
}

impl Listed<'_> {
    fn bytes(&self, counts: &dyn Fn(&Content) -> bool) -> u64 {
        self.part.files.iter().filter(|file| counts(&file.content)).map(|file| file.bytes).sum()
    }

    fn delete_ttl(&self) -> Option<&TtlRange> {
        self.part.ttl_ranges.iter().find(|range| matches!(range.ttl.effect, TtlEffect::Delete { filter: None }))
    }

    /// The least or greatest value in the part of the partition key's one column of such a type, or else 0.
    fn bound(&self, greatest: bool, is_wanted: fn(&DataType) -> bool) -> Value {
        let columns = self.table.schema.partition_key.columns();
        let mut found = columns.iter().zip(&self.part.minmax).filter(|(column, _)| is_wanted(column.ty.plain()));
        match (found.next(), found.next()) {
            (Some((column, (least, most))), None) => {
                let ticks = if let DataType::DateTime64(scale, _) = column.ty.plain() {
                    10_i128.pow((*scale).into())
                } else {
                    1
                };
                Value::Int((if greatest { most } else { least }).as_i128().unwrap_or(0) / ticks)
            }
            _ => Value::Int(0),
        }
    }
}

/// The columns that `system.parts` and `system.parts_columns` share.
fn part_columns<'r, 'a>(rows: &'r [Listed<'a>]) -> Listing<'r, Listed<'a>> {
    let is_date: fn(&DataType) -> bool = |ty| *ty == DataType::Date;
    let is_time: fn(&DataType) -> bool = |ty| matches!(ty, DataType::DateTime(_) | DataType::DateTime64(..));
    let time = || DataType::DateTime(Default::default());
    Listing::of(rows)
        .text("partition", &|row| row.table.schema.partition_text(row.part))
        .text("name", &|row| row.table.schema.name_of(row.part))
        .text("part_type", &|row| part_type(row.part.format))
        .flag("active", &|row| row.outdated.is_none())
        .count("marks", &|row| row.part.marks())
        .count("rows", &|row| row.part.rows())
        .count("bytes_on_disk", &|row| row.part.bytes_on_disk())
        .count("data_compressed_bytes", &|row| row.bytes(&Content::is_data))
        .count("data_uncompressed_bytes", &|row| row.part.uncompressed_bytes())
        .count("marks_bytes", &|row| row.bytes(&Content::is_marks))
        .time("modification_time", &|row| row.part.written_at)
        .time("remove_time", &|row| row.outdated.map_or(0, |outdated| outdated.since))
        .column("min_date", DataType::Date, &|row| row.bound(false, is_date))
        .column("max_date", DataType::Date, &|row| row.bound(true, is_date))
        .column("min_time", time(), &|row| row.bound(false, is_time))
        .column("max_time", time(), &|row| row.bound(true, is_time))
        .text("partition_id", &|row| row.part.name.partition.to_string())
        .column("min_block_number", DataType::Int64, &|row| row.part.name.min_block.into())
        .column("max_block_number", DataType::Int64, &|row| row.part.name.max_block.into())
        .column("level", DataType::UInt32, &|row| row.part.name.level.into())
        .count("data_version", &|row| row.part.name.data_version())
        .text("database", &|row| row.id.database.clone())
        .text("table", &|row| row.id.name.clone())
        .text("engine", &|row| row.table.schema.definition.engine.iter().map(|engine| &*engine.name).collect())
        .text("disk_name", &|row| row.part.disk.name().into())
        .count("bytes", &|row| row.part.bytes_on_disk())
        .count("marks_size", &|row| row.bytes(&Content::is_marks))
        .text("part_name", &|row| row.table.schema.name_of(row.part))
}

/// A column's files. A Compact part has none, and so no size for each column.
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnBytes {
    pub compressed: u64,
    pub uncompressed: u64,
    pub marks: u64,
}

/// Adds the part's files to the sizes of its columns, which `position` finds by name.
pub(super) fn add_column_bytes(part: &Part, position: &dyn Fn(&str) -> Option<usize>, sizes: &mut [ColumnBytes]) {
    for file in part.files.iter() {
        let Content::Column { name, marks } = &file.content else { continue };
        match position(name).map(|position| &mut sizes[position]) {
            Some(size) if *marks => size.marks += file.bytes,
            Some(size) => {
                size.compressed += file.bytes;
                size.uncompressed += file.uncompressed_bytes;
            }
            None => {}
        }
    }
}

pub(super) fn part_type(format: Format) -> String {
    if format == Format::Wide { "Wide" } else { "Compact" }.into()
}

impl<'a> Snapshot<'a> {
    fn listed_parts(&self) -> Vec<Listed<'a>> {
        let of_table = |(id, table): (&'a TableId, &'a MergeTree)| {
            let parts = table.replica(self.replica).parts();
            let mut listed: Vec<_> = parts.map(|(part, outdated)| Listed { id, table, part, outdated }).collect();
            listed.arrange_by_key(|listed| &listed.part.name);
            listed
        };
        self.merge_trees().flat_map(of_table).collect()
    }

    pub(super) fn parts_table(&self) -> Built {
        part_columns(&self.listed_parts())
            .count("secondary_indices_compressed_bytes", &|row| row.bytes(&|content| matches!(content, Content::SkipIndex(_))))
            .flag("is_frozen", &|row| row.table.replica(self.replica).frozen.find(&row.part.name).is_some())
            .texts("projections", &|row| strings(row.part.projections.keys()))
            .time("delete_ttl_info_min", &|row| row.delete_ttl().map_or(0, |range| range.first))
            .time("delete_ttl_info_max", &|row| row.delete_ttl().map_or(0, |range| range.last))
            .text("_state", &|row| if row.outdated.is_none() { "Active" } else { "Outdated" }.into())
.flag("visible", &|row| row.outdated.is_none())
            .flag("has_lightweight_delete", &|row| row.part.has_lightweight_delete())
            .lacking(
                "uuid refcount primary_key_bytes_in_memory primary_key_bytes_in_memory_allocated path
                primary_key_size secondary_indices_uncompressed_bytes secondary_indices_marks_bytes
                index_granularity_bytes_in_memory index_granularity_bytes_in_memory_allocated hash_of_all_files
                hash_of_uncompressed_files uncompressed_hash_of_compressed_files
                move_ttl_info recompression_ttl_info group_by_ttl_info rows_where_ttl_info default_compression_codec
                creation_tid removal_tid_lock removal_tid creation_csn removal_csn last_removal_attempt_time removal_state",
            )
    }

    pub(super) fn parts_columns(&self) -> Built {
        let (parts, mut rows) = (self.listed_parts(), Vec::new());
        for (owner, Listed { part, table, .. }) in (0..).zip(&parts) {
            let (fields, columns) = (&part.data.fields, &table.schema.columns);
            let position = |name: &str| {
                let is_named = |&at: &usize| *fields[at].name == *name;
                part.position_of(&table.schema, name).filter(is_named).or_else(|| part.data.position(name))
            };
            let mut sizes = vec![ColumnBytes::default(); fields.len()];
            add_column_bytes(part, &position, &mut sizes);
            for ((field, bytes), position) in fields.iter().zip(sizes).zip(1..) {
                rows.push(PartColumn { owner, field, definition: columns.definition_of(&field.name), position, bytes });
            }
        }
        let shared = part_columns(&parts).block.take(&Vec::from_iter(rows.iter().map(|row| row.owner)));
        Listing { rows: &rows, block: shared }
            .text("column", &|row| row.field.name.to_string())
            .text("type", &|row| row.field.ty.to_string())
            .count("column_position", &|row| row.position)
            .text("default_kind", &|row| row.definition.map(default_kind).unwrap_or_default())
            .text("default_expression", &|row| row.definition.map(default_expression).unwrap_or_default())
            .count("column_bytes_on_disk", &|row| row.bytes.compressed + row.bytes.marks)
            .count("column_data_compressed_bytes", &|row| row.bytes.compressed)
            .count("column_data_uncompressed_bytes", &|row| row.bytes.uncompressed)
            .count("column_marks_bytes", &|row| row.bytes.marks)
            .lacking(
                "uuid refcount primary_key_bytes_in_memory primary_key_bytes_in_memory_allocated path
                column_modification_time column_ttl_min column_ttl_max serialization_kind substreams filenames subcolumns",
            )
    }

    pub(super) fn projection_parts(&self) -> Built {
        let projections =
            |listed: Listed<'a>| listed.part.projections.iter().map(move |(name, rows)| (listed, name, *rows));
        let rows: Vec<_> = self.listed_parts().into_iter().flat_map(projections).collect();
        Listing::of(&rows)
            .text("partition", &|row| row.0.part.partition.text.clone())
            .text("name", &|row| row.1.clone())
            .text("parent_name", &|row| row.0.part.name.to_string())
            .flag("active", &|row| row.0.outdated.is_none())
            .count("rows", &|row| row.2)
            .count("bytes_on_disk", &|row| row.0.bytes(&|content| matches!(content, Content::Projection(name) if **name == **row.1)))
            .count("parent_rows", &|row| row.0.part.rows())
            .text("partition_id", &|row| row.0.part.name.partition.to_string())
            .table(&|row| row.0.id)
            .text("disk_name", &|row| row.0.part.disk.name().into())
            .lacking(
                "part_type parent_uuid parent_part_type marks data_compressed_bytes data_uncompressed_bytes marks_bytes
                parent_marks parent_bytes_on_disk modification_time remove_time refcount min_date max_date min_time max_time
                min_block_number max_block_number level data_version is_frozen engine path is_broken exception_code exception
                hash_of_all_files hash_of_uncompressed_files uncompressed_hash_of_compressed_files default_compression_codec
                bytes marks_size part_name",
            )
    }

    pub(super) fn detached_parts(&self) -> Built {
        let of_table = |(id, table): (&'a TableId, &'a MergeTree)| {
            table.replica(self.replica).detached.iter().map(move |part| ((id, table), part))
        };
        let rows: Vec<_> = self.merge_trees().flat_map(of_table).collect();
        Listing::of(&rows)
            .table(&|row| row.0.0)
            .column("partition_id", DataType::String.nullable(), &|(_, part)| (*part.name.partition).into())
            .text("name", &|((_, table), part)| table.schema.name_of(part))
            .count("bytes_on_disk", &|(_, part)| part.bytes_on_disk())
            .text("disk", &|(_, part)| part.disk.name().into())
            .column("reason", DataType::String.nullable(), &|_| "".into())
            .column("min_block_number", DataType::Int64.nullable(), &|(_, part)| part.name.min_block.into())
            .column("max_block_number", DataType::Int64.nullable(), &|(_, part)| part.name.max_block.into())
            .column("level", DataType::UInt32.nullable(), &|(_, part)| part.name.level.into())
            .lacking("modification_time path")
    }

    pub(super) fn files(&self) -> Built {
        let links = self.world.link_counts(self.replica);
        let files = |listed: Listed<'a>| {
            let plain_files = listed.part.files.iter().filter(|file| !matches!(file.content, Content::Projection(_)));
            plain_files.map(move |file| (listed, file))
        };
        let rows: Vec<_> = self.listed_parts().into_iter().flat_map(files).collect();
        Listing::of(&rows)
            .table(&|row| row.0.id)
            .text("part", &|(listed, _)| listed.part.name.to_string())
            .flag("active", &|(listed, _)| listed.outdated.is_none())
            .text("file", &|(_, file)| file.name.to_string())
            .count("links", &|(_, file)| links.of(file.id))
            .count("inode", &|(_, file)| file.id.0)
            .count("estimated_bytes", &|(_, file)| file.bytes)
            .text("disk", &|(listed, _)| listed.part.disk.name().into())
            .lacking("")
    }
}
