//! A file: which directories share its bytes, and when the space comes back.

use cluster::{Action, Work};
use storage::part::Content;
use storage::{Part, PartName};
use words::{code, count};

use super::{Explanation, Fact, Fix, Inquiry, Kind, LISTED, cause_of, terms};

impl Inquiry<'_> {
    pub fn file(&self, part: &PartName, name: &str) -> Option<Explanation> {
        let directory = self.state().directories().find(|directory| directory.name == *part)?;
        let file = directory.files.iter().find(|file| &*file.name == name)?;
        let (mut facts, mut last_removal, mut cleanups) = (Vec::new(), Some(0), Vec::new());
        for (id, entry) in self.world.tables() {
            let Some(state) = entry.merge_tree().map(|table| table.replica(self.replica)) else { continue };
            let cleans = state.allows(sql::ast::Work::Cleanup) && !self.world.is_paused(self.replica);
            let outdated = state.outdated.iter().map(|old| (&old.part, "Outdated", cleans.then_some(old.remove_at)));
            let held = (state.active.iter().map(|part| (part, "Active", None)).chain(outdated))
                .chain(state.detached.iter().map(|part| (part, "Detached", None)))
                .chain(
                    state
                        .frozen
                        .iter()
                        .flat_map(|frozen| frozen.backups.iter().map(|_| (&frozen.part, "Frozen", None))),
                );
            for (holder, label, removal) in held.filter(|(part, ..)| part.files.iter().any(|other| other.id == file.id))
            {
                let mut text = code(&holder.name);
                if id != self.id {
                    text += &format!(" of {}", code(id));
                }
                if let Some(due) = removal {
                    text += &format!(", to be removed {}", terms::when(self.world, due));
                    cleanups.push(Action { table: id.clone(), replica: self.replica, work: Work::Cleanup }.to_string());
                }
                last_removal = last_removal.zip(removal).map(|(last, due)| due.max(last));
                let kind = if removal.is_some() { Kind::Waiting } else { Kind::Linked };
                facts.push(Fact { statement: self.birth(entry.serial, holder), ..Fact::new(kind, label, text) });
            }
        }
        let links = self.world.link_counts(self.replica).of(file.id);
        if links > facts.len() {
            last_removal = None;
            facts.push(Fact::new(
                Kind::Linked,
                "Detached",
                format!("{} in detached tables", count(links - facts.len(), "link")),
            ));
        }
        let size = terms::size(file.bytes);
        let lead = match (links, last_removal.map(|due| terms::when(self.world, due))) {
            (1, Some(when)) => format!("Only an outdated part holds it, so its {size} come back {when}."),
            (1, None) => format!("No other directory links to it, so its {size} come back when this part is removed."),
            (_, Some(when)) => {
                format!("Only outdated parts link to it, so its {size} come back {when}, when the last is removed.")
            }
            (_, None) => {
                format!("{links} directories share one copy of it, so its {size} come back only when all are removed.")
            }
        };
        let mut why = Explanation::new(format!("File {} of {}", code(name), code(part)), lead);
        why.say(format!("It holds {}.", content(&file.content)));
        cleanups.dedup();
        if !cleanups.is_empty() {
            why.fixes.push(Fix::new("Remove the outdated parts now", cleanups.join("; ")));
        }
        why.show("Who links to it", facts.len(), facts.into_iter().take(LISTED));
        Some(why)
    }

    fn birth(&self, serial: u64, part: &Part) -> Option<usize> {
        let mut here = self.world.journal().filter(|event| event.serial == serial && event.replica == self.replica);
        let event = here.rfind(|event| event.change.new_part().is_some_and(|new| new.name == part.name))?;
        Some(cause_of(event))
    }
}

fn content(content: &Content) -> String {
    match content {
        Content::Column { name, marks: false } => format!("values of the column {}", code(name)),
        Content::Column { name, marks: true } => format!("where each granule of the column {} starts", code(name)),
        Content::AllColumns { marks: false } => "every column, as the part is Compact".into(),
        Content::AllColumns { marks: true } => "where each granule of each column starts".into(),
        Content::SkipIndex(name) => format!("the skip index {}", code(name)),
        Content::Projection(name) => format!("the projection {}", code(name)),
        Content::Index => "an index that lets queries skip data".into(),
        Content::Metadata => "the part's bookkeeping".into(),
    }
}
