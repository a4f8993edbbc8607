//! FROM and joins.

use data::{Result, error};

use super::Parser;
use super::tokens::Kind;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn from(&mut self, select: &mut Select) -> Result<()> {
        select.from = self.after("FROM", Self::source)?;
        while select.from.is_some()
            && let Some(join) = self.join()?
        {
            select.joins.push(join);
        }
        Ok(())
    }

    fn source(&mut self) -> Result<Source> {
        let kind = self.source_kind()?;
        let is_keyword = self.is("SELECT") || self.is("COMMENT") && self.kind(1) == Kind::String;
        let alias = if self.eat("AS") || self.is_bare_alias() && !is_keyword { Some(self.name()?) } else { None };
        if alias.is_some() && self.is("(") {
            return Err(self.unsupported("a list of column names after a table's alias"));
        }
        let is_final = self.eat("FINAL");
        let sample = if self.eat("SAMPLE") {
            Some(Sample { size: self.ratio()?, offset: if self.eat("OFFSET") { Some(self.ratio()?) } else { None } })
        } else {
            None
        };
        Ok(Source { kind, alias, is_final, sample })
    }

    fn ratio(&mut self) -> Result<Ratio> {
        let decimal = |expr: &Expr| -> Option<(u32, u32)> {
            let ExprKind::Literal(number @ (Literal::UInt(_) | Literal::Float(_))) = &expr.kind else { return None };
            let text = number.to_string();
            let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
            Some((format!("{whole}{fraction}").parse().ok()?, 10u32.checked_pow(fraction.len() as u32)?))
        };
        let written = self.expr()?;
        let parts = match written.arguments_of("divide") {
            Some([over, under]) => decimal(over)
                .zip(decimal(under))
                .and_then(|(over, under)| over.0.checked_mul(under.1).zip(over.1.checked_mul(under.0))),
            _ => decimal(&written),
        };
        match parts {
            Some((numerator, denominator @ 1..)) => Ok(Ratio { numerator, denominator }),
            _ => Err(data::not_modelled!("this size of SAMPLE").at(written.span)),
        }
    }

    pub(super) fn source_kind(&mut self) -> Result<SourceKind> {
        let start = self.start();
        Ok(if self.eat("( EXPLAIN") {
            let explain = self.nested(Self::explain)?;
            self.expect(")")?;
            SourceKind::Explain(explain.into())
        } else if self.is("(") || self.is("view (") && self.eat("view") {
            SourceKind::Subquery(self.bracketed(Self::query)?)
        } else if self.kind(0) == Kind::String {
            SourceKind::Table(TableName { database: None, table: self.string()?, span: self.since(start) })
        } else if self.is_name_at(0) && self.is_at(1, "(") {
            let name = self.name()?;
            self.skip(1);
            let arguments = self.list_until(")", |parser| {
                if parser.is_query_at(0) || parser.is_any("SETTINGS|view (") {
                    return Err(parser.unsupported("a query or SETTINGS as an argument of a table function"));
                }
                parser.aliased()
            })?;
            SourceKind::Function(self.node(Expr::call(&name, arguments).kind, start))
        } else {
            SourceKind::Table(self.table_name()?)
        })
    }

    fn join(&mut self) -> Result<Option<Join>> {
        if let Some(phrase) = self.eat_any("ARRAY JOIN|LEFT ARRAY JOIN|INNER ARRAY JOIN") {
            return Ok(Some(Join::Array { left: phrase.starts_with("LEFT"), arrays: self.list(Self::aliased)? }));
        }
        let Some((kind, strictness)) = self.join_kind()? else { return Ok(None) };
        let source = self.source()?;
        let condition = match kind {
            JoinKind::Cross | JoinKind::Comma => None,
            _ if self.expect_any("ON|USING")? == "ON" => Some(JoinCondition::On(self.aliased()?)),
            _ if self.eat("(") => Some(JoinCondition::Using(self.list_until(")", Self::aliased)?)),
            _ => Some(JoinCondition::Using(self.list(Self::aliased)?)),
        };
        Ok(Some(Join::Table { kind, strictness, source, condition }))
    }

    fn join_kind(&mut self) -> Result<Option<(JoinKind, Strictness)>> {
        use JoinKind::*;
        if self.eat(",") {
            return Ok(Some((Comma, Strictness::Unspecified)));
        }
        let start = self.start();
        self.eat_any("GLOBAL|LOCAL");
        let before = self.strictness()?;
        let kind = self.choose(&[("INNER", Inner), ("LEFT", Left), ("RIGHT", Right), ("FULL", Full), ("CROSS", Cross)]);
        self.eat("OUTER");
        let strictness = before.or(self.strictness()?).unwrap_or(Strictness::Unspecified);
        self.eat("OUTER");
        if self.start() == start && !self.is("JOIN") {
            return Ok(None);
        }
        self.expect("JOIN")?;
        let is_one_sided = matches!(strictness, Strictness::Semi | Strictness::Anti);
        let kind = kind.unwrap_or(if is_one_sided { Left } else { Inner });
        if is_one_sided && !matches!(kind, Left | Right) || kind == Cross && strictness != Strictness::Unspecified {
            return Err(error!(SYNTAX_ERROR, "Syntax error: this kind of join cannot have that strictness")
                .at(self.since(start)));
        }
        Ok(Some((kind, strictness)))
    }

    fn strictness(&mut self) -> Result<Option<Strictness>> {
        use Strictness::*;
        self.refuse("the join kind ", "PASTE")?;
        Ok(self.choose(&[("ALL", All), ("ANY", Any), ("SEMI", Semi), ("ANTI", Anti), ("ONLY", Anti), ("ASOF", Asof)]))
    }
}
