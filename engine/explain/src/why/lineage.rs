//! Following one row through the journal, from the insert that brought it.

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::{Change, Event, PartRecord};
use sql::ast::AlterCommand;
use storage::merge::Fate;
use storage::table::ROW_EXISTS;
use storage::{Origin, Part, PartName};
use words::{code, count};

use super::stored::{is_masked, position_of, value, values};
use super::{Fact, Inquiry, Kind, cause_of, terms};

/// One event that made a part from something that held the row.
#[derive(Clone, Copy)]
pub(super) struct Hop<'a> {
    pub event: &'a Event,
    pub part: &'a PartRecord,
    /// Set where the row did not come through.
    pub fate: Option<Fate>,
    /// The replica's own result, which it threw away to fetch this one.
    discarded: Option<&'a PartRecord>,
    earlier: Option<usize>,
}

/// The parts that descend from the row's insert. Where the journal did not keep their rows, some are of the insert's
/// other partitions; but the trail back from a part that has the row, or lost it, is the row's own.
pub(super) struct Lineage<'a> {
    pub hops: Vec<Hop<'a>>,
    /// The events that dropped or detached one of the parts, each with that part's hop.
    pub drops: Vec<(&'a Event, usize)>,
}

impl<'a> Lineage<'a> {
    /// Oldest first.
    pub fn trail(&self, last: usize) -> Vec<Hop<'a>> {
        let hops = std::iter::successors(Some(last), |&hop| self.hops[hop].earlier).map(|hop| self.hops[hop]);
        let mut trail: Vec<_> = hops.collect();
        trail.reverse();
        trail
    }
}

impl<'a> Inquiry<'a> {
    pub(super) fn lineage(&self, origin: Origin) -> Lineage<'a> {
        let mut lineage = Lineage { hops: Vec::new(), drops: Vec::new() };
        // For each part, its hop and whether the row is still in it.
        let mut holders = BTreeMap::<_, (usize, bool)>::new();
        let mut discarded = None;
        for event in self.world.journal() {
            let holder = |serial, replica, name: &'a PartName| holders.get(&(serial, replica, name)).copied();
            let here = |name| holder(event.serial, event.replica, name);
            let source = match &event.change {
                Change::Inserted { origins, .. } if origins.contains(&origin) => None,
                Change::Merged { sources, .. } => {
                    sources.iter().filter_map(|source| here(&source.name)).max_by_key(|(_, has_row)| *has_row)
                }
                Change::Mutated { source, .. } => here(&source.name),
                Change::Fetched { part, from } => holder(event.serial, *from, &part.name),
                Change::Attached { table: None, source, .. } => here(source),
                Change::Attached { table: Some(table), source, .. } => {
                    let known = lineage.hops.iter().rfind(|hop| hop.event.table == *table);
                    known.and_then(|hop| holder(hop.event.serial, event.replica, source))
                }
                Change::Dropped { parts, .. } => {
                    lineage.drops.extend(parts.iter().filter_map(|part| Some((event, here(&part.name)?.0))));
                    continue;
                }
                Change::Mismatched { discarded: own, .. } => {
                    discarded = Some(own);
                    continue;
                }
                _ => None,
            };
            let Some(part) = event.change.new_part() else { continue };
            let (key, discarded) = ((event.serial, event.replica, &part.name), discarded.take());
            let is_first = matches!(&event.change, Change::Inserted { origins, .. } if origins.contains(&origin));
            let had_row = source.map_or(is_first, |(_, has_row)| has_row);
            let is_seen = part.kept.as_ref().filter(|_| had_row).map(|kept| kept.origins.contains(&origin));
            let fates = event.change.fates().filter(|_| had_row && is_seen != Some(true));
            let fate = fates.and_then(|fates| fates.0.iter().find(|fate| fate.row == origin)).copied();
            if (source.is_none() && !is_first) || (is_seen == Some(false) && fate.is_none()) {
                holders.remove(&key);
                continue;
            }
            holders.insert(key, (lineage.hops.len(), had_row && fate.is_none()));
            lineage.hops.push(Hop { event, part, fate, discarded, earlier: source.map(|(hop, _)| hop) });
        }
        lineage
    }

    pub(super) fn is_here(&self, event: &Event) -> bool {
        event.serial == self.entry.serial && event.replica == self.replica
    }

    /// The row as it was in a recorded part, if that part's rows can still be had.
    pub(super) fn seen_in(&self, event: &'a Event, part: &'a PartRecord, origin: Origin) -> Option<(&'a Part, usize)> {
        let part: &Arc<Part> = self.contents(event, part)?;
        Some((part, position_of(part, origin)?))
    }

    /// One fact for each hop that matters, and one for each stretch that only carried the row along.
    pub(super) fn history(&self, trail: &[Hop<'a>], origin: Origin) -> Vec<Fact> {
        let (mut facts, mut before) = (Vec::new(), None);
        for hop in trail {
            let after = self.seen_in(hop.event, hop.part, origin);
            facts.push(self.hop(hop, origin, before, after));
            before = after;
        }
        if facts.len() <= super::LISTED {
            return facts;
        }
        let is_quiet = |fact: &Fact| fact.kind == Kind::Linked || fact.label == "Merged" && fact.kind == Kind::Plain;
        let stretches = facts.chunk_by(|left, right| is_quiet(left) && is_quiet(right));
        let summary = |stretch: &[Fact]| match stretch {
            [.., _, last] => Fact {
                text: format!("through {}. The last: {}", count(stretch.len(), "part"), last.text),
                label: "Carried".into(),
                ..last.clone()
            },
            _ => stretch[0].clone(),
        };
        let mut facts: Vec<_> = stretches.map(summary).collect();
        if let skipped @ 2.. = facts.len().saturating_sub(2 * super::LISTED) {
            facts.splice(1..=skipped, [Fact::new(Kind::Plain, "…", format!("{} more", words::grouped(skipped)))]);
        }
        facts
    }

    fn hop(
        &self,
        hop: &Hop<'a>,
        origin: Origin,
        before: Option<(&Part, usize)>,
        after: Option<(&Part, usize)>,
    ) -> Fact {
        let (event, name) = (hop.event, code(&hop.part.name));
        let changes = before.zip(after).map(|(before, after)| changes(before, after));
        let (kind, label, mut text) = match &event.change {
            Change::Inserted { view, .. } => {
                let values = after.map_or(String::new(), |(part, row)| format!("as {} ", values(&part.data, row)));
                let view = view.as_ref().map_or(String::new(), |view| format!(" by the view {}", code(view)));
                (Kind::Plain, "Inserted", format!("{values}into {name}{view}"))
            }
            Change::Merged { .. } => (Kind::Plain, "Merged", format!("into {name}")),
            Change::Mutated { mutations, effect, .. } => {
                let commands = terms::mutations(mutations);
                match effect.matched.contains(&origin) || changes.as_ref().is_some_and(|changes| !changes.is_empty()) {
                    true => (Kind::Changed, "Mutated", format!("by {commands} into {name}")),
                    false if !mutations.iter().flat_map(|one| &one.commands).all(has_predicate) => {
                        (Kind::Plain, "Mutated", format!("by {commands} into {name}"))
                    }
                    false => (Kind::Linked, "Carried", format!("into {name}: {commands} did not match it")),
                }
            }
            Change::Fetched { from, .. } => {
                (Kind::Plain, "Fetched", format!("in {name} from replica {}", from.number()))
            }
            Change::Attached { table, .. } => {
                let from = table.as_ref().map_or("the detached parts".into(), code);
                (Kind::Plain, "Attached", format!("from {from} in {name}"))
            }
            _ => unreachable!("no other change makes a part"),
        };
        if event.serial != self.entry.serial {
            text += &format!(" of {}", code(&event.table));
        }
        if event.replica != self.replica {
            text += &format!(" on replica {}", event.replica.number());
        }
        let mut fact = Fact::new(kind, label, text).at(cause_of(event));
        let absorbed = || {
            event
                .change
                .fates()
                .map_or(0, |fates| fates.0.iter().filter(|fate| fate.by == origin && fate.row != origin).count())
        };
        if let Some(fate) = hop.fate {
            (fact.kind, fact.text) = (Kind::Lost, format!("{}, and dropped: {}", fact.text, terms::cause(fate.cause)));
        } else if let Some(own) = hop.discarded {
            let had = self.seen_in(event, own, origin).filter(|_| own.kept.is_some());
            let had = had.map_or(String::new(), |(part, row)| format!(", where it was {}", values(&part.data, row)));
            (fact.kind, fact.text) = (Kind::Surprise, format!("{}, in place of this replica's own{had}", fact.text));
        } else if let Some(changes @ [_, ..]) = changes.as_deref() {
            (fact.kind, fact.text) = (Kind::Changed, format!("{}: {}", fact.text, changes.join(", ")));
        } else if let rows @ 1.. = absorbed() {
            (fact.kind, fact.text) =
                (Kind::Kept, format!("{}, where it took the place of {}", fact.text, count(rows, "row")));
        } else if kind == Kind::Changed && changes.is_none() {
            fact.text += " (the part was too large to keep its values)";
        }
        fact
    }
}

fn has_predicate(command: &AlterCommand) -> bool {
    matches!(command, AlterCommand::Update { .. } | AlterCommand::Delete { .. })
}

fn changes((old, old_row): (&Part, usize), (new, new_row): (&Part, usize)) -> Vec<String> {
    let changed = new.data.iter().filter(|(field, _)| &*field.name != ROW_EXISTS).filter_map(|(field, column)| {
        let position = old.data.position(&field.name)?;
        let before = value(&old.data.columns[position], &old.data.fields[position].ty, old_row);
        let after = value(column, &field.ty, new_row);
        (before != after).then(|| code(format!("{}: {before} → {after}", field.name)))
    });
    let masked = (is_masked(new, new_row) && !is_masked(old, old_row)).then(|| "masked".into());
    changed.chain(masked).collect()
}
