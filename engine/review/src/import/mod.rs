//! Tables as people paste them, from clickhouse-client, a SQL IDE or a spreadsheet.
//!
//! The text is cut into a [`Sheet`] by its layout, the header says which column each cell belongs to, and each cell is
//! read as its column's type. Unlike an INSERT, nothing wraps, is rounded or is guessed: a value fits or is a [`Fault`].

mod cell;
mod delimited;
mod drawn;
mod header;
mod literals;
mod number;
mod sheet;
#[cfg(test)]
mod tests;
mod time;

use data::{Block, ColumnBuilder, Field};
use report::{Input, Problem};
use words::code;

use self::cell::Habits;
use self::sheet::{Kind, Record, Sheet};

const MOST_BYTES: usize = 64 << 20;

pub(crate) struct Table {
    /// The columns that the text has, in the order in which they were asked for.
    pub block: Block,
    /// The header's other columns.
    pub unknown: Vec<String>,
    /// Where the header is, or the first row.
    pub start: usize,
    /// Where each row is.
    pub row_starts: Vec<usize>,
    /// Each choice that another reader might have made otherwise.
    pub notes: Vec<String>,
}

/// What is wrong in the line that holds the byte `at`.
pub(crate) struct Fault {
    at: usize,
    /// The column's name, and the value.
    cell: Option<(String, String)>,
    reason: String,
}

impl Fault {
    pub fn new(at: usize, reason: impl Into<String>) -> Self {
        Self { at, cell: None, reason: reason.into() }
    }

    pub fn in_text(self, input: Input, text: &str) -> Problem {
        let (before, rest) = text.split_at(text.floor_char_boundary(self.at));
        let line = rest.lines().next().unwrap_or_default();
        let mut place = format!("Line {}", before.matches('\n').count() + 1);
        let mut span = (self.at, self.at + line.len());
        if let Some((column, value)) = &self.cell {
            place += &format!(", column {}", code(column));
            if !value.is_empty() {
                place += &format!(", value {}", code(value));
                if let [(start, _)] = line.match_indices(value).take(2).collect::<Vec<_>>()[..] {
                    span = (self.at + start, self.at + start + value.len());
                }
            }
        }
        Problem { input, name: "INCORRECT_DATA".into(), message: format!("{place}: {}", self.reason), span: Some(span) }
    }
}

/// Rows for a table, with a note of the columns that either lacks.
pub(crate) fn read_rows(text: &str, columns: &storage::Columns) -> Result<Table, Fault> {
    let mut table = read(text, &columns.ordinary, &|name| columns.default_of(name).is_some())?;
    let names = columns.ordinary.iter().map(|field| &*field.name);
    let missing: Vec<_> = names.filter(|name| table.block.position(name).is_none()).collect();
    // A computed column is no misspelling of a missing one.
    let is_foreign = |name: &&String| !name.starts_with('_') && header::position(name, &columns.all).is_none();
    if let Some(unknown) = table.unknown.iter().find(is_foreign).filter(|_| !missing.is_empty()) {
        let (unknown, missing) = (code(unknown), list(&missing));
        let reason =
            format!("the table has no column {unknown}, and the rows lack {missing}. Rename it, or remove it.");
        return Err(Fault::new(table.start, reason));
    }
    if !table.unknown.is_empty() {
        table.notes.push(format!("Not read, as the table takes no such column: {}.", list(&table.unknown)));
    }
    if !missing.is_empty() {
        table.notes.push(format!("Not in the rows, so set to the default: {}.", list(&missing)));
    }
    Ok(table)
}

/// Without a header, the text must have all the `fields`, in order. `has_default` says which have a DEFAULT expression.
pub(crate) fn read(text: &str, fields: &[Field], has_default: &dyn Fn(&str) -> bool) -> Result<Table, Fault> {
    if text.len() > MOST_BYTES {
        return Err(Fault::new(0, format!("the text is larger than the limit of {} MiB.", MOST_BYTES >> 20)));
    }
    if let Some(at) = text.find('\0') {
        return Err(Fault::new(at, "this is not UTF-8 text. Save it as CSV in UTF-8."));
    }
    let text = sheet::without_fence(text);
    let mut sheet = Sheet::cut(&text, fields)?;
    let start = sheet.records.first().map_or(0, |record| record.start);
    let header = header::take(&mut sheet, fields)?;
    if sheet.records.is_empty() {
        return Err(Fault::new(start, "there are no rows."));
    }
    let file = Habits::of(header.known(fields).flat_map(|(at, field)| sheet.column(at).map(move |cell| (cell, field))));
    let mut block = Block::of_rows(sheet.records.len());
    let mut notes = std::mem::take(&mut sheet.notes);
    for (at, field) in header.known(fields) {
        let habits = Habits::of(sheet.column(at).map(|cell| (cell, field))).or(file);
        let mut reader = cell::Reader { habits, origin: sheet.origin, note: None };
        let mut builder = ColumnBuilder::new(&field.ty);
        for Record { start, cells } in &sheet.records {
            let cell = &cells[at];
            let value = match cell.kind {
                Kind::Absent if has_default(&field.name) => {
                    Err("other rows give it. Give it in every row or in none.".into())
                }
                _ => reader.value(cell, &field.ty),
            };
            let place = || Some((field.name.to_string(), cell.text.to_string()));
            builder.push(&value.map_err(|reason| Fault { at: *start, cell: place(), reason })?);
        }
        notes.extend(reader.note.map(|note| format!("In {}, {note}.", code(&field.name))));
        block.push(field.clone(), builder.finish());
    }
    let row_starts = sheet.records.iter().map(|record| record.start).collect();
    Ok(Table { block, unknown: header.unknown, start: header.start, row_starts, notes })
}

pub(crate) fn list(names: impl IntoIterator<Item = impl ToString>) -> String {
    words::listed(Vec::from_iter(names).into_iter().map(code))
}
