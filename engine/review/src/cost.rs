//! What the patch's mutations did to the parts and their files.

use std::collections::{BTreeMap, BTreeSet};

use cluster::Change;
use data::CollectTree;
use report::{Cost, Work};

use crate::script::Run;

pub fn of(run: &Run) -> Cost {
    let (mut total, mut disks) = (Work::default(), BTreeMap::<_, Work>::new());
    let [mut columns, mut indexes, mut projections] = [const { BTreeSet::<String>::new() }; 3];
    for event in &run.events {
        let Change::Mutated { source, result, effect, bytes_rewritten, bytes_linked, .. } = &event.change else {
            continue;
        };
        // The clock has not moved, so both directories are still there.
        let table = run.world.table(&event.table).ok().and_then(|table| table.merge_tree());
        let files =
            |name| table.and_then(|table| table.replica(event.replica).find_on_disk(name)).map(|part| &part.files[..]);
        let (old, new) = (files(&source.name).unwrap_or_default(), files(&result.name).unwrap_or_default());
        let old: BTreeSet<_> = old.iter().map(|file| file.id).collect_tree();
        let linked = new.iter().filter(|file| old.contains(&file.id)).count();
        for work in [&mut total, disks.entry(source.disk).or_default()] {
            *match (&effect.plan, effect.in_scope) {
                (Some(_), _) => &mut work.parts_rewritten,
                (None, true) => &mut work.parts_read,
                (None, false) => &mut work.parts_renamed,
            } += 1;
            work.files_linked += linked;
            work.files_rewritten += new.len() - linked;
            work.bytes_linked += bytes_linked;
            work.bytes_rewritten += bytes_rewritten;
        }
        let Some(plan) = &effect.plan else { continue };
        columns.extend(plan.columns.iter().cloned());
        if let Some(table) = table.filter(|_| plan.whole_part) {
            columns.extend(table.schema.columns.stored.iter().map(|field| field.name.to_string()));
        }
        indexes.extend(plan.skip_indexes.iter().cloned());
        projections.extend(plan.projections.iter().cloned());
    }
    Cost {
        total,
        disks: disks.into_iter().map(|(disk, work)| (disk.name().into(), work)).collect(),
        columns_rewritten: columns.into_iter().collect(),
        indexes_rebuilt: indexes.into_iter().collect(),
        projections_rebuilt: projections.into_iter().collect(),
    }
}
