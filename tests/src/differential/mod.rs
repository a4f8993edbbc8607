//! Generated scripts, put to the model and to ClickHouse. A seed makes one script, so any failure can be had again.

mod judge;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;
pub use judge::Disagreement;
use judge::Judge;

use crate::grammar::Grammar;
use crate::script::{ANALYTICS, EDGES, EXPRESSIONS, HISTORIES, TABLES};
use crate::{Reply, with_big_stack};

/// A family of scripts.
pub struct Subject {
    pub name: &'static str,
    grammars: &'static [&'static str],
    rule: &'static str,
    /// Run once, if the scripts only read. Otherwise each script starts from an empty server.
    setup: Option<&'static str>,
}

impl Subject {
    pub const HISTORY: Subject =
        Subject { name: "history", grammars: &[TABLES, HISTORIES], rule: "history", setup: None };
    pub const ANALYSIS: Subject =
        Subject { name: "analysis", grammars: &[TABLES, HISTORIES, ANALYTICS], rule: "history", setup: None };
    pub const EXPRESSION: Subject =
        Subject { name: "expression", grammars: &[EXPRESSIONS], rule: "query", setup: Some(EDGES) };
}

#[derive(Clone, clap::Args)]
pub struct Options {
    /// How many servers to run side by side
    #[arg(long, default_value_t = 2)]
    pub jobs: usize,
    /// The most scripts to try in shrinking one failure
    #[arg(long, default_value_t = 300)]
    pub shrink: usize,
    /// Note each agreement in this folder, and do not ask ClickHouse again while the model's answers stay the same
    #[arg(long, value_name = "FOLDER")]
    pub memo: Option<PathBuf>,
}

#[derive(Default)]
pub struct Tally {
    pub scripts: usize,
    pub statements: usize,
    /// Statements that the model refuses with one of ClickHouse's errors.
    pub errors: usize,
    /// How often each NOT_MODELLED message came. Those statements are not sent to ClickHouse.
    pub not_modelled: BTreeMap<String, usize>,
    /// Queries with two faults, of which each side reports another.
    pub two_faults: usize,
    /// Seeds on which ClickHouse differed from the model once, and agreed when asked again.
    pub unrepeatable: Vec<u64>,
    pub disagreements: Vec<Disagreement>,
}

impl Tally {
    fn count(&mut self, played: &[(String, Reply)]) {
        self.scripts += 1;
        self.statements += played.len();
        for failure in played.iter().filter_map(|(_, reply)| reply.as_ref().err()) {
            match failure.is_not_modelled() {
                true => *self.not_modelled.entry(failure.message.clone()).or_default() += 1,
                false => self.errors += 1,
            }
        }
    }

    pub fn refused(&self) -> usize {
        self.not_modelled.values().sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Tally { scripts, statements, errors, two_faults, unrepeatable, .. } = self;
        let share = 100.0 * self.refused() as f64 / (*statements).max(1) as f64;
        writeln!(f, "{scripts} scripts, {statements} statements, {} disagreements", self.disagreements.len())?;
        writeln!(f, "  {errors} statements fail on both, {two_faults} of them with the other of their two faults")?;
        writeln!(f, "  {} scripts on which ClickHouse disagrees with itself {unrepeatable:?}", unrepeatable.len())?;
        writeln!(f, "  {} statements are NOT_MODELLED ({share:.1}%)", self.refused())?;
        let mut commonest: Vec<_> = self.not_modelled.iter().collect();
        commonest.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        commonest.iter().take(10).try_for_each(|(message, count)| writeln!(f, "  {count:>7} {message}"))
    }
}

/// Tries the script of each seed. `found` hears of each disagreement as soon as it has been shrunk.
pub fn run(
    subject: &Subject,
    seeds: Range<u64>,
    options: &Options,
    found: impl Fn(&Disagreement) + Sync,
) -> Result<Tally> {
    let (grammar, seeds, tally) = (Grammar::new(subject.grammars), Mutex::new(seeds), Mutex::new(Tally::default()));
    let next_seed = || seeds.lock().expect("no job panics").next();
    let job = || -> Result<()> {
        let mut seeds = std::iter::from_fn(next_seed).peekable();
        if seeds.peek().is_none() {
            return Ok(());
        }
        let mut judge = Judge::new(subject, options)?;
        for seed in seeds {
            let derivation = grammar.derive(subject.rule, seed);
            let played = judge.play(&derivation.script());
            let lock = || tally.lock().expect("no job panics");
            lock().count(&played);
            if judge.compare_with_kept(&played)?.is_none() {
                continue;
            }
            match judge.compare(&played)? {
                None => lock().unrepeatable.push(seed),
                Some(first) if judge.has_two_faults(&first)? => lock().two_faults += 1,
                Some(first) => {
                    let disagreement = Disagreement { seed, ..judge.shrink(&grammar, derivation, first) };
                    found(&disagreement);
                    lock().disagreements.push(disagreement);
                }
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..options.jobs.max(1)).map(|_| scope.spawn(|| with_big_stack(job))).collect();
        jobs.into_iter().try_for_each(|job| job.join().expect("no job panics"))
    })?;
    Ok(tally.into_inner().expect("no job panics"))
}
