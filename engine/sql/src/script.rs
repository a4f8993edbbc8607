//! A script as a list of statements.

use crate::scan::{self, Class};

/// One statement of a script.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece<'a> {
    /// Without the comments before it and the semicolon after it.
    pub text: &'a str,
    /// Where `text` starts in the script.
    pub offset: usize,
    /// The names or numbers in its `-- { serverError … }` hint.
    pub expected_errors: Vec<&'a str>,
}

/// Never fails: a broken statement fails when it is parsed, after those before it have run.
pub fn split(script: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = scan::skip_blanks(script);
    while !rest.is_empty() {
        let offset = script.len() - rest.len();
        let (text, after) = rest.split_at(statement_length(rest));
        let next = scan::skip_blanks(after);
        // A hint stands before the semicolon, or after it on the same line.
        let mut expected_errors = hint(&after[..after.len() - next.len()]);
        rest = next;
        if let Some(after) = next.strip_prefix(';') {
            rest = scan::skip_blanks(after);
            expected_errors.extend(hint(after[..after.len() - rest.len()].lines().next().unwrap_or_default()));
        }
        if !text.is_empty() {
            pieces.push(Piece { text, offset, expected_errors });
        }
    }
    pieces
}

fn statement_length(text: &str) -> usize {
    match inline_data(text) {
        Some(data) if !data.format.eq_ignore_ascii_case("Values") => {
            data.offset + data_length(&text[data.offset..], data.format.starts_with("JSON"))
        }
        _ => {
            let last = scan::lexemes(text).take_while(|(_, _, lexeme)| *lexeme != ";").last();
            last.map_or(0, |(at, _, lexeme)| at + lexeme.len())
        }
    }
}

/// As in clickhouse-local, data in a format other than Values ends at an empty line. A semicolon that ends a line
/// ends it too, as it would were the statement sent alone.
fn data_length(data: &str, is_json: bool) -> usize {
    let mut start = 0;
    for line in data.split_inclusive('\n') {
        let ends_line = |&(at, _): &(usize, &str)| {
            let after = line[at + 1..].trim_start();
            after.is_empty() || after.starts_with("--")
        };
        if let Some((at, _)) = line.match_indices(';').find(ends_line) {
            return start + at;
        }
        if matches!(line, "\n" | "\r\n") && !(is_json && data[start..].trim_start().starts_with(['{', '['])) {
            break;
        }
        start += line.len();
    }
    start
}

fn hint(comments: &str) -> Vec<&str> {
    let codes = comments.split('{').skip(1).find_map(|braced| {
        let (kind, codes) = braced.split_once('}')?.0.trim().split_once(' ')?;
        matches!(kind, "serverError" | "clientError" | "error" | "Error").then_some(codes)
    });
    codes.unwrap_or_default().split([',', ' ']).filter(|code| !code.is_empty()).collect()
}

pub(crate) struct InlineData<'a> {
    pub format: &'a str,
    pub offset: usize,
}

/// Where the data starts, if this is an INSERT that carries its own.
pub(crate) fn inline_data(text: &str) -> Option<InlineData<'_>> {
    let mut lexemes = scan::lexemes(text);
    let mut previous = lexemes.next().filter(|(_, _, first)| first.eq_ignore_ascii_case("INSERT"))?.2;
    let (mut depth, mut is_after_keyword) = (0_usize, false);
    while let Some((at, _, lexeme)) = lexemes.next() {
        let names_table = previous == "." || previous.eq_ignore_ascii_case("INTO") || is_after_keyword;
        is_after_keyword = previous.eq_ignore_ascii_case("INTO") && lexeme.eq_ignore_ascii_case("TABLE");
        let is = |keyword: &str| depth == 0 && !names_table && lexeme.eq_ignore_ascii_case(keyword);
        if lexeme == ";" || is("SELECT") || is("WITH") {
            break;
        } else if is("VALUES") {
            return Some(InlineData { format: "Values", offset: at + lexeme.len() });
        } else if is("FORMAT") {
            let (at, _, format) = lexemes.next().filter(|(_, class, _)| *class == Class::Word)?;
            let data = text[at + format.len()..].trim_start_matches([' ', '\t']);
            let data = data.strip_prefix("\r\n").or(data.strip_prefix('\n')).unwrap_or(data);
            return Some(InlineData { format, offset: text.len() - data.len() });
        }
        depth = depth.saturating_add_signed(isize::from(lexeme == "(") - isize::from(lexeme == ")"));
        previous = lexeme;
    }
    None
}
