//! Numbering distinct strings, so that the rest of a key's handling sees only integers.

use super::tables::{HashTable, finish_hash, mix};
use super::{ABSENT, BATCH_ROWS};
use crate::sort::common_prefix;
use crate::{Column, Strings, StringsBuilder, Texts};

/// A string's first 31 bytes, then its length. For most keys that is all, and comparing them takes no loop.
type Head = [u64; 4];
const HEAD_BYTES: usize = 31;

/// Strings are numbered from 0 in the order first seen.
#[derive(Clone, Debug)]
pub struct TextTable {
    table: HashTable,
    heads: Vec<Head>,
    texts: StringsBuilder,
    /// The last dictionary seen, and the number of each of its texts that has been met in a row.
    translation: Option<(Texts, Vec<u32>)>,
}

impl Default for TextTable {
    fn default() -> Self {
        Self { table: HashTable::default(), heads: Vec::new(), texts: StringsBuilder::with_rows(0), translation: None }
    }
}

impl TextTable {
    pub fn count(&self) -> usize {
        self.heads.len()
    }

    /// In the order of their numbers.
    pub fn texts(&self) -> Texts {
        self.texts.clone().into_texts()
    }

    /// Each row's number, adding the new strings.
    pub fn assign(&mut self, strings: &Strings) -> Vec<u32> {
        let Some((dictionary, codes)) = strings.dictionary().filter(|(texts, codes)| texts.count() <= 64 * codes.len())
        else {
            return self.assign_texts(&strings.flat());
        };
        let mut numbers = match self.translation.take() {
            Some((last, numbers)) if last.is(dictionary) => numbers,
            _ => vec![ABSENT; dictionary.count()],
        };
        let translate = |numbers: &[u32]| Vec::from_iter(codes.iter().map(|&code| numbers[code as usize]));
        let mut translated = translate(&numbers);
        if translated.contains(&ABSENT) {
            let mut new = Vec::new();
            for &code in codes.iter() {
                if numbers[code as usize] == ABSENT {
                    // Any number will do to mark it as listed.
                    numbers[code as usize] = 0;
                    new.push(code);
                }
            }
            for (&code, number) in new.iter().zip(self.assign_texts(&dictionary.take(&new))) {
                numbers[code as usize] = number;
            }
            translated = translate(&numbers);
        }
        self.translation = Some((dictionary.clone(), numbers));
        translated
    }

    /// Each row's number, or [`ABSENT`].
    pub fn find(&self, strings: &Strings) -> Vec<u32> {
        match strings.dictionary() {
            Some((dictionary, codes)) if dictionary.count() < codes.len() => {
                Column::from(self.find_texts(dictionary)).take(codes).numbers().to_vec()
            }
            _ => self.find_texts(&strings.flat()),
        }
    }

    fn assign_texts(&mut self, texts: &Texts) -> Vec<u32> {
        let mut numbers = Vec::with_capacity(texts.count());
        for start in (0..texts.count()).step_by(BATCH_ROWS) {
            let batch = self.find_most(texts, start, &mut numbers);
            self.table.reserve(batch.len());
            for (position, number) in numbers[start..].iter_mut().enumerate().filter(|(_, number)| **number == ABSENT) {
                let ((head, hash), row) = (batch[position], start + position);
                *number = self.table.find(hash, |number| self.has(number, head, texts, row)).unwrap_or_else(|slot| {
                    self.heads.push(head);
                    self.texts.append_from(&texts.bytes, texts.offsets[row] as usize..texts.offsets[row + 1] as usize);
                    self.texts.end_row();
                    self.table.insert(slot, hash, self.heads.len() as u32 - 1)
                });
            }
        }
        numbers
    }

    fn find_texts(&self, texts: &Texts) -> Vec<u32> {
        let mut numbers = Vec::with_capacity(texts.count());
        for start in (0..texts.count()).step_by(BATCH_ROWS) {
            let batch = self.find_most(texts, start, &mut numbers);
            for (position, number) in numbers[start..].iter_mut().enumerate().filter(|(_, number)| **number == ABSENT) {
                let (head, hash) = batch[position];
                *number =
                    self.table.find(hash, |number| self.has(number, head, texts, start + position)).unwrap_or(ABSENT);
            }
        }
        numbers
    }

    /// Appends the numbers of a batch, but may miss a string that shares its hash with another. Each step is a loop
    /// of its own, so that its cache misses overlap.
    fn find_most(&self, texts: &Texts, start: usize, numbers: &mut Vec<u32>) -> Vec<(Head, u32)> {
        let (offsets, bytes) = (&texts.offsets[start..=texts.count().min(start + BATCH_ROWS)], &texts.bytes[..]);
        let batch =
            Vec::from_iter(offsets.windows(2).map(|ends| head_and_hash(bytes, ends[0] as usize, ends[1] as usize)));
        self.table.guess_all(&Vec::from_iter(batch.iter().map(|&(_, hash)| hash)), numbers);
        let (guesses, mut has_long) = (&mut numbers[start..], false);
        for (guess, &(head, _)) in guesses.iter_mut().zip(&batch) {
            let is_right = self.heads.get(*guess as usize).is_some_and(|&known| are_equal(known, head));
            *guess = if is_right { *guess } else { ABSENT };
            has_long |= is_right & is_long(head);
        }
        if has_long {
            self.texts.touch(guesses);
            for (position, guess) in guesses.iter_mut().enumerate().filter(|(_, guess)| **guess != ABSENT) {
                if !self.has(*guess as usize, batch[position].0, texts, start + position) {
                    *guess = ABSENT;
                }
            }
        }
        batch
    }

    #[inline]
    fn has(&self, number: usize, head: Head, texts: &Texts, row: usize) -> bool {
        let has_tail = || {
            let (known, text) = (&self.texts.get(number)[24..], &texts.get(row)[24..]);
            known.len() == text.len() && common_prefix(known, text) == text.len()
        };
        are_equal(self.heads[number], head) && (!is_long(head) || has_tail())
    }
}

#[inline(always)]
fn are_equal(left: Head, right: Head) -> bool {
    (0..4).fold(0, |differing, word| differing | left[word] ^ right[word]) == 0
}

#[inline(always)]
fn is_long(head: Head) -> bool {
    head[3] >> 56 > HEAD_BYTES as u64
}

#[inline(always)]
fn head_and_hash(bytes: &[u8], start: usize, end: usize) -> (Head, u32) {
    /// Sliding along it gives the mask that keeps so many bytes.
    const MASKS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let padded = || std::array::from_fn(|position| bytes.get(start + position).copied().unwrap_or(0));
    let (length, first) = (end - start, bytes[start..].first_chunk::<32>().copied().unwrap_or_else(padded));
    let word = |bytes: &[u8], word: usize| u64::from_le_bytes(bytes.as_chunks().0[word]);
    let mask = &MASKS.as_flattened()[32 - length.min(HEAD_BYTES)..][..32];
    let mut head: Head = std::array::from_fn(|position| word(&first, position) & word(mask, position));
    head[3] |= (length.min(255) as u64) << 56;
    let mut hash = mix(mix(0, head[0]), head[1]).wrapping_add(mix(mix(1, head[2]), head[3]));
    if let (true, Some(&last)) = (length > HEAD_BYTES, bytes[..end].last_chunk()) {
        let middle = bytes[start + HEAD_BYTES..end - 1].as_chunks().0.iter();
        hash = mix(middle.fold(hash, |hash, &chunk| mix(hash, u64::from_le_bytes(chunk))), u64::from_le_bytes(last));
    }
    (head, finish_hash(hash))
}
