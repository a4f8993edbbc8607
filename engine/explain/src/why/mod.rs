//! Why a row, granule, part, file, insert or view is as it is.
//!
//! An [`Inquiry`] looks at one table on one replica, and each of its public methods answers one question. The past
//! comes from the journal, and the future from running the server in a copy of the world. Where the journal has not
//! kept enough, or finding out would take too long, the answer says so.

mod drift;
mod duplicates;
mod file;
mod final_read;
mod forecast;
mod granule;
mod inserts;
mod lineage;
mod part;
mod replicas;
mod row;
mod stored;
pub mod terms;

use std::cell::OnceCell;

use cluster::{Action, Change, Event, MergeTree, Replica, ReplicaId, Table, TableId, Work, World};
use data::Column;
use query::TableRead;
use sql::ast::{self, ExprKind};
use storage::read::Read;
use storage::{Origin, Schema};
pub use stored::{is_masked, position_of};

/// How many rows, steps or directories an answer lists.
const LISTED: usize = 8;

/// In every sentence, `backquotes` mark code.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub subject: String,
    /// The answer in one sentence.
    pub lead: String,
    pub details: Vec<String>,
    pub evidence: Vec<Evidence>,
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub title: String,
    pub facts: Vec<Fact>,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub kind: Kind,
    /// A word or two.
    pub label: String,
    pub text: String,
    /// The statement that caused it, as events number them.
    pub statement: Option<usize>,
    /// The row that it is about, which has an explanation of its own.
    pub row: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    Kept,
    Skipped,
    Lost,
    Changed,
    Linked,
    Waiting,
    Surprise,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub label: String,
    pub script: String,
}

pub struct Inquiry<'a> {
    world: &'a World,
    id: &'a TableId,
    entry: &'a Table,
    table: &'a MergeTree,
    replica: ReplicaId,
    /// The sorting key of each active part; `None` if it cannot be computed.
    keys: OnceCell<Option<Vec<Vec<Column>>>>,
}

impl<'a> Inquiry<'a> {
    /// `None` unless it is a MergeTree table.
    pub fn new(world: &'a World, id: &'a TableId, replica: ReplicaId) -> Option<Self> {
        let entry = world.table(id).ok()?;
        Some(Inquiry { world, id, entry, table: entry.merge_tree()?, replica, keys: OnceCell::new() })
    }

    fn schema(&self) -> &'a Schema {
        &self.table.schema
    }

    fn state(&self) -> &'a Replica {
        self.table.replica(self.replica)
    }

    /// What has happened to the table, here and on the replicas that share its data.
    fn events(&self) -> impl DoubleEndedIterator<Item = &'a Event> + use<'a> {
        events_of(self.world, self.entry, self.replica)
    }

    /// A read that was made of the parts that are active now.
    fn as_read<'r>(&'r self, read: &'r TableRead) -> Read<'r> {
        Read {
            schema: self.schema(),
            parts: &self.state().active,
            filter: read.filter.as_ref(),
            prewhere: read.prewhere.as_ref(),
            is_final: read.is_final,
            context: &read.context,
        }
    }

    fn by_hand(&self, label: &str, work: Work) -> Fix {
        Fix::new(label, Action { table: self.id.clone(), replica: self.replica, work }.whole_statement())
    }

    /// A script for this replica, whichever the connection is to.
    fn here(&self, label: &str, script: String) -> Fix {
        match self.world.connection().replica == self.replica {
            true => Fix::new(label, script),
            false => Fix::new(label, format!("SIM USE REPLICA {}; {script}", self.replica.number())),
        }
    }

    fn wait_until(&self, label: &str, due: u64) -> Fix {
        Fix::new(label, ast::Sim::Wait { seconds: due.saturating_sub(self.world.now()).max(1) }.to_string())
    }
}

fn events_of<'a>(
    world: &'a World,
    table: &'a Table,
    replica: ReplicaId,
) -> impl DoubleEndedIterator<Item = &'a Event> + use<'a> {
    let is_shared = table.merge_tree().is_some_and(|table| table.schema.replicated);
    world.journal().filter(move |event| event.serial == table.serial && (is_shared || event.replica == replica))
}

/// The statement that asked for the change: for a mutation the ALTER, and not whatever moved the clock.
fn cause_of(event: &Event) -> usize {
    match &event.change {
        Change::Mutated { mutations, .. } if let [only] = &mutations[..] => only.statement,
        _ => event.statement,
    }
}

/// A statement that creates an empty table like this one, under an unused name that ends in `suffix`.
fn twin(world: &World, id: &TableId, table: &Table, suffix: &str) -> (TableId, ast::Create) {
    let mut name = id.clone();
    while world.table(&name).is_ok() {
        name.name += suffix;
    }
    let mut create = table.statement(&name);
    (create.kind, create.query, create.like, create.clone) = (ast::CreateKind::Table, None, None, false);
    if let Some(engine) = &mut create.definition.engine {
        // A Replicated table's path in Keeper is its own.
        engine.arguments.retain(|argument| !matches!(argument.kind, ExprKind::Literal(_)));
    }
    (name, create)
}

impl Explanation {
    fn new(subject: impl Into<String>, lead: impl Into<String>) -> Self {
        Explanation { subject: subject.into(), lead: lead.into(), ..Explanation::default() }
    }

    fn say(&mut self, sentence: impl Into<String>) {
        self.details.push(sentence.into());
    }

    /// Puts a more pressing answer first.
    fn lead_with(&mut self, sentence: impl Into<String>) {
        let earlier = std::mem::replace(&mut self.lead, sentence.into());
        self.details.splice(..0, Some(earlier).filter(|earlier| !earlier.is_empty()));
    }

    /// Lists the first of `total` facts.
    fn show(&mut self, title: &str, total: usize, facts: impl IntoIterator<Item = Fact>) {
        let mut facts: Vec<_> = facts.into_iter().collect();
        if total > facts.len() {
            facts.push(Fact::new(Kind::Plain, "…", format!("and {} more", words::grouped(total - facts.len()))));
        }
        if !facts.is_empty() {
            self.evidence.push(Evidence { title: title.into(), facts });
        }
    }
}

impl Fact {
    fn new(kind: Kind, label: impl Into<String>, text: impl Into<String>) -> Self {
        Fact { kind, label: label.into(), text: text.into(), statement: None, row: None }
    }

    fn at(self, statement: usize) -> Self {
        Fact { statement: Some(statement), ..self }
    }

    fn about(self, row: Origin) -> Self {
        Fact { row: Some(row), ..self }
    }
}

impl Fix {
    fn new(label: impl Into<String>, script: impl Into<String>) -> Self {
        Fix { label: label.into(), script: script.into() }
    }
}
