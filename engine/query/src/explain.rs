//! EXPLAIN ESTIMATE, and EXPLAIN with its `Indexes:` lines. Both come from a dry run of the plan.

use std::cell::RefCell;
use std::collections::BTreeMap;

use data::{Block, Column, DataType, Field, Result, Strings, Value, not_modelled};
use expr::{Bound, Context, Node};
use sql::ast::{self, ExplainKind, Literal, SourceKind};
use storage::read::Layer;

use crate::analysis::{Outer, Planned, Planner};
use crate::execution::{Access, Runner};
use crate::plan::{Scan, Sort, Source, Step, has};
use crate::{TableId, TableRead, pushdown};

impl Planner<'_> {
    pub fn explain(&self, explain: &ast::Explain, context: &Context, outer: Outer) -> Result<Block> {
        let earlier_sets = self.shared.read_for_sets.borrow().len();
        let mut planned = self.query(&explain.query, context, outer)?;
        let set_reads = self.shared.read_for_sets.borrow_mut().split_off(earlier_sets);
        pushdown::optimize(&mut planned.plan, &planned.context)?;
        let accesses = RefCell::default();
        Runner::dry(&planned.context, self.reads, &accesses).collect(planned.plan.flow(), &planned.fields())?;
        let accesses = accesses.into_inner();
        if let Some(projection) = accesses.iter().find_map(|access| access.projection.as_ref()) {
            return Err(not_modelled!(
                "EXPLAIN of a query that ClickHouse may answer from the projection {projection}"
            ));
        }
        self.reads.borrow_mut().extend(accesses.iter().map(|access| access.read.clone()));
        let set_reads = if set_reads.is_empty() || sets_serve_indexes(&accesses)? { &[] } else { &set_reads[..] };
        match &explain.kind {
            ExplainKind::Estimate => Ok(estimate(&accesses, set_reads)),
            ExplainKind::Plan(options) => {
                let lines =
                    plan_lines(&explain.query, &planned, &accesses, shows_indexes(options)?).ok_or_else(|| {
                        not_modelled!("the steps of this query's plan; EXPLAIN ESTIMATE gives its parts and granules")
                    })?;
                let mut block = Block::of_rows(lines.len());
                block.push(Field::new("explain", DataType::String), Column::Strings(Strings::from_iter(lines)));
                Ok(block)
            }
        }
    }
}

/// The subquery of an IN that an index uses has run by the time that the plan is shown. Any other is part of the plan.
fn sets_serve_indexes(accesses: &[Access]) -> Result<bool> {
    let (mut on_keys, mut elsewhere, mut unsure) = (false, false, false);
    for Access { schema, read, .. } in accesses {
        let keys = [&schema.primary_key, &schema.partition_key];
        let indexed = keys.into_iter().chain(schema.skip_indexes.iter().map(|index| &index.key));
        let indexed: Vec<Field> = indexed.flat_map(|key| key.columns()).collect();
        let is_key = |value: &Bound| keys.iter().any(|key| key.bound.contains(value));
        read.filter.iter().for_each(|known| {
            known.walk(&mut |node| {
                let Node::Call(call) = &node.node else { return };
                let [left, Bound { node: Node::Set(_), .. }] = &call.arguments[..] else { return };
                let is_related = |column: &Field| has(&indexed, column) || column.name.starts_with('_');
                if is_key(left) || left.arguments_of("tuple").is_some_and(|elements| elements.iter().any(is_key)) {
                    on_keys = true;
                } else if left.columns().iter().any(is_related) {
                    unsure = true;
                } else {
                    elsewhere = true;
                }
            });
        });
    }
    if unsure || on_keys == elsewhere {
        return Err(not_modelled!("whether EXPLAIN counts the subquery of this IN"));
    }
    Ok(on_keys)
}

fn estimate(accesses: &[Access], set_reads: &[TableRead]) -> Block {
    let has_read_step = |access: &&Access| !access.uses_shortcut || access.read.plan.granules_read > 0;
    let reads = accesses.iter().filter(has_read_step).map(|access| &access.read).chain(set_reads);
    let mut tables: BTreeMap<&TableId, [usize; 3]> = BTreeMap::new();
    for TableRead { table, plan, .. } in reads.filter(|read| !read.plan.parts.is_empty()) {
        let [parts, rows, marks] = tables.entry(table).or_default();
        (*parts, *rows, *marks) = (*parts + plan.parts_read, *rows + plan.rows_read, *marks + plan.granules_read);
    }
    let mut block = Block::of_rows(tables.len());
    let mut add = |name: &str, ty: DataType, values: Vec<Value>| {
        let column = Column::from_values(&ty, &values);
        block.push(Field::new(name, ty), column);
    };
    add("database", DataType::String, tables.keys().map(|id| id.database.as_str().into()).collect());
    add("table", DataType::String, tables.keys().map(|id| id.name.as_str().into()).collect());
    for (position, name) in ["parts", "rows", "marks"].into_iter().enumerate() {
        add(name, DataType::UInt64, tables.values().map(|counts| counts[position].into()).collect());
    }
    block
}

fn shows_indexes(options: &[ast::Setting]) -> Result<bool> {
    let mut indexes = false;
    for option in options {
        let is_on = matches!(option.value, Some(Literal::UInt(1) | Literal::Bool(true)));
        match (option.name.as_str(), is_on) {
            ("indexes", _) => indexes = is_on,
            ("description" | "optimize", true) | ("actions" | "header" | "json" | "projections" | "sorting", false) => {
            }
            (name, _) => return Err(not_modelled!("the EXPLAIN option {name}").at(option.span)),
        }
    }
    Ok(indexes)
}

/// ClickHouse's steps from the table up, merging each expression into the step that follows it.
#[derive(Default)]
struct Steps {
    lines: Vec<String>,
    expression: Option<String>,
}

impl Steps {
    fn merged(&mut self, description: &str) -> String {
        self.expression.take().map_or(description.into(), |before| format!("({description} + {before})"))
    }

    fn expression(&mut self, description: &str) {
        self.expression = Some(self.merged(description));
    }

    fn step(&mut self, line: &str) {
        self.lines.extend(self.expression.take().map(|description| format!("Expression ({description})")));
        self.lines.push(line.into());
    }
}

/// The plan of a query on one table with no more than WHERE, GROUP BY, ORDER BY and LIMIT.
fn plan_lines(query: &ast::Query, planned: &Planned, accesses: &[Access], shows_indexes: bool) -> Option<Vec<String>> {
    let (ast::Query::Select(select), Source::Table(scan), [access]) = (query, &planned.plan.source, accesses) else {
        return None;
    };
    let names_the_table = matches!(&select.from.as_ref()?.kind, SourceKind::Table(name) if name.table == scan.id.name);
    let has_subquery = select.filter.iter().chain(&select.prewhere).chain(&select.columns).any(|expr| {
        let mut found = false;
        expr.walk(&mut |node| found |= matches!(node.kind, ast::ExprKind::Subquery(_)));
        found
    });
    let is_partly_counted = access.uses_shortcut && access.read.plan.granules_read > 0;
    let uses_alias_column = !scan.schema.columns.aliases.is_empty();
    if !names_the_table || !select.with.is_empty() || has_subquery || uses_alias_column || scan.parts.is_empty() {
        return None;
    }
    if select.having.is_some()
        || select.subtotals.is_some()
        || select.with_totals
        || select.qualify.is_some()
        || access.uses_shortcut != is_partly_counted
    {
        return None;
    }

    // With a key and yet no index report, ClickHouse has rewritten the condition to a constant.
    if scan.sample.is_some() || (access.read.plan.layers.is_empty() && !scan.schema.primary_key.bound.is_empty()) {
        return None;
    }

    let mut steps = Steps::default();
    steps.expression("Change column names to column identifiers");
    let (mut is_grouped, mut is_sorted, mut is_limited) = (false, false, false);
    for (position, step) in planned.plan.steps.iter().enumerate() {
        match step {
            Step::Filter(filter)
                if position == 0 && !filter.conjuncts().iter().any(|part| part.columns().is_empty()) =>
            {
                let kind = if moves_to_prewhere(filter, scan, access) { "Expression" } else { "Filter" };
                let description = steps.merged("WHERE");
                steps.step(&format!("{kind} ({description})"));
            }
            // ClickHouse lifts some of these above the sorting, as a step of their own.
            Step::Compute(_) if is_sorted => return None,
            Step::Compute(_) => {}
            Step::Aggregate(_) => {
                steps.expression("Before GROUP BY");
                steps.step(if is_partly_counted { "AggregatingProjection" } else { "Aggregating" });
                is_grouped = true;
            }
            // It may put off reading some columns until after a small LIMIT.
            Step::Sort(Sort { limit: Some(..=10), .. }) if !is_grouped => return None,
            Step::Sort(_) => {
                steps.expression("Projection");
                steps.expression("Before ORDER BY");
                steps.step("Sorting (Sorting for ORDER BY)");
                is_sorted = true;
            }
            Step::Limit(slice, ties) if slice.offset == 0 && ties.is_empty() && !is_partly_counted => {
                // A limit goes below any expression.
                steps.lines.push("Limit (preliminary LIMIT (without OFFSET))".into());
                is_limited = true;
            }
            _ => return None,
        }
    }
    if is_sorted == select.order_by.is_empty() || is_limited != select.limit.is_some() {
        return None;
    }
    if !is_sorted {
        steps.expression("Projection");
    }
    let top = format!("Expression ({})", steps.merged("Project names"));

    let above = [top].into_iter().chain(steps.lines.into_iter().rev());
    let mut lines: Vec<String> = above.enumerate().map(|(depth, line)| "  ".repeat(depth) + &line).collect();
    let indent = "  ".repeat(lines.len());
    lines.push(format!("{indent}ReadFromMergeTree ({}.{})", scan.id.database, scan.id.name));
    if shows_indexes {
        lines.extend(index_lines(access).into_iter().map(|line| format!("{indent}{line}")));
    }
    if is_partly_counted {
        lines.push("    ReadFromPreparedSource (_exact_count_projection)".into());
    }
    Some(lines)
}

/// Whether all of WHERE becomes PREWHERE, which leaves no Filter step. A condition moves if it spares some column.
fn moves_to_prewhere(filter: &Bound, scan: &Scan, access: &Access) -> bool {
    let spares_a_column = |condition: &&Bound| {
        let columns = condition.columns();
        let stored = access.columns.iter().filter(|column| has(&scan.schema.columns.stored, column));
        columns.len() < stored.count()
            && columns.iter().all(|column| has(&scan.schema.columns.stored, column))
            && condition.arguments_of("indexHint").is_none()
    };
    scan.context.settings.flag("optimize_move_to_prewhere")
        && scan.prewhere.is_none()
        && !scan.is_final
        && filter.conjuncts().iter().all(spares_a_column)
}

fn index_lines(access: &Access) -> Vec<String> {
    let plan = &access.read.plan;
    let mut lines = Vec::new();
    for report in &plan.layers {
        let mut details = Vec::new();
        let name = match report.layer {
            Layer::VirtualColumns => continue,
            Layer::MinMax => "MinMax",
            Layer::Partition => "Partition",
            Layer::PrimaryKey => "PrimaryKey",
            Layer::SkipIndex(position) => {
                let index = &access.schema.skip_indexes[position].definition;
                details.push(format!("Name: {}", index.name));
                details.push(format!("Description: {} GRANULARITY {}", index.kind.name, index.granularity));
                "Skip"
            }
            Layer::PrimaryKeyExpand => {
                let description =
                    "Selects all granules that intersect by PK values with the previous skip indexes selection";
                details.push(format!("Description: {description}"));
                "PrimaryKeyExpand"
            }
        };
        if details.is_empty() {
            details.extend((!report.keys.is_empty()).then(|| "Keys:".into()));
            details.extend(report.keys.iter().map(|key| format!("  {key}")));
            details.push(format!("Condition: {}", report.condition));
        }
        details.push(format!("Parts: {}/{}", report.parts.0, report.parts.1));
        details.push(format!("Granules: {}/{}", report.granules.0, report.granules.1));
        details.extend(report.search.map(|search| format!("Search Algorithm: {search}")));
        lines.push(format!("  {name}"));
        lines.extend(details.iter().map(|detail| format!("    {detail}")));
    }
    if !lines.is_empty() {
        lines.insert(0, "Indexes:".into());
        lines.push(format!("    Ranges: {}", plan.ranges()));
    }
    lines
}
