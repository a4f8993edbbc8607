//! The columns that SummingMergeTree and AggregatingMergeTree combine. All others keep their key's first value.

use std::iter;

use data::sort::{Direction, key_changes, permutation};
use data::{Arrays, Block, Column, DataType, Field, Result, bail, not_modelled};
use expr::aggregate::{Aggregate, Groups};

use super::rules::Source;
use crate::table::is_unknown;
use crate::{MergeRule, Schema};

/// Columns are given by position.
pub enum Fold {
    Sum(usize),
    /// An AggregateFunction or SimpleAggregateFunction column.
    Aggregate(usize),
    /// A Nested structure whose name ends in `Map`.
    Map {
        keys: Vec<usize>,
        values: Vec<usize>,
    },
}

pub fn folds(schema: &Schema, fields: &[Field]) -> Result<Vec<Fold>> {
    let listed = match &schema.rule {
        MergeRule::Summing { columns } => Some(columns),
        MergeRule::Aggregating => None,
        _ => return Ok(Vec::new()),
    };
    let in_key = |position: usize| schema.is_key_column(&fields[position].name);
    let mut folds = Vec::new();
    let mut maps = Vec::<(&str, Vec<usize>)>::new();
    for (position, read) in fields.iter().enumerate() {
        let Some(field) = schema.columns.stored_field(&read.name) else { continue };
        let is_chosen = listed.is_none_or(|names| names.is_empty() || names.iter().any(|name| **name == *field.name));
        match (&field.ty, field.name.split_once('.')) {
            (DataType::Array(_), Some((nested, _))) if listed.is_some() && nested.ends_with("Map") => {
                match maps.iter_mut().find(|(name, _)| *name == nested) {
                    Some((_, members)) => members.push(position),
                    None => maps.push((nested, vec![position])),
                }
            }
            _ if !is_chosen || in_key(position) => {}
            (DataType::Aggregate(_) | DataType::SimpleAggregate(_), _) => folds.push(Fold::Aggregate(position)),
            (ty, _) if listed.is_some() && ty.base().is_number() => folds.push(Fold::Sum(position)),
            _ => {}
        }
        if is_unknown(read)
            && matches!(folds.last(), Some(Fold::Sum(last) | Fold::Aggregate(last)) if *last == position)
        {
            return Err(not_modelled!("the expression that computes the column {}, which merges combine", read.name));
        }
    }
    for members in maps
        .into_iter()
        .map(|(_, members)| members)
        .filter(|members| members.len() > 1 && !members.iter().any(|&at| in_key(at)))
    {
        let is_key =
            |&at: &usize| at == members[0] || ["ID", "Key", "Type"].iter().any(|end| fields[at].name.ends_with(end));
        let (keys, values): (Vec<_>, Vec<_>) = members.iter().copied().partition(is_key);
        if keys.iter().all(|&at| can_be_map_key(item_type(&fields[at]).plain()))
            && values.iter().all(|&at| item_type(&fields[at]).base().is_number())
        {
            folds.push(Fold::Map { keys, values });
        }
    }
    Ok(folds)
}

fn can_be_map_key(ty: &DataType) -> bool {
    use DataType::*;
    ty.is_integer() || ty.is_string() || matches!(ty, Date | Date32 | DateTime(_) | Enum8(_) | Enum16(_) | Ipv4)
}

fn item_type(field: &Field) -> &DataType {
    if let DataType::Array(item) = &field.ty { item } else { &field.ty }
}

/// `targets` gives, for each row of each source, the row of `merged` that it goes into.
pub fn apply(fold: &Fold, sources: &[Source], targets: &[Vec<u32>], merged: &mut Block) -> Result<()> {
    let position = match fold {
        Fold::Map { keys, values } => return sum_map(keys, values, sources, targets, merged),
        Fold::Sum(position) | Fold::Aggregate(position) => *position,
    };
    let count = merged.rows;
    let ty = &merged.fields[position].ty;
    let mut accumulator = match ty {
        DataType::Aggregate(aggregate) | DataType::SimpleAggregate(aggregate) => Aggregate::of_type(aggregate)?,
        _ => sum_in_own_type(ty)?,
    }
    .accumulator();
    let holds_states = matches!(ty, DataType::Aggregate(_));
    for (source, ids) in sources.iter().zip(targets) {
        let (groups, column) = (Groups::Many { ids, count }, &source.data.columns[position..=position]);
        if holds_states { accumulator.merge(groups, &column[0])? } else { accumulator.add(groups, column)? }
    }
    merged.columns[position] = if holds_states { accumulator.states(count)? } else { accumulator.finish(count)? };
    Ok(())
}

fn sum_in_own_type(ty: &DataType) -> Result<Aggregate> {
    Aggregate::resolve("sumWithOverflow", &[], std::slice::from_ref(ty.plain()))
}

/// Each map comes out sorted by key, without the entries whose values are all zero.
fn sum_map(
    keys: &[usize],
    values: &[usize],
    sources: &[Source],
    targets: &[Vec<u32>],
    merged: &mut Block,
) -> Result<()> {
    let arrays = |position: usize| {
        let pieces: Vec<_> = sources.iter().map(|source| source.data.columns[position].clone()).collect();
        Column::concat(&pieces).arrays().trimmed()
    };
    let offsets = arrays(keys[0]).offsets;
    let items = |position: usize| match arrays(position) {
        arrays if arrays.offsets == offsets => Ok((*arrays.items).clone()),
        _ => bail!(BAD_ARGUMENTS, "Sizes of keys and values arrays do not match"),
    };
    let owners = (targets.iter().flatten().zip(offsets.windows(2)))
        .flat_map(|(&target, ends)| iter::repeat_n(target, (ends[1] - ends[0]) as usize));
    let mut entry_keys = vec![owners.collect::<Column>()];
    for &position in keys {
        entry_keys.push(items(position)?);
    }

    let total = entry_keys[0].len();
    let ascending: Vec<_> = entry_keys.iter().map(|column| (column.clone(), Direction::default())).collect();
    let order = permutation(&ascending, total, None).unwrap_or_else(|| (0..total as u32).collect());
    let changes = key_changes(&entry_keys.iter().map(|column| column.take(&order)).collect::<Vec<_>>(), total);
    let (mut ids, mut firsts) = (vec![0; total], Vec::new());
    for (&item, &change) in order.iter().zip(&changes) {
        firsts.extend((change != 0).then_some(item));
        ids[item as usize] = firsts.len() as u32 - 1;
    }
    let mut sums = Vec::new();
    for &position in values {
        let mut accumulator = sum_in_own_type(item_type(&merged.fields[position]))?.accumulator();
        accumulator.add(Groups::Many { ids: &ids, count: firsts.len() }, &[items(position)?])?;
        sums.push(accumulator.finish(firsts.len())?);
    }

    let kept = Column::selected_rows(&any_nonzero(sums.iter(), firsts.len()));
    let kept_items: Vec<u32> = kept.iter().map(|&entry| firsts[entry as usize]).collect();
    let owners = entry_keys[0].take(&kept_items);
    let ends = (0..=merged.rows as u32).map(|row| owners.numbers::<u32>().partition_point(|&owner| owner < row) as u32);
    let offsets: data::Buffer<u32> = ends.collect();
    let columns = entry_keys[1..].iter().map(|key| key.take(&kept_items)).chain(sums.iter().map(|sum| sum.take(&kept)));
    for (&position, items) in keys.iter().chain(values).zip(columns) {
        merged.columns[position] = Column::Arrays(Arrays { offsets: offsets.clone(), items: items.into() });
    }
    Ok(())
}

/// 1 for the rows that stay: a row goes if sums are all that is combined, and every one of them is zero.
pub fn nonzero_rows(folds: &[Fold], merged: &Block) -> Option<Vec<u8>> {
    let sums = folds.iter().map(|fold| if let Fold::Sum(at) = fold { Some(&merged.columns[*at]) } else { None });
    let sums = sums.collect::<Option<Vec<_>>>().filter(|sums| !sums.is_empty())?;
    Some(any_nonzero(sums.into_iter(), merged.rows))
}

/// The zero of a Nullable column is NULL.
fn any_nonzero<'a>(columns: impl Iterator<Item = &'a Column>, rows: usize) -> Vec<u8> {
    let mut nonzero = vec![0; rows];
    for column in columns {
        match column.split_nulls() {
            (_, Some(nulls)) => nonzero.iter_mut().zip(nulls.iter()).for_each(|(flag, null)| *flag |= null ^ 1),
            (values, None) => nonzero.iter_mut().zip(values.truth().iter()).for_each(|(flag, set)| *flag |= set),
        }
    }
    nonzero
}
