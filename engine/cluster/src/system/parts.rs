//! The tables that list parts and their files. Every byte count in them is an estimate.

use data::{Arrange, DataType, Field, Value};
use query::TableId;
use storage::part::Content;
use storage::part::ttl::TtlRange;
use storage::table::TtlEffect;
use storage::{File, Format, Part};

use super::{Built, Listing, default_expression, default_kind, strings};
use crate::{MergeTree, Outdated, Snapshot};

#[derive(Clone, Copy)]
struct Listed<'a> {
    id: &'a TableId,
    table: &'a MergeTree,
    part: &'a Part,
    outdated: Option<&'a Outdated>,
}

impl Listed<'_> {
    fn sum(&self, counts: impl Fn(&Content) -> bool, measure: fn(&File) -> u64) -> u64 {
        self.part.files.iter().filter(|file| counts(&file.content)).map(measure).sum()
    }

    fn bytes(&self, counts: impl Fn(&Content) -> bool) -> u64 {
        self.sum(counts, |file| file.bytes)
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
fn part_columns<'r, 'a, Row>(rows: &'r [Row], listed: fn(&Row) -> Listed<'a>) -> Listing<'r, Row> {
    let is_date: fn(&DataType) -> bool = |ty| *ty == DataType::Date;
    let is_time: fn(&DataType) -> bool = |ty| matches!(ty, DataType::DateTime(_) | DataType::DateTime64(..));
    let is_data = |content: &Content| {
        matches!(content, Content::Column { marks: false, .. } | Content::AllColumns { marks: false })
    };
    let is_marks = |content: &Content| {
        matches!(content, Content::Column { marks: true, .. } | Content::AllColumns { marks: true })
    };
    let time = || DataType::DateTime(Default::default());
    Listing::of(rows)
        .text("partition", |row| listed(row).part.partition.text.clone())
        .text("name", |row| listed(row).table.schema.name_of(listed(row).part))
        .text("part_type", |row| part_type(listed(row).part.format))
        .flag("active", |row| listed(row).outdated.is_none())
        .count("marks", |row| listed(row).part.marks())
        .count("rows", |row| listed(row).part.rows())
        .count("bytes_on_disk", |row| listed(row).part.bytes_on_disk())
        .count("data_compressed_bytes", |row| listed(row).bytes(is_data))
        .count("data_uncompressed_bytes", |row| listed(row).sum(is_data, |file| file.uncompressed_bytes))
        .count("marks_bytes", |row| listed(row).bytes(is_marks))
        .time("modification_time", |row| listed(row).part.written_at)
        .time("remove_time", |row| listed(row).outdated.map_or(0, |outdated| outdated.since))
        .column("min_date", DataType::Date, |row| listed(row).bound(false, is_date))
        .column("max_date", DataType::Date, |row| listed(row).bound(true, is_date))
        .column("min_time", time(), |row| listed(row).bound(false, is_time))
        .column("max_time", time(), |row| listed(row).bound(true, is_time))
        .text("partition_id", |row| listed(row).part.name.partition.to_string())
        .column("min_block_number", DataType::Int64, |row| listed(row).part.name.min_block.into())
        .column("max_block_number", DataType::Int64, |row| listed(row).part.name.max_block.into())
        .column("level", DataType::UInt32, |row| listed(row).part.name.level.into())
        .count("data_version", |row| listed(row).part.name.data_version())
        .text("database", |row| listed(row).id.database.clone())
        .text("table", |row| listed(row).id.name.clone())
        .text("engine", |row| listed(row).table.schema.definition.engine.iter().map(|engine| &*engine.name).collect())
        .text("disk_name", |row| listed(row).part.disk.name().into())
        .count("bytes", |row| listed(row).part.bytes_on_disk())
        .text("part_name", |row| listed(row).table.schema.name_of(listed(row).part))
}

/// Picks a column's data files, or its marks. A Compact part has neither, and so no size for each column.
pub(super) fn of_column(column: &str, of_marks: bool) -> impl Fn(&Content) -> bool {
    move |content| matches!(content, Content::Column { name, marks } if &**name == column && *marks == of_marks)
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
        let is_frozen = |row: &Listed| row.table.replica(self.replica).frozen.find(&row.part.name).is_some();
        part_columns(&self.listed_parts(), |row| *row)
            .count("secondary_indices_compressed_bytes", |row| row.bytes(|content| matches!(content, Content::SkipIndex(_))))
            .flag("is_frozen", is_frozen)
            .texts("projections", |row| strings(row.part.projections.keys()))
            .time("delete_ttl_info_min", |row| row.delete_ttl().map_or(0, |range| range.first))
            .time("delete_ttl_info_max", |row| row.delete_ttl().map_or(0, |range| range.last))
            .flag("visible", |row| row.outdated.is_none())
            .flag("has_lightweight_delete", |row| row.part.has_lightweight_delete())
            .lacking(
                "uuid refcount primary_key_bytes_in_memory primary_key_bytes_in_memory_allocated path marks_size
                primary_key_size secondary_indices_uncompressed_bytes secondary_indices_marks_bytes
                index_granularity_bytes_in_memory index_granularity_bytes_in_memory_allocated hash_of_all_files
                hash_of_uncompressed_files uncompressed_hash_of_compressed_files
                move_ttl_info recompression_ttl_info group_by_ttl_info rows_where_ttl_info default_compression_codec
                creation_tid removal_tid_lock removal_tid creation_csn removal_csn last_removal_attempt_time removal_state",
            )
    }

    pub(super) fn parts_columns(&self) -> Built {
        let columns = |listed: Listed<'a>| {
            listed.part.data.fields.iter().zip(1_u64..).map(move |(field, position)| (listed, field, position))
        };
        let rows: Vec<_> = self.listed_parts().into_iter().flat_map(columns).collect();
        let definition = |listed: &Listed<'a>, field: &Field| {
            listed.table.schema.columns.definitions.iter().find(|column| *column.name == *field.name)
        };
        part_columns(&rows, |row| row.0)
            .text("column", |(_, field, ..)| field.name.to_string())
            .text("type", |(_, field, ..)| field.ty.to_string())
            .count("column_position", |row| row.2)
            .text("default_kind", |(listed, field, ..)| definition(listed, field).map(default_kind).unwrap_or_default())
            .text("default_expression", |(listed, field, ..)| definition(listed, field).map(default_expression).unwrap_or_default())
            .count("column_bytes_on_disk", |(listed, field, _)| listed.bytes(of_column(&field.name, false)) + listed.bytes(of_column(&field.name, true)))
            .count("column_data_compressed_bytes", |(listed, field, _)| listed.bytes(of_column(&field.name, false)))
            .count("column_data_uncompressed_bytes", |(listed, field, _)| listed.sum(of_column(&field.name, false), |file| file.uncompressed_bytes))
            .count("column_marks_bytes", |(listed, field, _)| listed.bytes(of_column(&field.name, true)))
            .lacking(
                "uuid refcount primary_key_bytes_in_memory primary_key_bytes_in_memory_allocated path marks_size
                column_modification_time column_ttl_min column_ttl_max serialization_kind substreams filenames subcolumns",
            )
    }

    pub(super) fn projection_parts(&self) -> Built {
        let projections =
            |listed: Listed<'a>| listed.part.projections.iter().map(move |(name, rows)| (listed, name, *rows));
        let rows: Vec<_> = self.listed_parts().into_iter().flat_map(projections).collect();
        Listing::of(&rows)
            .text("partition", |row| row.0.part.partition.text.clone())
            .text("name", |row| row.1.clone())
            .text("parent_name", |row| row.0.part.name.to_string())
            .flag("active", |row| row.0.outdated.is_none())
            .count("rows", |row| row.2)
            .count("bytes_on_disk", |row| row.0.bytes(|content| matches!(content, Content::Projection(name) if **name == **row.1)))
            .count("parent_rows", |row| row.0.part.rows())
            .text("partition_id", |row| row.0.part.name.partition.to_string())
            .table(|row| row.0.id)
            .text("disk_name", |row| row.0.part.disk.name().into())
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
            .table(|row| row.0.0)
            .column("partition_id", DataType::String.nullable(), |(_, part)| (*part.name.partition).into())
            .text("name", |((_, table), part)| table.schema.name_of(part))
            .count("bytes_on_disk", |(_, part)| part.bytes_on_disk())
            .text("disk", |(_, part)| part.disk.name().into())
            .column("reason", DataType::String.nullable(), |_| "".into())
            .column("min_block_number", DataType::Int64.nullable(), |(_, part)| part.name.min_block.into())
            .column("max_block_number", DataType::Int64.nullable(), |(_, part)| part.name.max_block.into())
            .column("level", DataType::UInt32.nullable(), |(_, part)| part.name.level.into())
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
            .table(|row| row.0.id)
            .text("part", |(listed, _)| listed.part.name.to_string())
            .flag("active", |(listed, _)| listed.outdated.is_none())
            .text("file", |(_, file)| file.name.to_string())
            .count("links", |(_, file)| links[&file.id])
            .count("inode", |(_, file)| file.id.0)
            .count("estimated_bytes", |(_, file)| file.bytes)
            .text("disk", |(listed, _)| listed.part.disk.name().into())
            .lacking("")
    }
}
