//! INSERT: rows are gathered into blocks; each block becomes one part for each partition, and fires the views.

use std::hash::Hash;
use std::sync::Arc;

use data::cast::{Mode, cast};
use data::text::{InputRows, read_block};
use data::{Block, Column, Error, Field, Result, Span, bail, error, not_modelled};
use expr::ColumnScope;
use query::{Executor, TableId};
use siphasher::sip128::{Hasher128, SipHasher};
use sql::ast::{self, DefaultKind, ExprKind, Insert, InsertSource, Query, TableName};
use storage::part::write::{Inserted, prepare, write_inserted};
use storage::{Columns, Origin};

use super::Run;
use crate::world::with_setting;
use crate::{BlockId, Change, Snapshot, TableKind, Task, Work, World};

/// All tables' active parts together, uncompressed. A merge of all of them must still fit in wasm's 4 GiB.
const MOST_STORED_BYTES: u64 = 1536 << 20;
const MOST_CHAINED_VIEWS: usize = 100;
/// The most blocks that a failed insert writes again to find what it leaves behind.
const REPLAYED_BLOCKS: usize = 256;

/// Where a block comes from.
#[derive(Clone, Default)]
struct Provenance {
    /// What deduplication compares in place of the rows.
    token: Option<u128>,
    /// The materialized views that it came through, the last one nearest.
    views: Vec<TableId>,
}

/// One statement's blocks on their way into a table.
struct Stream<'a> {
    table: &'a TableId,
    blocks_written: usize,
    /// An earlier world, and the blocks written since. A snapshot for every block would cost a pass over the parts.
    base: Option<World>,
    recent: Vec<InputRows>,
}

impl<'a> Stream<'a> {
    fn new(table: &'a TableId) -> Self {
        Stream { table, blocks_written: 0, base: None, recent: Vec::new() }
    }
}

impl World {
    /// Inserts one block of some of a table's columns, however many partitions it spans, and never deduplicates it.
    pub fn with_rows(&self, table: &TableId, block: Block) -> Result<World> {
        let (mut world, mut context) = (self.clone(), self.context(self.connection.replica));
        for name in ["max_partitions_per_insert_block", "insert_deduplicate"] {
            context.settings = crate::world::with_setting(&context.settings, name, 0);
        }
        let input = InputRows { omitted: vec![None; block.fields.len()], block };
        let mut run = Run { world: &mut world, text: "", context, reads: Vec::new(), committed: None };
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
        let columns = self.world.tables[&named].columns();
        if list.iter().all(|expr| !matches!(expr.kind, ExprKind::Name(_))) {
            columns.all.iter().try_for_each(|field| columns.check_modelled(&field.name))?;
        }
        let fields = if list.is_empty() { columns.ordinary.clone() } else { expand_column_list(list, columns)? };
        for (position, field) in fields.iter().enumerate() {
            let span = list.get(position).map_or_else(Span::default, |expr| expr.span);
            match columns.default_of(&field.name) {
                _ if fields[..position].contains(field) => {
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
    fn convert(&self, block: &Block, fields: &[Field]) -> Result<InputRows> {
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
        if stream.blocks_written == 0 {
            self.check_part_counts(stream.table)?;
        }
        let recent_rows: usize = stream.recent.iter().map(|input| input.block.rows).sum();
        let is_due =
            stream.recent.is_empty() || stream.recent.len() >= REPLAYED_BLOCKS || recent_rows >= data::BLOCK_ROWS;
        let before = is_due.then(|| self.world.clone());
        self.write_numbered(stream.table, input.clone(), stream.blocks_written)?;
        if before.is_some() {
            (stream.base, stream.recent) = (before, Vec::new());
        }
        stream.recent.push(input);
        stream.blocks_written += 1;
        Ok(())
    }

    fn write_numbered(&mut self, table: &TableId, input: InputRows, number: usize) -> Result<()> {
        let token = self.context.settings.text("insert_deduplication_token");
        let token = (!token.is_empty()).then(|| hash((token, number as u64)));
        self.write(table, input, &Provenance { token, views: Vec::new() })?;
        self.committed = None;
        Ok(())
    }

    /// ClickHouse commits a block only when the next has arrived, so a failure loses the last one written.
    fn break_off(&mut self, stream: &mut Stream, error: data::Error) -> data::Error {
        if error.is_not_modelled() {
            self.committed = None;
        } else if let (None, Some(base)) = (&self.committed, stream.base.take()) {
            *self.world = base;
            let numbers = stream.blocks_written - stream.recent.len()..stream.blocks_written - 1;
            let mut kept = stream.recent.drain(..).zip(numbers);
            let replayed = kept.try_for_each(|(input, number)| self.write_numbered(stream.table, input, number));
            self.committed = replayed.is_ok().then(|| self.world.clone());
        }
        error
    }

    fn write(&mut self, id: &TableId, input: InputRows, provenance: &Provenance) -> Result<()> {
        let (table, replica) = (self.world.table(id)?, self.world.connection.replica);
        let block = table.columns().complete(input, &self.context)?;
        storage::table::check_constraints(&table.definition().constraints, table.columns(), &block, &self.context)?;
        self.check_room_for(&block)?;
        let mut token = provenance.token;
        match &mut self.world.table_mut(id).kind {
            TableKind::Memory { blocks, .. } => blocks[replica.index()].push(block.clone()),
            TableKind::MergeTree(_) => token = token.or(self.write_parts(id, &block, provenance)?),
            _ => {}
        }
        let views: Vec<_> = self.world.views_on(id).map(|(view, _)| view.clone()).collect();
        // The rows that were inserted stay even if a view fails on them.
        if !views.is_empty() && provenance.views.is_empty() {
            self.committed = Some(self.world.clone());
        }
        for view in views {
            match self.fire_view(&view, (id, &block), Provenance { token, views: provenance.views.clone() }) {
                Err(error)
                    if !error.is_not_modelled() && self.context.settings.flag("materialized_views_ignore_errors") => {}
                Err(error) => {
                    return Err(error.unplaced().reworded(|cause| format!("{cause}: while pushing to view {view}")));
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// Gives the checksum of the block, if views need it for their own deduplication.
    fn write_parts(&mut self, id: &TableId, block: &Block, provenance: &Provenance) -> Result<Option<u128>> {
        let (schema, replica, now) =
            (self.world.merge_tree(id).schema.clone(), self.world.connection.replica, self.world.now);
        let first = self.world.next_origin;
        self.world.next_origin = Origin::try_from(block.rows)
            .ok()
            .and_then(|rows| first.checked_add(rows))
            .ok_or_else(|| not_modelled!("more than four billion inserted rows"))?;
        let shares = prepare(&schema, block, first, &self.context)?;

        let in_views = self.context.settings.flag("deduplicate_blocks_in_dependent_materialized_views");
        let checksum = in_views.then(|| hash(shares.iter().map(|share| share.rows.checksum()).collect::<Vec<_>>()));
        let deduplicates = self.world.merge_tree(id).ledger(replica).window(&schema.settings) > 0
            && self.context.settings.flag("insert_deduplicate")
            && (provenance.views.is_empty() || in_views);
        for Inserted { rows, level, minmax, fates } in shares.into_iter().filter(|share| share.rows.data.rows > 0) {
            let (partition, ledger) = (rows.partition.id.clone(), self.world.merge_tree_mut(id).ledger_mut(replica));
            let hash = deduplicates.then(|| provenance.token.unwrap_or_else(|| rows.checksum()));
            if let Some(earlier) = hash.and_then(|hash| ledger.seen(&partition, hash)).cloned() {
                // A plain table has taken a block number by the time it looks.
                if !schema.replicated {
                    ledger.next_block(&partition);
                }
                self.world.record(
                    id,
                    replica,
                    Change::Deduplicated { rows: rows.data.rows, earlier, by_token: provenance.token.is_some() },
                );
                continue;
            }
            let name = ledger.next_part(&partition, level);
            ledger.block_ids.extend(hash.map(|hash| BlockId { hash, part: name.clone(), at: now }));
            let part =
                Arc::new(write_inserted(&schema, rows, minmax, name.clone(), &mut self.world.file_ids, &self.context)?);
            if schema.replicated {
                self.world.merge_tree_mut(id).log(replica, Task::Get(name), now);
            }
            self.world.commit(id, replica, part.clone());
            let (origins, view) = (first..self.world.next_origin, provenance.views.last().cloned());
            self.world.record(
                id,
                replica,
                Change::Inserted { part: (&part).into(), origins, fates: fates.into(), view },
            );
            if !schema.replicated {
                self.world.trim(id, replica);
            }
        }
        Ok(checksum)
    }

    /// The view sees the block as it was inserted: before any collapse, and even if it was deduplicated.
    fn fire_view(&mut self, view: &TableId, feed: (&TableId, &Block), mut provenance: Provenance) -> Result<()> {
        if provenance.views.contains(view) || provenance.views.len() == MOST_CHAINED_VIEWS {
            return Err(not_modelled!(
                "materialized views that feed each other in a circle, or more than {MOST_CHAINED_VIEWS} deep"
            ));
        }
        let TableKind::MaterializedView { query, target, .. } = self.world.tables[view].kind.clone() else {
            unreachable!("views_on gives only these")
        };
        let target = self.world.storage_of(&crate::catalog::table_name(&target))?;
        let catalog = Snapshot { feed: Some(feed), ..self.world.snapshot_for(&self.context.settings) };
        let output = Executor::new(&catalog, &self.context).select(&query)?.block;

        // Columns reach the target by name, and those that it lacks are dropped.
        let (mut matched, mut fields) = (Block::of_rows(output.rows), Vec::new());
        for field in &self.world.tables[&target].columns().all {
            if let Some(position) = output.position(&field.name) {
                self.world.tables[&target].columns().check_modelled(&field.name)?;
                matched.push(output.fields[position].clone(), output.columns[position].clone());
                fields.push(field.clone());
            }
        }
        if output.rows == 0 {
            return Ok(());
        }
        self.check_part_counts(&target)?;
        provenance.token = provenance.token.map(|token| hash((token, view.to_string())));
        provenance.views.push(view.clone());
        self.write(&target, self.convert(&matched, &fields)?, &provenance)
    }

    /// The fullest partition decides, whichever the rows are for.
    fn check_part_counts(&self, id: &TableId) -> Result<()> {
        let Some(table) = self.world.tables[id].merge_tree() else { return Ok(()) };
        let (state, settings) = (table.replica(self.world.connection.replica), &table.schema.settings);
        let (total, most) = (state.active.len() as u64, settings.number("max_parts_in_total"));
        if total >= most {
            bail!(TOO_MANY_PARTS, "Too many parts ({total}) in all partitions of {id}; max_parts_in_total is {most}");
        }
        let most = match self.context.settings.number("parts_to_throw_insert") {
            0 => settings.number("parts_to_throw_insert"),
            most => most,
        };
        if total < most {
            return Ok(());
        }
        match state.partitions().find(|parts| parts.len() as u64 >= most) {
            Some(parts) => bail!(
                TOO_MANY_PARTS,
                "Too many parts ({}) in partition {} of {id}: merges are slower than inserts",
                parts.len(),
                parts[0].name.partition
            ),
            None => Ok(()),
        }
    }

    fn check_room_for(&self, block: &Block) -> Result<()> {
        // Counting what is stored costs a pass over the parts, which a small block is not worth.
        let bytes = block.bytes_held();
        if bytes < 1 << 20 {
            return Ok(());
        }
        let (replica, mut stored) = (self.world.connection.replica, bytes);
        for (_, table) in self.world.tables() {
            stored += match &table.kind {
                TableKind::MergeTree(table) => {
                    table.replica(replica).active.iter().map(|part| part.data.bytes_held()).sum()
                }
                TableKind::Memory { blocks, .. } => blocks.iter().flatten().map(Block::bytes_held).sum(),
                _ => 0,
            };
        }
        if stored > MOST_STORED_BYTES { Err(too_much_data()) } else { Ok(()) }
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
        self.world.catch_up(id, &running[..quorum], Work::is_queued)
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
                let Some(field) = columns.all.iter().find(|field| *field.name == name && !is_alias) else {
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

fn hash(value: impl Hash) -> u128 {
    let mut hasher = SipHasher::new();
    value.hash(&mut hasher);
    hasher.finish128().as_u128()
}

fn too_much_data() -> Error {
    not_modelled!("more than {} MiB of uncompressed rows in all tables together", MOST_STORED_BYTES >> 20)
}
