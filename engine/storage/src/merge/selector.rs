//! ClickHouse's SimpleMergeSelector. It only chooses; it knows nothing of rows.

use std::ops::Range;

use sql::Settings;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub bytes: u64,
    pub written_at: u64,
}

/// Each run is of neighbouring parts that may merge. Gives the chosen run's index, and the parts within it.
pub fn select(runs: &[Vec<Candidate>], now: u64, settings: &Settings) -> Option<(usize, Range<usize>)> {
    todo!()
}

/// The first moment from `now` on at which [`select`] chooses anything, if it ever does.
pub fn next_selection(runs: &[Vec<Candidate>], now: u64, settings: &Settings) -> Option<u64> {
    todo!()
}

/// The test that a merge of exactly these parts must pass, for explanations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assessment {
    /// Their padded total over their padded largest.
    pub ratio: f64,
    /// What the ratio must reach now.
    pub required: f64,
}

pub fn assess(parts: &[Candidate], parts_in_run: usize, now: u64, settings: &Settings) -> Assessment {
    todo!()
}
