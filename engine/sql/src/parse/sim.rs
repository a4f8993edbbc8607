//! The model's own statements, which start with SIM.

use data::{Result, error};

use super::Parser;
use crate::ast::{Sim, SimWork, WAIT_UNITS};

const VERBS: &str = "WAIT|STEP|USE REPLICA|PAUSE REPLICA|RESUME REPLICA|LOSE ACK|ANSWERS|MERGE|START MERGE|EXECUTE|FETCH|MUTATE|MOVE|EXPIRE|TRIM|CLEANUP";

impl Parser<'_> {
    /// After SIM.
    pub(super) fn sim(&mut self) -> Result<Sim> {
        Ok(match self.expect_any(VERBS)? {
            "WAIT" => Sim::Wait { seconds: self.duration()? },
            "STEP" => Sim::Step,
            "USE REPLICA" => Sim::UseReplica(self.replica()?),
            "PAUSE REPLICA" => Sim::Pause { replica: self.replica()?, paused: true },
            "RESUME REPLICA" => Sim::Pause { replica: self.replica()?, paused: false },
            "LOSE ACK" => Sim::LoseAck,
            "ANSWERS" => Sim::Answers(self.query()?),
            verb => Sim::Work {
                table: self.table_name()?,
                work: self.work(verb)?,
                replica: self.after("ON REPLICA", Self::replica)?,
            },
        })
    }

    fn work(&mut self, verb: &str) -> Result<SimWork> {
        let on_part = match verb {
            "TRIM" => return Ok(SimWork::Trim),
            "CLEANUP" => return Ok(SimWork::Cleanup),
            "MERGE" | "START MERGE" => {
                self.expect("PARTS")?;
                return self.list(Self::string).map(if verb == "MERGE" { SimWork::Merge } else { SimWork::StartMerge });
            }
            "EXECUTE" => SimWork::Execute,
            "FETCH" => SimWork::Fetch,
            "MUTATE" => SimWork::Mutate,
            "MOVE" => SimWork::Move,
            _ => SimWork::Expire,
        };
        self.expect("PART")?;
        self.string().map(on_part)
    }

    fn duration(&mut self) -> Result<u64> {
        let start = self.start();
        let (count, unit) = (self.unsigned()?, self.time_unit()?);
        let seconds = WAIT_UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
        seconds.map(|(_, seconds)| count.saturating_mul(*seconds)).ok_or_else(|| {
            error!(SYNTAX_ERROR, "Syntax error: SIM WAIT counts in SECOND, MINUTE, HOUR, DAY, WEEK, MONTH or YEAR")
                .at(self.since(start))
        })
    }

    fn replica(&mut self) -> Result<u8> {
        let place = self.span(0);
        match self.unsigned()? {
            replica @ 1..=3 => Ok(replica as u8),
            other => Err(error!(SIM_REFUSED, "There is no replica {other}: they are numbered 1 to 3").at(place)),
        }
    }
}
