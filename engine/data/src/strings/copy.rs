//! Copying short pieces of text. Wasm calls out to copy any length that is not a constant, which costs more than the
//! copy, so these use a few moves of fixed width.

use super::{Strings, Texts};
use crate::{Result, check_text_size};

/// As `extend_from_slice`.
#[inline(never)]
pub fn append(bytes: &mut Vec<u8>, piece: &[u8]) {
    #[inline(always)]
    fn in_two_moves<const WIDTH: usize>(bytes: &mut Vec<u8>, piece: &[u8]) {
        let (start, rest) = (bytes.len(), piece.len() - WIDTH);
        bytes.extend_from_slice(&piece[..WIDTH]);
        bytes.truncate(start + rest);
        bytes.extend_from_slice(&piece[rest..][..WIDTH]);
    }
    match piece.len() {
        0..4 => piece.iter().for_each(|&byte| bytes.push(byte)),
        4..8 => in_two_moves::<4>(bytes, piece),
        8..16 => in_two_moves::<8>(bytes, piece),
        16..32 => in_two_moves::<16>(bytes, piece),
        32..64 => in_two_moves::<32>(bytes, piece),
        _ => bytes.extend_from_slice(piece),
    }
}

/// The room that [`copy_start`] may write past its piece.
const SLACK: usize = 64;

#[inline(always)]
fn copy_start(target: &mut [u8], source: &[u8], length: usize) {
    match length {
        ..=16 if source.len() >= 16 => target[..16].copy_from_slice(&source[..16]),
        ..=32 if source.len() >= 32 => target[..32].copy_from_slice(&source[..32]),
        ..=64 if source.len() >= 64 => target[..64].copy_from_slice(&source[..64]),
        _ => target[..length].copy_from_slice(&source[..length]),
    }
}

/// Copies pieces of text end to end. `ends` are where each will end, after a leading 0, and `piece` gives the bytes
/// from the start of one onwards.
pub(super) fn join_pieces<'a>(ends: &[u32], mut piece: impl FnMut(usize) -> &'a [u8]) -> Vec<u8> {
    let total = ends[ends.len() - 1] as usize;
    let mut joined = vec![0; total + SLACK];
    for (position, ends) in ends.windows(2).enumerate() {
        copy_start(&mut joined[ends[0] as usize..], piece(position), (ends[1] - ends[0]) as usize);
    }
    joined.truncate(total);
    joined
}

impl Strings {
    /// Each row of the columns, side by side. A column of one row stands for all.
    #[inline(never)]
    pub fn side_by_side(columns: &[Strings], rows: usize) -> Result<Strings> {
        // Each column with the mask that gives its row: 0 for a constant.
        let (mut sources, mut total) = (Vec::<(Texts, usize)>::new(), 0);
        for strings in columns {
            let is_constant = strings.len() == 1;
            total += strings.text_bytes(0..strings.len()) * if is_constant { rows as u64 } else { 1 };
            check_text_size(total)?;
            // A second row gives a constant the slack that a wide move needs.
            let padded = || [strings.get(0), &[0; SLACK]].iter().collect();
            sources.push(if is_constant { (padded(), 0) } else { (strings.flat(), usize::MAX) });
        }
        let sources = Vec::from_iter(sources.iter().map(|(own, mask)| (&*own.offsets, &own.bytes[..], *mask)));
        let (mut joined, mut ends, mut end) = (vec![0; total as usize + SLACK], vec![0; rows + 1], 0);
        for (row, row_end) in ends[1..].iter_mut().enumerate() {
            for &(offsets, bytes, mask) in &sources {
                let (start, stop) = (offsets[row & mask] as usize, offsets[(row & mask) + 1] as usize);
                copy_start(&mut joined[end..], &bytes[start..], stop - start);
                end += stop - start;
            }
            *row_end = end as u32;
        }
        joined.truncate(end);
        Ok(Texts { offsets: ends.into(), bytes: joined.into() }.into())
    }
}
