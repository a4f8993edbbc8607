//! A row: where it came from, what happened to it, and for one that has gone, what removed it.

use cluster::{Change, Event, Work};
use query::TableRead;
use storage::Origin;
use storage::merge::{Cause, Fate};
use words::{code, count, grouped};

use super::lineage::{Hop, Lineage};
use super::stored::{Place, position_of, values};
use super::{Explanation, Fact, Inquiry, Kind, LISTED, cause_of, terms};

impl<'a> Inquiry<'a> {
    /// `read` is the query in view, if there is one. `None` if the table has never had the row.
    pub fn row(&self, origin: Origin, read: Option<&TableRead>) -> Option<Explanation> {
        let lineage = self.lineage(origin);
        let Some(place) = self.locate(origin) else { return self.missing_row(origin, &lineage) };
        let part = self.part_at(place);
        let last = lineage.hops.iter().rposition(|hop| self.is_here(hop.event) && hop.part.name == part.name);
        let trail = last.map_or(Vec::new(), |last| lineage.trail(last));
        let history = self.history(&trail, origin);

        let mut why = Explanation::new(format!("Row {}", self.values_at(place)), "");
        if self.is_masked(place) {
            why.lead = "A lightweight DELETE has masked it: queries pass over it, but it stays on disk until its part \
                        is merged."
                .into();
            let script = format!("ALTER TABLE {} APPLY DELETED MASK", self.id);
            why.fixes.push(self.here("Remove masked rows", script));
        } else {
            self.add_duplicates(&mut why, place);
            if let Some(read) = read {
                self.add_final_verdict(&mut why, place, read);
            }
        }
        let (nth, granule) = (grouped(place.row + 1), part.granules.of_row(place.row));
        let position = format!("row {nth} of {}, in granule {granule}", code(&part.name));
        if why.lead.is_empty() {
            why.lead = format!("{}. It is now {position}.", self.summary(&trail, place));
        } else {
            why.say(format!("This one is {position}."));
        }
        self.add_pending_mutations(&mut why, place);
        why.show("Its history", 0, history);
        Some(why)
    }

    fn summary(&self, trail: &[Hop<'a>], place: Place) -> String {
        let Some(first) = trail.first() else {
            return "Its history cannot be traced, as it came from a table that had been renamed".into();
        };
        let times = |test: fn(&Change) -> bool| trail.iter().filter(|hop| test(&hop.event.change)).count();
        let stages = [
            (times(|change| matches!(change, Change::Merged { .. })), "merge"),
            (times(|change| matches!(change, Change::Mutated { .. })), "mutation"),
        ];
        let stages = stages.into_iter().filter(|(times, _)| *times > 0).map(|(times, noun)| count(times, noun));
        let stages = stages.collect::<Vec<_>>().join(" and ");
        let inserted = self.seen_in(first.event, first.part, self.origin_at(place));
        match inserted.map(|(part, row)| values(&part.data, row)).filter(|old| *old != self.values_at(place)) {
            _ if stages.is_empty() => "No merge or mutation has touched it since it was inserted".into(),
            Some(old) => format!("It began as {old}, and has come through {stages}"),
            None => format!("Since it was inserted it has come through {stages}"),
        }
    }

    fn add_pending_mutations(&self, why: &mut Explanation, place: Place) {
        let name = &self.part_at(place).name;
        let Some(next) = self.table.ledger(self.replica).pending(name).next() else { return };
        why.say(format!("Its part has yet to go through {}.", terms::commands(next)));
        why.fixes.extend(self.if_possible("Mutate its part", Work::Mutate(name.clone())));
    }

    fn missing_row(&self, origin: Origin, lineage: &Lineage<'a>) -> Option<Explanation> {
        let hops = || lineage.hops.iter().enumerate().rev();
        // A row's trail keeps to one partition, so any trail that loses it is the right one.
        let own = hops().filter(|(_, hop)| self.is_here(hop.event));
        let lost = own.map(|(last, _)| lineage.trail(last)).find_map(|trail| {
            let end = trail.iter().position(|hop| hop.fate.is_some())?;
            Some((trail[end].fate?, trail[..=end].to_vec()))
        });
        let dropped = lineage.drops.iter().rfind(|(event, _)| self.is_here(event));
        let (mut why, trail) = match (lost, dropped) {
            (Some((fate, trail)), _) => (self.lost_row(fate, trail.last()?.event), trail),
            (None, Some(&(event, hop))) => return Some(self.dropped_row(origin, lineage, event, hop)),
            (None, None) => {
                let has_row = |hop: &Hop| {
                    self.table
                        .replica(hop.event.replica)
                        .find(&hop.part.name)
                        .is_some_and(|part| position_of(part, origin).is_some())
                };
                let (last, hop) = hops().find(|(_, hop)| {
                    hop.event.serial == self.entry.serial && self.schema().replicated && has_row(hop)
                })?;
                let lead = format!("Replica {} has it, but this one has yet to get it.", hop.event.replica.number());
                (Explanation::new("", lead), lineage.trail(last))
            }
        };
        why.subject = self.last_seen(&trail, origin, &mut why);
        why.show("Its history", 0, self.history(&trail, origin));
        Some(why)
    }

    fn last_seen(&self, trail: &[Hop<'a>], origin: Origin, why: &mut Explanation) -> String {
        let seen = trail.iter().rev().find_map(|hop| self.seen_in(hop.event, hop.part, origin));
        if seen.is_none() {
            why.say("Its values were not kept: it was never written, or its part was large and has been removed.");
        }
        seen.map_or("A row that has gone".into(), |(part, row)| format!("Row {}", values(&part.data, row)))
    }

    fn lost_row(&self, fate: Fate, event: &Event) -> Explanation {
        let lead = match &event.change {
            Change::Inserted { .. } => format!("Its own insert dropped it, because {}.", terms::cause(fate.cause)),
            Change::Mutated { mutations, .. } if fate.cause == Cause::Deleted => {
                format!("It was removed by {}.", terms::mutations(mutations))
            }
            Change::Mutated { .. } => format!("A mutation dropped it, because {}.", terms::cause(fate.cause)),
            _ if fate.cause == Cause::Deleted => {
                "A merge dropped it, because a lightweight DELETE had masked it.".into()
            }
            _ => format!("A merge dropped it, because {}.", terms::cause(fate.cause)),
        };
        let mut why = Explanation::new("", lead);
        if fate.by != fate.row {
            let text = self.locate(fate.by).map_or("has since gone too".into(), |place| self.describe(place));
            why.show("The other row", 0, [Fact::new(Kind::Kept, "Now", text).about(fate.by)]);
        }
        why
    }

    fn dropped_row(&self, origin: Origin, lineage: &Lineage<'a>, event: &Event, hop: usize) -> Explanation {
        let (trail, part) = (lineage.trail(hop), lineage.hops[hop].part);
        let partitions = lineage.drops.iter().map(|(_, hop)| &lineage.hops[*hop].part.name.partition);
        let is_certain =
            self.seen_in(event, part, origin).is_some() || partitions.into_iter().all(|id| *id == part.name.partition);
        if !is_certain {
            let lead = "Its part was dropped or detached. Several of its insert's parts were, and they were too large \
                        to keep, so it cannot be told which held it.";
            return Explanation::new("A row that has gone", lead);
        }
        let detached = matches!(event.change, Change::Dropped { detached: true, .. });
        let verb = if detached { "detached" } else { "dropped" };
        let mut why = Explanation::new("", format!("Its whole part, {}, was {verb}.", code(&part.name)));
        why.subject = self.last_seen(&trail, origin, &mut why);
        if self.state().detached.iter().any(|kept| kept.name == part.name) {
            why.fixes
                .push(self.here("Attach it again", format!("ALTER TABLE {} ATTACH PART '{}'", self.id, part.name)));
        }
        let end = Fact::new(Kind::Lost, "Gone", format!("when {} was {verb}", code(&part.name))).at(event.statement);
        why.show("Its history", 0, self.history(&trail, origin).into_iter().chain([end]));
        why
    }

    /// The events that took rows from the table, newest first, each with how many.
    fn losses(&self) -> impl Iterator<Item = (&'a Event, usize)> {
        // Each replica repeats a merge or a mutation, or fetches its result.
        let mut told = std::collections::BTreeSet::new();
        let counted = self.events().rev().filter_map(move |event| match &event.change {
            Change::Dropped { parts, .. } if event.replica == self.replica => {
                Some((event, parts.iter().map(|part| part.rows).sum()))
            }
            change => {
                let (name, state) = (&change.new_part()?.name, self.state());
                let is_awaited = state.entry_for(name).is_some();
                let rows = change.fates()?.0.len();
                (!is_awaited && (!self.schema().replicated || told.insert(name))).then_some((event, rows))
            }
        });
        counted.filter(|(_, rows)| *rows > 0)
    }

    pub fn has_lost_rows(&self) -> bool {
        self.losses().next().is_some()
    }

    /// The rows that went most recently, each of which can be asked about.
    pub fn lost_rows(&self) -> Explanation {
        let total = self.losses().map(|(_, rows)| rows).fold(0, usize::saturating_add);
        let lead = format!("Inserts, merges, mutations and partition commands have removed {}.", count(total, "row"));
        let mut why = Explanation::new(format!("Rows gone from {}", code(&self.id.name)), lead);
        if total > LISTED {
            why.say("For one that is not listed, go back to a step that has it, select it, and step forward.");
        }
        let facts = self.losses().flat_map(|(event, _)| self.rows_lost_in(event));
        why.show("The latest to go", total, facts.take(LISTED));
        why
    }

    fn rows_lost_in(&self, event: &'a Event) -> Vec<Fact> {
        let (label, sources) = match &event.change {
            Change::Merged { sources, .. } => ("Merge", &sources[..]),
            Change::Mutated { source, .. } => ("Mutation", std::slice::from_ref(source)),
            Change::Dropped { parts, detached } => (if *detached { "Detached" } else { "Dropped" }, &parts[..]),
            _ => ("Insert", &[][..]),
        };
        let statement = cause_of(event);
        let fact = |origin, reason: &str| {
            let seen = sources.iter().find_map(|source| self.seen_in(event, source, origin));
            let row = seen.map_or("A row".into(), |(part, row)| values(&part.data, row));
            Fact::new(Kind::Lost, label, format!("{row}: {reason}")).at(statement).about(origin)
        };
        match event.change.fates() {
            Some(fates) => fates.0.iter().take(LISTED).map(|fate| fact(fate.row, terms::cause(fate.cause))).collect(),
            None => {
                let origins =
                    sources.iter().filter_map(|part| self.contents(event, part)).flat_map(|part| part.origins.iter());
                origins.take(LISTED).map(|&origin| fact(origin, "it went with its whole part")).collect()
            }
        }
    }
}
