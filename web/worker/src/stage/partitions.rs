//! Partitions of cards; or, with more parts than there is room for, of bars.

use std::sync::Arc;

use cluster::Work;
use data::{Arrange, Field};
use storage::Part;
use wire::words::count;
use wire::{Bar, Lens, Partition, Scene, Tone};

use super::cards;
use crate::site::Site;
use crate::words;

/// The budgets of the whole stage, which replicas share.
const CARDS: usize = 36;
const FILE_CARDS: usize = 24;
const ROWS: usize = 144;
const BARS: usize = 480;
/// More partitions than this share their rows of bars.
const ROWS_OF_BARS: usize = 6;

pub fn scene(site: &Site, columns: &[Field], side_by_side: usize) -> Scene {
    let (state, shows_files) = (site.state(), site.focus.lens == Lens::Files);
    let mut parts: Vec<&Arc<Part>> =
        if shows_files { state.directories().collect() } else { state.active.iter().collect() };
    parts.arrange_by(|left, right| left.name.cmp(&right.name));
    let as_bars = parts.len() * side_by_side > if shows_files { FILE_CARDS } else { CARDS };
    let dropped = |part: &Part| if site.is_fresh(&part.name) { site.losses(&part.name).len() } else { 0 };
    let rows_wanted = || parts.iter().map(|part| part.rows() + dropped(part));
    let rows_each = match ROWS / side_by_side {
        room if as_bars => room,
        room if rows_wanted().sum::<usize>() <= room => rows_wanted().fold(room / parts.len().max(1), usize::max),
        room => room / parts.len(),
    };

    let mut groups: Vec<_> = parts.chunk_by(|left, right| left.name.partition == right.name.partition).collect();
    if as_bars && groups.len() > ROWS_OF_BARS {
        let mut rest = &parts[..];
        let take = |run: &[&[_]]| rest.split_off(..run.iter().map(|partition| partition.len()).sum());
        groups = groups.chunks(groups.len().div_ceil(ROWS_OF_BARS)).filter_map(take).collect();
    }
    let bars_each = BARS / side_by_side / groups.len().max(2);
    let tallest = parts.iter().map(|part| part.rows()).max().unwrap_or(0);
    let partition = |group: &&[&Arc<Part>]| {
        let carded = group.iter().filter(|part| !as_bars || site.selected_in(&part.name).is_some());
        let has_outdated = group.iter().any(|part| state.find(&part.name).is_none());
        Partition {
            bars: if as_bars { bars(site, group, bars_each, tallest) } else { Vec::new() },
            cards: carded.map(|part| cards::card(site, part, columns, rows_each)).collect(),
            actions: site.actions(|work| has_outdated && *work == Work::Cleanup),
            ..heading(site, group)
        }
    };
    Scene::Partitions { shown: groups.iter().map(partition).collect(), omitted: 0 }
}

/// A partition, or a range of them, with nothing drawn in it yet.
pub fn heading(site: &Site, parts: &[&Arc<Part>]) -> Partition {
    let (first, last) = (&parts[0].name.partition, &parts[parts.len() - 1].name.partition);
    let active: Vec<_> = parts.iter().filter(|part| cards::is_active(site, part)).collect();
    let mut summary =
        format!("{} · {}", count(active.len(), "part"), count(active.iter().map(|part| part.rows()).sum(), "row"));
    if first != last {
        let partitions = parts.chunk_by(|left, right| left.name.partition == right.name.partition).count();
        summary = format!("{} · {summary}", count(partitions, "partition"));
    }
    let id = if first == last { first.to_string() } else { format!("{first} to {last}") };
    Partition { id, summary, actions: Vec::new(), bars: Vec::new(), cards: Vec::new(), tree: None }
}

/// Heights are logarithmic, since one merged part can dwarf a thousand inserts.
fn bars(site: &Site, parts: &[&Arc<Part>], room: usize, tallest: usize) -> Vec<Bar> {
    let scale = |rows: usize| (rows as f32).ln_1p();
    let bar = |run: &[&Arc<Part>]| {
        let (tone, part) = run
            .iter()
            .map(|part| (tone(site, part), part))
            .min_by_key(|(tone, _)| cards::rank(*tone))
            .expect("a chunk is not empty");
        let rows = run.iter().map(|part| part.rows()).max().unwrap_or(0);
        let label = format!("{}, {}, {}", part.name, count(part.rows(), "row"), words::size(part.bytes_on_disk()));
        Bar { part: part.name.to_string(), label, height: scale(rows) / scale(tallest.max(1)), tone }
    };
    parts.chunks(parts.len().div_ceil(room)).map(bar).collect()
}

fn tone(site: &Site, part: &Part) -> Tone {
    match cards::tone_of(site, part, 0..part.granules.count()) {
        Tone::Plain if site.table.ledger(site.replica).pending(&part.name).next().is_some() => Tone::Pending,
        tone => tone,
    }
}
