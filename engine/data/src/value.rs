//! One cell, outside any column: for literals, index bounds and system tables, never for per-row loops.

use std::cmp::Ordering;

/// Like a column, a value is only a layout: a date is its day number, a decimal its scaled integer, an enum
/// its code, a map an array of pairs.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    UInt(u128),
    Int(i128),
    Float(f64),
    String(Vec<u8>),
    Array(Vec<Value>),
    Tuple(Vec<Value>),
}

impl Value {
    pub fn as_i128(&self) -> Option<i128> {
        match *self {
            Value::UInt(value) => value.try_into().ok(),
            Value::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The order of a sorting key: numbers exactly across their kinds, then NaN, then NULL.
    pub fn compare(&self, _other: &Value) -> Ordering {
        todo!()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Value::String(text.into())
    }
}

macro_rules! from_unsigned {
    ($($native:ty),*) => {
        $(impl From<$native> for Value {
            fn from(value: $native) -> Self {
                Value::UInt(value as u128)
            }
        })*
    };
}
from_unsigned!(bool, u8, u32, u64, usize);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Value::Array(items.into_iter().map(Into::into).collect())
    }
}
