//! The oracle itself: what the recorder and the differential run rely on.

use std::time::Duration;

use anyhow::Result;
use partscope_tests::Oracle;

#[test]
fn gives_a_recorded_case_its_reference_again() -> Result<()> {
    let printed = Oracle::start()?.run_script(include_str!("../cases/mutation-hardlinks-wide-and-compact.sql"))?;
    assert_eq!(printed, include_bytes!("../cases/mutation-hardlinks-wide-and-compact.reference"));
    Ok(())
}

#[test]
fn holds_a_script_to_its_hints() -> Result<()> {
    let mut oracle = Oracle::start()?;
    assert_eq!(oracle.run_script("SELECT x; -- { serverError UNKNOWN_IDENTIFIER }\nSELECT 1")?, b"1\n");
    assert_eq!(oracle.run_script("SELECT toUInt8('\\xFF'); -- { serverError 6 }")?, b"");
    for script in ["SELECT x", "SELECT x; -- { serverError BAD_ARGUMENTS }", "SELECT 1; -- { serverError 47 }"] {
        assert!(oracle.run_script(script).is_err(), "{script}");
    }
    Ok(())
}

#[test]
fn forgets_everything_on_reset() -> Result<()> {
    let mut oracle = Oracle::start()?;
    let script = "SELECT currentDatabase(), getSetting('final'), getSetting('mutations_sync');
        CREATE TABLE t (k UInt8) ENGINE = MergeTree ORDER BY k; CREATE DATABASE other; USE other;
        SET final = 1, mutations_sync = 0, readonly = 1";
    for _ in 0..2 {
        assert_eq!(oracle.run_script(script)?, b"default\tfalse\t1\n");
        oracle.reset();
    }
    Ok(())
}

#[test]
fn starts_again_after_a_hang() -> Result<()> {
    let mut oracle = Oracle::start()?;
    oracle.run_script("CREATE TABLE t ENGINE = MergeTree ORDER BY () AS SELECT 1 AS v; SYSTEM STOP MERGES t")?;
    let mut oracle = oracle.with_patience(Duration::from_millis(200));
    assert!(oracle.execute("ALTER TABLE t UPDATE v = 2 WHERE 1").is_err());
    assert_eq!(oracle.with_patience(Duration::from_secs(60)).run_script("EXISTS t")?, b"0\n");
    Ok(())
}
