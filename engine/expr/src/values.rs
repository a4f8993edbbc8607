//! The Values format: literals where possible, expressions where not.

use data::cast::{Mode, cast};
use data::text::{InputRows, read_literal};
use data::{Block, Column, ColumnBuilder, DataType, Field, Result, Span, Value, bail, error};
use sql::scan::{item_length, skip_blanks};

use crate::{Scope, bind};

/// An error's span is within `text`.
pub fn read_values(
    text: &str,
    fields: &[Field],
    options: &sql::ParseOptions,
    scope: &mut dyn Scope,
) -> Result<InputRows> {
    let null_as_default = options.settings.flag("input_format_null_as_default");
    // The data of an INSERT is exempt from the limits on a statement's size.
    let unlimited = ["max_query_size", "max_ast_elements"].map(|name| sql::ast::Setting {
        name: name.into(),
        value: Some(sql::ast::Literal::UInt(0)),
        span: Span::default(),
    });
    let options = sql::ParseOptions { settings: options.settings.with(&unlimited)?, ..options.clone() };
    let mut reader = Reader { text, position: 0, options, null_as_default, scope };
    let mut builders: Vec<_> = fields.iter().map(|field| ColumnBuilder::new(&field.ty)).collect();
    let mut omitted = vec![None::<Vec<u8>>; fields.len()];
    let mut rows = 0;
    while !matches!(reader.peek(), None | Some(b';')) {
        if !reader.eat(b'(') {
            return Err(error!(CANNOT_PARSE_INPUT_ASSERTION_FAILED, "Expected '(' to start a row").at(reader.item()));
        }
        for (at, (field, builder)) in fields.iter().zip(&mut builders).enumerate() {
            if !reader.value(field, builder, at + 1 == fields.len())? {
                builder.push_default();
                let flags = omitted[at].get_or_insert_default();
                flags.resize(rows, 0);
                flags.push(1);
            }
        }
        rows += 1;
        reader.eat(b',');
    }
    if rows == 0 {
        bail!(NO_DATA_TO_INSERT, "No data to insert");
    }
    omitted.iter_mut().flatten().for_each(|flags| flags.resize(rows, 0));
    let columns = builders.into_iter().map(ColumnBuilder::finish).collect();
    Ok(InputRows { block: Block { fields: fields.to_vec(), columns, rows }, omitted })
}

struct Reader<'a> {
    text: &'a str,
    position: usize,
    options: sql::ParseOptions,
    null_as_default: bool,
    scope: &'a mut dyn Scope,
}

impl Reader<'_> {
    /// The next byte that is not blank.
    fn peek(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        self.position += usize::from(bytes.get(self.position) == Some(&b' '));
        if !matches!(bytes.get(self.position)?, b'\''..=b',' | b'0'..=b'9') {
            self.position = self.text.len() - skip_blanks(self.text.get(self.position..)?).len();
        }
        bytes.get(self.position).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    /// The comma after a value, or the bracket after the last, which may have a comma before it.
    fn eat_delimiter(&mut self, is_last: bool) -> bool {
        let has_comma = self.eat(b',');
        if is_last { self.eat(b')') } else { has_comma }
    }

    fn item(&self) -> Span {
        Span { start: self.position, end: self.position + item_length(&self.text[self.position..]) }
    }

    /// Reads one value and its delimiter. False if it is left to the column's DEFAULT, with nothing pushed.
    fn value(&mut self, field: &Field, builder: &mut ColumnBuilder, is_last: bool) -> Result<bool> {
        self.peek();
        let (start, rows) = (self.position, builder.rows());
        let is_literal = read_literal(self.text.as_bytes(), &mut self.position, builder);
        if is_literal.map_err(|error| error.at(self.item()))? && self.eat_delimiter(is_last) {
            return Ok(true);
        }
        builder.truncate(rows);
        self.position = start;
        let item = self.item();
        self.position = item.end;
        if !self.eat_delimiter(is_last) {
            let expected = if is_last { "the row to end" } else { "more values" };
            return Err(error!(SYNTAX_ERROR, "Syntax error: expected {expected} after column {}", field.name).at(item));
        }
        let value = self.expression(&self.text[item.start..item.end], &field.ty).map_err(|error| {
            error.shifted(start).at(item).reworded(|cause| format!("{cause} (in the value for column {})", field.name))
        })?;
        Ok(value.map(|value| builder.push(&value)).is_some())
    }

    fn expression(&mut self, text: &str, ty: &DataType) -> Result<Option<Value>> {
        let is = |keyword: &str| text.trim_end().eq_ignore_ascii_case(keyword);
        let null_is_default = self.null_as_default && !ty.is_nullable();
        if is("DEFAULT") || null_is_default && is("NULL") {
            return Ok(None);
        }
        let bound = bind(&sql::parse_expr(text, &self.options)?, self.scope)?;
        let column = bound.evaluate(&Block::of_rows(1))?;
        let value = column.value(0);
        if value == Value::Null && !ty.is_nullable() {
            if !null_is_default {
                bail!(TYPE_MISMATCH, "Cannot insert NULL into a column of type {ty}");
            }
            return Ok(None);
        }
        if matches!(ty, DataType::Aggregate(_)) && bound.ty.is_number() {
            bail!(TYPE_MISMATCH, "A column of type {ty} takes a state, not a value of type {}", bound.ty);
        }
        let convert = |to: &DataType| Ok(cast(&column, &bound.ty, to, Mode::Plain)?.value(0));
        if self.null_as_default && has_null(&value) {
            return convert(&nullable_inside(ty)).map(|value| Some(without_nulls(value, ty)));
        }
        convert(ty).map(Some)
    }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) | Value::Tuple(items) => items.iter().any(has_null),
        other => *other == Value::Null,
    }
}

fn nullable_inside(ty: &DataType) -> DataType {
    match ty.plain() {
        DataType::Array(item) => DataType::array(nullable_inside(item)),
        DataType::Tuple(tuple) => DataType::tuple(tuple.elements.iter().map(nullable_inside).collect()),
        other => other.nullable(),
    }
}

/// Each NULL inside an array or tuple becomes the default of its type.
fn without_nulls(value: Value, ty: &DataType) -> Value {
    match (value, ty.plain()) {
        (Value::Null, _) => Column::defaults(ty, 1).value(0),
        (Value::Array(items), DataType::Array(ty)) => items.into_iter().map(|item| without_nulls(item, ty)).collect(),
        (Value::Tuple(items), DataType::Tuple(tuple)) => {
            Value::Tuple(items.into_iter().zip(&tuple.elements).map(|(item, ty)| without_nulls(item, ty)).collect())
        }
        (value, _) => value,
    }
}
