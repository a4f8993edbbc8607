//! What the user is looking at.

messages! {
    #[derive(Default)]
    pub struct Focus {
        /// As SQL names it. `None` follows the table that the timeline last touched.
        pub table: Option<String>,
        pub lens: Lens,
        pub predicate: String,
        pub selection: Option<Selection>,
        /// The parts ticked for a merge.
        pub chosen: Vec<PartRef>,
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
    }
}
