//! A column whose expression is not modelled must not stop the rest of its table from being used.

use data::text::InputRows;
use data::{Block, Column, DataType, Field, Result};
use expr::{Context, Subqueries};
use partscope_storage::part::write::{prepare, write_inserted};
use partscope_storage::{FileIds, Part, PartName, Schema, mutation};
use sql::ast::{Query, StatementKind};

const TABLE: &str = "CREATE TABLE t (id UInt32, city String DEFAULT dictGet('cities', 'name', id), \
    size UInt64 MATERIALIZED length(city), INDEX by_city city TYPE minmax) ENGINE = MergeTree ORDER BY id";

struct NoSubqueries;

impl Subqueries for NoSubqueries {
    fn rows(&self, _: &Query) -> Result<Block> {
        unreachable!("no statement here has a subquery")
    }
}

fn parse(text: &str) -> StatementKind {
    sql::parse_statement(text, &Default::default()).unwrap().kind
}

/// The table, and its part after an insert that gives only the ids.
fn inserted() -> (Schema, Part) {
    let context = &Context::default();
    let StatementKind::Create(create) = parse(TABLE) else { unreachable!() };
    let schema = Schema::new(&create.definition, context).unwrap();
    let mut block = Block::of_rows(2);
    block.push(Field::new("id", DataType::UInt32), vec![2u32, 1].into());
    let block = schema.columns.complete(InputRows { block, omitted: vec![None] }, context).unwrap();
    let share = prepare(&schema, &block, 0, context).unwrap().remove(0);
    let name = PartName::parse("all_1_1_0").unwrap();
    let part = write_inserted(&schema, share.rows, share.minmax, name, &mut FileIds::default(), context).unwrap();
    (schema, part)
}

fn mutate(schema: &Schema, part: &Part, alter: &str) -> Result<Part> {
    let StatementKind::Alter { commands, .. } = parse(alter) else { unreachable!() };
    let (name, context) = (part.name.clone(), &Context::default());
    Ok(mutation::apply(schema, part, &commands, name, &NoSubqueries, &mut FileIds::default(), context)?.0)
}

fn read(schema: &Schema, part: &Part, column: &str) -> Result<Column> {
    let fields = [schema.columns.stored_field(column).unwrap().clone()];
    Ok(part.read(schema, &fields, 0..part.rows(), &Context::default())?.columns.remove(0))
}

#[test]
fn only_what_needs_the_value_is_refused() {
    let (schema, part) = inserted();
    assert_eq!(read(&schema, &part, "id").unwrap(), vec![1u32, 2].into());
    assert!(read(&schema, &part, "city").unwrap_err().is_not_modelled());
    assert!(read(&schema, &part, "size").unwrap_err().is_not_modelled());
    assert!(mutate(&schema, &part, "ALTER TABLE t DELETE WHERE city = ''").unwrap_err().is_not_modelled());
}

#[test]
fn it_stays_unknown_until_every_row_is_assigned() {
    let (schema, part) = inserted();
    let some = mutate(&schema, &part, "ALTER TABLE t UPDATE city = 'Oslo' WHERE id = 1").unwrap();
    assert!(read(&schema, &some, "city").unwrap_err().is_not_modelled());
    let fewer = mutate(&schema, &some, "ALTER TABLE t DELETE WHERE id = 2").unwrap();
    assert!(read(&schema, &fewer, "size").unwrap_err().is_not_modelled());
    let all = mutate(&schema, &fewer, "ALTER TABLE t UPDATE city = 'Oslo' WHERE 1").unwrap();
    assert_eq!(read(&schema, &all, "size").unwrap(), vec![4u64].into());
}
