//! The engine's facts in plain words, for every sentence that mentions them.

use std::sync::Arc;

use cluster::{Mutation, World};
use data::text::{self, Style};
use storage::merge::Cause;
use storage::read::Layer;
use storage::{Key, Part, Schema};
use words::{code, duration, joined, listed, shortened};

const MARK_CHARACTERS: usize = 120;

/// Always an estimate.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("≈{bytes} B"),
        _ => format!("≈{}", text::readable(bytes as f64 / 1024.0, 1024.0, &[" KiB", " MiB", " GiB", " TiB"])),
    }
}

/// `in 8 minutes`
pub fn when(world: &World, due: u64) -> String {
    match due.saturating_sub(world.now()) {
        0 => "as soon as the clock moves".into(),
        seconds => format!("in {}", duration(seconds)),
    }
}

pub fn commands(mutation: &Mutation) -> String {
    code(joined(&mutation.commands))
}

pub(super) fn mutations(mutations: &[Arc<Mutation>]) -> String {
    listed(mutations.iter().map(|mutation| commands(mutation)))
}

/// The primary key at a mark, if the part has that mark.
pub fn mark(key: &Key, part: &Part, mark: usize) -> Option<String> {
    part.primary_index.first().filter(|column| mark < column.len())?;
    let value = |(bound, column): (&expr::Bound, _)| text::display(column, &bound.ty, mark, Style::Quoted);
    let values: Vec<_> = key.bound.iter().zip(&part.primary_index).map(value).collect();
    let text = if let [only] = &values[..] { only.clone() } else { format!("({})", values.join(", ")) };
    Some(shortened(&text, MARK_CHARACTERS))
}

pub fn layer(schema: &Schema, layer: Layer) -> String {
    match layer {
        Layer::VirtualColumns => "part name".into(),
        Layer::MinMax => "min-max index".into(),
        Layer::Partition => "partition key".into(),
        Layer::PrimaryKey => "primary key".into(),
        Layer::PrimaryKeyExpand => "widening for FINAL".into(),
        Layer::SkipIndex(position) => {
            format!("skip index {}", schema.skip_indexes.get(position).map_or("", |index| &index.definition.name))
        }
    }
}

/// Completes "The row is gone, because …".
pub fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::OlderVersion => "a row with the same sorting key has a greater version",
        Cause::EarlierInsert => "a row with the same sorting key was inserted later",
        Cause::Absorbed => "it is folded into another row with the same sorting key",
        Cause::ZeroSum => "the sums for its sorting key come to zero",
        Cause::Collapsed => "another row with the same sorting key cancels it",
        Cause::Tombstone => "it marks its key as deleted",
        Cause::Duplicate => "DEDUPLICATE found an identical row",
        Cause::Deleted => "it was deleted",
        Cause::Expired => "its TTL has expired",
    }
}
