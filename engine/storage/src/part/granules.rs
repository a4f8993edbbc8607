//! Cutting rows into granules. ClickHouse decides block by block as it writes, so the blocks' sizes matter.

use std::ops::Range;

use data::Buffer;
use sql::Settings;

use super::Format;

/// Where each granule starts, and then where the last one ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Granules(pub Buffer<u32>);

impl Granules {
    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    pub fn rows(&self, granules: Range<usize>) -> Range<usize> {
        self.0[granules.start] as usize..self.0[granules.end] as usize
    }

    pub fn of_row(&self, row: usize) -> usize {
        self.0.partition_point(|&start| start as usize <= row) - 1
    }
}

/// The granules of a part that is written in these blocks, each given by its rows and its bytes in memory.
pub(crate) fn cut(blocks: &[(usize, u64)], format: Format, settings: &Settings) -> Granules {
    let most_rows = settings.number("index_granularity").min(u32::MAX.into());
    let most_bytes = settings.number("index_granularity_bytes");
    // The last granule may end beyond the rows written so far: the next block goes on filling it.
    let mut bounds: Vec<u64> = vec![0];
    let mut written = 0;
    for (rows, block_bytes) in blocks.iter().map(|&(rows, bytes)| (rows as u64, bytes)).filter(|&(rows, _)| rows > 0) {
        let fitting = match block_bytes.checked_div(most_bytes) {
            None => most_rows,
            Some(0) => most_bytes / (block_bytes / rows).max(1),
            Some(granules) => rows / granules,
        };
        let size = fitting.clamp(1, most_rows);
        let last = bounds.len() - 1;
        if format == Format::Wide && bounds[last] > written + size {
            // Fatter rows cut the open granule short.
            bounds[last] = written.max(bounds[last - 1] + size);
        }
        let mut end = bounds[last];
        let may_fold = format == Format::Compact && (rows >= size || end > written);
        written += rows;
        while end < written {
            let left = written - end;
            if may_fold && left * 2 < size {
                bounds.pop();
            }
            end += if may_fold { left.min(size) } else { size };
            bounds.push(end);
        }
    }
    Granules(bounds.into_iter().map(|bound| bound.min(written) as u32).collect())
}
