//! `system.query_log` and `system.part_log`. Both are up to date without SYSTEM FLUSH LOGS.

use std::sync::Arc;

use data::{Code, DataType, Value};
use expr::Context;
use sql::ast::{Statement, StatementKind};

use super::parts::part_type;
use super::{Built, Listing, enumeration, strings};
use crate::{Change, Event, Outcome, PartRecord, ReplicaId, Snapshot, World};

/// ClickHouse's `log_queries_cut_to_length`.
const LOGGED_BYTES: usize = 100_000;
const SECONDS_PER_DAY: u64 = 86_400;

#[derive(Clone, Debug)]
pub(crate) struct LoggedQuery {
    at: u64,
    replica: ReplicaId,
    text: Arc<str>,
    /// `None` for a SIM statement, which no server sees.
    kind: Option<&'static str>,
    database: String,
    comment: String,
    error: Option<Code>,
    parts_read: usize,
    granules_read: usize,
    rows_read: usize,
    rows_written: usize,
    rows_given: usize,
}

impl World {
    pub(crate) fn log_query(&mut self, statement: &Statement, text: &str, context: &Context, outcome: &Outcome) {
        let plans = || outcome.reads.iter().map(|read| &read.plan);
        let written = |event: &Event| match &event.change {
            Change::Inserted { part, fates, .. } => part.rows + fates.0.len(),
            Change::Deduplicated { rows, .. } => *rows,
            _ => 0,
        };
        self.query_log.push_back_mut(LoggedQuery {
            at: context.now,
            replica: self.connection.replica,
            text: text[..text.floor_char_boundary(LOGGED_BYTES)].into(),
            kind: query_kind(&statement.kind),
            database: context.database.clone(),
            comment: context.settings.text("log_comment").into(),
            error: outcome.result.as_ref().err().map(|error| error.code),
            parts_read: plans().map(|plan| plan.parts_read).sum(),
            granules_read: plans().map(|plan| plan.granules_read).sum(),
            rows_read: plans().map(|plan| plan.rows_read).sum(),
            rows_written: outcome.events.iter().map(written).sum(),
            rows_given: outcome.result.iter().flatten().map(|answer| answer.rows.block.rows).sum(),
        });
    }
}

fn query_kind(kind: &StatementKind) -> Option<&'static str> {
    use StatementKind::*;
    Some(match kind {
        Sim(_) => return None,
        Query(_) => "Select",
        Explain(_) => "Explain",
        Insert(_) => "Insert",
        Create(_) | CreateDatabase { .. } | AttachTable { .. } => "Create",
        Drop { .. } | DropDatabase { .. } | Truncate { .. } | DetachTable { .. } => "Drop",
        Rename(_) | Exchange(..) => "Rename",
        Alter { .. } => "Alter",
        Delete { .. } => "Delete",
        Update { .. } => "Update",
        Optimize(_) => "Optimize",
        KillMutation { .. } => "KillQuery",
        System(_) => "System",
        Set(_) => "Set",
        Use(_) => "Use",
        ShowCreate(_) => "Show",
        Describe(_) | DescribeTable(_) => "Describe",
        Exists(_) => "Exists",
        CheckTable(..) => "Check",
    })
}

const QUERY_TYPES: [(&str, i16); 4] =
    [("QueryStart", 1), ("QueryFinish", 2), ("ExceptionBeforeStart", 3), ("ExceptionWhileProcessing", 4)];
const PART_EVENTS: [(&str, i16); 8] = [
    ("NewPart", 1),
    ("MergeParts", 2),
    ("DownloadPart", 3),
    ("RemovePart", 4),
    ("MutatePart", 5),
    ("MovePart", 6),
    ("MergePartsStart", 7),
    ("MutatePartStart", 8),
];

fn code_in(values: &[(&str, i16)], name: &str) -> Value {
    values.iter().find(|(other, _)| *other == name).map(|&(_, code)| code as u64).into()
}

/// One row of `system.part_log`.
struct PartEntry<'a> {
    event: &'a Event,
    kind: &'static str,
    name: &'a storage::PartName,
    part: Option<&'a PartRecord>,
    sources: &'a [PartRecord],
    error: Option<Code>,
}

fn part_entries<'a>(event: &'a Event) -> Vec<PartEntry<'a>> {
    let named = |kind, name| PartEntry { event, kind, name, part: None, sources: &[], error: None };
    let made = |kind, part: &'a PartRecord, sources| PartEntry { part: Some(part), sources, ..named(kind, &part.name) };
    match &event.change {
        Change::Inserted { part, .. } | Change::Attached { part, .. } => vec![made("NewPart", part, &[])],
        Change::Deduplicated { earlier, .. } => {
            vec![PartEntry { error: Some(Code::INSERT_WAS_DEDUPLICATED), ..named("NewPart", &earlier.part) }]
        }
        Change::MergeStarted { result, .. } => vec![named("MergePartsStart", result)],
        Change::Merged { sources, result, .. } => vec![made("MergeParts", result, sources)],
        Change::Mutated { source, result, .. } => {
            vec![named("MutatePartStart", &result.name), made("MutatePart", result, std::slice::from_ref(source))]
        }
        Change::Fetched { part, .. } => vec![made("DownloadPart", part, &[])],
        Change::Moved { part, .. } => vec![made("MovePart", part, &[])],
        Change::Removed(parts) => parts.iter().map(|name| named("RemovePart", name)).collect(),
        _ => Vec::new(),
    }
}

impl Snapshot<'_> {
    /// `read_rows` counts the rows of the MergeTree granules that were selected.
    pub(super) fn query_log(&self) -> Built {
        let mut rows = Vec::new();
        for query in self.world.query_log.iter().filter(|query| query.replica == self.replica && query.kind.is_some()) {
            let start = LoggedQuery {
                parts_read: 0,
                granules_read: 0,
                rows_read: 0,
                rows_written: 0,
                rows_given: 0,
                ..query.clone()
            };
            match query.error {
                Some(_) => rows.push(("ExceptionBeforeStart", start)),
                None => rows.extend([("QueryStart", start), ("QueryFinish", query.clone())]),
            }
        }
        let counters = |query: &LoggedQuery| {
            let counters = [
                ("SelectedParts", query.parts_read),
                ("SelectedMarks", query.granules_read),
                ("SelectedRows", query.rows_read),
            ];
            counters
                .into_iter()
                .filter(|(_, count)| *count > 0)
                .map(|(name, count)| Value::Tuple(vec![name.into(), count.into()]))
                .collect()
        };
        Listing::of(&rows)
            .text("hostname", &|_| self.replica.to_string())
            .column("type", enumeration(&QUERY_TYPES), &|(kind, _)| code_in(&QUERY_TYPES, kind))
            .column("event_date", DataType::Date, &|(_, query)| (query.at / SECONDS_PER_DAY).into())
            .time("event_time", &|(_, query)| query.at)
            .count("read_rows", &|(_, query)| query.rows_read)
            .count("written_rows", &|(_, query)| query.rows_written)
            .count("result_rows", &|(_, query)| query.rows_given + query.rows_written)
            .text("current_database", &|(_, query)| query.database.clone())
            .text("query", &|(_, query)| query.text.to_string())
            .text("query_kind", &|(_, query)| query.kind.unwrap_or_default().into())
            .column("exception_code", DataType::Int32, &|(_, query)| error_number(query.error))
            .text("log_comment", &|(_, query)| query.comment.clone())
            .column("ProfileEvents", DataType::Map(DataType::String.into(), DataType::UInt64.into()), &|(_, query)| {
                counters(query)
            })
            .lacking(
                "event_time_microseconds query_start_time query_start_time_microseconds query_duration_ms read_bytes
                written_bytes result_bytes memory_usage formatted_query normalized_query_hash databases tables columns
                partitions projections views exception stack_trace is_initial_query user query_id initial_query_id
                address port interface client_name thread_ids peak_threads_usage Settings used_functions",
            )
    }

    pub(super) fn part_log(&self) -> Built {
        let rows: Vec<_> =
            self.world.journal().filter(|event| event.replica == self.replica).flat_map(part_entries).collect();
        Listing::of(&rows)
            .text("hostname", &|_| self.replica.to_string())
            .column("event_type", enumeration(&PART_EVENTS), &|entry| code_in(&PART_EVENTS, entry.kind))
            .column("event_date", DataType::Date, &|entry| (entry.event.at / SECONDS_PER_DAY).into())
            .time("event_time", &|entry| entry.event.at)
            .table(&|entry| &entry.event.table)
            .text("part_name", &|entry| entry.name.to_string())
            .text("partition_id", &|entry| entry.name.partition.to_string())
            .text("part_type", &|entry| entry.part.map_or_else(|| "Unknown".into(), |part| part_type(part.format)))
            .text("disk_name", &|entry| entry.part.map_or("", |part| part.disk.name()).into())
            .count("rows", &|entry| entry.part.map_or(0, |part| part.rows))
            .count("size_in_bytes", &|entry| entry.part.map_or(0, |part| part.bytes))
            .texts("merged_from", &|entry| strings(entry.sources.iter().map(|source| &source.name)))
            .count("read_rows", &|entry| entry.sources.iter().map(|source| source.rows).sum::<usize>())
            .column("error", DataType::UInt16, &|entry| error_number(entry.error))
            .lacking(
                "query_id merge_reason merge_algorithm event_time_microseconds duration_ms table_uuid partition
                path_on_disk bytes_uncompressed read_bytes peak_memory_usage exception ProfileEvents",
            )
    }
}

fn error_number(error: Option<Code>) -> Value {
    u32::from(error.and_then(|code| code.number).unwrap_or(0)).into()
}
