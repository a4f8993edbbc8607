//! Operands, operators and aliases, with ClickHouse's precedence.
//!
//! Rules that few levels of a deep expression pass through are kept out of line, so that the others take little stack.

use data::Result;

use super::Parser;
use super::literal::string;
use crate::ast::*;

const TERNARY: u8 = 2;
const OR: u8 = 3;
const NOT: u8 = 5;
const BETWEEN: u8 = 7;
pub const COMPARISON: u8 = 9;
const NEGATE: u8 = 13;

struct Operand {
    expr: Expr,
    /// Where its text starts, brackets included.
    start: usize,
    /// The function, if this is a chain of AND, OR or `||` that the next link may join.
    chain: Option<&'static str>,
}

struct Operator {
    phrase: &'static str,
    function: &'static str,
    precedence: u8,
}

const OPERATORS: &[Operator] = {
    const fn entry(phrase: &'static str, function: &'static str, precedence: u8) -> Operator {
        Operator { phrase, function, precedence }
    }
    &[
        entry("->", "lambda", 1),
        entry("?", "if", TERNARY),
        entry("OR", "or", OR),
        entry("AND", "and", 4),
        entry("IS NULL", "isNull", 6),
        entry("IS NOT NULL", "isNotNull", 6),
        entry("IS NOT DISTINCT FROM", "isNotDistinctFrom", 6),
        entry("BETWEEN", "between", BETWEEN),
        entry("NOT BETWEEN", "notBetween", BETWEEN),
        entry("=", "equals", COMPARISON),
        entry("==", "equals", COMPARISON),
        entry("!=", "notEquals", COMPARISON),
        entry("<>", "notEquals", COMPARISON),
        entry("<=>", "isNotDistinctFrom", COMPARISON),
        entry("<", "less", COMPARISON),
        entry("<=", "lessOrEquals", COMPARISON),
        entry(">", "greater", COMPARISON),
        entry(">=", "greaterOrEquals", COMPARISON),
        entry("LIKE", "like", COMPARISON),
        entry("ILIKE", "ilike", COMPARISON),
        entry("NOT LIKE", "notLike", COMPARISON),
        entry("NOT ILIKE", "notILike", COMPARISON),
        entry("REGEXP", "match", COMPARISON),
        entry("IN", "in", COMPARISON),
        entry("NOT IN", "notIn", COMPARISON),
        entry("GLOBAL IN", "globalIn", COMPARISON),
        entry("GLOBAL NOT IN", "globalNotIn", COMPARISON),
        entry("||", "concat", 10),
        entry("+", "plus", 11),
        entry("-", "minus", 11),
        entry("*", "multiply", 12),
        entry("/", "divide", 12),
        entry("%", "modulo", 12),
        entry("MOD", "modulo", 12),
        entry("DIV", "intDiv", 12),
    ]
};

/// The words that cannot be an alias without AS.
const RESERVED: &str = "ALL|AND|ANTI|ANY|ARRAY|ASOF|BETWEEN|CROSS|EXCEPT|FINAL|FORMAT|FROM|FULL|GLOBAL|GROUP|HAVING|\
    ILIKE|INNER|INTERSECT|INTO|JOIN|LEFT|LIKE|LIMIT|NOT|OFFSET|ON|ONLY|ORDER|PARALLEL WITH|PASTE|PREWHERE|QUALIFY|\
    RIGHT|SAMPLE|SEMI|SETTINGS|UNION|USING|WHERE|WINDOW|WITH";

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Result<Expr> {
        let is_inner = std::mem::replace(&mut self.in_expression, true);
        let expr = self.tighter_than(0);
        self.in_expression = is_inner;
        match expr {
            Ok(expr) if !is_inner => self.count(&expr).map(|()| expr),
            other => other,
        }
    }

    /// An expression whose operators all bind tighter than `precedence`.
    pub(super) fn tighter_than(&mut self, precedence: u8) -> Result<Expr> {
        self.descend()?;
        // The expression measures its own height from nothing; afterwards the tallest of it and its siblings counts.
        let tallest_sibling = std::mem::take(&mut self.size.height);
        let mut left = self.operand();
        while let Some(next) = self.operator_at(0).filter(|next| next.precedence > precedence)
            && let Ok(operand) = left
        {
            left = self.operation(operand, next);
        }
        self.size.height = self.size.height.max(tallest_sibling);
        self.ascend();
        Ok(left?.expr)
    }

    /// Makes the next expression start with `operand`, which has just been read.
    pub(super) fn resume(&mut self, operand: Expr) {
        self.resumed = Some((operand, self.size.height));
    }

    /// An expression that may have `AS name` after it.
    pub(crate) fn aliased(&mut self) -> Result<Expr> {
        let mut expr = self.expr()?;
        while !matches!(expr.kind, ExprKind::Asterisk(_)) && self.eat("AS") {
            self.give_alias(&mut expr)?;
            if !self.in_expression || !self.is_operator_at(0) {
                break;
            }
            // Inside brackets the expression may go on: `(a + 1 AS b > 2)`.
            self.resume(expr);
            expr = self.expr()?;
        }
        Ok(expr)
    }

    /// An expression whose alias needs no AS.
    pub(super) fn loosely_aliased(&mut self) -> Result<Expr> {
        let mut expr = self.aliased()?;
        if expr.alias.is_none() && !matches!(expr.kind, ExprKind::Asterisk(_)) && self.is_bare_alias() {
            self.give_alias(&mut expr)?;
        }
        Ok(expr)
    }

    pub(super) fn is_bare_alias(&self) -> bool {
        self.is_name_at(0) && !self.is_any(RESERVED)
    }

    pub(super) fn give_alias(&mut self, expr: &mut Expr) -> Result<()> {
        let alias = self.name()?;
        self.aliases.push(alias.clone());
        expr.alias = Some(alias);
        Ok(())
    }

    pub(super) fn is_operator_at(&self, ahead: usize) -> bool {
        self.operator_at(ahead).is_some()
    }

    fn operator_at(&self, ahead: usize) -> Option<&'static Operator> {
        let first = self.text(ahead).bytes().next().filter(|byte| !b",)]".contains(byte))?.to_ascii_uppercase();
        let is_next =
            |operator: &&Operator| operator.phrase.as_bytes()[0] == first && self.is_at(ahead, operator.phrase);
        // In `UPDATE a = 1 IN PARTITION …` the expression has ended.
        OPERATORS.iter().find(is_next).filter(|_| !self.is_at(ahead, "IN PARTITION"))
    }

    pub(super) fn node(&self, kind: ExprKind, start: usize) -> Expr {
        Expr { kind, alias: None, span: self.since(start) }
    }

    pub(super) fn call(&mut self, name: &str, arguments: Vec<Expr>, start: usize) -> Result<Expr> {
        self.grow()?;
        Ok(self.node(Expr::call(name, arguments).kind, start))
    }

    fn operand(&mut self) -> Result<Operand> {
        let (start, expr) = match self.resumed.take() {
            Some((expr, height)) => {
                self.size.height = height;
                (expr.span.start, expr)
            }
            None => (self.start(), self.prefixed()?),
        };
        self.refuse("", "COLLATE")?;
        Ok(Operand { expr, start, chain: None })
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.start();
        let (function, precedence) = match self.literal()? {
            Some(literal) => return self.postfixed(self.node(ExprKind::Literal(literal), start), start),
            None if self.eat("-") => ("negate", NEGATE),
            None if self.eat("+") => return self.tighter_than(NEGATE),
            // With a bracket after it, NOT is an ordinary function: `NOT (a) = b` is `not(a) = b`.
            None if !self.is("NOT (") && self.eat("NOT") => ("not", NOT),
            None => return self.primary().and_then(|expr| self.postfixed(expr, start)),
        };
        let argument = self.tighter_than(precedence)?;
        self.call(function, vec![argument], start)
    }

    #[inline(never)]
    fn postfixed(&mut self, mut expr: Expr, start: usize) -> Result<Expr> {
        loop {
            let written = self.since(start);
            let (function, argument) = if self.eat("[") {
                let index = self.aliased()?;
                self.expect("]")?;
                ("arrayElement", index)
            } else if self.eat(".") {
                self.refuse("the expansion of a tuple by .", "*")?;
                self.refuse("the JSON subcolumn syntax .", ":|^")?;
                let element = if self.is_name_at(0) {
                    string(&self.name()?)
                } else {
                    self.literal()?.ok_or_else(|| self.expected("a name or a number"))?.into()
                };
                ("tupleElement", element)
            } else if self.eat("::") {
                // A literal is read from its text, so `0.1::Decimal(9, 1)` never passes through a float.
                let text = &self.source[written.start..written.end];
                if is_read_as_text(&expr, text) {
                    expr = self.node(string(text).kind, start);
                }
                ("CAST", string(&self.type_name()?.to_string()))
            } else {
                return Ok(expr);
            };
            expr = self.call(function, vec![expr, argument], start)?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.start();
        if self.eat("(") {
            self.in_brackets(start)
        } else if self.eat("[") {
            let items = self.list_until("]", Self::aliased)?;
            self.call("array", items, start)
        } else if self.eat("*") {
            self.asterisk(Vec::new(), start)
        } else if self.is_name_at(0) {
            self.named(start)
        } else if self.is("{") {
            self.parameter_value()
        } else {
            self.refuse("MySQL's variables, which start with ", "@|@@")?;
            Err(self.expected("an expression"))
        }
    }

    fn named(&mut self, start: usize) -> Result<Expr> {
        if let Some(expr) = self.keyword_form(start)? {
            return Ok(expr);
        }
        let path = self.path()?;
        match path.as_slice() {
            [name] if self.eat("(") => self.function(name, start),
            _ if self.eat(". *") => self.asterisk(path, start),
            [.., last] if last.eq_ignore_ascii_case("COLUMNS") && self.is("(") => Err(self.unsupported("COLUMNS")),
            _ => Ok(self.node(ExprKind::Name(path), start)),
        }
    }

    /// After `(`: a subquery, a tuple, or an expression.
    #[inline(never)]
    fn in_brackets(&mut self, start: usize) -> Result<Expr> {
        self.refuse("a scalar subquery that is an ", "EXPLAIN")?;
        if self.is_query_at(0) {
            return self.subquery(None, start);
        }
        let mut items = Vec::new();
        while !self.eat(")") {
            let item = self.aliased()?;
            match item.kind {
                ExprKind::Subquery(first) if items.is_empty() && self.is_any("UNION|EXCEPT|INTERSECT") => {
                    return self.subquery(Some(*first), start);
                }
                // To ClickHouse `((1, 2))` is a tuple of one tuple, so that `IN ((1, 2))` is a set of one.
                _ if items.is_empty() && self.is(")") && self.is_tuple_literal(&item) => items.push(item),
                _ if items.is_empty() && self.eat(")") => return Ok(item),
                _ if self.eat(",") || self.is(")") => items.push(item),
                _ => return Err(self.expected("',' or ')'")),
            }
        }
        self.call("tuple", items, start)
    }

    /// Round brackets around two or more literals, or such tuples.
    fn is_tuple_literal(&self, expr: &Expr) -> bool {
        let is_element = |item: &Expr| matches!(item.kind, ExprKind::Literal(_)) || self.is_tuple_literal(item);
        matches!(expr.arguments_of("tuple"), Some(items @ [_, _, ..]) if items.iter().all(is_element))
            && self.source[expr.span.start..].starts_with('(')
    }

    /// The rest of a subquery, and its closing bracket.
    #[inline(never)]
    fn subquery(&mut self, first: Option<Query>, start: usize) -> Result<Expr> {
        let query = match first {
            Some(first) => self.combined(first)?,
            None => self.query()?,
        };
        self.expect(")")?;
        self.grow()?;
        Ok(self.node(ExprKind::Subquery(query.into()), start))
    }

    /// Takes the operator, and applies it to `left` and to what follows.
    #[inline(never)]
    fn operation(&mut self, Operand { mut expr, start, chain }: Operand, operator: &Operator) -> Result<Operand> {
        self.skip(operator.phrase.split(' ').count());
        if chain == Some(operator.function)
            && let ExprKind::Call(call) = &mut expr.kind
        {
            let height = std::mem::take(&mut self.size.height);
            call.arguments.push(self.tighter_than(operator.precedence)?);
            expr.span = self.since(start);
            self.size.height = height.max(self.size.height + 1);
        } else {
            expr = self.apply(operator, expr, start)?;
        }
        let chain = Some(operator.function).filter(|function| matches!(*function, "and" | "or" | "concat"));
        Ok(Operand { expr, start, chain })
    }

    fn apply(&mut self, operator: &Operator, left: Expr, start: usize) -> Result<Expr> {
        let arguments = match operator.function {
            "lambda" => return self.lambda(left, start),
            "between" => return self.between(left, ["and", "greaterOrEquals", "lessOrEquals"], start),
            "notBetween" => return self.between(left, ["or", "less", "greater"], start),
            "isNull" | "isNotNull" => vec![left],
            "if" => {
                let then = self.tighter_than(TERNARY)?;
                self.expect(":")?;
                let otherwise = self.tighter_than(OR)?;
                if self.is_any("?|OR") {
                    return Err(self.expected("brackets around what follows ':'"));
                }
                vec![left, then, otherwise]
            }
            "in" | "notIn" | "globalIn" | "globalNotIn" => vec![left, self.set()?],
            _ if operator.precedence == COMPARISON && self.is_any("ANY (|ALL (") && self.is_query_at(2) => {
                return self.quantified(operator, left, start);
            }
            _ => vec![left, self.tighter_than(operator.precedence)?],
        };
        self.call(operator.function, arguments, start)
    }

    fn between(&mut self, value: Expr, [both, above, below]: [&str; 3], start: usize) -> Result<Expr> {
        let low = self.tighter_than(BETWEEN)?;
        self.expect("AND")?;
        let high = self.tighter_than(BETWEEN)?;
        // Each copy counts, or a chain of BETWEENs would double without limit.
        self.count(&value)?;
        let bounds =
            vec![self.call(above, vec![value.clone(), low], start)?, self.call(below, vec![value, high], start)?];
        self.call(both, bounds, start)
    }

    /// `a > ALL (q)` is `a > (SELECT max(*) FROM (q))`.
    fn quantified(&mut self, operator: &Operator, left: Expr, start: usize) -> Result<Expr> {
        let is_all = self.eat_any("ALL|ANY") == Some("ALL");
        let (function, extreme) = match (operator.function, is_all) {
            ("equals", false) => ("in", None),
            ("notEquals", true) => ("notIn", None),
            ("greater" | "greaterOrEquals", _) => (operator.function, Some(if is_all { "max" } else { "min" })),
            ("less" | "lessOrEquals", _) => (operator.function, Some(if is_all { "min" } else { "max" })),
            _ => return Err(self.unsupported(&format!("{} with ALL or ANY of a subquery", operator.phrase))),
        };
        let mut right = self.tighter_than(COMPARISON)?;
        if let (Some(extreme), ExprKind::Subquery(query)) = (extreme, &mut right.kind) {
            let mut select = Select::all_from(SourceKind::Subquery(Query::clone(query)));
            select.columns = vec![Expr::call(extreme, select.columns)];
            **query = select.into();
        }
        self.call(function, vec![left, right], start)
    }

    fn lambda(&mut self, head: Expr, start: usize) -> Result<Expr> {
        let name = |parameter: &Expr| match &parameter.kind {
            ExprKind::Name(path) if path.len() == 1 => Ok(path[0].clone()),
            _ => Err(data::error!(SYNTAX_ERROR, "Syntax error: expected names before ->").at(parameter.span)),
        };
        let parameters = head.arguments_of("tuple").unwrap_or(std::slice::from_ref(&head));
        let parameters = parameters.iter().map(name).collect::<Result<Vec<_>>>()?;
        self.aliases.extend_from_slice(&parameters);
        let body = self.tighter_than(0)?.into();
        self.grow()?;
        Ok(self.node(ExprKind::Lambda { parameters, body }, start))
    }

    /// The right side of IN.
    fn set(&mut self) -> Result<Expr> {
        let (start, is_bare) = (self.start(), !self.is("("));
        let set = self.tighter_than(COMPARISON)?;
        match &set.kind {
            ExprKind::Name(path) if is_bare && path.len() <= 2 && !self.aliases.contains(&path[0]) => {
                let database = (path.len() == 2).then(|| path[0].clone());
                let table = TableName { database, table: path[path.len() - 1].clone(), span: set.span };
                Ok(self.node(ExprKind::Subquery(Query::all_from(SourceKind::Table(table)).into()), start))
            }
            _ => Ok(set),
        }
    }
}

/// Whether ClickHouse hands `::` the text of this operand: a number, or brackets of numbers and strings.
fn is_read_as_text(expr: &Expr, text: &str) -> bool {
    use crate::scan::{Class, lexemes};
    let has_no_words =
        || lexemes(text).all(|(_, class, word)| class != Class::Word || word.starts_with(char::is_numeric));
    match &expr.kind {
        ExprKind::Literal(Literal::String(_)) => false,
        ExprKind::Literal(_) => !text.starts_with('+') && has_no_words(),
        _ => expr.is_literal() && !text.ends_with(",)") && has_no_words(),
    }
}
