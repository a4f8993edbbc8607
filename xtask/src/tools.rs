//! Finding or installing the build tools. Compiled ones are kept outside the checkout, for the next clone.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

struct Tool {
    program: &'static str,
    package: &'static str,
    version: &'static str,
    /// Unoptimised where that compiles much sooner and runs fast enough.
    opt_level: &'static str,
}

const TOOLS: [Tool; 2] = [
    Tool { program: "trunk", package: "trunk", version: "0.21.14", opt_level: "0" },
    // Must be the version of the wasm-bindgen crate.
    Tool { program: "wasm-bindgen", package: "wasm-bindgen-cli", version: "0.2.132", opt_level: "1" },
];

pub fn cache() -> Result<PathBuf> {
    Ok(dirs::cache_dir().context("this user has no cache folder: set HOME")?.join("partscope"))
}

/// Leaves every tool on the shell's PATH.
pub fn set_up(shell: &Shell) -> Result<()> {
    let root = cache()?.join("tools");
    let (own, inherited) = ([shell.current_dir().join("node_modules/.bin"), root.join("bin")], env::var_os("PATH"));
    shell.set_var("PATH", env::join_paths(own.into_iter().chain(env::split_paths(&inherited.unwrap_or_default())))?);

    install_npm_packages(shell)?;
    if !has_wasm_target(shell) {
        cmd!(shell, "rustup target add {WASM_TARGET}").run()?;
    }
    for Tool { program, package, version, opt_level } in TOOLS {
        if version_of(shell, program).is_some_and(|found| found.split_whitespace().any(|word| word == version)) {
            continue;
        }
        eprintln!("Compiling {package} {version} into {}. This takes a few minutes, once.", root.display());
        cmd!(shell, "cargo install --locked --debug --no-default-features --force --root {root} --bin {program} {package}@{version}")
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", opt_level)
            .run()?;
    }
    Ok(())
}

pub fn version_of(shell: &Shell, program: &str) -> Option<String> {
    cmd!(shell, "{program} --version").env_remove("NO_COLOR").quiet().ignore_stderr().read().ok()
}

fn install_npm_packages(shell: &Shell) -> Result<()> {
    let (lock, installed) = (shell.read_file("package-lock.json")?, "node_modules/.installed-lock.json");
    if shell.read_file(installed).ok().as_ref() != Some(&lock) {
        cmd!(shell, "npm ci --no-audit --no-fund").run()?;
        shell.write_file(installed, lock)?;
    }
    Ok(())
}

pub fn has_wasm_target(shell: &Shell) -> bool {
    let library = cmd!(shell, "rustc --print target-libdir --target {WASM_TARGET}").quiet().read();
    library.is_ok_and(|library| shell.path_exists(library))
}
