//! Quoting and escaping strings.

use super::Style;

/// `'it\'s'`
pub fn quote(text: &[u8]) -> String {
    let mut out = Vec::new();
    write_string(&mut out, text, Style::Quoted);
    String::from_utf8_lossy(&out).into_owned()
}

/// The name as SQL needs it: in backquotes unless it is a plain word.
pub fn identifier(name: &str) -> String {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && name.starts_with(|first: char| !first.is_ascii_digit());
    if is_word && !["null", "distinct", "all", "table"].iter().any(|keyword| keyword.eq_ignore_ascii_case(name)) {
        return name.into();
    }
    let mut out = Vec::new();
    escape(&mut out, name.as_bytes(), b'`');
    format!("`{}`", String::from_utf8_lossy(&out))
}

pub(super) fn write_string(out: &mut Vec<u8>, text: &[u8], style: Style) {
    out.extend(style.quote());
    match style {
        Style::Plain => out.extend_from_slice(text),
        Style::Escaped | Style::Quoted => escape(out, text, b'\''),
        Style::Csv => {
            text.iter().for_each(|&byte| out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))))
        }
        Style::Json => escape_json(out, text, true),
    }
    out.extend(style.quote());
}

fn escape_letter(byte: u8) -> Option<u8> {
    Some(match byte {
        0x08 => b'b',
        0x0c => b'f',
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        b'\\' => b'\\',
        _ => return None,
    })
}

pub(super) fn escape(out: &mut Vec<u8>, text: &[u8], quote: u8) {
    if text.iter().fold(true, |plain, &byte| plain & (byte >= 0x20) & (byte != b'\\') & (byte != quote)) {
        return crate::append(out, text);
    }
    for &byte in text {
        match escape_letter(byte) {
            Some(letter) => out.extend([b'\\', letter]),
            None if byte == 0 => out.extend(b"\\0"),
            None if byte == quote => out.extend([b'\\', byte]),
            None => out.push(byte),
        }
    }
}

pub(super) fn escape_json(out: &mut Vec<u8>, mut text: &[u8], escape_slashes: bool) {
    while let [byte, rest @ ..] = text {
        text = rest;
        match (*byte, escape_letter(*byte), rest) {
            (_, Some(letter), _) => out.extend([b'\\', letter]),
            (b'"', ..) => out.extend(b"\\\""),
            (b'/', ..) if escape_slashes => out.extend(b"\\/"),
            (..0x20, ..) => out.extend(format!("\\u{byte:04X}").bytes()),
            // The line and paragraph separators, which old JavaScript does not allow in a string.
            (0xe2, _, [0x80, last @ (0xa8 | 0xa9), rest @ ..]) => {
                out.extend(if *last == 0xa8 { b"\\u2028" } else { b"\\u2029" });
                text = rest;
            }
            _ => out.push(*byte),
        }
    }
}

/// What lies between two quotes, with ClickHouse's backslash escapes resolved and a doubled `quote` made single.
pub fn unescape(mut text: &[u8], quote: Option<u8>) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    loop {
        text = match text {
            [] => return out,
            [b'\\', b'x', high, low, rest @ ..] => {
                out.push((hex_digit(*high) << 4).wrapping_add(hex_digit(*low)));
                rest
            }
            [b'\\', b'N', rest @ ..] => rest,
            [b'\\', letter, rest @ ..] => {
                match b"abefnrtv0".iter().position(|known| known == letter) {
                    Some(position) => out.push(b"\x07\x08\x1b\x0c\n\r\t\x0b\0"[position]),
                    None if b"\\'\"`/=".contains(letter) || *letter < 0x20 => out.push(*letter),
                    // An unknown escape keeps its backslash, for the sake of LIKE and regular expressions.
                    None => out.extend([b'\\', *letter]),
                }
                rest
            }
            [first, rest @ ..] => {
                out.push(*first);
                if quote == Some(*first) { rest.strip_prefix(&[*first]).unwrap_or(rest) } else { rest }
            }
        };
    }
}

/// 255 for a byte that is not one: ClickHouse adds that in without complaint.
pub fn hex_digit(byte: u8) -> u8 {
    char::from(byte).to_digit(16).map_or(0xff, |digit| digit as u8)
}
