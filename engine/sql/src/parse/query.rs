//! SELECT and its clauses, set operations, and EXPLAIN.

use data::{Result, error};

use super::tokens::Kind;
use super::window::resolve_window;
use super::{Parser, limits};
use crate::ast::*;

impl Parser<'_> {
    /// SELECT, WITH and FROM are also good names for columns.
    pub(super) fn is_query_at(&self, ahead: usize) -> bool {
        let is_name = || self.is_any_at(ahead + 1, ",|)|=|AS");
        self.is_any_at(ahead, "SELECT|WITH") && !is_name()
            || self.is_at(ahead, "FROM") && !is_name() && !self.is_operator_at(ahead + 1)
    }

    pub(super) fn query(&mut self) -> Result<Query> {
        let first = self.query_operand()?;
        self.combined(first)
    }

    fn query_operand(&mut self) -> Result<Query> {
        self.nested(|parser| if parser.is("(") { parser.bracketed(Self::query) } else { parser.select(true) })
    }

    /// `first`, and any set operations after it.
    pub(super) fn combined(&mut self, first: Query) -> Result<Query> {
        use SetOperator::*;
        let mut rest = Vec::new();
        loop {
            let place = self.span(0);
            let Some(operator) = self.choose(&[("UNION", Union), ("EXCEPT", Except), ("INTERSECT", Intersect)]) else {
                break;
            };
            rest.push((operator, self.eat_any("ALL|DISTINCT"), place, self.query_operand()?));
        }
        let Some((.., last)) = rest.last() else { return Ok(first) };
        let settings = self.options.settings.with(last.settings())?;
        // INTERSECT binds tighter than the other two.
        let (mut head, mut terms, mut depth) = (first, Vec::<(_, _, Query)>::new(), 0);
        for (operator, mode, place, operand) in rest {
            let setting = format!("{}_default_mode", operator.keyword().to_lowercase());
            let distinct = match mode.unwrap_or_else(|| settings.text(&setting)) {
                "" => {
                    let error =
                        error!(EXPECTED_ALL_OR_DISTINCT, "Expected ALL or DISTINCT, because {setting} is empty");
                    return Err(error.at(place));
                }
                mode => mode == "DISTINCT",
            };
            match operator {
                Intersect => combine(
                    terms.last_mut().map_or(&mut head, |term| &mut term.2),
                    operator,
                    distinct,
                    operand,
                    &mut depth,
                )?,
                _ => terms.push((operator, distinct, operand)),
            }
        }
        for (operator, distinct, operand) in terms {
            combine(&mut head, operator, distinct, operand, &mut depth)?;
        }
        Ok(head)
    }

    /// Without `needs_keyword`, the word SELECT may be left out.
    pub(super) fn select(&mut self, needs_keyword: bool) -> Result<Query> {
        let depth = self.select_depth;
        let limit = self.options.settings.number("max_subquery_depth");
        if limit > 0 && depth > limit {
            return Err(error!(TOO_DEEP_SUBQUERIES, "Too deep subqueries. Maximum: {limit}").at(self.span(0)));
        }
        self.select_depth = depth + 1;
        let in_expression = std::mem::replace(&mut self.in_expression, false);
        let mut select = Box::default();
        let result = self.select_head(&mut select, needs_keyword).and_then(|()| self.select_tail(&mut select));
        self.in_expression = in_expression;
        self.select_depth = depth;
        result.map(|()| Query::Select(select))
    }

    /// Up to the end of FROM.
    fn select_head(&mut self, select: &mut Select, needs_keyword: bool) -> Result<()> {
        self.refuse("", "WITH RECURSIVE")?;
        if self.eat("WITH") {
            select.with = self.list(Self::with)?;
        }
        self.from(select)?;
        self.refuse("WITH before ", "INSERT")?;
        if !self.eat("SELECT") && needs_keyword {
            return Err(self.expected("SELECT"));
        }
        self.quantifiers(select)?;
        select.columns = self.list_while(Self::loosely_aliased, |parser| !parser.is_trailing_comma())?;
        self.eat(",");
        if select.from.is_none() { self.from(select) } else { Ok(()) }
    }

    fn quantifiers(&mut self, select: &mut Select) -> Result<()> {
        let limit = |count: u64, with_ties| Limit { count: Some(Literal::UInt(count).into()), offset: None, with_ties };
        if self.eat("DISTINCT ON (") {
            select.limit_by = Some((limit(1, false), self.list_until(")", Self::aliased)?));
        } else if self.kind(1) != Kind::End && !self.is_any_at(1, ",|FROM") {
            select.distinct = self.eat_any("DISTINCT|ALL") == Some("DISTINCT");
        }
        if self.is("TOP") && self.kind(1 + usize::from(self.is_at(1, "("))) == Kind::Number {
            self.skip(1);
            let count = if self.is("(") { self.bracketed(Self::unsigned)? } else { self.unsigned()? };
            select.limit = Some(limit(count, self.eat("WITH TIES")));
        }
        Ok(())
    }

    fn is_trailing_comma(&self) -> bool {
        let from_is_column = self.is_any_at(2, ",|FROM|AS") || self.is_operator_at(2);
        self.kind(1) == Kind::End || self.is_any_at(1, ")|;") || self.is_at(1, "FROM") && !from_is_column
    }

    fn with(&mut self) -> Result<With> {
        let brackets = (2..).take_while(|&ahead| self.is_at(ahead, "(")).count();
        if self.is_name_at(0) && self.is_at(1, "AS") && brackets > 0 {
            let name = self.name()?;
            self.skip(1);
            return Ok(With::Query(name, self.bracketed(Self::query)?));
        }
        let expr = self.aliased()?;
        if expr.alias.is_some() && self.is("(") {
            return Err(self.unsupported("a list of column names in WITH"));
        }
        Ok(With::Expr(expr))
    }

    fn select_tail(&mut self, select: &mut Select) -> Result<()> {
        select.prewhere = self.after("PREWHERE", Self::aliased)?;
        select.filter = self.after("WHERE", Self::aliased)?;
        if self.eat("GROUP BY") {
            select.subtotals = self.choose(&[("ROLLUP (", Subtotals::Rollup), ("CUBE (", Subtotals::Cube)]);
            select.group_by = Some(match select.subtotals {
                Some(_) => GroupBy::Keys(self.list_until(")", Self::aliased)?),
                None if self.eat("GROUPING SETS (") => GroupBy::Sets(self.list_until(")", Self::grouping_set)?),
                None if self.eat("ALL") => GroupBy::All,
                None => GroupBy::Keys(self.list(Self::aliased)?),
            });
        }
        let subtotals = [("WITH ROLLUP", Subtotals::Rollup), ("WITH CUBE", Subtotals::Cube)];
        select.subtotals = select.subtotals.or_else(|| self.choose(&subtotals));
        select.with_totals = self.eat("WITH TOTALS");
        select.having = self.after("HAVING", Self::aliased)?;
        let windows = self.window_clause()?;
        select.qualify = self.after("QUALIFY", Self::aliased)?;
        select.order_by = self.order_by()?;
        self.limits(select)?;
        select.settings = self.settings_clause()?;
        let mut resolved = Ok(());
        select.for_each_expr_mut(&mut |expr| {
            expr.walk_mut(&mut |expr| {
                if let (Ok(()), ExprKind::Call(call)) = (&resolved, &mut expr.kind) {
                    resolved = call.over.as_mut().map_or(Ok(()), |window| resolve_window(window, &windows));
                }
            });
        });
        resolved
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        if self.eat("(") { self.list_until(")", Self::aliased) } else { Ok(vec![self.aliased()?]) }
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderItem>> {
        if !self.eat("ORDER") {
            return Ok(Vec::new());
        }
        self.expect("BY")?;
        self.list(|parser| {
            let is_all = parser.is("ALL");
            let mut expr = parser.aliased()?;
            if is_all && matches!(expr.kind, ExprKind::Name(_)) {
                expr.kind = Expr::name("ALL").kind;
            }
            let descending = parser.eat_any("DESC|DESCENDING|ASC|ASCENDING").is_some_and(|word| word.starts_with('D'));
            let nulls_first = parser.after("NULLS", |parser| Ok(parser.expect_any("FIRST|LAST")? == "FIRST"))?;
            let fill = parser.after("WITH FILL", Self::fill)?;
            parser.refuse("ORDER BY … ", "COLLATE|STALENESS|INTERPOLATE")?;
            Ok(OrderItem { expr, descending, nulls_first, fill })
        })
    }

    fn fill(&mut self) -> Result<Box<[Option<Expr>; 3]>> {
        let [from, to, step] = FILL_WORDS.map(|word| self.after(word, Self::aliased));
        Ok(Box::new([from?, to?, step?]))
    }

    fn limits(&mut self, select: &mut Select) -> Result<()> {
        let place = self.span(0);
        let mut limit = self.after("LIMIT", Self::limit)?;
        if self.is("BY")
            && let Some(limit_by) = limit.take()
        {
            self.skip(1);
            if select.limit_by.replace((limit_by, self.list(Self::aliased)?)).is_some() {
                return Err(error!(UNSUPPORTED_METHOD, "DISTINCT ON and LIMIT BY cannot be used together").at(place));
            }
            limit = self.after("LIMIT", Self::limit)?;
        }
        if limit.is_none() && self.is_any("OFFSET|FETCH") {
            limit = Some(self.offset_fetch(!select.order_by.is_empty())?);
        }
        if limit.is_some() && std::mem::replace(&mut select.limit, limit).is_some() {
            return Err(error!(TOP_AND_LIMIT_TOGETHER, "TOP and LIMIT cannot be used together").at(place));
        }
        if select.limit.as_ref().is_some_and(|limit| limit.with_ties) && select.order_by.is_empty() {
            return Err(error!(WITH_TIES_WITHOUT_ORDER_BY, "WITH TIES needs ORDER BY").at(place));
        }
        Ok(())
    }

    fn limit(&mut self) -> Result<Limit> {
        let first = Some(self.aliased()?);
        let (count, offset) = match self.after(",", Self::aliased)? {
            Some(count) => (Some(count), first),
            None => (first, self.after("OFFSET", Self::aliased)?),
        };
        Ok(Limit { count, offset, with_ties: self.eat("WITH TIES") })
    }

    /// `OFFSET 1 ROWS FETCH FIRST 2 ROWS ONLY`
    fn offset_fetch(&mut self, is_ordered: bool) -> Result<Limit> {
        let mut limit = Limit { count: None, offset: self.after("OFFSET", Self::aliased)?, with_ties: false };
        self.eat_any("ROWS|ROW");
        if self.eat("FETCH") {
            if !is_ordered {
                return Err(error!(OFFSET_FETCH_WITHOUT_ORDER_BY, "FETCH needs ORDER BY").at(self.span(0)));
            }
            self.expect_any("FIRST|NEXT")?;
            limit.count = Some(self.aliased()?);
            self.expect_any("ROWS|ROW")?;
            limit.with_ties = self.expect_any("ONLY|WITH TIES")? != "ONLY";
        }
        Ok(limit)
    }

    /// After EXPLAIN.
    pub(super) fn explain(&mut self) -> Result<Explain> {
        self.refuse("EXPLAIN ", "AST|SYNTAX|QUERY TREE|PIPELINE|TABLE OVERRIDE|CURRENT TRANSACTION")?;
        let is_estimate = self.eat_any("ESTIMATE|PLAN") == Some("ESTIMATE");
        let settings = if self.is_at(1, "=") { self.settings()? } else { Vec::new() };
        self.refuse("EXPLAIN of ", "INSERT|CREATE|ALTER|SYSTEM")?;
        let kind = if is_estimate { ExplainKind::Estimate } else { ExplainKind::Plan(settings) };
        Ok(Explain { kind, query: self.query()? })
    }
}

/// Adds `right` to `left`. `depth` counts the levels that this has made.
fn combine(left: &mut Query, operator: SetOperator, distinct: bool, right: Query, depth: &mut usize) -> Result<()> {
    match left {
        Query::Combined { operator: own, distinct: own_distinct, operands }
            if (*own, *own_distinct) == (operator, distinct) =>
        {
            operands.push(right);
        }
        _ => {
            let first = std::mem::replace(left, Query::Select(Box::default()));
            *left = Query::Combined { operator, distinct, operands: vec![first, right] };
            *depth += 1;
        }
    }
    if *depth > limits::MAX_DEPTH / 4 { Err(limits::too_tall()) } else { Ok(()) }
}
