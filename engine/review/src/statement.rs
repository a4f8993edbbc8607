//! One statement of a plan, and what it touches.

use cluster::TableId;
use expr::functions::find_nondeterministic;
use sql::ast::{self, AlterCommand, Expr, ExprKind, InsertSource, Join, Partition, PartitionCommand, Query};
use sql::ast::{Select, SourceKind, StatementKind, TableName, With};
use storage::mutation::{expressions_of, masking};

pub struct Statement {
    pub parsed: ast::Statement,
    pub text: String,
    /// Where it starts in its script.
    pub offset: usize,
    /// The current one when it runs.
    pub database: String,
    /// The `max_query_size` that it is over.
    pub exceeded_limit: Option<u64>,
}

impl Statement {
    pub fn resolve(&self, name: &TableName) -> TableId {
        TableId::resolve(name, &self.database)
    }

    /// The tables whose rows it may change.
    pub fn written_tables(&self) -> Vec<TableId> {
        use StatementKind::*;
        let names = match &self.parsed.kind {
            Alter { table, .. } | Delete { table, .. } | Update { table } | Truncate { table, .. } => vec![table],
            Insert(insert) => vec![&insert.table],
            Optimize(optimize) => vec![&optimize.table],
            Exchange(left, right) => vec![left, right],
            Rename(pairs) => pairs.iter().flat_map(|(from, to)| [from, to]).collect(),
            Drop { tables, .. } => tables.iter().collect(),
            _ => Vec::new(),
        };
        names.into_iter().map(|name| self.resolve(name)).collect()
    }

    pub fn writes(&self, table: &TableId) -> bool {
        self.written_tables().contains(table)
    }

    pub fn is_insert(&self) -> bool {
        matches!(self.parsed.kind, StatementKind::Insert(_))
    }

    /// Whether it only reads, or only tends the connection or the server.
    pub fn is_passive(&self) -> bool {
        use StatementKind::*;
        matches!(self.parsed.kind, Query(_) | Explain(_) | Set(_) | Use(_) | System(_) | ShowCreate(_))
    }

    /// Those of an ALTER. A lightweight DELETE is an UPDATE of `_row_exists`.
    pub fn commands(&self) -> Vec<AlterCommand> {
        match &self.parsed.kind {
            StatementKind::Alter { commands, .. } => commands.clone(),
            StatementKind::Delete { partition, filter, .. } => vec![masking(partition.as_ref(), filter)],
            _ => Vec::new(),
        }
    }

    pub fn partition_commands(&self) -> impl Iterator<Item = (Partition, PartitionCommand)> {
        self.commands().into_iter().filter_map(|command| match command {
            AlterCommand::Partition(partition, command) => Some((partition, command)),
            _ => None,
        })
    }

    /// Every SELECT in it, however deep.
    pub fn selects(&self) -> Vec<&Select> {
        let mut selects = Vec::new();
        match &self.parsed.kind {
            StatementKind::Query(query)
            | StatementKind::Insert(ast::Insert { source: InsertSource::Query(query), .. }) => {
                collect_selects(query, &mut selects)
            }
            StatementKind::Create(create) => create.query.iter().for_each(|query| collect_selects(query, &mut selects)),
            StatementKind::Delete { filter, .. } => collect_subqueries(filter, &mut selects),
            StatementKind::Alter { commands, .. } => {
                commands.iter().flat_map(expressions_of).for_each(|expr| collect_subqueries(expr, &mut selects))
            }
            _ => {}
        }
        selects
    }
}

fn collect_selects<'a>(query: &'a Query, selects: &mut Vec<&'a Select>) {
    match query {
        Query::Combined { operands, .. } => operands.iter().for_each(|operand| collect_selects(operand, selects)),
        Query::Select(select) => {
            selects.push(select);
            for with in &select.with {
                match with {
                    With::Query(_, inner) => collect_selects(inner, selects),
                    With::Expr(expr) => collect_subqueries(expr, selects),
                }
            }
            let joined = select.joins.iter().filter_map(|join| match join {
                Join::Table { source, .. } => Some(source),
                Join::Array { .. } => None,
            });
            for source in select.from.iter().chain(joined) {
                if let SourceKind::Subquery(inner) = &source.kind {
                    collect_selects(inner, selects);
                }
            }
            select.columns.iter().chain(&select.filter).for_each(|expr| collect_subqueries(expr, selects));
        }
    }
}

fn collect_subqueries<'a>(expr: &'a Expr, selects: &mut Vec<&'a Select>) {
    expr.walk(&mut |expr| {
        if let ExprKind::Subquery(query) = &expr.kind {
            collect_selects(query, selects);
        }
    });
}

pub fn find<'a>(expr: &'a Expr, test: &dyn Fn(&Expr) -> bool) -> Option<&'a Expr> {
    let mut found = None;
    expr.walk(&mut |node| found = found.or(test(node).then_some(node)));
    found
}

/// A subquery, or a function such as `now()`: what may give another value at another time or on another replica.
pub fn find_unstable(expr: &Expr) -> Option<&Expr> {
    find(expr, &|node| matches!(node.kind, ExprKind::Subquery(_))).or_else(|| find_nondeterministic(expr))
}
