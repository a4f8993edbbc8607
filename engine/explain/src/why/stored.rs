//! Finding rows in the active parts, and writing them out.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use cluster::{Event, PartRecord};
use data::sort::{Direction, compare_cells, compare_rows};
use data::text::{self, Style};
use data::{Block, Column, DataType, Field};
use storage::index::first_where;
use storage::table::ROW_EXISTS;
use storage::{MergeRule, Origin, Part, PartName};
use words::{code, shortened};

use super::Inquiry;

const VALUE_CHARACTERS: usize = 40;
/// How many of the rows that share a key are looked at.
pub(super) const MOST_RIVALS: usize = 1_000;

/// A row of an active part. Places sort in the order of insertion, among rows of one key and partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub part: usize,
    pub row: usize,
}

impl<'a> Inquiry<'a> {
    pub(super) fn part_at(&self, place: Place) -> &'a Arc<Part> {
        &self.state().active[place.part]
    }

    pub(super) fn origin_at(&self, place: Place) -> Origin {
        self.part_at(place).origins[place.row]
    }

    pub(super) fn locate(&self, origin: Origin) -> Option<Place> {
        let mut parts = self.state().active.iter().enumerate();
        parts.find_map(|(position, part)| Some(Place { part: position, row: position_of(part, origin)? }))
    }

    /// The active part that has the row.
    pub fn holder(&self, origin: Origin) -> Option<&'a PartName> {
        self.locate(origin).map(|place| &self.part_at(place).name)
    }

    /// `(2, 'b')` in `all_1_1_0`
    pub(super) fn describe(&self, place: Place) -> String {
        format!("{} in {}", self.values_at(place), code(&self.part_at(place).name))
    }

    pub(super) fn values_at(&self, place: Place) -> String {
        values(&self.part_at(place).data, place.row)
    }

    /// The columns as the table defines them now.
    pub(super) fn read(&self, part: &Part, fields: &[Field], rows: Range<usize>) -> Option<Block> {
        fields.iter().all(|field| self.schema().columns.stored_field(&field.name).is_some()).then_some(())?;
        part.read(self.schema(), fields, rows, &self.world.context(self.replica)).ok()
    }

    pub(super) fn read_column(&self, place: Place, name: &str) -> Option<Block> {
        let field = self.schema().columns.stored_field(name)?;
        self.read(self.part_at(place), std::slice::from_ref(field), place.row..place.row + 1)
    }

    /// A recorded part's rows, if the journal kept them or they are still on disk.
    pub(super) fn contents(&self, event: &'a Event, record: &'a PartRecord) -> Option<&'a Arc<Part>> {
        let on_disk = || {
            let (_, table) = self.world.tables().find(|(_, table)| table.serial == event.serial)?;
            table.merge_tree()?.replica(event.replica).directories().find(|part| part.name == record.name)
        };
        record.kept.as_ref().or_else(on_disk)
    }

    pub(super) fn keys(&self) -> Option<&[Vec<Column>]> {
        let key = &self.schema().sorting_key;
        let of_part = |part: &Arc<Part>| key.evaluate(&self.read(part, &key.columns(), 0..part.rows())?).ok();
        self.keys.get_or_init(|| self.state().active.iter().map(of_part).collect()).as_deref()
    }

    /// `id = 2`, or `(site, id) = (7, 2)`
    pub(super) fn key_at(&self, place: Place) -> String {
        let (key, columns) = (&self.schema().sorting_key, self.keys().map_or(&[][..], |keys| &keys[place.part]));
        let values = key.bound.iter().zip(columns).map(|(bound, column)| value(column, &bound.ty, place.row));
        code(match (&key.written[..], &values.collect::<Vec<_>>()[..]) {
            ([], _) => "tuple()".into(),
            ([name], [value]) => format!("{name} = {value}"),
            (names, values) => format!("({}) = ({})", words::joined(names), values.join(", ")),
        })
    }

    /// For each active part, the rows that have the same sorting key as this one, or where they would be.
    pub(super) fn key_ranges(&self, place: Place) -> Vec<Range<usize>> {
        let keys = self.keys().unwrap_or_default();
        let in_part = |(key, part): (&Vec<Column>, &Arc<Part>)| {
            let order = |row| compare_rows(key, row, &keys[place.part], place.row);
            let start = first_where(0..part.rows(), &|row| order(row).is_ge());
            start..first_where(start..part.rows(), &|row| order(row).is_gt())
        };
        keys.iter().zip(self.state().active.iter()).map(in_part).collect()
    }

    /// The first of the rows that share this one's sorting key, itself included. Masked rows do not count.
    pub(super) fn rivals(&self, place: Place) -> Vec<Place> {
        let ranges = self.key_ranges(place).into_iter().enumerate();
        let all = ranges.flat_map(|(part, rows)| rows.map(move |row| Place { part, row }));
        all.filter(|&rival| !self.is_masked(rival)).take(MOST_RIVALS).collect()
    }

    pub(super) fn is_masked(&self, place: Place) -> bool {
        is_masked(self.part_at(place), place.row)
    }

    /// The row that a ReplacingMergeTree would keep, were it to compare them all.
    pub(super) fn newest(&self, rivals: &[Place]) -> Option<Place> {
        let MergeRule::Replacing { version, .. } = &self.schema().rule else { return None };
        let version_at = |place| match version {
            Some(name) => Some((place, self.read_column(place, name)?.columns.pop())),
            None => Some((place, None)),
        };
        let versions: Vec<_> = rivals.iter().copied().map(version_at).collect::<Option<_>>()?;
        let newest = versions.iter().max_by(|(_, left), (_, right)| match left.as_ref().zip(right.as_ref()) {
            Some((left, right)) => compare_cells(left, 0, right, 0, Direction::default()),
            None => Ordering::Equal,
        });
        newest.filter(|_| rivals.len() < MOST_RIVALS).map(|(place, _)| *place)
    }
}

pub fn position_of(part: &Part, origin: Origin) -> Option<usize> {
    // `contains` compares many at a time, which `position` does not.
    const STRIDE: usize = 4096;
    let (stretch, origins) = part.origins.chunks(STRIDE).enumerate().find(|(_, origins)| origins.contains(&origin))?;
    Some(stretch * STRIDE + origins.iter().position(|&other| other == origin)?)
}

/// Whether a lightweight DELETE has masked the row.
pub fn is_masked(part: &Part, row: usize) -> bool {
    part.data.column(ROW_EXISTS).is_some_and(|exists| exists.numbers::<u8>()[row] == 0)
}

pub(super) fn value(column: &Column, ty: &DataType, row: usize) -> String {
    match ty {
        DataType::Aggregate(_) => "state".into(),
        DataType::Nothing => "?".into(),
        _ => shortened(&text::display(column, ty, row, Style::Quoted), VALUE_CHARACTERS),
    }
}

/// `(2, 'b')`, as code.
pub(super) fn values(block: &Block, row: usize) -> String {
    let stored = block.iter().filter(|(field, _)| &*field.name != ROW_EXISTS);
    let values: Vec<_> = stored.map(|(field, column)| value(column, &field.ty, row)).collect();
    code(format!("({})", values.join(", ")))
}
