//! Puts one frame together: which table, which replicas, and how they were read.

use std::rc::Rc;

use cluster::{ReplicaId, TableId};
use query::TableRead;
use session::{StepId, Timeline};
use wire::{Focus, Lens, Stage, View, Why};

use crate::site::{Reading, Site};
use crate::why::Asker;
use crate::{output, stage, tables, timeline};

pub fn build(session: &Timeline, focus: &Focus) -> View {
    let path = session.path_to(session.current());
    let id = tables::in_focus(session, &path, focus);
    let (stage, why) = id.as_ref().and_then(|id| scene(session, &path, focus, id)).unzip();
    let (of_step, of_table) = id.as_ref().map(|id| Asker { session, path: &path, id }.prompts()).unwrap_or_default();
    View {
        tables: tables::summaries(session.world()).into(),
        stage: stage.map(Rc::new),
        why: why.flatten().map(Rc::new),
        prompts: of_table.into(),
        output: output::present(session, &path, of_step).map(Rc::new),
        timeline: timeline::build(session, path.len()).into(),
    }
}

fn scene(session: &Timeline, path: &[StepId], focus: &Focus, id: &TableId) -> Option<(Stage, Option<Why>)> {
    let world = session.world();
    let (table, connected) = (world.table(id).ok()?, world.connection().replica);
    let replicas = if table.merge_tree()?.schema.replicated { ReplicaId::ALL.to_vec() } else { vec![connected] };

    let shows_reads = matches!(focus.lens, Lens::Rows | Lens::Index);
    let probes = shows_reads && !focus.predicate.trim().is_empty();
    let probe = probes.then(|| world.probe(id, connected, &focus.predicate, false));
    // The Index lens looks back past the present step, for as long as the parts are the same.
    let recent = if focus.lens == Lens::Index { path } else { &path[path.len().saturating_sub(1)..] };
    let queried = |replica| last_read(session, recent, id, replica).filter(|_| shows_reads);
    let probed = |replica| probe.as_ref()?.as_ref().ok().filter(|_| replica == connected);
    let drawn = |replica| probed(replica).map(|probe| &probe.read).or(queried(replica));
    let site = |replica| {
        let reading = drawn(replica).map(|read| Reading {
            plan: &read.plan,
            hits: probed(replica).map_or(&[], |probe| &probe.hits),
            hidden: queried(replica).and_then(|read| read.final_report.as_ref()).map_or(&[], |report| &report.fates.0),
        });
        Site::new(world, focus, id, replica, reading)
    };
    let sites: Vec<_> = replicas.into_iter().filter_map(site).collect();

    let probe_problem =
        probe.as_ref().and_then(|probe| probe.as_ref().err()).map(|error| crate::problem(error, &focus.predicate));
    let stage = stage::build(&sites, sites.iter().find(|site| site.replica == connected)?, table, probe_problem);
    let why = focus.selection.as_ref().and_then(|selection| {
        let site = sites.iter().find(|site| site.replica.number() == selection.part.replica)?;
        Asker { session, path, id }.explain(selection, drawn(site.replica))
    });
    Some((stage, why))
}

/// How the last of these steps to read the table did so, if the parts are still the same.
pub fn last_read<'a>(
    session: &'a Timeline,
    steps: &[StepId],
    id: &TableId,
    replica: ReplicaId,
) -> Option<&'a TableRead> {
    let host = replica.to_string();
    let mut reads = steps
        .iter()
        .rev()
        .map(|&step| &session.steps()[step])
        .take_while(|step| !step.is_abridged)
        .flat_map(|step| &step.outcome.reads);
    let read = reads.find(|read| read.table == *id && read.host == host)?;
    let active = &session.world().table(id).ok()?.merge_tree()?.replica(replica).active;
    let planned =
        read.plan.parts.iter().map(|part| (&part.part, part.granules.last().map_or(0, |(range, _)| range.end)));
    planned.eq(active.iter().map(|part| (&part.name, part.granules.count()))).then_some(read)
}
