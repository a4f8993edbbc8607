//! The printer against ClickHouse's own formatting.

use partscope_sql::ast::StatementKind;
use partscope_sql::{ParseOptions, parse_statement, split};

#[test]
fn statements_print_as_clickhouse_formats_them() {
    let mut printed = String::new();
    for piece in split(include_str!("printing.sql")) {
        printed += &match parse_statement(piece.text, &ParseOptions::default()).map(|statement| statement.kind) {
            Ok(StatementKind::Query(query)) => format!("{query}\n{query:#}\n"),
            Ok(StatementKind::Create(create)) => format!("{create}\n{create:#}\n"),
            other => panic!("{}: {other:?}", piece.text),
        };
    }
    let reference = include_str!("printing.reference");
    printed.lines().zip(reference.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(printed.len(), reference.len());
}
