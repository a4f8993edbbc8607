//! Reading the rows of `INSERT … FORMAT name`.

use std::borrow::Cow;

use super::formats::{Format, Layout};
use super::json::Json;
use super::read::Parsed;
use super::{Reader, Source, unescape};
use crate::builder::Cells;
use crate::{Block, Code, ColumnBuilder, DataType, Error, Field, Result, Span, bail, error, not_modelled};

/// Rows on their way into a table.
#[derive(Clone)]
pub struct InputRows {
    pub block: Block,
    /// For each column, 1 where the input left the value to the column's DEFAULT.
    pub omitted: Vec<Option<Vec<u8>>>,
}

/// The data of `INSERT … FORMAT name`, for any format but Values. An error's span is within `text`.
pub fn read_block(text: &str, format: &str, fields: &[Field]) -> Result<InputRows> {
    let Format { layout, header_rows } = Format::named(format)?;
    match layout {
        Layout::Vertical | Layout::Markdown | Layout::Null => bail!(UNKNOWN_FORMAT, "{format} is not an input format"),
        Layout::Values | Layout::Tskv => return Err(not_modelled!("reading the format {format} here")),
        Layout::Csv if fields.iter().any(|field| matches!(field.ty, DataType::Tuple(_))) => {
            return Err(not_modelled!("reading a Tuple from CSV"));
        }
        _ => {}
    }
    let mut table = Table {
        fields,
        layout,
        builders: fields.iter().map(|field| ColumnBuilder::new(&field.ty)).collect(),
        omitted: vec![Vec::new(); fields.len()],
        targets: (0..fields.len()).map(Some).collect(),
        rows: 0,
    };
    let is_json = matches!(layout, Layout::JsonEachRow | Layout::JsonCompactEachRow);
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text).as_bytes();
    if layout == Layout::JsonEachRow {
        rest = rest.trim_ascii_start().strip_prefix(b"[").filter(|_| text.trim_end().ends_with(']')).unwrap_or(rest);
    }
    let mut has_header = false;
    for line in 0.. {
        if is_json {
            let is_filler = |byte: &&u8| byte.is_ascii_whitespace() || b",;]".contains(byte);
            rest = &rest[rest.iter().take_while(is_filler).count()..];
        }
        if rest.is_empty() {
            break;
        }
        let start = text.len() - rest.len();
        let row = if is_json { Json::parse_prefix(&mut rest) } else { split_line(&mut rest, layout) };
        let read = match row {
            Some(Json::Object(members)) if layout == Layout::JsonEachRow => {
                let (names, cells): (Vec<_>, Vec<_>) = members.into_iter().unzip();
                table.targets = names.iter().map(|name| table.position(name)).collect();
                table.add_row(&cells)
            }
            Some(Json::Array(cells)) if layout != Layout::JsonEachRow => match line {
                0 if header_rows > 0 || !is_json && table.is_header(&cells) => {
                    let position =
                        |cell: &Json| if let Json::String(name) = cell { table.position(name) } else { None };
                    table.targets = cells.iter().map(position).collect();
                    has_header = true;
                    Ok(())
                }
                1 if header_rows > 1 => table.check_types(&cells),
                1 if has_header && header_rows == 0 && table.check_types(&cells).is_ok() => Ok(()),
                _ => table.add_row(&cells),
            },
            // ClickHouse forgives some faults in JSON and has many errors for the others.
            None if is_json => Err(not_modelled!("a row that is not valid JSON")),
            _ => Err(error!(CANNOT_PARSE_INPUT_ASSERTION_FAILED, "Cannot parse row {} as {format}", line + 1)),
        };
        read.map_err(|error| error.at(Span { start, end: text.ceil_char_boundary(text.len() - rest.len()) }))?;
    }
    let columns = table.builders.into_iter().map(ColumnBuilder::finish).collect();
    Ok(InputRows {
        block: Block { fields: fields.to_vec(), columns, rows: table.rows },
        omitted: table.omitted.into_iter().map(|omitted| omitted.contains(&1).then_some(omitted)).collect(),
    })
}

struct Table<'a> {
    fields: &'a [Field],
    layout: Layout,
    builders: Vec<ColumnBuilder>,
    omitted: Vec<Vec<u8>>,
    /// The column that each cell of a row goes to. ClickHouse skips unknown names.
    targets: Vec<Option<usize>>,
    rows: usize,
}

impl Table<'_> {
    fn position(&self, name: &[u8]) -> Option<usize> {
        self.fields.iter().position(|field| field.name.as_bytes() == name)
    }

    /// ClickHouse takes a first row of nothing but column names for a header.
    fn is_header(&self, cells: &[Json]) -> bool {
        cells.iter().all(|cell| matches!(cell, Json::String(name) if self.position(name).is_some()))
    }

    fn check_types(&self, cells: &[Json]) -> Result<()> {
        for (cell, field) in
            cells.iter().zip(&self.targets).filter_map(|(cell, target)| Some((cell, &self.fields[(*target)?])))
        {
            if *cell != Json::String(field.ty.to_string().into_bytes().into()) {
                bail!(INCORRECT_DATA, "The type of {} in the header must be {}", field.name, field.ty);
            }
        }
        Ok(())
    }

    fn add_row(&mut self, cells: &[Json]) -> Result<()> {
        let (row, expected) = (self.rows + 1, self.targets.len());
        // A line of CSV may end in a comma.
        if cells.len() != expected && cells.get(expected..) != Some(&[EMPTY_CSV_FIELD]) {
            let is_long_csv = self.layout == Layout::Csv && cells.len() > expected;
            let code = if is_long_csv { Code::INCORRECT_DATA } else { Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED };
            return Err(Error::new(code, format_args!("Row {row} has {} values, not {expected}", cells.len())));
        }
        for (position, (cell, target)) in cells.iter().zip(&self.targets).enumerate() {
            let Some(builder) = target.map(|target| &mut self.builders[target]) else { continue };
            if builder.rows() == row {
                bail!(INCORRECT_DATA, "Row {row} names a column twice");
            }
            let is_omitted = match cell {
                Json::Null => !builder.ty().is_nullable(),
                _ => *cell == EMPTY_CSV_FIELD,
            };
            if !is_omitted {
                let ends_csv_line =
                    self.layout == Layout::Csv && position + 1 == expected && builder.ty().base().is_number();
                read_cell(cell, builder).map_err(|code| {
                    let is_left_over = ends_csv_line && code == Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED;
                    Reader::error(
                        if is_left_over { Code::INCORRECT_DATA } else { code },
                        &cell_text(cell),
                        builder.ty(),
                    )
                })?;
            }
        }
        for (builder, omitted) in self.builders.iter_mut().zip(&mut self.omitted) {
            omitted.push(u8::from(builder.rows() < row));
            if builder.rows() < row {
                builder.push_default();
            }
        }
        self.rows = row;
        Ok(())
    }
}

/// Unlike `""`, it asks for the column's default.
const EMPTY_CSV_FIELD: Json = Json::Number("");

/// The fields of one line of TabSeparated or CSV, as an array of strings and NULLs.
fn split_line<'a>(rest: &mut &'a [u8], layout: Layout) -> Option<Json<'a>> {
    let mut cells = Vec::new();
    loop {
        cells.push(if layout == Layout::Csv {
            csv_field(rest)?
        } else {
            tab_separated_field(rest, layout == Layout::TabSeparated)
        });
        match rest.split_off_first() {
            None | Some(b'\n') => return Some(Json::Array(cells)),
            Some(b',' | b'\t') => {}
            Some(_) => return None,
        }
    }
}

fn tab_separated_field<'a>(rest: &mut &'a [u8], has_escapes: bool) -> Json<'a> {
    let mut end = 0;
    while let Some(&byte) = rest.get(end).filter(|byte| !b"\t\n".contains(byte)) {
        end = rest.len().min(end + 1 + usize::from(has_escapes && byte == b'\\'));
    }
    match rest.split_off(..end).unwrap_or_default() {
        b"\\N" => Json::Null,
        // An array or a tuple resolves its own escapes.
        text if has_escapes && text.contains(&b'\\') && !is_nested_literal(text) => {
            Json::String(unescape(text, None).into())
        }
        text => Json::String(text.into()),
    }
}

/// A string's own quotes are escaped, so a bare one after a bracket belongs to an item.
fn is_nested_literal(text: &[u8]) -> bool {
    b"[({".contains(&text[0]) && text.windows(2).any(|pair| pair[0] != b'\\' && pair[1] == b'\'')
}

fn csv_field<'a>(rest: &mut &'a [u8]) -> Option<Json<'a>> {
    let skip_blanks =
        |rest: &mut &[u8]| *rest = &rest[rest.iter().take_while(|byte| b" \t\r".contains(byte)).count()..];
    skip_blanks(rest);
    if !rest.starts_with(b"\"") {
        let end = memchr::memchr2(b',', b'\n', rest).unwrap_or(rest.len());
        return Some(match rest.split_off(..end)?.trim_ascii_end() {
            b"" => EMPTY_CSV_FIELD,
            b"\\N" => Json::Null,
            text => Json::String(text.into()),
        });
    }
    let mut text = Vec::new();
    while let [b'"', inside @ ..] = *rest {
        let end = memchr::memchr(b'"', inside)?;
        *rest = &inside[end + 1..];
        text.extend(&inside[..end + usize::from(rest.starts_with(b"\""))]);
    }
    skip_blanks(rest);
    Some(Json::String(text.into()))
}

fn cell_text<'a>(cell: &'a Json) -> Cow<'a, [u8]> {
    match cell {
        Json::String(text) => Cow::Borrowed(text),
        Json::Number(text) => text.as_bytes().into(),
        _ => {
            let mut text = Vec::new();
            cell.write(&mut text, str::to_string);
            text.into()
        }
    }
}

fn read_cell(cell: &Json, builder: &mut ColumnBuilder) -> Parsed<()> {
    match (cell, &mut builder.cells, &builder.ty) {
        (Json::Null, ..) => builder.push_default(),
        (_, _, DataType::Aggregate(_)) => return Err(Code::NOT_MODELLED),
        (_, Cells::Nullable { nulls, values }, _) => read_cell(cell, values).map(|()| nulls.push(0))?,
        (Json::Array(cells), Cells::Arrays { offsets, items }, DataType::Array(_)) => {
            cells.iter().try_for_each(|cell| read_cell(cell, items))?;
            offsets.push(items.rows() as u32);
        }
        (Json::Object(members), Cells::Arrays { offsets, items }, DataType::Map(..)) => {
            for (key, value) in members {
                read_cell(&Json::Array(vec![Json::String(key.clone()), value.clone()]), items)?;
            }
            offsets.push(items.rows() as u32);
        }
        (Json::Array(cells), Cells::Tuples { rows, elements }, _) if cells.len() == elements.len() => {
            cells.iter().zip(elements).try_for_each(|(cell, element)| read_cell(cell, element))?;
            *rows += 1;
        }
        (Json::Object(members), Cells::Tuples { rows, elements }, DataType::Tuple(tuple)) => {
            for (name, element) in
                tuple.names.as_ref().ok_or(Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED)?.iter().zip(elements)
            {
                let member = members.iter().find(|(key, _)| **key == *name.as_bytes());
                read_cell(member.map_or(&Json::Null, |(_, member)| member), element)?;
            }
            *rows += 1;
        }
        (Json::Bool(truth), _, ty) if ty.is_number() => {
            Reader::whole(&[b'0' + u8::from(*truth)], Source::Format, builder)?
        }
        // ClickHouse would keep their white space, which is gone.
        (Json::Array(_) | Json::Object(_), Cells::Strings { .. }, _) => return Err(Code::NOT_MODELLED),
        (Json::Number(text), _, DataType::DateTime(_)) if let Ok(seconds) = text.parse() => builder.push_bits(seconds),
        (Json::Number(text), _, DataType::DateTime64(..)) => {
            builder.push_bits(text.parse::<i128>().or(Err(Code::NOT_MODELLED))? as u128)
        }
        (Json::Number(_), _, DataType::Date | DataType::Date32) => return Err(Code::NOT_MODELLED),
        _ => Reader::whole(&cell_text(cell), Source::Format, builder)?,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_marks_whole_characters() {
        let (text, fields) = ("\"a\"┌,1", [Field::new("s", DataType::String)]);
        let span = read_block(text, "CSV", &fields).err().and_then(|error| error.span).unwrap();
        assert_eq!(&text[span.start..span.end], "\"a\"┌");
    }
}
