//! Functions that choose one row of each group: min, max, argMin, argMax, any and anyLast.

use std::cmp::Ordering;

use data::sort::{Direction, compare_cells, extreme_string};
use data::{Column, DataType, Native, Result, match_numbers};

use super::recipe::Recipe;
use super::{Accumulator, Groups};
use crate::array_kernels::tuples_of;

/// The least and the greatest are judged by the last argument, and the earliest row wins a tie.
#[derive(Clone, Copy, PartialEq)]
pub enum Prefer {
    First,
    Last,
    Least,
    Greatest,
}

/// Gives the first argument of the chosen row. The state is whether there is such a row, and its arguments.
pub fn choose(prefer: Prefer, arguments: &[DataType]) -> Recipe {
    let state = DataType::tuple(vec![DataType::UInt8, DataType::tuple(arguments.to_vec())]);
    let defaults = Vec::from_iter(arguments.iter().map(|ty| Column::defaults(ty, 1)));
    Recipe::new(state, arguments[0].clone(), move || Choice {
        prefer,
        judge: judge(prefer, &defaults[defaults.len() - 1]),
        pieces: vec![defaults.clone()],
        kept_rows: 1,
        kept_bytes: 0,
        winners: Vec::new(),
    })
}

/// The exception to the rule for ties. With no GROUP BY, condition or NULLs, and a key that is a number of up to 64
/// bits, argMin and argMax take the first row of a block if it has the best key, and otherwise the last that has.
/// With a key that is no number, an unstable sort decides.
pub fn searching_blocks_backwards(recipe: Recipe, prefer: Prefer) -> Recipe {
    recipe.fed(move |inner, groups, arguments| {
        let keys = key_of(arguments);
        if !matches!(groups, Groups::One { rows: 1.. }) || keys.number_width().is_some_and(|bytes| bytes > 8) {
            return inner.add(groups, arguments);
        }
        let best = judge(prefer, &keys.slice(0..0)).extreme_row(prefer, keys);
        let same = |column: &Column, row| compare_cells(column, row, column, best, Direction::default()).is_eq();
        if keys.number_width().is_none() && (best..keys.len()).any(|row| same(keys, row) && !same(&arguments[0], row)) {
            return Err(data::not_modelled!("which of several rows with the best key argMin or argMax takes"));
        }
        let row = match best {
            0 => 0,
            first => match_numbers!(keys, keys => keys.iter().rposition(|key| *key == keys[first]), _ => None)
                .unwrap_or(first),
        };
        inner.add(Groups::One { rows: 1 }, &Vec::from_iter(arguments.iter().map(|column| column.slice(row..row + 1))))
    })
}

/// A row of one of the pieces. Piece 0 holds the defaults, for a group with no rows.
#[derive(Clone, Copy, Default, PartialEq)]
struct Place {
    piece: u32,
    row: u32,
}

/// Rows are chosen by position and copied a block at a time, so values of any type cost the same.
struct Choice {
    prefer: Prefer,
    judge: Box<dyn Judge>,
    /// The arguments of the rows that led their group at the end of some block.
    pieces: Vec<Vec<Column>>,
    kept_rows: usize,
    kept_bytes: u64,
    winners: Vec<Place>,
}

impl Choice {
    fn contest(&mut self, ids: &[u32], arguments: &[Column]) {
        let piece = self.pieces.len() as u32;
        self.pieces.push(arguments.to_vec());
        self.judge.contest(self.prefer, ids, &self.pieces, &mut self.winners);
        let mut kept = Vec::new();
        for (row, &id) in (0..).zip(ids) {
            let winner = &mut self.winners[id as usize];
            if *winner == (Place { piece, row }) {
                winner.row = kept.len() as u32;
                kept.push(row);
            }
        }
        if kept.len() < ids.len() {
            self.pieces[piece as usize] = arguments.iter().map(|column| column.take(&kept)).collect();
        }
        self.kept_rows += kept.len();
        self.kept_bytes += self.pieces[piece as usize].iter().map(Column::bytes_held).sum::<u64>();
        let spare_rows = if self.kept_bytes > 1 << 26 { 0 } else { data::BLOCK_ROWS };
        if self.kept_rows > 2 * self.winners.len() + spare_rows {
            self.drop_beaten_rows();
        }
    }

    fn drop_beaten_rows(&mut self) {
        let chosen = self.chosen(self.pieces[0].len());
        self.kept_bytes = chosen.iter().map(Column::bytes_held).sum();
        self.pieces.truncate(1);
        self.pieces.push(chosen);
        self.kept_rows = self.winners.len();
        for (row, winner) in (0..).zip(&mut self.winners).filter(|(_, winner)| winner.piece != 0) {
            *winner = Place { piece: 1, row };
        }
    }

    /// The first few arguments of each group's winner.
    fn chosen(&self, arguments: usize) -> Vec<Column> {
        let mut starts = vec![0];
        self.pieces.iter().for_each(|piece| starts.push(starts[starts.len() - 1] + piece[0].len() as u32));
        let rows = Vec::from_iter(self.winners.iter().map(|winner| starts[winner.piece as usize] + winner.row));
        let pieces = |argument: usize| Vec::from_iter(self.pieces.iter().map(|piece| piece[argument].clone()));
        (0..arguments).map(|argument| Column::concat(&pieces(argument)).take(&rows)).collect()
    }
}

impl Accumulator for Choice {
    fn add(&mut self, groups: Groups, arguments: &[Column]) -> Result<()> {
        self.winners.resize(groups.count().max(self.winners.len()), Place::default());
        match groups {
            Groups::One { rows: 0 } => {}
            Groups::One { rows } => {
                let row = match self.prefer {
                    Prefer::First => 0,
                    Prefer::Last => rows - 1,
                    prefer => self.judge.extreme_row(prefer, &arguments[arguments.len() - 1]),
                };
                self.contest(&[0], &Vec::from_iter(arguments.iter().map(|column| column.take(&[row as u32]))));
            }
            Groups::Many { ids, .. } => self.contest(ids, arguments),
        }
        Ok(())
    }

    fn merge(&mut self, groups: Groups, states: &Column) -> Result<()> {
        let rows = Column::selected_rows(states.elements()[0].numbers::<u8>());
        groups.with_rows(&rows, |groups| self.add(groups, states.elements()[1].take(&rows).elements()))
    }

    fn bytes_held(&self) -> u64 {
        self.kept_bytes + 16 * self.winners.len() as u64
    }

    fn states(mut self: Box<Self>, groups: usize) -> Result<Column> {
        self.winners.resize(groups, Place::default());
        let present = self.winners.iter().map(|winner| u8::from(winner.piece != 0)).collect();
        Ok(tuples_of(vec![present, tuples_of(self.chosen(self.pieces[0].len()))]))
    }

    fn finish(mut self: Box<Self>, groups: usize) -> Result<Column> {
        self.winners.resize(groups, Place::default());
        Ok(self.chosen(1).remove(0))
    }
}

/// Compares the keys of one layout.
trait Judge {
    /// The best row of a column that has some.
    fn extreme_row(&self, prefer: Prefer, keys: &Column) -> usize;

    /// Lets each row of the last piece challenge the winner of its group.
    fn contest(&mut self, prefer: Prefer, ids: &[u32], pieces: &[Vec<Column>], winners: &mut [Place]);
}

fn judge(prefer: Prefer, keys: &Column) -> Box<dyn Judge> {
    match prefer {
        Prefer::First | Prefer::Last => Box::new(AnyLayout),
        _ => match_numbers!(keys, keys => Box::new(Numbers(keys.to_vec())), _ => Box::new(AnyLayout)),
    }
}

/// The key of each group's winner. As in ClickHouse, NaN neither beats a number nor is beaten by one.
struct Numbers<T>(Vec<T>);

impl<T: Native> Judge for Numbers<T> {
    fn extreme_row(&self, prefer: Prefer, keys: &Column) -> usize {
        match prefer {
            Prefer::Least => extreme_row(keys.numbers::<T>(), |key, best| key < best),
            _ => extreme_row(keys.numbers::<T>(), |key, best| key > best),
        }
    }

    fn contest(&mut self, prefer: Prefer, ids: &[u32], pieces: &[Vec<Column>], winners: &mut [Place]) {
        self.0.resize(winners.len(), T::default());
        let piece = pieces.len() - 1;
        for (row, (&id, &key)) in (0..).zip(ids.iter().zip(key_of(&pieces[piece]).numbers::<T>().iter())) {
            let (winner, best) = (&mut winners[id as usize], &mut self.0[id as usize]);
            if winner.piece == 0 || if prefer == Prefer::Least { key < *best } else { key > *best } {
                (*winner, *best) = (Place { piece: piece as u32, row }, key);
            }
        }
    }
}

/// Finds the best chunk with a loop that vectorises, and only then the row within it.
fn extreme_row<T: Native>(keys: &[T], beats: impl Fn(T, T) -> bool) -> usize {
    const CHUNK: usize = 512;
    let (mut best, mut start) = (keys[0], 0);
    for (number, chunk) in keys.chunks(CHUNK).enumerate() {
        let challenger = chunk.iter().fold(best, |best, &key| if beats(key, best) { key } else { best });
        if beats(challenger, best) {
            (best, start) = (challenger, number * CHUNK);
        }
    }
    start + keys[start..].iter().position(|&key| key == best).unwrap_or(0)
}

struct AnyLayout;

impl AnyLayout {
    fn beats(prefer: Prefer, keys: &Column, row: usize, rivals: &Column, rival: usize) -> bool {
        // A NULL or NaN within an array or a tuple loses either way.
        let direction = Direction { descending: prefer == Prefer::Greatest, nulls_first: false };
        match prefer {
            Prefer::First => false,
            Prefer::Last => true,
            Prefer::Least | Prefer::Greatest => compare_cells(keys, row, rivals, rival, direction).is_lt(),
        }
    }
}

impl Judge for AnyLayout {
    fn extreme_row(&self, prefer: Prefer, keys: &Column) -> usize {
        if let Column::Strings(strings) = keys {
            return extreme_string(strings, if prefer == Prefer::Least { Ordering::Less } else { Ordering::Greater });
        }
        (1..keys.len()).fold(0, |best, row| if Self::beats(prefer, keys, row, keys, best) { row } else { best })
    }

    fn contest(&mut self, prefer: Prefer, ids: &[u32], pieces: &[Vec<Column>], winners: &mut [Place]) {
        let piece = pieces.len() - 1;
        let keys = key_of(&pieces[piece]);
        for (row, &id) in ids.iter().enumerate() {
            let winner = &mut winners[id as usize];
            let rivals = key_of(&pieces[winner.piece as usize]);
            if winner.piece == 0 || Self::beats(prefer, keys, row, rivals, winner.row as usize) {
                *winner = Place { piece: piece as u32, row: row as u32 };
            }
        }
    }
}

fn key_of(arguments: &[Column]) -> &Column {
    &arguments[arguments.len() - 1]
}
