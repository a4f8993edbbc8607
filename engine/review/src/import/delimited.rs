//! CSV and TSV. `csv_core` cuts the fields, since `csv` does not tell `""` from nothing, which are '' and NULL.

use csv_core::{ReadFieldResult, ReaderBuilder};
use data::Field;

use super::sheet::{Cell, Kind, Origin, Record, Sheet, check_columns, unescaped, without_bom};
use super::{Fault, header};

/// Where two fit equally the later wins: a comma is the likeliest to be inside a value.
const DELIMITERS: [u8; 4] = *b",|;\t";

pub fn cut<'a>(text: &'a str, fields: &[Field]) -> Result<Sheet<'a>, Fault> {
    let fit = |&delimiter: &u8| {
        let sample: Vec<_> = records(text, delimiter, true).take(header::SEARCHED_ROWS).map_while(Result::ok).collect();
        let named = header::find(&sample, fields).map(|at| (header::matches(&sample[at], fields), sample[at].filled()));
        let whole = sample.iter().filter(|record| record.cells.len() == fields.len()).count();
        // One column shows no delimiter, and CSV is then the way to read its quotes.
        (named, whole, text.contains(char::from(delimiter)) || delimiter == b',')
    };
    let delimiter = DELIMITERS.into_iter().max_by_key(fit).unwrap_or(b',');
    let all = |has_quotes| records(text, delimiter, has_quotes).collect::<Result<Vec<_>, _>>();
    let origin = Origin::Delimited(delimiter);
    if delimiter != b'\t' {
        return Ok(Sheet::new(all(true)?, origin));
    }

    // ClickHouse escapes with backslashes and never quotes. A spreadsheet does the opposite.
    let mut sheet = Sheet::new(all(false)?, origin);
    let cells = || sheet.records.iter().flat_map(|record| &record.cells).filter(|cell| !is_nested(cell));
    if cells().any(|cell| cell.text.contains('\\')) && cells().all(|cell| is_escaped(&cell.text)) {
        for cell in sheet.records.iter_mut().flat_map(|record| &mut record.cells) {
            if cell.text.contains('\\') && !is_nested(cell) {
                *cell = Cell::quoted(unescaped(&cell.text, None).unwrap_or_default());
            }
        }
        sheet.notes.push("Backslashes were read as ClickHouse's escapes.".into());
    } else if cells().any(|cell| cell.text.starts_with('"'))
        && let Ok(records) = all(true)
    {
        sheet.records = records;
        sheet.notes.push("Quotes around a value were read as a spreadsheet's, and left out.".into());
    }
    Ok(sheet)
}

/// An array or a tuple resolves its own escapes. A string's quotes are escaped, so a bare one belongs to an item.
fn is_nested(cell: &Cell) -> bool {
    cell.text.starts_with(['[', '(', '{'])
        && cell.text.as_bytes().windows(2).any(|pair| pair[0] != b'\\' && pair[1] == b'\'')
}

/// Whether ClickHouse could have written it.
fn is_escaped(text: &str) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        if byte == b'\'' || byte == b'\\' && !bytes.next().is_some_and(|escaped| b"bfrnt0'\\".contains(&escaped)) {
            return false;
        }
    }
    true
}

fn records(text: &str, delimiter: u8, has_quotes: bool) -> impl Iterator<Item = Result<Record<'_>, Fault>> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter).quoting(has_quotes).build();
    let mut rest = without_bom(text);
    let mut buffer = vec![0; text.len() + 1];
    // ClickHouse drops the spaces around a field of CSV, and keeps those in TSV.
    let padding: &[char] = if delimiter == b'\t' { &[] } else { &[' '] };
    std::iter::from_fn(move || {
        let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        let mut cells = Vec::new();
        rest = &text[start..];
        loop {
            rest = rest.trim_start_matches(padding);
            let (mut result, read, written) = match rest {
                "" if cells.is_empty() => return None,
                _ => reader.read_field(rest.as_bytes(), &mut buffer),
            };
            let (raw, after) = rest.split_at_checked(read)?;
            let is_ended = matches!(result, ReadFieldResult::Field { .. }) && read > 0;
            let raw =
                raw[..raw.len() - usize::from(is_ended)].trim_start_matches(['\r', '\n']).trim_end_matches(padding);
            if result == ReadFieldResult::InputEmpty {
                result = reader.read_field(&[], &mut buffer[written..]).0;
            }
            rest = after;
            if has_quotes && raw.starts_with('"') {
                let inside = raw[1..].strip_suffix('"').filter(|inside| !inside.replace("\"\"", "").contains('"'));
                let Some(inside) = inside else {
                    let reason = "a quote is not closed where its value ends. Write a quote inside a value as `\"\"`.";
                    return Some(Err(Fault::new(start, reason)));
                };
                cells.push(Cell::quoted(inside.replace("\"\"", "\"")));
            } else {
                cells.push(Cell::bare(raw));
            }
            if let Err(fault) = check_columns(start, cells.len()) {
                return Some(Err(fault));
            }
            if result != (ReadFieldResult::Field { record_end: false }) {
                return Some(Ok(Record { start, cells }));
            }
        }
    })
    .filter(|record| {
        let is_empty = |cell: &Cell| cell.kind == Kind::Bare && cell.is_blank();
        !record.as_ref().is_ok_and(|record| record.cells.iter().all(is_empty))
    })
}
