//! A part: where it came from, and why it has not merged with its neighbours.

use cluster::{Change, Event, MergeRefusal, MergeTree, Task, Work};
use storage::PartName;
use storage::merge::selector::Selector;
use words::{code, count, listed};

use super::forecast::Forecast;
use super::{Explanation, Fact, Inquiry, Kind, cause_of, terms};

impl Inquiry<'_> {
    /// `None` if the table has never had it.
    pub fn part(&self, name: &PartName) -> Option<Explanation> {
        let concerns = |event: &&Event| match &event.change {
            Change::Mismatched { discarded, .. } => discarded.name == *name && event.replica == self.replica,
            change => change.new_part().is_some_and(|part| part.name == *name),
        };
        let mut events: Vec<_> = self.events().filter(concerns).collect();
        // What the other replicas did matters only until this one had the part.
        events.truncate(events.iter().rposition(|event| event.replica == self.replica).unwrap_or(0) + 1);
        events.first()?;

        let mut why = Explanation::new(format!("Part {}", code(name)), "");
        let on_disk = self.state().directories().any(|part| part.name == *name);
        match (self.state().active.iter().position(|part| part.name == *name), self.state().covering(name)) {
            (Some(position), _) => self.add_prospects(&mut why, position),
            (None, Some(active)) if on_disk => {
                why.lead = format!("Queries now read {} instead, but its files are still on disk.", code(&active.name))
            }
            (None, Some(active)) => {
                why.lead = format!("It lives on in {}, and its own directory is gone.", code(&active.name))
            }
            (None, None) => why.lead = "It is not an active part on this replica.".into(),
        }
        if events.iter().any(|event| matches!(event.change, Change::Mismatched { .. })) {
            why.lead_with("This replica made a part that differed from another's of the same name, so it threw its own away and fetched theirs.");
        }
        let blocks = match name.min_block == name.max_block {
            true => format!("block {}", name.min_block),
            false => format!("blocks {} to {}", name.min_block, name.max_block),
        };
        let mutation = if name.mutation == 0 { String::new() } else { format!(", mutated up to {}", name.mutation) };
        why.say(format!(
            "Its name says: partition {}, {blocks}, level {}{mutation}.",
            code(&name.partition),
            name.level
        ));
        why.show("Where it came from", 0, events.into_iter().map(|event| self.making(event)));
        Some(why)
    }

    pub(super) fn making(&self, event: &Event) -> Fact {
        let (kind, label, text) = match &event.change {
            Change::Inserted { part, .. } => {
                (Kind::Plain, "Inserted", format!("as a {:?} part of {}", part.format, count(part.rows, "row")))
            }
            Change::Merged { sources, .. } => {
                (Kind::Plain, "Merged", format!("from {}", listed(sources.iter().map(|part| code(&part.name)))))
            }
            Change::Mutated { source, mutations, .. } => {
                let commands = terms::mutations(mutations);
                (Kind::Changed, "Mutated", format!("from {} by {commands}", code(&source.name)))
            }
            Change::Mismatched { discarded, peer } => (
                Kind::Surprise,
                "Discarded",
                format!("{}, unlike replica {}'s, as it came out", code(&discarded.name), peer.number()),
            ),
            Change::Fetched { from, .. } => (Kind::Plain, "Fetched", format!("from replica {}", from.number())),
            Change::Attached { table, source, .. } => (
                Kind::Linked,
                "Attached",
                format!("from {} of {}", code(source), table.as_ref().map_or("the detached parts".into(), code)),
            ),
            _ => unreachable!("no other change makes a part"),
        };
        let place =
            if self.schema().replicated { format!(" on replica {}", event.replica.number()) } else { String::new() };
        Fact::new(kind, label, text + &place).at(cause_of(event))
    }

    fn add_prospects(&self, why: &mut Explanation, position: usize) {
        let active = &self.state().active;
        let name = &active[position].name;
        let pairs = active[position.saturating_sub(1)..active.len().min(position + 2)].windows(2);
        let pairs = pairs.map(|pair| [pair[0].name.clone(), pair[1].name.clone()]);
        let checks: Vec<_> = pairs.map(|pair| (self.table.check_merge(self.replica, &pair), pair)).collect();
        let neighbour = |(check, pair): &(Result<(), MergeRefusal>, [PartName; 2])| match check {
            Ok(()) => {
                Fact::new(Kind::Kept, "May merge", format!("with {}", code(&pair[usize::from(pair[0] == *name)])))
            }
            Err(refusal) => Fact::new(Kind::Skipped, "May not", refusal.to_string()),
        };
        let queued = self.state().queue.rewriting(name).next();
        let runs = self.table.merge_runs(self.replica);
        let run = runs.iter().find(|run| run.iter().any(|part| part.name == *name));
        let refusal = checks
            .iter()
            .find_map(|(check, pair)| check.as_ref().err().filter(|_| pair[0].partition == pair[1].partition));

        if let Some((reason, fix)) = self.standstill() {
            why.lead = format!("It cannot merge while {reason}.");
            return why.fixes.push(fix);
        } else if let Some(entry) = queued {
            let verb = if matches!(entry.task, Task::Merge { .. }) { "merged" } else { "mutated" };
            why.lead = format!("It is being {verb} into {}.", code(entry.task.subject()));
            return why.fixes.extend(self.if_possible("Finish now", Work::Execute(entry.task.subject().clone())));
        } else if let Some(run) = run {
            let names = run.iter().map(|part| part.name.clone()).collect();
            why.fixes.push(self.by_hand(&format!("Merge {} now", count(run.len(), "part")), Work::StartMerge(names)));
            let forecast = self.forecast(&|part| {
                part.covers(name) && (part.min_block, part.max_block) != (name.min_block, name.max_block)
            });
            why.lead = self.tell_forecast(why, &forecast, "it");
            let candidates = MergeTree::candidates(&[run]).concat();
            let test = Selector::new(&self.schema().settings).assess(&candidates, self.world.now());
            why.say(format!(
                "A merge must be worth its work. With 5 MiB added to each, these {} come to {:.2} times their largest, and the selector now asks for {:.2}.",
                count(run.len(), "part"),
                // Rounded down, since just under 2 is not enough.
                (test.ratio * 100.0).floor() / 100.0,
                test.required
            ));
            if matches!(forecast, Forecast::Never) && test.ratio < 2.0 {
                why.say("With age it asks for less, but never for less than 2, which two parts of unequal size cannot reach.");
            }
        } else if let Some(refusal) = refusal {
            why.lead = format!("It cannot merge now: {refusal}.");
            if let MergeRefusal::PendingMutation(old, _) = refusal {
                why.say("A mutation applies only to the parts that are older than it, so it must reach them before they can join newer ones.");
                why.fixes.extend(self.if_possible("Mutate the older part", Work::Mutate(old.clone())));
            }
        } else {
            why.lead =
                "It has nothing to merge with: it is alone in its partition, and no merge ever joins partitions."
                    .into();
        }
        why.show("Its neighbours", 0, checks.iter().map(neighbour));
    }
}
