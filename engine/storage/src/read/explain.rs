//! Why one granule was read or skipped.

use data::text::{self, Style};
use data::{Result, bail};
use expr::Bound;

use super::prune::{column_key, extremes};
use super::{Layer, LayerReport, Read, ReadPlan, Verdict};
use crate::Part;
use crate::index::describe_extremes;

/// What one layer made of one granule.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerCheck {
    pub layer: Layer,
    /// The part of the filter that the layer can judge; `true` if there is none.
    pub condition: String,
    /// What the layer knows of the granule.
    pub bounds: String,
    pub passed: bool,
    /// The granule's rows that the filter really keeps. To pass with none is a false positive.
    pub matching_rows: usize,
}

impl Read<'_> {
    /// The layers that were consulted, in order. `part` is a position in `parts`.
    pub fn explain_granule(&self, plan: &ReadPlan, part: usize, granule: usize) -> Result<Vec<LayerCheck>> {
        let Some(verdict) = plan.parts.get(part).and_then(|plan| plan.verdicts().get(granule).copied()) else {
            bail!(BAD_ARGUMENTS, "There is no granule {granule} in part number {part}");
        };
        let matching_rows = self.matching_rows(part, granule)?;
        let (conditions, part) = (self.conditions()?, &*self.parts[part]);
        let mut checks = Vec::new();
        let mut check = |layer, condition, bounds, passed| {
            checks.push(LayerCheck { layer, condition, bounds, passed, matching_rows });
            passed
        };
        let passes = |layer| verdict != Verdict::Skipped(layer);
        let mut is_chosen = true;
        if conditions.virtual_columns.is_useful() {
            let condition = conditions.virtual_columns.describe(&mut ToString::to_string);
            is_chosen =
                check(Layer::VirtualColumns, condition, format!("part {}", part.name), passes(Layer::VirtualColumns));
        }
        for LayerReport { layer, condition, .. } in plan.layers.iter().cloned() {
            let (bounds, passed) = match layer {
                Layer::PrimaryKeyExpand if !is_chosen => (self.key_range(part, granule), verdict.is_read()),
                _ if !is_chosen => continue,
                Layer::MinMax => {
                    let columns = column_key(&self.schema.partition_key).into_iter().zip(extremes(part, layer));
                    let ranges: Vec<_> =
                        columns.map(|(column, extremes)| describe_extremes(&column, &extremes)).collect();
                    (ranges.join("; "), passes(layer))
                }
                Layer::Partition => (format!("partition {}", part.partition.text), passes(layer)),
                Layer::PrimaryKey => (self.key_range(part, granule), passes(layer)),
                Layer::SkipIndex(index) => {
                    let condition = conditions.skip.iter().find(|(position, _)| *position == index);
                    match self.index_data(part, index).zip(condition) {
                        Some((data, (_, condition))) => (data.describe(granule), condition.may_hold_in(&data, granule)),
                        None => ("the index has not been built for this part".into(), true),
                    }
                }
                Layer::VirtualColumns | Layer::PrimaryKeyExpand => continue,
            };
            is_chosen = check(layer, condition, bounds, passed);
        }
        Ok(checks)
    }

    /// How many of the granule's rows the filter keeps.
    pub fn matching_rows(&self, part: usize, granule: usize) -> Result<usize> {
        let fields = self.filter.map(Bound::columns).unwrap_or_default();
        let rows = self.visible_rows(part, &fields, self.parts[part].granules.rows(granule..granule + 1))?.data;
        let Some(filter) = self.filter else { return Ok(rows.rows) };
        Ok(filter.matches(&rows)?.iter().filter(|&&matches| matches != 0).count())
    }

    /// From the granule's mark to the next.
    fn key_range(&self, part: &Part, granule: usize) -> String {
        let key = &self.schema.primary_key.bound;
        let tuple =
            |items: Vec<String>| if items.len() == 1 { items.concat() } else { format!("({})", items.join(", ")) };
        let at = |mark: usize| {
            let value = |(column, key): (&data::Column, &Bound)| match mark < column.len() {
                true => text::display(column, &key.ty, mark, Style::Quoted),
                false => "+Inf".into(),
            };
            tuple(part.primary_index.iter().zip(key).map(value).collect())
        };
        format!("{} from {} to {}", tuple(key.iter().map(Bound::to_string).collect()), at(granule), at(granule + 1))
    }
}
