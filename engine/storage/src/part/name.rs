//! A part's name: `partition_minblock_maxblock_level[_mutation]`.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Sorts as ClickHouse sorts parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartName {
    pub partition: Arc<str>,
    pub min_block: u64,
    pub max_block: u64,
    pub level: u32,
    /// The last mutation applied; 0 for none.
    pub mutation: u64,
}

impl PartName {
    pub fn parse(name: &str) -> Option<PartName> {
        let (partition, numbers) = name.split_once('_')?;
        let number = |text: &str| text.parse::<u64>().ok().filter(|_| !text.starts_with('+'));
        let (min_block, max_block, level, mutation) =
            match numbers.split('_').map(number).collect::<Option<Vec<_>>>()?[..] {
                [min_block, max_block, level] => (min_block, max_block, level, 0),
                [min_block, max_block, level, mutation] => (min_block, max_block, level, mutation),
                _ => return None,
            };
        let level = level.try_into().ok()?;
        (!partition.is_empty()).then(|| PartName { partition: partition.into(), min_block, max_block, level, mutation })
    }

    /// Sorts before every part of the partition that starts at that block or later.
    pub fn start_of(partition: &Arc<str>, min_block: u64) -> PartName {
        PartName { partition: partition.clone(), min_block, max_block: 0, level: 0, mutation: 0 }
    }

    /// The names of all a partition's parts.
    pub fn partition(id: &Arc<str>) -> Range<PartName> {
        Self::start_of(id, 0)..Self::start_of(id, u64::MAX)
    }

    /// The names of the parts that start within this one's blocks.
    pub fn span(&self) -> Range<PartName> {
        Self::start_of(&self.partition, self.min_block)
            ..Self::start_of(&self.partition, self.max_block.saturating_add(1))
    }

    /// Mutations up to this number do not apply to the part.
    pub fn data_version(&self) -> u64 {
        if self.mutation == 0 { self.min_block } else { self.mutation }
    }

    /// Whether this part is `other`, or made from it.
    pub fn covers(&self, other: &PartName) -> bool {
        self.partition == other.partition
            && self.min_block <= other.min_block
            && self.max_block >= other.max_block
            && self.level >= other.level
            && self.mutation >= other.mutation
    }

    /// The name of the merge of one or more parts, given in order.
    pub fn merged(sources: &[PartName]) -> PartName {
        PartName {
            max_block: sources[sources.len() - 1].max_block,
            level: sources.iter().map(|source| source.level).fold(0, u32::max).saturating_add(1),
            mutation: sources.iter().map(|source| source.mutation).fold(0, u64::max),
            ..sources[0].clone()
        }
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}_{}_{}", self.partition, self.min_block, self.max_block, self.level)?;
        if self.mutation == 0 { Ok(()) } else { write!(f, "_{}", self.mutation) }
    }
}
