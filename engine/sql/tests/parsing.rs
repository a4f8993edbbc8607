//! What parses, what is refused and how, and the limits.

use std::fs;

use data::Code;
use partscope_sql::ast::{InsertSource, StatementKind};
use partscope_sql::{ParseOptions, parse_statement, split};

fn parse(text: &str) -> data::Result<StatementKind> {
    parse_statement(text, &ParseOptions::default()).map(|statement| statement.kind)
}

fn code(text: &str) -> Option<Code> {
    parse(text).err().map(|error| error.code)
}

#[test]
fn every_statement_of_the_cases_parses_or_fails_as_hinted() {
    let cases = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases")).unwrap();
    for path in cases.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "sql")) {
        let script = fs::read_to_string(&path).unwrap();
        for piece in split(&script) {
            let place = format!("{}: {:.200}", path.display(), piece.text);
            match parse(piece.text) {
                // These depend on what the script has set, or on data that is read later.
                Err(error) if [Code::UNKNOWN_QUERY_PARAMETER, Code::EXPECTED_ALL_OR_DISTINCT].contains(&error.code) => {
                }
                Ok(StatementKind::Insert(_)) => {}
                Ok(_) if script.contains("max_query_size") => {}
                Ok(_) => assert!(piece.expected_errors != ["SYNTAX_ERROR"], "{place}"),
                Err(_) if script.contains("max_query_size") => {}
                Err(error) => assert!(piece.expected_errors.contains(&error.code.name), "{place}: {error}"),
            }
        }
    }
}

#[test]
fn valid_syntax_that_the_model_lacks_is_refused_by_name() {
    for piece in split(include_str!("not_modelled.sql")) {
        assert_eq!(code(piece.text), Some(Code::NOT_MODELLED), "{}", piece.text);
    }
}

#[test]
fn a_syntax_error_points_at_the_token() {
    for (text, token, expected) in [
        ("SELCT 1", "SELCT", "Maybe you meant SELECT"),
        ("SELECT 'é' FROM t ORDER id", "id", "expected BY"),
        ("SELECT [1, 2) FROM t", ")", "expected ',' or ']'"),
        ("SELECT * FROM t WHERE", "WHERE", "expected an expression"),
        ("ALTER TABLE t DELETE\nWHEN 1", "WHEN", "expected WHERE"),
        ("SELECT 'open", "'open", "not closed"),
    ] {
        let error = parse(text).unwrap_err();
        let span = error.span.unwrap();
        assert_eq!((error.code, &text[span.start..span.end]), (Code::SYNTAX_ERROR, token));
        assert!(error.message.contains(expected), "{error}");
    }
}

#[test]
fn no_damage_to_a_statement_causes_a_panic() {
    let script = [include_str!("not_modelled.sql"), include_str!("printing.sql")].concat();
    for piece in split(&script) {
        for (at, character) in piece.text.char_indices() {
            for damaged in [&piece.text[..at], &[&piece.text[..at], &piece.text[at + character.len_utf8()..]].concat()]
            {
                let span = parse(damaged).err().and_then(|error| error.span).unwrap_or_default();
                assert!(damaged.get(span.start..span.end).is_some(), "{damaged}");
            }
        }
    }
}

#[test]
fn long_lists_parse_and_deep_trees_are_refused() {
    let check = || {
        let repeated = |head: &str, link: &str, count: usize, tail: &str| [head, &link.repeat(count), tail].concat();
        let nested = |open: &str, count: usize| repeated("SELECT ", open, count, &repeated("1", ")", count, ""));
        for (text, expected) in [
            (repeated("SELECT a IN (", "1,", 100_000, "1)"), None),
            (repeated("SELECT ", "a = 1 OR ", 3000, "1"), None),
            (repeated("SELECT ", "1+", 480, "1"), None),
            (nested("(SELECT ", 90), None),
            (nested("f(", 498), None),
            (repeated("SELECT ", "a = 1 OR ", 13_000, "1"), Some(Code::TOO_BIG_AST)),
            (repeated("SELECT a", " BETWEEN 1 AND 2", 100, ""), Some(Code::TOO_BIG_AST)),
            (repeated("SELECT ", "1+", 50_000, "1"), Some(Code::TOO_DEEP_AST)),
            (repeated("SELECT a", "[1]", 50_000, ""), Some(Code::TOO_DEEP_AST)),
            (nested("(", 50_000), Some(Code::TOO_DEEP_RECURSION)),
            (nested("* FROM (SELECT ", 102), Some(Code::TOO_DEEP_SUBQUERIES)),
            (nested("1+f(", 900), Some(Code::NOT_MODELLED)),
            (repeated("SELECT ", "x -> ", 900, "1"), Some(Code::NOT_MODELLED)),
            (nested("CASE WHEN (", 900), Some(Code::NOT_MODELLED)),
            (repeated("SELECT ", "NOT ", 50_000, "1"), Some(Code::NOT_MODELLED)),
            (repeated("SELECT 1", " ", 262_144, ""), Some(Code::SYNTAX_ERROR)),
        ] {
            assert_eq!(code(&text), expected, "{text:.40}");
        }
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_script_splits_at_semicolons_outside_quotes_and_data() {
    let script = "\u{feff}-- first;\r\nSELECT ';' /* ; /* ; */ ; */; SELECT $$;$$; -- { serverError A, 62 }\n\
        INSERT INTO t FORMAT CSV\n1,it's\n2,a;b\n\nSELECT 3 -- { clientError B }\n;;SELECT 'open;";
    let pieces: Vec<_> = split(script).into_iter().map(|piece| (piece.text, piece.expected_errors)).collect();
    let insert = "INSERT INTO t FORMAT CSV\n1,it's\n2,a;b\n";
    let expected = [
        ("SELECT ';'", vec![]),
        ("SELECT $$;$$", vec!["A", "62"]),
        (insert, vec![]),
        ("SELECT 3", vec!["B"]),
        ("SELECT 'open;", vec![]),
    ];
    assert_eq!(pieces, expected);
    let Ok(StatementKind::Insert(parsed)) = parse(insert) else { panic!("not an INSERT") };
    assert_eq!(parsed.source, InsertSource::Data { format: "CSV".into(), offset: insert.find('1').unwrap() });
}

#[test]
fn sim_statements_print_as_they_are_written() {
    for text in [
        "SIM WAIT 10 MINUTE",
        "SIM WAIT 0 SECOND",
        "SIM PAUSE REPLICA 2",
        "SIM MERGE db.t PARTS 'a', 'b' ON REPLICA 2",
        "SIM START MERGE `my table` PARTS 'a', 'b'",
        "SIM MOVE t PART 'a'",
        "SIM TRIM t",
        "SIM ANSWERS SELECT count() FROM t",
    ] {
        let Ok(StatementKind::Sim(sim)) = parse(text) else { panic!("{text}") };
        assert_eq!(sim.to_string(), text);
    }
}

#[test]
fn the_table_walker_passes_over_names_that_with_defines() {
    let text = "WITH c AS (SELECT * FROM c) SELECT (SELECT 1 FROM a) FROM c JOIN b ON x IN d UNION ALL SELECT * FROM c";
    let Ok(StatementKind::Query(mut query)) = parse(text) else { panic!("not a query") };
    let mut tables = Vec::new();
    query.for_each_table_mut(&mut |name| tables.push(name.table.clone()));
    assert_eq!(tables, ["c", "b", "a", "d"]);
}
