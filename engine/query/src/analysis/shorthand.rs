//! What a SELECT leaves unsaid: the names of its result's columns, and what asterisks and some aliases stand for.

use std::sync::Arc;

use data::{DataType, Result, bail, error, not_modelled};
use expr::{Bound, Scope};
use sql::ast::{self, Expr, ExprKind, Literal};

use super::scope::SelectScope;
use super::tables::{ColumnKind, Table, TableColumn};

/// One column of a SELECT list.
pub struct Output {
    pub name: Arc<str>,
    pub value: Bound,
}

impl SelectScope<'_> {
    /// The columns that one item of a SELECT list stands for.
    pub fn outputs(&mut self, expr: &Expr) -> Result<Vec<Output>> {
        if let ExprKind::Asterisk(asterisk) = &expr.kind {
            return self.asterisk(asterisk).map_err(|error| error.at(expr.span));
        }
        if let Some([tuple]) = expr.arguments_of("untuple") {
            return self.untuple(tuple, expr.alias.as_deref());
        }
        Ok(vec![Output { value: self.bind(expr)?, name: self.column_name(expr).into() }])
    }

    fn untuple(&mut self, tuple: &Expr, alias: Option<&str>) -> Result<Vec<Output>> {
        let DataType::Tuple(ty) = self.bind(tuple)?.ty else { bail!(UNSUPPORTED_METHOD, "untuple takes a tuple") };
        let mut outputs = Vec::new();
        for position in 0..ty.elements.len() {
            let label = ty.names.as_ref().map_or_else(|| (position + 1).to_string(), |names| names[position].clone());
            let element = |index: Literal| Expr::call("tupleElement", vec![tuple.clone(), index.into()]);
            let name = match alias {
                Some(alias) => format!("{alias}.{label}"),
                None => self.column_name(&element(Literal::String(label.into()))),
            };
            outputs.push(Output { name: name.into(), value: self.bind(&element(Literal::UInt(position as u64 + 1)))? });
        }
        Ok(outputs)
    }

    fn column_name(&self, expr: &Expr) -> String {
        fn shorten(scope: &SelectScope, expr: &mut Expr) {
            match &mut expr.kind {
                ExprKind::Name(path) if path.len() > 1 => *path = vec![scope.shortest_name(path)],
                ExprKind::Call(call) => call.arguments.iter_mut().for_each(|argument| shorten(scope, argument)),
                _ => {}
            }
        }
        let mut qualified = false;
        expr.walk(&mut |node| qualified |= matches!(&node.kind, ExprKind::Name(path) if path.len() > 1));
        match (&expr.alias, &expr.kind) {
            (Some(alias), _) => alias.clone(),
            (None, ExprKind::Name(path)) => self.shortest_name(path),
            _ if qualified => {
                let mut shortened = expr.clone();
                shorten(self, &mut shortened);
                shortened.column_name()
            }
            _ => expr.column_name(),
        }
    }

    fn shortest_name(&self, path: &[String]) -> String {
        let qualified = self.tables.iter().enumerate().find_map(|(position, table)| {
            let rest = table
                .strip_qualifier(path)
                .filter(|rest| !rest.is_empty() && table.column(&path.join(".")).is_none())?;
            Some((position, rest.join(".")))
        });
        match qualified {
            Some((position, name)) if !self.needs_qualifier(position, &name) => name,
            _ => path.join("."),
        }
    }

    /// A result column keeps its table's name if its own could mean something else. In a join of two tables, a bare
    /// name means the left one's column.
    fn needs_qualifier(&self, table: usize, name: &str) -> bool {
        let elsewhere = |(position, other): (usize, &Table)| position != table && other.column(name).is_some();
        let own = self.tables[table].column(name).map(|column| &column.value);
        let is_preferred = table == 0
            && self.tables.len() == 2
            && self.merged.iter().all(|merged| *merged.name != *name || Some(&merged.value) == own);
        self.is_alias(name) || (!is_preferred && self.tables.iter().enumerate().any(elsewhere))
    }

    fn asterisk(&mut self, asterisk: &ast::Asterisk) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for (name, column) in self.selected_columns(asterisk)? {
            let replacement = asterisk.replace.iter().find(|expr| expr.alias.as_deref() == Some(&column.name));
            outputs.push(match replacement {
                _ if !asterisk.apply.is_empty() => {
                    let expr = spelt_out(asterisk, &name, &column.name);
                    Output { name: self.column_name(&expr).into(), value: self.bind(&expr)? }
                }
                Some(replacement) => Output { name: column.name, value: self.bind(replacement)? },
                None => Output { name, value: column.value? },
            });
        }
        Ok(outputs)
    }

    fn selected_columns(&mut self, asterisk: &ast::Asterisk) -> Result<Vec<(Arc<str>, TableColumn)>> {
        let mut selected = Vec::new();
        for (name, column) in self.asterisk_columns(&asterisk.qualifier, asterisk.pattern.is_some())? {
            if expr::is_selected(asterisk, &column.name)? {
                selected.push((name, column));
            }
        }
        Ok(selected)
    }

    /// Unlike an asterisk, a pattern also sees MATERIALIZED and ALIAS columns.
    fn asterisk_columns(&mut self, qualifier: &[String], sees_all: bool) -> Result<Vec<(Arc<str>, TableColumn)>> {
        let settings = &self.context.settings;
        let is_included = |column: &TableColumn| match column.kind {
            ColumnKind::Ordinary => true,
            ColumnKind::Materialized => sees_all || settings.flag("asterisk_include_materialized_columns"),
            ColumnKind::Alias => sees_all || settings.flag("asterisk_include_alias_columns"),
            ColumnKind::Virtual => false,
        };
        let mut columns = Vec::new();
        if qualifier.is_empty() {
            columns.extend(self.merged.iter().map(|column| (column.name.clone(), column.clone())));
        }
        let mut found = qualifier.is_empty();
        for (position, table) in self.tables.iter().enumerate() {
            if !qualifier.is_empty() && table.strip_qualifier(qualifier) != Some(&[]) {
                continue;
            }
            found = true;
            for column in table.columns.iter().filter(|column| is_included(column)) {
                if column.is_merged && qualifier.is_empty() {
                    continue;
                }
                let name = match table.qualifier().filter(|_| self.needs_qualifier(position, &column.name)) {
                    Some(qualifier) => format!("{qualifier}.{}", column.name).into(),
                    None => column.name.clone(),
                };
                columns.push((name, column.clone()));
            }
        }
        if !found {
            return self.tuple_elements(qualifier);
        }
        Ok(columns)
    }

    /// `point.*`
    fn tuple_elements(&mut self, path: &[String]) -> Result<Vec<(Arc<str>, TableColumn)>> {
        let name = path.join(".");
        let tuple = self.name(path).map_err(|_| error!(UNKNOWN_IDENTIFIER, "The query has no table {name}"))?;
        let DataType::Tuple(ty) = &tuple.ty else { bail!(UNSUPPORTED_METHOD, "{name} is neither a table nor a tuple") };
        let Some(names) = &ty.names else { return Err(not_modelled!("an asterisk after a tuple without names")) };
        let element = |element: &String| {
            let value = tuple.subcolumn(element, &self.context).ok_or_else(|| not_modelled!("{name}.{element}"));
            (format!("{name}.{element}").into(), TableColumn::new(element.as_str(), value, ColumnKind::Ordinary))
        };
        Ok(names.iter().map(element).collect())
    }

    /// The call with its shorthand written out: `f(*)`, and the alias of a lambda.
    pub fn written_out(&mut self, call: &ast::Call) -> Result<Option<ExprKind>> {
        if let Some(ExprKind::Lambda { .. }) = self.aliased(&call.name) {
            return Err(not_modelled!("calling the lambda {} by its alias", call.name));
        }
        let lambda = |scope: &Self, argument: &Expr| match &argument.kind {
            ExprKind::Name(path) => scope.aliased(&path[0]).filter(|kind| matches!(kind, ExprKind::Lambda { .. })),
            _ => None,
        };
        let has_asterisk = call.arguments.iter().any(|argument| matches!(argument.kind, ExprKind::Asterisk(_)));
        if !has_asterisk && call.arguments.iter().all(|argument| lambda(self, argument).is_none()) {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            match &argument.kind {
                ExprKind::Asterisk(asterisk) => {
                    let columns = self.selected_columns(asterisk)?;
                    arguments.extend(columns.iter().map(|(name, column)| spelt_out(asterisk, name, &column.name)));
                }
                own => arguments.push(Expr { kind: lambda(self, argument).unwrap_or(own).clone(), ..argument.clone() }),
            }
        }
        Ok(Some(ExprKind::Call(Box::new(ast::Call { arguments, ..call.clone() }))))
    }
}

/// What an asterisk makes of one column, whose name in the query is `name`.
fn spelt_out(asterisk: &ast::Asterisk, name: &str, column: &str) -> Expr {
    let own = match asterisk.replace.iter().find(|expr| expr.alias.as_deref() == Some(column)) {
        Some(replacement) => replacement.kind.clone(),
        None => ExprKind::Name(name.split('.').map(Into::into).collect()),
    };
    asterisk.apply.iter().fold(own.into(), |argument, function| Expr::call(function, vec![argument]))
}
