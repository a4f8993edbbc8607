//! Values and verdicts as the views show them.

use data::text::{self, Style};
use data::{Arrays, Column, Field, StringsBuilder};
pub use explain::why::terms::*;
use storage::Schema;
use storage::read::Verdict;
pub use wire::words::{code, joined, listed, shortened};
use wire::{ColumnHead, Tag, Tone};

/// How much of a value is sent for the stage, and for a result.
pub const CELL_CHARACTERS: usize = 120;
pub const RESULT_CHARACTERS: usize = 4_000;
/// An error may quote a value of any length.
pub const MESSAGE_CHARACTERS: usize = 2_000;

pub fn cell(field: &Field, column: &Column, row: usize, characters: usize) -> String {
    shortened(&text::display(&start_of(column, row, characters + 1), &field.ty, 0, Style::Plain), characters)
}

/// One row, with no more of a long string or array than it takes to write that many characters.
pub fn start_of(column: &Column, row: usize, characters: usize) -> Column {
    match column {
        Column::Strings(strings) => {
            let (mut start, bytes) = (StringsBuilder::with_rows(1), strings.get(row));
            start.push(&bytes[..bytes.len().min(characters * char::MAX_LEN_UTF8)]);
            start.finish()
        }
        Column::Arrays(arrays) => {
            let (first, items) = (arrays.range(row).start, arrays.range(row).len().min(characters));
            let offsets = [0, items as u32].into_iter().collect();
            Column::Arrays(Arrays { offsets, items: arrays.items.slice(first..first + items).into() })
        }
        _ => column.slice(row..row + 1),
    }
}

pub fn column_head(field: &Field, key: bool) -> ColumnHead {
    let [name, ty] = [&*field.name, &field.ty.to_string()].map(|text| shortened(text, CELL_CHARACTERS));
    ColumnHead { name, ty, numeric: field.ty.base().is_number(), key }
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
