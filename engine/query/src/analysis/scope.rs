//! What the names in one SELECT mean: its aliases, its tables' columns, and the WITH of the queries around it.

use std::ptr;
use std::rc::Rc;

use data::{Block, Error, Result, bail, error, not_modelled};
use expr::{Bound, Context, Node, Scope};
use sql::ast::{self, Expr, ExprKind};

use super::Planner;
use super::tables::{Nature, Table, TableColumn};

/// ClickHouse's `max_expanded_ast_elements`.
const MAX_EXPANDED_NODES: usize = 500_000;

pub type Alias<'a> = (&'a str, &'a Expr);

/// What a subquery can see of the queries around it.
#[derive(Clone, Copy, Default)]
pub struct Outer<'a> {
    pub with: &'a [ast::With],
    pub aliases: &'a [Alias<'a>],
    pub tables: &'a [Table],
    pub parent: Option<&'a Outer<'a>>,
}

impl<'a> Outer<'a> {
    /// Itself and those around it, from the inside out.
    pub fn levels(self) -> impl Iterator<Item = Outer<'a>> {
        std::iter::successors(Some(self), |level| level.parent.copied())
    }
}

pub struct SelectScope<'a> {
    pub planner: &'a Planner<'a>,
    pub context: Rc<Context>,
    with: &'a [ast::With],
    aliases: Vec<Alias<'a>>,
    parent: &'a Outer<'a>,
    pub tables: Vec<Table>,
    /// The columns that USING made of two.
    pub merged: Vec<TableColumn>,
    /// The items that ARRAY JOIN gave a name of their own.
    pub items: Vec<TableColumn>,
    /// What the ALIAS columns and subcolumns that were named stand for.
    pub computed_columns: Vec<Bound>,
    /// The aliases whose expressions are being bound. Inside `a + 1 AS a`, `a` is a column.
    expanding: Vec<Alias<'a>>,
    /// How deep the expression being bound may be, with the aliases being expanded.
    pub levels: usize,
    nodes_bound: usize,
    subquery_results: Vec<(ast::Query, Block)>,
    /// The last subquery met as a value. Any other is the right side of an IN.
    scalar_query: *const ast::Query,
    prefers_columns: bool,
    has_aliases_in_lambdas: bool,
}

pub fn aliases_of_with(with: &[ast::With]) -> Vec<Alias<'_>> {
    let mut aliases = Vec::new();
    for item in with {
        if let ast::With::Expr(expr) = item {
            collect_aliases(expr, &mut aliases);
        }
    }
    aliases
}

/// An alias inside a lambda belongs to the lambda.
fn collect_aliases<'a>(expr: &'a Expr, aliases: &mut Vec<Alias<'a>>) {
    aliases.extend(expr.alias.as_deref().map(|alias| (alias, expr)));
    if let ExprKind::Call(call) = &expr.kind {
        call.parameters.iter().chain(&call.arguments).for_each(|child| collect_aliases(child, aliases));
    }
}

/// Without what is under an alias, which counts when that is expanded.
fn depth_of(expr: &Expr) -> usize {
    1 + match &expr.kind {
        ExprKind::Call(call) => tallest(&mut call.arguments.iter()),
        ExprKind::Lambda { body, .. } => depth_of(body),
        _ => 0,
    }
}

fn tallest(expressions: &mut dyn Iterator<Item = &Expr>) -> usize {
    expressions.filter(|expr| expr.alias.is_none()).map(depth_of).max().unwrap_or(0)
}

/// The expressions whose aliases the whole SELECT can use, apart from those of WITH.
fn expressions_of(select: &ast::Select) -> impl Iterator<Item = &Expr> {
    let keys = select.group_by.iter().flat_map(ast::GroupBy::sets).flatten();
    let conditions = [&select.prewhere, &select.filter, &select.having, &select.qualify].into_iter().flatten();
    let join_conditions = select.joins.iter().filter_map(|join| match join {
        ast::Join::Table { condition: Some(ast::JoinCondition::On(condition)), .. } => Some(condition),
        _ => None,
    });
    (select.columns.iter().chain(conditions).chain(keys).chain(join_conditions))
        .chain(select.order_by.iter().map(|item| &item.expr))
        .chain(select.limit_by.iter().flat_map(|(_, keys)| keys))
}

impl<'a> SelectScope<'a> {
    pub fn new(planner: &'a Planner, select: &'a ast::Select, context: Rc<Context>, parent: &'a Outer) -> Result<Self> {
        let levels = tallest(&mut expressions_of(select));
        planner.deeper(levels)?;
        let (mut aliases, mut written) = (aliases_of_with(&select.with), 0);
        let from_with = aliases.len();
        for expr in expressions_of(select) {
            collect_aliases(expr, &mut aliases);
            expr.walk(&mut |node| written += usize::from(node.alias.is_some()));
        }
        Ok(Self {
            planner,
            prefers_columns: context.settings.flag("prefer_column_name_to_alias"),
            has_aliases_in_lambdas: written > aliases.len() - from_with,
            context,
            with: &select.with,
            aliases,
            parent,
            tables: Vec::new(),
            merged: Vec::new(),
            items: Vec::new(),
            expanding: Vec::new(),
            levels,
            computed_columns: Vec::new(),
            nodes_bound: 0,
            subquery_results: Vec::new(),
            scalar_query: ptr::null(),
        })
    }

    pub fn outer(&self) -> Outer<'_> {
        Outer { with: self.with, aliases: &self.aliases, tables: &self.tables, parent: Some(self.parent) }
    }

    pub fn bind(&mut self, expr: &Expr) -> Result<Bound> {
        expr::bind(expr, self)
    }

    /// After `ARRAY JOIN a`, `a` is an item even if it was an alias of the array.
    pub fn forget_alias(&mut self, name: &str) {
        if self.tables.iter().all(|table| table.column(name).is_none()) {
            self.aliases.retain(|(alias, _)| *alias != name);
        }
    }

    /// One alias may be given twice, to the same expression.
    pub fn check_aliases(&mut self) -> Result<()> {
        for position in 1..self.aliases.len() {
            let (name, expr) = self.aliases[position];
            let Some(&(_, first)) = self.aliases[..position].iter().find(|(other, _)| *other == name) else { continue };
            if first.kind != expr.kind && self.expand((name, first))? != self.expand((name, expr))? {
                return Err(error!(
                    MULTIPLE_EXPRESSIONS_FOR_ALIAS,
                    "The alias {name} is given to different expressions"
                )
                .at(expr.span));
            }
        }
        Ok(())
    }

    fn expand(&mut self, alias: Alias<'a>) -> Result<Bound> {
        self.expanding.push(alias);
        let bound = self.bind_deeper(alias.1);
        self.expanding.pop();
        bound
    }

    /// Binds what a name stands for. That step takes about as much stack as two levels of an expression.
    fn bind_deeper(&mut self, expr: &Expr) -> Result<Bound> {
        let levels = depth_of(expr) + 2;
        self.planner.deeper(self.levels + levels)?;
        self.levels += levels;
        let bound = self.bind(expr);
        self.levels -= levels;
        bound
    }

    fn find_alias(&self, aliases: &[Alias<'a>], name: &str) -> Option<Alias<'a>> {
        let is_open = |expr: &Expr| self.expanding.iter().any(|(_, open)| ptr::eq(*open, expr));
        let mut named = aliases.iter().filter(|(alias, _)| *alias == name);
        if named.clone().any(|(_, expr)| is_open(expr)) { None } else { named.next().copied() }
    }

    fn alias(&mut self, alias: impl Fn(&Self, &str) -> Option<Alias<'a>>, path: &[String]) -> Result<Option<Bound>> {
        for length in (1..=path.len()).rev() {
            if let Some(alias) = alias(self, &path[..length].join(".")) {
                if let ExprKind::Lambda { .. } = alias.1.kind {
                    return Err(not_modelled!("the lambda {} in this place", alias.0));
                }
                let value = self.expand(alias)?;
                return Ok(value.within(&path[length..], &self.context));
            }
        }
        Ok(None)
    }

    pub fn is_alias(&self, name: &str) -> bool {
        self.aliases.iter().any(|(alias, _)| *alias == name)
    }

    /// The expression that an alias of this query or of an outer one stands for.
    pub fn aliased(&self, name: &str) -> Option<&'a ExprKind> {
        self.own_alias(name).or_else(|| self.outer_alias(name)).map(|(_, expr)| &expr.kind)
    }

    fn own_alias(&self, name: &str) -> Option<Alias<'a>> {
        self.find_alias(&self.aliases, name)
    }

    fn outer_alias(&self, name: &str) -> Option<Alias<'a>> {
        self.parent.levels().find_map(|level| self.find_alias(level.aliases, name))
    }

    pub fn column(&self, path: &[String]) -> Result<Option<Bound>> {
        if let Some(value) = find_column(&self.items, path, &self.context)? {
            return Ok(Some(value));
        }
        if let Some(value) = find_column(&self.merged, path, &self.context)? {
            return Ok(Some(value));
        }
        // In `t JOIN t AS other`, `t.x` is the first one's.
        let named = self.tables.iter().find(|table| path.len() > 1 && table.qualifier() == Some(&path[0]));
        if let Some(value) = named.map(|table| table.find(path, &self.context)).transpose()?.flatten() {
            return Ok(Some(value));
        }
        let mut found = None;
        for table in &self.tables {
            let Some(value) = table.find(path, &self.context)? else { continue };
            if found.replace(value).is_some() {
                bail!(AMBIGUOUS_IDENTIFIER, "More than one of the joined tables has a column {}", path.join("."));
            }
            if self.tables.len() == 2 && self.context.settings.flag("single_join_prefer_left_table") {
                break;
            }
        }
        Ok(found)
    }

    fn resolve(&mut self, path: &[String]) -> Result<Option<Bound>> {
        if !self.prefers_columns
            && let Some(value) = self.alias(Self::own_alias, path)?
        {
            return Ok(Some(value));
        }
        if let Some(value) = self.column(path)? {
            if matches!(value.node, Node::Call(_))
                && self.items.is_empty()
                && self.tables[0].nature == Nature::MergeTree
                && self.tables.len() == 1
            {
                self.computed_columns.push(value.clone());
            }
            return Ok(Some(value));
        }
        if self.prefers_columns
            && let Some(value) = self.alias(Self::own_alias, path)?
        {
            return Ok(Some(value));
        }
        self.alias(Self::outer_alias, path)
    }

    fn unknown(&self, path: &[String]) -> Error {
        let name = path.join(".");
        let mut outer_tables = self.parent.levels().flat_map(|level| level.tables);
        if outer_tables.any(|table| !matches!(table.find(path, &self.context), Ok(None))) {
            return not_modelled!("correlated subqueries: {name} belongs to an outer query");
        }
        let columns = || self.tables.iter().flat_map(|table| &table.columns).map(|column| &*column.name);
        if columns().any(|column| column.strip_prefix(&name).is_some_and(|rest| rest.starts_with('.'))) {
            return not_modelled!("the Nested column {name} as one value");
        }
        if self.has_aliases_in_lambdas {
            return not_modelled!("an alias inside a lambda");
        }
        let aliases = self.aliases.iter().map(|(alias, _)| *alias).filter(|alias| *alias != name);
        error!(
            UNKNOWN_IDENTIFIER,
            "Unknown column or alias {name}{}",
            sql::names::hint(&name, columns().chain(aliases))
        )
    }
}

impl Scope for SelectScope<'_> {
    fn context(&self) -> &Context {
        &self.context
    }

    fn name(&mut self, path: &[String]) -> Result<Bound> {
        self.resolve(path)?.ok_or_else(|| self.unknown(path))
    }

    fn subquery(&mut self, query: &ast::Query) -> Result<Block> {
        if let Some((_, rows)) = self.subquery_results.iter().find(|(earlier, _)| earlier == query) {
            return Ok(rows.clone());
        }
        let is_set = !ptr::eq(query, self.scalar_query);
        let planned = self.planner.deeper(self.levels)?.query(query, &self.context, self.outer())?;
        let earlier_reads = self.planner.reads.borrow().len();
        let rows = planned.collect(self.planner.reads)?.block;
        if is_set {
            let reads = self.planner.reads.borrow();
            self.planner.shared.read_for_sets.borrow_mut().extend_from_slice(&reads[earlier_reads..]);
        }
        self.subquery_results.push((query.clone(), rows.clone()));
        Ok(rows)
    }

    fn intercept(&mut self, expr: &Expr) -> Result<Option<Bound>> {
        self.nodes_bound += 1;
        if self.nodes_bound > MAX_EXPANDED_NODES && !self.expanding.is_empty() {
            bail!(BAD_ARGUMENTS, "With its aliases written out, the query has over {MAX_EXPANDED_NODES} elements");
        }
        if expr.alias.is_some()
            && !self.expanding.last().is_some_and(|(_, open)| ptr::eq(*open, expr))
            && let Some(&alias) = self.aliases.iter().find(|(_, aliased)| ptr::eq(*aliased, expr))
        {
            return self.expand(alias).map(Some);
        }
        let call = match &expr.kind {
            ExprKind::Call(call) => call,
            ExprKind::Subquery(query) => {
                self.scalar_query = &**query;
                return Ok(None);
            }
            _ => return Ok(None),
        };
        if matches!(call.name.as_str(), "hostName" | "hostname")
            && let Some(host) = self.tables.first().and_then(|table| table.column(super::table_functions::HOST_COLUMN))
        {
            return host.value.clone().map(Some);
        }
        let Some(kind) = self.written_out(call)? else { return Ok(None) };
        // A lambda can name itself.
        let expr = Expr { kind, alias: None, span: expr.span };
        self.bind_deeper(&expr).map(Some)
    }
}

/// The longest start of `path` that is a column's name; the rest of it names a subcolumn.
pub fn find_column(columns: &[TableColumn], path: &[String], context: &Context) -> Result<Option<Bound>> {
    if columns.is_empty() {
        return Ok(None);
    }
    let whole = path.join(".");
    let ends = whole.match_indices('.').map(|(end, _)| end).chain([whole.len()]);
    for end in ends.rev() {
        if let Some(column) = columns.iter().find(|column| *column.name == whole[..end]) {
            let rest: Vec<String> = whole[end..].split('.').skip(1).map(Into::into).collect();
            if let Some(value) = column.value.clone()?.within(&rest, context) {
                return Ok(Some(value));
            }
        }
    }
    Ok(None)
}
