//! What a replica has yet to do, and what it remembers.

use cluster::{MutationStatus, Task, Work};
use wire::words::{clock, count};
use wire::{Entry, List, Tag, Tone};

use crate::site::Site;
use crate::words::{self, code};

const ENTRIES: usize = 8;
const ARRIVALS: usize = 3;

pub fn lists(site: &Site) -> Vec<List> {
    let (ledger, queue) = (site.table.ledger(site.replica), &site.state().queue);
    let planned = site.world.next_merge(site.id, site.replica);
    let idle = match &planned {
        Some((due, Work::StartMerge(parts))) => {
            format!(
                "Nothing queued. The selector will choose {} {}.",
                words::listed(parts.iter().map(code)),
                words::when(site.world, *due)
            )
        }
        _ => "Nothing queued, and the selector has no merge in view.".into(),
    };
    let window = ledger.window(&site.schema().settings);
    let trim = site.work.iter().find_map(|(work, due)| due.filter(|_| *work == Work::Trim));
    let policy = match (window, trim) {
        (0, _) => "Off: this table does not deduplicate inserts.".into(),
        (_, None) => format!("Its window is {}.", count(window, "block")),
        (_, Some(due)) => {
            format!("Its window is {}. It is next trimmed {}.", count(window, "block"), words::when(site.world, due))
        }
    };
    let mutations = ledger
        .mutations
        .iter()
        .rev()
        .map(|mutation| self::mutation(site, site.table.mutation_status(site.replica, mutation)));
    let blocks = ledger.block_ids.iter().enumerate().rev().map(|(position, block)| Entry {
        state: match position < ledger.past_window(&site.schema().settings) {
            true => Tag::new(Tone::Pending, "past the window"),
            false => Tag::new(Tone::Plain, clock(block.at - cluster::EPOCH)),
        },
        title: format!("{:08x}…", block.hash >> 96),
        detail: format!("Made {}. A retry of it is dropped.", code(&block.part)),
        actions: Vec::new(),
    });
    let log = list("Deduplication log", blocks, "");
    let log_note = format!("{} {policy}", log.note.as_deref().unwrap_or_default());
    vec![
        List {
            actions: planned
                .filter(|_| queue.is_empty())
                .map(|(_, work)| site.action("Start it now", work))
                .into_iter()
                .collect(),
            ..list("Queue", Vec::from_iter(queue.iter()).into_iter().map(|queued| entry(site, queued)), &idle)
        },
        list("Mutations", mutations, "None submitted."),
        List { actions: site.actions(|work| *work == Work::Trim), note: Some(log_note), ..log },
    ]
}

/// The first parts that the replica has yet to fetch.
pub fn arrivals(site: &Site) -> Vec<Entry> {
    let wanted = site.state().queue.iter().filter(|entry| matches!(entry.task, Task::Get(_)));
    wanted.take(ARRIVALS).map(|queued| entry(site, queued)).collect()
}

fn list(title: &str, entries: impl ExactSizeIterator<Item = Entry>, if_empty: &str) -> List {
    let note = match entries.len() {
        0 => Some(if_empty.into()),
        1..=ENTRIES => None,
        all => Some(format!("And {} more.", wire::words::grouped(all - ENTRIES))),
    };
    List { title: title.into(), note, entries: entries.take(ENTRIES).collect(), actions: Vec::new() }
}

fn entry(site: &Site, entry: &cluster::Entry) -> Entry {
    let name = entry.task.subject();
    let actions = site.actions(|work| matches!(work, Work::Execute(part) | Work::Fetch(part) if part == name));
    let (mut detail, obstacle) = match &entry.task {
        Task::Get(_) => (
            format!("Inserted on replica {}.", entry.source.number()),
            site.world.check_fetch(site.table, site.replica, entry).err(),
        ),
        task => {
            let sources = words::listed(task.sources().iter().map(code));
            let detail = if sources.is_empty() { "A partition command.".into() } else { format!("From {sources}.") };
            (detail, site.world.check_execute(site.table, site.replica, entry).err())
        }
    };
    if let Some(obstacle) = obstacle {
        detail += &format!(" Held up: {obstacle}.");
    }
    Entry { state: Tag::new(Tone::Pending, entry.task.kind()), title: name.to_string(), detail, actions }
}

fn mutation(site: &Site, status: MutationStatus) -> Entry {
    let mut detail = words::commands(status.mutation);
    let state = match (status.failure, status.parts_to_do.len()) {
        (Some((part, failure)), _) => {
            detail += &format!(" fails on {}: {}", code(part), failure.error);
            Tag::new(Tone::Mistake, "failing")
        }
        (None, 0) => Tag::new(Tone::Plain, "done"),
        (None, parts) => Tag::new(Tone::Pending, format!("{} to do", count(parts, "part"))),
    };
    let can_mutate =
        |part: &&&_| site.work.iter().any(|(work, _)| matches!(work, Work::Mutate(name) if name == **part));
    let next = status
        .parts_to_do
        .iter()
        .find(can_mutate)
        .map(|&part| site.action("Mutate the next part", Work::Mutate(part.clone())));
    Entry { state, title: status.mutation.id.clone(), detail, actions: next.into_iter().collect() }
}
