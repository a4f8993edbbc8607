//! The tables under review, prepared once.

use std::sync::Arc;

use cluster::{Profile, TableId, World};
use data::Code;
use expr::Context;
use report::{Hits, Input, Problem, Report, Request};
use sql::ast::{AlterCommand, Literal, StatementKind};
use sql::scan::skip_blanks;
use storage::Schema;
use storage::mutation::filter_of;

use crate::case::Case;
use crate::{Result, import, problem};

/// The tables under review. Prepare it once and reuse it between keystrokes; a clone is cheap.
#[derive(Clone)]
pub struct Setup {
    world: World,
}

/// The table that a request is about, and what its patch does to it.
pub struct Target {
    pub table: TableId,
    pub schema: Arc<Schema>,
    pub context: Context,
    /// The commands of each mutation, as `storage::mutation::plan` takes them.
    pub mutations: Vec<Vec<AlterCommand>>,
}

impl Setup {
    pub fn from_script(script: &str) -> Result<Setup> {
        // Over HTTP or in a pipe, SHOW CREATE comes as one escaped line. A place in the unescaped text would mislead.
        if !script.trim().contains('\n') && skip_blanks(script).starts_with("CREATE ") && script.contains("\\n(\\n") {
            let plain = data::text::unescape(script.as_bytes(), None);
            return Setup::run(&String::from_utf8_lossy(&plain)).map_err(|problem| Problem { span: None, ..problem });
        }
        Setup::run(&crate::frame::without_frame(script))
    }

    fn run(script: &str) -> Result<Setup> {
        let mut world = World::new(Profile::Local);
        for piece in sql::split(script) {
            let outcome = execute_pasted(&mut world, piece.text);
            session::report(&piece, &outcome, &mut Vec::new()).map_err(|error| problem(Input::Setup, error))?;
        }
        // A plan often leaves out the database that SHOW CREATE spells out.
        let elsewhere = world.tables().all(|(id, _)| id.database != world.connection().database);
        let first = world.tables().min_by_key(|(_, table)| table.serial).map(|(id, _)| id.database.clone());
        if let Some(database) = first.filter(|_| elsewhere) {
            session::execute(&mut world, &format!("USE {}", data::text::identifier(&database)));
        }
        Ok(Setup::from_world(&world))
    }

    pub fn from_world(world: &World) -> Setup {
        Setup { world: world.settled() }
    }

    /// Works with a blank patch too.
    pub fn target(&self, request: &Request) -> Result<Target> {
        let Case { table, schema, context, patch, .. } = Case::parse(&self.world, request)?;
        let own = patch.statements.iter().filter(|statement| statement.writes(&table));
        let mut mutations: Vec<_> = own.map(|statement| statement.commands()).collect();
        for commands in &mut mutations {
            commands.retain(|command| filter_of(command).is_some() || storage::mutation::scope_of(command).is_some());
        }
        mutations.retain(|commands| !commands.is_empty());
        Ok(Target { table, schema, context, mutations })
    }

    /// Adds rows to the table under review, and says how they were read.
    pub fn with_pasted_rows(&self, request: &Request, text: &str) -> Result<(Setup, Vec<String>)> {
        let Target { table, schema, .. } = self.target(request)?;
        let rows = import::read_rows(text, &schema.columns).map_err(|fault| fault.in_text(Input::Rows, text))?;
        let world = self.world.with_rows(&table, rows.block).map_err(|error| problem(Input::Rows, error.unplaced()))?;
        Ok((Setup { world }, rows.notes))
    }

    /// The cheap pass, for each keystroke.
    pub fn hits(&self, request: &Request) -> Result<Hits> {
        crate::quick_hits(&Case::with_rows(&self.world, request)?)
    }

    pub fn review(&self, request: &Request) -> Result<Report> {
        crate::review(&Case::with_rows(&self.world, request)?)
    }
}

/// A pasted CREATE names a database and a storage policy of its own server. The first is made, and the second is
/// taken for `tiered`.
fn execute_pasted(world: &mut World, text: &str) -> cluster::Outcome {
    let Ok(mut statement) = sql::parse_statement(text, &world.connection().options) else {
        return session::execute(world, text);
    };
    if let StatementKind::Create(create) = &statement.kind
        && let Some(database) = &create.name.database
    {
        session::execute(world, &format!("CREATE DATABASE IF NOT EXISTS {}", data::text::identifier(database)));
    }
    let outcome = world.execute(&statement, text);
    match (&outcome.result, &mut statement.kind) {
        (Err(error), StatementKind::Create(create))
            if error.code == Code::UNKNOWN_POLICY || error.is_not_modelled() =>
        {
            for setting in create.definition.settings.iter_mut().filter(|setting| setting.name == "storage_policy") {
                setting.value = Some(Literal::String("tiered".into()));
            }
            world.execute(&statement, text)
        }
        _ => outcome,
    }
}
