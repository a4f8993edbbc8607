//! Where blanks, comments and quoted text end. This is enough to find one's way in a script or in the data of an
//! INSERT without making tokens of it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// White space or a comment.
    Blank,
    String,
    QuotedName,
    /// A quote or comment that runs to the end of the text.
    Unclosed,
    Word,
    /// One character of any other kind.
    Other,
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The class and length of what `text` starts with, unless it is empty.
pub(crate) fn next(text: &str) -> Option<(Class, usize)> {
    let bytes = text.as_bytes();
    let closed = |class, length: Option<usize>| length.map_or((Class::Unclosed, text.len()), |length| (class, length));
    let until = |closer: &str| text.find(closer).map(|at| at + closer.len());
    Some(match bytes {
        [] => return None,
        [b' ' | b'\t'..=b'\r', ..] => (Class::Blank, 1),
        [b'-', b'-', ..] | [b'/', b'/', ..] | [b'#', b' ' | b'!', ..] => {
            (Class::Blank, text.find('\n').unwrap_or(text.len()))
        }
        [b'/', b'*', ..] => closed(Class::Blank, comment_length(bytes)),
        [b'\'', ..] => closed(Class::String, quoted_length(bytes)),
        [b'"' | b'`', ..] => closed(Class::QuotedName, quoted_length(bytes)),
        [b'$', ..] if let Some(length) = heredoc_length(text) => (Class::String, length),
        [first, ..] if is_word_byte(*first) => {
            (Class::Word, bytes.iter().take_while(|&&byte| is_word_byte(byte)).count())
        }
        _ => match text.chars().next()? {
            '‘' => closed(Class::String, until("’")),
            '“' => closed(Class::QuotedName, until("”")),
            other if is_blank(other) => (Class::Blank, other.len_utf8()),
            other => (Class::Other, other.len_utf8()),
        },
    })
}

/// Everything but the blanks, each with its offset.
pub fn lexemes(text: &str) -> impl Iterator<Item = (usize, Class, &str)> {
    let mut end = 0;
    let all = std::iter::from_fn(move || {
        let (class, length) = next(&text[end..])?;
        end += length;
        Some((end - length, class, &text[end - length..end]))
    });
    all.filter(|(_, class, _)| *class != Class::Blank)
}

/// `text` without the white space and comments at its start.
pub fn skip_blanks(mut text: &str) -> &str {
    while let Some((Class::Blank, length)) = next(text) {
        text = &text[length..];
    }
    text
}

/// The length of the list item that `text` starts with: up to a comma or closing bracket that is not its own.
pub fn item_length(text: &str) -> usize {
    let mut depth = 0_usize;
    for (at, _, lexeme) in lexemes(text) {
        match lexeme {
            "," | ")" | "]" | "}" if depth == 0 => return at,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{180e}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            byte if byte != bytes[0] => at += 1,
            _ if bytes.get(at + 1) == Some(&bytes[0]) => at += 2,
            _ => return Some(at + 1),
        }
    }
}

/// Comments nest.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1_usize);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

/// `$tag$ … $tag$`
fn heredoc_length(text: &str) -> Option<usize> {
    let name = text.bytes().skip(1).take_while(|&byte| is_word_byte(byte) && byte != b'$').count();
    let tag = text.get(..name + 2).filter(|tag| tag.ends_with('$'))?;
    Some(text[tag.len()..].find(tag)? + 2 * tag.len())
}
