//! One table of FROM or JOIN: a stored table, a view, a CTE or a subquery.

use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use data::{Arrange, Block, Column, DataType, Field, Result, bail, error, not_modelled};
use expr::{Bound, ColumnScope, Context, Scope};
use sql::ast::{self, DefaultKind, SourceKind};
use storage::{Columns, MergeRule};

use super::scope::{Outer, SelectScope, find_column};
use super::{Planned, Planner};
use crate::plan::{Demand, Plan, Scan, Source, has};
use crate::{Relation, TableId};

#[derive(Clone, Copy, PartialEq)]
pub enum ColumnKind {
    Ordinary,
    Materialized,
    Alias,
    Virtual,
}

#[derive(Clone)]
pub struct TableColumn {
    pub name: Arc<str>,
    /// A column that is not modelled fails only the queries that use it.
    pub value: Result<Bound>,
    pub kind: ColumnKind,
    /// USING has made one column of this and its namesake.
    pub is_merged: bool,
}

/// The names that one table brings into a query.
#[derive(Default)]
pub struct Table {
    pub id: Option<TableId>,
    pub alias: Option<String>,
    pub columns: Vec<TableColumn>,
    pub nature: Nature,
}

/// What is behind a table's name, which decides what PREWHERE and SAMPLE do.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Nature {
    #[default]
    Derived,
    MergeTree,
    /// Several MergeTree tables read as one, none with FINAL.
    OfPlainScans,
    OfOthers,
}

/// A table, and the plan that reads it.
pub struct Opened {
    pub plan: Plan,
    pub table: Table,
}

impl TableColumn {
    pub fn new(name: impl Into<Arc<str>>, value: Result<Bound>, kind: ColumnKind) -> Self {
        Self { name: name.into(), value, kind, is_merged: false }
    }

    pub fn of(field: &Field, kind: ColumnKind) -> Self {
        Self::new(field.name.clone(), Ok(Bound::column(field)), kind)
    }
}

impl Table {
    pub fn qualifier(&self) -> Option<&str> {
        self.alias.as_deref().or(self.id.as_ref().map(|id| id.name.as_str()))
    }

    /// What follows `alias.`, `table.` or `database.table.`
    pub fn strip_qualifier<'a>(&self, path: &'a [String]) -> Option<&'a [String]> {
        match (path, &self.id) {
            ([alias, rest @ ..], _) if self.alias.as_ref() == Some(alias) => Some(rest),
            ([database, name, rest @ ..], Some(id)) if id.database == *database && id.name == *name => Some(rest),
            ([name, rest @ ..], Some(id)) if id.name == *name => Some(rest),
            _ => None,
        }
    }

    pub fn column(&self, name: &str) -> Option<&TableColumn> {
        self.columns.iter().find(|column| &*column.name == name)
    }

    pub fn find(&self, path: &[String], context: &Context) -> Result<Option<Bound>> {
        match (find_column(&self.columns, path, context)?, self.strip_qualifier(path)) {
            (None, Some(rest)) => find_column(&self.columns, rest, context),
            (found, _) => Ok(found),
        }
    }
}

impl Opened {
    /// The scan, if this is a MergeTree table itself rather than a view, a CTE or a subquery over one.
    pub fn scan_of<'a>(table: &Table, plan: &'a mut Plan) -> Option<&'a mut Scan> {
        match &mut plan.source {
            Source::Table(scan) if table.nature == Nature::MergeTree => Some(scan),
            _ => None,
        }
    }

    pub fn new(source: Source, fields: &[Field]) -> Self {
        let columns = fields.iter().map(|field| TableColumn::of(field, ColumnKind::Ordinary)).collect();
        Self { plan: source.into(), table: Table { columns, ..Table::default() } }
    }

    pub fn of_block(block: Block) -> Self {
        let fields = block.fields.clone();
        Self::new(Source::Blocks(vec![block]), &fields)
    }

    /// `system.one`, which a SELECT with no FROM reads.
    pub fn one() -> Self {
        let mut row = Block::of_rows(1);
        row.push(Field::new("dummy", DataType::UInt8), Column::from(vec![0u8]));
        Self::of_block(row)
    }
}

impl From<Planned> for Opened {
    fn from(planned: Planned) -> Self {
        // A constant is still one outside its subquery.
        let value = |field: Field| planned.plan.constant(&field).cloned().unwrap_or_else(|| Bound::column(&field));
        let column = |(name, field)| TableColumn::new(name, Ok(value(field)), ColumnKind::Ordinary);
        let columns = planned.outputs.into_iter().map(column).collect();
        Self { plan: planned.plan, table: Table { columns, ..Table::default() } }
    }
}

/// Whether to read with FINAL.
#[derive(Clone, Copy, PartialEq)]
pub enum Final {
    No,
    Written,
    /// Only if the engine has a use for it.
    WherePossible,
}

impl SelectScope<'_> {
    pub fn open(&mut self, source: &ast::Source, inherits_final: bool) -> Result<Opened> {
        let mode = match source.is_final {
            true => Final::Written,
            false if inherits_final || self.context.settings.flag("final") => Final::WherePossible,
            false => Final::No,
        };
        // A subquery in FROM cannot use the tables before it.
        let outer = Outer { tables: &[], ..self.outer() };
        let subquery = |planned: Planned| match mode {
            Final::Written => Err(error!(UNSUPPORTED_METHOD, "FINAL cannot follow a subquery")),
            _ => Ok(Opened::from(planned)),
        };
        let mut opened = match &source.kind {
            SourceKind::Table(name) => {
                match self.planner.find_cte(&name.table, outer).filter(|_| name.database.is_none()) {
                    Some((query, level)) => {
                        let mut opened = subquery(self.planner.cte(query, &self.context, level)?)?;
                        opened.table.id = Some(TableId { database: String::new(), name: name.table.clone() });
                        opened
                    }
                    None => {
                        let id = TableId::resolve(name, &self.context.database);
                        self.planner.table(id, mode, &self.context).map_err(|error| error.at(name.span))?
                    }
                }
            }
            SourceKind::Function(call) => self.table_function(call, mode).map_err(|error| error.at(call.span))?,
            SourceKind::Subquery(query) => subquery(self.planner.query(query, &self.context, outer)?)?,
            SourceKind::Explain(explain) => Opened::of_block(self.planner.explain(explain, &self.context, outer)?),
        };
        if let Some(sample) = &source.sample {
            opened.sample(sample, &source.kind)?;
        }
        opened.table.alias.clone_from(&source.alias);
        Ok(opened)
    }
}

impl Planner<'_> {
    /// The CTE's query, and the scope that it was written in.
    pub fn find_cte<'a>(&self, name: &str, outer: Outer<'a>) -> Option<(&'a ast::Query, Outer<'a>)> {
        let open = self.shared.open_ctes.borrow();
        outer.levels().find_map(|level| {
            level.with.iter().find_map(|item| match item {
                ast::With::Query(own, query) if own == name && !open.contains(&ptr::from_ref(query)) => {
                    Some((query, Outer { tables: &[], ..level }))
                }
                _ => None,
            })
        })
    }

    fn cte(&self, query: &ast::Query, context: &Context, outer: Outer) -> Result<Planned> {
        self.shared.open_ctes.borrow_mut().push(query);
        let planned = self.query(query, context, outer);
        self.shared.open_ctes.borrow_mut().pop();
        planned
    }

    pub fn table(&self, id: TableId, mode: Final, context: &Rc<Context>) -> Result<Opened> {
        let refuse_final = |engine: &str| match mode {
            Final::Written => Err(error!(ILLEGAL_FINAL, "{id} is a {engine} table, which does not support FINAL")),
            _ => Ok(()),
        };
        let mut opened = match super::table_functions::generated_table(&id, context) {
            Some(opened) => refuse_final("system").map(|()| opened)?,
            None => match self.catalog.relation(&id)? {
                Relation::MergeTree { id, schema, parts } => {
                    let merges_rows = schema.rule != MergeRule::Keep;
                    if !merges_rows {
                        refuse_final("plain MergeTree")?;
                    }
                    let mut columns = stored_table_columns(&schema.columns, context);
                    let virtuals = storage::read::virtual_columns(&schema);
                    let unshadowed = virtuals.iter().filter(|field| !has(&schema.columns.all, field));
                    columns.extend(unshadowed.map(|field| TableColumn::of(field, ColumnKind::Virtual)));
                    let scan = Scan {
                        id,
                        schema,
                        parts,
                        is_final: merges_rows && mode != Final::No,
                        prewhere: None,
                        sample: None,
                        known: None,
                        demand: Demand::All,
                        context: context.clone(),
                    };
                    let table = Table { columns, nature: Nature::MergeTree, ..Table::default() };
                    Opened { plan: Source::Table(Box::new(scan)).into(), table }
                }
                Relation::Memory { columns, blocks } => {
                    refuse_final("Memory or Null")?;
                    let columns = stored_table_columns(&columns, context);
                    Opened { plan: Source::Blocks(blocks).into(), table: Table { columns, ..Table::default() } }
                }
                // A view accepts FINAL, and does not pass it on.
                Relation::View { query, columns, database } => {
                    self.view(&query, &columns, &Context { database, ..(**context).clone() })?
                }
                Relation::Merge { columns, tables, is_view: true } => self.merge(&columns, tables, mode, context)?,
                Relation::Merge { columns, tables, .. } => self.merge(&columns, tables, mode.lenient(), context)?,
                Relation::System { rows, unmodelled } => {
                    refuse_final("system")?;
                    let mut opened = Opened::of_block(rows);
                    opened.table.columns.extend(unmodelled.into_iter().map(|name| {
                        let refusal = not_modelled!("the column {name} of system.{}", id.name);
                        TableColumn::new(name, Err(refusal), ColumnKind::Ordinary)
                    }));
                    opened
                }
            },
        };
        if opened.table.column("_table").is_none() {
            let value = Bound::constant(DataType::LowCardinality(DataType::String.into()), id.name.as_str().into());
            opened.table.columns.push(TableColumn::new("_table", Ok(value), ColumnKind::Virtual));
        }
        opened.table.id = Some(id);
        Ok(opened)
    }

    fn view(&self, query: &ast::Query, columns: &Columns, context: &Context) -> Result<Opened> {
        let mut opened = Opened::from(self.query(query, context, Outer::default()).map_err(data::Error::unplaced)?);
        let mut declared = Vec::new();
        for field in &columns.all {
            let value = match opened.table.column(&field.name) {
                Some(column) => column.value.clone()?.cast(&field.ty),
                None => bail!(NOT_FOUND_COLUMN_IN_BLOCK, "The view's query has no column {}", field.name),
            };
            declared.push(TableColumn::new(field.name.clone(), value, ColumnKind::Ordinary));
        }
        opened.table.columns = declared;
        Ok(opened)
    }
}

pub fn stored_table_columns(columns: &Columns, context: &Context) -> Vec<TableColumn> {
    let mut scope = ColumnScope { aliases: &columns.aliases, ..ColumnScope::new(context, &columns.stored) };
    let column = |field: &Field| {
        let (value, kind) = match (columns.check_modelled(&field.name), columns.default_of(&field.name)) {
            (_, Some((DefaultKind::Ephemeral, _))) => {
                let error = error!(NO_SUCH_COLUMN_IN_TABLE, "Column {} is EPHEMERAL, so it cannot be read", field.name);
                (Err(error), ColumnKind::Virtual)
            }
            (_, Some((DefaultKind::Alias, _))) => {
                (scope.name(&[field.name.to_string()]).map_err(data::Error::unplaced), ColumnKind::Alias)
            }
            (typed, Some((DefaultKind::Materialized, _))) => {
                (typed.map(|()| Bound::column(field)), ColumnKind::Materialized)
            }
            (typed, _) => (typed.map(|()| Bound::column(field)), ColumnKind::Ordinary),
        };
        TableColumn::new(field.name.clone(), value, kind)
    };
    let mut all: Vec<_> = columns.all.iter().map(column).collect();
    all.arrange_by_key(|column| column.kind == ColumnKind::Alias);
    all
}
