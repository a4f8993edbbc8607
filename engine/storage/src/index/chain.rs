//! Functions of one variable, nested around an expression: `toYear(toDate(x))` is a chain of two around `x`.

use data::{Block, Column, DataType, Field, Value};
use expr::{Bound, Call, Monotonicity, Node};

use super::interval::{End, Interval, Point};
use super::predicate::is_constant;

/// The innermost function comes first.
#[derive(Clone, Debug, Default)]
pub struct Chain(Vec<Link>);

#[derive(Clone, Debug)]
struct Link {
    /// The call, with `input` in place of its variable argument.
    function: Bound,
    input: Field,
    /// A conversion that index analysis added, which EXPLAIN prints apart.
    is_implicit: bool,
}

impl Link {
    /// The link, and its variable argument.
    fn of(bound: &Bound) -> Option<(Link, &Bound)> {
        let Node::Call(call) = &bound.node else { return None };
        let variable = match &call.arguments[..] {
            [only] => only,
            [constant, variable] | [variable, constant] if is_constant(constant) => variable,
            _ => return None,
        };
        let input = Field::new("x", variable.ty.clone());
        let function = bound.rewrite(&mut |node| Ok((node == variable).then(|| Bound::column(&input)))).ok()?;
        (!function.is_volatile()).then_some((Link { function, input, is_implicit: false }, variable))
    }

    fn call(&self) -> Option<&Call> {
        if let Node::Call(call) = &self.function.node { Some(call) } else { None }
    }

    fn monotonicity(&self, low: Option<&Value>, high: Option<&Value>) -> Option<Monotonicity> {
        self.call()?.monotonicity(&self.function.ty, low, high)
    }

    fn apply(&self, value: &Value) -> Option<Value> {
        let column = Column::from_values(&self.input.ty, std::slice::from_ref(value));
        let block = Block { fields: vec![self.input.clone()], columns: vec![column], rows: 1 };
        Some(self.function.evaluate(&block).ok()?.value(0))
    }
}

impl Chain {
    /// Unwraps `outer` until `find` knows what is left.
    pub fn around<T>(outer: &Bound, find: &dyn Fn(&Bound) -> Option<T>) -> Option<(Chain, T)> {
        let (mut links, mut rest) = (Vec::new(), outer);
        loop {
            if let Some(found) = find(rest) {
                links.reverse();
                return Some((Chain(links), found));
            }
            let (link, inner) = Link::of(rest)?;
            links.push(link);
            rest = inner;
        }
    }

    pub fn push_conversion(&mut self, from: &DataType, to: &DataType) -> Option<()> {
        let input = Field::new("x", from.clone());
        let function = Bound::column(&input).cast(to).ok()?;
        self.0.push(Link { function, input, is_implicit: true });
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn may_be_monotonic(&self) -> bool {
        self.0.iter().all(|link| link.call().is_some_and(Call::may_be_monotonic))
    }

    /// Whether every function is monotonic on all its inputs, and passes `test`.
    pub fn is_always(&self, test: fn(Monotonicity) -> bool) -> bool {
        self.0.iter().all(|link| link.monotonicity(None, None).is_some_and(|how| how.always && test(how)))
    }

    pub fn apply(&self, value: &Value) -> Option<Value> {
        self.0.iter().try_fold(value.clone(), |value, link| link.apply(&value))
    }

    /// What a single value becomes; the functions need not be monotonic.
    pub fn image_of_point(&self, point: &Point) -> Option<Interval> {
        Some(Interval::point(&self.apply(point.value().unwrap_or(&Value::Null))?.into()))
    }

    /// What a range becomes, if every function is monotonic on its share of it.
    pub fn image(&self, interval: &Interval) -> Option<Interval> {
        self.0.iter().try_fold(interval.clone(), |Interval { low, high }, link| {
            let increasing = link.monotonicity(low.point.value(), high.point.value())?.increasing;
            // An open end closes, since a function may give one value on both sides of it.
            let map = |end: End| match end.point {
                Point::At(value) => {
                    link.apply(&value).filter(|image| *image != Value::Null).map(|image| Point::At(image).end(true))
                }
                _ => Some(end),
            };
            let (low, high) = (map(low)?, map(high)?);
            let turned =
                |end: End, beyond: Point| if end.point.value().is_some() { end } else { beyond.end(end.included) };
            Some(match increasing {
                true => Interval { low, high },
                false => Interval { low: turned(high, Point::Lowest), high: turned(low, Point::Highest) },
            })
        })
    }

    /// As EXPLAIN prints it.
    pub fn describe(&self, inner: String) -> String {
        self.0.iter().fold(inner, |inner, link| {
            let Some(call) = link.call().filter(|_| !link.is_implicit) else { return format!("_CAST({inner})") };
            let arguments = call.arguments.iter().map(|argument| match argument.as_constant() {
                Some(Value::Int(number)) if matches!(argument.ty, DataType::Interval(_)) => number.to_string(),
                Some(_) => argument.to_string(),
                None => inner.clone(),
            });
            format!("{}({})", call.name, arguments.collect::<Vec<_>>().join(", "))
        })
    }
}
