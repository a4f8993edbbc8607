//! A function's entry in its table, and the typing rules that all functions share.

use std::ops::RangeInclusive;
use std::sync::Arc;

use data::supertype::least_supertype;
use data::{Block, Code, Column, DataType, Error, Field, Result, TupleType, Value, bail, error};

use super::Kernel;
use crate::{Bound, Call, Context, Monotonicity, Node};

/// No upper bound on the number of arguments.
pub const MANY: usize = usize::MAX;

type Resolver = fn(&Signature) -> Result<Kernel>;
/// From the types of the arguments after the lambda, and the number of parameters written, to their types.
type LambdaParameters = fn(&[DataType], usize) -> Result<Vec<DataType>>;

/// May change the name to another of the same function, and the arguments, before they are typed.
type Preparation = fn(&mut &'static str, &mut [Bound], &Context) -> Result<()>;

pub struct Function {
    /// Canonical names, separated by spaces. [`Signature::name`] says which was called.
    pub names: &'static str,
    arity: RangeInclusive<usize>,
    resolver: Resolver,
    preparation: Option<Preparation>,
    sees_nulls: bool,
    low_cardinality: LowCardinality,
    pub volatile: bool,
    pub nondeterministic: bool,
    pub lambda_parameters: Option<LambdaParameters>,
    pub monotonicity: Option<fn(&Stretch) -> Option<Monotonicity>>,
}

#[derive(PartialEq)]
enum LowCardinality {
    Restored,
    Dropped,
    Seen,
}

/// By default a NULL argument gives NULL, the resolver sees neither Nullable nor LowCardinality, and a call of
/// constants is folded.
pub const fn function(names: &'static str, arity: RangeInclusive<usize>, resolver: Resolver) -> Function {
    Function {
        names,
        arity,
        resolver,
        preparation: None,
        sees_nulls: false,
        low_cardinality: LowCardinality::Restored,
        volatile: false,
        nondeterministic: false,
        lambda_parameters: None,
        monotonicity: None,
    }
}

impl Function {
    /// Nullable arguments reach the resolver and the kernel as they are.
    pub const fn sees_nulls(self) -> Self {
        Self { sees_nulls: true, ..self }
    }

    /// The resolver gets the types as written, and its result type is final.
    pub const fn sees_types(self) -> Self {
        Self { sees_nulls: true, low_cardinality: LowCardinality::Seen, ..self }
    }

    /// The result is never LowCardinality.
    pub const fn drops_low_cardinality(self) -> Self {
        Self { low_cardinality: LowCardinality::Dropped, ..self }
    }

    /// Never folded, and told the true number of rows even if its arguments are constant.
    pub const fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    /// Its result could differ between runs or replicas.
    pub const fn nondeterministic(self) -> Self {
        Self { nondeterministic: true, ..self }
    }

    /// Its first argument may be a lambda.
    pub const fn takes_lambda(self, parameters: LambdaParameters) -> Self {
        Self { lambda_parameters: Some(parameters), ..self }
    }

    pub const fn prepared(self, preparation: Preparation) -> Self {
        Self { preparation: Some(preparation), ..self }
    }

    pub const fn monotonic(self, judge: fn(&Stretch) -> Option<Monotonicity>) -> Self {
        Self { monotonicity: Some(judge), ..self }
    }

    pub fn call(&'static self, mut name: &'static str, mut arguments: Vec<Bound>, context: &Context) -> Result<Bound> {
        self.check_arity(name, arguments.len())?;
        if let Some(prepare) = self.preparation {
            prepare(&mut name, &mut arguments, context)?;
        }
        let mut types: Vec<DataType> = arguments.iter().map(|argument| argument.ty.clone()).collect();
        if self.low_cardinality != LowCardinality::Seen {
            types = types.iter().map(without_low_cardinality).collect();
        }
        let values = || types.iter().zip(&arguments).filter(|(_, argument)| !argument.is_lambda()).map(|(ty, _)| ty);
        let has_nothing = values().any(|ty| *ty.base() == DataType::Nothing);
        let propagates_nulls = !self.sees_nulls && !has_nothing && values().any(DataType::is_nullable);
        let kernel = if !self.sees_nulls && has_nothing {
            let only_null = values().any(is_only_null);
            Kernel::default_of(if only_null { DataType::Nothing.nullable() } else { DataType::Nothing })
        } else {
            for (ty, argument) in types.iter_mut().zip(&arguments) {
                if propagates_nulls && !argument.is_lambda() {
                    *ty = ty.base().clone();
                }
            }
            let kernel = (self.resolver)(&Signature { name, types, arguments: &arguments, context })?;
            if self.volatile { kernel } else { kernel.sparing_repeats(&arguments) }
        };

        let mut ty = kernel.ty.clone();
        if propagates_nulls {
            ty = ty.nullable();
            if !ty.is_nullable() {
                bail!(
                    ILLEGAL_TYPE_OF_ARGUMENT,
                    "{name} of a Nullable argument would give {ty}, which cannot be Nullable"
                );
            }
        }
        if self.low_cardinality == LowCardinality::Restored && runs_on_dictionary(&arguments) && fits_dictionary(&ty) {
            ty = DataType::LowCardinality(ty.into());
        }
        Call { name, arguments, function: self, kernel, propagates_nulls }.folded(ty)
    }

    fn check_arity(&self, name: &str, given: usize) -> Result<()> {
        let wanted = match (*self.arity.start(), *self.arity.end()) {
            _ if self.arity.contains(&given) => return Ok(()),
            (least, MANY) => format!("at least {least}"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        bail!(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Wrong number of arguments for {name}: given {given}, needs {wanted}")
    }
}

impl Call {
    /// Its value, if that is constant.
    pub(super) fn folded(self, ty: DataType) -> Result<Bound> {
        let folds = !self.function.volatile && self.is_constant();
        let bound = Bound { ty, node: Node::Call(Arc::new(self)) };
        if folds {
            return Ok(Bound { node: Node::Constant(bound.evaluate(&Block::of_rows(1))?), ty: bound.ty });
        }
        Ok(bound)
    }

    fn is_constant(&self) -> bool {
        if self.kernel.ignores_arguments && !self.propagates_nulls {
            return !self.arguments.iter().any(Bound::changes_rows);
        }
        let constant = |argument: &Bound| match argument.node {
            Node::Constant(_) | Node::Set(_) => true,
            Node::Lambda { .. } => argument.is_closed(),
            _ => false,
        };
        self.arguments.iter().all(constant)
    }
}

/// The type of a bare NULL.
pub fn is_only_null(ty: &DataType) -> bool {
    ty.is_nullable() && *ty.base() == DataType::Nothing
}

/// At every depth, as ClickHouse hands types to most functions.
pub fn without_low_cardinality(ty: &DataType) -> DataType {
    match ty.plain() {
        DataType::Array(item) => DataType::array(without_low_cardinality(item)),
        DataType::Map(key, value) => {
            DataType::Map(without_low_cardinality(key).into(), without_low_cardinality(value).into())
        }
        DataType::Tuple(tuple) => {
            let elements = tuple.elements.iter().map(without_low_cardinality).collect();
            DataType::Tuple(TupleType { elements, names: tuple.names.clone() }.into())
        }
        other => other.clone(),
    }
}

/// Whether some argument is LowCardinality and no other varies.
fn runs_on_dictionary(arguments: &[Bound]) -> bool {
    let has_dictionary = |argument: &Bound| matches!(argument.ty, DataType::LowCardinality(_)) && !argument.is_lambda();
    let mut varying = arguments.iter().filter(|argument| match &argument.node {
        Node::Set(set) => set.from_subquery,
        node => !matches!(node, Node::Constant(_)),
    });
    arguments.iter().any(has_dictionary) && varying.next().is_none_or(has_dictionary) && varying.next().is_none()
}

/// Whether LowCardinality can hold the type.
pub fn fits_dictionary(ty: &DataType) -> bool {
    use DataType::*;
    let ty = ty.base();
    ty.is_integer()
        || ty.is_float()
        || ty.is_string()
        || matches!(ty, Date | Date32 | DateTime(_) | Uuid | Ipv4 | Ipv6 | Interval(_))
}

/// A call, as its resolver sees it.
pub struct Signature<'a> {
    pub name: &'static str,
    /// Without the wrappers that the function does not see. A lambda's type is that of its body.
    pub types: Vec<DataType>,
    pub arguments: &'a [Bound],
    pub context: &'a Context,
}

impl Signature<'_> {
    pub fn illegal(&self, position: usize) -> Error {
        let (ty, name) = (&self.types[position], self.name);
        error!(ILLEGAL_TYPE_OF_ARGUMENT, "Illegal type {ty} of argument {} of function {name}", position + 1)
    }

    /// Checks the type of an argument, if it was given: `call.expect(0, DataType::is_string)?`.
    pub fn expect(&self, position: usize, allowed: fn(&DataType) -> bool) -> Result<()> {
        if self.types.get(position).is_none_or(allowed) { Ok(()) } else { Err(self.illegal(position)) }
    }

    pub fn expect_all(&self, allowed: fn(&DataType) -> bool) -> Result<()> {
        (0..self.types.len()).try_for_each(|position| self.expect(position, allowed))
    }

    /// For the functions that take a String but no FixedString. Each has its own code for that.
    pub fn refuse_fixed_string(&self, position: usize, code: Code) -> Result<()> {
        match self.types[position] {
            DataType::FixedString(_) => Err(Error::new(code, format_args!("{}", self.illegal(position).message))),
            _ => Ok(()),
        }
    }

    /// The refusal for argument types that ClickHouse may accept.
    pub fn not_modelled(&self) -> Error {
        let types: Vec<String> = self.types.iter().map(DataType::to_string).collect();
        data::not_modelled!("{}({})", self.name, types.join(", "))
    }

    /// `None` if the argument is absent or varies.
    pub fn constant(&self, position: usize) -> Option<Value> {
        self.arguments.get(position)?.as_constant()
    }

    pub fn required_constant(&self, position: usize) -> Result<Value> {
        self.constant(position).ok_or_else(|| {
            error!(ILLEGAL_COLUMN, "Argument {} of function {} must be constant", position + 1, self.name)
        })
    }

    pub fn constant_bytes(&self, position: usize) -> Result<Vec<u8>> {
        self.expect(position, DataType::is_string)?;
        match self.required_constant(position)? {
            Value::String(bytes) => Ok(bytes),
            _ => Err(self.not_modelled()),
        }
    }

    pub fn constant_text(&self, position: usize) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.constant_bytes(position)?).into_owned())
    }

    pub fn constant_integer(&self, position: usize) -> Result<i128> {
        self.expect(position, DataType::is_integer)?;
        self.required_constant(position)?.as_i128().ok_or_else(|| self.not_modelled())
    }

    /// The least supertype of the arguments at these positions.
    pub fn common_type(&self, positions: impl Iterator<Item = usize>) -> Result<DataType> {
        least_supertype(&positions.map(|position| self.types[position].clone()).collect::<Vec<_>>())
    }

    pub fn has_lambda(&self) -> bool {
        self.arguments.first().is_some_and(Bound::is_lambda)
    }

    /// Types a call of another function, for [`composed`](Self::composed).
    pub fn call(&self, name: &str, arguments: &[&Bound]) -> Result<Bound> {
        Bound::call(name, arguments.iter().copied().cloned().collect(), self.context)
    }

    /// Defines the function by others: `call.composed(|x| call.call("plus", &[&x[0], &x[0]]))`.
    pub fn composed(&self, define: impl FnOnce(&[Bound]) -> Result<Bound>) -> Result<Kernel> {
        let (fields, stand_ins) = self.stand_ins();
        Ok(Kernel::of_expression(define(&stand_ins)?, fields))
    }

    fn stand_ins(&self) -> (Vec<Field>, Vec<Bound>) {
        let field = |(position, ty): (usize, &DataType)| Field::new(position.to_string(), ty.clone());
        let fields: Vec<Field> = self.types.iter().enumerate().map(field).collect();
        let stand_in = |(field, argument): (&Field, &Bound)| {
            let constant = |column: &Column| Bound { ty: field.ty.clone(), node: Node::Constant(column.clone()) };
            match &argument.node {
                Node::Constant(column) if field.ty.is_nullable() => constant(column),
                Node::Constant(column) => constant(column.split_nulls().0),
                _ => Bound::column(field),
            }
        };
        let stand_ins = fields.iter().zip(self.arguments).map(stand_in).collect();
        (fields, stand_ins)
    }
}

/// A range of a call's one varying argument, over which index analysis asks whether the call is monotonic.
pub struct Stretch<'a> {
    pub call: &'a Call,
    /// Which argument varies.
    pub position: usize,
    /// Both without Nullable and LowCardinality.
    pub argument: &'a DataType,
    pub result: &'a DataType,
    /// `None` is unbounded.
    pub low: Option<&'a Value>,
    pub high: Option<&'a Value>,
}

impl Stretch<'_> {
    /// The call's value at one point.
    pub fn apply(&self, point: &Value) -> Option<Value> {
        let column = |(position, argument): (usize, &Bound)| match &argument.node {
            Node::Constant(column) if position != self.position => column.split_nulls().0.clone(),
            _ => Column::from_values(self.argument, std::slice::from_ref(point)),
        };
        let columns: Vec<Column> = self.call.arguments.iter().enumerate().map(column).collect();
        Some(self.call.invoke(&columns, &Block::of_rows(1)).ok()?.value(0))
    }
}

impl Monotonicity {
    pub(crate) const ALWAYS: Self = Self { increasing: true, always: true, strict: false };
    pub(crate) const HERE: Self = Self { increasing: true, always: false, strict: false };
}
