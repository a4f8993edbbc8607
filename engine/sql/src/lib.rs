//! SQL text to the syntax tree in [`ast`], and back.
//!
//! [`split`] cuts a script into statements, and [`parse_statement`] reads one. Valid ClickHouse that the tree cannot
//! hold is refused as NOT_MODELLED; only a true mistake is a SYNTAX_ERROR. Every node prints as ClickHouse prints it.

pub mod ast;
pub mod names;
mod parse;
mod print;
pub mod scan;
mod script;
mod settings;
mod table;

use std::collections::BTreeMap;

use data::Result;
pub use script::{Piece, split};
pub use settings::{Listed, Settings};

/// What of the connection's state the parser needs. Query parameters are replaced while parsing.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    pub settings: Settings,
    /// By name, without the `param_` of SET, whose value the parser always gives as a string.
    pub parameters: BTreeMap<String, String>,
}

pub fn parse_statement(text: &str, options: &ParseOptions) -> Result<ast::Statement> {
    let head = script::inline_data(text).map_or(text, |data| &text[..data.offset]);
    parse::whole(head, options, |parser| parser.statement())
}

pub fn parse_expr(text: &str, options: &ParseOptions) -> Result<ast::Expr> {
    parse::whole(text, options, |parser| parser.aliased())
}

pub fn parse_type(text: &str) -> Result<ast::TypeName> {
    parse::whole(text, &ParseOptions::default(), |parser| parser.type_name())
}
