//! What the user is looking at.

messages! {
    #[derive(Default)]
    pub struct Focus {
        pub pick: Option<Pick>,
        pub lens: Lens,
        pub predicate: String,
        pub selection: Option<Selection>,
        /// The parts ticked for a merge.
        pub chosen: Vec<PartRef>,
        /// The column and the replica that a lesson is talking about.
        pub column: Option<String>,
        pub replica: Option<u8>,
    }

    /// The stage shows the picked table until a later statement concerns another.
    pub struct Pick {
        /// As SQL names it.
        pub table: String,
        /// The timeline's count when it was picked.
        pub steps_run: usize,
    }

    #[derive(Copy, Default)]
    pub enum Lens {
        #[default]
        Rows,
        Index,
        Files,
        Tree,
        Queue,
    }

    pub struct PartRef {
        /// From 1.
        pub replica: u8,
        pub name: String,
    }

    pub struct Selection {
        pub part: PartRef,
        pub item: Item,
    }

    pub enum Item {
        Part,
        Granule(usize),
        /// By its origin.
        Row(u32),
        File(String),
        /// About the whole table, so the part's name is empty.
        Topic(crate::Topic),
    }
}
