//! Explanations, the questions that lead to them, and every answer that a query could give.

use crate::{Action, Selection, StepLink, Tag};

messages! {
    pub struct Why {
        pub subject: String,
        /// The answer in one sentence.
        pub lead: String,
        pub details: Vec<String>,
        pub evidence: Vec<Evidence>,
        pub actions: Vec<Action>,
    }

    pub struct Evidence {
        pub title: String,
        pub facts: Vec<Fact>,
    }

    pub struct Fact {
        pub label: Tag,
        pub text: String,
        /// The step that caused it, and that step's place on the timeline.
        pub step: Option<(StepLink, usize)>,
        /// The row that it is about.
        pub row: Option<Selection>,
    }

    /// A button that asks about something that is not on the stage to be selected.
    pub struct Prompt {
        pub label: String,
        pub selection: Selection,
    }

    pub enum Topic {
        Final,
        Duplicates,
        DroppedInsert,
        LostRows,
        Replicas,
        /// By the view's name in SQL.
        Drift(String),
    }

    /// The result of `SIM ANSWERS`.
    pub struct Answers {
        /// Every schedule starts from it.
        pub step: usize,
        pub total: usize,
        /// Whether the search was exhaustive.
        pub search: Tag,
        /// The first of `total`.
        pub possible: Vec<Possible>,
    }

    pub struct Possible {
        /// The first of `total_rows`.
        pub rows: Vec<Vec<String>>,
        pub total_rows: usize,
        /// Whether the server gets there by itself.
        pub unaided: Tag,
        pub schedule: Vec<String>,
        /// The schedule and then the query.
        pub script: String,
        /// Whether the present step is the end of that script.
        pub replayed: bool,
    }
}
