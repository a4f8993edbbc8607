//! Projections. A read never uses one, so the model keeps only what they cost: their rows, and when they are rebuilt.

use data::group::Grouper;
use data::{Block, Field, Result, bail};
use expr::{AggregateCall, Bound, ColumnScope, Context, Node};
use sql::ast::{self, Element, Expr, ExprKind};

use super::names::with_aliases;
use super::{Key, MergeRule, Schema};

#[derive(Clone, Debug)]
pub struct Projection {
    pub name: String,
    /// The table's columns that it is computed from.
    pub columns: Vec<Field>,
    /// `None` if it keeps every row.
    pub group_by: Option<Key>,
    pub calls: Vec<AggregateCall>,
}

impl Projection {
    fn new(definition: &ast::Projection, schema: &Schema, context: &Context) -> Result<Self> {
        let stored = &schema.columns.stored;
        let mut fields = stored.clone();
        fields.push(Field::new("_part_offset", data::DataType::UInt64));
        let aliased = Vec::from_iter(&definition.columns);
        let bind = |expr: &Expr| {
            let mut scope = ColumnScope { aliases: &schema.columns.aliases, ..ColumnScope::new(context, &fields) };
            expr::bind(&Expr { alias: None, ..with_aliases(expr, &aliased) }, &mut scope)
        };
        let mut read = Vec::new();
        for expr in definition.columns.iter().chain(definition.order_by.iter().map(|item| &item.expr)) {
            match expr.kind {
                ExprKind::Asterisk(_) => read.extend(schema.columns.ordinary.iter().map(Bound::column)),
                _ => read.push(bind(expr)?),
            }
        }
        let keys = definition.order_by.iter().map(|item| &item.expr).chain(&definition.group_by);
        if let Some(call) = keys.filter_map(expr::functions::find_nondeterministic).next() {
            bail!(BAD_ARGUMENTS, "A projection's key must be deterministic, but has {call}");
        }
        if let Some(item) = definition.order_by.iter().find(|item| item.expr.is_literal()) {
            bail!(NOT_IMPLEMENTED, "Projections cannot contain constant columns: {}", item.expr);
        }
        let selected = |key| by_position(key, &definition.columns).unwrap_or(key);
        let bound = definition.group_by.iter().map(selected).map(bind).collect::<Result<Vec<_>>>()?;
        let mut calls = Vec::new();
        for expression in &read {
            expression.walk(&mut |node| {
                if let Node::Aggregate(call) = &node.node {
                    calls.push(AggregateCall::clone(call));
                }
            });
        }
        let aggregates = !bound.is_empty() || !calls.is_empty();
        if aggregates && !definition.order_by.is_empty() {
            bail!(ILLEGAL_PROJECTION, "When aggregation is used in projection, ORDER BY cannot be specified");
        }
        if !aggregates && definition.order_by.is_empty() {
            bail!(BAD_ARGUMENTS, "A projection needs GROUP BY or ORDER BY");
        }
        for expression in read.iter().filter(|_| aggregates) {
            expression.rewrite(&mut |node| match &node.node {
                _ if bound.contains(node) => Ok(Some(node.clone())),
                Node::Aggregate(_) | Node::Lambda { .. } => Ok(Some(node.clone())),
                Node::Column(name) => bail!(NOT_AN_AGGREGATE, "Column {name} is not aggregated and not in GROUP BY"),
                _ => Ok(None),
            })?;
        }
        let read: Vec<_> = read.iter().chain(&bound).flat_map(Bound::columns).collect();
        Ok(Projection {
            name: definition.name.clone(),
            columns: stored.iter().filter(|field| read.contains(field)).cloned().collect(),
            group_by: aggregates.then(|| Key { written: definition.group_by.clone(), bound }),
            calls,
        })
    }

    /// How many rows it has for these rows of the table.
    pub fn count_rows(&self, rows: &Block) -> Result<usize> {
        let Some(key) = &self.group_by else { return Ok(rows.rows) };
        let mut groups = Grouper::new(&key.types());
        groups.assign(&key.evaluate(rows)?, rows.rows);
        Ok(groups.groups())
    }
}

pub fn bind_all(schema: &mut Schema, context: &Context) -> Result<()> {
    let definitions = &schema.definition.projections;
    for (position, definition) in definitions.iter().enumerate() {
        if definitions[..position].iter().any(|earlier| earlier.name == definition.name) {
            bail!(ILLEGAL_PROJECTION, "A projection named {} already exists", definition.name);
        }
        match Projection::new(definition, schema, context) {
            Ok(projection) => schema.projections.push(projection),
            Err(error) if error.is_not_modelled() => {
                schema.unmodelled.push((Element::Projection, definition.name.clone(), error.unplaced()));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The selected expression that `GROUP BY 1` means.
fn by_position<'a>(key: &Expr, selected: &'a [Expr]) -> Option<&'a Expr> {
    let ExprKind::Literal(ast::Literal::UInt(position)) = key.kind else { return None };
    selected.get(usize::try_from(position).ok()?.checked_sub(1)?)
}

/// A merge that drops rows would leave a projection wrong, so the table must say what to do about it.
pub fn check_engine(schema: &Schema) -> Result<()> {
    let unguarded = schema.settings.text("deduplicate_merge_projection_mode") == "throw";
    if !schema.definition.projections.is_empty() && schema.rule != MergeRule::Keep && unguarded {
        bail!(
            SUPPORT_IS_DISABLED,
            "This engine takes projections only with deduplicate_merge_projection_mode set to 'drop' or 'rebuild'"
        );
    }
    Ok(())
}
