//! One replica's parts of one table.

use std::fmt;
use std::sync::Arc;

use data::{Arrange, Error};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use sql::ast;
use storage::{Part, PartName};

use super::{Entry, Queue, Task};
use crate::Shelf;

/// A merge or a fetch takes a second, and another for each of these.
const BYTES_PER_SECOND: u64 = 100 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReplicaId(u8);

impl ReplicaId {
    pub const FIRST: ReplicaId = ReplicaId(1);
    pub const ALL: [ReplicaId; 3] = [ReplicaId(1), ReplicaId(2), ReplicaId(3)];

    pub fn new(number: u8) -> Option<ReplicaId> {
        Self::ALL.into_iter().find(|replica| replica.0 == number)
    }

    /// From 1 to 3.
    pub fn number(self) -> u8 {
        self.0
    }

    pub(crate) fn index(self) -> usize {
        usize::from(self.0 - 1)
    }
}

/// Its host name.
impl fmt::Display for ReplicaId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "replica{}", self.0)
    }
}

/// A part that no query reads any more, but whose files are still there.
#[derive(Clone, Debug)]
pub struct Outdated {
    pub part: Arc<Part>,
    pub since: u64,
    pub remove_at: u64,
}

/// The last failed attempt to mutate or merge a part.
#[derive(Clone, Debug)]
pub struct Failure {
    pub error: Error,
    pub at: u64,
    /// It is not tried again within this statement.
    pub(crate) statement: usize,
}

/// A part that FREEZE has been run on.
#[derive(Clone, Debug)]
pub struct Frozen {
    pub part: Arc<Part>,
    /// The backups that still link to its files.
    pub backups: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Replica {
    pub active: Shelf<PartName, Arc<Part>>,
    pub outdated: Shelf<PartName, Outdated>,
    pub detached: Shelf<PartName, Arc<Part>>,
    pub frozen: Shelf<PartName, Frozen>,
    /// Log entries still to do here. On a plain table, the merges that are running.
    pub queue: Queue,
    /// By SYSTEM STOP.
    pub stopped: Vec<ast::Work>,
    pub failures: RedBlackTreeMapSync<PartName, Failure>,
    /// For each partition, when a TTL merge last ran.
    pub(crate) expired_at: RedBlackTreeMapSync<Arc<str>, u64>,
    /// The active parts that have no rows.
    pub(crate) empty: Shelf<PartName, Arc<Part>>,
    /// How many active parts each partition has, and the most that any has had.
    crowds: RedBlackTreeMapSync<Arc<str>, u64>,
    largest_crowd: u64,
    /// The outdated parts, in the order in which they are due for removal.
    removals: RedBlackTreeSetSync<(u64, PartName)>,
}

impl Replica {
    pub fn find(&self, name: &PartName) -> Option<&Arc<Part>> {
        self.active.find(name)
    }

    /// Active or outdated.
    pub fn find_on_disk(&self, name: &PartName) -> Option<&Arc<Part>> {
        self.find(name).or_else(|| self.outdated.find(name).map(|old| &old.part))
    }

    /// The active part that is `name`, or was made from it.
    pub fn covering(&self, name: &PartName) -> Option<&Arc<Part>> {
        let starts = PartName::start_of(&name.partition, 0)
            ..PartName::start_of(&name.partition, name.min_block.saturating_add(1));
        self.active.within(starts).next_back().filter(|part| part.name.covers(name))
    }

    pub fn partitions(&self) -> impl Iterator<Item = &[Arc<Part>]> {
        self.active.chunk_by(|left, right| left.name.partition == right.name.partition)
    }

    pub(crate) fn partition(&self, id: &Arc<str>) -> impl Iterator<Item = &Arc<Part>> + use<'_> {
        self.active.within(PartName::partition(id))
    }

    /// A partition that has at least so many active parts, and how many it has.
    pub(crate) fn crowded(&self, least: u64) -> Option<(&Arc<str>, &u64)> {
        (self.largest_crowd >= least).then(|| self.crowds.iter().find(|(_, parts)| **parts >= least.max(1)))?
    }

    /// The active parts, then the outdated ones.
    pub fn parts(&self) -> impl Iterator<Item = (&Arc<Part>, Option<&Outdated>)> {
        let outdated = self.outdated.iter().map(|old| (&old.part, Some(old)));
        self.active.iter().map(|part| (part, None)).chain(outdated)
    }

    /// Every directory that holds links to files.
    pub fn directories(&self) -> std::vec::IntoIter<&Arc<Part>> {
        let backups = self.frozen.iter().flat_map(|frozen| frozen.backups.iter().map(|_| &frozen.part));
        Vec::from_iter(self.parts().map(|(part, _)| part).chain(&*self.detached).chain(backups)).into_iter()
    }

    /// The queue entry that makes that part, or else drops that range.
    pub fn entry_for(&self, name: &PartName) -> Option<&Arc<Entry>> {
        let entries = self.queue.making(name).chain(self.queue.commands());
        entries.filter(|entry| entry.task.subject() == name).min_by_key(|entry| entry.number)
    }

    /// How long a queue entry with these sources takes.
    pub fn seconds_to_rewrite(&self, sources: &[PartName]) -> u64 {
        1 + self.bytes_of(sources) / BYTES_PER_SECOND
    }

    pub(crate) fn bytes_of(&self, parts: &[PartName]) -> u64 {
        parts.iter().filter_map(|name| self.find(name)).map(|part| part.bytes_on_disk()).sum()
    }

    pub fn allows(&self, work: ast::Work) -> bool {
        !self.stopped.contains(&work)
    }

    /// Makes the part active and those that it covers outdated, and strikes off the entries that it fulfils.
    pub(crate) fn commit(&mut self, part: Arc<Part>, now: u64, remove_at: u64) {
        self.retire(&part.name, now, remove_at);
        self.count(&part.name.partition, 1);
        self.put(part);
    }

    /// Adds an active part, or replaces the one of that name.
    pub(crate) fn put(&mut self, part: Arc<Part>) {
        if part.rows() == 0 {
            self.empty.insert(part.name.clone(), part.clone());
        }
        self.active.insert(part.name.clone(), part);
    }

    fn count(&mut self, partition: &Arc<str>, change: i64) {
        let parts = self.crowds.get(partition).unwrap_or(&0).saturating_add_signed(change);
        self.crowds.insert_mut(partition.clone(), parts);
        self.largest_crowd = self.largest_crowd.max(parts);
    }

    /// Dropped rows do not wait out `old_parts_lifetime`, though a part that was dropped for being empty does.
    pub(crate) fn drop_range(&mut self, range: &PartName, now: u64, lifetime: u64) -> Vec<Arc<Part>> {
        let is_empty = self.find(range).is_some_and(|part| part.rows() == 0);
        self.retire(range, now, if is_empty { now.saturating_add(lifetime) } else { now })
    }

    /// Makes outdated the active parts that `range` covers, and gives them.
    fn retire(&mut self, range: &PartName, now: u64, remove_at: u64) -> Vec<Arc<Part>> {
        let retired: Vec<_> =
            self.active.within(range.span()).filter(|part| range.covers(&part.name)).cloned().collect();
        for part in &retired {
            self.active.remove(&part.name);
            self.empty.remove(&part.name);
            self.failures.remove_mut(&part.name);
            self.count(&range.partition, -1);
            self.outdate(Outdated { part: part.clone(), since: now, remove_at });
        }
        self.forget_entries_within(range);
        retired
    }

    pub(crate) fn outdate(&mut self, outdated: Outdated) {
        self.removals.insert_mut((outdated.remove_at, outdated.part.name.clone()));
        self.outdated.insert(outdated.part.name.clone(), outdated);
    }

    /// Deletes the outdated parts that are due by then, and gives their names.
    pub(crate) fn remove_outdated(&mut self, due_by: u64) -> Vec<PartName> {
        let mut names = Vec::new();
        while let Some(removal) = self.removals.first().filter(|(at, _)| *at <= due_by).cloned() {
            self.removals.remove_mut(&removal);
            self.outdated.remove(&removal.1);
            names.push(removal.1);
        }
        names.arrange();
        names
    }

    pub(crate) fn next_removal(&self) -> Option<u64> {
        self.removals.first().map(|(at, _)| *at)
    }

    pub(crate) fn enqueue(&mut self, entry: &Arc<Entry>) {
        if let Task::Replace { range: Some(range), .. } = &entry.task {
            self.forget_entries_within(range);
        }
        self.queue.push(entry);
    }

    pub(crate) fn cancel_rewrites_of(&mut self, part: &PartName) {
        for entry in Vec::from_iter(self.queue.rewriting(part).cloned()) {
            self.queue.remove(&entry);
        }
    }

    fn forget_entries_within(&mut self, range: &PartName) {
        let near = self.queue.results_within(range.span());
        let within = near.filter(|(name, entry)| !matches!(entry.task, Task::Replace { .. }) && range.covers(name));
        for entry in Vec::from_iter(within.map(|(_, entry)| entry.clone())) {
            self.queue.remove(&entry);
        }
    }
}
