//! Entries of the replication log.

use query::TableId;
use storage::PartName;
use storage::merge::MergeOptions;

use super::ReplicaId;

#[derive(Clone, Debug)]
pub struct Entry {
    /// Its place in the shared log.
    pub number: u64,
    pub created: u64,
    /// The replica that wrote it.
    pub source: ReplicaId,
    pub task: Task,
}

#[derive(Clone, Debug)]
pub enum Task {
    /// Another replica has inserted the part.
    Get(PartName),
    Merge {
        sources: Vec<PartName>,
        result: PartName,
        options: MergeOptions,
    },
    Mutate {
        source: PartName,
        result: PartName,
    },
    /// Every partition command: drops or detaches the parts in `range` and adds `links`, in one step.
    /// It has at least one of the two.
    Replace {
        range: Option<PartName>,
        detach: bool,
        links: Vec<Link>,
    },
}

/// A part to be made of links to another's files, or fetched where the replica lacks that one.
#[derive(Clone, Debug)]
pub struct Link {
    pub part: PartName,
    /// `None` for this table's detached parts.
    pub table: Option<TableId>,
    pub source: PartName,
}

impl Task {
    /// The name by which `SIM EXECUTE` and `system.replication_queue` know it.
    pub fn subject(&self) -> &PartName {
        match self {
            Task::Get(result) | Task::Merge { result, .. } | Task::Mutate { result, .. } => result,
            Task::Replace { range, links, .. } => range.as_ref().unwrap_or_else(|| &links[0].part),
        }
    }

    pub fn sources(&self) -> &[PartName] {
        match self {
            Task::Merge { sources, .. } => sources,
            Task::Mutate { source, .. } => std::slice::from_ref(source),
            Task::Get(_) | Task::Replace { .. } => &[],
        }
    }

    pub fn results(&self) -> Vec<&PartName> {
        match self {
            Task::Replace { links, .. } => links.iter().map(|link| &link.part).collect(),
            _ => vec![self.subject()],
        }
    }

    /// ClickHouse's name for the type of entry.
    pub fn kind(&self) -> &'static str {
        match self {
            Task::Get(_) => "GET_PART",
            Task::Merge { .. } => "MERGE_PARTS",
            Task::Mutate { .. } => "MUTATE_PART",
            Task::Replace { links, .. } => match links.first() {
                None => "DROP_RANGE",
                Some(Link { table: None, .. }) => "ATTACH_PART",
                Some(_) => "REPLACE_RANGE",
            },
        }
    }
}
