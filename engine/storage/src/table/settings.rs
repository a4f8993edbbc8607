//! A table's settings, and the combinations of them that ClickHouse refuses.

use data::{Result, bail};
use sql::Settings;
use sql::ast::Setting;

/// The merges and mutations that a default server runs at once.
pub const POOL_SIZE: u64 = 32;

/// In each pair, the first may not exceed the second.
const ORDERED: [[&str; 2]; 3] = [
    ["cleanup_delay_period", "max_cleanup_delay_period"],
    ["merge_selecting_sleep_ms", "max_merge_selecting_sleep_ms"],
    [
        "zero_copy_merge_mutation_min_parts_size_sleep_no_scale_before_lock",
        "zero_copy_merge_mutation_min_parts_size_sleep_before_lock",
    ],
];

pub fn read(changes: &[Setting]) -> Result<Settings> {
    let settings = Settings::merge_tree().with(changes)?;
    let policy = settings.text("storage_policy");
    if !matches!(policy, "default" | "tiered") {
        bail!(UNKNOWN_POLICY, "Unknown storage policy `{policy}`. The policies here are `default` and `tiered`");
    }
    if settings.is_changed("disk") && settings.is_changed("storage_policy") {
        bail!(BAD_ARGUMENTS, "A table takes `disk` or `storage_policy`, but not both");
    }
    for name in ["index_granularity", "merge_selecting_sleep_slowdown_factor"] {
        if settings.number(name) == 0 {
            bail!(BAD_ARGUMENTS, "{name} cannot be less than 1");
        }
    }
    let granule_bytes = ["min_index_granularity_bytes", "index_granularity_bytes"];
    for [low, high] in ORDERED.into_iter().chain((settings.number(granule_bytes[1]) > 0).then_some(granule_bytes)) {
        if settings.number(low) > settings.number(high) {
            bail!(BAD_ARGUMENTS, "{high}: {} is lower than {low}: {}", settings.text(high), settings.text(low));
        }
    }
    for Setting { name, .. } in changes.iter().filter(|it| it.name.starts_with("number_of_free_entries_in_pool_")) {
        if settings.number(name) > POOL_SIZE {
            bail!(BAD_ARGUMENTS, "{name} cannot exceed the {POOL_SIZE} entries of the pool");
        }
    }
    Ok(settings)
}
