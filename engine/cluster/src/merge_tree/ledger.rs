//! Block numbers, mutations and the deduplication log: what a Replicated table keeps in Keeper, and a plain one
//! keeps to itself.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use data::CollectTree;
use sql::Settings;
use sql::ast::AlterCommand;
use storage::PartName;

#[derive(Debug)]
pub struct Mutation {
    /// `mutation_3.txt`, or on a Replicated table `0000000000`.
    pub id: String,
    pub commands: Vec<AlterCommand>,
    pub created: u64,
    /// The current database when it was submitted, which its subqueries need.
    pub database: String,
    /// Its block number in each partition that it covers. A plain table has one, under the empty id, for all.
    pub versions: BTreeMap<Arc<str>, u64>,
}

impl Mutation {
    pub fn version_in(&self, partition: &str) -> Option<u64> {
        self.versions.get("").or_else(|| self.versions.get(partition)).copied()
    }

    pub fn applies_to(&self, part: &PartName) -> bool {
        self.version_in(&part.partition).is_some_and(|version| version > part.data_version())
    }
}

/// An inserted block that the table remembers, so as to drop a retry.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockId {
    /// Of its rows, or of its token.
    pub hash: u128,
    pub part: PartName,
    pub at: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    replicated: bool,
    /// Keyed like [`Mutation::versions`].
    next_block: BTreeMap<Arc<str>, u64>,
    entries_logged: u64,
    mutations_submitted: u64,
    pub mutations: Vec<Arc<Mutation>>,
    /// Oldest first.
    pub block_ids: VecDeque<BlockId>,
}

impl Ledger {
    pub(super) fn new(replicated: bool) -> Self {
        Ledger { replicated, ..Ledger::default() }
    }

    /// A plain table counts from 1 with one counter; a Replicated one from 0 in each partition.
    pub(crate) fn next_block(&mut self, partition: &Arc<str>) -> u64 {
        let (counter, first) = if self.replicated { (partition.clone(), 0) } else { (Arc::default(), 1) };
        let next = self.next_block.entry(counter).or_insert(first);
        *next += 1;
        *next - 1
    }

    pub(crate) fn next_part(&mut self, partition: &Arc<str>, level: u32) -> PartName {
        let block = self.next_block(partition);
        PartName { partition: partition.clone(), min_block: block, max_block: block, level, mutation: 0 }
    }

    pub(super) fn restart_numbers_after(&mut self, highest: u64) {
        let versions = self.mutations.iter().filter_map(|mutation| mutation.version_in(""));
        self.next_block.insert(Arc::default(), versions.fold(highest, u64::max) + 1);
    }

    /// On a Replicated table, every partition that has ever had a part.
    pub(crate) fn partitions(&self) -> Vec<Arc<str>> {
        self.next_block.keys().cloned().collect()
    }

    pub fn entries_logged(&self) -> u64 {
        self.entries_logged
    }

    pub(super) fn next_entry(&mut self) -> u64 {
        self.entries_logged += 1;
        self.entries_logged - 1
    }

    /// `only` are the partitions to which every command is confined. Only a Replicated table spares the others.
    pub(crate) fn submit(
        &mut self,
        commands: Vec<AlterCommand>,
        only: Option<Vec<Arc<str>>>,
        database: &str,
        now: u64,
    ) -> Arc<Mutation> {
        let partitions = if self.replicated { only.unwrap_or_else(|| self.partitions()) } else { vec![Arc::default()] };
        let versions: BTreeMap<_, _> = partitions.iter().map(|id| (id.clone(), self.next_block(id))).collect_tree();
        let id = match versions.get("") {
            Some(version) => format!("mutation_{version}.txt"),
            None => format!("{:010}", self.mutations_submitted),
        };
        self.mutations_submitted += 1;
        let mutation = Arc::new(Mutation { id, commands, created: now, database: database.into(), versions });
        self.mutations.push(mutation.clone());
        mutation
    }

    /// The mutations that the part has yet to go through, in order.
    pub fn pending<'a>(&'a self, part: &'a PartName) -> impl DoubleEndedIterator<Item = &'a Arc<Mutation>> {
        self.mutations.iter().filter(|mutation| mutation.applies_to(part))
    }

    /// How many blocks the deduplication log is meant to hold.
    pub fn window(&self, settings: &Settings) -> usize {
        let name =
            if self.replicated { "replicated_deduplication_window" } else { "non_replicated_deduplication_window" };
        settings.number(name).try_into().unwrap_or(usize::MAX)
    }

    pub(crate) fn seen(&self, partition: &str, hash: u128) -> Option<&BlockId> {
        self.block_ids.iter().find(|id| id.hash == hash && &*id.part.partition == partition)
    }

    /// How many of the oldest ids are past the window. Their age is measured from the newest, not from the clock.
    pub fn past_window(&self, settings: &Settings) -> usize {
        let newest = self.block_ids.back().filter(|_| self.replicated).map_or(0, |id| id.at);
        let oldest_kept = newest.saturating_sub(settings.number("replicated_deduplication_window_seconds"));
        let too_old = self.block_ids.partition_point(|id| id.at < oldest_kept);
        too_old.max(self.block_ids.len().saturating_sub(self.window(settings)))
    }

    pub(crate) fn trim(&mut self, settings: &Settings) -> Vec<BlockId> {
        self.block_ids.drain(..self.past_window(settings)).collect()
    }

    /// Dropping parts lets their blocks be inserted again.
    pub(crate) fn forget_blocks_within(&mut self, range: &PartName) {
        self.block_ids.retain(|id| !range.covers(&id.part));
    }
}
