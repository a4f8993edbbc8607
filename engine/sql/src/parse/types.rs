//! Type names, and the codecs and index kinds that are written like them.

use data::Result;

use super::Parser;
use super::tokens::Kind;
use crate::ast::{Literal, TypeArgument, TypeName};
use crate::names;

impl Parser<'_> {
    pub(crate) fn type_name(&mut self) -> Result<TypeName> {
        if !self.is_name_at(0) {
            return Err(self.expected("a type"));
        }
        let mut name = match self.long_type_name() {
            Some(name) => name,
            None => self.name()?,
        };
        if self.is("(") && ["JSON", "Dynamic"].iter().any(|family| name.eq_ignore_ascii_case(family)) {
            let text = self.bracketed(Self::unparsed)?;
            return Ok(TypeName {
                name,
                arguments: vec![TypeArgument::Type(TypeName { name: text, arguments: Vec::new() })],
            });
        }
        let mut arguments = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                arguments.push(self.nested(Self::type_argument)?);
                if !self.eat(",") && !self.is(")") {
                    return Err(self.expected("',' or ')'"));
                }
            }
        }
        // MySQL's display width means nothing: `INT(11) UNSIGNED`.
        if names::canonical(names::Kind::Type, &name).is_some_and(|own| own != name && own.contains("Int"))
            && name.to_ascii_uppercase().contains("INT")
        {
            arguments.clear();
            if let Some(sign) = self.eat_any("SIGNED|UNSIGNED") {
                name = format!("{} {sign}", name.to_ascii_uppercase());
            }
        }
        Ok(TypeName { name, arguments })
    }

    /// The text up to the bracket that closes the arguments of a type that is not modelled.
    fn unparsed(&mut self) -> Result<String> {
        let (start, mut depth) = (self.start(), 0);
        while !self.at_end() && (depth > 0 || !self.is(")")) {
            depth += i32::from(self.is("(")) - i32::from(self.is(")"));
            self.skip(1);
        }
        Ok(self.source[start..self.start()].trim_end().into())
    }

    /// A name of several words: `DOUBLE PRECISION`, `NATIONAL CHARACTER LARGE OBJECT`.
    fn long_type_name(&mut self) -> Option<String> {
        let words: Vec<_> =
            (0..4).take_while(|&ahead| self.kind(ahead) == Kind::Word).map(|ahead| self.text(ahead)).collect();
        let mut longest_first = (2..=words.len()).rev().map(|count| words[..count].join(" ").to_ascii_uppercase());
        let name = longest_first.find(|name| names::canonical(names::Kind::Type, name).is_some())?;
        self.eat(&name);
        Some(name)
    }

    fn type_argument(&mut self) -> Result<TypeArgument> {
        if self.is_name_at(0) && self.is_name_at(1) {
            return Ok(TypeArgument::Named(self.name()?, self.type_name()?));
        } else if self.is_any("[|(") || self.is_name_at(0) && self.is_at(1, "=") {
            return Err(self.unsupported("this kind of argument to a type, codec or index"));
        }
        Ok(match self.literal()? {
            Some(Literal::String(name)) if self.eat("=") => {
                let code = match self.literal()? {
                    Some(Literal::UInt(code)) => code.try_into().unwrap_or(i64::MAX),
                    Some(Literal::Int(code)) => code,
                    _ => return Err(self.expected("a whole number")),
                };
                TypeArgument::EnumValue(String::from_utf8_lossy(&name).into_owned(), code)
            }
            Some(_) if self.is_operator_at(0) => return Err(self.unsupported("an expression as an argument of a type")),
            Some(literal) => TypeArgument::Literal(literal),
            None => TypeArgument::Type(self.type_name()?),
        })
    }

    /// After CODEC.
    pub(super) fn codecs(&mut self) -> Result<Vec<TypeName>> {
        self.bracketed(|parser| parser.list(Self::type_name))
    }
}
