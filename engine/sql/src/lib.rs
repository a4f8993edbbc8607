//! SQL text to the syntax tree in [`ast`], and back.
#![allow(unused_variables)]

pub mod ast;
pub mod names;
mod print;
mod settings;

use std::collections::BTreeMap;

use data::Result;
pub use settings::Settings;

/// One statement of a script.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece<'a> {
    /// Without the comments before it and the semicolon after it.
    pub text: &'a str,
    /// Where `text` starts in the script.
    pub offset: usize,
    /// The names or numbers in its `-- { serverError … }` hint.
    pub expected_errors: Vec<&'a str>,
}

/// Never fails: a broken statement fails when it is parsed, after those before it have run.
pub fn split(script: &str) -> Vec<Piece<'_>> {
    todo!()
}

/// What of the connection's state the parser needs. Query parameters are replaced while parsing.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    pub settings: Settings,
    pub parameters: BTreeMap<String, String>,
}

pub fn parse_statement(text: &str, options: &ParseOptions) -> Result<ast::Statement> {
    todo!()
}

pub fn parse_expr(text: &str, options: &ParseOptions) -> Result<ast::Expr> {
    todo!()
}

pub fn parse_type(text: &str) -> Result<ast::TypeName> {
    todo!()
}
