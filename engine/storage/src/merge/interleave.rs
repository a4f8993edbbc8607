//! Walks several sorted sources in key order, galloping over the stretches that only one of them holds.

use std::cmp::Ordering;

use data::sort::{Prefixes, compare_rows, key_changes};
use data::{Column, Run};

/// The sorting key of one source.
pub struct SortedKeys {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Whether to look for equal keys within the source.
    pub may_repeat: bool,
}

pub enum Stretch<'a> {
    /// Rows that each have a key of their own.
    Alone(Run),
    /// Two or more rows with one key, oldest first.
    Shared(&'a [Run]),
}

#[derive(Clone, Copy)]
struct Cursor {
    prefix: [u64; 2],
    source: u32,
    row: u32,
}

struct Interleaver<'a> {
    sources: &'a [SortedKeys],
    /// For each source. A word that the key does not need is empty.
    words: Vec<[&'a [u64]; 2]>,
    /// The key columns that equal words leave undecided.
    rest: Vec<&'a [Column]>,
    /// A binary heap with the least key on top, and the oldest source among equals.
    heap: Vec<Cursor>,
}

pub fn interleave(sources: &[SortedKeys], visit: &mut dyn FnMut(Stretch)) {
    let repeats: Vec<_> =
        sources.iter().map(|keys| keys.may_repeat.then(|| key_changes(&keys.columns, keys.rows))).collect();
    let keys: Vec<_> = sources.iter().map(|keys| &keys.columns[..]).collect();
    let prefixes = if sources.len() > 1 { Prefixes::new(&keys) } else { Prefixes::default() };
    let mut interleaver = Interleaver::new(sources, &prefixes);
    let mut shared = Vec::new();
    while let Some(&top) = interleaver.heap.first() {
        let next = interleaver.least_child(0).map(|child| interleaver.heap[child]);
        if next.is_some_and(|next| interleaver.compare(&top, &next).is_eq()) {
            shared.clear();
            while interleaver.heap.first().is_some_and(|head| interleaver.compare(head, &top).is_eq()) {
                shared.push(interleaver.take_until(Some(&top), Ordering::Greater));
            }
            visit(Stretch::Shared(&shared));
            continue;
        }
        let run = interleaver.take_until(next.as_ref(), Ordering::Equal);
        match &repeats[run.source as usize] {
            Some(changes) if run.rows > 1 => split_repeats(run, changes, visit),
            _ => visit(Stretch::Alone(run)),
        }
    }
}

fn split_repeats(run: Run, key_changes: &[u8], visit: &mut dyn FnMut(Stretch)) {
    let (mut start, end) = (run.start, run.start + run.rows);
    let find = |from: u32, flag: u8| {
        let ahead = &key_changes[from as usize..end as usize];
        ahead.iter().position(|&change| change == flag).map(|offset| from + offset as u32)
    };
    while start < end {
        let repeat = find(start + 1, 0);
        let alone_end = repeat.map_or(end, |row| row - 1);
        if alone_end > start {
            visit(Stretch::Alone(Run { start, rows: alone_end - start, ..run }));
        }
        let Some(repeat) = repeat else { return };
        start = find(repeat, 1).unwrap_or(end);
        visit(Stretch::Shared(&[Run { start: alone_end, rows: start - alone_end, ..run }]));
    }
}

impl<'a> Interleaver<'a> {
    fn new(sources: &'a [SortedKeys], prefixes: &'a Prefixes) -> Self {
        let word = |word: usize, source: usize| prefixes.words.get(word).map_or(&[][..], |words| &words[source]);
        let words = (0..sources.len()).map(|source| [word(0, source), word(1, source)]).collect();
        let rest = sources.iter().map(|keys| &keys.columns[prefixes.whole_columns..]).collect();
        let mut interleaver = Self { sources, words, rest, heap: Vec::new() };
        let filled = (0..sources.len() as u32).filter(|&source| sources[source as usize].rows > 0);
        interleaver.heap = filled.map(|source| interleaver.cursor(source, 0)).collect();
        for position in (0..interleaver.heap.len() / 2).rev() {
            interleaver.sift_down(position, interleaver.heap[position]);
        }
        interleaver
    }

    #[inline(always)]
    fn word(&self, word: usize, source: u32, row: u32) -> u64 {
        self.words[source as usize][word].get(row as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn cursor(&self, source: u32, row: u32) -> Cursor {
        Cursor { prefix: [self.word(0, source, row), self.word(1, source, row)], source, row }
    }

    #[inline(always)]
    fn compare(&self, left: &Cursor, right: &Cursor) -> Ordering {
        (left.prefix[0], left.prefix[1])
            .cmp(&(right.prefix[0], right.prefix[1]))
            .then_with(|| self.compare_rest(left.source, left.row, right))
    }

    /// Reads no more of the row's key than it takes to decide.
    #[inline(always)]
    fn compare_row(&self, source: u32, row: u32, right: &Cursor) -> Ordering {
        (self.word(0, source, row).cmp(&right.prefix[0]))
            .then_with(|| self.word(1, source, row).cmp(&right.prefix[1]))
            .then_with(|| self.compare_rest(source, row, right))
    }

    #[inline(always)]
    fn compare_rest(&self, source: u32, row: u32, right: &Cursor) -> Ordering {
        let rest = |source: u32| self.rest[source as usize];
        match rest(source) {
            [] => Ordering::Equal,
            left => compare_rows(left, row as usize, rest(right.source), right.row as usize),
        }
    }

    #[inline(always)]
    fn precedes(&self, left: &Cursor, right: &Cursor) -> bool {
        self.compare(left, right).then(left.source.cmp(&right.source)).is_lt()
    }

    #[inline(always)]
    fn least_child(&self, parent: usize) -> Option<usize> {
        let left = 2 * parent + 1;
        match self.heap.get(left..)? {
            [] => None,
            [_] => Some(left),
            [first, second, ..] => Some(left + usize::from(self.precedes(second, first))),
        }
    }

    #[inline]
    fn sift_down(&mut self, mut position: usize, cursor: Cursor) {
        while let Some(child) = self.least_child(position).filter(|&child| self.precedes(&self.heap[child], &cursor)) {
            self.heap[position] = self.heap[child];
            position = child;
        }
        self.heap[position] = cursor;
    }

    /// Takes the top source's rows up to the first that compares with `bound` as `stop` or greater.
    fn take_until(&mut self, bound: Option<&Cursor>, stop: Ordering) -> Run {
        let Cursor { source, row: start, .. } = self.heap[0];
        let rows = self.sources[source as usize].rows as u32;
        let end = bound.map_or(rows, |bound| {
            // Most rows are decided by the first word alone.
            let first_words = self.words[source as usize][0];
            let known = gallop(start, first_words.len() as u32, |row| first_words[row as usize] < bound.prefix[0]);
            gallop(known.max(start + 1) - 1, rows, |row| self.compare_row(source, row, bound) < stop)
        });
        if end < rows {
            self.sift_down(0, self.cursor(source, end));
        } else {
            self.heap.swap_remove(0);
            if let Some(&moved) = self.heap.first() {
                self.sift_down(0, moved);
            }
        }
        Run { source, start, rows: end - start }
    }
}

/// The first row after `known` for which `holds` is false, in steps that grow with the distance.
#[inline]
fn gallop(mut known: u32, mut end: u32, holds: impl Fn(u32) -> bool) -> u32 {
    let mut step = 1u32;
    while end > known + 1 {
        let probe = known + step.min((end - known) / 2);
        if holds(probe) {
            (known, step) = (probe, step.saturating_mul(4));
        } else {
            end = probe;
        }
    }
    end
}
