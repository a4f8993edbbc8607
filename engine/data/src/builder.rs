//! Building a column one value at a time.

use crate::{Arrays, Column, DataType, Texts, Value, match_numbers};

/// A growing column of one type.
#[derive(Clone, Debug)]
pub struct ColumnBuilder {
    pub(crate) ty: DataType,
    pub(crate) cells: Cells,
}

#[derive(Clone, Debug)]
pub(crate) enum Cells {
    /// Little-endian numbers of `width` bytes.
    Numbers {
        width: usize,
        bytes: Vec<u8>,
    },
    Strings {
        offsets: Vec<u32>,
        bytes: Vec<u8>,
    },
    Nullable {
        nulls: Vec<u8>,
        values: Box<ColumnBuilder>,
    },
    Arrays {
        offsets: Vec<u32>,
        items: Box<ColumnBuilder>,
    },
    Tuples {
        rows: usize,
        elements: Vec<ColumnBuilder>,
    },
}

/// Conversion between a number and its little-endian bytes, widened to 128 bits.
pub(crate) trait Bits: Sized {
    fn from_bytes(bytes: &[u8]) -> Self;
    fn bits(self) -> u128;
    fn value(self) -> Value;
}

macro_rules! bits {
    ($($variant:ident: $($native:ty),*;)*) => {
        $($(impl Bits for $native {
            #[inline]
            fn from_bytes(bytes: &[u8]) -> Self {
                bytes.first_chunk().map_or(Self::default(), |bytes| Self::from_le_bytes(*bytes))
            }

            #[inline]
            fn bits(self) -> u128 {
                let mut bytes = [0; 16];
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
                u128::from_le_bytes(bytes)
            }

            fn value(self) -> Value {
                Value::$variant(self.into())
            }
        })*)*
    };
}
bits!(UInt: u8, u16, u32, u64, u128; Int: i8, i16, i32, i64, i128; Float: f32, f64;);

impl DataType {
    /// The integer or float type that has the same layout, if it is a number's.
    pub fn number_layout(&self) -> Option<DataType> {
        use DataType::*;
        Some(match self.plain() {
            Nothing | Bool => UInt8,
            Date => UInt16,
            DateTime(_) | Ipv4 => UInt32,
            Uuid | Ipv6 => UInt128,
            Enum8(_) => Int8,
            Enum16(_) => Int16,
            Date32 | Decimal { precision: ..=9, .. } => Int32,
            DateTime64(..) | Interval(_) | Decimal { precision: ..=18, .. } => Int64,
            Decimal { .. } => Int128,
            number if number.is_number() => number.clone(),
            _ => return None,
        })
    }
}

/// No rows, in the layout of a type that has a [`number_layout`](DataType::number_layout).
pub(crate) fn no_numbers(ty: &DataType) -> Column {
    match ty.number_layout() {
        Some(DataType::UInt16) => Column::U16(Default::default()),
        Some(DataType::UInt32) => Column::U32(Default::default()),
        Some(DataType::UInt64) => Column::U64(Default::default()),
        Some(DataType::UInt128) => Column::U128(Default::default()),
        Some(DataType::Int8) => Column::I8(Default::default()),
        Some(DataType::Int16) => Column::I16(Default::default()),
        Some(DataType::Int32) => Column::I32(Default::default()),
        Some(DataType::Int64) => Column::I64(Default::default()),
        Some(DataType::Int128) => Column::I128(Default::default()),
        Some(DataType::Float32) => Column::F32(Default::default()),
        Some(DataType::Float64) => Column::F64(Default::default()),
        _ => Column::U8(Default::default()),
    }
}

impl ColumnBuilder {
    pub fn new(ty: &DataType) -> Self {
        let cells = match ty.plain() {
            DataType::Aggregate(aggregate) => Self::new(&aggregate.state).cells,
            DataType::String | DataType::FixedString(_) => Cells::Strings { offsets: vec![0], bytes: Vec::new() },
            DataType::Nullable(inner) => Cells::Nullable { nulls: Vec::new(), values: Self::new(inner).into() },
            DataType::Tuple(tuple) => {
                Cells::Tuples { rows: 0, elements: tuple.elements.iter().map(Self::new).collect() }
            }
            other => match other.item() {
                Some(item) => Cells::Arrays { offsets: vec![0], items: Self::new(&item).into() },
                None => Cells::Numbers { width: no_numbers(other).number_width().unwrap_or(1), bytes: Vec::new() },
            },
        };
        Self { ty: ty.plain().clone(), cells }
    }

    /// Its [`plain`](DataType::plain) type.
    pub fn ty(&self) -> &DataType {
        &self.ty
    }

    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Numbers { width, bytes } => bytes.len() / width,
            Cells::Strings { offsets, .. } | Cells::Arrays { offsets, .. } => offsets.len() - 1,
            Cells::Nullable { nulls, .. } => nulls.len(),
            Cells::Tuples { rows, .. } => *rows,
        }
    }

    /// The value must have the type's layout, though numbers may be of any kind. NULL gives the default.
    pub fn push(&mut self, value: &Value) {
        let ty = self.stored_type().clone();
        match (&mut self.cells, value) {
            (Cells::Nullable { nulls, values }, _) => {
                nulls.push(u8::from(*value == Value::Null));
                values.push(value);
            }
            (Cells::Numbers { .. }, _) => {
                let (integer, float) = match *value {
                    Value::UInt(number) => (number, number as f64),
                    Value::Int(number) => (number as u128, number as f64),
                    Value::Float(number) => (number as i128 as u128, number),
                    _ => (ty.enum_type().and_then(|names| names.0.first()).map_or(0, |first| first.1 as u128), 0.0),
                };
                self.push_bits(match ty {
                    DataType::Float32 => (float as f32).bits(),
                    DataType::Float64 => float.bits(),
                    _ => integer,
                });
            }
            (Cells::Strings { .. }, Value::String(text)) => self.push_string(text),
            (Cells::Strings { .. }, _) => self.push_string(b""),
            (Cells::Arrays { offsets, items }, _) => {
                if let Value::Array(values) = value {
                    values.iter().for_each(|value| items.push(value));
                }
                offsets.push(items.rows() as u32);
            }
            (Cells::Tuples { rows, elements }, _) => {
                let values = if let Value::Tuple(values) = value { values.as_slice() } else { &[] };
                for (position, element) in elements.iter_mut().enumerate() {
                    element.push(values.get(position).unwrap_or(&Value::Null));
                }
                *rows += 1;
            }
        }
    }

    pub fn push_default(&mut self) {
        self.push(&Value::Null);
    }

    /// The low bytes of `bits`, for a column of numbers.
    #[inline]
    pub(crate) fn push_bits(&mut self, bits: u128) {
        if let Cells::Numbers { width, bytes } = &mut self.cells {
            let end = bytes.len() + *width;
            bytes.extend_from_slice(&bits.to_le_bytes());
            bytes.truncate(end);
        }
    }

    /// Pads a FixedString with zeros.
    pub(crate) fn push_string(&mut self, text: &[u8]) {
        let length = if let DataType::FixedString(length) = self.stored_type() { *length } else { text.len() };
        if let Cells::Strings { offsets, bytes } = &mut self.cells {
            let end = bytes.len() + length;
            bytes.extend_from_slice(text);
            bytes.resize(end, 0);
            offsets.push(end as u32);
        }
    }

    /// Forgets all that came after the first `kept` rows, a half-built row included.
    pub fn truncate(&mut self, kept: usize) {
        match &mut self.cells {
            Cells::Numbers { width, bytes } => bytes.truncate(kept * *width),
            Cells::Strings { offsets, bytes } => {
                offsets.truncate(kept + 1);
                bytes.truncate(offsets[kept] as usize);
            }
            Cells::Nullable { nulls, values } => {
                nulls.truncate(kept);
                values.truncate(kept);
            }
            Cells::Arrays { offsets, items } => {
                offsets.truncate(kept + 1);
                items.truncate(offsets[kept] as usize);
            }
            Cells::Tuples { rows, elements } => {
                *rows = kept;
                elements.iter_mut().for_each(|element| element.truncate(kept));
            }
        }
    }

    pub fn finish(self) -> Column {
        fn decode<T: Bits + crate::Native>(_layout: &[T], bytes: &[u8]) -> Column {
            bytes.chunks_exact(size_of::<T>()).map(T::from_bytes).collect()
        }
        let layout = no_numbers(self.stored_type());
        match self.cells {
            Cells::Numbers { bytes, .. } => match_numbers!(&layout, none => decode(none, &bytes), _ => layout),
            Cells::Strings { offsets, bytes } => Texts { offsets: offsets.into(), bytes: bytes.into() }.into(),
            Cells::Nullable { nulls, values } => {
                Column::Nullable { nulls: nulls.into(), values: values.finish().into() }
            }
            Cells::Arrays { offsets, items } => {
                Column::Arrays(Arrays { offsets: offsets.into(), items: items.finish().into() })
            }
            Cells::Tuples { rows, elements } => {
                Column::Tuples { rows, elements: elements.into_iter().map(Self::finish).collect() }
            }
        }
    }

    fn stored_type(&self) -> &DataType {
        if let DataType::Aggregate(aggregate) = &self.ty { aggregate.state.plain() } else { &self.ty }
    }
}

impl Column {
    pub fn value(&self, row: usize) -> Value {
        match_numbers!(self, numbers => numbers[row].value(),
            Column::Strings(strings) => Value::String(strings.get(row).to_vec()),
            Column::Nullable { nulls, values } => if nulls[row] == 0 { values.value(row) } else { Value::Null },
            Column::Arrays(arrays) => arrays.range(row).map(|item| arrays.items.value(item)).collect(),
            Column::Tuples { elements, .. } => Value::Tuple(elements.iter().map(|element| element.value(row)).collect()),
        )
    }

    /// Each value must have the layout of `ty`, though integers may be of either sign.
    pub fn from_values(ty: &DataType, values: &[Value]) -> Column {
        let mut builder = ColumnBuilder::new(ty);
        values.iter().for_each(|value| builder.push(value));
        builder.finish()
    }

    /// The type's default: 0, '', NULL, an enum's first name.
    pub fn defaults(ty: &DataType, rows: usize) -> Column {
        Column::from_values(ty, &[Value::Null]).repeat(rows)
    }
}
