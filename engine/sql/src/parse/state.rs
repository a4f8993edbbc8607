//! What the parser remembers as it reads a statement.

use std::cell::{Cell, RefCell};

use crate::ParseOptions;
use crate::ast::Expr;

/// What the parser knows about one statement, apart from its place in it.
#[derive(Default)]
pub struct State {
    pub text: String,
    pub options: ParseOptions,
    pub max_elements: u64,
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

impl State {
    pub fn new(text: &str, options: &ParseOptions) -> Self {
        let max_elements = options.settings.number("max_ast_elements");
        Self { text: text.into(), options: options.clone(), max_elements, ..Self::default() }
    }
}
