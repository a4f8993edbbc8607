//! The partition, sorting, primary and sampling keys.

use data::{Block, Column, DataType, Field, Result, bail, error, not_modelled};
use expr::functions::find_nondeterministic;
use expr::{Bound, ColumnScope, Context, Node};
use sql::ast::{Expr, ExprKind, IndexDefinition, Literal};

use super::columns::{bind_row_expression, contains_type};
use super::names::{find_array_join, find_subquery, is_within, names_in};
use super::values::evaluate;
use super::{MergeRule, Schema};

#[derive(Clone, Debug, Default)]
pub struct Key {
    pub written: Vec<Expr>,
    pub bound: Vec<Bound>,
}

impl Key {
    /// The elements of a tuple, or the one expression.
    pub fn elements(expr: &Expr) -> &[Expr] {
        expr.arguments_of("tuple").unwrap_or(std::slice::from_ref(expr))
    }

    pub fn evaluate(&self, block: &Block) -> Result<Vec<Column>> {
        self.bound.iter().map(|expression| evaluate(expression, block)).collect()
    }

    /// The distinct columns that it is computed from.
    pub fn columns(&self) -> Vec<Field> {
        let mut columns = Vec::new();
        for field in self.bound.iter().flat_map(Bound::columns) {
            if !columns.contains(&field) {
                columns.push(field);
            }
        }
        columns
    }

    pub fn reads(&self, column: &str) -> bool {
        let is_column =
            |node: &Bound| matches!(&node.node, Node::Column(name) if **name == *column && !node.is_parameter());
        self.bound.iter().any(|expression| expression.contains(&is_column))
    }

    fn repeats(&self) -> bool {
        (1..self.bound.len()).any(|position| self.bound[..position].contains(&self.bound[position]))
    }

    pub fn types(&self) -> Vec<DataType> {
        self.bound.iter().map(|expression| expression.ty.clone()).collect()
    }
}

impl Schema {
    pub fn is_key_column(&self, name: &str) -> bool {
        self.partition_key.reads(name) || self.sorting_key.reads(name)
    }

    /// To ClickHouse a key on `point.x` does not protect `point`, and changing it leaves the parts unsorted.
    pub(crate) fn refuse_keyed_element(&self, column: &str) -> Result<()> {
        let mut names = self.sorting_key.written.iter().flat_map(names_in);
        match names.find(|name| is_within(name, column) && self.columns.position(name).is_none()) {
            Some(name) => Err(not_modelled!("changing the column {column}, of which {name} is in the sorting key")),
            None => Ok(()),
        }
    }
}

pub fn bind_keys(schema: &mut Schema, context: &Context) -> Result<()> {
    let definition = &schema.definition;
    let elements = |key: &Option<Expr>| key.as_ref().map(|key| Key::elements(key).to_vec());
    let mut sorting = elements(&definition.order_by).unwrap_or_default();
    if let MergeRule::VersionedCollapsing { version, .. } = &schema.rule
        && !sorting.contains(&Expr::name(version))
    {
        sorting.push(Expr::name(version));
    }
    let primary = elements(&definition.primary_key).or(elements(&definition.order_by)).unwrap_or_default();
    if matches!(&definition.partition_by, Some(Expr { kind: ExprKind::Literal(Literal::UInt(_)), .. })) {
        return Err(not_modelled!("a number as the partition key"));
    }
    let mut partition_key =
        bind_key("Partition", elements(&definition.partition_by).unwrap_or_default(), schema, context)?;
    if let Some(name) =
        partition_key.written.iter().flat_map(names_in).find(|name| schema.columns.position(name).is_none())
    {
        return Err(not_modelled!("the subcolumn {name} in a partition key, with which ClickHouse fails every insert"));
    }
    let sorting_key = bind_key("Sorting", sorting, schema, context)?;
    let primary_key = bind_key("Primary", primary, schema, context)?;

    if !sorting_key.bound.starts_with(&primary_key.bound) {
        bail!(BAD_ARGUMENTS, "Primary key must be a prefix of the sorting key");
    }
    if primary_key.repeats() {
        bail!(BAD_ARGUMENTS, "Primary key contains duplicate columns");
    }
    if sorting_key.repeats() && !allows_repeats(schema, context) {
        bail!(BAD_ARGUMENTS, "Sorting key contains a duplicate expression. See allow_suspicious_indices");
    }
    if partition_key.types().iter().any(DataType::is_float)
        && !schema.settings.flag("allow_floating_point_partition_key")
    {
        bail!(BAD_ARGUMENTS, "Floating point partition key is not supported. See allow_floating_point_partition_key");
    }
    if let Some(sample) = &definition.sample_by {
        let sampling = bind_row_expression(sample, &mut ColumnScope::new(context, &schema.columns.stored))?;
        if !primary_key.bound.contains(&sampling)
            && !schema.settings.flag("compatibility_allow_sampling_expression_not_in_primary_key")
        {
            return Err(error!(BAD_ARGUMENTS, "Sampling expression must be present in the primary key").at(sample.span));
        }
        if !matches!(sampling.ty.integer(), Some((false, ..=8)))
            && schema.settings.flag("check_sample_column_is_correct")
        {
            bail!(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "Sampling needs an unsigned integer, but got {}", sampling.ty);
        }
    }
    for expression in &mut partition_key.bound {
        *expression = expression.rewrite(&mut with_legacy_modulo)?;
    }
    (schema.partition_key, schema.sorting_key, schema.primary_key) = (partition_key, sorting_key, primary_key);
    Ok(())
}

/// In a partition key, a signed remainder keeps the width that it had in old versions, its divisor's, and may wrap.
fn with_legacy_modulo(node: &Bound) -> Result<Option<Bound>> {
    let Some([dividend, divisor]) = node.arguments_of("modulo") else { return Ok(None) };
    let (Some((true, _)), Some((false, bytes @ ..=4))) = (dividend.ty.integer(), divisor.ty.integer()) else {
        return Ok(None);
    };
    let fits = divisor.as_constant().and_then(|divisor| divisor.as_i128()).is_some_and(|it| it <= 1 << (bytes * 8 - 1));
    let narrow = DataType::integer_of(true, bytes).filter(|_| !fits);
    narrow.map(|narrow| node.clone().cast(&narrow)?.cast(&node.ty)).transpose()
}

fn bind_key(role: &str, written: Vec<Expr>, schema: &Schema, context: &Context) -> Result<Key> {
    let bind = |expr: &Expr| {
        if find_subquery(expr).is_some() {
            return Err(not_modelled!("a subquery in a key"));
        }
        let bound = bind_row_expression(expr, &mut ColumnScope::new(context, &schema.columns.stored))?;
        if find_array_join(expr).is_some() {
            bail!(ILLEGAL_COLUMN, "{role} key cannot contain array joins");
        }
        if let Some(call) = find_nondeterministic(expr) {
            bail!(BAD_ARGUMENTS, "{role} key cannot contain non-deterministic functions, but contains {call}");
        }
        if bound.as_constant().is_some() {
            bail!(ILLEGAL_COLUMN, "{role} key cannot contain constants");
        }
        if contains_type(&bound.ty, &|ty| matches!(ty, DataType::Aggregate(_))) {
            bail!(DATA_TYPE_CANNOT_BE_USED_IN_KEY, "{} is not allowed in a key: it is not comparable", bound.ty);
        }
        if contains_type(&bound.ty, &DataType::is_nullable) && !schema.allows_nullable_key {
            bail!(ILLEGAL_COLUMN, "{role} key contains nullable columns, but the setting allow_nullable_key is off");
        }
        Ok(bound)
    };
    let bound = written.iter().map(|expr| bind(expr).map_err(|error| error.at(expr.span))).collect::<Result<_>>()?;
    Ok(Key { written, bound })
}

fn allows_repeats(schema: &Schema, context: &Context) -> bool {
    [&schema.settings, &context.settings].iter().any(|settings| settings.flag("allow_suspicious_indices"))
}

/// The refusal that `allow_suspicious_indices` lifts, for the indexes that `before` lacks.
pub fn check_new_indexes(schema: &Schema, before: &[IndexDefinition], context: &Context) -> Result<()> {
    let mut new = schema.skip_indexes.iter().filter(|index| before.iter().all(|old| old.name != index.definition.name));
    match new.find(|index| index.key.repeats()).filter(|_| !allows_repeats(schema, context)) {
        Some(index) => {
            bail!(BAD_ARGUMENTS, "Index {} repeats an expression. See allow_suspicious_indices", index.definition.name)
        }
        None => Ok(()),
    }
}

/// The refusal that `allow_suspicious_primary_key` lifts.
pub fn check_suspicious(schema: &Schema, context: &Context) -> Result<()> {
    let simple = schema.sorting_key.types().into_iter().find(|ty| matches!(ty, DataType::SimpleAggregate(_)));
    match simple.filter(|_| !context.settings.flag("allow_suspicious_primary_key")) {
        Some(ty) => bail!(DATA_TYPE_CANNOT_BE_USED_IN_KEY, "A column of type {ty} is not allowed in a key"),
        None => Ok(()),
    }
}
