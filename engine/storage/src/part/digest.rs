//! ClickHouse's own 128-bit SipHash, which names hashed partitions and over-long files.
//!
//! It is SipHash-2-4 with the 64-bit ending, whose state is folded to two words instead of one. No library gives that.

pub fn digest(bytes: &[u8]) -> String {
    let mut state = [0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573];
    let (words, tail) = bytes.as_chunks::<8>();
    let mut last = [0, 0, 0, 0, 0, 0, 0, bytes.len() as u8];
    last[..tail.len()].copy_from_slice(tail);
    for word in words.iter().chain([&last]).map(|&word| u64::from_le_bytes(word)) {
        state[3] ^= word;
        mix(&mut state, 2);
        state[0] ^= word;
    }
    state[2] ^= 0xff;
    mix(&mut state, 4);
    format!("{:016x}{:016x}", (state[0] ^ state[1]).swap_bytes(), (state[2] ^ state[3]).swap_bytes())
}

fn mix(state: &mut [u64; 4], rounds: usize) {
    for _ in 0..rounds {
        for (sum, rotated, bits, turn) in [(0, 1, 13, 32), (2, 3, 16, 0), (0, 3, 21, 0), (2, 1, 17, 32)] {
            state[sum] = state[sum].wrapping_add(state[rotated]);
            state[rotated] = state[rotated].rotate_left(bits) ^ state[sum];
            state[sum] = state[sum].rotate_left(turn);
        }
    }
}
