//! The search is bounded by a count of work, not by a clock. The unit is one node of an expression on one row.

use std::cell::Cell;

use data::{Block, Column, DataType};
use expr::{Bound, Node};

/// No new round begins after this much.
pub const BUDGET: usize = 25_000_000;
/// Nothing more is evaluated after this much.
const LIMIT: usize = 8 * BUDGET;
/// 64 MiB.
const MOST_BULK: usize = 4 << 20;
/// The longest string or array that a candidate has, or makes a function build.
pub const LONGEST_VALUE: usize = 2000;
/// The functions whose integer arguments say how long their result is.
const GROWING: &str =
    "arrayResize arrayWithConstant leftPad leftPadUTF8 randomString range repeat rightPad rightPadUTF8 space";

#[derive(Default)]
pub struct Work(Cell<usize>);

impl Work {
    pub fn spend(&self, work: usize) {
        self.0.set(self.0.get().saturating_add(work));
    }

    /// A huge result ends the search, since the next step may double it.
    pub fn spend_on(&self, result: &Column, ty: &DataType) {
        let bulk = bulk(result, ty);
        self.spend(if bulk > MOST_BULK { usize::MAX } else { bulk });
    }

    pub fn spent(&self) -> usize {
        self.0.get()
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent() > LIMIT
    }
}

/// The work of holding a column.
fn bulk(column: &Column, ty: &DataType) -> usize {
    (column.byte_size(ty) / 16) as usize
}

/// The work of one row, as far as the expression itself shows it.
pub fn per_row(expr: &Bound) -> usize {
    match &expr.node {
        Node::Lambda { body, .. } => per_row(body),
        Node::Call(call) => {
            let items = |argument: &Bound| match &argument.node {
                Node::Constant(Column::Arrays(arrays)) => arrays.items.len(),
                _ => 1,
            };
            let of_argument = |argument: &Bound| match argument.node {
                Node::Lambda { .. } => per_row(argument).saturating_mul(call.arguments.iter().map(items).sum()),
                _ => per_row(argument),
            };
            let built = lengths(expr).iter().filter_map(|length| length.as_constant()?.as_i128()).max().unwrap_or(0);
            call.arguments
                .iter()
                .map(of_argument)
                .fold(1 + built.clamp(0, LIMIT as i128) as usize, usize::saturating_add)
        }
        _ => 1,
    }
}

/// The members of its sets and the bulk of its constants, which each evaluation pays for once.
pub fn per_block(expr: &Bound) -> usize {
    let mut work = 0;
    expr.walk(&mut |node| match &node.node {
        Node::Set(set) => work += set.members.iter().map(Column::len).sum::<usize>(),
        Node::Constant(column) => work += bulk(column, &node.ty),
        _ => {}
    });
    work
}

fn lengths(call: &Bound) -> &[Bound] {
    match &call.node {
        Node::Call(call) if GROWING.split(' ').any(|name| name == call.name) => &call.arguments,
        _ => &[],
    }
}

/// Whether some row of the block would have a function build a huge value, as `range(id)` does.
pub fn asks_too_much(expr: &Bound, block: &Block) -> bool {
    let mut asked = Vec::new();
    expr.walk(&mut |node| asked.extend(lengths(node).iter().cloned()));
    let is_huge = |column: Column| {
        (0..column.len()).any(|row| column.value(row).as_i128().is_some_and(|it| it > LONGEST_VALUE as i128))
    };
    let is_from_rows = |length: &&Bound| {
        length.ty.base().is_integer()
            && length.as_constant().is_none()
            && length.columns().iter().all(|field| block.fields.contains(field))
    };
    // The innermost first, since an outer one would build what they ask for.
    asked.iter().rev().filter(is_from_rows).any(|length| length.evaluate(block).is_ok_and(is_huge))
}
