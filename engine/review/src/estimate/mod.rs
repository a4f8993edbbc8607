//! What a patch would cost on the production table, from a listing of its parts and the planner that runs mutations.

pub mod example;
mod listing;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use data::CollectTree;
use data::text::quote;
use report::{Estimate, Input, Load, Scenario};
use sql::ast::AlterCommand;
use storage::Format;
use storage::mutation::{Plan, plan, scope_of};

use self::listing::ListedPart;
pub use self::listing::Listing;
use crate::import::list;
use crate::{Result, Target, problem};

/// The read-only queries on `system.parts` and `system.parts_columns` whose output [`Listing::read`] takes.
pub fn queries(target: &Target) -> [String; 2] {
    let literal = |text: &str| quote(text.as_bytes());
    // A CREATE TABLE that names no database is taken for one in `default`.
    let database =
        if target.table.database == "default" { "currentDatabase()".into() } else { literal(&target.table.database) };
    let table = format!("active\n  AND database = {database}\n  AND table = {}", literal(&target.table.name));
    let columns: Vec<_> = needed_columns(target).iter().map(|name| literal(name)).collect();
    let columns =
        if columns.is_empty() { String::new() } else { format!("\n  AND column IN ({})", columns.join(", ")) };
    [
        format!(
            "SELECT name, part_type, disk_name, bytes_on_disk, data_compressed_bytes\nFROM system.parts\nWHERE {table}\nFORMAT TSVWithNames"
        ),
        format!(
            "SELECT name, column, column_bytes_on_disk\nFROM system.parts_columns\nWHERE {table}{columns}\nFORMAT TSVWithNames"
        ),
    ]
}

fn wide_plans(target: &Target) -> impl Iterator<Item = Plan> {
    target.mutations.iter().map(|commands| plan(&target.schema, commands, Format::Wide))
}

/// The table's own columns that the patch reads or writes.
fn needed_columns(target: &Target) -> BTreeSet<String> {
    let columns = wide_plans(target).flat_map(|plan| [plan.predicate_columns, plan.columns].concat());
    columns.filter(|name| target.schema.columns.stored_field(name).is_some()).collect_tree()
}

/// `None` if the patch has no mutation.
pub fn estimate(target: &Target, listing: &Listing) -> Result<Option<Estimate>> {
    if target.mutations.is_empty() {
        return Ok(None);
    }
    let mut notes = vec![
        "The figures are for one replica. Only a part that holds a matching row is rewritten; the others are read and linked."
            .to_string(),
    ];
    let mut unlisted = needed_columns(target);
    unlisted.retain(|name| listing.parts().any(|part| part.format == Format::Wide && !part.columns.contains_key(name)));
    if !unlisted.is_empty() {
        let names = list(unlisted);
        notes.push(format!("Some parts have no size for {names}, so their whole size is the bound. The output of `system.parts_columns` narrows it."));
    }
    let rebuilt: BTreeSet<_> = wide_plans(target)
        .filter(|plan| !plan.whole_part)
        .flat_map(|plan| [plan.skip_indexes, plan.projections].concat())
        .collect_tree();
    if !rebuilt.is_empty() {
        let bound = match listing.parts().all(|part| part.column_bytes.is_some()) {
            true => "All that a part holds besides its columns is the bound for them.",
            false => "They are not in the figures, because the listing has no `data_compressed_bytes`.",
        };
        notes.push(format!("Also rebuilt: {}. {bound}", list(rebuilt)));
    }
    if wide_plans(target).any(|plan| plan.columns.iter().any(|name| name == storage::table::ROW_EXISTS)) {
        notes.push(
            "A lightweight DELETE also writes a small mask in each Wide part, which is not in the figures.".into(),
        );
    }
    let mut absent = BTreeSet::new();
    for command in target.mutations.iter().flatten() {
        absent.extend(partition_of(target, command)?.filter(|id| !listing.partitions.contains_key(id)));
    }
    if !absent.is_empty() {
        notes.push(format!("Named by the patch, and not among the listed partitions: {}.", list(absent)));
    }
    notes.extend(listing.notes.iter().cloned());

    let is_scoped = target.mutations.iter().flatten().any(|command| scope_of(command).is_some());
    Ok(Some(Estimate {
        as_written: scenario(target, &target.mutations, listing)?,
        without_in_partition: is_scoped.then(|| scenario(target, &unscoped(&target.mutations), listing)).transpose()?,
        notes,
    }))
}

fn partition_of(target: &Target, command: &AlterCommand) -> Result<Option<String>> {
    let id = scope_of(command).map(|partition| target.schema.partition_id(partition, &target.context)).transpose();
    id.map_err(|error| problem(Input::Patch, error.unplaced()))
}

/// Statements that differed only in their partition become one.
fn unscoped(mutations: &[Vec<AlterCommand>]) -> Vec<Vec<AlterCommand>> {
    let mut mutations = mutations.to_vec();
    for command in mutations.iter_mut().flatten() {
        if let AlterCommand::Update { partition, .. } | AlterCommand::Delete { partition, .. } = command {
            *partition = None;
        }
    }
    let mut seen = BTreeSet::new();
    mutations.retain(|commands| seen.insert(commands.iter().map(ToString::to_string).collect::<Vec<_>>()));
    mutations
}

fn scenario(target: &Target, mutations: &[Vec<AlterCommand>], listing: &Listing) -> Result<Scenario> {
    let scopes = |commands: &Vec<_>| commands.iter().map(|command| partition_of(target, command)).collect();
    let scopes: Vec<Vec<_>> = mutations.iter().map(scopes).collect::<Result<_>>()?;
    let (mut total, mut disks) = (Load::default(), BTreeMap::<&str, Load>::new());
    for (id, parts) in &listing.partitions {
        let own = |(commands, scopes): (&Vec<AlterCommand>, &Vec<Option<String>>)| {
            let reaches = |(_, scope): &(_, &Option<String>)| scope.as_ref().is_none_or(|scope| scope == id);
            commands.iter().zip(scopes).filter(reaches).map(|(command, _)| command.clone()).collect::<Vec<_>>()
        };
        let own: Vec<_> = mutations.iter().zip(&scopes).map(own).filter(|commands| !commands.is_empty()).collect();
        let plans = |format| own.iter().map(|commands| plan(&target.schema, commands, format)).collect::<Vec<_>>();
        let (wide, compact) = (plans(Format::Wide), plans(Format::Compact));
        let mut disks_seen = BTreeSet::new();
        total.partitions += usize::from(!own.is_empty());
        for part in parts {
            let disk = disks.entry(&part.disk).or_default();
            disk.partitions += usize::from(!own.is_empty() && disks_seen.insert(&part.disk));
            for load in [disk, &mut total] {
                match part.format {
                    _ if own.is_empty() => load.parts_renamed += usize::from(!target.schema.replicated),
                    Format::Wide => add(load, part, &wide),
                    Format::Compact => add(load, part, &compact),
                }
            }
        }
    }
    Ok(Scenario { total, disks: disks.into_iter().map(|(disk, load)| (disk.into(), load)).collect() })
}

/// Each plan is one mutation that reaches the part.
fn add(load: &mut Load, part: &ListedPart, plans: &[Plan]) {
    let grow = |sum: &mut u64, bytes| *sum = sum.saturating_add(bytes);
    let mut linked = part.bytes;
    for plan in plans {
        let rewritten = part.most_bytes_rewritten(plan);
        grow(&mut load.most_bytes_rewritten, rewritten);
        grow(&mut load.most_bytes_read, part.most_bytes_of(&plan.predicate_columns));
        linked = linked.saturating_sub(rewritten);
    }
    load.parts += 1;
    grow(&mut load.bytes, part.bytes);
    grow(&mut load.least_bytes_linked, linked);
}
