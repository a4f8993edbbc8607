//! Queueing, awaiting and killing mutations. A lightweight DELETE is one.

use std::sync::Arc;

use data::{Arrange, Block, Result, bail, error, not_modelled};
use expr::{Bound, ColumnScope, bind};
use query::TableId;
use sql::ast::{self, AlterCommand, Expr, Partition, TableName};
use storage::{Schema, mutation};

use super::Run;
use crate::background::Backlog;
use crate::system::Listing;
use crate::{Change, Mutation, ReplicaId, TableKind};

impl Run<'_> {
    /// A Memory table's rows change at once.
    pub(super) fn mutate_memory(&mut self, id: &TableId, command: &AlterCommand) -> Result<()> {
        let refusal = || not_modelled!("this mutation of a Memory table");
        let (replica, context) = (self.world.connection.replica.index(), self.context.clone());
        let (assignments, filter) = match command {
            AlterCommand::Update { assignments, partition: None, filter } => (Some(assignments), filter),
            AlterCommand::Delete { partition: None, filter } => (None, filter),
            _ => return Err(refusal()),
        };
        let fields = self.world.tables[id].columns().stored.clone();
        if fields != self.world.tables[id].columns().ordinary {
            return Err(refusal());
        }
        let bound = self.query(|executor| {
            let mut scope = ColumnScope { subqueries: Some(executor), ..ColumnScope::new(&context, &fields) };
            let (hit, mut values) = (bind(filter, &mut scope)?, Vec::new());
            for (name, value) in assignments.into_iter().flatten() {
                let field = fields.iter().find(|field| *field.name == **name).ok_or_else(refusal)?;
                let choices = vec![hit.clone(), bind(value, &mut scope)?.cast(&field.ty)?, Bound::column(field)];
                values.push((field, Bound::call("if", choices, &context)?.cast(&field.ty)?));
            }
            Ok((Bound::defined("isZeroOrNull(a)", &[hit], &context)?, values))
        });
        let (is_missed, values) = bound.map_err(|_| refusal())?;
        let TableKind::Memory { blocks, .. } = &mut self.world.table_mut(id).kind else { return Err(refusal()) };
        for (position, old) in blocks[replica].clone().iter().enumerate() {
            let block = &mut blocks[replica][position];
            for (field, value) in &values {
                block.set((*field).clone(), value.evaluate(old)?);
            }
            if assignments.is_none() {
                *block = old.filter(&is_missed.matches(old)?);
            }
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, name: &TableName, partition: Option<&Partition>, filter: &Expr) -> Result<()> {
        let id = self.world.existing(name)?;
        let Some(table) = self.world.tables[&id].merge_tree() else {
            return Err(error!(BAD_ARGUMENTS, "DELETE is not supported for table {id}").at(name.span));
        };
        let schema = &table.schema;
        if !schema.definition.projections.is_empty()
            && schema.settings.text("lightweight_mutation_projection_mode") == "throw"
        {
            bail!(
                SUPPORT_IS_DISABLED,
                "DELETE is not allowed on {id}, which has projections, while its lightweight_mutation_projection_mode is 'throw'"
            );
        }

        self.mutate(&id, vec![mutation::masking(partition, filter)], "lightweight_deletes_sync")
    }

    /// The lightweight UPDATE needs two table settings. Without them it fails, and with them it is not modelled.
    pub(super) fn update(&self, name: &TableName) -> Result<()> {
        let id = self.world.existing(name)?;
        let settings = self.world.tables[&id].merge_tree().map(|table| &table.schema.settings);
        if settings.is_some_and(|settings| {
            settings.flag("enable_block_number_column") && settings.flag("enable_block_offset_column")
        }) {
            return Err(not_modelled!("the lightweight UPDATE and its patch parts"));
        }
        bail!(NOT_IMPLEMENTED, "Table {id} does not support lightweight updates. A mutation is ALTER TABLE … UPDATE")
    }

    pub(super) fn mutate(&mut self, id: &TableId, mut commands: Vec<AlterCommand>, sync_setting: &str) -> Result<()> {
        let (schema, context) = (self.world.merge_tree(id).schema.clone(), self.context.clone());
        let deletes = |command: &AlterCommand| matches!(command, AlterCommand::Delete { .. });
        if schema.definition.old_engine.is_some() && commands.iter().any(deletes) {
            return Err(not_modelled!("ALTER DELETE on a table made with the deprecated syntax"));
        }
        self.query(|executor| mutation::validate(&schema, &commands, executor, &context))
            .map_err(|error| schema.columns.excuse(error))?;
        for command in &mut commands {
            let (assignments, filter) = match command {
                AlterCommand::Update { assignments, filter, .. } => (&mut assignments[..], filter),
                AlterCommand::Delete { filter, .. } => (&mut [][..], filter),
                _ => continue,
            };
            for expr in assignments.iter_mut().map(|(_, value)| value).chain([filter]) {
                expr.for_each_table_mut(&mut |name| self.qualify_name(name));
            }
        }
        let mutation = self.submit(id, self.world.connection.replica, commands)?;
        self.await_mutation(id, &mutation, sync_setting)
    }

    pub(super) fn submit(
        &mut self,
        id: &TableId,
        replica: ReplicaId,
        commands: Vec<AlterCommand>,
    ) -> Result<Arc<Mutation>> {
        let (now, statement, table) = (self.world.now, self.world.statements_run(), self.world.merge_tree_mut(id));
        let only = confined_to(&table.schema, &commands, &self.context)?;
        let mutation = table.ledger_mut(replica).submit(commands, only, &self.context.database, now, statement);
        self.world.record(id, replica, Change::MutationQueued(mutation.clone()));
        Ok(mutation)
    }

    pub(super) fn await_mutation(&mut self, id: &TableId, mutation: &Arc<Mutation>, sync_setting: &str) -> Result<()> {
        let replicas = self.awaited(id, sync_setting);
        self.world.catch_up(id, &replicas, Backlog::QueueAndMutations)?;
        let table = self.world.merge_tree(id);
        let statuses = replicas.into_iter().map(|replica| (replica, table.mutation_status(replica, mutation)));
        let Some((replica, status)) = statuses.into_iter().find(|(_, status)| !status.parts_to_do.is_empty()) else {
            return Ok(());
        };
        if let Some((part, failure)) = status.failure {
            let error = error!(
                UNFINISHED,
                "Mutation {} failed on part {part}: {}. It blocks later mutations and is retried until KILL MUTATION",
                mutation.id,
                failure.error
            );
            return Err(self.keeping_work(error));
        }
        let reason = match replica.number() {
            number if self.world.is_paused(replica) => format!("replica {number} is paused"),
            _ if !table.replica(replica).allows(ast::Work::Merges) => "SYSTEM STOP MERGES holds it back".into(),
            number => format!("replica {number} cannot get {}", status.parts_to_do[0]),
        };
        Err(self.waits_for_ever(&format!("{reason}. Set {sync_setting} = 0 not to wait")))
    }

    pub(super) fn kill_mutations(&mut self, filter: &Expr, test: bool) -> Result<Block> {
        let replica = self.world.connection.replica;
        let listed = self.world.snapshot(replica).mutations().block;
        let predicate = bind(filter, &mut ColumnScope::new(&self.context, &listed.fields))?;
        let chosen = listed.filter(&predicate.matches(&listed)?);
        let text = |column: &str, row| {
            String::from_utf8_lossy(chosen.column(column).expect("in system.mutations").strings().get(row)).into_owned()
        };
        let rows: Vec<_> = (0..chosen.rows)
            .map(|row| ["database", "table", "mutation_id", "command"].map(|column| text(column, row)))
            .collect();
        for [database, name, mutation_id, _] in rows.iter().filter(|_| !test) {
            let id = TableId { database: database.clone(), name: name.clone() };
            let table = self.world.merge_tree_mut(&id);
            // A mutation of several commands is listed once for each.
            let Some(killed) = table.ledger_mut(replica).kill(mutation_id) else { continue };
            table
                .group(replica)
                .into_iter()
                .for_each(|replica| table.replica_mut(replica).failures = Default::default());
            self.world.record(&id, replica, Change::MutationKilled(killed));
        }
        let status = if test { "unknown_status" } else { "waiting" };
        Ok(Listing::of(&rows)
            .text("kill_status", &|_| status.into())
            .text("database", &|row| row[0].clone())
            .text("table", &|row| row[1].clone())
            .text("mutation_id", &|row| row[2].clone())
            .text("command", &|row| row[3].clone())
            .block)
    }
}

/// The partitions of IN PARTITION, if every command has the clause.
fn confined_to(schema: &Schema, commands: &[AlterCommand], context: &expr::Context) -> Result<Option<Vec<Arc<str>>>> {
    let mut partitions = Vec::new();
    for command in commands {
        match mutation::scope_of(command) {
            None | Some(Partition::All) => return Ok(None),
            Some(partition) => partitions.push(schema.partition_id(partition, context)?.into()),
        }
    }
    partitions.arrange();
    partitions.dedup();
    Ok(Some(partitions))
}
