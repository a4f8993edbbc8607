//! Functions of the server and the query rather than of the data, and those that only steer evaluation.

use std::sync::atomic::{AtomicU64, Ordering};

use data::{Column, DataType, Result, Value, bail, error, not_modelled};
use sql::ast::Literal;

use super::calendar::{Clock, zone_argument, zone_of};
use super::{Function, Kernel, MANY, Signature, at, function, zip};
use crate::evaluate::is_condition;
use crate::types::{date_time64, joined_item};
use crate::{Bound, Monotonicity};

const RANDOM_BYTES_LIMIT: usize = 1 << 28;

pub(super) const FUNCTIONS: &[Function] = &[
    function("now", 0..=1, |call| {
        Kernel::constant(DataType::DateTime(zone_argument(call, 0, usize::MAX)?), call.context.now.into())
    })
    .nondeterministic(),
    function("now64", 0..=2, |call| {
        let scale = if call.types.is_empty() { 3 } else { call.constant_integer(0)?.try_into().unwrap_or(u64::MAX) };
        let ty = date_time64(scale, zone_argument(call, 1, usize::MAX)?)?;
        Kernel::constant(ty, Value::Int(i128::from(call.context.now) * 10i128.pow(scale as u32)))
    })
    .nondeterministic(),
    function("today yesterday", 0..=0, |call| {
        let today = call.context.now / 86_400;
        Kernel::constant(DataType::Date, today.saturating_sub((call.name == "yesterday").into()).into())
    })
    .nondeterministic(),
    function("currentDatabase currentUser hostName version timezone serverTimezone", 0..=0, |call| {
        let text = match call.name {
            "currentDatabase" => &call.context.database,
            "currentUser" => "default",
            "hostName" => &call.context.host,
            "version" => "25.8.2.1",
            _ => "UTC",
        };
        Kernel::constant(DataType::String, text.into())
    })
    .nondeterministic(),
    function("timezoneOf", 1..=1, |call| {
        let zone = zone_of(call.types[0].base()).ok_or_else(|| call.illegal(0))?;
        Kernel::constant(DataType::String, zone.name().unwrap_or("UTC").into())
    })
    .sees_types(),
    function("timezoneOffset", 1..=1, |call| {
        call.expect(0, |ty| zone_of(ty).is_some())?;
        let clock = Clock::of(call, 0, 1)?;
        Kernel::new(DataType::Int32, move |arguments| {
            let (local, unix) = (clock.local(&arguments.columns[0])?, clock.unix(&arguments.columns[0])?);
            Ok(zip(&local, &unix, |local, unix| (local - unix) as i32))
        })
    }),
    function("getSetting", 1..=1, setting).nondeterministic(),
    function("rand rand64 randCanonical generateUUIDv4", 0..=1, random).sees_types().volatile().nondeterministic(),
    function("randomString randomPrintableASCII", 1..=2, |call| {
        call.expect(0, DataType::is_integer)?;
        let (context, range) = (call.context.clone(), if call.name == "randomString" { 0..=255 } else { b' '..=b'~' });
        Kernel::new(DataType::String, move |arguments| {
            let (lengths, mut rng) = (arguments.numbers::<u64>(0)?, context.rng());
            arguments.build_strings(|row, bytes| {
                if at(&lengths, row) > (RANDOM_BYTES_LIMIT - bytes.len()) as u64 {
                    return Err(not_modelled!("more than {RANDOM_BYTES_LIMIT} bytes of random strings in one block"));
                }
                bytes.extend((0..at(&lengths, row)).map(|_| rng.u8(range.clone())));
                Ok(())
            })
        })
    })
    .volatile()
    .nondeterministic(),
    function("randConstant", 0..=1, |call| Kernel::constant(DataType::UInt32, call.context.rng().u32(..).into()))
        .sees_types()
        .nondeterministic(),
    function("rowNumberInAllBlocks", 0..=0, |_| {
        let counted = AtomicU64::new(0);
        Kernel::new(DataType::UInt64, move |arguments| {
            let first = counted.fetch_add(arguments.rows as u64, Ordering::Relaxed);
            Ok((first..first + arguments.rows as u64).collect())
        })
    })
    .volatile()
    .nondeterministic(),
    function("sleep sleepEachRow", 1..=1, sleep).volatile(),
    function("materialize", 1..=1, |call| Kernel::relabel(call.types[0].clone()))
        .sees_types()
        .volatile()
        .monotonic(|_| Some(Monotonicity::ALWAYS)),
    function("identity", 1..=1, |call| Kernel::relabel(call.types[0].clone())).sees_types().volatile(),
    function("ignore", 0..=MANY, |_| Kernel::new(DataType::UInt8, |_| Ok(vec![0u8].into()))).sees_types().volatile(),
    function("indexHint", 0..=MANY, |_| Kernel::constant(DataType::UInt8, true.into())).sees_types().volatile(),
    function("isConstant", 1..=1, |call| Kernel::constant(DataType::UInt8, call.constant(0).is_some().into()))
        .sees_types(),
    function("throwIf", 1..=2, |call| {
        call.expect(0, is_condition)?;
        let message = if call.types.len() == 2 {
            call.constant_text(1)?
        } else {
            "The value passed to throwIf is not zero".into()
        };
        Kernel::new(DataType::UInt8, move |arguments| {
            if arguments.columns[0].truth().contains(&1) {
                bail!(FUNCTION_THROW_IF_VALUE_IS_NON_ZERO, "{message}");
            }
            Ok(vec![0u8].into())
        })
    })
    .volatile(),
    function("arrayJoin", 1..=1, |call| {
        let item = joined_item(&call.types[0]).ok_or_else(|| call.illegal(0))?;
        Kernel::new(item, |_| Err(not_modelled!("arrayJoin in this place")))
    })
    .sees_types()
    .volatile(),
    // The query replaces these two.
    function("grouping", 1..=MANY, |_| Kernel::new(DataType::UInt64, |_| Err(not_modelled!("grouping in this place"))))
        .sees_types()
        .volatile(),
    function("isNotDistinctFrom", 2..=2, |_| {
        Kernel::new(DataType::UInt8, |_| Err(not_modelled!("<=> anywhere but between the two sides of a join")))
    })
    .sees_types(),
];

fn setting(call: &Signature) -> Result<Kernel> {
    let name = call.constant_text(0)?;
    let settings = call.context.settings.list();
    let setting = settings.iter().find(|setting| setting.name == name);
    let setting = setting.ok_or_else(|| error!(UNKNOWN_SETTING, "Unknown setting {name}"))?;
    let literal = match setting.ty {
        "Bool" => Some(Literal::Bool(setting.value == "1")),
        "Float" | "Double" => setting.value.parse().map(Literal::Float).ok(),
        "UInt64" | "Int64" | "NonZeroUInt64" | "MaxThreads" => setting.value.parse().map(Literal::UInt).ok(),
        "Seconds" | "Milliseconds" | "UInt64Auto" => None,
        _ => Some(Literal::String(setting.value.into())),
    };
    let value = Bound::literal(&literal.ok_or_else(|| not_modelled!("getSetting of {name}"))?);
    Kernel::constant(value.ty.clone(), value.as_constant().expect("a literal is constant"))
}

fn random(call: &Signature) -> Result<Kernel> {
    let (ty, draw): (DataType, fn(&mut fastrand::Rng, usize) -> Column) = match call.name {
        "rand" => (DataType::UInt32, |rng, rows| (0..rows).map(|_| rng.u32(..)).collect()),
        "rand64" => (DataType::UInt64, |rng, rows| (0..rows).map(|_| rng.u64(..)).collect()),
        "randCanonical" => (DataType::Float64, |rng, rows| (0..rows).map(|_| rng.f64()).collect()),
        // The version and variant bits, where the layout of a UUID puts them.
        _ => (DataType::Uuid, |rng, rows| {
            (0..rows).map(|_| rng.u128(..) & !(0xF << 12 | 3 << 126) | 4 << 12 | 2 << 126).collect()
        }),
    };
    let context = call.context.clone();
    Kernel::new(ty, move |arguments| Ok(draw(&mut context.rng(), arguments.rows)))
}

fn sleep(call: &Signature) -> Result<Kernel> {
    call.expect(0, is_condition)?;
    let seconds = match call.required_constant(0)? {
        Value::Float(seconds) => seconds,
        whole => whole.as_i128().unwrap_or(0) as f64,
    };
    if !seconds.is_finite() || seconds < 0.0 {
        bail!(BAD_ARGUMENTS, "Cannot sleep for {seconds} seconds");
    }
    let limit = call.context.settings.number("function_sleep_max_microseconds_per_block") as f64 / 1e6;
    let (each_row, slept_ms) = (call.name == "sleepEachRow", call.context.slept_ms.clone());
    Kernel::new(DataType::UInt8, move |arguments| {
        let seconds = if each_row { seconds * arguments.rows as f64 } else { seconds };
        if limit > 0.0 && seconds > limit {
            bail!(TOO_SLOW, "Cannot sleep for {seconds} seconds in one block; the limit is {limit}");
        }
        slept_ms.fetch_add((seconds * 1e3) as u32 as u64, Ordering::Relaxed);
        Ok(vec![0u8].into())
    })
}
