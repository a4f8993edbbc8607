//! Background work: one list of what may happen next, from which the clock, the user and the explorer all choose.

mod clock;
mod perform;
mod queue;

use std::fmt;
use std::sync::Arc;

use query::TableId;
use sql::ast::{self, SimWork};
use storage::part::ttl;
use storage::{Part, PartName};

pub(crate) use clock::Merges;

use crate::{MergeTree, ReplicaId, Task, World};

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

impl World {
    /// Everything that may happen next, though a TTL's move or expiry only once the clock has reached it.
    /// A run of n parts has about n²/2 merges, so they come last, and lazily.
    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.actions_where(&|_, _| true)
    }

    /// Those of some tables on some replicas.
    pub fn actions_where(&self, wanted: &dyn Fn(&TableId, ReplicaId) -> bool) -> impl Iterator<Item = Action> {
        let sites = || self.sites().filter(move |&(id, _, replica)| wanted(id, replica));
        let merges = sites().flat_map(|(id, table, replica)| {
            let choices =
                table.merge_runs(replica).into_iter().flat_map(|run| (2..=run.len()).flat_map(|n| run.windows(n)));
            choices.map(move |parts| Action { table: id.clone(), replica, work: Work::start_merge(parts) })
        });
        let ripe = |(action, due): &(Action, Option<u64>)| {
            !matches!(action.work, Work::Move(_) | Work::Expire(_)) || due.is_some_and(|due| due <= self.now)
        };
        sites().flat_map(|site| self.timed_actions_at(site)).filter(ripe).map(|(action, _)| action).chain(merges)
    }

    /// The actions other than starting a merge, each with the time at which the server would do it, if ever.
    pub fn timed_actions(&self) -> Vec<(Action, Option<u64>)> {
        self.sites().flat_map(|site| self.timed_actions_at(site)).collect()
    }

    fn timed_actions_at(&self, (id, table, replica): (&TableId, &MergeTree, ReplicaId)) -> Vec<(Action, Option<u64>)> {
        let action = |(work, due)| (Action { table: id.clone(), replica, work }, due);
        self.timed_work(table, replica).into_iter().map(action).collect()
    }

    /// Each MergeTree table on each replica that is running.
    fn sites(&self) -> impl Iterator<Item = (&TableId, &MergeTree, ReplicaId)> {
        let tables = self.tables().filter_map(|(id, table)| Some((id, table.merge_tree()?)));
        tables.flat_map(|(id, table)| {
            let running = ReplicaId::ALL.into_iter().filter(|&replica| !self.is_paused(replica));
            running.map(move |replica| (id, table, replica))
        })
    }

    fn timed_work(&self, table: &MergeTree, replica: ReplicaId) -> Vec<(Work, Option<u64>)> {
        let mut work = self.queued_work(table, replica);
        let state = table.replica(replica);
        let free = || state.active.iter().filter(|part| state.queue.leaves_free(&part.name));
        for part in free() {
            work.extend(self.work_on_part(table, replica, part));
        }

        let (settings, ledger) = (&table.schema.settings, table.ledger(replica));
        if table.replica(replica).allows(ast::Work::Cleanup) {
            let empty = free().filter(|part| part.rows() == 0 && settings.flag("remove_empty_parts"));
            let outdated = table.replica(replica).outdated.iter().map(|old| old.remove_at);
            work.extend(
                empty.map(|part| part.written_at + 1).chain(outdated).min().map(|due| (Work::Cleanup, Some(due))),
            );
            if let Some(newest) = ledger.block_ids.back().filter(|_| ledger.past_window(settings) > 0) {
                let period = settings.number("cleanup_delay_period").saturating_add(CLEANUP_JITTER);
                let rounds = (newest.at - crate::EPOCH) / period + 1;
                work.push((Work::Trim, Some(crate::EPOCH.saturating_add(rounds * period))));
            }
        }
        work
    }

    fn queued_work(&self, table: &MergeTree, replica: ReplicaId) -> Vec<(Work, Option<u64>)> {
        let (mut work, state) = (Vec::new(), table.replica(replica));
        for entry in state.queue.iter() {
            let (name, sources) = (entry.task.subject(), entry.task.sources());
            let due = Some(entry.created + state.seconds_to_rewrite(sources));
            let prefers_fetch = matches!(entry.task, Task::Merge { .. })
                && table.schema.settings.flag("always_fetch_merged_part")
                && entry.source != replica;
            if self.check_execute(table, replica, entry).is_ok() {
                let failed = sources.iter().any(|source| self.has_just_failed(table, replica, source));
                work.push((Work::Execute(name.clone()), due.filter(|_| !failed && !prefers_fetch)));
            }
            if self.check_fetch(table, replica, entry).is_ok() {
                // A replica would rather do the work itself, if it has the sources or is about to.
                let in_reach = |source| state.find(source).is_some() || state.entry_for(source).is_some();
                let must_fetch = sources.is_empty() || prefers_fetch || !sources.iter().all(in_reach);
                work.push((Work::Fetch(name.clone()), due.filter(|_| must_fetch)));
            }
        }
        work
    }

    fn work_on_part(&self, table: &MergeTree, replica: ReplicaId, part: &Part) -> Vec<(Work, Option<u64>)> {
        let (mut work, state, settings) = (Vec::new(), table.replica(replica), &table.schema.settings);
        let (name, can_merge) = (&part.name, state.allows(ast::Work::Merges));
        let healthy = !self.has_just_failed(table, replica, name);
        if let Some(first) = table.ledger(replica).pending(name).next().filter(|_| can_merge) {
            work.push((Work::Mutate(name.clone()), healthy.then_some(first.created + 1)));
        }
        if let Some((due, _)) = ttl::next_move(&table.schema, part).filter(|_| state.allows(ast::Work::Moves)) {
            work.push((Work::Move(name.clone()), Some(due)));
        }
        if let Some(expiry) =
            ttl::next_expiry(&table.schema, part).filter(|_| can_merge && state.allows(ast::Work::TtlMerges))
        {
            let rested = state
                .expired_at
                .get(&name.partition)
                .map(|at| at.saturating_add(settings.number("merge_with_ttl_timeout")));
            let some_rows = (!settings.flag("ttl_only_drop_parts")).then(|| expiry.at.max(rested.unwrap_or(0)));
            let due = some_rows.into_iter().chain(expiry.whole_part_at).min();
            let merges_run = settings.number("max_bytes_to_merge_at_max_space_in_pool") > 0;
            work.push((Work::Expire(name.clone()), due.filter(|_| healthy && merges_run)));
        }
        work
    }

    fn has_just_failed(&self, table: &MergeTree, replica: ReplicaId, part: &PartName) -> bool {
        table.replica(replica).failures.get(part).is_some_and(|failure| failure.statement == self.statements_run())
    }
}

impl Work {
    pub fn start_merge(parts: &[Arc<Part>]) -> Work {
        Work::StartMerge(parts.iter().map(|part| part.name.clone()).collect())
    }
}
