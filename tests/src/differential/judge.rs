//! One script on both sides: the first statement on which they differ, and the smallest script that shows it.

use std::fmt;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use cluster::Profile;

use super::{Options, Subject};
use crate::grammar::{Derivation, Grammar};
use crate::script::hinted;
use crate::{Failure, Model, Oracle, Reply};

type Played = [(String, Reply)];

pub struct Disagreement {
    pub seed: u64,
    /// Up to the statement at fault, with hints for ClickHouse's errors: ready to be recorded as a case.
    pub script: String,
    pub clickhouse: Reply,
    pub model: Reply,
}

impl Disagreement {
    /// Shrinking keeps to this, so that it does not wander off to another fault.
    fn errors(&self) -> [Option<String>; 2] {
        [&self.clickhouse, &self.model].map(|reply| reply.as_ref().err().map(|failure| failure.name.clone()))
    }
}

/// The script, and then as comments the lines that only one side gave.
impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [theirs, ours] = [&self.clickhouse, &self.model].map(|reply| match reply {
            Ok(rows) => String::from_utf8_lossy(rows).into_owned(),
            Err(failure) => format!("{}: {:.200}", failure.name, failure.message.replace('\n', " ")),
        });
        f.write_str(&self.script)?;
        for (side, text, other) in [("ClickHouse", &theirs, &ours), ("model", &ours, &theirs)] {
            let is_aligned = text.lines().count() == other.lines().count();
            let is_shared = |at, line| match is_aligned {
                true => other.lines().nth(at) == Some(line),
                false => other.lines().any(|other| other == line),
            };
            for (at, line) in text.lines().enumerate().filter(|&(at, line)| !is_shared(at, line)).take(5) {
                writeln!(f, "-- {side:>10} {}/{}: {line}", at + 1, text.lines().count())?;
            }
        }
        Ok(())
    }
}

pub struct Judge<'a> {
    subject: &'a Subject,
    options: &'a Options,
    oracle: Oracle,
    /// After the subject's setup.
    model: Model,
}

impl<'a> Judge<'a> {
    pub fn new(subject: &'a Subject, options: &'a Options) -> Result<Self> {
        let (mut oracle, mut model) = (Oracle::start()?, Model::new(Profile::Local));
        let setup = subject.setup.unwrap_or_default();
        oracle.run_script(setup)?;
        session::run_script(&mut model.world, setup).1?;
        Ok(Judge { subject, options, oracle, model })
    }

    pub fn play(&self, script: &str) -> Vec<(String, Reply)> {
        self.model.clone().play(script)
    }

    pub fn compare(&mut self, played: &Played) -> Result<Option<Disagreement>> {
        if self.subject.setup.is_none() {
            self.oracle.reset();
        }
        let mut script = String::new();
        for (statement, model) in modelled(played) {
            let clickhouse = match self.oracle.execute(statement) {
                Ok(reply) => reply,
                Err(error) => {
                    self.oracle.run_script(self.subject.setup.unwrap_or_default())?;
                    Err(Failure { name: "NO_ANSWER".into(), message: error.to_string() })
                }
            };
            script += &hinted(statement, &clickhouse);
            if essence(&clickhouse) != essence(model) {
                return Ok(Some(Disagreement { seed: 0, script, clickhouse, model: model.clone() }));
            }
        }
        Ok(None)
    }

    /// A file named by the hash of a script and its replies says that ClickHouse has given just those replies.
    pub fn compare_with_kept(&mut self, played: &Played) -> Result<Option<Disagreement>> {
        let Some(folder) = &self.options.memo else { return self.compare(played) };
        let mut hasher = DefaultHasher::new();
        self.subject.setup.hash(&mut hasher);
        modelled(played).for_each(|(statement, reply)| (statement, essence(reply)).hash(&mut hasher));
        let file = folder.join(format!("{:016x}", hasher.finish()));
        let disagreement = if file.exists() { return Ok(None) } else { self.compare(played)? };
        if disagreement.is_none() {
            fs::create_dir_all(folder).and_then(|()| fs::write(file, ""))?;
        }
        Ok(disagreement)
    }

    /// A query with two faults may report either. This finds a part of it on which both give the model's error.
    pub fn has_two_faults(&mut self, found: &Disagreement) -> Result<bool> {
        let query = sql::split(&found.script)
            .pop()
            .and_then(|last| last.text.strip_prefix("SELECT ")?.strip_suffix(" FROM edges"));
        let (Some(columns), Err(_), Err(failure)) = (query, &found.clickhouse, &found.model) else { return Ok(false) };
        let mut parts = Vec::new();
        sql::parse_expr(&format!("({columns})"), &Default::default())?
            .walk(&mut |part| parts.push(format!("SELECT {part} FROM edges")));
        for played in parts.iter().map(|part| self.play(part)).collect::<Vec<_>>() {
            if essence(&played[0].1) == Err(&failure.name) && self.compare(&played)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn shrink(&mut self, grammar: &Grammar, derivation: Derivation, mut smallest: Disagreement) -> Disagreement {
        let mut attempts = 0..self.options.shrink;
        grammar.shrink(derivation, |script| {
            if attempts.next().is_none() {
                return false;
            }
            let found = self.compare(&self.play(script)).ok().flatten();
            found.filter(|found| found.errors() == smallest.errors()).map(|found| smallest = found).is_some()
        });
        smallest
    }
}

fn modelled(played: &Played) -> impl Iterator<Item = &(String, Reply)> {
    played.iter().filter(|(_, reply)| !reply.as_ref().is_err_and(Failure::is_not_modelled))
}

/// Messages are free to differ.
fn essence(reply: &Reply) -> Result<&[u8], &str> {
    reply.as_deref().map_err(|failure| &*failure.name)
}
