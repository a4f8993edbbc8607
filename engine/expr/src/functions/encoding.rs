//! Bytes, sizes and addresses as text, and back.

use data::cast::{Mode, cast};
use data::text::{Style, hex_digit, parse_ipv4, parse_ipv6, quote, readable, readable_quantity, write_value};
use data::{Column, DataType, Result, Strings, StringsBuilder, bail, check_text_size, error};

use super::hashes::number_bytes;
use super::strings::{measure, transform};
use super::urls::{after, before};
use super::{Function, Kernel, Signature, function};

const REINTERPRETATIONS: &str = "reinterpretAsUInt8 reinterpretAsUInt16 reinterpretAsUInt32 reinterpretAsUInt64 \
    reinterpretAsUInt128 reinterpretAsInt8 reinterpretAsInt16 reinterpretAsInt32 reinterpretAsInt64 \
    reinterpretAsInt128 reinterpretAsDate reinterpretAsDateTime reinterpretAsUUID reinterpretAsString";

pub(super) const FUNCTIONS: &[Function] = &[
    function("hex bin", 1..=1, digits),
    function("unhex", 1..=1, |call| undigits(call, 4, hex_digit)),
    function("unbin", 1..=1, |call| undigits(call, 1, |digit| u8::from(digit != b'0'))),
    function("base64Encode", 1..=1, |call| {
        transform(call, |text, out| {
            for group in text.chunks(3) {
                let bits = group.iter().fold(0, |bits, &byte| bits << 8 | usize::from(byte)) << (24 - 8 * group.len());
                out.extend(
                    (0..4).map(|place| if place > group.len() { b'=' } else { BASE64[bits >> (18 - 6 * place) & 63] }),
                );
            }
            check_text_size(out.len() as u64)
        })
    }),
    function("base64Decode tryBase64Decode", 1..=1, |call| {
        let must_succeed = call.name == "base64Decode";
        transform(call, move |text, out| {
            match from_base64(text) {
                None if must_succeed => bail!(INCORRECT_DATA, "{} is not Base64", quote(text)),
                bytes => out.extend(bytes.unwrap_or_default()),
            }
            Ok(())
        })
    }),
    function("formatReadableQuantity", 1..=1, |call| for_reading(call, readable_quantity)),
    function("formatReadableSize", 1..=1, |call| {
        for_reading(call, |size| {
            readable(size, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", " ZiB", " YiB"])
        })
    }),
    function("formatReadableDecimalSize", 1..=1, |call| {
        for_reading(call, |size| {
            readable(size, 1000.0, &[" B", " KB", " MB", " GB", " TB", " PB", " EB", " ZB", " YB"])
        })
    }),
    function("IPv4NumToString", 1..=1, |call| {
        call.expect(0, |ty| matches!(ty.integer(), Some((false, ..=4))) || *ty == DataType::Ipv4)?;
        Kernel::new(DataType::String, |arguments| {
            cast(&Column::U32(arguments.numbers(0)?), &DataType::Ipv4, &DataType::String, Mode::Plain)
        })
    }),
    function("IPv4StringToNum", 1..=1, |call| by_casts(call, DataType::is_string, [DataType::Ipv4, DataType::UInt32])),
    function("IPv6NumToString", 1..=1, |call| {
        by_casts(
            call,
            |ty| matches!(ty, DataType::Ipv6 | DataType::FixedString(16)),
            [DataType::Ipv6, DataType::String],
        )
    }),
    function("IPv6StringToNum", 1..=1, |call| to_sixteen_bytes(call, DataType::Ipv6)),
    function("UUIDStringToNum", 1..=1, |call| to_sixteen_bytes(call, DataType::Uuid)),
    function("UUIDNumToString", 1..=1, |call| {
        call.expect(0, |ty| *ty == DataType::FixedString(16))?;
        Kernel::new(DataType::String, |arguments| {
            let numbers = cast(&arguments.columns[0], &DataType::FixedString(16), &DataType::Ipv6, Mode::Plain)?;
            let uuids = numbers.numbers::<u128>().iter().map(|number| number.rotate_left(64)).collect();
            cast(&uuids, &DataType::Uuid, &DataType::String, Mode::Plain)
        })
    }),
    function("isIPv4String", 1..=1, |call| {
        call.expect(0, |ty| *ty == DataType::String)?;
        measure(call, DataType::UInt8, |text| parse_ipv4(text).is_some().into())
    }),
    function("isIPv6String", 1..=1, |call| {
        call.expect(0, |ty| *ty == DataType::String)?;
        measure(call, DataType::UInt8, |text| (text.contains(&b':') && parse_ipv6(text).is_some()).into())
    }),
    function("isIPAddressInRange", 2..=2, |call| {
        if call.types.iter().any(|ty| *ty != DataType::String) {
            return Err(call.not_modelled());
        }
        Kernel::new(DataType::UInt8, |arguments| {
            (0..arguments.rows)
                .map(|row| is_in_range(arguments.string(0, row), arguments.string(1, row)).map(u8::from))
                .collect()
        })
    }),
    function("toJSONString", 1..=1, |call| {
        let ty = call.types[0].clone();
        if ty.is_nullable() {
            return Err(call.not_modelled());
        }
        Kernel::new(DataType::String, move |arguments| {
            arguments.build_strings(|row, out| write_value(out, &arguments.columns[0], &ty, row, Style::Json))
        })
    })
    .sees_nulls(),
    function(REINTERPRETATIONS, 1..=1, reinterpret),
];

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let mut bytes = Vec::new();
    for group in digits.chunks(4) {
        let bits = group
            .iter()
            .try_fold(0, |bits, digit| Some(bits << 6 | BASE64.iter().position(|known| known == digit)? as u32))?;
        bytes.extend(&(bits << (32 - 6 * group.len())).to_be_bytes()[..group.len() - 1]);
    }
    text.len().is_multiple_of(4).then_some(bytes)
}

/// The sixteen hexadecimal digits of a number, worked out in two words.
#[inline]
fn hex_digits(number: u64) -> [[u8; 8]; 2] {
    [number >> 32, number & 0xffff_ffff].map(|half| {
        let spread = (half | half << 16) & 0x0000_ffff_0000_ffff;
        let spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
        let nibbles = (spread | spread << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        let letters = (nibbles + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
        (nibbles + 0x3030_3030_3030_3030 + 7 * letters).to_be_bytes()
    })
}

/// An integer is written from its highest byte that is not zero; anything else, as it lies in memory.
fn digits(call: &Signature) -> Result<Kernel> {
    use DataType::*;
    let ty = call.types[0].clone();
    let is_integer = ty.is_integer() || matches!(ty, Date | DateTime(_));
    match ty {
        Aggregate(_) | DateTime64(..) | Date32 => return Err(call.not_modelled()),
        _ if is_integer => {}
        _ => call.expect(0, |ty| ty.is_string() || ty.is_number() || matches!(ty, Uuid | Ipv4 | Ipv6))?,
    }
    let is_hex = call.name == "hex";
    Kernel::new(String, move |arguments| {
        let column = &arguments.columns[0];
        if let (Column::U64(numbers), true) = (column, is_hex) {
            let mut builder = StringsBuilder::with_rows(column.len());
            builder.bytes.reserve(16 * numbers.len());
            for number in numbers.iter() {
                let zero_bytes = (number | 1).leading_zeros() as usize / 8;
                builder.bytes.extend_from_slice(hex_digits(number << (8 * zero_bytes)).as_flattened());
                builder.bytes.truncate(builder.bytes.len() - 2 * zero_bytes);
                builder.end_row();
            }
            return Ok(builder.finish());
        }
        let strings = match column.number_width() {
            None => column.strings().clone(),
            Some(width) => {
                let mut bytes = number_bytes(column, &ty);
                for number in bytes.chunks_mut(width).filter(|_| is_integer || matches!(ty, Uuid | Ipv4)) {
                    number.reverse();
                    number.rotate_left(if ty == Uuid { 8 } else { 0 });
                }
                let zeros = |number: &[u8]| {
                    number[..width - 1].iter().take_while(|&&byte| byte == 0 && (is_integer || ty == Ipv4)).count()
                };
                bytes.chunks(width).map(|number| &number[zeros(number)..]).collect::<Strings>()
            }
        };
        check_text_size(strings.text_bytes(0..strings.len()) * if is_hex { 2 } else { 8 })?;
        let texts = strings.flat();
        let (source, per_byte) = (&texts.bytes[texts.byte_range()], if is_hex { 2 } else { 8 });
        let mut digits = vec![0; source.len() * per_byte as usize];
        if is_hex {
            for (pair, &byte) in digits.as_chunks_mut().0.iter_mut().zip(source) {
                *pair = [b"0123456789ABCDEF"[usize::from(byte >> 4)], b"0123456789ABCDEF"[usize::from(byte & 15)]];
            }
        } else {
            for (bits, &byte) in digits.as_chunks_mut().0.iter_mut().zip(source) {
                *bits = [7, 6, 5, 4, 3, 2, 1, 0].map(|bit| b'0' + (byte >> bit & 1));
            }
        }
        let offsets = texts.offsets.iter().map(|offset| (offset - texts.offsets[0]) * per_byte).collect();
        Ok(data::Texts { offsets, bytes: digits.into() }.into())
    })
}

fn undigits(call: &Signature, bits: usize, value: fn(u8) -> u8) -> Result<Kernel> {
    transform(call, move |text, out| {
        out.extend(
            text.rchunks(8 / bits)
                .rev()
                .map(|digits| digits.iter().fold(0, |byte: u8, &digit| (byte << bits).wrapping_add(value(digit)))),
        );
        Ok(())
    })
}

fn for_reading(call: &Signature, write: fn(f64) -> String) -> Result<Kernel> {
    call.expect(0, DataType::is_number)?;
    let ty = call.types[0].clone();
    Kernel::new(DataType::String, move |arguments| {
        let numbers = cast(&arguments.columns[0], &ty, &DataType::Float64, Mode::Plain)?;
        Ok(Column::Strings(numbers.numbers().iter().copied().map(write).collect()))
    })
}

fn by_casts(call: &Signature, allowed: fn(&DataType) -> bool, [through, to]: [DataType; 2]) -> Result<Kernel> {
    call.expect(0, allowed)?;
    let from = call.types[0].clone();
    Kernel::new(to.clone(), move |arguments| {
        cast(&cast(&arguments.columns[0], &from, &through, Mode::Plain)?, &through, &to, Mode::Plain)
    })
}

fn to_sixteen_bytes(call: &Signature, ty: DataType) -> Result<Kernel> {
    if call.types[0] != DataType::String {
        return Err(call.not_modelled());
    }
    let turn = if ty == DataType::Uuid { 64 } else { 0 };
    Kernel::new(DataType::FixedString(16), move |arguments| {
        let parsed = cast(&arguments.columns[0], &DataType::String, &ty, Mode::Plain)?;
        Ok(Column::Strings(
            parsed.numbers::<u128>().iter().map(|number| number.rotate_left(turn).to_be_bytes()).collect(),
        ))
    })
}

fn is_in_range(address: &[u8], range: &[u8]) -> Result<bool> {
    let bad =
        |text: &[u8]| error!(CANNOT_PARSE_TEXT, "{} is not an IP address, or lacks its prefix length", quote(text));
    // The bits from the top down, and how many there are.
    let parse = |text: &[u8]| match parse_ipv4(text) {
        Some(address) => Ok((u128::from(address) << 96, 32)),
        None => parse_ipv6(text).map(|address| (address, 128)).ok_or_else(|| bad(text)),
    };
    let ((address, width), (network, network_width)) = (parse(address)?, parse(before(range, b"/"))?);
    let length = str::from_utf8(after(range, b'/')).ok().and_then(|length| length.parse::<u32>().ok());
    let length = length.filter(|&length| length <= network_width).ok_or_else(|| bad(range))?;
    Ok(width == network_width && (address ^ network).leading_zeros() >= length)
}

/// The bytes as they lie in memory, cut or padded with zeros.
fn reinterpret(call: &Signature) -> Result<Kernel> {
    let (from, to) =
        (call.types[0].clone(), crate::resolve_type(&sql::parse_type(&call.name["reinterpretAs".len()..])?)?);
    let is_plain = from.is_integer() || from.is_float() || matches!(from, DataType::Date | DataType::DateTime(_));
    if !is_plain && (!from.is_string() || to.is_string()) {
        return Err(call.not_modelled());
    }
    Kernel::new(to.clone(), move |arguments| {
        let column = &arguments.columns[0];
        let bytes = number_bytes(column, &from);
        let cells: Vec<&[u8]> = match column.number_width() {
            Some(width) => bytes.chunks(width).collect(),
            None => column.strings().iter().collect(),
        };
        let length = |cell: &[u8]| cell.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        if to.is_string() {
            return Ok(Column::Strings(cells.iter().map(|cell| &cell[..length(cell)]).collect()));
        }
        let number = |cell: &&[u8]| cell.iter().take(16).rfold(0, |number, &byte| number << 8 | u128::from(byte));
        super::kernel::in_layout_of(&cells.iter().map(number).collect(), &to)
    })
}
