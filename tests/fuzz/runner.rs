//! Runs rounds in a child process, so that a panic, an overflowed stack, a failed allocation and a hang all end the same
//! way: the input is saved, and another child goes on with the next seed.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, read_to_string};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{env, fs, thread};

use cpu_time::ProcessTime;
use fastrand::Rng;
use partscope_tests::with_big_stack;

/// Of CPU time, so that a busy machine changes nothing.
const HANG_MILLISECONDS: u64 = 30_000;
/// Set for the child.
const IS_CHILD: &str = "FUZZ_CHILD";

/// When the child began the present input.
static BEGUN: AtomicU64 = AtomicU64::new(0);

fn variable(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().expect("a number"))
}

fn cpu_milliseconds() -> u64 {
    ProcessTime::now().as_duration().as_millis() as u64
}

fn tell_parent(event: &str, number: u64, text: &str) {
    println!("{}", serde_json::json!([event, number, text]));
}

/// Tries one input. `work` says whether it was accepted.
pub fn attempt(input: &str, work: impl FnOnce(&str) -> bool) -> bool {
    BEGUN.store(cpu_milliseconds(), Relaxed);
    tell_parent("input", BEGUN.load(Relaxed), input);
    let is_accepted = work(input);
    if is_accepted {
        tell_parent("accepted", 0, "");
    }
    is_accepted
}

/// Text that a failure of this round's later inputs is saved after.
pub fn context(text: &str) {
    tell_parent("context", 0, text);
}

/// `test` is the name of the calling test. It runs for `rounds`, or for `FUZZ_SECONDS` of CPU time.
pub fn fuzz(test: &str, rounds: u64, round: impl Fn(&mut Rng) + Sync) {
    let first = variable("FUZZ_SEED").unwrap_or(0);
    let (end, budget) = match variable("FUZZ_SECONDS") {
        Some(seconds) => (u64::MAX, seconds * 1000),
        None => (first + rounds, u64::MAX),
    };
    if env::var_os(IS_CHILD).is_some() {
        return run_rounds(first, &round);
    }
    let mut tally = Tally { seed: first, ..Tally::default() };
    while let Some((cause, input)) = tally.follow_child(test, end, budget) {
        let file = format!("{}/fuzz-{test}-{}.txt", env!("CARGO_TARGET_TMPDIR"), tally.seed);
        tally.failures.entry(place_of(&cause)).or_insert_with(|| {
            fs::write(&file, input).expect("the input can be saved");
            eprintln!("{file}: {}", cause.trim());
            file
        });
        tally.seed += 1;
    }
    let Tally { seed, inputs, accepted, milliseconds, failures } = tally;
    eprintln!("{test}: seeds {first}..{seed}, {inputs} inputs, {accepted} accepted, {} s of CPU", milliseconds / 1000);
    assert!(failures.is_empty(), "{failures:#?}");
    assert!(accepted > inputs / 50, "the damage tries nothing but the first check");
}

/// Until the parent has seen enough.
fn run_rounds(first: u64, round: &(impl Fn(&mut Rng) + Sync)) {
    thread::spawn(|| {
        while cpu_milliseconds() < BEGUN.load(Relaxed) + HANG_MILLISECONDS {
            thread::sleep(Duration::from_secs(1));
        }
        eprintln!("process {} hangs", std::process::id());
        std::process::exit(1);
    });
    // The test harness has left its line open.
    println!();
    with_big_stack(|| {
        for seed in first.. {
            tell_parent("seed", seed, "");
            round(&mut Rng::with_seed(seed));
        }
    });
}

/// Panics at one line of the source, whose messages begin with the same word, are one failure.
fn place_of(cause: &str) -> String {
    let panic = cause.split_once("panicked at ").map(|(_, rest)| rest.split_whitespace().take(2).collect());
    panic.unwrap_or(cause.into())
}

#[derive(Default)]
struct Tally {
    /// Of the latest round.
    seed: u64,
    inputs: u64,
    accepted: u64,
    milliseconds: u64,
    /// The file that holds the input, by the place of the failure.
    failures: BTreeMap<String, String>,
}

impl Tally {
    /// If the child dies before the seed `end` and within the budget, gives its last words and its input.
    fn follow_child(&mut self, test: &str, end: u64, budget: u64) -> Option<(String, String)> {
        let mut child = Command::new(env::current_exe().expect("the test knows its path"))
            .args([test, "--exact", "--nocapture"])
            .envs([(IS_CHILD, ""), ("FUZZ_SEED", &self.seed.to_string()), ("RUST_BACKTRACE", "0")])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("the test can start itself");
        let (mut context, mut input, spent_before) = (String::new(), String::new(), self.milliseconds);
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines().map_while(Result::ok);
        let mut events = lines.filter_map(|line| serde_json::from_str::<(String, u64, String)>(&line).ok());
        let is_done = events.any(|(event, number, text)| {
            match &*event {
                "seed" => (self.seed, context) = (number, String::new()),
                "context" => context += &text,
                "input" => (self.inputs, self.milliseconds, input) = (self.inputs + 1, spent_before + number, text),
                _ => self.accepted += 1,
            }
            self.seed >= end || self.milliseconds >= budget
        });
        if is_done {
            child.kill().expect("the child can be stopped");
        }
        let last_words = read_to_string(child.stderr.take().expect("it is piped")).unwrap_or_default();
        child.wait().expect("the child was started");
        (!is_done).then(|| (last_words, context + &input))
    }
}
