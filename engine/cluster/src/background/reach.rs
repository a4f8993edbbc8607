//! Whether a replica can do a queue entry now, and where it would get the parts.

use std::sync::Arc;

use sql::ast;
use storage::{Part, PartName};

use crate::{Entry, Link, MergeTree, ReplicaId, Task, World};

impl World {
    /// Why the replica cannot do the entry from its own parts now.
    pub fn check_execute(&self, table: &MergeTree, replica: ReplicaId, entry: &Entry) -> Result<(), String> {
        let state = table.replica(replica);
        self.check_queue_runs(table, replica)?;
        match &entry.task {
            Task::Get(part) => Err(format!("{part} can only be fetched")),
            Task::Replace { links, .. } => {
                let mut earlier = state.queue.commands().take_while(|other| other.number < entry.number);
                if let Some(other) = earlier.next() {
                    return Err(format!("the entry for {} comes first", other.task.subject()));
                }
                let out_of_reach = |link: &&Link| {
                    self.link_source(table, replica, link).is_none()
                        && self.donor(table, replica, &link.part).is_none()
                        && !is_doomed(table, replica, entry, &link.part)
                };
                links
                    .iter()
                    .find(out_of_reach)
                    .map_or(Ok(()), |link| Err(format!("no running replica has {}", link.part)))
            }
            _ if !state.allows(ast::Work::Merges) => Err("SYSTEM STOP MERGES is in force".into()),
            task => match task.sources().iter().find(|source| state.find(source).is_none()) {
                Some(missing) => Err(format!("this replica does not have {missing} yet")),
                None => Ok(()),
            },
        }
    }

    /// The replica that the entry's part could be fetched from, or why there is none.
    pub fn check_fetch<'a>(
        &self,
        table: &'a MergeTree,
        replica: ReplicaId,
        entry: &Entry,
    ) -> Result<(ReplicaId, &'a Arc<Part>), String> {
        self.check_queue_runs(table, replica)?;
        let name = entry.task.subject();
        match entry.task {
            Task::Replace { .. } => Err("a partition command is executed, not fetched".into()),
            _ if !table.replica(replica).allows(ast::Work::Fetches) => Err("SYSTEM STOP FETCHES is in force".into()),
            _ => self.donor(table, replica, name).ok_or_else(|| format!("no running replica has {name}")),
        }
    }

    /// Why the entry can be neither executed nor fetched now, if so.
    pub fn postpone_reason(&self, table: &MergeTree, replica: ReplicaId, entry: &Entry) -> Option<String> {
        let (executing, fetching) =
            (self.check_execute(table, replica, entry).err()?, self.check_fetch(table, replica, entry).err()?);
        Some(if matches!(entry.task, Task::Get(_)) { fetching } else { executing })
    }

    fn check_queue_runs(&self, table: &MergeTree, replica: ReplicaId) -> Result<(), String> {
        if self.is_paused(replica) {
            Err("the replica is paused".into())
        } else if table.schema.replicated && !table.replica(replica).allows(ast::Work::ReplicationQueues) {
            Err("SYSTEM STOP REPLICATION QUEUES is in force".into())
        } else {
            Ok(())
        }
    }

    /// Like ClickHouse, takes the largest part that covers the one wanted.
    pub(super) fn donor<'a>(
        &self,
        table: &'a MergeTree,
        replica: ReplicaId,
        name: &PartName,
    ) -> Option<(ReplicaId, &'a Arc<Part>)> {
        let peers = table.group(replica).into_iter().skip(1).rev().filter(|&peer| !self.is_paused(peer));
        let offers = peers.filter_map(|peer| Some((peer, table.replica(peer).covering(name)?)));
        offers.max_by_key(|(_, part)| (part.name.level, part.name.mutation))
    }

    pub(super) fn link_source(&self, table: &MergeTree, replica: ReplicaId, link: &Link) -> Option<Arc<Part>> {
        match &link.table {
            Some(id) => self.tables.get(id)?.merge_tree()?.replica(replica).find(&link.source),
            None => table.replica(replica).detached.find(&link.source),
        }
        .cloned()
    }
}

/// Whether a later entry drops the part anyway.
fn is_doomed(table: &MergeTree, replica: ReplicaId, entry: &Entry, part: &PartName) -> bool {
    let mut later = table.replica(replica).queue.commands().filter(|other| other.number > entry.number);
    later.any(|other| matches!(&other.task, Task::Replace { range: Some(range), .. } if range.covers(part)))
}
