//! From a packed key to its group: by position where keys lie close together, otherwise by hash.
//!
//! Both tables store a group as its number plus one, so that zeroed memory is an empty table.

use std::sync::OnceLock;

#[derive(Default)]
pub struct DirectTable {
    first_word: u64,
    slots: Vec<u32>,
}

impl DirectTable {
    /// Widens the table to hold `words`, unless it would be too sparse for as many `keys`.
    pub fn cover(&mut self, words: &[u64], keys: usize) -> bool {
        let length = self.slots.len() as u64;
        if words.iter().fold(true, |inside, word| inside & (word.wrapping_sub(self.first_word) < length)) {
            return true;
        }
        let covered = if length == 0 { (u64::MAX, 0) } else { (self.first_word, self.first_word + (length - 1)) };
        let (least, greatest) =
            words.iter().fold(covered, |(least, greatest), &word| (least.min(word), greatest.max(word)));
        let most_slots = (32 * keys as u64).clamp(1 << 16, 1 << 22).max(4 * keys as u64);
        if greatest - least >= most_slots {
            return false;
        }
        if length == 0 || least < self.first_word {
            // Room to spare below, so that falling keys do not move the table for every batch.
            let first_word = least.saturating_sub(length / 2);
            let added = if length == 0 { 0 } else { self.first_word - first_word };
            self.slots.splice(0..0, std::iter::repeat_n(0, added as usize));
            self.first_word = first_word;
        }
        self.slots.resize((greatest - self.first_word) as usize + 1, 0);
        true
    }

    /// The word must be covered.
    #[inline]
    pub fn get_or_insert(&mut self, word: u64, add: impl FnOnce() -> u32) -> u32 {
        let slot = &mut self.slots[(word - self.first_word) as usize];
        if *slot == 0 {
            *slot = add() + 1;
        }
        *slot - 1
    }

    /// `u32::MAX` for an absent word.
    pub fn get_all(&self, words: &[u64], groups: &mut Vec<u32>) {
        let (slots, first) = (if self.slots.is_empty() { &[0][..] } else { &self.slots }, self.first_word);
        let last = slots.len() as u64 - 1;
        groups.extend(words.iter().map(move |word| {
            let position = word.wrapping_sub(first);
            (slots[position.min(last) as usize] * u32::from(position <= last)).wrapping_sub(1)
        }));
    }
}

/// Open addressing with linear probing. A slot holds the hash above the group, so growing needs no key.
pub struct HashTable {
    slots: Vec<u64>,
    /// From a hash to its slot. The high bits choose, so growing reads and writes in order.
    shift: u32,
    entries: usize,
    /// A bit for each quarter of a slot's hashes, set if one of them is here. It stays in the cache when the slots do not.
    sieve: OnceLock<Vec<u32>>,
}

impl Default for HashTable {
    fn default() -> Self {
        Self { slots: vec![0; 16], shift: 28, entries: 0, sieve: OnceLock::new() }
    }
}

impl HashTable {
    pub fn bytes_held(&self) -> u64 {
        8 * self.slots.len() as u64
    }

    pub fn reserve(&mut self, more_keys: usize) {
        self.sieve.take();
        let keys = self.entries + more_keys;
        // A small table is kept sparse, so that most misses end at their first slot.
        let length = (keys + keys / 2).max((8 * keys).min(1 << 14)).next_power_of_two();
        if length > self.slots.len() {
            let grown = Self {
                slots: vec![0; length],
                shift: 32 - length.ilog2(),
                entries: self.entries,
                sieve: OnceLock::new(),
            };
            for entry in std::mem::replace(self, grown).slots.into_iter().filter(|&entry| entry != 0) {
                if let Err(slot) = self.find((entry >> 32) as u32, |_| false) {
                    self.slots[slot] = entry;
                }
            }
        }
    }

    /// The group, or the free slot where it belongs.
    #[inline(always)]
    pub fn find(&self, hash: u32, is_key: impl Fn(usize) -> bool) -> Result<u32, usize> {
        let mut slot = (hash >> self.shift) as usize;
        loop {
            match self.slots[slot] {
                0 => return Err(slot),
                entry if (entry >> 32) as u32 == hash && is_key(entry as u32 as usize - 1) => {
                    return Ok(entry as u32 - 1);
                }
                _ => slot = (slot + 1) & (self.slots.len() - 1),
            }
        }
    }

    #[inline]
    pub fn insert(&mut self, slot: usize, hash: u32, group: u32) -> u32 {
        self.slots[slot] = u64::from(hash) << 32 | u64::from(group + 1);
        self.entries += 1;
        group
    }

    /// Turns the hashes that are surely absent into one whose search ends at once.
    pub fn sift(&self, hashes: &mut [u32]) {
        let free_slot = self.slots.iter().position(|&entry| entry == 0);
        let Some(free_slot) = free_slot.filter(|_| self.slots.len() > 1 << 17) else { return };
        let place = |hash: u32| ((hash >> (self.shift - 2)) as usize / 32, 1 << ((hash >> (self.shift - 2)) % 32));
        let sieve = self.sieve.get_or_init(|| {
            let mut sieve = vec![0; self.slots.len() / 8];
            for (word, bit) in self.slots.iter().map(|entry| place((entry >> 32) as u32)) {
                sieve[word] |= bit;
            }
            sieve
        });
        for hash in hashes {
            let (word, bit) = place(*hash);
            *hash = if sieve[word] & bit == 0 { (free_slot as u32) << self.shift } else { *hash };
        }
    }

    /// For each hash, the first group that has it, or `u32::MAX`.
    pub fn guess_all(&self, hashes: &[u32], groups: &mut Vec<u32>) {
        // Wasm cannot prefetch, but reading the slots in one loop with no branch overlaps their cache misses.
        if self.slots.len() > 1 << 15 {
            let slots = hashes.iter().map(|hash| self.slots[(hash >> self.shift) as usize]);
            std::hint::black_box(slots.fold(0, |all, entry| all ^ entry));
        }
        groups.extend(hashes.iter().map(|&hash| self.find(hash, |_| true).unwrap_or(u32::MAX)));
    }
}

/// Only 64-bit products: the usual fast hashes multiply to 128 bits, which wasm does in software.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

#[inline]
pub fn finish_hash(hash: u64) -> u32 {
    (hash.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}
