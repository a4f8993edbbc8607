//! `partscope review`

use std::io::{self, Write};
use std::path::PathBuf;

use report::{Input as Source, Problem, Report, Request};
use review::Setup;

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
        Some(path) => Ok(Input::read(path.as_ref())?.text),
        None => Ok(argument),
    }
}

pub fn run(options: Options) -> io::Result<Status> {
    let setup = Input::read(&options.setup)?;
    let request = Request {
        patch: text(Some(options.patch))?,
        rollback: text(options.rollback)?,
        intent: text(options.intent)?,
        assume: text(options.assume)?,
        table: options.table.unwrap_or_default(),
        values: options.param,
    };
    let report = match Setup::from_script(&setup.text).and_then(|setup| setup.review(&request)) {
        Ok(report) => report,
        Err(problem) if problem.input == Source::Setup => return Ok(complain(&setup, problem)),
        Err(problem) => {
            let input = Input { name: format!("--{}", problem.input.name()), text: request.text(problem.input).into() };
            return Ok(complain(&input, problem));
        }
    };
    let printed = if options.json { format!("{:#}\n", json(&report)?) } else { review::markdown(&request, &report) };
    io::stdout().write_all(printed.as_bytes())?;
    Ok(if report.has_hazard() { Status::Hazard } else { Status::Done })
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
