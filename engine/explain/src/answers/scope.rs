//! Which tables, replicas and kinds of work could change a query's answer.

use std::collections::BTreeSet;

use cluster::{Action, MergeTree, ReplicaId, TableId, TableKind, Work, World};
use sql::ast::{self, ExprKind, Query};
use storage::mutation::{assignments_of, filter_of};

pub(super) struct Scope {
    pub tables: BTreeSet<TableId>,
    /// The query can tell parts apart by more than their rows, or replicas by more than their parts.
    pub sees_names: bool,
    /// It reads the system tables, which show outdated parts and disks too.
    pub sees_system: bool,
    /// What one replica gets can depend on what another does first.
    pub is_entangled: bool,
    is_replicated: bool,
}

impl Scope {
    /// `read` are the tables that the query reads now; it may skip others that it names.
    pub fn new(world: &World, query: &Query, read: BTreeSet<TableId>) -> Self {
        let mut scope =
            Scope { tables: read, sees_names: false, sees_system: false, is_entangled: false, is_replicated: false };
        scope.add_query(world, query, 0);
        let merge_trees = || world.tables().filter_map(|(id, table)| Some((id, table.merge_tree()?)));
        if scope.sees_system {
            scope.sees_names = true;
            scope.tables.extend(merge_trees().map(|(id, _)| id.clone()));
        }
        let mut done = BTreeSet::new();
        while let Some((id, table)) = merge_trees().find(|(id, _)| scope.includes(id) && !done.contains(id)) {
            done.insert(id);
            scope.add_pending_work(world, table);
        }
        scope
    }

    fn add_query(&mut self, world: &World, query: &Query, depth: usize) {
        // The printed query has every name in one spelling, wherever it stands.
        let text = query.to_string();
        let spans_replicas = text.contains("clusterAllReplicas");
        self.is_entangled |= spans_replicas;
        self.sees_system |= spans_replicas && text.contains("system");
        self.sees_names |=
            spans_replicas || ["_part", "hostName", "mergeTreeIndex"].iter().any(|name| text.contains(name));
        query.clone().for_each_table_mut(&mut |name| {
            let id = TableId::resolve(name, &world.connection().database);
            self.sees_system |= ["system", "sim"].contains(&&*id.database) && !["one", "numbers"].contains(&&*id.name);
            match world.table(&id).map(|table| &table.kind) {
                Ok(TableKind::View { query, .. }) if depth < world.tables().count() => {
                    self.add_query(world, query, depth + 1)
                }
                Ok(TableKind::MaterializedView { target, .. }) => drop(self.tables.insert(target.clone())),
                _ => drop(self.tables.insert(id)),
            }
        });
    }

    /// A pending mutation's subquery brings its own tables in.
    fn add_pending_work(&mut self, world: &World, table: &MergeTree) {
        let is_replicated = table.schema.replicated;
        self.is_replicated |= is_replicated;
        for replica in ReplicaId::ALL {
            // Such a replica can still fetch what the others make.
            self.is_entangled |= is_replicated && !table.replica(replica).allows(ast::Work::Merges);
            let unfinished = table.mutations(replica).filter(|status| !status.parts_to_do.is_empty());
            let commands = unfinished.flat_map(|status| &status.mutation.commands);
            for expr in commands
                .flat_map(|command| assignments_of(command).iter().map(|(_, value)| value).chain(filter_of(command)))
            {
                self.is_entangled |= is_replicated && expr::functions::find_nondeterministic(expr).is_some();
                expr.walk(&mut |expr| {
                    if let ExprKind::Subquery(query) = &expr.kind {
                        self.is_entangled |= is_replicated;
                        self.add_query(world, query, 0);
                    }
                });
            }
        }
    }

    pub fn includes(&self, table: &TableId) -> bool {
        self.tables.contains(table)
    }

    /// The replicas that the query could be sent to, the connected one first.
    pub fn replicas(&self, here: ReplicaId) -> Vec<ReplicaId> {
        let others = ReplicaId::ALL.into_iter().filter(|&other| self.is_replicated && other != here);
        [here].into_iter().chain(others).collect()
    }

    pub fn moves(&self, asked: ReplicaId, replica: ReplicaId) -> bool {
        self.is_entangled || replica == asked
    }

    pub fn actions(&self, world: &World, asked: ReplicaId) -> Vec<Action> {
        let sites = |table: &TableId, replica| self.includes(table) && self.moves(asked, replica);
        let matters = |action: &Action| match action.work {
            Work::Trim => false,
            Work::Move(_) | Work::Cleanup => self.sees_system,
            _ => true,
        };
        world.actions_where(&sites).filter(matters).collect()
    }
}
