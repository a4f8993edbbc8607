//! SAMPLE, which is a range of the table's sampling key.

use data::{DataType, Result, Value, bail, not_modelled};
use expr::{Bound, ColumnScope};
use sql::ast::{Ratio, Sample, SourceKind};

use super::tables::Opened;
use crate::plan::all_of;

impl Opened {
    pub fn sample(&mut self, sample: &Sample, written: &SourceKind) -> Result<()> {
        let Some(scan) = Opened::scan_of(&self.table, &mut self.plan) else {
            return Err(match written {
                SourceKind::Subquery(_) => data::error!(UNSUPPORTED_METHOD, "SAMPLE cannot follow a subquery"),
                _ => not_modelled!("SAMPLE of anything but a MergeTree table"),
            });
        };
        let Some(key) = &scan.schema.definition.sample_by else {
            bail!(SAMPLING_NOT_SUPPORTED, "{} has no SAMPLE BY", scan.id)
        };
        let key = expr::bind(key, &mut ColumnScope::new(&scan.context, &scan.schema.columns.stored))?;
        let (size, offset) = (sample.size, sample.offset.unwrap_or(Ratio { numerator: 0, denominator: 1 }));
        let [size_over, size_under, offset_over, offset_under] =
            [size.numerator, size.denominator, offset.numerator, offset.denominator].map(u128::from);
        // Asked for more rows than the table's granules could hold, ClickHouse reads them all.
        let granules: u128 = scan.parts.iter().map(|part| part.marks() as u128).sum();
        let is_everything =
            size_over > size_under * granules.max(1) * u128::from(scan.schema.settings.number("index_granularity"));
        if size_over == 0 || size_over == size_under || is_everything {
            if offset_over != 0 {
                bail!(ARGUMENT_OUT_OF_BOUND, "OFFSET needs a SAMPLE that is only part of the table");
            }
            return Ok(());
        }
        let (Some((false, bytes @ ..=8)), true) =
            (key.ty.integer(), size_over < size_under && offset_over < offset_under)
        else {
            return Err(not_modelled!("SAMPLE by a number of rows, or with an OFFSET of 1 or more"));
        };
        if scan.context.settings.flag("force_primary_key") {
            return Err(not_modelled!("SAMPLE under force_primary_key"));
        }
        let values = 1u128 << (8 * bytes);
        let start = values * offset_over / offset_under;
        let (end_over, end_under) = (offset_over * size_under + size_over * offset_under, offset_under * size_under);
        let end = values * end_over.min(end_under) / end_under;
        let compare = |function, bound: u128| {
            Bound::call(function, vec![key.clone(), Bound::constant(key.ty.clone(), Value::UInt(bound))], &scan.context)
        };
        let limits =
            [(start > 0).then(|| compare("greaterOrEquals", start)), (end < values).then(|| compare("less", end))];
        scan.sample = all_of(limits.into_iter().flatten().collect::<Result<_>>()?, &scan.context)?;
        for column in self.table.columns.iter_mut().filter(|column| &*column.name == "_sample_factor") {
            column.value =
                Ok(Bound::constant(DataType::Float64, Value::Float(1.0 / (size_over as f64 / size_under as f64))));
        }
        Ok(())
    }
}
