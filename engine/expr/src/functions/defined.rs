//! Functions that are short to say in SQL, in terms of others. Their arguments are `a`, `b`, `c` and so on.

use data::{Block, DataType, Result, not_modelled};
use sql::ast::Query;

use super::{Function, Kernel, MANY, Signature, function};
use crate::{Bound, Context, Monotonicity, Scope, bind};

/// `defined!("name", "letters", "SQL")`, with a letter for each argument: see [`fits`]. More forms may follow. Any
/// other call is refused.
macro_rules! defined {
    ($name:literal, $($letters:literal, $sql:literal),+) => {
        function($name, 0..=MANY, |call| by_definition(call, &[$(($letters, $sql)),+]))
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    defined!("multiSearchAllPositions", "sa", "arrayMap(needle -> position(a, needle), b)"),
    defined!("multiSearchFirstPosition", "sa", "arrayMin(arrayFilter(at -> at > 0, multiSearchAllPositions(a, b)))"),
    defined!("IPv4NumToStringClassC", "i", "concat(substringIndex(IPv4NumToString(a), '.', 3), '.xxx')"),
    defined!("degrees", "n", "a * (180 / pi())"),
    defined!("radians", "n", "a * (pi() / 180)"),
    defined!("timeDiff", "dd", "dateDiff('second', a, b)"),
    defined!("toStartOfISOYear", "t", "toMonday(makeDate(toISOYear(a), 1, 4))")
        .monotonic(|_| Some(Monotonicity::ALWAYS)),
    defined!("YYYYMMDDToDate", "i", "makeDate(intDiv(a, 10000), intDiv(a, 100) % 100, a % 100)"),
    defined!("mapConcat", "mm", "mapFromArrays(arrayConcat(a.keys, b.keys), arrayConcat(a.values, b.values))"),
    defined!("mapContainsKeyLike", "ms", "arrayExists(key -> key LIKE b, a.keys)"),
    defined!("mapContainsValue", "m*", "has(a.values, b)"),
    defined!("mapContainsValueLike", "ms", "arrayExists(value -> value LIKE b, a.values)"),
    defined!(
        "mapUpdate",
        "mm",
        "mapFromArrays(arrayConcat(arrayFilter(key -> NOT has(b.keys, key), a.keys), b.keys),
            arrayConcat(arrayFilter((value, key) -> NOT has(b.keys, key), a.values, a.keys), b.values))"
    ),
    defined!("max2", "ii", "greatest(toFloat64(a), toFloat64(b))"),
    defined!("min2", "ii", "least(toFloat64(a), toFloat64(b))"),
    defined!("monthName", "d", "formatDateTime(a, '%M')"),
    defined!("multiSearchFirstIndex", "s*", "toUInt64(arrayFirstIndex(needle -> position(a, needle) > 0, b))"),
    defined!("toStringCutToZero", "x", r"splitByChar('\0', toString(a))[1]"),
    defined!(
        "makeDate",
        "iii",
        "if(a BETWEEN 1970 AND 2149 AND b BETWEEN 1 AND 12 AND c BETWEEN 1 AND 31 AND (a, b, c) <= (2149, 6, 6),
            addMonths(toDate(0), least(greatest((a - 1970) * 12 + b - 1, 0), 2153)) + (c - 1), toDate(0))"
    ),
    defined!("toDaysSinceYearZero", "t", "toUInt32(toUInt16(toDate(a)) + 719528)")
        .monotonic(|_| Some(Monotonicity::ALWAYS)),
    defined!("toLastDayOfWeek", "t", "toDate(a) + (6 - toDayOfWeek(a, 2))").monotonic(|_| Some(Monotonicity::ALWAYS)),
    defined!("randomFixedString", "i", "toFixedString(randomString(a), a)").volatile().nondeterministic(),
    defined!("randUniform", "nn", "a + (b - a) * randCanonical()").volatile().nondeterministic(),
];

/// In order: a plain array, any date, an integer, a map, a number, a String, a Date or DateTime, and
/// a String or FixedString.
fn fits(letter: char, ty: &DataType) -> bool {
    match letter {
        'a' => matches!(ty, DataType::Array(item) if item.is_integer() || **item == DataType::String),
        'd' => ty.is_temporal(),

        'i' => matches!(ty.integer(), Some((_, ..=8))),
        'm' => matches!(ty, DataType::Map(..)),
        'n' => ty.is_integer() || ty.is_float(),
        's' => *ty == DataType::String,
        't' => matches!(ty, DataType::Date | DataType::DateTime(_)),
        'x' => ty.is_string(),
        _ => true,
    }
}

fn by_definition(call: &Signature, forms: &[(&str, &str)]) -> Result<Kernel> {
    let is_form = |(letters, _): &&(&str, &str)| {
        letters.len() == call.types.len() && letters.chars().zip(&call.types).all(|(letter, ty)| fits(letter, ty))
    };
    let (_, definition) = forms.iter().find(is_form).ok_or_else(|| call.not_modelled())?;
    // How the definition fails says nothing of how the function does.
    let refusal = call.not_modelled();
    let kernel = call.composed(|given| Bound::defined(definition, given, call.context)).map_err(|_| refusal.clone())?;
    Kernel::new(kernel.ty.clone(), move |arguments| (kernel.run)(arguments).map_err(|_| refusal.clone()))
}

impl Bound {
    /// Types a piece of SQL in which `a`, `b`, `c` and so on stand for the arguments.
    pub fn defined(definition: &str, arguments: &[Bound], context: &Context) -> Result<Bound> {
        bind(&sql::parse_expr(definition, &Default::default())?, &mut Parameters(arguments, context))
    }
}

struct Parameters<'a>(&'a [Bound], &'a Context);

impl Scope for Parameters<'_> {
    fn context(&self) -> &Context {
        self.1
    }

    fn name(&mut self, path: &[String]) -> Result<Bound> {
        let argument = "abcdef".find(&path[0]).and_then(|position| self.0.get(position)).cloned();
        argument
            .and_then(|argument| argument.within(&path[1..], self.1))
            .ok_or_else(|| not_modelled!("the subcolumn {}", path.join(".")))
    }

    fn subquery(&mut self, _: &Query) -> Result<Block> {
        unreachable!("no definition has a subquery")
    }
}
