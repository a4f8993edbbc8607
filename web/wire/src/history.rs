//! A session as it is saved and shared, and what the worker says of it along the way.

use crate::Reply;

messages! {
    /// Saved sessions and links hold this, so a change to it takes a new format version (docs/hosting.md).
    #[derive(Default)]
    pub struct History {
        /// Of every branch, in the order in which they were run.
        pub steps: Vec<Statement>,
        /// The step that the session stands after, and the last step of its branch.
        pub current: Option<usize>,
        pub end: Option<usize>,
    }

    pub struct Statement {
        /// The step that it continues from.
        pub after: Option<usize>,
        pub sql: String,
        /// The name of the error that it met.
        pub error: Option<String>,
    }

    /// What the worker posts: any number with progress, and then one with the reply.
    pub struct Message {
        /// How many steps of the sandbox's history stay, and what follows them.
        pub growth: Option<(usize, History)>,
        pub progress: Option<Progress>,
        pub reply: Option<Reply>,
    }

    #[derive(Default)]
    pub struct Progress {
        /// How many of `total` statements have run.
        pub done: usize,
        pub total: usize,
        /// The start of the one that is running, and the rows that it has read.
        pub statement: String,
        pub rows: usize,
    }
}
