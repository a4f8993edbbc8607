//! `cargo xtask …`: each command sets up what it needs first.

mod tools;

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
    }
}

fn trunk(shell: &Shell, arguments: &[&str]) -> Result<()> {
    tools::set_up(shell)?;
    // Offline, Trunk takes its tools from PATH, and does not let Cargo download either.
    cmd!(shell, "cargo fetch --locked").run()?;
    // Trunk takes only true or false for NO_COLOR, where everyone else sets 1.
    Ok(cmd!(shell, "trunk {arguments...} --release --offline").env_remove("NO_COLOR").run()?)
}

fn test(shell: &Shell) -> Result<()> {
    tools::set_up(shell)?;
    cmd!(shell, "rustup component add clippy rustfmt").quiet().ignore_stderr().ignore_status().run()?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- --deny warnings").run()?;
    cmd!(shell, "npm run lint").run()?;
    cmd!(shell, "cargo test --locked --workspace --profile checked").run()?;
    trunk(shell, &["build"])?;
    Ok(cmd!(shell, "npm test").run()?)
}
