//! A part's rows, with what became of them: hit, masked, left out by FINAL, changed, or just now dropped.

use std::ops::Range;

use data::{Arrange, Field};
use explain::why::is_masked;
use storage::{Origin, Part};
use wire::{Cell, Granule, Item, Row, Tag, Tone};

use super::cards;
use crate::site::Site;
use crate::words;

/// Rows are not looked up in sources larger than this, so that drawing stays quick.
const SEARCHED_ROWS: usize = 200_000;

/// Where each of the drawn rows stands among them, by its origin.
struct Places(Vec<(Origin, usize)>);

impl Places {
    fn of(origins: &[Origin]) -> Self {
        let mut places: Vec<_> = origins.iter().copied().zip(0..).collect();
        places.arrange();
        Places(places)
    }

    fn find(&self, origin: Origin) -> Option<usize> {
        self.0.binary_search_by_key(&origin, |(origin, _)| *origin).ok().map(|at| self.0[at].1)
    }
}

/// The rows in `range`. Those that the current step dropped stand before their winners, if all fit in `room`.
pub fn granules(site: &Site, part: &Part, columns: &[Field], range: Range<usize>, room: usize) -> Vec<Granule> {
    let places = Places::of(&part.origins[range.clone()]);
    let sources = site.sources(&part.name).iter().filter(|record| record.rows <= SEARCHED_ROWS);
    let sources: Vec<&Part> = sources.filter_map(|record| site.contents(record)).map(|source| &**source).collect();

    let mut rows: Vec<_> = range.clone().map(|position| row(site, part, columns, position)).collect();
    for fate in site.reading.map_or(&[][..], |reading| reading.hidden) {
        if let Some(position) = places.find(fate.row) {
            rows[position].fate =
                Some(Tag::new(Tone::Replaced, format!("FINAL leaves it out: {}", words::cause(fate.cause))));
        }
    }
    if let Some(position) = winner_over_selected(site, part).and_then(|winner| places.find(winner)) {
        rows[position].winner = true;
    }
    for source in &sources {
        for (before, origin) in source.origins.iter().enumerate() {
            let Some(position) = places.find(*origin) else { continue };
            for (cell, old) in rows[position].cells.iter_mut().zip(cells(site, source, columns, before)) {
                cell.old = Some(old.text).filter(|old| *old != cell.text);
            }
        }
    }

    let has_room = site.is_fresh(&part.name) && rows.len() + site.losses(&part.name).len() <= room;
    let mut before: Vec<Vec<Row>> = vec![Vec::new(); rows.len() + 1];
    if has_room {
        add_dropped(&mut before, site, part, &sources, columns, &places);
    }
    let left_over = before.pop().unwrap_or_default();
    let mut granules: Vec<Granule> = Vec::new();
    for ((position, row), dropped) in range.zip(rows).zip(before) {
        let number = part.granules.of_row(position);
        if granules.last().is_none_or(|last| last.number != number) {
            granules.push(cards::granule(site, part, number));
        }
        let last = granules.len() - 1;
        granules[last].rows.extend(dropped.into_iter().chain([row]));
    }
    if !left_over.is_empty() {
        let mut last = granules.pop().unwrap_or_else(|| cards::granule(site, part, 0));
        last.rows.extend(left_over);
        granules.push(last);
    }
    granules
}

fn winner_over_selected(site: &Site, part: &Part) -> Option<Origin> {
    let Item::Row(selected) = site.focus.selection.as_ref()?.item else { return None };
    let mut fates = site.reading.into_iter().flat_map(|reading| reading.hidden).chain(site.losses(&part.name));
    fates.find(|fate| fate.row == selected).map(|fate| fate.by).filter(|&winner| winner != selected)
}

/// Each dropped row goes in `before` at the place of the row that it stands before, or at the end.
fn add_dropped(
    before: &mut [Vec<Row>],
    site: &Site,
    part: &Part,
    sources: &[&Part],
    columns: &[Field],
    places: &Places,
) {
    // They are few, or there would be no room to draw them.
    let fates = site.losses(&part.name);
    let fate = |origin| fates.iter().find(|fate| fate.row == origin);
    // A row's replacement may have been replaced in its turn.
    let winner = |origin| {
        let chain = std::iter::successors(Some(origin), |&origin| fate(origin).map(|fate| fate.by));
        chain.take(fates.len() + 1).find_map(|origin| places.find(origin))
    };
    for source in sources {
        let mut place = 0;
        for (position, origin) in source.origins.iter().enumerate() {
            if let Some(survivor) = places.find(*origin) {
                place = survivor + 1;
            } else if let Some(fate) = fate(*origin) {
                let tag = Tag::new(Tone::Replaced, format!("Dropped: {}", words::cause(fate.cause)));
                let row = Row {
                    origin: *origin,
                    cells: cells(site, source, columns, position),
                    fate: Some(tag),
                    hit: false,
                    winner: false,
                };
                before[winner(*origin).unwrap_or(place)].push(row);
            }
        }
    }
}

fn row(site: &Site, part: &Part, columns: &[Field], position: usize) -> Row {
    Row {
        origin: part.origins[position],
        cells: cells(site, part, columns, position),
        fate: is_masked(part, position).then(|| Tag::new(Tone::Masked, "Masked by a lightweight DELETE")),
        hit: site.hits(&part.name).get(position).is_some_and(|&hit| hit != 0),
        winner: false,
    }
}

/// As a query would read them. A default that is not modelled shows as a question mark.
fn cells(site: &Site, part: &Part, columns: &[Field], position: usize) -> Vec<Cell> {
    let context = site.world.context(site.replica);
    let cell = |field: &Field| {
        let read = part.read(site.schema(), std::slice::from_ref(field), position..position + 1, &context);
        Cell {
            text: read.map_or("?".into(), |block| words::cell(field, &block.columns[0], 0, words::CELL_CHARACTERS)),
            old: None,
        }
    };
    columns.iter().map(cell).collect()
}
