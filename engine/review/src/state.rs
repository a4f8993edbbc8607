//! A table's rows at one moment, and how those of two moments correspond.

use std::ops::Range;
use std::sync::Arc;

use cluster::{TableId, World};
use data::group::Grouper;
use data::sort::compare_rows;
use data::text::{Style, display, write_value};
use data::{Block, Column, DataType, Field, Result, Value, not_modelled};
use expr::Bound;
use storage::table::ROW_EXISTS;
use storage::{Origin, Part};

/// The partner of a row that has none.
pub const GONE: u32 = u32::MAX;

/// Rows are numbered through all the active parts, the hidden ones too.
#[derive(Clone, Default)]
pub struct State {
    /// The stored columns whose values the model knows.
    pub fields: Vec<Field>,
    key: Vec<Field>,
    pub pieces: Vec<Piece>,
    pub origins: Vec<Origin>,
    /// 0 for a row that a lightweight DELETE hid.
    pub visible: Vec<u8>,
}

#[derive(Clone)]
pub struct Piece {
    pub part: Arc<Part>,
    pub rows: Range<usize>,
    block: Block,
}

/// What became of each row of an earlier state.
pub struct Diff {
    /// Its number in the later state, or [`GONE`].
    pub partners: Vec<u32>,
    /// 1 if it differs or has gone.
    pub changed: Vec<u8>,
    /// The later state's rows that are no row's partner.
    pub added: Vec<u32>,
}

pub fn ones(mask: &[u8]) -> usize {
    mask.iter().filter(|&&flag| flag != 0).count()
}

impl State {
    /// A table that has been dropped has no rows.
    pub fn read(world: &World, id: &TableId) -> Result<State> {
        let Some(table) = world.table(id).ok().and_then(|table| table.merge_tree()) else {
            return Ok(State::default());
        };
        let (replica, schema) = (world.connection().replica, &table.schema);
        let (parts, context) = (&table.replica(replica).active, world.context(replica));
        let mut state = State { key: schema.sorting_key.columns(), ..State::default() };
        for part in parts {
            let rows = state.origins.len()..state.origins.len() + part.rows();
            match part.data.column(ROW_EXISTS) {
                Some(mask) => state.visible.extend_from_slice(mask.numbers()),
                None => state.visible.resize(rows.end, 1),
            }
            state.origins.extend_from_slice(&part.origins);
            state.pieces.push(Piece { part: part.clone(), rows, block: Block::of_rows(part.rows()) });
        }
        for field in &schema.columns.stored {
            let read = |part: &Arc<Part>| part.read(schema, std::slice::from_ref(field), 0..part.rows(), &context);
            let blocks = match parts.iter().map(read).collect::<Result<Vec<_>>>() {
                Err(error) if error.is_not_modelled() => continue,
                blocks => blocks?,
            };
            for (piece, mut block) in state.pieces.iter_mut().zip(blocks) {
                piece.block.push(field.clone(), block.columns.remove(0));
            }
            state.fields.push(field.clone());
        }
        Ok(state)
    }

    /// With only those rows visible that FINAL gives. `world` is the one that it was read from.
    pub fn under_final(&self, world: &World, id: &TableId) -> Result<State> {
        let query = format!("SELECT _part_starting_offset + _part_offset FROM {id} FINAL");
        let mut visible = vec![0; self.visible.len()];
        if let Some(answer) = session::execute(&mut world.clone(), &query).result? {
            answer.rows.block.columns[0].numbers::<u64>().iter().for_each(|&row| visible[row as usize] = 1);
        }
        Ok(State { visible, ..self.clone() })
    }

    pub fn count(&self) -> usize {
        ones(&self.visible)
    }

    fn column(&self, field: &Field) -> Result<Column> {
        let of_piece = |Piece { part, block, .. }: &Piece| {
            let repeated = |text: &str| Column::from_values(&field.ty, &[Value::from(text)]).repeat(part.rows());
            Ok(match (block.column(&field.name), &*field.name) {
                (Some(column), _) => column.clone(),
                (_, "_partition_id") => repeated(&part.partition.id),
                (_, "_part") => repeated(&part.name.to_string()),
                (_, "_part_offset") => (0..part.rows() as u64).collect(),
                (_, name) => return Err(not_modelled!("the column {name} in a review")),
            })
        };
        let columns = self.pieces.iter().map(of_piece).collect::<Result<Vec<_>>>()?;
        Ok(if columns.is_empty() { Column::defaults(&field.ty, 0) } else { Column::concat(&columns) })
    }

    /// The value for each row that `chosen` marks, in order. It never sees the others, so cannot fail on them.
    pub fn evaluate(&self, bound: &Bound, chosen: &[u8]) -> Result<Column> {
        let fields = bound.columns();
        let columns = fields.iter().map(|field| self.column(field)).collect::<Result<_>>()?;
        bound.evaluate(&Block { fields, columns, rows: self.visible.len() }.filter(chosen))
    }

    /// 1 for each row that `chosen` marks and the predicate holds for.
    pub fn matches(&self, predicate: &Bound, chosen: &[u8]) -> Result<Vec<u8>> {
        Ok(spread(&self.evaluate(predicate, chosen)?.truth(), chosen))
    }

    /// 1 for the visible rows of those partitions; of all, if none is given.
    pub fn in_partitions(&self, ids: &[String]) -> Vec<u8> {
        let mut mask = self.visible.clone();
        let is_outside = |piece: &&Piece| !ids.is_empty() && !ids.iter().any(|id| **id == *piece.part.partition.id);
        self.pieces.iter().filter(is_outside).for_each(|piece| mask[piece.rows.clone()].fill(0));
        mask
    }

    pub fn piece_of(&self, row: usize) -> &Piece {
        &self.pieces[self.pieces.partition_point(|piece| piece.rows.end <= row)]
    }

    /// As SQL literals, and blank for a column that the table does not have.
    pub fn values(&self, row: usize, fields: &[Field]) -> Vec<String> {
        let Piece { block, rows, .. } = self.piece_of(row);
        let cell = |at: usize| literal(&block.columns[at], &block.fields[at].ty, row - rows.start);
        fields.iter().map(|field| block.position(&field.name).map(cell).unwrap_or_default()).collect()
    }

    /// Numbers the distinct values of `fields` among some rows of this state, and looks up some rows of another.
    fn group(&self, fields: &[Field], rows: &[u32], other: &State, others: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
        let keys = |state: &State, rows: &[u32]| -> Result<Vec<Column>> {
            fields.iter().map(|field| Ok(state.column(field)?.take(rows))).collect()
        };
        let mut grouper = Grouper::new(&fields.iter().map(|field| field.ty.clone()).collect::<Vec<DataType>>());
        let groups = grouper.assign(&keys(self, rows)?, rows.len());
        Ok((groups, grouper.find(&keys(other, others)?, others.len())))
    }

    /// How many of the rows listed have the sorting key of another visible row that `among` marks.
    pub fn sharing_keys(&self, rows: &[u32], among: &[u8]) -> Result<usize> {
        let (groups, found) = self.group(&self.key, rows, self, &Column::selected_rows(among))?;
        let mut members = vec![0_u32; rows.len()];
        found.iter().filter(|&&group| group != Grouper::ABSENT).for_each(|&group| members[group as usize] += 1);
        let is_shared = |&(&row, &group): &(&u32, &u32)| members[group as usize] > u32::from(among[row as usize]);
        Ok(rows.iter().zip(&groups).filter(is_shared).count())
    }

    /// A row is known by its origin. One that was deleted and inserted again has a new origin, so what is left over
    /// is paired by all its values, and then by its sorting key.
    pub fn diff(&self, later: &State) -> Result<Diff> {
        let mut by_origin = vec![GONE; self.origins.iter().max().map_or(0, |&last| last as usize + 1)];
        for row in Column::selected_rows(&self.visible).into_iter().rev() {
            by_origin[self.origins[row as usize] as usize] = row;
        }
        let (mut partners, mut added) = (vec![GONE; self.origins.len()], Vec::new());
        for row in Column::selected_rows(&later.visible) {
            match by_origin.get_mut(later.origins[row as usize] as usize).map(|slot| std::mem::replace(slot, GONE)) {
                Some(earlier) if earlier != GONE => partners[earlier as usize] = row,
                _ => added.push(row),
            }
        }
        for fields in [&self.fields, &self.key] {
            if !added.is_empty() && !fields.is_empty() && fields.iter().all(|field| later.fields.contains(field)) {
                self.pair(fields, later, &mut partners, &mut added)?;
            }
        }
        let lost = |(&partner, &visible): (&u32, &u8)| u8::from(partner == GONE) & visible;
        let mut changed: Vec<u8> = partners.iter().zip(&self.visible).map(lost).collect();
        let is_in_place = self.origins == later.origins && self.pieces.len() == later.pieces.len();
        for field in &self.fields {
            let is_same = |(old, new): (&Piece, &Piece)| old.block.column(&field.name) == new.block.column(&field.name);
            if !(is_in_place && later.fields.contains(field) && self.pieces.iter().zip(&later.pieces).all(is_same)) {
                self.mark_changes(field, later, &partners, &mut changed)?;
            }
        }
        Ok(Diff { partners, changed, added })
    }

    fn pair(&self, fields: &[Field], later: &State, partners: &mut [u32], added: &mut Vec<u32>) -> Result<()> {
        let mut lost = Column::selected_rows(&self.visible);
        lost.retain(|&row| partners[row as usize] == GONE);
        let (groups, found) = self.group(fields, &lost, later, added)?;
        let mut waiting = vec![Vec::new(); lost.len()];
        lost.iter().zip(groups).for_each(|(&row, group)| waiting[group as usize].push(row));
        for (row, group) in std::mem::take(added).into_iter().zip(found) {
            match waiting.get_mut(group as usize).and_then(Vec::pop) {
                Some(earlier) => partners[earlier as usize] = row,
                None => added.push(row),
            }
        }
        Ok(())
    }

    fn mark_changes(&self, field: &Field, later: &State, partners: &[u32], changed: &mut [u8]) -> Result<()> {
        let columns = later.fields.contains(field).then(|| Ok((self.column(field)?, later.column(field)?)));
        let (columns, fields) = (columns.transpose()?, std::slice::from_ref(field));
        for (row, &partner) in partners.iter().enumerate().filter(|(_, partner)| **partner != GONE) {
            changed[row] |= u8::from(match &columns {
                Some((old, new)) => differs(old, row, new, partner as usize),
                None => self.values(row, fields) != later.values(partner as usize, fields),
            });
        }
        Ok(())
    }
}

/// As SQL that gives the same value, even one that is not UTF-8, such as a hash.
pub fn literal(column: &Column, ty: &DataType, row: usize) -> String {
    let (mut bytes, mut text) = (Vec::new(), String::new());
    if write_value(&mut bytes, column, ty, row, Style::Quoted).is_err() {
        return display(column, ty, row, Style::Quoted);
    }
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        chunk.invalid().iter().for_each(|byte| text += &format!("\\x{byte:02X}"));
    }
    text
}

/// NULL is the same as NULL, NaN as NaN, and -0 as 0.
pub fn differs(left: &Column, left_row: usize, right: &Column, right_row: usize) -> bool {
    compare_rows(std::slice::from_ref(left), left_row, std::slice::from_ref(right), right_row).is_ne()
}

/// One value for each marked row becomes one for every row, with 0 for the others.
pub fn spread(values: &[u8], chosen: &[u8]) -> Vec<u8> {
    if values.len() == chosen.len() {
        return values.to_vec();
    }
    let mut values = values.iter().copied();
    chosen.iter().map(|&flag| if flag == 0 { 0 } else { values.next().unwrap_or(0) }).collect()
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && !self.changed.contains(&1)
    }
}
