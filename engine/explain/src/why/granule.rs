//! A granule: which layer of pruning let it through or skipped it, against which bounds.

use query::TableRead;
use storage::PartName;
use storage::read::{Layer, LayerCheck, Verdict};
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
        why.lead_with(match (verdict, matching, judges.last()) {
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
            (_, Some(0), Some(check)) if self.is_bloom_filter(check.layer) => format!(
                "It was read for nothing: the {} said that it might hold a match, and none of its rows is one.",
                layer(check.layer)
            ),
            (_, Some(0), Some(check)) => {
                format!(
                    "It was read, though none of its rows matches: {} does not rule a match out.",
                    code(&check.bounds)
                )
            }
            (_, Some(matching @ 1..), _) => {
                format!("It was read, and the condition matches {} of its {}.", grouped(matching), count(rows, "row"))
            }
            _ => "It was read, because no index can judge the condition.".into(),
        });
        if verdict == Verdict::Read
            && matching == Some(0)
            && judges.last().is_some_and(|check| self.is_bloom_filter(check.layer))
        {
            why.say(
                "A bloom filter can only say “no” or “maybe”. A false positive, where other values happen to set the \
                     same bits, costs a read and never changes the answer.",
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

    fn is_bloom_filter(&self, layer: Layer) -> bool {
        let Layer::SkipIndex(index) = layer else { return false };
        matches!(&*self.schema().skip_indexes[index].definition.kind.name, "bloom_filter" | "tokenbf_v1" | "ngrambf_v1")
    }
}
