//! A part: sorted rows in granules, their indexes, and a directory of files.

pub mod ttl;
pub mod write;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use data::{Block, Buffer, Column, Field, Result, Value};
use expr::Context;

use crate::Schema;
use crate::index::SkipIndexData;

/// Sorts as ClickHouse sorts parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartName {
    pub partition: Arc<str>,
    pub min_block: u64,
    pub max_block: u64,
    pub level: u32,
    /// The last mutation applied; 0 for none.
    pub mutation: u64,
}

impl PartName {
    pub fn parse(name: &str) -> Option<PartName> {
        todo!()
    }

    /// Mutations up to this number do not apply to the part.
    pub fn data_version(&self) -> u64 {
        if self.mutation == 0 { self.min_block } else { self.mutation }
    }

    /// Whether this part is `other`, or made from it.
    pub fn covers(&self, other: &PartName) -> bool {
        self.partition == other.partition
            && self.min_block <= other.min_block
            && self.max_block >= other.max_block
            && self.level >= other.level
            && self.mutation >= other.mutation
    }

    /// The name of the merge of one or more parts, given in order.
    pub fn merged(sources: &[PartName]) -> PartName {
        todo!()
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}_{}_{}", self.partition, self.min_block, self.max_block, self.level)?;
        if self.mutation == 0 { Ok(()) } else { write!(f, "_{}", self.mutation) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionValue {
    pub id: Arc<str>,
    /// As in `system.parts.partition`.
    pub text: String,
    /// One for each expression of the partition key.
    pub values: Vec<Value>,
}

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

/// An inode: directories that hold the same id share the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(pub u64);

#[derive(Clone, Debug, Default)]
pub struct FileIds(u64);

impl FileIds {
    pub fn fresh(&mut self) -> FileId {
        self.0 += 1;
        FileId(self.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub name: Arc<str>,
    pub id: FileId,
    /// An estimate.
    pub bytes: u64,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// One stream of a Wide part's column, or its marks.
    Column {
        name: Arc<str>,
        marks: bool,
    },
    /// A Compact part's `data.bin`, or its marks.
    AllColumns {
        marks: bool,
    },
    SkipIndex(Arc<str>),
    /// A projection's whole subdirectory.
    Projection(Arc<str>),
    /// The primary index, the partition value and the min-max index.
    Index,
    /// `checksums.txt`, `columns.txt` and the like.
    Metadata,
}

/// The serial number that a row got when it was inserted. It follows the row through merges and mutations.
pub type Origin = u32;

/// Where each granule starts, and then where the last one ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Granules(pub Buffer<u32>);

impl Granules {
    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    pub fn rows(&self, granules: Range<usize>) -> Range<usize> {
        self.0[granules.start] as usize..self.0[granules.end] as usize
    }

    pub fn of_row(&self, row: usize) -> usize {
        self.0.partition_point(|&start| start as usize <= row) - 1
    }
}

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
}

impl Part {
    pub fn rows(&self) -> usize {
        self.data.rows
    }

    /// As `system.parts` counts them.
    pub fn marks(&self) -> usize {
        todo!()
    }

    /// An estimate.
    pub fn bytes_on_disk(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// Stored columns as the table defines them now: one that the part lacks is computed from its default, one of
    /// an older type is converted. Also `_row_exists`, which is not applied here.
    pub fn read(&self, schema: &Schema, fields: &[Field], rows: Range<usize>, context: &Context) -> Result<Block> {
        todo!()
    }

    /// Another directory with links to the same files, as ATTACH … FROM makes, now a part of `schema`'s table.
    pub fn linked_as(&self, name: PartName, schema: &Schema) -> Part {
        todo!()
    }

    /// The same part in new files, as a fetch or a move makes.
    pub fn copied_to(&self, disk: Disk, file_ids: &mut FileIds) -> Part {
        todo!()
    }
}
