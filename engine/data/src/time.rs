//! Time zones and the calendar.
#![allow(unused_variables)]

use crate::Result;

/// The default is the server's zone, UTC, which a type's name does not mention.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {}

impl Zone {
    pub fn named(name: &str) -> Result<Zone> {
        todo!()
    }

    /// `None` for the server's zone.
    pub fn name(&self) -> Option<&str> {
        todo!()
    }

    /// Converts in bulk: it remembers the offset until the next transition.
    pub fn converter(&self) -> Converter {
        todo!()
    }
}

/// Between Unix time and local seconds, which count from midnight of 1970-01-01 on the zone's wall clock.
pub struct Converter {}

impl Converter {
    pub fn local(&mut self, unix: i64) -> i64 {
        todo!()
    }

    pub fn unix(&mut self, local: i64) -> i64 {
        todo!()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CivilDate {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

impl CivilDate {
    pub fn from_days(days: i32) -> Self {
        todo!()
    }

    /// Days since 1970-01-01. A day past the month's end runs into the next month.
    pub fn days(self) -> i32 {
        todo!()
    }
}
