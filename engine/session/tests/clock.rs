//! `SIM WAIT` looks only at the partitions that have work due. Each new one starts by looking at all of them.

use cluster::{Profile, World};
use partscope_session::run_script;

fn printed(world: &mut World, script: &str) -> String {
    let (out, result) = run_script(world, script);
    result.unwrap_or_else(|error| panic!("{script}: {error}"));
    String::from_utf8(out).unwrap()
}

#[test]
fn one_long_wait_does_what_many_short_ones_do() {
    const LOG: &str = "SELECT hostName(), event_time, event_type, part_name, rows
        FROM clusterAllReplicas(default, system.part_log) ORDER BY ALL";
    for (seed, engine) in (0..).zip(["MergeTree", "ReplicatedMergeTree"].repeat(3)) {
        let (mut random, mut long) = (fastrand::Rng::with_seed(seed), World::new(Profile::Server));
        let mut script = format!(
            "CREATE TABLE t (p UInt8, at DateTime, v UInt8) ENGINE = {engine} PARTITION BY p ORDER BY at
             TTL at TO VOLUME 'cold', at + INTERVAL 20 SECOND
             SETTINGS storage_policy = 'tiered', old_parts_lifetime = 15, merge_with_ttl_timeout = 10;"
        );
        for _ in 0..30 {
            let (partition, seconds) = (random.u8(..4), random.u8(..60));
            script += &match random.u8(..12) {
                0 => format!("ALTER TABLE t DELETE WHERE p = {partition} AND v < {seconds};"),
                1 => format!("ALTER TABLE t DROP PARTITION {partition};"),
                _ => format!("INSERT INTO t VALUES ({partition}, now() + {seconds}, {seconds});"),
            };
        }
        printed(&mut long, &script);
        let mut short = long.clone();
        printed(&mut long, "SIM WAIT 120 SECOND");
        printed(&mut short, &"SIM WAIT 1 SECOND;".repeat(120));
        assert_eq!(printed(&mut long, LOG), printed(&mut short, LOG), "{script}");
        assert!(long.next_work().is_none(), "{script}");
    }
}
