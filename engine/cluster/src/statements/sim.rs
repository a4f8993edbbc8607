//! `SIM` and `SYSTEM`: the statements that steer background work.

use data::{Arrange, Result, bail, error};
use query::TableId;
use sql::ast::{self, Sim, SimWork, System};
use storage::PartName;

use super::Run;
use crate::background::{Backlog, Merges};
use crate::catalog::table_name;
use crate::{Action, Initiator, ReplicaId, Work};

impl Run<'_> {
    pub(super) fn sim(&mut self, sim: &Sim) -> Result<()> {
        match sim {
            Sim::Wait { seconds } => return self.world.wait(*seconds, Merges::Start),
            Sim::Step => return self.world.step(),
            Sim::UseReplica(number) => self.world.connection.replica = replica(*number)?,
            Sim::Pause { replica: number, paused } => self.world.paused[replica(*number)?.index()] = *paused,
            Sim::LoseAck => self.world.connection.loses_ack = true,
            Sim::Work { table, work, replica: number } => {
                let replica = number.map_or(Ok(self.world.connection.replica), replica)?;
                let table =
                    self.world.merge_tree_named(&table_name(&self.world.storage_of(table)?), "background work")?;
                return self.by_hand(table, replica, work);
            }
            // The explain crate answers it; to the world it is a statement that changes nothing.
            Sim::Answers(_) => {}
        }
        Ok(())
    }

    fn by_hand(&mut self, table: TableId, replica: ReplicaId, work: &SimWork) -> Result<()> {
        let sorted = |names: &[String]| {
            let mut parts = names.iter().map(|name| part_name(name)).collect::<Result<Vec<_>>>()?;
            parts.arrange();
            parts.dedup();
            Ok(parts)
        };
        let mut perform = |work| self.world.perform(&Action { table: table.clone(), replica, work }, Initiator::Hand);
        match work {
            SimWork::Merge(names) => {
                let parts = sorted(names)?;
                perform(Work::StartMerge(parts.clone()))?;
                perform(Work::Execute(PartName::merged(&parts)))
            }
            SimWork::StartMerge(names) => perform(Work::StartMerge(sorted(names)?)),
            SimWork::Execute(name) => perform(Work::Execute(part_name(name)?)),
            SimWork::Fetch(name) => perform(Work::Fetch(part_name(name)?)),
            SimWork::Mutate(name) => perform(Work::Mutate(part_name(name)?)),
            SimWork::Move(name) => perform(Work::Move(part_name(name)?)),
            SimWork::Expire(name) => perform(Work::Expire(part_name(name)?)),
            SimWork::Trim => perform(Work::Trim),
            SimWork::Cleanup => perform(Work::Cleanup),
        }
    }

    pub(super) fn system(&mut self, system: &System) -> Result<()> {
        match system {
            System::Switch { work, on, table } => self.switch(*work, *on, table.as_ref()),
            System::SyncReplica(name) => {
                let (id, replica) = (self.world.storage_of(name)?, self.world.connection.replica);
                if !self.world.tables[&id].merge_tree().is_some_and(|table| table.schema.replicated) {
                    return Err(error!(BAD_ARGUMENTS, "Table {id} is not replicated").at(name.span));
                }
                self.wait_for_queues(&id, &[replica])
            }
            System::NoEffect => Ok(()),
        }
    }

    /// As in ClickHouse, it holds on this replica only, for the tables that exist now, and a missing table is no error.
    fn switch(&mut self, work: ast::Work, on: bool, table: Option<&ast::TableName>) -> Result<()> {
        let replica = self.world.connection.replica;
        let mut tables: Vec<TableId> = match table {
            Some(name) => self.world.storage_of(name).into_iter().collect(),
            None => self.world.tables.keys().cloned().collect(),
        };
        tables.retain(|id| self.world.tables[id].merge_tree().is_some());
        for id in tables {
            let table = self.world.merge_tree_mut(&id);
            let cancels_merges = !on && work == ast::Work::Merges && !table.schema.replicated;
            let state = table.replica_mut(replica);
            state.stopped.retain(|stopped| *stopped != work);
            state.stopped.extend((!on).then_some(work));
            if cancels_merges {
                state.queue = Default::default();
            }
        }
        Ok(())
    }

    /// Returns once those replicas' queues are empty.
    pub(super) fn wait_for_queues(&mut self, id: &TableId, replicas: &[ReplicaId]) -> Result<()> {
        self.world.catch_up(id, replicas, Backlog::Queue)?;
        let table = self.world.merge_tree(id);
        let stuck = replicas.iter().find_map(|&replica| Some((replica, table.replica(replica).queue.first()?)));
        let Some((replica, entry)) = stuck else { return Ok(()) };
        let reason = self.world.postpone_reason(table, replica, entry);
        let reason = format!(
            "replica {} cannot make {}: {}",
            replica.number(),
            entry.task.subject(),
            reason.as_deref().unwrap_or("it fails")
        );
        Err(self.waits_for_ever(&reason))
    }

    /// The replicas that a setting such as `mutations_sync` waits for: none, this one, or all.
    pub(super) fn awaited(&self, id: &TableId, setting: &str) -> Vec<ReplicaId> {
        let mut replicas = self.world.merge_tree(id).group(self.world.connection.replica);
        match self.context.settings.number(setting) {
            0 => replicas.clear(),
            1 => replicas.truncate(1),
            _ => {}
        }
        replicas
    }
}

fn replica(number: u8) -> Result<ReplicaId> {
    ReplicaId::new(number).ok_or_else(|| error!(SIM_REFUSED, "There are replicas 1, 2 and 3, but no replica {number}"))
}

pub(super) fn part_name(name: &str) -> Result<PartName> {
    match PartName::parse(name) {
        Some(name) => Ok(name),
        None => bail!(BAD_DATA_PART_NAME, "Unexpected part name: {name}. A part is named like all_1_1_0"),
    }
}
