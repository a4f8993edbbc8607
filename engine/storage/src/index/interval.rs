//! A range of one key column's values: ClickHouse's `Range`.

use std::cmp::Ordering;

use data::text::{self, Style};
use data::{Column, DataType, Value};

/// NULL sorts last, so it is the point `Highest`.
#[derive(Clone, Debug)]
pub enum Point {
    Lowest,
    At(Value),
    Highest,
}

#[derive(Clone, Debug)]
pub struct End {
    pub point: Point,
    pub included: bool,
}

#[derive(Clone, Debug)]
pub struct Interval {
    pub low: End,
    pub high: End,
}

impl From<Value> for Point {
    fn from(value: Value) -> Self {
        if value == Value::Null { Point::Highest } else { Point::At(value) }
    }
}

impl Point {
    pub fn compare(&self, other: &Point) -> Ordering {
        match (self, other) {
            (Point::At(left), Point::At(right)) => left.compare(right),
            (Point::Lowest, Point::Lowest) | (Point::Highest, Point::Highest) => Ordering::Equal,
            (Point::Lowest, _) | (_, Point::Highest) => Ordering::Less,
            (Point::Highest, _) | (_, Point::Lowest) => Ordering::Greater,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Point::At(value) = self { Some(value) } else { None }
    }

    pub fn end(&self, included: bool) -> End {
        End { point: self.clone(), included }
    }

    /// As EXPLAIN prints it, where a date is its number.
    fn describe(&self, ty: &DataType) -> String {
        match self {
            Point::Lowest => "-Inf".into(),
            Point::Highest => "+Inf".into(),
            Point::At(Value::UInt(number)) if is_countable(ty) => number.to_string(),
            Point::At(Value::Int(number)) if is_countable(ty) => number.to_string(),
            Point::At(Value::String(bytes)) => text::quote(bytes),
            Point::At(value @ Value::Float(_)) => {
                let text = show(value, &DataType::Float64);
                if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') { text + "." } else { text }
            }
            Point::At(value @ (Value::Array(_) | Value::Tuple(_))) => show(value, ty),
            Point::At(value) => {
                let ty = match ty.base() {
                    &DataType::DateTime64(scale, _) => DataType::Decimal { precision: 18, scale },
                    other => other.clone(),
                };
                format!("'{}'", show(value, &ty).trim_matches('\''))
            }
        }
    }
}

/// As an SQL literal.
pub fn show(value: &Value, ty: &DataType) -> String {
    text::display(&Column::from_values(ty, std::slice::from_ref(value)), ty, 0, Style::Quoted)
}

/// Whether ClickHouse holds its values as 64-bit integers.
fn is_countable(ty: &DataType) -> bool {
    use DataType::*;
    let ty = ty.base();
    ty.integer().is_some_and(|(_, bytes)| bytes <= 8)
        || matches!(ty, Date | Date32 | DateTime(_) | Enum8(_) | Enum16(_))
}

impl End {
    /// An open end of an integer range moves inwards by `step` and closes.
    fn closed(self, step: i8) -> End {
        let next = match self.point {
            _ if self.included => None,
            Point::At(Value::UInt(number)) => (number as u64).checked_add_signed(step.into()).map(Value::from),
            Point::At(Value::Int(number)) => {
                (number as i64).checked_add(step.into()).map(|next| Value::Int(next.into()))
            }
            _ => None,
        };
        next.map_or(self, |value| End { point: Point::At(value), included: true })
    }
}

impl Interval {
    pub fn new(low: End, high: End, ty: &DataType) -> Interval {
        if is_countable(ty) { Interval { low: low.closed(1), high: high.closed(-1) } } else { Interval { low, high } }
    }

    pub fn closed(low: Point, high: Point) -> Interval {
        Interval { low: End { point: low, included: true }, high: End { point: high, included: true } }
    }

    pub fn point(point: &Point) -> Interval {
        Interval::closed(point.clone(), point.clone())
    }

    pub fn everything(with_null: bool) -> Interval {
        Interval { low: Point::Lowest.end(with_null), high: Point::Highest.end(with_null) }
    }

    pub fn is_point(&self) -> bool {
        self.low.point.compare(&self.high.point).is_eq()
    }

    pub fn intersects(&self, other: &Interval) -> bool {
        let is_before = |high: &End, low: &End| match high.point.compare(&low.point) {
            Ordering::Equal => !high.included || !low.included,
            order => order.is_lt(),
        };
        !is_before(&other.high, &self.low) && !is_before(&self.high, &other.low)
    }

    pub fn contains(&self, other: &Interval) -> bool {
        let is_beyond = |inner: &End, outer: &End, outwards: Ordering| match inner.point.compare(&outer.point) {
            Ordering::Equal => inner.included && !outer.included,
            order => order == outwards,
        };
        !is_beyond(&other.low, &self.low, Ordering::Less) && !is_beyond(&other.high, &self.high, Ordering::Greater)
    }

    /// Whether it may hold NULL or NaN, of which neither a comparison nor its inverse need be true.
    pub fn reaches_unordered(&self, ty: &DataType) -> bool {
        match &self.high.point {
            Point::Highest => (self.high.included && ty.is_nullable()) || ty.base().is_float(),
            Point::At(Value::Float(number)) => number.is_nan(),
            _ => false,
        }
    }

    pub fn describe(&self, ty: &DataType) -> String {
        let (open, close) = (if self.low.included { '[' } else { '(' }, if self.high.included { ']' } else { ')' });
        format!("{open}{}, {}{close}", self.low.point.describe(ty), self.high.point.describe(ty))
    }
}
