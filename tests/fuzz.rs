//! Damaged scripts, lessons, tables and plans end in an error, never in a panic.
//! `FUZZ_ROUNDS` makes the run longer, and `FUZZ_SEED` another.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cluster::{Profile, World};
use fastrand::Rng;
use partscope_tests::with_big_stack;
use report::Request;
use review::Setup;

const ODDITIES: [&str; 24] = [
    "0",
    "-1",
    "255",
    "256",
    "NULL",
    "''",
    "[]",
    "()",
    "nan",
    "1e308",
    "18446744073709551615",
    "-9223372036854775808",
    "'",
    "\\",
    "(",
    ")",
    ",",
    "\n",
    "\"",
    "`",
    "ı",
    "中",
    "\u{feff}",
    "*",
];

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// Each run of letters or digits, and each other character.
fn words(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive(|character: char| !character.is_alphanumeric());
    let apart = pieces
        .flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(0))));
    apart.filter(|word| !word.is_empty()).collect()
}

/// Swaps or inserts a few words: ones of the same kind from the text or from `other`, or oddities.
fn damaged(text: &str, other: &str, rng: &mut Rng) -> String {
    let (mut damaged, spare) = (words(text), [words(text), words(other)].concat());
    let kind =
        |word: &str| word.chars().next().map(|first| (first.is_lowercase(), first.is_uppercase(), first.is_numeric()));
    for _ in 0..rng.usize(1..3) {
        let at = rng.usize(..damaged.len());
        let alike: Vec<_> = spare.iter().copied().filter(|word| kind(word) == kind(damaged[at])).collect();
        let new = if rng.bool() { rng.choice(alike) } else { None }.or(rng.choice(ODDITIES));
        damaged.splice(at..at + rng.usize(..8).min(1), new);
    }
    damaged.concat()
}

/// A round says whether its input was accepted. Some must be, or the damage tries nothing but the first check.
fn fuzz(rounds: u64, round: impl Fn(&mut Rng, &mut String) -> bool + Send + Sync) {
    with_big_stack(|| {
        let (first, mut accepted, mut panics) = (variable("FUZZ_SEED", 0), 0, 0);
        for seed in first..first + variable("FUZZ_ROUNDS", rounds) {
            let mut input = String::new();
            match catch_unwind(AssertUnwindSafe(|| round(&mut Rng::with_seed(seed), &mut input))) {
                Ok(is_accepted) => accepted += u64::from(is_accepted),
                Err(_) => {
                    eprintln!("seed {seed}: {input}");
                    panics += 1;
                }
            }
        }
        assert_eq!(panics, 0);
        assert!(accepted > rounds / 50, "only {accepted} inputs were accepted");
    });
}

fn texts(folder: &str, extension: &str) -> Vec<String> {
    let folder = std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn scripts() {
    // Large tables would only slow it down.
    let cases: Vec<_> = texts("cases", "sql").into_iter().filter(|case| !case.contains("000)")).collect();
    fuzz(150, |rng, input| {
        let [case, other] = [(); 2].map(|()| rng.choice(&cases).unwrap());
        let (mut world, mut is_any_accepted) = (World::new(Profile::Local), false);
        for piece in sql::split(case) {
            for _ in 0..3 {
                *input = damaged(piece.text, other, rng);
                is_any_accepted |= session::run_script(&mut world.clone(), input).1.is_ok();
            }
            *input = piece.text.into();
            session::execute(&mut world, input);
        }
        is_any_accepted
    });
}

#[test]
fn lessons() {
    let lessons = texts("../scenarios", "md");
    fuzz(300, |rng, input| {
        *input = damaged(rng.choice(&lessons).unwrap(), "", rng);
        scenarios::Lesson::parse(input).is_ok()
    });
}

const TABLE: &str = "CREATE TABLE t (id UInt64, name Nullable(String), price Decimal(10, 2), at DateTime64(3), tags Array(String)) ENGINE = MergeTree PARTITION BY toYYYYMM(at) ORDER BY id";

#[test]
fn pasted_rows() {
    let samples = [
        "id,name,price,at,tags\n1,\"a,b\",1.50,2026-01-02 03:04:05,['x']\n2,\\N,0,2026-01-02,[]\n",
        "Orders\n\nID;Name;Price;At\r\n1;İz;1.234,50;02.01.2026 03:04\r\n",
        "{\"id\":1,\"name\":null,\"tags\":[\"x\"]}\n{\"id\":2,\"price\":\"1.5\"}\n",
        "(1, 'a', 1.5, '2026-01-02 03:04:05', ['x']), (2, NULL, 0, 0, [])",
        "   ┌─id─┬─name─┐\n1. │  1 │ a    │\n2. │  2 │ ᴺᵁᴸᴸ │\n   └────┴──────┘\n",
        "| id | name |\n|---|---|\n| 1 | a \\| b |\n",
    ];
    let setup = Setup::from_script(TABLE).unwrap();
    fuzz(2_000, |rng, input| {
        *input = damaged(rng.choice(samples).unwrap(), rng.choice(samples).unwrap(), rng);
        setup.with_pasted_rows(&Request::default(), input).is_ok()
    });
}

#[test]
fn plans() {
    let plans = [
        "ALTER TABLE t UPDATE price = price * 100 IN PARTITION 202608 WHERE name LIKE 'a%' AND id BETWEEN 5 AND 9",
        "DELETE FROM t WHERE toDate(at, 'Asia/Tokyo') = '2026-07-10' OR has(tags, 'x')",
        "ALTER TABLE t UPDATE name = NULL WHERE id % 7 IN (1, 2) AND price >= {least:UInt8}",
    ];
    let setup = Setup::from_script(TABLE).unwrap();
    fuzz(300, |rng, input| {
        let [plan, rollback] = [(); 2].map(|()| rng.choice(plans).unwrap());
        *input = damaged(plan, rollback, rng);
        let values = vec![("least".into(), "3".into())];
        setup.review(&Request { patch: input.clone(), rollback: rollback.into(), values, ..Request::default() }).is_ok()
    });
}
