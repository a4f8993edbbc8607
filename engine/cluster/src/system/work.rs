//! The tables that show background work: mutations, merges and replication queues. Each is the replica's own view.

use data::{DataType, Value};
use query::TableId;

use super::{Built, Listing, strings};
use crate::{Entry, MergeTree, ReplicaId, Snapshot, Task};

impl<'a> Snapshot<'a> {
    /// One row for each command of each mutation.
    pub(crate) fn mutations(&self) -> Built {
        let of_table =
            |(id, table): (&'a TableId, &'a MergeTree)| table.mutations(self.replica).map(move |status| (id, status));
        let statuses: Vec<_> = self.merge_trees().flat_map(of_table).collect();
        let rows: Vec<_> = statuses
            .iter()
            .flat_map(|(id, status)| status.mutation.commands.iter().map(move |command| (*id, status, command)))
            .collect();
        Listing::of(&rows)
            .table(&|row| row.0)
            .text("mutation_id", &|row| row.1.mutation.id.clone())
            .text("command", &|row| format!("({})", row.2))
            .time("create_time", &|row| row.1.mutation.created)
            .texts("block_numbers.partition_id", &|row| {
                strings(row.1.mutation.versions.iter().map(|(partition, _)| partition))
            })
            .column("block_numbers.number", DataType::array(DataType::Int64), &|row| {
                row.1.mutation.versions.iter().map(|(_, version)| *version).collect()
            })
            .texts("parts_to_do_names", &|row| strings(&row.1.parts_to_do))
            .column("parts_to_do", DataType::Int64, &|row| row.1.parts_to_do.len().into())
            .flag("is_done", &|row| row.1.parts_to_do.is_empty())
            .flag("is_killed", &|_| false)
            .text("latest_failed_part", &|row| strings(row.1.failure.map(|(part, _)| part)).concat())
            .time("latest_fail_time", &|row| row.1.failure.map_or(0, |(_, failure)| failure.at))
            .text("latest_fail_reason", &|row| strings(row.1.failure.map(|(_, failure)| &failure.error)).concat())
            .text("latest_fail_error_code_name", &|row| {
                row.1.failure.map_or("", |(_, failure)| failure.error.code.name).into()
            })
            .lacking("")
    }

    fn queued(&self) -> impl Iterator<Item = (&'a TableId, &'a MergeTree, &'a Entry)> {
        self.merge_trees()
            .flat_map(|(id, table)| table.replica(self.replica).queue.iter().map(move |entry| (id, table, &**entry)))
    }

    /// The merges and mutations that the replica has started.
    pub(super) fn running(&self) -> Vec<(&'a TableId, &'a MergeTree, &'a Entry)> {
        let is_running = |(_, table, entry): &(_, &MergeTree, &Entry)| {
            !entry.task.sources().is_empty() && self.world.check_execute(table, self.replica, entry).is_ok()
        };
        self.queued().filter(is_running).collect()
    }

    pub(super) fn merges(&self) -> Built {
        Listing::of(&self.running())
            .table(&|row| row.0)
            .column("elapsed", DataType::Float64, &|row| Value::Float((self.world.now - row.2.created) as f64))
            // The model does a merge in one step, so one that is running has made none.
            .column("progress", DataType::Float64, &|_| Value::Float(0.0))
            .count("num_parts", &|row| row.2.task.sources().len())
            .texts("source_part_names", &|row| strings(row.2.task.sources()))
            .text("result_part_name", &|row| row.2.task.subject().to_string())
            .text("partition_id", &|row| row.2.task.subject().partition.to_string())
            .flag("is_mutation", &|row| matches!(row.2.task, Task::Mutate { .. }))
            .count("total_size_bytes_compressed", &|row| row.1.replica(self.replica).bytes_of(row.2.task.sources()))
            .lacking(
                "source_part_paths result_part_path partition total_size_bytes_uncompressed total_size_marks
                bytes_read_uncompressed rows_read bytes_written_uncompressed rows_written columns_written memory_usage
                thread_id merge_type merge_algorithm",
            )
    }

    pub(super) fn replication_queue(&self) -> Built {
        let entries = |(id, table): (&'a TableId, &'a MergeTree)| {
            let queue = table.replica(self.replica).queue.iter();
            queue.enumerate().map(move |(position, entry)| (id, table, entry, position))
        };
        let rows: Vec<_> = self.merge_trees().filter(|(_, table)| table.schema.replicated).flat_map(entries).collect();
        Listing::of(&rows)
            .table(&|row| row.0)
            .text("replica_name", &|_| self.replica.to_string())
            .column("position", DataType::UInt32, &|row| row.3.into())
            .text("node_name", &|row| format!("queue-{:010}", row.2.number))
            .text("type", &|row| row.2.task.kind().into())
            .time("create_time", &|row| row.2.created)
            .text("source_replica", &|row| row.2.source.to_string())
            .text("new_part_name", &|row| row.2.task.subject().to_string())
            .texts("parts_to_merge", &|row| strings(row.2.task.sources()))
            .flag("is_detach", &|row| matches!(row.2.task, Task::Replace { detach: true, .. }))
            .text("postpone_reason", &|row| self.world.postpone_reason(row.1, self.replica, row.2).unwrap_or_default())
            .lacking(
                "required_quorum is_currently_executing num_tries last_exception last_exception_time last_attempt_time
                num_postponed last_postpone_time merge_type",
            )
    }

    pub(super) fn replicas_table(&self) -> Built {
        let rows: Vec<_> = self.merge_trees().filter(|(_, table)| table.schema.replicated).collect();
        let queue = |table: &'a MergeTree| table.replica(self.replica).queue.iter();
        let of_kind =
            |table: &'a MergeTree, kind: &str| queue(table).filter(|entry| entry.task.kind() == kind).count().into();
        Listing::of(&rows)
            .table(&|row| row.0)
            .text("engine", &|row| self.world.tables[row.0].engine().into())
            .flag("is_leader", &|_| true)
            .flag("is_readonly", &|_| false)
            .text("replica_name", &|_| self.replica.to_string())
            .column("queue_size", DataType::UInt32, &|row| queue(row.1).count().into())
            .column("inserts_in_queue", DataType::UInt32, &|row| of_kind(row.1, "GET_PART"))
            .column("merges_in_queue", DataType::UInt32, &|row| of_kind(row.1, "MERGE_PARTS"))
            .column("part_mutations_in_queue", DataType::UInt32, &|row| of_kind(row.1, "MUTATE_PART"))
            .count("log_max_index", &|row| row.1.ledger(self.replica).entries_logged().saturating_sub(1))
            .count("log_pointer", &|row| row.1.ledger(self.replica).entries_logged())
            .count("absolute_delay", &|row| {
                queue(row.1)
                    .find(|entry| matches!(entry.task, Task::Get(_)))
                    .map_or(0, |entry| self.world.now - entry.created)
            })
            .column("total_replicas", DataType::UInt32, &|_| ReplicaId::ALL.len().into())
            .column("active_replicas", DataType::UInt32, &|_| {
                self.world.paused.iter().filter(|paused| !**paused).count().into()
            })
            .lacking(
                "can_become_leader readonly_start_time is_session_expired future_parts parts_to_check zookeeper_name
                zookeeper_path replica_path columns_version queue_oldest_time inserts_oldest_time merges_oldest_time
                part_mutations_oldest_time oldest_part_to_get oldest_part_to_merge_to oldest_part_to_mutate_to
                last_queue_update lost_part_count last_queue_update_exception zookeeper_exception replica_is_active
                readonly_duration",
            )
    }
}
