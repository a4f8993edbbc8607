//! SHOW CREATE as clickhouse-client draws it: in a box, or as a Vertical row.

const BOM: char = '\u{feff}';

/// The script with what the client drew around a statement turned into spaces, so that every byte keeps its place.
pub fn without_frame(script: &str) -> String {
    if !script.contains("─") && !script.contains("━") {
        return script.into();
    }
    let (mut plain, mut is_boxed) = (String::new(), false);
    for line in script.split_inclusive('\n') {
        let text = line.trim_end();
        let unnumbered =
            text.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || ['.', BOM].contains(&c));
        is_boxed |= unnumbered.starts_with(['┌', '┏']);
        let kept = match unnumbered.strip_prefix('│') {
            Some(cell) if is_boxed => cell.trim_start_matches('↳').trim_end_matches('│').trim_end_matches('↴'),
            _ if is_boxed || is_client_remark(text) => &text[..0],
            _ => text.strip_prefix("statement: ").unwrap_or(text),
        };
        let start = kept.as_ptr().addr() - line.as_ptr().addr();
        plain.extend([&" ".repeat(start), kept, &" ".repeat(text.len() - start - kept.len())]);
        // The bottom of the box ends the statement.
        if is_boxed && unnumbered.starts_with('└') {
            is_boxed = false;
            plain.replace_range(plain.len() - 1.., ";");
        }
        plain += &line[text.len()..];
    }
    plain
}

fn is_client_remark(line: &str) -> bool {
    let line = line.trim_start_matches(BOM);
    line == "Row 1:" || ["──", "Query id: ", "1 row in set."].iter().any(|start| line.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::without_frame;

    const BOXED: &str = "Query id: 5f1c

   ┌─statement──────────────────┐
1. │ CREATE TABLE default.t    ↴│
   │↳(                         ↴│
   │↳    `a` UInt8 COMMENT '│' ↴│
   │↳)                         ↴│
   │↳ENGINE = MergeTree        ↴│
   │↳ORDER BY a                 │
   └────────────────────────────┘

1 row in set. Elapsed: 0.001 sec.
";
    const VERTICAL: &str = "Row 1:\r\n──────\r\nstatement: CREATE TABLE default.t\r\n(\r\n `a` UInt8 COMMENT '│'\r\n)\r\nENGINE = MergeTree\r\nORDER BY a ;";

    #[test]
    fn leaves_the_statement_where_it_stood() {
        for drawn in [BOXED, VERTICAL, &format!("\u{feff}{VERTICAL}")] {
            let plain = without_frame(drawn);
            let words = plain.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(words, "CREATE TABLE default.t ( `a` UInt8 COMMENT '│' ) ENGINE = MergeTree ORDER BY a ;");
            assert_eq!(plain.find("ENGINE"), drawn.find("ENGINE"));
        }
    }
}
