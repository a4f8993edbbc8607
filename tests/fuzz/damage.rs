//! Ways to damage a text. Most keep it nearly valid, so that it gets past the parser.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: &str = "0 1 -1 2 -0.0 0.5 9 10 18 19 38 39 64 77 127 -128 255 256 32768 65535 65536 2147483647 -2147483648 \
    4294967295 4294967296 9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551615 \
    18446744073709551616 170141183460469231731687303715884105728 1e18 1e39 1e308 -1e308 1e-320 1e99999 nan inf -inf 0xFF";
const VALUES: &str = r"NULL '' [] () [[]] [NULL] (1,'a') map() true * '%' '\\' '\0' '\xff' 'ı中😀' '(' '1970-01-01'
    '2106-02-07T06:28:16' '2149-06-07' '1900-01-01' '2299-12-31' '0000-00-00' '9999-99-99' 'America/Havana'
    toInt8(-128) toInt64(-9223372036854775808) toUInt128(-1) toDecimal128(1,37) toDate(65535) toDate32(-25567)
    toDateTime(0) toDateTime(4294967295) toDateTime64(-1e9,9) toFixedString('a',3) toNullable(0) toLowCardinality('a')";
const CHARACTERS: &str = "'\"`\\()[]{},;:.-+*/|#$%?@=<>~ \t\r\n\0\u{feff}\u{a0}\u{301}İıß中😀│─┌└↴年0eTx";
const WRAPPERS: [&str; 9] =
    ["materialize", "toNullable", "toLowCardinality", "toString", "array", "tuple", "arrayJoin", "negate", "any"];
const TYPE_WRAPPERS: [&str; 4] = ["Nullable", "Array", "LowCardinality", "Tuple"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    String,
    Keyword,
    Type,
    Function,
    Name,
    /// A function with its arguments.
    Call,
    Brackets,
}

impl Kind {
    fn is_value(self) -> bool {
        !matches!(self, Kind::Keyword | Kind::Type | Kind::Function)
    }
}

/// The words, strings, calls and brackets of a text. They may overlap.
fn pieces(text: &str) -> Vec<(Kind, Range<usize>)> {
    let (mut pieces, mut open, mut at) = (Vec::<(Kind, Range<usize>)>::new(), Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let word = &rest[..rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len())];
        let quoted = rest.strip_prefix('\'').and_then(|inside| inside.find(['\'', '\n'])).map(|length| length + 2);
        let end = at + quoted.unwrap_or(word.len().max(first.len_utf8()));
        match first {
            '\'' => pieces.push((Kind::String, at..end)),
            '(' | '[' => open.push(match pieces.last() {
                Some((Kind::Function, name)) if name.end == at => (Kind::Call, name.start),
                _ => (Kind::Brackets, at),
            }),
            ')' | ']' => pieces.extend(open.pop().map(|(kind, start)| (kind, start..end))),
            _ if word.is_empty() => {}
            _ if first.is_numeric() => pieces.push((Kind::Number, at..end)),
            _ if !word.contains(char::is_lowercase) => pieces.push((Kind::Keyword, at..end)),
            _ if first.is_uppercase() => pieces.push((Kind::Type, at..end)),
            _ if text[end..].starts_with('(') => pieces.push((Kind::Function, at..end)),
            _ => pieces.push((Kind::Name, at..end)),
        }
        at = end;
    }
    pieces
}

fn one_of<'a>(words: &'a str, rng: &mut Rng) -> &'a str {
    rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap_or_default()
}

fn stretch(text: &str, rng: &mut Rng) -> Range<usize> {
    let (start, longest) = (rng.usize(..=text.len()), 1 << rng.u8(..8));
    text.floor_char_boundary(start)..text.floor_char_boundary(start + rng.usize(..=longest))
}

/// One to three changes, some of which take their material from `other`.
pub fn damaged(text: &str, other: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(..6).saturating_sub(2).max(1) {
        let (place, new) = change_piece(&text, other, rng).unwrap_or_else(|| change_characters(&text, other, rng));
        text.replace_range(place, &new);
    }
    text
}

fn change_piece(text: &str, other: &str, rng: &mut Rng) -> Option<(Range<usize>, String)> {
    let mut own = pieces(text);
    // Another keyword seldom parses.
    own.retain(|(kind, _)| *kind != Kind::Keyword || rng.u8(..4) == 0);
    let (kind, place) = rng.choice(own)?;
    let (old, source) = (&text[place.clone()], if rng.bool() { text } else { other });
    let borrowed = |fits: &dyn Fn(Kind) -> bool, rng: &mut Rng| {
        let fitting: Vec<_> = pieces(source).into_iter().filter(|(kind, _)| fits(*kind)).collect();
        Some(source[rng.choice(fitting)?.1].to_owned())
    };
    let new = match (rng.u8(..12), kind) {
        (..3, _) => return None,
        (3..7, Kind::Number) => one_of(NUMBERS, rng).into(),
        (3, Kind::String) => format!("'{}'", damaged(old.trim_matches('\''), other, rng)),
        (4, _) if kind.is_value() => one_of(NUMBERS, rng).into(),
        (5 | 7, _) if kind.is_value() => one_of(VALUES, rng).into(),
        (6 | 8, _) if kind.is_value() => borrowed(&Kind::is_value, rng)?,
        (9, _) if kind.is_value() => format!("{}({old})", rng.choice(WRAPPERS)?),
        (9, Kind::Type) => format!("{}({old})", rng.choice(TYPE_WRAPPERS)?),
        _ => borrowed(&|other| other == kind, rng)?,
    };
    Some((place, new))
}

fn change_characters(text: &str, other: &str, rng: &mut Rng) -> (Range<usize>, String) {
    let place = stretch(text, rng);
    let (start, character) = (place.start, rng.choice(CHARACTERS.chars().collect::<Vec<_>>()).unwrap_or_default());
    match rng.u8(..9) {
        0 => (place, String::new()),
        1 => (start..text.len(), String::new()),
        2 => (start..text.len(), other[stretch(other, rng).start..].into()),
        3 => (start..start, other[stretch(other, rng)].into()),
        4 => (start..start, text[place].repeat(rng.choice([1, 1, 1, 2, 40, 300]).unwrap_or_default())),
        5 => (start..start, one_of(NUMBERS, rng).into()),
        6 => (start..text.ceil_char_boundary(start + 1), character.into()),
        _ => (start..start, character.into()),
    }
}
