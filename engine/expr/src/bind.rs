//! Typing: names become columns, calls become kernels, constants fold.

use std::sync::Arc;

use data::{Block, Code, Column, DataType, Field, Result, TupleType, Value, bail, not_modelled};
use sql::ast::{self, ExprKind, Literal};
use sql::names::{self, Kind};

use crate::aggregate::Aggregate;
use crate::bound::PARAMETER_MARK;
use crate::functions::resolve::without_low_cardinality;
use crate::functions::{self, Function, membership};
use crate::{AggregateCall, Bound, Context, Node, WindowCall};

/// What the names in an expression mean.
pub trait Scope {
    fn context(&self) -> &Context;

    /// A column, an alias, or a part of one such as `point.x`. Lambda parameters never get here.
    fn name(&mut self, path: &[String]) -> Result<Bound>;

    /// The rows of a scalar subquery, or of the right side of IN.
    fn subquery(&mut self, query: &ast::Query) -> Result<Block>;

    /// Offered every node before the binder looks at it.
    fn intercept(&mut self, _expr: &ast::Expr) -> Result<Option<Bound>> {
        Ok(None)
    }
}

pub fn bind(expr: &ast::Expr, scope: &mut dyn Scope) -> Result<Bound> {
    bind_node(expr, scope).map_err(|error| error.at(expr.span))
}

fn bind_node(expr: &ast::Expr, scope: &mut dyn Scope) -> Result<Bound> {
    if let Some(bound) = scope.intercept(expr)? {
        return Ok(bound);
    }
    match &expr.kind {
        ExprKind::Literal(literal) => Ok(Bound::literal(literal)),
        ExprKind::Name(path) => scope.name(path),
        ExprKind::Call(call) => bind_call(call, scope),
        ExprKind::Subquery(query) => scalar(scope.subquery(query)?),
        ExprKind::Lambda { .. } => bail!(BAD_ARGUMENTS, "A lambda can only be the first argument of a function"),
        ExprKind::Asterisk(_) => Err(not_modelled!("an asterisk in this place")),
    }
}

fn bind_all(expressions: &[ast::Expr], scope: &mut dyn Scope) -> Result<Vec<Bound>> {
    expressions.iter().map(|expr| bind(expr, scope)).collect()
}

impl Bound {
    /// An integer gets the narrowest type that holds it.
    pub fn literal(literal: &Literal) -> Bound {
        let narrowest = |signed: bool, bits: u32| {
            let bytes = (bits.max(1).div_ceil(8) as usize).next_power_of_two();
            DataType::integer_of(signed, bytes).expect("at most 8 bytes")
        };
        let (ty, value) = match *literal {
            Literal::Null => (DataType::Nothing.nullable(), Value::Null),
            Literal::Bool(value) => (DataType::Bool, value.into()),
            Literal::UInt(value) => (narrowest(false, 64 - value.leading_zeros()), value.into()),
            Literal::Int(value) => {
                (narrowest(true, 65 - value.leading_ones().max(value.leading_zeros())), Value::Int(value.into()))
            }
            Literal::Float(value) => (DataType::Float64, Value::Float(value)),
            Literal::String(ref bytes) => (DataType::String, Value::String(bytes.clone())),
        };
        Bound::constant(ty, value)
    }
}

fn bind_call(call: &ast::Call, scope: &mut dyn Scope) -> Result<Bound> {
    if let Some(window) = &call.over {
        return bind_window(call, window, scope);
    }
    if let [ast::Expr { kind: ExprKind::Subquery(query), .. }] = &call.arguments[..]
        && call.name.eq_ignore_ascii_case("exists")
    {
        return exists(query, scope);
    }
    let Some((name, function)) = functions::find(&call.name) else {
        return bind_aggregate(call, scope);
    };
    if !call.parameters.is_empty() {
        bail!(FUNCTION_CANNOT_HAVE_PARAMETERS, "Function {name} takes no parameters");
    }
    if call.distinct {
        bail!(UNKNOWN_FUNCTION, "DISTINCT needs an aggregate function, and {name} is not one");
    }
    let arguments = match (name, &call.arguments[..]) {
        (_, [ast::Expr { kind: ExprKind::Lambda { parameters, body }, .. }, rest @ ..]) => {
            bind_with_lambda((name, function), parameters, body, rest, scope)?
        }
        (_, [left, right]) if membership::is_named(name) => bind_membership(name, left, right, scope)?,
        ("if", [condition, then, otherwise]) => {
            let condition = bind(condition, scope)?;
            // ClickHouse forgives any error in the branch that a constant condition rules out.
            match (condition.as_constant(), bind(then, scope), bind(otherwise, scope)) {
                (Some(Value::UInt(1)), Ok(taken), Err(error)) | (Some(Value::UInt(0)), Err(error), Ok(taken))
                    if !error.is_not_modelled() =>
                {
                    return Ok(taken);
                }
                (_, then, otherwise) => vec![condition, then?, otherwise?],
            }
        }
        // ClickHouse finds these faults only in running a function, and may know the answer without doing so.
        (_, arguments) if may_ignore(name, arguments) => {
            bind_all(arguments, scope).map_err(|error| match error.code {
                Code::ZERO_ARRAY_OR_TUPLE_INDEX | Code::ILLEGAL_COLUMN => {
                    not_modelled!("{name} of what fails: {}", error.message)
                }
                _ => error,
            })?
        }
        (_, arguments) => bind_all(arguments, scope)?,
    };
    // A UInt64 literal that Int64 can hold may stand beside signed integers.
    let signed: Vec<_> =
        call.arguments.iter().zip(&arguments).map(|(written, bound)| as_signed(written, bound)).collect();
    if signed.iter().all(Option::is_none) {
        return Bound::call(name, arguments, scope.context());
    }
    let retyped =
        signed.into_iter().zip(&arguments).map(|(signed, bound)| signed.unwrap_or_else(|| bound.clone())).collect();
    Bound::call(name, arguments, scope.context()).or_else(|error| match error.code {
        Code::NO_COMMON_TYPE => Bound::call(name, retyped, scope.context()).map_err(|_| error),
        _ => Err(error),
    })
}

/// ClickHouse 25.8 finds no row in a filtered subquery that selects a constant.
fn exists(query: &ast::Query, scope: &mut dyn Scope) -> Result<Bound> {
    let has_rows = scope.subquery(query)?.rows > 0;
    if let ast::Query::Select(select) = query
        && has_rows
        && select.columns.iter().any(ast::Expr::is_literal)
        && (select.filter.is_some() || select.prewhere.is_some())
    {
        return Err(not_modelled!(
            "EXISTS of a constant under WHERE, which ClickHouse 25.8 gets wrong; select * instead"
        ));
    }
    Ok(Bound::constant(DataType::UInt8, has_rows.into()))
}

/// Whether the function's value can be plain without that of some argument.
fn may_ignore(name: &str, arguments: &[ast::Expr]) -> bool {
    let has_literal = || arguments.iter().any(|argument| matches!(argument.kind, ExprKind::Literal(_)));
    matches!(name, "isNull" | "isNotNull") || (matches!(name, "and" | "or") && has_literal())
}

/// A literal, an array of them, or an alias of either.
fn as_signed(written: &ast::Expr, bound: &Bound) -> Option<Bound> {
    let is_computed = matches!(&written.kind, ExprKind::Call(call) if call.name != "array");
    let signed = match &bound.ty {
        DataType::UInt64 => DataType::Int64,
        DataType::Array(item) if **item == DataType::UInt64 => DataType::array(DataType::Int64),
        _ => return None,
    };
    let value = bound.as_constant().filter(|_| !is_computed)?;
    bound.clone().cast(&signed).ok().filter(|cast| cast.as_constant().is_some_and(|cast| cast.compare(&value).is_eq()))
}

fn bind_membership(name: &str, left: &ast::Expr, right: &ast::Expr, scope: &mut dyn Scope) -> Result<Vec<Bound>> {
    let left = bind(left, scope)?;
    let rows = match &right.kind {
        ExprKind::Subquery(query) => scope.subquery(query),
        kind => match (bind(right, scope), kind) {
            (Err(error), ExprKind::Name(path)) if error.code == Code::UNKNOWN_IDENTIFIER && path.len() <= 2 => {
                let rows = scope.subquery(&whole_table(path, right));
                rows.map_err(|inner| if inner.code == Code::UNKNOWN_TABLE { error } else { inner })
            }
            (right, _) => return Ok(vec![left, right?]),
        },
    };
    let set = rows.and_then(|rows| membership::set_of_rows(name, &left.ty, &rows, scope.context()));
    Ok(vec![left, set.map_err(|error| error.at(right.span))?])
}

/// `x IN t` means `x IN (SELECT * FROM t)`.
fn whole_table(path: &[String], written: &ast::Expr) -> ast::Query {
    let database = (path.len() == 2).then(|| path[0].clone());
    let table = ast::TableName { database, table: path[path.len() - 1].clone(), span: written.span };
    ast::Query::all_from(ast::SourceKind::Table(table))
}

/// The value of a scalar subquery.
fn scalar(rows: Block) -> Result<Bound> {
    let (ty, column) = match &rows.fields[..] {
        [only] => (only.ty.clone(), rows.columns[0].clone()),
        fields => {
            let names: Vec<String> = fields.iter().map(|field| field.name.to_string()).collect();
            let distinct = names.iter().enumerate().all(|(position, name)| !names[..position].contains(name));
            let elements = fields.iter().map(|field| field.ty.clone()).collect();
            let ty = DataType::Tuple(TupleType { elements, names: distinct.then_some(names) }.into());
            (ty, Column::Tuples { rows: rows.rows, elements: rows.columns.into() })
        }
    };
    let has_dictionary = matches!(ty, DataType::LowCardinality(_));
    match rows.rows {
        1 if has_dictionary => Ok(Bound { ty, node: Node::Constant(column) }),
        1 => Bound { ty: ty.clone(), node: Node::Constant(column) }.cast(&ty.nullable()),
        0 if ty.is_nullable() || (ty.can_be_nullable() && !has_dictionary) => {
            Ok(Bound::constant(ty.nullable(), Value::Null))
        }
        0 => bail!(INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "A scalar subquery returned no row, and {ty} cannot be NULL"),
        _ => bail!(INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "A scalar subquery returned more than one row"),
    }
}

fn bind_with_lambda(
    (name, function): (&str, &Function),
    written: &[String],
    body: &ast::Expr,
    rest: &[ast::Expr],
    scope: &mut dyn Scope,
) -> Result<Vec<Bound>> {
    let Some(parameter_types) = function.lambda_parameters else {
        bail!(ILLEGAL_TYPE_OF_ARGUMENT, "Function {name} does not take a lambda");
    };
    if written.iter().enumerate().any(|(position, name)| written[..position].contains(name)) {
        bail!(BAD_ARGUMENTS, "A lambda cannot have two parameters of one name");
    }
    let mut arguments = bind_all(rest, scope)?;
    let types: Vec<DataType> = arguments.iter().map(|argument| without_low_cardinality(&argument.ty)).collect();
    let types = parameter_types(&types, written.len())?;
    if types.len() != written.len() {
        bail!(ILLEGAL_TYPE_OF_ARGUMENT, "The lambda of {name} needs {} parameters, not {}", types.len(), written.len());
    }
    let parameter = |(name, ty)| Field::new(format!("{PARAMETER_MARK}{name}"), ty);
    let parameters: Vec<Field> = written.iter().zip(types).map(parameter).collect();
    let body = bind(body, &mut LambdaScope { written, parameters: &parameters, outer: scope })?;
    arguments.insert(0, Bound { ty: body.ty.clone(), node: Node::Lambda { parameters, body: body.into() } });
    Ok(arguments)
}

struct LambdaScope<'a> {
    written: &'a [String],
    parameters: &'a [Field],
    outer: &'a mut dyn Scope,
}

impl Scope for LambdaScope<'_> {
    fn context(&self) -> &Context {
        self.outer.context()
    }

    fn name(&mut self, path: &[String]) -> Result<Bound> {
        let position = self.written.iter().position(|name| *name == path[0]);
        match position.and_then(|position| Bound::column(&self.parameters[position]).within(&path[1..], self.context()))
        {
            Some(bound) => Ok(bound),
            None => self.outer.name(path),
        }
    }

    fn subquery(&mut self, query: &ast::Query) -> Result<Block> {
        self.outer.subquery(query)
    }

    fn intercept(&mut self, expr: &ast::Expr) -> Result<Option<Bound>> {
        let mut uses_parameter = false;
        expr.walk(&mut |node| {
            uses_parameter |= matches!(&node.kind, ExprKind::Name(path) if self.written.contains(&path[0]));
        });
        if uses_parameter { Ok(None) } else { self.outer.intercept(expr) }
    }
}

fn bind_aggregate(call: &ast::Call, scope: &mut dyn Scope) -> Result<Bound> {
    if let Some(name) = window_function(&call.name) {
        bail!(BAD_ARGUMENTS, "Function {name} needs an OVER clause");
    }
    if !Aggregate::is_named(&call.name) {
        return Err(names::missing(Kind::Function, &call.name));
    }
    let mut arguments = bind_all(&call.arguments, scope)?;
    if call.name == "uniq" {
        arguments = arguments.iter().map(|argument| without_injections(argument).clone()).collect();
    }
    let is_nested = |bound: &Bound| matches!(bound.node, Node::Aggregate(_) | Node::Window(_));
    if let Some(argument) = arguments.iter().find(|argument| argument.contains(&is_nested)) {
        bail!(ILLEGAL_AGGREGATION, "{argument} cannot be inside the aggregate function {}", call.name);
    }
    Ok(aggregated(resolve_aggregate(call, &arguments, scope)?, arguments, scope.context()))
}

fn aggregated(function: Aggregate, arguments: Vec<Bound>, context: &Context) -> Bound {
    let ty = function.result.clone();
    with_arithmetic_outside(function.name(), &arguments, context)
        .and_then(|rewritten| if rewritten.ty == ty { Some(rewritten) } else { rewritten.cast(&ty).ok() })
        .unwrap_or_else(|| Bound { ty, node: Node::Aggregate(Arc::new(AggregateCall { function, arguments })) })
}

/// ClickHouse turns `sum(x * 2)` into `sum(x) * 2`. It shows in rounding, in overflow and over no rows.
fn with_arithmetic_outside(name: &str, arguments: &[Bound], context: &Context) -> Option<Bound> {
    let [Bound { node: Node::Call(call), .. }] = arguments else { return None };
    let (scales, shifts) = (matches!(call.name, "multiply" | "divide"), matches!(call.name, "plus" | "minus"));
    let applies = if name == "sum" { scales } else { matches!(name, "min" | "max" | "avg") && (scales || shifts) };
    if !applies || !context.settings.flag("optimize_arithmetic_operations_in_aggregate_functions") {
        return None;
    }
    let (varying, constant) = match [0, 1].map(|side| call.arguments[side].as_constant()) {
        [None, Some(constant)] => (0, constant),
        [Some(constant), None] if call.name != "divide" => (1, constant),
        _ => return None,
    };
    let reverses = if scales { constant.compare(&Value::Int(0)).is_lt() } else { call.name == "minus" && varying == 1 };
    let name = match name {
        "min" if reverses => "max",
        "max" if reverses => "min",
        name => name,
    };
    let mut operands = call.arguments.clone();
    let function = Aggregate::resolve(name, &[], std::slice::from_ref(&operands[varying].ty)).ok()?;
    operands[varying] = aggregated(function, vec![operands[varying].clone()], context);
    Bound::call(call.name, operands, context).ok()
}

/// ClickHouse takes one-to-one functions off the argument of `uniq`, which changes its estimate.
fn without_injections(argument: &Bound) -> &Bound {
    let calls = ["toString", "negate", "bitNot", "reverse", "hex", "tuple"].map(|name| argument.arguments_of(name));
    match calls.into_iter().flatten().next() {
        Some([inner]) if inner.ty.is_nullable() == argument.ty.is_nullable() => without_injections(inner),
        _ => argument,
    }
}

fn resolve_aggregate(call: &ast::Call, arguments: &[Bound], scope: &mut dyn Scope) -> Result<Aggregate> {
    let name = if call.distinct { format!("{}Distinct", call.name) } else { call.name.clone() };
    let settings = &scope.context().settings;
    let mut name = if name.eq_ignore_ascii_case("countDistinct") {
        settings.text("count_distinct_implementation").into()
    } else {
        name
    };
    if settings.flag("aggregate_functions_null_for_empty") {
        match name.to_lowercase().trim_end_matches("if") {
            "count" | "uniq" | "uniqexact" => {}
            "sum" | "min" | "max" | "avg" | "any" => name.push_str("OrNull"),
            _ => return Err(not_modelled!("{name} under aggregate_functions_null_for_empty")),
        }
    }
    let parameter = |parameter: &Bound| match parameter.as_constant() {
        None => bail!(PARAMETERS_TO_AGGREGATE_FUNCTIONS_MUST_BE_LITERALS, "The parameter {parameter} is not constant"),
        Some(Value::Null) => Ok(Literal::Null),
        Some(Value::String(bytes)) => Ok(Literal::String(bytes)),
        Some(Value::Float(value)) => Ok(Literal::Float(value)),
        Some(value) => match value.as_i128().filter(|_| parameter.ty.base().is_integer()) {
            Some(value) if u64::try_from(value).is_ok() => Ok(Literal::UInt(value as u64)),
            Some(value) if i64::try_from(value).is_ok() => Ok(Literal::Int(value as i64)),
            _ => Err(not_modelled!("a parameter of type {}", parameter.ty)),
        },
    };
    let parameters: Vec<Literal> = bind_all(&call.parameters, scope)?.iter().map(parameter).collect::<Result<_>>()?;
    let types: Vec<DataType> = arguments.iter().map(|argument| argument.ty.clone()).collect();
    Aggregate::resolve(&name, &parameters, &types)
}

/// The canonical name of a function that exists only over a window.
fn window_function(name: &str) -> Option<&'static str> {
    const NAMES: &str = "row_number rank dense_rank percent_rank ntile nth_value lagInFrame leadInFrame lag lead";
    match name {
        "denseRank" => Some("dense_rank"),
        "percentRank" => Some("percent_rank"),
        _ => NAMES.split(' ').find(|known| known.eq_ignore_ascii_case(name)),
    }
}

fn bind_window(call: &ast::Call, window: &ast::Window, scope: &mut dyn Scope) -> Result<Bound> {
    let mut arguments = bind_all(&call.arguments, scope)?;
    let (name, ty, aggregate) = match window_function(&call.name) {
        Some(name) => (name.to_string(), type_window_function(name, &mut arguments)?, None),
        None if Aggregate::is_named(&call.name) => {
            let aggregate = resolve_aggregate(call, &arguments, scope)?;
            (aggregate.name().to_string(), aggregate.result.clone(), Some(aggregate))
        }
        None => bail!(UNKNOWN_AGGREGATE_FUNCTION, "There is no window or aggregate function {}", call.name),
    };
    let partition_by = bind_all(&window.partition_by, scope)?;
    let key = |item: &ast::OrderItem| Ok((bind(&item.expr, scope)?, item.direction()));
    let order_by = window.order_by.iter().map(key).collect::<Result<_>>()?;
    let call = WindowCall { name, aggregate, arguments, partition_by, order_by, frame: window.frame };
    Ok(Bound { ty, node: Node::Window(call.into()) })
}

/// Also casts the default of `lag` and its kin to the result's type.
fn type_window_function(name: &str, arguments: &mut [Bound]) -> Result<DataType> {
    let shifts = name.starts_with("lag") || name.starts_with("lead");
    match (name, arguments) {
        ("row_number" | "rank" | "dense_rank", _) | ("ntile", [_]) => Ok(DataType::UInt64),
        ("percent_rank", _) => Ok(DataType::Float64),
        (_, [_, offset, ..]) if !offset.ty.is_integer() => {
            bail!(BAD_ARGUMENTS, "The offset of {name} must be an integer")
        }
        ("nth_value", [value, _]) => Ok(without_low_cardinality(&value.ty)),
        (_, [value] | [value, _]) if shifts => Ok(without_low_cardinality(&value.ty)),
        (_, [value, _, default]) if shifts => {
            let ty = without_low_cardinality(&value.ty);
            if data::supertype::least_supertype(&[ty.clone(), without_low_cardinality(&default.ty)])? != ty {
                bail!(BAD_ARGUMENTS, "The default of {name} is {}, which does not fit {ty}", default.ty);
            }
            *default = default.clone().cast(&ty)?;
            Ok(ty)
        }
        _ => bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Wrong number of arguments for {name}"),
    }
}
