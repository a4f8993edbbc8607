//! The hooks by which sqlparser's expression parser builds our tree.
//!
//! sqlparser decides which operator takes which operands. The hooks give it ClickHouse's precedences, and read each
//! operand and operator. Its own tree has no place for ours, so the operands wait on a stack beside it.

use std::cell::{Cell, RefCell};
use std::fmt;

use data::{Error, Result};
use sqlparser::ast::{self as foreign, helpers::attached_token::AttachedToken};
use sqlparser::dialect::Dialect;
use sqlparser::parser::{self, ParserError};

use super::Parser;
use crate::ParseOptions;
use crate::ast::Expr;

/// What the parser knows about one statement, apart from its place in it.
#[derive(Default)]
pub struct State {
    pub text: String,
    pub options: ParseOptions,
    pub max_elements: u64,
    operands: RefCell<Vec<Operand>>,
    failure: Cell<Option<Error>>,
    /// An operand that is already parsed, and its height, for the next expression to start with.
    pub resumed: Cell<Option<(Expr, usize)>>,
    /// The aliases and lambda parameters so far, which `IN name` must not take for tables.
    pub aliases: RefCell<Vec<String>>,
    pub in_expression: Cell<bool>,
    pub in_view: Cell<bool>,
    /// In CREATE, ALTER and DELETE, where ClickHouse puts function names in their own case before it stores them.
    pub is_stored: Cell<bool>,
    pub nesting: Cell<usize>,
    pub select_depth: Cell<u64>,
    /// Of the tallest expression in the operand that is being read.
    pub height: Cell<usize>,
    pub elements: Cell<u64>,
    pub backtracks: Cell<usize>,
}

pub struct Operand {
    pub expr: Expr,
    /// Where its text starts, brackets included.
    pub start: usize,
    /// The function, if this is a chain of AND, OR or `||` that the next link may join.
    pub chain: Option<&'static str>,
    pub height: usize,
}

type Hooked<T> = Option<std::result::Result<T, ParserError>>;

impl State {
    pub fn new(text: &str, options: &ParseOptions) -> Self {
        let max_elements = options.settings.number("max_ast_elements");
        Self { text: text.into(), options: options.clone(), max_elements, ..Self::default() }
    }

    fn hook(
        &self,
        cursor: &mut parser::Parser,
        levels: usize,
        rule: fn(&mut Parser) -> Result<Operand>,
    ) -> Hooked<foreign::Expr> {
        let tallest_sibling = self.height.replace(0);
        let result = Parser { cursor, state: self }.nested_by(levels, rule);
        self.height.update(|height| height.max(tallest_sibling));
        Some(match result {
            Ok(operand) => {
                self.operands.borrow_mut().push(operand);
                Ok(foreign::Expr::Wildcard(AttachedToken::empty()))
            }
            Err(error) => {
                self.failure.set(Some(error));
                Err(ParserError::ParserError(String::new()))
            }
        })
    }
}

impl Dialect for State {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_ascii_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        u8::try_from(character).is_ok_and(crate::scan::is_word_byte)
    }

    fn parse_prefix(&self, cursor: &mut parser::Parser) -> Hooked<foreign::Expr> {
        self.hook(cursor, 1, |parser| parser.operand())
    }

    fn parse_infix(&self, cursor: &mut parser::Parser, _: &foreign::Expr, _: u8) -> Hooked<foreign::Expr> {
        self.hook(cursor, super::limits::OPERATOR_LEVELS, |parser| {
            let left = parser.pop_operand()?;
            parser.operation(left)
        })
    }

    fn get_next_precedence(&self, cursor: &parser::Parser) -> Hooked<u8> {
        let text = |ahead: usize| {
            let span = super::tokens::span(cursor.token_at(cursor.index() + ahead));
            &self.text[span.start..span.end]
        };
        Some(Ok(super::expression::operator(&text).map_or(0, |operator| operator.precedence)))
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("ClickHouse")
    }
}

impl Parser<'_, '_> {
    /// An expression whose operators all bind tighter than `precedence`.
    pub(super) fn tighter_than(&mut self, precedence: u8) -> Result<Expr> {
        let waiting = self.state.operands.borrow().len();
        if self.cursor.parse_subexpr(precedence).is_err() {
            self.state.operands.borrow_mut().truncate(waiting);
            return Err(self.state.failure.take().unwrap_or_else(|| self.expected("an expression")));
        }
        Ok(self.pop_operand()?.expr)
    }

    /// Makes the next expression start with `operand`, which has just been read.
    pub(super) fn resume(&self, operand: Expr) {
        self.state.resumed.set(Some((operand, self.state.height.get())));
    }

    fn pop_operand(&self) -> Result<Operand> {
        self.state.operands.borrow_mut().pop().ok_or_else(|| self.expected("an expression"))
    }
}
