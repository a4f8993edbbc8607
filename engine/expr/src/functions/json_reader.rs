//! Finding a value in JSON text without building the rest. What is unusual is left to the full parser.

use data::text::json::Json;

use super::json::number;

const MOST_DEPTH: usize = 256;

/// The members of an object or the items of an array: each one's key in its quotes, and the text from its value on.
#[derive(Default)]
pub struct Reader<'a> {
    children: Vec<(&'a [u8], &'a [u8])>,
}

impl<'a> Reader<'a> {
    /// Enters the document, if it is valid. ClickHouse rejects all of it for one number that is out of range.
    pub fn document(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let is_valid = str::from_utf8(text).is_ok() && self.enter(text)?.trim_ascii_start().is_empty();
        is_valid.then_some(text)
    }

    /// Lists the children of the value that `text` starts with, and gives what follows it.
    pub fn enter(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        self.children.clear();
        self.skip(text, 0)
    }

    pub fn member(&self, name: &[u8]) -> Option<&'a [u8]> {
        let is_named = |mut key: &[u8]| match key {
            [b'"', plain @ .., b'"'] if plain.iter().all(|&byte| byte != b'\\') => plain == name,
            _ => matches!(Json::parse_prefix(&mut key), Some(Json::String(key)) if *key == *name),
        };
        self.children.iter().find(|(key, _)| is_named(key)).map(|(_, value)| *value)
    }

    /// From 1, or from -1 for the last.
    pub fn item(&self, index: i128) -> Option<&'a [u8]> {
        let index = if index < 0 { self.children.len() as i128 + index } else { index - 1 };
        self.children.get(usize::try_from(index).ok()?).map(|(_, value)| *value)
    }

    fn skip(&mut self, text: &'a [u8], depth: usize) -> Option<&'a [u8]> {
        let text = text.trim_ascii_start();
        let (close, mut rest) = match text {
            _ if depth >= MOST_DEPTH => return None,
            [b'{', rest @ ..] => (b'}', rest.trim_ascii_start()),
            [b'[', rest @ ..] => (b']', rest.trim_ascii_start()),
            _ => return skip_scalar(text),
        };
        if rest.first() == Some(&close) {
            return Some(&rest[1..]);
        }
        loop {
            let mut key = &rest[..0];
            if close == b'}' {
                let after = skip_scalar(rest).filter(|_| rest[0] == b'"')?;
                key = &rest[..rest.len() - after.len()];
                let [b':', value @ ..] = after.trim_ascii_start() else { return None };
                rest = value;
            }
            if depth == 0 {
                self.children.push((key, rest));
            }
            match self.skip(rest, depth + 1)?.trim_ascii_start() {
                [b',', more @ ..] => rest = more.trim_ascii_start(),
                [end, after @ ..] if *end == close => return Some(after),
                _ => return None,
            }
        }
    }
}

fn skip_scalar(mut text: &[u8]) -> Option<&[u8]> {
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    match text {
        [b'{' | b'[', ..] => return None,
        [b'"', inside @ ..] => {
            let end = inside.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..0x20))?;
            if inside[end] == b'"' {
                return Some(&inside[end + 1..]);
            }
        }
        [first, ..]
            if let whole @ 1..=18 = digits(text)
                && (*first != b'0' || whole == 1) =>
        {
            let fraction = if let [b'.', rest @ ..] = &text[whole..] { digits(rest) } else { 0 };
            if let rest @ [b',' | b'}' | b']', ..] = &text[whole + fraction + usize::from(fraction > 0)..] {
                return Some(rest);
            }
        }
        _ => {}
    }
    let json = Json::parse_prefix(&mut text)?;
    (!matches!(json, Json::Number(_)) || number(&json).is_some()).then_some(text)
}
