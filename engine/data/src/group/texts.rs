//! Numbering distinct strings, so that the rest of a key's handling sees only integers.

use std::sync::{Mutex, PoisonError};

use super::tables::{HashTable, finish_hash, mix};
use super::{ABSENT, BATCH_ROWS};
use crate::sort::common_prefix;
use crate::{Strings, StringsBuilder, Texts};

/// A string's first 31 bytes, then its length. For most keys that is all, and comparing them takes no loop.
type Head = [u64; 4];
const HEAD_BYTES: usize = 31;

/// Strings are numbered from 0 in the order first seen.
pub struct TextTable {
    table: HashTable,
    heads: Vec<Head>,
    texts: StringsBuilder,
    /// Of the last dictionary whose strings were added, and of the last whose strings were sought.
    added: Option<Translation>,
    sought: Mutex<Option<Translation>>,
}

/// The number of each text of a dictionary, looked up when a row first has it.
struct Translation {
    dictionary: Texts,
    numbers: Vec<u32>,
}

impl Translation {
    fn apply(
        last: &mut Option<Translation>,
        strings: &Strings,
        number: &mut dyn FnMut(&Texts) -> Vec<u32>,
    ) -> Vec<u32> {
        const UNSEEN: u32 = ABSENT - 1;
        let Some((dictionary, codes)) = strings.dictionary().filter(|(texts, codes)| texts.count() / 64 <= codes.len())
        else {
            return number(&strings.flat());
        };
        last.take_if(|last| !last.dictionary.is(dictionary));
        let start = || Translation { dictionary: dictionary.clone(), numbers: vec![UNSEEN; dictionary.count()] };
        let numbers = &mut last.get_or_insert_with(start).numbers;
        let translate = |numbers: &[u32]| Vec::from_iter(codes.iter().map(|&code| numbers[code as usize]));
        let translated = translate(numbers);
        if !translated.contains(&UNSEEN) {
            return translated;
        }
        let (mut unseen, mut count) = (vec![0; codes.len() + 1], 0);
        for &code in codes.iter() {
            let number = &mut numbers[code as usize];
            unseen[count] = code;
            count += usize::from(*number == UNSEEN);
            // Marks it as listed.
            *number += u32::from(*number == UNSEEN);
        }
        let found = number(&dictionary.take(&unseen[..count]));
        unseen.iter().zip(found).for_each(|(&code, number)| numbers[code as usize] = number);
        translate(numbers)
    }
}

impl Default for TextTable {
    fn default() -> Self {
        let texts = StringsBuilder::with_rows(0);
        Self { table: HashTable::default(), heads: Vec::new(), texts, added: None, sought: Mutex::default() }
    }
}

impl TextTable {
    pub fn count(&self) -> usize {
        self.heads.len()
    }

    pub fn bytes_held(&self) -> u64 {
        self.table.bytes_held() + size_of_val(&self.heads[..]) as u64 + self.texts.bytes.len() as u64
    }

    /// In the order of their numbers.
    pub fn texts(&self) -> Texts {
        self.texts.clone().into_texts()
    }

    /// Each row's number, adding the new strings.
    pub fn assign(&mut self, strings: &Strings) -> Vec<u32> {
        let mut added = self.added.take();
        let numbers = Translation::apply(&mut added, strings, &mut |texts| self.assign_texts(texts));
        (self.added, self.sought) = (added, Mutex::default());
        numbers
    }

    /// Each row's number, or [`ABSENT`].
    pub fn find(&self, strings: &Strings) -> Vec<u32> {
        let mut sought = self.sought.lock().unwrap_or_else(PoisonError::into_inner);
        Translation::apply(&mut sought, strings, &mut |texts| self.find_texts(texts))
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
