//! Types, values and immutable typed columns, with the kernels and text formats that work on them.
//!
//! A [`Column`] knows only its layout in memory; the [`DataType`] beside it says what the bits mean.

mod block;
mod buffer;
mod builder;
pub mod cast;
mod code;
mod column;
mod copies;
mod copy;
mod error;
pub mod group;
pub mod hash;
mod kernels;
mod lists;
pub mod mask;
pub mod sort;
pub mod supertype;
pub mod text;
pub mod time;
mod types;
mod value;

pub use block::{BLOCK_ROWS, Block, Field, with_fields};
pub use buffer::Buffer;
pub use builder::ColumnBuilder;
pub use code::Code;
pub use column::{Arrays, Column, Native, Run, Strings, StringsBuilder, check_text_size};
pub use copy::append;
pub use error::{Error, ErrorDetails, Result, Span};
pub use lists::{Arrange, CollectTree};
pub use types::{AggregateType, DataType, EnumType, IntervalUnit, TupleType};
pub use value::Value;
