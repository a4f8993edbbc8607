//! Entries of the replication log, and those that a replica has yet to do.

use std::ops::Range;
use std::sync::Arc;

use query::TableId;
use rpds::RedBlackTreeMapSync;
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

/// Each entry is filed by its number and under every part that it names, so that no look-up walks a long queue.
/// A clone shares it.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    filed: RedBlackTreeMapSync<(Heading, u64), Arc<Entry>>,
    length: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Heading {
    All,
    Commands,
    Source(PartName),
    Result(PartName),
}

impl Entry {
    fn headings(&self) -> Vec<Heading> {
        let mut headings = vec![Heading::All];
        headings.extend(matches!(self.task, Task::Replace { .. }).then_some(Heading::Commands));
        headings.extend(self.task.sources().iter().cloned().map(Heading::Source));
        headings.extend(self.task.results().into_iter().cloned().map(Heading::Result));
        headings
    }
}

impl Queue {
    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.under(Heading::All)
    }

    pub fn first(&self) -> Option<&Arc<Entry>> {
        self.iter().next()
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The merges and mutations of that part.
    pub fn rewriting(&self, source: &PartName) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        self.under(Heading::Source(source.clone()))
    }

    pub(crate) fn making(&self, result: &PartName) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        self.under(Heading::Result(result.clone()))
    }

    /// The partition commands.
    pub(crate) fn commands(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.under(Heading::Commands)
    }

    /// The parts to come that have such names, in order.
    pub(crate) fn results_within(&self, names: Range<PartName>) -> impl Iterator<Item = (&PartName, &Arc<Entry>)> {
        let filed = self.filed.range((Heading::Result(names.start), 0)..(Heading::Result(names.end), 0));
        filed.filter_map(
            |((heading, _), entry)| if let Heading::Result(name) = heading { Some((name, entry)) } else { None },
        )
    }

    /// Whether no merge, mutation or drop has spoken for the part.
    pub(crate) fn leaves_free(&self, part: &PartName) -> bool {
        let drops =
            |entry: &Arc<Entry>| matches!(&entry.task, Task::Replace { range: Some(range), .. } if range.covers(part));
        self.is_empty() || (self.rewriting(part).next().is_none() && !self.commands().any(drops))
    }

    fn under(&self, heading: Heading) -> impl Iterator<Item = &Arc<Entry>> {
        self.filed.range((heading.clone(), 0)..(heading, u64::MAX)).map(|(_, entry)| entry)
    }

    pub(crate) fn push(&mut self, entry: &Arc<Entry>) {
        self.length += 1;
        for heading in entry.headings() {
            self.filed.insert_mut((heading, entry.number), entry.clone());
        }
    }

    pub(crate) fn remove(&mut self, entry: &Entry) {
        self.length -= usize::from(self.filed.contains_key(&(Heading::All, entry.number)));
        for heading in entry.headings() {
            self.filed.remove_mut(&(heading, entry.number));
        }
    }
}
