//! Measuring, cutting and joining strings. `length`, `empty`, `concat` and `reverse` also take arrays and the like.

use std::ops::Range;

use data::cast::{Mode, cast};
use data::{Code, Column, DataType, Result, Strings, StringsBuilder, bail, check_text_size, error};

use super::{Arguments, Function, Kernel, MANY, Signature, at, function, map};

pub(super) const FUNCTIONS: &[Function] = &[
    function("length", 1..=1, |call| {
        call.expect(0, |ty| ty.is_string() || ty.item().is_some())?;
        Kernel::new(DataType::UInt64, |arguments| Ok(map(&lengths(&arguments.columns[0]), u64::from)))
    }),
    function("empty notEmpty", 1..=1, empty),
    function("lengthUTF8", 1..=1, |call| {
        let count = measure(call, DataType::UInt64, |text| characters(text).count() as u64)?;
        Kernel::new(DataType::UInt64, move |arguments| match arguments.columns[0].strings() {
            strings if strings.flat().is_ascii() => Ok(map(&strings.lengths(), u64::from)),
            _ => (count.run)(arguments),
        })
    }),
    function("isValidUTF8", 1..=1, |call| measure(call, DataType::UInt8, |text| str::from_utf8(text).is_ok().into())),
    function("ascii", 1..=1, |call| measure(call, DataType::Int32, |text| text.first().map_or(0, |&byte| byte.into()))),
    function("lower upper", 1..=1, |call| {
        call.expect(0, DataType::is_string)?;
        let is_upper = call.name == "upper";
        Kernel::new(call.types[0].clone(), move |arguments| {
            Ok(arguments.columns[0].strings().flat().in_case(is_upper).into())
        })
    }),
    function("lowerUTF8 upperUTF8", 1..=1, |call| {
        call.refuse_fixed_string(0, Code::BAD_ARGUMENTS)?;
        let is_upper = call.name == "upperUTF8";
        let change = if is_upper { str::to_uppercase } else { str::to_lowercase };
        let any_text = transform(call, move |text, out| {
            text.utf8_chunks()
                .for_each(|chunk| out.extend(change(chunk.valid()).as_bytes().iter().chain(chunk.invalid())));
            Ok(())
        })?;
        Kernel::new(DataType::String, move |arguments| match arguments.columns[0].strings().flat() {
            texts if texts.is_ascii() => Ok(texts.in_case(is_upper).into()),
            _ => (any_text.run)(arguments),
        })
    }),
    function("toValidUTF8", 1..=1, |call| {
        call.refuse_fixed_string(0, Code::ILLEGAL_COLUMN)?;
        transform(call, |text, out| {
            for (position, chunk) in text.utf8_chunks().enumerate() {
                out.extend(chunk.valid().bytes());
                // A run of bad bytes becomes one replacement character.
                if !chunk.invalid().is_empty() && (position == 0 || !chunk.valid().is_empty()) {
                    out.extend("\u{fffd}".bytes());
                }
            }
            Ok(())
        })
    }),
    function("reverse reverseUTF8", 1..=1, reverse),
    function("substring substringUTF8", 2..=3, |call| {
        let is_fixed = |position| position == call.types.len() || call.constant(position).is_some();
        let kernel = cut(call, |size, offset, length| {
            let start = if offset < 0 { size + offset } else { offset - 1 };
            match length {
                _ if offset == 0 => 0..0,
                None => start..size,
                Some(length) => start..length + if length < 0 { size } else { start },
            }
        })?;
        if !is_fixed(0) && is_fixed(2) && call.constant(1).and_then(|offset| offset.as_i128()) == Some(0) {
            bail!(ZERO_ARRAY_OR_TUPLE_INDEX, "Positions in a string start at 1");
        }
        Ok(kernel)
    }),
    function("left leftUTF8", 2..=2, |call| {
        cut(call, |size, length, _| 0..if length < 0 { size + length } else { length })
    }),
    function("right rightUTF8", 2..=2, |call| {
        cut(call, |size, length, _| if length < 0 { -length } else { size - length }..size)
    }),
    function("trimLeft trimRight trimBoth", 1..=2, trim),
    function("leftPad rightPad leftPadUTF8 rightPadUTF8", 2..=3, pad),
    function("repeat", 2..=2, repeat),
    function("space", 1..=1, |call| {
        let space =
            crate::Bound { ty: DataType::String, node: crate::Node::Constant(Column::Strings([" "].iter().collect())) };
        call.composed(|count| call.call("repeat", &[&space, &count[0]]))
    }),
    function("char", 1..=MANY, |call| {
        call.expect_all(|ty| ty.is_integer() || ty.is_float())?;
        Kernel::new(DataType::String, |arguments| {
            let bytes = (0..arguments.columns.len())
                .map(|position| arguments.numbers::<u8>(position))
                .collect::<Result<Vec<_>>>()?;
            arguments.build_strings(|row, out| {
                out.extend(bytes.iter().map(|bytes| at(bytes, row)));
                Ok(())
            })
        })
    }),
    function("concat concatAssumeInjective", 0..=MANY, |call| {
        let nested = match call.types.first() {
            Some(DataType::Array(_)) => "arrayConcat",
            Some(DataType::Map(..)) => "mapConcat",
            Some(DataType::Tuple(_)) => "tupleConcat",
            _ => "",
        };
        if !nested.is_empty() && call.types.iter().all(|ty| ty.family() == call.types[0].family()) {
            return call.composed(|all| call.call(nested, &all.iter().collect::<Vec<_>>()));
        }
        join(call, (0..call.types.len()).map(Piece::Argument).collect())
    }),
    function("concatWithSeparator", 1..=MANY, |call| {
        call.expect(0, DataType::is_string)?;
        join(call, (1..call.types.len()).flat_map(|position| [0, position]).skip(1).map(Piece::Argument).collect())
    }),
    function("format", 2..=MANY, |call| join(call, format_pieces(&call.constant_text(0)?, call.types.len())?)),
];

/// A function from one string to another.
pub(super) fn transform(
    call: &Signature,
    write: impl Fn(&[u8], &mut Vec<u8>) -> Result<()> + Send + Sync + 'static,
) -> Result<Kernel> {
    call.expect(0, DataType::is_string)?;
    Kernel::new(DataType::String, move |arguments| {
        arguments.build_strings(|row, out| write(arguments.string(0, row), out))
    })
}

/// A function from one string to an integer of type `ty`.
pub(super) fn measure(call: &Signature, ty: DataType, count: fn(&[u8]) -> u64) -> Result<Kernel> {
    call.expect(0, DataType::is_string)?;
    Kernel::new(ty.clone(), move |arguments| {
        cast(&arguments.columns[0].strings().iter().map(count).collect(), &DataType::UInt64, &ty, Mode::Plain)
    })
}

/// The UTF-8 characters of a text, valid or not.
pub(super) fn characters(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.chunk_by(|_, next| next & 0xc0 == 0x80)
}

fn lengths(column: &Column) -> Vec<u32> {
    if let Column::Strings(strings) = column { strings.lengths() } else { column.arrays().lengths() }
}

fn empty(call: &Signature) -> Result<Kernel> {
    use DataType::*;
    call.expect(0, |ty| ty.is_string() || ty.item().is_some() || matches!(ty, Uuid | Ipv4 | Ipv6))?;
    let (wanted, is_padded) = (call.name == "empty", matches!(call.types[0], FixedString(_)));
    let answer = move |is_empty: bool| u8::from(is_empty == wanted);
    Kernel::new(UInt8, move |arguments| {
        Ok(match &arguments.columns[0] {
            Column::Strings(strings) if is_padded => {
                strings.iter().map(|text| answer(text.iter().all(|&byte| byte == 0))).collect()
            }
            column @ (Column::Strings(_) | Column::Arrays(_)) => map(&lengths(column), |length| answer(length == 0)),
            address => address.truth().iter().map(|&truth| answer(truth == 0)).collect(),
        })
    })
}

fn reverse(call: &Signature) -> Result<Kernel> {
    let by_bytes = call.name == "reverse";
    match call.types[0] {
        DataType::Array(_) if by_bytes => return call.composed(|array| call.call("arrayReverse", &[&array[0]])),
        DataType::Tuple(_) => return Err(call.not_modelled()),
        _ if !by_bytes => call.refuse_fixed_string(0, Code::ILLEGAL_COLUMN)?,
        _ => {}
    }
    let kernel = transform(call, move |text, out| {
        if by_bytes {
            out.extend(text.iter().rev())
        } else if str::from_utf8(text).is_ok() {
            out.extend(characters(text).rev().flatten())
        } else {
            return Err(data::not_modelled!("reverseUTF8 of text that is not UTF-8"));
        }
        Ok(())
    })?;
    Ok(Kernel { ty: call.types[0].clone(), ..kernel })
}

/// An integer argument, held to a range in which no sum overflows.
pub(super) fn counts(arguments: &Arguments, position: usize) -> Result<Vec<i64>> {
    const MOST: i64 = 1 << 40;
    Ok(match &arguments.columns[position] {
        Column::U64(numbers) => numbers.iter().map(|&number| number.min(MOST as u64) as i64).collect(),
        _ => arguments.numbers::<i64>(position)?.iter().map(|&number| number.clamp(-MOST, MOST)).collect(),
    })
}

/// Takes the range that `choose` gives for a string's size and the call's numbers, in bytes or in characters.
fn cut(call: &Signature, choose: fn(i64, i64, Option<i64>) -> Range<i64>) -> Result<Kernel> {
    call.expect(0, |ty| ty.is_string() || ty.enum_type().is_some())?;
    if call.types[1..].iter().any(DataType::is_float) {
        return Err(call.not_modelled());
    }
    (1..3).try_for_each(|position| call.expect(position, DataType::is_integer))?;
    let (ty, by_characters) = (call.types[0].clone(), call.name.ends_with("UTF8"));
    if by_characters {
        call.refuse_fixed_string(0, Code::ILLEGAL_TYPE_OF_ARGUMENT)?;
    }
    Kernel::new(DataType::String, move |arguments| {
        let strings = as_strings(&arguments.full(0)?, &ty)?.flat();
        let by_characters = by_characters && !strings.is_ascii();
        // ClickHouse has other code for a block with any byte beyond ASCII, and it counts a length differently.
        let is_erratic = by_characters && arguments.columns.len() > 2;
        let first = counts(arguments, 1)?;
        let second = (arguments.columns.len() > 2).then(|| counts(arguments, 2)).transpose()?;
        let mut builder = StringsBuilder::with_rows(arguments.rows);
        for (row, text) in strings.iter().enumerate() {
            let by_characters = by_characters && !text.is_ascii();
            let size = if by_characters { characters(text).count() } else { text.len() } as i64;
            let range = choose(size, at(&first, row), second.as_ref().map(|second| at(second, row)));
            if is_erratic && range.start < 0 && size > 0 {
                return Err(data::not_modelled!("substringUTF8 with a length, from before the start of the text"));
            }
            let [start, end] = [range.start, range.end.max(range.start)].map(|position| {
                let position = position.clamp(0, size) as usize;
                strings.offsets[row] as usize
                    + if by_characters { characters(text).take(position).flatten().count() } else { position }
            });
            builder.append_from(&strings.bytes, start..end);
            builder.end_row();
        }
        Ok(builder.finish())
    })
}

/// Any column as text. A FixedString keeps its padding.
pub(super) fn as_strings(column: &Column, ty: &DataType) -> Result<Strings> {
    let ty = if ty.is_string() { &DataType::String } else { ty };
    Ok(cast(column, ty, &DataType::String, Mode::Plain)?.strings().clone())
}

fn trim(call: &Signature) -> Result<Kernel> {
    let unwanted = if call.types.len() > 1 { call.constant_bytes(1)? } else { b" ".into() };
    let (left, right) = (call.name != "trimRight", call.name != "trimLeft");
    transform(call, move |text, out| {
        let text = &text[text.iter().take_while(|byte| left && unwanted.contains(byte)).count()..];
        data::append(
            out,
            &text[..text.len() - text.iter().rev().take_while(|byte| right && unwanted.contains(byte)).count()],
        );
        Ok(())
    })
}

/// ClickHouse's limit on a count of repeats and on a padded length.
const MOST_REPEATS: i64 = 1_000_000;

fn pad(call: &Signature) -> Result<Kernel> {
    call.expect(0, DataType::is_string)?;
    call.expect(1, DataType::is_integer)?;
    let filler = if call.types.len() > 2 { call.constant_bytes(2)? } else { Vec::new() };
    let filler = if filler.is_empty() { b" ".into() } else { filler };
    let (on_left, by_characters) = (call.name.starts_with("left"), call.name.ends_with("UTF8"));
    Kernel::new(DataType::String, move |arguments| {
        let widths = counts(arguments, 1)?;
        let is_one_unit = |_: &u8, next: &u8| by_characters && next & 0xc0 == 0x80;
        arguments.build_strings(|row, out| {
            let width = match at(&widths, row) {
                ..0 => bail!(INDEX_OF_POSITIONAL_ARGUMENT_IS_OUT_OF_RANGE, "The padded length is negative"),
                width @ 0..=MOST_REPEATS => width as usize,
                width => bail!(TOO_LARGE_STRING_SIZE, "The padded length {width} is over the limit of {MOST_REPEATS}"),
            };
            let text = arguments.string(0, row).chunk_by(is_one_unit).take(width);
            let padding = filler.chunk_by(is_one_unit).cycle().take(width - text.clone().count());
            if on_left {
                out.extend(padding.chain(text).flatten())
            } else {
                out.extend(text.chain(padding).flatten())
            }
            check_text_size(out.len() as u64)
        })
    })
}

fn repeat(call: &Signature) -> Result<Kernel> {
    call.expect(0, |ty| *ty == DataType::String)?;
    call.expect(1, DataType::is_integer)?;
    Kernel::new(DataType::String, |arguments| {
        let times = counts(arguments, 1)?;
        if let Some(times) = times.iter().find(|&&times| times > MOST_REPEATS) {
            bail!(TOO_LARGE_STRING_SIZE, "Too many times to repeat ({times}), the maximum is {MOST_REPEATS}");
        }
        let size = |row| arguments.string(0, row).len() as u64 * at(&times, row).max(0) as u64;
        check_text_size((0..arguments.rows).map(size).sum())?;
        arguments.build_strings(|row, out| {
            out.extend_from_slice(&arguments.string(0, row).repeat(at(&times, row).max(0) as usize));
            Ok(())
        })
    })
}

enum Piece {
    Argument(usize),
    Text(String),
}

fn format_pieces(mut pattern: &str, arguments: usize) -> Result<Vec<Piece>> {
    let bad = |problem: &str| error!(BAD_ARGUMENTS, "The pattern of format has {problem}");
    let (mut pieces, mut unnumbered, mut has_numbers) = (Vec::new(), 0, false);
    while let Some(brace) = pattern.find(['{', '}']) {
        let (text, rest) = pattern.split_at(brace);
        if rest.starts_with("{{") || rest.starts_with("}}") {
            pieces.push(Piece::Text(pattern[..=brace].into()));
            pattern = &rest[2..];
            continue;
        }
        let (number, rest) =
            rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).ok_or_else(|| bad("an unpaired brace"))?;
        unnumbered += usize::from(number.is_empty());
        has_numbers |= !number.is_empty();
        let position = if number.is_empty() {
            Some(unnumbered)
        } else {
            number.parse::<u16>().ok().map(|index| usize::from(index) + 1)
        };
        let position = position
            .filter(|&position| position < arguments)
            .ok_or_else(|| bad("a place for which there is no argument"))?;
        pieces.extend([Piece::Text(text.into()), Piece::Argument(position)]);
        pattern = rest;
    }
    pieces.push(Piece::Text(pattern.into()));
    if has_numbers && unnumbered > 0 { Err(bad("both numbered and unnumbered places")) } else { Ok(pieces) }
}

fn join(call: &Signature, pieces: Vec<Piece>) -> Result<Kernel> {
    let types = call.types.clone();
    Kernel::new(DataType::String, move |arguments| {
        let strings = pieces.iter().map(|piece| match piece {
            Piece::Argument(position) => as_strings(&arguments.columns[*position], &types[*position]),
            Piece::Text(text) => Ok([text].iter().collect()),
        });
        Strings::side_by_side(&strings.collect::<Result<Vec<_>>>()?, arguments.rows).map(Column::Strings)
    })
}
