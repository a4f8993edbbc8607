//! All the state there is. A clone is a snapshot, and shares every table until one of them changes.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use data::{Arrange, Result};
use expr::Context;
use query::{Executor, Probe, TableId};
use rpds::{RedBlackTreeMapSync, VectorSync};
use sql::ast::{self, Literal};
use sql::{ParseOptions, Settings};
use storage::{FileId, FileIds, Origin};

use crate::background::Backlog;
use crate::system::LoggedQuery;
use crate::{Change, Event, MergeTree, ReplicaId, Table};

/// Where the virtual clock starts: 2026-09-01 12:00:00 UTC.
pub const EPOCH: u64 = 1_788_264_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    /// A server's defaults: a mutation returns at once and runs in the background.
    Server,
    /// clickhouse-local's: `mutations_sync` is 1.
    Local,
}

#[derive(Clone, Debug)]
pub struct Connection {
    pub replica: ReplicaId,
    pub database: String,
    /// The settings and query parameters given by SET.
    pub options: ParseOptions,
    /// Set by `SIM LOSE ACK`, until the next insert.
    pub loses_ack: bool,
}

#[derive(Clone)]
pub struct World {
    pub(crate) now: u64,
    pub(crate) connection: Connection,
    pub(crate) databases: Arc<Vec<String>>,
    /// Changed through `put_table` and `take_table`, which keep `views` in step.
    pub(crate) tables: Tables,
    /// The materialized views among them.
    pub(crate) views: Tables,
    pub(crate) detached_tables: Tables,
    pub(crate) paused: [bool; 3],
    pub(crate) journal: VectorSync<Event>,
    pub(crate) query_log: VectorSync<LoggedQuery>,
    pub(crate) file_ids: FileIds,
    pub(crate) next_origin: Origin,
    pub(crate) tables_created: u64,
    pub(crate) rows_stored: u64,
}

type Tables = RedBlackTreeMapSync<TableId, Arc<Table>>;

/// The files of every directory on a replica, in order: outdated, detached and frozen ones included.
pub struct LinkCounts(Vec<FileId>);

impl LinkCounts {
    /// How many directories hold the file.
    pub fn of(&self, file: FileId) -> usize {
        self.0.partition_point(|other| *other <= file) - self.0.partition_point(|other| *other < file)
    }
}

impl World {
    pub fn new(profile: Profile) -> Self {
        let mut options = ParseOptions::default();
        if profile == Profile::Local {
            options.settings = with_setting(&options.settings, "mutations_sync", 1);
        }
        World {
            now: EPOCH,
            connection: Connection { replica: ReplicaId::FIRST, database: "default".into(), options, loses_ack: false },
            databases: vec!["default".into()].into(),
            tables: Tables::default(),
            views: Tables::default(),
            detached_tables: Tables::default(),
            paused: [false; 3],
            journal: VectorSync::new_sync(),
            query_log: VectorSync::new_sync(),
            file_ids: FileIds::default(),
            next_origin: 0,
            tables_created: 0,
            rows_stored: 0,
        }
    }

    /// The virtual clock, as Unix time.
    pub fn now(&self) -> u64 {
        self.now
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    pub fn is_paused(&self, replica: ReplicaId) -> bool {
        self.paused[replica.index()]
    }

    pub fn tables(&self) -> impl Iterator<Item = (&TableId, &Table)> {
        self.tables.iter().map(|(id, table)| (id, &**table))
    }

    pub fn merge_trees(&self) -> impl Iterator<Item = (&TableId, &MergeTree)> {
        self.tables().filter_map(|(id, table)| Some((id, table.merge_tree()?)))
    }

    /// Everything that has happened to any part, oldest first.
    pub fn journal(&self) -> impl DoubleEndedIterator<Item = &Event> + ExactSizeIterator {
        self.journal.iter()
    }

    /// How many statements have run. It is also the number of the next, which its events will carry.
    pub fn statements_run(&self) -> usize {
        self.query_log.len()
    }

    /// How many rows have been inserted, into tables of any engine.
    pub fn rows_stored(&self) -> u64 {
        self.rows_stored
    }

    pub fn link_counts(&self, replica: ReplicaId) -> LinkCounts {
        let mut links = Vec::new();
        let tables = self.tables.values().chain(self.detached_tables.values()).filter_map(|table| table.merge_tree());
        for part in tables.flat_map(|table| table.replica(replica).directories()) {
            links.extend(part.files.iter().map(|file| file.id));
        }
        links.arrange();
        LinkCounts(links)
    }

    /// The granules that a predicate reads and the rows that it hits. It changes nothing.
    pub fn probe(&self, table: &TableId, replica: ReplicaId, predicate: &str, is_final: bool) -> Result<Probe> {
        let predicate = sql::parse_expr(predicate, &self.connection.options)?;
        let context = self.context(replica);
        Executor::new(&self.snapshot(replica), &context).probe(table, &predicate, is_final)
    }

    /// A fork in which nothing is paused, stopped or read-only, and the connected replica has done its queued work.
    pub fn settled(&self) -> World {
        let mut world = World { paused: [false; 3], ..self.clone() };
        world.connection.loses_ack = false;
        world.connection.options.settings = with_setting(&self.connection.options.settings, "readonly", 0);
        for (id, _) in self.merge_trees() {
            for replica in ReplicaId::ALL {
                world.merge_tree_mut(id).replica_mut(replica).stopped.clear();
            }
            // Work that cannot be done stays queued, and the next mutation reports it.
            world.catch_up(id, &[self.connection.replica], Backlog::QueueAndMutations).ok();
        }
        world
    }

    /// What a statement on the connection would see, were it made to that replica.
    pub fn context(&self, replica: ReplicaId) -> Context {
        let seed = (self.statements_run() as u64 + 1) << 40;
        Context {
            now: self.now,
            database: self.connection.database.clone(),
            host: replica.to_string(),
            settings: self.connection.options.settings.clone(),
            random: Arc::new(AtomicU64::new(seed)),
            ..Context::default()
        }
    }

    /// Background work does not see the connection's settings, and its random numbers do not depend on which
    /// statement set it off.
    pub(crate) fn background_context(&self, replica: ReplicaId, database: &str) -> Context {
        let random = Arc::new(AtomicU64::new(!((self.journal.len() as u64) << 32)));
        Context { database: database.into(), settings: Settings::default(), random, ..self.context(replica) }
    }

    pub(crate) fn record(&mut self, table: &TableId, replica: ReplicaId, change: Change) {
        let (table, serial) = (table.clone(), self.tables[table].serial);
        let event = Event { at: self.now, statement: self.statements_run(), table, serial, replica, change };
        self.journal.push_back_mut(event);
    }
}

pub(crate) fn with_setting(settings: &Settings, name: &str, value: u64) -> Settings {
    let change = ast::Setting { name: name.into(), value: Some(Literal::UInt(value)), span: Default::default() };
    settings.with(&[change]).expect("the model sets only what it honours")
}
