//! Review mode's messages. Places in a text are in UTF-16 units here, as the browser counts.

use std::rc::Rc;

use report::{Hits, Placeholder, Problem, Report};

messages! {
    pub struct Question {
        /// Names the [`Sources`], which are sent only to a worker that does not have them.
        pub edition: usize,
        pub sources: Option<Sources>,
        pub request: report::Request,
        /// Otherwise only the hits are wanted.
        pub is_thorough: bool,
    }

    /// The long texts, which seldom change.
    #[derive(Default)]
    pub struct Sources {
        /// If it is blank, the session's tables are reviewed.
        pub setup: Rc<str>,
        pub rows: Rc<str>,
        pub parts: Rc<str>,
        pub parts_columns: Rc<str>,
    }

    #[derive(Default)]
    pub struct Answer {
        pub placeholders: Vec<Placeholder>,
        pub problems: Vec<Problem>,
        /// How the pasted rows were read.
        pub row_notes: Vec<String>,
        /// On `system.parts` and `system.parts_columns`.
        pub queries: Option<[String; 2]>,
        pub hits: Option<Rc<Hits>>,
        pub thorough: Option<Rc<Thorough>>,
    }

    pub struct Thorough {
        pub report: Report,
        pub markdown: Rc<str>,
    }
}
