//! Which changes of a column's type leave its stored bytes, or its order, as they are.

use data::{Column, DataType};

/// Whether every name of the enum `from` has the same code in `to`.
fn extends_enum(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::Enum8(from), DataType::Enum8(to)) | (DataType::Enum16(from), DataType::Enum16(to)) => {
            let keeps = |(name, code): &(String, i16)| match to.0.iter().find(|(other, _)| other == name) {
                Some((_, other)) => other == code,
                None => to.0.iter().any(|(_, other)| other == code),
            };
            from.0.iter().all(keeps)
        }
        _ => false,
    }
}

/// ClickHouse does not tell types apart by time zone, by a decimal's precision within one width, or as UInt8 and Bool.
pub(crate) fn is_same_type(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    let width = |ty| Column::defaults(ty, 0).number_width();
    match (from, to) {
        (Decimal { scale: old, .. }, Decimal { scale: new, .. }) => old == new && width(from) == width(to),
        (DateTime64(from, _), DateTime64(to, _)) => from == to,
        (DateTime(_), DateTime(_)) | (Bool, UInt8) | (UInt8, Bool) => true,
        _ => from == to,
    }
}

/// Whether the stored bytes already are the values of the new type.
pub(crate) fn is_metadata_only(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (Array(from), Array(to)) | (Nullable(from), Nullable(to)) => is_metadata_only(from, to),
        (SimpleAggregate(from), to) => is_metadata_only(&from.state, to),
        (from, SimpleAggregate(to)) => is_metadata_only(from, &to.state),
        (Enum8(_), Int8) | (Enum16(_), Int16) | (Date, UInt16) | (UInt16, Date) => true,
        (DateTime(_), UInt32) | (UInt32, DateTime(_)) => true,
        _ => is_same_type(from, to) || extends_enum(from, to),
    }
}

pub(super) fn is_safe_for_key(from: &DataType, to: &DataType) -> bool {
    match (from, to) {
        (DataType::LowCardinality(inner), other) | (other, DataType::LowCardinality(inner))
            if is_same_type(inner, other) =>
        {
            true
        }
        _ => is_metadata_only(from, to),
    }
}

pub(super) fn is_wider_version(from: &DataType, to: &DataType) -> bool {
    let bytes = |ty| Column::defaults(ty, 1).byte_size(ty);
    let same_kind = match (from.integer(), to.integer()) {
        (Some((from_signed, _)), Some((to_signed, _))) => from_signed == to_signed,
        _ => std::mem::discriminant(from) == std::mem::discriminant(to),
    };
    same_kind && bytes(from) <= bytes(to)
}
