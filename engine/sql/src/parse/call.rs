//! Function calls, and the standard SQL forms that stand for them.

use data::Result;

use super::Parser;
use super::expression::COMPARISON;
use super::literal::{number, string};
use super::tokens::Kind;
use crate::ast::*;
use crate::names;

/// Each unit of time: its other spellings, and the function that EXTRACT uses for it.
const UNITS: &[(&str, &str, &str)] = &[
    ("Nanosecond", "NS", ""),
    ("Microsecond", "MCS", ""),
    ("Millisecond", "MS", ""),
    ("Second", "SS S", "toSecond"),
    ("Minute", "MI N", "toMinute"),
    ("Hour", "HH H", "toHour"),
    ("Day", "DD D", "toDayOfMonth"),
    ("Week", "WK WW", ""),
    ("Month", "MM M", "toMonth"),
    ("Quarter", "QQ Q", "toQuarter"),
    ("Year", "YYYY YY", "toYear"),
];

fn unit(word: &str) -> Option<(&'static str, &'static str)> {
    let word = word.to_ascii_uppercase();
    let singular = word.strip_prefix("SQL_TSI_").or(word.strip_suffix('S')).unwrap_or(&word);
    let is_spelt =
        |name: &str, others: &str| name.eq_ignore_ascii_case(singular) || others.split(' ').any(|other| other == word);
    UNITS.iter().find(|(name, others, _)| is_spelt(name, others)).map(|&(name, _, extractor)| (name, extractor))
}

impl Parser<'_> {
    pub(super) fn time_unit(&mut self) -> Result<&'static str> {
        let (name, _) = unit(self.text(0)).ok_or_else(|| self.expected("a unit of time, such as DAY"))?;
        self.skip(1);
        Ok(name)
    }

    /// CASE, INTERVAL and typed literals. Their keywords are also good names for columns.
    #[inline(never)]
    pub(super) fn keyword_form(&mut self, start: usize) -> Result<Option<Expr>> {
        let is_name = || self.kind(1) == Kind::End || self.is_any_at(1, ",|)|.|=|AS|FROM");
        if self.is("CASE") && !is_name() {
            self.nested(|parser| parser.case(start)).map(Some)
        } else if self.is("INTERVAL") && !is_name() {
            self.attempt(|parser| parser.nested(|parser| parser.interval(start)))
        } else if self.kind(1) == Kind::String
            && let Some(function) = self.choose(&[("DATE", "toDate"), ("TIMESTAMP", "toDateTime")])
        {
            let text = string(&self.string()?);
            self.call(function, vec![text], start).map(Some)
        } else {
            Ok(None)
        }
    }

    fn case(&mut self, start: usize) -> Result<Expr> {
        self.skip(1);
        let (function, mut arguments) =
            if self.is("WHEN") { ("multiIf", Vec::new()) } else { ("caseWithExpression", vec![self.aliased()?]) };
        while arguments.len() < 2 || self.is("WHEN") {
            for keyword in ["WHEN", "THEN"] {
                self.expect(keyword)?;
                arguments.push(self.aliased()?);
            }
        }
        arguments.push(self.after("ELSE", Self::aliased)?.unwrap_or(Literal::Null.into()));
        self.expect("END")?;
        self.call(function, arguments, start)
    }

    fn interval(&mut self, start: usize) -> Result<Expr> {
        self.skip(1);
        if self.kind(0) != Kind::String || unit(self.text(1)).is_some() {
            let count = self.aliased()?;
            let unit = self.time_unit()?;
            return self.call(&format!("toInterval{unit}"), vec![count], start);
        }
        // INTERVAL '1 day', or a tuple for '1 day 2 hours'.
        let text = self.string()?;
        let mut intervals = Vec::new();
        for pair in text.split_whitespace().collect::<Vec<_>>().chunks(2) {
            let count = number(pair[0].trim_start_matches('-'), pair[0].starts_with('-'));
            let (count, (unit, _)) =
                count.zip(pair.get(1).and_then(|word| unit(word))).ok_or_else(|| self.expected("a unit of time"))?;
            intervals.push(self.call(&format!("toInterval{unit}"), vec![count.into()], start)?);
        }
        if intervals.len() == 1 { Ok(intervals.remove(0)) } else { self.call("tuple", intervals, start) }
    }

    /// After `name(`.
    pub(super) fn function(&mut self, name: &str, start: usize) -> Result<Expr> {
        if name.eq_ignore_ascii_case("columns") {
            return self.matcher(start);
        }
        let Some((name, arguments)) = self.special_arguments(name, start)? else { return self.plain_call(name, start) };
        self.expect(")")?;
        self.call(name, arguments, start)
    }

    /// The functions with a syntax of their own, up to the closing bracket.
    #[inline(never)]
    fn special_arguments(&mut self, name: &str, start: usize) -> Result<Option<(&'static str, Vec<Expr>)>> {
        let has_unit = self.is_at(1, ",") && unit(self.text(0)).is_some();
        Ok(Some(match name.to_ascii_lowercase().as_str() {
            "cast" => ("CAST", self.cast()?),
            "exists" if self.is_query_at(0) || self.is("(") => {
                let query = self.query()?;
                ("exists", vec![self.node(ExprKind::Subquery(query.into()), start)])
            }
            "extract" if self.is_at(1, "FROM") => match unit(self.text(0)) {
                Some((_, function)) if !function.is_empty() => {
                    self.skip(2);
                    (function, vec![self.loosely_aliased()?])
                }
                _ => return Err(self.expected("SECOND, MINUTE, HOUR, DAY, MONTH, QUARTER or YEAR")),
            },
            "substring" => {
                let mut arguments = vec![self.loosely_aliased()?];
                while self.eat_any(if arguments.len() == 1 { ",|FROM" } else { ",|FOR" }).is_some() {
                    arguments.push(self.aliased()?);
                }
                ("substring", arguments)
            }
            "position" => ("position", self.position_arguments()?),
            "trim" => self.trim()?,
            "ltrim" => ("trimLeft", vec![self.aliased()?]),
            "rtrim" => ("trimRight", vec![self.aliased()?]),
            "dateadd" | "date_add" | "timestampadd" | "timestamp_add" => ("plus", self.shift(has_unit, start)?),
            "datesub" | "date_sub" | "timestampsub" | "timestamp_sub" => ("minus", self.shift(has_unit, start)?),
            "datediff" | "date_diff" | "timestampdiff" | "timestamp_diff" => {
                let unit = if has_unit { string(&self.time_unit()?.to_lowercase()) } else { self.aliased()? };
                self.expect(",")?;
                ("dateDiff", [vec![unit], self.list(Self::aliased)?].concat())
            }
            _ => return Ok(None),
        }))
    }

    fn cast(&mut self) -> Result<Vec<Expr>> {
        let mut value = self.expr()?;
        if self.is("AS") && self.is_any_at(2, "AS|,") {
            self.skip(1);
            self.give_alias(&mut value)?;
        } else if !self.is("AS") && self.is_bare_alias() {
            self.give_alias(&mut value)?;
        }
        let ty = if self.expect_any("AS|,")? == "AS" {
            string(&self.type_name()?.to_string())
        } else {
            self.loosely_aliased()?
        };
        Ok(vec![value, ty])
    }

    /// `POSITION(needle IN haystack)`, or the usual arguments.
    fn position_arguments(&mut self) -> Result<Vec<Expr>> {
        let first = self.tighter_than(COMPARISON)?;
        if self.eat("IN") {
            return Ok(vec![self.aliased()?, first]);
        }
        self.resume(first);
        self.list(Self::aliased)
    }

    fn trim(&mut self) -> Result<(&'static str, Vec<Expr>)> {
        let Some(function) = self.choose(&[("BOTH", "trimBoth"), ("LEADING", "trimLeft"), ("TRAILING", "trimRight")])
        else {
            return Ok(("trimBoth", vec![self.aliased()?]));
        };
        let characters = self.aliased()?;
        self.expect("FROM")?;
        Ok((function, vec![self.aliased()?, characters]))
    }

    /// The arguments of `dateAdd(DAY, 1, d)` or `dateAdd(d, INTERVAL 1 DAY)`.
    fn shift(&mut self, has_unit: bool, start: usize) -> Result<Vec<Expr>> {
        if !has_unit {
            return self.list(Self::aliased);
        }
        let unit = self.time_unit()?;
        let count = self.expect(",").and_then(|()| self.aliased())?;
        let time = self.expect(",").and_then(|()| self.aliased())?;
        Ok(vec![time, self.call(&format!("toInterval{unit}"), vec![count], start)?])
    }

    fn plain_call(&mut self, name: &str, start: usize) -> Result<Expr> {
        let mut call = Box::default();
        self.arguments(&mut call)?;
        self.finish_call(name, call, start)
    }

    /// What may follow the first brackets of a call.
    #[inline(never)]
    fn finish_call(&mut self, name: &str, mut call: Box<Call>, start: usize) -> Result<Expr> {
        let is_operator = ["not", "isNull"].iter().any(|operator| name.eq_ignore_ascii_case(operator));
        call.name = if is_operator || self.is_stored { names::normalized(name) } else { name }.into();
        if self.eat("(") {
            call.parameters = std::mem::take(&mut call.arguments);
            self.arguments(&mut call)?;
        }
        let is_plain_asterisk =
            |argument: &Expr| matches!(&argument.kind, ExprKind::Asterisk(all) if **all == Asterisk::default());
        if name.to_ascii_lowercase().starts_with("count") && !call.distinct {
            call.starred = call.arguments.first().is_some_and(is_plain_asterisk);
            call.arguments.drain(..usize::from(call.starred));
        }
        if self.eat("FILTER (") {
            self.expect("WHERE")?;
            call.name.push_str("If");
            call.starred = false;
            call.arguments.push(self.aliased()?);
            self.expect(")")?;
        }
        self.refuse("", "RESPECT NULLS|IGNORE NULLS")?;
        call.over = self.after("OVER", |parser| parser.nested(Self::over))?;
        self.grow()?;
        Ok(self.node(ExprKind::Call(call), start))
    }

    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        if !self.is_any_at(1, ",|)") {
            call.distinct |= self.eat_any("DISTINCT|ALL") == Some("DISTINCT");
        }
        let mut has_more = !self.is(")");
        while has_more {
            self.bare_lambda_parameters()?;
            call.arguments.push(self.aliased()?);
            has_more = self.eat(",");
        }
        if self.eat(")") { Ok(()) } else { Err(self.expected("',' or ')'")) }
    }

    /// The parameters of a lambda need no brackets: `arrayMap(x, y -> x + y, a, b)`.
    #[inline(never)]
    fn bare_lambda_parameters(&mut self) -> Result<()> {
        let names = (0..8).take_while(|at| self.is_name_at(2 * at) && self.is_at(2 * at + 1, ",")).count();
        if names > 0 && self.is_at(2 * names + 1, "->") {
            let start = self.start();
            let parameters = self.list(|parser| parser.name().map(|name| Expr::name(&name)))?;
            let head = self.call("tuple", parameters, start)?;
            self.resume(head);
        }
        Ok(())
    }
}
