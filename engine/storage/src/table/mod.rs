//! A table's definition, checked and typed.

use data::text::InputRows;
use data::{Block, Column, Field, Result};
use expr::{Bound, Context};
use sql::Settings;
use sql::ast::{self, AlterCommand, DefaultKind};

use crate::Disk;
use crate::index::SkipIndex;

/// The columns of a table of any engine.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// As SHOW CREATE prints them: every type filled in and spelt canonically, Nested flattened.
    pub definitions: Vec<ast::ColumnDefinition>,
    /// In step with `definitions`.
    pub all: Vec<Field>,
    /// Those that have files: all but ALIAS and EPHEMERAL.
    pub stored: Vec<Field>,
    /// What `SELECT *` gives and a bare INSERT takes.
    pub ordinary: Vec<Field>,
    pub aliases: Vec<(Field, ast::Expr)>,
}

impl Columns {
    /// An expression that is not modelled is no error here, only where its value is needed.
    pub fn new(definitions: &[ast::ColumnDefinition], context: &Context) -> Result<Self> {
        todo!()
    }

    pub fn default_of(&self, name: &str) -> Option<&(DefaultKind, ast::Expr)> {
        todo!()
    }

    /// The `stored` columns of inserted rows: what the input lacks or omitted comes from the defaults.
    pub fn complete(&self, input: InputRows, context: &Context) -> Result<Block> {
        todo!()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Key {
    pub written: Vec<ast::Expr>,
    pub bound: Vec<Bound>,
}

impl Key {
    pub fn evaluate(&self, block: &Block) -> Result<Vec<Column>> {
        self.bound.iter().map(|expression| expression.evaluate(block)).collect()
    }

    /// The distinct columns that it is computed from.
    pub fn columns(&self) -> Vec<Field> {
        todo!()
    }
}

/// What a merge does with rows that share a sorting key. The strings are column names.
#[derive(Clone, Debug, PartialEq)]
pub enum MergeRule {
    Keep,
    Replacing {
        version: Option<String>,
        is_deleted: Option<String>,
    },
    /// With no columns given, all that can be summed.
    Summing {
        columns: Vec<String>,
    },
    Aggregating,
    Collapsing {
        sign: String,
    },
    VersionedCollapsing {
        sign: String,
        version: String,
    },
}

/// A table of the MergeTree family. It never changes: ALTER makes another.
#[derive(Clone, Debug)]
pub struct Schema {
    /// As SHOW CREATE prints it.
    pub definition: ast::Definition,
    pub columns: Columns,
    pub rule: MergeRule,
    /// Replicated… and Shared… engines.
    pub replicated: bool,
    pub partition_key: Key,
    /// With VersionedCollapsing's version at the end.
    pub sorting_key: Key,
    /// A prefix of the sorting key.
    pub primary_key: Key,
    pub skip_indexes: Vec<SkipIndex>,
    pub settings: Settings,
}

/// What an ALTER comes to.
pub struct Altered {
    pub schema: Schema,
    /// The commands that must reach the parts, as one mutation. Empty if only the definition changed.
    pub mutation: Vec<AlterCommand>,
}

impl Schema {
    /// Whether an engine of this name is modelled by a `Schema`.
    pub fn handles(engine: &str) -> bool {
        todo!()
    }

    pub fn new(definition: &ast::Definition, context: &Context) -> Result<Self> {
        todo!()
    }

    /// Applies the commands that change the definition, and passes the others through to `mutation`.
    /// Takes no partition commands.
    pub fn alter(&self, commands: &[AlterCommand], context: &Context) -> Result<Altered> {
        todo!()
    }

    /// The id that `PARTITION …` or `PARTITION ID …` means.
    pub fn partition_id(&self, partition: &ast::Partition, context: &Context) -> Result<String> {
        todo!()
    }

    /// The disks of its storage policy, hot first.
    pub fn disks(&self) -> &'static [Disk] {
        todo!()
    }

    pub fn disk_for(&self, destination: &ast::Destination) -> Result<Disk> {
        todo!()
    }

    /// Whether ATTACH, REPLACE and MOVE PARTITION may bring parts of `source` here.
    pub fn accepts_parts_of(&self, source: &Schema) -> Result<()> {
        todo!()
    }
}

/// The part of ALTER that is the same for every engine: it only edits the definition.
pub fn edit_definition(definition: &mut ast::Definition, command: &AlterCommand) -> Result<()> {
    todo!()
}

/// Checks the CHECK constraints on inserted rows, which have the table's stored columns.
pub fn check_constraints(
    constraints: &[ast::Constraint],
    columns: &Columns,
    rows: &Block,
    context: &Context,
) -> Result<()> {
    todo!()
}
