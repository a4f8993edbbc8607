//! The settings by which a query demands that it use an index, or read few partitions.

use data::{Result, bail, not_modelled};
use expr::Bound;

use super::prune::Conditions;
use super::{Read, ReadPlan};
use crate::index::Kind;

impl Read<'_> {
    pub(super) fn index_names(&self, setting: &str) -> Result<Vec<String>> {
        let settings = &self.context.settings;
        if !settings.is_changed(setting) {
            return Ok(Vec::new());
        }
        let text = settings.text(setting);
        let names: Vec<_> =
            text.split(',').map(|name| name.trim().trim_matches(['`', '"', '\'']).to_string()).collect();
        if names.iter().any(String::is_empty) {
            bail!(CANNOT_PARSE_TEXT, "Cannot parse string ('{text}') into vector of identifiers");
        }
        Ok(names)
    }

    pub(super) fn check_forced_indexes(&self, conditions: &Conditions) -> Result<()> {
        let (schema, settings) = (self.schema, &self.context.settings);
        if settings.flag("force_primary_key") && !conditions.primary.is_useful() {
            let key: Vec<_> = schema.primary_key.bound.iter().map(Bound::to_string).collect();
            bail!(
                INDEX_NOT_USED,
                "Primary key ({}) is not used and setting 'force_primary_key' is set",
                key.join(", ")
            );
        }
        let uses_partitions = conditions.minmax.is_useful() || conditions.partition.is_useful();
        if settings.flag("force_index_by_date") && !schema.partition_key.bound.is_empty() && !uses_partitions {
            bail!(
                INDEX_NOT_USED,
                "Neither the MinMax index nor the partition key is used and setting 'force_index_by_date' is set"
            );
        }
        if !self.uses_skip_indexes() {
            return Ok(());
        }
        for name in self.index_names("force_data_skipping_indices")? {
            match schema.skip_indexes.iter().position(|index| index.definition.name == name) {
                Some(index) if conditions.skip.iter().any(|(used, _)| *used == index) => {}
                Some(index) if schema.skip_indexes[index].kind == Kind::Unmodelled => {
                    return Err(not_modelled!(
                        "reading by an index of type {}",
                        schema.skip_indexes[index].definition.kind.name
                    ));
                }
                _ => bail!(
                    INDEX_NOT_USED,
                    "Index `{name}` is not used and setting 'force_data_skipping_indices' contains it"
                ),
            }
        }
        Ok(())
    }

    pub(super) fn check_partition_limit(&self, plan: &ReadPlan) -> Result<()> {
        const SETTING: &str = "max_partitions_to_read";
        let settings =
            if self.context.settings.is_changed(SETTING) { &self.context.settings } else { &self.schema.settings };
        let Ok(limit @ 1..) = settings.text(SETTING).parse::<u64>() else { return Ok(()) };
        let read = plan.parts.iter().filter(|part| !part.ranges_read().is_empty());
        let mut partitions: Vec<_> = read.map(|part| &part.part.partition).collect();
        partitions.dedup();
        match partitions.len() as u64 {
            count if count > limit => {
                bail!(TOO_MANY_PARTITIONS, "Too many partitions to read. Current {count}, max {limit}")
            }
            _ => Ok(()),
        }
    }
}
