//! `*` and COLUMNS, with EXCEPT, REPLACE and APPLY.

use data::Result;

use super::Parser;
use super::tokens::Kind;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn asterisk(&mut self, qualifier: Vec<String>, start: usize) -> Result<Expr> {
        self.nested(|parser| parser.transformers(Asterisk { qualifier, ..Asterisk::default() }, start))
    }

    /// After `COLUMNS(`.
    pub(super) fn matcher(&mut self, start: usize) -> Result<Expr> {
        if self.kind(0) != Kind::String {
            return Err(self.unsupported("COLUMNS with a list of names"));
        }
        let pattern = Some(self.string()?);
        self.expect(")")?;
        self.nested(|parser| parser.transformers(Asterisk { pattern, ..Asterisk::default() }, start))
    }

    #[inline(never)]
    fn transformers(&mut self, mut asterisk: Asterisk, start: usize) -> Result<Expr> {
        loop {
            self.refuse("* ", "EXCEPT STRICT|REPLACE STRICT")?;
            if !asterisk.apply.is_empty() {
                self.refuse("APPLY before ", "EXCEPT|REPLACE")?;
            }
            if self.eat("APPLY") {
                let has_bracket = self.eat("(");
                let name = self.name();
                if name.is_err() || self.is_any("(|->|,") && has_bracket || self.is_any("(|->") {
                    return Err(self.unsupported("APPLY of anything but a function's name"));
                }
                asterisk.apply.push(name?);
                if has_bracket {
                    self.expect(")")?;
                }
            } else if self.is("EXCEPT") && !self.is_query_at(1) && !self.is_any_at(1, "( SELECT|ALL|DISTINCT") {
                self.skip(1);
                if self.kind(usize::from(self.is("("))) == Kind::String {
                    return Err(self.unsupported("* EXCEPT with a pattern"));
                }
                asterisk.except.extend(self.one_or_bracketed(Self::column_name)?);
            } else if self.eat("REPLACE") {
                asterisk.replace.extend(self.one_or_bracketed(|parser| match parser.aliased()? {
                    Expr { alias: None, .. } => Err(parser.expected("AS")),
                    replacement => Ok(replacement),
                })?);
            } else {
                return Ok(self.node(ExprKind::Asterisk(asterisk.into()), start));
            }
        }
    }

    fn one_or_bracketed<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat("(") { self.list_until(")", rule) } else { Ok(vec![rule(self)?]) }
    }
}
