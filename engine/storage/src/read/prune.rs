//! Choosing granules, one layer of indexes after another.

use std::cmp::Reverse;

use std::ops::Range;
use std::sync::Arc;

use data::sort::compare_rows;
use data::{Arrange, Block, Column, DataType, Field, Result, Value, bail};
use expr::{Bound, Node};

use super::{Layer, LayerReport, PartPlan, Read, ReadPlan, Verdict};
use crate::index::interval::Interval;
use crate::index::primary::{Marks, binary_search, exclusion_search};
use crate::index::{KeyCondition, Kind, Logic, Outcome, Predicate, SkipCondition, SkipIndexData, first_where};
use crate::{Key, Part};

/// The virtual columns by which whole parts are passed over.
const PART_COLUMNS: [&str; 6] =
    ["_part", "_partition_id", "_part_uuid", "_partition_value", "_part_data_version", "_disk_name"];

/// The filter as each layer understands it.
pub(super) struct Conditions {
    pub predicate: Predicate,
    pub virtual_columns: Predicate,
    pub minmax: KeyCondition,
    pub partition: KeyCondition,
    pub primary: KeyCondition,
    /// On `_part_offset` and on its sums with `_part_starting_offset`. It is searched together with the primary key.
    pub offset: KeyCondition,
    /// In the order applied.
    pub skip: Vec<(usize, SkipCondition)>,
}

/// For each part, a verdict on each granule.
struct Verdicts(Vec<Vec<Verdict>>);

impl Verdicts {
    /// The parts and the granules that are still to be read.
    fn remaining(&self) -> (usize, usize) {
        let counts = self.0.iter().map(|part| part.iter().filter(|verdict| verdict.is_read()).count());
        counts.fold((0, 0), |(parts, granules), count| (parts + usize::from(count > 0), granules + count))
    }

    fn apply(
        &mut self,
        layer: Layer,
        (keys, condition): (Vec<String>, String),
        change: &dyn Fn(&mut Self),
    ) -> LayerReport {
        let offered = self.remaining();
        change(self);
        let kept = self.remaining();
        LayerReport { layer, keys, condition, search: None, parts: (kept.0, offered.0), granules: (kept.1, offered.1) }
    }

    /// Offers each part that is still to be read.
    fn for_each_part(&mut self, judge: &dyn Fn(usize, &mut [Verdict])) {
        let parts = self.0.iter_mut().enumerate().filter(|(_, verdicts)| verdicts.contains(&Verdict::Read));
        parts.for_each(|(position, verdicts)| judge(position, verdicts));
    }

    fn keep_parts(&mut self, layer: Layer, keeps: &dyn Fn(usize) -> bool) {
        self.for_each_part(&|position, verdicts| {
            if !keeps(position) {
                verdicts.fill(Verdict::Skipped(layer));
            }
        });
    }
}

pub(super) fn column_key(key: &Key) -> Vec<Bound> {
    key.columns().iter().map(Bound::column).collect()
}

impl Read<'_> {
    /// Honours `force_primary_key`, `force_data_skipping_indices` and their kin.
    pub fn plan(&self) -> Result<ReadPlan> {
        self.plan_for(&self.conditions()?)
    }

    pub(super) fn plan_for(&self, conditions: &Conditions) -> Result<ReadPlan> {
        if !self.parts.is_empty() && !matches!(conditions.predicate, Logic::Constant(false)) {
            self.check_forced_indexes(conditions)?;
        }
        let plan = self.choose_granules(conditions)?;
        self.check_partition_limit(&plan)?;
        Ok(plan)
    }

    pub(super) fn choose_granules(&self, conditions: &Conditions) -> Result<ReadPlan> {
        let mut verdicts = Verdicts(self.parts.iter().map(|part| vec![Verdict::Read; part.granules.count()]).collect());
        let mut plan = ReadPlan::default();
        if let Logic::Constant(false) = conditions.predicate {
            verdicts.keep_parts(Layer::PrimaryKey, &|_| false);
        } else if !self.parts.is_empty() {
            self.check_enum_names(&conditions.predicate)?;
            self.parts.iter().try_for_each(|part| self.refuse_faults_in(part, conditions))?;
            plan.layers = self.prune(conditions, &mut verdicts)?;
        }
        plan.parts = self.parts.iter().zip(&verdicts.0).map(|(part, verdicts)| PartPlan::new(part, verdicts)).collect();
        plan.add_up(self.parts, self.schema);
        Ok(plan)
    }

    pub(super) fn conditions(&self) -> Result<Conditions> {
        let schema = self.schema;
        let predicate = self.filter.map_or(Ok(Logic::Unknown), |filter| Predicate::of(filter, self.context))?;
        let mut skip = Vec::new();
        if self.uses_skip_indexes() {
            let ignored = self.index_names("ignore_data_skipping_indices")?;
            self.filter.map_or(Ok(()), |filter| schema.refuse_null_condition(filter))?;
            let indexes =
                schema.skip_indexes.iter().enumerate().filter(|(_, index)| !ignored.contains(&index.definition.name));
            for (position, index) in indexes {
                skip.extend(SkipCondition::new(index, &predicate)?.map(|condition| (position, condition)));
            }
            skip.arrange_by_key(|&(position, _)| {
                let index = &schema.skip_indexes[position];
                (index.kind != Kind::MinMax, Reverse(index.granularity()))
            });
        }
        let part_column = |node: &Bound| {
            matches!(&node.node, Node::Column(name) if PART_COLUMNS.contains(&&**name) && !self.is_stored(name))
                .then(|| node.clone())
        };
        let [own, start] =
            ["_part_offset", "_part_starting_offset"].map(|name| Bound::column(&Field::new(name, DataType::UInt64)));
        let mut offsets = Vec::from_iter((!self.is_stored("_part_offset")).then(|| own.clone()));
        if !offsets.is_empty()
            && !self.is_stored("_part_starting_offset")
            && self.filter.is_some_and(|filter| filter.contains(&|node| *node == start))
        {
            for terms in [vec![start.clone(), own.clone()], vec![own, start]] {
                offsets.push(Bound::call("plus", terms, self.context)?);
            }
        }
        Ok(Conditions {
            virtual_columns: predicate.map(&|atom| atom.over(&part_column).map(Logic::Atom)),
            minmax: KeyCondition::new(&predicate, &column_key(&schema.partition_key)),
            partition: KeyCondition::of_points(&predicate, &schema.partition_key.bound),
            primary: KeyCondition::new(&predicate, &schema.primary_key.bound),
            offset: KeyCondition::new(&predicate, &offsets),
            skip,
            predicate,
        })
    }

    pub(super) fn uses_skip_indexes(&self) -> bool {
        let settings = &self.context.settings;
        settings.flag("use_skip_indexes") && (!self.is_final || settings.flag("use_skip_indexes_if_final"))
    }

    fn prune(&self, conditions: &Conditions, verdicts: &mut Verdicts) -> Result<Vec<LayerReport>> {
        let mut reports = Vec::new();
        if conditions.virtual_columns.is_useful() {
            let matches = self.parts_matching(&conditions.virtual_columns, Block::of_rows(self.parts.len()))?;
            verdicts.keep_parts(Layer::VirtualColumns, &|position| matches[position] != 0);
        }
        if !self.schema.partition_key.bound.is_empty() {
            for (layer, condition) in [(Layer::MinMax, &conditions.minmax), (Layer::Partition, &conditions.partition)] {
                let keeps = |position: usize| condition.may_hold_within(&extremes(&self.parts[position], layer));
                reports
                    .push(verdicts.apply(layer, condition.describe(), &|verdicts| verdicts.keep_parts(layer, &keeps)));
            }
        }
        reports.extend(self.search_primary_key(conditions, verdicts)?);
        for (index, condition) in &conditions.skip {
            let layer = Layer::SkipIndex(*index);
            let judge = |position: usize, verdicts: &mut [Verdict]| {
                let Some(data) = self.index_data(&self.parts[position], *index) else { return };
                let granularity = self.schema.skip_indexes[*index].granularity();
                for (number, covered) in verdicts.chunks_mut(granularity).enumerate() {
                    if covered.contains(&Verdict::Read) && !condition.may_hold_in(&data, number * granularity) {
                        covered
                            .iter_mut()
                            .filter(|verdict| verdict.is_read())
                            .for_each(|verdict| *verdict = Verdict::Skipped(layer));
                    }
                }
            };
            reports.push(
                verdicts.apply(layer, (Vec::new(), condition.text.clone()), &|verdicts| verdicts.for_each_part(&judge)),
            );
        }
        if self.is_final
            && !conditions.skip.is_empty()
            && self.context.settings.flag("use_skip_indexes_if_final_exact_mode")
        {
            reports.push(
                verdicts
                    .apply(Layer::PrimaryKeyExpand, Default::default(), &|verdicts| self.expand_for_final(verdicts)),
            );
        }
        Ok(reports)
    }

    /// Evaluates a predicate on one row for each part, made of `known` and the virtual columns that it names.
    pub(super) fn parts_matching(&self, predicate: &Predicate, mut known: Block) -> Result<Vec<u8>> {
        for leaf in predicate.leaves() {
            let Logic::Atom(atom) = leaf else { continue };
            for field in atom.test.columns() {
                if known.position(&field.name).is_none() {
                    let values = (0..self.parts.len()).map(|position| self.part_constant(position, &field.name).into());
                    let column = Column::from_values(&field.ty, &values.collect::<Vec<Value>>());
                    known.push(field, column);
                }
            }
        }
        predicate.evaluate(&known)
    }

    fn search_primary_key(&self, conditions: &Conditions, verdicts: &mut Verdicts) -> Result<Option<LayerReport>> {
        let Conditions { primary, offset, .. } = conditions;
        let (by_key, by_offset) = (primary.is_useful(), offset.is_useful());
        let is_binary = (!by_key || primary.is_one_range()) && (!by_offset || offset.is_one_range());
        let fanout = self.context.settings.number("merge_tree_coarse_index_granularity").min(u32::MAX.into()) as usize;
        if fanout <= 1 && !is_binary {
            bail!(ARGUMENT_OUT_OF_BOUND, "Setting merge_tree_coarse_index_granularity should be greater than 1");
        }
        let starts =
            Vec::from_iter(self.parts.iter().scan(0, |end, part| Some(std::mem::replace(end, *end + part.rows()))));
        let judge = |position: usize, verdicts: &mut [Verdict]| {
            let part = &self.parts[position];
            let marks = Marks::of(part, self.schema);
            let may_match = |granules: Range<usize>| {
                let rows = part.granules.rows(granules.clone());
                let offsets = |start: usize| {
                    Interval::closed(Value::from(start + rows.start).into(), Value::from(start + rows.end - 1).into())
                };
                (!by_key || marks.may_be(Outcome::True, primary, granules))
                    && (!by_offset
                        || offset.may_be(Outcome::True, &[0, starts[position], starts[position]].map(offsets)))
            };
            let found = match is_binary {
                true => binary_search(verdicts.len(), &may_match),
                false => exclusion_search(verdicts.len(), fanout, &may_match),
            };
            verdicts.fill(Verdict::Skipped(Layer::PrimaryKey));
            found.into_iter().for_each(|granules| verdicts[granules].fill(Verdict::Read));
        };
        let mut report = verdicts.apply(Layer::PrimaryKey, primary.describe(), &|verdicts| {
            if by_key || by_offset {
                verdicts.for_each_part(&judge);
            }
        });
        let was_searched = (by_key || by_offset) && report.parts.1 > 0;
        report.search = was_searched.then_some(if is_binary { "binary search" } else { "generic exclusion search" });
        Ok(Some(report).filter(|_| !self.schema.primary_key.bound.is_empty()))
    }

    /// `None` if the part has no such index. One that was built under another name or type is built again.
    pub(super) fn index_data(&self, part: &Part, index: usize) -> Option<Arc<SkipIndexData>> {
        let index = &self.schema.skip_indexes[index];
        let stored = part.skip_indexes.get(&index.definition.name)?;
        if stored.belongs_to(index) {
            return Some(stored.clone());
        }
        let rows = part.read(self.schema, &index.key.columns(), 0..part.rows(), self.context).ok()?;
        index.build(&rows, &part.granules).ok().map(Arc::new)
    }

    /// A granule that an index rejected may hold a newer version of a row in one that it chose.
    fn expand_for_final(&self, verdicts: &mut Verdicts) {
        let is_candidate =
            |verdict: Verdict| matches!(verdict, Verdict::Skipped(Layer::SkipIndex(_) | Layer::PrimaryKey));
        let marks: Vec<_> = self.parts.iter().map(|part| Marks::of(part, self.schema).loaded).collect();
        let width = marks.iter().map(|columns| columns.len()).min().unwrap_or(0);
        let is_ordered = self.parts.iter().all(|part| part.has_final_mark)
            && self.schema.primary_key.bound.iter().all(|key| !key.ty.is_nullable() && !key.ty.base().is_float());
        let compare = |(left, left_mark): (usize, usize), (right, right_mark): (usize, usize)| {
            compare_rows(&marks[left][..width], left_mark, &marks[right][..width], right_mark)
        };
        // The chosen granules by first key, each with the furthest last key so far.
        let mut chosen = Vec::new();
        for (part, verdicts) in verdicts.0.iter().enumerate().filter(|_| is_ordered) {
            let granules = (0..verdicts.len()).filter(|&granule| verdicts[granule].is_read());
            chosen.extend(granules.map(|granule| ((part, granule), (part, granule + 1))));
        }
        chosen.arrange_by(|left, right| compare(left.0, right.0));
        for next in 1..chosen.len() {
            chosen[next].1 = std::cmp::max_by(chosen[next - 1].1, chosen[next].1, |left, right| compare(*left, *right));
        }
        for (part, verdicts) in verdicts.0.iter_mut().enumerate() {
            if verdicts.iter().all(|verdict| *verdict == Verdict::Skipped(Layer::PrimaryKey)) {
                continue;
            }
            for (granule, verdict) in verdicts.iter_mut().enumerate().filter(|(_, verdict)| is_candidate(**verdict)) {
                let started = first_where(0..chosen.len(), &|at| compare(chosen[at].0, (part, granule + 1)).is_gt());
                if !is_ordered || chosen[..started].last().is_some_and(|last| compare(last.1, (part, granule)).is_ge())
                {
                    *verdict = Verdict::ReadForFinal;
                }
            }
        }
    }
}

/// What the MinMax or the Partition layer knows of a part.
pub(super) fn extremes(part: &Part, layer: Layer) -> Vec<(Value, Value)> {
    match layer {
        Layer::MinMax => part.minmax.clone(),
        _ => part.partition.values.iter().map(|value| (value.clone(), value.clone())).collect(),
    }
}
