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
mod error;
pub mod group;
pub mod hash;
pub mod integers;
mod kernels;
mod limits;
mod lists;
pub mod mask;
pub mod sort;
mod strings;
pub mod supertype;
pub mod text;
pub mod time;
mod types;
mod value;

pub use block::{BLOCK_ROWS, Block, Field, with_fields};
pub use buffer::Buffer;
pub use builder::ColumnBuilder;
pub use code::Code;
pub use column::{Arrays, Column, Native, Run};
pub use error::{Error, ErrorDetails, Result, Span};
pub use limits::{check_held, check_text_size};
pub use lists::{Arrange, CollectTree};
pub use strings::{Strings, StringsBuilder, Texts, append};
pub use types::{AggregateType, DataType, EnumType, IntervalUnit, TupleType};
pub use value::Value;
