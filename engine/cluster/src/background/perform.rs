//! Doing one action, or saying why it cannot be done.

use std::sync::Arc;

use data::{Result, bail, error};
use query::TableId;
use sql::ast;
use storage::merge::MergeOptions;
use storage::part::ttl;
use storage::{Disk, Part, PartName};

use super::{Action, Work};
use crate::{Change, Initiator, MergeRefusal, ReplicaId, Task, World};

impl World {
    /// A refusal is `SIM_REFUSED`, and changes nothing. Work that fails on the data is an event, not an error.
    pub fn perform(&mut self, action: &Action, by: Initiator) -> Result<()> {
        let Action { table: id, replica, work } = action;
        let replica = *replica;
        if self.is_paused(replica) {
            bail!(SIM_REFUSED, "Replica {} is paused", replica.number());
        }
        match work {
            Work::StartMerge(parts) => {
                let started = self.start_merge(id, replica, parts, MergeOptions::default(), by);
                started.map(drop).map_err(|refusal| error!(SIM_REFUSED, "Cannot merge: {refusal}"))
            }
            Work::Execute(name) => self.execute_entry(id, replica, name),
            Work::Fetch(name) => self.fetch_entry(id, replica, name),
            Work::Mutate(name) => self.mutate(id, replica, name),
            Work::Move(name) => {
                let part = self.free_part(id, replica, name)?;
                match ttl::next_move(&self.merge_tree(id).schema, &part) {
                    Some((due, disk)) if due <= self.now => self.move_part(id, replica, &part, disk),
                    _ => bail!(SIM_REFUSED, "No TTL has made {name} due on another disk"),
                }
                Ok(())
            }
            Work::Expire(name) => self.expire(id, replica, name, by),
            Work::Trim => {
                self.trim(id, replica);
                Ok(())
            }
            Work::Cleanup => {
                self.remove_outdated(id, replica, if by == Initiator::Hand { u64::MAX } else { self.now });
                self.drop_empty_parts(id, replica)
            }
        }
    }

    /// Gives the name of the part to come.
    pub(crate) fn start_merge(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        sources: &[PartName],
        mut options: MergeOptions,
        by: Initiator,
    ) -> Result<PartName, MergeRefusal> {
        self.merge_tree(id).check_merge(replica, sources)?;
        options.expire = self.merge_tree(id).replica(replica).allows(ast::Work::TtlMerges);
        let (now, sources, result) = (self.now, sources.to_vec(), PartName::merged(sources));
        let task = Task::Merge { sources: sources.clone(), result: result.clone(), options };
        self.merge_tree_mut(id).log(replica, task, now);
        self.record(id, replica, Change::MergeStarted { sources, result: result.clone(), by });
        Ok(result)
    }

    fn mutate(&mut self, id: &TableId, replica: ReplicaId, name: &PartName) -> Result<()> {
        let (now, table) = (self.now, self.merge_tree(id));
        let queued =
            table.replica(replica).queue.rewriting(name).find(|entry| matches!(entry.task, Task::Mutate { .. }));
        if let Some(entry) = queued {
            return self.execute_entry(id, replica, &entry.task.subject().clone());
        }
        let source = self.free_part(id, replica, name)?;
        if !table.replica(replica).allows(ast::Work::Merges) {
            bail!(SIM_REFUSED, "Cannot mutate {name}: {}", MergeRefusal::Stopped);
        }
        let Some(version) =
            table.ledger(replica).pending(name).next_back().and_then(|last| last.version_in(&name.partition))
        else {
            bail!(SIM_REFUSED, "No mutation is pending for {name}");
        };
        let result = PartName { mutation: version, ..name.clone() };
        if table.schema.replicated {
            self.merge_tree_mut(id).log(replica, Task::Mutate { source: name.clone(), result: result.clone() }, now);
        }
        self.execute_mutation(id, replica, &source, result)
    }

    fn expire(&mut self, id: &TableId, replica: ReplicaId, name: &PartName, by: Initiator) -> Result<()> {
        let (now, part) = (self.now, self.free_part(id, replica, name)?);
        if ttl::next_expiry(&self.merge_tree(id).schema, &part).is_none_or(|expiry| expiry.at > now) {
            bail!(SIM_REFUSED, "Nothing in {name} has expired");
        }
        self.perform(&Action { table: id.clone(), replica, work: Work::StartMerge(vec![name.clone()]) }, by)?;
        self.merge_tree_mut(id).replica_mut(replica).expired_at.insert_mut(name.partition.clone(), now);
        self.execute_entry(id, replica, &PartName::merged(std::slice::from_ref(name)))
    }

    /// A move keeps the part's name and is the replica's own affair.
    pub(crate) fn move_part(&mut self, id: &TableId, replica: ReplicaId, part: &Arc<Part>, disk: Disk) {
        let moved = Arc::new(part.copied_to(disk, &mut self.file_ids));
        self.merge_tree_mut(id).replica_mut(replica).put(moved.clone());
        self.record(id, replica, Change::Moved { part: (&moved).into(), from: part.disk });
    }

    pub(crate) fn trim(&mut self, id: &TableId, replica: ReplicaId) {
        let table = self.merge_tree_mut(id);
        let schema = table.schema.clone();
        let trimmed = table.ledger_mut(replica).trim(&schema.settings);
        if !trimmed.is_empty() {
            self.record(id, replica, Change::Trimmed(trimmed));
        }
    }

    pub(crate) fn remove_outdated(&mut self, id: &TableId, replica: ReplicaId, due_by: u64) {
        let removed = self.merge_tree_mut(id).replica_mut(replica).remove_outdated(due_by);
        if !removed.is_empty() {
            self.record(id, replica, Change::Removed(removed));
        }
    }

    pub(crate) fn drop_empty_parts(&mut self, id: &TableId, replica: ReplicaId) -> Result<()> {
        let empty = self.merge_tree(id).removable_empty_parts(replica).into_iter();
        for name in empty.map(|part| part.name.clone()).collect::<Vec<_>>() {
            self.merge_tree_mut(id).ledger_mut(replica).block_ids.forget_within(&name);
            self.replace_range(id, replica, Some(name), false, Vec::new())?;
        }
        Ok(())
    }

    fn free_part(&self, id: &TableId, replica: ReplicaId, name: &PartName) -> Result<Arc<Part>> {
        let table = self.merge_tree(id);
        let refusal = match table.replica(replica).find(name) {
            Some(part) if table.replica(replica).queue.leaves_free(name) => return Ok(part.clone()),
            Some(_) => MergeRefusal::Busy(name.clone()),
            None => MergeRefusal::NotActive(name.clone()),
        };
        bail!(SIM_REFUSED, "{refusal}")
    }
}
