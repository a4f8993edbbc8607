//! The partition commands. None of them reads a row: they rename, link or copy whole parts.

use std::sync::Arc;

use data::{Result, bail, error, not_modelled};
use query::TableId;
use sql::ast::{Destination, Partition, PartitionCommand, TableName};
use storage::merge::empty_cover;
use storage::{MergeRule, Part, PartName};

use super::Run;
use super::sim::part_name;
use crate::background::Backlog;
use crate::{Frozen, Link, Outdated, Shelf};

/// The level of a name that stands for a whole range of blocks, and so covers any part within it.
const RANGE_LEVEL: u32 = 999_999_999;

/// What `PARTITION …` or `PART …` picks out.
enum Scope {
    All,
    Partition(Arc<str>),
    Part(PartName),
}

impl Scope {
    fn select<T: Clone>(&self, parts: &Shelf<PartName, T>) -> Vec<T> {
        match self {
            Scope::All => parts.to_vec(),
            Scope::Partition(id) => parts.within(PartName::partition(id)).cloned().collect(),
            Scope::Part(name) => parts.find(name).into_iter().cloned().collect(),
        }
    }
}

impl Run<'_> {
    pub(super) fn partition_command(
        &mut self,
        id: &TableId,
        partition: &Partition,
        command: &PartitionCommand,
    ) -> Result<()> {
        let (replica, table) = (self.world.connection.replica, self.world.merge_tree(id));
        let scope = match partition {
            Partition::All => Scope::All,
            Partition::Part(name) => Scope::Part(part_name(name)?),
            _ => Scope::Partition(table.schema.partition_id(partition, &self.context)?.into()),
        };
        if table.schema.replicated {
            self.world.catch_up(id, &[replica], Backlog::Queue)?;
        }
        match command {
            PartitionCommand::Drop => self.drop_parts(id, &scope, false)?,
            PartitionCommand::Detach => self.drop_parts(id, &scope, true)?,
            PartitionCommand::Attach => self.attach_detached(id, &scope)?,
            PartitionCommand::DropDetached => self.drop_detached(id, &scope)?,
            PartitionCommand::AttachFrom(source) => self.link_parts(&self.other_table(source)?, id, &scope, false)?,
            PartitionCommand::ReplaceFrom(source) => self.link_parts(&self.other_table(source)?, id, &scope, true)?,
            PartitionCommand::MoveToTable(target) => self.move_to_table(id, &self.other_table(target)?, &scope)?,
            PartitionCommand::MoveTo(destination) => self.move_to_disk(id, &scope, destination)?,
            PartitionCommand::Freeze(backup) => {
                let state = self.world.merge_tree_mut(id).replica_mut(replica);
                for part in scope.select(&state.active) {
                    let mut backups = state.frozen.find(&part.name).map_or_else(Vec::new, |old| old.backups.clone());
                    backups.push(backup.clone().unwrap_or_default());
                    state.frozen.insert(part.name.clone(), Frozen { part, backups });
                }
            }
            PartitionCommand::Unfreeze(backup) => {
                let state = self.world.merge_tree_mut(id).replica_mut(replica);
                for mut frozen in scope.select(&state.frozen) {
                    frozen.backups.retain(|name| name != backup);
                    state.frozen.insert(frozen.part.name.clone(), frozen);
                }
            }
        }
        let others = self.awaited(id, "alter_sync").into_iter().skip(1).collect::<Vec<_>>();
        self.wait_for_queues(id, &others)
    }

    fn other_table(&self, name: &TableName) -> Result<TableId> {
        self.world.merge_tree_named(name, "partitions")
    }

    fn active(&self, id: &TableId, scope: &Scope) -> Vec<Arc<Part>> {
        scope.select(&self.world.merge_tree(id).replica(self.world.connection.replica).active)
    }

    fn named_part(&self, id: &TableId, scope: &Scope) -> Result<()> {
        match scope {
            Scope::Part(name) if self.active(id, scope).is_empty() => {
                bail!(NO_SUCH_DATA_PART, "Table {id} has no active part {name}")
            }
            _ => Ok(()),
        }
    }

    fn drop_parts(&mut self, id: &TableId, scope: &Scope, detach: bool) -> Result<()> {
        self.named_part(id, scope)?;
        let (replica, table) = (self.world.connection.replica, self.world.merge_tree(id));
        let is_namesake = |part: &Arc<Part>| table.replica(replica).detached.find(&part.name).is_some();
        if detach && self.active(id, scope).iter().any(is_namesake) {
            return Err(not_modelled!("detaching a part when one of the same name is detached already"));
        }
        if table.schema.replicated {
            let ranges = match scope {
                Scope::Part(name) if !table.replica(replica).queue.leaves_free(name) => {
                    bail!(PART_IS_TEMPORARILY_LOCKED, "Part {name} is being merged or mutated")
                }
                Scope::Part(name) => vec![name.clone()],
                Scope::Partition(partition) => vec![self.range_so_far(id, partition)],
                Scope::All => table
                    .ledger(replica)
                    .partitions()
                    .iter()
                    .map(|partition| self.range_so_far(id, partition))
                    .collect(),
            };
            return ranges
                .into_iter()
                .try_for_each(|range| self.world.replace_range(id, replica, Some(range), detach, Vec::new()));
        }
        // A plain table covers each part with an empty one, which is itself outdated from the start.
        for part in self.active(id, scope) {
            self.cancel_merges_of(id, &part.name);
            // Unlike REPLACE and MOVE, this lets the same rows be inserted again.
            self.world.merge_tree_mut(id).ledger_mut(replica).block_ids.forget_within(&part.name);
            self.world.replace_range(id, replica, Some(part.name.clone()), detach, Vec::new())?;
            let schema = self.world.merge_tree(id).schema.clone();
            let cover = empty_cover(&schema, &part, &mut self.world.file_ids, &self.context)?;
            let (now, table) = (self.world.now, self.world.merge_tree_mut(id));
            let remove_at = now.saturating_add(table.schema.settings.number("old_parts_lifetime"));
            table.replica_mut(replica).outdate(Outdated { part: cover.into(), since: now, remove_at });
        }
        self.world.remove_outdated(id, replica, self.world.now);
        self.world.drop_empty_parts(id, replica)
    }

    fn cancel_merges_of(&mut self, id: &TableId, part: &PartName) {
        let replica = self.world.connection.replica;
        self.world.merge_tree_mut(id).replica_mut(replica).cancel_rewrites_of(part);
    }

    /// Every block of the partition until now. Marking the end uses up a block number.
    fn range_so_far(&mut self, id: &TableId, partition: &Arc<str>) -> PartName {
        let replica = self.world.connection.replica;
        let max_block = self.world.merge_tree_mut(id).ledger_mut(replica).next_block(partition);
        PartName {
            partition: partition.clone(),
            min_block: 0,
            max_block,
            level: RANGE_LEVEL,
            mutation: u64::from(RANGE_LEVEL),
        }
    }

    fn attach_detached(&mut self, id: &TableId, scope: &Scope) -> Result<()> {
        let replica = self.world.connection.replica;
        let parts = scope.select(&self.world.merge_tree(id).replica(replica).detached);
        if let (Scope::Part(name), []) = (scope, &*parts) {
            bail!(BAD_DATA_PART_NAME, "Detached part {name} not found");
        }

        // The level starts again, but still says that the part holds no rows to collapse.
        let highest_level = u32::from(self.world.merge_tree(id).schema.rule != MergeRule::Keep);
        for source in parts {
            let ledger = self.world.merge_tree_mut(id).ledger_mut(replica);
            let part = ledger.next_part(&source.name.partition, source.name.level.min(highest_level));
            self.world.replace_range(
                id,
                replica,
                None,
                false,
                vec![Link { part, table: None, source: source.name.clone() }],
            )?;
        }
        Ok(())
    }

    fn drop_detached(&mut self, id: &TableId, scope: &Scope) -> Result<()> {
        if !self.context.settings.flag("allow_drop_detached") {
            bail!(SUPPORT_IS_DISABLED, "DROP DETACHED needs the setting allow_drop_detached");
        }
        let replica = self.world.connection.replica;
        let detached = &mut self.world.merge_tree_mut(id).replica_mut(replica).detached;
        let dropped = scope.select(detached);
        dropped.iter().for_each(|part| detached.remove(&part.name));
        match scope {
            Scope::Part(name) if dropped.is_empty() => bail!(BAD_DATA_PART_NAME, "Detached part {name} not found"),
            _ => Ok(()),
        }
    }

    /// ATTACH and REPLACE … FROM. A part keeps its level, and with a new block number needs no old mutation.
    fn link_parts(&mut self, source: &TableId, target: &TableId, scope: &Scope, replace: bool) -> Result<()> {
        let (replica, schema) = (self.world.connection.replica, self.world.merge_tree(target).schema.clone());
        schema.accepts_parts_of(&self.world.merge_tree(source).schema)?;
        let parts = self.active(source, scope);
        if let Some(part) = parts.iter().find(|part| replace && !schema.disks().contains(&part.disk)) {
            bail!(
                BAD_ARGUMENTS,
                "Cannot link part {}: the storage policy of {target} has no disk '{}'",
                part.name,
                part.disk.name()
            );
        }
        let is_adaptive = schema.settings.number("index_granularity_bytes") > 0;
        let mixes = is_adaptive && schema.settings.flag("enable_mixed_granularity_parts");
        if let Some(part) = parts.iter().find(|part| part.has_final_mark != is_adaptive && !mixes) {
            bail!(BAD_ARGUMENTS, "Part {} has a granularity that is inconsistent with {target}", part.name);
        }
        let range = match scope {
            Scope::Partition(partition) if replace => Some(self.range_so_far(target, partition)),
            _ => None,
        };
        let ledger = self.world.merge_tree_mut(target).ledger_mut(replica);
        let link = |part: &Arc<Part>| Link {
            part: ledger.next_part(&part.name.partition, part.name.level),
            table: Some(source.clone()),
            source: part.name.clone(),
        };
        let links = parts.iter().map(link).collect();
        self.world.replace_range(target, replica, range, false, links)
    }

    fn move_to_table(&mut self, source: &TableId, target: &TableId, scope: &Scope) -> Result<()> {
        let [from, to] = [source, target].map(|id| self.world.merge_tree(id).schema.clone());
        if from.replicated != to.replicated {
            bail!(NOT_IMPLEMENTED, "MOVE PARTITION TO TABLE needs both tables to be replicated, or neither");
        }
        if from.disks() != to.disks() {
            bail!(UNKNOWN_POLICY, "The storage policies of {source} and {target} must be the same");
        }
        if source == target {
            return Ok(());
        }
        self.link_parts(source, target, scope, false)?;
        if from.replicated {
            return self.drop_parts(source, scope, false);
        }
        // It cleans up while it still holds the parts that it moves, so only earlier ones go.
        let replica = self.world.connection.replica;
        let moved = self.active(source, scope);
        if !moved.is_empty() {
            self.world.remove_outdated(source, replica, self.world.now);
        }
        moved.iter().try_for_each(|part| {
            self.cancel_merges_of(source, &part.name);
            self.world.replace_range(source, replica, Some(part.name.clone()), false, Vec::new())
        })
    }

    fn move_to_disk(&mut self, id: &TableId, scope: &Scope, destination: &Destination) -> Result<()> {
        self.named_part(id, scope)?;
        let (replica, disk) = (self.world.connection.replica, self.world.merge_tree(id).schema.disk_for(destination)?);
        let parts: Vec<_> = self.active(id, scope).into_iter().filter(|part| part.disk != disk).collect();
        if parts.is_empty() {
            return Err(error!(
                UNKNOWN_DISK,
                "Nothing to move: no such part is on a disk other than '{}'",
                disk.name()
            ));
        }
        parts.iter().for_each(|part| self.world.move_part(id, replica, part, disk));
        Ok(())
    }
}
