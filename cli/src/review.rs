//! `partscope review`

use std::io::{self, Write};
use std::path::PathBuf;

use report::{Input as Source, Problem, Report, Request};
use review::Setup;
use review::estimate::{Listing, estimate};

use crate::Status;
use crate::input::Input;

#[derive(clap::Args)]
pub struct Options {
    /// The CREATE TABLE, perhaps with rows and views, or - for standard input
    #[arg(long, value_name = "FILE.sql")]
    setup: PathBuf,
    /// A predicate, or statements. @FILE reads a file, here and in the next three
    #[arg(long, value_name = "SQL", allow_hyphen_values = true)]
    patch: String,
    /// The statements that should undo the patch
    #[arg(long, value_name = "SQL", allow_hyphen_values = true)]
    rollback: Option<String>,
    /// The rows that the patch is meant to hit
    #[arg(long, value_name = "PREDICATE", allow_hyphen_values = true)]
    intent: Option<String>,
    /// What is true of every existing row
    #[arg(long, value_name = "PREDICATE", allow_hyphen_values = true)]
    assume: Option<String>,
    /// The table under review, if the patch does not settle it
    #[arg(long)]
    table: Option<String>,
    /// A placeholder's value. The patch's first ? is named "patch 1"
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    param: Vec<(String, String)>,
    /// Rows for the table: CSV, TSV, JSON, VALUES or a drawn table
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// The production table's name, part_type, disk_name and bytes_on_disk from system.parts, to estimate the cost there
    #[arg(long, value_name = "FILE")]
    parts: Option<PathBuf>,
    /// Its name, column and column_bytes_on_disk from system.parts_columns
    #[arg(long, value_name = "FILE", requires = "parts")]
    parts_columns: Option<PathBuf>,
    /// Print JSON instead of Markdown
    #[arg(long)]
    json: bool,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

/// The text itself, or that of the file which `@FILE` names.
fn text(argument: Option<String>) -> io::Result<String> {
    let argument = argument.unwrap_or_default();
    match argument.strip_prefix('@') {
        Some(path) => Ok(Input::read_script(path.as_ref())?.text),
        None => Ok(argument),
    }
}

pub fn run(options: Options) -> io::Result<Status> {
    let mut files = vec![(Source::Setup, Input::read_script(&options.setup)?)];
    let tables =
        [(Source::Rows, options.rows), (Source::Parts, options.parts), (Source::PartsColumns, options.parts_columns)];
    for (source, path) in tables {
        files.extend(path.as_deref().map(Input::read).transpose()?.map(|input| (source, input)));
    }
    let request = Request {
        patch: text(Some(options.patch))?,
        rollback: text(options.rollback)?,
        intent: text(options.intent)?,
        assume: text(options.assume)?,
        table: options.table.unwrap_or_default(),
        values: options.param,
    };
    let report = match review(&files, &request) {
        Ok(report) => report,
        Err(problem) => {
            let flag = Input { name: format!("--{}", problem.input.name()), text: request.text(problem.input).into() };
            return Ok(complain(file(&files, problem.input).unwrap_or(&flag), problem));
        }
    };
    let printed = if options.json { format!("{:#}\n", json(&report)?) } else { review::markdown(&request, &report) };
    match io::stdout().write_all(printed.as_bytes()) {
        // The verdict stands though the reader has left.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(if report.has_hazard() { Status::Hazard } else { Status::Done }),
    }
}

fn file(files: &[(Source, Input)], wanted: Source) -> Option<&Input> {
    files.iter().find(|(source, _)| *source == wanted).map(|(_, input)| input)
}

fn review(files: &[(Source, Input)], request: &Request) -> review::Result<Report> {
    let text = |source| file(files, source).map(|input| &*input.text);
    let mut setup = Setup::from_script(text(Source::Setup).unwrap_or_default())?;
    if let Some(rows) = file(files, Source::Rows) {
        let notes;
        (setup, notes) = setup.with_pasted_rows(request, &rows.text)?;
        notes.iter().for_each(|note| eprintln!("{}: {note}", rows.name));
    }
    let mut report = setup.review(request)?;
    if let Some(parts) = text(Source::Parts) {
        let listing = Listing::read(parts, text(Source::PartsColumns).unwrap_or_default())?;
        report.estimate = estimate(&setup.target(request)?, &listing)?;
    }
    Ok(report)
}

fn complain(input: &Input, Problem { name, message, span, .. }: Problem) -> Status {
    let span = span.map(|(start, end)| data::Span { start, end });
    eprintln!("{}", input.point_at(span, &format!("{message} ({name})")));
    if name == data::Code::NOT_MODELLED.name { Status::NotModelled } else { Status::Failed }
}

/// The whole report, with the numbers that a script most often wants beside its sections.
fn json(report: &Report) -> io::Result<serde_json::Value> {
    let (mut json, counts) = (serde_json::to_value(report)?, report.hits.counts);
    let rollback = report.outcome.as_ref().and_then(|outcome| outcome.rollback.as_ref());
    json["matched_rows"] = counts.matched.into();
    json["outside_intent_rows"] = counts.outside_intent.into();
    json["missed_rows"] = counts.missed.into();
    json["collateral_rows"] = rollback.map_or(0, |rollback| rollback.collateral_rows).into();
    json["not_restored_rows"] = rollback.map_or(0, |rollback| rollback.not_restored_rows).into();
    json["generated_rows"] = report.hits.generated.into();
    json["counterexample"] =
        serde_json::to_value(report.search.as_ref().and_then(|search| search.counterexample.as_ref()))?;
    Ok(json)
}
