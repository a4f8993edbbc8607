//! The messages between the page and the worker. They hold what is on screen and nothing else, so their size does not
//! grow with the data. In any sentence, `backquotes` mark code.

/// Derives what every message needs.
macro_rules! messages {
    ($($item:item)*) => { $(#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)] $item)* };
}

mod focus;
mod history;
mod learn;
pub mod review;
mod stage;
mod view;
mod why;

pub use focus::*;
pub use history::*;
pub use learn::*;
pub use stage::*;
pub use view::*;
pub use why::*;
pub use words;

messages! {
    /// The worker answers each with one [`Reply`], in order.
    pub enum Request {
        /// Runs statements until one fails. Their output may be vast, so it is written only if `prints`.
        Run { script: String, prints: bool },
        /// Runs the first statements of a script, as far as a worker that is gone had got with it.
        Rerun { script: String, statements: usize },
        /// Moves along the current branch of the timeline; 0 is before the first step.
        Seek(usize),
        /// Moves to a step of any branch, by its id.
        Jump(usize),
        /// Replaces the sandbox's session.
        Restore(History),
        History,
        /// The session so far. The script that it opened with is left out, unless it is used.
        Export { as_lesson: bool, opening: String },
        /// Parses a script without running it.
        Check(String),
        Draw(Focus),
        FunctionNames,
        Learn(LearnRequest),
        Review(Box<review::Question>),
        /// The parts of the worked example's production table.
        ExampleListing,
    }

    pub enum Reply {
        /// The script's TabSeparated output.
        Ran(String),
        Failed(Problem),
        Done,
        History(History),
        Exported(String),
        Drawn(Box<View>),
        Names(Vec<String>),
        Learn(LearnReply),
        Reviewed(Box<review::Answer>),
        /// Ask again, with the sources.
        NeedsSources,
        Listing([String; 2]),
    }

    pub struct Problem {
        /// ClickHouse's name for the error, or NOT_MODELLED.
        pub name: String,
        pub message: String,
        /// As the command prints it.
        pub printed: String,
        /// Start and end in the text that was sent, in UTF-16 units as the browser counts.
        pub place: Option<(usize, usize)>,
    }
}
