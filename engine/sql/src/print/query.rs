//! SELECT.

use super::Printer;
use crate::ast::*;

impl Printer {
    pub(super) fn query(&mut self, query: &Query) {
        let (operator, distinct, operands) = match query {
            Query::Select(select) => return self.select(select),
            Query::Combined { operator, distinct, operands } => (*operator, *distinct, operands),
        };
        for (at, operand) in operands.iter().enumerate() {
            if at > 0 {
                let mode = if distinct {
                    " DISTINCT"
                } else if operator == SetOperator::Union {
                    " ALL"
                } else {
                    ""
                };
                self.line().text(operator.keyword()).text(mode).line();
            }
            match operand {
                _ if operator == SetOperator::Except => self.subquery(operand),
                Query::Select(select) => self.select(select),
                Query::Combined { operator: inner, .. } if at == 0 && *inner == operator => self.query(operand),
                combined => self.subquery(combined),
            }
        }
    }

    pub(super) fn subquery(&mut self, query: &Query) {
        self.text("(").indented(|printer| printer.line_or("").query(query)).line_or("").text(")");
    }

    /// The items of a clause: one stays on the keyword's line, and several have a line each.
    pub(super) fn items<T>(&mut self, keyword: &str, items: &[T], print: fn(&mut Self, &T)) {
        self.text(keyword).indented(|printer| {
            for (at, item) in items.iter().enumerate() {
                printer.text_if(at > 0, ",");
                print(if items.len() > 1 { printer.line() } else { printer.text(" ") }, item);
            }
        });
    }

    fn select(&mut self, select: &Select) {
        if !select.with.is_empty() {
            self.items("WITH", &select.with, |printer, with| match with {
                With::Expr(expr) => printer.expr(expr),
                With::Query(name, query) => printer.name(name).text(" AS").line().subquery(query),
            });
            self.line();
        }
        self.items(if select.distinct { "SELECT DISTINCT" } else { "SELECT" }, &select.columns, Self::expr);
        if let Some(source) = &select.from {
            self.line().text("FROM").source(source);
        }
        select.joins.iter().for_each(|join| self.join(join));
        self.clause("PREWHERE", &select.prewhere);
        self.clause("WHERE", &select.filter);
        match &select.group_by {
            Some(GroupBy::All) => _ = self.line().text("GROUP BY ALL"),
            Some(GroupBy::Keys(keys)) => self.line().items("GROUP BY", keys, Self::expr),
            Some(GroupBy::Sets(sets)) => {
                self.line().text("GROUP BY").indented(|printer| {
                    printer
                        .line()
                        .text("GROUPING SETS (")
                        .indented(|printer| {
                            for (at, set) in sets.iter().enumerate() {
                                printer
                                    .text_if(at > 0, ",")
                                    .line_or(if at > 0 { " " } else { "" })
                                    .text("(")
                                    .list(set, Self::expr)
                                    .text(")");
                            }
                        })
                        .text(")");
                });
            }
            None => {}
        }
        let subtotals = select.subtotals.map(|kind| if kind == Subtotals::Cube { "WITH CUBE" } else { "WITH ROLLUP" });
        for modifier in subtotals.into_iter().chain(select.with_totals.then_some("WITH TOTALS")) {
            self.indented(|printer| _ = printer.line().text(modifier));
        }
        self.clause("HAVING", &select.having);
        self.clause("QUALIFY", &select.qualify);
        if !select.order_by.is_empty() {
            self.line().items("ORDER BY", &select.order_by, |printer, item| {
                match &item.expr.kind {
                    ExprKind::Name(path) if *path == ["ALL"] => _ = printer.text("ALL"),
                    _ => printer.expr(&item.expr),
                }
                printer.direction(item);
            });
        }
        if let Some((limit, keys)) = &select.limit_by {
            self.limit(limit);
            self.items(" BY", keys, Self::expr);
        }
        if let Some(limit) = &select.limit {
            self.limit(limit);
        }
        if !select.settings.is_empty() {
            self.line().text("SETTINGS ").settings(&select.settings);
        }
    }

    pub(super) fn direction(&mut self, item: &OrderItem) {
        self.text(if item.descending { " DESC" } else { " ASC" });
        if let Some(first) = item.nulls_first {
            self.text(if first { " NULLS FIRST" } else { " NULLS LAST" });
        }
        if let Some(fill) = &item.fill {
            self.text(" WITH FILL");
            for (word, expr) in FILL_WORDS.iter().zip(fill.iter()) {
                expr.iter().for_each(|expr| self.text(" ").text(word).text(" ").expr(expr));
            }
        }
    }

    fn limit(&mut self, limit: &Limit) {
        let Some(count) = &limit.count else { return self.clause("OFFSET", &limit.offset) };
        self.line().text("LIMIT ");
        if let Some(offset) = &limit.offset {
            self.expr(offset);
            self.text(", ");
        }
        self.expr(count);
        if limit.with_ties {
            self.line().text(" WITH TIES");
        }
    }

    fn source(&mut self, source: &Source) {
        match &source.kind {
            SourceKind::Table(name) => self.text(" ").table_name(name),
            SourceKind::Function(call) => self.text(" ").expr(call),
            SourceKind::Subquery(query) => self.line().subquery(query),
            SourceKind::Explain(explain) => {
                self.line().text("(EXPLAIN ");
                match &explain.kind {
                    ExplainKind::Plan(settings) => self.settings(settings),
                    ExplainKind::Estimate => _ = self.text("ESTIMATE"),
                }
                self.line().query(&explain.query);
                self.text(")");
            }
        }
        if let Some(alias) = &source.alias {
            self.text(" AS ").name(alias);
        }
        if source.is_final {
            self.line().text("FINAL");
        }
        if let Some(sample) = &source.sample {
            self.line().text("SAMPLE ").ratio(sample.size);
            if let Some(offset) = sample.offset {
                self.text(" OFFSET ").ratio(offset);
            }
        }
    }

    fn ratio(&mut self, ratio: Ratio) {
        self.number(ratio.numerator);
        if ratio.denominator != 1 {
            self.text(" / ").number(ratio.denominator);
        }
    }

    fn join(&mut self, join: &Join) {
        let (kind, strictness, source, condition) = match join {
            Join::Array { left, arrays } => {
                return self.line().text_if(*left, "LEFT ").items("ARRAY JOIN", arrays, Self::expr);
            }
            Join::Table { kind, strictness, source, condition } => (kind, strictness, source, condition),
        };
        let kind = match kind {
            JoinKind::Comma => return self.text(",").source(source),
            JoinKind::Inner => "INNER JOIN",
            JoinKind::Left => "LEFT JOIN",
            JoinKind::Right => "RIGHT JOIN",
            JoinKind::Full => "FULL OUTER JOIN",
            JoinKind::Cross => "CROSS JOIN",
        };
        let strictness = match strictness {
            Strictness::Unspecified => "",
            Strictness::All => "ALL ",
            Strictness::Any => "ANY ",
            Strictness::Semi => "SEMI ",
            Strictness::Anti => "ANTI ",
            Strictness::Asof => "ASOF ",
        };
        self.line().text(strictness).text(kind).source(source);
        match condition {
            Some(JoinCondition::On(condition)) => self.text(" ON ").expr(condition),
            Some(JoinCondition::Using(columns)) => _ = self.text(" USING (").list(columns, Self::expr).text(")"),
            None => {}
        }
    }
}
