//! Which column each cell of a row belongs to.

use data::Field;
use words::code;

use super::sheet::{Cell, Origin, Record, Sheet};
use super::{Fault, list};

/// A title may push the header this far down.
pub const SEARCHED_ROWS: usize = 30;

pub struct Header {
    pub start: usize,
    /// For each field, its place in a row.
    places: Vec<Option<usize>>,
    pub unknown: Vec<String>,
}

impl Header {
    pub fn known<'a>(&self, fields: &'a [Field]) -> impl Iterator<Item = (usize, &'a Field)> {
        self.places.iter().zip(fields).filter_map(|(place, field)| Some(((*place)?, field)))
    }
}

/// Without case, spaces or punctuation. Turkish has four letters i.
fn folded(name: &str) -> String {
    let letters = name.chars().map(|letter| if "İı".contains(letter) { 'i' } else { letter });
    letters.flat_map(char::to_lowercase).filter(|letter| letter.is_alphanumeric()).collect()
}

/// The field that a heading names, if it names only one.
pub fn position(heading: &str, fields: &[Field]) -> Option<usize> {
    let heading = heading.trim().trim_matches(['`', '"']);
    // `_part` is a virtual column, not a spelling of `part`.
    let loosely = |heading: &str| {
        let wanted = Some(folded(heading)).filter(|wanted| !wanted.is_empty() && !heading.starts_with('_'))?;
        let mut found = (0..fields.len()).filter(|&at| folded(&fields[at].name) == wanted);
        found.next().filter(|_| found.next().is_none())
    };
    fields.iter().position(|field| *field.name == *heading).or_else(|| loosely(heading))
}

pub fn matches(record: &Record, fields: &[Field]) -> usize {
    record.cells.iter().filter(|cell| position(&cell.text, fields).is_some()).count()
}

/// The record that names the most columns, above anything that could be a row.
pub fn find(records: &[Record], fields: &[Field]) -> Option<usize> {
    let mut best = None;
    let mut widest_above = 0;
    for (at, record) in records.iter().enumerate().take(SEARCHED_ROWS) {
        let named = matches(record, fields);
        let has_number = record.cells.iter().any(|cell| cell.text.starts_with(|first: char| first.is_ascii_digit()));
        let is_all_names = named == record.filled() && (named > 1 || at == 0);
        let is_heading = is_all_names || widest_above < record.filled() && (!has_number || named > 1);
        if is_heading && named > best.map_or(0, |(named, _)| named) {
            best = Some((named, at));
        }
        widest_above = widest_above.max(record.filled());
    }
    best.map(|(_, at)| at)
}

/// Leaves only the rows in the sheet, each with a cell for every known column.
pub fn take(sheet: &mut Sheet, fields: &[Field]) -> Result<Header, Fault> {
    let Some(at) = sheet.is_named.then_some(0).or_else(|| find(&sheet.records, fields)) else {
        let names = list(fields.iter().map(|field| &field.name));
        let fix = format!("Add a header that names the columns, or give all of {names}.");
        check_widths(sheet, fields.len(), &fix)?;
        sheet.notes.push("There is no header, so the columns were taken in order.".into());
        let start = sheet.records.first().map_or(0, |record| record.start);
        return Ok(Header { start, places: (0..fields.len()).map(Some).collect(), unknown: Vec::new() });
    };
    let mut rows = sheet.records.split_off(at + 1);
    let Record { start, cells: headings } = &sheet.records[at];
    let mut header = Header { start: *start, places: vec![None; fields.len()], unknown: Vec::new() };
    for (place, heading) in headings.iter().enumerate() {
        match position(&heading.text, fields) {
            Some(field) if header.places[field].replace(place).is_some() => {
                return Err(Fault::new(
                    *start,
                    format!("two columns are named {}. Remove one.", code(&fields[field].name)),
                ));
            }
            // A column of row numbers has no name, or `#`.
            None if !folded(&heading.text).is_empty() => header.unknown.push(heading.text.trim().into()),
            _ => {}
        }
    }
    if !sheet.is_named {
        let is_repeat =
            |row: &Record| row.cells.iter().map(|cell| &cell.text).eq(headings.iter().map(|cell| &cell.text));
        let names_types = |row: &Record| {
            let is_type = |(place, field): (usize, &Field)| {
                row.cells.get(place).is_some_and(|cell| cell.text == field.ty.to_string())
            };
            header.known(fields).filter(|&known| is_type(known)).count() * 2 > header.known(fields).count()
        };
        rows.drain(..usize::from(rows.first().is_some_and(names_types)));
        // A lone cell may well hold its column's name, but the client repeats even that header.
        rows.retain(|row| !is_repeat(row) || headings.len() == 1 && sheet.origin != Origin::Program);
    }
    if at > 0 {
        sheet.notes.push("The text above the header was taken for a title.".into());
    }
    let width = headings.iter().rposition(|heading| !heading.is_blank()).map_or(0, |last| last + 1);
    sheet.records = rows;
    check_widths(sheet, width, "Put a value that holds the separator in quotes, and remove lines that are not rows.")?;
    Ok(header)
}

/// A spreadsheet pads every row to the widest.
fn check_widths(sheet: &Sheet, width: usize, fix: &str) -> Result<(), Fault> {
    let fits = |record: &&Record| record.cells.get(width..).is_some_and(|spare| spare.iter().all(Cell::is_blank));
    match sheet.records.iter().find(|record| !fits(record)) {
        Some(Record { start, cells }) => {
            Err(Fault::new(*start, format!("the row has {}, not {width}. {fix}", words::count(cells.len(), "value"))))
        }
        None => Ok(()),
    }
}
