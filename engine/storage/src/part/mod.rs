//! A part: sorted rows in granules, their indexes, and a directory of files.

pub(crate) mod blocks;
mod files;
mod granules;
mod name;
mod partition;
mod streams;
pub mod ttl;
pub mod write;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use data::cast::{Mode, cast};
use data::{Block, Buffer, Column, DataType, Field, Result, Value, not_modelled};
use expr::Context;

pub(crate) use self::files::Links;
pub use self::files::{Content, File, FileId, FileIds};
pub use self::granules::Granules;
pub use self::name::PartName;
pub use self::partition::PartitionValue;
use self::ttl::TtlRange;
use crate::Schema;
use crate::index::SkipIndexData;
use crate::table::values::{blank, evaluate, structure_of, unknown_value};
use crate::table::{ColumnId, ROW_EXISTS, if_modelled, is_metadata_only, is_unknown};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Wide,
    Compact,
}

/// The policy `default` has the first; `tiered` has it as volume `hot`, and the second as volume `cold`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disk {
    Default,
    Remote,
}

impl Disk {
    pub fn name(self) -> &'static str {
        match self {
            Disk::Default => "default",
            Disk::Remote => "remote",
        }
    }
}

/// The serial number that a row got when it was inserted. It follows the row through merges and mutations.
pub type Origin = u32;

/// Never changed once written. A clone shares the columns.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: PartName,
    pub partition: Arc<PartitionValue>,
    pub format: Format,
    pub disk: Disk,
    /// By the virtual clock.
    pub written_at: u64,
    /// The columns that the table had then, and `_row_exists` after a lightweight DELETE.
    pub data: Block,
    pub origins: Buffer<Origin>,
    pub granules: Granules,
    /// False only under `index_granularity_bytes = 0`.
    pub has_final_mark: bool,
    /// False for an empty part unless a mutation filtered its last rows away. Then the next writes `columns_substreams.txt`.
    pub(crate) knows_substreams: bool,
    /// The primary key at each mark: each granule's first row, then the part's last if it has a final mark.
    pub primary_index: Vec<Column>,
    /// The least and greatest value of each of `schema.partition_key.columns()`.
    pub minmax: Vec<(Value, Value)>,
    /// Only those that were built for this part.
    pub skip_indexes: BTreeMap<String, Arc<SkipIndexData>>,
    /// The projections that were built for this part, with their row counts.
    pub projections: BTreeMap<String, usize>,
    /// In order of name.
    pub files: Arc<[File]>,
    /// When its rows fall due, for each TTL that the table had then.
    pub ttl_ranges: Vec<TtlRange>,
    /// In step with `data`; `None` for a column that the table does not have.
    pub(crate) column_ids: Vec<Option<ColumnId>>,
}

impl Part {
    pub fn rows(&self) -> usize {
        self.data.rows
    }

    /// As `system.parts` counts them.
    pub fn marks(&self) -> usize {
        self.granules.count() + usize::from(self.has_final_mark && self.rows() > 0)
    }

    /// An estimate.
    pub fn bytes_on_disk(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// An estimate of its columns' bytes before compression.
    pub fn uncompressed_bytes(&self) -> u64 {
        self.files.iter().filter(|file| file.content.is_data()).map(|file| file.uncompressed_bytes).sum()
    }

    pub fn has_lightweight_delete(&self) -> bool {
        self.data.position(ROW_EXISTS).is_some()
    }

    /// Without those that a lightweight DELETE hid.
    pub fn visible_rows(&self) -> usize {
        let mask = self.data.column(ROW_EXISTS);
        mask.map_or(self.rows(), |mask| mask.numbers::<u8>().iter().filter(|&&exists| exists != 0).count())
    }

    /// Where in `data` the table's column is, under whatever name it had when the part was written.
    pub fn position_of(&self, schema: &Schema, name: &str) -> Option<usize> {
        let id = schema.column_id(name)?;
        // Most parts have just the table's columns.
        let likely = schema.columns.position(name).filter(|&at| self.column_ids.get(at) == Some(&Some(id)));
        likely.or_else(|| self.column_ids.iter().position(|&stored| stored == Some(id)))
    }

    /// Stored columns as the table defines them now: one that the part lacks is computed from its default, one of
    /// an older type is converted. Also `_row_exists`, which is not applied here.
    ///
    /// A column whose values are unknown is refused, unless it is asked for as [`mergeable_fields`] lists it.
    pub fn read(&self, schema: &Schema, fields: &[Field], rows: Range<usize>, context: &Context) -> Result<Block> {
        let mut block = Block::of_rows(rows.len());
        for field in fields {
            block.push(field.clone(), self.read_column(schema, field, rows.clone(), context)?);
        }
        Ok(block)
    }

    pub(crate) fn read_column(
        &self,
        schema: &Schema,
        field: &Field,
        rows: Range<usize>,
        context: &Context,
    ) -> Result<Column> {
        if is_unknown(field) {
            return Ok(Column::defaults(&field.ty, rows.len()));
        }
        if let Some(position) = self.position_of(schema, &field.name) {
            let (stored, column) = (&self.data.fields[position], self.data.columns[position].slice(rows));
            return match &stored.ty {
                DataType::Nothing => Err(unknown_value(&field.name)),
                ty if is_metadata_only(ty, &field.ty) => Ok(column),
                ty => cast(&column, ty, &field.ty, Mode::Plain),
            };
        }
        if &*field.name == ROW_EXISTS {
            return Ok(vec![1u8; rows.len()].into());
        }
        let namesake = self.data.position(&field.name).and_then(|position| self.column_ids[position]);
        if namesake.is_some_and(|id| !schema.has_column(id)) {
            return Err(not_modelled!("reading {}, added again before its DROP has reached every part", field.name));
        }
        match schema.columns.bind_default(field, context)? {
            Some(default) => evaluate(&default, &self.read(schema, &default.columns(), rows, context)?),
            None => {
                let is_sibling = |other: &&Field| {
                    structure_of(field).is_some_and(|own| structure_of(other) == Some(own))
                        && self.position_of(schema, &other.name).is_some()
                };
                let sibling: Vec<_> = schema.columns.stored.iter().find(is_sibling).cloned().into_iter().collect();
                Ok(blank(field, &self.read(schema, &sibling, rows, context)?))
            }
        }
    }

    /// Another directory with links to the same files, as ATTACH … FROM makes, now a part of `schema`'s table.
    pub fn linked_as(&self, name: PartName, schema: &Schema) -> Part {
        let column_ids = self.data.fields.iter().map(|field| schema.column_id(&field.name)).collect();
        let mut part = Part { name, column_ids, knows_substreams: self.rows() > 0, ..self.clone() };
        for name in self.projections.keys().filter(|name| schema.projections.iter().all(|kept| kept.name != **name)) {
            part.projections.remove(name);
        }
        part
    }

    /// The same part in new files, as a fetch or a move makes.
    pub fn copied_to(&self, disk: Disk, file_ids: &mut FileIds) -> Part {
        let files = self.files.iter().map(|file| File { id: file_ids.fresh(), ..file.clone() }).collect();
        Part { disk, files, ..self.clone() }
    }
}

/// The stored columns, to read from all these parts and write again. One that is unknown in any of them has the
/// type Nothing.
pub fn mergeable_fields<'a>(
    schema: &Schema,
    parts: impl IntoIterator<Item = &'a Part>,
    context: &Context,
) -> Result<Vec<Field>> {
    let mut fields = schema.columns.stored.clone();
    for part in parts {
        for field in &mut fields {
            if if_modelled(part.read_column(schema, field, 0..0, context))?.is_none() {
                field.ty = DataType::Nothing;
            }
        }
    }
    Ok(fields)
}
