//! What the names in one SELECT mean: its aliases, its tables' columns, and the WITH of the queries around it.

use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use data::{Block, Error, Result, bail, error, not_modelled};
use expr::{Bound, Context, Scope};
use sql::ast::{self, Expr, ExprKind};

use super::Planner;
use super::tables::{ColumnKind, Table, TableColumn};

/// ClickHouse's `max_expanded_ast_elements`.
const MAX_EXPANDED_NODES: usize = 500_000;
const MAX_ALIAS_DEPTH: usize = 64;
const IN_FUNCTIONS: [&str; 6] = ["in", "notIn", "globalIn", "globalNotIn", "nullIn", "notNullIn"];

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
    /// The aliases whose expressions are being bound. Inside `a + 1 AS a`, `a` is a column.
    expanding: Vec<Alias<'a>>,
    nodes_bound: usize,
    subquery_results: Vec<(ast::Query, Block)>,
    set_queries: Vec<*const ast::Query>,
}

/// One column of a SELECT list.
pub struct Output {
    pub name: Arc<str>,
    pub value: Bound,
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

fn aliases_of(select: &ast::Select) -> Vec<Alias<'_>> {
    let mut aliases = aliases_of_with(&select.with);
    let keys = match &select.group_by {
        Some(ast::GroupBy::Keys(keys)) => &keys[..],
        _ => &[],
    };
    let conditions = [&select.prewhere, &select.filter, &select.having, &select.qualify].into_iter().flatten();
    let join_conditions = select.joins.iter().filter_map(|join| match join {
        ast::Join::Table { condition: Some(ast::JoinCondition::On(condition)), .. } => Some(condition),
        _ => None,
    });
    (select.columns.iter().chain(conditions).chain(keys).chain(join_conditions))
        .chain(select.order_by.iter().map(|item| &item.expr))
        .chain(select.limit_by.iter().flat_map(|(_, keys)| keys))
        .for_each(|expr| collect_aliases(expr, &mut aliases));
    aliases
}

impl<'a> SelectScope<'a> {
    pub fn new(planner: &'a Planner, select: &'a ast::Select, context: Rc<Context>, parent: &'a Outer) -> Self {
        Self {
            planner,
            context,
            with: &select.with,
            aliases: aliases_of(select),
            parent,
            tables: Vec::new(),
            merged: Vec::new(),
            items: Vec::new(),
            expanding: Vec::new(),
            nodes_bound: 0,
            subquery_results: Vec::new(),
            set_queries: Vec::new(),
        }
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

    /// The columns that one item of a SELECT list stands for.
    pub fn outputs(&mut self, expr: &Expr) -> Result<Vec<Output>> {
        if let ExprKind::Asterisk(asterisk) = &expr.kind {
            return self.asterisk(asterisk).map_err(|error| error.at(expr.span));
        }
        Ok(vec![Output { value: self.bind(expr)?, name: self.column_name(expr).into() }])
    }

    fn column_name(&self, expr: &Expr) -> String {
        fn shorten(scope: &SelectScope, expr: &mut Expr) {
            match &mut expr.kind {
                ExprKind::Name(path) if path.len() > 1 => *path = vec![scope.shortest_name(path)],
                ExprKind::Call(call) => call.arguments.iter_mut().for_each(|argument| shorten(scope, argument)),
                _ => {}
            }
        }
        let mut qualified = false;
        expr.walk(&mut |node| qualified |= matches!(&node.kind, ExprKind::Name(path) if path.len() > 1));
        match (&expr.alias, &expr.kind) {
            (Some(alias), _) => alias.clone(),
            (None, ExprKind::Name(path)) => self.shortest_name(path),
            _ if qualified => {
                let mut shortened = expr.clone();
                shorten(self, &mut shortened);
                shortened.column_name()
            }
            _ => expr.column_name(),
        }
    }

    fn shortest_name(&self, path: &[String]) -> String {
        let qualified = self.tables.iter().enumerate().find_map(|(position, table)| {
            let rest = table
                .strip_qualifier(path)
                .filter(|rest| !rest.is_empty() && table.column(&path.join(".")).is_none())?;
            Some((position, rest.join(".")))
        });
        match qualified {
            Some((position, name)) if !self.needs_qualifier(position, &name) => name,
            _ => path.join("."),
        }
    }

    /// A result column keeps its table's name if its own could mean something else. In a join of two tables, a bare
    /// name means the left one's column.
    fn needs_qualifier(&self, table: usize, name: &str) -> bool {
        let elsewhere = |(position, other): (usize, &Table)| position != table && other.column(name).is_some();
        self.aliases.iter().any(|(alias, _)| *alias == name)
            || (!(table == 0 && self.tables.len() == 2) && self.tables.iter().enumerate().any(elsewhere))
    }

    fn asterisk(&mut self, asterisk: &ast::Asterisk) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for (name, column) in self.asterisk_columns(&asterisk.qualifier)? {
            if asterisk.except.iter().any(|except| **except == *column.name) {
                continue;
            }
            outputs.push(match asterisk.replace.iter().find(|expr| expr.alias.as_deref() == Some(&column.name)) {
                Some(replacement) => Output { name: column.name, value: self.bind(replacement)? },
                None => Output { name, value: column.value? },
            });
        }
        Ok(outputs)
    }

    fn asterisk_columns(&mut self, qualifier: &[String]) -> Result<Vec<(Arc<str>, TableColumn)>> {
        let settings = &self.context.settings;
        let is_included = |column: &TableColumn| match column.kind {
            ColumnKind::Ordinary => true,
            ColumnKind::Materialized => settings.flag("asterisk_include_materialized_columns"),
            ColumnKind::Alias => settings.flag("asterisk_include_alias_columns"),
            ColumnKind::Virtual => false,
        };
        let mut columns = Vec::new();
        if qualifier.is_empty() {
            columns.extend(self.merged.iter().map(|column| (column.name.clone(), column.clone())));
        }
        let mut found = qualifier.is_empty();
        for (position, table) in self.tables.iter().enumerate() {
            if !qualifier.is_empty() && table.strip_qualifier(qualifier) != Some(&[]) {
                continue;
            }
            found = true;
            for column in table.columns.iter().filter(|column| is_included(column)) {
                if column.is_merged && qualifier.is_empty() {
                    continue;
                }
                let name = match table.qualifier().filter(|_| self.needs_qualifier(position, &column.name)) {
                    Some(qualifier) => format!("{qualifier}.{}", column.name).into(),
                    None => column.name.clone(),
                };
                columns.push((name, column.clone()));
            }
        }
        if !found {
            let name = qualifier.join(".");
            return Err(match self.name(qualifier) {
                Ok(_) => not_modelled!("an asterisk after the expression {name}"),
                Err(_) => error!(UNKNOWN_IDENTIFIER, "The query has no table {name}"),
            });
        }
        Ok(columns)
    }

    fn expand(&mut self, alias: Alias<'a>) -> Result<Bound> {
        if self.expanding.len() > MAX_ALIAS_DEPTH {
            return Err(not_modelled!("a chain of more than {MAX_ALIAS_DEPTH} aliases"));
        }
        self.expanding.push(alias);
        let bound = self.bind(alias.1);
        self.expanding.pop();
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
                let value = self.expand(alias)?;
                return Ok(subcolumn(value, &path[length..], &self.context));
            }
        }
        Ok(None)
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
        let prefer_column = self.context.settings.flag("prefer_column_name_to_alias");
        if !prefer_column && let Some(value) = self.alias(Self::own_alias, path)? {
            return Ok(Some(value));
        }
        if let Some(value) = self.column(path)? {
            return Ok(Some(value));
        }
        if prefer_column && let Some(value) = self.alias(Self::own_alias, path)? {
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
        if self.planner.find_cte(&name, self.outer()).is_some() {
            return not_modelled!("the CTE {name} as a value");
        }
        let aliases = self.aliases.iter().map(|(alias, _)| *alias).filter(|alias| *alias != name);
        error!(
            UNKNOWN_IDENTIFIER,
            "Unknown column or alias {name}{}",
            sql::names::hint(&name, columns().chain(aliases))
        )
    }

    /// The call with the shorthand in its arguments written out: `f(*)`, `x IN table`, and the alias of a lambda.
    fn written_out(&mut self, call: &ast::Call) -> Result<Option<Vec<Expr>>> {
        let find_alias = |scope: &Self, name: &str| scope.own_alias(name).or_else(|| scope.outer_alias(name));
        if find_alias(self, &call.name).is_some_and(|(_, expr)| matches!(expr.kind, ExprKind::Lambda { .. })) {
            return Err(not_modelled!("calling the lambda {} by its alias", call.name));
        }
        if let [left, right] = &call.arguments[..]
            && IN_FUNCTIONS.contains(&call.name.as_str())
        {
            let set = match &right.kind {
                ExprKind::Subquery(query) => {
                    self.set_queries.push(ptr::from_ref(query));
                    None
                }
                ExprKind::Name(path) => match find_alias(self, &path.join(".")) {
                    Some((_, aliased)) if !matches!(aliased.kind, ExprKind::Name(_)) => Some(aliased.kind.clone()),
                    _ if path.len() <= 2 && self.resolve(path)?.is_none() => Some(select_all_from(path, right)),
                    _ => None,
                },
                _ => None,
            };
            return Ok(set.map(|kind| vec![left.clone(), Expr { kind, alias: None, span: right.span }]));
        }
        let lambda = |scope: &Self, argument: &Expr| match &argument.kind {
            ExprKind::Name(path) => {
                find_alias(scope, &path[0]).filter(|(_, expr)| matches!(expr.kind, ExprKind::Lambda { .. }))
            }
            _ => None,
        };
        let is_shorthand =
            |argument| lambda(self, argument).is_some() || matches!(argument.kind, ExprKind::Asterisk(_));
        if !call.arguments.iter().any(is_shorthand) {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            match &argument.kind {
                ExprKind::Asterisk(asterisk) if asterisk.replace.is_empty() => {
                    let columns = self.asterisk_columns(&asterisk.qualifier)?.into_iter();
                    let kept = columns.filter(|(_, column)| !asterisk.except.iter().any(|name| **name == *column.name));
                    arguments
                        .extend(kept.map(|(name, _)| ExprKind::Name(name.split('.').map(Into::into).collect()).into()));
                }
                ExprKind::Asterisk(_) => return Err(not_modelled!("* REPLACE as a function's argument")),
                _ => arguments.push(lambda(self, argument).map_or(argument, |(_, lambda)| lambda).clone()),
            }
        }
        Ok(Some(arguments))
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
        let planned = self.planner.query(query, &self.context, self.outer())?;
        let earlier_reads = self.planner.reads.borrow().len();
        let rows = planned.collect(self.planner.reads)?.block;
        if self.set_queries.contains(&ptr::from_ref(query)) {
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
        let ExprKind::Call(call) = &expr.kind else { return Ok(None) };
        if matches!(call.name.as_str(), "hostName" | "hostname")
            && let Some(host) = self.tables.first().and_then(|table| table.column(super::table_functions::HOST_COLUMN))
        {
            return host.value.clone().map(Some);
        }
        let Some(arguments) = self.written_out(call)? else { return Ok(None) };
        let kind = ExprKind::Call(Box::new(ast::Call { arguments, ..(**call).clone() }));
        self.bind(&Expr { kind, alias: None, span: expr.span }).map(Some)
    }
}

fn select_all_from(path: &[String], name: &Expr) -> ExprKind {
    let database = (path.len() == 2).then(|| path[0].clone());
    let table = ast::TableName { database, table: path[path.len() - 1].clone(), span: name.span };
    ExprKind::Subquery(Box::new(ast::Query::Select(Box::new(ast::Select {
        columns: vec![ExprKind::Asterisk(Box::default()).into()],
        from: Some(ast::Source { kind: ast::SourceKind::Table(table), alias: None, is_final: false }),
        ..ast::Select::default()
    }))))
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
            if let Some(value) = subcolumn(column.value.clone()?, &rest, context) {
                return Ok(Some(value));
            }
        }
    }
    Ok(None)
}

fn subcolumn(value: Bound, path: &[String], context: &Context) -> Option<Bound> {
    path.iter().try_fold(value, |value, name| value.subcolumn(name, context))
}
