//! The plain facts about the selected row, granule, part or file.

use cluster::Event;
use storage::part::Content;
use storage::{Origin, Part, PartName};
use wire::words::{count, grouped};
use wire::{Item, StepLink, Why};

use crate::effects;
use crate::site::{Site, is_masked, position_of};
use crate::words::{self, code};

/// `None` if what was selected does not exist at this step.
pub fn explain(site: &Site, link: &dyn Fn(&Event) -> Option<StepLink>) -> Option<Why> {
    let selection =
        site.focus.selection.as_ref().filter(|selection| selection.part.replica == site.replica.number())?;
    let name = PartName::parse(&selection.part.name)?;
    let on_disk = site.state().directories().find(|part| part.name == name).map(|part| &**part);
    let (subject, sentences, home) = match &selection.item {
        Item::Part => (format!("Part {}", code(&name)), part(site, &name, on_disk)?, name),
        Item::Granule(number) => {
            (format!("Granule {number} of {}", code(&name)), granule(site, on_disk?, *number)?, name)
        }
        Item::File(file) => {
            (format!("File {} of {}", code(file), code(&name)), self::file(site, on_disk?, file)?, name)
        }
        Item::Row(origin) => row(site, *origin)?,
    };
    let steps = site.births.get(&home).and_then(|birth| link(birth)).into_iter().collect();
    Some(Why { subject, sentences, steps, actions: site.part_actions(&home) })
}

fn part(site: &Site, name: &PartName, on_disk: Option<&Part>) -> Option<Vec<String>> {
    let birth = site.births.get(name).or(site.makings.get(name))?;
    let blocks = match name.min_block == name.max_block {
        true => format!("block {}", name.min_block),
        false => format!("blocks {} to {}", name.min_block, name.max_block),
    };
    let mutation = if name.mutation == 0 { String::new() } else { format!(", mutated up to {}", name.mutation) };
    let reading =
        format!("Its name says: partition {}, {blocks}, level {}{mutation}.", code(&name.partition), name.level);
    let state = match (site.state().covering(name), on_disk) {
        (Some(active), _) if active.name == *name => {
            format!("It is a {:?} part of {}.", active.format, words::size(active.bytes_on_disk()))
        }
        (Some(active), Some(_)) => {
            format!("Queries now read {} instead, but its files are still on disk.", code(&active.name))
        }
        (Some(active), None) => format!("It lives on in {}, and its directory is gone.", code(&active.name)),
        (None, _) => "It is no longer active.".into(),
    };
    Some(vec![reading, state, effects::describe(&birth.change).text])
}

fn granule(site: &Site, part: &Part, number: usize) -> Option<Vec<String>> {
    if number >= part.granules.count() {
        return None;
    }
    let (key, rows) = (&site.schema().primary_key, count(part.granules.rows(number..number + 1).len(), "row"));
    let bounds = match (words::mark(key, part, number), words::mark(key, part, number + 1)) {
        (Some(low), Some(high)) => {
            format!("It holds {rows}. The index knows only that their keys lie from {} to {}.", code(low), code(high))
        }
        (Some(low), None) => format!("It holds {rows}. The index knows only that their keys start at {}.", code(low)),
        _ => format!("It holds {rows}, and the table has no primary key."),
    };
    let verdict = site
        .verdict(&part.name, number)
        .map(|verdict| format!("It is {}.", words::verdict(site.schema(), verdict).text));
    Some([bounds].into_iter().chain(verdict).collect())
}

fn file(site: &Site, part: &Part, name: &str) -> Option<Vec<String>> {
    let file = part.files.iter().find(|file| &*file.name == name)?;
    let content = match &file.content {
        Content::Column { name, marks: false } => format!("values of the column {}", code(name)),
        Content::Column { name, marks: true } => format!("where each granule of the column {} starts", code(name)),
        Content::AllColumns { marks: false } => "every column, as the part is Compact".into(),
        Content::AllColumns { marks: true } => "where each granule of each column starts".into(),
        Content::SkipIndex(name) => format!("the skip index {}", code(name)),
        Content::Projection(name) => format!("the projection {}", code(name)),
        Content::Index => "an index that lets queries skip data".into(),
        Content::Metadata => "the part's bookkeeping".into(),
    };
    let shares = |other: &&std::sync::Arc<Part>| {
        other.name != part.name && other.files.iter().any(|theirs| theirs.id == file.id)
    };
    let sharers: Vec<_> = site.state().directories().filter(shares).map(|other| code(&other.name)).collect();
    let sharing = match site.links().get(&file.id) {
        Some(&links @ 2..) => {
            let with = if sharers.is_empty() {
                String::new()
            } else {
                format!(", with {}", words::listed(sharers.into_iter()))
            };
            format!(
                "{links} directories share these bytes{with}, so the space comes back only when the last is removed."
            )
        }
        _ => "No other directory links to it.".into(),
    };
    Some(vec![format!("It holds {content}, in {}.", words::size(file.bytes)), sharing])
}

/// Also gives the part that holds the row, or whose making dropped it.
fn row(site: &Site, origin: Origin) -> Option<(String, Vec<String>, PartName)> {
    let winner = |by: Origin| {
        let (part, position) = site.locate(by).filter(|_| by != origin)?;
        Some(format!("That row is {} in {}.", values(part, position), code(&part.name)))
    };
    if let Some((part, position)) = site.locate(origin) {
        let (nth, granule) = (grouped(position + 1), part.granules.of_row(position));
        let mut sentences = vec![format!("It is row {nth} of {}, in granule {granule}.", code(&part.name))];
        if is_masked(part, position) {
            sentences
                .push("A lightweight DELETE has masked it: queries pass over it, and the next merge drops it.".into());
        }
        if let Some(fate) = site.reading.and_then(|reading| reading.hidden.iter().find(|fate| fate.row == origin)) {
            sentences.push(format!("FINAL leaves it out, because {}.", words::cause(fate.cause)));
            sentences.extend(winner(fate.by));
        }
        return Some((format!("Row {}", values(part, position)), sentences, part.name.clone()));
    }
    let loss = |name: &&PartName| Some(((*name).clone(), site.losses(name).iter().find(|fate| fate.row == origin)?));
    let (name, fate) = site.births.keys().find_map(loss)?;
    let sources = site.sources(&name).iter().filter_map(|source| site.contents(source));
    let last_seen = sources.filter_map(|source| Some(values(source, position_of(source, origin)?))).next();
    let gone = format!("It was dropped in making {}, because {}.", code(&name), words::cause(fate.cause));
    Some((format!("Row {}", last_seen.unwrap_or_default()), [gone].into_iter().chain(winner(fate.by)).collect(), name))
}

fn values(part: &Part, position: usize) -> String {
    let stored = part.data.iter().filter(|(field, _)| &*field.name != "_row_exists");
    code(words::joined(
        &stored.map(|(field, column)| words::cell(field, column, position, words::CELL_CHARACTERS)).collect::<Vec<_>>(),
    ))
}
