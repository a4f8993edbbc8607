//! Searching in strings and replacing what is found.

use std::ops::Range;

use data::{
    Code, Column, DataType, Result, Strings, StringsBuilder, Texts, Value, append, bail, check_text_size, error,
};
use memchr::memmem::Finder;

use super::patterns::{Matcher, begins, rows_containing};
use super::regex::Regex;
use super::splitting::{is_token_byte, string_arrays};
use super::strings::{as_strings, characters, counts};
use super::{Arguments, Function, Kernel, Signature, at, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("like notLike", 2..=2, |call| matches(call, |pattern| Matcher::like(pattern, false))),
    function("ilike notILike", 2..=2, |call| matches(call, |pattern| Matcher::like(pattern, true))),
    function("match", 2..=2, |call| matches(call, |pattern| search_regex(pattern).map(Matcher::Regex))),
    function("startsWith endsWith", 2..=2, has_affix),
    function("position positionUTF8 positionCaseInsensitive positionCaseInsensitiveUTF8", 2..=3, position),
    function("locate", 2..=3, |call| {
        call.composed(|all| {
            call.call("position", &[&all[1], &all[0]].into_iter().chain(all.get(2)).collect::<Vec<_>>())
        })
    }),
    function("countSubstrings countSubstringsCaseInsensitive", 2..=3, |call| {
        locate(call, |text, needle, start| match text.get(start..) {
            Some(text) if !needle.needle().is_empty() => needle.find_iter(text).count(),
            _ => 0,
        })
    }),
    function("multiSearchAny multiSearchAnyUTF8 multiSearchAnyCaseInsensitive", 2..=2, |call| {
        matches_any(call, |needle| {
            let middle = Some(Finder::new(needle).into_owned()).filter(|_| !needle.is_empty());
            Ok(Matcher::Pieces { prefix: Vec::new(), middle: middle.into_iter().collect(), suffix: Vec::new() })
        })
    }),
    function("multiMatchAny", 2..=2, |call| matches_any(call, |pattern| search_regex(pattern).map(Matcher::Regex))),
    function("hasToken hasTokenOrNull hasTokenCaseInsensitive hasTokenCaseInsensitiveOrNull", 2..=2, has_token),
    function("extract", 2..=2, |call| {
        call.refuse_fixed_string(0, Code::ILLEGAL_TYPE_OF_ARGUMENT)?;
        call.required_constant(1)?;
        with_pattern(call, DataType::String, search_regex, |regex, arguments| {
            let texts = arguments.columns[0].strings().flat();
            let mut searcher = regex.searcher(&texts, true);
            let (mut extracts, group) = (StringsBuilder::with_rows(texts.count()), usize::from(regex.groups() > 1));
            for (text, &offset) in texts.iter().zip(texts.offsets.iter()) {
                let Range { start, end } = searcher.find(text, 0).map_or(0..0, |_| searcher.group(group));
                extracts.append_from(&texts.bytes, offset as usize + start..offset as usize + end);
                extracts.end_row();
            }
            Ok(extracts.finish())
        })
    }),
    function("extractAll", 2..=2, |call| {
        call.refuse_fixed_string(0, Code::ILLEGAL_TYPE_OF_ARGUMENT)?;
        call.required_constant(1)?;
        with_pattern(call, DataType::array(DataType::String), search_regex, |regex, arguments| {
            let (mut searcher, group) =
                (regex.searcher(&arguments.columns[0].strings().flat(), true), usize::from(regex.groups() > 1));
            Ok(string_arrays(arguments, 0, |mut text, push| {
                while let Some(found) = searcher.find(text, 0).filter(|found| !found.is_empty()) {
                    push(&text[searcher.group(group)]);
                    text = &text[found.end..];
                }
            }))
        })
    }),
    function("replaceOne replaceAll", 3..=3, |call| {
        let most = if call.name == "replaceOne" { 1 } else { usize::MAX };
        with_pattern(
            call,
            DataType::String,
            |needle| Ok(Finder::new(needle).into_owned()),
            move |needle, arguments| {
                let length = needle.needle().len();
                arguments.build_strings(|row, out| {
                    let text = arguments.string(0, row);
                    let mut copied = 0;
                    for start in needle.find_iter(text).take(if length == 0 { 0 } else { most }) {
                        append(out, &text[copied..start]);
                        append(out, arguments.string(2, row));
                        check_text_size(out.len() as u64)?;
                        copied = start + length;
                    }
                    append(out, &text[copied..]);
                    Ok(())
                })
            },
        )
    }),
    function("replaceRegexpOne replaceRegexpAll", 3..=3, |call| {
        let only_first = call.name == "replaceRegexpOne";
        // A column is searched for a plain word as by `replaceAll`, which leaves the replacement's backslashes alone.
        if let [None, Some(Value::String(word)), Some(Value::String(replacement))] =
            [0, 1, 2].map(|at| call.constant(at))
            && !word.iter().any(|byte| br"\.^$*+?()[]{}|".contains(byte))
        {
            parse_replacement(&replacement, 1, &mut Vec::new())?;
            return call.composed(|all| call.call(&call.name.replace("Regexp", ""), &all.iter().collect::<Vec<_>>()));
        }
        with_pattern(call, DataType::String, replacing_regex, move |regex, arguments| {
            replace_matches(regex, arguments, only_first)
        })
    }),
];

/// Except when replacing, ClickHouse lets `.` match a line break.
pub(super) fn search_regex(pattern: &[u8]) -> Result<Regex> {
    Regex::new(pattern, "(?s)")
}

fn replacing_regex(pattern: &[u8]) -> Result<Regex> {
    Regex::new(pattern, "")
        .map_err(|error| if error.is_not_modelled() { error } else { error!(BAD_ARGUMENTS, "{}", error.message) })
}

/// A function whose second argument is compiled: once if it is constant, otherwise for each row.
fn with_pattern<P: Send + Sync + 'static>(
    call: &Signature,
    ty: DataType,
    compile: fn(&[u8]) -> Result<P>,
    run: impl Fn(&P, &Arguments) -> Result<Column> + Send + Sync + 'static,
) -> Result<Kernel> {
    call.expect(0, |ty| ty.is_string() || ty.enum_type().is_some())?;
    (1..3).try_for_each(|position| call.expect(position, DataType::is_string))?;
    if call.name.starts_with("replace") && call.constant(0).is_some() {
        call.refuse_fixed_string(0, Code::ILLEGAL_COLUMN)?;
    }
    if call.types[0].enum_type().is_some() {
        return call.composed(|all| {
            let name = call.call("toString", &[&all[0]])?;
            call.call(call.name, &[&name].into_iter().chain(&all[1..]).collect::<Vec<_>>())
        });
    }
    if let Some(Value::String(pattern)) = call.constant(1) {
        let pattern = compile(&pattern)?;
        return Kernel::new(ty, move |arguments| run(&pattern, arguments));
    }
    Kernel::new(ty, move |arguments| arguments.by_value_of(1, &|rows| run(&compile(rows.string(1, 0))?, rows)))
}

fn matches(call: &Signature, compile: fn(&[u8]) -> Result<Matcher>) -> Result<Kernel> {
    if call.constant(0).is_some() && call.constant(1).is_none() && call.types.iter().all(DataType::is_string) {
        bail!(ILLEGAL_COLUMN, "{} cannot test a constant against a pattern that varies", call.name);
    }
    let is_negated = call.name.starts_with("not");
    with_pattern(call, DataType::UInt8, compile, move |matcher, arguments| {
        let found = matcher.rows(&arguments.columns[0].strings().flat());
        Ok(if is_negated { Column::U8(data::mask::negated(&found)) } else { found.into() })
    })
}

fn matches_any(call: &Signature, compile: impl Fn(&[u8]) -> Result<Matcher>) -> Result<Kernel> {
    call.expect(0, |ty| *ty == DataType::String)?;
    call.expect(1, |ty| *ty == DataType::array(DataType::String))?;
    let Some(patterns) = call.constant(1) else { return Err(call.not_modelled()) };
    let patterns = Column::from_values(&call.types[1], &[patterns]);
    let (fold, searches) = (case_folding(call), call.name.starts_with("multiSearch"));
    let matchers = fold(patterns.arrays().items.strings()).iter().map(compile).collect::<Result<Vec<_>>>()?;
    Kernel::new(DataType::UInt8, move |arguments| {
        let strings = fold(arguments.columns[0].strings());
        let mut any = vec![0; arguments.columns[0].len()];
        for matcher in &matchers {
            any.iter_mut().zip(matcher.rows(&strings)).for_each(|(any, found)| *any |= found);
        }
        // Not even the empty needle is found in an empty text.
        any.iter_mut().zip(strings.iter()).for_each(|(any, text)| *any &= u8::from(!searches || !text.is_empty()));
        Ok(any.into())
    })
}

/// What the function's name asks to be done to both the texts and the needle.
fn case_folding(call: &Signature) -> fn(&Strings) -> Texts {
    if call.name.contains("CaseInsensitive") { |strings| strings.flat().in_case(false) } else { Strings::flat }
}

fn has_affix(call: &Signature) -> Result<Kernel> {
    if call.types.iter().all(|ty| ty.item().is_some()) {
        return Err(call.not_modelled());
    }
    call.expect_all(DataType::is_string)?;
    let at_end = call.name == "endsWith";
    let has = move |text: &[u8], affix: &[u8]| {
        u8::from(begins(&text[if at_end { text.len().saturating_sub(affix.len()) } else { 0 }..], affix))
    };
    Kernel::new(DataType::UInt8, move |arguments| {
        let (texts, affixes) = (arguments.full(0)?, arguments.columns[1].strings());
        Ok(match affixes.get(0) {
            affix if arguments.columns[1].len() == 1 => texts.strings().iter().map(|text| has(text, affix)).collect(),
            _ => texts.strings().iter().zip(affixes.iter()).map(|(text, affix)| has(text, affix)).collect(),
        })
    })
}

fn position(call: &Signature) -> Result<Kernel> {
    match call.name {
        "positionCaseInsensitiveUTF8" => call.composed(|all| {
            let (text, needle) = (call.call("lowerUTF8", &[&all[0]])?, call.call("lowerUTF8", &[&all[1]])?);
            call.call("positionUTF8", &[&text, &needle].into_iter().chain(all.get(2)).collect::<Vec<_>>())
        }),
        "positionUTF8" => locate(call, |text, needle, start| {
            let skipped = characters(text).chain([&[0][..]]).take(start).flatten().count();
            let found = text.get(skipped..).and_then(|rest| needle.find(rest));
            found.map_or(0, |distance| characters(&text[..skipped + distance]).count() + 1)
        }),
        _ => locate(call, |text, needle, start| {
            text.get(start..).and_then(|rest| needle.find(rest)).map_or(0, |distance| start + distance + 1)
        }),
    }
}

/// A function of a text, a needle and where to start, which `count` gets counted from 0.
fn locate(call: &Signature, count: fn(&[u8], &Finder, usize) -> usize) -> Result<Kernel> {
    call.expect(0, |ty| ty.is_string() || ty.enum_type().is_some())?;
    call.expect(1, |ty| *ty == DataType::String)?;
    if call.constant(0).is_none() {
        call.refuse_fixed_string(0, Code::ILLEGAL_COLUMN)?;
    }
    call.expect(2, |ty| matches!(ty.integer(), Some((false, _))))?;
    let (ty, fold) = (call.types[0].clone(), case_folding(call));
    let run = move |arguments: &Arguments| {
        let texts = fold(&as_strings(&arguments.full(0)?, &ty)?);
        let needle = fold(arguments.columns[1].strings());
        let needle = Finder::new(needle.get(0));
        let starts = if arguments.columns.len() > 2 { counts(arguments, 2)? } else { vec![1] };
        let candidates = if needle.needle().is_empty() {
            vec![1; arguments.rows]
        } else {
            rows_containing(&texts, &needle, |_| true)
        };
        let start = |row| (at(&starts, row) - 1).clamp(0, i32::MAX.into()) as usize;
        Ok((0..arguments.rows)
            .map(|row| if candidates[row] == 0 { 0 } else { count(texts.get(row), &needle, start(row)) as u64 })
            .collect())
    };
    Kernel::new(DataType::UInt64, move |arguments| arguments.by_value_of(1, &run))
}

fn has_token(call: &Signature) -> Result<Kernel> {
    call.expect(0, DataType::is_string)?;
    call.refuse_fixed_string(0, Code::ILLEGAL_COLUMN)?;
    let fold = case_folding(call);
    let token = fold(&Strings::from_iter([call.constant_bytes(1)?])).get(0).to_vec();
    let ty = if call.name.ends_with("OrNull") { DataType::UInt8.nullable() } else { DataType::UInt8 };
    if token.is_empty() || !token.iter().all(|&byte| is_token_byte(byte)) {
        if ty.is_nullable() {
            return Ok(Kernel::default_of(ty));
        }
        bail!(BAD_ARGUMENTS, "The needle of {} must be one token, without spaces or separators", call.name);
    }
    let needle = Finder::new(&token).into_owned();
    Kernel::new(ty.clone(), move |arguments| {
        let is_token_at = |text: &[u8], start: usize| {
            [start.wrapping_sub(1), start + token.len()]
                .iter()
                .all(|&beside| !text.get(beside).copied().is_some_and(is_token_byte))
        };
        let strings = fold(arguments.columns[0].strings());
        let found =
            rows_containing(&strings, &needle, |text| needle.find_iter(text).any(|start| is_token_at(text, start)));
        data::cast::cast(&found.into(), &DataType::UInt8, &ty, data::cast::Mode::Plain)
    })
}

enum Piece {
    Byte(u8),
    Group(usize),
}

/// `\1` names a group; a backslash before anything else is dropped.
fn parse_replacement(replacement: &[u8], groups: usize, pieces: &mut Vec<Piece>) -> Result<()> {
    pieces.clear();
    let mut bytes = replacement.iter().copied();
    while let Some(byte) = bytes.next() {
        pieces.push(match if byte == b'\\' { bytes.next() } else { None } {
            Some(digit @ b'0'..=b'9') => match usize::from(digit - b'0') {
                group if group < groups => Piece::Group(group),
                group => bail!(BAD_ARGUMENTS, "The regular expression has no group {group}"),
            },
            escaped => Piece::Byte(escaped.unwrap_or(byte)),
        });
    }
    Ok(())
}

fn replace_matches(regex: &Regex, arguments: &Arguments, only_first: bool) -> Result<Column> {
    let replacement_varies = arguments.columns[2].len() > 1;
    let wants_groups = replacement_varies || arguments.string(2, 0).contains(&b'\\');
    let (mut searcher, mut pieces) = (regex.searcher(&arguments.columns[0].strings().flat(), wants_groups), Vec::new());
    let has_pattern = !arguments.string(1, 0).is_empty();
    arguments.build_strings(|row, out| {
        let (text, replacement) = (arguments.string(0, row), arguments.string(2, row));
        if row == 0 || replacement_varies {
            parse_replacement(replacement, regex.groups(), &mut pieces)?;
        }
        let (mut copied, mut start) = (0, 0);
        while start <= text.len() && has_pattern {
            let Some(found) = searcher.find(text, start) else { break };
            append(out, &text[copied..found.start]);
            for piece in &pieces {
                match *piece {
                    Piece::Byte(byte) => out.push(byte),
                    Piece::Group(group) => append(out, &text[searcher.group(group)]),
                }
            }
            check_text_size(out.len() as u64)?;
            copied = found.end;
            start = if only_first { usize::MAX } else { copied + usize::from(found.is_empty()) };
        }
        append(out, &text[copied..]);
        Ok(())
    })
}
