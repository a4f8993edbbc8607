//! Tables that a query makes for itself: `numbers(10)`, `values(…)`, `mergeTreeIndex(…)`.

use std::rc::Rc;

use data::cast::{Mode, cast};
use data::supertype::least_supertype;
use data::{Block, Column, DataType, Field, Result, Value, bail, error, not_modelled};
use expr::{Bound, Context, Node};
use sql::ast::{Expr, ExprKind};
use sql::names::{self, Kind};
use storage::{Part, Schema};

use super::scope::SelectScope;
use super::tables::{ColumnKind, Final, Opened, TableColumn};
use crate::plan::{Demand, Numbers, Source};
use crate::{Relation, TableId};

/// Holds what `hostName()` gives in a query over several replicas.
pub const HOST_COLUMN: &str = "hostName()";

/// The system tables that hold no state.
pub fn generated_table(id: &TableId, context: &Rc<Context>) -> Option<Opened> {
    match (id.database.as_str(), id.name.as_str()) {
        ("system", "one") => Some(Opened::one()),
        ("system", name @ ("numbers" | "numbers_mt" | "zeros" | "zeros_mt")) => {
            Some(numbers(name, 0, None, 1, context))
        }
        _ => None,
    }
}

fn numbers(name: &str, start: u64, count: Option<u64>, stride: u64, context: &Rc<Context>) -> Opened {
    let field = match name {
        "zeros" | "zeros_mt" => Field::new("zero", DataType::UInt8),
        "numbers" | "numbers_mt" => Field::new("number", DataType::UInt64),
        _ => Field::new(name, DataType::UInt64),
    };
    let numbers = Numbers {
        field: field.clone(),
        start,
        stride,
        count,
        is_narrowed: false,
        demand: Demand::All,
        context: context.clone(),
    };
    Opened::new(Source::Numbers(numbers), &[field])
}

impl SelectScope<'_> {
    pub fn table_function(&mut self, function: &Expr, mode: Final) -> Result<Opened> {
        let ExprKind::Call(call) = &function.kind else { bail!(SYNTAX_ERROR, "Expected a table function") };
        let name = names::canonical(Kind::TableFunction, &call.name).unwrap_or(&call.name);
        let arguments = &call.arguments[..];
        let opened = match name {
            "cluster" | "clusterAllReplicas" | "remote" => return self.cluster(name, arguments, mode),
            "merge" => return self.merge(arguments, mode),
            "numbers" | "numbers_mt" | "zeros" | "zeros_mt" => self.numbers(name, arguments)?,
            "generate_series" | "generateSeries" => self.series(arguments)?,
            "values" => Opened::of_block(self.values(arguments)?),
            "generateRandom" => self.generate_random(arguments)?,
            "mergeTreeIndex" => self.merge_tree_index(arguments)?,
            _ => return Err(names::missing(Kind::TableFunction, name)),
        };
        if mode == Final::Written {
            bail!(ILLEGAL_FINAL, "The table function {name} does not support FINAL");
        }
        Ok(opened)
    }

    fn constant(&mut self, expr: &Expr) -> Result<(Column, DataType)> {
        match self.bind(expr)? {
            Bound { node: Node::Constant(column), ty } => Ok((column, ty)),
            other if other.columns().is_empty() => Ok((other.evaluate(&Block::of_rows(1))?, other.ty)),
            _ => Err(error!(BAD_ARGUMENTS, "A table function's argument must be constant").at(expr.span)),
        }
    }

    /// A name, written bare or as a constant string.
    pub fn word(&mut self, expr: &Expr) -> Result<String> {
        if let ExprKind::Name(path) = &expr.kind {
            return Ok(path.join("."));
        }
        let text = self.constant(expr)?.0.value(0);
        text.as_str().map(Into::into).ok_or_else(|| error!(BAD_ARGUMENTS, "Expected a name").at(expr.span))
    }

    pub fn table_id(&mut self, database: &Expr, table: &Expr) -> Result<TableId> {
        let database = Some(self.word(database)?).filter(|name| !name.is_empty());
        Ok(TableId { database: database.unwrap_or_else(|| self.context.database.clone()), name: self.word(table)? })
    }

    fn counts(&mut self, name: &str, arguments: &[Expr]) -> Result<Vec<u64>> {
        let count = |argument: &Expr| {
            let (column, ty) = self.constant(argument)?;
            as_count(&column.value(0), &ty).filter(|_| ty == *ty.base()).ok_or_else(|| {
                error!(ILLEGAL_TYPE_OF_ARGUMENT, "{name} takes numbers that fit UInt64").at(argument.span)
            })
        };
        arguments.iter().map(count).collect()
    }

    fn series(&mut self, arguments: &[Expr]) -> Result<Opened> {
        let name = "generate_series";
        let (first, last, stride) = match self.counts(name, arguments)?[..] {
            [first, last] => (first, last, 1),
            [_, _, 0] => bail!(INVALID_SETTING_VALUE, "The step of {name} must not be 0"),
            [first, last, stride] => (first, last, stride),
            _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "{name} takes a start, a stop and perhaps a step"),
        };
        let count = last.checked_sub(first).map_or(0, |length| (length / stride).saturating_add(1));
        Ok(numbers(name, first, Some(count), stride, &self.context))
    }

    fn numbers(&mut self, name: &str, arguments: &[Expr]) -> Result<Opened> {
        let values = self.counts(name, arguments)?;
        let (start, length, stride) = match (&values[..], name.starts_with("numbers")) {
            ([], _) => (0, None, 1),
            (&[length], _) => (0, Some(length), 1),
            (&[start, length], true) => (start, Some(length), 1),
            (&[_, _, 0], true) => bail!(BAD_ARGUMENTS, "The step of {name} must not be 0"),
            (&[start, length, stride], true) => (start, Some(length), stride),
            _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Too many arguments for {name}"),
        };
        Ok(numbers(name, start, length.map(|length: u64| length.div_ceil(stride)), stride, &self.context))
    }

    fn values(&mut self, arguments: &[Expr]) -> Result<Block> {
        let constants = arguments.iter().map(|argument| self.constant(argument)).collect::<Result<Vec<_>>>()?;
        let declared = match &constants[..] {
            [] => bail!(BAD_ARGUMENTS, "values needs at least one row"),
            [(first, _), _, ..] => first.value(0).as_str().and_then(parse_structure).transpose()?,
            _ => None,
        };
        let is_one_column = declared.as_ref().is_some_and(|fields| fields.len() == 1);
        let cells = |(column, ty): &(Column, DataType)| match ty {
            DataType::Tuple(tuple) if !is_one_column => {
                column.elements().iter().cloned().zip(tuple.elements.iter().cloned()).collect()
            }
            _ => vec![(column.clone(), ty.clone())],
        };
        let rows: Vec<Vec<_>> = constants[usize::from(declared.is_some())..].iter().map(cells).collect();
        let width = declared.as_ref().map_or(rows[0].len(), Vec::len);
        if rows.iter().any(|row| row.len() != width) {
            bail!(BAD_ARGUMENTS, "Every row of values must have {width} columns");
        }
        let mut block = Block::of_rows(rows.len());
        for position in 0..width {
            let cells = || rows.iter().map(|row| &row[position]);
            let field = match &declared {
                Some(fields) => fields[position].clone(),
                None => {
                    let types: Vec<_> = cells().map(|(_, ty)| ty.clone()).collect();
                    Field::new(format!("c{}", position + 1), least_supertype(&types)?)
                }
            };
            let cells = cells().map(|(cell, ty)| convert_cell(cell, ty, &field.ty)).collect::<Result<Vec<_>>>()?;
            block.push(field, Column::concat(&cells));
        }
        Ok(block)
    }

    /// With a seed, the rows would have to be ClickHouse's own.
    fn generate_random(&mut self, arguments: &[Expr]) -> Result<Opened> {
        let refusal = || not_modelled!("generateRandom with anything but a list of columns");
        let [structure] = arguments else { return Err(refusal()) };
        let mut opened = numbers("zeros", 0, None, 1, &self.context);
        opened.table.columns.clear();
        for Field { name, ty } in parse_structure(&self.word(structure)?).ok_or_else(refusal)?? {
            let field = self.planner.fresh(&name, ty);
            let value = Bound::defined(&random_value(&field.ty)?, &[], &self.context)?;
            opened.plan.compute(field.clone(), value.cast(&field.ty)?);
            opened.table.columns.push(TableColumn::new(name, Ok(Bound::column(&field)), ColumnKind::Ordinary));
        }
        Ok(opened)
    }

    fn merge_tree_index(&mut self, arguments: &[Expr]) -> Result<Opened> {
        let id = match arguments {
            [database, table] => self.table_id(database, table)?,
            [] | [_] => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "mergeTreeIndex takes a database and a table"),
            _ => return Err(not_modelled!("with_marks and with_minmax of mergeTreeIndex")),
        };
        let Relation::MergeTree { schema, parts, .. } = self.planner.catalog.relation(&id)? else {
            bail!(BAD_ARGUMENTS, "{id} is not a MergeTree table")
        };
        let fields = index_fields(&schema);
        let blocks = parts.iter().map(|part| index_rows(part, &fields)).collect();
        Ok(Opened::new(Source::Blocks(blocks), &fields))
    }
}

/// SQL for a random value that converts to the type.
fn random_value(ty: &DataType) -> Result<String> {
    Ok(match ty.plain() {
        DataType::Nullable(inner) => format!("if(rand() % 16 = 0, NULL, {})", random_value(inner)?),
        DataType::Array(item) => format!("arrayMap(item -> {}, range(rand() % 11))", random_value(item)?),
        DataType::String => "randomPrintableASCII(rand() % 11)".into(),
        DataType::Uuid => "generateUUIDv4()".into(),
        DataType::Date => "toUInt16(rand())".into(),
        DataType::DateTime(_) => "rand()".into(),
        DataType::Bool => "rand() % 2".into(),
        ty if ty.is_integer() || ty.is_float() => "toInt64(rand64())".into(),
        ty => return Err(not_modelled!("generateRandom of the type {ty}")),
    })
}

/// A number of rows, which may be written `1e6`.
pub fn as_count(value: &Value, ty: &DataType) -> Option<u64> {
    match value {
        Value::Float(count) if count.fract() == 0.0 && (0.0..u64::MAX as f64).contains(count) => Some(*count as u64),
        _ if ty.base().is_integer() => value.as_i128()?.try_into().ok(),
        _ => None,
    }
}

/// The columns of `'a UInt8, b String'`, if the text is such a list.
fn parse_structure(text: &str) -> Option<Result<Vec<Field>>> {
    let written = sql::parse_type(&format!("Tuple({text})")).ok()?;
    match expr::resolve_type(&written) {
        Ok(DataType::Tuple(tuple)) => {
            let fields = tuple.names.as_ref()?.iter().zip(&tuple.elements);
            Some(Ok(fields.map(|(name, ty)| Field::new(name.as_str(), ty.clone())).collect()))
        }
        Err(error) if error.is_not_modelled() => Some(Err(error)),
        _ => None,
    }
}

/// Unlike CAST, `values` refuses a number that does not fit.
fn convert_cell(cell: &Column, from: &DataType, to: &DataType) -> Result<Column> {
    if cell.value(0) == Value::Null && !to.is_nullable() {
        bail!(TYPE_MISMATCH, "NULL does not fit {to}");
    }
    if from.base().is_number() && (to.base().is_integer() || to.base().is_float()) {
        cast(cell, from, to, Mode::Accurate).map_err(|_| error!(ARGUMENT_OUT_OF_BOUND, "A value does not fit {to}"))
    } else {
        cast(cell, from, to, Mode::Plain)
    }
}

fn index_fields(schema: &Schema) -> Vec<Field> {
    let own =
        [("part_name", DataType::String), ("mark_number", DataType::UInt64), ("rows_in_granule", DataType::UInt64)];
    let keys = schema.primary_key.written.iter().zip(&schema.primary_key.bound);
    let keys = keys.map(|(written, bound)| Field::new(written.column_name(), bound.ty.clone()));
    own.into_iter().map(|(name, ty)| Field::new(name, ty)).chain(keys).collect()
}

fn index_rows(part: &Part, fields: &[Field]) -> Block {
    let marks = part.marks();
    let rows_after = |mark| if mark < part.granules.count() { part.granules.rows(mark..mark + 1).len() } else { 0 };
    let own = [
        Column::from_values(&DataType::String, &[part.name.to_string().into()]).repeat(marks),
        (0..marks as u64).collect(),
        (0..marks).map(|mark| rows_after(mark) as u64).collect(),
    ];
    let columns = own.into_iter().chain(part.primary_index.iter().cloned()).collect();
    Block { fields: fields.to_vec(), columns, rows: marks }
}
