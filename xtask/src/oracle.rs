//! The commands that need real ClickHouse. They live in the tests crate, so that this one does not build the engine.

use std::ffi::OsString;

use anyhow::Result;
use xshell::{Shell, cmd};

/// Hands the arguments on. Paths among them are relative to where the user stands.
pub fn run(command: &str, arguments: &[OsString]) -> Result<()> {
    let (shell, manifest) = (Shell::new()?, concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/Cargo.toml"));
    let cargo = cmd!(shell, "cargo run --locked --profile checked --manifest-path {manifest} --");
    let status = std::process::Command::from(cargo.arg(command).args(arguments)).status()?;
    // It has said why.
    if !status.success() {
        std::process::exit(status.code().unwrap_or(1));
    }
    Ok(())
}

/// Checks the Python driver with ruff and mypy.
pub fn lint() -> Result<()> {
    run("lint", &[])
}
