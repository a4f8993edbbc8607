//! A granule: which layer of pruning let it through or skipped it, against which bounds.

use expr::Bound;
use query::TableRead;
use storage::PartName;
use storage::read::{Layer, LayerCheck, Read, Verdict};
use words::{code, count, grouped};

use super::{Explanation, Fact, Inquiry, Kind, terms};

impl Inquiry<'_> {
    /// `read` must be of the parts that are active now.
    pub fn granule(&self, name: &PartName, granule: usize, read: Option<&TableRead>) -> Option<Explanation> {
        let part = self
            .state()
            .directories()
            .find(|part| part.name == *name)
            .filter(|part| granule < part.granules.count())?;
        let (key, rows) = (&self.schema().primary_key, part.granules.rows(granule..granule + 1).len());
        let known = match [granule, granule + 1].map(|mark| terms::mark(key, part, mark).map(code)) {
            [Some(low), Some(high)] => format!("the index knows only that their keys lie from {low} to {high}"),
            [Some(low), None] => format!("the index knows only that their keys start at {low}"),
            _ => "the table has no primary key".into(),
        };
        let subject = format!("Granule {granule} of {}", code(name));
        let mut why = Explanation::new(subject, format!("It holds {}, and {known}.", count(rows, "row")));

        let judged =
            read.zip(self.state().active.iter().position(|part| part.name == *name)).and_then(|(read, position)| {
                let checks = self.as_read(read).explain_granule(&read.plan, position, granule).ok()?;
                Some((read.plan.parts[position].verdicts()[granule], checks, read.filter.is_some()))
            });
        let Some((verdict, checks, is_filtered)) = judged else {
            why.say("Type a predicate or run a query to see whether it is read.");
            return Some(why);
        };
        let matching = checks.first().map(|check| check.matching_rows);
        let judges: Vec<_> = checks.iter().filter(|check| self.can_judge(check, name)).collect();
        let layer = |layer| terms::layer(self.schema(), layer);
        let fooled = read
            .filter(|_| verdict == Verdict::Read)
            .and_then(|read| judges.iter().find(|check| self.is_false_positive(read, check.layer, name, granule)));
        why.lead_with(match (verdict, matching, fooled.or(judges.last())) {
            (Verdict::Skipped(by), ..) => match checks.iter().find(|check| check.layer == by) {
                Some(check) => format!(
                    "The {} skipped it: with {}, no row can satisfy {}.",
                    layer(by),
                    code(&check.bounds),
                    code(&check.condition)
                ),
                None => format!("The {} skipped it.", layer(by)),
            },
            (Verdict::Counted, ..) => {
                "It was not read: the query needed only what the part's metadata says of it.".into()
            }
            (Verdict::ReadForFinal, ..) => {
                "A skip index rejected it, but FINAL read it anyway, as it may hold a newer version of a chosen row."
                    .into()
            }
            _ if !is_filtered => "It was read, because the query has no condition that could skip it.".into(),
            (_, Some(0), Some(check)) if fooled.is_some() => format!(
                "It was read for nothing: the {} said that it might hold a match, and none of its rows is one.",
                layer(check.layer)
            ),
            (_, Some(0), Some(check)) => {
                format!(
                    "It was read, though none of its rows matches: the {} knows only {}.",
                    layer(check.layer),
                    code(&check.bounds)
                )
            }
            (_, Some(matching @ 1..), _) => {
                format!("It was read, and the condition matches {} of its {}.", grouped(matching), count(rows, "row"))
            }
            _ => "It was read, because no index can judge the condition.".into(),
        });
        if fooled.is_some() {
            why.say(
                "A bloom filter can only say “no” or “maybe”. Here other values happened to set the same bits. Such a \
                 false positive costs a read, and never changes the answer.",
            );
        }
        for check in checks.iter().filter(|check| check.condition != "true" && !self.can_judge(check, name)) {
            if let Layer::SkipIndex(index) = check.layer {
                let index = data::text::identifier(&self.schema().skip_indexes[index].definition.name);
                why.fixes
                    .push(self.here("Build the index", format!("ALTER TABLE {} MATERIALIZE INDEX {index}", self.id)));
            }
        }
        why.show("Each layer, in order", 0, checks.iter().map(|check| self.layer_fact(check, name)));
        Some(why)
    }

    fn layer_fact(&self, check: &LayerCheck, part: &PartName) -> Fact {
        let (layer, bounds) = (terms::layer(self.schema(), check.layer), code(&check.bounds));
        match (self.can_judge(check, part), check.passed) {
            (_, passed) if check.layer == Layer::PrimaryKeyExpand => match passed {
                true => Fact::new(Kind::Kept, "Takes back", format!("{layer}: {bounds} overlaps a chosen granule")),
                false => Fact::new(Kind::Skipped, "Leaves", format!("{layer}: {bounds}")),
            },
            (false, _) if check.condition == "true" => {
                Fact::new(Kind::Plain, "No say", format!("{layer}: no condition that it can use"))
            }
            (false, _) => Fact::new(Kind::Waiting, "No say", format!("{layer}: {}", check.bounds)),
            (true, true) => {
                Fact::new(Kind::Kept, "Passes", format!("{layer}: {bounds} against {}", code(&check.condition)))
            }
            (true, false) => {
                Fact::new(Kind::Skipped, "Skips", format!("{layer}: {bounds} against {}", code(&check.condition)))
            }
        }
    }

    fn can_judge(&self, check: &LayerCheck, part: &PartName) -> bool {
        let is_built = |index: usize| {
            let name = &self.schema().skip_indexes[index].definition.name;
            self.state().find(part).is_some_and(|part| part.skip_indexes.contains_key(name))
        };
        check.condition != "true" && !matches!(check.layer, Layer::SkipIndex(index) if !is_built(index))
    }

    /// Whether a bloom filter passed the granule, though no row that the filter covers has the value sought.
    fn is_false_positive(&self, read: &TableRead, layer: Layer, name: &PartName, granule: usize) -> bool {
        let (Layer::SkipIndex(index), Some(filter)) = (layer, &read.filter) else { return false };
        let (index, parts) = (&self.schema().skip_indexes[index], &self.state().active);
        let Some(part) = parts.iter().position(|part| part.name == *name && !part.has_lightweight_delete()) else {
            return false;
        };
        let span = usize::try_from(index.definition.granularity).unwrap_or(usize::MAX).max(1);
        let first = granule / span * span;
        let covered = first..first.saturating_add(span).min(parts[part].granules.count());
        let is_lookup = |test: &&Bound| {
            let mut calls = ["equals", "in", "has", "hasToken"].into_iter().filter_map(|name| test.arguments_of(name));
            calls.any(|arguments| arguments.iter().any(|argument| index.key.bound.contains(argument)))
        };
        let is_absent = |test: &Bound| {
            let alone = Read { filter: Some(test), prewhere: None, ..self.as_read(read) };
            covered.clone().all(|granule| matches!(alone.matching_rows(part, granule), Ok(0)))
        };
        matches!(&*index.definition.kind.name, "bloom_filter" | "tokenbf_v1" | "ngrambf_v1")
            && filter.conjuncts().into_iter().filter(is_lookup).any(is_absent)
    }
}
