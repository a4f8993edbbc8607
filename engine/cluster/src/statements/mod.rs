//! Running a statement: its settings, what it does, and what is left of it if it fails.

mod alter;
mod create;
mod insert;
mod inspect;
mod mutate;
mod optimize;
mod partition;
mod sim;
mod tables;
mod write;

use std::sync::atomic::Ordering;

use data::text::{write_block, write_pretty};
use data::{Error, Result, bail, error, not_modelled};
use expr::Context;
use query::{Executor, Rows, TableRead};
use sql::ast::{self, Literal, Statement, StatementKind};
use sql::{Listed, Settings};

use crate::background::Merges;
use crate::{Event, World};

/// What a statement came to.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// `None` for a statement that gives no rows. An error's span is within the statement's text.
    pub result: Result<Option<Answer>>,
    pub events: Vec<Event>,
    pub reads: Vec<TableRead>,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub rows: Rows,
    pub format: String,
    /// Those that the statement ran with, which the Pretty formats follow.
    settings: Settings,
}

impl Answer {
    pub fn of(statement: &Statement, rows: Rows) -> Self {
        let format = statement.format.clone().unwrap_or_else(|| "TabSeparated".into());
        Answer { rows, format, settings: Settings::default() }
    }

    pub fn write_to(&self, out: &mut Vec<u8>) -> Result<()> {
        let Rows { block, totals } = &self.rows;
        let Some(text) = write_pretty(&self.format, block, self.settings.flag("output_format_pretty_row_numbers"))
        else {
            return write_block(out, &self.format, block, totals.as_ref());
        };
        let matters = |setting: &Listed| match setting.name.strip_prefix("output_format_pretty_") {
            None | Some("row_numbers" | "display_footer_column_names") => false,
            Some("color") => setting.value == "1",
            Some(_) => setting.value != setting.default,
        };
        if totals.is_some() || self.settings.list().iter().any(matters) {
            return Err(not_modelled!("a Pretty format with totals, or under settings that change its look"));
        }
        text.map(|text| out.extend(text.bytes()))
    }
}

/// One statement in progress.
struct Run<'a> {
    world: &'a mut World,
    text: &'a str,
    context: Context,
    reads: Vec<TableRead>,
    /// What a ClickHouse error leaves, where that is not the world as the statement found it.
    committed: Option<World>,
    blocks_written: usize,
    parts_written: usize,
}

impl<'a> Run<'a> {
    fn new(context: Context, world: &'a mut World, text: &'a str) -> Self {
        Run { world, text, context, reads: Vec::new(), committed: None, blocks_written: 0, parts_written: 0 }
    }
}

impl World {
    /// Runs one statement, whose text is `text`. If it fails, the world is as it was, except where ClickHouse too
    /// keeps what was done: a mutation that was queued, or the blocks of a long insert that were written.
    pub fn execute(&mut self, statement: &Statement, text: &str) -> Outcome {
        let before = self.clone();
        let mut run = Run::new(self.context(self.connection.replica), self, text);
        let result = run.statement(statement);
        let Run { reads, committed, context, .. } = run;
        let first_event = before.journal.len();
        if result.is_err() {
            *self = committed.unwrap_or(before);
        }
        let events = (first_event..self.journal.len()).map(|position| self.journal[position].clone()).collect();
        let outcome = Outcome { result, events, reads };
        self.log_query(statement, text, &context, &outcome);
        outcome
    }
}

impl Run<'_> {
    fn statement(&mut self, statement: &Statement) -> Result<Option<Answer>> {
        self.check_readonly(statement)?;
        self.context.settings = self.context.settings.with(&statement.settings)?;
        // An unknown format fails the statement before it does anything.
        Answer::of(statement, Rows::default()).write_to(&mut Vec::new())?;
        let rows = self.dispatch(&statement.kind)?;
        self.check_resources()?;
        // sleep() is how a script waits for a mutation; only SIM WAIT lets the server start merges.
        match self.context.slept_ms.load(Ordering::Relaxed) {
            0 => {}
            slept => self.world.wait(slept.div_ceil(1000), Merges::Hold)?,
        }
        Ok(rows.map(|rows| Answer { settings: self.context.settings.clone(), ..Answer::of(statement, rows) }))
    }

    /// The model counts neither memory nor time, so it refuses where a limit on one comes within sight.
    fn check_resources(&mut self) -> Result<()> {
        const LEAST_MEMORY: u64 = 4 << 20;
        const MEMORY_PER_ROW: u64 = 16;
        let rows: u64 = self.reads.iter().map(|read| read.plan.rows_read as u64).sum();
        let needs = [
            ("max_memory_usage", if rows == 0 { 0 } else { LEAST_MEMORY + rows * MEMORY_PER_ROW }),
            ("max_execution_time", self.context.slept_ms.load(Ordering::Relaxed).div_ceil(1000)),
        ];
        match needs.into_iter().find(|(limit, need)| (1..=*need).contains(&self.context.settings.number(limit))) {
            Some((limit, _)) => {
                self.committed = None;
                Err(not_modelled!("whether this statement stays within {limit}"))
            }
            None => Ok(()),
        }
    }

    fn dispatch(&mut self, kind: &StatementKind) -> Result<Option<Rows>> {
        let block = match kind {
            StatementKind::Query(query) => return self.query(|executor| executor.select(query)).map(Some),
            StatementKind::Explain(explain) => self.query(|executor| executor.explain(explain))?,
            StatementKind::ShowCreate(table) => self.show_create(table)?,
            StatementKind::Describe(query) => self.describe_query(query)?,
            StatementKind::DescribeTable(table) => self.describe_table(table)?,
            StatementKind::Exists(table) => self.exists(table),
            StatementKind::CheckTable(table, only) => self.check_table(table, only.as_ref())?,
            StatementKind::KillMutation { filter, test } => self.kill_mutations(filter, *test)?,
            command => return self.command(command).map(|()| None),
        };
        Ok(Some(Rows { block, totals: None }))
    }

    fn command(&mut self, kind: &StatementKind) -> Result<()> {
        match kind {
            StatementKind::Insert(insert) => self.insert(insert),
            StatementKind::Create(create) => self.create(create),
            StatementKind::CreateDatabase { name, if_not_exists } => self.create_database(name, *if_not_exists),
            StatementKind::Drop { object, tables, if_exists } => tables.iter().try_for_each(|table| {
                self.drop_table(*object, table, *if_exists).map_err(|error| self.keeping_work_if_modelled(error))
            }),
            StatementKind::DropDatabase { name, if_exists } => self.drop_database(name, *if_exists),
            StatementKind::Truncate { table, if_exists } => self.truncate(table, *if_exists),
            StatementKind::DetachTable { table, if_exists } => self.detach_table(table, *if_exists),
            StatementKind::AttachTable { table } => self.attach_table(table),
            StatementKind::Rename(pairs) => pairs.iter().try_for_each(|(from, to)| self.rename(from, to)),
            StatementKind::Exchange(left, right) => self.exchange(left, right),
            StatementKind::Alter { table, commands } => self.alter(table, commands),
            StatementKind::Delete { table, partition, filter } => self.delete(table, partition.as_ref(), filter),
            StatementKind::Update { table } => self.update(table),
            StatementKind::Optimize(optimize) => self.optimize(optimize),
            StatementKind::System(system) => self.system(system),
            StatementKind::Set(settings) => self.set(settings),
            StatementKind::Use(database) => self.use_database(database),
            StatementKind::Sim(sim) => self.sim(sim),
            _ => unreachable!("dispatch takes the statements that give rows"),
        }
    }

    /// Runs queries on the connected replica, and notes what they read.
    fn query<T>(&mut self, run: impl FnOnce(&Executor) -> Result<T>) -> Result<T> {
        let catalog = self.world.snapshot_for(&self.context.settings);
        let executor = Executor::new(&catalog, &self.context);
        let result = run(&executor);
        self.reads.extend(executor.reads.take());
        result
    }

    /// An error after which the work done so far stays.
    fn keeping_work(&mut self, error: Error) -> Error {
        self.committed = Some(self.world.clone());
        error
    }

    /// What ClickHouse would have kept of a statement that the model refuses is unknown, so nothing is.
    fn keeping_work_if_modelled(&mut self, error: Error) -> Error {
        if error.is_not_modelled() { error } else { self.keeping_work(error) }
    }

    /// ClickHouse would block until someone else removed the obstacle.
    fn waits_for_ever(&mut self, reason: &str) -> Error {
        self.keeping_work(not_modelled!("a statement that waits for ever: its work stays queued, but {reason}"))
    }

    fn set(&mut self, changes: &[ast::Setting]) -> Result<()> {
        let options = &mut self.world.connection.options;
        options.settings = options.settings.with(changes)?;
        for change in changes {
            if let (Some(name), Some(Literal::String(text))) = (change.name.strip_prefix("param_"), &change.value) {
                options.parameters.insert(name.into(), String::from_utf8_lossy(text).into());
            }
        }
        Ok(())
    }

    fn check_readonly(&self, statement: &Statement) -> Result<()> {
        use StatementKind::*;
        let settings = &self.context.settings;
        let level = settings.number("readonly");
        if level == 0 {
            return Ok(());
        }
        let changes = if let Set(changes) = &statement.kind { changes } else { &statement.settings };
        for change in changes.iter().filter(|change| !change.name.starts_with("param_")) {
            let changed = settings.with(std::slice::from_ref(change))?.get(&change.name) != settings.get(&change.name);
            if changed && (level == 1 || change.name == "readonly") {
                return Err(
                    error!(READONLY, "Cannot modify '{}' setting in readonly mode", change.name).at(change.span)
                );
            }
        }
        match statement.kind {
            Query(_) | Explain(_) | Set(_) | Use(_) | ShowCreate(_) | Describe(_) | DescribeTable(_) | Exists(_)
            | Sim(_) => Ok(()),
            _ => bail!(READONLY, "Cannot execute query in readonly mode"),
        }
    }
}
