//! A generated script, run on the model.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cluster::Profile;

use crate::grammar::Grammar;
use crate::{Failure, Model, Reply};

pub const TABLES: &str = include_str!("../grammars/tables.txt");
pub const HISTORIES: &str = include_str!("../grammars/histories.txt");
pub const ANALYTICS: &str = include_str!("../grammars/analytics.txt");
pub const REPLICAS: &str = include_str!("../grammars/replicas.txt");
pub const EXPRESSIONS: &str = include_str!("../grammars/expressions.txt");
pub const EDGES: &str = include_str!("../grammars/edges.sql");

/// The name of the failure that stands for a panic in the model.
pub const PANIC: &str = "PANIC";

const ACTIVE_PARTS: &str = "SELECT name, partition_id, partition FROM system.parts
    WHERE active AND table IN ('t', 'u') ORDER BY table, name FORMAT TSVRaw";

impl Model {
    /// Each statement as it was run, with its reply.
    pub fn play(&mut self, script: &str) -> Vec<(String, Reply)> {
        let (mut played, mut random) = (Vec::new(), fastrand::Rng::with_seed(script.len() as u64));
        for piece in sql::split(script) {
            let is_work = piece.text == "@work";
            for _ in 0..if is_work { random.u8(1..8) } else { 1 } {
                let statement = match is_work {
                    true => random.choice(self.world.actions().collect::<Vec<_>>()).map(|action| action.to_string()),
                    false => Some(self.name_parts(piece.text)),
                };
                let Some(statement) = statement else { break };
                let reply = catch_unwind(AssertUnwindSafe(|| self.execute(&statement)));
                played.push((
                    statement,
                    reply.unwrap_or_else(|_| Err(Failure { name: PANIC.into(), message: String::new() })),
                ));
            }
        }
        played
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

/// The statement as a line of a case, with a hint if it failed.
pub fn hinted(statement: &str, reply: &Reply) -> String {
    match reply {
        Ok(_) => format!("{statement};\n"),
        Err(failure) => format!("{statement}; -- {{ serverError {} }}\n", failure.name),
    }
}

/// Scripts of every family, to be run in order in one session, each with what it prints natively.
pub fn replays() -> Vec<[String; 2]> {
    const AFRESH: &str = "SIM USE REPLICA 1; DROP TABLE IF EXISTS totals, t, u; SET mutations_sync = 1, alter_sync = 1";
    const SURVEY: &str = "SELECT _part, * FROM t;
        SELECT table, part, active, file, links FROM sim.files WHERE table IN ('t', 'u')";
    let grammars = [&[TABLES, HISTORIES][..], &[TABLES, HISTORIES, REPLICAS], &[EXPRESSIONS]].map(Grammar::new);
    let histories = (0..20).map(|seed| grammars[0].derive("history", seed).script());
    let schedules = (0..10).map(|seed| format!("{}; {SURVEY}", grammars[1].derive("schedule", seed).script()));
    let queries: String = (0..500).map(|seed| grammars[2].derive("query", seed).script() + ";").collect();
    let mut model = Model::new(Profile::Server);
    let replay = |script: String| {
        let played = model.play(&format!("{AFRESH}; {script}"));
        let printed: Vec<u8> = played.iter().flat_map(|(_, reply)| reply.iter().flatten().copied()).collect();
        [
            played.iter().map(|(statement, reply)| hinted(statement, reply)).collect(),
            String::from_utf8_lossy(&printed).into(),
        ]
    };
    histories.chain(schedules).chain([format!("{EDGES}{queries}")]).map(replay).collect()
}
