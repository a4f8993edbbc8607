//! What happened to parts: the typed events that views draw and explanations cite.

use std::ops::Range;
use std::sync::Arc;

use data::Error;
use query::TableId;
use storage::merge::Fates;
use storage::mutation::Effect;
use storage::{Disk, Format, Origin, Part, PartName};

use crate::{BlockId, MergeRefusal, Mutation, ReplicaId};

/// The journal holds on to the rows of parts up to this size, so a lesson can show a row that is long gone.
const KEPT_ROWS: usize = 2_000;

#[derive(Clone, Debug)]
pub struct Event {
    pub at: u64,
    /// The statement during which it happened, counted from 0.
    pub statement: usize,
    /// The table's name at the time; `serial` survives RENAME and tells it from a later table of that name.
    pub table: TableId,
    pub serial: u64,
    pub replica: ReplicaId,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Initiator {
    /// The server itself, as its clock moved.
    Server,
    /// OPTIMIZE, or a statement that waited for the work.
    Statement,
    /// A `SIM` statement.
    Hand,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// `origins` are those of the whole inserted block, in the order given; `view` is the view that fed it.
    Inserted {
        part: PartRecord,
        origins: Range<Origin>,
        fates: Arc<Fates>,
        view: Option<TableId>,
    },
    /// An inserted block was dropped, because the deduplication log holds `earlier`.
    Deduplicated {
        rows: usize,
        earlier: BlockId,
        by_token: bool,
    },
    MergeStarted {
        sources: Vec<PartName>,
        result: PartName,
        by: Initiator,
    },
    Merged {
        sources: Vec<PartRecord>,
        result: PartRecord,
        fates: Arc<Fates>,
    },
    /// OPTIMIZE left a partition as it was.
    MergeRefused(MergeRefusal),
    MutationQueued(Arc<Mutation>),
    /// The bytes are the new part's, in new files and in links.
    Mutated {
        source: PartRecord,
        result: PartRecord,
        mutations: Vec<Arc<Mutation>>,
        effect: Arc<Effect>,
        bytes_rewritten: u64,
        bytes_linked: u64,
    },
    /// A mutation or a merge of the part failed on its data.
    Failed {
        part: PartName,
        error: Error,
    },
    MutationKilled(Arc<Mutation>),
    /// The replica's own result differed from the part that `peer` had committed, so it threw it away.
    Mismatched {
        discarded: PartRecord,
        peer: ReplicaId,
    },
    Fetched {
        part: PartRecord,
        from: ReplicaId,
    },
    Moved {
        part: PartRecord,
        from: Disk,
    },
    /// From another table, or with no `table` from this one's detached parts.
    Attached {
        part: PartRecord,
        table: Option<TableId>,
        source: PartName,
    },
    Dropped {
        parts: Vec<PartRecord>,
        detached: bool,
    },
    /// Outdated parts' directories were deleted.
    Removed(Vec<PartName>),
    /// These left the deduplication log.
    Trimmed(Vec<BlockId>),
}

#[derive(Clone, Debug)]
pub struct PartRecord {
    pub name: PartName,
    pub rows: usize,
    pub bytes: u64,
    pub format: Format,
    pub disk: Disk,
    /// The part itself, if it is small.
    pub kept: Option<Arc<Part>>,
}

impl From<&Arc<Part>> for PartRecord {
    fn from(part: &Arc<Part>) -> Self {
        PartRecord {
            name: part.name.clone(),
            rows: part.rows(),
            bytes: part.bytes_on_disk(),
            format: part.format,
            disk: part.disk,
            kept: (part.rows() <= KEPT_ROWS).then(|| part.clone()),
        }
    }
}

impl Change {
    /// The part that this made active, if any.
    pub fn new_part(&self) -> Option<&PartRecord> {
        match self {
            Change::Inserted { part, .. } | Change::Fetched { part, .. } | Change::Attached { part, .. } => Some(part),
            Change::Merged { result, .. } | Change::Mutated { result, .. } => Some(result),
            _ => None,
        }
    }

    /// The parts that came, went or were let go of, after which their partitions may have other work.
    pub(crate) fn parts_settled(&self) -> Vec<&PartName> {
        match self {
            Change::Dropped { parts, .. } => parts.iter().map(|part| &part.name).collect(),
            Change::Removed(names) => names.iter().collect(),
            Change::Failed { part, .. } => vec![part],
            _ => self.new_part().iter().map(|part| &part.name).collect(),
        }
    }

    /// The rows that were lost on the way to [`new_part`](Self::new_part).
    pub fn fates(&self) -> Option<&Fates> {
        match self {
            Change::Inserted { fates, .. } | Change::Merged { fates, .. } => Some(fates),
            Change::Mutated { effect, .. } => Some(&effect.fates),
            _ => None,
        }
    }
}
