//! A part's directory: which files were rewritten, which are links, and who else holds them.

use std::sync::Arc;

use cluster::Change;
use data::Arrange;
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
    let links = |file: &File| links.of(file.id).max(1);
    let tone = |file: &File| match &inherited {
        Some(inherited) if inherited.binary_search(&file.id).is_ok() => Tone::Linked,
        Some(_) => Tone::Rewritten,
        None if links(file) > 1 => Tone::Linked,
        None => Tone::Plain,
    };

    let is_selected = site.selected_in(&part.name).is_some();
    let mut files: Vec<_> = part.files.iter().collect();
    files.arrange_by_key(|file| weight(file));
    let wanted = if is_selected { files.len() } else { files.partition_point(|file| weight(file) == 0) };
    let room = if is_selected { FILES_SELECTED } else { FILES };
    if wanted > room {
        files[..wanted].arrange_by_key(|file| tone(file) != Tone::Rewritten);
    }
    let (listed, rest) = files.split_at(wanted.min(room));
    let largest = listed.iter().map(|file| file.bytes).fold(1, u64::max);
    let view = |file: &&File| wire::File {
        name: file.name.to_string(),
        size: words::size(file.bytes),
        share: file.bytes as f32 / largest as f32,
        links: links(file),
        tone: tone(file),
    };
    card.files = listed.iter().map(view).collect();
    if !rest.is_empty() {
        let size = words::size(rest.iter().map(|file| file.bytes).sum());
        card.footnote = Some(format!("And {}, {size}", count(rest.len(), "more file")));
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

/// The files of the part that this replica mutated it from, where that is still known, in order.
fn inherited(site: &Site, part: &Part) -> Option<Vec<FileId>> {
    let Change::Mutated { source, .. } = &site.births.get(&part.name)?.change else { return None };
    let mut files: Vec<_> = site.contents(source)?.files.iter().map(|file| file.id).collect();
    files.arrange();
    Some(files)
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
