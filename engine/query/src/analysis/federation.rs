//! Tables that read others as one: the replicas of a cluster, and the tables of a Merge.

use std::rc::Rc;

use data::{DataType, Result, bail, not_modelled};
use expr::{Bound, Context};
use sql::ast::{Expr, ExprKind, SetOperator};
use storage::Columns;

use super::scope::SelectScope;
use super::table_functions::HOST_COLUMN;
use super::tables::{ColumnKind, Final, Nature, Opened, TableColumn, stored_table_columns};
use super::{Planned, Planner};
use crate::TableId;

impl SelectScope<'_> {
    pub fn cluster(&mut self, name: &str, arguments: &[Expr], mode: Final) -> Result<Opened> {
        let id = match arguments {
            [_] => TableId { database: "system".into(), name: "one".into() },
            [_, Expr { kind: ExprKind::Name(_) | ExprKind::Literal(_), .. }] => {
                let full = self.word(&arguments[1])?;
                let (database, name) = full.split_once('.').unwrap_or((&self.context.database, &full));
                TableId { database: database.into(), name: name.into() }
            }
            [_, database, table] => self.table_id(database, table)?,
            _ => return Err(not_modelled!("{name} with arguments other than a cluster and a table")),
        };
        let cluster = self.word(&arguments[0])?;
        if name == "remote" && !matches!(&*cluster, "127.0.0.1" | "localhost") {
            return Err(not_modelled!("remote() of any server but this one"));
        }
        let mut replicas = self.planner.catalog.replicas(&cluster)?;
        if name != "clusterAllReplicas" {
            replicas.retain(|(host, _)| *host == self.context.host);
        }
        let mut members = Vec::new();
        for (host, catalog) in &replicas {
            let context = Rc::new(Context { host: host.clone(), ..(*self.context).clone() });
            let planner = Planner { catalog: &**catalog, ..self.planner.clone() };
            let mut member = planner.table(id.clone(), mode, &context)?;
            let host = Bound::constant(DataType::String, host.as_str().into());
            member.table.columns.push(TableColumn::new(HOST_COLUMN, Ok(host), ColumnKind::Virtual));
            members.push(member);
        }
        let columns = members.first().ok_or_else(|| not_modelled!("a cluster that lacks this server"))?;
        self.planner.unite(columns.table.columns.clone(), members, &self.context)
    }

    pub fn merge(&mut self, arguments: &[Expr], mode: Final) -> Result<Opened> {
        let pattern = match arguments {
            [pattern] => TableId { database: self.context.database.clone(), name: self.word(pattern)? },
            [database, pattern] if database.arguments_of("REGEXP").is_none() => self.table_id(database, pattern)?,
            _ => return Err(not_modelled!("merge() with arguments other than a database and a pattern")),
        };
        let tables = self.planner.catalog.matching(&pattern.database, &pattern.name)?;
        let Some((_, columns)) = tables.first() else {
            bail!(CANNOT_EXTRACT_TABLE_STRUCTURE, "No table matches '{}'", pattern.name)
        };
        if tables.iter().any(|(_, other)| other.all != columns.all) {
            return Err(not_modelled!("merge() of tables whose columns differ"));
        }
        self.planner.merge(columns, tables.iter().map(|(id, _)| id.clone()).collect(), mode.lenient(), &self.context)
    }
}

impl Final {
    /// A Merge table passes FINAL on to the members that support it.
    pub fn lenient(self) -> Final {
        if self == Final::Written { Final::WherePossible } else { self }
    }
}

impl Planner<'_> {
    pub fn merge(&self, columns: &Columns, tables: Vec<TableId>, mode: Final, context: &Rc<Context>) -> Result<Opened> {
        if tables.is_empty() {
            return Err(not_modelled!("a Merge table of no tables"));
        }
        let inner = self.inner()?;
        let mut members = Vec::new();
        for id in tables {
            let database =
                Bound::constant(DataType::LowCardinality(DataType::String.into()), id.database.as_str().into());
            let mut member = inner.table(id, mode, context)?;
            member.table.columns.push(TableColumn::new("_database", Ok(database), ColumnKind::Virtual));
            members.push(member);
        }
        let mut columns = stored_table_columns(columns, context);
        let virtuals = members[0].table.columns.iter().filter(|column| column.kind == ColumnKind::Virtual);
        let unshadowed: Vec<_> = virtuals.filter(|it| columns.iter().all(|own| own.name != it.name)).cloned().collect();
        columns.extend(unshadowed);
        self.unite(columns, members, context)
    }

    /// The members' rows, one after another. A column that one of them lacks cannot be read.
    fn unite(&self, mut columns: Vec<TableColumn>, mut members: Vec<Opened>, context: &Rc<Context>) -> Result<Opened> {
        let is_plain_scan = |member: &mut Opened| {
            let ty = |column: &TableColumn| column.value.as_ref().ok().map(|value| value.ty.clone());
            columns.iter().all(|column| member.table.column(&column.name).map(ty) == Some(ty(column)))
                && Opened::scan_of(&member.table, &mut member.plan).is_some_and(|scan| !scan.is_final)
        };
        let nature = if members.iter_mut().all(is_plain_scan) { Nature::OfPlainScans } else { Nature::OfOthers };
        let mut outputs = vec![Vec::new(); members.len()];
        for column in &mut columns {
            let of_member = |member: &Opened| match member.table.column(&column.name) {
                Some(own) => own.value.clone()?.cast(&column.value.clone()?.ty),
                None => Err(not_modelled!("reading the column {} through a table that lacks it", column.name)),
            };
            let values = members.iter().map(of_member).collect::<Result<Vec<_>>>();
            let Ok(values) = values.map_err(|error| column.value = Err(error)) else { continue };
            for ((member, outputs), value) in members.iter_mut().zip(&mut outputs).zip(values) {
                let field = self.fresh(&column.name, value.ty.clone());
                member.plan.compute(field.clone(), value);
                outputs.push((column.name.clone(), field));
            }
        }
        let planned = |(member, outputs): (Opened, _)| Planned { plan: member.plan, outputs, context: context.clone() };
        let operands = members.into_iter().zip(outputs).map(planned).collect();
        let mut opened = Opened::from(self.combine(SetOperator::Union, false, operands)?);
        for column in &mut columns {
            if let Some(combined) = opened.table.column(&column.name) {
                column.value.clone_from(&combined.value);
            }
        }
        (opened.table.columns, opened.table.nature) = (columns, nature);
        Ok(opened)
    }
}
