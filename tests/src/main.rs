//! The commands behind `cargo xtask record` and `cargo xtask differential`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use partscope_tests::differential::{self, Options, Subject};
use partscope_tests::{Oracle, python, script, with_big_stack};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run each script on real ClickHouse, and write what it prints to a .reference file beside it
    Record {
        #[arg(required = true)]
        scripts: Vec<PathBuf>,
    },
    /// Put generated scripts to the model and to real ClickHouse, and print each disagreement, shrunk
    Differential {
        #[arg(long, default_value_t = 100)]
        histories: u64,
        /// Histories of larger tables with TTL and projections, and analytic queries of them
        #[arg(long, default_value_t = 100)]
        analyses: u64,
        #[arg(long, default_value_t = 1000)]
        expressions: u64,
        /// The seed of the first script; each next script takes the next number
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        options: Options,
    },
    /// Print generated scripts with their native output as JSON, for the browser tests
    Replays,
    /// Check the Python driver with ruff and mypy
    Lint,
}

fn main() -> Result<()> {
    with_big_stack(|| match Command::parse() {
        Command::Record { scripts } => record_all(&scripts),
        Command::Differential { histories, analyses, expressions, seed, options } => compare(
            [(Subject::HISTORY, histories), (Subject::ANALYSIS, analyses), (Subject::EXPRESSION, expressions)],
            seed,
            &options,
        ),
        Command::Replays => Ok(serde_json::to_writer(std::io::stdout(), &script::replays())?),
        Command::Lint => python::lint(),
    })
}

fn compare(counts: [(Subject, u64); 3], seed: u64, options: &Options) -> Result<()> {
    let mut disagreements = 0;
    for (subject, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
        let (name, seeds) = (subject.name, seed..seed.saturating_add(count));
        let tally = differential::run(&subject, seeds, options, |found| println!("-- {name} {}\n{found}", found.seed))?;
        println!("{name}: {tally}");
        disagreements += tally.disagreements.len();
    }
    ensure!(disagreements == 0, "the model and ClickHouse disagree on {disagreements} scripts");
    Ok(())
}

fn record_all(scripts: &[PathBuf]) -> Result<()> {
    python::interpreter()?;
    let mut failures = 0;
    for script in scripts {
        if let Err(error) = record(script) {
            eprintln!("{}: {error:#}", script.display());
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} of {} scripts were not recorded", scripts.len());
    Ok(())
}

/// Each script has a server to itself, so that no answer depends on what ran before.
fn record(script: &Path) -> Result<()> {
    ensure!(script.extension().is_some_and(|extension| extension == "sql"), "not a .sql file");
    let text = fs::read_to_string(script)?;
    let (printed, reference) = (Oracle::start()?.run_script(&text)?, script.with_extension("reference"));
    if fs::read(&reference).ok().as_ref() != Some(&printed) {
        fs::write(&reference, printed).with_context(|| format!("cannot write {}", reference.display()))?;
        println!("wrote {}", reference.display());
    }
    Ok(())
}
