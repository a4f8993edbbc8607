//! Which past worlds to keep, so that a jump replays little and history holds little memory.

use std::collections::{BTreeMap, BTreeSet};

use cluster::{Outcome, ReplicaId, TableKind, World};

use crate::StepId;

/// The last this many steps are kept, and of the older ones, one in this many.
const STRIDE: usize = 16;
/// A step that reads or writes this many rows is not worth replaying, and a part this big is worth counting.
pub(crate) const MANY_ROWS: usize = 10_000;
/// What the checkpoints may hold beyond what the newest does.
const BUDGET_BYTES: u64 = 256 << 20;

struct Checkpoint {
    world: World,
    lasting: bool,
    /// The address and size of each big part.
    holdings: Vec<(usize, u64)>,
}

pub(crate) struct Checkpoints {
    start: World,
    kept: BTreeMap<StepId, Checkpoint>,
}

impl Checkpoints {
    pub fn new(start: World) -> Self {
        Checkpoints { start, kept: BTreeMap::new() }
    }

    /// `parent` is the step that `world` went through before this one.
    pub fn offer(&mut self, step: StepId, parent: Option<StepId>, world: &World, outcome: &Outcome) {
        let before = parent.and_then(|parent| self.kept.get(&parent));
        let read = outcome.reads.iter().map(|read| read.plan.rows_read);
        let written = outcome.events.iter().filter_map(|event| event.change.new_part()).map(|part| part.rows);
        let stored = before.map_or(0, |before| world.rows_stored() - before.world.rows_stored());
        let is_heavy = read.chain(written).fold(0, usize::saturating_add) >= MANY_ROWS || stored >= MANY_ROWS as u64;
        // Looking for big parts costs a pass over all of them, and a light step cannot make the first.
        let has_none = !is_heavy && before.is_some_and(|before| before.holdings.is_empty());
        let holdings = if has_none { Vec::new() } else { holdings(world) };
        let holds_the_same = before.is_some_and(|before| before.holdings == holdings);
        let lasting = is_heavy || world.statements_run().is_multiple_of(STRIDE);
        self.kept.insert(step, Checkpoint { world: world.clone(), lasting, holdings });
        if let Some(old) = step.checked_sub(STRIDE).filter(|old| self.kept.get(old).is_some_and(|kept| !kept.lasting)) {
            self.kept.remove(&old);
        }
        if !holds_the_same {
            self.keep_to_budget();
        }
    }

    fn keep_to_budget(&mut self) {
        let (mut held, mut spent, mut too_dear) = (BTreeSet::new(), 0, Vec::new());
        for (age, (&step, checkpoint)) in self.kept.iter().rev().enumerate() {
            let own = checkpoint.holdings.iter().filter(|(address, _)| age > 0 && !held.contains(address));
            match spent + own.map(|(_, bytes)| bytes).sum::<u64>() {
                total if total > BUDGET_BYTES => too_dear.push(step),
                total => {
                    spent = total;
                    held.extend(checkpoint.holdings.iter().map(|(address, _)| *address));
                }
            }
        }
        too_dear.iter().for_each(|step| drop(self.kept.remove(step)));
    }

    /// The last kept world on a path, and how many of the path's steps it has been through.
    pub fn latest_on(&self, path: &[StepId]) -> (World, usize) {
        let found = path
            .iter()
            .enumerate()
            .rev()
            .find_map(|(position, step)| Some((&self.kept.get(step)?.world, position + 1)));
        let (world, done) = found.unwrap_or((&self.start, 0));
        (world.clone(), done)
    }
}

/// A mutated part counts in full though it shares columns with its source, which errs on the safe side.
fn holdings(world: &World) -> Vec<(usize, u64)> {
    let mut holdings = Vec::new();
    for (_, table) in world.tables() {
        let blocks: Vec<_> = match &table.kind {
            TableKind::MergeTree(table) => {
                let parts = ReplicaId::ALL.into_iter().flat_map(|replica| table.replica(replica).directories());
                parts.map(|part| &part.data).filter(|block| block.rows >= MANY_ROWS).collect()
            }
            TableKind::Memory { blocks, .. } => {
                blocks.iter().flatten().filter(|block| block.rows >= MANY_ROWS).collect()
            }
            _ => Vec::new(),
        };
        holdings.extend(blocks.into_iter().map(|block| (std::ptr::from_ref(block).addr(), block.bytes_held())));
    }
    holdings
}
