//! Dropping, renaming, detaching and emptying whole tables, and databases.

use std::sync::Arc;

use data::{Result, bail, error, not_modelled};
use query::TableId;
use sql::ast::{self, DroppedObject, TableName};

use storage::PartName;

use super::Run;
use crate::{TableKind, World};

impl World {
    /// With the inner table that a materialized view owns.
    pub(super) fn remove_table(&mut self, id: &TableId) {
        if let Some(inner) = self.take_table(id).as_deref().and_then(|table| table.owned_target()) {
            self.take_table(inner);
        }
    }
}

impl Run<'_> {
    pub(super) fn create_database(&mut self, name: &str, if_not_exists: bool) -> Result<()> {
        if !crate::system::is_built_in(name) && !self.world.has_database(name) {
            Arc::make_mut(&mut self.world.databases).push(name.into());
        } else if !if_not_exists {
            bail!(DATABASE_ALREADY_EXISTS, "Database {name} already exists");
        }
        Ok(())
    }

    pub(super) fn use_database(&mut self, name: &str) -> Result<()> {
        if !crate::system::is_built_in(name) {
            self.world.check_database(name)?;
        }
        if name != self.world.connection.database && self.world.tables().any(|(_, table)| table.is_temporary()) {
            return Err(not_modelled!("USE while there is a temporary table"));
        }
        self.world.connection.database = name.into();
        Ok(())
    }

    pub(super) fn drop_database(&mut self, name: &str, if_exists: bool) -> Result<()> {
        if !if_exists {
            self.world.check_database(name)?;
        }
        Arc::make_mut(&mut self.world.databases).retain(|database| database != name);
        let all = self.world.tables.keys().chain(self.world.detached_tables.keys());
        for id in Vec::from_iter(all.filter(|id| id.database == name).cloned()) {
            self.world.take_table(&id);
            self.world.detached_tables.remove_mut(&id);
        }
        Ok(())
    }

    /// `None` if IF EXISTS excuses its absence.
    fn found(&self, name: &TableName, if_exists: bool) -> Result<Option<TableId>> {
        let id = self.world.id_of(name);
        let is_excused = if_exists && !crate::system::is_built_in(&id.database) && !self.world.tables.contains_key(&id);
        if is_excused { Ok(None) } else { self.world.existing(name).map(Some) }
    }

    pub(super) fn drop_table(&mut self, object: DroppedObject, name: &TableName, if_exists: bool) -> Result<()> {
        let Some(id) = self.found(name, if_exists)? else { return Ok(()) };
        match object {
            DroppedObject::Other => return Err(not_modelled!("dropping a dictionary or a function named as a table")),
            DroppedObject::Temporary if !self.world.tables[&id].is_temporary() => {
                if !if_exists {
                    bail!(UNKNOWN_TABLE, "There is no temporary table {}", name.table)
                }
            }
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
                    table.ledger_mut(replica).mutations = Default::default();
                }
                return self.partition_command(&id, &ast::Partition::All, &ast::PartitionCommand::Drop);
            }
            TableKind::Memory { blocks, .. } => blocks[replica.index()] = Default::default(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn detach_table(&mut self, name: &TableName, if_exists: bool) -> Result<()> {
        let Some(id) = self.found(name, if_exists)? else { return Ok(()) };
        if let Some(table) = self.world.tables[&id].merge_tree().filter(|table| !table.schema.replicated) {
            let state = table.replica(self.world.connection.replica);

            let is_covered = |name: &PartName| {
                let mut others = state.outdated.within(PartName::start_of(&name.partition, 0)..name.span().end).rev();
                state.covering(name).is_some() || others.any(|old| old.part.name != *name && old.part.name.covers(name))
            };
            if let Some(old) = state.outdated.iter().find(|old| old.part.rows() > 0 && !is_covered(&old.part.name)) {
                return Err(not_modelled!(
                    "DETACH TABLE while the replaced or moved part {} is still on disk, so that ATTACH would bring it \
                     back. SIM WAIT 1 SECOND removes it",
                    old.part.name
                ));
            }
        }
        let table = self.world.take_table(&id).expect("checked to exist");
        self.world.detached_tables.insert_mut(id, table);
        Ok(())
    }

    pub(super) fn attach_table(&mut self, name: &TableName) -> Result<()> {
        let id = self.world.id_of(name);
        if self.world.tables.contains_key(&id) {
            return Err(error!(TABLE_ALREADY_EXISTS, "Table {id} already exists").at(name.span));
        }
        let Some(table) = self.world.detached_tables.get(&id).cloned() else {
            return Err(error!(CANNOT_GET_CREATE_TABLE_QUERY, "There is no detached table {id}").at(name.span));
        };
        let is_volatile = table.engine() == "Memory";
        self.world.detached_tables.remove_mut(&id);
        self.world.put_table(&id, table);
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
        if self.world.is_taken(&new) {
            return Err(error!(TABLE_ALREADY_EXISTS, "Table {new} already exists").at(to.span));
        }
        if self.world.views_on(&old).next().is_some() || self.world.tables[&old].is_temporary() {
            return Err(
                not_modelled!("RENAME of a temporary table, or of one that feeds a materialized view").at(from.span)
            );
        }
        let table = self.world.take_table(&old).expect("checked to exist");
        self.world.put_table(&new, table);
        Ok(())
    }

    pub(super) fn exchange(&mut self, left: &TableName, right: &TableName) -> Result<()> {
        let (left, right) = (self.world.existing(left)?, self.world.existing(right)?);
        let [first, second] = [&left, &right].map(|id| self.world.tables[id].clone());
        self.world.put_table(&left, second);
        self.world.put_table(&right, first);
        Ok(())
    }
}
