//! Statements. The parser drops ON CLUSTER and SYNC: every definition reaches all three replicas at once.

use super::{AlterCommand, Create, Explain, Expr, Partition, Query, Setting, TableName};

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// For the whole statement, including those of its outermost SELECT.
    pub settings: Vec<Setting>,
    /// The output format.
    pub format: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// Also SHOW TABLES and SHOW DATABASES, as queries of the system tables.
    Query(Query),
    Explain(Explain),
    Insert(Insert),
    Create(Box<Create>),
    CreateDatabase {
        name: String,
        if_not_exists: bool,
    },
    Drop {
        object: DroppedObject,
        tables: Vec<TableName>,
        if_exists: bool,
    },
    DropDatabase {
        name: String,
        if_exists: bool,
    },
    Truncate {
        table: TableName,
        if_exists: bool,
    },
    DetachTable {
        table: TableName,
        if_exists: bool,
    },
    AttachTable {
        table: TableName,
    },
    Rename(Vec<(TableName, TableName)>),
    Exchange(TableName, TableName),
    /// Also CREATE INDEX and DROP INDEX.
    Alter {
        table: TableName,
        commands: Vec<AlterCommand>,
    },
    /// The lightweight DELETE FROM.
    Delete {
        table: TableName,
        partition: Option<Partition>,
        filter: Expr,
    },
    /// The lightweight UPDATE … SET.
    Update {
        table: TableName,
    },
    Optimize(Optimize),
    KillMutation {
        filter: Expr,
        test: bool,
    },
    System(System),
    Set(Vec<Setting>),
    Use(String),
    ShowCreate(TableName),
    Describe(Query),
    DescribeTable(TableName),
    Exists(TableName),
    CheckTable(TableName, Option<Partition>),
    Sim(Sim),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DroppedObject {
    Table,
    Temporary,
    View,
    /// A dictionary or a function.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: TableName,
    /// Names or an asterisk; empty if no list was given.
    pub columns: Vec<Expr>,
    pub source: InsertSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum InsertSource {
    Query(Query),
    /// The statement's text from `offset` on, unparsed. The format of VALUES is `Values`.
    Data {
        format: String,
        offset: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Optimize {
    pub table: TableName,
    pub partition: Option<Partition>,
    pub is_final: bool,
    pub cleanup: bool,
    /// DEDUPLICATE, with the names or asterisks of its BY.
    pub deduplicate: Option<Vec<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum System {
    /// SYSTEM START or STOP, for one table or for all.
    Switch {
        work: Work,
        on: bool,
        table: Option<TableName>,
    },
    SyncReplica(TableName),
    /// FLUSH LOGS, the DROP … CACHE family, and others that change no answer.
    NoEffect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Merges,
    TtlMerges,
    Moves,
    Fetches,
    ReplicationQueues,
    Cleanup,
}

/// The units of SIM WAIT and their seconds, longest first.
pub(crate) const WAIT_UNITS: [(&str, u64); 7] = [
    ("YEAR", 365 * 86_400),
    ("MONTH", 30 * 86_400),
    ("WEEK", 604_800),
    ("DAY", 86_400),
    ("HOUR", 3600),
    ("MINUTE", 60),
    ("SECOND", 1),
];

/// Replicas are numbered 1 to 3; the parser refuses others.
#[derive(Clone, Debug, PartialEq)]
pub enum Sim {
    /// `SIM WAIT 10 MINUTE`
    Wait { seconds: u64 },
    /// `SIM STEP`: the next piece of background work, whenever it is due.
    Step,
    /// `SIM USE REPLICA 2`
    UseReplica(u8),
    /// `SIM PAUSE REPLICA 2`, `SIM RESUME REPLICA 2`
    Pause { replica: u8, paused: bool },
    /// `SIM LOSE ACK`: the next insert is written, but its client hears an error.
    LoseAck,
    /// `SIM <work> [ON REPLICA 2]`
    Work { table: TableName, work: SimWork, replica: Option<u8> },
    /// `SIM ANSWERS SELECT …`
    Answers(Query),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SimWork {
    /// `MERGE t PARTS 'a', 'b'`: starts and finishes.
    Merge(Vec<String>),
    /// `START MERGE t PARTS 'a', 'b'`
    StartMerge(Vec<String>),
    /// `EXECUTE t PART 'result'`: finishes the queue entry that makes that part.
    Execute(String),
    /// `FETCH t PART 'result'`: takes that entry's part from another replica.
    Fetch(String),
    /// `MUTATE t PART 'a'`
    Mutate(String),
    /// `MOVE t PART 'a'`: to where its TTL says.
    Move(String),
    /// `EXPIRE t PART 'a'`: applies its TTL.
    Expire(String),
    /// `TRIM t`: trims the deduplication log to its window.
    Trim,
    /// `CLEANUP t`: removes the outdated parts.
    Cleanup,
}
