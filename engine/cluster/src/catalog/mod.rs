//! The tables, and how a query sees them from one replica.

mod snapshot;

use std::sync::Arc;

use data::{Block, Result, bail, error, not_modelled};
use query::TableId;
use rpds::VectorSync;
pub use snapshot::Snapshot;
use sql::ast;
use storage::Columns;

use crate::{MergeTree, World};

#[derive(Clone, Debug)]
pub struct Table {
    /// Never reused, like ClickHouse's table UUID.
    pub serial: u64,
    pub created: u64,
    /// The number of the statement that created it.
    pub created_by: usize,
    pub kind: TableKind,
    /// Its name and, for a MergeTree table, its definition are those that it was created with:
    /// [`Table::statement`] has the current ones.
    pub(crate) create: Arc<ast::Create>,
}

#[derive(Clone, Debug)]
pub enum TableKind {
    MergeTree(Box<MergeTree>),
    /// Memory and the Log family, with each replica's blocks.
    Memory {
        columns: Arc<Columns>,
        blocks: [VectorSync<Block>; 3],
    },
    /// Null and Merge, which hold no rows.
    Null {
        columns: Arc<Columns>,
    },
    View {
        columns: Arc<Columns>,
        query: Arc<ast::Query>,
    },
    /// An insert trigger on `source`. It owns `target` if it was created without TO.
    MaterializedView {
        columns: Arc<Columns>,
        query: Arc<ast::Query>,
        source: Option<TableId>,
        target: TableId,
    },
}

impl Table {
    pub fn merge_tree(&self) -> Option<&MergeTree> {
        if let TableKind::MergeTree(table) = &self.kind { Some(table) } else { None }
    }

    pub fn columns(&self) -> &Columns {
        match &self.kind {
            TableKind::MergeTree(table) => &table.schema.columns,
            TableKind::Memory { columns, .. }
            | TableKind::Null { columns }
            | TableKind::View { columns, .. }
            | TableKind::MaterializedView { columns, .. } => columns,
        }
    }

    pub fn definition(&self) -> &ast::Definition {
        self.merge_tree().map_or(&self.create.definition, |table| &table.schema.definition)
    }

    pub fn engine(&self) -> &str {
        match (&self.kind, &self.definition().engine) {
            (TableKind::MaterializedView { .. }, _) => "MaterializedView",
            (_, Some(engine)) => &engine.name,
            (_, None) => "View",
        }
    }

    pub(crate) fn is_temporary(&self) -> bool {
        self.create.kind == ast::CreateKind::Temporary
    }

    /// What SHOW CREATE prints.
    pub fn statement(&self, id: &TableId) -> ast::Create {
        ast::Create { name: table_name(id), definition: self.definition().clone(), ..(*self.create).clone() }
    }

    /// The database and the pattern of a Merge table.
    pub(crate) fn merged_tables(&self) -> Option<[String; 2]> {
        let engine = self.definition().engine.as_ref().filter(|engine| engine.name == "Merge")?;
        let text = |argument: &ast::Expr| match &argument.kind {
            ast::ExprKind::Literal(ast::Literal::String(text)) => String::from_utf8(text.clone()).ok(),
            _ => None,
        };
        engine.arguments.iter().map(text).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The inner table of a materialized view that was created without TO.
    pub(crate) fn owned_target(&self) -> Option<&TableId> {
        match (&self.kind, &self.create.kind) {
            (TableKind::MaterializedView { target, .. }, ast::CreateKind::MaterializedView { to: None }) => {
                Some(target)
            }
            _ => None,
        }
    }
}

pub(crate) fn table_name(id: &TableId) -> ast::TableName {
    ast::TableName { database: Some(id.database.clone()), table: id.name.clone(), span: Default::default() }
}

impl World {
    pub fn table(&self, id: &TableId) -> Result<&Table> {
        self.check_database(&id.database)?;
        self.tables.get(id).map(|table| &**table).ok_or_else(|| {
            let hint = sql::names::hint(&id.name, self.tables.keys().map(|other| &*other.name));
            error!(UNKNOWN_TABLE, "Table {id} does not exist{hint}")
        })
    }

    /// The materialized views that an insert into the table fires, in order of name.
    pub fn views_on<'a>(&'a self, id: &'a TableId) -> impl Iterator<Item = (&'a TableId, &'a Table)> {
        self.views.iter().map(|(id, view)| (id, &**view)).filter(move |(_, table)| {
            matches!(&table.kind, TableKind::MaterializedView { source: Some(source), .. } if source == id)
        })
    }

    pub(crate) fn put_table(&mut self, id: &TableId, table: Arc<Table>) {
        if matches!(table.kind, TableKind::MaterializedView { .. }) {
            self.views.insert_mut(id.clone(), table.clone());
        } else {
            self.views.remove_mut(id);
        }
        self.tables.insert_mut(id.clone(), table);
    }

    pub(crate) fn take_table(&mut self, id: &TableId) -> Option<Arc<Table>> {
        let table = self.tables.get(id)?.clone();
        self.tables.remove_mut(id);
        self.views.remove_mut(id);
        Some(table)
    }

    /// Whether a table has the name, even a detached one.
    pub(crate) fn is_taken(&self, id: &TableId) -> bool {
        self.tables.contains_key(id) || self.detached_tables.contains_key(id)
    }

    pub(crate) fn has_database(&self, name: &str) -> bool {
        self.databases.iter().any(|database| database == name)
    }

    pub(crate) fn check_database(&self, database: &str) -> Result<()> {
        if crate::system::is_built_in(database) {
            return Err(not_modelled!("this statement on the database {database}"));
        }
        if !self.has_database(database) {
            let hint = sql::names::hint(database, self.databases.iter().map(String::as_str));
            bail!(UNKNOWN_DATABASE, "Database {database} does not exist{hint}");
        }
        Ok(())
    }

    pub(crate) fn id_of(&self, name: &ast::TableName) -> TableId {
        TableId::resolve(name, &self.connection.database)
    }

    /// The table that a statement names, which must exist.
    pub(crate) fn existing(&self, name: &ast::TableName) -> Result<TableId> {
        let id = self.id_of(name);
        self.table(&id).map_err(|error| error.at(name.span))?;
        Ok(id)
    }

    /// For its definition, which a detached table has too.
    pub(crate) fn defined(&self, name: &ast::TableName) -> Result<&Table> {
        let id = self.id_of(name);
        let table = self.detached_tables.get(&id).map_or_else(|| self.table(&id), |table| Ok(table));
        table.map_err(|missing| error!(CANNOT_GET_CREATE_TABLE_QUERY, "{}", missing.message).at(name.span))
    }

    /// Where the named table's rows are: a materialized view passes statements on to its target.
    pub(crate) fn storage_of(&self, name: &ast::TableName) -> Result<TableId> {
        let mut id = self.existing(name)?;
        for _ in 0..=self.views.size() {
            match &self.table(&id)?.kind {
                TableKind::MaterializedView { target, .. } => id = target.clone(),
                _ => return Ok(id),
            }
        }
        bail!(TOO_DEEP_RECURSION, "The materialized view {id} is, in the end, its own target")
    }

    /// As [`storage_of`](Self::storage_of), for a statement that a view does not pass on to a target named by TO.
    pub(crate) fn own_storage_of(&self, name: &ast::TableName) -> Result<TableId> {
        let id = self.storage_of(name)?;
        match self.tables[&self.id_of(name)].create.kind {
            ast::CreateKind::MaterializedView { to: Some(_) } => {
                Err(error!(INCORRECT_QUERY, "The view writes to the table {id}. Run the statement on that")
                    .at(name.span))
            }
            _ => Ok(id),
        }
    }

    /// As [`own_storage_of`](Self::own_storage_of), for a statement that only the MergeTree family takes.
    pub(crate) fn merge_tree_named(&self, name: &ast::TableName, statement: &str) -> Result<TableId> {
        let id = self.own_storage_of(name)?;
        match &self.tables[&id] {
            table if table.merge_tree().is_some() => Ok(id),
            table => {
                Err(error!(NOT_IMPLEMENTED, "The engine {} does not support {statement}", table.engine()).at(name.span))
            }
        }
    }

    /// Panics on any other table: statements check before they act.
    pub(crate) fn merge_tree(&self, id: &TableId) -> &MergeTree {
        self.tables[id].merge_tree().expect("checked to be a MergeTree table")
    }

    pub(crate) fn merge_tree_mut(&mut self, id: &TableId) -> &mut MergeTree {
        let TableKind::MergeTree(table) = &mut self.table_mut(id).kind else {
            unreachable!("checked to be a MergeTree table")
        };
        table
    }

    pub(crate) fn table_mut(&mut self, id: &TableId) -> &mut Table {
        Arc::make_mut(self.tables.get_mut(id).expect("checked to exist"))
    }
}
