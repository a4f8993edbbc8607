//! Tables drawn for the eye: ClickHouse's Pretty and Vertical formats, Markdown, and psql's and mysql's tables.

use data::Field;

use super::sheet::{Cell, Kind, NamedRows, Origin, Record, Sheet, lines, unescaped};
use super::{Fault, header};

const USE_TSV: &str = "Run the query again with `FORMAT TSVWithNames`.";

type Layout<'a> = Result<Option<Sheet<'a>>, Fault>;

fn opening(text: &str) -> impl Iterator<Item = &str> + Clone {
    lines(text).map(|(_, line)| line.trim()).filter(|line| !line.is_empty()).take(header::SEARCHED_ROWS)
}

/// The lines before the totals, which are no rows of the table.
fn body(text: &str) -> Result<impl Iterator<Item = (usize, &str)>, Fault> {
    if let Some((at, _)) = lines(text).find(|(_, line)| line.trim_start().starts_with("Showed ")) {
        return Err(Fault::new(at, format!("the client left some rows out. {USE_TSV}")));
    }
    Ok(lines(text).take_while(|(_, line)| !matches!(line.trim(), "Totals:" | "Extremes:" | "Min:")))
}

/// `Row 1:`, a rule, then a line for each column.
pub fn vertical<'a>(text: &'a str, _: &[Field]) -> Layout<'a> {
    let is_title = |line: &str| line.starts_with("Row ") && line.ends_with(':');
    if !opening(text).zip(opening(text).skip(1)).any(|(line, next)| is_title(line) && next.starts_with('─')) {
        return Ok(None);
    }
    let (mut rows, mut is_in_row) = (NamedRows::default(), false);
    for (at, line) in body(text)? {
        if is_title(line.trim()) {
            rows.begin_row(at)?;
            is_in_row = true;
        } else if line.trim().is_empty() {
            is_in_row = false;
        } else if is_in_row && !line.starts_with('─') {
            let broken = || Fault::new(at, format!("a value runs over several lines. {USE_TSV}"));
            let (name, value) = line.split_once(':').ok_or_else(broken)?;
            rows.add(name, Cell::bare(without_tip(value.trim())))?;
        }
    }
    Ok(Some(rows.finish()))
}

/// `1000000 -- 1.00 million`
fn without_tip(value: &str) -> &str {
    let is_tip = |(number, tip): &(&str, &str)| number.parse::<f64>().is_ok() && tip.ends_with("illion");
    value.split_once(" -- ").filter(is_tip).map_or(value, |(number, _)| number)
}

/// The Pretty formats. Row numbers and tips are outside the box, and each block repeats the header.
pub fn boxed<'a>(text: &'a str, _: &[Field]) -> Layout<'a> {
    let is_drawn = |line: &str| {
        line.trim_start_matches(|first: char| first.is_ascii_digit() || ". ".contains(first))
            .starts_with(['┌', '┏', '│'])
    };
    if !opening(text).any(is_drawn) {
        return Ok(None);
    }
    let mut records = Vec::new();
    for (start, line) in body(text)? {
        let mut pieces = line.split(['│', '┃', '┌', '┬', '┐']);
        let is_top = line.contains('┌');
        // A paste often loses the end of its last line.
        if let (Some(_), Some(outside)) = (pieces.next(), pieces.next_back())
            && !outside.trim().is_empty()
            && !outside.trim().starts_with("--")
        {
            return Err(Fault::new(start, "the row is cut short. Paste it whole, or remove it."));
        }
        let cells: Vec<_> =
            pieces.map(|piece| Cell::bare(if is_top { piece.trim_matches('─') } else { piece }.trim())).collect();
        if cells.iter().any(|cell| cell.text.contains(['⋯', '↴', '↳'])) {
            return Err(Fault::new(start, format!("the client shortened or wrapped a value. {USE_TSV}")));
        }
        records.extend((!cells.is_empty()).then_some(Record { start, cells }));
    }
    Ok(Some(Sheet::new(records, Origin::Program)))
}

/// Cells between `|`, with a rule of dashes under the header.
pub fn piped<'a>(text: &'a str, _: &[Field]) -> Layout<'a> {
    let is_rule = |line: &str| {
        line.contains(['|', '+'])
            && ["--", ":-", "-:"].iter().any(|dashes| line.contains(dashes))
            && line.chars().all(|character| "-+|:= ".contains(character))
    };
    let Some(rule) = opening(text).find(|line| is_rule(line)) else { return Ok(None) };
    let (is_markdown, has_border) = (!rule.contains('+'), rule.starts_with(['|', '+']));
    let mut records = Vec::new();
    for (start, line) in lines(text).filter(|(_, line)| line.contains('|') && !is_rule(line)) {
        let line = line.trim();
        let inside = line.strip_prefix('|').filter(|_| has_border).map(|rest| rest.strip_suffix('|').unwrap_or(rest));
        let mut is_escaped = false;
        let is_bar = |character| {
            let is_bar = character == '|' && !is_escaped;
            is_escaped = is_markdown && character == '\\' && !is_escaped;
            is_bar
        };
        let cell = |piece: &'a str| match Cell::bare(piece.trim()) {
            Cell { text, kind: Kind::Bare } if is_markdown && text.contains('\\') => {
                Cell::quoted(unescaped(&text.replace("\\|", "|"), None).map_or(text, Into::into))
            }
            cell => cell,
        };
        records.push(Record { start, cells: inside.unwrap_or(line).split(is_bar).map(cell).collect() });
    }
    records.retain(|record| record.filled() > 0);
    Ok(Some(Sheet::new(records, Origin::Delimited(b'|'))))
}
