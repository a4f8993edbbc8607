//! Expressions, literals and types, and the names of result columns.

use data::Span;
use data::text::{float, quote};

use super::Printer;
use crate::ast::*;

fn binary_operator(function: &str) -> Option<&'static str> {
    Some(match function {
        "multiply" => " * ",
        "divide" => " / ",
        "modulo" => " % ",
        "plus" => " + ",
        "minus" => " - ",
        "equals" => " = ",
        "notEquals" => " != ",
        "less" => " < ",
        "lessOrEquals" => " <= ",
        "greater" => " > ",
        "greaterOrEquals" => " >= ",
        "isNotDistinctFrom" => " <=> ",
        "like" => " LIKE ",
        "ilike" => " ILIKE ",
        "notLike" => " NOT LIKE ",
        "notILike" => " NOT ILIKE ",
        "in" => " IN ",
        "notIn" => " NOT IN ",
        "globalIn" => " GLOBAL IN ",
        "globalNotIn" => " GLOBAL NOT IN ",
        "and" => " AND ",
        "or" => " OR ",
        _ => return None,
    })
}

/// The table of `IN table`. The subquery that the parser makes of it covers no more text than the name.
fn bare_table(set: &Expr) -> Option<&TableName> {
    let ExprKind::Subquery(query) = &set.kind else { return None };
    let Query::Select(select) = &**query else { return None };
    let SourceKind::Table(table) = &select.from.as_ref()?.kind else { return None };
    (table.span == set.span && table.span != Span::default()).then_some(table)
}

impl Printer {
    pub(super) fn expr(&mut self, expr: &Expr) {
        self.aliased(expr, false);
    }

    /// An operand has brackets if it has an operator or an alias of its own.
    pub(super) fn operand(&mut self, expr: &Expr) {
        self.aliased(expr, true);
    }

    fn aliased(&mut self, expr: &Expr, is_operand: bool) {
        let Some(alias) = &expr.alias else { return self.bare(expr, is_operand) };
        self.text_if(is_operand, "(").bare(expr, is_operand || matches!(expr.kind, ExprKind::Lambda { .. }));
        self.text(" AS ").name(alias).text_if(is_operand, ")");
    }

    fn bare(&mut self, expr: &Expr, is_operand: bool) {
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Name(path) => self.path(path),
            ExprKind::Call(call) => self.call(call, is_operand),
            ExprKind::Lambda { parameters, body } => {
                let is_tuple = parameters.len() != 1;
                self.text_if(is_operand, "(")
                    .text_if(is_tuple, "(")
                    .list(parameters, |printer, name| _ = printer.name(name));
                self.text_if(is_tuple, ")").text(" -> ").operand(body);
                self.text_if(is_operand, ")");
            }
            ExprKind::Subquery(query) => self.subquery(query),
            ExprKind::Asterisk(asterisk) => self.asterisk(asterisk),
        }
    }

    pub(super) fn path(&mut self, path: &[impl AsRef<str>]) {
        for (at, name) in path.iter().enumerate() {
            self.text_if(at > 0, ".").name(name.as_ref());
        }
    }

    fn asterisk(&mut self, Asterisk { qualifier, pattern, except, replace, apply }: &Asterisk) {
        self.path(qualifier);
        match pattern {
            Some(pattern) => self.text("COLUMNS(").string(pattern).text(")"),
            None => self.text_if(!qualifier.is_empty(), ".").text("*"),
        };
        if !except.is_empty() {
            self.text(" EXCEPT ").text_if(except.len() > 1, "(").list(except, |printer, name| _ = printer.name(name));
            self.text_if(except.len() > 1, ")");
        }
        if !replace.is_empty() {
            self.text(" REPLACE (").list(replace, Self::expr).text(")");
        }
        apply.iter().for_each(|function| _ = self.text(" APPLY ").text(function));
    }

    fn call(&mut self, call: &Call, is_operand: bool) {
        let is_plain = call.parameters.is_empty() && !call.distinct && call.over.is_none();
        let is_number = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Literal(Literal::UInt(_) | Literal::Int(_) | Literal::Float(_)))
        };
        match (call.name.as_str(), call.arguments.as_slice()) {
            _ if !is_plain => self.function(call, Self::expr),
            ("negate", [value @ Expr { kind: ExprKind::Literal(_), alias: None, .. }]) => {
                let is_bracketed = is_operand && self.out.ends_with('-');
                self.text_if(is_bracketed, "(").text("-(").expr(value);
                self.text(")").text_if(is_bracketed, ")");
            }
            (name @ ("negate" | "not"), [value]) => {
                self.text_if(is_operand, "(").text(if name == "not" { "NOT " } else { "-" }).operand(value);
                self.text_if(is_operand, ")");
            }
            (name @ ("isNull" | "isNotNull"), [value]) => {
                self.text_if(is_operand, "(").operand(value);
                self.text(if name == "isNull" { " IS NULL" } else { " IS NOT NULL" }).text_if(is_operand, ")");
            }
            ("arrayElement", [array, index]) => {
                self.text_if(is_operand, "(").operand(array);
                self.text("[").expr(index);
                self.text("]").text_if(is_operand, ")");
            }
            ("tupleElement", [tuple, index @ Expr { kind: ExprKind::Literal(Literal::UInt(_)), .. }])
                if !is_number(tuple) =>
            {
                self.text_if(is_operand, "(").operand(tuple);
                self.text(".").expr(index);
                self.text_if(is_operand, ")");
            }
            ("array", items) => _ = self.text("[").list(items, Self::expr).text("]"),
            ("tuple", items @ [_, _, ..]) => _ = self.text("(").list(items, Self::expr).text(")"),
            (name, operands @ [_, _]) | (name @ ("and" | "or"), operands @ [_, _, ..])
                if let Some(operator) = binary_operator(name) =>
            {
                self.operation(operator, operands, is_operand);
            }
            _ => self.function(call, Self::expr),
        }
    }

    fn operation(&mut self, operator: &str, operands: &[Expr], is_operand: bool) {
        let is_in = operator.ends_with(" IN ");
        self.text_if(is_operand, "(");
        for (at, operand) in operands.iter().enumerate() {
            self.text_if(at > 0, operator);
            if is_in
                && at > 0
                && let Some(table) = bare_table(operand)
            {
                self.text("(").table_name(table);
                self.text(")");
                continue;
            }
            let is_single = matches!(operand.kind, ExprKind::Literal(_) | ExprKind::Name(_)) && operand.alias.is_none();
            let is_set_of_one = is_in && at > 0 && is_single;
            self.text_if(is_set_of_one, "(").operand(operand);
            self.text_if(is_set_of_one, ")");
        }
        self.text_if(is_operand, ")");
    }

    fn function(&mut self, call: &Call, argument: fn(&mut Self, &Expr)) {
        self.text(&call.name).text_if(call.distinct, "Distinct");
        if !call.parameters.is_empty() {
            self.text("(").list(&call.parameters, argument).text(")");
        }
        let star = if call.arguments.is_empty() { "*" } else { "*, " };
        let has_star = call.starred && !self.is_naming;
        self.text("(").text_if(has_star, star).list(&call.arguments, argument).text(")");
        let Some(Window { partition_by, order_by, frame }) = &call.over else { return };
        self.text(" OVER (").text_if(!partition_by.is_empty(), "PARTITION BY ").list(partition_by, argument);
        if !order_by.is_empty() {
            self.text_if(!partition_by.is_empty(), " ").text("ORDER BY ").list(order_by, |printer, item| {
                argument(printer, &item.expr);
                printer.direction(item);
            });
        }
        if *frame != Frame::default() {
            self.text_if(partition_by.len() + order_by.len() > 0, " ");
            self.text(if frame.counts_rows { "ROWS" } else { "RANGE" }).text(" BETWEEN ");
            self.frame_bound(frame.first, "UNBOUNDED PRECEDING").text(" AND ");
            self.frame_bound(frame.last, "UNBOUNDED FOLLOWING");
        }
        self.text(")");
    }

    fn frame_bound(&mut self, offset: Option<i64>, unbounded: &str) -> &mut Self {
        match offset {
            None => self.text(unbounded),
            Some(0) => self.text("CURRENT ROW"),
            Some(rows) => self.number(rows.unsigned_abs()).text(if rows < 0 { " PRECEDING" } else { " FOLLOWING" }),
        }
    }

    pub(super) fn literal(&mut self, literal: &Literal) {
        match literal {
            Literal::Null => self.text("NULL"),
            Literal::Bool(value) => self.number(value),
            Literal::UInt(value) => self.number(value),
            Literal::Int(value) => self.number(value),
            Literal::Float(value) => {
                let text = float(*value);
                // The dot keeps it a float when it is read again.
                self.text(&text).text_if(text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'), ".")
            }
            Literal::String(bytes) => self.text(&quote(bytes)),
        };
    }

    pub(super) fn type_name(&mut self, TypeName { name, arguments }: &TypeName) {
        self.text(name);
        if arguments.is_empty() {
            return;
        }
        self.text("(");
        if name == "Tuple" && self.multiline {
            self.indented(|printer| {
                for (at, argument) in arguments.iter().enumerate() {
                    printer.text_if(at > 0, ",").line().type_argument(argument);
                }
            });
        } else {
            self.list(arguments, Self::type_argument);
        }
        self.text(")");
    }

    fn type_argument(&mut self, argument: &TypeArgument) {
        match argument {
            TypeArgument::Type(ty) => self.type_name(ty),
            TypeArgument::Named(name, ty) => self.name(name).text(" ").type_name(ty),
            TypeArgument::Literal(literal) => self.literal(literal),
            TypeArgument::EnumValue(name, code) => _ = self.string(name).text(" = ").number(code),
        }
    }

    /// As a column's name has it: no operators, no quotes around names, and an alias in place of what it names.
    fn column_part(&mut self, expr: &Expr) {
        match &expr.alias {
            Some(alias) => _ = self.text(alias),
            None => self.column_name(expr),
        }
    }

    fn column_name(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Name(path) => _ = self.text(&path.join(".")),
            ExprKind::Call(call) => match call.name.as_str() {
                "array" => _ = self.text("[").list(&call.arguments, Self::column_part).text("]"),
                "tuple" => _ = self.text("(").list(&call.arguments, Self::column_part).text(")"),
                _ => self.function(call, Self::column_part),
            },
            ExprKind::Lambda { parameters, body } => {
                self.text("lambda(tuple(").text(&parameters.join(", ")).text("), ").column_part(body);
                self.text(")");
            }
            // ClickHouse numbers the subqueries of a statement.
            ExprKind::Subquery(_) => _ = self.text("_subquery_1"),
            ExprKind::Literal(_) | ExprKind::Asterisk(_) => self.bare(expr, false),
        }
    }
}

impl Expr {
    /// The name of a result column with no alias: `plus(a, 1)`.
    pub fn column_name(&self) -> String {
        let mut printer = Printer { is_naming: true, ..Printer::default() };
        printer.column_name(self);
        printer.out
    }
}
