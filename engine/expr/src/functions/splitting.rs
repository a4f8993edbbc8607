//! Splitting strings into arrays.

use std::ops::Range;

use data::{Arrays, Column, DataType, Result, StringsBuilder, bail};
use memchr::memmem::Finder;

use super::search::search_regex;
use super::strings::characters;
use super::{Arguments, Function, Kernel, Signature, function};

pub(super) const FUNCTIONS: &[Function] = &[
    function("splitByChar splitByString", 2..=3, |call| {
        let separator = Finder::new(&call.constant_bytes(0)?).into_owned();
        let (length, most) = (separator.needle().len(), most_items(call, 1)?);
        if call.name == "splitByChar" && length != 1 {
            bail!(BAD_ARGUMENTS, "The separator of splitByChar must be exactly one byte");
        }
        Kernel::new(DataType::array(DataType::String), move |arguments| {
            Ok(match separator.needle() {
                &[byte] if most == usize::MAX => Column::Arrays(arguments.columns[1].strings().flat().split(byte)),
                _ => split_at(arguments, length == 0, most, |text| {
                    separator.find(text).map(|start| start..start + length)
                }),
            })
        })
    }),
    function("splitByRegexp", 2..=3, |call| {
        let pattern = call.constant_bytes(0)?;
        let (regex, most) = (search_regex(&pattern)?, most_items(call, 1)?);
        Kernel::new(DataType::array(DataType::String), move |arguments| {
            let mut searcher = regex.searcher(&arguments.columns[1].strings().flat(), false);
            Ok(split_at(arguments, pattern.is_empty(), most, |text| {
                searcher.find(text, 0).filter(|found| !found.is_empty())
            }))
        })
    }),
    function("splitByWhitespace", 1..=2, |call| words(call, |byte| !is_space(byte))),
    function("splitByNonAlpha", 1..=2, |call| words(call, |byte| !is_space(byte) && !byte.is_ascii_punctuation())),
    function("alphaTokens", 1..=2, |call| words(call, |byte| byte.is_ascii_alphabetic())),
    function("tokens", 1..=3, |call| {
        if call.types.len() == 1 { words(call, is_token_byte) } else { Err(call.not_modelled()) }
    }),
    function("ngrams", 2..=2, |call| {
        call.expect(0, DataType::is_string)?;
        let length = usize::try_from(call.constant_integer(1)?)
            .ok()
            .filter(|&length| length > 0)
            .ok_or_else(|| call.not_modelled())?;
        Kernel::new(DataType::array(DataType::String), move |arguments| {
            Ok(string_arrays(arguments, 0, |text, push| {
                characters(text).collect::<Vec<_>>().windows(length).for_each(|gram| push(&gram.concat()))
            }))
        })
    }),
];

/// A token, for `hasToken` and `tokenbf_v1`, is a run of these: ASCII letters and digits, and all other scripts.
pub fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// An array for each row of an argument, of the strings that `split` pushes.
pub(super) fn string_arrays(
    arguments: &Arguments,
    position: usize,
    mut split: impl FnMut(&[u8], &mut dyn FnMut(&[u8])),
) -> Column {
    let (mut items, mut offsets, mut count) = (StringsBuilder::with_rows(0), vec![0], 0);
    for text in arguments.columns[position].strings().iter() {
        split(text, &mut |item| {
            items.push(item);
            count += 1;
        });
        offsets.push(count);
    }
    Column::Arrays(Arrays { offsets: offsets.into(), items: items.finish().into() })
}

/// Checks the text at `position`, and reads the limit on items that may follow it.
fn most_items(call: &Signature, position: usize) -> Result<usize> {
    call.expect(position, if call.name == "tokens" { DataType::is_string } else { |ty| *ty == DataType::String })?;
    let limit = if call.types.len() > position + 1 { call.constant_integer(position + 1)? } else { 0 };
    Ok(usize::try_from(limit).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX))
}

fn words(call: &Signature, is_in_word: fn(u8) -> bool) -> Result<Kernel> {
    let most = most_items(call, 0)?;
    Kernel::new(DataType::array(DataType::String), move |arguments| {
        Ok(string_arrays(arguments, 0, |text, push| {
            text.split(|&byte| !is_in_word(byte)).filter(|word| !word.is_empty()).take(most).for_each(push);
        }))
    })
}

/// `find` gives the first separator.
fn split_at(
    arguments: &Arguments,
    into_bytes: bool,
    most: usize,
    mut find: impl FnMut(&[u8]) -> Option<Range<usize>>,
) -> Column {
    string_arrays(arguments, 1, |mut text, push| {
        if into_bytes {
            return text.chunks(1).take(most).for_each(push);
        }
        for _ in 0..most {
            let Some(separator) = find(text) else { return push(text) };
            push(&text[..separator.start]);
            text = &text[separator.end..];
        }
    })
}
