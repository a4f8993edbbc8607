//! The columns that every MergeTree table has without storing them.

use std::ops::Range;

use data::{Column, DataType, Field, Result, Value, not_modelled};

use super::Read;
use crate::Schema;
use crate::table::ROW_EXISTS;

/// `_part`, `_partition_id`, `_part_offset` and the others.
pub fn virtual_columns(schema: &Schema) -> Vec<Field> {
    let name = || DataType::LowCardinality(DataType::String.into());
    let mut columns = vec![
        ("_part", name()),
        ("_part_index", DataType::UInt64),
        ("_part_starting_offset", DataType::UInt64),
        ("_part_uuid", DataType::Uuid),
        ("_partition_id", name()),
        ("_sample_factor", DataType::Float64),
        ("_part_offset", DataType::UInt64),
        ("_part_granule_offset", DataType::UInt64),
        ("_part_data_version", DataType::UInt64),
        ("_disk_name", name()),
        (ROW_EXISTS, DataType::UInt8),
        ("_block_number", DataType::UInt64),
        ("_block_offset", DataType::UInt64),
    ];
    if !schema.partition_key.bound.is_empty() {
        let types = schema.partition_key.bound.iter().map(|key| key.ty.clone());
        columns.push(("_partition_value", DataType::tuple(types.collect())));
    }
    let unshadowed = columns.into_iter().filter(|(name, _)| schema.columns.position(name).is_none());
    unshadowed.map(|(name, ty)| Field::new(name, ty)).collect()
}

impl Read<'_> {
    /// Whether [`Part::read`](crate::Part::read) gives the column.
    pub(super) fn is_stored(&self, name: &str) -> bool {
        name == ROW_EXISTS || self.schema.columns.stored_field(name).is_some()
    }

    /// The value of a virtual column that is the same throughout a part.
    pub(super) fn part_constant(&self, position: usize, name: &str) -> Option<Value> {
        let part = &self.parts[position];
        Some(match name {
            _ if self.is_stored(name) => return None,
            "_part" => self.schema.name_of(part).into(),
            "_part_index" => position.into(),
            "_part_starting_offset" => self.parts[..position].iter().map(|part| part.rows()).sum::<usize>().into(),
            "_part_uuid" => Value::UInt(0),
            "_partition_id" => (*part.name.partition).into(),
            "_partition_value" => Value::Tuple(part.partition.values.clone()),
            "_sample_factor" => Value::Float(1.0),
            "_part_data_version" => part.name.data_version().into(),
            "_disk_name" => part.disk.name().into(),
            "_block_number" => part.name.min_block.into(),
            _ => return None,
        })
    }

    pub(super) fn virtual_column(&self, position: usize, field: &Field, rows: Range<usize>) -> Result<Column> {
        if field.name.starts_with("_block_") && self.schema.persists_block_columns() {
            return Err(not_modelled!("a persisted {} column", field.name));
        }
        let granules = &self.parts[position].granules;
        match (&*field.name, self.part_constant(position, &field.name)) {
            (_, Some(value)) => Ok(Column::from_values(&field.ty, &[value]).repeat(rows.len())),
            ("_part_offset" | "_block_offset", _) => Ok(rows.map(|row| row as u64).collect()),
            ("_part_granule_offset", _) => Ok(rows.map(|row| granules.of_row(row) as u64).collect()),
            (name, _) => Err(not_modelled!("the virtual column {name}")),
        }
    }
}
