//! The conditions on which ClickHouse 25.8's indexes lose rows, miscount or fail. Most are refused.

use data::cast::{Mode, cast};
use data::{DataType, Result, Value, not_modelled};
use expr::{Bound, Context, Node};

use super::Read;
use super::prune::Conditions;
use crate::index::{Kind, Logic, Predicate, SkipCondition};
use crate::{Part, Schema};

/// For a mutation, which asks the indexes whether it touches the part.
pub(crate) fn refuse_index_faults(schema: &Schema, part: &Part, filter: &Bound, context: &Context) -> Result<()> {
    let mut keys = schema.primary_key.bound.iter().chain(&schema.partition_key.bound);
    if schema.skip_indexes.is_empty() && !keys.any(|key| key.ty.base().is_float() || key.ty.is_nullable()) {
        return Ok(());
    }
    let read = Read { schema, parts: &[], filter: Some(filter), prewhere: None, is_final: false, context };
    read.refuse_faults_in(part, &read.conditions()?)
}

impl Read<'_> {
    /// No row equals a name that its Enum lacks, but an index fails to look it up.
    pub(super) fn check_enum_names(&self, predicate: &Predicate) -> Result<()> {
        let Schema { primary_key, partition_key, skip_indexes, .. } = self.schema;
        let keys = skip_indexes.iter().filter(|_| self.uses_skip_indexes()).map(|index| &index.key);
        let keys = keys.chain([primary_key, partition_key]);
        for leaf in predicate.leaves() {
            if let Logic::Atom(atom) = leaf
                && let ("equals" | "notEquals", [side, name]) = (atom.function, &atom.arguments[..])
                && matches!(side.ty.base(), DataType::Enum8(_) | DataType::Enum16(_))
                && name.ty == DataType::String
                && let Node::Constant(text) = &name.node
                && keys.clone().any(|key| key.bound.contains(side))
            {
                cast(text, &name.ty, side.ty.base(), Mode::Plain)?;
            }
        }
        Ok(())
    }

    pub(super) fn refuse_faults_in(&self, part: &Part, conditions: &Conditions) -> Result<()> {
        let is_nan = |value: &Value| matches!(value, Value::Float(number) if number.is_nan());
        let marks_nan = |column: usize| {
            let marks = part.primary_index.get(column);
            let is_float = self.schema.primary_key.bound[column].ty.base().is_float();
            marks.is_some_and(|marks| is_float && (0..marks.len()).any(|mark| is_nan(&marks.value(mark))))
        };
        let skips_nan = |(index, condition): &(usize, SkipCondition)| {
            condition.excludes_floats() && self.index_data(part, *index).is_some_and(|data| data.has_bound(is_nan))
        };
        if conditions.primary.tests_column(&marks_nan)
            || conditions.minmax.tests_column(&|column| part.minmax.get(column).is_some_and(|(least, _)| is_nan(least)))
            || conditions.skip.iter().any(skips_nan)
        {
            return Err(not_modelled!("a condition on an index that holds NaN, where ClickHouse loses rows"));
        }
        if conditions.partition.replaces_null(&part.partition.values) {
            return Err(not_modelled!("a function that replaces a NULL partition key, whose rows ClickHouse loses"));
        }
        Ok(())
    }
}

impl Schema {
    /// Counting from marks, ClickHouse 25.8 takes a NULL key to pass a negated test. It so miscounts `count()`, and a
    /// DELETE that seems to hit every row of a part empties it.
    pub(crate) fn refuse_miscount(&self, filter: &Bound) -> Result<()> {
        let is_nullable_key = |node: &Bound| node.ty.is_nullable() && self.primary_key.bound.contains(node);
        let is_negated = |node: &Bound| {
            let mut operands = ["notEquals", "notIn", "notLike", "not"]
                .into_iter()
                .filter_map(|name| node.arguments_of(name))
                .flatten();
            node.ty.is_nullable() && operands.any(|operand| operand.contains(&is_nullable_key))
        };
        match filter.contains(&is_negated) && filter.columns().iter().all(|field| self.primary_key.reads(&field.name)) {
            true => {
                Err(not_modelled!("counting rows by a negated test of a Nullable key, where ClickHouse counts NULLs"))
            }
            false => Ok(()),
        }
    }

    /// A set index in ClickHouse 25.8 fails on it with BAD_GET.
    pub(crate) fn refuse_null_condition(&self, filter: &Bound) -> Result<()> {
        match self.skip_indexes.iter().any(|index| matches!(index.kind, Kind::Set { .. })) && has_null_operand(filter) {
            true => Err(not_modelled!("NULL as a condition on a table with a set index")),
            false => Ok(()),
        }
    }
}

fn has_null_operand(filter: &Bound) -> bool {
    let mut operands = ["and", "or", "not"].into_iter().filter_map(|name| filter.arguments_of(name)).flatten();
    filter.as_constant() == Some(Value::Null) || operands.any(has_null_operand)
}
