//! Named, typed columns of equal length.

use std::ops::Range;
use std::sync::Arc;

use crate::{Column, DataType};

/// ClickHouse's `max_block_size`.
pub const BLOCK_ROWS: usize = 65_409;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Arc<str>,
    pub ty: DataType,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, ty: DataType) -> Self {
        Self { name: name.into(), ty }
    }
}

/// `fields`, then those of `more` whose names it lacks.
pub fn with_fields(fields: &[Field], more: impl IntoIterator<Item = Field>) -> Vec<Field> {
    let mut all = fields.to_vec();
    for field in more {
        if all.iter().all(|known| known.name != field.name) {
            all.push(field);
        }
    }
    all
}

/// `fields` and `columns` run in step. `rows` is explicit because `count()` reads no column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub fields: Vec<Field>,
    pub columns: Vec<Column>,
    pub rows: usize,
}

impl Block {
    /// No columns yet.
    pub fn of_rows(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn empty(fields: Vec<Field>) -> Self {
        Self { columns: fields.iter().map(|field| Column::defaults(&field.ty, 0)).collect(), fields, rows: 0 }
    }

    pub fn push(&mut self, field: Field, column: Column) {
        debug_assert_eq!(column.len(), self.rows);
        self.fields.push(field);
        self.columns.push(column);
    }

    /// Replaces the column of that name, or appends it.
    pub fn set(&mut self, field: Field, column: Column) {
        match self.position(&field.name) {
            Some(position) => (self.fields[position], self.columns[position]) = (field, column),
            None => self.push(field, column),
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| &*field.name == name)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.position(name).map(|position| &self.columns[position])
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Field, &Column)> {
        self.fields.iter().zip(&self.columns)
    }

    pub fn slice(&self, rows: Range<usize>) -> Block {
        self.map(rows.len(), |column| column.slice(rows.clone()))
    }

    pub fn take(&self, rows: &[u32]) -> Block {
        self.map(rows.len(), |column| column.take(rows))
    }

    /// The rows where `mask` is not 0.
    pub fn filter(&self, mask: &[u8]) -> Block {
        match crate::mask::count(mask) {
            kept if kept == self.rows => self.clone(),
            kept if self.columns.is_empty() => Block::of_rows(kept),
            _ => self.take(&Column::selected_rows(mask)),
        }
    }

    /// Blocks that all have `fields`, end to end.
    pub fn concat(fields: &[Field], blocks: &[Block]) -> Block {
        if blocks.is_empty() {
            return Block::empty(fields.to_vec());
        }
        let pieces = |position: usize| blocks.iter().map(|block| block.columns[position].clone()).collect::<Vec<_>>();
        Block {
            fields: fields.to_vec(),
            columns: (0..fields.len()).map(|position| Column::concat(&pieces(position))).collect(),
            rows: blocks.iter().map(|block| block.rows).sum(),
        }
    }

    /// See [`Column::with_dictionaries`].
    pub fn with_dictionaries(&self) -> Block {
        self.map(self.rows, Column::with_dictionaries)
    }

    pub fn byte_size(&self) -> u64 {
        self.iter().map(|(field, column)| column.byte_size(&field.ty)).sum()
    }

    pub fn bytes_held(&self) -> u64 {
        self.columns.iter().map(Column::bytes_held).sum()
    }

    fn map(&self, rows: usize, change: impl Fn(&Column) -> Column) -> Block {
        Block { fields: self.fields.clone(), columns: self.columns.iter().map(change).collect(), rows }
    }
}
