//! Moving rows: slicing, picking, repeating and joining columns.

use std::ops::Range;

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
        match_numbers!(self, numbers => Native::column(numbers.slice(rows)),
            Column::Strings(strings) => Column::Strings(strings.slice(rows)),
            Column::Arrays(Arrays { offsets, items }) => {
                Column::Arrays(Arrays { offsets: offsets.slice(rows.start..rows.end + 1), items: items.clone() })
            }
            _ => self.map_children(rows.len(), &|child| child.slice(rows.clone())),
        )
    }

    pub fn take(&self, rows: &[u32]) -> Column {
        match_numbers!(self, numbers => take_numbers(numbers, rows),
            Column::Strings(strings) => Column::Strings(strings.take(rows)),
            Column::Arrays(arrays) => {
                let (starts, offsets) = locate(&arrays.offsets, rows);
                let mut items = vec![0; offsets[rows.len()] as usize];
                for (start, ends) in starts.into_iter().zip(offsets.windows(2)) {
                    items[ends[0] as usize..ends[1] as usize].iter_mut().zip(start..).for_each(|(item, at)| *item = at);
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
            Column::Strings(_) | Column::Arrays(_) => self.slice(0..1).take(&vec![0; rows]),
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
                Column::Strings(Strings::gather(&Vec::from_iter(sources.iter().map(Column::strings)), runs, rows))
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
        let is_sparse = selected < mask.len() / 4;
        for (chunk, first) in mask.chunks(64).zip((0..).step_by(64)) {
            if let Some(chunk) = chunk.first_chunk().filter(|_| is_sparse) {
                let mut bits = crate::mask::bits(chunk);
                while bits != 0 {
                    rows[count] = first + bits.trailing_zeros();
                    (count, bits) = (count + 1, bits & (bits - 1));
                }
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
            (Column::Strings(strings), _) => strings.text_bytes(0..strings.len()) + 8 * rows,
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

    /// About what these rows take in the model's own memory, with each string written out. It reads only a few.
    pub fn bytes_held(&self) -> u64 {
        let rows = self.len() as u64;
        match self {
            Column::Strings(strings) => 4 * rows + strings.estimated_text_bytes(),
            Column::Nullable { values, .. } => rows + values.bytes_held(),
            Column::Arrays(Arrays { offsets, items }) => {
                4 * rows + items.slice(offsets[0] as usize..offsets[rows as usize] as usize).bytes_held()
            }
            Column::Tuples { elements, .. } => elements.iter().map(Column::bytes_held).sum(),
            _ => rows * self.number_width().unwrap_or(0) as u64,
        }
    }

    /// The same rows, with a dictionary for the strings that repeat enough to gain by one.
    pub fn with_dictionaries(&self) -> Column {
        match self {
            Column::Strings(strings) => Column::Strings(strings.with_dictionary()),
            Column::Arrays(arrays) => {
                let Arrays { offsets, items } = arrays.trimmed();
                Column::Arrays(Arrays { offsets, items: items.with_dictionaries().into() })
            }
            Column::Nullable { .. } | Column::Tuples { .. } => {
                self.map_children(self.len(), &Column::with_dictionaries)
            }
            _ => self.clone(),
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

#[inline(never)]
pub(crate) fn lengths(offsets: &[u32]) -> Vec<u32> {
    offsets[1..].iter().zip(offsets).map(|(end, start)| end - start).collect()
}

/// Where the contents of each of these rows start, and the offsets that they have once they are put end to end.
pub(crate) fn locate(offsets: &[u32], rows: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut ends, mut total) = (vec![0; rows.len()], vec![0; rows.len() + 1], 0);
    for ((&row, start), end) in rows.iter().zip(&mut starts).zip(&mut ends[1..]) {
        *start = offsets[row as usize];
        total += offsets[row as usize + 1] - *start;
        *end = total;
    }
    (starts, ends)
}

fn gather_numbers<T: Native>(_layout: &[T], sources: &[Column], runs: &[Run], rows: usize) -> Column {
    gather_slices(sources.iter().map(|source| &**source.numbers::<T>()).collect(), runs, rows).into()
}

pub(crate) fn gather_slices<T: Copy>(sources: Vec<&[T]>, runs: &[Run], total: usize) -> Vec<T> {
    let mut gathered = Vec::with_capacity(total);
    for run in runs {
        match &sources[run.source as usize][run.range()] {
            few @ ([_] | [_, _] | [_, _, _] | [_, _, _, _]) => few.iter().for_each(|&item| gathered.push(item)),
            many => gathered.extend_from_slice(many),
        }
    }
    gathered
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
