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
    pub fn compare(&self, other: &Value) -> Ordering {
        use Value::*;
        match (self, other) {
            _ if self.rank() != other.rank() => self.rank().cmp(&other.rank()),
            (UInt(left), UInt(right)) => left.cmp(right),
            (Int(left), Int(right)) => left.cmp(right),
            (Int(left), UInt(right)) => u128::try_from(*left).map_or(Ordering::Less, |left| left.cmp(right)),
            (Float(left), Float(right)) => left.partial_cmp(right).unwrap_or(Ordering::Equal),
            (Float(left), UInt(right)) => (left + 0.0).total_cmp(&(*right as f64)).then((*left as u128).cmp(right)),
            (Float(left), Int(right)) => (left + 0.0).total_cmp(&(*right as f64)).then((*left as i128).cmp(right)),
            (UInt(_) | Int(_), Int(_) | Float(_)) => other.compare(self).reverse(),
            (String(left), String(right)) => left.cmp(right),
            (Array(left), Array(right)) | (Tuple(left), Tuple(right)) => {
                let difference = left.iter().zip(right).map(|(left, right)| left.compare(right)).find(|o| o.is_ne());
                difference.unwrap_or(left.len().cmp(&right.len()))
            }
            _ => Ordering::Equal,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Float(number) if number.is_nan() => 4,
            Value::UInt(_) | Value::Int(_) | Value::Float(_) => 0,
            Value::String(_) => 1,
            Value::Array(_) => 2,
            Value::Tuple(_) => 3,
            Value::Null => 5,
        }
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
