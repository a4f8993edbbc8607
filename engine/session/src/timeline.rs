//! The tree of everything that a session has run. Running a statement from an earlier step forks it, and the
//! future that was left stays within reach.

use cluster::{Answer, Outcome, Profile, World};
use data::Result;
use sql::Piece;
use storage::index::first_where;

use crate::checkpoints::{Checkpoints, MANY_ROWS};
use crate::{execute, report};

/// A step keeps this many rows of its answer, or fewer once they come to so many bytes.
const KEPT_ROWS: usize = 1_000;
const KEPT_BYTES: u64 = 1 << 20;

/// Over all steps, how many of the rows that FINAL hid are remembered. An older step is run again when it is visited.
const KEPT_FATES: usize = 2_000_000;

/// Steps are numbered in the order in which they were run.
pub type StepId = usize;

#[derive(Debug)]
pub struct Step {
    /// `None` for a first statement.
    pub parent: Option<StepId>,
    pub text: String,
    /// With only the first rows of a long answer.
    pub outcome: Outcome,
    pub answer_rows: usize,
    /// The clock when it had run.
    pub clock: u64,
    /// Whether its outcome lacks what FINAL did.
    pub is_abridged: bool,
    /// The continuation last visited.
    next: Option<StepId>,
}

pub struct Timeline {
    steps: Vec<Step>,
    /// The last step that `world` has been through; `None` before the first.
    current: Option<StepId>,
    first: Option<StepId>,
    world: World,
    checkpoints: Checkpoints,
}

impl Timeline {
    pub fn new(profile: Profile) -> Self {
        let world = World::new(profile);
        Timeline { steps: Vec::new(), current: None, first: None, checkpoints: Checkpoints::new(world.clone()), world }
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn current(&self) -> Option<StepId> {
        self.current
    }

    /// Of every branch, by id.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// From the first step to this one. A step's position here is the `statement` of its events.
    pub fn path_to(&self, step: Option<StepId>) -> Vec<StepId> {
        let mut path: Vec<_> = std::iter::successors(step, |&step| self.steps[step].parent).collect();
        path.reverse();
        path
    }

    /// The path to the current step, and on into the future that was last visited from it.
    pub fn branch(&self) -> Vec<StepId> {
        self.path_to(self.end())
    }

    /// The last step of the branch.
    pub fn end(&self) -> Option<StepId> {
        std::iter::successors(self.current.or(self.first), |&step| self.steps[step].next).last()
    }

    /// The steps that continue from this one: more than one where the timeline forks.
    pub fn continuations(&self, step: Option<StepId>) -> impl Iterator<Item = StepId> {
        (step.map_or(0, |step| step + 1)..self.steps.len()).filter(move |&other| self.steps[other].parent == step)
    }

    /// Runs a script up to its first unexpected error, whose span is within the script, and gives what it printed.
    pub fn run_script(&mut self, script: &str) -> (Vec<u8>, Result<()>) {
        let mut out = Vec::new();
        let result = sql::split(script).iter().try_for_each(|piece| report(piece, &self.run(piece), &mut out));
        (out, result)
    }

    /// Runs one statement after the current step. If it fails and leaves nothing behind it is no step, unless
    /// its hint says that it should fail.
    pub fn run(&mut self, piece: &Piece) -> Outcome {
        let mut world = self.world.clone();
        let outcome = execute(&mut world, piece.text);
        let has_effect =
            !outcome.events.is_empty() || world.connection().loses_ack != self.world.connection().loses_ack;
        // A statement that does not parse never reaches the world, so it could not be counted as a step.
        let was_logged = world.statements_run() > self.world.statements_run();
        if outcome.result.is_ok() || has_effect || (was_logged && !piece.expected_errors.is_empty()) {
            self.world = world;
            self.add_step(piece.text, &outcome);
        }
        outcome
    }

    fn add_step(&mut self, text: &str, outcome: &Outcome) {
        let mut outcome = outcome.clone();
        let mut answer_rows = 0;
        if let Ok(Some(Answer { rows, .. })) = &mut outcome.result {
            answer_rows = rows.block.rows;
            let is_full = |count: usize| rows.block.slice(0..count).byte_size() >= KEPT_BYTES;
            let kept = first_where(0..answer_rows.min(KEPT_ROWS), &is_full);
            // A copy, because a slice would hold on to the whole of a part's column.
            rows.block = rows.block.take(&Vec::from_iter(0..kept as u32));
        }
        let id = self.steps.len();
        self.checkpoints.offer_next_step(self.current, &self.world, &outcome);
        self.steps.push(Step {
            parent: self.current,
            text: text.into(),
            outcome,
            answer_rows,
            clock: self.world.now(),
            is_abridged: false,
            next: None,
        });
        self.follow(id);
        self.current = Some(id);
        self.abridge_all_but(id);
    }

    fn abridge_all_but(&mut self, kept: StepId) {
        let mut fates = self.steps[kept].hidden_rows();
        if fates <= MANY_ROWS {
            return;
        }
        for (_, step) in self.steps.iter_mut().enumerate().rev().filter(|(id, _)| *id != kept) {
            let own = step.hidden_rows();
            if own > MANY_ROWS && fates + own > KEPT_FATES {
                step.outcome.reads.iter_mut().for_each(|read| read.final_report = None);
                step.is_abridged = true;
            } else {
                fates += own;
            }
        }
    }

    fn follow(&mut self, step: StepId) {
        match self.steps[step].parent {
            Some(parent) => self.steps[parent].next = Some(step),
            None => self.first = Some(step),
        }
    }

    /// Makes the world as it was after that step, or with `None` before any.
    pub fn jump(&mut self, step: Option<StepId>) {
        if let Some(id) = step.filter(|&id| self.steps[id].is_abridged) {
            let mut before = self.world_after(self.steps[id].parent);
            self.steps[id].outcome.reads = execute(&mut before, &self.steps[id].text).reads;
            self.steps[id].is_abridged = false;
            self.abridge_all_but(id);
        }
        self.world = self.world_after(step);
        self.current = step;
        self.path_to(step).into_iter().for_each(|step| self.follow(step));
    }

    /// Replays from the nearest checkpoint.
    pub fn world_after(&self, step: Option<StepId>) -> World {
        if step == self.current {
            return self.world.clone();
        }
        let path = self.path_to(step);
        let (mut world, done) = self.checkpoints.latest_on(&path);
        for &step in &path[done..] {
            execute(&mut world, &self.steps[step].text);
        }
        world
    }

    /// The script that leads to that step, with a hint on each statement that failed.
    pub fn script_to(&self, step: Option<StepId>) -> String {
        self.path_to(step).into_iter().map(|step| self.steps[step].script()).collect()
    }
}

impl Step {
    fn hidden_rows(&self) -> usize {
        self.outcome.reads.iter().flat_map(|read| &read.final_report).map(|report| report.fates.0.len()).sum()
    }

    /// The statement as one entry of a script.
    pub fn script(&self) -> String {
        let hint = self
            .outcome
            .result
            .as_ref()
            .err()
            .map_or_else(String::new, |error| format!(" -- {{ serverError {} }}", error.code.name));
        // The semicolon must not end up in a trailing comment.
        let last_line = self.text.lines().last().unwrap_or_default();
        let needs_own_line = last_line.contains("--") || last_line.contains('#');
        format!("{}{};{hint}\n", self.text, if needs_own_line { "\n" } else { "" })
    }
}
