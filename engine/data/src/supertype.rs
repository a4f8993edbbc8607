//! The smallest type that holds every value of several.

use crate::time::Zone;
use crate::{DataType, Error, Result, TupleType, error, not_modelled};

/// ClickHouse's `getLeastSupertype`; Nothing for no types.
pub fn least_supertype(types: &[DataType]) -> Result<DataType> {
    use DataType::*;
    let types: Vec<_> = types.iter().filter(|ty| **ty != Nothing).cloned().collect();
    let Some(first) = types.first() else { return Ok(Nothing) };
    let all = |test: fn(&DataType) -> bool| types.iter().all(test);
    let any = |test: fn(&DataType) -> bool| types.iter().any(test);
    // The supertype of one part of each type, if each has that part.
    let of_parts = |part: &dyn Fn(&DataType) -> Option<DataType>| {
        least_supertype(&types.iter().map(part).collect::<Option<Vec<_>>>().ok_or_else(|| no_common_type(&types))?)
    };
    if types.iter().all(|ty| ty == first) {
        return Ok(first.clone());
    }
    if any(|ty| ty != ty.plain()) {
        let plain = of_parts(&|ty| Some(ty.plain().clone()))?;
        return Ok(if all(|ty| matches!(ty, LowCardinality(_))) { LowCardinality(plain.into()) } else { plain });
    }
    if any(DataType::is_nullable) {
        let base = of_parts(&|ty| Some(ty.base().clone()))?;
        return if base.can_be_nullable() { Ok(base.nullable()) } else { Err(no_common_type(&types)) };
    }
    match first {
        Array(_) => of_parts(&|ty| ty.item().filter(|_| matches!(ty, Array(_)))).map(DataType::array),
        Map(..) => {
            let key = of_parts(&|ty| if let Map(key, _) = ty { Some((**key).clone()) } else { None })?;
            let value = of_parts(&|ty| if let Map(_, value) = ty { Some((**value).clone()) } else { None })?;
            Ok(Map(key.into(), value.into()))
        }
        Tuple(tuple) => {
            let length = tuple.elements.len();
            let tuples = types.iter().filter_map(|ty| if let Tuple(other) = ty { Some(other) } else { None });
            if tuples.clone().filter(|other| other.elements.len() == length).count() < types.len() {
                return Err(no_common_type(&types));
            }
            let element = |position: usize| {
                least_supertype(&tuples.clone().map(|other| other.elements[position].clone()).collect::<Vec<_>>())
            };
            let names = tuple.names.clone().filter(|_| tuples.clone().all(|other| other.names == tuple.names));
            Ok(Tuple(TupleType { elements: (0..length).map(element).collect::<Result<_>>()?, names }.into()))
        }
        _ if any(DataType::is_string) && all(|ty| ty.is_string() || ty.enum_type().is_some()) => Ok(String),
        _ if all(DataType::is_temporal) => Ok(of_dates_and_times(&types)),
        _ if all(|ty| matches!(ty, Interval(_))) => {
            Err(not_modelled!("a common type for intervals of different units"))
        }
        _ if any(|ty| matches!(ty, Decimal { .. })) => of_decimals(&types),
        _ if types.contains(&UInt128) && all(DataType::is_integer) && of_numbers(&types).is_none() => {
            Err(not_modelled!("Int256"))
        }
        _ => of_numbers(&types).ok_or_else(|| no_common_type(&types)),
    }
}

fn no_common_type(types: &[DataType]) -> Error {
    let names: Vec<_> = types.iter().map(DataType::to_string).collect();
    error!(NO_COMMON_TYPE, "There is no supertype for types {}", names.join(", "))
}

fn of_dates_and_times(types: &[DataType]) -> DataType {
    let scale = |ty: &&DataType| if let DataType::DateTime64(scale, _) = ty { Some(*scale) } else { None };
    let mut times = types.iter().filter(|ty| matches!(ty, DataType::DateTime(_) | DataType::DateTime64(..)));
    let Some(finest) = times.clone().max_by_key(scale) else { return DataType::Date32 };
    match finest {
        // ClickHouse takes types that differ only in their zones for equal.
        _ if types.iter().all(|ty| ty.family() == finest.family() && scale(&ty) == scale(&finest)) => types[0].clone(),
        DataType::DateTime(_) if types.contains(&DataType::Date32) => DataType::DateTime64(0, Zone::default()),
        DataType::DateTime(_) => times.next().unwrap_or(finest).clone(),
        _ => finest.clone(),
    }
}

/// Only the integers ask for more digits: decimals merely share the widest layout and the largest scale.
fn of_decimals(types: &[DataType]) -> Result<DataType> {
    let (mut precision, mut scale, mut integer_digits) = (0, 0, 0);
    for ty in types {
        match (ty, ty.integer()) {
            (DataType::Decimal { precision: own_precision, scale: own_scale }, _) => {
                (precision, scale) = (precision.max(*own_precision), scale.max(*own_scale));
            }
            (_, Some((signed, bytes @ ..16))) => {
                integer_digits = integer_digits.max([3, 5, 10, 20 - u8::from(signed)][bytes.ilog2() as usize]);
            }
            _ => return Err(no_common_type(types)),
        }
    }
    match [9, 18, 38].into_iter().find(|&digits| digits >= precision.max(scale + integer_digits)) {
        Some(precision) => Ok(DataType::Decimal { precision, scale }),
        None => Err(not_modelled!("Decimal256")),
    }
}

fn of_numbers(types: &[DataType]) -> Option<DataType> {
    let (mut signed_bytes, mut unsigned_bytes, mut float_bytes) = (0, 0, 0);
    for ty in types {
        let (widest, bytes) = match ty {
            DataType::Float32 => (&mut float_bytes, 4),
            DataType::Float64 => (&mut float_bytes, 8),
            DataType::Enum8(_) => (&mut signed_bytes, 1),
            DataType::Enum16(_) => (&mut signed_bytes, 2),
            DataType::Ipv4 => (&mut unsigned_bytes, 4),
            _ => match ty.integer()? {
                (true, bytes) => (&mut signed_bytes, bytes),
                (false, bytes) => (&mut unsigned_bytes, bytes),
            },
        };
        *widest = bytes.max(*widest);
    }
    match (float_bytes, signed_bytes) {
        (0, 0) if unsigned_bytes == 1 => types.first().cloned(),
        (0, 0) => DataType::integer_of(false, unsigned_bytes),
        // ClickHouse does not widen past 64 bits by itself.
        (0, ..16) if unsigned_bytes == 8 => None,
        (0, _) => DataType::integer_of(true, signed_bytes.max(2 * unsigned_bytes)),
        _ => match float_bytes.max(2 * signed_bytes.max(unsigned_bytes)) {
            4 => Some(DataType::Float32),
            8 => Some(DataType::Float64),
            _ => None,
        },
    }
}
