//! Reading a value of any type from text: for casts from String, for literals and for the fields of formats.

use super::unescape;
use crate::builder::Cells;
use crate::{Code, ColumnBuilder, DataType, Error, Result};

/// Only a code: a failure is routine for `toUInt8OrNull` and for Values, so it must cost nothing.
pub(crate) type Parsed<T> = Result<T, Code>;

/// ClickHouse has a parser for each of these, and they differ at the edges.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Cast,
    /// `toUInt8OrNull` and the like, where an integer may not wrap.
    CheckedCast,
    Format,
}

pub(crate) struct Reader<'a> {
    pub(super) rest: &'a [u8],
    pub(super) source: Source,
}

/// Reads one literal as the Values format does, and moves `position` past it. Where there is none of the builder's
/// type, nothing changes and the answer is `false`: the text may still be an expression.
pub fn read_literal(text: &[u8], position: &mut usize, builder: &mut ColumnBuilder) -> Result<bool> {
    let mut reader = Reader { rest: &text[*position..], source: Source::Format };
    if !builder.ty().is_nullable() && reader.eat_word("null") {
        return Ok(false);
    }
    let rows = builder.rows();
    let Err(code) = reader.quoted(builder) else {
        *position = text.len() - reader.rest.len();
        return Ok(true);
    };
    builder.truncate(rows);
    match code {
        Code::ARGUMENT_OUT_OF_BOUND => {
            Err(Reader::error(code, &text[*position..text.len() - reader.rest.len()], builder.ty()))
        }
        _ => Ok(false),
    }
}

impl<'a> Reader<'a> {
    /// Reads all of `text`, which is neither quoted nor escaped, as one value. A failure adds no row.
    pub fn whole(text: &'a [u8], source: Source, builder: &mut ColumnBuilder) -> Parsed<()> {
        let mut reader = Reader { rest: text, source };
        let ty = &builder.ty;
        match &mut builder.cells {
            Cells::Nullable { nulls, values } => Self::whole(text, source, values).map(|()| nulls.push(0)),
            _ if matches!(ty, DataType::Aggregate(_)) => Err(Code::NOT_MODELLED),
            Cells::Strings { .. } if matches!(ty, DataType::FixedString(length) if text.len() > *length) => {
                Err(Code::TOO_LARGE_STRING_SIZE)
            }
            Cells::Strings { .. } => {
                builder.push_string(text);
                Ok(())
            }
            Cells::Numbers { .. } => reader.whole_scalar(ty).map(|bits| builder.push_bits(bits)),
            Cells::Arrays { .. } | Cells::Tuples { .. } => {
                let rows = builder.rows();
                reader.source = Source::Format;
                let read = reader.quoted(builder).and_then(|()| reader.end(Code::UNEXPECTED_DATA_AFTER_PARSED_VALUE));
                read.inspect_err(|_| builder.truncate(rows))
            }
        }
    }

    pub fn error(code: Code, text: &[u8], ty: &DataType) -> Error {
        let text = super::quote(&text[..text.len().min(100)]);
        match code {
            Code::NOT_MODELLED => crate::not_modelled!("reading {text} as {ty}"),
            Code::UNKNOWN_ELEMENT_OF_ENUM => Error::new(code, format_args!("Unknown element {text} for {ty}")),
            Code::TOO_LARGE_STRING_SIZE | Code::ARGUMENT_OUT_OF_BOUND | Code::DECIMAL_OVERFLOW => {
                Error::new(code, format_args!("The value {text} does not fit in {ty}"))
            }
            _ => Error::new(code, format_args!("Cannot parse {text} as {ty}")),
        }
    }

    /// A value as SQL and arrays write it. A failure may leave half a row behind.
    fn quoted(&mut self, builder: &mut ColumnBuilder) -> Parsed<()> {
        if self.eat_word("null") {
            builder.push_default();
            return Ok(());
        }
        match (&mut builder.cells, &builder.ty) {
            (_, DataType::Aggregate(_)) => return Err(Code::NOT_MODELLED),
            (Cells::Nullable { nulls, values }, _) => self.quoted(values).map(|()| nulls.push(0))?,
            (Cells::Arrays { offsets, items }, DataType::Map(..)) => {
                self.list(b"{}", Code::CANNOT_READ_MAP_FROM_TEXT, &mut |reader| reader.elements(items, b':'))?;
                offsets.push(items.rows() as u32);
            }
            (Cells::Arrays { offsets, items }, _) => {
                self.list(b"[]", Code::CANNOT_READ_ARRAY_FROM_TEXT, &mut |reader| reader.quoted(items))?;
                offsets.push(items.rows() as u32);
            }
            (Cells::Tuples { elements, .. }, _) => {
                let is_single = elements.len() == 1;
                self.expect(b'(')?;
                self.elements(builder, b',')?;
                if is_single && self.eat(b',') {
                    self.skip_spaces();
                }
                self.expect(b')')?;
            }
            (_, ty) if self.rest.first() == Some(&b'\'') && (!ty.is_number() || *ty == DataType::Bool) => {
                let text = self.quoted_text()?;
                if memchr::memchr2(b'\\', b'\'', text).is_some() {
                    return Reader::whole(&unescape(text, Some(b'\'')), self.source, builder);
                }
                Self::whole(text, self.source, builder)?;
            }
            (_, DataType::DateTime(_)) if self.rest.first().is_some_and(u8::is_ascii_digit) => {
                builder.push_bits(self.integer(false, 4)?);
            }
            // A bare whole number counts ticks, not seconds.
            (_, DataType::DateTime64(..)) if matches!(self.rest.first(), Some(b'0'..=b'9' | b'-')) => {
                builder.push_bits(self.integer(true, 8)?)
            }
            (_, ty) if ty.is_number() => {
                let before = self.rest.len();
                let bits = self.scalar(ty)?;
                (self.rest.len() < before).then(|| builder.push_bits(bits)).ok_or(Code::CANNOT_READ_ARRAY_FROM_TEXT)?;
            }
            (Cells::Strings { .. }, _) => return Err(Code::CANNOT_PARSE_QUOTED_STRING),
            _ => return Err(Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED),
        }
        Ok(())
    }

    /// What lies between the quotes, still escaped.
    fn quoted_text(&mut self) -> Parsed<&'a [u8]> {
        let text = &self.rest[1..];
        let mut end = 0;
        loop {
            end += text
                .get(end..)
                .and_then(|rest| memchr::memchr2(b'\\', b'\'', rest))
                .ok_or(Code::CANNOT_PARSE_QUOTED_STRING)?;
            if text[end] == b'\'' && text.get(end + 1) != Some(&b'\'') {
                self.rest = &text[end + 1..];
                return Ok(&text[..end]);
            }
            end += 2;
        }
    }

    fn list(
        &mut self,
        [open, close]: &[u8; 2],
        code: Code,
        item: &mut dyn FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.expect(*open).or(Err(code))?;
        loop {
            self.skip_spaces();
            if self.eat(*close) {
                return Ok(());
            }
            item(self)?;
            self.skip_spaces();
            if self.rest.is_empty() || self.rest[0] == *close {
                return self.expect(*close);
            }
            self.expect(b',').or(Err(code))?;
        }
    }

    fn elements(&mut self, tuple: &mut ColumnBuilder, separator: u8) -> Parsed<()> {
        if let Cells::Tuples { rows, elements } = &mut tuple.cells {
            for (position, element) in elements.iter_mut().enumerate() {
                if position > 0 {
                    self.expect(separator)?;
                }
                self.skip_spaces();
                self.quoted(element)?;
                self.skip_spaces();
            }
            *rows += 1;
        }
        Ok(())
    }

    fn skip_spaces(&mut self) {
        self.rest = self.rest.trim_ascii_start();
    }

    pub(super) fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// In either case.
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.rest = &self.rest[if found { word.len() } else { 0 }..];
        found
    }

    fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { Err(Code::CANNOT_PARSE_INPUT_ASSERTION_FAILED) }
    }

    pub(super) fn end(&self, code: Code) -> Parsed<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(code) }
    }
}
