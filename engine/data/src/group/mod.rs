//! Numbering distinct keys. GROUP BY, DISTINCT, LIMIT BY, IN, joins and partitioning all use this one table.

mod keys;
mod lead;
mod members;
mod tables;
mod texts;

use keys::{Keys, numbered};
use lead::Lead;
pub use members::{group_offsets, sorted_by_group};
use tables::{DirectTable, HashTable, finish_hash, mix};
pub(crate) use texts::TextTable;

use crate::{Column, DataType};

/// Keys are packed this many rows at a time, so that the packed form stays in the cache.
const BATCH_ROWS: usize = 2048;
const ABSENT: u32 = Grouper::ABSENT;

/// Groups are numbered from 0 in the order first seen, so no result depends on a hash. NULL equals NULL.
/// With no key columns, every row is in group 0.
pub struct Grouper {
    groups: usize,
    table: Table,
    /// The packed key of each group, end to end.
    words: Vec<u64>,
    /// For each string or array in the key.
    texts: Vec<TextTable>,
    lead: Option<Lead>,
    /// For each key column, the first rows of the groups, in pieces.
    pieces: Vec<Vec<Column>>,
    piece_bytes: u64,
}

enum Table {
    /// The key is one string, whose number is its group.
    Text,
    Direct(DirectTable),
    Hash(HashTable),
}

impl Grouper {
    pub const ABSENT: u32 = u32::MAX;

    pub fn new(key_types: &[DataType]) -> Self {
        let columns = Vec::from_iter(key_types.iter().map(|ty| Column::defaults(ty, 0)));
        let mut texts = Vec::new();
        let mut add_table = |_: &_| {
            texts.push(TextTable::default());
            Vec::new()
        };
        let numbers = Vec::from_iter(columns.iter().map(|column| numbered(column, &mut add_table)));
        let table = match (&columns[..], Keys::pack(&numbers, 0..0).words.len()) {
            ([Column::Strings(_)], _) => Table::Text,
            (_, 1) => Table::Direct(DirectTable::default()),
            _ => Table::Hash(HashTable::default()),
        };
        Self {
            groups: 0,
            table,
            words: Vec::new(),
            texts,
            lead: None,
            piece_bytes: 0,
            pieces: columns.into_iter().map(|none| vec![none]).collect(),
        }
    }

    /// Each row's group, adding the new ones.
    pub fn assign(&mut self, keys: &[Column], rows: usize) -> Vec<u32> {
        if let Table::Text = self.table {
            let groups = self.texts[0].assign(keys[0].strings());
            self.groups = self.texts[0].count();
            return groups;
        }
        let mut tables = self.texts.iter_mut();
        let mut number = |strings: &_| tables.next().map_or(Vec::new(), |table| table.assign(strings));
        let numbers = Vec::from_iter(keys.iter().map(|key| numbered(key, &mut number)));
        if self.groups == 0
            && let Some(lead) = Lead::choose(keys, &numbers)
        {
            (self.lead, self.table) = (Some(lead), Table::Hash(HashTable::default()));
        }
        let leads = self.lead.as_ref().map_or(Vec::new(), |lead| lead.numbers(&numbers));
        if let (Some(lead), Some(&last)) = (&mut self.lead, leads.iter().max()) {
            lead.first_groups.resize(lead.first_groups.len().max(last as usize + 1), ABSENT);
        }
        let (mut groups, mut first_rows) = (Vec::with_capacity(rows), Vec::new());
        for start in (0..rows).step_by(BATCH_ROWS) {
            let batch = Keys::pack(&numbers, start..rows.min(start + BATCH_ROWS));
            let mut hashes = self.find_most(&batch, &leads, false, &mut groups);
            if groups[start..].iter().fold(true, |all, &group| all & (group != ABSENT)) {
                continue;
            }
            self.make_room(&batch, rows - start);
            let Self { groups: count, table, words, lead, .. } = self;
            let mut add = |row: usize| {
                first_rows.push((start + row) as u32);
                *count += 1;
                *count as u32 - 1
            };
            let absent = groups[start..].iter_mut().enumerate().filter(|(_, group)| **group == ABSENT);
            if let Table::Direct(table) = table {
                let own = &*batch.words[0];
                for (row, group) in absent {
                    *group = table.get_or_insert(own[row], || {
                        words.push(own[row]);
                        add(row)
                    });
                }
            } else if let Table::Hash(table) = table {
                let hashes = hashes.get_or_insert_with(|| batch.hashes());
                for (row, group) in absent {
                    if let Some(first) = lead.as_mut().map(|lead| &mut lead.first_groups[leads[start + row] as usize]) {
                        if *first == ABSENT {
                            batch.store(row, words);
                            *first = add(row);
                        }
                        if batch.equals(row, words, *first as usize) {
                            *group = *first;
                            continue;
                        }
                    }
                    *group = table.find(hashes[row], |group| batch.equals(row, words, group)).unwrap_or_else(|slot| {
                        batch.store(row, words);
                        table.insert(slot, hashes[row], add(row))
                    });
                }
            }
        }
        for (pieces, key) in self.pieces.iter_mut().zip(keys).filter(|_| !first_rows.is_empty()) {
            let piece = key.take(&first_rows);
            self.piece_bytes += piece.bytes_held();
            pieces.push(piece);
        }
        groups
    }

    /// Each row's group, or [`ABSENT`](Self::ABSENT).
    pub fn find(&self, keys: &[Column], rows: usize) -> Vec<u32> {
        if let Table::Text = self.table {
            return self.texts[0].find(keys[0].strings());
        }
        // An unknown string gets a number that no stored key has.
        let mut tables = self.texts.iter();
        let mut number = |strings: &_| tables.next().map_or(Vec::new(), |table| table.find(strings));
        let numbers = Vec::from_iter(keys.iter().map(|key| numbered(key, &mut number)));
        let leads = self.lead.as_ref().map_or(Vec::new(), |lead| lead.numbers(&numbers));
        let mut groups = Vec::with_capacity(rows);
        for start in (0..rows).step_by(BATCH_ROWS) {
            let batch = Keys::pack(&numbers, start..rows.min(start + BATCH_ROWS));
            let (Some(hashes), Table::Hash(table)) = (self.find_most(&batch, &leads, true, &mut groups), &self.table)
            else {
                continue;
            };
            for (row, group) in groups[start..].iter_mut().enumerate().filter(|(_, group)| **group == ABSENT) {
                *group = table.find(hashes[row], |group| batch.equals(row, &self.words, group)).unwrap_or(ABSENT);
            }
        }
        groups
    }

    /// Appends each row's group, but may miss a key that shares its hash with another. Gives the hashes, if it used any.
    fn find_most(&self, batch: &Keys, leads: &[u32], sifts: bool, groups: &mut Vec<u32>) -> Option<Vec<u32>> {
        if let Table::Direct(table) = &self.table {
            table.get_all(&batch.words[0], groups);
        }
        let Table::Hash(table) = &self.table else { return None };
        let (mut hashes, start) = (batch.hashes(), groups.len());
        if sifts {
            table.sift(&mut hashes);
        }
        table.guess_all(&hashes, groups);
        batch.confirm(&mut groups[start..], &self.words);
        if let Some(lead) = &self.lead {
            lead.follow(batch, &leads[start..], &self.words, &mut groups[start..]);
        }
        Some(hashes)
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn bytes_held(&self) -> u64 {
        let table = if let Table::Hash(table) = &self.table { table.bytes_held() } else { 4 * self.groups as u64 };
        let texts: u64 = self.texts.iter().map(TextTable::bytes_held).sum();
        table + texts + 8 * self.words.len() as u64 + self.piece_bytes
    }

    /// One row for each group.
    pub fn keys(&self) -> Vec<Column> {
        match self.table {
            Table::Text => vec![self.texts[0].texts().into()],
            _ => self.pieces.iter().map(|pieces| Column::concat(pieces)).collect(),
        }
    }

    /// Readies the table for a batch that may be all new keys. Keys too far apart end the direct table for good.
    fn make_room(&mut self, batch: &Keys, rows_to_come: usize) {
        if let Table::Direct(table) = &mut self.table
            && !table.cover(&batch.words[0], self.groups + rows_to_come)
        {
            let mut table = HashTable::default();
            table.reserve(self.groups);
            for (group, &word) in (0..).zip(&self.words) {
                let hash = finish_hash(mix(0, word));
                if let Err(slot) = table.find(hash, |_| false) {
                    table.insert(slot, hash, group);
                }
            }
            self.table = Table::Hash(table);
        }
        if let Table::Hash(table) = &mut self.table {
            table.reserve(batch.words[0].len());
        }
    }
}
