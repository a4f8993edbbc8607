//! Answering `count()` without reading rows.

use data::{Block, Column, DataType, Field, Result};
use expr::{Bound, Node};

use super::{Layer, PartPlan, Read, ReadPlan, Verdict};
use crate::index::primary::Marks;
use crate::index::{Logic, Outcome, Predicate, has_modulo};

impl Read<'_> {
    /// For `SELECT count()`: marks as [`Verdict::Counted`] the granules that ClickHouse need not read, and gives
    /// their rows. The caller scans and filters the rest. `filter` must be all of the query's condition.
    pub fn count_from_marks(&self, plan: &mut ReadPlan) -> Result<usize> {
        let settings = &self.context.settings;
        let by_projection =
            settings.flag("optimize_use_implicit_projections") && settings.flag("optimize_use_projections");
        let is_trivial = self.filter.is_none() && settings.flag("optimize_trivial_count_query");
        if self.is_final || !(is_trivial || by_projection) || (0..self.parts.len()).any(|at| self.has_deleted_rows(at))
        {
            return Ok(0);
        }
        let conditions = self.conditions()?;
        let whole_parts = match self.filter {
            None => Some(vec![1; self.parts.len()]),
            Some(filter) => self.parts_matching_throughout(filter)?,
        };
        if whole_parts.is_none() && !conditions.primary.is_exact() {
            return Ok(0);
        }
        // Whole parts are counted without a look at their indexes, whatever `indexHint` says of those.
        let is_open = |verdict| match verdict {
            Verdict::Skipped(Layer::PrimaryKey | Layer::SkipIndex(_)) => whole_parts.is_some(),
            other => other.is_read(),
        };
        let mut counted = 0;
        for (position, (part, part_plan)) in self.parts.iter().zip(&mut plan.parts).enumerate() {
            let marks = whole_parts.is_none().then(|| Marks::of(part, self.schema));
            let mut verdicts = part_plan.verdicts();
            for (granule, verdict) in verdicts.iter_mut().enumerate().filter(|(_, verdict)| is_open(**verdict)) {
                let may_be = |outcome| {
                    marks.as_ref().map(|marks| marks.may_be(outcome, &conditions.primary, granule..granule + 1))
                };
                if whole_parts.as_ref().is_some_and(|matches| matches[position] == 0) {
                    *verdict = Verdict::Skipped(Layer::Partition);
                } else if may_be(Outcome::True) == Some(false) {
                    *verdict = Verdict::Skipped(Layer::PrimaryKey);
                } else if may_be(Outcome::False) != Some(true) {
                    *verdict = Verdict::Counted;
                    counted += part.granules.rows(granule..granule + 1).len();
                }
            }
            *part_plan = PartPlan::new(part, &verdicts);
        }
        plan.add_up(self.parts);
        Ok(counted)
    }

    /// Whether each part matches, if the filter depends only on the partition key and on the part's name.
    fn parts_matching_throughout(&self, filter: &Bound) -> Result<Option<Vec<u8>>> {
        let key = &self.schema.partition_key.bound;
        let field = |position: usize| Field::new(position.to_string(), key[position].ty.clone());
        let constant_in_part =
            |node: &Bound| match (key.iter().position(|key| key == node && !has_modulo(key)), &node.node) {
                (Some(position), _) => Some(Bound::column(&field(position))),
                (_, Node::Column(name)) => self.part_constant(0, name).map(|_| node.clone()),
                _ => None,
            };
        if self.parts.is_empty() {
            return Ok(None);
        }
        let always = || Bound::constant(DataType::UInt8, true.into());
        let unhinted = filter.rewrite(&mut |node| Ok(node.arguments_of("indexHint").map(|_| always())))?;
        let predicate =
            Predicate::of(&unhinted, self.context)?.map(&|atom| atom.over(&constant_in_part).map(Logic::Atom));
        if predicate.leaves().iter().any(|leaf| matches!(leaf, Logic::Unknown)) {
            return Ok(None);
        }
        let mut partitions = Block::of_rows(self.parts.len());
        for position in 0..key.len() {
            let values: Vec<_> = self.parts.iter().map(|part| part.partition.values[position].clone()).collect();
            partitions.push(field(position), Column::from_values(&field(position).ty, &values));
        }
        self.parts_matching(&predicate, partitions).map(Some)
    }
}
