//! The lessons and the glossary that are built in.

use crate::{Lesson, Node, markdown};
use data::Arrange;

/// The name and text of each lesson in this crate's folder.
pub const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lessons.rs"));

const GLOSSARY: &str = include_str!("../glossary.md");

/// Other tracks follow these.
const TRACKS: [&str; 4] = ["Start here", "Storage", "Duplicates", "Changing data"];

/// The built-in lessons by name, in the order in which they are taken. The tests see to it that each parses.
pub fn course() -> Vec<(String, Lesson)> {
    let mut lessons: Vec<_> =
        BUILT_IN.iter().filter_map(|&(name, text)| Some((name.into(), Lesson::parse(text).ok()?))).collect();
    let track = |lesson: &Lesson| TRACKS.iter().position(|track| *track == lesson.track).unwrap_or(TRACKS.len());
    lessons.arrange_by_key(|(_, lesson)| (track(lesson), lesson.track.clone(), lesson.order));
    lessons
}

pub struct Term {
    pub name: String,
    /// As GitHub makes one from a heading.
    pub anchor: String,
    pub meaning: Vec<Node>,
}

pub fn glossary() -> Vec<Term> {
    let mut terms: Vec<Term> = Vec::new();
    for (_, block) in markdown::blocks(GLOSSARY, 0).unwrap_or_default() {
        if let Node::Element("h2", heading) = block {
            let name = Node::plain(&heading);
            terms.push(Term { anchor: name.to_lowercase().replace(' ', "-"), name, meaning: Vec::new() });
        } else if let Some(term) = terms.last_mut() {
            term.meaning.push(block);
        }
    }
    terms
}
