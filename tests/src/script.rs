//! A generated script, run on the model.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Failure, Model, Reply};

pub const TABLES: &str = include_str!("../grammars/tables.txt");
pub const HISTORIES: &str = include_str!("../grammars/histories.txt");

const ACTIVE_PARTS: &str = "SELECT name, partition_id, partition FROM system.parts
    WHERE active AND table IN ('t', 'u') ORDER BY table, name FORMAT TSVRaw";

impl Model {
    /// Each statement as it was run, with its reply.
    pub fn play(&mut self, script: &str) -> Vec<(String, Reply)> {
        let play = |piece: sql::Piece| {
            let statement = self.name_parts(piece.text);
            let reply = catch_unwind(AssertUnwindSafe(|| self.execute(&statement)));
            (statement, reply.unwrap_or_else(|_| Err(Failure { name: "PANIC".into(), message: "a panic".into() })))
        };
        sql::split(script).into_iter().map(play).collect()
    }

    /// Fills in `@part3`, `@id3` and `@partition3`.
    fn name_parts(&self, statement: &str) -> String {
        let Some((before, after)) = statement.split_once('@') else { return statement.into() };
        let listing = self.clone().execute(ACTIVE_PARTS).expect("system.parts can be read");
        let listing = String::from_utf8_lossy(&listing);
        let mut parts: Vec<Vec<_>> = listing.lines().map(|line| line.split('\t').collect()).collect();
        if parts.is_empty() {
            parts.push(vec!["all_1_1_0", "all", "ID 'all'"]);
        }
        let (field, after) = after.split_at(after.find(|c: char| c.is_ascii_digit()).expect("a position follows"));
        let part = &parts[usize::from(after.as_bytes()[0] - b'0') % parts.len()];
        let is_literal = part[2].ends_with([')', '\'']) || part[2].parse::<i64>().is_ok();
        let text = match field {
            "part" => part[0].into(),
            "id" => part[1].into(),
            _ if is_literal => part[2].into(),
            _ => format!("'{}'", part[2]),
        };
        format!("{before}{text}{}", self.name_parts(&after[1..]))
    }
}
