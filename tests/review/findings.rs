//! The counts, the cost and each hazard, on tables small enough to work out by hand.

use report::{Class, Counts, Request};
use review::Setup;

use crate::{request, review};

const EVENTS: &str = "
CREATE TABLE analytics.events ON CLUSTER main
    (id UInt64, day Date, source UInt32, placed UInt64, settled UInt64, small UInt8, note Nullable(String),
     INDEX by_placed placed TYPE minmax)
ENGINE = ReplicatedMergeTree('/clickhouse/tables/{shard}/events', '{replica}')
PARTITION BY toYYYYMM(day) ORDER BY id SETTINGS min_bytes_for_wide_part = 0, storage_policy = 'hot_and_cold';
INSERT INTO analytics.events VALUES
    (1, '2026-08-01', 76, 0, 10, 200, 'a'), (2, '2026-08-02', 76, 20, 20, 1, NULL), (3, '2026-08-03', 76, 0, 30, 1, 'b'),
    (4, '2026-08-04', 9, 0, 40, 1, 'a'), (5, '2026-09-01', 76, 7, 50, 1, 'a');";
const PATCH: &str = "ALTER TABLE events UPDATE placed = settled IN PARTITION 202608 WHERE source = 76 AND placed = 0";
const VERSIONS: &str = "
CREATE TABLE t (id UInt64, version UInt32, gone UInt8, state String) ENGINE = ReplacingMergeTree(version, gone) ORDER BY id;
INSERT INTO t VALUES (1, 1, 0, 'new'), (2, 1, 0, 'new'); INSERT INTO t VALUES (1, 2, 0, 'bad'), (2, 2, 1, 'new');";

fn hazards(setup: &str, patch: &str) -> Vec<String> {
    let findings = review(setup, &request(patch, "")).findings;
    findings.into_iter().filter(|finding| finding.is_hazard).map(|finding| finding.kind).collect()
}

#[test]
fn rows_are_counted_against_the_intent_and_through_the_rollback() {
    let rollback =
        "ALTER TABLE events UPDATE placed = 0 IN PARTITION 202608 WHERE source = 76 AND placed = settled AND id < 3";
    let request =
        Request { intent: "id <= 2 AND note IS NULL OR note = 'a' AND id = 1".into(), ..request(PATCH, rollback) };
    let report = review(EVENTS, &request);
    assert_eq!(report.hits, Setup::from_script(EVENTS).unwrap().hits(&request).unwrap());
    assert_eq!(report.hits.counts, Counts { total: 5, matched: 2, outside_intent: 1, missed: 1 });
    assert_eq!(report.hits.partitions[1], ("202609".into(), Counts { total: 1, ..Counts::default() }));
    let missed = report.hits.rows.iter().find(|row| row.class == Class::Missed).unwrap();
    let truth_of = |text: &str| missed.truths[report.hits.conditions.iter().position(|it| it.text == text).unwrap()];
    assert_eq!(["source = 76", "placed = 0", "note = 'a'"].map(truth_of), [Some(true), Some(false), None]);

    let outcome = report.outcome.unwrap();
    let rollback = outcome.rollback.unwrap();
    assert_eq!((rollback.restored_rows, rollback.not_restored_rows, rollback.collateral_rows), (1, 1, 1));
    assert!(outcome.is_idempotent && rollback.is_idempotent && !rollback.late_row.rows.is_empty());
    let cost = report.cost.unwrap();
    assert_eq!((cost.total.parts_rewritten, cost.total.parts_read), (1, 0));
    assert_eq!(
        (cost.columns_rewritten, cost.indexes_rebuilt),
        (vec!["placed".to_owned()], vec!["by_placed".to_owned()])
    );
    assert!(cost.total.files_linked > cost.total.files_rewritten);
}

#[test]
fn each_hazard_is_found_alone() {
    let update =
        |rest: &str| format!("ALTER TABLE events UPDATE {}", rest.replace("WHERE", "IN PARTITION 202608 WHERE"));
    let long_list = (0..60_000).map(|id| id.to_string()).collect::<Vec<_>>().join(",");
    let copy = "CREATE TABLE copy (id UInt64, placed UInt64) ENGINE = MergeTree ORDER BY id";
    for (kind, patch) in [
        ("key-column", update("id = 9 WHERE source = 76")),
        ("no-in-partition", "ALTER TABLE events UPDATE placed = 1 WHERE source = 76".into()),
        ("missing-partition", PATCH.replace("202608", "20260801")),
        ("nondeterministic", update("placed = rand() WHERE source = 76")),
        ("nondeterministic", update("placed = 1 WHERE id IN (SELECT 1)")),
        ("max-query-size", update(&format!("placed = 1 WHERE id IN ({long_list})"))),
        ("wrapping", update("small = small + 100 WHERE source = 76")),
        ("wrapping", update("placed = placed - 1 WHERE source = 76")),
        ("null-logic", update("placed = 1 WHERE note != 'a'")),
        ("null-logic", update("placed = 1 WHERE note = NULL")),
        ("mutation-fails", update("placed = intDiv(settled, placed) WHERE source = 76")),
        ("reinsert", "INSERT INTO events SELECT id, day, source, settled, settled, small, note FROM events WHERE placed = 0".into()),
        ("replace-partition", "CREATE TABLE c AS events ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY id SETTINGS storage_policy = 'tiered'; ALTER TABLE c ATTACH PARTITION 202608 FROM events; ALTER TABLE events REPLACE PARTITION 202608 FROM c".into()),
        ("alias-shadowing", format!("{copy}; INSERT INTO copy SELECT id, settled AS placed FROM events WHERE placed = 0")),
    ] {
        assert_eq!(hazards(EVENTS, &patch), [kind], "{}", &patch[..patch.len().min(200)]);
    }
    assert!(hazards(EVENTS, PATCH).is_empty());
    assert!(hazards(EVENTS, &update("small = small + 55 WHERE note = 'a'")).is_empty());
}

#[test]
fn a_view_is_stale_only_if_it_reads_what_changes() {
    let with_view = |column| {
        format!(
            "{EVENTS} CREATE MATERIALIZED VIEW analytics.v ENGINE = SummingMergeTree ORDER BY day AS SELECT day, sum({column}) AS total FROM analytics.events GROUP BY day"
        )
    };
    assert_eq!(hazards(&with_view("placed"), PATCH), ["stale-view"]);
    assert!(hazards(&with_view("settled"), PATCH).is_empty());
}

#[test]
fn deleting_a_winner_revives_the_loser() {
    for (predicate, lesson) in [("state = 'bad'", "filters-revive-old-versions"), ("gone = 1", "tombstones")] {
        let first =
            review(VERSIONS, &request(&format!("ALTER TABLE t DELETE WHERE {predicate}"), "")).findings.remove(0);
        assert_eq!((&*first.kind, first.is_hazard, &*first.lesson), ("revives-old-version", true, lesson));
    }
    assert!(hazards(VERSIONS, "DELETE FROM t WHERE id = 1").is_empty());
    assert!(hazards(VERSIONS, "DELETE FROM t WHERE version = 1").is_empty());
}

#[test]
fn a_captured_id_that_only_leads_the_key_may_be_shared() {
    let patch =
        "CREATE TABLE saved ENGINE = Memory AS SELECT id FROM t WHERE n = 0; ALTER TABLE t UPDATE n = 1 WHERE n = 0";
    let plan = request(patch, "ALTER TABLE t UPDATE n = 0 WHERE id IN (SELECT id FROM saved)");
    for (key, is_shared) in [("(id, retry)", true), ("id", false)] {
        let table = format!("CREATE TABLE t (id UInt64, retry UInt8, n UInt8) ENGINE = MergeTree ORDER BY {key}");
        assert_eq!(review(&table, &plan).findings.iter().any(|finding| finding.kind == "shared-id"), is_shared);
    }
}
