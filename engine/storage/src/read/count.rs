//! Answering `count()` without reading rows.

use std::cell::LazyCell;

use data::{Block, Column, DataType, Field, Result};
use expr::{Bound, Node};

use super::{Layer, PartPlan, Read, ReadPlan, Verdict};
use crate::index::primary::Marks;
use crate::index::{KeyCondition, Logic, Outcome, Predicate, has_modulo};

impl Read<'_> {
    /// The plan for `SELECT count()`, and the rows that it counts without reading. The caller scans and filters the
    /// rest; `filter` must be all of the query's condition. A count of whole parts never gets as far as the indexes,
    /// so no setting can insist that it use one.
    pub fn plan_count(&self) -> Result<(ReadPlan, usize)> {
        let (whole_parts, conditions) = (self.whole_parts()?, self.conditions()?);
        let mut plan =
            if whole_parts.is_some() { self.choose_granules(&conditions)? } else { self.plan_for(&conditions)? };
        let counted = self.count_from_marks(&mut plan, &conditions.primary, whole_parts)?;
        Ok((plan, counted))
    }

    /// Marks as [`Verdict::Counted`] the granules that ClickHouse need not read, and gives their rows.
    fn count_from_marks(
        &self,
        plan: &mut ReadPlan,
        primary: &KeyCondition,
        whole_parts: Option<Vec<u8>>,
    ) -> Result<usize> {
        if whole_parts.is_none() && !(self.may_count_from_marks() && primary.is_exact()) {
            return Ok(0);
        }
        self.filter.filter(|_| whole_parts.is_none()).map_or(Ok(()), |filter| self.schema.refuse_miscount(filter))?;
        let mut counted = 0;
        for (position, (part, part_plan)) in self.parts.iter().zip(&mut plan.parts).enumerate() {
            let marks = LazyCell::new(|| Marks::of(part, self.schema));
            let mut verdicts = part_plan.verdicts();
            for (granule, verdict) in verdicts.iter_mut().enumerate() {
                let may_be = |outcome| marks.may_be(outcome, primary, granule..granule + 1);
                *verdict = match &whole_parts {
                    // Even what `indexHint` has ruled out.
                    Some(matches) if matches[position] != 0 => Verdict::Counted,
                    _ if !verdict.is_read() => continue,
                    Some(_) => Verdict::Skipped(Layer::Partition),
                    None if !may_be(Outcome::True) => Verdict::Skipped(Layer::PrimaryKey),
                    None if !may_be(Outcome::False) => Verdict::Counted,
                    None => continue,
                };
                if *verdict == Verdict::Counted {
                    counted += part.granules.rows(granule..granule + 1).len();
                }
            }
            *part_plan = PartPlan::new(part, &verdicts);
        }
        plan.add_up(self.parts, self.schema);
        Ok(counted)
    }

    fn may_count_from_marks(&self) -> bool {
        let settings = &self.context.settings;
        let by_projection =
            settings.flag("optimize_use_implicit_projections") && settings.flag("optimize_use_projections");
        let is_trivial = self.filter.is_none() && settings.flag("optimize_trivial_count_query");
        (is_trivial || by_projection)
            && !self.is_final
            && !(0..self.parts.len()).any(|position| self.has_deleted_rows(position))
    }

    /// 1 for each part that counts, if each counts wholly or not at all.
    fn whole_parts(&self) -> Result<Option<Vec<u8>>> {
        match self.filter {
            _ if !self.may_count_from_marks() => Ok(None),
            None => Ok(Some(vec![1; self.parts.len()])),
            Some(filter) => self.parts_matching_throughout(filter),
        }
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
