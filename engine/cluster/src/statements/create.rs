//! CREATE TABLE and CREATE VIEW.

use std::sync::Arc;

use data::{Field, Result, bail, error, not_modelled};
use expr::{Bound, ColumnScope};
use query::TableId;
use sql::ast::{self, Create, CreateKind, Definition, IfExists, Query, SourceKind};
use sql::names::{self, Kind};
use storage::{Columns, Schema};

use super::Run;
use crate::catalog::table_name;
use crate::{MergeTree, Table, TableKind};

const IN_MEMORY: [&str; 4] = ["Memory", "Log", "TinyLog", "StripeLog"];

impl Run<'_> {
    pub(super) fn create(&mut self, written: &Create) -> Result<()> {
        let id = self.world.id_of(&written.name);
        self.world.check_database(&id.database).map_err(|error| error.at(written.name.span))?;
        let exists = self.world.is_taken(&id);
        match written.if_exists {
            IfExists::Keep if exists => return Ok(()),
            IfExists::Fail if exists && self.context.settings.flag("create_if_not_exists") => return Ok(()),
            IfExists::MustReplace => drop(self.world.existing(&written.name)?),
            _ if self
                .world
                .tables
                .get(&id)
                .is_some_and(|old| old.is_temporary() != (written.kind == CreateKind::Temporary)) =>
            {
                return Err(not_modelled!("a temporary table and another of the same name").at(written.name.span));
            }
            IfExists::Fail if exists => {
                return Err(error!(TABLE_ALREADY_EXISTS, "Table {id} already exists").at(written.name.span));
            }
            _ => {}
        }
        // CREATE OR REPLACE … AS SELECT may read the table that it replaces.
        let sources = self.world.clone();
        let mut create =
            Create { if_exists: IfExists::Fail, like: None, clone: false, populate: false, ..written.clone() };
        self.complete_definition(&mut create, written.like.as_ref())?;
        expand_macros(&mut create.definition, &id);
        self.world.remove_table(&id);

        let query = create.query.clone();
        let kind = match create.kind.clone() {
            CreateKind::Table | CreateKind::Temporary => {
                create.query = None;
                // What comes from another table points into that table's statement.
                self.storage(&mut create.definition)
                    .map_err(|error| if written.like.is_some() { error.unplaced() } else { error })?
            }
            CreateKind::View => TableKind::View {
                columns: self.columns(&mut create.definition, &create.kind)?,
                query: stored_query(&create)?,
            },
            CreateKind::MaterializedView { to } => self.materialized_view(&id, &mut create, to)?,
        };
        let is_view = create.kind == CreateKind::View;
        self.add_table(&id, kind, create);
        if let Some(source) = written.like.as_ref().filter(|_| written.clone) {
            let command = ast::PartitionCommand::AttachFrom(source.clone());
            self.partition_command(
                &self.world.merge_tree_named(&written.name, "CLONE AS")?,
                &ast::Partition::All,
                &command,
            )?;
        }
        match query.filter(|_| written.populate && !is_view) {
            Some(query) => {
                // A table that could not be filled stays, unless it was to replace another.
                let stays = matches!(written.if_exists, IfExists::Fail | IfExists::Keep);
                let created = stays.then(|| self.world.clone());
                self.insert_select(&written.name, &[], &query, &sources)
                    .inspect_err(|error| self.committed = created.filter(|_| !error.is_not_modelled()))
            }
            None => Ok(()),
        }
    }

    fn add_table(&mut self, id: &TableId, kind: TableKind, create: Create) {
        self.world.tables_created += 1;
        let (created, created_by) = (self.world.now, self.world.statements_run());
        let table = Table { serial: self.world.tables_created, created, created_by, kind, create: create.into() };
        self.world.put_table(id, table.into());
    }

    /// Fills in what the statement leaves to another table, to its query, or to the defaults.
    fn complete_definition(&mut self, create: &mut Create, like: Option<&ast::TableName>) -> Result<()> {
        if let Some(name) = like {
            let id = self.world.id_of(name);
            if crate::system::is_built_in(&id.database) {
                return Err(not_modelled!("a table made like the system table {id}"));
            }
            let model = self.world.defined(name)?;
            if model.create.query.is_some() && create.definition.engine.is_none() {
                bail!(INCORRECT_QUERY, "Cannot CREATE a table AS {id}, it is a view");
            }
            if model.definition().old_engine.is_some()
                && create.definition.engine.is_none()
                && !self.context.settings.flag("allow_deprecated_syntax_for_merge_tree")
            {
                bail!(BAD_ARGUMENTS, "{id} gives its keys as arguments of its engine, which is deprecated");
            }
            inherit(&mut create.definition, model.definition());
        }
        if let Some(query) = &mut create.query {
            self.qualify(query);
            let fields = self.query(|executor| executor.describe(query))?;
            if create.definition.columns.is_empty() {
                create.definition.columns = fields.iter().map(column_definition).collect::<Result<_>>()?;
            }
        }
        let default_engine = match create.kind {
            CreateKind::Table | CreateKind::MaterializedView { to: None } => {
                self.context.settings.text("default_table_engine")
            }
            CreateKind::Temporary => "Memory",
            _ => return Ok(()),
        };
        create
            .definition
            .engine
            .get_or_insert_with(|| ast::Engine { name: default_engine.into(), arguments: Vec::new() });
        Ok(())
    }

    /// A stored query names each table's database, so that USE cannot change its meaning.
    pub(super) fn qualify(&self, query: &mut Query) {
        query.for_each_table_mut(&mut |name| self.qualify_name(name));
    }

    pub(super) fn qualify_name(&self, name: &mut ast::TableName) {
        name.database.get_or_insert_with(|| self.context.database.clone());
    }

    pub(super) fn columns(&self, definition: &mut Definition, kind: &CreateKind) -> Result<Arc<Columns>> {
        let columns = Columns::new(&definition.columns, &self.context)?;
        if *kind != CreateKind::View {
            columns.check_storable()?;
        }
        if !matches!(kind, CreateKind::MaterializedView { .. }) {
            columns.check_suspicious(&Columns::default(), &self.context)?;
        }
        definition.columns = columns.definitions.clone();
        Ok(columns.into())
    }

    fn storage(&self, definition: &mut Definition) -> Result<TableKind> {
        let engine = definition.engine.clone().expect("complete_definition gives every table an engine");
        let name = engine.name.as_str();
        let kind = match name {
            _ if Schema::handles(name) => {
                TableKind::MergeTree(MergeTree::new(Schema::new(definition, &self.context)?).into())
            }
            "Distributed" => return Err(ask_for_local_table(&engine)),
            "Merge" => TableKind::Null { columns: self.merge_columns(definition)? },
            "Null" => TableKind::Null { columns: self.columns(definition, &CreateKind::Table)? },
            _ if IN_MEMORY.contains(&name) => {
                TableKind::Memory { columns: self.columns(definition, &CreateKind::Table)?, blocks: Default::default() }
            }
            _ => return Err(names::missing(Kind::Engine, name)),
        };
        if !matches!(kind, TableKind::MergeTree(_)) {
            check_plain_engine(&engine, definition)?;
        }
        Ok(kind)
    }

    /// Also evaluates the engine's arguments, as ClickHouse stores them.
    fn merge_columns(&self, definition: &mut Definition) -> Result<Arc<Columns>> {
        let refusal = || not_modelled!("a Merge table without columns, a database's name and a pattern");
        let engine = definition.engine.as_mut().filter(|engine| engine.arguments.len() == 2).ok_or_else(refusal)?;
        for argument in &mut engine.arguments {
            let text = match &argument.kind {
                ast::ExprKind::Name(path) => Some(path.join(".").into()),
                _ => expr::bind(argument, &mut ColumnScope::new(&self.context, &[]))
                    .map_err(|_| refusal())?
                    .as_constant(),
            };
            let Some(data::Value::String(text)) = text else { return Err(refusal()) };
            *argument =
                ast::Literal::String(if text.is_empty() { self.context.database.clone().into() } else { text }).into();
        }
        if definition.columns.is_empty() { Err(refusal()) } else { self.columns(definition, &CreateKind::Table) }
    }

    fn materialized_view(
        &mut self,
        id: &TableId,
        create: &mut Create,
        to: Option<ast::TableName>,
    ) -> Result<TableKind> {
        let query = stored_query(create)?;
        let target = match to {
            Some(name) => {
                let target = self.world.existing(&name)?;
                self.check_view_fits(&query, &target)?;
                create.kind = CreateKind::MaterializedView { to: Some(table_name(&target)) };
                target
            }
            None => {
                let inner = TableId {
                    database: id.database.clone(),
                    name: format!(".inner_id.{}.{}", id.name, self.world.tables_created),
                };
                let kind = self.storage(&mut create.definition)?;
                self.add_table(&inner, kind, Create { kind: CreateKind::Table, query: None, ..create.clone() });
                create.definition = self.world.tables[&inner].definition().clone();
                inner
            }
        };
        let source = self.leftmost_table(&query)?;
        Ok(TableKind::MaterializedView {
            columns: self.columns(&mut create.definition, &create.kind)?,
            query,
            source,
            target,
        })
    }

    /// Every column of the query must have a namesake in the target that it converts to.
    pub(super) fn check_view_fits(&mut self, query: &Query, target: &TableId) -> Result<()> {
        if self.context.settings.flag("allow_materialized_view_with_bad_select") {
            return Ok(());
        }
        for field in self.query(|executor| executor.describe(query))? {
            match self.world.table(target)?.columns().field(&field.name) {
                Some(column) => drop(Bound::column(&field).cast(&column.ty)?),
                None => bail!(
                    THERE_IS_NO_COLUMN,
                    "The SELECT gives a column '{}' that the target table {target} lacks. Use AS to name it after one of the target's",
                    field.name
                ),
            }
        }
        Ok(())
    }

    /// The one table whose inserts fire a materialized view.
    pub(super) fn leftmost_table(&self, query: &Query) -> Result<Option<TableId>> {
        let Query::Select(select) = query else {
            return Err(not_modelled!("a materialized view over UNION, EXCEPT or INTERSECT"));
        };
        match select.from.as_ref().map(|source| &source.kind) {
            Some(SourceKind::Table(name)) if name.database.is_some() => Ok(Some(self.world.id_of(name))),
            Some(SourceKind::Subquery(query)) => self.leftmost_table(query),
            None => Ok(None),
            Some(_) => Err(not_modelled!("a materialized view whose first table is a CTE or a table function")),
        }
    }
}

/// ClickHouse stores a Keeper path with these two filled in, so that RENAME cannot move it.
fn expand_macros(definition: &mut Definition, id: &TableId) {
    for argument in
        definition.engine.iter_mut().filter(|engine| Schema::handles(&engine.name)).flat_map(|it| &mut it.arguments)
    {
        if let ast::ExprKind::Literal(ast::Literal::String(path)) = &mut argument.kind {
            *path =
                String::from_utf8_lossy(path).replace("{database}", &id.database).replace("{table}", &id.name).into();
        }
    }
}

fn stored_query(create: &Create) -> Result<Arc<Query>> {
    create.query.clone().map(Arc::new).ok_or_else(|| error!(INCORRECT_QUERY, "A view needs AS SELECT"))
}

/// `CREATE TABLE a AS b`: with an engine of its own, a table of the MergeTree family still takes b's keys.
fn inherit(definition: &mut Definition, model: &Definition) {
    definition.columns = model.columns.clone();
    definition.constraints = model.constraints.clone();
    definition.comment = definition.comment.take().or_else(|| model.comment.clone());
    if definition.engine.as_ref().is_some_and(|engine| !Schema::handles(&engine.name) || model.old_engine.is_some()) {
        return;
    }
    let has_own_storage =
        definition.engine.is_some() || definition.order_by.is_some() || !definition.settings.is_empty();
    if !has_own_storage {
        (definition.ttl, definition.settings) = (model.ttl.clone(), model.settings.clone());
        definition.old_engine = model.old_engine.clone();
    }
    definition.engine = definition.engine.take().or_else(|| model.engine.clone());
    (definition.indexes, definition.projections) = (model.indexes.clone(), model.projections.clone());
    for (own, inherited) in [
        (&mut definition.primary_key, &model.primary_key),
        (&mut definition.partition_by, &model.partition_by),
        (&mut definition.order_by, &model.order_by),
        (&mut definition.sample_by, &model.sample_by),
    ] {
        *own = own.take().or_else(|| inherited.clone());
    }
}

pub(super) fn column_definition(field: &Field) -> Result<ast::ColumnDefinition> {
    let ty = sql::parse_type(&field.ty.to_string())?;
    Ok(ast::ColumnDefinition { name: field.name.to_string(), ty: Some(ty), ..Default::default() })
}

pub(super) fn check_plain_engine(engine: &ast::Engine, definition: &Definition) -> Result<()> {
    let keys = [&definition.partition_by, &definition.primary_key, &definition.order_by, &definition.sample_by];
    let has_ttl = !definition.ttl.is_empty() || definition.columns.iter().any(|column| column.ttl.is_some());
    if keys.iter().any(|key| key.is_some())
        || has_ttl
        || !definition.indexes.is_empty()
        || !definition.projections.is_empty()
    {
        bail!(BAD_ARGUMENTS, "The engine {} takes no keys, indexes, projections or TTL", engine.name);
    }
    if !engine.arguments.is_empty() && engine.name != "Merge" {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "The engine {} takes no arguments", engine.name);
    }
    definition
        .settings
        .first()
        .map_or(Ok(()), |setting| Err(not_modelled!("settings of the engine {}", engine.name).at(setting.span)))
}

fn ask_for_local_table(engine: &ast::Engine) -> data::Error {
    let local = engine.arguments.get(2).map_or_else(String::new, |table| format!(" ({table})"));
    not_modelled!(
        "the Distributed engine, which stores no rows. Give the CREATE TABLE of the local table behind it{local}"
    )
}
