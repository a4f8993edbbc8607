//! Rows written as code: JSON, and VALUES with or without its INSERT.

use data::Field;
use data::text::json::Json;
use sql::scan::{item_length, skip_blanks};
use words::code;

use super::Fault;
use super::sheet::{Cell, NamedRows, Origin, Record, Sheet, unescaped, without_bom};

/// JSONEachRow, JSONCompactEachRow, an array of objects, or the `data` of `FORMAT JSON`.
pub fn json<'a>(text: &'a str, fields: &[Field]) -> Result<Option<Sheet<'a>>, Fault> {
    let body = without_bom(text).trim_start();
    let in_array = body.strip_prefix('[').map(str::trim_start).filter(|inside| inside.starts_with('{'));
    let is_compact = in_array.is_none() && body.starts_with('[');
    // The first cell of CSV or TSV may be an array or a map.
    let starts_with_row = match is_compact {
        true => fields.first().is_none_or(|first| first.ty.item().is_none()) && !body.starts_with("['"),
        false => in_array.unwrap_or(body).strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')),
    };
    if !starts_with_row || is_compact && body.lines().next().and_then(|line| Json::parse(line.as_bytes())).is_none() {
        return Ok(None);
    }
    let (mut named, mut positional) = (NamedRows::default(), Vec::new());
    let mut rest = in_array.unwrap_or(body).as_bytes();
    loop {
        rest = &rest[rest.iter().take_while(|byte| byte.is_ascii_whitespace() || b",;]".contains(byte)).count()..];
        let start = text.len() - rest.len();
        if rest.is_empty() {
            return Ok(Some(if is_compact { Sheet::new(positional, Origin::Program) } else { named.finish() }));
        }
        let invalid = || Fault::new(start, "the row is not valid JSON. Check its quotes, commas and brackets.");
        for row in unwrapped(Json::parse_prefix(&mut rest).ok_or_else(invalid)?) {
            match row {
                Json::Array(items) if is_compact => {
                    positional.push(Record { start, cells: items.iter().map(json_cell).collect() })
                }
                Json::Object(members) if !is_compact => {
                    named.begin_row(start)?;
                    members
                        .iter()
                        .try_for_each(|(name, value)| named.add(&String::from_utf8_lossy(name), json_cell(value)))?;
                }
                _ => return Err(Fault::new(start, "this is not a row like the others. Use `FORMAT JSONEachRow`.")),
            }
        }
    }
}

fn unwrapped(value: Json) -> Vec<Json> {
    if let Json::Object(members) = &value
        && let [(meta, Json::Array(_)), (data, Json::Array(rows)), ..] = &members[..]
        && (&**meta, &**data) == (b"meta", b"data")
    {
        return rows.clone();
    }
    vec![value]
}

fn json_cell<'a>(value: &Json) -> Cell<'a> {
    match value {
        Json::Null => Cell::NULL,
        Json::String(text) => Cell::quoted(String::from_utf8_lossy(text).into_owned()),
        _ => {
            let mut text = Vec::new();
            value.write(&mut text, str::to_string);
            Cell::bare(String::from_utf8_lossy(&text).into_owned())
        }
    }
}

/// `(1, 'a'), (2, 'b')`, or any number of `INSERT INTO t (id, name) VALUES …`.
pub fn values<'a>(text: &'a str, fields: &[Field]) -> Result<Option<Sheet<'a>>, Fault> {
    let mut rest = skip_blanks(text);
    let is_row =
        |text| items(text).is_some_and(|(items, after)| items.len() == fields.len() && !after.starts_with('\t'));
    let starts_with_tuple = fields.first().is_some_and(|first| matches!(first.ty, data::DataType::Tuple(_)));
    let is_bare = rest.starts_with('(') && (!starts_with_tuple || is_row(rest));
    if !is_bare
        && !["insert into", "values (", "values(", "values\n"].iter().any(|words| after_words(rest, words).is_some())
    {
        return Ok(None);
    }
    let all_names = || fields.iter().map(|field| &*field.name).collect::<Vec<_>>();
    let (mut rows, mut names) = (NamedRows::default(), all_names());
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let fault = |reason: &str| Fault::new(start, reason);
        if let Some(after) = rest.strip_prefix([',', ';']).or_else(|| after_words(rest, "values")) {
            rest = after;
        } else if let Some(after) = after_words(rest, "insert into") {
            let is_past_table = |&at: &usize| {
                after[at..].starts_with('(')
                    || after[at..]
                        .strip_prefix(char::is_whitespace)
                        .is_some_and(|next| after_words(next, "values").is_some())
            };
            let end = after.char_indices().map(|(at, _)| at).find(is_past_table);
            let end =
                end.ok_or_else(|| fault("only VALUES can be read here. Put this INSERT after the CREATE TABLE."))?;
            rest = &after[end..];
            (names, rest) = items(rest).unwrap_or_else(|| (all_names(), rest));
        } else {
            let row = items(rest).filter(|_| rest.starts_with('('));
            let (items, after) =
                row.ok_or_else(|| fault("expected a row in brackets. Check its quotes and brackets."))?;
            if items.len() != names.len() {
                return Err(fault(&format!("the row has {} values for {} columns.", items.len(), names.len())));
            }
            rows.begin_row(start)?;
            for (name, item) in names.iter().zip(items) {
                rows.add(
                    name.trim_matches(['`', '"']),
                    literal(item).map_err(|reason| fault(&format!("for {}, {reason}", code(name))))?,
                )?;
            }
            rest = after;
        }
        rest = skip_blanks(rest);
    }
    Ok(Some(rows.finish()))
}

fn after_words<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    text.split_at_checked(words.len()).filter(|(start, _)| start.eq_ignore_ascii_case(words)).map(|(_, rest)| rest)
}

/// The items between the brackets that `text` starts with, and what follows.
pub fn items(text: &str) -> Option<(Vec<&str>, &str)> {
    let close = [('(', ')'), ('[', ']'), ('{', '}')].into_iter().find(|pair| text.starts_with(pair.0))?.1;
    let (mut items, mut rest) = (Vec::new(), skip_blanks(&text[1..]));
    while !rest.starts_with(close) {
        let (item, after) = rest.split_at(item_length(rest));
        items.push(item.trim_end());
        rest = if after.starts_with(close) { after } else { skip_blanks(after.strip_prefix(',')?) };
    }
    Some((items, &rest[1..]))
}

/// The length of the quoted string that `text` starts with.
pub fn quoted_length(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    let quote = *bytes.first().filter(|first| b"'\"".contains(first))?;
    loop {
        at += match *bytes.get(at)? {
            b'\\' => 2,
            byte if byte != quote => 1,
            _ if bytes.get(at + 1) == Some(&quote) => 2,
            _ => return Some(at + 1),
        }
    }
}

/// One constant of SQL or of JSON.
pub fn literal(text: &str) -> Result<Cell<'_>, String> {
    let is_word = |word: &str| text.eq_ignore_ascii_case(word);
    let is_whole = quoted_length(text) == Some(text.len());
    let cell = match text.chars().next() {
        Some('\'') if is_whole => unescaped(&text[1..text.len() - 1], Some(b'\'')).map(Cell::quoted),
        Some('"') => Json::parse(text.as_bytes()).as_ref().map(json_cell),
        Some('[' | '(' | '{') => Some(Cell::bare(text)),
        _ if is_word("null") => Some(Cell::NULL),
        _ => (is_word("true") || is_word("false") || text.parse::<f64>().is_ok()).then(|| Cell::bare(text)),
    };
    cell.ok_or_else(|| {
        format!("{} is not a plain constant. Write its value, or put the INSERT after the CREATE TABLE.", code(text))
    })
}
