//! A short cut for keys in which one string is nearly unique.

use super::ABSENT;
use super::keys::Keys;
use crate::Column;

/// A string among several key columns that nearly decides the group by itself. Having been looked up once, it leads
/// to the first group that had it, and only later ones go in the table.
pub struct Lead {
    column: usize,
    /// By the string's number.
    pub first_groups: Vec<u32>,
}

impl Lead {
    pub fn choose(keys: &[Column], numbers: &[Column]) -> Option<Lead> {
        let strings = (0..keys.len()).filter(|&column| matches!(keys[column].split_nulls().0, Column::Strings(_)));
        let leads = strings.map(|column| Lead { column, first_groups: Vec::new() });
        let varied = leads.map(|lead| (lead.numbers(numbers).into_iter().max().unwrap_or(0), lead));
        let (last_number, lead) = varied.max_by_key(|(last_number, _)| *last_number)?;
        (keys.len() > 1 && last_number as usize > keys[0].len() / 2).then_some(lead)
    }

    /// Whatever lies under a NULL counts as the first string.
    pub fn numbers(&self, numbers: &[Column]) -> Vec<u32> {
        let (values, nulls) = numbers[self.column].split_nulls();
        let mut numbers = values.numbers::<u32>().to_vec();
        numbers
            .iter_mut()
            .zip(nulls.map_or(&[][..], |nulls| nulls))
            .for_each(|(number, &null)| *number *= u32::from(null == 0));
        numbers
    }

    /// Fills in the groups that it leads to.
    pub fn follow(&self, batch: &Keys, numbers: &[u32], words: &[u64], groups: &mut [u32]) {
        let first_group = |&number: &u32| self.first_groups.get(number as usize).copied().unwrap_or(ABSENT);
        let mut guesses = Vec::from_iter(numbers.iter().take(groups.len()).map(first_group));
        batch.confirm(&mut guesses, words);
        groups.iter_mut().zip(guesses).for_each(|(group, guess)| *group = guess.min(*group));
    }
}
