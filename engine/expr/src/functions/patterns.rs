//! LIKE patterns and RE2's regular expressions, compiled.

use data::{Result, Texts, bail, not_modelled};
use memchr::memmem::Finder;
use regex::bytes::Regex;

use super::strings::map_bytes;

/// 1 for each row that holds the needle, which is not empty, and passes `confirm`. It searches the bytes of all rows
/// at once.
pub fn rows_containing(strings: &Texts, needle: &Finder, confirm: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    let ends = &strings.offsets[1..];
    let bytes = &strings.bytes[..strings.byte_range().end];
    let mut found = vec![0; ends.len()];
    let (mut position, mut row) = (strings.byte_range().start, 0);
    while let Some(start) = needle.find(&bytes[position..]).map(|distance| position + distance) {
        while ends.get(row + 16).is_some_and(|&end| end as usize <= start) {
            row += 16;
        }
        row += ends[row..].iter().take_while(|&&end| end as usize <= start).count();
        position = ends[row] as usize;
        found[row] = u8::from(start + needle.needle().len() <= position && confirm(strings.get(row)));
    }
    found
}

pub enum Matcher {
    Equal(Vec<u8>),
    /// The text before the first `%`, between one and the next, and after the last.
    Pieces {
        prefix: Vec<u8>,
        middle: Vec<Finder<'static>>,
        suffix: Vec<u8>,
    },
    /// Applies to the text in lower case.
    Lowercase(Box<Matcher>),
    Regex(Regex),
}

impl Matcher {
    pub fn like(pattern: &[u8], ignores_case: bool) -> Result<Matcher> {
        if ignores_case && pattern.is_ascii() {
            return Ok(Matcher::Lowercase(Matcher::like(&pattern.to_ascii_lowercase(), false)?.into()));
        }
        let (mut pieces, mut piece, mut expression) = (Vec::new(), Vec::new(), b"^".to_vec());
        let mut needs_regex = ignores_case;
        let mut bytes = pattern.iter().copied().peekable();
        while let Some(byte) = bytes.next() {
            match byte {
                b'%' => {
                    pieces.push(std::mem::take(&mut piece));
                    expression.extend(b".*");
                }
                b'_' => {
                    needs_regex = true;
                    expression.push(b'.');
                }
                b'\\' if bytes.peek().is_none() => {
                    bail!(CANNOT_PARSE_ESCAPE_SEQUENCE, "The LIKE pattern ends in a backslash")
                }
                _ => {
                    let literal = bytes.next_if(|next| byte == b'\\' && b"%_\\".contains(next)).unwrap_or(byte);
                    piece.push(literal);
                    expression.extend(literal.is_ascii_punctuation().then_some(b'\\').into_iter().chain([literal]));
                }
            }
        }
        if needs_regex {
            expression.push(b'$');
            let expression = expression.strip_prefix(b"^.*").unwrap_or(&expression);
            let expression = expression.strip_suffix(b".*$").unwrap_or(expression);
            return compile_regex(expression, if ignores_case { "(?si)" } else { "(?s)" }).map(Matcher::Regex);
        }
        let Some((prefix, middle)) = pieces.split_first() else { return Ok(Matcher::Equal(piece)) };
        let middle = middle.iter().filter(|piece| !piece.is_empty()).map(|piece| Finder::new(piece).into_owned());
        Ok(Matcher::Pieces { prefix: prefix.clone(), middle: middle.collect(), suffix: piece })
    }

    /// 1 for each row that matches.
    pub fn rows(&self, strings: &Texts) -> Vec<u8> {
        match self {
            Matcher::Equal(whole) => {
                strings.iter().map(|text| u8::from(text.len() == whole.len() && begins(text, whole))).collect()
            }
            Matcher::Lowercase(matcher) => matcher.rows(&map_bytes(strings, <[u8]>::to_ascii_lowercase)),
            Matcher::Regex(regex) => strings.iter().map(|text| u8::from(regex.is_match(text))).collect(),
            Matcher::Pieces { prefix, middle, suffix } => {
                let matches = |text: &[u8]| {
                    let Some(end) = text.len().checked_sub(suffix.len()).filter(|&end| end >= prefix.len()) else {
                        return false;
                    };
                    let after = |start: usize, piece: &Finder| {
                        Some(start + piece.find(&text[start..end])? + piece.needle().len())
                    };
                    begins(text, prefix)
                        && begins(&text[end..], suffix)
                        && middle.iter().try_fold(prefix.len(), after).is_some()
                };
                let is_only_piece = middle.len() == 1 && prefix.is_empty() && suffix.is_empty();
                match middle.iter().max_by_key(|piece| piece.needle().len()) {
                    Some(longest) => rows_containing(strings, longest, |text| is_only_piece || matches(text)),
                    None => strings.iter().map(|text| u8::from(matches(text))).collect(),
                }
            }
        }
    }
}

/// `starts_with`, without the call to `memcmp` that would cost more than a short comparison.
#[inline]
pub fn begins(text: &[u8], prefix: &[u8]) -> bool {
    data::sort::common_prefix(text, prefix) == prefix.len()
}

/// An expression in RE2's syntax, after inline `flags`.
pub fn compile_regex(pattern: &[u8], flags: &str) -> Result<Regex> {
    let shown = data::text::quote(pattern);
    let refusal = || not_modelled!("the regular expression {shown}");
    let translated = str::from_utf8(pattern).ok().and_then(translate).ok_or_else(refusal)?;
    Regex::new(&format!("{flags}{translated}")).or_else(|error| {
        // What RE2 rejects too; it may accept the rest.
        let shared = [
            "unclosed",
            "unopened",
            "look-around",
            "backreferences",
            "missing expression",
            "incomplete escape",
            "range",
        ];
        match error.to_string().lines().last().and_then(|line| line.strip_prefix("error: ")) {
            Some(problem) if shared.iter().any(|known| problem.contains(known)) => {
                bail!(CANNOT_COMPILE_REGEXP, "Cannot compile the regular expression {shown}: {problem}")
            }
            _ => Err(refusal()),
        }
    })
}

/// From RE2's syntax to the regex crate's: its classes are ASCII, and more of its punctuation is literal.
fn translate(pattern: &str) -> Option<String> {
    let mut out = String::new();
    let mut rest = pattern.chars();
    let mut in_class = false;
    while let Some(character) = rest.next() {
        let ahead = rest.as_str();
        let mut copy = |length: usize| {
            out.push(character);
            out.extend(rest.by_ref().take(length));
        };
        let is_count = |counts: &str| {
            counts.starts_with(char::is_numeric)
                && counts.splitn(2, ',').all(|count| count.bytes().all(|byte| byte.is_ascii_digit()))
        };
        match character {
            '\\' if ahead.starts_with("x{") => copy(ahead.find('}')? + 1),
            '\\' => match rest.next() {
                Some(class @ ('d' | 'w' | 's' | 'D' | 'W' | 'S')) => {
                    let members = match class.to_ascii_lowercase() {
                        'd' => "0-9",
                        'w' => "0-9A-Za-z_",
                        _ => r"\t\n\f\r ",
                    };
                    out += &format!("[{}{members}]", if class.is_uppercase() { "^" } else { "" });
                }
                Some(boundary @ ('b' | 'B')) => out += &format!(r"(?-u:\{boundary})"),
                Some(angle @ ('<' | '>')) => out.push(angle),
                Some('u' | 'U' | '0') => return None,
                Some('1'..='7') if ahead[1..].starts_with(char::is_numeric) => return None,
                other => out.extend(['\\'].into_iter().chain(other)),
            },
            '[' if !in_class => {
                in_class = true;
                copy(
                    usize::from(ahead.starts_with('^'))
                        + usize::from(ahead.strip_prefix('^').unwrap_or(ahead).starts_with(']')),
                );
            }
            '[' if ahead.starts_with(':') && ahead.contains(":]") => copy(ahead.find(":]")? + 2),
            '-' if in_class && ahead.starts_with('-') => return None,
            '[' | '&' | '~' => out.extend(['\\', character]),
            '{' if !ahead.split_once('}').is_some_and(|(counts, _)| is_count(counts)) => out.push_str(r"\{"),
            // RE2 has no possessive or stacked repetition.
            '*' | '+' | '?' if !in_class && ahead.starts_with(['*', '+']) => return None,
            _ => {
                in_class &= character != ']';
                out.push(character);
            }
        }
    }
    Some(out)
}
