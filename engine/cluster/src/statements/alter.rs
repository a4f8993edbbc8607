//! ALTER: changing a table's definition, and passing the other commands on.

use data::{Result, bail, not_modelled};
use query::TableId;
use sql::ast::{self, AlterCommand, Partition, PartitionCommand, TableName};
use storage::mutation;
use storage::table::{is_comment, is_data_command, placed_in};

use super::Run;
use super::create::{check_plain_engine, column_definition};
use crate::background::Backlog;
use crate::{ReplicaId, TableKind};

impl Run<'_> {
    /// In ClickHouse's order: changes to the definition, then mutations, then partition commands.
    pub(super) fn alter(&mut self, name: &TableName, commands: &[AlterCommand]) -> Result<()> {
        let columns = self.world.table(&self.world.existing(name)?)?.columns();
        commands.iter().try_for_each(|command| columns.check_alterable(command))?;
        let (mut mutations, mut changes, mut on_partitions) = (Vec::new(), Vec::new(), Vec::new());
        for command in commands {
            match command {
                AlterCommand::Partition(partition, command) => on_partitions.push((partition, command)),
                _ if is_data_command(command) => mutations.push(command.clone()),
                _ => changes.push(command.clone()),
            }
        }
        if !changes.is_empty() {
            self.change_definition(name, &changes)?;
        }
        if !mutations.is_empty() {
            let id = self.world.own_storage_of(name)?;
            if self.world.tables[&id].engine() == "Memory" {
                return mutations.iter().try_for_each(|command| self.mutate_memory(&id, command));
            }
            // The new definition stays even if the mutation is refused.
            self.mutate(&self.world.merge_tree_named(name, "mutations")?, mutations, "mutations_sync")
                .map_err(|error| self.keeping_work_if_modelled(error))?;
        }
        for (partition, command) in on_partitions {
            if matches!(
                (partition, command),
                (
                    Partition::All,
                    PartitionCommand::ReplaceFrom(_) | PartitionCommand::MoveToTable(_) | PartitionCommand::MoveTo(_)
                )
            ) {
                bail!(SUPPORT_IS_DISABLED, "Only DROP, DETACH and ATTACH take PARTITION ALL");
            }
            self.partition_command(&self.world.merge_tree_named(name, "partitions")?, partition, command)?;
        }
        Ok(())
    }

    fn change_definition(&mut self, name: &TableName, commands: &[AlterCommand]) -> Result<()> {
        let id = self.world.existing(name)?;
        let Some(table) = self.world.tables[&id].merge_tree() else { return self.change_other_engine(&id, commands) };
        let (here, replicas) = (self.world.connection.replica, table.group(self.world.connection.replica));
        // A rename is a barrier: the mutations before it still use the old name.
        if commands.iter().any(|command| matches!(command, AlterCommand::RenameColumn { .. })) {
            self.world.catch_up(&id, &replicas, Backlog::QueueAndMutations)?;
        }
        let table = self.world.merge_tree(&id);
        let altered = table.schema.alter(commands, &self.context)?;
        if commands.iter().any(|command| matches!(command, AlterCommand::Drop { .. } | AlterCommand::Clear { .. })) {
            for status in table.mutations(here).filter(|status| !status.parts_to_do.is_empty()) {
                mutation::check_against_pending(commands, &status.mutation.commands)?;
            }
        }
        mutation::check_against_parts(commands, &table.replica(here).active)?;
        self.check_views_keep_their_columns(&id, commands)?;
        self.world.merge_tree_mut(&id).schema = altered.schema.into();
        if !self.world.merge_tree(&id).schema.replicated {
            ReplicaId::ALL.into_iter().for_each(|replica| self.world.trim(&id, replica));
        }
        if altered.mutation.is_empty() {
            return Ok(());
        }
        // Every replica has its own copy of a plain table, and each must now convert its parts.
        let table = self.world.merge_tree(&id);
        let others = ReplicaId::ALL.into_iter().filter(|other| !replicas.contains(other));
        for other in others.filter(|&other| !table.replica(other).active.is_empty()).collect::<Vec<_>>() {
            self.submit(&id, other, altered.mutation.clone())?;
        }
        let mutation = self.submit(&id, here, altered.mutation)?;
        self.await_mutation(&id, &mutation, "alter_sync")
    }

    fn check_views_keep_their_columns(&mut self, id: &TableId, commands: &[AlterCommand]) -> Result<()> {
        for command in commands {
            let AlterCommand::Drop { element: ast::Element::Column, name, .. } = command else { continue };
            for (view, table) in self.world.views_on(id) {
                let Some(ast::Query::Select(select)) = &table.create.query else { continue };
                let mut is_used = false;
                for expr in select.columns.iter().chain(&select.filter) {
                    expr.walk(&mut |expr| {
                        is_used |= matches!(&expr.kind, ast::ExprKind::Asterisk(_))
                            || matches!(&expr.kind, ast::ExprKind::Name(path) if path.last() == Some(name));
                    });
                }
                if is_used {
                    bail!(
                        ALTER_OF_COLUMN_IS_FORBIDDEN,
                        "Cannot drop column {name}: the materialized view {view} reads it"
                    );
                }
            }
        }
        Ok(())
    }

    fn change_other_engine(&mut self, id: &TableId, commands: &[AlterCommand]) -> Result<()> {
        let mut table = (*self.world.tables[id]).clone();
        let (engine, mut create) = (table.engine().to_owned(), (*table.create).clone());
        for command in commands {
            match (command, &mut table.kind) {
                (AlterCommand::ModifyComment(_), _) => {}
                (AlterCommand::ModifyColumn { column, position: None, .. }, _) if is_comment(column) => {}
                (AlterCommand::ModifyQuery(new), TableKind::MaterializedView { query, source, target, .. }) => {
                    let mut new = new.clone();
                    self.qualify(&mut new);
                    self.check_view_fits(&new, target)?;
                    let fields = self.query(|executor| executor.describe(&new))?;
                    create.definition.columns = fields.iter().map(column_definition).collect::<Result<_>>()?;
                    (*source, *query, create.query) = (self.leftmost_table(&new)?, new.clone().into(), Some(new));
                    continue;
                }
                (AlterCommand::ModifyTtl(_), _) => bail!(BAD_ARGUMENTS, "The engine {engine} takes no TTL"),
                (_, TableKind::Null { .. }) => {}
                (_, TableKind::Memory { blocks, .. }) if engine == "Memory" => {
                    if blocks.iter().any(|blocks| !blocks.is_empty()) {
                        return Err(not_modelled!("ALTER of a Memory table that holds rows"));
                    }
                }
                _ => bail!(NOT_IMPLEMENTED, "The engine {engine} does not support ALTER … {command}"),
            }
            storage::table::edit_definition(&mut create.definition, command)?;
        }
        let new_columns =
            self.columns(&mut create.definition, &create.kind).map_err(|error| placed_in(commands, error))?;
        match &mut table.kind {
            TableKind::View { columns, .. } | TableKind::MaterializedView { columns, .. } => *columns = new_columns,
            TableKind::Memory { columns, .. } | TableKind::Null { columns } => {
                create
                    .definition
                    .engine
                    .iter()
                    .try_for_each(|engine| check_plain_engine(engine, &create.definition))?;
                *columns = new_columns;
            }
            TableKind::MergeTree(_) => unreachable!("change_definition takes it"),
        }
        table.create = create.into();
        self.world.put_table(id, table.into());
        Ok(())
    }
}
