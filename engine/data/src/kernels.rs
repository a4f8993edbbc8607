//! Moving rows: slicing, picking, repeating and joining columns.

use std::ops::Range;

use crate::copy::join_pieces;
use crate::{Arrays, Buffer, Column, DataType, Native, Run, Strings, match_numbers};

impl Column {
    /// The bytes of one number, for the number layouts.
    pub fn number_width(&self) -> Option<usize> {
        fn width<T>(_numbers: &Buffer<T>) -> usize {
            size_of::<T>()
        }
        match_numbers!(self, numbers => Some(width(numbers)), _ => None)
    }

    /// Shares the memory.
    pub fn slice(&self, rows: Range<usize>) -> Column {
        let ends = rows.start..rows.end + 1;
        match_numbers!(self, numbers => Native::column(numbers.slice(rows)),
            Column::Strings(Strings { offsets, bytes }) => {
                Column::Strings(Strings { offsets: offsets.slice(ends), bytes: bytes.clone() })
            }
            Column::Arrays(Arrays { offsets, items }) => {
                Column::Arrays(Arrays { offsets: offsets.slice(ends), items: items.clone() })
            }
            _ => self.map_children(rows.len(), &|child| child.slice(rows.clone())),
        )
    }

    pub fn take(&self, rows: &[u32]) -> Column {
        match_numbers!(self, numbers => take_numbers(numbers, rows),
            Column::Strings(strings) => take_strings(strings, rows),
            Column::Arrays(arrays) => {
                let (mut offsets, mut items) = (vec![0], Vec::new());
                for &row in rows {
                    items.extend(arrays.offsets[row as usize]..arrays.offsets[row as usize + 1]);
                    offsets.push(items.len() as u32);
                }
                Column::Arrays(Arrays { offsets: offsets.into(), items: arrays.items.take(&items).into() })
            }
            _ => self.map_children(rows.len(), &|child| child.take(rows)),
        )
    }

    /// The first row, `rows` times.
    pub fn repeat(&self, rows: usize) -> Column {
        if rows <= 1 {
            return self.slice(0..rows);
        }
        match_numbers!(self, numbers => vec![numbers[0]; rows].into(),
            Column::Strings(strings) => {
                let text = strings.get(0);
                let offsets = (0..rows + 1).map(|row| (row * text.len()) as u32).collect();
                Column::Strings(Strings { offsets, bytes: text.repeat(rows).into() })
            }
            Column::Arrays(_) => self.take(&vec![0; rows]),
            _ => self.map_children(rows, &|child| child.repeat(rows)),
        )
    }

    /// The runs, in order, from one or more columns of one layout.
    pub fn gather(sources: &[Column], runs: &[Run]) -> Column {
        if let [run] = runs {
            return sources[run.source as usize].slice(run.range());
        }
        let rows = runs.iter().map(|run| run.rows as usize).sum();
        let gather_child = |child: &dyn Fn(&Column) -> Column, runs: &[Run]| {
            Column::gather(&sources.iter().map(child).collect::<Vec<_>>(), runs)
        };
        match_numbers!(&sources[0], first => gather_numbers(first, sources, runs, rows),
            Column::Strings(_) => {
                let (offsets, pieces) = gather_offsets(sources.iter().map(|s| &*s.strings().offsets).collect(), runs, rows);
                let bytes = gather_text(sources, &pieces, offsets[rows] as usize);
                Column::Strings(Strings { offsets, bytes: bytes.into() })
            }
            Column::Arrays(_) => {
                let (offsets, pieces) = gather_offsets(sources.iter().map(|s| &*s.arrays().offsets).collect(), runs, rows);
                let items = gather_child(&|source| (*source.arrays().items).clone(), &pieces).into();
                Column::Arrays(Arrays { offsets, items })
            }
            Column::Nullable { .. } => {
                let nulls = sources.iter().filter_map(|source| source.split_nulls().1).map(|nulls| &**nulls).collect();
                let values = gather_child(&|source| source.split_nulls().0.clone(), runs).into();
                Column::Nullable { nulls: gather_slices(nulls, runs, rows).into(), values }
            }
            Column::Tuples { elements, .. } => {
                let element = |position: usize| gather_child(&|source| source.elements()[position].clone(), runs);
                Column::Tuples { rows, elements: (0..elements.len()).map(element).collect() }
            }
        )
    }

    /// One or more columns of one layout, end to end.
    pub fn concat(columns: &[Column]) -> Column {
        let runs = (0..).zip(columns).map(|(source, column)| Run { source, start: 0, rows: column.len() as u32 });
        Column::gather(columns, &runs.filter(|run| run.rows > 0).collect::<Vec<_>>())
    }

    /// 1 where a number is neither zero nor NULL, otherwise 0: what WHERE keeps.
    #[inline(never)]
    pub fn truth(&self) -> Buffer<u8> {
        fn nonzero<T: Native>(numbers: &[T]) -> Buffer<u8> {
            numbers.iter().map(|&number| u8::from(number != T::default())).collect()
        }
        match self {
            Column::U8(flags) if flags.iter().fold(0, |all, flag| all | flag) <= 1 => flags.clone(),
            Column::Nullable { nulls, values } => {
                values.truth().iter().zip(nulls.iter()).map(|(&truth, &null)| truth & u8::from(null == 0)).collect()
            }
            _ => match_numbers!(self, numbers => nonzero(numbers), _ => vec![0; self.len()].into()),
        }
    }

    /// The rows where `mask` is not 0, for [`take`](Self::take).
    #[inline(never)]
    pub fn selected_rows(mask: &[u8]) -> Vec<u32> {
        let selected = crate::mask::count(mask);
        let (mut rows, mut count) = (vec![0; selected + 1], 0);
        for (chunk, first) in mask.chunks(16).zip((0..).step_by(16)) {
            if chunk.first_chunk().is_some_and(|bytes| u128::from_ne_bytes(*bytes) == 0) {
                continue;
            }
            // Writing every row and advancing only past the kept ones leaves no branch to mispredict.
            for (&keep, row) in chunk.iter().zip(first..) {
                rows[count] = row;
                count += usize::from(keep != 0);
            }
        }
        rows.truncate(selected);
        rows
    }

    /// ClickHouse's `IColumn::byteSize` for these rows, which sizes granules and chooses Wide or Compact.
    pub fn byte_size(&self, ty: &DataType) -> u64 {
        let rows = self.len() as u64;
        match (self, ty) {
            (_, DataType::SimpleAggregate(aggregate) | DataType::Aggregate(aggregate)) => {
                self.byte_size(&aggregate.state)
            }
            (_, DataType::LowCardinality(inner)) => {
                let mut dictionary = crate::group::Grouper::new(std::slice::from_ref(inner));
                // A dictionary always holds the default value, and has a slot for NULL if the type allows it.
                let default = Column::defaults(inner.base(), 1);
                let default = if inner.is_nullable() {
                    Column::Nullable { nulls: vec![0].into(), values: default.into() }
                } else {
                    default
                };
                for column in [Column::defaults(inner, 1), default, self.clone()] {
                    dictionary.assign(std::slice::from_ref(&column), column.len());
                }
                let index_width = [0x100, 0x1_0000].iter().position(|&most| dictionary.groups() <= most).unwrap_or(2);
                (rows << index_width) + dictionary.keys()[0].split_nulls().0.byte_size(inner.base())
            }
            (_, DataType::FixedString(length)) => rows * *length as u64,
            // Each row has an offset of eight bytes.
            (Column::Strings(strings), _) => strings.byte_range().len() as u64 + 8 * rows,
            (Column::Nullable { values, .. }, _) => rows + values.byte_size(ty.base()),
            (Column::Arrays(arrays), _) => {
                8 * rows + ty.item().map_or(0, |item| arrays.trimmed().items.byte_size(&item))
            }
            (Column::Tuples { elements, .. }, DataType::Tuple(tuple)) => {
                elements.iter().zip(&tuple.elements).map(|(element, ty)| element.byte_size(ty)).sum()
            }
            _ => rows * self.number_width().unwrap_or(0) as u64,
        }
    }

    /// What these rows take in the model's own memory. It reads none of them.
    pub fn bytes_held(&self) -> u64 {
        let rows = self.len() as u64;
        match self {
            Column::Strings(strings) => 4 * rows + strings.byte_range().len() as u64,
            Column::Nullable { values, .. } => rows + values.bytes_held(),
            Column::Arrays(Arrays { offsets, items }) => {
                4 * rows + items.slice(offsets[0] as usize..offsets[rows as usize] as usize).bytes_held()
            }
            Column::Tuples { elements, .. } => elements.iter().map(Column::bytes_held).sum(),
            _ => rows * self.number_width().unwrap_or(0) as u64,
        }
    }

    /// Applies one change of rows to the columns inside a Nullable or a Tuple.
    fn map_children(&self, rows: usize, change: &dyn Fn(&Column) -> Column) -> Column {
        match self {
            Column::Nullable { nulls, values } => {
                let nulls = change(&Column::U8(nulls.clone())).numbers().clone();
                Column::Nullable { nulls, values: change(values).into() }
            }
            _ => Column::Tuples { rows, elements: self.elements().iter().map(change).collect() },
        }
    }
}

impl Run {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.rows) as usize
    }
}

fn take_numbers<T: Native>(numbers: &[T], rows: &[u32]) -> Column {
    rows.iter().map(|&row| numbers[row as usize]).collect()
}

fn take_strings(strings: &Strings, rows: &[u32]) -> Column {
    const AHEAD: usize = 64;
    // Finding every row before copying any lets the cache misses overlap, and so does touching the next few.
    let (offsets, bytes) = (&*strings.offsets, &strings.bytes[..]);
    let (mut starts, mut ends, mut total) = (vec![0; rows.len()], vec![0; rows.len() + 1], 0);
    for ((&row, start), end) in rows.iter().zip(&mut starts).zip(&mut ends[1..]) {
        *start = offsets[row as usize];
        total += offsets[row as usize + 1] - *start;
        *end = total;
    }
    let is_large = bytes.len() > 1 << 20;
    let joined = join_pieces(&ends, |position| {
        if is_large && position.is_multiple_of(AHEAD) {
            let ahead = starts[position..].iter().take(AHEAD).filter_map(|&start| bytes.get(start as usize));
            std::hint::black_box(ahead.fold(0, |all, byte| all | byte));
        }
        &bytes[starts[position] as usize..]
    });
    Column::Strings(Strings { offsets: ends.into(), bytes: joined.into() })
}

fn gather_numbers<T: Native>(_layout: &[T], sources: &[Column], runs: &[Run], rows: usize) -> Column {
    gather_slices(sources.iter().map(|source| &**source.numbers::<T>()).collect(), runs, rows).into()
}

fn gather_slices<T: Copy>(sources: Vec<&[T]>, runs: &[Run], total: usize) -> Vec<T> {
    let mut gathered = Vec::with_capacity(total);
    for run in runs {
        match &sources[run.source as usize][run.range()] {
            few @ ([_] | [_, _] | [_, _, _] | [_, _, _, _]) => few.iter().for_each(|&item| gathered.push(item)),
            many => gathered.extend_from_slice(many),
        }
    }
    gathered
}

fn gather_text(sources: &[Column], pieces: &[Run], total: usize) -> Vec<u8> {
    let sources: Vec<_> = sources.iter().map(|source| &source.strings().bytes[..]).collect();
    if total / 64 > pieces.len() {
        return gather_slices(sources, pieces, total);
    }
    let mut ends = vec![0; pieces.len() + 1];
    pieces.iter().enumerate().for_each(|(position, piece)| ends[position + 1] = ends[position] + piece.rows);
    join_pieces(&ends, |position| &sources[pieces[position].source as usize][pieces[position].start as usize..])
}

/// The offsets of the gathered rows, and the runs of their contents.
fn gather_offsets(sources: Vec<&[u32]>, runs: &[Run], rows: usize) -> (Buffer<u32>, Vec<Run>) {
    let mut offsets = Vec::with_capacity(rows + 1);
    offsets.push(0);
    let mut total = 0;
    let contents = runs.iter().map(|run| {
        let ends = &sources[run.source as usize][run.start as usize..=(run.start + run.rows) as usize];
        let (start, length) = (ends[0], ends[ends.len() - 1] - ends[0]);
        offsets.extend(ends[1..].iter().map(|end| end - start + total));
        total += length;
        Run { source: run.source, start, rows: length }
    });
    let contents = contents.collect();
    (offsets.into(), contents)
}
