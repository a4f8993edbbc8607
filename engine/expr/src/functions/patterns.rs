//! LIKE patterns, compiled.

use data::{Result, Texts, bail};
use memchr::memmem::Finder;

use super::regex::Regex;

/// 1 for each row that holds the needle, which is not empty, and passes `confirm`. It searches the bytes of all rows
/// at once.
pub fn rows_containing(strings: &Texts, needle: &Finder, mut confirm: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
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
        // Unless the pattern is one piece between two `%`, its `k` and `s` also match the Kelvin sign and the long s.
        let is_piece = matches!(pattern, [b'%', piece @ .., b'%'] if !piece.iter().any(|byte| b"%_".contains(byte)));
        if ignores_case && pattern.is_ascii() && (is_piece || !pattern.iter().any(|byte| b"kKsS".contains(byte))) {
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
            return Regex::new(expression, if ignores_case { "(?si)" } else { "(?s)" }).map(Matcher::Regex);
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
            Matcher::Lowercase(matcher) => matcher.rows(&strings.in_case(false)),
            Matcher::Regex(regex) => regex.rows(strings),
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
