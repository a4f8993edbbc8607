//! Background work: one list of what may happen next, from which the clock, the user and the explorer all choose.

mod clock;
mod perform;
mod queue;
mod reach;

use std::fmt;
use std::sync::Arc;

use query::TableId;
use sql::ast::{self, SimWork};
use storage::part::ttl;
use storage::{Part, PartName};

pub(crate) use clock::{Backlog, Merges};

use crate::{MergeTree, Replica, ReplicaId, Task, World};

/// The mean of the random seconds that ClickHouse adds to `cleanup_delay_period`.
const CLEANUP_JITTER: u64 = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub table: TableId,
    pub replica: ReplicaId,
    pub work: Work,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    /// Claims the parts and queues their merge.
    StartMerge(Vec<PartName>),
    /// Does the queue entry of that name from the replica's own parts.
    Execute(PartName),
    /// Does it by copying from another replica.
    Fetch(PartName),
    /// Puts the part through all its pending mutations.
    Mutate(PartName),
    Move(PartName),
    Expire(PartName),
    /// Trims the deduplication log to its window.
    Trim,
    /// Drops empty parts and removes outdated ones.
    Cleanup,
}

/// The statement that does it.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let work = match &self.work {
            Work::StartMerge(parts) => SimWork::StartMerge(parts.iter().map(ToString::to_string).collect()),
            Work::Execute(part) => SimWork::Execute(part.to_string()),
            Work::Fetch(part) => SimWork::Fetch(part.to_string()),
            Work::Mutate(part) => SimWork::Mutate(part.to_string()),
            Work::Move(part) => SimWork::Move(part.to_string()),
            Work::Expire(part) => SimWork::Expire(part.to_string()),
            Work::Trim => SimWork::Trim,
            Work::Cleanup => SimWork::Cleanup,
        };
        self.statement(work).fmt(f)
    }
}

impl Action {
    /// For the start of a merge, the action that finishes it on the same replica.
    pub fn finish(&self) -> Option<Action> {
        let Work::StartMerge(parts) = &self.work else { return None };
        Some(Action { work: Work::Execute(PartName::merged(parts)), ..self.clone() })
    }

    /// The one statement that does both it and its [`finish`](Self::finish).
    pub fn whole_statement(&self) -> String {
        match &self.work {
            Work::StartMerge(parts) => {
                self.statement(SimWork::Merge(parts.iter().map(ToString::to_string).collect())).to_string()
            }
            _ => self.to_string(),
        }
    }

    fn statement(&self, work: SimWork) -> ast::Sim {
        ast::Sim::Work { table: crate::catalog::table_name(&self.table), work, replica: Some(self.replica.number()) }
    }
}

/// One MergeTree table on one running replica.
#[derive(Clone, Copy)]
struct Site<'a> {
    world: &'a World,
    id: &'a TableId,
    table: &'a MergeTree,
    replica: ReplicaId,
}

/// Pieces of work, each with the time at which the server would do it, if ever.
type Timed = Vec<(Work, Option<u64>)>;

impl World {
    /// Everything that may happen next, though a TTL's move or expiry only once the clock has reached it.
    /// A run of n parts has about n²/2 merges, so they come last, and lazily.
    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.actions_where(&|_, _| true)
    }

    /// Those of some tables on some replicas.
    pub fn actions_where(&self, wanted: &dyn Fn(&TableId, ReplicaId) -> bool) -> impl Iterator<Item = Action> {
        let (mut ripe, mut runs) = (Vec::new(), Vec::new());
        for site in self.sites().into_iter().filter(|site| wanted(site.id, site.replica)) {
            for (work, due) in site.timed_work(&site.state().active) {
                if !matches!(work, Work::Move(_) | Work::Expire(_)) || due.is_some_and(|due| due <= self.now) {
                    ripe.push(site.action(work));
                }
            }
            runs.extend(site.table.merge_runs(site.replica).into_iter().map(|run| (site, run)));
        }
        ripe.into_iter().chain(runs.into_iter().flat_map(|(site, run)| {
            (2..=run.len()).flat_map(|n| run.windows(n)).map(move |parts| site.action(Work::start_merge(parts)))
        }))
    }

    /// The actions other than starting a merge, each with the time at which the server would do it, if ever.
    pub fn timed_actions(&self) -> Vec<(Action, Option<u64>)> {
        let mut actions = Vec::new();
        for site in self.sites() {
            actions
                .extend(site.timed_work(&site.state().active).into_iter().map(|(work, due)| (site.action(work), due)));
        }
        actions
    }

    fn sites(&self) -> Vec<Site<'_>> {
        self.merge_trees().flat_map(|(id, _)| self.sites_of(id, &ReplicaId::ALL)).collect()
    }

    fn sites_of<'a>(&'a self, id: &'a TableId, replicas: &[ReplicaId]) -> Vec<Site<'a>> {
        let running = replicas.iter().filter(|&&replica| !self.is_paused(replica));
        running.map(|&replica| Site { world: self, id, table: self.merge_tree(id), replica }).collect()
    }
}

impl<'a> Site<'a> {
    fn state(self) -> &'a Replica {
        self.table.replica(self.replica)
    }

    fn action(self, work: Work) -> Action {
        Action { table: self.id.clone(), replica: self.replica, work }
    }

    /// Of the work on single parts, only that on `parts`.
    fn timed_work(self, parts: &[Arc<Part>]) -> Timed {
        let mut work = self.queued_work();
        parts.iter().for_each(|part| self.add_work_on(part, &mut work));
        if self.state().allows(ast::Work::Cleanup) {
            work.extend(self.cleanup_due().map(|due| (Work::Cleanup, Some(due))));
            work.extend(self.trim_due().map(|due| (Work::Trim, Some(due))));
        }
        work
    }

    fn cleanup_due(self) -> Option<u64> {
        let empty = self.table.removable_empty_parts(self.replica).into_iter().map(|part| part.written_at + 1);
        empty.chain(self.state().next_removal()).min()
    }

    fn trim_due(self) -> Option<u64> {
        let (settings, ledger) = (&self.table.schema.settings, self.table.ledger(self.replica));
        let newest = ledger.block_ids.oldest_first().next_back().filter(|_| ledger.past_window(settings) > 0)?;
        let period = settings.number("cleanup_delay_period").saturating_add(CLEANUP_JITTER);
        let rounds = (newest.at - crate::EPOCH) / period + 1;
        Some(crate::EPOCH.saturating_add(rounds * period))
    }

    fn queued_work(self) -> Timed {
        let (Site { world, table, replica, .. }, state, mut work) = (self, self.state(), Timed::new());
        for entry in state.queue.iter() {
            let (name, sources) = (entry.task.subject(), entry.task.sources());
            let due = Some(entry.created + state.seconds_to_rewrite(sources));
            let prefers_fetch = matches!(entry.task, Task::Merge { .. })
                && entry.source != replica
                && table.schema.settings.flag("always_fetch_merged_part");
            if world.check_execute(table, replica, entry).is_ok() {
                let failed = sources.iter().any(|source| self.has_just_failed(source));
                work.push((Work::Execute(name.clone()), due.filter(|_| !failed && !prefers_fetch)));
            }
            if world.check_fetch(table, replica, entry).is_ok() {
                // A replica would rather do the work itself, if it has the sources or is about to.
                let in_reach = |source| state.find(source).is_some() || state.entry_for(source).is_some();
                let must_fetch = sources.is_empty() || prefers_fetch || !sources.iter().all(in_reach);
                work.push((Work::Fetch(name.clone()), due.filter(|_| must_fetch)));
            }
        }
        work
    }

    fn add_work_on(self, part: &Part, work: &mut Timed) {
        let (state, schema, name) = (self.state(), &self.table.schema, &part.name);
        if !state.queue.leaves_free(name) {
            return;
        }
        let (can_merge, healthy) = (state.allows(ast::Work::Merges), !self.has_just_failed(name));
        if let Some(first) = self.table.ledger(self.replica).pending(name).next().filter(|_| can_merge) {
            work.push((Work::Mutate(name.clone()), healthy.then_some(first.created + 1)));
        }
        if let Some((due, _)) = ttl::next_move(schema, part).filter(|_| state.allows(ast::Work::Moves)) {
            work.push((Work::Move(name.clone()), Some(due)));
        }
        if let Some(expiry) = ttl::next_expiry(schema, part).filter(|_| can_merge && state.allows(ast::Work::TtlMerges))
        {
            let timeout = schema.settings.number("merge_with_ttl_timeout");
            let rested = state.expired_at.get(&name.partition).map_or(0, |at| at.saturating_add(timeout));
            let some_rows = (!schema.settings.flag("ttl_only_drop_parts")).then(|| expiry.at.max(rested));
            let due = some_rows.into_iter().chain(expiry.whole_part_at).min();
            let merges_run = schema.settings.number("max_bytes_to_merge_at_max_space_in_pool") > 0;
            work.push((Work::Expire(name.clone()), due.filter(|_| healthy && merges_run)));
        }
    }

    fn has_just_failed(self, part: &PartName) -> bool {
        self.state().failures.get(part).is_some_and(|failure| failure.statement == self.world.statements_run())
    }
}

impl Work {
    pub fn start_merge(parts: &[Arc<Part>]) -> Work {
        Work::StartMerge(parts.iter().map(|part| part.name.clone()).collect())
    }
}
