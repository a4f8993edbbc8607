//! Look-ups in the sorted, tab-separated files of `tables/`, straight from the text: nothing is loaded at start-up.

use std::cmp::Ordering;

/// The lines from the first one that does not sort before `key`, ignoring case.
pub fn lines_from<'a>(table: &'a str, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let bytes = table.as_bytes();
    let (mut low, mut high) = (0, bytes.len());
    while low < high {
        let middle = low + (high - low) / 2;
        let start = bytes[..middle].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let line = table[start..].split('\n').next().unwrap_or_default();
        match lowercase(line).cmp(lowercase(key)) {
            Ordering::Less => low = start + line.len() + 1,
            _ => high = start,
        }
    }
    table.get(low..).unwrap_or_default().lines()
}

/// The fields of the line whose first field is `key`.
pub fn row<const N: usize>(table: &'static str, key: &str) -> Option<[&'static str; N]> {
    lines_from(table, key).next().map(fields).filter(|fields| fields[0] == key)
}

pub fn fields<const N: usize>(line: &str) -> [&str; N] {
    let mut fields = line.split('\t');
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

fn lowercase(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().map(|byte| byte.to_ascii_lowercase())
}
