//! Judges an attempt by the state that it leaves, whatever its text.

use cluster::World;
use data::{Arrange, Block, Field, Result, error};

use crate::Challenge;
use crate::play::{cells, verify};

const MOST_ROWS: usize = 10_000;

/// How one goal query answers after an attempt, against how it does after the solution. Order does not count.
#[derive(Debug, Default)]
pub struct Difference {
    /// The comment above the query, or else the query.
    pub label: String,
    pub fields: Vec<Field>,
    pub missing: Vec<Vec<String>>,
    pub extra: Vec<Vec<String>>,
    /// Why the query has no answer after the attempt.
    pub error: Option<String>,
}

impl Difference {
    pub fn is_met(&self) -> bool {
        self.missing.is_empty() && self.extra.is_empty() && self.error.is_none()
    }
}

/// One difference for each query of the goal. An error is the lesson's, with its span within the goal.
pub fn judge(challenge: &Challenge, solved: &World, attempted: &World) -> Result<Vec<Difference>> {
    let (goal, mut solved, mut attempted) = (&challenge.goal.text, solved.clone(), attempted.clone());
    let mut differences = Vec::new();
    for piece in sql::split(goal) {
        let (wanted, found) = (session::execute(&mut solved, piece.text), session::execute(&mut attempted, piece.text));
        verify(&piece, &wanted)?;
        let Ok(Some(wanted)) = wanted.result else { continue };
        let comment = goal[..piece.offset].trim_end().lines().last().and_then(|line| line.strip_prefix("--"));
        let label = comment.unwrap_or(piece.text).trim().into();
        let mut difference = Difference { label, fields: wanted.rows.block.fields.clone(), ..Difference::default() };
        let wanted = rows(&wanted.rows.block)?;
        match found.result.and_then(|found| found.map_or(Ok(Vec::new()), |found| rows(&found.rows.block))) {
            Ok(found) => (difference.missing, difference.extra) = (without(&wanted, &found), without(&found, &wanted)),
            Err(error) => difference.error = Some(error.message.clone()),
        }
        differences.push(difference);
    }
    Ok(differences)
}

fn rows(block: &Block) -> Result<Vec<Vec<String>>> {
    if block.rows > MOST_ROWS {
        return Err(error!(BAD_ARGUMENTS, "A goal's answer has more than the limit of {MOST_ROWS} rows"));
    }
    let mut rows: Vec<_> = (0..block.rows).map(|row| cells(block, row)).collect();
    rows.arrange();
    Ok(rows)
}

/// Each row of `taken` cancels one equal row. Both are in order.
fn without(rows: &[Vec<String>], taken: &[Vec<String>]) -> Vec<Vec<String>> {
    let mut taken = taken.iter().peekable();
    let is_left = |row: &&Vec<String>| {
        while taken.next_if(|other| other < row).is_some() {}
        taken.next_if_eq(row).is_none()
    };
    rows.iter().filter(is_left).cloned().collect()
}
