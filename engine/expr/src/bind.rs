//! Typing: names become columns, calls become kernels, constants fold.

use data::{Block, Code, Column, DataType, Field, Result, TupleType, Value, bail, not_modelled};
use sql::ast::{self, ExprKind, Literal};

use crate::bind_aggregates::{bind_aggregate, bind_window};
use crate::bound::PARAMETER_MARK;
use crate::functions::resolve::without_low_cardinality;
use crate::functions::{self, Function, membership};
use crate::{Bound, Context, Node};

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

pub(crate) fn bind_all(expressions: &[ast::Expr], scope: &mut dyn Scope) -> Result<Vec<Bound>> {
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
