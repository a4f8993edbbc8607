//! Evaluation, a block at a time.
//!
//! Inside this crate a column of one row stands for that value in every row, so constants are never repeated.

pub use data::mask::{both, either, negated};
use data::{Block, Buffer, Column, DataType, Result, bail, error};

use crate::functions::{Arguments, at, is_comparison};
use crate::{Bound, Call, Node};

/// Which rows need each argument of a function that short-circuits.
#[derive(Clone, Copy, PartialEq)]
pub enum Laziness {
    And,
    Or,
    /// Conditions and branches in turn, then the last branch.
    Branches,
}

/// Filtering a block costs more than most functions do, so an argument that only some rows need is first tried on
/// them all. If that fails, it is evaluated again strictly, which gives ClickHouse's answer or error.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Hopeful,
    Strict,
}

impl Bound {
    /// One value for each row of the block.
    pub fn evaluate(&self, block: &Block) -> Result<Column> {
        spread(self.evaluate_compact(block)?, block.rows)
    }

    /// 1 for the rows that WHERE would keep. A type that cannot filter is an error even with no rows.
    pub fn matches(&self, block: &Block) -> Result<Buffer<u8>> {
        if !is_condition(&self.ty) {
            bail!(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "A filter must be a number, but {self} is {}", self.ty);
        }
        Ok(self.evaluate(block)?.truth())
    }

    /// As [`evaluate`](Self::evaluate), but a single row may stand for all.
    pub fn evaluate_compact(&self, block: &Block) -> Result<Column> {
        self.run(block, Manner::Hopeful)
    }

    fn run(&self, block: &Block, manner: Manner) -> Result<Column> {
        match &self.node {
            _ if block.rows == 0 => Ok(Column::defaults(&self.ty, 0)),
            Node::Column(name) => {
                let missing = || error!(NOT_FOUND_COLUMN_IN_BLOCK, "Column {name} is not in the block");
                block.column(name).cloned().ok_or_else(missing)
            }
            Node::Constant(column) => Ok(column.clone()),
            Node::Call(call) => call.run(&self.ty, block, manner),
            Node::Set(_) => Ok(vec![0u8].into()),
            Node::Lambda { .. } if self.is_closed() => Ok(vec![0u8].into()),
            Node::Lambda { body, .. } => body.run_invariants(block).map(|()| vec![0u8; block.rows].into()),
            Node::Aggregate(_) | Node::Window(_) => bail!(ILLEGAL_AGGREGATION, "{self} is not allowed here"),
        }
    }

    /// What does not depend on a lambda's parameters is computed, and may fail, even for an empty array.
    fn run_invariants(&self, block: &Block) -> Result<()> {
        match &self.node {
            Node::Call(_) if !self.contains(&Bound::is_parameter) && !self.is_volatile() => {
                self.evaluate_compact(block).map(drop)
            }
            Node::Call(call) => call.arguments.iter().try_for_each(|argument| argument.run_invariants(block)),
            _ => Ok(()),
        }
    }

    /// Whether a short circuit spares it. ClickHouse takes some functions for too cheap, though they can fail.
    fn is_lazy(&self) -> bool {
        let Node::Call(call) = &self.node else { return false };
        let is_cheap = match call.name {
            "intDiv" | "modulo" => matches!(call.arguments[1].node, Node::Constant(_)),
            "plus" | "minus" | "multiply" => matches!(self.ty.base(), DataType::Decimal { .. }),
            name => {
                is_comparison(name)
                    && call.arguments.iter().any(|side| matches!(side.ty.base(), DataType::Decimal { .. }))
            }
        };
        !is_cheap || call.arguments.iter().any(Bound::is_lazy)
    }

    /// The values in the rows that are not `needed` are arbitrary.
    fn run_where(&self, block: &Block, needed: &[u8], manner: Manner) -> Result<Column> {
        if !self.is_lazy() {
            return self.run(block, manner);
        }
        let count = data::mask::count(needed);
        if count == needed.len() {
            return self.run(block, manner);
        }
        if count == 0 {
            return Ok(Column::defaults(&self.ty, 1));
        }
        let fields = self.columns();
        let worth_filtering = count < block.rows / 4 && fields.iter().any(|field| field.ty.base().is_string());
        if manner == Manner::Hopeful
            && !worth_filtering
            && let Ok(column) = self.run(block, manner)
        {
            return Ok(column);
        }
        let rows = Column::selected_rows(needed);
        let columns = fields.iter().map(|field| Ok(take(&Bound::column(field).run(block, manner)?, &rows)));
        let narrow = Block { columns: columns.collect::<Result<_>>()?, fields, rows: count };
        Ok(expand(&self.run(&narrow, Manner::Strict)?, needed))
    }
}

impl Call {
    fn run(&self, ty: &DataType, block: &Block, manner: Manner) -> Result<Column> {
        if self.kernel.ignores_arguments && !self.propagates_nulls {
            return self.invoke(&[], block);
        }
        let columns = match self.kernel.laziness {
            Some(Laziness::Branches) => self.run_branches(block, manner)?,
            Some(laziness) => return self.run_connective(laziness, block, manner),
            None => self.arguments.iter().map(|argument| argument.run(block, manner)).collect::<Result<_>>()?,
        };
        if self.propagates_nulls { self.invoke_around_nulls(ty, &columns, block) } else { self.invoke(&columns, block) }
    }

    pub(crate) fn invoke(&self, columns: &[Column], block: &Block) -> Result<Column> {
        let rows = if self.function.volatile { block.rows } else { columns.iter().map(Column::len).max().unwrap_or(1) };
        (self.kernel.run)(&Arguments { columns, rows, first: self.arguments.first(), block })
    }

    fn invoke_around_nulls(&self, ty: &DataType, columns: &[Column], block: &Block) -> Result<Column> {
        let maps = columns.iter().filter_map(|column| column.split_nulls().1.cloned());
        let nulls = maps.reduce(|left, right| either(&left, &right)).unwrap_or_else(|| vec![0].into());
        if !nulls.contains(&0) {
            return Ok(Column::defaults(ty, 1));
        }
        let values: Vec<Column> = columns.iter().map(|column| column.split_nulls().0.clone()).collect();
        let result = match self.invoke(&values, block) {
            // Only conversions and arithmetic pass over the value under a NULL. ClickHouse's may not be the same.
            Err(_)
                if nulls.contains(&1)
                    && ["parse", "throwIf", "base64", "bitTest", "bitShift"]
                        .iter()
                        .any(|start| self.name.starts_with(start)) =>
            {
                return Err(data::not_modelled!("{} where it may fail on the value under a NULL", self.name));
            }
            Err(_) if nulls.contains(&1) && !self.arguments[0].is_lambda() => {
                let present = negated(&nulls);
                let rows = Column::selected_rows(&present);
                let values: Vec<Column> = values.iter().map(|column| take(column, &rows)).collect();
                expand(&self.invoke(&values, &Block::of_rows(rows.len()))?, &present)
            }
            result => result?,
        };
        Ok(with_nulls(&result, &nulls))
    }

    /// AND or OR, an operand at a time, so that a chain of thousands holds one column and can stop early.
    fn run_connective(&self, laziness: Laziness, block: &Block, manner: Manner) -> Result<Column> {
        let decides = |argument: &&Bound| match &argument.node {
            Node::Constant(value) if laziness == Laziness::And => maybe_true(value)[0] == 0,
            Node::Constant(value) => value.truth()[0] == 1,
            _ => false,
        };
        if let Some(decisive) = self.arguments.iter().find(decides) {
            return self.invoke(&[decisive.run(block, manner)?], block);
        }
        let mut so_far = self.arguments[0].run(block, manner)?;
        for argument in &self.arguments[1..] {
            let undecided = if laziness == Laziness::And { maybe_true(&so_far) } else { negated(&so_far.truth()) };
            let next = argument.run_where(block, &undecided, manner)?;
            so_far = self.invoke(&[so_far, next], block)?;
        }
        Ok(so_far)
    }

    fn run_branches(&self, block: &Block, manner: Manner) -> Result<Vec<Column>> {
        let mut undecided: Buffer<u8> = vec![1].into();
        let mut columns = Vec::with_capacity(self.arguments.len());
        for pair in self.arguments.chunks(2) {
            let condition = pair[0].run_where(block, &undecided, manner)?;
            columns.push(condition.clone());
            if let Some(branch) = pair.get(1) {
                let holds = condition.truth();
                columns.push(branch.run_where(block, &both(&undecided, &holds), manner)?);
                undecided = both(&undecided, &negated(&holds));
            }
        }
        Ok(columns)
    }
}

/// Whether the type can be tested for truth.
pub fn is_condition(ty: &DataType) -> bool {
    let ty = ty.base();
    ty.is_float() || ty.integer().is_some_and(|(_, bytes)| bytes <= 8) || *ty == DataType::Nothing
}

/// The column with all its rows.
pub fn spread(column: Column, rows: usize) -> Result<Column> {
    check_repeatable(&column, rows)?;
    Ok(if column.len() == rows { column } else { column.repeat(rows) })
}

/// Refuses a constant that is too large to copy into that many rows.
pub fn check_repeatable(column: &Column, rows: usize) -> Result<()> {
    if column.len() == 1 { column.check_copies(rows) } else { Ok(()) }
}

pub fn take(column: &Column, rows: &[u32]) -> Column {
    if column.len() == 1 { column.clone() } else { column.take(rows) }
}

/// Puts the rows of `column` back where `mask` is 1. The rows between repeat a neighbour.
fn expand(column: &Column, mask: &[u8]) -> Column {
    let mut seen = 0u32;
    let source = |&present: &u8| {
        seen += u32::from(present);
        seen.saturating_sub(1)
    };
    take(column, &mask.iter().map(source).collect::<Vec<_>>())
}

/// 1 where a number is not zero, or is NULL.
pub fn maybe_true(column: &Column) -> Buffer<u8> {
    column.split_nulls().1.map_or_else(|| column.truth(), |nulls| either(&column.truth(), nulls))
}

pub fn null_map(column: &Column) -> Buffer<u8> {
    column.split_nulls().1.cloned().unwrap_or_else(|| vec![0].into())
}

/// The column as Nullable, with these NULLs beside any of its own.
pub fn with_nulls(column: &Column, nulls: &Buffer<u8>) -> Column {
    let (values, own) = column.split_nulls();
    let mut nulls = own.map_or_else(|| nulls.clone(), |own| either(own, nulls));
    if nulls.len() == 1 && values.len() != 1 {
        nulls = vec![at(&nulls, 0); values.len()].into();
    }
    let values = if values.len() == nulls.len() { values.clone() } else { values.repeat(nulls.len()) };
    Column::Nullable { values: values.into(), nulls }
}
