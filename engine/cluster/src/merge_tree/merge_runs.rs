//! Which parts may merge, and why the others may not.

use std::fmt;
use std::sync::Arc;

use storage::merge::selector::Candidate;
use storage::{Part, PartName};

use super::{MergeTree, Replica, ReplicaId};

#[derive(Clone, Debug, PartialEq)]
pub enum MergeRefusal {
    Stopped,
    NoParts,
    /// OPTIMIZE without FINAL leaves a lone part alone.
    OnePart(PartName),
    NotActive(PartName),
    /// A queued merge, mutation or drop has claimed it.
    Busy(PartName),
    OtherPartition(PartName, PartName),
    /// The part that lies between the chosen ones, here or on its way here.
    Between(PartName),
    /// The outdated, empty part that covers a dropped one, whose level the merged part would not exceed.
    OutdatedBetween(PartName),
    /// The first has mutations to go through that the second has not.
    PendingMutation(PartName, PartName),
    OtherProjections(PartName, PartName),
}

impl fmt::Display for MergeRefusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stopped => write!(f, "SYSTEM STOP MERGES is in force"),
            Self::NoParts => write!(f, "there are no parts to merge"),
            Self::OnePart(part) => write!(f, "{part} is the only part of its partition"),
            Self::NotActive(part) => write!(f, "{part} is not an active part on this replica"),
            Self::Busy(part) => write!(f, "{part} is already being merged, mutated or dropped"),
            Self::OtherPartition(left, right) => write!(f, "{left} and {right} are in different partitions"),
            Self::Between(part) => write!(f, "only neighbours merge, and {part} lies between them"),
            Self::OutdatedBetween(part) => {
                write!(f, "the dropped part {part} lies between them until it is removed from disk")
            }
            Self::PendingMutation(old, new) => write!(f, "{old} waits for a mutation that {new} does not need"),
            Self::OtherProjections(left, right) => write!(f, "{left} and {right} have different projections"),
        }
    }
}

impl MergeTree {
    fn check_neighbours(&self, replica: ReplicaId, left: &Part, right: &Part) -> Result<(), MergeRefusal> {
        let (Replica { queue, outdated, .. }, ledger) = (self.replica(replica), self.ledger(replica));
        let refuse = |refusal: fn(_, _) -> _| Err(refusal(left.name.clone(), right.name.clone()));
        if left.name.partition != right.name.partition {
            return refuse(MergeRefusal::OtherPartition);
        }
        if let Some(busy) = [left, right].into_iter().find(|part| !queue.leaves_free(&part.name)) {
            return Err(MergeRefusal::Busy(busy.name.clone()));
        }
        let gap = left.name.span().end..right.name.span().start;
        if gap.start < gap.end {
            if let Some((missing, _)) = queue.results_within(gap.clone()).next() {
                return Err(MergeRefusal::Between(missing.clone()));
            }
            // A plain table marks where it dropped a part with an empty, outdated one.
            let level = left.name.level.max(right.name.level);
            let is_cover = |part: &Part| part.rows() == 0 && part.name.level > level && !self.schema.replicated;
            if let Some(cover) = outdated.within(gap).find(|old| is_cover(&old.part)) {
                return Err(MergeRefusal::OutdatedBetween(cover.part.name.clone()));
            }
        }
        match ledger.pending(&left.name).count().cmp(&ledger.pending(&right.name).count()) {
            std::cmp::Ordering::Greater => refuse(MergeRefusal::PendingMutation),
            std::cmp::Ordering::Less => refuse(|left, right| MergeRefusal::PendingMutation(right, left)),
            _ if !left.projections.keys().eq(right.projections.keys()) => refuse(MergeRefusal::OtherProjections),
            _ => Ok(()),
        }
    }

    /// The longest runs of two or more parts within which any neighbours may merge.
    pub fn merge_runs(&self, replica: ReplicaId) -> Vec<&[Arc<Part>]> {
        self.merge_runs_among(replica, &self.replica(replica).active)
    }

    /// `parts` are all those of some partitions.
    pub(crate) fn merge_runs_among<'a>(&self, replica: ReplicaId, parts: &'a [Arc<Part>]) -> Vec<&'a [Arc<Part>]> {
        let runs = parts.chunk_by(|left, right| self.check_neighbours(replica, left, right).is_ok());
        runs.filter(|run| run.len() > 1 && self.replica(replica).allows(sql::ast::Work::Merges)).collect()
    }

    /// Runs of parts as the selector sees them.
    pub fn candidates(runs: &[&[Arc<Part>]]) -> Vec<Vec<Candidate>> {
        let candidate = |part: &Arc<Part>| Candidate { bytes: part.bytes_on_disk(), written_at: part.written_at };
        runs.iter().map(|run| run.iter().map(candidate).collect()).collect()
    }

    /// Whether exactly these parts, given in order, may merge now. One alone may be rewritten.
    pub fn check_merge(&self, replica: ReplicaId, names: &[PartName]) -> Result<(), MergeRefusal> {
        let state = self.replica(replica);
        if !state.allows(sql::ast::Work::Merges) {
            return Err(MergeRefusal::Stopped);
        }
        let find = |name: &PartName| state.find(name).ok_or_else(|| MergeRefusal::NotActive(name.clone()));
        for pair in names.iter().map(find).collect::<Result<Vec<_>, _>>()?.windows(2) {
            self.check_neighbours(replica, pair[0], pair[1])?;
            if let Some(between) = state.active.within(pair[0].name.clone()..pair[1].name.clone()).nth(1) {
                return Err(MergeRefusal::Between(between.name.clone()));
            }
        }
        match names {
            [] => Err(MergeRefusal::NoParts),
            [only] if !state.queue.leaves_free(only) => Err(MergeRefusal::Busy(only.clone())),
            _ => Ok(()),
        }
    }
}
