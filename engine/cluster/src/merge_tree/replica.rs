//! One replica's parts of one table.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use data::Error;
use sql::ast;
use storage::{Part, PartName};

use super::{Entry, Queue, Task};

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

#[derive(Clone, Debug, Default)]
pub struct Replica {
    /// In order of name.
    pub active: Vec<Arc<Part>>,
    /// In order of name.
    pub outdated: Vec<Outdated>,
    pub detached: Vec<Arc<Part>>,
    /// The links that FREEZE made, with each backup's name.
    pub frozen: Vec<(String, Arc<Part>)>,
    /// Log entries still to do here. On a plain table, the merges that are running.
    pub queue: Queue,
    /// By SYSTEM STOP.
    pub stopped: BTreeSet<ast::Work>,
    pub failures: BTreeMap<PartName, Failure>,
    /// For each partition, when a TTL merge last ran.
    pub(crate) expired_at: BTreeMap<Arc<str>, u64>,
}

impl Replica {
    pub fn find(&self, name: &PartName) -> Option<&Arc<Part>> {
        self.position(name).map(|position| &self.active[position])
    }

    /// Active or outdated.
    pub fn find_on_disk(&self, name: &PartName) -> Option<&Arc<Part>> {
        let outdated = || self.outdated.get(self.outdated.partition_point(|old| old.part.name < *name));
        self.find(name).or_else(|| outdated().map(|old| &old.part).filter(|part| part.name == *name))
    }

    /// The active part that is `name`, or was made from it.
    pub fn covering(&self, name: &PartName) -> Option<&Arc<Part>> {
        let start = |name: &PartName| (name.partition.clone(), name.min_block);
        let after = self.active.partition_point(|part| start(&part.name) <= start(name));
        self.active[..after].last().filter(|part| part.name.covers(name))
    }

    pub fn partitions(&self) -> impl Iterator<Item = &[Arc<Part>]> {
        self.active.chunk_by(|left, right| left.name.partition == right.name.partition)
    }

    /// The active parts, then the outdated ones.
    pub fn parts(&self) -> impl Iterator<Item = (&Arc<Part>, Option<&Outdated>)> {
        let outdated = self.outdated.iter().map(|old| (&old.part, Some(old)));
        self.active.iter().map(|part| (part, None)).chain(outdated)
    }

    /// Every directory that holds links to files.
    pub fn directories(&self) -> impl Iterator<Item = &Arc<Part>> {
        self.parts().map(|(part, _)| part).chain(&self.detached).chain(self.frozen.iter().map(|(_, part)| part))
    }

    /// The queue entry that makes that part, or else drops that range.
    pub fn entry_for(&self, name: &PartName) -> Option<&Arc<Entry>> {
        let entries = self.queue.making(name).chain(self.queue.commands());
        entries.filter(|entry| entry.task.subject() == name).min_by_key(|entry| entry.number)
    }

    /// How long a queue entry with these sources takes.
    pub fn seconds_to_rewrite(&self, sources: &[PartName]) -> u64 {
        let bytes: u64 = sources.iter().filter_map(|name| self.find(name)).map(|part| part.bytes_on_disk()).sum();
        1 + bytes / BYTES_PER_SECOND
    }

    pub fn allows(&self, work: ast::Work) -> bool {
        !self.stopped.contains(&work)
    }

    pub(crate) fn position(&self, name: &PartName) -> Option<usize> {
        self.active.binary_search_by(|part| part.name.cmp(name)).ok()
    }

    /// Makes the part active and those that it covers outdated, and strikes off the entries that it fulfils.
    pub(crate) fn commit(&mut self, part: Arc<Part>, now: u64, remove_at: u64) {
        self.retire(&part.name, now, remove_at);
        let position = self.active.partition_point(|other| other.name < part.name);
        self.active.insert(position, part);
    }

    /// Dropped rows do not wait out `old_parts_lifetime`, though a part that was dropped for being empty does.
    pub(crate) fn drop_range(&mut self, range: &PartName, now: u64, lifetime: u64) -> Vec<Arc<Part>> {
        let is_empty = self.find(range).is_some_and(|part| part.rows() == 0);
        self.retire(range, now, if is_empty { now.saturating_add(lifetime) } else { now })
    }

    /// Makes outdated the active parts that `range` covers, and gives them.
    fn retire(&mut self, range: &PartName, now: u64, remove_at: u64) -> Vec<Arc<Part>> {
        let before = |part: &Arc<Part>, block| (&part.name.partition, part.name.min_block) < (&range.partition, block);
        let start = self.active.partition_point(|part| before(part, range.min_block));
        let end = self.active.partition_point(|part| before(part, range.max_block + 1));
        let retired: Vec<_> = self.active.extract_if(start..end, |part| range.covers(&part.name)).collect();
        for part in &retired {
            self.failures.remove(&part.name);
            self.outdate(Outdated { part: part.clone(), since: now, remove_at });
        }
        self.forget_entries_within(range);
        retired
    }

    pub(crate) fn outdate(&mut self, outdated: Outdated) {
        let position = self.outdated.partition_point(|other| other.part.name <= outdated.part.name);
        self.outdated.insert(position, outdated);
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
        let first_at = |min_block| PartName { min_block, max_block: 0, level: 0, mutation: 0, ..range.clone() };
        let near = self.queue.results_between(first_at(range.min_block), first_at(range.max_block + 1));
        let within = near.filter(|(name, entry)| !matches!(entry.task, Task::Replace { .. }) && range.covers(name));
        for entry in Vec::from_iter(within.map(|(_, entry)| entry.clone())) {
            self.queue.remove(&entry);
        }
    }
}
