//! Text cut into rows of cells, whatever its layout was.

use std::borrow::Cow;

use data::Field;
use words::{code, count};

use super::{Fault, delimited, drawn, literals};

const MOST_COLUMNS: usize = 10_000;
/// A cell takes far more memory than its text, and rows that name their columns may each name others.
const MOST_CELLS: usize = 20_000_000;

pub struct Sheet<'a> {
    pub records: Vec<Record<'a>>,
    pub origin: Origin,
    /// The layout itself says that the first record is the header.
    pub is_named: bool,
    pub notes: Vec<String>,
}

pub struct Record<'a> {
    /// In bytes of the text.
    pub start: usize,
    pub cells: Vec<Cell<'a>>,
}

#[derive(Clone)]
pub struct Cell<'a> {
    pub text: Cow<'a, str>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bare,
    Quoted,
    Null,
    /// Other rows name this column, and this one does not.
    Absent,
}

/// What wrote the text, which says how far its spelling can be trusted.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// JSON, VALUES and ClickHouse's own tables, where a point is always the decimal mark.
    Program,
    /// Perhaps a spreadsheet, with this delimiter.
    Delimited(u8),
}

impl<'a> Cell<'a> {
    pub const NULL: Self = Self { text: Cow::Borrowed(""), kind: Kind::Null };
    pub const ABSENT: Self = Self { text: Cow::Borrowed(""), kind: Kind::Absent };

    pub fn bare(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        if matches!(&*text, "\\N" | "ᴺᵁᴸᴸ") { Self::NULL } else { Self { text, kind: Kind::Bare } }
    }

    pub fn quoted(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), kind: Kind::Quoted }
    }

    pub fn is_blank(&self) -> bool {
        self.kind != Kind::Null && self.text.trim().is_empty()
    }
}

impl Record<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_blank()).count()
    }
}

impl<'a> Sheet<'a> {
    pub fn new(records: Vec<Record<'a>>, origin: Origin) -> Self {
        Self { records, origin, is_named: false, notes: Vec::new() }
    }

    pub fn cut(text: &'a str, fields: &[Field]) -> Result<Self, Fault> {
        check_cells(0, text.bytes().filter(|byte| b",;|\t\n".contains(byte)).count())?;
        let layouts = [literals::json, literals::values, drawn::vertical, drawn::boxed, drawn::piped];
        let sheet = layouts.iter().find_map(|layout| layout(text, fields).transpose());
        sheet.unwrap_or_else(|| delimited::cut(text, fields))
    }

    pub fn column(&self, at: usize) -> impl Iterator<Item = &Cell<'a>> {
        self.records.iter().map(move |record| &record.cells[at])
    }
}

/// Gathers rows in which each cell comes with its column's name.
#[derive(Default)]
pub struct NamedRows<'a> {
    names: Vec<String>,
    records: Vec<Record<'a>>,
}

impl<'a> NamedRows<'a> {
    pub fn begin_row(&mut self, start: usize) -> Result<(), Fault> {
        self.records.push(Record { start, cells: Vec::new() });
        check_cells(start, self.records.len().saturating_mul(self.names.len()))
    }

    pub fn add(&mut self, name: &str, cell: Cell<'a>) -> Result<(), Fault> {
        let rows = self.records.len();
        let Some(Record { start, cells }) = self.records.last_mut() else { return Ok(()) };
        let at = self.names.iter().position(|known| known == name).unwrap_or(self.names.len());
        if at == self.names.len() {
            check_columns(*start, at + 1)?;
            check_cells(*start, rows.saturating_mul(at + 1))?;
            self.names.push(name.into());
        }
        cells.resize(cells.len().max(at + 1), Cell::ABSENT);
        match std::mem::replace(&mut cells[at], cell).kind {
            Kind::Absent => Ok(()),
            _ => Err(Fault::new(*start, format!("the row gives {} twice. Remove one.", code(name)))),
        }
    }

    pub fn finish(mut self) -> Sheet<'a> {
        self.records.iter_mut().for_each(|record| record.cells.resize(self.names.len(), Cell::ABSENT));
        let start = self.records.first().map_or(0, |record| record.start);
        self.records.insert(0, Record { start, cells: self.names.into_iter().map(Cell::quoted).collect() });
        Sheet { is_named: true, ..Sheet::new(self.records, Origin::Program) }
    }
}

pub fn check_columns(at: usize, columns: usize) -> Result<(), Fault> {
    check_limit(at, columns, MOST_COLUMNS, "column")
}

fn check_cells(at: usize, cells: usize) -> Result<(), Fault> {
    check_limit(at, cells, MOST_CELLS, "value")
}

fn check_limit(at: usize, number: usize, limit: usize, noun: &str) -> Result<(), Fault> {
    if number > limit {
        Err(Fault::new(at, format!("the rows go past the limit of {}.", count(limit, noun))))
    } else {
        Ok(())
    }
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Text that was copied from a chat, with spaces for its Markdown fence so that no place moves.
pub fn without_fence(text: &str) -> Cow<'_, str> {
    let fenced = text.trim_end().strip_suffix("\n```").and_then(|fenced| fenced.split_once('\n'));
    match fenced.filter(|(opening, _)| without_bom(opening).starts_with("```")) {
        Some((opening, inside)) => format!("{}\n{inside}", " ".repeat(opening.len())).into(),
        None => text.into(),
    }
}

/// Each line, and where it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    without_bom(text).split_inclusive('\n').scan(text.len() - without_bom(text).len(), |next, line| {
        Some((std::mem::replace(next, *next + line.len()), line.trim_end_matches(['\r', '\n'])))
    })
}

/// With ClickHouse's backslash escapes resolved.
pub fn unescaped(text: &str, quote: Option<u8>) -> Option<String> {
    String::from_utf8(data::text::unescape(text.as_bytes(), quote)).ok()
}
