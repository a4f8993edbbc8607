//! Text to tokens. sqlparser's tokenizer reads words, numbers and operators. It is never shown a quote or a comment,
//! where its rules are not ClickHouse's.

use data::{Result, Span, error};
use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{self, Tokenizer};

use super::limits::MAX_DEPTH;
use super::literal;
use crate::scan::{self, Class};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    QuotedName,
    Number,
    String,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug)]
struct ClickHouse;

impl Dialect for ClickHouse {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_ascii_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        u8::try_from(character).is_ok_and(scan::is_word_byte)
    }
}

pub fn tokenize(text: &str) -> Result<Vec<Token>> {
    let mut tokens = Tokens { text, list: Vec::new() };
    let mut plain = Span::default();
    let mut depth = 0_usize;
    for (start, class, lexeme) in scan::lexemes(text) {
        let span = Span { start, end: start + lexeme.len() };
        let own = match (class, lexeme) {
            (Class::Unclosed, _) => {
                let what = if lexeme.starts_with('/') { "comment" } else { "quote" };
                return Err(error!(SYNTAX_ERROR, "Syntax error: this {what} is not closed").at(span));
            }
            (Class::String, _) => Some(Kind::String),
            (Class::QuotedName, _) => Some(Kind::QuotedName),
            (_, "?" | "−") => Some(Kind::Symbol),
            (_, ".") if text[span.end..].starts_with('_') => Some(Kind::Symbol),
            _ if !lexeme.is_ascii() || lexeme == "\0" => {
                return Err(error!(SYNTAX_ERROR, "Syntax error: {lexeme} can only stand inside quotes").at(span));
            }
            _ => None,
        };
        depth = depth.saturating_add_signed(match lexeme {
            "(" | "[" => 1,
            ")" | "]" => -1,
            _ => 0,
        });
        if depth > MAX_DEPTH {
            return Err(super::limits::too_deep().at(span));
        }
        if own.is_some() || start != plain.end {
            tokens.push_plain(plain)?;
            plain.start = start;
        }
        plain.end = span.end;
        if let Some(kind) = own {
            tokens.push(kind, span);
            plain.start = span.end;
        }
    }
    tokens.push_plain(plain)?;
    Ok(tokens.list)
}

struct Tokens<'a> {
    text: &'a str,
    list: Vec<Token>,
}

impl Tokens<'_> {
    /// A stretch of ASCII with no blanks or quotes in it.
    fn push_plain(&mut self, plain: Span) -> Result<()> {
        let tokens = Tokenizer::new(&ClickHouse, &self.text[plain.start..plain.end]).tokenize_with_location();
        for token in tokens.map_err(|failure| error!(SYNTAX_ERROR, "Syntax error: {}", failure.message).at(plain))? {
            let [start, end] = [token.span.start, token.span.end].map(|place| plain.start + place.column as usize - 1);
            let mut span = Span { start, end };
            let kind = match token.token {
                tokenizer::Token::Word(_) => Kind::Word,
                tokenizer::Token::Number(..) => Kind::Number,
                _ => Kind::Symbol,
            };
            // In `t.1` and `db.2024_log` the dot is not part of a number.
            let after_operand = self.touching(span).is_some_and(|(kind, text)| {
                kind == Kind::QuotedName || kind == Kind::Word || matches!(text, ")" | "]" | "}") || self.is_after_dot()
            });
            if after_operand && kind == Kind::Number && self.text[span.start..].starts_with('.') {
                self.list.push(Token { kind: Kind::Symbol, span: Span { start, end: start + 1 } });
                span.start += 1;
            }
            self.push(kind, span);
        }
        Ok(())
    }

    /// Joins what sqlparser reads as several tokens: `0b11`, `1_000.5`, `1st`, `x'41'`.
    fn push(&mut self, kind: Kind, mut span: Span) {
        let first = self.text.as_bytes()[span.start];
        let joins = self.touching(span).is_some_and(|(kind, before)| match first {
            b'\'' => matches!(before, "x" | "X" | "b" | "B"),
            b'.' => kind == Kind::Number && !before.contains('.') && !self.is_after_dot(),
            _ => scan::is_word_byte(first) && matches!(kind, Kind::Number | Kind::Word),
        });
        if joins && let Some(before) = self.list.pop() {
            span.start = before.span.start;
        }
        let kind = match first {
            _ if kind == Kind::String || !joins && !first.is_ascii_digit() && first != b'$' => kind,
            _ if literal::number(&self.text[span.start..span.end], false).is_some() => Kind::Number,
            _ => Kind::Word,
        };
        self.list.push(Token { kind, span });
    }

    /// The last token, if nothing stands between it and `next`.
    fn touching(&self, next: Span) -> Option<(Kind, &str)> {
        let last = self.list.last().filter(|last| last.span.end == next.start)?;
        Some((last.kind, &self.text[last.span.start..next.start]))
    }

    fn is_after_dot(&self) -> bool {
        matches!(self.list.as_slice(), [.., dot, _] if &self.text[dot.span.start..dot.span.end] == ".")
    }
}
