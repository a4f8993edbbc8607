//! The tables that describe the server: settings, disks, policies, the cluster and its metrics.

use data::DataType;
use sql::Settings;
use storage::Disk;
use storage::table::POOL_SIZE;

use super::{Built, Listing};
use crate::{ReplicaId, Snapshot};

pub(super) fn settings(settings: &Settings) -> Built {
    Listing::of(&settings.list())
        .text("name", &|setting| setting.name.into())
        .text("value", &|setting| setting.value.into())
        .flag("changed", &|setting| setting.changed)
        .text("type", &|setting| setting.ty.into())
        .text("default", &|setting| setting.default.into())
        .lacking("description min max disallowed_values readonly alias_for is_obsolete tier")
}

pub(super) fn disks() -> Built {
    Listing::of(&[Disk::Default, Disk::Remote]).text("name", &|disk| disk.name().into()).lacking(
        "path free_space total_space unreserved_space keep_free_space type object_storage_type metadata_type is_encrypted
        is_read_only is_write_once is_remote is_broken cache_path",
    )
}

pub(super) fn storage_policies() -> Built {
    let volumes = [
        ("default", "default", 1_u64, Disk::Default),
        ("tiered", "hot", 1, Disk::Default),
        ("tiered", "cold", 2, Disk::Remote),
    ];
    Listing::of(&volumes)
        .text("policy_name", &|volume| volume.0.into())
        .text("volume_name", &|volume| volume.1.into())
        .count("volume_priority", &|volume| volume.2)
        .texts("disks", &|volume| vec![volume.3.name().into()])
        .lacking(
            "volume_type max_data_part_size move_factor prefer_not_to_merge perform_ttl_move_on_insert load_balancing",
        )
}

impl Snapshot<'_> {
    pub(super) fn clusters(&self) -> Built {
        Listing::of(&ReplicaId::ALL)
            .text("cluster", &|_| "default".into())
            .column("shard_num", DataType::UInt32, &|_| 1_u32.into())
            .column("replica_num", DataType::UInt32, &|replica| replica.number().into())
            .text("host_name", &ToString::to_string)
            .flag("is_local", &|&replica| replica == self.replica)
            .lacking(
                "shard_name shard_weight internal_replication host_address port user default_database errors_count
                slowdowns_count estimated_recovery_time database_shard_name database_replica_name is_active
                unsynced_after_recovery replication_lag recovery_time name",
            )
    }

    /// Only those of the pool that runs merges and mutations.
    pub(super) fn metrics(&self) -> Built {
        let metrics = [
            ("BackgroundMergesAndMutationsPoolTask", self.running().len() as u64),
            ("BackgroundMergesAndMutationsPoolSize", POOL_SIZE),
        ];
        Listing::of(&metrics)
            .text("metric", &|metric| metric.0.into())
            .column("value", DataType::Int64, &|metric| metric.1.into())
            .text("name", &|metric| metric.0.into())
            .lacking("description")
    }
}
