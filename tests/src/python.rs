//! The virtual environment that holds ClickHouse's wheel and the driver's linters.

use std::env::var_os;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The driver and its configuration.
pub const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/oracle");
const REQUIREMENTS: &str = include_str!("../oracle/requirements.txt");

/// The interpreter that runs the driver. `ORACLE_PYTHON` names one with another chdb, to try another ClickHouse.
pub fn interpreter() -> Result<PathBuf> {
    var_os("ORACLE_PYTHON").map_or_else(environment, |chosen| Ok(chosen.into()))
}

pub fn lint() -> Result<()> {
    let python = environment()?;
    for tool in ["ruff check --no-cache", "ruff format --check --no-cache", "mypy --cache-dir /dev/null"] {
        succeed(Command::new(&python).arg("-m").args(tool.split(' ')).current_dir(SOURCES))?;
    }
    Ok(())
}

/// Installs on first use, outside the checkout so that every clone shares it.
fn environment() -> Result<PathBuf> {
    let cache = var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = cache.context("neither XDG_CACHE_HOME nor HOME is set")?.join("partscope");
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    // Tests start side by side, and only one may install.
    let lock = File::create(cache.join("oracle.lock"))?;
    lock.lock()?;

    let home = cache.join("oracle");
    let (python, installed) = (home.join("bin/python"), home.join("requirements.txt"));
    if !python.exists() || fs::read_to_string(&installed).ok().as_deref() != Some(REQUIREMENTS) {
        eprintln!("Installing ClickHouse 25.8 (the chdb wheel) into {}", home.display());
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&home))
            .context("real ClickHouse runs inside Python: install Python 3.10 or later, with its venv module")?;
        let requirements = Path::new(SOURCES).join("requirements.txt");
        succeed(Command::new(&python).args(["-m", "pip", "install", "--quiet", "-r"]).arg(requirements))?;
        fs::write(installed, REQUIREMENTS)?;
    }
    Ok(python)
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
