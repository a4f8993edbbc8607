//! Values and blocks as text, both ways.
#![allow(unused_variables)]

use crate::{Block, Column, DataType, Field, Result};

/// How one value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// As `toString` gives it.
    Plain,
    /// As in TabSeparated.
    Escaped,
    /// As an SQL literal, or inside an array.
    Quoted,
    Csv,
    Json,
}

/// Fails only for an aggregate state, whose bytes are not modelled.
pub fn write_value(out: &mut Vec<u8>, column: &Column, ty: &DataType, row: usize, style: Style) -> Result<()> {
    todo!()
}

/// One cell for a person to read.
pub fn display(column: &Column, ty: &DataType, row: usize, style: Style) -> String {
    todo!()
}

/// `'it\'s'`
pub fn quote(text: &[u8]) -> String {
    format!("'{}'", String::from_utf8_lossy(text).replace('\\', "\\\\").replace('\'', "\\'"))
}

/// The name as SQL needs it: in backquotes unless it is a plain word.
pub fn identifier(name: &str) -> String {
    name.into()
}

/// A result in one of ClickHouse's output formats, by name.
pub fn write_block(out: &mut Vec<u8>, format: &str, block: &Block, totals: Option<&Block>) -> Result<()> {
    todo!()
}

/// Rows on their way into a table.
pub struct InputRows {
    pub block: Block,
    /// For each column, 1 where the input left the value to the column's DEFAULT.
    pub omitted: Vec<Option<Vec<u8>>>,
}

/// The data of `INSERT … FORMAT name`, for any format but Values. An error's span is within `text`.
pub fn read_block(text: &str, format: &str, fields: &[Field]) -> Result<InputRows> {
    todo!()
}
