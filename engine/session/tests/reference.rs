//! The examples in the SQL reference run, and print what it says that they print.

use cluster::{Profile, SYSTEM_TABLES, World};

const REFERENCE: &str = include_str!("../../../docs/sql.md");

#[test]
fn every_example_prints_what_follows_it() {
    for profile in [Profile::Local, Profile::Server] {
        let mut world = World::new(profile);
        let mut blocks = REFERENCE.split("```").skip(1).step_by(2).peekable();
        while let Some(block) = blocks.next() {
            let script = block.strip_prefix("sql\n").expect("an example comes before its output");
            let expected = blocks.next_if(|next| next.starts_with("text\n")).map_or("", |next| &next["text\n".len()..]);
            let (printed, result) = partscope_session::run_script(&mut world, script);
            result.unwrap_or_else(|error| panic!("{error}\nin\n{script}"));
            assert_eq!(String::from_utf8_lossy(&printed), expected, "{script}");
        }
    }
}

#[test]
fn every_system_table_is_listed() {
    for (name, _) in SYSTEM_TABLES {
        assert!(REFERENCE.contains(&format!("`{name}`")), "{name}");
    }
}
