//! Texts laid end to end, and building them.

use std::ops::Range;
use std::sync::Arc;

use super::copy::{append, join_pieces};
use crate::kernels::{gather_slices, locate};
use crate::sort::common_prefix;
use crate::{Arrays, Buffer, Column, Run};

/// Text `i` is `bytes[offsets[i]..offsets[i + 1]]`. After slicing, `offsets[0]` need not be 0.
#[derive(Clone, Debug)]
pub struct Texts {
    pub offsets: Buffer<u32>,
    pub bytes: Arc<Vec<u8>>,
}

impl Texts {
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where the texts lie in `bytes`.
    pub fn byte_range(&self) -> Range<usize> {
        self.offsets[0] as usize..self.offsets[self.count()] as usize
    }

    #[inline]
    pub fn get(&self, position: usize) -> &[u8] {
        &self.bytes[self.offsets[position] as usize..self.offsets[position + 1] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let bytes = &self.bytes[..];
        self.offsets.windows(2).map(move |ends| &bytes[ends[0] as usize..ends[1] as usize])
    }

    /// With the ASCII letters in lower case, or in upper.
    #[inline(never)]
    pub fn in_case(&self, is_upper: bool) -> Texts {
        let (first_letter, first) = (if is_upper { b'a' } else { b'A' }, self.offsets[0]);
        let change = |&byte: &u8| byte ^ if byte.wrapping_sub(first_letter) < 26 { 0x20 } else { 0 };
        let bytes = Vec::from_iter(self.bytes[self.byte_range()].iter().map(change)).into();
        Texts { offsets: self.offsets.iter().map(|offset| offset - first).collect(), bytes }
    }

    #[inline(never)]
    pub fn is_ascii(&self) -> bool {
        self.bytes[self.byte_range()].iter().fold(0, |all, byte| all | byte).is_ascii()
    }

    /// The pieces of each text between its separators.
    #[inline(never)]
    pub fn split(&self, separator: u8) -> Arrays {
        let (first, bytes) = (self.offsets[0], &self.bytes[self.byte_range()]);
        let separators = Column::selected_rows(&Vec::from_iter(bytes.iter().map(|&byte| u8::from(byte == separator))));
        let (mut starts, mut ends) = (Vec::with_capacity(separators.len() + self.count()), vec![0]);
        ends.reserve(starts.capacity());
        let (mut counts, mut passed) = (vec![0], 0);
        for text in self.offsets.windows(2) {
            starts.push(text[0] - first);
            // Each piece moves up by the separators before it.
            while let Some(&position) = separators.get(passed).filter(|&&position| position < text[1] - first) {
                ends.push(position - passed as u32);
                starts.push(position + 1);
                passed += 1;
            }
            ends.push(text[1] - first - passed as u32);
            counts.push(starts.len() as u32);
        }
        let bytes = join_pieces(&ends, |piece| &bytes[starts[piece] as usize..]).into();
        Arrays { offsets: counts.into(), items: Column::from(Texts { offsets: ends.into(), bytes }).into() }
    }

    /// How many bytes from `skip` on are the same in all these texts.
    pub(crate) fn shared_bytes(&self, mut positions: impl Iterator<Item = usize>, skip: usize) -> usize {
        let mut shared = positions.next().map_or(&[][..], |first| &self.get(first)[skip..]);
        while !shared.is_empty()
            && let Some(position) = positions.next()
        {
            shared = &shared[..common_prefix(shared, &self.get(position)[skip..])];
        }
        shared.len()
    }

    /// Whether they are the very same in memory.
    pub fn is(&self, other: &Texts) -> bool {
        Arc::ptr_eq(&self.bytes, &other.bytes) && std::ptr::eq(&*self.offsets, &*other.offsets)
    }

    pub(super) fn slice(&self, positions: Range<usize>) -> Texts {
        Texts { offsets: self.offsets.slice(positions.start..positions.end + 1), bytes: self.bytes.clone() }
    }

    pub(crate) fn take(&self, positions: &[u32]) -> Texts {
        const AHEAD: usize = 64;
        // Finding every text before copying any lets the cache misses overlap, and so does touching the next few.
        let ((starts, ends), bytes) = (locate(&self.offsets, positions), &self.bytes[..]);
        let is_large = bytes.len() > 1 << 20;
        let joined = join_pieces(&ends, |position| {
            if is_large && position.is_multiple_of(AHEAD) {
                let ahead = starts[position..].iter().take(AHEAD).filter_map(|&start| bytes.get(start as usize));
                std::hint::black_box(ahead.fold(0, |all, byte| all | byte));
            }
            &bytes[starts[position] as usize..]
        });
        Texts { offsets: ends.into(), bytes: joined.into() }
    }

    /// `pieces` are runs of the sources' bytes, which `offsets` cut into texts once they are joined.
    pub(super) fn of_pieces(sources: &[&Texts], pieces: &[Run], offsets: Buffer<u32>) -> Texts {
        let sources = Vec::from_iter(sources.iter().map(|source| &source.bytes[..]));
        let total = offsets[offsets.len() - 1] as usize;
        if total / 64 > pieces.len() {
            return Texts { offsets, bytes: gather_slices(sources, pieces, total).into() };
        }
        let mut ends = vec![0; pieces.len() + 1];
        pieces.iter().enumerate().for_each(|(position, piece)| ends[position + 1] = ends[position] + piece.rows);
        let piece = |position: usize| &sources[pieces[position].source as usize][pieces[position].start as usize..];
        Texts { offsets, bytes: join_pieces(&ends, piece).into() }
    }
}

impl<S: AsRef<[u8]>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let texts = texts.into_iter();
        let mut builder = StringsBuilder::with_rows(texts.size_hint().0);
        texts.for_each(|text| builder.push(text.as_ref()));
        builder.into_texts()
    }
}

/// Append to `bytes`, then call `end_row`; or `push` a whole row.
#[derive(Clone, Debug)]
pub struct StringsBuilder {
    offsets: Vec<u32>,
    pub bytes: Vec<u8>,
}

impl StringsBuilder {
    pub fn with_rows(rows: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self { offsets, bytes: Vec::new() }
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.offsets.push(self.bytes.len() as u32);
    }

    #[inline]
    pub fn push(&mut self, string: &[u8]) {
        append(&mut self.bytes, string);
        self.end_row();
    }

    /// Appends `source[range]` to the current row. A short piece is one wide move, where wasm would call out to copy.
    #[inline]
    pub fn append_from(&mut self, source: &[u8], range: Range<usize>) {
        match source[range.start..].first_chunk::<32>() {
            Some(chunk) if range.len() <= 32 => {
                let end = self.bytes.len() + range.len();
                self.bytes.extend_from_slice(&chunk[..16]);
                self.bytes.extend_from_slice(&chunk[16..]);
                self.bytes.truncate(end);
            }
            _ => append(&mut self.bytes, &source[range]),
        }
    }

    /// A row that has been ended.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    /// Brings these rows into the cache together, if there are too many rows to stay there. Wasm cannot prefetch.
    pub(crate) fn touch(&self, rows: &[u32]) {
        if self.bytes.len() > 1 << 19 {
            let firsts = rows.iter().filter_map(|&row| self.bytes.get(*self.offsets.get(row as usize)? as usize));
            std::hint::black_box(firsts.fold(0, |all, byte| all | byte));
        }
    }

    pub fn into_texts(self) -> Texts {
        Texts { offsets: self.offsets.into(), bytes: self.bytes.into() }
    }

    pub fn finish(self) -> Column {
        self.into_texts().into()
    }
}
