//! Expressions that do not mean what they seem to: arithmetic that wraps, and logic with NULL.

use data::{DataType, Result, Value};
use expr::{Bound, Context, Node};
use sql::ast::{Expr, ExprKind, Literal};
use words::{code, count};

use super::{Evidence, Findings, Kind, Place};
use crate::case::Case;
use crate::script::Edit;
use crate::search::range;
use crate::state::{State, ones};

const NEGATIVE_TESTS: [&str; 4] = ["notEquals", "notIn", "notLike", "notILike"];

pub fn check(&Evidence { case, before, .. }: &Evidence, findings: &mut Findings) {
    for edit in &case.patch.edits {
        let scope = before.in_partitions(&case.partition_ids(edit));
        for assignment in edit.assignments() {
            wrapping(case, before, edit, assignment, &scope, findings);
        }
        skipped_nulls(case, before, edit, &scope, findings);
    }
    for (script, edit) in case.edits() {
        let is_null = |operand: &Expr| operand.kind == ExprKind::Literal(Literal::Null);
        edit.filter.walk(&mut |node| {
            let operands = node.arguments_of("equals").or(node.arguments_of("notEquals"));
            if operands.is_some_and(|operands| operands.iter().any(is_null)) {
                let reason = format!(
                    "{} is NULL for every row, and so never true. Write `IS NULL` or `IS NOT NULL`.",
                    code(node)
                );
                findings.add(null_logic(), true, reason, Some(Place(script, edit.statements.start, Some(node.span))));
            }
        });
    }
}

fn null_logic() -> Kind {
    Kind("null-logic", "rollback", "A comparison with NULL is neither true nor false")
}

/// The same arithmetic with room to spare.
fn widened(value: &Bound, context: &Context) -> Result<Bound> {
    match &value.node {
        _ if !value.ty.base().is_integer() => Ok(value.clone()),
        Node::Call(call) if ["plus", "minus", "multiply", "negate"].contains(&call.name) => Bound::call(
            call.name,
            call.arguments.iter().map(|it| widened(it, context)).collect::<Result<_>>()?,
            context,
        ),
        _ => Bound::call("toInt128", vec![value.clone()], context),
    }
}

fn wrapping(
    case: &Case,
    before: &State,
    edit: &Edit,
    (name, value): &(String, Expr),
    scope: &[u8],
    findings: &mut Findings,
) -> Option<()> {
    let ty = case.schema.columns.stored_field(name)?.ty.base();
    let ((least, greatest), bound) =
        (range(ty).filter(|_| ty.integer().is_some_and(|(_, bytes)| bytes < 16))?, case.bind(value).ok()?);
    let is_arithmetic =
        ["plus", "minus", "multiply", "negate"].iter().any(|function| bound.arguments_of(function).is_some());
    let fits = range(&bound.ty).is_some_and(|(low, high)| least <= low && high <= greatest) && !is_arithmetic;
    if fits || *ty == DataType::Bool || !bound.ty.base().is_number() {
        return None;
    }
    let (context, wide) = (&case.context, widened(&bound, &case.context).ok()?);
    let beyond = |function, limit| {
        Bound::call(function, vec![wide.clone(), Bound::constant(DataType::Int128, Value::Int(limit))], context)
    };
    let wraps =
        Bound::call("or", vec![beyond("less", least).ok()?, beyond("greater", greatest).ok()?], context).ok()?;
    let hit = before.matches(&case.bind(&edit.filter).ok()?, scope).ok()?;
    let (wrapped, is_constant) = (ones(&before.matches(&wraps, &hit).ok()?), bound.as_constant().is_some());
    let extent = match wrapped {
        0 if is_constant || !case.generated => return None,
        _ if is_constant => "does not fit".into(),
        _ if case.generated => "may not fit".into(),
        _ => format!("does not fit, for {},", count(wrapped, "row")),
    };
    let reason = format!(
        "{} {extent} in {}, which is {ty}. ClickHouse wraps it around without an error.",
        code(value),
        code(name)
    );
    let place = Place(&case.patch, edit.statements.start, Some(value.span));
    findings.add(
        Kind("wrapping", "rollback", "An assignment wraps around"),
        is_constant || !case.generated,
        reason,
        Some(place),
    );
    Some(())
}

/// The predicate as people read it: `a != 1` holds for a NULL, and `a = 1` does not.
fn two_valued(condition: &Expr) -> Expr {
    let is_connective = ["and", "or", "not"].iter().any(|function| condition.arguments_of(function).is_some());
    match &condition.kind {
        ExprKind::Call(call) if is_connective => {
            Expr::call(&call.name, call.arguments.iter().map(two_valued).collect())
        }
        _ => {
            let is_negative = NEGATIVE_TESTS.iter().any(|function| condition.arguments_of(function).is_some());
            Expr::call("ifNull", vec![condition.clone(), Literal::UInt(is_negative.into()).into()])
        }
    }
}

fn skipped_nulls(case: &Case, before: &State, edit: &Edit, scope: &[u8], findings: &mut Findings) -> Option<()> {
    let filter = case.bind(&edit.filter).ok().filter(|filter| filter.ty.is_nullable())?;
    let expected = before.matches(&case.bind(&two_valued(&edit.filter)).ok()?, scope).ok()?;
    let skipped = ones(&expected) - ones(&before.matches(&filter, &expected).ok()?);
    let rows = if case.generated { "a row".into() } else { count(skipped, "row") };
    let reason = format!(
        "The predicate is NULL for {rows} with a NULL under `!=`, `NOT` or the like, and WHERE skips such rows. Say \
         what is meant with `IS NULL` or `IS NOT NULL`."
    );
    let place = Place(&case.patch, edit.statements.start, Some(edit.filter.span));
    (skipped > 0).then(|| findings.add(null_logic(), !case.generated, reason, Some(place)))
}
