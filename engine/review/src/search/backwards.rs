//! From the value that an expression should have, back to values for its columns. Every answer is only a guess, which
//! evaluation then judges.

use data::{Block, DataType, Value};
use expr::{Bound, Context, Node};
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::values::{convert, ordinary, with_element};
use super::work::LONGEST_VALUE;

const INVERSES: [(&str, &str); 8] = [
    ("hex", "unhex"),
    ("unhex", "hex"),
    ("base64Encode", "base64Decode"),
    ("base64Decode", "base64Encode"),
    ("reverse", "reverse"),
    ("reverseUTF8", "reverseUTF8"),
    ("negate", "negate"),
    ("toYYYYMMDD", "YYYYMMDDToDate"),
];
/// A long CASE has thousands of arguments, and a subquery may give millions of rows.
const MOST_OPEN_ARGUMENTS: usize = 16;
const MOST_MEMBERS: usize = 10_000;

/// A value that it is worth making an expression take.
#[derive(Clone)]
pub struct Hint {
    pub expr: Bound,
    pub value: Value,
    pub ty: DataType,
}

/// Whether a row's values can change it.
fn is_open(argument: &&Bound) -> bool {
    matches!(argument.node, Node::Column(_) | Node::Call(_))
}

/// Each constant in the expression, as a hint for the arguments beside it. A pattern gives strings that match it.
pub fn hints(expr: &Bound, rng: &mut Rng) -> Vec<Hint> {
    let mut hints = Vec::new();
    expr.walk(&mut |node| {
        let Node::Call(call) = &node.node else { return };
        // A flag or a key in JSON is tested without any comparison.
        if ["JSONExtractBool", "JSONHas"].contains(&call.name) {
            hints.push(Hint { expr: node.clone(), value: true.into(), ty: DataType::Bool });
        }
        for open in call.arguments.iter().filter(is_open).take(MOST_OPEN_ARGUMENTS) {
            let mut add = |value, ty: &DataType| hints.push(Hint { expr: open.clone(), value, ty: ty.clone() });
            for argument in &call.arguments {
                match &argument.node {
                    Node::Constant(column) => {
                        let value = column.value(0);
                        let examples = value.as_str().map(|pattern| examples(call.name, pattern, rng));
                        examples.into_iter().flatten().for_each(|example| add(example, &DataType::String));
                        if let (Value::Array(items), Some(ty)) = (&value, argument.ty.item()) {
                            items.iter().for_each(|item| add(item.clone(), &ty));
                        }
                        add(value, &argument.ty);
                    }
                    Node::Set(set) => {
                        let rows = set.members.first().map_or(0, |first| first.len());
                        for row in 0..if set.from_subquery { rows.min(MOST_MEMBERS) } else { rows } {
                            let mut member: Vec<_> = set.members.iter().map(|column| column.value(row)).collect();
                            add(if member.len() == 1 { member.remove(0) } else { Value::Tuple(member) }, &open.ty);
                        }
                    }
                    Node::Lambda { body, .. } => {
                        body.walk(&mut |inner| inner.as_constant().into_iter().for_each(|value| add(value, &inner.ty)))
                    }
                    _ => {}
                }
            }
        }
    });
    hints
}

fn examples(function: &str, pattern: &str, rng: &mut Rng) -> Vec<Value> {
    let function = function.to_ascii_lowercase();
    if function.ends_with("like") {
        // Runs of digits serve where the text is a number's.
        let fillers = ["", "x"].into_iter().chain((1..=8).map(|length| &"10000000"[..length]));
        return fillers.map(|filler| like_example(pattern, filler).into()).collect();
    }
    let is_regex =
        ["match", "extract", "regexp"].iter().any(|word| function.contains(word)) && !function.contains("json");
    let parse = || regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).ok();
    let Some(regex) = is_regex.then(parse).flatten() else { return Vec::new() };
    let example = |_| {
        let mut out = Vec::new();
        write_match(&regex, rng, &mut out);
        Value::String(out)
    };
    (0..6).map(example).collect()
}

fn like_example(pattern: &str, filler: &str) -> String {
    let (mut example, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '%' => example.push_str(filler),
            '_' => example.push('x'),
            '\\' => example.extend(characters.next()),
            _ => example.push(character),
        }
    }
    example
}

fn write_match(regex: &Hir, rng: &mut Rng, out: &mut Vec<u8>) {
    match regex.kind() {
        _ if out.len() > LONGEST_VALUE => {}
        HirKind::Literal(literal) => out.extend_from_slice(&literal.0),
        HirKind::Class(class) => {
            let holds = |&byte: &u8| match class {
                Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte)),
                Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte.into())),
            };
            out.extend(rng.choice((b' '..=b'~').filter(holds).collect::<Vec<_>>()));
        }
        HirKind::Repetition(repetition) => {
            let least = repetition.min.min(100);
            let most = repetition.max.unwrap_or(u32::MAX).min(least + 2);
            for _ in 0..rng.u32(least..=most) {
                let length = out.len();
                write_match(&repetition.sub, rng, out);
                if out.len() == length {
                    break;
                }
            }
        }
        HirKind::Capture(capture) => write_match(&capture.sub, rng, out),
        HirKind::Concat(pieces) => pieces.iter().for_each(|piece| write_match(piece, rng, out)),
        HirKind::Alternation(choices) => {
            rng.choice(choices).into_iter().for_each(|choice| write_match(choice, rng, out))
        }
        HirKind::Empty | HirKind::Look(_) => {}
    }
}

pub struct Solver<'a> {
    pub context: &'a Context,
    pub rng: &'a mut Rng,
    /// Column names, each with a value of its type.
    pub guesses: Vec<(std::sync::Arc<str>, Value)>,
}

impl Solver<'_> {
    pub fn solve(&mut self, expr: &Bound, value: &Value, ty: &DataType) {
        let call = match &expr.node {
            Node::Column(name) => {
                return self.guesses.extend(convert(value, ty, &expr.ty).map(|it| (name.clone(), it)));
            }
            Node::Call(call) => call,
            _ => return,
        };
        match (call.name, value, ty.base()) {
            ("tuple", Value::Tuple(items), DataType::Tuple(tuple)) => {
                let elements = call.arguments.iter().zip(items).zip(&tuple.elements);
                elements.for_each(|((argument, item), ty)| self.solve(argument, item, ty));
            }
            ("concat", Value::String(_), _) if let Some(text) = value.as_str() => self.split(&call.arguments, text),
            _ => {
                let Some(open) = self.rng.choice(call.arguments.iter().filter(is_open).collect::<Vec<_>>()) else {
                    return;
                };
                let constants: Vec<_> = call.arguments.iter().filter(|it| it.as_constant().is_some()).collect();
                match self.undo(call.name, open, &constants, value, ty) {
                    Some((value, ty)) => self.solve(open, &value, &ty),
                    None => self.solve(open, value, ty),
                }
            }
        }
    }

    /// Each argument of `concat` gets the text up to the next constant.
    fn split(&mut self, arguments: &[Bound], mut text: &str) {
        let constant = |at: usize| arguments.get(at)?.as_constant()?.as_str().map(str::to_owned);
        for (at, argument) in arguments.iter().enumerate() {
            let length = match (constant(at), constant(at + 1)) {
                (Some(own), _) => own.len() * usize::from(text.starts_with(&own)),
                (None, Some(next)) => text.find(&next).unwrap_or(text.len()),
                (None, None) => text.len(),
            };
            self.solve(argument, &text[..length].into(), &DataType::String);
            text = &text[length..];
        }
    }

    /// What the open argument could be, for the function to give that value.
    fn undo(
        &mut self,
        function: &str,
        open: &Bound,
        constants: &[&Bound],
        value: &Value,
        ty: &DataType,
    ) -> Option<(Value, DataType)> {
        let constant = |at: usize| constants.get(at)?.as_constant();
        let count = |value: Option<Value>| {
            value?.as_i128().filter(|count| (0..LONGEST_VALUE as i128).contains(count)).map(|it| it as usize)
        };
        let text = || convert(value, ty, &DataType::String)?.as_str().map(str::to_owned);
        let string = |text: String| Some((text.into(), DataType::String));
        let wanted = || Bound::constant(ty.clone(), value.clone());
        let apply = |function: &str, arguments: Vec<Bound>| {
            let call = Bound::call(function, arguments, self.context).ok()?;
            Some((call.evaluate(&Block::of_rows(1)).ok()?.value(0), call.ty))
        };
        let own = |value: Value| Some((value, open.ty.clone()));
        match (function, open.ty.base()) {
            _ if let Some((_, inverse)) = INVERSES.iter().find(|(name, _)| *name == function) => {
                apply(inverse, vec![wanted()])
            }
            ("plus", _) => apply("minus", vec![wanted(), (*constants.first()?).clone()]),
            ("minus", _) => apply("plus", vec![wanted(), (*constants.first()?).clone()]),
            ("multiply", _) => apply("divide", vec![wanted(), (*constants.first()?).clone()]),
            ("divide" | "intDiv", _) => apply("multiply", vec![wanted(), (*constants.first()?).clone()]),
            ("lower" | "lowerUTF8", _) if self.rng.bool() => string(text()?.to_ascii_uppercase()),
            ("upper" | "upperUTF8", _) if self.rng.bool() => string(text()?.to_ascii_lowercase()),
            ("substring" | "substringUTF8", _) => string("x".repeat(count(constant(0))?.saturating_sub(1)) + &text()?),
            ("length" | "lengthUTF8", container) => match container.item() {
                Some(item) => own((0..count(Some(value.clone()))?).map(|number| ordinary(&item, number)).collect()),
                None => string("x".repeat(count(Some(value.clone()))?)),
            },
            ("replaceAll" | "replaceOne", _) if self.rng.bool() => {
                string(text()?.replacen(constant(1)?.as_str()?, constant(0)?.as_str()?, 1))
            }
            // The start or the end of a UUID's or a date's text.
            ("toString", own) if !own.is_number() && convert(value, ty, own).is_none() => {
                let (piece, whole) = (text()?, convert(&ordinary(own, 0), own, &DataType::String)?);
                let whole = whole.as_str()?;
                match self.rng.bool() {
                    true => string(format!("{piece}{}", whole.get(piece.len()..)?)),
                    false => string(format!("{}{piece}", whole.get(..whole.len().checked_sub(piece.len())?)?)),
                }
            }
            ("domain" | "domainWithoutWWW", _) => string(format!("https://{}/", text()?)),
            ("extractURLParameter", _) => string(format!("https://a.b/?{}={}", constant(0)?.as_str()?, text()?)),
            ("splitByChar" | "splitByString", _) => {
                apply("arrayStringConcat", vec![wanted(), (*constants.first()?).clone()])
            }
            ("arrayElement", DataType::Map(key, element)) => {
                let key = convert(&constant(0)?, &constants[0].ty, key)?;
                own(Value::Array(vec![Value::Tuple(vec![key, convert(value, ty, element)?])]))
            }
            ("arrayElement", DataType::Array(item)) => {
                let before = (1..count(constant(0)).unwrap_or(1)).map(|number| ordinary(item, number));
                own(before.chain([convert(value, ty, item)?]).collect())
            }
            ("tupleElement", DataType::Tuple(tuple)) => {
                let named = || tuple.names.as_ref()?.iter().position(|name| constant(0) == Some(name.as_str().into()));
                let position = count(constant(0)).and_then(|number| number.checked_sub(1)).or_else(named)?;
                own(with_element(&open.ty, position, convert(value, ty, tuple.elements.get(position)?)?))
            }
            _ if function.contains("JSON") => {
                let leaf =
                    if ty.base().is_number() || *ty == DataType::Bool { text()? } else { format!("{:?}", text()?) };
                let keys = (0..constants.len()).rev().filter_map(constant);
                string(keys.fold(leaf, |inner, key| format!("{{{:?}:{inner}}}", key.as_str().unwrap_or_default())))
            }
            _ => None,
        }
    }
}
