//! The engine's facts in plain words, for every view that mentions them.

use cluster::{Mutation, World};
use data::text::{self, Style};
use data::{Column, Field};
use storage::merge::Cause;
use storage::read::{Layer, Verdict};
use storage::{Key, Part, Schema};
use wire::{ColumnHead, Tag, Tone};

/// How much of a value is sent for the stage, and for a result.
pub const CELL_CHARACTERS: usize = 120;
pub const RESULT_CHARACTERS: usize = 4_000;

/// Always an estimate.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("≈{bytes} B"),
        _ => format!("≈{}", text::readable(bytes as f64 / 1024.0, 1024.0, &[" KiB", " MiB", " GiB", " TiB"])),
    }
}

/// `in 8 minutes`
pub fn when(world: &World, due: u64) -> String {
    let (amount, unit) = match due.saturating_sub(world.now()) {
        0 => return "as soon as the clock moves".into(),
        seconds @ ..120 => (seconds, "second"),
        seconds @ ..7200 => (seconds / 60, "minute"),
        seconds @ ..172_800 => (seconds / 3600, "hour"),
        seconds => (seconds / 86_400, "day"),
    };
    format!("in {}", wire::words::count(amount as usize, unit))
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// As code within a sentence.
pub fn code(text: impl ToString) -> String {
    format!("`{}`", shortened(&text.to_string(), 160).replace('`', "\""))
}

/// `a`, `a and b`, `a, b and c`, `a, b and 7 more`
pub fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let total = items.len();
    let mut named: Vec<_> = items.take(if total > 3 { 2 } else { 3 }).collect();
    if total > 3 {
        named.push(format!("{} more", wire::words::grouped(total - 2)));
    }
    match named.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => named.concat(),
    }
}

pub fn joined<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

pub fn commands(mutation: &Mutation) -> String {
    code(joined(&mutation.commands))
}

pub fn cell(field: &Field, column: &Column, row: usize, characters: usize) -> String {
    shortened(&text::display(column, &field.ty, row, Style::Plain), characters)
}

pub fn column_head(field: &Field, key: bool) -> ColumnHead {
    ColumnHead { name: field.name.to_string(), ty: field.ty.to_string(), numeric: field.ty.base().is_number(), key }
}

/// The primary key at a mark, if the part has that mark.
pub fn mark(key: &Key, part: &Part, mark: usize) -> Option<String> {
    part.primary_index.first().filter(|column| mark < column.len())?;
    let value = |(bound, column): (&expr::Bound, _)| text::display(column, &bound.ty, mark, Style::Quoted);
    let values: Vec<_> = key.bound.iter().zip(&part.primary_index).map(value).collect();
    let text = if let [only] = &values[..] { only.clone() } else { format!("({})", values.join(", ")) };
    Some(shortened(&text, CELL_CHARACTERS))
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

pub fn verdict(schema: &Schema, verdict: Verdict) -> Tag {
    let text = match verdict {
        Verdict::Read => "read".into(),
        Verdict::ReadForFinal => "read for FINAL".into(),
        Verdict::Counted => "counted from its mark".into(),
        Verdict::Skipped(by) => format!("skipped by the {}", layer(schema, by)),
    };
    Tag::new(verdict_tone(verdict), text)
}

pub fn verdict_tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Read | Verdict::ReadForFinal => Tone::Read,
        Verdict::Counted | Verdict::Skipped(_) => Tone::Skipped,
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
