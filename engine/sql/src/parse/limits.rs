//! ClickHouse's limits on the size of a statement. They also bound the recursion of everything that walks the tree.

use data::{Code, Error, Result, bail, error, not_modelled};

use super::Parser;
use crate::ParseOptions;
use crate::ast::{Expr, ExprKind};

/// `max_parser_depth` and `max_ast_depth`.
pub const MAX_DEPTH: usize = 1000;
/// Above the 498 calls that ClickHouse nests, and within the 500 KB of stack that Chromium gives a worker.
const MAX_NESTING: usize = 512;
const MAX_BACKTRACKS: usize = 10_000;

/// How large the statement is so far.
#[derive(Default)]
pub struct Size {
    nesting: usize,
    /// Of the tallest expression in the operand that is being read.
    pub height: usize,
    elements: u64,
    backtracks: usize,
}

/// A setting can raise ClickHouse's limits on depth, but not the model's.
pub fn unless_raised(error: Error, options: &ParseOptions) -> Error {
    let is_raised = ["max_parser_depth", "max_ast_depth"].iter().any(|name| options.settings.is_changed(name));
    match error.code {
        Code::TOO_DEEP_RECURSION | Code::TOO_DEEP_AST if is_raised => not_modelled!("syntax over {MAX_DEPTH} deep"),
        _ => error,
    }
}

pub fn too_deep() -> Error {
    error!(TOO_DEEP_RECURSION, "Maximum parse depth ({MAX_DEPTH}) exceeded")
}

pub fn too_tall() -> Error {
    error!(TOO_DEEP_AST, "AST is too deep. Maximum: {MAX_DEPTH}")
}

impl Parser<'_> {
    /// Every recursive rule goes through here or through [`descend`](Self::descend), and one that takes much stack
    /// through both.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = rule(self);
        self.ascend();
        result
    }

    pub(super) fn descend(&mut self) -> Result<()> {
        if self.size.nesting == MAX_NESTING {
            return Err(not_modelled!("syntax nested more than {MAX_NESTING} levels deep").at(self.span(0)));
        }
        self.size.nesting += 1;
        Ok(())
    }

    pub(super) fn ascend(&mut self) {
        self.size.nesting -= 1;
    }

    /// Notes one more level above the expressions just parsed.
    pub(super) fn grow(&mut self) -> Result<()> {
        self.size.height += 1;
        if self.size.height > MAX_DEPTH { Err(too_tall().at(self.span(0))) } else { Ok(()) }
    }

    pub(super) fn count_backtrack(&mut self) -> Result<()> {
        self.size.backtracks += 1;
        if self.size.backtracks > MAX_BACKTRACKS {
            bail!(TOO_SLOW_PARSING, "Maximum amount of backtracking ({MAX_BACKTRACKS}) exceeded");
        }
        Ok(())
    }

    /// Adds an expression, without its subqueries, to the size of the statement.
    pub(super) fn count(&mut self, expr: &Expr) -> Result<()> {
        let (elements, depth) = measure(expr);
        self.size.elements += elements;
        let limit = self.options.settings.number("max_ast_elements");
        if limit > 0 && self.size.elements > limit {
            return Err(error!(TOO_BIG_AST, "AST is too big. Maximum: {limit}").at(expr.span));
        }
        if depth > MAX_DEPTH {
            return Err(too_tall().at(expr.span));
        }
        Ok(())
    }
}

/// Elements and depth, as ClickHouse counts: a call is two, itself and its list, and a list of literals is one.
fn measure(expr: &Expr) -> (u64, usize) {
    let children = match &expr.kind {
        ExprKind::Call(call) if !expr.is_literal() => call.arguments.as_slice(),
        ExprKind::Lambda { body, .. } => std::slice::from_ref(&**body),
        _ => return (1, 1),
    };
    children.iter().map(measure).fold((2, 2), |total, child| (total.0 + child.0, total.1.max(child.1 + 2)))
}
