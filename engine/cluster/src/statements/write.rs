//! One inserted block becomes a part for each partition, unless it is a repeat, and fires the table's views.

use std::hash::Hash;
use std::sync::Arc;

use data::text::InputRows;
use data::{Block, Error, Result, bail, not_modelled};
use query::{Executor, TableId};
use siphasher::sip128::{Hasher128, SipHasher};
use storage::Origin;
use storage::part::write::{Inserted, check_part_limit, prepare, write_inserted};

use super::Run;
use crate::{BlockId, Change, Snapshot, TableKind, Task};

/// All tables' active parts together, uncompressed. A merge of all of them must still fit in wasm's 4 GiB.
pub(super) const MOST_STORED_BYTES: u64 = 1536 << 20;
/// A skip index keeps a few hundred bytes for each.
const MOST_GRANULES: u64 = 4_000_000;
const MOST_CHAINED_VIEWS: usize = 100;

/// Where a block comes from.
#[derive(Clone, Default)]
pub(super) struct Provenance {
    /// What deduplication compares in place of the rows.
    pub token: Option<u128>,
    /// The materialized views that it came through, the last one nearest.
    pub views: Vec<TableId>,
}

impl Run<'_> {
    pub(super) fn write(&mut self, id: &TableId, input: InputRows, provenance: &Provenance) -> Result<()> {
        self.blocks_written += 1;
        check_part_limit(self.blocks_written)?;
        let (table, replica) = (self.world.table(id)?, self.world.connection.replica);
        let block = table.columns().complete(input, &self.context)?;
        storage::table::check_constraints(&table.definition().constraints, table.columns(), &block, &self.context)?;
        self.check_room_for(id, &block)?;
        self.world.rows_stored += block.rows as u64;
        let mut token = provenance.token;
        match &mut self.world.table_mut(id).kind {
            TableKind::Memory { blocks, .. } => blocks[replica.index()].push_back_mut(block.clone()),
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

        self.parts_written += shares.len();
        check_part_limit(self.parts_written)?;
        let in_views = self.context.settings.flag("deduplicate_blocks_in_dependent_materialized_views");
        let checksum = in_views.then(|| hash(shares.iter().map(|share| share.rows.checksum()).collect::<Vec<_>>()));
        let deduplicates = self.world.merge_tree(id).ledger(replica).window(&schema.settings) > 0
            && self.context.settings.flag("insert_deduplicate")
            && (provenance.views.is_empty() || in_views);
        for Inserted { rows, level, minmax, fates } in shares.into_iter().filter(|share| share.rows.data.rows > 0) {
            let (partition, ledger) = (rows.partition.id.clone(), self.world.merge_tree_mut(id).ledger_mut(replica));
            let hash = deduplicates.then(|| provenance.token.unwrap_or_else(|| rows.checksum()));
            if let Some(earlier) = hash.and_then(|hash| ledger.block_ids.find(&partition, hash)).cloned() {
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
            if let Some(hash) = hash {
                ledger.block_ids.push(BlockId { hash, part: name.clone(), at: now });
            }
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
        self.blocks_written += 1;
        check_part_limit(self.blocks_written)?;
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
    pub(super) fn check_part_counts(&self, id: &TableId) -> Result<()> {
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
        match state.crowded(most) {
            Some((partition, parts)) => bail!(
                TOO_MANY_PARTS,
                "Too many parts ({parts}) in partition {partition} of {id}: merges are slower than inserts"
            ),
            None => Ok(()),
        }
    }

    fn check_room_for(&self, id: &TableId, block: &Block) -> Result<()> {
        // Counting what is stored costs a pass over the parts, which a small block is not worth.
        let bytes = block.bytes_held();
        if bytes < 1 << 20 && block.rows < 1 << 14 {
            return Ok(());
        }
        let (replica, mut stored) = (self.world.connection.replica, bytes);
        if let Some(table) = self.world.tables[id].merge_tree() {
            let granules: usize = table.replica(replica).active.iter().map(|part| part.granules.count()).sum();
            if granules as u64 + block.rows as u64 / table.schema.settings.number("index_granularity") > MOST_GRANULES {
                return Err(not_modelled!("more than {MOST_GRANULES} granules in a table"));
            }
        }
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
}

pub(super) fn hash(value: impl Hash) -> u128 {
    let mut hasher = SipHasher::new();
    value.hash(&mut hasher);
    hasher.finish128().as_u128()
}

pub(super) fn too_much_data() -> Error {
    not_modelled!("more than {} MiB of uncompressed rows in all tables together", MOST_STORED_BYTES >> 20)
}
