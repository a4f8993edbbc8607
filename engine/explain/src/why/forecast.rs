//! When the server, left alone, would merge some parts.

use cluster::{Work, World};
use sql::ast;
use storage::PartName;
use words::{code, listed};

use super::{Explanation, Fix, Inquiry, terms};
use crate::answers::{rows_touched, step};

/// How much work a forecast may do in its copy of the world.
const MOST_STEPS: usize = 100;
const MOST_ROWS: usize = 200_000;

pub(super) enum Forecast {
    At(u64),
    Never,
    Unknown,
}

impl Inquiry<'_> {
    /// When the replica would first have an active part that passes the test.
    pub(super) fn forecast(&self, is_done: &dyn Fn(&PartName) -> bool) -> Forecast {
        let has_happened = |world: &World| {
            let table = world.table(self.id).ok().and_then(|table| table.merge_tree());
            table.is_some_and(|table| table.replica(self.replica).active.iter().any(|part| is_done(&part.name)))
        };

        let (mut world, mut rows) = (self.world.clone(), 0);
        for _ in 0..MOST_STEPS {
            let Some((_, actions)) = world.next_work() else { return Forecast::Never };
            rows += rows_touched(&world, &actions[0]);
            if rows > MOST_ROWS || step(&mut world).result.is_err() {
                break;
            }
            if has_happened(&world) {
                return Forecast::At(world.now());
            }
        }
        self.selector_forecast(is_done)
    }

    /// Looks one merge ahead, which takes no work on rows.
    fn selector_forecast(&self, is_done: &dyn Fn(&PartName) -> bool) -> Forecast {
        let group = self.table.group(self.replica);
        let is_settled = self.schema().ttls.is_empty()
            && group.iter().all(|&replica| self.table.replica(replica).queue.is_empty())
            && self.table.mutations(self.replica).all(|status| status.parts_to_do.is_empty());
        match group.iter().find_map(|&replica| self.world.next_merge(self.id, replica)) {
            _ if !is_settled || self.world.is_paused(self.replica) => Forecast::Unknown,
            None => Forecast::Never,
            Some((due, Work::StartMerge(parts))) if is_done(&PartName::merged(&parts)) => {
                Forecast::At(due + self.state().seconds_to_rewrite(&parts))
            }
            Some(_) => Forecast::Unknown,
        }
    }

    /// Says when the server would merge `them`, and offers to wait for it.
    pub(super) fn tell_forecast(&self, why: &mut Explanation, forecast: &Forecast, them: &str) -> String {
        match (forecast, self.world.next_merge(self.id, self.replica)) {
            (Forecast::At(due), _) => {
                why.fixes.push(self.wait_until("Wait for the merge", *due));
                format!("If nothing more is inserted, the server will merge {them} {}.", terms::when(self.world, *due))
            }
            (Forecast::Never, _) => format!("If nothing more is inserted, the server will never merge {them}."),
            (Forecast::Unknown, Some((due, Work::StartMerge(parts)))) => format!(
                "The server's next merge is of {}, {}; there is too much work ahead to say when it would merge {them}.",
                listed(parts.iter().map(code)),
                terms::when(self.world, due)
            ),
            (Forecast::Unknown, _) => {
                format!("There is too much work ahead to say when the server would merge {them}.")
            }
        }
    }

    /// What keeps the replica from merging anything, and the statement that lifts it.
    pub(super) fn standstill(&self) -> Option<(String, Fix)> {
        let number = self.replica.number();
        if self.world.is_paused(self.replica) {
            Some((format!("replica {number} is paused"), Fix::new("Resume it", format!("SIM RESUME REPLICA {number}"))))
        } else if !self.state().allows(ast::Work::Merges) {
            let fix = self.here("Start merges", format!("SYSTEM START MERGES {}", self.id));
            Some((cluster::MergeRefusal::Stopped.to_string(), fix))
        } else {
            None
        }
    }

    /// The button for a piece of work, if the replica could do it now.
    pub(super) fn if_possible(&self, label: &str, work: Work) -> Option<Fix> {
        let is_it = |action: &cluster::Action| {
            action.table == *self.id && action.replica == self.replica && action.work == work
        };
        self.world.timed_actions().iter().any(|(action, _)| is_it(action)).then(|| self.by_hand(label, work.clone()))
    }
}
