//! What a lesson is made of. Offsets are bytes into [`Lesson::source`].

use std::fmt;

use crate::Node;

#[derive(Debug, Default)]
pub struct Lesson {
    pub title: String,
    pub summary: String,
    pub track: String,
    /// Within its track.
    pub order: u32,
    pub minutes: u32,
    pub steps: Vec<Step>,
    /// The file without its byte order mark and carriage returns.
    pub source: String,
}

#[derive(Debug, Default)]
pub struct Step {
    pub title: String,
    pub offset: usize,
    /// Runs on arrival.
    pub setup: Script,
    pub before: Passage,
    pub prediction: Option<Prediction>,
    /// What the learner runs, or in a challenge starts from. Empty in a step that only talks.
    pub sql: Script,
    /// Whether the step runs on an empty server and leaves no trace on later ones.
    pub at_scale: bool,
    /// Shown once the SQL has run, or the challenge is solved.
    pub after: Passage,
    /// What the SQL prints.
    pub result: Option<Script>,
    /// For a speaker.
    pub notes: Vec<Node>,
    pub challenge: Option<Challenge>,
}

/// What is said about one state of the server.
#[derive(Debug, Default)]
pub struct Passage {
    pub prose: Vec<Node>,
    pub pointer: Option<Pointer>,
    /// Queries that give 1.
    pub checks: Vec<Script>,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub text: String,
    pub offset: usize,
}

#[derive(Debug)]
pub struct Prediction {
    pub question: Vec<Node>,
    pub options: Vec<Vec<Node>>,
    /// This option holds a claim about the state after the step.
    pub right: usize,
}

#[derive(Debug, Default)]
pub struct Challenge {
    pub hint: Vec<Node>,
    /// An attempt is right if these queries answer after it as they do after the solution.
    pub goal: Script,
    pub solution: Script,
    pub wrong: Vec<Script>,
}

/// A value in the prose, and where it comes from.
#[derive(Clone, Debug)]
pub struct Claim {
    pub text: String,
    /// Empty for the outcome of the step's last statement.
    pub query: String,
    pub offset: usize,
}

/// The part of the stage that is being talked about.
#[derive(Clone, Debug, Default)]
pub struct Pointer {
    pub lens: Option<Lens>,
    pub table: Option<String>,
    pub replica: Option<u8>,
    pub part: Option<String>,
    pub column: Option<String>,
    pub predicate: Option<String>,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    Rows,
    Index,
    Files,
    Tree,
    Queue,
}

/// Something wrong with a lesson. Lines and columns count characters, from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl Fault {
    pub(crate) fn new(source: &str, offset: usize, message: impl ToString) -> Self {
        let before = &source[..source.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        Fault { line: before.matches('\n').count() + 1, column, message: message.to_string() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl Claim {
    /// Prose may group digits, and spell out a small number.
    pub fn agrees_with(&self, value: &str) -> bool {
        const WORDS: [&str; 13] =
            ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
        let spelt = value.parse().ok().and_then(|number: usize| WORDS.get(number));
        self.text == value
            || spelt.is_some_and(|word| word.eq_ignore_ascii_case(&self.text))
            || (value.parse::<f64>().is_ok() && ungrouped(&self.text).is_some_and(|digits| digits == value))
    }
}

/// `1,091,487.5` or `1 091 487.5` without its separators.
fn ungrouped(text: &str) -> Option<String> {
    let groups: Vec<_> = text.split([',', ' ', '\u{a0}', '\u{202f}']).collect();
    groups[1..].iter().all(|group| group.find('.').unwrap_or(group.len()) == 3).then(|| groups.concat())
}

impl Pointer {
    /// `fields` are `key: value`.
    pub(crate) fn parse<'a>(fields: impl Iterator<Item = &'a str>, offset: usize) -> Result<Self, String> {
        let mut pointer = Pointer { offset, ..Pointer::default() };
        for field in fields.filter(|field| !field.trim().is_empty()) {
            let (key, value) = field.split_once(':').unwrap_or((field, ""));
            match (key.trim(), value.trim()) {
                ("lens", "rows") => pointer.lens = Some(Lens::Rows),
                ("lens", "index") => pointer.lens = Some(Lens::Index),
                ("lens", "files") => pointer.lens = Some(Lens::Files),
                ("lens", "tree") => pointer.lens = Some(Lens::Tree),
                ("lens", "queue") => pointer.lens = Some(Lens::Queue),
                ("lens", _) => return Err("The lens is rows, index, files, tree or queue".into()),
                ("replica", number @ ("1" | "2" | "3")) => pointer.replica = number.parse().ok(),
                ("replica", _) => return Err("The replica is 1, 2 or 3".into()),
                ("table", name) => pointer.table = Some(name.into()),
                ("part", name) => pointer.part = Some(name.into()),
                ("column", name) => pointer.column = Some(name.into()),
                ("where", predicate) => pointer.predicate = Some(predicate.into()),
                (key, _) => {
                    return Err(format!("The stage has lens, table, replica, part, column and where, but no `{key}`"));
                }
            }
        }
        Ok(pointer)
    }
}
