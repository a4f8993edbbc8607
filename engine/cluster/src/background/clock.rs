//! The server left to itself: the clock jumps from one due piece of work to the next.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::sync::Arc;

use data::{Arrange, Result, not_modelled};
use query::TableId;
use storage::Part;
use storage::merge::selector::Selector;

use super::{Action, Site, Timed, Work};
use crate::{Initiator, MergeTree, ReplicaId, World};

/// The end of DateTime, in 2106.
const END_OF_TIME: u64 = u32::MAX as u64;

/// Whether the server starts merges of its own while the clock moves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merges {
    Start,
    Hold,
}

/// What a waiting statement has the replicas work through.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Backlog {
    Queue,
    QueueAndMutations,
}

/// A partition of a table. Without one, the table's queues and cleanup.
type Spot = (TableId, Option<Arc<str>>);

/// When each spot next has work, so that a long wait looks only where something happens. A stale alarm costs a look.
type Alarms = BinaryHeap<Reverse<(u64, Spot)>>;

impl Site<'_> {
    /// The runs of these parts that the selector is offered.
    fn offered(self, parts: &[Arc<Part>]) -> Vec<&[Arc<Part>]> {
        let mut runs = self.table.merge_runs_among(self.replica, parts);
        runs.retain(|run| !run.iter().any(|part| self.has_just_failed(&part.name)));
        runs
    }

    /// The selector's first choice by `until`, then what it would go on to choose within the same second.
    fn next_merges(self, parts: &[Arc<Part>], until: u64, most: usize) -> Timed {
        let runs = self.offered(parts);
        if runs.is_empty() {
            return Timed::new();
        }
        let (candidates, selector) = (MergeTree::candidates(&runs), Selector::new(&self.table.schema.settings));
        let Some((due, (best, parts))) = selector.next_selection(&candidates, self.world.now, until) else {
            return Timed::new();
        };
        let mut unclaimed =
            Vec::from_iter((0..runs.len()).rev().filter(|&run| run != best).map(|run| (run, 0..runs[run].len())));
        unclaimed.extend([(best, 0..parts.start), (best, parts.end..runs[best].len())]);
        let mut merges = vec![(Work::start_merge(&runs[best][parts]), Some(due))];
        while let Some((run, rest)) = unclaimed.pop().filter(|_| merges.len() < most) {
            if rest.len() > 1
                && let Some((_, parts)) = selector.select(&[candidates[run][rest.clone()].to_vec()], due)
            {
                let parts = rest.start + parts.start..rest.start + parts.end;
                unclaimed.extend([(run, rest.start..parts.start), (run, parts.end..rest.end)]);
                merges.push((Work::start_merge(&runs[run][parts]), Some(due)));
            }
        }
        merges
    }

    /// For the table, and for the partitions of these parts.
    fn set_alarms(self, parts: &[Arc<Part>], merges: Merges, until: u64, alarms: &mut Alarms) {
        let mut set = |work: &mut Timed, part: Option<&Arc<Part>>| {
            let due = work.drain(..).filter(|(work, _)| merges.allows(work)).filter_map(|(_, due)| due).min();
            if let Some(due) = due.filter(|&due| due <= until) {
                alarms.push(Reverse((due, (self.id.clone(), part.map(|part| part.name.partition.clone())))));
            }
        };
        let mut work = self.timed_work(&[]);
        set(&mut work, None);
        for partition in parts.chunk_by(|left, right| left.name.partition == right.name.partition) {
            partition.iter().for_each(|part| self.add_work_on(part, &mut work));
            set(&mut work, partition.first());
        }
        let runs = if merges == Merges::Start { self.offered(parts) } else { Vec::new() };
        let selector = LazyCell::new(|| Selector::new(&self.table.schema.settings));
        for run in runs {
            let selection = selector.next_selection(&MergeTree::candidates(&[run]), self.world.now, until);
            work.extend(selection.map(|(due, (_, parts))| (Work::start_merge(&run[parts]), Some(due))));
            set(&mut work, run.first());
        }
    }
}

impl Merges {
    fn allows(self, work: &Work) -> bool {
        self == Merges::Start || !matches!(work, Work::Expire(_))
    }
}

/// A site, and those of its parts that are worth a look.
type Watched<'a> = (Site<'a>, Vec<Arc<Part>>);

impl World {
    /// When the server would next do something, and what.
    pub fn next_work(&self) -> Option<(u64, Vec<Action>)> {
        self.next_due(&self.watch_all(), Merges::Start, u64::MAX)
    }

    /// The merge that the selector will choose on that replica if nothing else changes, and when.
    pub fn next_merge(&self, id: &TableId, replica: ReplicaId) -> Option<(u64, Work)> {
        let site = Site { world: self, id, table: self.tables.get(id)?.merge_tree()?, replica };
        let (work, due) = site.next_merges(&site.state().active, u64::MAX, 1).pop()?;
        Some((due?, work))
    }

    fn watch_all(&self) -> Vec<Watched<'_>> {
        self.sites().into_iter().map(|site| (site, site.state().active.to_vec())).collect()
    }

    fn watch<'a>(&'a self, spots: &'a mut Vec<Spot>) -> Vec<Watched<'a>> {
        spots.arrange();
        spots.dedup();
        let mut watched = Vec::new();
        for spots in spots.chunk_by(|left, right| left.0 == right.0) {
            for site in self.sites_of(&spots[0].0, &ReplicaId::ALL) {
                let partitions = spots.iter().filter_map(|(_, partition)| partition.as_ref());
                watched.push((site, partitions.flat_map(|id| site.state().partition(id)).cloned().collect()));
            }
        }
        watched
    }

    /// The earliest work, merges first.
    fn next_due(&self, watched: &[Watched], merges: Merges, until: u64) -> Option<(u64, Vec<Action>)> {
        let (mut first, mut actions) = (until, Vec::new());
        let mut offer = |site: Site, work: Timed| {
            for (work, due) in work.into_iter().filter(|(work, _)| merges.allows(work)) {
                let Some(due) = due.map(|due| due.max(self.now)).filter(|&due| due <= first) else { continue };
                if due < first {
                    actions.clear();
                }
                first = due;
                actions.push(site.action(work));
            }
        };
        for (site, parts) in watched.iter().filter(|_| merges == Merges::Start) {
            offer(*site, site.next_merges(parts, until, usize::MAX));
        }
        watched.iter().for_each(|(site, parts)| offer(*site, site.timed_work(parts)));
        (!actions.is_empty()).then_some((first, actions))
    }

    pub(crate) fn wait(&mut self, seconds: u64, merges: Merges) -> Result<()> {
        let until = self.now.saturating_add(seconds);
        if until > END_OF_TIME {
            return Err(not_modelled!("a clock past 2106-02-07, where DateTime ends"));
        }
        let mut alarms = Alarms::new();
        self.watch_all().iter().for_each(|(site, parts)| site.set_alarms(parts, merges, until, &mut alarms));
        // A partition command may be waiting for the parts of another table.
        let mut watchful = Vec::new();
        for site in self.sites().into_iter().filter(|site| site.state().queue.commands().next().is_some()) {
            watchful.push((site.id.clone(), None));
        }
        while let Some(Reverse((due, _))) = alarms.peek() {
            self.now = self.now.max(*due);
            let mut spots = watchful.clone();
            while let Some(alarm) = alarms.peek_mut().filter(|alarm| alarm.0.0 <= self.now) {
                spots.push(PeekMut::pop(alarm).0.1);
            }
            let first_event = self.journal.len();
            if let Some((_, actions)) = self.next_due(&self.watch(&mut spots), merges, self.now) {
                self.perform_all(&actions, Initiator::Server)?;
            }
            for event in (first_event..self.journal.len()).map(|position| &self.journal[position]) {
                let freed = event.change.parts_settled().into_iter();
                spots.extend(freed.map(|name| (event.table.clone(), Some(name.partition.clone()))));
            }
            self.watch(&mut spots).iter().for_each(|(site, parts)| site.set_alarms(parts, merges, until, &mut alarms));
        }
        self.now = until;
        Ok(())
    }

    /// Moves the clock to the next piece of work, and does that alone.
    pub(crate) fn step(&mut self) -> Result<()> {
        match self.next_work().filter(|(due, _)| *due <= END_OF_TIME) {
            Some((due, actions)) => {
                self.now = due;
                self.perform(&actions[0], Initiator::Server)
            }
            None => data::bail!(SIM_REFUSED, "The server has nothing left to do, however long it waits"),
        }
    }

    /// For a statement that waits: those replicas work through their queues and pending mutations, as far as
    /// they can, while the clock stands.
    pub(crate) fn catch_up(&mut self, id: &TableId, replicas: &[ReplicaId], backlog: Backlog) -> Result<()> {
        loop {
            let mut actions = Vec::new();
            for site in self.sites_of(id, replicas) {
                let mut work = site.queued_work();
                if backlog == Backlog::QueueAndMutations {
                    site.state().active.iter().for_each(|part| site.add_work_on(part, &mut work));
                }
                work.retain(|(work, due)| due.is_some() && !matches!(work, Work::Move(_) | Work::Expire(_)));
                actions.extend(work.into_iter().map(|(work, _)| site.action(work)));
            }
            if actions.is_empty() {
                return Ok(());
            }
            self.perform_all(&actions, Initiator::Statement)?;
        }
    }

    /// The first was enabled when listed, so it must succeed; it may take away the others' parts.
    fn perform_all(&mut self, actions: &[Action], by: Initiator) -> Result<()> {
        self.perform(&actions[0], by)?;
        actions[1..].iter().try_for_each(|action| match self.perform(action, by) {
            Err(error) if error.code == data::Code::SIM_REFUSED => Ok(()),
            done => done,
        })
    }
}
