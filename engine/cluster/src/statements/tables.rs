//! Dropping, renaming, detaching and emptying whole tables, and databases.

use data::{Result, bail, error, not_modelled};
use query::TableId;
use sql::ast::{self, DroppedObject, TableName};

use super::Run;
use crate::{TableKind, World};

impl World {
    /// With the inner table that a materialized view owns.
    pub(super) fn remove_table(&mut self, id: &TableId) {
        if let Some(inner) = self.tables.remove(id).as_deref().and_then(|table| table.owned_target()) {
            self.tables.remove(inner);
        }
    }
}

impl Run<'_> {
    pub(super) fn create_database(&mut self, name: &str, if_not_exists: bool) -> Result<()> {
        let is_new = !crate::system::is_built_in(name) && self.world.databases.insert(name.into());
        if !is_new && !if_not_exists {
            bail!(DATABASE_ALREADY_EXISTS, "Database {name} already exists");
        }
        Ok(())
    }

    pub(super) fn drop_database(&mut self, name: &str, if_exists: bool) -> Result<()> {
        if !if_exists {
            self.world.check_database(name)?;
        }
        self.world.databases.remove(name);
        self.world.tables.retain(|id, _| id.database != name);
        self.world.detached_tables.retain(|id, _| id.database != name);
        Ok(())
    }

    /// `None` if IF EXISTS excuses its absence.
    fn found(&self, name: &TableName, if_exists: bool) -> Result<Option<TableId>> {
        match self.world.existing(name) {
            Err(error) if if_exists && !error.is_not_modelled() => Ok(None),
            found => found.map(Some),
        }
    }

    pub(super) fn drop_table(&mut self, object: DroppedObject, name: &TableName, if_exists: bool) -> Result<()> {
        let Some(id) = self.found(name, if_exists)? else { return Ok(()) };
        match object {
            DroppedObject::Other => return Err(not_modelled!("dropping a dictionary or a function named as a table")),
            DroppedObject::View if self.world.tables[&id].create.query.is_none() => {
                bail!(INCORRECT_QUERY, "Table {id} is not a view")
            }
            _ => self.world.remove_table(&id),
        }
        Ok(())
    }

    pub(super) fn truncate(&mut self, name: &TableName, if_exists: bool) -> Result<()> {
        let Some(id) = self.found(name, if_exists)? else { return Ok(()) };
        let (replica, table) = (self.world.connection.replica, &self.world.tables[&id]);
        if let engine @ ("View" | "Merge") = table.engine() {
            bail!(NOT_IMPLEMENTED, "The engine {engine} does not support TRUNCATE");
        }
        // A view with TO leaves its target alone.
        let id = table.owned_target().cloned().unwrap_or(id);
        self.world.table(&id)?;
        match &mut self.world.table_mut(&id).kind {
            TableKind::MergeTree(table) => {
                if !table.schema.replicated {
                    table.ledger_mut(replica).mutations.clear();
                }
                return self.partition_command(&id, &ast::Partition::All, &ast::PartitionCommand::Drop);
            }
            TableKind::Memory { blocks, .. } => blocks[replica.index()].clear(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn detach_table(&mut self, name: &TableName, if_exists: bool) -> Result<()> {
        let Some(id) = self.found(name, if_exists)? else { return Ok(()) };
        if let Some(table) = self.world.tables[&id].merge_tree().filter(|table| !table.schema.replicated) {
            let state = table.replica(self.world.connection.replica);
            let is_covered = |name: &storage::PartName| {
                state.parts().any(|(other, _)| other.name != *name && other.name.covers(name))
            };
            if let Some(old) = state.outdated.iter().find(|old| old.part.rows() > 0 && !is_covered(&old.part.name)) {
                return Err(not_modelled!(
                    "DETACH TABLE while the replaced or moved part {} is still on disk, so that ATTACH would bring it \
                     back. SIM WAIT 1 SECOND removes it",
                    old.part.name
                ));
            }
        }
        self.world.detached_tables.extend(self.world.tables.remove_entry(&id));
        Ok(())
    }

    pub(super) fn attach_table(&mut self, name: &TableName) -> Result<()> {
        let id = self.world.id_of(name);
        if self.world.tables.contains_key(&id) {
            return Err(error!(TABLE_ALREADY_EXISTS, "Table {id} already exists").at(name.span));
        }
        let Some(table) = self.world.detached_tables.remove(&id) else {
            return Err(error!(CANNOT_GET_CREATE_TABLE_QUERY, "There is no detached table {id}").at(name.span));
        };
        let is_volatile = table.engine() == "Memory";
        self.world.tables.insert(id.clone(), table);
        match &mut self.world.table_mut(&id).kind {
            TableKind::MergeTree(table) => {
                table.reload();
                self.world.drop_empty_parts(&id, self.world.connection.replica)?;
            }
            TableKind::Memory { blocks, .. } if is_volatile => *blocks = Default::default(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn rename(&mut self, from: &TableName, to: &TableName) -> Result<()> {
        let (old, new) = (self.world.existing(from)?, self.world.id_of(to));
        self.world.check_database(&new.database).map_err(|error| error.at(to.span))?;
        if self.world.tables.contains_key(&new) || self.world.detached_tables.contains_key(&new) {
            return Err(error!(TABLE_ALREADY_EXISTS, "Table {new} already exists").at(to.span));
        }
        if self.world.views_on(&old).next().is_some() {
            return Err(not_modelled!("RENAME of a table that feeds a materialized view").at(from.span));
        }
        let table = self.world.tables.remove(&old).expect("checked to exist");
        self.world.tables.insert(new, table);
        Ok(())
    }

    pub(super) fn exchange(&mut self, left: &TableName, right: &TableName) -> Result<()> {
        let (left, right) = (self.world.existing(left)?, self.world.existing(right)?);
        let swapped = [(left.clone(), self.world.tables[&right].clone()), (right, self.world.tables[&left].clone())];
        self.world.tables.extend(swapped);
        Ok(())
    }
}
