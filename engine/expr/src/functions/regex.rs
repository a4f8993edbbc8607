//! RE2's regular expressions, run by regex-automata.

use std::ops::Range;

use data::{Result, Texts, bail, not_modelled};
use memchr::memchr;
use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};
use regex_syntax::hir::{Dot, Hir, HirKind, Look};

use super::patterns::rows_containing;

pub struct Regex {
    engine: meta::Regex,
    /// Text that every match holds.
    required: Option<Box<Finder<'static>>>,
    /// The start and the end of each group, if they all follow from the match's. Tracking groups costs far more.
    edges: Option<Vec<Edge>>,
    /// All but a closing `.*`, which on a line of ASCII matches whatever is left, and need not be walked.
    head: Option<Box<Regex>>,
}

#[derive(Clone, Copy)]
enum Edge {
    AfterStart(usize),
    BeforeEnd(usize),
}

impl Regex {
    /// An expression in RE2's syntax, after inline `flags`.
    pub fn new(pattern: &[u8], flags: &str) -> Result<Regex> {
        // What RE2 rejects too; it may accept the rest.
        const SHARED_PROBLEMS: &str =
            "unclosed,unopened,look-around,backreferences,missing expression,incomplete escape,range";
        let shown = data::text::quote(pattern);
        let refusal = || not_modelled!("the regular expression {shown}");
        let translated = str::from_utf8(pattern).ok().and_then(translate).ok_or_else(refusal)?;
        let tree = match regex_syntax::ParserBuilder::new().utf8(false).build().parse(&format!("{flags}{translated}")) {
            Ok(tree) => tree,
            Err(regex_syntax::Error::Parse(error)) => {
                let problem = error.kind().to_string();
                if !SHARED_PROBLEMS.split(',').any(|known| problem.contains(known)) {
                    return Err(refusal());
                }
                bail!(CANNOT_COMPILE_REGEXP, "Cannot compile the regular expression {shown}: {problem}")
            }
            Err(_) => return Err(refusal()),
        };
        Regex::of_tree(&tree).ok_or_else(refusal)
    }

    fn of_tree(tree: &Hir) -> Option<Regex> {
        let engine = meta::Builder::new().configure(meta::Config::new().utf8_empty(false)).build_from_hir(tree).ok()?;
        let required = Some(longest_literal(tree)).filter(|literal| literal.len() > 1);
        Some(Regex {
            engine,
            required: required.map(|literal| Finder::new(literal).into_owned().into()),
            edges: fixed_edges(tree),
            head: before_open_end(tree).and_then(|head| Regex::of_tree(&head)).map(Box::new),
        })
    }

    /// How many groups it has, with the whole match as group 0.
    pub fn groups(&self) -> usize {
        self.engine.captures_len()
    }

    /// 1 for each text that holds a match.
    pub fn rows(&self, texts: &Texts) -> Vec<u8> {
        let cache = &mut self.engine.create_cache();
        let mut matches = |text: &[u8]| self.engine.search_half_with(cache, &Input::new(text).earliest(true)).is_some();
        // One search through all the texts passes over those that cannot match, which pays if they are many.
        let is_rare = |needle: &&Finder| texts.iter().take(64).filter(|text| needle.find(text).is_some()).count() < 32;
        match self.required.as_deref().filter(is_rare) {
            Some(needle) => rows_containing(texts, needle, matches),
            None => texts.iter().map(|text| u8::from(matches(text))).collect(),
        }
    }

    /// For searching these texts. Only with `wants_groups` does it know of more than the whole match.
    pub fn searcher(&self, texts: &Texts, wants_groups: bool) -> Searcher<'_> {
        let head = self
            .head
            .as_deref()
            .filter(|_| texts.is_ascii() && memchr(b'\n', &texts.bytes[texts.byte_range()]).is_none());
        let regex = head.unwrap_or(self);
        let slots = if wants_groups && regex.edges.is_none() { vec![None; 2 * regex.groups()] } else { Vec::new() };
        Searcher { regex, cache: regex.engine.create_cache(), slots, found: 0..0, runs_to_end: head.is_some(), end: 0 }
    }
}

pub struct Searcher<'a> {
    regex: &'a Regex,
    cache: meta::Cache,
    /// The start and the end of each group, if they are tracked.
    slots: Vec<Option<NonMaxUsize>>,
    /// What `regex` matched, and where the whole match ends.
    found: Range<usize>,
    end: usize,
    runs_to_end: bool,
}

impl Searcher<'_> {
    /// The first match from `start` on.
    pub fn find(&mut self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let input = Input::new(text).span(start..text.len());
        self.found = if self.slots.is_empty() {
            self.regex.engine.search_with(&mut self.cache, &input)?.range()
        } else {
            self.regex.engine.search_slots_with(&mut self.cache, &input, &mut self.slots)?;
            self.slots[0]?.get()..self.slots[1]?.get()
        };
        self.end = if self.runs_to_end { text.len() } else { self.found.end };
        Some(self.group(0))
    }

    /// A group of the last match. It is empty if it took no part.
    pub fn group(&self, group: usize) -> Range<usize> {
        let edge = |slot: usize| match self.regex.edges.as_ref().map(|edges| edges[slot]) {
            Some(Edge::AfterStart(bytes)) => self.found.start + bytes,
            Some(Edge::BeforeEnd(bytes)) => self.found.end - bytes,
            None => self.slots[slot].map_or(0, |offset| offset.get()),
        };
        if group == 0 { self.found.start..self.end } else { edge(2 * group)..edge(2 * group + 1) }
    }
}

fn longest_literal(tree: &Hir) -> &[u8] {
    match tree.kind() {
        HirKind::Literal(literal) => &literal.0,
        HirKind::Capture(capture) => longest_literal(&capture.sub),
        HirKind::Concat(pieces) => pieces.iter().map(longest_literal).max_by_key(|text| text.len()).unwrap_or_default(),
        _ => &[],
    }
}

/// The expression without its closing `.*` or `.*$`, if it has one.
fn before_open_end(tree: &Hir) -> Option<Hir> {
    let HirKind::Concat(pieces) = tree.kind() else { return None };
    let (last, head) = pieces.strip_suffix(&[Hir::look(Look::End)]).unwrap_or(pieces).split_last()?;
    let HirKind::Repetition(repetition) = last.kind() else { return None };
    let is_any = [Dot::AnyChar, Dot::AnyCharExceptLF].into_iter().any(|dot| *repetition.sub == Hir::dot(dot));
    (is_any && repetition.greedy && repetition.min == 0 && repetition.max.is_none()).then(|| Hir::concat(head.to_vec()))
}

/// A group's edge is fixed if all that comes before it, or all that comes after, has one length.
fn fixed_edges(tree: &Hir) -> Option<Vec<Edge>> {
    let pieces = if let HirKind::Concat(pieces) = tree.kind() { pieces } else { std::slice::from_ref(tree) };
    let length = |pieces: &[Hir]| -> Option<usize> {
        let of_piece = |piece: &Hir| {
            piece.properties().minimum_len().filter(|&least| Some(least) == piece.properties().maximum_len())
        };
        pieces.iter().map(of_piece).sum()
    };
    let edge =
        |at: usize| length(&pieces[..at]).map(Edge::AfterStart).or_else(|| length(&pieces[at..]).map(Edge::BeforeEnd));
    let mut edges = vec![Edge::AfterStart(0), Edge::BeforeEnd(0)];
    for (position, piece) in pieces.iter().enumerate() {
        match piece.kind() {
            HirKind::Capture(capture) if 2 * capture.index as usize == edges.len() => {
                edges.extend([edge(position)?, edge(position + 1)?])
            }
            _ => {}
        }
    }
    (edges.len() == 2 * (tree.properties().explicit_captures_len() + 1)).then_some(edges)
}

/// From RE2's syntax to the regex crate's: its classes are ASCII, and more of its punctuation is literal.
fn translate(pattern: &str) -> Option<String> {
    let mut out = String::new();
    let mut rest = pattern.chars();
    let mut in_class = false;
    while let Some(character) = rest.next() {
        let ahead = rest.as_str();
        let mut copy = |length: usize| {
            out.push(character);
            out.extend(rest.by_ref().take(length));
        };
        let is_count = |counts: &str| {
            counts.starts_with(char::is_numeric)
                && counts.splitn(2, ',').all(|count| count.bytes().all(|byte| byte.is_ascii_digit()))
        };
        match character {
            '\\' if ahead.starts_with("x{") => copy(ahead.find('}')? + 1),
            '\\' => match rest.next() {
                Some(class @ ('d' | 'w' | 's' | 'D' | 'W' | 'S')) => {
                    let members = match class.to_ascii_lowercase() {
                        'd' => "0-9",
                        'w' => "0-9A-Za-z_",
                        _ => r"\t\n\f\r ",
                    };
                    out += &format!("[{}{members}]", if class.is_uppercase() { "^" } else { "" });
                }
                Some(boundary @ ('b' | 'B')) => out += &format!(r"(?-u:\{boundary})"),
                Some(angle @ ('<' | '>')) => out.push(angle),
                Some('u' | 'U' | '0') => return None,
                Some('1'..='7') if ahead[1..].starts_with(char::is_numeric) => return None,
                other => out.extend(['\\'].into_iter().chain(other)),
            },
            '[' if !in_class => {
                in_class = true;
                copy(
                    usize::from(ahead.starts_with('^'))
                        + usize::from(ahead.strip_prefix('^').unwrap_or(ahead).starts_with(']')),
                );
            }
            '[' if ahead.starts_with(':') && ahead.contains(":]") => copy(ahead.find(":]")? + 2),
            '-' if in_class && ahead.starts_with('-') => return None,
            '[' | '&' | '~' => out.extend(['\\', character]),
            '{' if !ahead.split_once('}').is_some_and(|(counts, _)| is_count(counts)) => out.push_str(r"\{"),
            // RE2 has no possessive or stacked repetition.
            '*' | '+' | '?' if !in_class && ahead.starts_with(['*', '+']) => return None,
            _ => {
                in_class &= character != ']';
                out.push(character);
            }
        }
    }
    Some(out)
}
