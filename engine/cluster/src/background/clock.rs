//! The server left to itself: the clock jumps from one due piece of work to the next.

use data::{Result, not_modelled};
use query::TableId;
use storage::merge::selector;

use super::{Action, Work};
use crate::{Initiator, MergeTree, ReplicaId, World};

/// The end of DateTime, in 2106.
const END_OF_TIME: u64 = u32::MAX as u64;

/// Whether the server starts merges of its own while the clock moves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Merges {
    Start,
    Hold,
}

impl World {
    /// When the server would next do something, and what.
    pub fn next_work(&self) -> Option<(u64, Vec<Action>)> {
        self.next_due(Merges::Start)
    }

    fn next_due(&self, merges: Merges) -> Option<(u64, Vec<Action>)> {
        let timed = self.timed_actions().into_iter().filter_map(|(action, due)| Some((due?.max(self.now), action)));
        let selected = self.sites().filter(|_| merges == Merges::Start).flat_map(|(id, table, replica)| {
            let merges = self.next_merges(table, replica, usize::MAX).into_iter();
            merges.map(move |(due, work)| (due, Action { table: id.clone(), replica, work }))
        });
        let held = |action: &Action| merges == Merges::Hold && matches!(action.work, Work::Expire(_));
        let all: Vec<_> = selected.chain(timed).filter(|(_, action)| !held(action)).collect();
        let first = all.iter().map(|(due, _)| *due).min()?;
        Some((first, all.into_iter().filter(|(due, _)| *due == first).map(|(_, action)| action).collect()))
    }

    /// The merge that the selector will choose on that replica if nothing else changes, and when.
    pub fn next_merge(&self, table: &MergeTree, replica: ReplicaId) -> Option<(u64, Work)> {
        self.next_merges(table, replica, 1).pop()
    }

    /// The selector's first choice, then what it would go on to choose within the same second.
    fn next_merges(&self, table: &MergeTree, replica: ReplicaId, most: usize) -> Vec<(u64, Work)> {
        let runs = table.merge_runs(replica);
        let failed = |run: &[std::sync::Arc<storage::Part>]| {
            run.iter().any(|part| self.has_just_failed(table, replica, &part.name))
        };
        let runs: Vec<_> = runs.into_iter().filter(|run| !failed(run)).collect();
        let (candidates, settings) = (MergeTree::candidates(&runs), &table.schema.settings);
        let Some((due, (best, parts))) = selector::next_selection(&candidates, self.now, settings) else {
            return Vec::new();
        };
        let mut unclaimed =
            Vec::from_iter((0..runs.len()).rev().filter(|&run| run != best).map(|run| (run, 0..runs[run].len())));
        unclaimed.extend([(best, 0..parts.start), (best, parts.end..runs[best].len())]);
        let mut merges = vec![(due, Work::start_merge(&runs[best][parts]))];
        while let Some((run, rest)) = unclaimed.pop().filter(|_| merges.len() < most) {
            if rest.len() > 1
                && let Some((_, parts)) = selector::select(&[candidates[run][rest.clone()].to_vec()], due, settings)
            {
                let parts = rest.start + parts.start..rest.start + parts.end;
                unclaimed.extend([(run, rest.start..parts.start), (run, parts.end..rest.end)]);
                merges.push((due, Work::start_merge(&runs[run][parts])));
            }
        }
        merges
    }

    pub(crate) fn wait(&mut self, seconds: u64, merges: Merges) -> Result<()> {
        let until = self.now.saturating_add(seconds);
        if until > END_OF_TIME {
            return Err(not_modelled!("a clock past 2106-02-07, where DateTime ends"));
        }
        while let Some((due, actions)) = self.next_due(merges).filter(|(due, _)| *due <= until) {
            self.now = due;
            self.perform_all(&actions, Initiator::Server)?;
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
    pub(crate) fn catch_up(&mut self, id: &TableId, replicas: &[ReplicaId], wanted: fn(&Work) -> bool) -> Result<()> {
        loop {
            let running = replicas.iter().filter(|&&replica| !self.is_paused(replica));
            let timed = running.flat_map(|&replica| self.timed_actions_at((id, self.merge_tree(id), replica)));
            let actions: Vec<_> =
                timed.filter(|(action, due)| due.is_some() && wanted(&action.work)).map(|(action, _)| action).collect();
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

impl Work {
    pub(crate) fn is_queued(&self) -> bool {
        matches!(self, Work::Execute(_) | Work::Fetch(_))
    }

    pub(crate) fn is_queued_or_mutation(&self) -> bool {
        self.is_queued() || matches!(self, Work::Mutate(_))
    }
}
