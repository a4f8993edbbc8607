//! Values and blocks as text, both ways.

mod formats;
mod input;
pub mod json;
mod pretty;
mod read;
mod read_scalar;
mod strings;
mod write;

pub use formats::write_block;
pub use input::{InputRows, read_block};
pub use pretty::write_pretty;
pub use read::read_literal;
pub(crate) use read::{Reader, Source};
pub use read_scalar::{parse_ipv4, parse_ipv6};
pub use strings::{hex_digit, identifier, quote, unescape};
pub use write::{Style, display, float, readable, readable_quantity, two_digits, write_digits, write_value};
pub(crate) use write::{power_of_ten, to_strings};
