//! The `partscope` command: arguments in, text out.

mod check;
mod input;
mod review;
mod run;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Room for ClickHouse's 1,000 levels of nesting, even in a debug build.
const STACK_BYTES: usize = 256 << 20;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a script as clickhouse-local would, and print its answers as TSV
    ///
    /// Exits with 0; 1 on a ClickHouse error; 2 on bad usage; 3 on NOT_MODELLED.
    Run {
        /// The script, or - for standard input
        file: PathBuf,
        /// Print each error in place and go on
        #[arg(long)]
        keep_going: bool,
    },
    /// Play lessons and verify each claim in them
    ///
    /// Exits with 0; 1 if a lesson is malformed or says something untrue; 2 on bad usage.
    Check {
        /// Lessons in Markdown, or - for standard input
        #[arg(required = true)]
        lessons: Vec<PathBuf>,
    },
    /// Try a patch and its rollback on a model of the table, and report what they would break
    ///
    /// Exits with 0; 4 where it finds a hazard; 1 on a ClickHouse error; 2 on bad usage; 3 on NOT_MODELLED.
    Review(Box<review::Options>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    NotModelled = 3,
    Hazard = 4,
}

impl From<&data::Error> for Status {
    fn from(error: &data::Error) -> Self {
        if error.is_not_modelled() { Status::NotModelled } else { Status::Failed }
    }
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let work = move || match command {
        Command::Run { file, keep_going } => run::run(&file, keep_going),
        Command::Check { lessons } => check::check(&lessons),
        Command::Review(options) => review::run(*options),
    };
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).expect("a thread can be started");
    let status = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap_or_else(|error| {
        // A reader such as `head` that has seen enough is no failure.
        if error.kind() == std::io::ErrorKind::BrokenPipe {
            return Status::Done;
        }
        eprintln!("partscope: {error}");
        Status::BadUsage
    });
    ExitCode::from(status as u8)
}
