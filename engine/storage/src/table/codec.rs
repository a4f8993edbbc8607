//! Codecs change no value. They are checked, and their arguments filled in as SHOW CREATE prints them.

use data::{Column, DataType, Result, bail, not_modelled};
use sql::ast::{Literal, TypeArgument, TypeName};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Nothing,
    /// Rearranges values without making them smaller.
    Transform,
    /// Packs values of a known width.
    Packing,
    FloatPacking,
    Compression,
}

/// Each codec's role, and how many arguments it takes at most.
const CODECS: &[(&str, Role, usize)] = &[
    ("NONE", Role::Nothing, 0),
    ("Default", Role::Compression, 0),
    ("LZ4", Role::Compression, 0),
    ("LZ4HC", Role::Compression, 1),
    ("ZSTD", Role::Compression, 2),
    ("Delta", Role::Transform, 1),
    ("GCD", Role::Transform, 0),
    ("DoubleDelta", Role::Packing, 1),
    ("T64", Role::Packing, 1),
    ("Gorilla", Role::FloatPacking, 1),
    ("FPC", Role::FloatPacking, 2),
];

fn role(codec: &TypeName) -> Result<Role> {
    let name = &*codec.name;
    match CODECS.iter().find(|(known, ..)| *known == name) {
        Some((.., most)) if codec.arguments.len() > *most && *most == 0 => {
            bail!(DATA_TYPE_CANNOT_HAVE_ARGUMENTS, "Compression codec {name} cannot have arguments")
        }
        Some((.., most)) if codec.arguments.len() > *most => {
            bail!(ILLEGAL_SYNTAX_FOR_CODEC_TYPE, "Too many arguments for codec {name}")
        }
        Some((_, role, _)) => Ok(*role),
        None if name.starts_with("AES_") || matches!(name, "ZSTD_QAT" | "DEFLATE_QPL" | "Multiple") => {
            Err(not_modelled!("the codec {name}"))
        }
        None => bail!(UNKNOWN_CODEC, "Unknown codec family: {name}"),
    }
}

/// The types of the streams that hold values, as against sizes and null maps.
fn value_types(ty: &DataType) -> Vec<&DataType> {
    match ty {
        DataType::Nullable(inner) | DataType::Array(inner) => value_types(inner),
        DataType::SimpleAggregate(aggregate) => value_types(&aggregate.state),
        DataType::Map(key, value) => [value_types(key), value_types(value)].concat(),
        DataType::Tuple(tuple) => tuple.elements.iter().flat_map(value_types).collect(),
        other => vec![other],
    }
}

fn width(ty: &DataType) -> Option<u64> {
    let varies = matches!(ty, DataType::String | DataType::Aggregate(_) | DataType::LowCardinality(_));
    (!varies).then(|| Column::defaults(ty, 1).byte_size(ty))
}

pub fn normalise(codecs: &mut [TypeName], ty: &DataType) -> Result<()> {
    let types = value_types(ty);
    for codec in codecs {
        let role = role(codec)?;
        let name = &*codec.name;
        let argument = match codec.arguments.first() {
            Some(TypeArgument::Literal(Literal::UInt(number))) => Some(*number),
            Some(_) if name != "T64" => bail!(ILLEGAL_CODEC_PARAMETER, "The argument of codec {name} must be a number"),
            _ => None,
        };
        match (name, argument) {
            ("ZSTD", Some(23..)) | ("Delta" | "DoubleDelta" | "Gorilla", Some(0 | 3 | 5..=7 | 9..)) => {
                bail!(ILLEGAL_CODEC_PARAMETER, "Codec {name} cannot have that argument")
            }
            _ => {}
        }
        for ty in types.iter().filter(|_| !matches!(role, Role::Nothing | Role::Compression)) {
            let whole = width(ty).is_some() && !ty.is_float() && !ty.is_string() && **ty != DataType::Uuid;
            let fits = matches!(width(ty), Some(1 | 2 | 4 | 8));
            match name {
                "T64" if !(whole && fits) => bail!(ILLEGAL_SYNTAX_FOR_CODEC_TYPE, "Codec T64 does not support {ty}"),
                "GCD" if whole => {}
                "Delta" | "DoubleDelta" | "Gorilla" if fits || argument.is_some() => {}
                "FPC" if ty.is_float() => {}
                "T64" => {}
                _ => bail!(BAD_ARGUMENTS, "Codec {name} is not applicable for {ty}"),
            }
        }
        let common_width =
            types.first().and_then(|ty| width(ty)).filter(|&first| types.iter().all(|ty| width(ty) == Some(first)));
        let implied = match name {
            "ZSTD" => Some(1),
            "LZ4HC" => Some(0),
            "FPC" => Some(12),
            "Delta" | "Gorilla" => common_width,
            _ => None,
        };
        if codec.arguments.is_empty() {
            codec.arguments.extend(implied.map(|number| TypeArgument::Literal(Literal::UInt(number))));
        }
    }
    Ok(())
}

/// The chains that ClickHouse refuses without `allow_suspicious_codecs`.
pub fn check_suspicious(codecs: &[TypeName], ty: &DataType) -> Result<()> {
    let roles = codecs.iter().map(role).collect::<Result<Vec<_>>>()?;
    let floats = value_types(ty).iter().any(|ty| ty.is_float());
    let position = |role| roles.iter().position(|&found| found == role);
    let problem = if roles.len() > 1 && roles.contains(&Role::Nothing) {
        "has NONE along with other codecs"
    } else if !roles.is_empty() && roles.iter().all(|&role| role == Role::Transform) {
        "does not compress anything"
    } else if position(Role::Compression).is_some_and(|first| first + 1 < roles.len()) {
        "applies a codec after general compression"
    } else if roles.contains(&Role::FloatPacking) && !floats {
        "has a floating-point codec for a column of another type"
    } else if position(Role::FloatPacking)
        .is_some_and(|float| codecs[..float].iter().any(|codec| codec.name.ends_with("Delta")))
    {
        "has a delta codec before a floating-point codec"
    } else {
        return Ok(());
    };
    bail!(BAD_ARGUMENTS, "The codec chain {problem}. Set allow_suspicious_codecs to skip this check")
}
