//! Taking pieces out of a string by a delimiter or by the groups of a regular expression, and swapping its bytes.

use data::{Column, DataType, Result, Strings, append, bail};

use super::regex::{Regex, Searcher};
use super::search::search_regex;
use super::splitting::string_arrays;
use super::strings::transform;
use super::{Arguments, Function, Kernel, Signature, at, function};
use crate::array_kernels::arrays_of;

pub(super) const FUNCTIONS: &[Function] = &[
    function("substringIndex", 3..=3, substring_index),
    function("regexpExtract", 2..=3, |call| {
        let regex = regex_of(call)?;
        let group = match call.constant(2) {
            None if call.types.len() == 2 => 1,
            index => index
                .and_then(|index| index.as_i128())
                .filter(|_| call.types[2].is_integer())
                .ok_or_else(|| call.not_modelled())?,
        };
        let Some(group) = usize::try_from(group).ok().filter(|&group| group < regex.groups()) else {
            bail!(INDEX_OF_POSITIONAL_ARGUMENT_IS_OUT_OF_RANGE, "The regular expression has no group {group}")
        };
        Kernel::new(DataType::String, move |arguments| {
            let mut searcher = searcher(&regex, arguments, true);
            arguments.build_strings(|row, out| {
                let text = arguments.string(0, row);
                append(out, &text[searcher.find(text, 0).map_or(0..0, |_| searcher.group(group))]);
                Ok(())
            })
        })
    }),
    function("extractGroups extractAllGroupsVertical", 2..=2, extract_groups),
    function("countMatches", 2..=2, |call| {
        let regex = regex_of(call)?;
        // ClickHouse searches what is left as a text of its own, at whose start these match again.
        let pattern = call.constant_text(1)?.replace("[^", "");
        if ["^", r"\A", r"\b", r"\B"].iter().any(|anchor| pattern.contains(anchor)) {
            return Err(data::not_modelled!("countMatches of an anchored expression"));
        }
        Kernel::new(DataType::UInt64, move |arguments| {
            let mut searcher = searcher(&regex, arguments, false);
            Ok(arguments.columns[0].strings().iter().map(|text| each_match(&mut searcher, text, &mut |_| {})).collect())
        })
    }),
    function("translate", 3..=3, |call| {
        let (from, to) = (call.constant_bytes(1)?, call.constant_bytes(2)?);
        if call.types[0] != DataType::String || to.len() > from.len() || !from.is_ascii() || !to.is_ascii() {
            return Err(call.not_modelled());
        }
        // A byte of `from` that has no partner is dropped.
        let mut table = Vec::from_iter((0..=255).map(Some));
        from.iter().enumerate().for_each(|(position, &byte)| table[usize::from(byte)] = to.get(position).copied());
        transform(call, move |text, out| {
            out.extend(text.iter().filter_map(|&byte| table[usize::from(byte)]));
            Ok(())
        })
    }),
    function("initcap", 1..=1, |call| {
        if call.types[0] != DataType::String {
            return Err(call.not_modelled());
        }
        transform(call, |text, out| {
            let in_word = [false].into_iter().chain(text.iter().map(u8::is_ascii_alphanumeric));
            out.extend(
                text.iter()
                    .zip(in_word)
                    .map(|(byte, in_word)| if in_word { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() }),
            );
            Ok(())
        })
    }),
];

fn regex_of(call: &Signature) -> Result<Regex> {
    let is_plain = call.types[..2] == [DataType::String, DataType::String] && call.constant(1).is_some();
    if is_plain { search_regex(&call.constant_bytes(1)?) } else { Err(call.not_modelled()) }
}

fn searcher<'a>(regex: &'a Regex, arguments: &Arguments, wants_groups: bool) -> Searcher<'a> {
    regex.searcher(&arguments.columns[0].strings().flat(), wants_groups)
}

/// Visits each match that is not empty, and counts them.
fn each_match(searcher: &mut Searcher, text: &[u8], visit: &mut dyn FnMut(&Searcher)) -> u64 {
    let (mut start, mut count) = (0, 0);
    while start < text.len()
        && let Some(found) = searcher.find(text, start)
    {
        if !found.is_empty() {
            visit(searcher);
            count += 1;
        }
        start = found.end + usize::from(found.is_empty());
    }
    count
}

/// What comes before so many delimiters, or with a negative count after so many from the end.
fn substring_index(call: &Signature) -> Result<Kernel> {
    let delimiter = call.constant_bytes(1)?;

    if call.types[0] != DataType::String || delimiter.len() != 1 || !call.types[2].is_integer() {
        return Err(call.not_modelled());
    }
    let delimiter = delimiter[0];
    Kernel::new(DataType::String, move |arguments| {
        let counts = arguments.numbers::<i64>(2)?;
        arguments.build_strings(|row, out| {
            let (text, count) = (arguments.string(0, row), at(&counts, row));
            let mut places = (0..text.len()).filter(|&place| text[place] == delimiter);
            let skipped = (count.unsigned_abs().min(u32::MAX.into()) as usize).saturating_sub(1);
            append(
                out,
                match count {
                    0 => b"",
                    1.. => &text[..places.nth(skipped).unwrap_or(text.len())],
                    _ => &text[places.nth_back(skipped).map_or(0, |place| place + 1)..],
                },
            );
            Ok(())
        })
    })
}

/// The groups of the first match, or an array of them for each match.
fn extract_groups(call: &Signature) -> Result<Kernel> {
    let regex = regex_of(call)?;
    let (width, is_first_only) = (regex.groups() as u32 - 1, call.name == "extractGroups");
    if width == 0 || !is_first_only && regex.rows(&Strings::from_iter([""]).flat()) == [1] {
        return Err(call.not_modelled());
    }
    let groups = DataType::array(DataType::String);
    Kernel::new(if is_first_only { groups } else { DataType::array(groups) }, move |arguments| {
        let mut searcher = searcher(&regex, arguments, true);
        let flat = string_arrays(arguments, 0, |text, push| {
            let mut push_groups =
                |searcher: &Searcher| (1..regex.groups()).for_each(|group| push(&text[searcher.group(group)]));
            if !is_first_only {
                each_match(&mut searcher, text, &mut push_groups);
            } else if searcher.find(text, 0).is_some() {
                push_groups(&searcher);
            }
        });
        if is_first_only {
            return Ok(flat);
        }
        let data::Arrays { offsets, items } = flat.arrays();
        let matches = arrays_of(Vec::from_iter((0..=items.len() as u32).step_by(width as usize)), Column::clone(items));
        Ok(arrays_of(Vec::from_iter(offsets.iter().map(|offset| offset / width)), matches))
    })
}
