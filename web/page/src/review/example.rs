//! The worked example: a release wrote `placed_at` as 0, and a colleague proposes a backfill and its rollback.

use report::Input;

use crate::texts::Texts;

const SETUP: &str = "\
CREATE TABLE events (
  id String, source_id UInt32, status UInt8,
  placed_at UInt64, settled_at UInt64
)
ENGINE = ReplicatedMergeTree('/events', '{replica}')
PARTITION BY toYYYYMMDD(toDateTime(settled_at / 1000))
ORDER BY (settled_at, id)
SETTINGS min_bytes_for_wide_part = 0";

const ROWS: &str = "\
id,source_id,status,placed_at,settled_at
a1,76,1,1785834000000,1785834000000
a2,76,1,0,1785837600000
a3,76,1,0,1785841200000
a4,12,1,1785844100000,1785844800000
a5,76,0,0,1785848400000
a6,76,1,0,1785852000000
b1,76,1,0,1785920400000
b2,77,1,0,1785924000000
b3,76,1,0,1785927600000
b4,12,1,1785930500000,1785931200000
b5,76,1,0,1785934800000
c1,76,1,0,1786006800000
c2,76,0,0,1786010400000
c3,76,1,1786014000000,1786014000000
c4,76,1,1786017600000,1786017600000
c5,12,1,1786020700000,1786021200000";

fn patch(scope: &str) -> String {
    format!("ALTER TABLE events\nUPDATE placed_at = settled_at{scope}\nWHERE source_id = 76 AND placed_at = 0;")
}

fn rollback(scope: &str) -> String {
    format!("ALTER TABLE events UPDATE placed_at = 0{scope}\nWHERE source_id = 76 AND placed_at = settled_at;")
}

fn texts(inputs: &[(Input, &str)]) -> Texts {
    let mut texts = Texts::default();
    inputs.iter().for_each(|(input, text)| texts.set(input.name(), text));
    texts
}

pub fn worked() -> Texts {
    texts(&[
        (Input::Setup, SETUP),
        (Input::Patch, &patch("")),
        (Input::Rollback, &rollback("")),
        (Input::Intent, "placed_at = 0 AND status = 1"),
        (Input::Rows, ROWS),
    ])
}

/// The same backfill, a statement for each of 18 days, with the listing of a table of 19.54 TiB.
pub fn at_production_size([parts, parts_columns]: &[String; 2]) -> Texts {
    let rows = "INSERT INTO events\nSELECT toString(number), if(number % 3 = 0, 12, 76), 1,\n  if(number % 30 = 1, at, 0),\n  \
                1785801600000 + number * 864000 AS at\nFROM numbers(1800)";
    let daily = |statement: fn(&str) -> String| {
        (20260804..=20260821).map(|day| statement(&format!("\nIN PARTITION {day}"))).collect::<Vec<_>>().join("\n\n")
    };
    texts(&[
        (Input::Setup, &format!("-- The rows and the list of parts are made up.\n{SETUP};\n\n{rows}")),
        (Input::Patch, &daily(patch)),
        (Input::Rollback, &daily(rollback)),
        (Input::Parts, parts),
        (Input::PartsColumns, parts_columns),
    ])
}
