//! Every lesson is played and checked, and then put to real ClickHouse for as far as that can follow it.

use std::process::ExitCode;

use cluster::{Change, Profile, World};
use libtest_mimic::{Arguments, Failed, Trial};
use partscope_tests::{Model, Oracle, Reply, with_big_stack};
use scenarios::{Lesson, Node, Passage, Step};
use sql::ast::StatementKind;

/// These say what only the model knows, or what it estimates.
const NOT_COMPARED: [&str; 6] =
    ["bytes", "inode", "modification_time", "system.query_log", "system.part_log", "system.merges"];
/// ClickHouse as a library has no Keeper, and its clock is the real one.
const BEYOND_THE_ORACLE: [&str; 4] = ["Replicated", "TTL", "now()", "today()"];

fn main() -> ExitCode {
    let trials = scenarios::BUILT_IN.iter().flat_map(|&(name, text)| {
        let trial = |kind: &str, test: fn(&Lesson) -> Result<(), Failed>| {
            Trial::test(format!("{name}::{kind}"), move || with_big_stack(|| test(&Lesson::parse(text)?)))
        };
        [trial("holds", holds), trial("agrees_with_clickhouse", agrees_with_clickhouse)]
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

/// The check also solves the challenge, and sees its wrong attempts fail.
fn holds(lesson: &Lesson) -> Result<(), Failed> {
    let mut faults: Vec<_> = scenarios::check(lesson).faults.iter().map(ToString::to_string).collect();
    let house_rules = [
        (lesson.steps.iter().any(|step| step.prediction.is_some()), "It asks for no prediction"),
        (lesson.steps.iter().any(|step| step.challenge.is_some()), "It has no challenge"),
        (!lesson.steps[0].setup.text.is_empty(), "It opens on an empty stage"),
        ((3..=6).contains(&lesson.minutes), "It does not take three to six minutes"),
    ];
    faults.extend(house_rules.iter().filter(|(is_kept, _)| !is_kept).map(|(_, fault)| fault.to_string()));
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

fn agrees_with_clickhouse(lesson: &Lesson) -> Result<(), Failed> {
    let mut oracle = Oracle::start()?;
    let (at_scale, story): (Vec<_>, Vec<_>) = lesson.steps.iter().partition(|step| step.at_scale);
    for steps in [story].into_iter().chain(at_scale.into_iter().map(|step| vec![step])) {
        oracle.reset();
        let statements: Vec<_> = steps.into_iter().flat_map(statements).collect();
        let followed = follow(&mut oracle, &statements)?;
        println!("ClickHouse followed {followed} of {} statements of {}", statements.len(), lesson.title);
    }
    Ok(())
}

/// What the step runs, with the queries behind what it says.
fn statements(step: &Step) -> Vec<&str> {
    let mut scripts = vec![step.setup.text.as_str()];
    scripts.extend(queries(&step.before));
    scripts.push(step.challenge.as_ref().map_or(&step.sql.text, |challenge| &challenge.solution.text));
    scripts.extend(queries(&step.after));
    let right_option =
        step.prediction.iter().flat_map(|prediction| Node::claims(&prediction.options[prediction.right]));
    scripts.extend(right_option.map(|claim| claim.query.as_str()));
    scripts.extend(step.challenge.iter().map(|challenge| challenge.goal.text.as_str()));
    scripts.into_iter().flat_map(sql::split).map(|piece| piece.text).collect()
}

/// A check that changes things does so on a copy, which ClickHouse cannot make.
fn queries(passage: &Passage) -> impl Iterator<Item = &str> {
    let checks = passage.checks.iter().map(|check| check.text.as_str());
    let checks = checks.filter(|check| sql::split(check).iter().all(|piece| is_query(piece.text)));
    Node::claims(&passage.prose).map(|claim| claim.query.as_str()).chain(checks)
}

fn kind(statement: &str) -> Option<StatementKind> {
    sql::parse_statement(statement, &Default::default()).ok().map(|statement| statement.kind)
}

fn is_query(statement: &str) -> bool {
    matches!(kind(statement), Some(StatementKind::Query(_)))
}

fn is_mutating(world: &World) -> bool {
    let unfinished = "SELECT count() FROM system.mutations WHERE NOT is_done";
    Model { world: world.clone() }.execute(unfinished).is_ok_and(|count| count != b"0\n")
}

/// How many statements ClickHouse could follow. It finishes each mutation at once and does no other background work,
/// so it keeps up for as long as the lesson only waits for mutations to finish.
fn follow(oracle: &mut Oracle, statements: &[&str]) -> Result<usize, Failed> {
    let mut model = Model::new(Profile::Server);
    for (followed, &statement) in statements.iter().enumerate() {
        let (was_mutating, events) = (is_mutating(&model.world), model.world.journal().len());
        let was_deaf = model.world.connection().loses_ack;
        let ours = model.execute(statement);
        let mentions = |words: &[&str]| words.iter().any(|word| statement.contains(word));
        if matches!(kind(statement), Some(StatementKind::Sim(_))) {
            let only_mutates =
                model.world.journal().skip(events).all(|event| matches!(event.change, Change::Mutated { .. }));
            if only_mutates && !statement.contains("REPLICA") {
                continue;
            }
            return Ok(followed);
        }
        if is_query(statement) && (was_mutating || mentions(&NOT_COMPARED)) {
            continue;
        }
        let mut later = model.clone();
        let is_stuck =
            is_mutating(&later.world) && later.execute("SIM WAIT 1 MINUTE").is_ok() && is_mutating(&later.world);
        if was_mutating || is_stuck || mentions(&BEYOND_THE_ORACLE) {
            return Ok(followed);
        }
        let theirs = oracle.execute(&with_clock_stopped(statement))?;
        let [ours, theirs] = [ours, theirs].map(|reply| shown(reply, statement));
        // That insert is stored on both, but only the model reports an error.
        let lost_ack = was_deaf && !model.world.connection().loses_ack;
        if ours != theirs && !lost_ack {
            return Err(format!("{statement}\nClickHouse: {theirs:?}\n     model: {ours:?}").into());
        }
    }
    Ok(statements.len())
}

/// Each second ClickHouse removes empty parts, and with them what it remembers of their inserts.
fn with_clock_stopped(statement: &str) -> String {
    let window = "SETTINGS non_replicated_deduplication_window";
    match kind(statement) {
        Some(StatementKind::Create(_)) if statement.contains(window) => {
            format!("{statement}, merge_tree_clear_old_parts_interval_seconds = 3600")
        }
        _ => statement.into(),
    }
}

/// Without ORDER BY, ClickHouse promises no order.
fn shown(reply: Reply, statement: &str) -> Result<Vec<String>, String> {
    let printed = reply.map_err(|failure| failure.name)?;
    let mut lines: Vec<_> = String::from_utf8_lossy(&printed).lines().map(String::from).collect();
    if !statement.contains("ORDER BY") {
        lines.sort();
    }
    Ok(lines)
}
