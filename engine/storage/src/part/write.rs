//! From rows to parts.

use std::cmp::{max_by, min_by};
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::Arc;

use data::group::Grouper;
use data::sort::{Direction, compare_bytes, permutation};
use data::{Block, Buffer, Column, Field, Native, Result, Value, bail, match_numbers, not_modelled};
use expr::{Context, Node};
use siphasher::sip128::{Hasher128, SipHasher13};

use super::files::{self, Links};
use super::streams::serialize;
use super::{granules, ttl};
use crate::merge::{Fates, collapse_inserted};
use crate::table::{Key, if_modelled, require_known};
use crate::{Disk, FileIds, Format, Granules, MergeRule, Origin, Part, PartName, PartitionValue, Schema};

/// The rows of one partition, in key order, with all the table's stored columns.
#[derive(Clone, Debug)]
pub struct SortedRows {
    pub partition: Arc<PartitionValue>,
    pub data: Block,
    pub origins: Buffer<Origin>,
}

/// One partition's share of an inserted block.
pub struct Inserted {
    pub rows: SortedRows,
    /// 1 if the engine's merge has been applied, as `optimize_on_insert` does; otherwise 0.
    pub level: u32,
    /// The part's min-max index, which ClickHouse takes before the engine's merge.
    pub minmax: Vec<(Value, Value)>,
    pub fates: Fates,
}

impl SortedRows {
    /// What insert deduplication compares.
    pub fn checksum(&self) -> u128 {
        checksum(&self.data)
    }

    pub(crate) fn take(&self, rows: &[u32]) -> SortedRows {
        let origins = rows.iter().map(|&row| self.origins[row as usize]).collect();
        SortedRows { partition: self.partition.clone(), data: self.data.take(rows), origins }
    }
}

fn checksum(data: &Block) -> u128 {
    let (mut hasher, mut bytes) = (SipHasher13::new(), Vec::new());
    for column in &data.columns {
        bytes.clear();
        serialize(column, &mut bytes);
        hasher.write(&bytes);
    }
    hasher.finish128().as_u128()
}

/// Splits a block by partition, in ClickHouse's order, then sorts and collapses each share. A share may be left
/// with no rows. The block's rows get consecutive origins.
pub fn prepare(schema: &Schema, block: &Block, first_origin: Origin, context: &Context) -> Result<Vec<Inserted>> {
    if block.rows == 0 {
        return Ok(Vec::new());
    }
    let block = &block.with_dictionaries();
    let shares = split(schema, block, context)?;
    let collapses = schema.rule != MergeRule::Keep && context.settings.flag("optimize_on_insert");
    let prepare_share = |Share { partition, rows }: Share| {
        // Picking the share out in the block's order first leaves the shuffle a piece that fits in the cache.
        let own = rows.as_ref().map_or_else(|| block.clone(), |rows| block.take(rows));
        let origin = |row: u32| first_origin.wrapping_add(rows.as_ref().map_or(row, |rows| rows[row as usize]));
        let (data, origins) = match sorted_order(&schema.sorting_key.evaluate(&own)?, own.rows) {
            Some(order) => (own.take(&order), order.into_iter().map(origin).collect()),
            None => (own.clone(), (0..own.rows as u32).map(origin).collect()),
        };
        let (mut rows, mut fates) = (SortedRows { partition: Arc::new(partition), data, origins }, Fates::default());
        let minmax = minmax(schema, &rows.data);
        if collapses {
            rows = collapse_inserted(schema, rows, &mut fates)?;
        }
        Ok(Inserted { rows, level: collapses.into(), minmax, fates })
    };
    shares.into_iter().map(prepare_share).collect()
}

struct Share {
    partition: PartitionValue,
    /// `None` for the whole block.
    rows: Option<Vec<u32>>,
}

/// Partitions come in the order of their first rows.
fn split(schema: &Schema, block: &Block, context: &Context) -> Result<Vec<Share>> {
    let types = schema.partition_key.types();
    if types.is_empty() {
        return Ok(vec![Share { partition: PartitionValue::new(&[], &[], 0), rows: None }]);
    }
    let mut grouper = Grouper::new(&types);
    let groups = grouper.assign(&schema.partition_key.evaluate(block)?, block.rows);
    let (count, limit) = (grouper.groups(), context.settings.number("max_partitions_per_insert_block"));
    if limit > 0 && count as u64 > limit && context.settings.flag("throw_on_max_partitions_per_insert_block") {
        bail!(
            TOO_MANY_PARTS,
            "Too many partitions for single INSERT block (more than {limit}). The limit is controlled by the \
             'max_partitions_per_insert_block' setting"
        );
    }
    check_part_limit(count)?;
    let mut rows = vec![Vec::new(); count];
    if count > 1 {
        groups.iter().zip(0..).for_each(|(&group, row)| rows[group as usize].push(row));
    }
    let values = grouper.keys();
    let share = |(group, rows)| Share {
        partition: PartitionValue::new(&values, &types, group),
        rows: (count > 1).then_some(rows),
    };
    Ok(rows.into_iter().enumerate().map(share).collect())
}

/// For the parts or the blocks that one statement writes.
pub fn check_part_limit(count: usize) -> Result<()> {
    const MOST: usize = 100_000;
    if count > MOST { Err(not_modelled!("a statement that writes more than {MOST} parts or blocks")) } else { Ok(()) }
}

/// The rows in key order, or `None` if they are in it already.
pub(crate) fn sorted_order(keys: &[Column], rows: usize) -> Option<Vec<u32>> {
    permutation(&Vec::from_iter(keys.iter().map(|key| (key.clone(), Direction::default()))), rows, None)
}

/// Writes the part of an INSERT, on the disk that its TTL asks for.
pub fn write_inserted(
    schema: &Schema,
    rows: SortedRows,
    minmax: Vec<(Value, Value)>,
    name: PartName,
    file_ids: &mut FileIds,
    context: &Context,
) -> Result<Part> {
    let bytes = bytes_in_memory(schema, &rows.data)?;
    let format = choose_format(schema, bytes, rows.data.rows);
    let granules = granules::cut(&[(rows.data.rows, bytes)], format, &schema.settings);
    let mut part = Part::assemble(schema, rows, minmax, name, format, granules, context)?;
    let indexed = context.settings.flag("materialize_skip_indexes_on_insert");
    part.build_indexes(schema, &part.data.clone(), &|_| indexed, &|_| true)?;
    part.ttl_ranges = ttl::ranges(schema, &part.data, None, context)?;
    part.disk = ttl::disk_due(schema, &part, context.now).unwrap_or(Disk::Default);
    part.list_files(schema, &Links::default(), file_ids);
    Ok(part)
}

pub(crate) fn choose_format(schema: &Schema, bytes: u64, rows: usize) -> Format {
    let setting = |name| schema.settings.number(name);
    let small = bytes < setting("min_bytes_for_wide_part") || (rows as u64) < setting("min_rows_for_wide_part");
    if small && setting("index_granularity_bytes") > 0 { Format::Compact } else { Format::Wide }
}

/// The size of the block that ClickHouse writes, which also holds the values of key and index expressions.
fn bytes_in_memory(schema: &Schema, data: &Block) -> Result<u64> {
    const SAMPLE_ROWS: usize = 1024;
    let sample = data.slice(0..data.rows.min(SAMPLE_ROWS));
    let mut computed = Key::default();
    for expression in schema.skip_indexes.iter().flat_map(|index| &index.key.bound).chain(&schema.sorting_key.bound) {
        let known = require_known(data, &expression.columns()).is_ok();
        if known && !matches!(expression.node, Node::Column(_)) && !computed.bound.contains(expression) {
            computed.bound.push(expression.clone());
        }
    }
    let sampled: u64 =
        computed.evaluate(&sample)?.iter().zip(computed.types()).map(|(column, ty)| column.byte_size(&ty)).sum();
    Ok(data.byte_size() + sampled * data.rows as u64 / sample.rows.max(1) as u64)
}

pub(crate) fn cut_granules(schema: &Schema, data: &Block, blocks: &[usize], format: Format) -> Result<Granules> {
    let (mut sized, mut start) = (Vec::new(), 0);
    for &rows in blocks {
        sized.push((rows, bytes_in_memory(schema, &data.slice(start..start + rows))?));
        start += rows;
    }
    Ok(granules::cut(&sized, format, &schema.settings))
}

pub(crate) fn minmax(schema: &Schema, data: &Block) -> Vec<(Value, Value)> {
    let fields = schema.partition_key.columns();
    fields
        .iter()
        .filter_map(|field| data.column(&field.name))
        .filter(|column| !column.is_empty())
        .map(extremes)
        .collect()
}

/// NULL counts as the greatest value, and NaN does not count.
pub(crate) fn extremes(column: &Column) -> (Value, Value) {
    let by_bytes = |left: &&[u8], right: &&[u8]| compare_bytes(left, right);
    let ends = match_numbers!(column, numbers => number_extremes(numbers), Column::Strings(strings) => {
        let widen = |(least, greatest), text| (min_by(least, text, by_bytes), max_by(greatest, text, by_bytes));
        let (least, greatest) = strings.iter().fold((strings.get(0), strings.get(0)), widen);
        Column::Strings([least, greatest].into_iter().collect())
    }
    _ => {
        let first = |direction| permutation(&[(column.clone(), direction)], column.len(), Some(1)).map_or(0, |order| order[0]);
        column.take(&[first(Direction::default()), first(Direction { descending: true, nulls_first: true })])
    });
    (ends.value(0), ends.value(1))
}

fn number_extremes<T: Native>(numbers: &[T]) -> Column {
    let first = *numbers.iter().find(|number| number.partial_cmp(number).is_some()).unwrap_or(&numbers[0]);
    let widen = |[least, greatest]: [T; 2], &number: &T| {
        [if number < least { number } else { least }, if number > greatest { number } else { greatest }]
    };
    numbers.iter().fold([first; 2], widen).into_iter().collect()
}

impl Part {
    /// The same as that of the inserted rows that it holds.
    pub fn checksum(&self) -> u128 {
        checksum(&self.data)
    }

    /// A part with its primary index, on the default disk, with no files yet.
    pub(crate) fn assemble(
        schema: &Schema,
        rows: SortedRows,
        minmax: Vec<(Value, Value)>,
        name: PartName,
        format: Format,
        granules: Granules,
        context: &Context,
    ) -> Result<Part> {
        let SortedRows { partition, data, origins } = rows;
        let has_final_mark = schema.settings.number("index_granularity_bytes") > 0;
        let mut marked = granules.0[..granules.count()].to_vec();
        marked.extend((data.rows as u32).checked_sub(1).filter(|_| has_final_mark));
        Ok(Part {
            name,
            partition,
            format,
            disk: Disk::Default,
            written_at: context.now,
            origins,
            granules,
            has_final_mark,
            knows_substreams: data.rows > 0,
            primary_index: schema.primary_key.evaluate(&data.take(&marked))?,
            minmax,
            skip_indexes: BTreeMap::new(),
            projections: BTreeMap::new(),
            files: Arc::default(),
            ttl_ranges: Vec::new(),
            column_ids: data.fields.iter().map(|field| schema.column_id(&field.name)).collect(),
            data,
        })
    }

    /// Replaces the columns by others of the same rows, named as in `schema`.
    pub(crate) fn set_data(&mut self, schema: &Schema, data: Block) {
        self.column_ids = data.fields.iter().map(|field| schema.column_id(&field.name)).collect();
        self.data = data;
    }

    pub(crate) fn keep_columns(&mut self, schema: &Schema, keep: &dyn Fn(&Field) -> bool) {
        let mut data = Block::of_rows(self.rows());
        for (field, column) in self.data.iter().filter(|(field, _)| keep(field)) {
            data.push(field.clone(), column.clone());
        }
        self.set_data(schema, data);
    }

    /// Builds the chosen skip indexes and projections, but for those that read an unknown column.
    pub(crate) fn build_indexes(
        &mut self,
        schema: &Schema,
        rows: &Block,
        skip_index: &dyn Fn(&str) -> bool,
        projection: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        for index in schema.skip_indexes.iter().filter(|index| skip_index(&index.definition.name)) {
            let built = require_known(rows, &index.key.columns()).and_then(|()| index.build(rows, &self.granules));
            self.skip_indexes.remove(&index.definition.name);
            self.skip_indexes.extend(if_modelled(built)?.map(|data| (index.definition.name.clone(), Arc::new(data))));
        }
        for chosen in schema.projections.iter().filter(|chosen| projection(&chosen.name)) {
            let count = if_modelled(chosen.count_rows(rows))?.filter(|_| rows.rows > 0);
            self.projections.remove(&chosen.name);
            self.projections.extend(count.map(|count| (chosen.name.clone(), count)));
        }
        Ok(())
    }

    pub(crate) fn list_files(&mut self, schema: &Schema, links: &Links, file_ids: &mut FileIds) {
        self.files = files::list(schema, self, links, file_ids);
    }
}
