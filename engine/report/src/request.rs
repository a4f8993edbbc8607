//! What the reviewer typed, and what is wrong with it.

plain! {
    /// Everything but the setup, which is prepared once. A blank text is an input left out.
    pub struct Request {
        /// A bare predicate, or any number of statements.
        pub patch: String,
        pub rollback: String,
        /// A predicate: the rows that the patch is meant to hit.
        pub intent: String,
        /// A predicate that every existing row is taken to satisfy.
        pub assume: String,
        /// The table under review, where the patch does not settle it.
        pub table: String,
        /// Each [`Placeholder`]'s name and value.
        pub values: Vec<(String, String)>,
    }

    pub struct Placeholder {
        /// `day` for `{day}` and `{day:Date}`; `patch 2` for the patch's second `?`.
        pub name: String,
        /// The declared type, or empty.
        pub type_name: String,
        /// The text just before it, such as `settled_at >=`.
        pub after: String,
    }

    #[derive(Copy, Eq)]
    pub enum Input {
        #[default]
        Setup,
        Rows,
        Patch,
        Rollback,
        Intent,
        Assume,
        /// The output of the query on `system.parts`.
        Parts,
        PartsColumns,
    }

    pub struct Problem {
        pub input: Input,
        /// ClickHouse's name for the error, or NOT_MODELLED.
        pub name: String,
        pub message: String,
        /// Start and end in the input as typed, in bytes.
        pub span: Option<(usize, usize)>,
    }
}

impl Request {
    /// The setup and the rows are not part of a request.
    pub fn text(&self, input: Input) -> &str {
        match input {
            Input::Setup | Input::Rows | Input::Parts | Input::PartsColumns => "",
            Input::Patch => &self.patch,
            Input::Rollback => &self.rollback,
            Input::Intent => &self.intent,
            Input::Assume => &self.assume,
        }
    }
}

impl Input {
    pub fn name(self) -> &'static str {
        match self {
            Input::Setup => "setup",
            Input::Rows => "rows",
            Input::Patch => "patch",
            Input::Rollback => "rollback",
            Input::Intent => "intent",
            Input::Assume => "assume",
            Input::Parts => "parts",
            Input::PartsColumns => "parts-columns",
        }
    }
}
