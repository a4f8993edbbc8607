//! The command as a shell sees it: what it prints, and its exit status.

use std::process::{Command, Stdio};

const TABLE: &str = "CREATE TABLE t (id UInt64, n UInt8) ENGINE = MergeTree ORDER BY id;";
const PATCH: &str = "ALTER TABLE t UPDATE n = 1 WHERE n = 0";

/// The status, and all that is printed. The command runs in a folder that holds the files.
fn partscope(arguments: &[&str], files: &[(&str, &[u8])]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_partscope"));
    let output = command.args(arguments).current_dir(&folder).stdin(Stdio::null()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_script_gives_its_answer_or_the_cause() {
    for (script, status, start) in [
        (&b"\xEF\xBB\xBF-- a\r\nSELECT 1;\r\nSELECT 2"[..], 0, "1\n2\n"),
        (b"SELECT 1;\nSELECT nope", 1, "1\na.sql:2:8: Code: 47."),
        (b"SELECT * FROM s3('x')", 3, "a.sql:1:"),
        (b"-- a\rSELECT 1;\r", 2, "partscope: a.sql: its lines end in CR alone"),
        (b"\xFF\xFES\0", 2, "partscope: a.sql: this is not UTF-8"),
    ] {
        let (found, printed) = partscope(&["run", "a.sql"], &[("a.sql", script)]);
        assert!(found == status && printed.starts_with(start), "{found}: {printed}");
    }
}

#[test]
fn a_review_takes_rows_from_a_spreadsheet() {
    let files = [("t.sql", TABLE.as_bytes()), ("rows.csv", b"N;ID\r\n0;1\r\n1;2\r\n0;3\r\n")];
    let plan = ["--patch", PATCH, "--rollback", "ALTER TABLE t UPDATE n = 0 WHERE n = 1"];
    let arguments = [&["review", "--json", "--setup", "t.sql", "--rows", "rows.csv"][..], &plan].concat();
    let (status, printed) = partscope(&arguments, &files);
    let json: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((status, &json["matched_rows"], &json["collateral_rows"]), (4, &2.into(), &1.into()));
}

#[test]
fn standard_input_serves_one_input() {
    let (status, printed) = partscope(&["review", "--setup", "-", "--patch", PATCH, "--rollback", "@-"], &[]);
    assert!(status == 2 && printed.contains("only one input"), "{printed}");
}
