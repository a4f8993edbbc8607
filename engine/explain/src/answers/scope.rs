//! Which tables, replicas and kinds of work could change a query's answer.

use cluster::{Action, MergeTree, ReplicaId, TableId, TableKind, Work, World};
use sql::ast::{self, Expr, ExprKind, Join, Literal, Query, SourceKind, With};
use storage::mutation::expressions_of;

pub(super) struct Scope {
    /// In order.
    pub tables: Vec<TableId>,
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
    pub fn new(world: &World, query: &Query, read: Vec<TableId>) -> Self {
        let mut scope = Scope {
            tables: Vec::new(),
            sees_names: false,
            sees_system: false,
            is_entangled: false,
            is_replicated: false,
        };
        read.iter().for_each(|id| scope.add_table(id));
        scope.add_query(world, query, 0);

        if scope.sees_system {
            scope.sees_names = true;
            world.merge_trees().for_each(|(id, _)| scope.add_table(id));
        }
        let mut done = Vec::new();
        while let Some((id, table)) = world.merge_trees().find(|(id, _)| scope.includes(id) && !done.contains(id)) {
            done.push(id);
            scope.add_pending_work(world, table);
        }
        scope
    }

    fn add_query(&mut self, world: &World, query: &Query, depth: usize) {
        self.add_names(query);
        query.clone().for_each_table_mut(&mut |name| {
            let id = TableId::resolve(name, &world.connection().database);
            self.sees_system |= is_system(&id.database) && !["one", "numbers"].contains(&&*id.name);
            match world.table(&id).map(|table| &table.kind) {
                Ok(TableKind::View { query, .. }) if depth < world.tables().count() => {
                    self.add_query(world, query, depth + 1)
                }
                Ok(TableKind::MaterializedView { target, .. }) => self.add_table(target),
                _ => self.add_table(&id),
            }
        });
    }

    /// Notes the virtual columns and the functions that show more than rows, wherever they stand.
    fn add_names(&mut self, query: &Query) {
        let mut select = match query {
            Query::Select(select) => select.clone(),
            Query::Combined { operands, .. } => return operands.iter().for_each(|operand| self.add_names(operand)),
        };
        for with in &select.with {
            if let With::Query(_, query) = with {
                self.add_names(query);
            }
        }
        let joined = select
            .joins
            .iter()
            .filter_map(|join| if let Join::Table { source, .. } = join { Some(source) } else { None });
        for source in select.from.iter().chain(joined) {
            match &source.kind {
                SourceKind::Subquery(query) => self.add_names(query),
                SourceKind::Explain(explain) => {
                    self.sees_names = true;
                    self.add_names(&explain.query);
                }
                SourceKind::Function(call) => call.walk(&mut |argument| self.sees_system |= names_system(argument)),
                SourceKind::Table(_) => {}
            }
        }
        select.for_each_expr_mut(&mut |expr| {
            expr.walk(&mut |expr| match &expr.kind {
                ExprKind::Name(path) => {
                    self.sees_names |= path.iter().any(|name| name.starts_with("_part") || name.starts_with("_block_"));
                    self.sees_system |= path.iter().any(|name| name == "_disk_name");
                }
                ExprKind::Call(call) => {
                    let is = |name: &str| call.name.eq_ignore_ascii_case(name);
                    self.is_entangled |= is("clusterAllReplicas");
                    self.sees_names |= is("clusterAllReplicas") || is("hostName") || is("mergeTreeIndex");
                }
                ExprKind::Subquery(query) => self.add_names(query),
                _ => {}
            })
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
            for expr in commands.flat_map(expressions_of) {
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
        self.tables.binary_search(table).is_ok()
    }

    fn add_table(&mut self, table: &TableId) {
        if let Err(position) = self.tables.binary_search(table) {
            self.tables.insert(position, table.clone());
        }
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

fn is_system(database: &str) -> bool {
    matches!(database, "system" | "sim")
}

/// A table function takes a table or a database by its name, or in a string.
fn names_system(argument: &Expr) -> bool {
    match &argument.kind {
        ExprKind::Name(path) => is_system(&path[0]),
        ExprKind::Literal(Literal::String(text)) => {
            String::from_utf8_lossy(text).split('.').next().is_some_and(is_system)
        }
        _ => false,
    }
}
