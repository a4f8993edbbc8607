//! One replica's tables, as the query crate wants them.

use std::sync::Arc;

use data::{Block, Result};
use query::{Catalog, Executor, Relation, TableId};
use sql::Settings;
use storage::{Columns, Part, mutation};

use super::{TableKind, table_name};
use crate::{MergeTree, ReplicaId, World};

#[derive(Clone)]
pub struct Snapshot<'a> {
    pub(crate) world: &'a World,
    pub(crate) replica: ReplicaId,
    pub(crate) settings: Settings,
    /// While a materialized view runs, its source holds only the inserted block.
    pub(crate) feed: Option<(&'a TableId, &'a Block)>,
}

impl World {
    pub fn snapshot(&self, replica: ReplicaId) -> Snapshot<'_> {
        Snapshot { world: self, replica, settings: Settings::default(), feed: None }
    }

    /// As a statement with these settings sees the connected replica.
    pub(crate) fn snapshot_for(&self, settings: &Settings) -> Snapshot<'_> {
        self.snapshot(self.connection.replica).with_settings(settings)
    }
}

impl Snapshot<'_> {
    pub fn with_settings(self, settings: &Settings) -> Self {
        Snapshot { settings: settings.clone(), ..self }
    }

    fn parts(&self, id: &TableId, table: &MergeTree) -> Result<Vec<Arc<Part>>> {
        let active = &table.replica(self.replica).active;
        if !self.settings.flag("apply_mutations_on_fly") {
            return Ok(active.to_vec());
        }
        let (context, catalog) =
            (self.world.background_context(self.replica, &id.database), self.world.snapshot(self.replica));
        let preview = |part: &Arc<Part>| {
            let pending: Vec<_> =
                table.ledger(self.replica).pending(&part.name).flat_map(|mutation| mutation.commands.clone()).collect();
            mutation::preview(&table.schema, part, &pending, &Executor::new(&catalog, &context), &context).map(Arc::new)
        };
        active.iter().map(preview).collect()
    }
}

impl Catalog for Snapshot<'_> {
    fn relation(&self, id: &TableId) -> Result<Relation> {
        if crate::system::is_built_in(&id.database) {
            return self.system_table(id);
        }
        if let Some((_, block)) = self.feed.filter(|(source, _)| *source == id) {
            let columns = Arc::new(self.world.table(id)?.columns().clone());
            return Ok(Relation::Memory { columns, blocks: vec![block.clone()] });
        }
        let (named, id) = (self.world.table(id)?.columns(), self.world.storage_of(&table_name(id))?);
        // A materialized view shows only its own columns of the target.
        if named.ordinary != self.world.table(&id)?.columns().ordinary {
            return Ok(Relation::Merge { columns: named.clone().into(), tables: vec![id], is_view: true });
        }
        Ok(match &self.world.table(&id)?.kind {
            TableKind::MergeTree(table) => {
                Relation::MergeTree { parts: self.parts(&id, table)?, schema: table.schema.clone(), id }
            }
            TableKind::Memory { columns, blocks } => Relation::Memory {
                columns: columns.clone(),
                blocks: blocks[self.replica.index()].iter().cloned().collect(),
            },
            TableKind::Null { columns } if let Some([database, pattern]) = self.world.table(&id)?.merged_tables() => {
                let tables = self.matching(&database, &pattern)?.into_iter().map(|(member, _)| member);
                Relation::Merge {
                    columns: columns.clone(),
                    tables: tables.filter(|member| *member != id).collect(),
                    is_view: false,
                }
            }
            TableKind::Null { columns } => Relation::Memory { columns: columns.clone(), blocks: Vec::new() },
            TableKind::View { columns, query } => {
                Relation::View { query: query.clone(), columns: columns.clone(), database: id.database.clone() }
            }
            TableKind::MaterializedView { .. } => unreachable!("storage_of goes on to the target"),
        })
    }

    fn matching(&self, database: &str, pattern: &str) -> Result<Vec<(TableId, Arc<Columns>)>> {
        self.world.check_database(database)?;
        let mut found = Vec::new();
        for (id, table) in self.world.tables().filter(|(id, _)| id.database == database) {
            if expr::functions::is_match(&id.name, pattern)? {
                found.push((id.clone(), table.columns().clone().into()));
            }
        }
        Ok(found)
    }

    /// A pasted query names the reader's own cluster, so every name means the three replicas.
    fn replicas(&self, cluster: &str) -> Result<Vec<(String, Box<dyn Catalog + '_>)>> {
        if cluster.starts_with("test_") {
            return Err(data::not_modelled!("the cluster {cluster}: it has one shard of three replicas"));
        }
        let view = |replica| Box::new(Snapshot { replica, ..self.clone() }) as Box<dyn Catalog>;
        Ok(ReplicaId::ALL.into_iter().map(|replica| (replica.to_string(), view(replica))).collect())
    }
}
