//! OPTIMIZE: merges that a statement asks for.

use data::{Result, bail, error, not_modelled};
use query::TableId;
use sql::ast::{self, Optimize, Partition};
use storage::merge::MergeOptions;
use storage::merge::selector::Selector;
use storage::part::ttl;
use storage::{MergeRule, PartName, Schema};

use super::Run;
use super::insert::expand_column_list;
use crate::background::Backlog;
use crate::world::with_setting;
use crate::{Change, Initiator, MergeRefusal, MergeTree};

impl Run<'_> {
    pub(super) fn optimize(&mut self, optimize: &Optimize) -> Result<()> {
        let id = self.world.merge_tree_named(&optimize.table, "OPTIMIZE")?;
        let (replica, table) = (self.world.connection.replica, self.world.merge_tree(&id));
        let options = merge_options(&table.schema, optimize)?;
        if !table.replica(replica).allows(ast::Work::Merges) && !table.schema.replicated {
            bail!(ABORTED, "Cancelled merging parts: {}", MergeRefusal::Stopped);
        }
        self.world.catch_up(&id, &[replica], Backlog::Queue)?;
        let choices = self.choose_parts(&id, optimize)?;
        let has_several = choices.len() > 1;
        for choice in choices {
            let started = choice
                .and_then(|parts| self.world.start_merge(&id, replica, &parts, options.clone(), Initiator::Statement));
            match started {
                Ok(_) => {}
                Err(refusal) if self.context.settings.flag("optimize_throw_if_noop") => {
                    bail!(CANNOT_ASSIGN_OPTIMIZE, "Cannot OPTIMIZE table: {refusal}")
                }
                // ClickHouse stops at this partition, and takes them in the order of a hash table.
                Err(refusal @ MergeRefusal::OutdatedBetween(_)) if has_several => {
                    return Err(not_modelled!(
                        "OPTIMIZE of several partitions when the parts of one cannot merge: {refusal}"
                    ));
                }
                Err(refusal) => self.world.record(&id, replica, Change::MergeRefused(refusal)),
            }
        }
        let table = self.world.merge_tree(&id);
        let replicas = if table.schema.replicated { self.awaited(&id, "alter_sync") } else { vec![replica] };
        let waited = self.wait_for_queues(&id, &replicas);
        let failures = self.world.merge_tree(&id).replica(replica).failures.values();
        match failures.into_iter().find(|failure| failure.statement == self.world.statements_run()) {
            Some(failure) => Err(failure.error.clone()),
            None => waited,
        }
    }

    /// For each merge wanted, its parts.
    fn choose_parts(&self, id: &TableId, optimize: &Optimize) -> Result<Vec<Result<Vec<PartName>, MergeRefusal>>> {
        let (replica, table) = (self.world.connection.replica, self.world.merge_tree(id));
        let only = match &optimize.partition {
            Some(Partition::All) => bail!(SUPPORT_IS_DISABLED, "OPTIMIZE does not take PARTITION ALL"),
            Some(partition) => Some(table.schema.partition_id(partition, &self.context)?.into()),
            None if optimize.is_final => None,
            None => return Ok(vec![self.best_merge(table)]),
        };
        let skips_merged = optimize.is_final && self.context.settings.flag("optimize_skip_merged_partitions");
        let mut choices = Vec::new();
        let state = table.replica(replica);
        let parts = only.as_ref().map_or_else(|| state.active.to_vec(), |id| state.partition(id).cloned().collect());
        for parts in parts.chunk_by(|left, right| left.name.partition == right.name.partition) {
            match parts {
                [lone] if !optimize.is_final => choices.push(Err(MergeRefusal::OnePart(lone.name.clone()))),
                [lone] if skips_merged && lone.name.level > 0 && ttl::is_recorded(&table.schema, lone) => {}
                _ => choices.push(Ok(parts.iter().map(|part| part.name.clone()).collect())),
            }
        }
        if only.is_some() && parts.is_empty() {
            choices.push(Err(MergeRefusal::NoParts));
        }
        Ok(choices)
    }

    /// A bare OPTIMIZE asks the selector for its best merge with the size test waived, as great age also does.
    fn best_merge(&self, table: &MergeTree) -> Result<Vec<PartName>, MergeRefusal> {
        let runs = table.merge_runs(self.world.connection.replica);
        let settings = with_setting(&table.schema.settings, "min_age_to_force_merge_seconds", 1);
        let (run, parts) = Selector::new(&settings)
            .select(&MergeTree::candidates(&runs), self.world.now + 1)
            .ok_or(MergeRefusal::NoParts)?;
        Ok(runs[run][parts].iter().map(|part| part.name.clone()).collect())
    }
}

fn merge_options(schema: &Schema, optimize: &Optimize) -> Result<MergeOptions> {
    if optimize.cleanup && !matches!(schema.rule, MergeRule::Replacing { .. }) {
        bail!(CANNOT_ASSIGN_OPTIMIZE, "Cannot OPTIMIZE with CLEANUP: only a ReplacingMergeTree can be cleaned up");
    }
    if optimize.cleanup && !schema.settings.flag("allow_experimental_replacing_merge_with_cleanup") {
        bail!(SUPPORT_IS_DISABLED, "CLEANUP needs the table setting allow_experimental_replacing_merge_with_cleanup");
    }
    let deduplicate = optimize.deduplicate.as_deref().map(|by| deduplication_columns(schema, by)).transpose()?;
    Ok(MergeOptions { cleanup: optimize.cleanup, deduplicate, expire: true })
}

fn deduplication_columns(schema: &Schema, by: &[ast::Expr]) -> Result<Vec<String>> {
    if !schema.definition.projections.is_empty() && schema.settings.text("deduplicate_merge_projection_mode") == "throw"
    {
        bail!(
            SUPPORT_IS_DISABLED,
            "DEDUPLICATE is not allowed on a table with projections while its deduplicate_merge_projection_mode is 'throw'"
        );
    }
    let columns = if by.is_empty() { schema.columns.stored.clone() } else { expand_column_list(by, &schema.columns)? };
    if columns.is_empty() {
        bail!(EMPTY_LIST_OF_COLUMNS_QUERIED, "DEDUPLICATE BY leaves no column");
    }
    let keys = [schema.sorting_key.columns(), schema.partition_key.columns()].concat();
    match keys.iter().find(|key| !columns.contains(key)) {
        Some(key) => Err(error!(
            THERE_IS_NO_COLUMN,
            "DEDUPLICATE BY must include every column of the table's keys, but '{}' is missing", key.name
        )),
        None => Ok(columns.iter().map(|column| column.name.to_string()).collect()),
    }
}
