//! Stepping, forking and replaying a session.

use cluster::{Profile, World};
use partscope_session::{Timeline, run_script};

const SETUP: &str = "CREATE TABLE t (k UInt32, r UInt32 DEFAULT rand()) ENGINE = MergeTree ORDER BY k";

fn rows(mut world: World) -> String {
    String::from_utf8(run_script(&mut world, "SELECT *, _part FROM t ORDER BY k").0).unwrap()
}

fn started() -> Timeline {
    let mut timeline = Timeline::new(Profile::Server);
    timeline.run_script(SETUP).1.unwrap();
    timeline
}

#[test]
fn a_failed_statement_is_no_step_and_points_into_the_script() {
    let mut timeline = started();
    let script = "INSERT INTO t (k) VALUES (1);\nINSERT INTO t (k) VALUES (2), (nope)";
    let span = timeline.run_script(script).1.unwrap_err().span.unwrap();
    assert_eq!(&script[span.start..span.end], "nope");
    assert_eq!(timeline.branch(), [0, 1]);
    assert_eq!(rows(timeline.world().clone()).lines().count(), 1);
}

#[test]
fn every_step_of_a_long_session_is_found_again_as_it_was() {
    let (mut timeline, mut seen) = (started(), Vec::new());
    for k in 0..70 {
        timeline.run_script(&format!("INSERT INTO t (k) VALUES ({k}); SIM WAIT 3 SECOND")).1.unwrap();
        seen.push((timeline.current(), rows(timeline.world().clone())));
    }
    for (step, expected) in seen {
        timeline.jump(step);
        assert_eq!(rows(timeline.world().clone()), expected);
    }
}

#[test]
fn a_fork_keeps_the_future_that_it_leaves() {
    let mut timeline = started();
    timeline.run_script("INSERT INTO t VALUES (1, 1)").1.unwrap();
    timeline.jump(Some(0));
    assert_eq!(timeline.branch(), [0, 1]);
    timeline.run_script("INSERT INTO t VALUES (2, 2)").1.unwrap();
    assert_eq!((timeline.branch(), timeline.continuations(Some(0)).collect()), (vec![0, 2], vec![1, 2]));
    assert_eq!(rows(timeline.world_after(Some(1))), "1\t1\tall_1_1_0\n");
}

#[test]
fn the_script_of_a_session_replays_to_the_same_world() {
    let mut timeline = started();
    timeline.run_script("INSERT INTO t (k) VALUES (1) -- a comment").1.unwrap();
    timeline.run_script("SIM LOSE ACK; INSERT INTO t (k) VALUES (2)").1.unwrap_err();
    timeline.run_script("INSERT INTO t (k) FORMAT CSV\n3\n4").1.unwrap();
    timeline.run_script("INSERT INTO t (k) VALUES (5)").1.unwrap();
    let mut replayed = World::new(Profile::Server);
    run_script(&mut replayed, &timeline.script_to(timeline.current())).1.unwrap();
    assert_eq!(rows(replayed), rows(timeline.world().clone()));
}

#[test]
fn a_visit_restores_what_final_hid_in_an_old_step() {
    let mut timeline = Timeline::new(Profile::Server);
    let script = "CREATE TABLE t (k UInt8) ENGINE = ReplacingMergeTree ORDER BY k;
        INSERT INTO t SELECT 1 FROM numbers(1000000) SETTINGS optimize_on_insert = 0;";
    timeline.run_script(&format!("{script}{}", "SELECT count() FROM t FINAL;".repeat(3))).1.unwrap();
    let hidden = |timeline: &Timeline, step: usize| {
        timeline.steps()[step].outcome.reads[0].final_report.as_ref().map(|report| report.fates.0.len())
    };
    assert_eq!((hidden(&timeline, 2), hidden(&timeline, 4)), (None, Some(999_999)));
    timeline.jump(Some(2));
    assert_eq!(hidden(&timeline, 2), Some(999_999));
}

#[test]
fn a_step_keeps_only_the_first_megabyte_of_its_answer() {
    let mut timeline = Timeline::new(Profile::Server);
    timeline.run_script("SELECT repeat('a', 300000) || toString(number) FROM numbers(20)").1.unwrap();
    let step = &timeline.steps()[0];
    let kept = step.outcome.result.iter().flatten().map(|answer| answer.rows.block.rows);
    assert_eq!((step.answer_rows, kept.sum::<usize>()), (20, 4));
}
