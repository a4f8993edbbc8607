//! An insert that was dropped as a repeat.

use cluster::{BlockId, Change, Event, Work};
use storage::merge::Cause;
use words::{code, count, duration};

use super::{Explanation, Fact, Fix, Inquiry, Kind, LISTED, cause_of};

impl<'a> Inquiry<'a> {
    /// The latest statement of which the table dropped a block.
    pub fn last_dropped_insert(&self) -> Option<usize> {
        self.events().rfind(|event| matches!(event.change, Change::Deduplicated { .. })).map(|event| event.statement)
    }

    /// `script` is the statement's text, if it can be run again.
    pub fn dropped_insert(&self, statement: usize, script: Option<&str>) -> Option<Explanation> {
        let own = || self.events().filter(move |event| event.statement == statement);
        let dropped = own().filter_map(|event| match &event.change {
            Change::Deduplicated { rows, earlier, by_token } => Some((*rows, earlier, *by_token)),
            _ => None,
        });
        let dropped: Vec<_> = dropped.collect();
        let &(_, earlier, by_token) = dropped.first()?;
        let rows = count(dropped.iter().map(|(rows, ..)| rows).sum(), "row");
        let same = if by_token { "the same deduplication token" } else { "exactly the same rows" };
        let lead = format!(
            "The table took it for a retry and dropped {rows}: the insert that made {} had {same}.",
            code(&earlier.part)
        );
        let mut why = Explanation::new(format!("The insert into {}", code(&self.id.name)), lead);

        let (ledger, settings) = (self.table.ledger(self.replica), &self.schema().settings);
        let window = count(ledger.window(settings), "block");
        why.say(match self.schema().replicated {
            true => format!(
                "The client is told that it succeeded. All replicas share one log of the last {window} or {}, so it makes no difference which is asked.",
                duration(settings.number("replicated_deduplication_window_seconds"))
            ),
            false => format!("The client is told that it succeeded. The table remembers its last {window}."),
        });
        if by_token {
            why.say("With a token the rows are not compared. To store them, send another token.");
        }
        if ledger.block_ids.iter().take(ledger.past_window(settings)).any(|id| id == earlier) {
            why.say("That block is already past the window, but the log is only trimmed from time to time.");
            why.fixes.extend(self.if_possible("Trim the log", Work::Trim));
        }
        if let Some(script) = script.filter(|_| !by_token) {
            let token = |token| format!("SET insert_deduplication_token = '{token}'");
            let fresh = token(format!("step {}", self.world.statements_run()));
            why.fixes
                .push(Fix::new("Insert it with a new token", format!("{fresh};\n{script}{}", token(String::new()))));
        }

        let mut facts: Vec<_> =
            dropped.iter().take(LISTED / 2).flat_map(|(_, earlier, _)| self.original(earlier, statement)).collect();
        facts.push(Fact::new(Kind::Lost, "Dropped", format!("{rows} of this insert")).at(statement));
        if own().any(|event| matches!(event.change, Change::Inserted { .. })) {
            facts.push(
                Fact::new(Kind::Kept, "Stored", "its other blocks: each partition's share is judged alone")
                    .at(statement),
            );
        }
        let fed =
            self.world.journal().filter(|event| event.statement == statement).filter_map(|event| match &event.change {
                Change::Inserted { view: Some(view), .. } => self.world.views_on(self.id).find(|(id, _)| *id == view),
                _ => None,
            });
        facts.extend(fed.take(1).map(|(view, _)| {
            Fact::new(
                Kind::Surprise,
                "Still fed",
                format!("the view {}, which sees a block even if it is dropped", code(view)),
            )
            .at(statement)
        }));
        why.show("What happened", 0, facts);
        Some(why)
    }

    /// The insert that the log remembers, and a mutation that has since deleted any of its rows.
    fn original(&self, block: &BlockId, before: usize) -> Vec<Fact> {
        let made_it = |event: &'a Event| match &event.change {
            Change::Inserted { part, origins, .. } if part.name == block.part && event.statement <= before => {
                Some((event, origins))
            }
            _ => None,
        };
        let Some((insert, origins)) = self.events().rev().find_map(made_it) else { return Vec::new() };
        let deletion = self.events().find(|event| {
            let is_near = event.change.new_part().is_some_and(|part| part.name.covers(&block.part));
            let fates = event.change.fates().filter(|_| is_near).map_or(&[][..], |fates| &fates.0);
            fates.iter().any(|fate| fate.cause == Cause::Deleted && origins.contains(&fate.row))
        });
        let place =
            if self.schema().replicated { format!(" on replica {}", insert.replica.number()) } else { String::new() };
        let first = Fact::new(Kind::Plain, "Inserted", format!("as {}{place}, and logged", code(&block.part)))
            .at(insert.statement);
        let deleted = deletion.map(|event| {
            Fact::new(Kind::Surprise, "Deleted", "rows of it, which does not make the log forget it")
                .at(cause_of(event))
        });
        [first].into_iter().chain(deleted).collect()
    }
}
