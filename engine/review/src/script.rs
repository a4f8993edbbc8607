//! One input, parsed: its statements, what they do to the table under review, and running them.

use std::ops::Range;

use cluster::{Event, TableId, World};
use data::{Code, Error, Span};
use report::{Input, Problem, Request};
use sql::ast::{self, Expr, InsertSource, Literal, Partition, StatementKind};
use sql::scan::lexemes;
use storage::mutation::{assignments_of, filter_of, scope_of};

use crate::placeholders::Text;
use crate::statement::Statement;
use crate::{Result, problem};

/// A review waits for each statement on its own replica. It runs what a replicated table would refuse, and says so.
const FORCED_SETTINGS: [&str; 4] =
    ["mutations_sync", "lightweight_deletes_sync", "alter_sync", "allow_nondeterministic_mutations"];
const LONGEST_STATEMENT: u64 = 64 << 20;

pub struct Script {
    text: Text,
    /// Empty for a predicate.
    pub statements: Vec<Statement>,
    /// The UPDATEs and DELETEs of the table under review, or the bare predicate.
    pub edits: Vec<Edit>,
}

/// One command, or neighbours that differ only in their partition.
#[derive(Clone)]
pub struct Edit {
    pub statements: Range<usize>,
    pub action: Action,
    /// Empty without IN PARTITION.
    pub partitions: Vec<Partition>,
    pub filter: Expr,
}

#[derive(Clone, PartialEq)]
pub enum Action {
    Match,
    Update(Vec<(String, Expr)>),
    Delete { is_lightweight: bool },
}

/// A script's run, up to its first error.
pub struct Run {
    pub world: World,
    pub events: Vec<Event>,
    /// With the number of the statement.
    pub failure: Option<(usize, Error)>,
}

impl Edit {
    pub fn assignments(&self) -> &[(String, Expr)] {
        if let Action::Update(assignments) = &self.action { assignments } else { &[] }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.assignments().iter().map(|(_, value)| value).chain([&self.filter])
    }
}

fn setting(name: &str, value: u64) -> ast::Setting {
    ast::Setting { name: name.into(), value: Some(Literal::UInt(value)), span: Span::default() }
}

/// The text with a leading WHERE and a closing semicolon blanked out, so that spans stay as they are.
fn bare(text: &str) -> String {
    let mut text = text.trim_end().trim_end_matches(';').to_owned();
    let keyword = lexemes(&text).next().filter(|(_, _, word)| word.eq_ignore_ascii_case("WHERE")).map(|first| first.0);
    if let Some(start) = keyword {
        text.replace_range(start..start + "WHERE".len(), "     ");
    }
    text
}

impl Script {
    pub fn parse(request: &Request, input: Input, world: &World) -> Result<Script> {
        let mut script = Script { text: Text::new(request, input)?, statements: Vec::new(), edits: Vec::new() };
        let (mut options, mut database) = (world.connection().options.clone(), world.connection().database.clone());
        let mut settings = options.settings.clone();
        // A statement that is too long is a finding, not an error.
        let roomy = [setting("max_query_size", LONGEST_STATEMENT)];
        options.settings = settings.with(&roomy).map_err(|error| problem(input, error))?;

        let pieces = sql::split(&script.text.filled);
        let Some(first) = pieces.first() else { return Ok(script) };
        let as_predicate = sql::parse_expr(&bare(&script.text.filled), &options);
        let reach = |error: &Error| error.span.map_or(0, |span| span.start);
        let is_predicate = match (input, &as_predicate, sql::parse_statement(first.text, &options)) {
            (Input::Intent | Input::Assume, ..) => true,
            (Input::Rollback, ..) | (_, _, Ok(_)) => false,
            (_, Ok(_), _) => true,
            // Of two readings that fail, the one that got further was meant.
            (_, Err(error), Err(other)) => reach(error) > first.offset + reach(&other) || reach(&other) == 0,
        };
        if is_predicate {
            let filter = as_predicate.map_err(|error| script.problem(0, error))?;
            script.edits.push(Edit { statements: 0..0, action: Action::Match, partitions: Vec::new(), filter });
            return Ok(script);
        }
        for sql::Piece { text, offset, .. } in pieces {
            let mut parsed = sql::parse_statement(text, &options).map_err(|error| {
                let span = script.text.typed(within(error.span, offset, text));
                problem(input, error.unplaced().at(span))
            })?;
            let (limit, mut length) = (settings.number("max_query_size"), text.len());
            match &parsed.kind {
                StatementKind::Use(name) => database = name.clone(),
                StatementKind::Set(changes) => {
                    settings = settings.with(changes).unwrap_or(settings);
                    options.settings = settings.with(&roomy).unwrap_or(options.settings);
                }
                StatementKind::Insert(ast::Insert { source: InsertSource::Data { offset, .. }, .. }) => {
                    length = *offset
                }
                _ => {}
            }
            if matches!(parsed.kind, StatementKind::Alter { .. } | StatementKind::Delete { .. }) {
                parsed.settings.extend(FORCED_SETTINGS.map(|name| setting(name, 1)));
            }
            let exceeded_limit = (limit > 0 && length as u64 > limit).then_some(limit);
            let database = database.clone();
            script.statements.push(Statement { parsed, text: text.into(), offset, database, exceeded_limit });
        }
        Ok(script)
    }

    pub fn input(&self) -> Input {
        self.text.input
    }

    pub fn predicate(&self) -> Option<&Expr> {
        self.edits.first().filter(|edit| edit.action == Action::Match).map(|edit| &edit.filter)
    }

    pub fn find_edits(&mut self, table: &TableId) {
        for (number, statement) in self.statements.iter().enumerate().filter(|(_, it)| it.writes(table)) {
            for command in statement.commands() {
                let Some(filter) = filter_of(&command).cloned() else { continue };
                let action = match (&statement.parsed.kind, assignments_of(&command)) {
                    (StatementKind::Delete { .. }, _) => Action::Delete { is_lightweight: true },
                    (_, [(name, value)]) if name == storage::table::ROW_EXISTS && *value == Literal::UInt(0).into() => {
                        Action::Delete { is_lightweight: true }
                    }
                    (_, []) => Action::Delete { is_lightweight: false },
                    (_, assignments) => Action::Update(assignments.to_vec()),
                };
                let partitions = Vec::from_iter(scope_of(&command).cloned());
                match (self.edits.last_mut(), &partitions[..]) {
                    (Some(last), [partition])
                        if (&last.action, &last.filter) == (&action, &filter)
                            && number <= last.statements.end
                            && !last.partitions.is_empty()
                            && !last.partitions.contains(partition) =>
                    {
                        last.partitions.push(partition.clone());
                        last.statements.end = number + 1;
                    }
                    _ => self.edits.push(Edit { statements: number..number + 1, action, partitions, filter }),
                }
            }
        }
    }

    /// Where a span of one statement lies in what was typed. With no span, the whole statement.
    pub fn place(&self, statement: usize, span: Option<Span>) -> Span {
        let (offset, text) = self.statements.get(statement).map_or((0, &self.text.filled), |it| (it.offset, &it.text));
        self.text.typed(within(span, offset, text))
    }

    pub fn problem(&self, statement: usize, error: Error) -> Problem {
        let span = self.place(statement, error.span);
        problem(self.input(), error.unplaced().at(span))
    }

    /// Runs on a fork of the world.
    pub fn run(&self, world: &World) -> Run {
        let mut run = Run { world: world.clone(), events: Vec::new(), failure: None };
        for (number, statement) in self.statements.iter().enumerate() {
            let outcome = run.world.execute(&statement.parsed, &statement.text);
            run.events.extend(outcome.events);
            if let Err(error) = outcome.result {
                run.failure = Some((number, error));
                break;
            }
        }
        run
    }

    /// As [`run`](Self::run), but a mistake in the script is an error. What is left as a failure is a finding.
    pub fn run_checked(&self, world: &World) -> Result<Run> {
        let run = self.run(world);
        let findings = [Code::CANNOT_UPDATE_COLUMN, Code::ALTER_OF_COLUMN_IS_FORBIDDEN, Code::UNFINISHED];
        match run.failure {
            Some((statement, error)) if !findings.contains(&error.code) => Err(self.problem(statement, error)),
            _ => Ok(run),
        }
    }
}

fn within(span: Option<Span>, offset: usize, text: &str) -> Span {
    let Span { start, end } = span.unwrap_or(Span { start: 0, end: text.len() });
    Span { start: start + offset, end: end + offset }
}
