//! Estimates against figures that are known another way.

use report::{Estimate, Request};

use super::{Listing, estimate, example, queries};
use crate::{Setup, Target};

const EVENTS: &str = "CREATE TABLE events (id String, source_id UInt32, placed_at UInt64, settled_at UInt64)
    ENGINE = ReplicatedMergeTree('/events', '{replica}')
    PARTITION BY toYYYYMMDD(toDateTime(settled_at / 1000)) ORDER BY (settled_at, id)";

fn target(setup: &str, patch: &str) -> Target {
    Setup::from_script(setup).unwrap().target(&Request { patch: patch.into(), ..Request::default() }).unwrap()
}

fn estimated(target: &Target, [parts, columns]: &[String; 2]) -> Estimate {
    estimate(target, &Listing::read(parts, columns).unwrap()).unwrap().unwrap()
}

#[test]
fn one_column_of_eighteen_partitions() {
    let statement = |day| {
        format!(
            "ALTER TABLE events UPDATE placed_at = settled_at IN PARTITION {day} WHERE source_id = 76 AND placed_at = 0;"
        )
    };
    let target = target(EVENTS, &(20260804..=20260821).map(statement).collect::<String>());
    let Estimate { as_written, without_in_partition, .. } = estimated(&target, &example::listing());
    assert_eq!(
        as_written.summary(),
        "It reaches 18 partitions on disk `default`, and rewrites up to 10.94 GiB of 855.89 GiB."
    );
    assert_eq!(as_written.total.parts_renamed, 0);
    let everywhere = without_in_partition.unwrap();
    assert!(everywhere.summary().starts_with("It reaches 810 partitions (46 on `default`, 764 on `remote`)"));
    assert_eq!((everywhere.total.parts, &*report::size(everywhere.total.bytes)), (3678, "19.54 TiB"));
}

#[test]
fn the_queries_run_and_bound_what_the_mutation_writes() {
    let setup = "CREATE TABLE t (day UInt8, id UInt64, n UInt64) ENGINE = MergeTree PARTITION BY day ORDER BY id
        SETTINGS min_rows_for_wide_part = 100, min_bytes_for_wide_part = 0;
        INSERT INTO t SELECT 1, number, number FROM numbers(1000);
        INSERT INTO t VALUES (1, 1, 1), (2, 2, 2);";
    let target = target(setup, "ALTER TABLE t UPDATE n = 0 IN PARTITION 1 WHERE id = 1");
    let answer = |query: &str| {
        let (printed, result) =
            session::run_script(&mut cluster::World::new(cluster::Profile::Server), &format!("{setup}{query}"));
        result.map(|()| String::from_utf8(printed).unwrap()).unwrap()
    };
    let load = estimated(&target, &queries(&target).map(|query| answer(&query))).as_written.total;
    let size = |query| answer(query).trim().parse::<u64>().unwrap();
    let compact = size("SELECT bytes_on_disk FROM system.parts WHERE partition = '1' AND part_type = 'Compact'");
    let column =
        size("SELECT column_bytes_on_disk FROM system.parts_columns WHERE column = 'n' AND part_type = 'Wide'");
    assert_eq!((load.parts, load.parts_renamed, load.most_bytes_rewritten), (2, 1, compact + column));
}

#[test]
fn inactive_parts_are_left_out_and_an_unknown_size_widens_the_range() {
    let parts = "active,name,rows,part_type,disk_name,bytes_on_disk\n0,1_1_1_0,5,Wide,a,70\n1,1_1_2_1,9,Wide,a,100";
    let estimate =
        estimated(&target(EVENTS, "ALTER TABLE events UPDATE placed_at = 1 WHERE 1"), &[parts.into(), String::new()]);
    assert_eq!((estimate.as_written.total.parts, estimate.as_written.total.most_bytes_rewritten), (1, 100));
    assert!(estimate.notes.iter().any(|note| note.contains("no size for `placed_at`")));
}

#[test]
fn what_a_part_holds_besides_its_columns_bounds_a_rebuilt_projection() {
    let setup = "CREATE TABLE t (a UInt8, b UInt8, c UInt8, PROJECTION p (SELECT a, b ORDER BY b)) ENGINE = MergeTree ORDER BY a";
    let listing = [
        "name,part_type,disk_name,bytes_on_disk,data_compressed_bytes\nall_1_1_0,Wide,a,1000,600".into(),
        "name,column,column_bytes_on_disk\nall_1_1_0,b,30\nall_1_1_0,c,50".into(),
    ];
    let rewritten = |column| {
        let target = target(setup, &format!("ALTER TABLE t UPDATE {column} = 1 WHERE 1"));
        estimated(&target, &listing).as_written.total.most_bytes_rewritten
    };
    assert_eq!(["b", "c"].map(rewritten), [430, 50]);
}
