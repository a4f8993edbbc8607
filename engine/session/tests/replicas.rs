//! Replicated tables. Embedded ClickHouse cannot write to one, so the expected values are those of the three-replica
//! logs and of the source that docs/fidelity.md cites.

use cluster::{Change, Profile, World};
use partscope_session::run_script;

const TABLE: &str = "CREATE TABLE t (p UInt8, id UInt32, v UInt32) ENGINE = ReplicatedMergeTree('/t', '{replica}') PARTITION BY p ORDER BY id SETTINGS min_bytes_for_wide_part = 0";
const PARTS: &str = "SELECT hostName(), groupArray(name) FROM clusterAllReplicas(default, system.parts) WHERE active AND table = 't' GROUP BY 1 ORDER BY 1";

struct Cluster(World);

impl Cluster {
    fn new(settings: &str) -> Self {
        let mut cluster = Cluster(World::new(Profile::Server));
        cluster.run(&format!("{TABLE}{settings}"));
        cluster
    }

    fn run(&mut self, script: &str) -> String {
        let (out, result) = run_script(&mut self.0, script);
        result.unwrap_or_else(|error| panic!("{script}: {error}"));
        String::from_utf8(out).unwrap().trim_end().replace('\t', " ").replace('\n', "; ")
    }

    fn everywhere(&mut self, value: &str) -> String {
        self.run(&format!(
            "SELECT {value} FROM clusterAllReplicas(default, default.t) GROUP BY hostName() ORDER BY hostName()"
        ))
    }
}

#[test]
fn blocks_count_from_zero_in_each_partition_and_in_partition_spares_the_others() {
    let mut cluster = Cluster::new("");
    cluster.run("INSERT INTO t VALUES (1, 1, 0), (2, 2, 0); SET mutations_sync = 2");
    assert_eq!(cluster.run(PARTS), "replica1 ['1_0_0_0','2_0_0_0']");
    cluster.run("ALTER TABLE t UPDATE v = 1 IN PARTITION 1 WHERE 1");
    assert_eq!(cluster.run("SELECT _part FROM t ORDER BY 1"), "1_0_0_0_1; 2_0_0_0");
    cluster.run("ALTER TABLE t UPDATE v = 2 WHERE p = 1");
    assert_eq!(cluster.everywhere("groupArray(_part)"), ["['1_0_0_0_2','2_0_0_0_1']"; 3].join("; "));
    assert_eq!(cluster.run("SELECT mutation_id FROM system.mutations"), "0000000000; 0000000001");
}

#[test]
fn a_retry_after_a_lost_acknowledgement_is_dropped_by_any_replica() {
    let mut cluster = Cluster::new("");
    cluster.run("SIM LOSE ACK; INSERT INTO t VALUES (1, 1, 0); -- { serverError UNKNOWN_STATUS_OF_INSERT }");
    cluster.run("SIM USE REPLICA 2; INSERT INTO t VALUES (1, 1, 0); SIM WAIT 2 SECOND");
    assert_eq!(cluster.everywhere("count()"), "1; 1; 1");
}

#[test]
fn a_block_past_the_window_is_known_until_the_log_is_trimmed() {
    let mut cluster = Cluster::new(", replicated_deduplication_window = 1");
    let retry = "INSERT INTO t VALUES (1, 1, 0); SELECT count() FROM t";
    cluster.run("INSERT INTO t VALUES (1, 1, 0); INSERT INTO t VALUES (1, 2, 0); SIM WAIT 30 SECOND");
    assert_eq!(cluster.run(retry), "2");
    cluster.run("SIM WAIT 5 SECOND");
    assert_eq!(cluster.run(retry), "3");
}

#[test]
fn a_paused_replica_lags_and_its_mutations_table_says_so() {
    let mut cluster = Cluster::new("");
    cluster.run("INSERT INTO t VALUES (1, 1, 0); SIM WAIT 2 SECOND; SIM PAUSE REPLICA 3");
    cluster.run("ALTER TABLE t UPDATE v = 7 WHERE 1; SIM WAIT 1 MINUTE");
    assert_eq!(cluster.everywhere("sum(v)"), "7; 7; 0");
    assert_eq!(
        cluster.run("SELECT is_done FROM clusterAllReplicas(default, system.mutations) ORDER BY hostName()"),
        "1; 1; 0"
    );
    cluster.run("SIM RESUME REPLICA 3; SIM WAIT 2 SECOND");
    assert_eq!(cluster.everywhere("sum(v)"), "7; 7; 7");
}

#[test]
fn a_replica_whose_mutation_comes_out_differently_takes_the_first_result() {
    let mut cluster = Cluster::new("");
    cluster.run("CREATE TABLE ids (id UInt32) ENGINE = MergeTree ORDER BY id; INSERT INTO ids VALUES (1)");
    cluster.run("INSERT INTO t VALUES (1, 1, 0); SIM WAIT 2 SECOND; SET allow_nondeterministic_mutations = 1");
    cluster.run("ALTER TABLE t UPDATE v = 7 WHERE id IN (SELECT id FROM ids)");
    cluster.run("SIM MUTATE t PART '1_0_0_0' ON REPLICA 2; SIM WAIT 2 SECOND");
    assert_eq!(cluster.everywhere("sum(v)"), "0; 0; 0");
    let mismatched = cluster.0.journal().filter(|event| matches!(event.change, Change::Mismatched { .. }));
    assert_eq!(mismatched.map(|event| event.replica.number()).collect::<Vec<_>>(), [1]);
}

#[test]
fn attach_from_only_links_files_on_every_replica() {
    let mut cluster = Cluster::new("");
    cluster.run(&TABLE.replace("TABLE t", "TABLE copy").replace("'/t'", "'/copy'"));
    cluster.run("INSERT INTO t VALUES (1, 1, 0); SIM WAIT 2 SECOND; ALTER TABLE copy ATTACH PARTITION 1 FROM t; SIM WAIT 2 SECOND");
    assert_eq!(
        cluster.run("SELECT links FROM clusterAllReplicas(default, sim.files) WHERE table = 'copy' AND file = 'v.bin'"),
        "2; 2; 2"
    );
}

#[test]
fn a_merge_by_hand_is_refused_with_its_reason() {
    let mut cluster = Cluster::new("");
    cluster.run("INSERT INTO t VALUES (1, 1, 0), (2, 1, 0); SIM USE REPLICA 2; INSERT INTO t VALUES (1, 2, 0); SIM USE REPLICA 1; INSERT INTO t VALUES (1, 3, 0)");
    for (parts, reason) in
        [("'1_2_2_0', '2_0_0_0'", "different partitions"), ("'1_0_0_0', '1_2_2_0'", "1_1_1_0 lies between")]
    {
        let error = run_script(&mut cluster.0, &format!("SIM MERGE t PARTS {parts}")).1.unwrap_err();
        assert!(error.message.contains(reason), "{error}");
    }
}
