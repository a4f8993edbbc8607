//! Skip indexes: what each keeps of an index granule, and what a predicate can learn from that.

use std::sync::OnceLock;

use data::group::Grouper;
use data::text::{self, Style};
use data::{Block, Column, DataType, Field, Result, Value, not_modelled};
use expr::Bound;

use super::bloom::{Filter, Recipe};
use super::interval::show;
use super::predicate::Atom;
use super::probe::{Probe, Probes};
use super::{KeyCondition, Kind, Logic, Predicate, SkipIndex};
use crate::Granules;
use crate::part::write::extremes;

/// How many members of a set an explanation lists.
const MEMBERS_SHOWN: usize = 12;

/// One skip index of one part. An index granule is summarised when a read first consults it.
#[derive(Debug)]
pub struct SkipIndexData {
    kind: Kind,
    key: Vec<Bound>,
    columns: Vec<Column>,
    granules: Granules,
    granularity: usize,
    summaries: Vec<OnceLock<Summary>>,
}

#[derive(Debug)]
enum Summary {
    Extremes(Vec<(Value, Value)>),
    /// The distinct values, then the same again with defaults in place of NULLs.
    Members(Block),
    Filters(Vec<Filter>),
    /// A set over its limit.
    Nothing,
}

impl SkipIndex {
    /// The number of the part's granules in each of the index's.
    pub(crate) fn granularity(&self) -> usize {
        usize::try_from(self.definition.granularity).unwrap_or(usize::MAX).max(1)
    }

    pub fn build(&self, rows: &Block, granules: &Granules) -> Result<SkipIndexData> {
        Ok(SkipIndexData {
            kind: self.kind,
            key: self.key.bound.clone(),
            columns: self.key.evaluate(rows)?,
            granules: granules.clone(),
            granularity: self.granularity(),
            summaries: (0..granules.count().div_ceil(self.granularity())).map(|_| OnceLock::new()).collect(),
        })
    }

    /// The file that holds it, and an estimate of its bytes.
    pub fn file(&self, granules: &Granules) -> (String, u64) {
        let count = granules.count().div_ceil(self.granularity()) as u64;
        let rows = granules.rows(0..granules.count()).len() as u64;
        let bytes_per_column = match self.kind {
            Kind::MinMax => count * 16,
            Kind::Set { limit: 0 } | Kind::Unmodelled => rows * 4,
            Kind::Set { limit } => rows.min(count.saturating_mul(limit)) * 4,
            Kind::Bloom(Recipe::Values { bits_per_value, .. }) => rows * bits_per_value as u64 / 8,
            Kind::Bloom(Recipe::Tokens { bytes, .. }) => count * bytes as u64,
        };
        let extension = if self.kind == Kind::MinMax { "idx2" } else { "idx" };
        (format!("skp_idx_{}.{extension}", self.definition.name), 25 + bytes_per_column * self.key.bound.len() as u64)
    }
}

/// What a set index calls its columns.
fn member_field(position: usize, ty: &DataType) -> Field {
    Field::new(position.to_string(), ty.clone())
}

/// `None` once there are more than `limit`.
fn members(columns: &[Column], types: &[DataType], limit: u64) -> Option<Block> {
    let (mut distinct, rows) = (Grouper::new(types), columns[0].len());
    // A set that overflows mostly does so at once.
    let head = limit.saturating_mul(2).saturating_add(64).min(rows as u64) as usize;
    for rows in [0..head, head..rows].into_iter().filter(|rows| !rows.is_empty()) {
        distinct.assign(&Vec::from_iter(columns.iter().map(|column| column.slice(rows.clone()))), rows.len());
        if limit != 0 && distinct.groups() as u64 > limit {
            return None;
        }
    }
    let mut columns = distinct.keys();
    columns.extend(Vec::from_iter(columns.iter().zip(types).map(|(column, ty)| with_default_for_null(column, ty))));
    let fields = types.iter().chain(types).enumerate().map(|(position, ty)| member_field(position, ty));
    Some(Block { fields: fields.collect(), columns, rows: distinct.groups() })
}

fn with_default_for_null(column: &Column, ty: &DataType) -> Column {
    let (values, Some(nulls)) = column.split_nulls() else { return column.clone() };
    let rows: Vec<u32> = nulls.iter().zip(1..).map(|(&null, row)| if null == 0 { row } else { 0 }).collect();
    let values = Column::concat(&[Column::defaults(ty.base(), 1), values.clone()]).take(&rows);
    Column::Nullable { nulls: vec![0; rows.len()].into(), values: values.into() }
}

impl SkipIndexData {
    /// False once the index's definition, or a column's name or type, has changed.
    pub(crate) fn belongs_to(&self, index: &SkipIndex) -> bool {
        self.kind == index.kind && self.key == index.key.bound && self.granularity == index.granularity()
    }

    fn summary(&self, granule: usize) -> &Summary {
        let position = granule / self.granularity;
        self.summaries[position].get_or_init(|| {
            let first = position * self.granularity;
            let rows = self.granules.rows(first..first.saturating_add(self.granularity).min(self.granules.count()));
            let columns: Vec<_> = self.columns.iter().map(|column| column.slice(rows.clone())).collect();
            let types: Vec<DataType> = self.key.iter().map(|key| key.ty.clone()).collect();
            match self.kind {
                Kind::MinMax => Summary::Extremes(columns.iter().map(extremes).collect()),
                Kind::Bloom(recipe) => Summary::Filters(recipe.filters(&columns, &types)),
                Kind::Set { limit } => members(&columns, &types, limit).map_or(Summary::Nothing, Summary::Members),
                Kind::Unmodelled => Summary::Nothing,
            }
        })
    }

    /// Whether the least value of any granule passes the test.
    pub(crate) fn has_bound(&self, test: fn(&Value) -> bool) -> bool {
        (0..self.granules.count()).any(|granule| {
            matches!(self.summary(granule), Summary::Extremes(extremes) if extremes.iter().any(|(least, _)| test(least)))
        })
    }

    /// What the index knows of the index granule that covers this granule of the part.
    pub(crate) fn describe(&self, granule: usize) -> String {
        let describe_column = |(position, key): (usize, &Bound)| match self.summary(granule) {
            Summary::Extremes(extremes) => describe_extremes(key, &extremes[position]),
            Summary::Filters(filters) => format!("{key}: {}", filters[position].describe()),
            Summary::Nothing => format!("{key}: too many values to list"),
            Summary::Members(members) => {
                let member = |row| text::display(&members.columns[position], &key.ty, row, Style::Quoted);
                let shown: Vec<_> = (0..members.rows.min(MEMBERS_SHOWN)).map(member).collect();
                format!("{key} in {{{}{}}}", shown.join(", "), if members.rows > MEMBERS_SHOWN { ", …" } else { "" })
            }
        };
        self.key.iter().enumerate().map(describe_column).collect::<Vec<_>>().join("; ")
    }
}

pub(crate) fn describe_extremes(key: &Bound, (least, greatest): &(Value, Value)) -> String {
    format!("{key} from {} to {}", show(least, &key.ty), show(greatest, &key.ty))
}

pub(crate) struct SkipCondition {
    test: Test,
    /// The part of the predicate that the index can judge.
    pub text: String,
}

enum Test {
    Range(KeyCondition),
    /// Evaluated on a set's members.
    Members(Predicate),
    Probes(Recipe, Logic<Probe>),
}

fn describe_judged(predicate: &Predicate, is_judged: &dyn Fn(&Atom) -> bool) -> String {
    predicate.map(&|atom| is_judged(atom).then(|| Logic::Atom(atom.to_string()))).describe(&mut String::clone)
}

impl SkipCondition {
    /// `None` if ClickHouse would not consult the index. Except for a set, one atom that it understands is enough,
    /// even in an OR with one that it does not.
    pub fn new(index: &SkipIndex, predicate: &Predicate) -> Result<Option<SkipCondition>> {
        let Kind::Bloom(recipe) = index.kind else { return Ok(Self::of_values(index, predicate)) };
        let probes = Probes { key: &index.key.bound, recipe, is_mismatched: false.into() };
        let tests = predicate.map(&|atom| probes.of(atom));
        if probes.is_mismatched.get() {
            let name = &index.definition.name;
            return Err(not_modelled!(
                "a constant of another type against the index {name}, on which ClickHouse fails"
            ));
        }
        let text = || describe_judged(predicate, &|atom| probes.of(atom).is_some());
        Ok(tests.has_atom().then(|| SkipCondition { text: text(), test: Test::Probes(recipe, tests) }))
    }

    fn of_values(index: &SkipIndex, predicate: &Predicate) -> Option<SkipCondition> {
        let key = &index.key.bound[..];

        match index.kind {
            Kind::MinMax => {
                let condition = Some(KeyCondition::new(predicate, key)).filter(KeyCondition::has_atom)?;
                Some(SkipCondition { text: condition.describe().1, test: Test::Range(condition) })
            }
            Kind::Set { .. } => {
                let member_from = |first: usize, node: &Bound| {
                    let position = key.iter().position(|key| key == node)?;
                    Some(Bound::column(&member_field(first + position, &node.ty)))
                };
                let member = |node: &Bound| member_from(0, node);
                // Where a test gives NULL, ClickHouse goes by its answer for the type's default.
                let test = |atom: &Atom| {
                    let on_defaults =
                        atom.over(&|node| member_from(key.len(), node)).filter(|_| atom.test.ty.is_nullable());
                    Some(Logic::Any([atom.over(&member)?].into_iter().chain(on_defaults).map(Logic::Atom).collect()))
                };
                let members = Some(predicate.map(&test)).filter(Logic::is_useful)?;
                let text = describe_judged(predicate, &|atom| atom.over(&member).is_some());
                Some(SkipCondition { text, test: Test::Members(members) })
            }
            Kind::Bloom(_) | Kind::Unmodelled => None,
        }
    }

    /// Whether it asks a min-max index for the floats outside a range.
    pub fn excludes_floats(&self) -> bool {
        matches!(&self.test, Test::Range(condition) if condition.excludes_floats())
    }

    pub fn may_hold_in(&self, data: &SkipIndexData, granule: usize) -> bool {
        match (&self.test, data.summary(granule)) {
            (Test::Range(condition), Summary::Extremes(extremes)) => condition.may_hold_within(extremes),
            // A failure is left for the scan to report, if the rows that cause it get that far.
            (Test::Members(predicate), Summary::Members(members)) => {
                predicate.evaluate(members).ok().is_none_or(|matches| matches.contains(&1))
            }
            (Test::Probes(recipe, probes), Summary::Filters(filters)) => {
                probes.may_be_true(&|probe| recipe.may_contain_all(&filters[probe.column], &probe.items))
            }
            _ => true,
        }
    }
}
