//! Which past worlds to keep, so that a jump replays little and history holds little memory.

use cluster::{Outcome, ReplicaId, TableKind, World};
use data::Arrange;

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
    /// By step.
    kept: Vec<Option<Box<Checkpoint>>>,
}

impl Checkpoints {
    pub fn new(start: World) -> Self {
        Checkpoints { start, kept: Vec::new() }
    }

    /// `parent` is the step that `world` went through before this one.
    pub fn offer_next_step(&mut self, parent: Option<StepId>, world: &World, outcome: &Outcome) {
        let before = parent.and_then(|parent| self.kept[parent].as_ref());
        let read = outcome.reads.iter().map(|read| read.plan.rows_read);
        let written = outcome.events.iter().filter_map(|event| event.change.new_part()).map(|part| part.rows);
        let stored = before.map_or(0, |before| world.rows_stored() - before.world.rows_stored());
        let is_heavy = read.chain(written).fold(0, usize::saturating_add) >= MANY_ROWS || stored >= MANY_ROWS as u64;
        // Looking for big parts costs a pass over all of them, and a light step cannot make the first.
        let has_none = !is_heavy && before.is_some_and(|before| before.holdings.is_empty());
        let holdings = if has_none { Vec::new() } else { holdings(world) };
        let holds_the_same = before.is_some_and(|before| before.holdings == holdings);
        let lasting = is_heavy || world.statements_run().is_multiple_of(STRIDE);
        if let Some(old) = self.kept.len().checked_sub(STRIDE) {
            self.kept[old].take_if(|old| !old.lasting);
        }
        self.kept.push(Some(Box::new(Checkpoint { world: world.clone(), lasting, holdings })));
        if !holds_the_same {
            self.keep_to_budget();
        }
    }

    fn keep_to_budget(&mut self) {
        let (mut held, mut spent) = (Vec::new(), 0);
        for (age, slot) in self.kept.iter_mut().rev().enumerate() {
            let Some(checkpoint) = slot else { continue };
            let own = Vec::from_iter(
                checkpoint.holdings.iter().filter(|(address, _)| held.binary_search(address).is_err()).copied(),
            );
            let bytes: u64 = own.iter().filter(|_| age > 0).map(|(_, bytes)| bytes).sum();
            if spent + bytes > BUDGET_BYTES {
                *slot = None;
            } else {
                spent += bytes;
                held.extend(own.into_iter().map(|(address, _)| address));
                held.arrange();
            }
        }
    }

    /// The last kept world on a path, and how many of the path's steps it has been through.
    pub fn latest_on(&self, path: &[StepId]) -> (World, usize) {
        let found = path
            .iter()
            .enumerate()
            .rev()
            .find_map(|(position, step)| Some((&self.kept[*step].as_ref()?.world, position + 1)));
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
