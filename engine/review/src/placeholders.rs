//! `?`, `{name}` and `{name:Type}`: finding them, and filling them in so that a value can never become syntax.

use std::ops::Range;

use data::text::{identifier, quote};
use data::{Error, Span, error};
use report::{Input, Placeholder, Request};
use sql::ParseOptions;
use sql::scan::{Class, lexemes};

use words::joined;

use crate::{Result, problem};

/// After any other word, a `?` is the conditional operator.
const BEFORE_A_VALUE: &str = "AND BETWEEN ELSE ID ILIKE IN INTERVAL LIKE LIMIT NOT OR PARTITION SELECT THEN WHEN WHERE";
/// Nobody fills in more by hand.
const MOST_FIELDS: usize = 1000;

/// The fields to fill in, in order of appearance.
pub fn placeholders(request: &Request) -> Vec<Placeholder> {
    let mut fields: Vec<Placeholder> = Vec::new();
    for input in [Input::Patch, Input::Rollback, Input::Intent, Input::Assume] {
        for (field, _) in find(input, request.text(input)) {
            if fields.len() < MOST_FIELDS && fields.iter().all(|known| known.name != field.name) {
                fields.push(field);
            }
        }
    }
    fields
}

fn find(input: Input, text: &str) -> Vec<(Placeholder, Range<usize>)> {
    let tokens: Vec<_> = lexemes(text).collect();
    let (mut found, mut marks) = (Vec::new(), 0);
    for (position, &(start, ..)) in tokens.iter().enumerate() {
        let expects_value = || match position.checked_sub(1).map(|previous| tokens[previous]) {
            Some((_, Class::Word, word)) => BEFORE_A_VALUE.split(' ').any(|it| it.eq_ignore_ascii_case(word)),
            Some((_, class, symbol)) => class == Class::Other && !")]}?".contains(symbol),
            None => true,
        };
        let (name, type_name, end) = match tokens[position..] {
            [(_, _, "?"), ..] if expects_value() => {
                marks += 1;
                (format!("{} {marks}", input.name()), "", start + 1)
            }
            [(_, _, "{"), (_, Class::Word, name), ..] if name.starts_with(|first: char| first.is_ascii_digit()) => {
                continue;
            }
            [(_, _, "{"), (_, Class::Word, name), (close, _, "}"), ..] => (name.into(), "", close + 1),
            [(_, _, "{"), (_, Class::Word, name), (colon, _, ":"), ref rest @ ..] => {
                match rest.iter().find(|token| matches!(token.2, "{" | "}")) {
                    Some(&(close, _, "}")) => (name.into(), text[colon + 1..close].trim(), close + 1),
                    _ => continue,
                }
            }
            _ => continue,
        };
        let lead = text[text.ceil_char_boundary(start.saturating_sub(60))..start].split_whitespace();
        let mut words: Vec<_> = lead.rev().take(2).collect();
        words.reverse();
        found.push((Placeholder { name, type_name: type_name.into(), after: words.join(" ") }, start..end));
    }
    found
}

/// A literal, or a list of them, stands as it is. Anything else is a string.
fn literal(field: &Placeholder, value: &str) -> data::Result<String> {
    let quoted = quote(value.as_bytes());
    // ClickHouse takes no expression after PARTITION.
    let names_partition = field.after.to_ascii_uppercase().ends_with("PARTITION");
    Ok(match field.type_name.as_str() {
        "Identifier" => identifier(value),
        "String" => quoted,
        name if !name.is_empty() && !names_partition => {
            format!("CAST({quoted} AS {})", sql::parse_type(name).map_err(Error::unplaced)?)
        }
        _ => {
            let list = sql::parse_expr(&format!("[{value}\n]"), &ParseOptions::default()).ok();
            match list.as_ref().filter(|list| list.is_literal()).and_then(|list| list.arguments_of("array")) {
                Some(items @ [_]) => joined(items),
                Some(items @ [_, _, ..]) if field.after.ends_with(['(', '[']) => joined(items),
                Some(items @ [_, _, ..]) => format!("({})", joined(items)),
                _ => quoted,
            }
        }
    })
}

/// One input with its placeholders filled in.
#[derive(Clone)]
pub struct Text {
    pub input: Input,
    pub filled: String,
    /// Where each value lies in `filled`, and its placeholder in what was typed.
    fills: Vec<(Range<usize>, Range<usize>)>,
}

impl Text {
    pub fn new(request: &Request, input: Input) -> Result<Text> {
        let (typed, mut copied) = (request.text(input), 0);
        let mut text = Text { input, filled: String::new(), fills: Vec::new() };
        for (field, range) in find(input, typed) {
            if range.start < copied {
                continue;
            }
            let value = match request.values.iter().find(|(name, _)| *name == field.name) {
                Some((_, value)) if !value.is_empty() || field.type_name == "String" => literal(&field, value),
                _ => Err(error!(UNKNOWN_QUERY_PARAMETER, "The placeholder {} has no value yet", field.name)),
            };
            let span = Span { start: range.start, end: range.end };
            let value = value.map_err(|error| problem(input, error.at(span)))?;
            text.filled.push_str(&typed[copied..range.start]);
            let start = text.filled.len();
            // The blanks keep `1-` and `-1` from becoming a comment.
            text.filled.push_str(&format!(" {value} "));
            copied = range.end;
            text.fills.push((start..text.filled.len(), range));
        }
        text.filled.push_str(&typed[copied..]);
        Ok(text)
    }

    /// The span of `filled`, in what was typed.
    pub fn typed(&self, span: Span) -> Span {
        let locate = |at: usize, is_end: bool| match self.fills.iter().rfind(|(filled, _)| filled.start < at) {
            None => at,
            Some((filled, typed)) if at >= filled.end => typed.end + at - filled.end,
            Some((_, typed)) if is_end => typed.end,
            Some((_, typed)) => typed.start,
        };
        Span { start: locate(span.start, false), end: locate(span.end, true) }
    }
}
