//! Numbers, times and lists as sentences write them. The engine and the page share these. In any sentence,
//! `backquotes` mark code.

/// `1,234,567`
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 row`, `2,000 rows`
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `00:08:00`, `3 d 00:08:00`
pub fn clock(seconds: u64) -> String {
    let time = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    match seconds / 86_400 {
        0 => time,
        days => format!("{days} d {time}"),
    }
}

/// `8 minutes`, rounded down.
pub fn duration(seconds: u64) -> String {
    let (amount, unit) = match seconds {
        ..120 => (seconds, "second"),
        120..7200 => (seconds / 60, "minute"),
        7200..172_800 => (seconds / 3600, "hour"),
        _ => (seconds / 86_400, "day"),
    };
    count(amount as usize, unit)
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// As code within a sentence: on one line, and unable to close its own backquotes.
pub fn code(text: impl ToString) -> String {
    format!("`{}`", shortened(&text.to_string(), 160).replace('`', "\"").replace(char::is_control, " "))
}

/// `a`, `a and b`, `a, b and c`, `a, b and 7 more`
pub fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let total = items.len();
    let mut named: Vec<_> = items.take(if total > 3 { 2 } else { 3 }).collect();
    if total > 3 {
        named.push(format!("{} more", grouped(total - 2)));
    }
    match named.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => named.concat(),
    }
}

pub fn joined(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
