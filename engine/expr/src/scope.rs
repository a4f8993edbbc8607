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
        let known = self.columns.iter().chain(self.aliases.iter().map(|(field, _)| field)).map(|field| &*field.name);
        bail!(UNKNOWN_IDENTIFIER, "Unknown column {name}{}", names::hint(&name, known))
    }

    fn subquery(&mut self, query: &ast::Query) -> Result<Block> {
        self.subqueries.ok_or_else(|| not_modelled!("a subquery in a table's definition"))?.rows(query)
    }
}

impl ColumnScope<'_> {
    /// A column's own name may hold dots, so the longest match wins.
    fn find(&self, path: &[String]) -> Result<Option<Bound>> {
        for length in (1..=path.len()).rev() {
            if let Some(whole) = self.column(&path[..length].join("."))?
                && let Some(bound) = whole.within(&path[length..], self.context)
            {
                return Ok(Some(bound));
            }
        }
        Ok(None)
    }

    fn column(&self, name: &str) -> Result<Option<Bound>> {
        let Some(position) = self.aliases.iter().position(|(field, _)| *field.name == *name) else {
            return Ok(self.columns.iter().find(|field| *field.name == *name).map(Bound::column));
        };
        // An alias cannot see itself, so a cycle ends as an unknown name.
        let mut others = self.aliases.to_vec();
        let (field, expr) = others.remove(position);
        let bound = bind(&expr, &mut ColumnScope { aliases: &others, ..*self }).map_err(data::Error::unplaced)?;
        bound.cast(&field.ty).map(Some)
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
