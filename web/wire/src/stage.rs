//! One table, seen through one lens.

use crate::{Action, ColumnHead, Lens, Problem, Tag, Tone};

messages! {
    pub struct Stage {
        pub table: String,
        pub lens: Lens,
        pub engine: String,
        /// `ORDER BY` and the like, each with its expression.
        pub clauses: Vec<(String, String)>,
        /// The columns that rows are drawn with.
        pub columns: Vec<ColumnHead>,
        /// How many more the table has.
        pub hidden_columns: usize,
        /// One for a table that is not replicated.
        pub replicas: Vec<Replica>,
        pub probe: Option<Result<String, Problem>>,
        /// A predicate to suggest while the box is empty.
        pub sample_predicate: String,
        /// The granules that each layer of pruning kept, for the predicate or the last query.
        pub funnel: Vec<Layer>,
        /// The tones in use, and what they mean in this lens.
        pub legend: Vec<Tag>,
        /// The merge of the chosen parts, or why they cannot merge.
        pub merge: Option<Result<Action, String>>,
    }

    pub struct Layer {
        pub name: String,
        pub condition: String,
        pub granules: usize,
    }

    pub struct Replica {
        pub number: u8,
        pub connected: bool,
        /// Paused, say.
        pub tags: Vec<Tag>,
        pub actions: Vec<Action>,
        pub scene: Scene,
        /// Parts that other replicas have and this one has yet to fetch.
        pub coming: Vec<Entry>,
    }

    pub enum Scene {
        Partitions { shown: Vec<Partition>, omitted: usize },
        Lists(Vec<List>),
    }

    pub struct Partition {
        pub id: String,
        pub summary: String,
        pub actions: Vec<Action>,
        /// Every part, once there are too many for cards.
        pub bars: Vec<Bar>,
        pub cards: Vec<Card>,
        pub tree: Option<Tree>,
    }

    /// A part, or a run of neighbours named by the first.
    pub struct Bar {
        pub part: String,
        pub label: String,
        /// From 0 to 1.
        pub height: f32,
        pub tone: Tone,
    }

    pub struct Card {
        pub name: String,
        pub summary: String,
        pub active: bool,
        /// Whether the current step wrote it.
        pub fresh: bool,
        pub tags: Vec<Tag>,
        pub actions: Vec<Action>,
        /// Every granule, once there are too many to list.
        pub strip: Vec<Segment>,
        pub granules: Vec<Granule>,
        pub files: Vec<File>,
        /// What had no room.
        pub footnote: Option<String>,
    }

    /// A granule, or a run of them that starts at `granule`.
    pub struct Segment {
        pub granule: usize,
        pub tone: Tone,
    }

    pub struct Granule {
        pub number: usize,
        pub verdict: Option<Tag>,
        /// The primary key at its mark, in the Index lens.
        pub mark: Option<String>,
        pub rows: Vec<Row>,
    }

    pub struct Row {
        pub origin: u32,
        pub cells: Vec<Cell>,
        /// Why it is struck out or masked.
        pub fate: Option<Tag>,
        pub hit: bool,
        /// Whether it replaces the selected row.
        pub winner: bool,
    }

    pub struct Cell {
        pub text: String,
        /// Its value before the mutation or merge that wrote the part.
        pub old: Option<String>,
    }

    pub struct File {
        pub name: String,
        pub size: String,
        /// Of the largest file listed, from 0 to 1.
        pub share: f32,
        pub links: usize,
        pub tone: Tone,
    }

    /// The ancestry of a partition's parts, laid out on a grid.
    pub struct Tree {
        pub columns: usize,
        pub rows: usize,
        pub nodes: Vec<Node>,
    }

    pub struct Node {
        pub name: String,
        pub summary: String,
        pub active: bool,
        /// In columns; fractional where it sits between its sources.
        pub x: f32,
        pub row: usize,
        /// The node that was made from it.
        pub parent: Option<usize>,
        /// Whether a mutation made it.
        pub mutated: bool,
    }

    pub struct List {
        pub title: String,
        /// Shown in place of entries, or after them if some had no room.
        pub note: Option<String>,
        pub entries: Vec<Entry>,
        pub actions: Vec<Action>,
    }

    pub struct Entry {
        pub state: Tag,
        pub title: String,
        pub detail: String,
        pub actions: Vec<Action>,
    }
}
