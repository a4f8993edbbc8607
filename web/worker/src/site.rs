//! One table on one replica at the current step, with the look-ups that the lenses share.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::{Change, Event, LinkCounts, MergeTree, PartRecord, Replica, ReplicaId, TableId, Work, World};
use storage::merge::Fate;
use storage::read::{ReadPlan, Verdict};
use storage::{Part, PartName, Schema};
use wire::{Action, Focus, Item};

/// How the predicate, or else a query, read the table.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub plan: &'a ReadPlan,
    /// In step with the plan's parts; empty for a query.
    pub hits: &'a [data::Buffer<u8>],
    /// The rows that FINAL left out.
    pub hidden: &'a [Fate],
}

pub struct Site<'a> {
    pub world: &'a World,
    pub focus: &'a Focus,
    pub id: &'a TableId,
    pub table: &'a MergeTree,
    pub replica: ReplicaId,
    pub reading: Option<Reading<'a>>,
    /// The event that brought each part to this replica.
    pub births: BTreeMap<&'a PartName, &'a Event>,
    /// The same, but for a fetched part the event that made it on another.
    pub makings: BTreeMap<&'a PartName, &'a Event>,
    /// What the replica could do next, and when the server would.
    pub work: Vec<(Work, Option<u64>)>,
    links: OnceCell<LinkCounts>,
}

impl<'a> Site<'a> {
    /// `None` unless it is a MergeTree table.
    pub fn new(
        world: &'a World,
        focus: &'a Focus,
        id: &'a TableId,
        replica: ReplicaId,
        reading: Option<Reading<'a>>,
    ) -> Option<Self> {
        let entry = world.table(id).ok()?;
        let table = entry.merge_tree()?;
        let (mut births, mut makings) = (BTreeMap::new(), BTreeMap::new());
        for event in world.journal().filter(|event| event.serial == entry.serial) {
            let Some(PartRecord { name, .. }) = event.change.new_part() else { continue };
            if event.replica == replica {
                births.insert(name, event);
            }
            if (event.replica == replica || table.schema.replicated) && !matches!(event.change, Change::Fetched { .. })
            {
                makings.insert(name, event);
            }
        }
        let here =
            world.timed_actions().into_iter().filter(|(action, _)| action.table == *id && action.replica == replica);
        let work = here.map(|(action, due)| (action.work, due)).collect();
        Some(Site { world, focus, id, table, replica, reading, births, makings, work, links: OnceCell::new() })
    }

    pub fn schema(&self) -> &'a Schema {
        &self.table.schema
    }

    pub fn state(&self) -> &'a Replica {
        self.table.replica(self.replica)
    }

    pub fn links(&self) -> &LinkCounts {
        self.links.get_or_init(|| self.world.link_counts(self.replica))
    }

    /// Whether the current step brought the part.
    pub fn is_fresh(&self, part: &PartName) -> bool {
        self.births.get(part).is_some_and(|event| event.statement + 1 == self.world.statements_run())
    }

    /// The parts that it was merged or mutated from.
    pub fn sources(&self, part: &PartName) -> &'a [PartRecord] {
        match self.makings.get(part).map(|event| &event.change) {
            Some(Change::Merged { sources, .. }) => sources,
            Some(Change::Mutated { source, .. }) => std::slice::from_ref(source),
            _ => &[],
        }
    }

    /// A recorded part's rows, if the journal kept them or they are still on disk.
    pub fn contents(&self, record: &'a PartRecord) -> Option<&'a Arc<Part>> {
        self.state().find_on_disk(&record.name).or(record.kept.as_ref())
    }

    /// The rows that were lost in making the part.
    pub fn losses(&self, part: &PartName) -> &'a [Fate] {
        self.makings.get(part).and_then(|event| event.change.fates()).map_or(&[], |fates| &fates.0)
    }

    pub fn selected_in(&self, part: &PartName) -> Option<&'a Item> {
        let selection =
            self.focus.selection.as_ref().filter(|selection| selection.part.replica == self.replica.number())?;
        (PartName::parse(&selection.part.name).as_ref() == Some(part)).then_some(&selection.item)
    }

    pub fn verdict(&self, part: &PartName, granule: usize) -> Option<Verdict> {
        let ranges = &self.reading?.plan.parts[self.position_in_plan(part)?].granules;
        ranges.get(ranges.partition_point(|(range, _)| range.end <= granule)).map(|(_, verdict)| *verdict)
    }

    /// 1 for each row that the predicate hits; empty if it hits none.
    pub fn hits(&self, part: &PartName) -> &'a [u8] {
        let hits =
            self.reading.zip(self.position_in_plan(part)).and_then(|(reading, position)| reading.hits.get(position));
        hits.map_or(&[], |hits| hits)
    }

    fn position_in_plan(&self, part: &PartName) -> Option<usize> {
        self.reading?.plan.parts.binary_search_by(|plan| plan.part.cmp(part)).ok()
    }

    pub fn action(&self, label: &str, work: Work) -> Action {
        Action::new(label, cluster::Action { table: self.id.clone(), replica: self.replica, work }.to_string())
    }

    /// The buttons for the work that is possible now and that `wanted` picks.
    pub fn actions(&self, wanted: impl Fn(&Work) -> bool) -> Vec<Action> {
        let is_ripe = |due: &Option<u64>| due.is_some_and(|due| due <= self.world.now());
        let button = |(work, due): &(Work, Option<u64>)| {
            let label = match work {
                Work::Move(_) | Work::Expire(_) if !is_ripe(due) => return None,
                Work::StartMerge(_) => "Start the merge",
                Work::Execute(_) => "Execute",
                Work::Fetch(_) => "Fetch",
                Work::Mutate(_) => "Mutate",
                Work::Move(_) => "Move it, as its TTL says",
                Work::Expire(_) => "Apply its TTL",
                Work::Trim => "Trim to the window",
                Work::Cleanup => "Remove outdated parts",
            };
            Some(self.action(label, work.clone()))
        };
        self.work.iter().filter(|(work, _)| wanted(work)).filter_map(button).collect()
    }

    /// The buttons that act on one part.
    pub fn part_actions(&self, part: &PartName) -> Vec<Action> {
        let queued = self.state().queue.rewriting(part).find(|entry| entry.task.sources().first() == Some(part));
        self.actions(|work| match work {
            Work::Mutate(name) | Work::Move(name) | Work::Expire(name) => name == part,
            Work::Execute(name) => queued.is_some_and(|entry| entry.task.subject() == name),
            _ => false,
        })
    }
}
