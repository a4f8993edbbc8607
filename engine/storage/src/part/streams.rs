//! The streams that a column is stored in, and estimates of their sizes.

use std::iter::Sum;

use data::group::Grouper;
use data::{Column, DataType, Field, match_numbers};
use expr::functions::sip_hash;
use sql::Settings;

use crate::table::names::nested_prefix;

pub struct Stream {
    /// The file's name, without its extension.
    pub name: String,
    values: Column,
    encoding: Encoding,
}

enum Encoding {
    Values,
    /// Strings without their lengths.
    Fixed,
    /// The lengths of arrays.
    Sizes,
    /// The distinct values of a LowCardinality column.
    Dictionary(DataType),
    /// Its rows, as positions in the dictionary.
    Positions(DataType),
}

/// A name as it appears in a file's name.
pub fn escape(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(escape).collect()
}

pub fn streams(field: &Field, column: &Column, settings: &Settings) -> Vec<Stream> {
    let mut streams = Vec::new();
    collect(escape(&field.name), &field.ty, column, 0, &mut streams);
    if let (Some(structure), DataType::Array(_)) = (nested_prefix(&field.name), &field.ty) {
        streams[0].name = format!("{}.size0", escape(structure));
    }
    if settings.flag("replace_long_file_name_to_hash") {
        let longest = settings.number("max_file_name_length");
        for stream in streams.iter_mut().filter(|stream| stream.name.len() as u64 > longest) {
            stream.name = format!("{:032x}", sip_hash(stream.name.as_bytes()));
        }
    }
    streams
}

fn collect(name: String, ty: &DataType, column: &Column, depth: usize, streams: &mut Vec<Stream>) {
    let mut push = |name, values: &Column, encoding| streams.push(Stream { name, values: values.clone(), encoding });
    match (ty, column) {
        (DataType::SimpleAggregate(aggregate), _) => collect(name, &aggregate.state, column, depth, streams),
        (DataType::LowCardinality(_), _) => {
            push(format!("{name}.dict"), column.split_nulls().0, Encoding::Dictionary(ty.base().clone()));
            push(name, column.split_nulls().0, Encoding::Positions(ty.base().clone()));
        }
        (DataType::Nullable(inner), Column::Nullable { nulls, values }) => {
            push(format!("{name}.null"), &Column::U8(nulls.clone()), Encoding::Values);
            collect(name, inner, values, depth, streams);
        }
        (DataType::Array(item), Column::Arrays(arrays)) => {
            push(format!("{name}.size{depth}"), column, Encoding::Sizes);
            collect(name, item, &arrays.trimmed().items, depth + 1, streams);
        }
        (DataType::Map(key, value), Column::Arrays(arrays)) => {
            push(format!("{name}.size{depth}"), column, Encoding::Sizes);
            let pairs = arrays.trimmed().items;
            collect(format!("{name}%2Ekeys"), key, &pairs.elements()[0], depth + 1, streams);
            collect(format!("{name}%2Evalues"), value, &pairs.elements()[1], depth + 1, streams);
        }
        (DataType::Tuple(tuple), Column::Tuples { elements, .. }) if !elements.is_empty() => {
            for (position, (ty, element)) in tuple.elements.iter().zip(elements.iter()).enumerate() {
                let label =
                    tuple.names.as_ref().map_or_else(|| (position + 1).to_string(), |names| escape(&names[position]));
                collect(format!("{name}%2E{label}"), ty, element, depth, streams);
            }
        }
        (DataType::FixedString(_), _) => push(name, column, Encoding::Fixed),
        _ => push(name, column, Encoding::Values),
    }
}

/// Bytes that are equal exactly when the values are, and about as many as ClickHouse stores.
pub fn serialize(column: &Column, out: &mut Vec<u8>) {
    match_numbers!(column, numbers => numbers.iter().for_each(|number| out.extend(number.to_le_bytes())),
        Column::Strings(strings) => {
            for string in strings.iter() {
                let mut length = string.len();
                while length >= 0x80 {
                    out.push(length as u8 | 0x80);
                    length >>= 7;
                }
                out.push(length as u8);
                out.extend_from_slice(string);
            }
        }
        Column::Nullable { nulls, values } => {
            out.extend_from_slice(nulls);
            let present: Vec<u8> = nulls.iter().map(|null| null ^ 1).collect();
            serialize(&values.take(&Column::selected_rows(&present)), out);
        }
        Column::Arrays(arrays) => {
            serialize(&sizes(column), out);
            serialize(&arrays.trimmed().items, out);
        }
        Column::Tuples { elements, .. } => elements.iter().for_each(|element| serialize(element, out)),
    )
}

fn sizes(arrays: &Column) -> Column {
    arrays.arrays().offsets.windows(2).map(|ends| u64::from(ends[1] - ends[0])).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub compressed: u64,
    pub uncompressed: u64,
}

impl Size {
    pub fn plain(bytes: u64) -> Size {
        Size { compressed: bytes, uncompressed: bytes }
    }

    pub fn scaled(self, rows: usize, from_rows: usize) -> Size {
        let scale = |bytes: u64| bytes.saturating_mul(rows as u64) / from_rows.max(1) as u64;
        Size { compressed: scale(self.compressed), uncompressed: scale(self.uncompressed) }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Size>>(sizes: I) -> Size {
        sizes.fold(Size::default(), |total, size| Size {
            compressed: total.compressed + size.compressed,
            uncompressed: total.uncompressed + size.uncompressed,
        })
    }
}

/// Compresses a sample from the middle of the stream with LZ4, whatever the column's codec, and scales it up.
pub fn estimate(stream: &Stream) -> Size {
    const SAMPLE_ROWS: usize = 2048;
    const BLOCK_HEADER_BYTES: u64 = 25;
    let rows = stream.values.len();
    if rows == 0 {
        return Size::default();
    }
    let sampled = rows.min(SAMPLE_ROWS);
    let sample = stream.values.slice((rows - sampled) / 2..(rows + sampled) / 2);
    let (encoded, stands_for) = match &stream.encoding {
        Encoding::Values => (sample, rows),
        Encoding::Fixed => (sample.strings().iter().flatten().copied().collect(), rows),
        Encoding::Sizes => (sizes(&sample), rows),
        Encoding::Dictionary(ty) | Encoding::Positions(ty) => {
            let mut dictionary = Grouper::new(std::slice::from_ref(ty));
            let positions = dictionary.assign(&[sample], sampled).into_iter();
            match (&stream.encoding, dictionary.groups()) {
                (Encoding::Dictionary(_), _) => (dictionary.keys().remove(0), sampled),
                (_, ..256) => (positions.map(|position| position as u8).collect(), rows),
                _ => (positions.map(|position| position as u16).collect(), rows),
            }
        }
    };
    let mut bytes = Vec::new();
    serialize(&encoded, &mut bytes);
    let size = Size { compressed: lz4_flex::block::compress(&bytes).len() as u64, uncompressed: bytes.len() as u64 };
    let size = size.scaled(stands_for, sampled);
    Size { compressed: size.compressed + BLOCK_HEADER_BYTES, ..size }
}
