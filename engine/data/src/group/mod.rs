//! Numbering distinct keys. GROUP BY, DISTINCT, LIMIT BY, IN, joins and partitioning all use this one table.

mod keys;
mod tables;

use crate::{Column, DataType, StringsBuilder};
use keys::Keys;
use tables::{DirectTable, HashTable};

/// Keys are packed this many rows at a time, so that the packed form stays in the cache.
const BATCH_ROWS: usize = 2048;

/// Groups are numbered from 0 in the order first seen, so no result depends on a hash. NULL equals NULL.
/// With no key columns, every row is in group 0.
#[derive(Clone, Debug)]
pub struct Grouper {
    groups: usize,
    table: Table,
    /// The packed key of each group, end to end.
    words: Vec<u64>,
    /// For each string in the key, that of each group.
    strings: Vec<StringsBuilder>,
    /// For each key column, its rows in pieces; none where `strings` has them.
    pieces: Vec<KeyPieces>,
}

#[derive(Clone, Debug)]
enum Table {
    Direct(DirectTable),
    Hash(HashTable),
}

#[derive(Clone, Debug)]
enum KeyPieces {
    Columns(Vec<Column>),
    InStrings(usize),
}

impl Grouper {
    pub const ABSENT: u32 = u32::MAX;

    pub fn new(key_types: &[DataType]) -> Self {
        let columns: Vec<_> = key_types.iter().map(|ty| Column::defaults(ty, 0)).collect();
        let pieces = columns.iter().enumerate().map(|(position, column)| match column {
            Column::Strings(_) => KeyPieces::InStrings(Keys::pack(&columns[..position], 0..0).strings.len()),
            _ => KeyPieces::Columns(vec![column.clone()]),
        });
        let keys = Keys::pack(&columns, 0..0);
        let is_one_number = keys.words.len() == 1 && keys.strings.is_empty();
        Self {
            groups: 0,
            table: if is_one_number {
                Table::Direct(DirectTable::default())
            } else {
                Table::Hash(HashTable::default())
            },
            words: Vec::new(),
            strings: vec![StringsBuilder::with_rows(0); keys.strings.len()],
            pieces: pieces.collect(),
        }
    }

    /// Each row's group, adding the new ones.
    pub fn assign(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        let mut groups = Vec::with_capacity(rows);
        let mut first_rows = Vec::new();
        for start in (0..rows).step_by(BATCH_ROWS) {
            let batch = Keys::pack(keys, start..rows.min(start + BATCH_ROWS));
            let mut hashes = self.find_most(&batch, &mut groups);
            if groups[start..].iter().fold(true, |all, &group| all & (group != Self::ABSENT)) {
                continue;
            }
            self.make_room(&batch, rows - start);
            let Self { groups: count, table, words, strings, .. } = self;
            let mut add = |row: usize| {
                first_rows.push((start + row) as u32);
                *count += 1;
                *count as u32 - 1
            };
            let absent = groups[start..].iter_mut().enumerate().filter(|(_, group)| **group == Self::ABSENT);
            match table {
                Table::Direct(table) => {
                    let own = &*batch.words[0];
                    for (row, group) in absent {
                        *group = table.get_or_insert(own[row], || {
                            words.push(own[row]);
                            add(row)
                        });
                    }
                }
                Table::Hash(table) => {
                    let hashes = hashes.get_or_insert_with(|| batch.hashes());
                    for (row, group) in absent {
                        let found = table.find(hashes[row], |group| batch.equals(row, words, strings, group));
                        *group = found.unwrap_or_else(|slot| {
                            batch.store(row, words, strings);
                            table.insert(slot, hashes[row], add(row))
                        });
                    }
                }
            }
        }
        for (pieces, key) in self.pieces.iter_mut().zip(keys) {
            if let (KeyPieces::Columns(pieces), false) = (pieces, first_rows.is_empty()) {
                pieces.push(key.take(&first_rows));
            }
        }
        groups
    }

    /// Each row's group, or [`ABSENT`](Self::ABSENT).
    pub fn find(&self, keys: &[Column], rows: usize) -> Vec<u32> {
        let mut groups = Vec::with_capacity(rows);
        for start in (0..rows).step_by(BATCH_ROWS) {
            let batch = Keys::pack(keys, start..rows.min(start + BATCH_ROWS));
            let (Some(hashes), Table::Hash(table)) = (self.find_most(&batch, &mut groups), &self.table) else {
                continue;
            };
            for (row, group) in groups[start..].iter_mut().enumerate().filter(|(_, group)| **group == Self::ABSENT) {
                let found = table.find(hashes[row], |group| batch.equals(row, &self.words, &self.strings, group));
                *group = found.unwrap_or(Self::ABSENT);
            }
        }
        groups
    }

    /// Appends each row's group, but may miss a key that shares its hash with another. Gives the hashes, if it used any.
    fn find_most(&self, batch: &Keys, groups: &mut Vec<u32>) -> Option<Vec<u32>> {
        match &self.table {
            Table::Direct(table) => {
                table.get_all(&batch.words[0], groups);
                None
            }
            Table::Hash(table) => {
                let (hashes, start) = (batch.hashes(), groups.len());
                table.guess_all(&hashes, groups);
                batch.confirm(0, &mut groups[start..], &self.words, &self.strings);
                Some(hashes)
            }
        }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// One row for each group.
    pub fn keys(&self) -> Vec<Column> {
        let column = |pieces: &KeyPieces| match pieces {
            KeyPieces::Columns(pieces) => Column::concat(pieces),
            KeyPieces::InStrings(position) => self.strings[*position].clone().finish(),
        };
        self.pieces.iter().map(column).collect()
    }

    /// Readies the table for a batch that may be all new keys. Keys too far apart end the direct table for good.
    fn make_room(&mut self, batch: &Keys, rows_to_come: usize) {
        if let Table::Direct(table) = &mut self.table
            && !table.cover(&batch.words[0], self.groups + rows_to_come)
        {
            let mut table = HashTable::default();
            table.reserve(self.groups);
            for (group, &word) in (0..).zip(&self.words) {
                let hash = keys::finish_hash(keys::mix(0, word));
                if let Err(slot) = table.find(hash, |_| false) {
                    table.insert(slot, hash, group);
                }
            }
            self.table = Table::Hash(table);
        }
        if let Table::Hash(table) = &mut self.table {
            table.reserve(self.groups + batch.words[0].len());
        }
    }
}
