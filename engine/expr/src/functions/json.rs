//! Extracting values from JSON held in strings.

use std::ops::RangeInclusive;

use data::cast::{Mode, cast};
use data::text::json::Json;
use data::text::{float, read_literal};
use data::{Column, ColumnBuilder, DataType, Result, Value};

use super::json_reader::Reader;
use super::strings::measure;
use super::{Function, Kernel, MANY, Signature, function};

pub(super) const FUNCTIONS: &[Function] = &[
    parsing("isValidJSON", 1..=1, |call| {
        call.expect(0, |ty| *ty == DataType::String)?;
        measure(call, DataType::UInt8, |text| Reader::default().document(text).is_some().into())
    }),
    parsing("JSONHas", 1..=MANY, |call| extract(call, DataType::UInt8, |_, _| Some(true.into()))),
    parsing("JSONLength", 1..=MANY, |call| {
        extract(call, DataType::UInt64, |json, _| match json {
            Json::Array(items) => Some(items.len().into()),
            Json::Object(members) => Some(members.len().into()),
            _ => None,
        })
    }),
    parsing("JSONExtract", 2..=MANY, |call| {
        let path = call.types.len() - 1;
        let ty = crate::resolve_type(&sql::parse_type(&call.constant_text(path)?).map_err(data::Error::unplaced)?)?;
        let item = ty.item().filter(|_| matches!(ty, DataType::Array(_))).unwrap_or(ty.clone());
        let is_plain = item.base().integer().is_some_and(|(_, bytes)| bytes <= 8)
            || matches!(item.base(), DataType::Float64 | DataType::String);
        if !is_plain || *item.base() == DataType::Bool || item != *item.plain() || call.arguments[0].ty.is_nullable() {
            return Err(data::not_modelled!("JSONExtract of {ty}"));
        }
        extract(&Signature { types: call.types[..path].to_vec(), ..*call }, ty, typed)
    }),
    parsing("JSONExtractString", 1..=MANY, |call| extract(call, DataType::String, typed)),
    parsing("JSONExtractRaw", 1..=MANY, |call| extract(call, DataType::String, |json, _| Some(raw(json)))),
    parsing("JSONExtractArrayRaw", 1..=MANY, |call| {
        extract(call, DataType::array(DataType::String), |json, _| {
            if let Json::Array(items) = json { Some(items.iter().map(raw).collect()) } else { None }
        })
    }),
    parsing("JSONExtractKeys", 1..=MANY, |call| {
        extract(call, DataType::array(DataType::String), |json, _| {
            let Json::Object(members) = json else { return None };
            Some(members.iter().map(|(key, _)| Value::String(key.to_vec())).collect())
        })
    }),
    parsing("JSONExtractInt", 1..=MANY, |call| extract(call, DataType::Int64, number_of)),
    parsing("JSONExtractUInt", 1..=MANY, |call| extract(call, DataType::UInt64, number_of)),
    parsing("JSONExtractFloat", 1..=MANY, |call| extract(call, DataType::Float64, number_of)),
    parsing("JSONExtractBool", 1..=MANY, |call| {
        extract(call, DataType::UInt8, |json, _| match json {
            Json::Bool(truth) => Some((*truth).into()),
            Json::Number(_) => number(json)?.as_i128().map(|number| (number != 0).into()),
            _ => None,
        })
    }),
    function("simpleJSONHas", 2..=2, |call| scan(call, DataType::UInt8, |_| Some(true.into()))),
    function("simpleJSONExtractBool", 2..=2, |call| {
        scan(call, DataType::UInt8, |text| Some(text.starts_with(b"true").into()))
    }),
    function("simpleJSONExtractInt", 2..=2, |call| {
        scan(call, DataType::Int64, |text| leading_number(text, &DataType::Int64))
    }),
    function("simpleJSONExtractUInt", 2..=2, |call| {
        scan(call, DataType::UInt64, |text| leading_number(text, &DataType::UInt64))
    }),
    function("simpleJSONExtractFloat", 2..=2, |call| {
        scan(call, DataType::Float64, |text| leading_number(text, &DataType::Float64))
    }),
    function("simpleJSONExtractString", 2..=2, |call| {
        scan(call, DataType::String, |mut text| match (text.first()?, Json::parse_prefix(&mut text)?) {
            (b'"', Json::String(text)) => Some(Value::String(text.into())),
            _ => None,
        })
    }),
    function("simpleJSONExtractRaw", 2..=2, |call| {
        scan(call, DataType::String, |text| Some(Value::String(text[..raw_length(text)].into())))
    }),
];

const fn parsing(
    name: &'static str,
    arity: RangeInclusive<usize>,
    resolver: fn(&Signature) -> Result<Kernel>,
) -> Function {
    function(name, arity, resolver).drops_low_cardinality()
}

pub fn number(json: &Json) -> Option<Value> {
    match json {
        Json::Number(text) if text.contains(['.', 'e', 'E']) => {
            text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float)
        }
        Json::Number(text) => {
            text.parse().ok().filter(|number| (i64::MIN.into()..=u64::MAX.into()).contains(number)).map(Value::Int)
        }
        Json::String(text) => str::from_utf8(text).ok()?.parse().map(Value::Int).ok().or_else(|| {
            let text = Column::Strings([text].iter().collect());
            Some(cast(&text, &DataType::String, &DataType::Float64, Mode::Plain).ok()?.value(0))
        }),
        _ => None,
    }
}

/// The value as a string, a number, or an array of either, if that type can hold it.
fn typed(json: &Json, ty: &DataType) -> Option<Value> {
    match (json, ty.base()) {
        (Json::Null, _) => None,
        (Json::Array(items), DataType::Array(item)) => {
            let values = Vec::from_iter(items.iter().map(|json| typed(json, item)));
            let has_values = values.iter().any(Option::is_some)
                || item.is_nullable() && items.iter().any(|json| matches!(json, Json::Null));
            has_values.then(|| values.into_iter().map(|item| item.unwrap_or(Value::Null)).collect())
        }
        (_, DataType::Array(_)) => None,
        (Json::String(text), DataType::String) => Some(Value::String(text.to_vec())),
        (_, DataType::String) => Some(raw(json)),
        (Json::Bool(truth), ty) if ty.is_integer() => Some((*truth).into()),
        (_, ty) => number_of(json, ty),
    }
}

fn number_of(json: &Json, ty: &DataType) -> Option<Value> {
    number(json).filter(|number| {
        let Some((signed, bytes)) = ty.integer() else { return true };
        let end = 1 << (8 * bytes - usize::from(signed));
        number.compare(&Value::Int(if signed { -end } else { 0 })).is_ge()
            && number.compare(&Value::Int(end - 1)).is_le()
    })
}

fn raw(json: &Json) -> Value {
    let mut text = Vec::new();
    json.write(&mut text, |digits| match number(&Json::Number(digits)) {
        Some(Value::Float(number)) => float(number),
        _ => digits.into(),
    });
    Value::String(text)
}

/// Follows the path in the further arguments: keys, and positions from 1 or from -1. What is missing gives the default.
fn extract(call: &Signature, ty: DataType, convert: fn(&Json, &DataType) -> Option<Value>) -> Result<Kernel> {
    let path = 1..call.types.len();
    call.expect(0, |ty| *ty == DataType::String)?;
    call.expect_all(|ty| *ty == DataType::String || ty.is_integer())?;
    Kernel::new(ty.clone(), move |arguments| {
        let (mut builder, mut reader) = (ColumnBuilder::new(&ty), Reader::default());
        for row in 0..arguments.rows {
            let mut found = reader.document(arguments.string(0, row));
            for position in path.clone() {
                let Some(parent) = found else { break };
                if position > 1 {
                    reader.enter(parent);
                }
                found = match &arguments.columns[position] {
                    Column::Strings(_) => reader.member(arguments.string(position, row)),
                    column => column.value(row.min(column.len() - 1)).as_i128().and_then(|index| reader.item(index)),
                };
            }
            let json = found.and_then(|mut text| Json::parse_prefix(&mut text));
            builder.push(&json.and_then(|json| convert(&json, &ty)).unwrap_or(Value::Null));
        }
        Ok(builder.finish())
    })
}

/// The `simpleJSON` functions parse nothing: `convert` gets what follows the first `"key":`.
fn scan(call: &Signature, ty: DataType, convert: fn(&[u8]) -> Option<Value>) -> Result<Kernel> {
    call.expect(0, DataType::is_string)?;
    let label = [b"\"", &call.constant_bytes(1)?[..], b"\":"].concat();
    let finder = memchr::memmem::Finder::new(&label).into_owned();
    Kernel::new(ty.clone(), move |arguments| {
        let mut builder = ColumnBuilder::new(&ty);
        for text in arguments.columns[0].strings().iter() {
            builder.push(
                &finder.find(text).and_then(|start| convert(&text[start + label.len()..])).unwrap_or(Value::Null),
            );
        }
        Ok(builder.finish())
    })
}

fn leading_number(text: &[u8], ty: &DataType) -> Option<Value> {
    let mut builder = ColumnBuilder::new(ty);
    read_literal(text, &mut usize::from(text.starts_with(b"\"")), &mut builder).ok()?.then(|| builder.finish().value(0))
}

/// Up to the comma or brace that ends the value.
fn raw_length(text: &[u8]) -> usize {
    let (mut depth, mut in_string, mut is_escaped) = (0usize, false, false);
    let is_end = |byte: &u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b',' | b'}' if depth == 0 => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    };
    text.iter().position(is_end).unwrap_or(text.len())
}
