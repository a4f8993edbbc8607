//! Real ClickHouse 25.8, in a process of its own that takes one statement at a time.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::python;

const PATIENCE: Duration = Duration::from_secs(120);
/// Embedded ClickHouse never frees a dropped table (and `DROP … SYNC` hangs), so a process is retired in time.
const RESETS_PER_PROCESS: usize = 100;

/// A statement's rows as TSV, or its error.
pub type Reply = Result<Vec<u8>, Failure>;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// Such as `BAD_ARGUMENTS`.
    pub name: String,
    pub message: String,
}

impl Failure {
    /// The name is the last thing in brackets. That of an inner error, such as a mutation's, comes earlier.
    fn from_message(message: String) -> Self {
        let is_name =
            |word: &&str| word.len() > 3 && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        let mut bracketed = message.rsplit(" (").filter_map(|rest| Some(rest.split_once(')')?.0));
        Failure { name: bracketed.find(is_name).unwrap_or("UNKNOWN_EXCEPTION").into(), message }
    }

    pub fn is_not_modelled(&self) -> bool {
        self.name == data::Code::NOT_MODELLED.name
    }

    /// A hint gives an error's name or its number.
    fn meets(&self, hint: &str) -> bool {
        hint == self.name || self.message.starts_with(&format!("Code: {hint}."))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message.trim_end())
    }
}

/// An empty server, set up as tests/oracle/server.xml says. Like clickhouse-local it has `mutations_sync = 1`.
///
/// An `Err` from a method means that ClickHouse hung or crashed. The next call then finds a new, empty server.
pub struct Oracle {
    process: Option<Process>,
    patience: Duration,
}

impl Oracle {
    /// Installs ClickHouse first if need be.
    pub fn start() -> Result<Self> {
        Ok(Oracle { process: Some(Process::start()?), patience: PATIENCE })
    }

    /// How long a statement may take.
    pub fn with_patience(self, patience: Duration) -> Self {
        Oracle { patience, ..self }
    }

    pub fn execute(&mut self, statement: &str) -> Result<Reply> {
        self.request("run", statement)
    }

    /// What a script prints. Any error but one that a `-- { serverError … }` hint expects fails it.
    pub fn run_script(&mut self, script: &str) -> Result<Vec<u8>> {
        let mut printed = Vec::new();
        for sql::Piece { text, expected_errors, .. } in sql::split(script) {
            match self.execute(&without_comments(text)).with_context(|| text.to_owned())? {
                Ok(rows) if expected_errors.is_empty() => printed.extend(rows),
                Ok(_) => bail!("{text}\n  succeeded, but its hint expects {}", expected_errors.join(" or ")),
                Err(failure) if expected_errors.iter().any(|hint| failure.meets(hint)) => {}
                Err(failure) => bail!("{text}\n  {failure}"),
            }
        }
        Ok(printed)
    }

    /// Drops every table and database, and restores the settings.
    pub fn reset(&mut self) {
        let Some(process) = &mut self.process else { return };
        process.resets += 1;
        if process.resets == RESETS_PER_PROCESS || !matches!(self.request("reset", ""), Ok(Ok(_))) {
            self.process = None;
        }
    }

    fn request(&mut self, kind: &str, body: &str) -> Result<Reply> {
        let mut process = self.process.take().map_or_else(Process::start, Ok)?;
        let reply = process.request(kind, body, self.patience)?;
        self.process = Some(process);
        Ok(reply)
    }
}

/// A server cannot read a comment between the rows of VALUES. A case may have one, to be readable.
fn without_comments(statement: &str) -> String {
    let (mut text, mut end) = (String::new(), 0);
    for (at, _, lexeme) in sql::scan::lexemes(statement) {
        let gap = &statement[end..at];
        text.extend([if gap.contains("--") || gap.contains("/*") { " " } else { gap }, lexeme]);
        end = at + lexeme.len();
    }
    text + &statement[end..]
}

struct Process {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<Reply>,
    resets: usize,
    _home: TempDir,
}

impl Process {
    fn start() -> Result<Self> {
        let (python, home) = (python::interpreter()?, TempDir::with_prefix("partscope-oracle-")?);
        let mut child = Command::new(&python)
            .arg(Path::new(python::SOURCES).join("driver.py"))
            .current_dir(&home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", python.display()))?;
        let requests = child.stdin.take().expect("it was piped");
        let mut pipe = BufReader::new(child.stdout.take().expect("it was piped"));
        // Only a channel can be read with a timeout.
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_reply(&mut pipe)).all(|reply| sender.send(reply).is_ok())
        });
        let mut process = Process { child, requests, replies, resets: 0, _home: home };
        process.request("run", "SELECT 1", PATIENCE).context("ClickHouse did not start")?.ok();
        Ok(process)
    }

    fn request(&mut self, kind: &str, body: &str, patience: Duration) -> Result<Reply> {
        self.requests.write_all(format!("{kind} {}\n{body}", body.len()).as_bytes()).context("ClickHouse crashed")?;
        match self.replies.recv_timeout(patience) {
            Ok(reply) => Ok(reply),
            Err(RecvTimeoutError::Timeout) => bail!("ClickHouse gave no answer in {patience:?}"),
            Err(RecvTimeoutError::Disconnected) => bail!("ClickHouse crashed"),
        }
    }
}

impl Drop for Process {
    /// Its data is thrown away, so there is nothing to shut down for.
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn read_reply(pipe: &mut BufReader<impl Read>) -> Option<Reply> {
    let mut header = String::new();
    pipe.read_line(&mut header).ok()?;
    let (kind, length) = header.trim_end().split_once(' ')?;
    let mut body = vec![0; length.parse().ok()?];
    pipe.read_exact(&mut body).ok()?;
    Some(if kind == "rows" { Ok(body) } else { Err(Failure::from_message(String::from_utf8_lossy(&body).into())) })
}
