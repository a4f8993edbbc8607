//! Functions that look for values in arrays, and for keys in maps.

use data::cast::{Mode, cast};
use data::group::Grouper;
use data::supertype::least_supertype;
use data::{Arrays, Column, DataType, Result};

use super::arithmetic::{integer, promoted};
use super::arrays::item_type;
use super::{Arguments, Function, Kernel, Signature, at, function, map};
use crate::array_kernels::take_or_default;
use crate::evaluate::null_map;

pub(super) const FUNCTIONS: &[Function] = &[
    function("has indexOf countEqual mapContains mapContainsKey", 2..=2, search).sees_nulls().drops_low_cardinality(),
    function("hasAny hasAll", 2..=2, subset).sees_nulls(),
];

/// Numbers the values on both sides so that equal ones have equal numbers. NULL equals NULL; NaN equals nothing.
struct Matcher {
    item: DataType,
    needle: DataType,
    common: DataType,
}

impl Matcher {
    fn new(item: DataType, needle: DataType) -> Result<Self> {
        let types = [item.clone(), needle.clone()];
        let all = |test: fn(&DataType) -> bool| types.iter().all(|ty| test(ty.base()));
        let like_both = |ty: DataType| if types.iter().any(DataType::is_nullable) { ty.nullable() } else { ty };
        let common = match least_supertype(&types) {
            Ok(common) if common.base().is_float() => like_both(DataType::Float64),
            Err(error) if !all(|ty| ty.integer().is_none_or(|(_, bytes)| bytes <= 8)) => return Err(error),
            Err(_) if all(DataType::is_integer) => like_both(DataType::Int128),
            Err(_) if all(|ty| ty.is_integer() || ty.is_float()) => like_both(DataType::Float64),
            common => common?,
        };
        Ok(Self { item, needle, common })
    }

    /// The numbers of the items, then of the needles.
    fn number(&self, items: &Column, needles: &Column) -> Result<(Vec<u32>, Vec<u32>)> {
        let mut grouper = Grouper::new(std::slice::from_ref(&self.common));
        let needle_numbers = grouper.assign(&[self.comparable(needles, &self.needle, f64::NAN)?], needles.len());
        Ok((grouper.find(&[self.comparable(items, &self.item, -f64::NAN)?], items.len()), needle_numbers))
    }

    /// Floats are compared by their bits, so zeros lose their sign and each side gets a NaN of its own.
    fn comparable(&self, column: &Column, ty: &DataType, nan: f64) -> Result<Column> {
        let column = cast(column, ty, &self.common, Mode::Common)?;
        let (Column::F64(floats), nulls) = column.split_nulls() else { return Ok(column) };
        let values = map(floats, |float| if float.is_nan() { nan } else { float + 0.0 });
        Ok(match nulls {
            Some(nulls) => Column::Nullable { nulls: nulls.clone(), values: values.into() },
            None => values,
        })
    }
}

/// The part of `values` that belongs to a row, where one array may stand for all rows.
#[inline(always)]
fn of_row<'a>(values: &'a [u32], arrays: &Arrays, row: usize) -> &'a [u32] {
    &values[arrays.range(row.min(arrays.offsets.len() - 2))]
}

/// The first argument's items, or its keys if it is a map.
fn haystack(arguments: &Arguments, is_map: bool) -> Arrays {
    let arrays = arguments.columns[0].arrays().trimmed();
    if is_map { Arrays { items: arrays.items.elements()[0].clone().into(), ..arrays } } else { arrays }
}

fn search(call: &Signature) -> Result<Kernel> {
    let name = call.name;
    let (item, is_map) = match &call.types[0] {
        DataType::Map(key, _) if name == "has" || name.starts_with("map") => (DataType::clone(key), true),
        DataType::Array(item) if !name.starts_with("map") => (DataType::clone(item), false),
        _ => return Err(call.illegal(0)),
    };
    let has_dictionary = matches!(call.arguments[0].ty.item(), Some(DataType::LowCardinality(_)));
    if has_dictionary
        && call.constant(1).is_some_and(|needle| needle == Column::defaults(call.types[1].base(), 1).value(0))
    {
        return Err(data::not_modelled!("looking for the default value among LowCardinality items"));
    }
    let mut matcher = Matcher::new(item, call.types[1].clone())?;
    let varies = [0, 1].map(|position| call.constant(position).is_none());
    // In a column ClickHouse compares as C++ does, so -1 equals the greatest UInt32.
    if let [Some(one @ (_, ..=8)), Some(other @ (_, ..=8))] =
        [&matcher.item, &matcher.needle].map(|ty| ty.base().integer())
        && let (false, bytes) = promoted(one, other)
        && one.0 != other.0
        && varies[0]
    {
        matcher.common =
            if matcher.common.is_nullable() { integer(false, bytes).nullable() } else { integer(false, bytes) };
    }
    // Among strings that cannot be NULL, it looks for what lies under a NULL.
    let ignores_nulls =
        varies == [true; 2] && matcher.item == DataType::String && *matcher.needle.base() == matcher.item;
    if ignores_nulls {
        matcher = Matcher::new(DataType::String, DataType::String)?;
    }
    // ClickHouse compares raw values here, so a day never equals its midnight, nor a constant enum its name.
    let sides = [matcher.item.base(), matcher.needle.base()];
    let is_coded = |ty: &&DataType| ty.enum_type().is_some() || matches!(ty, DataType::FixedString(_));
    let compares_raw = sides.iter().all(|ty| ty.is_temporal())
        || call.constant(0).is_some() && sides.iter().any(is_coded) && sides.iter().any(|ty| ty.is_string());
    if compares_raw && sides[0].family() != sides[1].family() {
        return Err(call.not_modelled());
    }
    let is_count = matches!(name, "indexOf" | "countEqual");
    Kernel::new(if is_count { DataType::UInt64 } else { DataType::UInt8 }, move |arguments| {
        let arrays = haystack(arguments, is_map);
        let (items, needles) = matcher.number(
            &arrays.items,
            if ignores_nulls { arguments.columns[1].split_nulls().0 } else { &arguments.columns[1] },
        )?;
        let rows = (0..arguments.rows).map(|row| (of_row(&items, &arrays, row), at(&needles, row)));
        Ok(match name {
            "indexOf" => {
                rows.map(|(items, needle)| position(items, needle).map_or(0, |index| index as u64 + 1)).collect()
            }
            "countEqual" => {
                rows.map(|(items, needle)| items.iter().filter(|&&item| item == needle).count() as u64).collect()
            }
            _ => rows.map(|(items, needle)| u8::from(items.contains(&needle))).collect(),
        })
    })
}

fn position(items: &[u32], needle: u32) -> Option<usize> {
    items.iter().position(|&item| item == needle)
}

fn subset(call: &Signature) -> Result<Kernel> {
    least_supertype(&[item_type(call, 0)?, item_type(call, 1)?])?;
    let matcher = Matcher::new(item_type(call, 0)?.base().clone(), item_type(call, 1)?.base().clone())?;
    let needs_all = call.name == "hasAll";
    Kernel::new(DataType::UInt8, move |arguments| {
        let (arrays, wanted) = (haystack(arguments, false), arguments.columns[1].arrays().trimmed());
        // NULL equals NULL here, but also the value that lies under it.
        let (items, needles) = matcher.number(arrays.items.split_nulls().0, wanted.items.split_nulls().0)?;
        let nulls = [&arrays, &wanted].map(|side| null_map(&side.items));
        let holds = |row: usize| {
            let [own, sought] = [&arrays, &wanted].map(|side| side.range(row.min(side.offsets.len() - 2)));
            let is_equal = |item: usize, needle: usize| {
                items[item] == needles[needle] || at(&nulls[0], item) & at(&nulls[1], needle) == 1
            };
            let mut found = sought.map(|needle| own.clone().any(|item| is_equal(item, needle)));
            u8::from(if needs_all { found.all(|found| found) } else { found.any(|found| found) })
        };
        Ok((0..arguments.rows).map(holds).collect())
    })
}

/// The value at the first equal key, or the default.
pub(super) fn map_element(call: &Signature) -> Result<Kernel> {
    let DataType::Map(key, value) = call.types[0].clone() else { return Err(call.illegal(0)) };
    let wanted = &call.types[1];
    if key.is_number() && wanted.is_string() || key.is_string() && wanted.is_number() {
        return Err(call.illegal(1));
    }
    let matcher = Matcher::new(DataType::clone(&key), wanted.clone()).map_err(|_| call.not_modelled())?;
    Kernel::new(DataType::clone(&value), move |arguments| {
        let maps = arguments.columns[0].arrays().trimmed();
        let (keys, needles) = matcher.number(&maps.items.elements()[0], &arguments.columns[1])?;
        let entry = |row: usize| {
            let index = position(of_row(&keys, &maps, row), at(&needles, row))?;
            Some(at(&maps.offsets[..maps.offsets.len() - 1], row) + index as u32)
        };
        take_or_default(&maps.items.elements()[1], &value, (0..arguments.rows).map(entry))
    })
}
