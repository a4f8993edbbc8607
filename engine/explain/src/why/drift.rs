//! A materialized view: how far its target is from what its SELECT gives now, and which steps can account for it.

use cluster::{Change, Event, ReplicaId, Table, TableId, TableKind, World};
use data::group::Grouper;
use data::text::identifier;
use data::{Arrange, Block, Code, DataType, Result, not_modelled};
use sql::ast::Query;
use storage::MergeRule;
use words::{code, count};

use super::stored::values;
use super::{Explanation, Fact, Fix, Inquiry, Kind, LISTED, cause_of, events_of, terms, twin};

/// The most rows that are compared, and the most that are aggregated to get them.
const MOST_COMPARED: usize = 500_000;
const MOST_AGGREGATED: usize = 20_000_000;

struct View<'a> {
    world: &'a World,
    replica: ReplicaId,
    id: &'a TableId,
    entry: &'a Table,
    query: &'a Query,
    source: (&'a TableId, &'a Table),
    target: (&'a TableId, &'a Table),
}

impl<'a> Inquiry<'a> {
    /// The materialized views that read the table or write to it.
    pub fn views(&self) -> impl Iterator<Item = &'a TableId> {
        let views = self.world.tables().filter_map(|(id, _)| View::new(self.world, id, self.replica));
        views.filter(|view| view.source.0 == self.id || view.target.0 == self.id).map(|view| view.id)
    }

    pub fn drift(&self, view: &TableId) -> Option<Explanation> {
        let view = View::new(self.world, view, self.world.connection().replica)?;
        let mut why = Explanation::new(format!("View {}", code(&view.id.name)), "");
        let has_drifted = match view.compare() {
            Ok(sides) => tell_difference(&mut why, &sides),
            Err(error) => {
                let reason = error.message.trim_end_matches('.');
                why.lead = format!("How far it has drifted cannot be worked out ({reason}).");
                false
            }
        };
        why.say(
            "A materialized view only reacts to inserts. It never hears of merges, mutations or partition commands.",
        );
        if has_drifted {
            if view.groups() && view.rule().is_none() {
                why.say("It groups each inserted block alone, and its target's engine does not combine the groups.");
            }
            if matches!(view.query, Query::Select(select) if !select.joins.is_empty()) {
                why.say("It joined each block with the other table as that was at the time.");
            }
            let target = view.target.0;
            why.fixes.push(Fix::new(
                "Empty the target and refill it",
                format!("TRUNCATE TABLE {target}; {}", view.refill(target)),
            ));
        }
        let causes = view.one_sided_steps();
        why.show("Steps that changed one side only", causes.len(), causes.into_iter().take(LISTED));
        Some(why)
    }
}

impl<'a> View<'a> {
    fn new(world: &'a World, id: &'a TableId, replica: ReplicaId) -> Option<Self> {
        let entry = world.table(id).ok()?;
        let TableKind::MaterializedView { query, source: Some(source), target, .. } = &entry.kind else { return None };
        let (source, target) = ((source, world.table(source).ok()?), (target, world.table(target).ok()?));
        Some(View { world, replica, id, entry, query, source, target })
    }

    fn groups(&self) -> bool {
        matches!(self.query, Query::Select(select) if select.group_by.is_some())
    }

    /// How the target combines rows, if it does.
    fn rule(&self) -> Option<&MergeRule> {
        self.target.1.merge_tree().map(|table| &table.schema.rule).filter(|rule| **rule != MergeRule::Keep)
    }

    /// The target's columns that the view fills.
    fn columns(&self) -> Vec<&data::Field> {
        let catalog = self.world.snapshot(self.replica);
        let given =
            query::Executor::new(&catalog, &self.world.context(self.replica)).describe(self.query).unwrap_or_default();
        self.target.1.columns().ordinary.iter().filter(|field| given.iter().any(|own| own.name == field.name)).collect()
    }

    fn refill(&self, table: &TableId) -> String {
        let columns = self.columns().iter().map(|field| identifier(&field.name)).collect::<Vec<_>>().join(", ");
        format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM ({})", self.query)
    }

    /// What the target holds, and what it would hold if it were refilled, both as if fully merged.
    fn compare(&self) -> Result<[Block; 2]> {
        let rows = |table: &Table| {
            table
                .merge_tree()
                .map_or(0, |table| table.replica(self.replica).active.iter().map(|part| part.rows()).sum())
        };
        if matches!(self.source.1.kind, TableKind::Null { .. }) {
            return Err(not_modelled!("its source keeps no rows"));
        }
        if rows(self.target.1) > MOST_COMPARED
            || rows(self.source.1) > if self.groups() { MOST_AGGREGATED } else { MOST_COMPARED }
        {
            return Err(not_modelled!("there are too many rows to compare quickly"));
        }
        let (mut fork, (scratch, create)) =
            (self.world.clone(), twin(self.world, self.target.0, self.target.1, "_refilled"));
        run(&mut fork, &create.to_string())?;
        match run(&mut fork, &self.refill(&scratch)) {
            Err(error) if error.code != Code::UNKNOWN_STATUS_OF_INSERT => return Err(error),
            _ => {}
        }
        let shown = |field: &&data::Field| match field.ty {
            DataType::Aggregate(_) => format!("finalizeAggregation({})", identifier(&field.name)),
            _ => identifier(&field.name),
        };
        let columns = self.columns().iter().map(shown).collect::<Vec<_>>().join(", ");
        let merged = if self.rule().is_some() { " FINAL" } else { "" };
        let mut read = |table: &TableId| run(&mut fork, &format!("SELECT {columns} FROM {table}{merged}"));
        Ok([read(self.target.0)?, read(&scratch)?])
    }

    fn one_sided_steps(&self) -> Vec<Fact> {
        let (created, events) = (self.entry.created_by, |table| events_of(self.world, table, self.replica));
        let is_fed =
            |event: &Event| matches!(&event.change, Change::Inserted { view: Some(view), .. } if view == self.id);
        let fed: Vec<_> = events(self.target.1).filter(|event| is_fed(event)).map(|event| event.statement).collect();
        let is_populated = self.entry.statement(self.id).populate;
        let in_source = events(self.source.1).filter_map(|event| {
            let text = match &event.change {
                _ if event.statement < created && is_populated => return None,
                Change::Inserted { .. } if event.statement < created => "got rows before the view existed".into(),
                _ if event.statement < created => return None,
                Change::Deduplicated { .. } if fed.binary_search(&event.statement).is_ok() => {
                    "dropped a retry, which still reached the target".into()
                }
                change => aside(change, true)?,
            };
            Some(Fact::new(Kind::Changed, "Source", text).at(cause_of(event)))
        });
        let in_target = events(self.target.1).filter_map(|event| {
            let text = match &event.change {
                _ if event.statement == created || is_fed(event) => return None,
                Change::Inserted { .. } => "got rows that did not come through this view".into(),
                Change::Deduplicated { .. } => "dropped a block as a retry".into(),
                change => aside(change, false)?,
            };
            Some(Fact::new(Kind::Changed, "Target", text).at(cause_of(event)))
        });
        let mut facts: Vec<_> = in_source.chain(in_target).collect();
        facts.arrange_by(|left, right| (left.statement, &left.text).cmp(&(right.statement, &right.text)));
        facts.dedup_by(|left, right| (left.statement, &left.text) == (right.statement, &right.text));
        facts
    }
}

/// What the change did to a table's rows behind a view's back. The target is compared as if fully merged, so its own
/// merges matter only where a TTL acts.
fn aside(change: &Change, is_source: bool) -> Option<String> {
    let fates = change.fates().map_or(&[][..], |fates| &fates.0);
    Some(match change {
        Change::Mutated { mutations, effect, .. } if !effect.matched.is_empty() || !fates.is_empty() => {
            format!("was mutated by {}", terms::mutations(mutations))
        }
        Change::Merged { .. } if fates.iter().any(|fate| fate.cause == storage::merge::Cause::Expired) => {
            "lost rows to its TTL".into()
        }
        Change::Merged { .. } if is_source && !fates.is_empty() => "combined or dropped rows in a merge".into(),
        Change::Inserted { .. } if is_source && !fates.is_empty() => {
            "combined inserted rows that the view saw apart".into()
        }
        Change::Dropped { parts, .. } if parts.iter().any(|part| part.rows > 0) => {
            "had parts dropped or detached".into()
        }
        Change::Attached { .. } => "had parts attached".into(),
        _ => return None,
    })
}

fn run(world: &mut World, text: &str) -> Result<Block> {
    let statement = sql::parse_statement(text, &world.connection().options)?;
    Ok(world.execute(&statement, text).result?.map(|answer| answer.rows.block).unwrap_or_default())
}

/// Gives whether the two differ, as bags of rows.
fn tell_difference(why: &mut Explanation, sides: &[Block; 2]) -> bool {
    let mut grouper = Grouper::new(&sides[0].fields.iter().map(|field| field.ty.clone()).collect::<Vec<_>>());
    let groups = sides.each_ref().map(|side| grouper.assign(&side.columns, side.rows));
    let [surplus, missing] = [(0, 1), (1, 0)].map(|(side, other)| {
        let mut unmatched = vec![0u32; grouper.groups()];
        groups[other].iter().for_each(|&group| unmatched[group as usize] += 1);
        let is_alone = |row: &usize| {
            let left = &mut unmatched[groups[side][*row] as usize];
            std::mem::replace(left, left.saturating_sub(1)) == 0
        };
        (0..sides[side].rows).filter(is_alone).collect::<Vec<_>>()
    });
    let [extra, lacking] = [&surplus, &missing].map(|rows| count(rows.len(), "row"));
    why.lead = match (surplus.len(), missing.len()) {
        (0, 0) => "It has not drifted: its target holds just what its SELECT gives over the source now.".into(),
        (_, 0) => format!("It has drifted: its target has {extra} more than its SELECT gives over the source now."),
        (0, _) => format!("It has drifted: its target lacks {lacking} that its SELECT gives over the source now."),
        _ => format!(
            "It has drifted: its target has {extra} that its SELECT would not give now, and lacks {lacking} that it would."
        ),
    };
    let facts = |rows: &[usize], side: usize, kind, label: &str| -> Vec<_> {
        rows.iter().take(LISTED / 2).map(|&row| Fact::new(kind, label, values(&sides[side], row))).collect()
    };
    let facts =
        [facts(&surplus, 0, Kind::Surprise, "Target has"), facts(&missing, 1, Kind::Kept, "Source gives")].concat();
    let differs = !facts.is_empty();
    why.show("The difference", surplus.len() + missing.len(), facts);
    differs
}
