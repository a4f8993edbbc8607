//! Working off a queue entry: by merging, mutating or linking the replica's own parts, or by fetching.

use std::sync::Arc;

use data::{Error, Result, bail, error};
use query::{Executor, TableId};
use storage::merge::{MergeOptions, merge_parts};
use storage::{Part, PartName, mutation};

use crate::{Change, Entry, Failure, Link, ReplicaId, Task, World};

impl World {
    fn entry(&self, id: &TableId, replica: ReplicaId, name: &PartName) -> Result<Arc<Entry>> {
        let entry = self.merge_tree(id).replica(replica).entry_for(name).cloned();
        entry.ok_or_else(|| error!(SIM_REFUSED, "The queue of replica {} has no entry for {name}", replica.number()))
    }

    pub(crate) fn fetch_entry(&mut self, id: &TableId, replica: ReplicaId, name: &PartName) -> Result<()> {
        let entry = self.entry(id, replica, name)?;
        match self.check_fetch(self.merge_tree(id), replica, &entry) {
            Ok((peer, part)) => self.fetch(id, replica, peer, &part.clone()),
            Err(reason) => bail!(SIM_REFUSED, "Cannot fetch {name}: {reason}"),
        }
        Ok(())
    }

    fn fetch(&mut self, id: &TableId, replica: ReplicaId, from: ReplicaId, part: &Part) {
        let mut copy = part.copied_to(part.disk, &mut self.file_ids);
        copy.written_at = self.now;
        let copy = Arc::new(copy);
        self.commit(id, replica, copy.clone());
        self.record(id, replica, Change::Fetched { part: (&copy).into(), from });
    }

    pub(crate) fn execute_entry(&mut self, id: &TableId, replica: ReplicaId, name: &PartName) -> Result<()> {
        let (entry, table) = (self.entry(id, replica, name)?, self.merge_tree(id));
        if let Err(reason) = self.check_execute(table, replica, &entry) {
            bail!(SIM_REFUSED, "Cannot execute the entry for {name}: {reason}");
        }
        let sources: Vec<_> =
            entry.task.sources().iter().filter_map(|name| table.replica(replica).find(name)).cloned().collect();
        match &entry.task {
            Task::Merge { result, options, .. } => self.execute_merge(id, replica, &sources, result, options),
            Task::Mutate { result, .. } => self.execute_mutation(id, replica, &sources[0], result.clone()),
            Task::Replace { range, detach, links } => {
                self.execute_replace(id, replica, &entry, range.as_ref(), *detach, links);
                Ok(())
            }
            Task::Get(_) => unreachable!("check_execute refuses it"),
        }
    }

    fn execute_merge(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        sources: &[Arc<Part>],
        result: &PartName,
        options: &MergeOptions,
    ) -> Result<()> {
        let (schema, context) = (self.merge_tree(id).schema.clone(), self.background_context(replica, &id.database));
        match merge_parts(&schema, sources, result.clone(), options, &mut self.file_ids, &context) {
            Ok((part, fates)) => {
                let sources = sources.iter().map(Into::into).collect();
                self.commit_if_identical(id, replica, part, |part| Change::Merged {
                    sources,
                    result: part.into(),
                    fates: fates.into(),
                });
                Ok(())
            }
            Err(error) => {
                if !schema.replicated {
                    self.merge_tree_mut(id).replica_mut(replica).cancel_rewrites_of(&sources[0].name);
                }
                self.fail(id, replica, &sources[0].name, error)
            }
        }
    }

    pub(super) fn execute_mutation(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        source: &Arc<Part>,
        result: PartName,
    ) -> Result<()> {
        let mut file_ids = self.file_ids.clone();
        let pending = self.merge_tree(id).ledger(replica).pending(&source.name);
        let mutations: Vec<_> = pending.filter(|mutation| !mutation.applies_to(&result)).cloned().collect();
        let commands: Vec<_> = mutations.iter().flat_map(|mutation| mutation.commands.clone()).collect();
        // Subqueries read this replica's tables as they are now.
        let context = self.background_context(replica, mutations.first().map_or(&id.database, |first| &first.database));
        let (schema, catalog) = (&self.merge_tree(id).schema, self.snapshot(replica));
        let applied = mutation::apply(
            schema,
            source,
            &commands,
            result,
            &Executor::new(&catalog, &context),
            &mut file_ids,
            &context,
        );
        let (part, effect) = match applied {
            Ok(mutated) => mutated,
            Err(error) => return self.fail(id, replica, &source.name, error),
        };
        let before = std::mem::replace(&mut self.file_ids, file_ids);
        let bytes_linked = part.files.iter().filter(|file| before.has_given(file.id)).map(|file| file.bytes).sum();
        let (source, bytes_rewritten) = (source.into(), part.bytes_on_disk() - bytes_linked);
        self.commit_if_identical(id, replica, part, |part| Change::Mutated {
            source,
            result: part.into(),
            mutations,
            effect: effect.into(),
            bytes_rewritten,
            bytes_linked,
        });
        Ok(())
    }

    /// ClickHouse would try again for ever; the model can only refuse what it does not know.
    fn fail(&mut self, id: &TableId, replica: ReplicaId, part: &PartName, error: Error) -> Result<()> {
        let error = error.unplaced();
        if error.is_not_modelled() {
            return Err(error);
        }
        let failure = Failure { error: error.clone(), at: self.now, statement: self.statements_run() };
        self.merge_tree_mut(id).replica_mut(replica).failures.insert_mut(part.clone(), failure);
        self.record(id, replica, Change::Failed { part: part.clone(), error });
        Ok(())
    }

    /// A replica checks its result against the checksums of any other that has a part of that name. If they
    /// differ it throws its own away and fetches, so the first to finish decides the data for all.
    fn commit_if_identical(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        mut part: Part,
        change: impl FnOnce(&Arc<Part>) -> Change,
    ) {
        let table = self.merge_tree(id);
        let mut peers = table.group(replica).into_iter().skip(1);
        if let Some((peer, theirs)) =
            peers.find_map(|peer| Some((peer, table.replica(peer).find_on_disk(&part.name)?.clone())))
        {
            // Comparing is quick, but finds NaN unlike itself.
            if theirs.data.columns != part.data.columns && theirs.checksum() != part.checksum() {
                self.record(id, replica, Change::Mismatched { discarded: (&Arc::new(part)).into(), peer });
                return self.fetch(id, replica, peer, &theirs);
            }
            part.data = theirs.data.clone();
        }
        let part = Arc::new(part);
        self.commit(id, replica, part.clone());
        self.record(id, replica, change(&part));
    }

    pub(crate) fn commit(&mut self, id: &TableId, replica: ReplicaId, part: Arc<Part>) {
        let (now, table) = (self.now, self.merge_tree_mut(id));
        let remove_at = now.saturating_add(table.schema.settings.number("old_parts_lifetime"));
        table.replica_mut(replica).commit(part, now, remove_at);
    }

    /// Logs a partition command, and does it on this replica at once.
    pub(crate) fn replace_range(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        range: Option<PartName>,
        detach: bool,
        links: Vec<Link>,
    ) -> Result<()> {
        if range.is_none() && links.is_empty() {
            return Ok(());
        }
        let (now, table) = (self.now, self.merge_tree_mut(id));
        if let Some(range) = range.as_ref().filter(|_| table.schema.replicated) {
            table.ledger_mut(replica).block_ids.forget_within(range);
        }
        let entry = table.log(replica, Task::Replace { range: range.clone(), detach, links: links.clone() }, now);
        self.execute_replace(id, replica, &entry, range.as_ref(), detach, &links);
        Ok(())
    }

    fn execute_replace(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        entry: &Entry,
        range: Option<&PartName>,
        detach: bool,
        links: &[Link],
    ) {
        // A table may replace a partition from itself, so the sources are found before anything is dropped.
        let sources: Vec<_> = links.iter().map(|link| self.link_source(self.merge_tree(id), replica, link)).collect();
        let (now, table) = (self.now, self.merge_tree_mut(id));
        let lifetime = table.schema.settings.number("old_parts_lifetime");
        let state = table.replica_mut(replica);
        state.queue.remove(entry);
        let dropped = range.map_or_else(Vec::new, |range| state.drop_range(range, now, lifetime));
        if detach {
            dropped.iter().for_each(|part| state.detached.insert(part.name.clone(), part.clone()));
        }
        if !dropped.is_empty() {
            self.record(
                id,
                replica,
                Change::Dropped { parts: dropped.iter().map(Into::into).collect(), detached: detach },
            );
        }
        for (link, source) in links.iter().zip(sources) {
            let table = self.merge_tree(id);
            if table.replica(replica).covering(&link.part).is_some() {
                continue;
            }
            match (source, self.donor(table, replica, &link.part)) {
                (Some(source), _) => self.attach(id, replica, link, &source),
                (None, Some((peer, part))) => self.fetch(id, replica, peer, &part.clone()),
                (None, None) => {}
            }
        }
    }

    /// Links the files, unless they are on a disk that the table does not have.
    fn attach(&mut self, id: &TableId, replica: ReplicaId, link: &Link, source: &Part) {
        let schema = self.merge_tree(id).schema.clone();
        let mut part = source.linked_as(link.part.clone(), &schema);
        part.written_at = self.now;
        // A plain table deletes it from a part that it takes from another; otherwise it is written anew.
        part.replace_metadata_version((schema.replicated || link.table.is_none()).then(|| self.file_ids.fresh()));
        if !schema.disks().contains(&part.disk) {
            part = part.copied_to(schema.disks()[0], &mut self.file_ids);
        }
        if link.table.is_none() {
            self.merge_tree_mut(id).replica_mut(replica).detached.remove(&link.source);
        }
        let part = Arc::new(part);
        self.commit(id, replica, part.clone());
        self.record(
            id,
            replica,
            Change::Attached { part: (&part).into(), table: link.table.clone(), source: link.source.clone() },
        );
    }
}
