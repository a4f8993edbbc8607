//! FROM as a whole: its first table, then each JOIN and ARRAY JOIN in turn.

use std::sync::Arc;

use data::supertype::least_supertype;
use data::{Field, Result, bail, error, not_modelled};
use expr::{Bound, Node, Scope};
use sql::ast::{self, Expr, ExprKind, JoinCondition, JoinKind, Strictness};

use super::Planner;
use super::pipeline::{Pipeline, check_condition, refuse_aggregates};
use super::scope::{SelectScope, find_column};
use super::tables::{ColumnKind, Nature, Opened, Table, TableColumn};
use crate::plan::{Closest, Demand, Join, JoinKey, Plan, Side, Source, Step, as_field, is_array_join};

/// In 25.8, FINAL on the first table of a join also applies to the tables joined to it. In 26.12 it does not.
const FINAL_REACHES_JOINED_TABLES: bool = true;

const MAX_JOINS: usize = 32;

impl<'a> SelectScope<'a> {
    /// Brings the tables' names into scope.
    pub fn from(&mut self, select: &ast::Select) -> Result<Plan> {
        let Opened { mut plan, table } = match &select.from {
            Some(source) => self.open(source, false)?,
            None => Opened::one(),
        };
        self.tables.push(table);
        if let Some(prewhere) = &select.prewhere {
            self.prewhere(prewhere, select, &mut plan).map_err(|error| error.at(prewhere.span))?;
        }
        if select.joins.len() > MAX_JOINS {
            return Err(not_modelled!("more than {MAX_JOINS} joins in one SELECT"));
        }
        let inherits_final = FINAL_REACHES_JOINED_TABLES && select.from.as_ref().is_some_and(|from| from.is_final);
        for (position, join) in select.joins.iter().enumerate() {
            plan = match join {
                ast::Join::Array { left, arrays } => self.array_join(plan, arrays, *left)?,
                ast::Join::Table { kind, strictness, source, condition } => {
                    self.check_join_settings(select, *kind, *strictness)?;
                    let right = self.open(source, inherits_final)?;
                    self.check_names(&right.table, position == 0)?;
                    self.join(plan, right, *kind, *strictness, condition.as_ref())?
                }
            };
        }
        Ok(plan)
    }

    fn prewhere(&mut self, prewhere: &Expr, select: &ast::Select, plan: &mut Plan) -> Result<()> {
        if self.tables[0].nature == Nature::Derived {
            bail!(ILLEGAL_PREWHERE, "PREWHERE needs a MergeTree table");
        }
        let condition = match self.bind(prewhere) {
            Err(_) if !select.joins.is_empty() => return Err(not_modelled!("PREWHERE on what a join brings")),
            bound => bound?,
        };
        refuse_aggregates(&condition, "PREWHERE")?;
        if condition.contains(&is_array_join) {
            bail!(ILLEGAL_PREWHERE, "PREWHERE cannot use arrayJoin");
        }
        check_condition(&condition, "PREWHERE")?;
        match Opened::scan_of(&self.tables[0], plan) {
            Some(scan) => scan.prewhere = Some(condition),
            None if self.tables[0].nature == Nature::OfPlainScans => plan.steps.push(Step::Filter(condition)),
            None => {
                return Err(not_modelled!(
                    "PREWHERE through a table that reads others, with FINAL, other engines or other types"
                ));
            }
        }
        Ok(())
    }

    /// Refuses a join that a setting would change. Other algorithms give the same rows for an ALL join, in another order.
    fn check_join_settings(&self, select: &ast::Select, kind: JoinKind, strictness: Strictness) -> Result<()> {
        let settings = &self.context.settings;
        let is_all = matches!(strictness, Strictness::All | Strictness::Unspecified);
        let algorithm = settings.text("join_algorithm").split(',').map(str::trim).find(|name| *name != "direct");
        let is_plain_equality = |join: &ast::Join| match join {
            ast::Join::Table { condition: Some(JoinCondition::On(on)), .. } => {
                let parts = on.arguments_of("and").unwrap_or(std::slice::from_ref(on));
                let is_name = |side: &Expr| matches!(side.kind, ExprKind::Name(_));
                parts.iter().all(|part| part.arguments_of("equals").is_some_and(|sides| sides.iter().all(is_name)))
            }
            _ => true,
        };
        let is_total =
            |it: &Expr| ["count", "sum", "min", "max", "uniqExact"].iter().any(|name| it.arguments_of(name).is_some());
        let shows_order =
            select.order_by.is_empty() && (select.group_by.is_some() || !select.columns.iter().all(is_total));
        let algorithm_matters = match algorithm {
            Some("hash" | "parallel_hash" | "default" | "auto") => false,
            Some(_) => !is_all || shows_order || !select.joins.iter().all(is_plain_equality),
            None => true,
        };
        let changes = [
            ("enable_analyzer", !settings.flag("enable_analyzer")),
            ("force_optimize_projection", settings.flag("force_optimize_projection")),
            ("join_algorithm", algorithm_matters),
            ("join_any_take_last_row", !is_all && settings.flag("join_any_take_last_row")),
            (
                "any_join_distinct_right_table_keys",
                !is_all && kind != JoinKind::Left && settings.flag("any_join_distinct_right_table_keys"),
            ),
        ];
        match changes.into_iter().find(|(_, matters)| *matters) {
            Some((name, _)) => Err(not_modelled!("this join under {name} = {}", settings.text(name))),
            None => Ok(()),
        }
    }

    fn join(
        &mut self,
        mut left: Plan,
        right: Opened,
        kind: JoinKind,
        strictness: Strictness,
        condition: Option<&JoinCondition>,
    ) -> Result<Plan> {
        let Opened { plan: mut right, mut table } = right;
        if left.has_totals() || right.has_totals() {
            return Err(not_modelled!("WITH TOTALS in a joined subquery"));
        }
        let (kind, strictness) = self.join_rule(kind, strictness)?;
        let use_nulls = self.context.settings.flag("join_use_nulls");
        let left_may_be_missing = matches!(kind, JoinKind::Right | JoinKind::Full);
        let right_may_be_missing = matches!(kind, JoinKind::Left | JoinKind::Full);
        let left_columns = self.tables.iter_mut().flat_map(|table| &mut table.columns);
        let left_columns = left_columns.chain(&mut self.merged).chain(&mut self.items);
        self.planner.rename(&mut left, left_columns, use_nulls && left_may_be_missing)?;
        let right_fields = self.planner.rename(&mut right, &mut table.columns, use_nulls && right_may_be_missing)?;
        self.tables.push(table);

        let context = self.context.clone();
        let mut join = Join {
            left,
            right,
            kind,
            strictness,
            keys: vec![],
            residual: vec![],
            closest: None,
            right_fields,
            demand: Demand::All,
            context,
        };
        match condition {
            Some(JoinCondition::On(condition)) => {
                self.on(&mut join, condition).map_err(|error| error.at(condition.span))?
            }
            Some(JoinCondition::Using(names)) => self.using(&mut join, names)?,
            None => {}
        }
        if strictness == Strictness::Asof {
            join.closest = Some(closest(&mut join)?);
        }
        Ok(Source::Join(Box::new(join)).into())
    }

    fn join_rule(&self, kind: JoinKind, strictness: Strictness) -> Result<(JoinKind, Strictness)> {
        let default = self.context.settings.text("join_default_strictness");
        Ok(match (kind, strictness) {
            (JoinKind::Cross | JoinKind::Comma, _) => (JoinKind::Inner, Strictness::All),
            (_, Strictness::Unspecified) if default.is_empty() => {
                bail!(EXPECTED_ALL_OR_ANY, "JOIN needs ANY or ALL while join_default_strictness is empty")
            }
            (_, Strictness::Unspecified) if default == "ANY" => self.join_rule(kind, Strictness::Any)?,
            (_, Strictness::Unspecified) => (kind, Strictness::All),
            (JoinKind::Full, Strictness::Any) => bail!(NOT_IMPLEMENTED, "ClickHouse has no ANY FULL JOIN"),
            (JoinKind::Inner, Strictness::Semi | Strictness::Anti) => (JoinKind::Left, strictness),
            rule => rule,
        })
    }

    fn check_names(&self, right: &Table, follows_first_table: bool) -> Result<()> {
        if let Some(alias) = right.alias.as_ref().filter(|_| self.tables.iter().any(|left| left.alias == right.alias)) {
            bail!(MULTIPLE_EXPRESSIONS_FOR_ALIAS, "The alias {alias} is given to two tables");
        }
        let mut operands = self.tables.iter().filter(|_| follows_first_table).chain([right]);
        if operands.any(|table| table.qualifier().is_none())
            && self.context.settings.flag("joined_subquery_requires_alias")
        {
            bail!(ALIAS_REQUIRED, "A joined subquery or table function needs an alias");
        }
        Ok(())
    }

    fn on(&mut self, join: &mut Join, condition: &Expr) -> Result<()> {
        let condition = self.bind(condition)?;
        refuse_aggregates(&condition, "JOIN ON")?;
        if condition.contains(&is_array_join) {
            bail!(INVALID_JOIN_ON_EXPRESSION, "JOIN ON cannot use arrayJoin");
        }
        for conjunct in condition.conjuncts() {
            match join.key_from(conjunct)? {
                Some(key) => join.keys.push(key),
                None => join.residual.push(conjunct.clone()),
            }
        }
        // Only an inner join can fall back on trying every pair of rows.
        let has_key = |branch: &Bound| branch.conjuncts().iter().any(|part| matches!(join.key_from(part), Ok(Some(_))));
        let has_keyed_branches = |part: &Bound| part.arguments_of("or").is_some_and(|or| or.iter().all(has_key));
        if join.keys.is_empty()
            && (join.kind, join.strictness) != (JoinKind::Inner, Strictness::All)
            && join.strictness != Strictness::Asof
            && condition.as_constant().is_none()
            && !join.residual.iter().any(has_keyed_branches)
        {
            bail!(INVALID_JOIN_ON_EXPRESSION, "This kind of JOIN needs an equality between its two sides in ON");
        }
        let is_mixed =
            |part: &Bound| join.side_of(part).is_none() && !part.columns().is_empty() && !has_keyed_branches(part);
        if join.kind != JoinKind::Inner
            && join.strictness != Strictness::Asof
            && self.context.settings.flag("join_use_nulls")
            && join.residual.iter().any(is_mixed)
        {
            return Err(not_modelled!("an outer join on more than equalities between its sides, under join_use_nulls"));
        }
        check_condition(&condition, "JOIN ON")
    }

    fn using(&mut self, join: &mut Join, names: &[Expr]) -> Result<()> {
        let mut merged = Vec::new();
        for expr in names {
            let name = match &expr.kind {
                ExprKind::Name(path) if expr.alias.is_none() => path.join("."),
                _ => return Err(not_modelled!("anything but column names in USING").at(expr.span)),
            };
            merged.push(self.merge_column(join, name).map_err(|error| error.at(expr.span))?);
        }
        self.merged.retain(|earlier| merged.iter().all(|column| column.name != earlier.name));
        self.merged.splice(..0, merged);
        Ok(())
    }

    fn merge_column(&mut self, join: &mut Join, name: String) -> Result<TableColumn> {
        let path = [name];
        let name = &path[0];
        let right_table = self.tables.pop().unwrap_or_default();
        let right = right_table.find(&path, &self.context);
        let left = match self.column(&path) {
            Ok(None) if self.name(&path).is_ok() => Err(not_modelled!("an alias in USING")),
            found => found,
        };
        self.tables.push(right_table);
        let (Some(left), Some(right)) = (left?, right?) else {
            bail!(UNKNOWN_IDENTIFIER, "USING needs a column {name} on both sides of the join")
        };
        let ty = least_supertype(&[left.ty.clone(), right.ty.clone()])?;
        // Each side takes the common type, but does not become Nullable just because join_use_nulls made the other so.
        let use_nulls = self.context.settings.flag("join_use_nulls");
        let mut widen = |value: Bound, plan: &mut Plan| -> Result<Field> {
            let field =
                self.planner.fresh(name, if use_nulls && !value.ty.is_nullable() { ty.base() } else { &ty }.clone());
            for column in self.tables.iter_mut().flat_map(|table| &mut table.columns) {
                column.is_merged |= *column.name == **name;
                if column.value.as_ref() == Ok(&value) {
                    column.value = Ok(Bound::column(&field));
                }
            }
            plan.compute(field.clone(), value.cast(&field.ty)?);
            Ok(field)
        };
        let (left, right) = (widen(left, &mut join.left)?, widen(right, &mut join.right)?);
        let value = Ok(Bound::column(if join.kind == JoinKind::Right { &right } else { &left }));
        let (left_key, right_key) = (Bound::column(&left).cast(&ty)?, Bound::column(&right).cast(&ty)?);
        join.keys.push(JoinKey { left: left_key, right: right_key, is_using: true });
        join.right_fields.push(right);
        Ok(TableColumn::new(name.as_str(), value, ColumnKind::Ordinary))
    }

    fn array_join(&mut self, plan: Plan, arrays: &[Expr], left: bool) -> Result<Plan> {
        let mut pipeline = Pipeline::new(self.planner, plan);
        let mut pairs = Vec::new();
        let mut named = Vec::new();
        for expr in arrays {
            for (name, array) in self.joined_arrays(expr).map_err(|error| error.at(expr.span))? {
                refuse_aggregates(&array, "ARRAY JOIN")?;
                let mismatch =
                    || error!(TYPE_MISMATCH, "ARRAY JOIN needs an Array or a Map, not {}", array.ty).at(expr.span);
                let item = self.planner.fresh(&name, expr::joined_item(&array.ty).ok_or_else(mismatch)?);
                pairs.push((pipeline.column(&array)?, item.clone()));
                let replaced = expr.alias.is_none().then_some(array);
                named.push((TableColumn::new(name, Ok(Bound::column(&item)), ColumnKind::Ordinary), replaced));
            }
        }
        // With no alias, the item takes the place of the array.
        for (item, replaced) in named {
            let mut columns = self.tables.iter_mut().flat_map(|table| &mut table.columns);
            let is_replaced = |column: &&mut TableColumn| {
                replaced.is_some()
                    && column.value.as_ref().ok() == replaced.as_ref()
                    && item.name.ends_with(&*column.name)
            };
            match columns.find(is_replaced) {
                Some(column) => column.value = item.value,
                None => self.items.insert(0, item),
            }
        }
        pipeline.plan.steps.push(Step::ArrayJoin { arrays: pairs, left });
        Ok(pipeline.plan)
    }

    /// One array and the name of its items, or one for each column of a Nested.
    fn joined_arrays(&mut self, expr: &Expr) -> Result<Vec<(Arc<str>, Bound)>> {
        let own_name = match &expr.kind {
            ExprKind::Name(path) => {
                let path = self
                    .tables
                    .iter()
                    .find_map(|table| table.strip_qualifier(path))
                    .filter(|rest| !rest.is_empty())
                    .unwrap_or(path);
                let (name, mut nested) = (path.join("."), Vec::new());
                for table in &self.tables {
                    if find_column(&table.columns, path, &self.context)?.is_some() {
                        break;
                    }
                    for column in &table.columns {
                        if let Some(rest) = column.name.strip_prefix(&name).filter(|rest| rest.starts_with('.')) {
                            let name = format!("{}{rest}", expr.alias.as_ref().unwrap_or(&name));
                            nested.push((name.into(), column.value.clone()?));
                        }
                    }
                }
                if !nested.is_empty() {
                    return Ok(nested);
                }
                name
            }
            _ => expr.column_name(),
        };
        let array = self.bind(expr)?;
        if expr.alias.is_none() {
            self.forget_alias(&own_name);
        }
        Ok(vec![(expr.alias.clone().unwrap_or(own_name).into(), array)])
    }
}

/// Takes ASOF's inequality out of the join's condition. With USING it is on the last column.
fn closest(join: &mut Join) -> Result<Closest> {
    let refusal = || not_modelled!("ASOF JOIN but INNER or LEFT, on equalities and one inequality of numbers or times");
    let closest = match &std::mem::take(&mut join.residual)[..] {
        [] => Closest {
            key: join.keys.pop_if(|key| key.is_using).ok_or_else(refusal)?,
            is_earlier: true,
            is_strict: false,
        },
        [Bound { node: Node::Call(call), .. }]
            if matches!(call.name, "less" | "lessOrEquals" | "greater" | "greaterOrEquals") =>
        {
            let key = join.key_between(&call.arguments[0], &call.arguments[1])?.ok_or_else(refusal)?;
            let is_earlier = call.name.starts_with("greater") == (join.side_of(&call.arguments[0]) == Some(Side::Left));
            Closest { key, is_earlier, is_strict: !call.name.ends_with("Equals") }
        }
        _ => return Err(refusal()),
    };
    let ty = &closest.key.left.ty;
    let is_plain = matches!(join.kind, JoinKind::Inner | JoinKind::Left) && !join.keys.is_empty();
    if is_plain && (ty.is_number() || ty.is_temporal()) { Ok(closest) } else { Err(refusal()) }
}

impl Planner<'_> {
    /// Gives one side of a join columns that the other side cannot have.
    fn rename<'c>(
        &self,
        plan: &mut Plan,
        columns: impl IntoIterator<Item = &'c mut TableColumn>,
        nullable: bool,
    ) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for column in columns {
            let Ok(value) = &mut column.value else { continue };
            let field = self.fresh(&column.name, if nullable { value.ty.nullable() } else { value.ty.clone() });
            let own = std::mem::replace(value, Bound::column(&field));
            plan.compute(field.clone(), own.cast(&field.ty)?);
            fields.extend(as_field(value));
        }
        Ok(fields)
    }
}
