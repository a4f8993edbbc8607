//! One cell as a value of its column's type.

use data::text::{quote, read_literal};
use data::{ColumnBuilder, DataType, Field, Value};

use super::sheet::{Cell, Kind, Origin};
use super::{list, literals, number, time};

/// The value, or what is wrong and how to put it right.
pub type Reading<T = Value> = Result<T, String>;

/// What the cells that can be read in only one way show of the others.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// Whether a point and whether a comma was seen as the decimal mark.
    marks: [bool; 2],
    /// Whether a date was seen with its day first, and with its month first.
    orders: [bool; 2],
    spells_null: bool,
}

impl Habits {
    pub fn of<'a>(cells: impl Iterator<Item = (&'a Cell<'a>, &'a Field)>) -> Self {
        let mut habits = Self::default();
        for (cell, field) in cells {
            habits.spells_null |= cell.kind == Kind::Null;
            let ty = field.ty.base();
            if ty.is_number()
                && let Some(mark) = number::evident_mark(cell.text.trim())
            {
                habits.marks[usize::from(mark == ',')] = true;
            } else if ty.is_temporal()
                && let Some(order) = time::evident_order(cell.text.trim())
            {
                habits.orders[usize::from(order == time::Order::MonthFirst)] = true;
            }
        }
        habits
    }

    /// A column's own habits, and else those of the whole file.
    pub fn or(self, file: Self) -> Self {
        let either = |own: [bool; 2], other| if own.contains(&true) { own } else { other };
        Self { marks: either(self.marks, file.marks), orders: either(self.orders, file.orders), ..file }
    }
}

fn only<T>(seen: [bool; 2], [first, second]: [T; 2]) -> Option<T> {
    (seen[0] != seen[1]).then_some(if seen[0] { first } else { second })
}

/// Reads the cells of one column.
pub struct Reader {
    pub habits: Habits,
    pub origin: Origin,
    /// A choice that was made for it.
    pub note: Option<&'static str>,
}

impl Reader {
    pub fn value(&mut self, cell: &Cell, ty: &DataType) -> Reading {
        let is_null_word =
            ["NULL", "[NULL]", "<null>", "(null)"].iter().any(|word| cell.text.trim().eq_ignore_ascii_case(word));
        let is_text = ty.base().is_string()
            || ty.base().enum_type().is_some_and(|names| names.code(cell.text.as_bytes()).is_some());
        // Where NULL has a spelling of its own, anything else is text.
        let may_be_null =
            ty.is_nullable() && cell.kind == Kind::Bare && !self.habits.spells_null && self.origin != Origin::Program;
        match cell.kind {
            Kind::Absent => {
                self.note = Some("rows without the column got its default");
                Ok(Value::Null)
            }
            Kind::Null => null(ty),
            _ if !is_text && (is_null_word || cell.is_blank()) => null(ty),
            _ if may_be_null && is_null_word => {
                Err("this may be NULL or the text. Write `\\N` for NULL, or put the text in quotes.".into())
            }
            // ClickHouse writes an empty string as nothing, except in CSV.
            _ if may_be_null && cell.text.is_empty() && matches!(self.origin, Origin::Delimited(b'\t' | b'|')) => {
                self.note = Some("empty cells were read as empty strings. For NULL, write `\\N`");
                Ok("".into())
            }
            _ if may_be_null && cell.text.is_empty() => {
                self.note = Some("empty cells were read as NULL. For an empty string, write `\"\"`");
                Ok(Value::Null)
            }
            _ if is_text
                && cell.kind == Kind::Bare
                && self.origin != Origin::Program
                && number::is_rounded(&cell.text) =>
            {
                Err(format!("{} If this is the text itself, put it in quotes.", number::ROUNDED))
            }
            _ => self.present(if is_text { &cell.text } else { cell.text.trim() }, ty.base()),
        }
    }

    fn present(&mut self, text: &str, ty: &DataType) -> Reading {
        match ty {
            DataType::FixedString(length) if text.len() > *length => {
                Err(format!("it has {} bytes, too many for {ty}.", text.len()))
            }
            DataType::String | DataType::FixedString(_) => Ok(text.into()),
            DataType::Bool => truth(text),
            DataType::Array(_) | DataType::Tuple(_) | DataType::Map(..) => nested(text, ty),
            _ if ty.is_temporal() => {
                time::read(text, ty, only(self.habits.orders, [time::Order::DayFirst, time::Order::MonthFirst]))
            }
            _ if ty.is_number() => {
                let mark = self.decimal_mark(text, ty);
                number::read(text, ty, mark)
            }
            _ => other(text, ty),
        }
    }

    /// For a number such as 1.234 or 1,234, whose own spelling does not tell.
    fn decimal_mark(&mut self, text: &str, ty: &DataType) -> Option<char> {
        match self.origin {
            Origin::Program => Some('.'),
            _ if self.habits.marks.contains(&true) => only(self.habits.marks, ['.', ',']),
            // Semicolons are the sign of a spreadsheet that writes decimal commas.
            Origin::Delimited(b';') => None,
            _ if ty.is_integer() == text.contains(',') => {
                if number::is_ambiguous(text) {
                    self.note = Some("a point was read as the decimal mark, and a comma as marking thousands");
                }
                Some('.')
            }
            _ => None,
        }
    }
}

fn null(ty: &DataType) -> Reading {
    if ty.is_nullable() {
        Ok(Value::Null)
    } else {
        Err(format!("there is no value, and {ty} cannot be NULL. Fill it in."))
    }
}

fn truth(text: &str) -> Reading {
    let words = "false true 0 1 no yes f t n y ложь истина yanliş doğru 否 是";
    let text = text.to_lowercase().replace('ı', "i");
    let position =
        words.split(' ').position(|word| word == text).ok_or("this is not a Bool. Write `true` or `false`.")?;
    Ok((position % 2 == 1).into())
}

fn nested(text: &str, ty: &DataType) -> Reading {
    let malformed = || format!("this is not written as {ty}. Check its brackets and quotes.");
    let (items, _) = literals::items(text).filter(|(_, after)| after.is_empty()).ok_or_else(malformed)?;
    let mut reader = Reader { habits: Habits::default(), origin: Origin::Program, note: None };
    let mut item = |text: &str, ty: &DataType| reader.value(&literals::literal(text.trim())?, ty);
    let pair = |text: &str| {
        let end = literals::quoted_length(text).or_else(|| text.find(':')).ok_or_else(malformed)?;
        Ok::<_, String>((
            text[..end].to_string(),
            text[end..].trim_start().strip_prefix(':').ok_or_else(malformed)?.to_string(),
        ))
    };
    match ty {
        DataType::Array(ty) => items.iter().map(|text| item(text, ty)).collect::<Reading<_>>().map(Value::Array),
        DataType::Map(key_type, value_type) => {
            let entry = |text: &&str| {
                let (key, value) = pair(text)?;
                Ok(Value::Tuple(vec![item(&key, key_type)?, item(&value, value_type)?]))
            };
            items.iter().map(entry).collect::<Reading<_>>().map(Value::Array)
        }
        DataType::Tuple(tuple) if tuple.elements.len() == items.len() => {
            let element = |(at, ty): (usize, &DataType)| match &tuple.names {
                Some(names) if text.starts_with('{') => {
                    let mut members = items.iter().filter_map(|text| pair(text).ok());
                    item(&members.find(|(key, _)| key.trim_matches('"') == names[at]).ok_or_else(malformed)?.1, ty)
                }
                _ => item(items[at], ty),
            };
            tuple.elements.iter().enumerate().map(element).collect::<Reading<_>>().map(Value::Tuple)
        }
        _ => Err(malformed()),
    }
}

/// Enums, addresses and UUIDs, which ClickHouse's own readers know.
fn other(text: &str, ty: &DataType) -> Reading {
    let is_uuid =
        || text.chars().all(|digit| digit == '-' || digit.is_ascii_hexdigit()) && text.replace('-', "").len() == 32;
    let mut builder = ColumnBuilder::new(ty);
    if (*ty != DataType::Uuid || is_uuid())
        && read_literal(quote(text.as_bytes()).as_bytes(), &mut 0, &mut builder) == Ok(true)
    {
        return Ok(builder.finish().value(0));
    }
    Err(match ty.enum_type() {
        Some(names) => {
            format!("the Enum has no such name. Write one of {}.", list(names.0.iter().map(|entry| &entry.0)))
        }
        None => format!("this cannot be read as {ty}."),
    })
}
