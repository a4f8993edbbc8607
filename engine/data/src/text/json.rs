//! A JSON parser that keeps the order of keys, their repeats and the text of numbers, all of which ClickHouse shows.

use std::borrow::Cow;

use super::strings::escape_json;

const MOST_DEPTH: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, [u8]>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, [u8]>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// A whole document.
    pub fn parse(mut text: &'a [u8]) -> Option<Self> {
        str::from_utf8(text).ok()?;
        Self::parse_prefix(&mut text).filter(|_| text.trim_ascii().is_empty())
    }

    /// One value from the start of `text`, which moves past it.
    pub fn parse_prefix(text: &mut &'a [u8]) -> Option<Self> {
        value(text, 0)
    }

    /// Without white space. `number` writes the numbers.
    pub fn write(&self, out: &mut Vec<u8>, number: fn(&str) -> String) {
        let string = |out: &mut Vec<u8>, text: &[u8]| {
            out.push(b'"');
            escape_json(out, text, false);
            out.push(b'"');
        };
        match self {
            Json::Null => out.extend(b"null"),
            Json::Bool(truth) => out.extend(truth.to_string().bytes()),
            Json::Number(text) => out.extend(number(text).bytes()),
            Json::String(text) => string(out, text),
            Json::Array(items) => {
                out.push(b'[');
                for (position, item) in items.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    item.write(out, number);
                }
                out.push(b']');
            }
            Json::Object(members) => {
                out.push(b'{');
                for (position, (key, member)) in members.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    string(out, key);
                    out.push(b':');
                    member.write(out, number);
                }
                out.push(b'}');
            }
        }
    }
}

#[inline(always)]
fn eat(text: &mut &[u8], token: &str) -> bool {
    text.trim_ascii_start().strip_prefix(token.as_bytes()).map(|rest| *text = rest).is_some()
}

fn value<'a>(text: &mut &'a [u8], depth: usize) -> Option<Json<'a>> {
    *text = text.trim_ascii_start();
    match text.first().filter(|_| depth < MOST_DEPTH)? {
        b'"' => string(text).map(Json::String),
        b'[' => list(text, "]", |text| value(text, depth + 1)).map(Json::Array),
        b'{' => list(text, "}", |text| {
            let key = string(text).filter(|_| eat(text, ":"))?;
            Some((key, value(text, depth + 1)?))
        })
        .map(Json::Object),
        b'n' => eat(text, "null").then_some(Json::Null),
        b't' => eat(text, "true").then_some(Json::Bool(true)),
        b'f' => eat(text, "false").then_some(Json::Bool(false)),
        _ => number(text).map(Json::Number),
    }
}

fn list<'a, T>(text: &mut &'a [u8], close: &str, item: impl Fn(&mut &'a [u8]) -> Option<T>) -> Option<Vec<T>> {
    *text = &text[1..];
    let mut items = Vec::new();
    while !eat(text, close) {
        (items.is_empty() || eat(text, ",")).then_some(())?;
        items.push(item(text)?);
    }
    Some(items)
}

fn number<'a>(text: &mut &'a [u8]) -> Option<&'a str> {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (digits > 0).then(|| &text[digits..])
    }
    let mut rest = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', rest @ ..] => rest,
        unsigned => after_digits(unsigned)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    if let [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] = rest {
        rest = after_digits(exponent)?;
    }
    str::from_utf8(text.split_off(..text.len() - rest.len())?).ok()
}

fn string<'a>(text: &mut &'a [u8]) -> Option<Cow<'a, [u8]>> {
    eat(text, "\"").then_some(())?;
    let plain =
        |text: &mut &'a [u8]| text.split_off(..text.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..0x20))?);
    let code_unit = |text: &mut &[u8]| u16::from_str_radix(str::from_utf8(text.split_off(..4)?).ok()?, 16).ok();
    let mut string = Cow::Borrowed(plain(text)?);
    loop {
        let character = match text.split_off_first()? {
            b'"' => return Some(string),
            b'\\' => match text.split_off_first()? {
                b'u' => {
                    let first = code_unit(text)?;
                    let second =
                        if (0xd800..0xdc00).contains(&first) && eat(text, "\\u") { code_unit(text)? } else { 0 };
                    char::decode_utf16([first, second]).next()?.ok()?
                }
                letter => b"\"\\/\x08\x0c\n\r\t"[b"\"\\/bfnrt".iter().position(|known| known == letter)?].into(),
            },
            _ => return None,
        };
        string.to_mut().extend(character.encode_utf8(&mut [0; 4]).bytes().chain(plain(text)?.iter().copied()));
    }
}
