//! Functions of an integer's bits.

use data::{DataType, Result, bail};

use super::arithmetic::{integer, shape};
use super::kernel::{in_layout_of, with_integer};
use super::{Function, Kernel, Signature, function, map, zip};

pub(super) const FUNCTIONS: &[Function] = &[
    function("bitAnd bitOr bitXor", 2..=2, |call| {
        let (name, ty) = (call.name, joint_type(call)?);
        Kernel::new(ty.clone(), move |arguments| {
            let (left, right) = (arguments.numbers::<u64>(0)?, arguments.numbers::<u64>(1)?);
            let bits = match name {
                "bitAnd" => zip(&left, &right, |left, right| left & right),
                "bitOr" => zip(&left, &right, |left, right| left | right),
                _ => zip(&left, &right, |left, right| left ^ right),
            };
            in_layout_of(&bits, &ty)
        })
    }),
    function("bitNot", 1..=1, |call| {
        let ty = joint_type(call)?;
        Kernel::new(ty.clone(), move |arguments| {
            Ok(with_integer!(ty, T => map(&arguments.numbers::<T>(0)?, |bits| !bits)))
        })
    }),
    function("bitCount", 1..=1, |call| {
        let mask = u64::MAX >> (64 - 8 * shape(&joint_type(call)?).1);
        Kernel::new(DataType::UInt8, move |arguments| {
            Ok(map(&arguments.numbers::<u64>(0)?, |bits| (bits & mask).count_ones() as u8))
        })
    }),
    function("bitShiftLeft bitShiftRight", 2..=2, shift),
    function("bitTest", 2..=2, |call| {
        joint_type(call)?;
        let width = 8 * shape(&call.types[0]).1 as u64;
        Kernel::new(DataType::UInt8, move |arguments| {
            let positions = arguments.numbers::<u64>(1)?;
            if positions.iter().any(|&position| position >= width) {
                bail!(PARAMETER_OUT_OF_BOUND, "The position for bitTest must be 0 to {}", width - 1);
            }
            Ok(zip(&arguments.numbers::<u64>(0)?, &positions, |bits, position| (bits >> position) as u8 & 1))
        })
    }),
];

/// As wide as the widest argument, and signed if any is.
fn joint_type(call: &Signature) -> Result<DataType> {
    let is_small = |ty: &DataType| ty.integer().is_some_and(|(_, bytes)| bytes <= 8);
    match call.types.iter().position(|ty| !is_small(ty)) {
        Some(position) if call.types[position].is_temporal() => Err(call.illegal(position)),
        Some(_) => Err(call.not_modelled()),
        None => {
            let shapes = call.types.iter().map(shape);
            Ok(integer(shapes.clone().any(|(signed, _)| signed), shapes.map(|(_, bytes)| bytes).max().unwrap_or(1)))
        }
    }
}

fn shift(call: &Signature) -> Result<Kernel> {
    let (leftwards, ty) = (call.name == "bitShiftLeft", joint_type(call)?);
    let (width, signed) = (8 * shape(&call.types[0]).1 as u64, shape(&ty).0);
    let signed_distance = shape(&call.types[1]).0;
    Kernel::new(ty.clone(), move |arguments| {
        let distances = arguments.numbers::<u64>(1)?;
        if signed_distance && distances.iter().any(|&distance| (distance as i64) < 0) {
            bail!(ARGUMENT_OUT_OF_BOUND, "Bits cannot be shifted by a negative distance");
        }
        // The processor takes the distance modulo the width that C++ has promoted the number to.
        let wrap = 8 * shape(&ty).1.max(4) as u64 - 1;
        let bits = super::numbers_as::<u64>(&in_layout_of(&arguments.columns[0], &ty)?)?;
        let shifted = zip(&bits, &distances, |bits, distance| match distance {
            _ if distance > width => 0,
            _ if leftwards => bits << (distance & wrap),
            _ if signed => (bits as i64 >> (distance & wrap)) as u64,
            _ => bits >> (distance & wrap),
        });
        in_layout_of(&shifted, &ty)
    })
}
