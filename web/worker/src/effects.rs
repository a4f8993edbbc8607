//! Events as sentences.

use cluster::{Change, Event, PartRecord};
use wire::words::{count, grouped};
use wire::{Tag, Tone};

use crate::words::{code, commands, listed, size};

const SENTENCES: usize = 8;

/// What a step changed. Replicas are named only where they matter.
pub fn summary(events: &[Event]) -> Vec<Tag> {
    let names_replicas = events.iter().any(|event| event.replica != cluster::ReplicaId::FIRST);
    let is_finished = |started: &storage::PartName| {
        events.iter().any(|event| matches!(&event.change, Change::Merged { result, .. } if result.name == *started))
    };
    let mut told = events
        .iter()
        .filter(|event| !matches!(&event.change, Change::MergeStarted { result, .. } if is_finished(result)));
    let sentence = |event: &Event| match describe(&event.change) {
        Tag { tone, text } if names_replicas => Tag::new(tone, format!("Replica {}: {text}", event.replica.number())),
        tag => tag,
    };
    let mut sentences: Vec<_> = told.by_ref().take(SENTENCES).map(sentence).collect();
    if let rest @ 1.. = told.count() {
        sentences.push(Tag::new(Tone::Plain, format!("And {}.", count(rest, "more change"))));
    }
    sentences
}

pub fn describe(change: &Change) -> Tag {
    let names = |parts: &[PartRecord]| listed(parts.iter().map(|part| code(&part.name)));
    let (tone, text) = match change {
        Change::Inserted { part, fates, view, .. } => {
            let collapsed =
                if fates.0.is_empty() { String::new() } else { format!(", after dropping {}", grouped(fates.0.len())) };
            let view = view.as_ref().map_or(String::new(), |view| format!(" through the view {}", code(view)));
            (Tone::Plain, format!("Wrote {} with {}{collapsed}{view}.", code(&part.name), count(part.rows, "row")))
        }
        Change::Deduplicated { rows, earlier, by_token } => {
            let same = if *by_token { "its token" } else { "the same block" };
            (
                Tone::Replaced,
                format!("Dropped a block of {}: {same} already made {}.", count(*rows, "row"), code(&earlier.part)),
            )
        }
        Change::MergeStarted { sources, result, .. } => {
            (Tone::Pending, format!("Began to merge {} into {}.", listed(sources.iter().map(code)), code(result)))
        }
        Change::Merged { sources, result, .. } => {
            let before: usize = sources.iter().map(|part| part.rows).sum();
            let rows = format!("{} in, {} out", count(before, "row"), grouped(result.rows));
            (Tone::Plain, format!("Merged {} into {}: {rows}.", names(sources), code(&result.name)))
        }
        Change::MergeRefused(refusal) => (Tone::Skipped, format!("Did not merge: {refusal}.")),
        Change::MutationQueued(mutation) => {
            (Tone::Pending, format!("Queued {} as {}.", commands(mutation), code(&mutation.id)))
        }
        Change::Mutated { source, result, effect, .. } if effect.plan.is_none() => (
            Tone::Linked,
            format!("Linked {} as {}: the mutation changes nothing in it.", code(&source.name), code(&result.name)),
        ),
        Change::Mutated { source, result, effect, bytes_rewritten, bytes_linked, .. } => {
            let cost = format!("{} rewritten, {} linked", size(*bytes_rewritten), size(*bytes_linked));
            let hit = count(effect.matched.len(), "row");
            (Tone::Rewritten, format!("Mutated {} into {}: {hit} hit, {cost}.", code(&source.name), code(&result.name)))
        }
        Change::Failed { part, error } => (Tone::Mistake, format!("Work on {} failed: {error}", code(part))),
        Change::MutationKilled(mutation) => (Tone::Replaced, format!("Killed {}.", code(&mutation.id))),
        Change::Mismatched { discarded, peer } => (
            Tone::Mistake,
            format!("Threw away its own {}, which differed from replica {}'s.", code(&discarded.name), peer.number()),
        ),
        Change::Fetched { part, from } => {
            (Tone::Plain, format!("Fetched {} from replica {}.", code(&part.name), from.number()))
        }
        Change::Moved { part, from } => (
            Tone::Rewritten,
            format!("Moved {} from disk {} to {}.", code(&part.name), code(from.name()), code(part.disk.name())),
        ),
        Change::Attached { part, table, source } => {
            let place = table.as_ref().map_or("the detached parts".into(), code);
            (Tone::Linked, format!("Attached {} from {place} as {}.", code(source), code(&part.name)))
        }
        Change::Dropped { parts, detached } => {
            (Tone::Replaced, format!("{} {}.", if *detached { "Detached" } else { "Dropped" }, names(parts)))
        }
        Change::Removed(parts) => (Tone::Plain, format!("Removed the outdated {}.", listed(parts.iter().map(code)))),
        Change::Trimmed(blocks) => {
            (Tone::Plain, format!("Forgot {} from the deduplication log.", count(blocks.len(), "block")))
        }
    };
    Tag::new(tone, text)
}
