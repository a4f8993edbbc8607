//! The report, section by section. Values are SQL literals.

plain! {
    pub struct Report {
        pub hits: Hits,
        /// `None` for a bare predicate, as are the cost and the better plan.
        pub outcome: Option<Outcome>,
        /// `None` without a rollback.
        pub search: Option<Search>,
        pub cost: Option<Cost>,
        /// Only with a listing of the production table's parts.
        pub estimate: Option<crate::Estimate>,
        /// Hazards first, then advice.
        pub findings: Vec<Finding>,
        /// Empty where the patch has no UPDATE or DELETE to improve on.
        pub better_plan: Vec<Step>,
    }

    /// Which rows the patch hits, against those it is meant to.
    pub struct Hits {
        /// `database.table`
        pub table: String,
        /// The table had no rows, so these were made up from the schema and the plan.
        pub generated: bool,
        pub has_intent: bool,
        pub counts: Counts,
        /// The first 200.
        pub partitions: Vec<(String, Counts)>,
        pub partition_count: usize,
        /// The columns of `rows`: the sorting key's and those that the plan mentions.
        pub columns: Vec<String>,
        pub conditions: Vec<Condition>,
        /// Up to 25 of each class.
        pub rows: Vec<Row>,
    }

    /// Without an intent, every matched row counts as intended.
    #[derive(Copy)]
    pub struct Counts {
        pub total: usize,
        pub matched: usize,
        pub outside_intent: usize,
        pub missed: usize,
    }

    /// A predicate or a part of one. They come parents first.
    pub struct Condition {
        /// The patch or the intent.
        pub input: crate::Input,
        pub text: String,
        /// How many ANDs, ORs and NOTs it is inside.
        pub depth: usize,
        pub true_rows: usize,
        pub null_rows: usize,
    }

    #[derive(Copy, Eq)]
    pub enum Class {
        Intended,
        Mistaken,
        Missed,
        #[default]
        Untouched,
    }

    pub struct Row {
        pub class: Class,
        pub partition: String,
        pub values: Vec<String>,
        /// For each condition; `None` is NULL.
        pub truths: Vec<Option<bool>>,
    }

    /// What running the plan did to the rows.
    pub struct Outcome {
        pub updated_rows: usize,
        pub deleted_rows: usize,
        pub inserted_rows: usize,
        /// A second run changes nothing more.
        pub is_idempotent: bool,
        pub rollback: Option<Restoration>,
    }

    /// The table after patch and rollback, against the table before.
    pub struct Restoration {
        /// Changed by the patch, and as they were in the end.
        pub restored_rows: usize,
        /// Changed, deleted or added by the patch, and not as they were in the end.
        pub not_restored_rows: usize,
        /// Left alone by the patch, and changed, deleted or added by the rollback.
        pub collateral_rows: usize,
        pub is_idempotent: bool,
        pub not_restored: Histories,
        pub collateral: Histories,
        /// A row that arrives between the two, and that the rollback then changes, if one was found.
        pub late_row: Histories,
    }

    pub struct Histories {
        pub columns: Vec<String>,
        pub rows: Vec<History>,
    }

    /// One row before the patch, between patch and rollback, and after; `None` where it does not exist.
    pub struct History {
        pub before: Option<Vec<String>>,
        pub between: Option<Vec<String>>,
        pub after: Option<Vec<String>>,
    }

    pub struct Search {
        pub counterexample: Option<Counterexample>,
        /// One sentence on what was tried.
        pub searched: String,
    }

    /// A row that satisfies the assumptions, and that patch and rollback do not leave as it was.
    pub struct Counterexample {
        pub insert: String,
        /// One sentence on what goes wrong.
        pub reason: String,
        pub history: Histories,
    }

    /// What the patch's mutations did to the modelled parts. Bytes are estimates.
    pub struct Cost {
        pub total: Work,
        pub disks: Vec<(String, Work)>,
        pub columns_rewritten: Vec<String>,
        pub indexes_rebuilt: Vec<String>,
        pub projections_rebuilt: Vec<String>,
    }

    /// A part counts once for each mutation, under the most that happened to it.
    #[derive(Copy)]
    pub struct Work {
        /// Outside IN PARTITION: linked under a new name, unread.
        pub parts_renamed: usize,
        /// The predicate was tried and hit nothing.
        pub parts_read: usize,
        pub parts_rewritten: usize,
        pub files_rewritten: usize,
        pub files_linked: usize,
        pub bytes_rewritten: u64,
        pub bytes_linked: u64,
    }

    pub struct Finding {
        /// Stable, for scripts: `key-column`, `no-in-partition` and so on.
        pub kind: String,
        /// Otherwise it is advice.
        pub is_hazard: bool,
        pub title: String,
        pub reason: String,
        /// The slug of the lesson that shows it.
        pub lesson: String,
        /// The input, and start and end in it, in bytes.
        pub place: Option<(crate::Input, usize, usize)>,
    }

    /// One step of the better plan.
    pub struct Step {
        pub title: String,
        pub note: String,
        /// Statements, each ending in a semicolon and a new line.
        pub sql: String,
    }
}

impl Report {
    pub fn has_hazard(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_hazard)
    }
}
