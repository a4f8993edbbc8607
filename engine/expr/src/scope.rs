//! Names within one table: columns, ALIAS columns, and the parts of either.

use data::{Block, DataType, Field, Result, Value, bail, not_modelled};
use sql::{ast, names};

use crate::{Bound, Context, Scope, bind};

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
        Expansion { table: self, open: Vec::new(), names: 0 }.name(path)
    }

    fn subquery(&mut self, query: &ast::Query) -> Result<Block> {
        Expansion { table: self, open: Vec::new(), names: 0 }.subquery(query)
    }

    fn intercept(&mut self, expr: &ast::Expr) -> Result<Option<Bound>> {
        let (mut aliases, mut uses_alias) = (Vec::new(), false);
        expr.walk(&mut |node| aliases.extend(&node.alias));
        if !aliases.is_empty() {
            expr.walk(&mut |node| {
                uses_alias |= matches!(&node.kind, ast::ExprKind::Name(path) if aliases.contains(&&path[0]))
            });
        }
        if uses_alias { Err(not_modelled!("naming an alias anywhere but in a SELECT")) } else { Ok(None) }
    }
}

const MAX_ALIAS_DEPTH: usize = 30;
const MAX_EXPANDED_NAMES: usize = 10_000;

/// One name, being written out.
struct Expansion<'a> {
    table: &'a ColumnScope<'a>,
    /// The ALIAS columns that it is inside. One cannot see itself, so a cycle ends as an unknown name.
    open: Vec<&'a str>,
    names: usize,
}

impl Scope for Expansion<'_> {
    fn context(&self) -> &Context {
        self.table.context
    }

    fn name(&mut self, path: &[String]) -> Result<Bound> {
        self.names += 1;
        if self.names > MAX_EXPANDED_NAMES || self.open.len() > MAX_ALIAS_DEPTH {
            return Err(not_modelled!(
                "ALIAS columns over {MAX_ALIAS_DEPTH} deep, or of over {MAX_EXPANDED_NAMES} names in all"
            ));
        }
        // `database.table.column` and `table.column` can only mean this table.
        for qualifiers in 0..path.len().min(3) {
            if let Some(bound) = self.find(&path[qualifiers..])? {
                return Ok(bound);
            }
            if self.find(&path[qualifiers..=qualifiers])?.is_some() {
                break;
            }
        }
        let name = path.join(".");
        let known = self.table.columns.iter().chain(self.table.aliases.iter().map(|(field, _)| field));
        bail!(UNKNOWN_IDENTIFIER, "Unknown column {name}{}", names::hint(&name, known.map(|field| &*field.name)))
    }

    fn subquery(&mut self, query: &ast::Query) -> Result<Block> {
        self.table.subqueries.ok_or_else(|| not_modelled!("a subquery in a table's definition"))?.rows(query)
    }
}

impl Expansion<'_> {
    /// A column's own name may hold dots, so the longest match wins.
    fn find(&mut self, path: &[String]) -> Result<Option<Bound>> {
        for length in (1..=path.len()).rev() {
            if let Some(whole) = self.column(&path[..length].join("."))?
                && let Some(bound) = whole.within(&path[length..], self.table.context)
            {
                return Ok(Some(bound));
            }
        }
        Ok(None)
    }

    fn column(&mut self, name: &str) -> Result<Option<Bound>> {
        let ColumnScope { columns, aliases, .. } = *self.table;
        let Some((field, expr)) = aliases.iter().find(|(field, _)| *field.name == *name && !self.open.contains(&name))
        else {
            return Ok(columns.iter().find(|field| *field.name == *name).map(Bound::column));
        };
        self.open.push(&field.name);
        let bound = bind(expr, self).map_err(data::Error::unplaced);
        self.open.pop();
        bound?.cast(&field.ty).map(Some)
    }
}

impl Bound {
    /// A tuple's element, or a subcolumn such as `null`, `size0` or `keys`.
    pub fn subcolumn(&self, name: &str, context: &Context) -> Option<Bound> {
        let call = |function| Bound::call(function, vec![self.clone()], context).ok();
        let element = || {
            Bound::call(
                "tupleElement",
                vec![self.clone(), Bound::constant(DataType::String, Value::from(name))],
                context,
            )
        };
        let of_items = |name: &str| {
            Bound::defined(&format!("arrayMap(item -> item.`{name}`, a)"), std::slice::from_ref(self), context).ok()
        };
        match (self.ty.plain(), name) {
            (DataType::Nullable(_), "null") => call("isNull"),
            (DataType::Array(_) | DataType::Map(..), "size0") => call("length"),
            (DataType::Array(item), "null") if item.is_nullable() => of_items("null"),
            (DataType::Array(_), "size1") => of_items("size0"),
            (DataType::Array(_), "size2") => of_items("size1"),
            (DataType::Map(..), "keys") => call("mapKeys"),
            (DataType::Map(..), "values") => call("mapValues"),
            (DataType::Tuple(_) | DataType::Array(_), _) => element().ok(),
            _ => None,
        }
    }

    /// Follows a path of subcolumns.
    pub fn within(self, path: &[String], context: &Context) -> Option<Bound> {
        path.iter().try_fold(self, |bound, name| bound.subcolumn(name, context))
    }
}

/// Whether an asterisk or COLUMNS takes the column of that name.
pub fn is_selected(asterisk: &ast::Asterisk, column: &str) -> Result<bool> {
    let matches = asterisk.pattern.as_ref().map_or(Ok(true), |pattern| crate::functions::is_match(column, pattern))?;
    Ok(matches && asterisk.except.iter().all(|name| name != column))
}
