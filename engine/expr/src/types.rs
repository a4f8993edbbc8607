//! From a type as written to the type.

use std::mem::discriminant;

use data::time::Zone;
use data::{AggregateType, Arrange, DataType, EnumType, IntervalUnit, Result, TupleType, bail, error, not_modelled};
use sql::Settings;
use sql::ast::{Literal, TypeArgument, TypeName};
use sql::names::{self, Kind};

use crate::aggregate::Aggregate;
use crate::functions::resolve::{fits_dictionary, without_low_cardinality};

pub(crate) const INTERVAL_UNITS: [IntervalUnit; 11] = {
    use IntervalUnit::*;
    [Nanosecond, Microsecond, Millisecond, Second, Minute, Hour, Day, Week, Month, Quarter, Year]
};

/// A type that takes no arguments, by its canonical name.
pub(crate) fn simple_type(name: &str) -> Option<DataType> {
    use DataType::*;
    Some(match name {
        "Nothing" => Nothing,
        "Bool" => Bool,
        "UInt8" => UInt8,
        "UInt16" => UInt16,
        "UInt32" => UInt32,
        "UInt64" => UInt64,
        "UInt128" => UInt128,
        "Int8" => Int8,
        "Int16" => Int16,
        "Int32" => Int32,
        "Int64" => Int64,
        "Int128" => Int128,
        "Float32" => Float32,
        "Float64" => Float64,
        "String" => String,
        "Date" => Date,
        "Date32" => Date32,
        "UUID" => Uuid,
        "IPv4" => Ipv4,
        "IPv6" => Ipv6,
        _ => return INTERVAL_UNITS.into_iter().map(Interval).find(|ty| ty.to_string() == name),
    })
}

/// `Nested(…)` gives an array of named tuples.
pub fn resolve_type(name: &TypeName) -> Result<DataType> {
    use TypeArgument::{Literal as Given, Type};
    let family = names::canonical(Kind::Type, &name.name).ok_or_else(|| names::missing(Kind::Type, &name.name))?;
    let arguments = &name.arguments[..];
    if let Some(ty) = simple_type(family) {
        // MySQL's display widths, as in VARCHAR(255) and INT(11), mean nothing.
        let takes_width = ty == DataType::String || (ty.is_number() && ty != DataType::Bool);
        if !arguments.is_empty() && !takes_width {
            bail!(DATA_TYPE_CANNOT_HAVE_ARGUMENTS, "The type {family} takes no arguments");
        }
        return Ok(ty);
    }
    match (family, arguments) {
        ("Decimal", []) => decimal(10, 0),
        ("Decimal", [Given(Literal::UInt(precision))]) => decimal(*precision, 0),
        ("Decimal", [Given(Literal::UInt(precision)), Given(Literal::UInt(scale))]) => decimal(*precision, *scale),
        ("Decimal32", [Given(Literal::UInt(scale))]) => decimal(9, *scale),
        ("Decimal64", [Given(Literal::UInt(scale))]) => decimal(18, *scale),
        ("Decimal128", [Given(Literal::UInt(scale))]) => decimal(38, *scale),
        ("FixedString", [Given(Literal::UInt(length))]) => fixed_string(*length),
        ("DateTime" | "DateTime32", [] | [Given(Literal::String(_))]) => Ok(DataType::DateTime(zone(arguments)?)),
        ("DateTime", [Given(Literal::UInt(0)), rest @ ..]) => Ok(DataType::DateTime(zone(rest)?)),
        ("DateTime64", []) => date_time64(3, Zone::default()),
        ("DateTime" | "DateTime64", [Given(Literal::UInt(scale)), rest @ ..]) => date_time64(*scale, zone(rest)?),
        ("Enum" | "Enum8" | "Enum16", _) => enumeration(family, arguments),
        ("Nullable", [Type(inner)]) => match resolve_type(inner)? {
            inner if inner.can_be_nullable() && !matches!(inner, DataType::LowCardinality(_)) => Ok(inner.nullable()),
            inner => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{inner} cannot be inside Nullable"),
        },
        ("LowCardinality", [Type(inner)]) => low_cardinality(resolve_type(inner)?),
        ("Array", [Type(item)]) => Ok(DataType::array(resolve_type(item)?)),
        ("Map", [Type(key), Type(value)]) => match resolve_type(key)? {
            key if key.is_nullable() => bail!(BAD_ARGUMENTS, "A map cannot have keys of type {key}"),
            key => Ok(DataType::Map(key.into(), resolve_type(value)?.into())),
        },
        ("Tuple", _) => tuple(arguments),
        ("Nested", [TypeArgument::Named(..), ..]) => Ok(DataType::array(tuple(arguments)?)),
        ("AggregateFunction", [Given(Literal::UInt(1)), Type(function), rest @ ..] | [Type(function), rest @ ..]) => {
            Ok(DataType::Aggregate(aggregate(function, rest)?.0.state_type().into()))
        }
        // Only the current version of a state is modelled, which is the one that the type's name shows.
        ("AggregateFunction", [Given(Literal::UInt(version)), rest @ ..]) => {
            let ty = resolve_type(&TypeName { name: family.into(), arguments: rest.to_vec() })?;
            let is_current = ty.to_string().starts_with(&format!("{family}({version},"));
            if is_current { Ok(ty) } else { Err(not_modelled!("the type {name}")) }
        }
        ("SimpleAggregateFunction", [Type(function), rest @ ..]) => simple_aggregate(function, rest),
        ("Nullable" | "LowCardinality" | "Array" | "Map" | "FixedString", _) => {
            bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Wrong arguments in the type {name}")
        }
        _ => Err(not_modelled!("the type {name}")),
    }
}

pub(crate) fn decimal(precision: u64, scale: u64) -> Result<DataType> {
    match precision {
        0 | 77.. => bail!(ARGUMENT_OUT_OF_BOUND, "A decimal's precision must be 1 to 76, not {precision}"),
        _ if scale > precision => bail!(ARGUMENT_OUT_OF_BOUND, "The scale {scale} exceeds the precision {precision}"),
        39.. => Err(not_modelled!("Decimal256")),
        _ => Ok(DataType::Decimal { precision: precision as u8, scale: scale as u8 }),
    }
}

pub(crate) fn date_time64(scale: u64, zone: Zone) -> Result<DataType> {
    if scale > 9 {
        bail!(ARGUMENT_OUT_OF_BOUND, "The scale of DateTime64 is at most 9, not {scale}");
    }
    Ok(DataType::DateTime64(scale as u8, zone))
}

pub(crate) fn fixed_string(length: u64) -> Result<DataType> {
    match length {
        0 => bail!(UNEXPECTED_AST_STRUCTURE, "The length of a FixedString must be positive"),
        0x100_0000.. => bail!(ARGUMENT_OUT_OF_BOUND, "The length {length} is too large for a FixedString"),
        _ => Ok(DataType::FixedString(length as usize)),
    }
}

pub(crate) fn low_cardinality(inner: DataType) -> Result<DataType> {
    if !fits_dictionary(&inner) || matches!(inner, DataType::LowCardinality(_)) {
        bail!(ILLEGAL_TYPE_OF_ARGUMENT, "{inner} cannot be inside LowCardinality");
    }
    Ok(DataType::LowCardinality(inner.into()))
}

/// The empty name is the server's zone.
pub(crate) fn named_zone(name: &[u8]) -> Result<Zone> {
    if name.is_empty() { Ok(Zone::default()) } else { Zone::named(&String::from_utf8_lossy(name)) }
}

fn zone(arguments: &[TypeArgument]) -> Result<Zone> {
    match arguments {
        [] => Ok(Zone::default()),
        [TypeArgument::Literal(Literal::String(name))] => named_zone(name),
        _ => bail!(ILLEGAL_TYPE_OF_ARGUMENT, "A time zone must be one string"),
    }
}

fn enumeration(family: &str, arguments: &[TypeArgument]) -> Result<DataType> {
    let mut members: Vec<(String, i64)> = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        // The first name may differ from the rest in having a number.
        let is_like_rest = position < 2 || discriminant(argument) == discriminant(&arguments[1]);
        members.push(match argument {
            TypeArgument::EnumValue(name, code) if is_like_rest => (name.clone(), *code),
            TypeArgument::Literal(Literal::String(name)) if is_like_rest => {
                (String::from_utf8_lossy(name).into(), members.last().map_or(1, |(_, code)| code.saturating_add(1)))
            }
            _ => bail!(UNEXPECTED_AST_STRUCTURE, "Number all of an enum's names, or none, or only the first"),
        });
    }
    let fits_byte = members.iter().all(|(_, code)| i8::try_from(*code).is_ok());
    let member = |(name, code): (String, i64)| match i16::try_from(code) {
        Ok(code) if fits_byte || family != "Enum8" => Ok((name, code)),
        _ => bail!(ARGUMENT_OUT_OF_BOUND, "A value of this {family} is out of its range"),
    };
    let mut members: Vec<(String, i16)> = members.into_iter().map(member).collect::<Result<_>>()?;
    members.arrange();
    let repeats_name = members.windows(2).any(|pair| pair[0].0 == pair[1].0);
    members.arrange_by_key(|(_, code)| *code);
    if repeats_name || members.windows(2).any(|pair| pair[0].1 == pair[1].1) {
        bail!(SYNTAX_ERROR, "An enum cannot repeat a name or a value");
    }
    match family {
        _ if members.is_empty() => bail!(EMPTY_DATA_PASSED, "An enum cannot be empty"),
        "Enum" | "Enum8" if fits_byte => Ok(DataType::Enum8(EnumType(members).into())),
        _ => Ok(DataType::Enum16(EnumType(members).into())),
    }
}

fn tuple(arguments: &[TypeArgument]) -> Result<DataType> {
    let (mut names, mut elements) = (Vec::new(), Vec::new());
    for argument in arguments {
        if let TypeArgument::Named(name, ty) = argument {
            if names.contains(name) {
                bail!(DUPLICATE_COLUMN, "The tuple has two elements named {name}");
            }
            names.push(name.clone());
            elements.push(resolve_type(ty)?);
        } else {
            elements.push(argument_type(argument)?);
        }
    }
    if !names.is_empty() && names.len() != elements.len() {
        bail!(BAD_ARGUMENTS, "Name all of a tuple's elements, or none");
    }
    Ok(DataType::Tuple(TupleType { elements, names: (!names.is_empty()).then_some(names) }.into()))
}

fn argument_type(argument: &TypeArgument) -> Result<DataType> {
    match argument {
        TypeArgument::Type(name) => resolve_type(name),
        _ => bail!(UNEXPECTED_AST_STRUCTURE, "Expected a type"),
    }
}

fn aggregate(function: &TypeName, arguments: &[TypeArgument]) -> Result<(Aggregate, Vec<DataType>)> {
    let parameter = |argument: &TypeArgument| match argument {
        TypeArgument::Literal(literal) => Ok(literal.clone()),
        _ => Err(error!(
            PARAMETERS_TO_AGGREGATE_FUNCTIONS_MUST_BE_LITERALS,
            "The parameters of {function} must be literals"
        )),
    };
    let parameters: Vec<Literal> = function.arguments.iter().map(parameter).collect::<Result<_>>()?;
    let types: Vec<DataType> = arguments.iter().map(argument_type).collect::<Result<_>>()?;
    Ok((Aggregate::resolve(&function.name, &parameters, &types)?, types))
}

fn simple_aggregate(function: &TypeName, arguments: &[TypeArgument]) -> Result<DataType> {
    let (function, arguments) = aggregate(function, arguments)?;
    let simple = function.simple_type()?;
    let Some(state) = arguments.first().cloned() else {
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "SimpleAggregateFunction needs an argument type");
    };
    let unnamed = |ty: &DataType| without_low_cardinality(ty).to_string().replace("Bool", "UInt8");
    if unnamed(&function.result) != unnamed(&state) {
        bail!(BAD_ARGUMENTS, "{} returns {}, which a column of {state} cannot store", function.name(), function.result);
    }
    Ok(DataType::SimpleAggregate(AggregateType { arguments, state, ..simple }.into()))
}

/// What ARRAY JOIN makes of an array or a map.
pub fn joined_item(ty: &DataType) -> Option<DataType> {
    match ty.plain() {
        DataType::Map(key, value) => {
            let (elements, names) = (vec![(**key).clone(), (**value).clone()], vec!["keys".into(), "values".into()]);
            Some(DataType::Tuple(TupleType { elements, names: Some(names) }.into()))
        }
        other => other.item(),
    }
}

/// Refuses the types that ClickHouse makes a column or a CAST of only when a setting allows it.
pub fn check_suspicious(ty: &DataType, settings: &Settings) -> Result<()> {
    let (code, setting) = match ty {
        DataType::LowCardinality(inner) if !inner.base().is_string() && *inner.base() != DataType::Uuid => {
            (data::Code::SUSPICIOUS_TYPE_FOR_LOW_CARDINALITY, "allow_suspicious_low_cardinality_types")
        }
        DataType::FixedString(257..) => (data::Code::ILLEGAL_COLUMN, "allow_suspicious_fixed_string_types"),
        DataType::LowCardinality(inner) | DataType::Nullable(inner) | DataType::Array(inner) => {
            return check_suspicious(inner, settings);
        }
        DataType::Map(key, value) => return [key, value].into_iter().try_for_each(|ty| check_suspicious(ty, settings)),
        DataType::Tuple(tuple) => return tuple.elements.iter().try_for_each(|ty| check_suspicious(ty, settings)),
        _ => return Ok(()),
    };
    if settings.flag(setting) {
        return Ok(());
    }
    Err(data::Error::new(code, format_args!("{ty} is usually a mistake, so it needs the setting {setting}")))
}

/// The name as `toTypeName` and DESCRIBE give it, with each element of a named tuple on its own line.
pub fn pretty_name(ty: &DataType, depth: usize) -> String {
    match ty {
        DataType::Array(item) => format!("Array({})", pretty_name(item, depth)),
        DataType::Map(key, value) => format!("Map({}, {})", pretty_name(key, depth), pretty_name(value, depth)),
        DataType::Tuple(tuple) => {
            let named = |(name, ty): (&String, _)| {
                format!("\n{}{} {}", "    ".repeat(depth + 1), data::text::identifier(name), pretty_name(ty, depth + 1))
            };
            let elements = match &tuple.names {
                Some(names) => names.iter().zip(&tuple.elements).map(named).collect::<Vec<_>>().join(","),
                None => tuple.elements.iter().map(|ty| pretty_name(ty, depth)).collect::<Vec<_>>().join(", "),
            };
            format!("Tuple({elements})")
        }
        other => other.to_string(),
    }
}
