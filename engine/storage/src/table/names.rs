//! The column names inside a stored expression.

use data::Arrange;
use sql::ast::{Expr, ExprKind};

/// Visits each name that is not a lambda's parameter. What the visitor puts in its place is not visited.
pub fn for_each_name(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    fn descend(expr: &mut Expr, parameters: &mut Vec<String>, visit: &mut dyn FnMut(&mut Expr)) {
        match &mut expr.kind {
            ExprKind::Name(path) if !parameters.contains(&path[0]) => visit(expr),
            ExprKind::Call(call) => call.arguments.iter_mut().for_each(|child| descend(child, parameters, visit)),
            ExprKind::Lambda { parameters: inner, body } => {
                let outer = parameters.len();
                parameters.extend_from_slice(inner);
                descend(body, parameters, visit);
                parameters.truncate(outer);
            }
            _ => {}
        }
    }
    descend(expr, &mut Vec::new(), visit);
}

/// The dotted name, if the expression is just a name.
pub fn as_name(expr: &Expr) -> Option<String> {
    if let ExprKind::Name(path) = &expr.kind { Some(path.join(".")) } else { None }
}

/// The expression with each name that one of `aliased` has as its alias replaced by that one.
pub fn with_aliases(expr: &Expr, aliased: &[&Expr]) -> Expr {
    let mut expr = expr.clone();
    for_each_name(&mut expr, &mut |name| {
        let alias = as_name(name);
        // Within its own expression an alias means the column.
        let is_meant = |other: &&&Expr| other.alias == alias && !alias.iter().any(|alias| mentions(other, alias));
        if let Some(meant) = aliased.iter().find(is_meant) {
            name.kind = meant.kind.clone();
        }
    });
    expr
}

pub fn names_in(expr: &Expr) -> Vec<String> {
    let mut names = Vec::new();
    for_each_name(&mut expr.clone(), &mut |name| names.extend(as_name(name)));
    names
}

/// Whether `name` is `whole`, or a part of it as `point.x` is of `point`.
pub fn is_within(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn mentions(expr: &Expr, column: &str) -> bool {
    names_in(expr).iter().any(|name| is_within(name, column))
}

/// The `n` of `n.a`.
pub fn nested_prefix(name: &str) -> Option<&str> {
    name.split_once('.').filter(|(prefix, rest)| !prefix.is_empty() && !rest.is_empty()).map(|(prefix, _)| prefix)
}

/// The position of the first name that an earlier one has taken.
pub fn first_repeat(names: &[&str]) -> Option<usize> {
    let mut order = Vec::from_iter(0..names.len());
    order.arrange_by_key(|&position| names[position]);
    order.windows(2).filter(|pair| names[pair[0]] == names[pair[1]]).map(|pair| pair[1]).min()
}

/// The first call or subquery that passes the test.
pub fn find(expr: &Expr, test: fn(&Expr) -> bool) -> Option<&Expr> {
    let mut found = None;
    expr.walk(&mut |node| found = found.or(test(node).then_some(node)));
    found
}

pub fn find_subquery(expr: &Expr) -> Option<&Expr> {
    find(expr, |node| matches!(node.kind, ExprKind::Subquery(_)))
}

pub fn find_array_join(expr: &Expr) -> Option<&Expr> {
    find(expr, |node| node.arguments_of("arrayJoin").is_some())
}
