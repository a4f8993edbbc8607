//! The commands behind `cargo xtask record` and `cargo xtask differential`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use partscope_tests::{Oracle, python, with_big_stack};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run each script on real ClickHouse, and write what it prints to a .reference file beside it
    Record {
        #[arg(required = true)]
        scripts: Vec<PathBuf>,
    },
    /// Check the Python driver with ruff and mypy
    Lint,
}

fn main() -> Result<()> {
    with_big_stack(|| match Command::parse() {
        Command::Record { scripts } => record_all(&scripts),
        Command::Lint => python::lint(),
    })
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
