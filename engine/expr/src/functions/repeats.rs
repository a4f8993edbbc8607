//! A function of one varying argument needs to run only once for each value that the argument takes.

use std::sync::{Arc, Mutex};

use data::{Column, DataType, Result, Texts};

use super::kernel::{in_layout_of, layout_type};
use super::{Arguments, Kernel, numbers_as};
use crate::{Bound, Node};

/// The dictionary of the blocks that a call is being given, which is usually that of one part.
struct Visit {
    dictionary: Texts,
    rows: usize,
    /// The function of each text, once that has become the cheaper way.
    results: Option<Result<Column>>,
}

impl Kernel {
    /// The kernel must be a pure function of each row. A failure may come of a value that no row has, so the rows
    /// themselves are then tried.
    pub(super) fn sparing_repeats(self, arguments: &[Bound]) -> Kernel {
        let mut varying = (0..).zip(arguments).filter(|(_, own)| !matches!(own.node, Node::Constant(_) | Node::Set(_)));
        let (Some((position, argument)), None) = (varying.next(), varying.next()) else { return self };
        let (ty, kernel) = (argument.ty.base(), self.clone());
        let is_whole_number =
            ty.number_layout().and_then(|layout| layout.integer()).is_some_and(|(_, bytes)| bytes <= 8);
        let visit = Mutex::new(None);
        let spare = match self.ty.base() {
            _ if argument.is_lambda() || self.ignores_arguments => return self,
            _ if ty.is_string() => on_dictionary,
            DataType::String | DataType::FixedString(_) if is_whole_number => on_range,
            _ => return self,
        };
        let run = move |arguments: &Arguments| {
            let apply = |values: Column| {
                let (rows, mut columns) = (values.len(), arguments.columns.to_vec());
                columns[position] = values;
                (kernel.run)(&Arguments { columns: &columns, rows, ..*arguments })
            };
            let spared =
                visit.lock().ok().and_then(|mut visit| spare(&arguments.columns[position], &apply, &mut visit));
            spared.map_or_else(|| (kernel.run)(arguments), Ok)
        };
        Kernel { run: Arc::new(run), ..self }
    }
}

type Apply<'a> = &'a dyn Fn(Column) -> Result<Column>;

fn on_dictionary(column: &Column, apply: Apply, visit: &mut Option<Visit>) -> Option<Column> {
    let Column::Strings(strings) = column else { return None };
    let (dictionary, codes) = strings.dictionary().filter(|(texts, _)| texts.count() > 0)?;
    visit.take_if(|visit| !visit.dictionary.is(dictionary));
    let visit = visit.get_or_insert_with(|| Visit { dictionary: dictionary.clone(), rows: 0, results: None });
    visit.rows += codes.len();
    if visit.rows < dictionary.count() / 4 {
        return None;
    }
    let results = visit.results.get_or_insert_with(|| apply(dictionary.clone().into()));
    results.as_ref().ok()?.decode(codes).ok()
}

/// Text from numbers that lie close together, as `toString(number % 100)` gives, thus starts out with a dictionary.
fn on_range(column: &Column, apply: Apply, _: &mut Option<Visit>) -> Option<Column> {
    column.number_width()?;
    let in_layout = |numbers: &[i64]| in_layout_of(&numbers.to_vec().into(), &layout_type(column));
    on_each_in_range(&numbers_as(column).ok()?, &|numbers| apply(in_layout(numbers)?))
}

/// The function of each number, if they lie so close together that it is quicker to take it of all in between.
pub(super) fn on_each_in_range(numbers: &[i64], apply: &dyn Fn(&[i64]) -> Result<Column>) -> Option<Column> {
    let (least, greatest) = data::integers::extent(numbers);
    if greatest.abs_diff(least) >= numbers.len() as u64 / 4 {
        return None;
    }
    let results = apply(&Vec::from_iter(least..=greatest)).ok()?;
    results.decode(&numbers.iter().map(|number| (number - least) as u32).collect()).ok()
}
