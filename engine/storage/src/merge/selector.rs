//! ClickHouse's SimpleMergeSelector. It only chooses; it knows nothing of rows.

use std::ops::Range;

use sql::Settings;

const MIB: f64 = 1024.0 * 1024.0;
/// Added to each part's size, so that small parts count as equals.
const PADDING: f64 = 5.0 * MIB;
const LOWEST_BASE: f64 = 2.0;
/// No part is too young for the lowest base after this many seconds.
const OLDEST_AGE: u64 = 30 * 86_400;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub bytes: u64,
    pub written_at: u64,
}

/// The test that a merge of exactly these parts must pass, for explanations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assessment {
    /// Their padded total over their padded largest.
    pub ratio: f64,
    /// What the ratio must reach now.
    pub required: f64,
}

/// A run by its position, and some parts within it.
type Choice = (usize, Range<usize>);

#[derive(Clone, Copy, Default)]
struct Totals {
    parts: usize,
    bytes: u64,
    largest: u64,
    newest: u64,
}

impl Totals {
    fn with(self, part: &Candidate) -> Totals {
        Totals {
            parts: self.parts + 1,
            bytes: self.bytes.saturating_add(part.bytes),
            largest: self.largest.max(part.bytes),
            newest: self.newest.max(part.written_at),
        }
    }

    fn ratio(self) -> f64 {
        (self.bytes as f64 + self.parts as f64 * PADDING) / (self.largest as f64 + PADDING)
    }
}

pub struct Selector {
    base: f64,
    window: usize,
    min_parts: usize,
    max_parts: usize,
    max_bytes: u64,
    /// 0 for never.
    force_age: u64,
    forces_whole_partitions: bool,
    trims_small_parts: bool,
}

/// 0 up to `low`, 1 from `high`, and linear between.
fn unit(value: f64, low: f64, high: f64) -> f64 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}

fn interpolate(from: f64, to: f64, share: f64) -> f64 {
    from + (to - from) * share
}

impl Selector {
    pub fn new(settings: &Settings) -> Self {
        let count = |name| usize::try_from(settings.number(name)).unwrap_or(usize::MAX);
        Self {
            base: settings.text("merge_selector_base").parse().unwrap_or(5.0),
            window: count("merge_selector_window_size"),
            min_parts: count("min_parts_to_merge_at_once"),
            max_parts: Some(count("max_parts_to_merge_at_once")).filter(|&most| most > 0).unwrap_or(usize::MAX),
            max_bytes: settings.number("max_bytes_to_merge_at_max_space_in_pool"),
            force_age: settings.number("min_age_to_force_merge_seconds"),
            forces_whole_partitions: settings.flag("min_age_to_force_merge_on_partition_only"),
            trims_small_parts: settings.flag("merge_selector_enable_heuristic_to_remove_small_parts_at_right"),
        }
    }

    /// The first moment from `now` to `until` at which [`select`](Self::select) chooses anything, and its choice.
    pub fn next_selection(&self, runs: &[Vec<Candidate>], now: u64, until: u64) -> Option<(u64, Choice)> {
        if let Some(choice) = self.select(runs, now) {
            return Some((now, choice));
        }
        let newest = runs.iter().flatten().map(|part| part.written_at).max()?;
        let (mut early, mut late) = (now, until.min(newest.max(now).saturating_add(OLDEST_AGE.max(self.force_age))));
        let mut choice = self.select(runs, late)?;
        // Age only ever lowers the bar.
        while late - early > 1 {
            let middle = early + (late - early) / 2;
            match self.select(runs, middle) {
                Some(earlier) => (late, choice) = (middle, earlier),
                None => early = middle,
            }
        }
        Some((late, choice))
    }

    /// For a merge of a whole run.
    pub fn assess(&self, run: &[Candidate], now: u64) -> Assessment {
        let totals = run.iter().fold(Totals::default(), Totals::with);
        Assessment { ratio: totals.ratio(), required: self.required(totals, run.len(), now) }
    }

    fn is_overdue(&self, newest: u64, now: u64) -> bool {
        self.force_age > 0 && now.saturating_sub(newest) >= self.force_age
    }

    fn required(&self, totals: Totals, parts_in_run: usize, now: u64) -> f64 {
        if self.is_overdue(totals.newest, now) && !self.forces_whole_partitions {
            return 0.0;
        }
        let size = unit((1.0 + totals.bytes as f64).ln(), (1.0 + MIB).ln(), (1.0 + 102_400.0 * MIB).ln());
        let age = unit(now.saturating_sub(totals.newest) as f64, 10.0, interpolate(3600.0, OLDEST_AGE as f64, size));
        interpolate(self.base, LOWEST_BASE, (age + unit(parts_in_run as f64, 10.0, 50.0)).min(1.0))
    }

    fn allows(&self, totals: Totals, parts_in_run: usize, now: u64) -> bool {
        let ratio = totals.ratio();
        (self.is_overdue(totals.newest, now) && !self.forces_whole_partitions)
            || (totals.parts >= self.min_parts
                && (ratio >= self.base.max(LOWEST_BASE) || ratio >= self.required(totals, parts_in_run, now)))
    }

    /// Each run is of neighbouring parts that may merge.
    pub fn select(&self, runs: &[Vec<Candidate>], now: u64) -> Option<Choice> {
        if self.max_bytes == 0 {
            return None;
        }
        let mut best = None;
        let mut best_score = f64::INFINITY;
        for (index, run) in runs.iter().enumerate() {
            for start in run.len().saturating_sub(self.window)..run.len() {
                let mut totals = Totals::default().with(&run[start]);
                for part in run[start + 1..].iter().take(self.max_parts - 1) {
                    totals = totals.with(part);
                    if totals.bytes > self.max_bytes {
                        break;
                    }
                    if self.allows(totals, run.len(), now) {
                        let (parts, score) = self.score(run, start, totals);
                        if score <= best_score {
                            (best, best_score) = (Some((index, parts)), score);
                        }
                    }
                }
            }
        }
        best.or_else(|| self.overdue_partition(runs, now))
    }

    /// The cost of each part saved; lower is better.
    fn score(&self, run: &[Candidate], start: usize, totals: Totals) -> (Range<usize>, f64) {
        let (mut end, mut bytes) = (start + totals.parts, totals.bytes as f64);
        while self.trims_small_parts && end >= start + 3 && (run[end - 1].bytes as f64) < 0.01 * totals.bytes as f64 {
            end -= 1;
            bytes -= run[end].bytes as f64;
        }
        let count = (end - start) as f64;
        let mut score = (bytes + PADDING * count) / (count - 1.9);
        // A result about as large as its left neighbour is preferred, since the two can merge next.
        let left = start.checked_sub(1).map_or(0.0, |left| run[left].bytes as f64);
        if left > 0.9 * bytes {
            score *= interpolate(0.75, 1.0, unit((bytes / left).log2().abs(), 0.0, 0.5));
        }
        (start..end, score)
    }

    /// Under `min_age_to_force_merge_on_partition_only`, all of the run that has been quiet for longest.
    fn overdue_partition(&self, runs: &[Vec<Candidate>], now: u64) -> Option<Choice> {
        let newest = |run: &[Candidate]| run.iter().fold(Totals::default(), Totals::with).newest;
        let runs = runs.iter().enumerate().filter(|(_, run)| self.forces_whole_partitions && run.len() > 1);
        let (index, run) = runs.min_by_key(|(_, run)| newest(run))?;
        self.is_overdue(newest(run), now).then_some((index, 0..run.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tiny_parts(count: u64) -> [Vec<Candidate>; 1] {
        [(0..count).map(|part| Candidate { bytes: 400 + part, written_at: 0 }).collect()]
    }

    /// The times were recorded on ClickHouse 25.8.2.1 with back-dated parts.
    #[test]
    fn fewer_parts_wait_longer_and_two_never_merge() {
        let wait = |count| {
            Selector::new(&Settings::merge_tree()).next_selection(&tiny_parts(count), 0, u64::MAX).map(|(due, _)| due)
        };
        assert_eq!(wait(6), Some(0));
        assert!(wait(5).is_some_and(|seconds| seconds <= 75));
        assert!(wait(4).is_some_and(|seconds| (5 * 60..25 * 60).contains(&seconds)));
        assert!(wait(3).is_some_and(|seconds| (25 * 60..45 * 60).contains(&seconds)));
        assert_eq!(wait(2), None);
    }

    #[test]
    fn a_crowded_partition_merges_a_hundred_of_its_newest_parts() {
        let (_, parts) = Selector::new(&Settings::merge_tree()).select(&tiny_parts(4000), 0).unwrap();
        assert!(parts.start >= 3000 && parts.len() == 100);
    }
}
