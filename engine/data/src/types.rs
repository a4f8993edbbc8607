//! ClickHouse's data types and their names.

use std::fmt;
use std::sync::Arc;

use crate::text::{identifier, quote};
use crate::time::Zone;

/// The comments give the [`Column`](crate::Column) layout where it is not the obvious one.
#[derive(Clone, Debug, PartialEq)]
pub enum DataType {
    /// The type of no value: `[]` is `Array(Nothing)`. `U8` zeros.
    Nothing,
    /// `U8`
    Bool,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    UInt128,
    Int8,
    Int16,
    Int32,
    Int64,
    Int128,
    Float32,
    Float64,
    /// `I32` up to 9 digits, `I64` up to 18, `I128` up to 38.
    Decimal {
        precision: u8,
        scale: u8,
    },
    String,
    /// `Strings`, each of that length.
    FixedString(usize),
    /// `U16` days.
    Date,
    /// `I32` days.
    Date32,
    /// `U32` seconds.
    DateTime(Zone),
    /// `I64` ticks, at that many decimal places.
    DateTime64(u8, Zone),
    /// `I64`
    Interval(IntervalUnit),
    /// `I8`
    Enum8(Arc<EnumType>),
    /// `I16`
    Enum16(Arc<EnumType>),
    /// `U128`, arranged so that the integers sort as ClickHouse sorts UUIDs.
    Uuid,
    /// `U32`
    Ipv4,
    /// `U128`, the address read big-endian.
    Ipv6,
    Nullable(Arc<DataType>),
    /// Laid out as the inner type.
    LowCardinality(Arc<DataType>),
    Array(Arc<DataType>),
    Tuple(Arc<TupleType>),
    /// An array of (key, value) tuples.
    Map(Arc<DataType>, Arc<DataType>),
    /// `AggregateFunction(…)`, laid out as its `state`.
    Aggregate(Arc<AggregateType>),
    /// `SimpleAggregateFunction(…)`, laid out as its `state`, which is the argument's type.
    SimpleAggregate(Arc<AggregateType>),
}

/// Names and codes, in order of code.
#[derive(Clone, Debug, PartialEq)]
pub struct EnumType(pub Vec<(String, i16)>);

impl EnumType {
    pub fn name(&self, code: i16) -> Option<&str> {
        self.0.binary_search_by_key(&code, |entry| entry.1).ok().map(|position| self.0[position].0.as_str())
    }

    pub fn code(&self, name: &[u8]) -> Option<i16> {
        self.0.iter().find(|entry| entry.0.as_bytes() == name).map(|entry| entry.1)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TupleType {
    pub elements: Vec<DataType>,
    pub names: Option<Vec<String>>,
}

/// A state is made of ordinary columns (`avg` keeps a sum and a count), so every kernel can move it.
/// The default value of `state` is the empty state.
#[derive(Clone, Debug, PartialEq)]
pub struct AggregateType {
    pub function: String,
    /// As SQL literals: the `0.5` of `quantile(0.5)`.
    pub parameters: Vec<String>,
    pub arguments: Vec<DataType>,
    pub state: DataType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntervalUnit {
    Nanosecond,
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl DataType {
    pub fn array(item: DataType) -> Self {
        Self::Array(item.into())
    }

    pub fn tuple(elements: Vec<DataType>) -> Self {
        Self::Tuple(TupleType { elements, names: None }.into())
    }

    /// Without the wrappers that change no value: LowCardinality and SimpleAggregateFunction.
    pub fn plain(&self) -> &DataType {
        match self {
            Self::LowCardinality(inner) => inner,
            Self::SimpleAggregate(aggregate) => aggregate.state.plain(),
            other => other,
        }
    }

    /// [`plain`](Self::plain), and without Nullable.
    pub fn base(&self) -> &DataType {
        match self.plain() {
            Self::Nullable(inner) => inner,
            other => other,
        }
    }

    pub fn is_nullable(&self) -> bool {
        matches!(self.plain(), Self::Nullable(_))
    }

    pub fn can_be_nullable(&self) -> bool {
        !matches!(
            self.plain(),
            Self::Nullable(_) | Self::Array(_) | Self::Tuple(_) | Self::Map(..) | Self::Aggregate(_)
        )
    }

    /// Nullable, if the type can be and is not yet.
    pub fn nullable(&self) -> DataType {
        match self {
            _ if !self.can_be_nullable() => self.clone(),
            Self::LowCardinality(inner) => Self::LowCardinality(inner.nullable().into()),
            _ => Self::Nullable(self.plain().clone().into()),
        }
    }

    /// Whether it is signed, and its bytes, for Bool and the integer types.
    pub fn integer(&self) -> Option<(bool, usize)> {
        Some(match self {
            Self::Bool | Self::UInt8 => (false, 1),
            Self::UInt16 => (false, 2),
            Self::UInt32 => (false, 4),
            Self::UInt64 => (false, 8),
            Self::UInt128 => (false, 16),
            Self::Int8 => (true, 1),
            Self::Int16 => (true, 2),
            Self::Int32 => (true, 4),
            Self::Int64 => (true, 8),
            Self::Int128 => (true, 16),
            _ => return None,
        })
    }

    pub fn integer_of(signed: bool, bytes: usize) -> Option<DataType> {
        use DataType::*;
        let mut integers = [UInt8, UInt16, UInt32, UInt64, UInt128, Int8, Int16, Int32, Int64, Int128].into_iter();
        integers.find(|ty| ty.integer() == Some((signed, bytes)))
    }

    pub fn is_integer(&self) -> bool {
        self.integer().is_some()
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Self::Decimal { .. })
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::String | Self::FixedString(_))
    }

    pub fn enum_type(&self) -> Option<&EnumType> {
        if let Self::Enum8(names) | Self::Enum16(names) = self { Some(names) } else { None }
    }

    /// The type of an array's items; a map's are (key, value) tuples.
    pub fn item(&self) -> Option<DataType> {
        match self {
            Self::Array(item) => Some((**item).clone()),
            Self::Map(key, value) => Some(Self::tuple(vec![(**key).clone(), (**value).clone()])),
            _ => None,
        }
    }

    /// The name without its arguments.
    pub fn family(&self) -> &'static str {
        match self {
            Self::Nothing => "Nothing",
            Self::Bool => "Bool",
            Self::UInt8 => "UInt8",
            Self::UInt16 => "UInt16",
            Self::UInt32 => "UInt32",
            Self::UInt64 => "UInt64",
            Self::UInt128 => "UInt128",
            Self::Int8 => "Int8",
            Self::Int16 => "Int16",
            Self::Int32 => "Int32",
            Self::Int64 => "Int64",
            Self::Int128 => "Int128",
            Self::Float32 => "Float32",
            Self::Float64 => "Float64",
            Self::Decimal { .. } => "Decimal",
            Self::String => "String",
            Self::FixedString(_) => "FixedString",
            Self::Date => "Date",
            Self::Date32 => "Date32",
            Self::DateTime(_) => "DateTime",
            Self::DateTime64(..) => "DateTime64",
            Self::Interval(_) => "Interval",
            Self::Enum8(_) => "Enum8",
            Self::Enum16(_) => "Enum16",
            Self::Uuid => "UUID",
            Self::Ipv4 => "IPv4",
            Self::Ipv6 => "IPv6",
            Self::Nullable(_) => "Nullable",
            Self::LowCardinality(_) => "LowCardinality",
            Self::Array(_) => "Array",
            Self::Tuple(_) => "Tuple",
            Self::Map(..) => "Map",
            Self::Aggregate(_) => "AggregateFunction",
            Self::SimpleAggregate(_) => "SimpleAggregateFunction",
        }
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::Date32 | Self::DateTime(_) | Self::DateTime64(..))
    }
}

/// ClickHouse's name for the type, on one line.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = |types: &[DataType]| types.iter().map(DataType::to_string).collect::<Vec<_>>();
        let zone_name = |zone: &Zone| zone.name().map(|name| quote(name.as_bytes()));
        let arguments: Vec<String> = match self {
            Self::Interval(unit) => return write!(f, "Interval{unit:?}"),
            Self::Decimal { precision, scale } => vec![precision.to_string(), scale.to_string()],
            Self::FixedString(length) => vec![length.to_string()],
            Self::DateTime(zone) => zone_name(zone).into_iter().collect(),
            Self::DateTime64(scale, zone) => [scale.to_string()].into_iter().chain(zone_name(zone)).collect(),
            Self::Enum8(names) | Self::Enum16(names) => {
                names.0.iter().map(|(name, code)| format!("{} = {code}", quote(name.as_bytes()))).collect()
            }
            Self::Nullable(inner) | Self::LowCardinality(inner) | Self::Array(inner) => vec![inner.to_string()],
            Self::Map(key, value) => vec![key.to_string(), value.to_string()],
            Self::Tuple(tuple) if tuple.elements.is_empty() => return f.write_str("Tuple()"),
            Self::Tuple(tuple) => match &tuple.names {
                Some(names) => {
                    names.iter().zip(&tuple.elements).map(|(name, ty)| format!("{} {ty}", identifier(name))).collect()
                }
                None => names(&tuple.elements),
            },
            Self::Aggregate(aggregate) | Self::SimpleAggregate(aggregate) => {
                let function = match aggregate.parameters.as_slice() {
                    [] => aggregate.function.clone(),
                    parameters => format!("{}({})", aggregate.function, parameters.join(", ")),
                };
                // The states of `sumMap` and its kin over two arrays carry a version.
                let is_versioned = matches!(self, Self::Aggregate(_))
                    && ["sumMap", "minMap", "maxMap"].iter().any(|name| function.starts_with(name))
                    && !matches!(aggregate.arguments.first(), Some(Self::Map(..)));
                let version = is_versioned.then(|| "1".to_string());
                version.into_iter().chain([function]).chain(names(&aggregate.arguments)).collect()
            }
            _ => Vec::new(),
        };
        f.write_str(self.family())?;
        if arguments.is_empty() { Ok(()) } else { write!(f, "({})", arguments.join(", ")) }
    }
}
