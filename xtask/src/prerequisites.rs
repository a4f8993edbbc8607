//! What the user must install. All that is missing is named at once, before anything slow begins.

use std::env;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools::{WASM_TARGET, has_wasm_target, version_of};

const OLDEST_NODE: u32 = 20;

pub fn for_site(shell: &Shell) -> Result<()> {
    require(missing_for_site(shell))
}

pub fn for_tests(shell: &Shell) -> Result<()> {
    let mut missing = missing_for_site(shell);
    let succeeds = |command: xshell::Cmd| command.quiet().ignore_stdout().ignore_stderr().run().is_ok();
    let has_linters = succeeds(cmd!(shell, "cargo clippy --version")) && succeeds(cmd!(shell, "cargo fmt --version"));
    if !has_linters && !succeeds(cmd!(shell, "rustup component add clippy rustfmt")) {
        missing.push("Clippy and rustfmt: `rustup component add clippy rustfmt`".into());
    }
    let python_test = "import ensurepip, sys; sys.exit(sys.version_info < (3, 10))";
    if !succeeds(cmd!(shell, "python3 -c {python_test}")) {
        missing.push("Python 3.10 or later, with its venv module: on Debian, `apt-get install python3-venv`".into());
    }
    if !has_browser(shell, "CHROMIUM", &["chromium", "chromium-browser", "google-chrome"]) {
        missing.push("Chromium: on Debian, `apt-get install chromium`; or set CHROMIUM to its path".into());
    }
    if !has_browser(shell, "FIREFOX", &["firefox-esr", "firefox"]) {
        eprintln!("Firefox was not found, so its test will be skipped. Install it, or set FIREFOX to its path.");
    }
    require(missing)
}

fn missing_for_site(shell: &Shell) -> Vec<String> {
    let mut missing = Vec::new();
    let major = |version: String| version.trim_start_matches('v').split('.').next()?.parse::<u32>().ok();
    if version_of(shell, "node").and_then(major).is_none_or(|major| major < OLDEST_NODE) {
        missing.push(format!("Node.js {OLDEST_NODE} or later, with npm: https://nodejs.org"));
    } else if version_of(shell, "npm").is_none() {
        missing.push("npm: on Debian, `apt-get install npm`".into());
    }
    if !has_wasm_target(shell) && version_of(shell, "rustup").is_none() {
        missing.push(format!("rustup, which adds Rust's {WASM_TARGET} target: https://rustup.rs"));
    }
    missing
}

/// Looks where the browser tests do.
fn has_browser(shell: &Shell, variable: &str, names: &[&str]) -> bool {
    match env::var(variable) {
        Ok(program) => version_of(shell, &program).is_some(),
        Err(_) => names.iter().any(|name| version_of(shell, name).is_some()),
    }
}

fn require(missing: Vec<String>) -> Result<()> {
    ensure!(missing.is_empty(), "install these first:\n  - {}", missing.join("\n  - "));
    Ok(())
}
