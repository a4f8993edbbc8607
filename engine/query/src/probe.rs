//! What a predicate reads and hits, for lighting up the stage as it is typed.

use data::{Buffer, Result, not_modelled, with_fields};
use sql::ast;
use storage::read::{Read, ReadPlan, Verdict};

use crate::analysis::Planned;
use crate::plan::{Source, Step};
use crate::{Executor, TableId, TableRead, pushdown};

#[derive(Clone, Debug)]
pub struct Probe {
    pub plan: ReadPlan,
    /// The same plan, with all that is needed to explain it.
    pub read: TableRead,
    /// For each active part, 1 for each stored row that the predicate hits. Empty where the part was pruned whole.
    pub hits: Vec<Buffer<u8>>,
}

impl Executor<'_> {
    /// The plan of `SELECT * FROM table WHERE predicate`, and the rows that satisfy the predicate in the granules
    /// that it reads, whether or not FINAL would then drop them.
    pub fn probe(&self, table: &TableId, predicate: &ast::Expr, is_final: bool) -> Result<Probe> {
        let name = ast::TableName {
            database: Some(table.database.clone()),
            table: table.name.clone(),
            span: Default::default(),
        };
        let query = ast::Query::from(ast::Select {
            columns: vec![ast::Literal::UInt(1).into()],
            from: Some(ast::Source { kind: ast::SourceKind::Table(name), alias: None, sample: None, is_final }),
            filter: Some(predicate.clone()),
            ..ast::Select::default()
        });
        let Planned { mut plan, context, .. } = self.plan(&query)?;
        pushdown::optimize(&mut plan, &context)?;
        let (Source::Table(scan), [Step::Filter(filter), Step::Compute(_)]) = (&plan.source, &plan.steps[..]) else {
            return Err(not_modelled!("showing the rows hit, but for a plain condition on a MergeTree table"));
        };
        let read = scan.read();
        let read_plan = read.plan()?;
        let offset = data::Field::new("_part_offset", data::DataType::UInt64);
        let fields = with_fields(&filter.columns(), [offset.clone()]);
        let mut hits = Vec::new();
        for (position, (part, part_plan)) in scan.parts.iter().zip(&read_plan.parts).enumerate() {
            if part_plan.granules.iter().all(|(_, verdict)| matches!(verdict, Verdict::Skipped(_))) {
                hits.push(Buffer::default());
                continue;
            }
            let mut mask = vec![0; part.rows()];
            let one_part = ReadPlan { parts: vec![part_plan.clone()], ..ReadPlan::default() };
            Read { parts: &scan.parts[position..=position], is_final: false, ..read }.scan(
                &one_part,
                &fields,
                &mut |block| {
                    let offsets = crate::execution::column_of(&block, &offset);
                    for (&row, &hit) in offsets.numbers::<u64>().iter().zip(filter.matches(&block)?.iter()) {
                        mask[row as usize] = hit;
                    }
                    Ok(std::ops::ControlFlow::Continue(()))
                },
            )?;
            hits.push(mask.into());
        }
        Ok(Probe { read: scan.record(read_plan.clone(), None), plan: read_plan, hits })
    }
}
