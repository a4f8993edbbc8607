//! What CREATE says and ALTER changes.

use super::{Expr, OrderItem, Query, Setting, TableName, TypeName};

/// Stored with each table, so SHOW CREATE is this, printed.
#[derive(Clone, Debug, PartialEq)]
pub struct Create {
    pub name: TableName,
    pub kind: CreateKind,
    pub if_exists: IfExists,
    pub definition: Definition,
    /// `AS other_table`
    pub like: Option<TableName>,
    /// `CLONE AS other_table`: with its data.
    pub clone: bool,
    /// `AS SELECT …`
    pub query: Option<Query>,
    /// False for `EMPTY AS SELECT`, and for a materialized view without POPULATE.
    pub populate: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CreateKind {
    Table,
    Temporary,
    View,
    MaterializedView { to: Option<TableName> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfExists {
    Fail,
    Keep,
    Replace,
    /// REPLACE TABLE, which fails if there is none.
    MustReplace,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    pub columns: Vec<ColumnDefinition>,
    pub indexes: Vec<IndexDefinition>,
    pub constraints: Vec<Constraint>,
    pub projections: Vec<Projection>,
    pub engine: Option<Engine>,
    /// `MergeTree(date, key, granularity)` as written. It is printed in place of the clauses that it stands for.
    pub old_engine: Option<Engine>,
    pub partition_by: Option<Expr>,
    /// Wherever it was written: on a column, in the column list, or after the engine.
    pub primary_key: Option<Expr>,
    pub order_by: Option<Expr>,
    pub sample_by: Option<Expr>,
    pub ttl: Vec<TtlRule>,
    pub settings: Vec<Setting>,
    pub comment: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Engine {
    pub name: String,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnDefinition {
    pub name: String,
    /// `T NULL` is already `Nullable(T)`.
    pub ty: Option<TypeName>,
    pub default: Option<(DefaultKind, Expr)>,
    pub comment: Option<String>,
    pub codecs: Vec<TypeName>,
    pub ttl: Option<Expr>,
    /// Sizes of compressed blocks, which change no answer.
    pub settings: Vec<Setting>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefaultKind {
    Default,
    Materialized,
    Alias,
    /// With no expression written, the parser gives `defaultValueOfTypeName('T')`.
    Ephemeral,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IndexDefinition {
    pub name: String,
    pub expr: Expr,
    pub kind: TypeName,
    pub granularity: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: String,
    /// CHECK, as against ASSUME.
    pub checked: bool,
    pub expr: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub name: String,
    pub columns: Vec<Expr>,
    pub group_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TtlRule {
    pub expr: Expr,
    pub action: TtlAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TtlAction {
    Delete { filter: Option<Expr> },
    Move(Destination),
    Recompress(Vec<TypeName>),
    GroupBy { keys: Vec<Expr>, assignments: Vec<(String, Expr)> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Disk(String),
    Volume(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Partition {
    /// `PARTITION 202608`, `PARTITION (1, 'a')`, `PARTITION tuple()`
    Value(Expr),
    /// `PARTITION ID '202608'`
    Id(String),
    /// `PARTITION ALL`
    All,
    /// `PART 'all_1_1_0'`
    Part(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Position {
    First,
    After(String),
}

/// The kinds of named things in a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Column,
    Index,
    Projection,
    Constraint,
}

/// What `MODIFY COLUMN c REMOVE …` removes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnProperty {
    Default(DefaultKind),
    Comment,
    Codec,
    Ttl,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterCommand {
    Update {
        assignments: Vec<(String, Expr)>,
        partition: Option<Partition>,
        filter: Expr,
    },
    Delete {
        partition: Option<Partition>,
        filter: Expr,
    },
    Materialize {
        element: Element,
        name: String,
        if_exists: bool,
        partition: Option<Partition>,
    },
    MaterializeTtl {
        partition: Option<Partition>,
    },
    ApplyDeletedMask {
        partition: Option<Partition>,
    },
    Clear {
        element: Element,
        name: String,
        if_exists: bool,
        partition: Option<Partition>,
    },

    AddColumn {
        column: ColumnDefinition,
        if_not_exists: bool,
        position: Option<Position>,
    },
    AddIndex {
        index: IndexDefinition,
        if_not_exists: bool,
        position: Option<Position>,
    },
    AddProjection {
        projection: Projection,
        if_not_exists: bool,
    },
    AddConstraint {
        constraint: Constraint,
        if_not_exists: bool,
    },
    Drop {
        element: Element,
        name: String,
        if_exists: bool,
    },
    /// Only what is given changes. Also COMMENT COLUMN.
    ModifyColumn {
        column: ColumnDefinition,
        if_exists: bool,
        position: Option<Position>,
    },
    RemoveColumnProperty {
        name: String,
        if_exists: bool,
        property: ColumnProperty,
    },
    RenameColumn {
        from: String,
        to: String,
        if_exists: bool,
    },
    ModifyOrderBy(Expr),
    /// `None` for REMOVE SAMPLE BY.
    ModifySampleBy(Option<Expr>),
    /// Empty for REMOVE TTL.
    ModifyTtl(Vec<TtlRule>),
    /// RESET SETTING gives settings with no value.
    ModifySettings(Vec<Setting>),
    ModifyComment(String),
    ModifyQuery(Query),

    Partition(Partition, PartitionCommand),
}

#[derive(Clone, Debug, PartialEq)]
pub enum PartitionCommand {
    Drop,
    DropDetached,
    Detach,
    Attach,
    AttachFrom(TableName),
    ReplaceFrom(TableName),
    MoveToTable(TableName),
    MoveTo(Destination),
    /// With its name, if given.
    Freeze(Option<String>),
    Unfreeze(String),
}

impl DefaultKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Default => "DEFAULT",
            Self::Materialized => "MATERIALIZED",
            Self::Alias => "ALIAS",
            Self::Ephemeral => "EPHEMERAL",
        }
    }
}

impl Element {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Column => "COLUMN",
            Self::Index => "INDEX",
            Self::Projection => "PROJECTION",
            Self::Constraint => "CONSTRAINT",
        }
    }
}
