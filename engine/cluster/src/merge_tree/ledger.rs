//! Block numbers, mutations and the deduplication log: what a Replicated table keeps in Keeper, and a plain one
//! keeps to itself.

use std::sync::Arc;

use rpds::{RedBlackTreeMapSync, VectorSync};
use sql::Settings;
use sql::ast::AlterCommand;
use storage::PartName;

use super::{BlockId, BlockLog};

#[derive(Debug)]
pub struct Mutation {
    /// `mutation_3.txt`, or on a Replicated table `0000000000`.
    pub id: String,
    pub commands: Vec<AlterCommand>,
    pub created: u64,
    /// The number of the statement that submitted it.
    pub statement: usize,
    /// The current database when it was submitted, which its subqueries need.
    pub database: String,
    /// Its block number in each partition that it covers, in order. A plain table has one, under the empty id, for all.
    pub versions: Vec<(Arc<str>, u64)>,
}

impl Mutation {
    pub fn version_in(&self, partition: &str) -> Option<u64> {
        let position = self.versions.partition_point(|(id, _)| !id.is_empty() && **id < *partition);
        self.versions.get(position).filter(|(id, _)| id.is_empty() || **id == *partition).map(|(_, version)| *version)
    }

    pub fn applies_to(&self, part: &PartName) -> bool {
        self.version_in(&part.partition).is_some_and(|version| version > part.data_version())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    replicated: bool,
    /// Keyed like [`Mutation::versions`].
    next_block: RedBlackTreeMapSync<Arc<str>, u64>,
    entries_logged: u64,
    mutations_submitted: u64,
    pub mutations: VectorSync<Arc<Mutation>>,
    pub block_ids: BlockLog,
}

impl Ledger {
    pub(super) fn new(replicated: bool) -> Self {
        Ledger { replicated, ..Ledger::default() }
    }

    /// A plain table counts from 1 with one counter; a Replicated one from 0 in each partition.
    pub(crate) fn next_block(&mut self, partition: &Arc<str>) -> u64 {
        let (counter, first) = if self.replicated { (partition.clone(), 0) } else { (Arc::default(), 1) };
        let block = self.next_block.get(&counter).copied().unwrap_or(first);
        self.next_block.insert_mut(counter, block + 1);
        block
    }

    pub(crate) fn next_part(&mut self, partition: &Arc<str>, level: u32) -> PartName {
        let block = self.next_block(partition);
        PartName { partition: partition.clone(), min_block: block, max_block: block, level, mutation: 0 }
    }

    pub(super) fn restart_numbers_after(&mut self, highest: u64) {
        let versions = self.mutations.iter().filter_map(|mutation| mutation.version_in(""));
        self.next_block.insert_mut(Arc::default(), versions.fold(highest, u64::max) + 1);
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

    /// `only` are the partitions, in order, to which every command is confined. Only a Replicated table spares the others.
    pub(crate) fn submit(
        &mut self,
        commands: Vec<AlterCommand>,
        only: Option<Vec<Arc<str>>>,
        database: &str,
        now: u64,
        statement: usize,
    ) -> Arc<Mutation> {
        let partitions = if self.replicated { only.unwrap_or_else(|| self.partitions()) } else { vec![Arc::default()] };
        let versions: Vec<_> = partitions.iter().map(|id| (id.clone(), self.next_block(id))).collect();
        let id = match versions.first().filter(|_| !self.replicated) {
            Some((_, version)) => format!("mutation_{version}.txt"),
            None => format!("{:010}", self.mutations_submitted),
        };
        self.mutations_submitted += 1;
        let mutation =
            Arc::new(Mutation { id, commands, created: now, statement, database: database.into(), versions });
        self.mutations.push_back_mut(mutation.clone());
        mutation
    }

    /// The mutations that the part has yet to go through, in order.
    pub fn pending<'a>(&'a self, part: &'a PartName) -> impl DoubleEndedIterator<Item = &'a Arc<Mutation>> {
        let is_behind =
            |mutation: &Mutation| mutation.version_in(&part.partition).is_some() && !mutation.applies_to(part);
        let first = (0..self.mutations.len()).rfind(|&at| is_behind(&self.mutations[at])).map_or(0, |at| at + 1);
        (first..self.mutations.len()).map(|at| &self.mutations[at]).filter(|mutation| mutation.applies_to(part))
    }

    pub(crate) fn kill(&mut self, id: &str) -> Option<Arc<Mutation>> {
        let killed = self.mutations.iter().find(|mutation| mutation.id == id)?.clone();
        self.mutations = self.mutations.iter().filter(|mutation| mutation.id != id).cloned().collect();
        Some(killed)
    }

    /// How many blocks the deduplication log is meant to hold.
    pub fn window(&self, settings: &Settings) -> usize {
        let name =
            if self.replicated { "replicated_deduplication_window" } else { "non_replicated_deduplication_window" };
        settings.number(name).try_into().unwrap_or(usize::MAX)
    }

    /// How many of the oldest ids are past the window. Their age is measured from the newest, not from the clock.
    pub fn past_window(&self, settings: &Settings) -> usize {
        let newest = self.block_ids.oldest_first().next_back().filter(|_| self.replicated).map_or(0, |id| id.at);
        let oldest_kept = newest.saturating_sub(settings.number("replicated_deduplication_window_seconds"));
        let too_old = self.block_ids.oldest_first().take_while(|id| id.at < oldest_kept).count();
        too_old.max(self.block_ids.len().saturating_sub(self.window(settings)))
    }

    pub(crate) fn trim(&mut self, settings: &Settings) -> Vec<BlockId> {
        let trimmed: Vec<_> = self.block_ids.oldest_first().take(self.past_window(settings)).cloned().collect();
        trimmed.iter().for_each(|id| self.block_ids.forget(id));
        trimmed
    }
}
