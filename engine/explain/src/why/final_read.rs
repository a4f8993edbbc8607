//! What FINAL made of the rows that a query read, and which rows it never saw.

use std::ops::ControlFlow;

use data::{Arrange, DataType, Field};
use query::TableRead;
use storage::MergeRule;
use storage::merge::{Cause, Fate};
use storage::read::{Layer, Read, ReadPlan, Verdict};
use words::{code, count, grouped};

use super::stored::{Place, value};
use super::{Explanation, Fact, Inquiry, Kind, LISTED, terms};

/// How many times a key is sought in a part, in the search for versions that FINAL did not see.
const MOST_LOOKUPS: usize = 30_000;

/// A row that FINAL would have weighed against another, had it seen both together.
struct Unseen {
    row: Place,
    obstacle: Obstacle,
}

#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    Pruned(Layer),
    Prewhere,
    PartitionsApart,
    TrustedPart,
}

impl Inquiry<'_> {
    /// `read` must be of the parts that are active now. `None` unless it had FINAL.
    pub fn final_result(&self, read: &TableRead) -> Option<Explanation> {
        let subject = format!("FINAL on {}", code(&self.id.name));
        let Some(report) = &read.final_report else {
            let lead = format!("FINAL changed nothing: {} has no rule for combining rows.", self.entry.engine());
            return read.is_final.then(|| Explanation::new(subject, lead));
        };
        let (fates, seen) = (&report.fates.0, count(report.rows_merged + report.rows_passed, "row"));
        let mut why = match fates.len() {
            0 => Explanation::new(subject, format!("FINAL saw {seen}, and left none out.")),
            lost => Explanation::new(subject, format!("FINAL saw {seen}, and left out {}.", grouped(lost))),
        };
        why.say(self.rule());
        let (survivors, is_all) = self.survivors(read);
        let stale: Vec<_> =
            survivors.iter().filter_map(|&place| Some((place, self.unseen_rival(place, read)?))).collect();
        if let Some((place, unseen)) = stale.first() {
            why.lead_with(format!(
                "FINAL let {} row through for {}: {}.",
                self.flawed(),
                self.key_at(*place),
                self.because(unseen)
            ));
            self.add_remedy(&mut why, unseen.obstacle, read);
            let facts = stale.iter().take(LISTED / 2).flat_map(|(place, unseen)| {
                let fact =
                    |kind, label, place| Fact::new(kind, label, self.describe(place)).about(self.origin_at(place));
                [fact(Kind::Surprise, "Let through", *place), fact(Kind::Skipped, "Not compared", unseen.row)]
            });
            why.show("What FINAL missed", 2 * stale.len(), facts);
        }
        if !is_all {
            why.say(format!(
                "Only {} were checked for versions that FINAL did not see.",
                count(survivors.len(), "row")
            ));
        }
        why.show("Who won each key", fates.len(), fates.iter().take(LISTED).filter_map(|fate| self.contest(fate)));
        Some(why)
    }

    pub(super) fn add_final_verdict(&self, why: &mut Explanation, place: Place, read: &TableRead) {
        let Some(report) = &read.final_report else { return };
        let origin = self.origin_at(place);
        if let Some(fate) = report.fates.0.iter().find(|fate| fate.row == origin) {
            why.lead_with(format!("FINAL leaves it out, because {}.", terms::cause(fate.cause)));
        } else if let Some(obstacle) = self.obstacle(place, read) {
            if self.rivals(place).len() > 1 {
                why.lead_with(format!("FINAL never saw it: {}.", self.describe_obstacle(obstacle, "it")));
            }
        } else if let Some(unseen) = self.unseen_rival(place, read) {
            why.lead_with(format!("FINAL lets it through as {} row: {}.", self.flawed(), self.because(&unseen)));
            self.add_remedy(why, unseen.obstacle, read);
        } else if let Some(fate) = report.fates.0.iter().find(|fate| fate.by == origin) {
            why.lead_with(format!("FINAL keeps it: {}.", self.tie_break(fate)));
        }
    }

    fn rule(&self) -> String {
        match &self.schema().rule {
            MergeRule::Replacing { version, is_deleted } => {
                let winner = match version {
                    Some(version) => format!("the greatest {} wins, and among equals the last inserted", code(version)),
                    None => "the last inserted wins, as the table has no version column".into(),
                };
                let deleted =
                    is_deleted.as_ref().map(|name| format!(" A winner with {} set is hidden too.", code(name)));
                format!("Of rows with one sorting key {winner}.{}", deleted.unwrap_or_default())
            }
            MergeRule::Summing { .. } => {
                "Rows with one sorting key are summed into the first, and zero sums are hidden.".into()
            }
            MergeRule::Collapsing { sign } | MergeRule::VersionedCollapsing { sign, .. } => {
                format!("Rows with one sorting key and opposite values of {} cancel each other.", code(sign))
            }
            MergeRule::Aggregating | MergeRule::Keep => {
                "The states of rows with one sorting key are merged into the first.".into()
            }
        }
    }

    fn contest(&self, fate: &Fate) -> Option<Fact> {
        let loser = self.locate(fate.row)?;
        let fact = match self.locate(fate.by).filter(|_| fate.by != fate.row && fate.cause != Cause::Collapsed) {
            Some(winner) => {
                let text =
                    format!("{} over {}: {}", self.values_at(winner), self.values_at(loser), self.tie_break(fate));
                Fact::new(Kind::Kept, "Kept", text)
            }
            None => {
                Fact::new(Kind::Lost, "Left out", format!("{}: {}", self.values_at(loser), terms::cause(fate.cause)))
            }
        };
        Some(fact.about(fate.row))
    }

    /// Why the winner won.
    fn tie_break(&self, fate: &Fate) -> String {
        let version = self.schema().rule.version();
        let version_of = |origin| {
            let block = self.read_column(self.locate(origin)?, version?)?;
            Some(value(&block.columns[0], &block.fields[0].ty, 0))
        };
        let is_apart = || {
            let [winner, loser] =
                [fate.by, fate.row].map(|row| self.locate(row).map(|at| &self.part_at(at).name.partition));
            winner != loser
        };
        let later = || if is_apart() { "its partition is read later" } else { "it was inserted later" };
        match (fate.cause, version.zip(version_of(fate.by)).zip(version_of(fate.row))) {
            (Cause::OlderVersion, Some(((name, winner), loser))) => code(format!("{name}: {winner} > {loser}")),
            (Cause::EarlierInsert, Some(((name, _), _))) => format!("{} ties, and {}", code(name), later()),
            (Cause::EarlierInsert, None) => later().into(),
            (Cause::Absorbed, _) => "the other rows of its key are folded into it".into(),
            _ => "the other rows of its key cancel out".into(),
        }
    }

    /// The first rows that came through FINAL and the filter, and whether they are all that did.
    fn survivors(&self, read: &TableRead) -> (Vec<Place>, bool) {
        let parts = &self.state().active;
        let (most, offset) = (MOST_LOOKUPS / parts.len().max(1) + 1, Field::new("_part_offset", DataType::UInt64));
        let mut fields = read.filter.as_ref().map(expr::Bound::columns).unwrap_or_default();
        fields.retain(|field| *field != offset);
        fields.insert(0, offset);
        let (mut found, mut is_all) = (Vec::new(), true);
        for (part, plan) in read.plan.parts.iter().enumerate() {
            let one_part = Read { parts: &parts[part..=part], is_final: false, ..self.as_read(read) };
            let scanned =
                one_part.scan(&ReadPlan { parts: vec![plan.clone()], ..ReadPlan::default() }, &fields, &mut |block| {
                    let block = match &read.filter {
                        Some(filter) => block.filter(&filter.matches(&block)?),
                        None => block,
                    };
                    let room = most.saturating_sub(found.len());
                    let places = block.columns[0].numbers::<u64>().iter().map(|&row| Place { part, row: row as usize });
                    found.extend(places.take(room).map(|place| (self.origin_at(place), Some(place))));
                    is_all &= block.rows <= room;
                    Ok(if is_all { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
                });
            is_all &= scanned.is_ok();
            if !is_all {
                break;
            }
        }
        found.arrange_by_key(|(origin, _)| *origin);
        for fate in read.final_report.iter().flat_map(|report| &report.fates.0) {
            if let Ok(lost) = found.binary_search_by_key(&fate.row, |(origin, _)| *origin) {
                found[lost].1 = None;
            }
        }
        (found.into_iter().filter_map(|(_, place)| place).collect(), is_all)
    }

    /// For a row that came through FINAL.
    fn unseen_rival(&self, place: Place, read: &TableRead) -> Option<Unseen> {
        let mut rivals = Some(self.rivals(place)).filter(|rivals| rivals.len() > 1)?;
        let is_replacing = self.is_replacing();
        if is_replacing {
            rivals = vec![self.newest(&rivals)?];
        }
        let partition = |place| &self.part_at(place).name.partition;
        let apart = self.as_read(read).keeps_partitions_apart();
        let is_trusted = |row: Place| is_replacing && row.part == place.part && self.part_at(row).name.level > 0;
        rivals.into_iter().filter(|&row| row != place).take(LISTED).find_map(|row| {
            let obstacle = (self.obstacle(row, read))
                .or((apart && partition(row) != partition(place)).then_some(Obstacle::PartitionsApart))
                .or(is_trusted(row).then_some(Obstacle::TrustedPart))?;
            Some(Unseen { row, obstacle })
        })
    }

    /// What kept the row from reaching FINAL.
    fn obstacle(&self, place: Place, read: &TableRead) -> Option<Obstacle> {
        let (part, plan) = (self.part_at(place), read.plan.parts.get(place.part)?);
        let granule = part.granules.of_row(place.row);
        if let Some((_, Verdict::Skipped(layer))) = plan.granules.iter().find(|(range, _)| range.contains(&granule)) {
            return Some(Obstacle::Pruned(*layer));
        }
        let prewhere = read.prewhere.as_ref()?;
        let matches = prewhere.matches(&self.read(part, &prewhere.columns(), place.row..place.row + 1)?).ok()?;
        (matches[0] == 0).then_some(Obstacle::Prewhere)
    }

    pub(super) fn is_replacing(&self) -> bool {
        matches!(self.schema().rule, MergeRule::Replacing { .. })
    }

    fn flawed(&self) -> &'static str {
        if self.is_replacing() { "a stale" } else { "an incomplete" }
    }

    fn because(&self, unseen: &Unseen) -> String {
        let other = if self.is_replacing() { "the newer version" } else { "another row of that key" };
        self.describe_obstacle(unseen.obstacle, other)
    }

    fn describe_obstacle(&self, obstacle: Obstacle, row: &str) -> String {
        match obstacle {
            Obstacle::Pruned(layer) => format!("the {} skipped {row} first", terms::layer(self.schema(), layer)),
            Obstacle::Prewhere => format!("PREWHERE removed {row} first"),
            Obstacle::PartitionsApart => format!("{row} is in another partition, and this query keeps them apart"),
            Obstacle::TrustedPart => format!("{row} is in the same part, which is trusted to have no duplicates"),
        }
    }

    fn add_remedy(&self, why: &mut Explanation, obstacle: Obstacle, read: &TableRead) {
        let advice = match obstacle {
            Obstacle::Pruned(Layer::SkipIndex(_)) => "Keep `use_skip_indexes_if_final_exact_mode` on.",
            Obstacle::Pruned(_) => {
                "Pruning comes before FINAL. To be safe, filter only on what is the same in all \
                                    versions of a row, or apply the filter to the result of FINAL."
            }
            Obstacle::Prewhere => "PREWHERE runs before FINAL, and WHERE after it.",
            Obstacle::PartitionsApart => "Turn off `do_not_merge_across_partitions_select_final`.",
            Obstacle::TrustedPart => "Select the row to see how to repair the part.",
        };
        why.details.insert(0, advice.into());
        if obstacle == Obstacle::TrustedPart {
            return;
        }
        // An index cannot see through `identity`, so the condition is only applied to FINAL's result.
        let unpruned = read.filter.as_ref().map_or(String::new(), |filter| format!(" WHERE identity({filter})"));
        let query = format!("SELECT * FROM {} FINAL{unpruned}", self.id);
        let setting = if obstacle == Obstacle::PartitionsApart {
            " SETTINGS do_not_merge_across_partitions_select_final = 0"
        } else {
            ""
        };
        if sql::parse_statement(&query, &self.world.connection().options).is_ok() {
            why.fixes.insert(0, self.here("Filter after FINAL", query + setting));
        }
    }
}
