//! Numbers, strings and query parameters.

use data::text::unescape;
use data::{Result, error, not_modelled};

use super::Parser;
use super::tokens::Kind;
use crate::ast::{Expr, ExprKind, Literal};

/// Decimal, `0x` and `0b`, with `_` between digits. An integer that 64 bits cannot hold is a float.
pub fn number(text: &str, negative: bool) -> Option<Literal> {
    let (radix, digits) = match text.get(..2) {
        Some("0x" | "0X") => (16, &text[2..]),
        Some("0b" | "0B") => (2, &text[2..]),
        _ => (10, text),
    };
    let is_digit = |character: char| character.is_digit(radix);
    if digits.contains('_') {
        let apart = digits
            .match_indices('_')
            .all(|(at, _)| digits[..at].ends_with(is_digit) && digits[at + 1..].starts_with(is_digit));
        return apart.then(|| number(&text.replace('_', ""), negative))?;
    }
    let float = match u64::from_str_radix(digits, radix) {
        Ok(value) if !negative || value == 0 => return Some(Literal::UInt(value)),
        Ok(value) if let Some(value) = 0_i64.checked_sub_unsigned(value) => return Some(Literal::Int(value)),
        _ if radix == 10 => digits.parse().ok().filter(|_| !digits.starts_with(char::is_alphabetic))?,
        _ => {
            let (whole, power) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
            u128::from_str_radix(whole, radix).ok()? as f64 * 2_f64.powi(power.parse().ok()?)
        }
    };
    Some(Literal::Float(if negative { -float } else { float }))
}

/// What a string or a quoted name stands for.
pub fn unquote(text: &str) -> Option<Vec<u8>> {
    let inside = |margin: usize| &text.as_bytes()[margin..text.len() - margin];
    Some(match text.as_bytes()[0] {
        b'$' => inside(text[1..].find('$')? + 2).to_vec(),
        b'x' | b'X' => digits_to_bytes(&inside(1)[1..], 16, 2)?,
        b'b' | b'B' => digits_to_bytes(&inside(1)[1..], 2, 8)?,
        quote @ (b'\'' | b'"' | b'`') => unescape(inside(1), Some(quote)),
        _ => inside('‘'.len_utf8()).to_vec(),
    })
}

fn digits_to_bytes(digits: &[u8], radix: u32, per_byte: usize) -> Option<Vec<u8>> {
    digits.rchunks(per_byte).rev().map(|chunk| u8::from_str_radix(str::from_utf8(chunk).ok()?, radix).ok()).collect()
}

impl Parser<'_> {
    /// A literal, with its sign, if one is next.
    pub(super) fn literal(&mut self) -> Result<Option<Literal>> {
        let negative = self.is("-");
        let signs = usize::from(negative || self.is("+"));
        let text = self.text(signs);
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        let literal = match self.kind(signs) {
            Kind::Number => number(text, negative)
                .filter(|value| !matches!(value, Literal::Float(value) if value.is_infinite() || value.is_subnormal()))
                .ok_or_else(|| self.expected("a number that Float64 can hold"))?,
            Kind::Word if is("inf") || is("infinity") => {
                Literal::Float(f64::INFINITY * if negative { -1.0 } else { 1.0 })
            }
            Kind::Word if is("nan") => Literal::Float(f64::NAN),
            _ if signs > 0 => return Ok(None),
            Kind::String => Literal::String(unquote(text).ok_or_else(|| self.expected("digits in the quotes"))?),
            Kind::Word if is("NULL") => Literal::Null,
            Kind::Word if is("true") || is("false") => Literal::Bool(is("true")),
            _ => return Ok(None),
        };
        self.skip(signs + 1);
        Ok(Some(literal))
    }

    pub(super) fn string(&mut self) -> Result<String> {
        if self.is("{") {
            return Ok(self.parameter()?.0);
        }
        let bytes = (self.kind(0) == Kind::String).then(|| unquote(self.text(0))).flatten();
        let bytes = bytes.ok_or_else(|| self.expected("a string in single quotes"))?;
        self.skip(1);
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(super) fn unsigned(&mut self) -> Result<u64> {
        match number(self.text(0), false) {
            Some(Literal::UInt(value)) if self.kind(0) == Kind::Number => {
                self.skip(1);
                Ok(value)
            }
            _ => Err(self.expected("a whole number")),
        }
    }

    /// `{name:Type}`: its value and type.
    pub(super) fn parameter(&mut self) -> Result<(String, String)> {
        let start = self.start();
        self.expect("{")?;
        let name = self.word("the name of a query parameter")?;
        self.expect(":")?;
        let ty = self.type_name()?.to_string();
        self.expect("}")?;
        let error = match self.options.parameters.get(name) {
            _ if self.in_view && ty != "Identifier" => not_modelled!("parameterized views"),
            Some(value) => return Ok((value.clone(), ty)),
            None => error!(UNKNOWN_QUERY_PARAMETER, "Substitution `{name}` is not set: run SET param_{name} = … first"),
        };
        Err(error.at(self.since(start)))
    }

    pub(super) fn parameter_value(&mut self) -> Result<Expr> {
        let start = self.start();
        let (value, ty) = self.parameter()?;
        let is_numeric = ["Int", "UInt", "Float"].iter().any(|family| ty.trim_end_matches(char::is_numeric) == *family);
        let fits = if ty.starts_with("Float") { value.parse::<f64>().is_ok() } else { value.parse::<i128>().is_ok() };
        if is_numeric && !fits {
            return Err(error!(BAD_QUERY_PARAMETER, "Value {value} cannot be parsed as {ty}").at(self.since(start)));
        }
        let literal = match ty.as_str() {
            "String" => {
                return Ok(self.node(ExprKind::Literal(Literal::String(unescape(value.as_bytes(), None))), start));
            }
            _ if value == "\\N" => Literal::Null,
            _ => Literal::String(value.into()),
        };
        self.call("CAST", vec![literal.into(), string(&ty)], start)
    }
}

pub fn string(text: &str) -> Expr {
    Literal::String(text.into()).into()
}
