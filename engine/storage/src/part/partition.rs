//! A partition's value, its text and its id.

use std::sync::Arc;

use data::cast::{Mode, cast};
use data::text::{Style, display};
use data::time::CivilDate;
use data::{Block, Column, DataType, Result, Value, bail, error};
use expr::functions::sip_hash;
use expr::{ColumnScope, Context};
use sql::ast::{Expr, Partition};

use crate::{Key, Part, PartName, Schema};

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionValue {
    pub id: Arc<str>,
    /// As it read when the part was written.
    pub text: String,
    /// One for each expression of the partition key.
    pub values: Vec<Value>,
}

impl PartitionValue {
    /// The partition of one row of the key's columns.
    pub(crate) fn new(columns: &[Column], types: &[DataType], row: usize) -> Self {
        let values: Vec<_> = columns.iter().map(|column| column.value(row)).collect();
        let cells = || columns.iter().zip(types);
        let text = match (columns, types) {
            ([], _) => "tuple()".into(),
            ([column], [ty]) => display(column, ty, row, Style::Plain),
            _ => {
                let cells: Vec<_> = cells().map(|(column, ty)| display(column, ty, row, Style::Quoted)).collect();
                format!("({})", cells.join(","))
            }
        };
        let readable = values.iter().zip(types).map(|(value, ty)| readable_id(value, ty));
        let id = match readable.collect::<Option<Vec<_>>>() {
            Some(pieces) if pieces.is_empty() => "all".into(),
            Some(pieces) => pieces.join("-"),
            None => {
                let mut bytes = Vec::new();
                values.iter().zip(types).for_each(|(value, ty)| write_field(value, ty, &mut bytes));
                format!("{:032x}", sip_hash(&bytes).swap_bytes())
            }
        };
        PartitionValue { id: id.into(), text, values }
    }
}

fn is_readable(ty: &DataType) -> bool {
    use DataType::*;
    matches!(ty.base().integer(), Some((_, ..=8)))
        || matches!(ty.base(), Date | Date32 | DateTime(_) | Enum8(_) | Enum16(_) | Ipv4)
}

fn readable_id(value: &Value, ty: &DataType) -> Option<String> {
    let number = value.as_i128().filter(|_| is_readable(ty))?;
    if *ty != DataType::Date {
        return Some(number.to_string());
    }
    let CivilDate { year, month, day } = CivilDate::from_days(number as i32);
    Some(format!("{year}{month:02}{day:02}"))
}

/// What ClickHouse hashes for a partition id: the tag of the value's `Field` type, then its bytes.
fn write_field(value: &Value, ty: &DataType, out: &mut Vec<u8>) {
    let ty = ty.base();
    let mut write = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        out.extend_from_slice(bytes);
    };
    let bits = match value {
        Value::Null => return write(0, &[]),
        Value::Float(number) => return write(3, &number.to_le_bytes()),
        Value::String(text) => return write(16, &[&(text.len() as u64).to_le_bytes(), &text[..]].concat()),
        Value::Array(items) | Value::Tuple(items) => {
            let (tag, item_types) = match ty {
                DataType::Tuple(tuple) => (18, tuple.elements.clone()),
                DataType::Map(key, value) => (26, vec![DataType::tuple(vec![(**key).clone(), (**value).clone()])]),
                DataType::Array(item) => (17, vec![(**item).clone()]),
                _ => (17, Vec::new()),
            };
            write(tag, &(items.len() as u64).to_le_bytes());
            return items.iter().zip(item_types.iter().cycle()).for_each(|(item, ty)| write_field(item, ty, out));
        }
        Value::UInt(number) => *number,
        Value::Int(number) => *number as u128,
    };
    let bytes = bits.to_le_bytes();
    match ty {
        DataType::UInt128 => write(4, &bytes),
        DataType::Int128 => write(5, &bytes),
        DataType::Ipv4 => write(30, &bytes[..4]),
        DataType::Uuid => write(4, &bytes),
        DataType::Ipv6 => write_field(&Value::String(bits.to_be_bytes().into()), &DataType::String, out),
        DataType::Decimal { precision: ..=9, .. } => write(19, &bytes[..4]),
        DataType::Decimal { precision: ..=18, .. } | DataType::DateTime64(..) => write(20, &bytes[..8]),
        DataType::Decimal { .. } => write(21, &bytes),
        _ => write(if matches!(value, Value::Int(_)) { 2 } else { 1 }, &bytes[..8]),
    }
}

impl Schema {
    /// In a table made with the deprecated syntax, a name starts with the part's first and last dates.
    pub fn name_of(&self, part: &Part) -> String {
        let name = part.name.to_string();
        let (Some(_), Some((first, last))) = (&self.definition.old_engine, part.minmax.first()) else { return name };
        let [first, last] = [first, last].map(|day| readable_id(day, &DataType::Date).unwrap_or_default());
        format!("{first}_{last}{}", &name[part.name.partition.len()..])
    }

    /// As in `system.parts.partition`: it follows the key's present types.
    pub fn partition_text(&self, part: &Part) -> String {
        let types = self.partition_key.types();
        let column = |(value, ty)| Column::from_values(ty, std::slice::from_ref(value));
        PartitionValue::new(&Vec::from_iter(part.partition.values.iter().zip(&types).map(column)), &types, 0).text
    }

    /// The id that `PARTITION …` or `PARTITION ID …` means.
    pub fn partition_id(&self, partition: &Partition, context: &Context) -> Result<String> {
        match partition {
            Partition::Value(expr) => self.id_of_value(expr, context).map_err(|error| error.at(expr.span)),
            Partition::Id(id) => {
                let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
                if id.is_empty() || !plain {
                    bail!(INVALID_PARTITION_VALUE, "Invalid partition id '{id}'");
                }
                Ok(id.clone())
            }
            Partition::Part(_) if self.definition.old_engine.is_some() => {
                Err(data::not_modelled!("naming a part of a table made with the deprecated syntax"))
            }
            Partition::Part(name) => match PartName::parse(name) {
                Some(name) => Ok(name.partition.to_string()),
                None => bail!(BAD_DATA_PART_NAME, "Unexpected part name: {name}"),
            },
            Partition::All => bail!(SUPPORT_IS_DISABLED, "This command does not support PARTITION ALL"),
        }
    }

    fn id_of_value(&self, expr: &Expr, context: &Context) -> Result<String> {
        let types = self.partition_key.types();
        let elements = Key::elements(expr);
        if elements.len() != types.len() {
            let (given, wanted) = (elements.len(), types.len());
            bail!(
                INVALID_PARTITION_VALUE,
                "Wrong number of fields in the partition expression: {given}, must be: {wanted}"
            );
        }
        if types.iter().any(|ty| *ty.base() == DataType::Bool) {
            return Err(data::not_modelled!(
                "naming a Bool partition by value, which finds none in ClickHouse. Use PARTITION ID"
            ));
        }
        let convert = |(element, ty): (&Expr, &DataType)| {
            let bound = expr::bind(element, &mut ColumnScope::new(context, &[]))?;
            let value = bound.evaluate(&Block::of_rows(1))?;
            let (from, to) = (bound.ty.base(), ty.base());
            let mismatch = |_| error!(TYPE_MISMATCH, "Cannot convert {element} to {ty}");
            if *from == DataType::Nothing && !ty.is_nullable() {
                bail!(TYPE_MISMATCH, "Cannot convert NULL to {ty}");
            }
            if !to.is_integer() {
                return cast(&value, &bound.ty, ty, Mode::Plain);
            }
            let wide = if from.is_number() || bound.ty.is_nullable() { &bound.ty } else { &DataType::Int128 };
            let number = cast(&value, &bound.ty, wide, Mode::Accurate).map_err(mismatch)?;
            cast(&number, wide, ty, Mode::Accurate)
                .map_err(|_| error!(ARGUMENT_OUT_OF_BOUND, "{element} cannot be represented as {ty}"))
        };
        let columns = elements.iter().zip(&types).map(convert).collect::<Result<Vec<_>>>()?;
        Ok(PartitionValue::new(&columns, &types, 0).id.to_string())
    }
}
