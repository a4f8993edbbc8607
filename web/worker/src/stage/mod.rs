//! The stage: the table in focus, through one lens. Every builder here has a budget, and zooms out to keep within it.

mod cards;
mod files;
mod partitions;
mod queue;
mod rows;
mod tree;

use cluster::{ReplicaId, Table};
use data::text::{self, Style};
use data::{Arrange, Field};
use storage::read::{Layer as Pruning, ReadPlan};
use storage::{PartName, Schema};
use wire::words::{count, grouped};
use wire::{Action, Layer, Lens, Problem, Replica, Scene, Stage, Tag, Tone};

use crate::site::Site;
use crate::words;

/// How many columns a row is drawn with, alone and beside other replicas.
const COLUMNS: usize = 7;
const COLUMNS_SIDE_BY_SIDE: usize = 4;
const SAMPLE_CHARACTERS: usize = 60;

/// `sites` has each replica to show; `connected` is one of them.
pub fn build(sites: &[Site], connected: &Site, table: &Table, probe_problem: Option<Problem>) -> Stage {
    let (schema, lens) = (connected.schema(), connected.focus.lens);
    let columns = drawn_columns(connected, table, if sites.len() > 1 { COLUMNS_SIDE_BY_SIDE } else { COLUMNS });
    let replicas: Vec<_> = sites.iter().map(|site| replica(site, &columns, sites.len())).collect();
    let key = schema.sorting_key.columns();
    Stage {
        table: crate::tables::name(connected.world, connected.id),
        lens,
        engine: match &table.definition().engine {
            Some(engine) if !engine.arguments.is_empty() && !schema.replicated => {
                format!("{}({})", engine.name, words::joined(&engine.arguments))
            }
            _ => table.engine().into(),
        },
        clauses: clauses(schema),
        hidden_columns: schema.columns.stored.len() - columns.len(),
        columns: columns.iter().map(|field| words::column_head(field, key.contains(field))).collect(),
        probe: probe_problem.map(Err).or_else(|| probe_summary(connected).map(Ok)),
        sample_predicate: sample_predicate(connected, key.first().or(columns.first())).unwrap_or_default(),
        funnel: connected
            .reading
            .filter(|_| lens == Lens::Index)
            .map_or(Vec::new(), |reading| funnel(schema, reading.plan)),
        legend: legend(lens, connected, &replicas),
        merge: sites.iter().find_map(merge_of_chosen),
        replicas,
    }
}

/// Where not all have room, those that the predicate, the last mutation, the engine or the sorting key name come first.
fn drawn_columns(site: &Site, table: &Table, room: usize) -> Vec<Field> {
    let (schema, mutation) = (site.schema(), site.table.ledger(site.replica).mutations.last());
    let mentions = [
        site.focus.predicate.clone(),
        mutation.map_or(String::new(), |mutation| words::joined(&mutation.commands)),
        table.definition().engine.as_ref().map_or(String::new(), |engine| words::joined(&engine.arguments)),
    ];
    let words = mentions.iter().flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let mut mentioned: Vec<_> = words.collect();
    mentioned.arrange();
    let (key, stored) = (schema.sorting_key.columns(), &schema.columns.stored);
    let rank = |field: &Field| {
        (key.first() != Some(field), mentioned.binary_search(&&*field.name).is_err(), !key.contains(field))
    };
    let mut positions: Vec<_> = (0..stored.len()).collect();
    positions.arrange_by_cached_key(|&position| rank(&stored[position]));
    positions.truncate(room);
    positions.arrange();
    positions.into_iter().map(|position| stored[position].clone()).collect()
}

fn clauses(schema: &Schema) -> Vec<(String, String)> {
    let definition = &schema.definition;
    let clauses = [
        ("PARTITION BY", &definition.partition_by),
        ("PRIMARY KEY", &definition.primary_key),
        ("ORDER BY", &definition.order_by),
    ];
    let written = |(name, key): (&str, &Option<_>)| {
        Some((name.into(), words::shortened(&ToString::to_string(key.as_ref()?), 80)))
    };
    clauses.into_iter().filter_map(written).collect()
}

fn replica(site: &Site, columns: &[Field], side_by_side: usize) -> Replica {
    let number = site.replica.number();
    let (connected, paused) = (site.world.connection().replica == site.replica, site.world.is_paused(site.replica));
    let loses_ack = connected && site.world.connection().loses_ack;
    let states = [
        (connected, Tone::Plain, "connected"),
        (paused, Tone::Pending, "paused"),
        (loses_ack, Tone::Pending, "the next insert's ack will be lost"),
    ];
    let tags = states.into_iter().filter(|state| state.0).map(|(_, tone, text)| Tag::new(tone, text)).collect();
    let buttons = [
        (!connected, "Connect", format!("SIM USE REPLICA {number}")),
        (connected && !loses_ack, "Lose the next ack", "SIM LOSE ACK".into()),
        (!paused, "Pause", format!("SIM PAUSE REPLICA {number}")),
        (paused, "Resume", format!("SIM RESUME REPLICA {number}")),
    ];
    let actions = buttons
        .into_iter()
        .filter(|button| button.0)
        .map(|(_, label, statement)| Action::new(label, statement))
        .collect();
    let scene = match site.focus.lens {
        Lens::Queue => Scene::Lists(queue::lists(site)),
        Lens::Tree => tree::scene(site, side_by_side),
        Lens::Rows | Lens::Index | Lens::Files => partitions::scene(site, columns, side_by_side),
    };
    let coming = if site.focus.lens == Lens::Queue { Vec::new() } else { queue::arrivals(site) };
    Replica { number, connected, tags, actions, scene, coming }
}

pub fn granules_offered(plan: &ReadPlan) -> usize {
    plan.parts.iter().filter_map(|part| part.granules.last()).map(|(range, _)| range.end).sum()
}

fn probe_summary(site: &Site) -> Option<String> {
    let reading = site.reading.filter(|_| !site.focus.predicate.trim().is_empty())?;
    let hit = reading.hits.iter().map(|hits| hits.iter().filter(|&&hit| hit != 0).count()).sum();
    let rows = count(site.state().active.iter().map(|part| part.rows()).sum(), "row");
    let granules = count(granules_offered(reading.plan), "granule");
    Some(format!("Hits {} of {rows}, and reads {} of {granules}", grouped(hit), grouped(reading.plan.granules_read)))
}

fn sample_predicate(site: &Site, field: Option<&Field>) -> Option<String> {
    let (field, part) =
        (field?, site.state().active.iter().filter(|part| part.rows() > 0).max_by_key(|part| part.rows())?);
    let (field, column) = part.data.iter().find(|(stored, _)| stored.name == field.name)?;
    let value =
        text::display(&words::start_of(column, part.rows() / 2, SAMPLE_CHARACTERS), &field.ty, 0, Style::Quoted);
    Some(words::shortened(&format!("e.g. {} = {value}", text::identifier(&field.name)), SAMPLE_CHARACTERS))
}

fn funnel(schema: &Schema, plan: &ReadPlan) -> Vec<Layer> {
    let all = Layer {
        name: "granules in all".into(),
        condition: count(plan.parts.len(), "part"),
        granules: granules_offered(plan),
    };
    let layers = plan.layers.iter().map(|report| Layer {
        name: format!("after the {}", words::layer(schema, report.layer)),
        condition: match &*report.condition {
            "true" => "no usable condition".into(),
            "" if matches!(report.layer, Pruning::SkipIndex(_)) => report.keys.join(", "),
            condition => words::shortened(condition, 200),
        },
        granules: report.granules.0,
    });
    [all].into_iter().chain(layers).collect()
}

fn merge_of_chosen(site: &Site) -> Option<Result<Action, String>> {
    let chosen = site.focus.chosen.iter().filter(|part| ReplicaId::new(part.replica) == Some(site.replica));
    let mut names: Vec<_> = chosen.filter_map(|part| PartName::parse(&part.name)).collect();
    names.arrange();
    Some(match (&names[..], site.table.check_merge(site.replica, &names)) {
        ([], _) => return None,
        ([only], _) => Err(format!("Tick the parts to merge with {}.", words::code(only))),
        (_, Err(refusal)) => Err(format!("These cannot merge: {refusal}.")),
        (_, Ok(())) => {
            let table = sql::ast::TableName {
                database: Some(site.id.database.clone()),
                table: site.id.name.clone(),
                span: Default::default(),
            };
            let work = sql::ast::SimWork::Merge(names.iter().map(ToString::to_string).collect());
            Ok(Action::new(
                "Merge",
                sql::ast::Sim::Work { table, work, replica: Some(site.replica.number()) }.to_string(),
            ))
        }
    })
}

/// Names only the tones that are on the stage.
fn legend(lens: Lens, site: &Site, replicas: &[Replica]) -> Vec<Tag> {
    let (mut tones, mut has_bars, mut has_strips) = (Vec::new(), false, false);
    for partition in replicas
        .iter()
        .flat_map(|replica| if let Scene::Partitions { shown, .. } = &replica.scene { &shown[..] } else { &[] })
    {
        tones.extend(partition.bars.iter().map(|bar| bar.tone));
        has_bars |= !partition.bars.is_empty();
        for card in &partition.cards {
            has_strips |= !card.strip.is_empty();
            tones.extend(card.strip.iter().map(|segment| segment.tone).chain(card.files.iter().map(|file| file.tone)));
            tones.extend(card.granules.iter().filter_map(|granule| Some(granule.verdict.as_ref()?.tone)));
            for row in card.granules.iter().flat_map(|granule| &granule.rows) {
                tones.extend(row.fate.iter().map(|fate| fate.tone).chain(row.hit.then_some(Tone::Hit)));
                tones.extend(row.cells.iter().filter(|cell| cell.old.is_some()).map(|_| Tone::Rewritten));
            }
        }
    }
    let after_final = site.reading.is_some_and(|reading| !reading.hidden.is_empty());
    let meanings = [
        (Tone::Hit, "matches the predicate"),
        (Tone::Read, "granule read"),
        (Tone::Skipped, "granule skipped"),
        (Tone::Replaced, if after_final { "still stored, but left out by FINAL" } else { "dropped at this step" }),
        (Tone::Masked, "masked by a lightweight DELETE"),
        (Tone::Rewritten, if lens == Lens::Files { "rewritten" } else { "changed, with its old value" }),
        (Tone::Linked, "a hardlink: the same bytes"),
        (Tone::Pending, "waits for a mutation"),
    ];
    let mut legend: Vec<_> = meanings
        .into_iter()
        .filter(|(tone, _)| tones.contains(tone))
        .map(|(tone, text)| Tag::new(tone, text))
        .collect();
    let note = match lens {
        _ if has_bars => "A bar is a part or a run of them, and taller has more rows. Select one to open it.",
        _ if has_strips => "A strip is the granules of a part. Select one to open it.",
        Lens::Rows if legend.is_empty() => "Each card is a part. The numbered bands inside it are its granules.",
        Lens::Index if site.reading.is_none() => {
            "A mark holds the first key of its granule. Type a predicate or run a query to see what is skipped."
        }
        Lens::Files => "Sizes are estimates. Select a part to list all its files.",
        Lens::Tree => {
            "Parts flow down into those made from them. A dashed line is a mutation, and a dashed part is no longer active."
        }
        _ => return legend,
    };
    legend.push(Tag::new(Tone::Plain, note));
    legend
}
