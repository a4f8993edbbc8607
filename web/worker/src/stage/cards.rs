//! One part as a card: all its granules if they fit, or else a strip of them with one opened.

use std::ops::Range;
use std::sync::Arc;

use cluster::Task;
use data::Field;
use explain::why::position_of;
use storage::{Disk, Part};
use wire::words::count;
use wire::{Card, Granule, Item, Lens, Segment, Tag, Tone};

use super::{files, rows};
use crate::site::Site;
use crate::words::{self, code};

/// The most rows or marks that a card lists in full, and how many it shows of more.
const LISTED: usize = 32;
const GLIMPSE: usize = 6;
/// With less room than this, a card opens a granule only when it is selected.
const ROOM_TO_OPEN: usize = 24;
/// How many segments of a strip cost as much to draw as a row.
const SEGMENTS_PER_ROW: usize = 6;
const SEGMENTS: usize = 160;

/// `room` is how many rows or marks it may have.
pub fn card(site: &Site, part: &Arc<Part>, columns: &[Field], room: usize) -> Card {
    let active = is_active(site, part);
    let mut card = Card {
        name: part.name.to_string(),
        summary: format!("{} · level {}", count(part.rows(), "row"), part.name.level),
        active,
        fresh: active && site.is_fresh(&part.name),
        tags: if active { tags(site, part) } else { Vec::new() },
        actions: if active { site.part_actions(&part.name) } else { Vec::new() },
        strip: Vec::new(),
        granules: Vec::new(),
        files: Vec::new(),
        footnote: None,
    };
    match site.focus.lens {
        Lens::Files => files::fill(&mut card, site, part),
        Lens::Index => fill_marks(&mut card, site, part, room),
        _ => fill_rows(&mut card, site, part, columns, room),
    }
    card
}

/// A detached or frozen part may share its name with an active one.
pub fn is_active(site: &Site, part: &Arc<Part>) -> bool {
    site.state().find(&part.name).is_some_and(|active| Arc::ptr_eq(active, part))
}

fn tags(site: &Site, part: &Part) -> Vec<Tag> {
    let (state, mut tags) = (site.state(), Vec::new());
    let pending: Vec<_> = site.table.ledger(site.replica).pending(&part.name).collect();
    if !pending.is_empty() {
        tags.push(Tag::new(
            Tone::Pending,
            format!("Waits for {}", words::listed(pending.iter().map(|mutation| words::commands(mutation)))),
        ));
    }
    let merge = state.queue.rewriting(&part.name).find(|entry| matches!(entry.task, Task::Merge { .. }));
    tags.extend(merge.map(|entry| Tag::new(Tone::Pending, format!("Merging into {}", code(entry.task.subject())))));
    tags.extend(
        state
            .failures
            .get(&part.name)
            .map(|failure| Tag::new(Tone::Mistake, format!("Failed: {}", failure.error.code.name))),
    );
    if part.disk != Disk::Default && site.focus.lens != Lens::Files {
        tags.push(Tag::new(Tone::Plain, format!("On disk {}", code(part.disk.name()))));
    }
    tags
}

fn fill_rows(card: &mut Card, site: &Site, part: &Part, columns: &[Field], room: usize) {
    if part.rows() <= room.min(LISTED) {
        card.granules = rows::granules(site, part, columns, 0..part.rows(), room);
        return;
    }
    card.summary += &format!(" · {}", count(part.granules.count(), "granule"));
    card.strip = strip(site, part, room);
    let Some(opened) = opened_granule(site, part, room) else { return };
    let (all, hits) = (part.granules.rows(opened..opened + 1), site.hits(&part.name));
    let first_hit = hits.get(all.clone()).and_then(|hits| hits.iter().position(|&hit| hit != 0));
    let mut start = (all.start + first_hit.unwrap_or(0)).min(all.end.saturating_sub(GLIMPSE)).max(all.start);
    if let Some(selected) = selected_row(site, part).filter(|row| !(start..start + GLIMPSE).contains(row)) {
        start = selected;
    }
    let shown = start..all.end.min(start + GLIMPSE);
    card.footnote = Some(format!("{} of the {} in granule {opened}", shown.len(), count(all.len(), "row")));
    card.granules = rows::granules(site, part, columns, shown, 0);
}

fn fill_marks(card: &mut Card, site: &Site, part: &Part, room: usize) {
    let (all, key) = (part.granules.count(), &site.schema().primary_key);
    card.summary = format!("{} · {}", count(part.rows(), "row"), count(all, "granule"));
    let mut shown = 0..all;
    if all > room.min(LISTED / 2) {
        card.strip = strip(site, part, room);
        let Some(opened) = opened_granule(site, part, room) else { return };
        let start = opened.saturating_sub(1).min(all.saturating_sub(GLIMPSE));
        shown = start..all.min(start + GLIMPSE);
    }
    if shown.end == all {
        card.footnote = words::mark(key, part, all).map(|last| format!("The final mark is {last}"));
    }
    card.granules =
        shown.map(|number| Granule { mark: words::mark(key, part, number), ..granule(site, part, number) }).collect();
}

pub fn granule(site: &Site, part: &Part, number: usize) -> Granule {
    let verdict = site.verdict(&part.name, number).map(|verdict| words::verdict(site.schema(), verdict));
    Granule { number, verdict, mark: None, rows: Vec::new() }
}

fn selected_row(site: &Site, part: &Part) -> Option<usize> {
    if let Some(Item::Row(origin)) = site.selected_in(&part.name) { position_of(part, *origin) } else { None }
}

/// The selected granule; or, given room, the first that is of most interest.
fn opened_granule(site: &Site, part: &Part, room: usize) -> Option<usize> {
    let granules = 0..part.granules.count();
    match site.selected_in(&part.name) {
        Some(Item::Granule(granule)) if granules.contains(granule) => Some(*granule),
        None if room < ROOM_TO_OPEN => None,
        _ => (selected_row(site, part).map(|row| part.granules.of_row(row)))
            .or_else(|| granules.min_by_key(|&granule| rank(tone_of(site, part, granule..granule + 1)))),
    }
}

fn strip(site: &Site, part: &Part, room: usize) -> Vec<Segment> {
    let all = part.granules.count();
    let each = all.div_ceil((room * SEGMENTS_PER_ROW).clamp(1, SEGMENTS)).max(1);
    (0..all)
        .step_by(each)
        .map(|granule| Segment { granule, tone: tone_of(site, part, granule..all.min(granule + each)) })
        .collect()
}

/// The most telling tone among the granules.
pub fn tone_of(site: &Site, part: &Part, granules: Range<usize>) -> Tone {
    if site
        .hits(&part.name)
        .get(part.granules.rows(granules.clone()))
        .is_some_and(|hits| hits.iter().fold(0, |any, hit| any | hit) != 0)
    {
        return Tone::Hit;
    }
    let tones = granules.map_while(|granule| site.verdict(&part.name, granule)).map(words::verdict_tone);
    tones.min_by_key(|tone| rank(*tone)).unwrap_or(Tone::Plain)
}

/// Lower is more telling.
pub fn rank(tone: Tone) -> usize {
    [Tone::Hit, Tone::Read, Tone::Pending].iter().take_while(|other| **other != tone).count()
}
