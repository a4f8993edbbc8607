//! ClickHouse's limits on the size of a statement. They also bound the recursion of everything that walks the tree.

use data::{Error, Result, bail, error, not_modelled};

use super::Parser;
use crate::ast::{Expr, ExprKind};

/// `max_parser_depth` and `max_ast_depth`.
pub const MAX_DEPTH: usize = 1000;
/// The parser recurses where ClickHouse's does not, so it stops sooner to spare the stack.
const MAX_NESTING: usize = 256;
const MAX_BACKTRACKS: usize = 10_000;

pub fn too_deep() -> Error {
    error!(TOO_DEEP_RECURSION, "Maximum parse depth ({MAX_DEPTH}) exceeded")
}

pub fn too_tall() -> Error {
    error!(TOO_DEEP_AST, "AST is too deep. Maximum: {MAX_DEPTH}")
}

impl Parser<'_, '_> {
    /// Every recursive rule goes through here.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let nesting = self.state.nesting.get();
        if nesting >= MAX_NESTING {
            return Err(not_modelled!("syntax nested more than {MAX_NESTING} levels deep").at(self.span(0)));
        }
        self.state.nesting.set(nesting + 1);
        let result = rule(self);
        self.state.nesting.set(nesting);
        result
    }

    /// Notes one more level above the expressions just parsed.
    pub(super) fn grow(&self) -> Result<()> {
        self.state.height.update(|height| height + 1);
        if self.state.height.get() > MAX_DEPTH { Err(too_tall().at(self.span(0))) } else { Ok(()) }
    }

    pub(super) fn count_backtrack(&self) -> Result<()> {
        self.state.backtracks.update(|count| count + 1);
        if self.state.backtracks.get() > MAX_BACKTRACKS {
            bail!(TOO_SLOW_PARSING, "Maximum amount of backtracking ({MAX_BACKTRACKS}) exceeded");
        }
        Ok(())
    }

    /// Adds an expression, without its subqueries, to the size of the statement.
    pub(super) fn count(&self, expr: &Expr) -> Result<()> {
        let (elements, depth) = measure(expr);
        self.state.elements.update(|total| total + elements);
        let limit = self.state.max_elements;
        if limit > 0 && self.state.elements.get() > limit {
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
