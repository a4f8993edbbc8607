//! One MergeTree table's rules, as pure functions from parts to parts. Which parts exist, and when work happens,
//! is the cluster's business.

pub mod index;
pub mod merge;
pub mod mutation;
pub mod part;
pub mod read;
pub mod table;

pub use part::{Disk, File, FileId, FileIds, Format, Granules, Origin, Part, PartName, PartitionValue};
pub use table::{Columns, Key, MergeRule, Schema};
