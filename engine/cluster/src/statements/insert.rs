//! INSERT: reading or selecting the rows, and gathering them into blocks.

use data::cast::{Mode, cast};
use data::text::{InputRows, read_block};
use data::{Block, Column, Error, Field, Result, Span, bail, error, not_modelled};
use expr::ColumnScope;
use query::{Executor, TableId};
use sql::ast::{self, DefaultKind, ExprKind, Insert, InsertSource, Query, TableName};
use storage::Columns;
use storage::table::names::first_repeat;

use super::Run;
use super::write::{MOST_STORED_BYTES, Provenance, hash, too_much_data};
use crate::background::Backlog;
use crate::world::with_setting;
use crate::{TableKind, World};

/// One statement's blocks on their way into a table.
struct Stream<'a> {
    table: &'a TableId,
    blocks_written: u64,
    /// The world before the last block that was written.
    before_last: Option<World>,
}

impl<'a> Stream<'a> {
    fn new(table: &'a TableId) -> Self {
        Stream { table, blocks_written: 0, before_last: None }
    }
}

impl World {
    /// Inserts one block of some of a table's columns, however many partitions it spans, and never deduplicates it.
    pub fn with_rows(&self, table: &TableId, block: Block) -> Result<World> {
        let (mut world, mut context) = (self.clone(), self.context(self.connection.replica));
        for name in ["max_partitions_per_insert_block", "insert_deduplicate"] {
            context.settings = with_setting(&context.settings, name, 0);
        }
        let input = InputRows { omitted: vec![None; block.fields.len()], block };
        let mut run = Run::new(context, &mut world, "");
        run.write(table, input, &Provenance::default())?;
        Ok(world)
    }
}

impl Run<'_> {
    pub(super) fn insert(&mut self, insert: &Insert) -> Result<()> {
        let loses_ack = std::mem::take(&mut self.world.connection.loses_ack);
        let inserted = match &insert.source {
            InsertSource::Query(query) => {
                self.insert_select(&insert.table, &insert.columns, query, &self.world.clone())
            }
            InsertSource::Data { format, offset } => self.insert_data(insert, format, *offset),
        };
        // What ClickHouse would have kept of an insert that the model refuses is unknown, so nothing is.
        if inserted.as_ref().is_err_and(Error::is_not_modelled) {
            self.committed = None;
        }
        inserted?;
        if loses_ack {
            let error = error!(
                UNKNOWN_STATUS_OF_INSERT,
                "The acknowledgement was lost: the client cannot tell whether the rows were written"
            );
            return Err(self.keeping_work(error));
        }
        Ok(())
    }

    fn insert_data(&mut self, insert: &Insert, format: &str, offset: usize) -> Result<()> {
        let (id, fields) = self.insert_target(&insert.table, &insert.columns)?;
        self.check_async_insert(&id)?;
        let (text, context) = (&self.text[offset..], self.context.clone());
        let options = sql::ParseOptions { settings: context.settings.clone(), ..self.world.connection.options.clone() };
        let read = self.query(|executor| match format.eq_ignore_ascii_case("Values") {
            true => expr::read_values(
                text,
                &fields,
                &options,
                &mut ColumnScope { subqueries: Some(executor), ..ColumnScope::new(&context, &[]) },
            ),
            false => read_block(text, format, &fields),
        });
        let InputRows { block, omitted } = read.map_err(|error| error.shifted(offset))?;

        // The format cuts blocks of one size, which are then joined until they reach another.
        let [cut, joined] =
            ["max_insert_block_size", "min_insert_block_size_rows"].map(|name| self.size_setting(name).max(1));
        let step = joined.div_ceil(cut).saturating_mul(cut);
        let mut stream = Stream::new(&id);
        let written = (0..block.rows).step_by(step).try_for_each(|start| {
            let rows = start..block.rows.min(start.saturating_add(step));
            let omitted = omitted.iter().map(|mask| mask.as_ref().map(|mask| mask[rows.clone()].to_vec())).collect();
            self.write_next(&mut stream, InputRows { block: block.slice(rows), omitted })
        });
        written.map_err(|error| self.break_off(&mut stream, error))?;
        self.await_quorum(&id)
    }

    /// An asynchronous insert that waits for its flush is an ordinary one, but for how it deduplicates.
    fn check_async_insert(&self, id: &TableId) -> Result<()> {
        let (settings, replica) = (&self.context.settings, self.world.connection.replica);
        let table = self.world.tables[id].merge_tree();
        let deduplicates = table.is_some_and(|table| table.ledger(replica).window(&table.schema.settings) > 0)
            || settings.flag("deduplicate_blocks_in_dependent_materialized_views");
        if settings.flag("async_insert") && (deduplicates || !settings.flag("wait_for_async_insert")) {
            return Err(not_modelled!("async_insert without waiting, or with deduplication"));
        }
        Ok(())
    }

    fn size_setting(&self, name: &str) -> usize {
        self.context.settings.number(name).try_into().unwrap_or(usize::MAX)
    }

    /// The query reads `sources`, the world before the statement, and so never its own output.
    pub(super) fn insert_select(
        &mut self,
        table: &TableName,
        columns: &[ast::Expr],
        query: &Query,
        sources: &World,
    ) -> Result<()> {
        let (id, fields) = self.insert_target(table, columns)?;
        let (catalog, mut context) = (sources.snapshot_for(&self.context.settings), self.context.clone());
        let block_rows = context.settings.number("min_insert_block_size_rows");
        if context.settings.flag("optimize_trivial_insert_select") && block_rows > 0 && is_trivial(query) {
            context.settings = with_setting(&context.settings, "max_block_size", block_rows);
        }
        let executor = Executor::new(&catalog, &context);
        let selected = executor.describe(query)?;
        if selected.len() != fields.len() {
            bail!(
                NUMBER_OF_COLUMNS_DOESNT_MATCH,
                "The SELECT gives {} columns, but {} are to be inserted",
                selected.len(),
                fields.len()
            );
        }
        self.convert(&Block::empty(selected.clone()), &fields)?;

        let (least_rows, least_bytes) =
            (self.size_setting("min_insert_block_size_rows"), context.settings.number("min_insert_block_size_bytes"));
        let is_enough = |rows: usize, bytes: u64| match (least_rows, least_bytes) {
            (0, 0) => true,
            _ => (least_rows > 0 && rows >= least_rows) || (least_bytes > 0 && bytes >= least_bytes),
        };
        let mut stream = Stream::new(&id);
        let mut flush =
            |run: &mut Self, blocks: &mut Vec<Block>| match Block::concat(&selected, &std::mem::take(blocks)) {
                block if block.rows == 0 => Ok(()),
                block => run.write_next(&mut stream, run.convert(&block, &fields)?),
            };
        let (mut gathered, mut rows, mut bytes) = (Vec::new(), 0, 0);
        let streamed = executor.stream(query, &mut |block| {
            let block_bytes = block.byte_size();
            if is_enough(block.rows, block_bytes) {
                flush(self, &mut gathered)?;
            }
            (rows, bytes) =
                if gathered.is_empty() { (block.rows, block_bytes) } else { (rows + block.rows, bytes + block_bytes) };
            gathered.push(block);
            if bytes > MOST_STORED_BYTES {
                return Err(too_much_data());
            }
            if is_enough(rows, bytes) { flush(self, &mut gathered) } else { Ok(()) }
        });
        streamed.and_then(|_| flush(self, &mut gathered)).map_err(|error| self.break_off(&mut stream, error))?;
        self.reads.extend(executor.reads.take());
        self.await_quorum(&id)
    }

    /// The table that gets the rows, and the columns that the statement gives.
    fn insert_target(&self, name: &TableName, list: &[ast::Expr]) -> Result<(TableId, Vec<Field>)> {
        let (named, id) = (self.world.existing(name)?, self.world.storage_of(name)?);
        if let engine @ ("View" | "Merge") = self.world.tables[&id].engine() {
            return Err(error!(NOT_IMPLEMENTED, "{id} is a {engine} table, and takes no inserts").at(name.span));
        }
        self.check_part_counts(&id)?;
        for (_, view) in self.world.views_on(&id) {
            if let TableKind::MaterializedView { target, .. } = &view.kind {
                self.world.table(target)?;
            }
        }
        let columns = self.world.tables[&named].columns();
        if list.iter().all(|expr| !matches!(expr.kind, ExprKind::Name(_))) {
            columns.all.iter().try_for_each(|field| columns.check_modelled(&field.name))?;
        }
        let fields = if list.is_empty() { columns.ordinary.clone() } else { expand_column_list(list, columns)? };
        let repeat = first_repeat(&Vec::from_iter(fields.iter().map(|field| &*field.name)));
        for (position, field) in fields.iter().enumerate() {
            let span = list.get(position).map_or_else(Span::default, |expr| expr.span);
            match columns.default_of(&field.name) {
                _ if repeat == Some(position) => {
                    return Err(error!(DUPLICATE_COLUMN, "Column {} is given more than once", field.name).at(span));
                }
                Some((DefaultKind::Materialized, _))
                    if !self.context.settings.flag("insert_allow_materialized_columns") =>
                {
                    return Err(error!(
                        ILLEGAL_COLUMN,
                        "Cannot insert column {}, because it is MATERIALIZED", field.name
                    )
                    .at(span));
                }
                _ => {}
            }
        }
        Ok((id, fields))
    }

    /// By position. A NULL bound for a column that cannot hold one becomes the column's default.
    pub(super) fn convert(&self, block: &Block, fields: &[Field]) -> Result<InputRows> {
        let mut input = InputRows { block: Block::of_rows(block.rows), omitted: Vec::new() };
        for ((from, column), to) in block.iter().zip(fields) {
            let has_nulls = from.ty.is_nullable()
                && to.ty.can_be_nullable()
                && self.context.settings.flag("insert_null_as_default");
            let converted =
                cast(column, &from.ty, &if has_nulls { to.ty.nullable() } else { to.ty.clone() }, Mode::Plain)?;
            let (values, omitted) = match &converted {
                Column::Nullable { nulls, values } if has_nulls => (Column::clone(values), Some(nulls.to_vec())),
                _ => (converted, None),
            };
            input.block.push(to.clone(), values);
            input.omitted.push(omitted);
        }
        Ok(input)
    }

    fn write_next(&mut self, stream: &mut Stream, input: InputRows) -> Result<()> {
        let (before, token) = (self.world.clone(), self.context.settings.text("insert_deduplication_token"));
        let token = (!token.is_empty()).then(|| hash((token, stream.blocks_written)));
        self.write(stream.table, input, &Provenance { token, views: Vec::new() })?;
        (self.committed, stream.before_last) = (None, Some(before));
        stream.blocks_written += 1;
        Ok(())
    }

    /// ClickHouse commits a block only when the next has arrived, so a failure loses the last one written.
    fn break_off(&mut self, stream: &mut Stream, error: data::Error) -> data::Error {
        if error.is_not_modelled() {
            self.committed = None;
        } else if self.committed.is_none() {
            self.committed = stream.before_last.take();
        }
        error
    }

    fn await_quorum(&mut self, id: &TableId) -> Result<()> {
        let Some(table) = self.world.tables[id].merge_tree().filter(|table| table.schema.replicated) else {
            return Ok(());
        };
        let mut running = table.group(self.world.connection.replica);
        running.retain(|&replica| !self.world.is_paused(replica));
        let quorum = self.context.settings.text("insert_quorum").parse().unwrap_or(2);
        if quorum < 2 {
            return Ok(());
        }
        if running.len() < quorum {
            self.committed = None;
            bail!(TOO_FEW_LIVE_REPLICAS, "{} replicas are running, fewer than the quorum of {quorum}", running.len());
        }
        self.world.catch_up(id, &running[..quorum], Backlog::Queue)
    }
}

/// Whether the query only copies rows. One that aggregates without GROUP BY gives one row, whatever its blocks.
fn is_trivial(query: &Query) -> bool {
    let select = match query {
        Query::Select(select) => select,
        Query::Combined { operands, .. } => return operands.iter().all(is_trivial),
    };
    let conditions = [&select.prewhere, &select.filter, &select.having];
    let copies = !select.distinct && select.joins.is_empty() && select.group_by.is_none() && select.order_by.is_empty();
    match select.from.as_ref().map(|source| &source.kind) {
        Some(ast::SourceKind::Subquery(_)) | None => false,
        _ => copies && select.limit_by.is_none() && conditions.iter().all(|condition| condition.is_none()),
    }
}

/// The columns of `INSERT INTO t (…)` or `DEDUPLICATE BY …`.
pub(super) fn expand_column_list(list: &[ast::Expr], columns: &Columns) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    for expr in list {
        match &expr.kind {
            ExprKind::Asterisk(asterisk) => {
                if !asterisk.apply.is_empty() || !asterisk.replace.is_empty() {
                    return Err(not_modelled!("APPLY or REPLACE in a list of columns").at(expr.span));
                }
                for field in if asterisk.pattern.is_some() { &columns.stored } else { &columns.ordinary } {
                    if expr::is_selected(asterisk, &field.name)? {
                        fields.push(field.clone());
                    }
                }
            }
            ExprKind::Name(path) => {
                let name = path.join(".");
                columns.check_modelled(&name)?;
                let is_alias = matches!(columns.default_of(&name), Some((DefaultKind::Alias, _)));
                let Some(field) = columns.field(&name).filter(|_| !is_alias) else {
                    if path.len() > 1 && columns.field(&path[1..].join(".")).is_some() {
                        return Err(not_modelled!("a table's name in a list of columns").at(expr.span));
                    }
                    let hint = sql::names::hint(&name, columns.stored.iter().map(|field| &*field.name));
                    return Err(error!(NO_SUCH_COLUMN_IN_TABLE, "The table has no column {name}{hint}").at(expr.span));
                };
                fields.push(field.clone());
            }
            _ => return Err(error!(SYNTAX_ERROR, "Expected the name of a column").at(expr.span)),
        }
    }
    Ok(fields)
}
