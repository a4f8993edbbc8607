//! Lessons, as the page asks for them and shows them.

use crate::{ColumnHead, Focus, Output, Problem};

messages! {
    pub enum LearnRequest {
        Contents,
        /// Reads a lesson file, in place of any earlier one of its name.
        Add(LessonFile),
        Remove(String),
        /// Sets the sandbox's session aside, and brings the lesson's own to this moment.
        Play(Moment),
        /// Brings the sandbox's session back.
        Leave,
    }

    pub enum LearnReply {
        Contents(Contents),
        /// Why a lesson cannot be read.
        Refused(String),
        Slide(Box<Slide>),
    }

    pub struct LessonFile {
        pub name: String,
        pub text: String,
    }

    /// Links hold this and [`LessonFile`], so a change to either takes a new format version (docs/hosting.md).
    #[derive(Default)]
    pub struct Moment {
        pub lesson: String,
        /// From 0.
        pub step: usize,
        /// Whether the step's SQL has run.
        pub ran: bool,
        /// Run in place of the lesson's SQL.
        pub edits: Edits,
    }

    /// The learner's own SQL, by step, the latest last.
    #[derive(Default)]
    pub struct Edits(pub Vec<(usize, String)>);

    #[derive(Default)]
    pub struct Contents {
        /// In the order in which they are taken.
        pub lessons: Vec<LessonSummary>,
        pub glossary: Vec<Term>,
    }

    pub struct LessonSummary {
        pub name: String,
        pub title: String,
        pub summary: String,
        pub track: String,
        pub minutes: u32,
        /// Their titles.
        pub steps: Vec<String>,
    }

    pub struct Term {
        pub name: String,
        pub anchor: String,
        pub meaning: Vec<Prose>,
    }

    /// One step of a lesson, before or after it has run.
    pub struct Slide {
        pub moment: Moment,
        pub title: String,
        pub setup: String,
        pub before: Vec<Prose>,
        pub question: Option<Question>,
        /// As the lesson has it.
        pub sql: String,
        pub at_scale: bool,
        pub outputs: Vec<Output>,
        /// Why this step's SQL stopped.
        pub problem: Option<Problem>,
        /// Why the lesson could not get as far as this step's SQL.
        pub obstacle: Option<String>,
        /// Empty until the step has run, or the challenge is solved.
        pub after: Vec<Prose>,
        /// For a speaker.
        pub notes: Vec<Prose>,
        pub challenge: Option<Challenge>,
        pub focus: Focus,
        /// The timeline's `position` and `steps_run` at this moment.
        pub place: (usize, usize),
    }

    pub struct Question {
        pub text: Vec<Prose>,
        pub options: Vec<Vec<Prose>>,
        /// Once the step has run, and if an edit has not changed the outcome.
        pub right: Option<usize>,
    }

    pub struct Challenge {
        pub hint: Vec<Prose>,
        pub solution: String,
        /// Empty before an attempt.
        pub goals: Vec<Goal>,
        pub solved: bool,
    }

    pub struct Goal {
        pub label: String,
        pub met: bool,
        pub columns: Vec<ColumnHead>,
        /// The first rows that the attempt lacks, and the first that it should not have.
        pub missing: Vec<Vec<String>>,
        pub extra: Vec<Vec<String>>,
        pub omitted: usize,
        pub error: Option<String>,
    }

    /// A lesson's text. It is never HTML.
    pub enum Prose {
        Text(String),
        /// The tag is from the lesson reader's closed list.
        Element(String, Vec<Prose>),
        Link(String, Vec<Prose>),
        Term(String, Vec<Prose>),
        Pointer(Box<Focus>, Vec<Prose>),
        /// The engine's value, where it is not the one that was written.
        Changed { written: String, value: String },
        Sql(String),
    }
}

impl Edits {
    pub fn at(&self, step: usize) -> Option<&str> {
        self.0.iter().find(|(edited, _)| *edited == step).map(|(_, text)| text.as_str())
    }

    pub fn set(&mut self, step: usize, text: Option<&str>) {
        self.0.retain(|(edited, _)| *edited != step);
        self.0.extend(text.map(|text| (step, text.into())));
    }
}
