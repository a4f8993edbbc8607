//! Filters on `numbers`.

use data::{Column, DataType};
use expr::{Bound, Node};

use crate::plan::Numbers;

/// ClickHouse generates only the numbers that the filter can pass, so `system.numbers WHERE number < 10` ends.
pub fn bound_numbers(numbers: &mut Numbers, condition: &Bound) {
    let Some((least, greatest)) = number_range(condition, &Bound::column(&numbers.field)) else { return };
    let (start, stride) = (i128::from(numbers.start), i128::from(numbers.stride));
    let before_wrapping = (i128::from(u64::MAX) - start) / stride + 1;
    let available = numbers.count.map_or(before_wrapping, i128::from);
    if numbers.field.ty != DataType::UInt64 || available > before_wrapping {
        return;
    }
    let skipped = ((least - start).max(0) + stride - 1) / stride;
    let end = ((greatest - start).div_euclid(stride) + 1).min(available);
    numbers.is_narrowed = true;
    numbers.start = (start + skipped * stride) as u64;
    if numbers.count.is_some() || end < available {
        numbers.count = Some((end - skipped).max(0) as u64);
    }
}

/// The least and the greatest number that can satisfy the condition.
fn number_range(condition: &Bound, number: &Bound) -> Option<(i128, i128)> {
    const END: i128 = u64::MAX as i128;
    let Node::Call(call) = &condition.node else { return None };
    let hull = |a: (i128, i128), b: (i128, i128)| (a.0.min(b.0), a.1.max(b.1));
    let integer =
        |bound: &Bound| Some(bound.as_constant().filter(|_| bound.ty.is_integer())?.as_i128()?.clamp(-1, END + 1));
    let mut parts = call.arguments.iter().map(|argument| number_range(argument, number));
    match (call.name, &call.arguments[..]) {
        ("or", _) => parts.try_fold((END, 0), |all, part| Some(hull(all, part?))),
        ("and", _) => parts.flatten().reduce(|a, b| (a.0.max(b.0), a.1.min(b.1))),
        ("in", [left, Bound { node: Node::Set(set), .. }]) if left == number => {
            let [Column::U64(members)] = &set.members[..] else { return None };
            Some(members.iter().fold((END, 0), |all, &member| hull(all, (member.into(), member.into()))))
        }
        (name, [left, right]) if left == number || right == number => {
            let value = integer(if left == number { right } else { left })?;
            match (name, left == number) {
                ("equals", _) => Some((value, value)),
                ("less", true) | ("greater", false) => Some((0, value - 1)),
                ("lessOrEquals", true) | ("greaterOrEquals", false) => Some((0, value)),
                ("greater", true) | ("less", false) => Some((value + 1, END)),
                ("greaterOrEquals", true) | ("lessOrEquals", false) => Some((value, END)),
                _ => None,
            }
        }
        _ => None,
    }
}
