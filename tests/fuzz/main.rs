//! Damaged scripts, lessons, tables and plans end in an answer or an error, never in a panic or a hang.
//! `FUZZ_SECONDS` makes each test run for that much CPU time, and `FUZZ_SEED` start from another seed.

mod damage;
mod runner;

use cluster::{Profile, World};
use damage::damaged;
use fastrand::Rng;
use report::{Problem, Request};
use review::Setup;
use review::estimate::Listing;
use runner::{attempt, context, fuzz};
use scenarios::Lesson;
use sql::ParseOptions;
use sql::ast::StatementKind;

fn texts(folder: &str, extension: &str) -> Vec<String> {
    let folder = std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Large tables would only slow it down.
fn is_small(text: &str) -> bool {
    !text.contains("000)")
}

/// Damages the text `steps` times, each time going on from the last version that was accepted.
fn wander(text: &str, others: &[impl AsRef<str>], steps: usize, rng: &mut Rng, mut work: impl FnMut(&str) -> bool) {
    let mut text = text.to_owned();
    for _ in 0..steps {
        let input = damaged(&text, rng.choice(others).unwrap().as_ref(), rng);
        if attempt(&input, &mut work) && input.len() < text.len() + 1000 {
            text = input;
        }
    }
}

/// The statement as the model prints it, if it is of a kind that the model prints.
fn printed(statement: &str) -> data::Result<Option<String>> {
    Ok(match sql::parse_statement(statement, &ParseOptions::default())?.kind {
        StatementKind::Query(query) => Some(query.to_string()),
        StatementKind::Create(create) => Some(format!("{create:#}")),
        StatementKind::Alter { table, commands } => commands.first().map(|it| format!("ALTER TABLE {table} {it}")),
        StatementKind::Sim(sim) => Some(sim.to_string()),
        _ => None,
    })
}

/// Whether the script ran. What is printed of an accepted statement must parse, and an error must point into the text.
fn runs(world: &mut World, script: &str) -> bool {
    let result = session::run_script(world, script).1;
    if let Err(error) = &result
        && let Some(span) = error.span
    {
        assert!(
            script.get(span.start..span.end).is_some(),
            "{} has {span:?}, which is not in the script",
            error.code.name
        );
    }
    for piece in sql::split(script) {
        let Ok(Some(text)) = printed(piece.text) else { continue };
        if let Err(error) = printed(&text) {
            assert!(result.is_err() || error.code != data::Code::SYNTAX_ERROR, "{text} is printed, but gives {error}");
        }
    }
    result.is_ok()
}

#[test]
fn scripts() {
    let statements_of = |lesson: &String| {
        let blocks = lesson.split("```sql").skip(1).filter_map(|rest| rest.split_once('\n')?.1.split_once("```"));
        blocks.map(|(block, _)| format!("{block};\n")).collect()
    };
    let mut scripts = texts("cases", "sql");
    scripts.extend(texts("../scenarios", "md").iter().map(statements_of));
    scripts.retain(|script| is_small(script));
    fuzz("scripts", 1000, |rng| {
        let is_local = rng.bool();
        context(if is_local { "" } else { "SET mutations_sync = 0;\n" });
        let mut world = World::new(if is_local { Profile::Local } else { Profile::Server });
        for piece in sql::split(rng.choice(&scripts).unwrap()) {
            let mut accepted = None;
            wander(piece.text, &scripts, 4, rng, |input| {
                runs(&mut world.clone(), input).then(|| accepted = Some(input.to_owned())).is_some()
            });
            // The rest of the script now and then meets a damaged table.
            let kept = accepted.filter(|_| rng.u8(..4) == 0).unwrap_or(piece.text.into());
            if attempt(&kept, |kept| runs(&mut world, kept)) {
                context(&format!("{kept}\n;\n"));
            }
        }
        attempt("SIM WAIT 1 DAY", |wait| runs(&mut world, wait));
    });
}

#[test]
fn lessons() {
    let lessons = texts("../scenarios", "md");
    fuzz("lessons", 20, |rng| {
        let (lesson, mut last) = (rng.choice(&lessons).unwrap(), None);
        wander(lesson, &lessons, 30, rng, |input| Lesson::parse(input).map(|_| last = Some(input.to_owned())).is_ok());
        if let Some(text) = last.filter(|text| is_small(text)) {
            attempt(&text, |text| scenarios::check(&Lesson::parse(text).unwrap()).faults.is_empty());
        }
    });
}

/// Whether the input was accepted. A refusal must point into it.
fn is_accepted<T>(input: &str, result: Result<T, Problem>) -> bool {
    if let Err(Problem { span: Some((start, end)), message, .. }) = &result {
        assert!(input.get(*start..*end).is_some(), "{start}..{end} is no piece of the input: {message}");
    }
    result.is_ok()
}

/// The types that each of the pasted columns may have.
const COLUMNS: [(&str, &[&str]); 5] = [
    ("id", &["UInt64", "Int8", "Int128", "UInt128", "Nullable(Int32)", "Bool", "String"]),
    ("name", &["Nullable(String)", "String", "FixedString(4)", "LowCardinality(String)", "Nullable(Enum8('a' = 1))"]),
    ("price", &["Decimal(10, 2)", "Decimal(38, 20)", "Float32", "Nullable(Float64)", "String"]),
    ("at", &["DateTime64(3)", "DateTime64(9, 'Asia/Tehran')", "DateTime('America/Havana')", "Date", "Date32"]),
    ("more", &["Array(String)", "Map(String, UInt8)", "Tuple(a UInt8, b Array(Date))", "UUID", "IPv4", "IPv6"]),
];
const ROWS: [&str; 16] = [
    "id,name,price,at,more\n1,\"a\",1.50,2026-01-02 00:00:00,['x']\n0,\\N,0,2026-01-02,[]\n",
    "Orders\n\nID;Name;Price;At\r\n1;İz;1.234,50;02.01.2026 0:00\r\n;;;\r\n",
    "\u{feff}at,price,id\r1/13/2024 12:00 AM,\"1,234.5\",1\r13-Feb-2024,−1.5e1,0\r2024年3月1日,1 234,1",
    "id\tname\tat\nUInt64\tString\tDateTime64(3)\n1\ta\\'b\t2024-01-01T00:00:00.250+03:00\n0\t\"q\"\t1704067200250\n",
    "id\tmore\n1\t{'a:b':1,'c':2}\n",
    "id,more\n1,\"(1,['2024-02-29'])\"\n",
    "more\n61f0c404-5cb3-11e7-907b-a6006ad3dba0\n",
    "id;more\n1;10.0.0.1\n",
    "{\"id\":1,\"name\":\"\\u00e9\",\"more\":[\"x\"]}\n{\"id\":0,\"price\":\"1.5\"}\n",
    "{\"meta\":[],\"data\":[{\"id\":1,\"more\":{\"b\":[],\"a\":1}}],\"rows\":1}",
    "[1, \"a\", 1.5, \"2026-01-02\", [\"x\"]]\n",
    "INSERT INTO t (id, `name`, price) VALUES (1, 'a', 1.5), (0, 'it''s', 0);",
    "(1, 'a', 1.5, '2026-01-02', ['x'])",
    "   ┌─id─┬─name─┐\n1. │  1 │ a    │\n2. │  0 │ ᴺᵁᴸᴸ │ -- 1.00 million\n   └────┴──────┘\n",
    "Row 1:\n──────\nid:    1\nname:  a\n\nRow 2:\n──────\nid: 0\nname: a\n",
    "```\n| id | name |\n|---|---|\n| 1 | a\\| |\n```\n",
];
const LISTING: &str = "name\tpart_type\tdisk_name\tbytes_on_disk\tcolumn\tcolumn_bytes_on_disk\tactive\n\
    202608_1_5_1\tWide\tdefault\t1000\tprice\t10\t1\nall_6_6_0_7\tCompact\ts3\t5\tid\t0\t0\n";
const BOXED_TABLE: &str =
    "   ┌─statement─┐\n1. │ CREATE TABLE db.t ↴│\n   │↳(a UInt8) ENGINE = MergeTree ORDER BY a │\n   └──┘\n";

#[test]
fn pasted_rows() {
    fuzz("pasted_rows", 10, |rng| {
        let columns = COLUMNS.map(|(name, types)| format!("{name} {}", rng.choice(types).unwrap())).join(", ");
        let table = format!("CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY tuple()");
        context(&format!("{table}\n"));
        let setup = Setup::from_script(&table).unwrap();
        for rows in ROWS {
            wander(rows, &ROWS, 20, rng, |input| {
                is_accepted(input, setup.with_pasted_rows(&Request::default(), input))
            });
        }
        wander(LISTING, &ROWS, 20, rng, |input| is_accepted(input, Listing::read(input, input)));
        wander(BOXED_TABLE, &ROWS, 10, rng, |input| is_accepted(input, Setup::from_script(input)));
    });
}

#[test]
fn plans() {
    let file = include_str!("../review-plans.toml").parse::<toml::Table>().unwrap();
    let text = |plan: &toml::Value, key| plan.get(key).and_then(toml::Value::as_str).unwrap_or_default().to_owned();
    let plans = file["plan"].as_array().unwrap().iter();
    let plans: Vec<_> =
        plans.map(|plan| ["table", "patch", "rollback"].map(|key| text(plan, key)).join("\n--\n")).collect();
    fuzz("plans", 30, |rng| {
        wander(rng.choice(&plans).unwrap(), &plans, 5, rng, |input| {
            let [table, patch, rollback] = input.split("\n--\n").collect::<Vec<_>>()[..] else { return false };
            let request = Request { patch: patch.into(), rollback: rollback.into(), ..Request::default() };
            let report = Setup::from_script(table).and_then(|setup| setup.review(&request));
            report.map(|report| review::markdown(&request, &report)).is_ok()
        });
    });
}
