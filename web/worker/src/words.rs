//! Values and verdicts as the views show them.

use data::text::{self, Style};
use data::{Column, Field};
pub use explain::why::terms::*;
use storage::Schema;
use storage::read::Verdict;
pub use wire::words::{code, joined, listed, shortened};
use wire::{ColumnHead, Tag, Tone};

/// How much of a value is sent for the stage, and for a result.
pub const CELL_CHARACTERS: usize = 120;
pub const RESULT_CHARACTERS: usize = 4_000;

pub fn cell(field: &Field, column: &Column, row: usize, characters: usize) -> String {
    shortened(&text::display(column, &field.ty, row, Style::Plain), characters)
}

pub fn column_head(field: &Field, key: bool) -> ColumnHead {
    ColumnHead { name: field.name.to_string(), ty: field.ty.to_string(), numeric: field.ty.base().is_number(), key }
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
        Verdict::Counted => Tone::Plain,
        Verdict::Skipped(_) => Tone::Skipped,
    }
}
