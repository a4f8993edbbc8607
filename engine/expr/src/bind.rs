//! Typing: names become columns, calls become kernels, constants fold.

use data::{Block, Field, Result};
use sql::ast;

use crate::{Bound, Context};

/// What the names in an expression mean.
pub trait Scope {
    fn context(&self) -> &Context;

    /// A column, an alias, or a part of one such as `point.x`. Lambda parameters never get here.
    fn name(&mut self, path: &[String]) -> Result<Bound>;

    /// The rows of a scalar subquery, or of the right side of IN.
    fn subquery(&mut self, query: &ast::Query) -> Result<Block>;

    /// Offered every node before the binder looks at it.
    fn intercept(&mut self, _expr: &ast::Expr) -> Result<Option<Bound>> {
        Ok(None)
    }
}

pub trait Subqueries {
    fn rows(&self, query: &ast::Query) -> Result<Block>;
}

/// The scope of an expression that belongs to one table: a key, a default, a mutation's predicate.
pub struct ColumnScope<'a> {
    pub context: &'a Context,
    pub columns: &'a [Field],
    /// ALIAS columns: each is its expression, cast to the field's type.
    pub aliases: &'a [(Field, ast::Expr)],
    /// `None` where subqueries are not allowed.
    pub subqueries: Option<&'a dyn Subqueries>,
}

impl<'a> ColumnScope<'a> {
    pub fn new(context: &'a Context, columns: &'a [Field]) -> Self {
        Self { context, columns, aliases: &[], subqueries: None }
    }
}

impl Scope for ColumnScope<'_> {
    fn context(&self) -> &Context {
        self.context
    }

    fn name(&mut self, path: &[String]) -> Result<Bound> {
        todo!()
    }

    fn subquery(&mut self, query: &ast::Query) -> Result<Block> {
        todo!()
    }
}

pub fn bind(expr: &ast::Expr, scope: &mut dyn Scope) -> Result<Bound> {
    todo!()
}
