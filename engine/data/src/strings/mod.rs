//! A column of strings. Where few are distinct, it holds each once in a dictionary, and a code for each row.
//!
//! The dictionary is only a layout: it comes of the data, not of the type LowCardinality, and changes no answer.

mod copy;
mod texts;

use std::ops::Range;

pub use copy::append;
pub use texts::{StringsBuilder, Texts};

use crate::group::TextTable;
use crate::kernels::{gather_slices, lengths};
use crate::{Buffer, Column, Run};

/// A dictionary repays its making if it has no more than one text for this many rows.
const ROWS_PER_TEXT: usize = 2;

#[derive(Clone, Debug)]
pub struct Strings {
    texts: Texts,
    /// Which text each row has. Texts may repeat, and some may be in no row. Without codes, each text is a row.
    codes: Option<Buffer<u32>>,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.codes.as_ref().map_or(self.texts.count(), |codes| codes.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        self.texts.get(self.codes.as_ref().map_or(row, |codes| codes[row] as usize))
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let (offsets, bytes, codes) = (&*self.texts.offsets, &self.texts.bytes[..], self.codes.as_deref());
        (0..self.len()).map(move |row| {
            let position = codes.map_or(row, |codes| codes[row] as usize);
            &bytes[offsets[position] as usize..offsets[position + 1] as usize]
        })
    }

    /// The texts and each row's code, if it has a dictionary.
    pub fn dictionary(&self) -> Option<(&Texts, &Buffer<u32>)> {
        self.codes.as_ref().map(|codes| (&self.texts, codes))
    }

    /// The rows end to end, for kernels that work on all their bytes at once.
    pub fn flat(&self) -> Texts {
        self.codes.as_ref().map_or_else(|| self.texts.clone(), |codes| self.texts.take(codes))
    }

    /// The bytes of each row.
    pub fn lengths(&self) -> Vec<u32> {
        let offsets = &*self.texts.offsets;
        match &self.codes {
            Some(codes) => codes.iter().map(|&code| offsets[code as usize + 1] - offsets[code as usize]).collect(),
            None => lengths(offsets),
        }
    }

    /// The bytes of these rows together.
    pub fn text_bytes(&self, rows: Range<usize>) -> u64 {
        let offsets = &*self.texts.offsets;
        let length = |&code: &u32| u64::from(offsets[code as usize + 1] - offsets[code as usize]);
        match &self.codes {
            Some(codes) => codes[rows].iter().map(length).sum(),
            None => (offsets[rows.end] - offsets[rows.start]).into(),
        }
    }

    /// The bytes of all rows, from a sample where they would have to be counted.
    pub(crate) fn estimated_text_bytes(&self) -> u64 {
        const SAMPLE_ROWS: usize = 64;
        if self.codes.is_none() || self.len() <= SAMPLE_ROWS {
            return self.text_bytes(0..self.len());
        }
        let sampled: u64 = sample(self.len(), SAMPLE_ROWS).map(|row| self.get(row as usize).len() as u64).sum();
        sampled * self.len() as u64 / SAMPLE_ROWS as u64
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Strings {
        match &self.codes {
            Some(codes) => self.texts.coded(codes.slice(rows)),
            None => self.texts.slice(rows).into(),
        }
    }

    pub(crate) fn take(&self, rows: &[u32]) -> Strings {
        match &self.codes {
            Some(codes) => self.texts.coded(Vec::from_iter(rows.iter().map(|&row| codes[row as usize])).into()),
            None if self.texts.count() <= rows.len() / ROWS_PER_TEXT => self.texts.coded(rows.to_vec().into()),
            None => self.texts.take(rows).into(),
        }
    }

    /// The runs, which have `rows` rows between them.
    pub(crate) fn gather(sources: &[&Strings], runs: &[Run], rows: usize) -> Strings {
        let texts = Vec::from_iter(sources.iter().map(|source| &source.texts));
        // Giving the sources new codes reads all their rows.
        let takes_few = sources.iter().map(|source| source.len()).sum::<usize>() / 32 > rows;
        let most_texts = if takes_few { 0 } else { rows / ROWS_PER_TEXT };
        if let Some((dictionary, codes)) = Strings::in_one_dictionary(sources, most_texts) {
            return dictionary.coded(gather_slices(codes.iter().map(|codes| &**codes).collect(), runs, rows).into());
        }
        let (mut offsets, mut pieces, mut total) = (Vec::with_capacity(rows + 1), Vec::with_capacity(runs.len()), 0);
        offsets.push(0);
        for run in runs {
            let Strings { texts, codes } = sources[run.source as usize];
            let mut add = |first: usize, count: usize| {
                let ends = &texts.offsets[first..=first + count];
                offsets.extend(ends[1..].iter().map(|end| end - ends[0] + total));
                pieces.push(Run { source: run.source, start: ends[0], rows: ends[count] - ends[0] });
                total += ends[count] - ends[0];
            };
            match codes {
                Some(codes) => codes[run.range()].iter().for_each(|&code| add(code as usize, 1)),
                None => add(run.start as usize, run.rows as usize),
            }
        }
        Texts::of_pieces(&texts, &pieces, offsets.into()).into()
    }

    /// A dictionary for all the sources, and the codes of each in it, unless that means reading over `most` texts.
    pub(crate) fn in_one_dictionary(sources: &[&Strings], most: usize) -> Option<(Texts, Vec<Buffer<u32>>)> {
        let sharing = || sources.chunk_by(|left, right| left.texts.is(&right.texts));
        let filled = || sources.iter().filter(|source| !source.is_empty());
        if let Some(first) = filled().next()
            && filled().all(|source| source.codes.is_some() && source.texts.is(&first.texts))
        {
            return Some((
                first.texts.clone(),
                sources.iter().map(|own| own.codes.clone().unwrap_or_default()).collect(),
            ));
        }
        if sharing().map(|sources| sources[0].texts.count()).sum::<usize>() > most {
            return None;
        }
        let mut table = TextTable::default();
        let codes = sources.iter().map(|source| table.assign(source).into()).collect();
        Some((table.texts(), codes))
    }

    pub(crate) fn with_dictionary(&self) -> Strings {
        let most = self.len() / ROWS_PER_TEXT;
        if self.codes.is_some() && self.texts.count() <= most {
            return self.clone();
        }
        let (mut table, mut codes) = (TextTable::default(), Vec::new());
        let fits = self.may_have_at_most(most)
            && (0..self.len()).step_by(crate::BLOCK_ROWS).all(|start| {
                codes.extend(table.assign(&self.slice(start..self.len().min(start + crate::BLOCK_ROWS))));
                table.count() <= most
            });
        if fits { table.texts().coded(codes.into()) } else { self.flat().into() }
    }

    /// Judges how many strings are distinct by how often two of a sample are the same.
    fn may_have_at_most(&self, distinct: usize) -> bool {
        const SAMPLE_ROWS: usize = 8192;
        if self.len() < 4 * SAMPLE_ROWS {
            return true;
        }
        let mut table = TextTable::default();
        table.assign(&self.take(&Vec::from_iter(sample(self.len(), SAMPLE_ROWS))));
        (SAMPLE_ROWS - table.count()) as u64 * distinct as u64 >= (SAMPLE_ROWS * SAMPLE_ROWS * 2 / 5) as u64
    }
}

/// A row from each of `count` equal stretches, at places that follow no period that the data might have.
fn sample(rows: usize, count: usize) -> impl Iterator<Item = u32> {
    let stretch = (rows / count) as u64;
    (0..count as u64).map(move |number| (number * stretch + crate::hash::murmur_finalize(number) % stretch) as u32)
}

impl Texts {
    /// A row for each code.
    pub fn coded(&self, codes: Buffer<u32>) -> Strings {
        Strings { texts: self.clone(), codes: Some(codes) }
    }
}

impl From<Texts> for Strings {
    fn from(texts: Texts) -> Self {
        Strings { texts, codes: None }
    }
}

impl From<Texts> for Column {
    fn from(texts: Texts) -> Self {
        Column::Strings(texts.into())
    }
}

impl PartialEq for Strings {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<S: AsRef<[u8]>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        Texts::from_iter(strings).into()
    }
}
