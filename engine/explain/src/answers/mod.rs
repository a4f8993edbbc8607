//! `SIM ANSWERS`: every answer that a query could give as background work proceeds.
//!
//! The search is breadth-first over states, not over orders of work, so each answer comes with a shortest
//! schedule. Each replica is searched in turn, and the others move only if that could change what it sees.

mod scope;
mod states;

use std::collections::VecDeque;

use cluster::{Action, Initiator, Outcome, ReplicaId, Work, World};
use data::text::write_block;
use data::{Arrange, Block, Column, DataType, Field, Result};
use query::Executor;
use scope::Scope;
use sql::Settings;
use sql::ast::{Query, Sim, Statement, StatementKind};
use states::States;

/// Twelve parts of one partition have 2,048 states.
const MOST_STATES: usize = 5_000;
/// Rows merged, mutated or read in the whole search.
const MOST_ROWS: usize = 30_000_000;
/// How much of its own work the server is watched doing.
const MOST_UNAIDED_STEPS: usize = 200;

#[derive(Clone, Debug)]
pub struct Answers {
    /// The present answer first.
    pub possible: Vec<Possible>,
    pub states: usize,
    /// False if a limit cut the search off, so that there may be other answers.
    pub is_exhaustive: bool,
}

#[derive(Clone, Debug)]
pub struct Possible {
    /// As TSV, or the name of the error that the query would end in.
    pub text: String,
    /// Statements after which the query gives this answer.
    pub schedule: Vec<String>,
    pub unaided: Unaided,
    /// What tells it from other answers: without ORDER BY, the order of rows does not.
    identity: String,
}

/// Whether the server would get there with no one forcing a merge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unaided {
    Now,
    /// In passing or for good, as mutations and fetches finish in some order.
    InAnyOrder,
    After {
        seconds: u64,
    },
    Never,
    /// The server still had work to do when the watch ended.
    Unknown,
}

pub fn answers(world: &World, query: &Query, settings: &Settings) -> Result<Answers> {
    let here = world.connection().replica;
    let mut search = Search {
        query,
        settings,
        rows_left: MOST_ROWS,

        answers: Answers { possible: Vec::new(), states: 0, is_exhaustive: true },
    };
    let (_, read) = search.ask(world, here)?;
    let scope = Scope::new(world, query, read);
    let mut states = States::new(world, &scope);
    for replica in scope.replicas(here) {
        search.explore(world, replica, &scope, &mut states)?;
    }
    search.watch_server(world, &scope)?;
    Ok(search.answers)
}

struct Search<'a> {
    query: &'a Query,
    settings: &'a Settings,
    rows_left: usize,

    answers: Answers,
}

/// How a state was first reached: from which, by what.
type Trail = Vec<(Option<usize>, Action)>;

impl Search<'_> {
    fn explore(&mut self, start: &World, replica: ReplicaId, scope: &Scope, states: &mut States) -> Result<()> {
        let first = states.of(start, replica);
        if !states.visit(start, replica, &first) {
            return Ok(());
        }
        let (mut trail, mut frontier) = (Trail::new(), VecDeque::from([(start.clone(), first, None)]));
        self.note(start, replica, || schedule(start, replica, &trail, None))?;
        while let Some((world, state, reached_by)) = frontier.pop_front() {
            for action in scope.actions(&world, replica) {
                if states.predict(&world, &state, &action).is_some_and(|next| states.has_visited(start, replica, &next))
                {
                    continue;
                }
                if self.answers.states >= MOST_STATES || !self.spend(rows_touched(&world, &action)) {
                    self.answers.is_exhaustive = false;
                    return Ok(());
                }
                let next_world = performed(&world, &action)?;
                let next = states.of(&next_world, replica);
                states.learn(&world, &next_world, &action);
                if states.visit(start, replica, &next) {
                    trail.push((reached_by, action));
                    let last = Some(trail.len() - 1);
                    self.note(&next_world, replica, || schedule(start, replica, &trail, last))?;
                    frontier.push_back((next_world, next, last));
                }
            }
        }
        Ok(())
    }

    fn spend(&mut self, rows: usize) -> bool {
        let is_affordable = rows <= self.rows_left;
        self.rows_left = self.rows_left.saturating_sub(rows);
        is_affordable
    }

    fn note(
        &mut self,
        world: &World,
        replica: ReplicaId,
        schedule: impl FnOnce() -> (Vec<String>, Unaided),
    ) -> Result<()> {
        self.answers.states += 1;
        let (text, identity) = self.answer_in(world, replica)?;
        if self.answers.possible.iter().all(|possible| possible.identity != identity) {
            let (schedule, unaided) = schedule();
            self.answers.possible.push(Possible { text, schedule, unaided, identity });
        }
        Ok(())
    }

    fn ask(&mut self, world: &World, replica: ReplicaId) -> Result<(String, Vec<cluster::TableId>)> {
        let context = expr::Context { settings: self.settings.clone(), ..world.context(replica) };
        let catalog = world.snapshot(replica).with_settings(self.settings);
        let executor = Executor::new(&catalog, &context);
        let (rows, mut text) = (executor.select(self.query)?, Vec::new());
        write_block(&mut text, "TabSeparated", &rows.block, rows.totals.as_ref())?;
        text.pop();
        let reads = executor.reads.take();
        self.spend(rows.block.rows + reads.iter().map(|read| read.plan.rows_read).sum::<usize>());
        Ok((String::from_utf8_lossy(&text).into(), reads.into_iter().map(|read| read.table).collect()))
    }

    /// The answer and its identity.
    fn answer_in(&mut self, world: &World, replica: ReplicaId) -> Result<(String, String)> {
        let text = match self.ask(world, replica) {
            Ok((text, _)) => text,
            Err(error) if error.is_not_modelled() => return Err(error),
            Err(error) => format!("error: {}", error.code.name),
        };
        let mut lines: Vec<_> = text.split('\n').collect();
        if !matches!(self.query, Query::Select(select) if !select.order_by.is_empty()) {
            lines.arrange();
        }
        let identity = lines.join("\n");
        Ok((text, identity))
    }

    /// Lets the server run, to see which of the answers that need a merge its selector brings about.
    fn watch_server(&mut self, start: &World, scope: &Scope) -> Result<()> {
        let (mut world, mut steps) = (start.clone(), 0);
        self.rows_left = MOST_ROWS;
        while self.answers.possible.iter().any(|possible| possible.unaided == Unaided::Unknown) {
            let Some((_, actions)) = world.next_work() else { break };
            steps += 1;
            if steps > MOST_UNAIDED_STEPS || !self.spend(rows_touched(&world, &actions[0])) {
                return Ok(());
            }
            let outcome = step(&mut world);
            if outcome.result.is_err() {
                break;
            }
            if outcome.events.iter().any(|event| scope.includes(&event.table)) {
                let (_, identity) = self.answer_in(&world, actions[0].replica)?;
                self.settle(
                    |possible| possible.identity == identity,
                    Unaided::After { seconds: world.now() - start.now() },
                );
            }
        }
        self.settle(|_| true, Unaided::Never);
        Ok(())
    }

    fn settle(&mut self, applies: impl Fn(&Possible) -> bool, unaided: Unaided) {
        let open = self.answers.possible.iter_mut().filter(|possible| possible.unaided == Unaided::Unknown);
        open.filter(|possible| applies(possible)).for_each(|possible| possible.unaided = unaided);
    }
}

/// A merge that has only started changes no answer, so it is finished in the same move.
fn performed(world: &World, action: &Action) -> Result<World> {
    let mut world = world.clone();
    world.perform(action, Initiator::Hand)?;
    if let Some(finish) = action.finish() {
        world.perform(&finish, Initiator::Hand)?;
    }
    Ok(world)
}

/// Lets the server do its next piece of work.
pub(crate) fn step(world: &mut World) -> Outcome {
    world.execute(&Statement { kind: StatementKind::Sim(Sim::Step), settings: Vec::new(), format: None }, "SIM STEP")
}

pub(crate) fn rows_touched(world: &World, action: &Action) -> usize {
    let Some(table) = world.table(&action.table).ok().and_then(|table| table.merge_tree()) else { return 0 };
    let replica = table.replica(action.replica);
    let parts = match &action.work {
        Work::StartMerge(parts) => parts,
        Work::Execute(name) => replica.entry_for(name).map_or(&[][..], |entry| entry.task.sources()),
        Work::Mutate(part) | Work::Expire(part) => std::slice::from_ref(part),
        _ => &[],
    };
    parts.iter().filter_map(|name| replica.find(name)).map(|part| part.rows()).sum()
}

fn schedule(start: &World, replica: ReplicaId, trail: &Trail, last: Option<usize>) -> (Vec<String>, Unaided) {
    let mut actions: Vec<_> = std::iter::successors(last, |&step| trail[step].0).map(|step| &trail[step].1).collect();
    actions.reverse();
    let unaided = match actions.iter().any(|action| matches!(action.work, Work::StartMerge(_))) {
        true => Unaided::Unknown,
        false if actions.is_empty() => Unaided::Now,
        false => Unaided::InAnyOrder,
    };
    let connect = (replica != start.connection().replica).then(|| Sim::UseReplica(replica.number()).to_string());
    (actions.into_iter().map(Action::whole_statement).chain(connect).collect(), unaided)
}

impl Answers {
    /// The result of `SIM ANSWERS`.
    pub fn to_block(&self) -> Block {
        let search = format!("{}, {} states", if self.is_exhaustive { "exhaustive" } else { "cut off" }, self.states);
        type Cell<'a> = &'a dyn Fn(&Possible) -> String;
        let columns: [(&str, Cell); 4] = [
            ("answer", &|possible| possible.text.clone()),
            ("unaided", &|possible| match possible.unaided {
                Unaided::Now => "now".into(),
                Unaided::InAnyOrder => "as work finishes".into(),
                Unaided::After { seconds } => format!("after {seconds} s"),
                Unaided::Never => "never".into(),
                Unaided::Unknown => "unknown".into(),
            }),
            ("schedule", &|possible| possible.schedule.join("; ")),
            ("search", &|_| search.clone()),
        ];
        let mut block = Block::of_rows(self.possible.len());
        for (name, text) in columns {
            block.push(Field::new(name, DataType::String), Column::Strings(self.possible.iter().map(text).collect()));
        }
        block
    }
}
