//! How much one step of a statement may hold. A browser tab has about 2 GB in all.

use crate::{Result, not_modelled};

const MAX_HELD_BYTES: u64 = 1 << 30;
const MAX_HELD_ROWS: usize = 100_000_000;

pub fn check_text_size(bytes: u64) -> Result<()> {
    if bytes > 1 << 29 { Err(not_modelled!("more than 512 MiB of text in one block")) } else { Ok(()) }
}

pub fn check_held(rows: usize, bytes: u64) -> Result<()> {
    if rows > MAX_HELD_ROWS || bytes > MAX_HELD_BYTES {
        return Err(not_modelled!("holding more than {MAX_HELD_ROWS} rows or {} GiB in memory", MAX_HELD_BYTES >> 30));
    }
    Ok(())
}
