//! Puts one frame together: which table, which replicas, and how they were read.

use std::rc::Rc;

use cluster::{ReplicaId, TableId};
use session::{StepId, Timeline};
use storage::read::ReadPlan;
use wire::{Focus, Lens, Stage, View, Why};

use crate::site::{Reading, Site};
use crate::{output, stage, tables, timeline, why};

pub fn build(session: &Timeline, focus: &Focus) -> View {
    let path = session.path_to(session.current());
    let (stage, why) = tables::in_focus(session, &path, focus).and_then(|id| scene(session, &path, focus, &id)).unzip();
    View {
        tables: tables::summaries(session.world()).into(),
        stage: stage.map(Rc::new),
        why: why.flatten().map(Rc::new),
        output: session.current().map(|step| output::build(&session.steps()[step]).into()),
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
    let site = |replica| {
        let queried = last_reading(session, path, focus.lens, id, replica).filter(|_| shows_reads);
        let reading = match probe.as_ref().filter(|_| replica == connected) {
            Some(Ok(probe)) => Some(Reading {
                plan: &probe.plan,
                hits: &probe.hits,
                hidden: queried.map_or(&[], |queried| queried.hidden),
            }),
            _ => queried,
        };
        Site::new(world, focus, id, replica, reading)
    };
    let sites: Vec<_> = replicas.into_iter().filter_map(site).collect();

    let probe_problem =
        probe.as_ref().and_then(|probe| probe.as_ref().err()).map(|error| crate::problem(error, &focus.predicate));
    let stage = stage::build(&sites, sites.iter().find(|site| site.replica == connected)?, table, probe_problem);
    let link = |event: &cluster::Event| Some(timeline::link(session, *path.get(event.statement)?));
    Some((stage, sites.iter().find_map(|site| why::explain(site, &link))))
}

/// How the current step read the table. The Index lens looks further back, for as long as the parts are the same.
fn last_reading<'a>(
    session: &'a Timeline,
    path: &[StepId],
    lens: Lens,
    id: &TableId,
    replica: ReplicaId,
) -> Option<Reading<'a>> {
    let steps = path.iter().rev().take(if lens == Lens::Index { path.len() } else { 1 });
    let host = replica.to_string();
    let read = steps
        .flat_map(|&step| &session.steps()[step].outcome.reads)
        .find(|read| read.table == *id && read.host == host)?;
    let active = &session.world().table(id).ok()?.merge_tree()?.replica(replica).active;
    let is_current = |plan: &ReadPlan| {
        let planned =
            plan.parts.iter().map(|part| (&part.part, part.granules.last().map_or(0, |(range, _)| range.end)));
        planned.eq(active.iter().map(|part| (&part.name, part.granules.count())))
    };
    let hidden = read.final_report.as_ref().map_or(&[][..], |report| &report.fates.0);
    is_current(&read.plan).then_some(Reading { plan: &read.plan, hits: &[], hidden })
}
