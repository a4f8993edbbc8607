//! One frame of the page, and the small pieces that all its regions share.

use std::rc::Rc;

use crate::{Answers, Prompt, Stage, Why};

messages! {
    pub struct View {
        pub tables: Rc<Vec<TableSummary>>,
        /// `None` while there is no MergeTree table.
        pub stage: Option<Rc<Stage>>,
        pub why: Option<Rc<Why>>,
        /// About the table on the stage.
        pub prompts: Rc<Vec<Prompt>>,
        /// What the current step gave.
        pub output: Option<Rc<Output>>,
        pub timeline: Rc<Timeline>,
    }

    pub struct TableSummary {
        /// As SQL names it.
        pub name: String,
        pub columns: Vec<String>,
        /// Whether it has parts to put on the stage.
        pub drawable: bool,
    }

    /// Each has one colour and one symbol everywhere.
    #[derive(Copy)]
    pub enum Tone {
        Plain,
        Read,
        Skipped,
        Hit,
        Replaced,
        Masked,
        Rewritten,
        Linked,
        Pending,
        Mistake,
    }

    pub struct Tag {
        pub tone: Tone,
        pub text: String,
    }

    /// A button.
    pub struct Action {
        pub label: String,
        pub statement: String,
    }

    pub struct StepLink {
        pub id: usize,
        pub label: String,
    }

    pub struct Output {
        pub statement: String,
        /// What it changed, a sentence each.
        pub effects: Vec<Tag>,
        pub grid: Option<Grid>,
        pub cost: Option<Cost>,
        /// In place of the grid, for `SIM ANSWERS` and for a replay of one of its schedules.
        pub answers: Option<Answers>,
        pub prompts: Vec<Prompt>,
        pub actions: Vec<Action>,
    }

    pub struct Grid {
        /// The first of `total_columns`.
        pub columns: Vec<ColumnHead>,
        pub total_columns: usize,
        /// The first of `total_rows`.
        pub rows: Vec<Vec<String>>,
        pub total_rows: usize,
    }

    pub struct ColumnHead {
        pub name: String,
        pub ty: String,
        pub numeric: bool,
        /// Whether the sorting key uses it.
        pub key: bool,
    }

    pub struct Cost {
        pub rows_read: usize,
        pub granules_read: usize,
        pub granules: usize,
        /// By FINAL, if the query has it.
        pub rows_compared: Option<usize>,
    }

    pub struct Timeline {
        /// The current branch, thinned out evenly if it is long.
        pub ticks: Vec<Tick>,
        pub length: usize,
        /// How many of its steps have been taken.
        pub position: usize,
        /// On all branches together.
        pub steps_run: usize,
        /// The futures that were left behind.
        pub branches: Vec<StepLink>,
        /// Seconds on the virtual clock since the session began.
        pub elapsed: u64,
        pub actions: Vec<Action>,
    }

    pub struct Tick {
        pub position: usize,
        pub kind: TickKind,
        pub label: String,
        /// Whether another branch leaves just before this step.
        pub forks: bool,
    }

    #[derive(Copy)]
    pub enum TickKind {
        Query,
        Change,
        Background,
        Failure,
    }
}

impl Tag {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }
}

impl Action {
    pub fn new(label: impl Into<String>, statement: impl Into<String>) -> Self {
        Self { label: label.into(), statement: statement.into() }
    }
}
