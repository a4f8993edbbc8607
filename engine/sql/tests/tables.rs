//! The tables of ClickHouse's names and settings.

use data::{Code, Result};
use partscope_sql::ast::StatementKind;
use partscope_sql::names::{Kind, canonical, missing};
use partscope_sql::{ParseOptions, Settings, parse_statement};

fn set(changes: &str) -> Result<Settings> {
    match parse_statement(&format!("SET {changes}"), &ParseOptions::default())?.kind {
        StatementKind::Set(changes) => Settings::default().with(&changes),
        other => panic!("{other:?}"),
    }
}

#[test]
fn every_setting_is_found_by_its_name() {
    for settings in [Settings::default(), Settings::merge_tree()] {
        settings.list().iter().for_each(|listed| assert_eq!(settings.get(listed.name), Some(listed.default)));
    }
}

#[test]
fn every_class_names_real_settings() {
    let classes = include_str!("../tables/setting_classes.txt").lines().filter(|line| !line.starts_with(['#', '[']));
    for entry in classes.flat_map(str::split_whitespace).filter(|entry| !entry.contains('*')) {
        let name = entry.split(['=', '>']).next().unwrap();
        assert!(Settings::default().get(name).or(Settings::merge_tree().get(name)).is_some(), "{name}");
    }
}

#[test]
fn a_setting_that_could_change_an_answer_is_refused_unless_it_is_the_default() {
    assert_eq!(set("extremes = 1").unwrap_err().code, Code::NOT_MODELLED);
    assert_eq!(set("use_query_cache = 1").unwrap_err().code, Code::NOT_MODELLED);
    assert_eq!(set("session_timezone = 'Asia/Tokyo'").unwrap_err().code, Code::NOT_MODELLED);
    let settings =
        set("extremes = 0, max_threads = 4, replication_alter_partitions_sync = 2, max_block_size = '1K'").unwrap();
    assert_eq!(["alter_sync", "max_block_size", "mutations_sync"].map(|name| settings.number(name)), [2, 1000, 0]);
}

#[test]
fn a_typo_is_told_from_a_name_that_is_not_modelled() {
    assert_eq!(canonical(Kind::Function, "SUBSTR"), Some("substring"));
    assert_eq!(canonical(Kind::Function, "TOSTARTOFDAY"), None);
    assert_eq!(canonical(Kind::Type, "bigint"), Some("Int64"));
    assert_eq!(missing(Kind::Function, "geoDistance").code, Code::NOT_MODELLED);
    assert_eq!(missing(Kind::Function, "skewPopIfSimpleState").code, Code::NOT_MODELLED);
    let typo = missing(Kind::Engine, "MergeTre");
    assert_eq!(typo.code, Code::UNKNOWN_STORAGE);
    assert!(typo.message.ends_with("Maybe you meant MergeTree"));
}
