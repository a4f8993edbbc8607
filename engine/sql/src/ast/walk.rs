//! Changing a tree in place.

use super::*;

impl Expr {
    /// As [`walk`](Self::walk). The children visited are those of the expression as `visit` leaves it.
    pub fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        visit(self);
        match &mut self.kind {
            ExprKind::Call(call) => {
                let window = call.over.iter_mut().flat_map(|window| {
                    window.partition_by.iter_mut().chain(window.order_by.iter_mut().map(|item| &mut item.expr))
                });
                call.parameters
                    .iter_mut()
                    .chain(&mut call.arguments)
                    .chain(window)
                    .for_each(|child| child.walk_mut(visit));
            }
            ExprKind::Lambda { body, .. } => body.walk_mut(visit),
            ExprKind::Asterisk(asterisk) => asterisk.replace.iter_mut().for_each(|child| child.walk_mut(visit)),
            _ => {}
        }
    }

    /// As [`Query::for_each_table_mut`], for the subqueries in an expression.
    pub fn for_each_table_mut(&mut self, visit: &mut dyn FnMut(&mut TableName)) {
        Tables { common: Vec::new(), visit }.expr(self);
    }
}

impl Select {
    /// Visits the outermost expressions of each clause.
    pub fn for_each_expr_mut(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        for with in &mut self.with {
            if let With::Expr(expr) = with {
                visit(expr);
            }
        }
        for source in self.sources_mut() {
            if let SourceKind::Function(call) = &mut source.kind {
                visit(call);
            }
        }
        let mut lists = vec![self.columns.as_mut_slice()];
        lists.extend(self.joins.iter_mut().map(|join| match join {
            Join::Array { arrays: list, .. } | Join::Table { condition: Some(JoinCondition::Using(list)), .. } => list,
            Join::Table { condition: Some(JoinCondition::On(condition)), .. } => std::slice::from_mut(condition),
            Join::Table { condition: None, .. } => &mut [],
        }));
        lists.extend(
            [&mut self.prewhere, &mut self.filter, &mut self.having, &mut self.qualify].map(Option::as_mut_slice),
        );
        match &mut self.group_by {
            Some(GroupBy::Keys(keys)) => lists.push(keys),
            Some(GroupBy::Sets(sets)) => lists.extend(sets.iter_mut().map(Vec::as_mut_slice)),
            _ => {}
        }
        for OrderItem { expr, fill, .. } in &mut self.order_by {
            lists.push(std::slice::from_mut(expr));
            lists.extend(fill.iter_mut().flat_map(|fill| fill.iter_mut().map(Option::as_mut_slice)));
        }
        let mut limits = Vec::from_iter(&mut self.limit);
        if let Some((limit, keys)) = &mut self.limit_by {
            limits.push(limit);
            lists.push(keys);
        }
        lists.extend(limits.into_iter().flat_map(|limit| [limit.count.as_mut_slice(), limit.offset.as_mut_slice()]));
        lists.into_iter().flatten().for_each(visit);
    }

    fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.from.iter_mut().chain(self.joins.iter_mut().filter_map(|join| match join {
            Join::Table { source, .. } => Some(source),
            Join::Array { .. } => None,
        }))
    }
}

impl Query {
    /// Visits every table name, those in subqueries included, but not the names that WITH defines.
    pub fn for_each_table_mut(&mut self, visit: &mut dyn FnMut(&mut TableName)) {
        Tables { common: Vec::new(), visit }.query(self);
    }
}

struct Tables<'a> {
    /// The names of the common table expressions in scope.
    common: Vec<String>,
    visit: &'a mut dyn FnMut(&mut TableName),
}

impl Tables<'_> {
    fn query(&mut self, query: &mut Query) {
        let outer = self.common.len();
        self.operand(query, true);
        self.common.truncate(outer);
    }

    /// The WITH of a union's first SELECT reaches the others.
    fn operand(&mut self, query: &mut Query, is_first: bool) {
        match query {
            _ if !is_first => self.query(query),
            Query::Select(select) => self.select(select),
            Query::Combined { operands, .. } => {
                operands.iter_mut().enumerate().for_each(|(at, operand)| self.operand(operand, at == 0));
            }
        }
    }

    fn select(&mut self, select: &mut Select) {
        for with in &mut select.with {
            if let With::Query(name, query) = with {
                self.query(query);
                self.common.push(name.clone());
            }
        }
        for source in select.sources_mut() {
            match &mut source.kind {
                SourceKind::Table(name) if name.database.is_some() || !self.common.contains(&name.table) => {
                    (self.visit)(name)
                }
                SourceKind::Subquery(query) => self.query(query),
                SourceKind::Explain(explain) => self.query(&mut explain.query),
                SourceKind::Table(_) | SourceKind::Function(_) => {}
            }
        }
        select.for_each_expr_mut(&mut |expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &mut Expr) {
        expr.walk_mut(&mut |expr| {
            if let ExprKind::Subquery(query) = &mut expr.kind {
                self.query(query);
            }
        });
    }
}
