//! A part's directory: which files were rewritten, which are links, and who else holds them.

use std::collections::BTreeSet;
use std::sync::Arc;

use cluster::Change;
use storage::part::Content;
use storage::{File, FileId, Part};
use wire::words::count;
use wire::{Card, Tag, Tone};

use crate::site::Site;
use crate::words;

/// How many files a card lists, and how many once it is selected.
const FILES: usize = 12;
const FILES_SELECTED: usize = 80;

pub fn fill(card: &mut Card, site: &Site, part: &Arc<Part>) {
    card.summary = format!("{:?} · {} · disk {}", part.format, words::size(part.bytes_on_disk()), part.disk.name());
    if !card.active {
        card.tags.push(retirement(site, part));
    }
    let (links, inherited) = (site.links(), inherited(site, part));
    let largest = part.files.iter().map(|file| file.bytes).max().unwrap_or(0).max(1);
    let view = |file: &File| {
        let links = links.get(&file.id).map_or(1, |&links| links as usize);
        let tone = match &inherited {
            Some(inherited) if inherited.contains(&file.id) => Tone::Linked,
            Some(_) => Tone::Rewritten,
            None if links > 1 => Tone::Linked,
            None => Tone::Plain,
        };
        wire::File {
            name: file.name.to_string(),
            size: words::size(file.bytes),
            share: file.bytes as f32 / largest as f32,
            links,
            tone,
        }
    };

    let is_selected = site.selected_in(&part.name).is_some();
    let mut files: Vec<_> = part.files.iter().collect();
    files.sort_by_key(|file| weight(file));
    let listed = if is_selected { files.len() } else { files.partition_point(|file| weight(file) == 0) };
    card.files = files[..listed].iter().map(|file| view(file)).collect();
    let room = if is_selected { FILES_SELECTED } else { FILES };
    if listed > room {
        card.files.sort_by_key(|file| file.tone != Tone::Rewritten);
        card.files.truncate(room);
    }
    if let rest @ 1.. = files.len() - card.files.len() {
        card.footnote =
            Some(format!("And {}{}", count(rest, "more file"), if is_selected { "" } else { ": select the part" }));
    }
}

/// Data comes first, then marks and indexes, then bookkeeping.
fn weight(file: &File) -> u8 {
    match file.content {
        Content::Column { marks, .. } | Content::AllColumns { marks } => marks.into(),
        Content::SkipIndex(_) | Content::Projection(_) => 0,
        Content::Index => 1,
        Content::Metadata => 2,
    }
}

/// The files of the part that this replica mutated it from, where that is still known.
fn inherited(site: &Site, part: &Part) -> Option<BTreeSet<FileId>> {
    let Change::Mutated { source, .. } = &site.births.get(&part.name)?.change else { return None };
    Some(site.contents(source)?.files.iter().map(|file| file.id).collect())
}

fn retirement(site: &Site, part: &Arc<Part>) -> Tag {
    let state = site.state();
    let text = match state.outdated.iter().find(|old| Arc::ptr_eq(&old.part, part)) {
        Some(old) => format!("Outdated: removed {}", words::when(site.world, old.remove_at)),
        None if state.detached.iter().any(|detached| Arc::ptr_eq(detached, part)) => "Detached".into(),
        None => "Frozen".into(),
    };
    Tag::new(Tone::Plain, text)
}
