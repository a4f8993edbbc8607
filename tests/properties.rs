//! What must hold for any generated script. None of these needs ClickHouse.

use cluster::{Profile, Work};
use partscope_tests::grammar::Grammar;
use partscope_tests::script::{HISTORIES, PANIC, REPLICAS, TABLES, hinted};
use partscope_tests::{Model, Reply};

const SEEDS: std::ops::Range<u64> = 0..60;

/// A model after the rule's script, and the script as it was run.
fn after(grammar: &Grammar, rule: &'static str, seed: u64) -> (Model, String) {
    let mut model = Model::new(Profile::Local);
    let played = model.play(&grammar.derive(rule, seed).script());
    let script = played.iter().map(|(statement, reply)| hinted(statement, reply)).collect::<String>();
    assert!(!script.contains(PANIC), "seed {seed}\n{script}");
    (model, script)
}

fn text(reply: Reply) -> Option<String> {
    reply.ok().map(|rows| String::from_utf8_lossy(&rows).into_owned())
}

#[test]
fn pruning_never_changes_a_result_without_final() {
    // CLEAR COLUMN and MATERIALIZE COLUMN leave skip indexes stale, in ClickHouse too, so there is no ALTER here.
    const RULES: &str =
        "filled: <create>; <insert 2..4 ;>; <change 0..3 ;>\nchange: <insert> | <optimize> | <mutation>";
    let (grammar, mut pruned) = (Grammar::new(&[TABLES, HISTORIES, RULES]), 0);
    for seed in SEEDS {
        let (mut model, script) = after(&grammar, "filled", seed);
        for predicate in (0..10).map(|number| grammar.derive("predicate", seed * 10 + number).script()) {
            // ClickHouse itself loses rows here, as cases/index-negation-and-aliases.sql shows.
            if predicate.contains("NOT") && predicate.contains("'^a.*c'") {
                continue;
            }
            let query = format!("SELECT * FROM t WHERE {predicate} ORDER BY ALL");
            // No filter is moved past a LIMIT.
            let scan = format!(
                "SELECT * EXCEPT hit FROM (SELECT *, ({predicate}) != 0 AS hit FROM t LIMIT 1000000) WHERE hit ORDER BY ALL"
            );
            let (Some(found), Some(scanned)) = (text(model.execute(&query)), text(model.execute(&scan))) else {
                continue;
            };
            assert_eq!(found, scanned, "seed {seed}\n{script}{query}");
            let [some, all] = [query, scan].map(|query| model.execute(&format!("EXPLAIN ESTIMATE {query}")));
            pruned += usize::from(some != all);
        }
    }
    assert!(pruned > 80, "only {pruned} predicates pruned anything");
}

#[test]
fn a_merge_never_changes_an_unfiltered_final_on_a_replacing_table() {
    // Between partitions a tie goes by the order of the parts, so they are made a function of the key.
    const RULES: &str = "filled: <create>; <insert 4..7 ;>
engine: ReplacingMergeTree</(ver)/(ver, del)>
partition_by: nothing | PARTITION BY k % 2
order_by: ORDER BY k | ORDER BY (k, <second_key>)";
    let (grammar, mut merges) = (Grammar::new(&[TABLES, RULES]), 0);
    for seed in SEEDS {
        let ((mut model, mut script), mut random) = (after(&grammar, "filled", seed), fastrand::Rng::with_seed(seed));
        let before = text(model.execute("SELECT * FROM t FINAL ORDER BY ALL"));
        let is_merging = |action: &cluster::Action| matches!(action.work, Work::StartMerge(_) | Work::Execute(_));
        while let Some(action) = random.choice(model.world.actions().filter(is_merging).collect::<Vec<_>>()) {
            script += &format!("{action};\n");
            model.execute(&action.to_string()).expect("a listed action can be done");
            assert_eq!(text(model.execute("SELECT * FROM t FINAL ORDER BY ALL")), before, "seed {seed}\n{script}");
            merges += usize::from(matches!(action.work, Work::Execute(_)));
        }
    }
    assert!(merges > 80, "only {merges} merges ran");
}

#[test]
fn a_replay_gives_the_same_state() {
    let grammar = Grammar::new(&[TABLES, HISTORIES, REPLICAS]);
    for seed in SEEDS.step_by(5) {
        let (first, script) = after(&grammar, "schedule", seed);
        let mut second = Model::new(Profile::Local);
        second.play(&script);
        let [first, second] = [first, second].map(|model| format!("{:#?}", Vec::from_iter(model.world.journal())));
        assert!(first == second, "seed {seed}\n{script}");
    }
}

#[test]
fn replicas_converge_under_any_schedule() {
    const STATE: [&str; 4] = [
        "SELECT table, name, rows FROM system.parts WHERE active ORDER BY ALL",
        "SELECT _part, * FROM t ORDER BY ALL",
        "SELECT _part, * FROM u ORDER BY ALL",
        "SELECT table, mutation_id FROM system.mutations ORDER BY ALL",
    ];
    const UNFINISHED: &str = "SELECT mutation_id FROM system.mutations WHERE NOT is_done UNION ALL SELECT new_part_name FROM system.replication_queue";
    let (grammar, mut with_rows) = (Grammar::new(&[TABLES, HISTORIES, REPLICAS]), 0);
    for seed in SEEDS {
        let (mut model, script) = after(&grammar, "schedule", seed);
        let [first, second, third] = [1, 2, 3].map(|replica| {
            model.execute(&format!("SIM USE REPLICA {replica}")).expect("there are three");
            assert_eq!(
                text(model.execute(UNFINISHED)).as_deref(),
                Some(""),
                "replica {replica}, seed {seed}\n{script}"
            );
            STATE.map(|query| text(model.execute(query)))
        });
        assert_eq!(first, second, "seed {seed}\n{script}");
        assert_eq!(first, third, "seed {seed}\n{script}");
        with_rows += usize::from(first[1].as_ref().is_some_and(|rows| !rows.is_empty()));
    }
    assert!(with_rows > 35, "only {with_rows} schedules left any rows");
}
