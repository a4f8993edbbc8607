//! Puts the selection to the engine, and links its answer to the timeline and the stage.

use cluster::{ReplicaId, TableId};
use explain::why::{Explanation, Fact, Inquiry, Kind};
use query::TableRead;
use session::{StepId, Timeline};
use storage::{MergeRule, PartName};
use wire::{Action, Evidence, Item, PartRef, Prompt, Selection, Tag, Tone, Topic, Why};

use crate::frame::last_read;
use crate::{tables, timeline, words};

/// A longer insert is not offered for a second try.
const LONGEST_RETRY: usize = 10_000;

/// The table on the stage, at the end of `path`.
pub struct Asker<'a> {
    pub session: &'a Timeline,
    pub path: &'a [StepId],
    pub id: &'a TableId,
}

impl Asker<'_> {
    /// `None` if what was selected does not exist at this step. `drawn` is the read whose verdicts the stage shows.
    pub fn explain(&self, selection: &Selection, drawn: Option<&TableRead>) -> Option<Why> {
        let (world, replica) = (self.session.world(), ReplicaId::new(selection.part.replica)?);
        let (inquiry, part) = (Inquiry::new(world, self.id, replica)?, PartName::parse(&selection.part.name));
        let queried = self.present_read(replica);
        let explanation = match &selection.item {
            Item::Part => inquiry.part(&part?),
            Item::Granule(number) => inquiry.granule(&part?, *number, drawn),
            Item::File(name) => inquiry.file(&part?, name),
            Item::Row(origin) => inquiry.row(*origin, queried),
            Item::Topic(Topic::Final) => inquiry.final_result(queried?),
            Item::Topic(Topic::Duplicates) => Some(inquiry.duplicates()),
            Item::Topic(Topic::LostRows) => Some(inquiry.lost_rows()),
            Item::Topic(Topic::Replicas) => Some(inquiry.replicas()),
            Item::Topic(Topic::DroppedInsert) => {
                let statement = inquiry.last_dropped_insert()?;
                let step = &self.session.steps()[*self.path.get(statement)?];
                let can_retry = step.outcome.result.is_ok() && step.text.len() <= LONGEST_RETRY;
                inquiry.dropped_insert(statement, can_retry.then(|| step.script()).as_deref())
            }
            Item::Topic(Topic::Drift(name)) => {
                inquiry.drift(inquiry.views().find(|view| tables::name(world, view) == *name)?)
            }
        };
        let Explanation { subject, lead, details, evidence, fixes } = explanation?;
        let fact = |Fact { kind, label, text, statement, row }| wire::Fact {
            label: Tag::new(tone(kind), label),
            text,
            step: statement.and_then(|at| Some((timeline::link(self.session, *self.path.get(at)?), at + 1))),
            row: row.map(|origin| {
                let name = inquiry.holder(origin).map(ToString::to_string).unwrap_or_default();
                Selection { part: PartRef { replica: replica.number(), name }, item: Item::Row(origin) }
            }),
        };
        let evidence = evidence
            .into_iter()
            .map(|list| Evidence { title: list.title, facts: list.facts.into_iter().map(fact).collect() });
        let actions = fixes.into_iter().map(|fix| Action::new(fix.label, fix.script)).collect();
        Some(Why { subject, lead, details, evidence: evidence.collect(), actions })
    }

    /// The questions about the table that are worth asking now: those about the present step, and the others.
    pub fn prompts(&self) -> (Vec<Prompt>, Vec<Prompt>) {
        let world = self.session.world();
        let replica = world.connection().replica;
        let table = world.table(self.id).ok().and_then(|table| table.merge_tree());
        let (Some(inquiry), Some(table)) = (Inquiry::new(world, self.id, replica), table) else {
            return Default::default();
        };
        let prompt = |label: &str, topic| Prompt {
            label: label.into(),
            selection: Selection {
                part: PartRef { replica: replica.number(), name: String::new() },
                item: Item::Topic(topic),
            },
        };
        let (mut of_step, mut of_table) = (Vec::new(), Vec::new());
        if self.present_read(replica).is_some_and(|read| read.is_final) {
            of_step.push(prompt("What did FINAL do?", Topic::Final));
        }
        match inquiry.last_dropped_insert() {
            Some(at) if at + 1 == self.path.len() => of_step.push(prompt("Why was it dropped?", Topic::DroppedInsert)),
            Some(_) => of_table.push(prompt("Why was an insert dropped?", Topic::DroppedInsert)),
            None => {}
        }
        if table.schema.rule != MergeRule::Keep && !table.replica(replica).active.is_empty() {
            of_table.push(prompt("Are there duplicates?", Topic::Duplicates));
        }
        if inquiry.has_lost_rows() {
            of_table.push(prompt("Which rows have gone?", Topic::LostRows));
        }
        if table.schema.replicated {
            of_table.push(prompt("Do the replicas agree?", Topic::Replicas));
        }
        of_table.extend(inquiry.views().map(|view| {
            prompt(&format!("Has {} drifted?", words::code(&view.name)), Topic::Drift(tables::name(world, view)))
        }));
        (of_step, of_table)
    }

    /// How the present step read the table.
    fn present_read(&self, replica: ReplicaId) -> Option<&TableRead> {
        last_read(self.session, self.path.last_chunk::<1>()?, self.id, replica)
    }
}

fn tone(kind: Kind) -> Tone {
    match kind {
        Kind::Plain => Tone::Plain,
        Kind::Kept => Tone::Read,
        Kind::Skipped => Tone::Skipped,
        Kind::Lost => Tone::Replaced,
        Kind::Changed => Tone::Rewritten,
        Kind::Linked => Tone::Linked,
        Kind::Waiting => Tone::Pending,
        Kind::Surprise => Tone::Mistake,
    }
}
