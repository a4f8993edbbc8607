//! `SIM ANSWERS` against a search that knows no shortcut.

use std::collections::BTreeSet;

use cluster::{Initiator, Profile, ReplicaId, Work, World};
use explain::answers::{Answers, Unaided, answers};
use partscope_session::run_script;
use sql::ast::StatementKind;

fn printed(world: &mut World, script: &str) -> String {
    let (out, result) = run_script(world, script);
    result.unwrap_or_else(|error| panic!("{script}: {error}"));
    String::from_utf8(out).unwrap().trim_end().into()
}

fn world_after(script: &str) -> World {
    let mut world = World::new(Profile::Server);
    printed(&mut world, script);
    world
}

fn explore(world: &World, query: &str) -> Answers {
    let options = &world.connection().options;
    let StatementKind::Query(query) = sql::parse_statement(query, options).unwrap().kind else { panic!("not a query") };
    answers(world, &query, &options.settings).unwrap()
}

/// Tries every enabled action on every replica, and skips only a world whose parts, rows and queues it has seen.
fn brute_force(
    world: &World,
    query: &str,
    replicas: &[ReplicaId],
    seen: &mut BTreeSet<String>,
    found: &mut BTreeSet<String>,
) {
    let tables = world.tables().filter_map(|(_, table)| table.merge_tree());
    let sites = tables.flat_map(|table| ReplicaId::ALL.map(|replica| table.replica(replica)));
    let state = sites.map(|site| {
        let parts: Vec<_> = site.active.iter().map(|part| (&part.name, part.checksum())).collect();
        let queue: BTreeSet<_> = site.queue.iter().map(|entry| entry.task.subject()).collect();
        format!("{parts:?}{queue:?}")
    });
    if !seen.insert(state.collect()) {
        return;
    }
    for replica in replicas {
        found.insert(printed(&mut world.clone(), &format!("SIM USE REPLICA {}; {query}", replica.number())));
    }
    for action in world.actions().filter(|action| !matches!(action.work, Work::Cleanup | Work::Trim)) {
        let mut next = world.clone();
        next.perform(&action, Initiator::Hand).unwrap();
        brute_force(&next, query, replicas, seen, found);
    }
}

fn assert_matches_brute_force(script: &str, query: &str) {
    let world = world_after(script);
    let replicas = if script.contains("Replicated") { &ReplicaId::ALL[..] } else { &[ReplicaId::FIRST] };
    let mut expected = BTreeSet::new();
    brute_force(&world, query, replicas, &mut BTreeSet::new(), &mut expected);
    let explored = explore(&world, query);
    assert!(explored.is_exhaustive);
    assert_eq!(
        explored.possible.iter().map(|possible| possible.text.clone()).collect::<BTreeSet<_>>(),
        expected,
        "{script}\n{query}"
    );
    for possible in &explored.possible {
        let replay: String = possible.schedule.iter().map(|statement| format!("{statement};")).collect();
        assert_eq!(printed(&mut world.clone(), &(replay + query)), possible.text, "{script}\n{:?}", possible.schedule);
    }
}

fn random_history(rng: &mut fastrand::Rng, prefix: &str, statements: usize) -> String {
    let engine =
        rng.choice(["MergeTree", "ReplacingMergeTree(v)", "SummingMergeTree", "CollapsingMergeTree(sign)"]).unwrap();
    let mut script = format!(
        "CREATE TABLE t (p UInt8, k UInt8, v UInt8, n Int8, sign Int8) ENGINE = {prefix}{engine} PARTITION BY p ORDER BY k;"
    );
    for _ in 0..statements {
        let (k, n) = (rng.u8(..2), rng.i8(-1..=1));
        script += &match rng.u8(..8) {
            0 => format!("ALTER TABLE t UPDATE n = n * 2 + 1 WHERE k = {k};"),
            1 => format!("ALTER TABLE t DELETE WHERE n = {n};"),
            _ => format!(
                "INSERT INTO t VALUES ({}, {k}, {}, {n}, {});",
                rng.u8(..5) / 4,
                rng.u8(..3),
                rng.choice([1, 1, -1]).unwrap()
            ),
        };
    }
    script
}

const QUERIES: [&str; 3] = [
    "SELECT count(), sum(n) FROM t",
    "SELECT * FROM t ORDER BY ALL SETTINGS final = 1",
    "SELECT _part FROM t ORDER BY ALL",
];

#[test]
fn matches_brute_force_on_one_server() {
    for seed in 0..45 {
        assert_matches_brute_force(
            &random_history(&mut fastrand::Rng::with_seed(seed), "", 5),
            QUERIES[seed as usize % 3],
        );
    }
}

#[test]
fn matches_brute_force_on_three_replicas() {
    for seed in 0..12 {
        assert_matches_brute_force(
            &random_history(&mut fastrand::Rng::with_seed(seed), "Replicated", 3),
            QUERIES[seed as usize % 3],
        );
    }
}

#[test]
fn a_subquery_lets_the_first_replica_decide() {
    let script = "CREATE TABLE ids (id UInt8) ENGINE = MergeTree ORDER BY id;
        CREATE TABLE t (id UInt8, v UInt8) ENGINE = ReplicatedMergeTree ORDER BY id;
        INSERT INTO ids VALUES (1); INSERT INTO t VALUES (1, 0), (2, 0);
        SIM USE REPLICA 2; INSERT INTO ids VALUES (1), (2); SIM WAIT 2 SECOND;
        ALTER TABLE t UPDATE v = 1 WHERE id IN (SELECT id FROM ids) SETTINGS allow_nondeterministic_mutations = 1";
    assert_matches_brute_force(script, "SELECT sum(v) FROM t");
    assert_eq!(explore(&world_after(script), "SELECT sum(v) FROM t").possible.len(), 3);
}

fn versions(count: usize) -> World {
    let inserts: String =
        (0..count).map(|version| format!("INSERT INTO t VALUES (1, '{}');", "x".repeat(version * 9))).collect();
    world_after(&format!("CREATE TABLE t (k UInt8, v String) ENGINE = ReplacingMergeTree ORDER BY k; {inserts}"))
}

fn summary(answers: &Answers) -> Vec<(&str, Unaided)> {
    answers.possible.iter().map(|possible| (&*possible.text, possible.unaided)).collect()
}

#[test]
fn two_versions_count_as_two_or_one_but_never_merge_unaided() {
    assert_eq!(summary(&explore(&versions(2), "SELECT count() FROM t")), [("2", Unaided::Now), ("1", Unaided::Never)]);
    assert_eq!(summary(&explore(&versions(2), "SELECT count() FROM t FINAL")), [("1", Unaided::Now)]);
}

#[test]
fn twelve_parts_are_searched_in_full() {
    let explored = explore(&versions(12), "SELECT count() FROM t");
    assert_eq!((explored.possible.len(), explored.states, explored.is_exhaustive), (12, 2048, true));
    assert!(summary(&explored).contains(&("1", Unaided::After { seconds: 1 })));
}

#[test]
fn twenty_parts_are_cut_off_and_say_so() {
    assert!(printed(&mut versions(20), "SIM ANSWERS SELECT count() FROM t").starts_with("20\tnow\t\tcut off"));
}
