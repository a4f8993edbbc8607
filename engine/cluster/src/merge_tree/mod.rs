//! The state of one table of the MergeTree family, on all three replicas.

mod block_log;
mod ledger;
mod merge_runs;
mod queue;
mod replica;

use std::sync::Arc;

pub use block_log::{BlockId, BlockLog};
use data::Arrange;
pub use ledger::{Ledger, Mutation};
pub use merge_runs::MergeRefusal;
pub use queue::{Entry, Link, Queue, Task};
pub use replica::{Failure, Frozen, Outdated, Replica, ReplicaId};
use storage::{Part, PartName, Schema};

#[derive(Clone, Debug)]
pub struct MergeTree {
    pub schema: Arc<Schema>,
    replicas: [Replica; 3],
    /// One for a Replicated table; otherwise one for each replica.
    ledgers: Vec<Ledger>,
}

/// A mutation as one replica sees it.
pub struct MutationStatus<'a> {
    pub mutation: &'a Arc<Mutation>,
    /// Parts that it has yet to reach, including those that the replica has yet to get.
    pub parts_to_do: Vec<&'a PartName>,
    pub failure: Option<(&'a PartName, &'a Failure)>,
}

impl MergeTree {
    pub(crate) fn new(schema: Schema) -> Self {
        let ledgers = vec![Ledger::new(schema.replicated); if schema.replicated { 1 } else { 3 }];
        MergeTree { schema: schema.into(), replicas: Default::default(), ledgers }
    }

    pub fn replica(&self, replica: ReplicaId) -> &Replica {
        &self.replicas[replica.index()]
    }

    pub(crate) fn replica_mut(&mut self, replica: ReplicaId) -> &mut Replica {
        &mut self.replicas[replica.index()]
    }

    pub fn ledger(&self, replica: ReplicaId) -> &Ledger {
        &self.ledgers[replica.index() % self.ledgers.len()]
    }

    pub(crate) fn ledger_mut(&mut self, replica: ReplicaId) -> &mut Ledger {
        let position = replica.index() % self.ledgers.len();
        &mut self.ledgers[position]
    }

    /// The replicas that hold the same data as this one, itself first.
    pub fn group(&self, replica: ReplicaId) -> Vec<ReplicaId> {
        let peers = ReplicaId::ALL.into_iter().filter(|&peer| self.schema.replicated && peer != replica);
        [replica].into_iter().chain(peers).collect()
    }

    /// Appends to the shared log, from which each replica of the group queues the entry.
    pub(crate) fn log(&mut self, source: ReplicaId, task: Task, now: u64) -> Arc<Entry> {
        let entry = Arc::new(Entry { number: self.ledger_mut(source).next_entry(), created: now, source, task });
        for replica in self.group(source) {
            self.replica_mut(replica).enqueue(&entry);
        }
        entry
    }

    pub fn mutation_status<'a>(&'a self, replica: ReplicaId, mutation: &'a Arc<Mutation>) -> MutationStatus<'a> {
        let replica = self.replica(replica);
        let present = replica.active.iter().map(|part| &part.name);
        let coming = replica.queue.iter().filter(|_| self.schema.replicated).flat_map(|entry| entry.task.results());
        let mut parts_to_do: Vec<_> = present.chain(coming).filter(|name| mutation.applies_to(name)).collect();
        parts_to_do.arrange();
        let failure = replica.failures.iter().find(|(name, _)| parts_to_do.binary_search(name).is_ok());
        MutationStatus { mutation, parts_to_do, failure }
    }

    /// What `system.mutations` shows on that replica.
    pub fn mutations(&self, replica: ReplicaId) -> impl Iterator<Item = MutationStatus<'_>> {
        self.ledger(replica).mutations.iter().map(move |mutation| self.mutation_status(replica, mutation))
    }

    /// The empty parts that the next cleanup drops.
    pub(crate) fn removable_empty_parts(&self, replica: ReplicaId) -> Vec<&Arc<Part>> {
        let state = self.replica(replica);
        let is_removable =
            |part: &&Arc<Part>| state.queue.leaves_free(&part.name) && self.schema.settings.flag("remove_empty_parts");
        state.empty.iter().filter(is_removable).collect()
    }

    /// What a restart or ATTACH TABLE forgets.
    pub(crate) fn reload(&mut self) {
        for replica in ReplicaId::ALL {
            self.replica_mut(replica).stopped.clear();
            if !self.schema.replicated {
                self.replica_mut(replica).queue = Queue::default();
                let names = self.replica(replica).parts().map(|(part, _)| &part.name);
                let highest = names.map(|name| name.max_block.max(name.mutation)).max();
                self.ledger_mut(replica).restart_numbers_after(highest.unwrap_or(0));
            }
        }
    }
}
