//! The session's tables, and which of them goes on the stage.

use cluster::{TableId, World};
use session::{Step, StepId, Timeline};
use sql::ast::{Sim, StatementKind};
use wire::{Focus, TableSummary};

/// How far back to look for a step that concerns a table.
const STEPS_SEARCHED: usize = 100;

/// As a statement on this connection would name it.
pub fn name(world: &World, id: &TableId) -> String {
    if id.database == world.connection().database { data::text::identifier(&id.name) } else { id.to_string() }
}

pub fn summaries(world: &World) -> Vec<TableSummary> {
    let summary = |(id, table): (_, &cluster::Table)| TableSummary {
        name: name(world, id),
        columns: table.columns().all.iter().map(|field| data::text::identifier(&field.name)).collect(),
        drawable: table.merge_tree().is_some(),
    };
    world.tables().map(summary).collect()
}

/// The table that the user picked, unless a statement has concerned another since; failing both, the newest.
pub fn in_focus(session: &Timeline, path: &[StepId], focus: &Focus) -> Option<TableId> {
    let world = session.world();
    let drawable = || world.tables().filter(|(_, table)| table.merge_tree().is_some());
    let picked = focus
        .pick
        .as_ref()
        .and_then(|pick| Some((drawable().find(|(id, _)| name(world, id) == pick.table)?.0, pick.steps_run)));
    let since = path
        .iter()
        .rev()
        .take(STEPS_SEARCHED)
        .take_while(|&&step| picked.is_none_or(|(_, steps_run)| step >= steps_run));
    let mut concerned = since.flat_map(|&step| concerns(world, &session.steps()[step]));
    let followed = concerned.find(|id| drawable().any(|(other, _)| other == id));
    followed.or_else(|| {
        picked.map(|(id, _)| id).or(drawable().max_by_key(|(_, table)| table.serial).map(|(id, _)| id)).cloned()
    })
}

/// Waiting concerns every table, and so none.
fn concerns(world: &World, step: &Step) -> Vec<TableId> {
    let named = match sql::parse_statement(&step.text, &world.connection().options).map(|statement| statement.kind) {
        Ok(StatementKind::Sim(Sim::Wait { .. })) => return Vec::new(),
        Ok(StatementKind::Create(create)) => Some(create.name),
        Ok(StatementKind::Alter { table, .. }) => Some(table),
        _ => None,
    };
    let named = named.map(|name| TableId::resolve(&name, &world.connection().database));
    let changed = step.outcome.events.iter().map(|event| event.table.clone());
    named.into_iter().chain(changed).chain(step.outcome.reads.iter().map(|read| read.table.clone())).collect()
}
