//! The plan's expressions in the forms that the search can steer by.

use data::Field;
use expr::{Bound, Node};
use sql::ast::Expr;

use super::work;
use crate::case::{all_of, any_of};

/// Writing assignments into each other can double an expression each time.
const MOST_SUBSTITUTED_NODES: usize = 2000;
/// A longer chain of equalities is tried as one list.
const LONGEST_CHAIN: usize = 20;

/// The expression as it is after those assignments, in terms of the values before them.
pub fn substituted(expr: &Bound, assignments: &[(Field, Bound)]) -> Bound {
    let mut nodes = 0_usize;
    let new_expr = expr.rewrite(&mut |node| {
        let is_it = |(field, _): &&(Field, Bound)| matches!(&node.node, Node::Column(name) if *name == field.name);
        let value = assignments.iter().find(is_it).map(|(_, value)| value.clone());
        nodes = nodes.saturating_add(value.as_ref().map_or(0, work::per_row));
        Ok(value)
    });
    new_expr.ok().filter(|_| nodes <= MOST_SUBSTITUTED_NODES).unwrap_or_else(|| expr.clone())
}

/// `a = 1 OR a = 2 OR …` as `a IN (1, 2, …)`, and likewise for `!=` and AND.
pub fn as_list(chain: &Expr) -> Option<Expr> {
    [("or", "equals", "in"), ("and", "notEquals", "notIn")].into_iter().find_map(|(connective, test, membership)| {
        let mut others = chain.arguments_of(connective).filter(|operands| operands.len() > LONGEST_CHAIN)?.to_vec();
        let (subject, _) = subject_and_member(&others[others.len() / 2], test)?;
        let mut members = Vec::new();
        others.retain(|operand| {
            let member = subject_and_member(operand, test).filter(|(own, _)| *own == subject);
            member.map(|(_, member)| members.push(member)).is_none()
        });
        others.push((members.len() > 1).then(|| Expr::call(membership, vec![subject, Expr::call("tuple", members)]))?);
        Some(if connective == "or" { any_of(others) } else { all_of(others) })
    })
}

/// `a` and `1` of `a = 1`; `(a, b)` and `(1, 2)` of `a = 1 AND b = 2`.
fn subject_and_member(operand: &Expr, test: &str) -> Option<(Expr, Expr)> {
    match (operand.arguments_of(test), operand.arguments_of("and")) {
        (Some([left, right]), _) if right.is_literal() => Some((left.clone(), right.clone())),
        (_, Some(tests)) if test == "equals" => {
            let (subjects, members) = tests.iter().map(|it| subject_and_member(it, test)).collect::<Option<_>>()?;
            Some((Expr::call("tuple", subjects), Expr::call("tuple", members)))
        }
        _ => None,
    }
}
