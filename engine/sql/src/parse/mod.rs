//! The parser: ClickHouse's grammar, by recursive descent over sqlparser's tokens. sqlparser's own expression parser
//! is not called, because it would bring its whole grammar into the download.

mod alter;
mod asterisk;
mod call;
mod create;
mod expression;
mod limits;
mod literal;
mod query;
mod sim;
mod source;

mod statement;
mod tokens;
mod types;
mod window;

use data::{Code, Error, Result, Span, error, not_modelled};

use self::tokens::{Kind, Token};
use crate::ParseOptions;
use crate::ast::{Expr, Literal, Setting, TableName};

pub struct Parser<'p> {
    source: &'p str,
    options: &'p ParseOptions,
    tokens: Vec<Token>,
    /// Of the next token.
    position: usize,
    size: limits::Size,
    /// An operand that is already parsed, and its height, for the next expression to start with.
    resumed: Option<(Expr, usize)>,
    /// The aliases and lambda parameters so far, which `IN name` must not take for tables.
    aliases: Vec<String>,
    select_depth: u64,
    in_expression: bool,
    in_view: bool,
    /// In CREATE, ALTER and DELETE, where ClickHouse puts function names in their own case before it stores them.
    is_stored: bool,
}

/// Parses all of `text` by one rule.
pub fn whole<T>(text: &str, options: &ParseOptions, rule: fn(&mut Parser) -> Result<T>) -> Result<T> {
    let limit = options.settings.number("max_query_size");
    if limit > 0 && text.len() as u64 > limit {
        let start = text.floor_char_boundary(limit as usize);
        let error = error!(SYNTAX_ERROR, "Max query size exceeded: the limit, max_query_size, is {limit} bytes");
        return Err(error.at(Span { start, end: text.len() }));
    }
    let mut parser = Parser {
        source: text,
        options,
        tokens: tokens::tokenize(text).map_err(|error| limits::unless_raised(error, options))?,
        position: 0,
        size: limits::Size::default(),
        resumed: None,
        aliases: Vec::new(),
        select_depth: 0,
        in_expression: false,
        in_view: false,
        is_stored: false,
    };
    let parsed = rule(&mut parser).map_err(|error| limits::unless_raised(error, options))?;
    while parser.eat(";") {}
    if parser.kind(0) == Kind::End { Ok(parsed) } else { Err(parser.expected("the end of the statement")) }
}

/// Looking at tokens. A phrase is keywords or symbols with spaces between them: `"GROUP BY"`, `"AS ("`.
impl<'p> Parser<'p> {
    fn kind(&self, ahead: usize) -> Kind {
        self.tokens.get(self.position + ahead).map_or(Kind::End, |token| token.kind)
    }

    fn span(&self, ahead: usize) -> Span {
        let end = Span { start: self.source.len(), end: self.source.len() };
        self.tokens.get(self.position + ahead).map_or(end, |token| token.span)
    }

    /// Of the last token taken.
    fn last_span(&self) -> Span {
        self.tokens[..self.position].last().map_or(Span::default(), |token| token.span)
    }

    fn text(&self, ahead: usize) -> &'p str {
        let span = self.span(ahead);
        match &self.source[span.start..span.end] {
            "−" => "-",
            text => text,
        }
    }

    fn start(&self) -> usize {
        self.span(0).start
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: usize) -> Span {
        Span { start, end: self.last_span().end.max(start) }
    }

    fn skip(&mut self, count: usize) {
        self.position = self.tokens.len().min(self.position + count);
    }

    fn is_at(&self, ahead: usize, phrase: &str) -> bool {
        // Most tries fail on the first letter.
        let first = |text: &str| text.bytes().next().map(|byte| byte.to_ascii_uppercase());
        first(self.text(ahead)) == first(phrase)
            && phrase.split(' ').zip(ahead..).all(|(word, ahead)| self.text(ahead).eq_ignore_ascii_case(word))
    }

    fn is(&self, phrase: &str) -> bool {
        self.is_at(0, phrase)
    }

    /// Whether one of the `phrases`, which have `|` between them, is there.
    fn is_any_at(&self, ahead: usize, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.is_at(ahead, phrase))
    }

    fn is_any(&self, phrases: &str) -> bool {
        self.is_any_at(0, phrases)
    }

    fn is_name_at(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), Kind::Word | Kind::QuotedName)
            || self.is_at(ahead, "{") && self.is_at(ahead + 2, ": Identifier")
    }

    fn at_end(&self) -> bool {
        self.kind(0) == Kind::End || self.is(";")
    }

    fn eat(&mut self, phrase: &str) -> bool {
        let found = self.is(phrase);
        if found {
            self.skip(phrase.split(' ').count());
        }
        found
    }

    fn eat_any(&mut self, phrases: &'static str) -> Option<&'static str> {
        phrases.split('|').find(|phrase| self.eat(phrase))
    }

    /// The value that goes with the first phrase that is next.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|&(_, value)| value)
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        phrase.split(' ').try_for_each(|word| if self.eat(word) { Ok(()) } else { Err(self.expected(word)) })
    }

    fn expect_any(&mut self, phrases: &'static str) -> Result<&'static str> {
        self.eat_any(phrases).ok_or_else(|| self.expected(&format!("one of {}", phrases.replace('|', ", "))))
    }

    fn expected(&self, what: &str) -> Error {
        let what = if what.len() == 1 { format!("'{what}'") } else { what.into() };
        if self.kind(0) == Kind::End {
            return error!(SYNTAX_ERROR, "Syntax error: expected {what}, but the statement ends").at(self.last_span());
        }
        let found = &self.text(0)[..self.text(0).floor_char_boundary(40)];
        error!(SYNTAX_ERROR, "Syntax error: expected {what}, but found {found}").at(self.span(0))
    }

    fn unsupported(&self, construct: &str) -> Error {
        not_modelled!("{construct}").at(self.span(0))
    }

    /// Refuses valid syntax that the model lacks, if one of the `phrases` is next. `context` completes its name.
    fn refuse(&self, context: &str, phrases: &str) -> Result<()> {
        match phrases.split('|').find(|phrase| self.is(phrase)) {
            Some(phrase) => Err(self.unsupported(&[context, phrase.trim_end_matches(" (")].concat())),
            None => Ok(()),
        }
    }
}

/// Rules that the rest are made of.
impl<'p> Parser<'p> {
    /// The rule, if `phrase` is there to introduce it.
    fn after<T>(&mut self, phrase: &str, rule: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(phrase).then(|| rule(self)).transpose()
    }

    fn list<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.list_while(rule, |_| true)
    }

    /// A list inside another. `continues` looks past a comma and says whether it belongs to this one.
    fn list_while<T>(&mut self, rule: fn(&mut Self) -> Result<T>, continues: fn(&Self) -> bool) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.is(",") && continues(self) {
            self.skip(1);
            items.push(rule(self)?);
        }
        Ok(items)
    }

    /// A list, which may be empty, and its closing bracket.
    fn list_until<T>(&mut self, closer: &str, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.is(closer) { Vec::new() } else { self.list(rule)? };
        if self.eat(closer) { Ok(items) } else { Err(self.expected(&format!("',' or '{closer}'"))) }
    }

    fn bracketed<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inside = rule(self)?;
        self.expect(")")?;
        Ok(inside)
    }

    /// The rule, or nothing taken if the text does not follow it.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let position = self.position;
        match rule(self) {
            Err(error) if error.code == Code::SYNTAX_ERROR => {
                self.count_backtrack()?;
                self.position = position;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn word(&mut self, what: &str) -> Result<&'p str> {
        let word = (self.kind(0) == Kind::Word).then(|| self.text(0)).ok_or_else(|| self.expected(what))?;
        self.skip(1);
        Ok(word)
    }

    fn name(&mut self) -> Result<String> {
        match self.kind(0) {
            Kind::QuotedName => {
                let name = literal::unquote(self.text(0)).filter(|name| !name.is_empty());
                let name = name.ok_or_else(|| self.expected("a name that is not empty"))?;
                self.skip(1);
                Ok(String::from_utf8_lossy(&name).into_owned())
            }
            Kind::Symbol if self.is_name_at(0) => Ok(self.parameter()?.0),
            _ => self.word("a name").map(String::from),
        }
    }

    fn path(&mut self) -> Result<Vec<String>> {
        let mut path = vec![self.name()?];
        while self.is(".") && self.is_name_at(1) {
            self.skip(1);
            path.push(self.name()?);
        }
        Ok(path)
    }

    /// The columns of a Nested have dots in their names.
    fn column_name(&mut self) -> Result<String> {
        Ok(self.path()?.join("."))
    }

    fn table_name(&mut self) -> Result<TableName> {
        let start = self.start();
        if !self.is_name_at(0) {
            return Err(self.expected("the name of a table"));
        }
        let first = self.name()?;
        let (database, table) = match self.after(".", Self::name)? {
            Some(table) => (Some(first), table),
            None => (None, first),
        };
        Ok(TableName { database, table, span: self.since(start) })
    }

    fn name_or_string(&mut self) -> Result<String> {
        if self.is_name_at(0) { self.name() } else { self.string() }
    }

    fn on_cluster(&mut self) -> Result<()> {
        self.after("ON CLUSTER", Self::name_or_string).map(drop)
    }

    /// A table, and the ON CLUSTER that may follow it.
    fn target(&mut self) -> Result<TableName> {
        let table = self.table_name()?;
        self.on_cluster()?;
        Ok(table)
    }

    fn settings_clause(&mut self) -> Result<Vec<Setting>> {
        Ok(self.after("SETTINGS", Self::settings)?.unwrap_or_default())
    }

    fn settings(&mut self) -> Result<Vec<Setting>> {
        self.list(Self::setting)
    }

    fn setting(&mut self) -> Result<Setting> {
        let start = self.start();
        let name = self.column_name()?;
        self.expect("=")?;
        let value = if name.starts_with("param_") {
            Some(Literal::String(self.parameter_text()?.into()))
        } else if self.eat("DEFAULT") {
            None
        } else if self.is("{") && self.is_name_at(1) {
            Some(Literal::String(self.parameter()?.0.into()))
        } else if self.is_any("{|[|(|disk (") {
            return Err(self.unsupported(&format!("a structured value for the setting {name}")));
        } else {
            Some(self.literal()?.ok_or_else(|| self.expected("a number or a string in single quotes"))?)
        };
        Ok(Setting { name, value, span: self.since(start) })
    }

    /// The value of `SET param_x = …`, which is kept as text until its type is known.
    fn parameter_text(&mut self) -> Result<String> {
        match self.kind(0) {
            Kind::String => self.string(),
            Kind::Word | Kind::QuotedName => self.column_name(),
            _ if self.at_end() => Err(self.expected("a value")),
            _ => {
                let start = self.start();
                let end = start + crate::scan::item_length(&self.source[start..]);
                while self.start() < end && !self.at_end() {
                    self.skip(1);
                }
                Ok(self.source[start..self.since(start).end].into())
            }
        }
    }
}
