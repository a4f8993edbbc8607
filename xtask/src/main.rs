//! `cargo xtask …`: each command sets up what it needs first.

mod bench;
mod oracle;
mod package;
mod prerequisites;
mod tools;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Build the site and serve it on this machine
    Serve {
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the site into dist/ and the command into target/release/
    Build,
    /// Run the formatters, linters, engine tests and browser tests
    Test,
    /// Package the command, install it from the packages, and try it outside the checkout
    Package,
    /// Build the site and time it beside chdb-wasm, which is real ClickHouse in the browser
    Bench {
        /// Scripts like those in bench/, all of which are run by default
        workloads: Vec<PathBuf>,
    },
    /// Record what real ClickHouse prints for each script
    #[command(disable_help_flag = true)]
    Record(Forwarded),
    /// Put generated histories and expressions to the model and to real ClickHouse
    #[command(disable_help_flag = true)]
    Differential(Forwarded),
}

#[derive(clap::Args)]
struct Forwarded {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() -> Result<()> {
    let task = Task::parse();
    let shell = Shell::new()?;
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    match task {
        Task::Serve { port } => trunk(&shell, &["serve", "--port", &port.to_string()]),
        Task::Build => {
            trunk(&shell, &["build"])?;
            Ok(cmd!(shell, "cargo build --locked --release --package partscope").run()?)
        }
        Task::Test => test(&shell),
        Task::Package => package::check(&shell),
        Task::Bench { workloads } => {
            let workloads = bench::workloads(&shell, &workloads)?;
            trunk(&shell, &["build"])?;
            bench::run(&shell, &workloads)
        }
        Task::Record(Forwarded { arguments }) => oracle::run("record", &arguments),
        Task::Differential(Forwarded { arguments }) => oracle::run("differential", &arguments),
    }
}

fn trunk(shell: &Shell, arguments: &[&str]) -> Result<()> {
    prerequisites::for_site(shell)?;
    tools::set_up(shell)?;
    // Offline, Trunk takes its tools from PATH, and does not let Cargo download either.
    cmd!(shell, "cargo fetch --locked").run()?;
    // Trunk takes only true or false for NO_COLOR, where everyone else sets 1.
    Ok(cmd!(shell, "trunk {arguments...} --release --offline").env_remove("NO_COLOR").run()?)
}

fn test(shell: &Shell) -> Result<()> {
    prerequisites::for_tests(shell)?;
    tools::set_up(shell)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- --deny warnings").run()?;
    cmd!(shell, "npm run lint").run()?;
    oracle::lint()?;
    cmd!(shell, "cargo test --locked --workspace --profile checked").run()?;
    trunk(shell, &["build"])?;
    Ok(cmd!(shell, "npm test").run()?)
}
