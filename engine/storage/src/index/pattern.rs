//! The literal text that a LIKE pattern or a regular expression demands of a string.

/// More branches than this are not followed.
const MOST_BRANCHES: usize = 32;

/// The literal pieces between a LIKE pattern's wildcards; there is always at least one, perhaps empty.
pub fn like_pieces(pattern: &[u8]) -> Vec<Vec<u8>> {
    let (mut pieces, mut piece) = (Vec::new(), Vec::new());
    let mut bytes = pattern.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'%' | b'_' => pieces.push(std::mem::take(&mut piece)),
            b'\\' => piece.push(bytes.next_if(|next| b"%_\\".contains(next)).unwrap_or(byte)),
            _ => piece.push(byte),
        }
    }
    pieces.push(piece);
    pieces
}

/// What every match of `like`, `startsWith` or `match` starts with, and whether to start so is enough.
pub fn fixed_prefix(function: &str, pattern: &[u8]) -> (Vec<u8>, bool) {
    match function {
        "startsWith" => (pattern.to_vec(), true),
        "match" => {
            let anchored = pattern.strip_prefix(b"^").filter(|_| !pattern.contains(&b'|'));
            let plain = anchored.map(|rest| &rest[..rest.iter().position(|&byte| byte == b'(').unwrap_or(rest.len())]);
            let prefix = plain.and_then(regex_pieces).map(|mut branches| branches.swap_remove(0).swap_remove(0));
            (prefix.unwrap_or_default(), false)
        }
        _ => {
            let stem = &pattern[..pattern.iter().rposition(|&byte| byte != b'%').map_or(0, |last| last + 1)];
            let is_whole = stem.len() < pattern.len() && !stem.ends_with(b"\\") && like_pieces(stem).len() == 1;
            (like_pieces(pattern).swap_remove(0), is_whole)
        }
    }
}

/// For each way through the expression's alternatives, the literal pieces that a match must hold, in order; the
/// first starts where the match does. `None` for syntax that is not followed, such as flags.
pub fn regex_pieces(pattern: &[u8]) -> Option<Vec<Vec<Vec<u8>>>> {
    let mut rest = str::from_utf8(pattern).ok()?;
    let branches = alternatives(&mut rest, 0).filter(|_| rest.is_empty())?;
    let pieces = |branch: &Branch| {
        let runs = branch.split(Option::is_none);
        runs.map(|run| run.iter().flatten().collect::<String>().into_bytes()).collect()
    };
    Some(branches.iter().map(pieces).collect())
}

/// Literal characters, with `None` for anything else.
type Branch = Vec<Option<char>>;

fn alternatives(rest: &mut &str, depth: usize) -> Option<Vec<Branch>> {
    let (mut finished, mut open) = (Vec::new(), vec![Branch::new()]);
    while !rest.is_empty() && !rest.starts_with(')') {
        if eat(rest, "|") {
            finished.append(&mut open);
            open.push(Branch::new());
            continue;
        }
        let mut options = term(rest, depth)?;
        if rest.starts_with(['*', '?', '{']) {
            options = vec![vec![None]];
        }
        if let [only] = &options[..] {
            open.iter_mut().for_each(|branch| branch.extend(only));
        } else {
            open = open.iter().flat_map(|branch| options.iter().map(|option| [&branch[..], option].concat())).collect();
        }
        if open.len() + finished.len() > MOST_BRANCHES {
            return None;
        }
    }
    finished.append(&mut open);
    Some(finished)
}

fn term(rest: &mut &str, depth: usize) -> Option<Vec<Branch>> {
    let literal = match next(rest)? {
        '(' if depth < MOST_BRANCHES && (eat(rest, "?:") || !rest.starts_with('?')) => {
            return alternatives(rest, depth + 1).filter(|_| eat(rest, ")"));
        }
        '(' => return None,
        '[' => {
            let (class, after) = rest.split_once(']')?;
            *rest =
                Some(after).filter(|_| !matches!(class, "" | "^") && !class.contains('[') && !class.ends_with('\\'))?;
            None
        }
        '{' => {
            let (counts, after) = rest.split_once('}')?;
            *rest = Some(after).filter(|_| counts.bytes().all(|byte| byte.is_ascii_digit() || byte == b','))?;
            None
        }
        '\\' => match next(rest)? {
            escaped if escaped.is_ascii_punctuation() => Some(escaped),
            'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'b' | 'B' | 'n' | 'r' | 't' => None,
            _ => return None,
        },
        '.' | '^' | '$' | '*' | '+' | '?' => None,
        other => Some(other),
    };
    Some(vec![vec![literal]])
}

fn next(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}
