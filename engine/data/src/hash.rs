//! The mixing functions that ClickHouse builds its hashes from.

/// MurmurHash3's finaliser, which ClickHouse's source calls `intHash64`.
#[inline]
pub fn murmur_finalize(number: u64) -> u64 {
    let mix = |hash: u64| hash ^ (hash >> 33);
    mix(mix(mix(number).wrapping_mul(0xff51_afd7_ed55_8ccd)).wrapping_mul(0xc4ce_b9fe_1a85_ec53))
}

/// CityHash's `Hash128to64`.
#[inline]
pub fn city_combine(low: u64, high: u64) -> u64 {
    const FACTOR: u64 = 0x9ddf_ea08_eb38_2d69;
    let mix = |number: u64| number.wrapping_mul(FACTOR) ^ (number.wrapping_mul(FACTOR) >> 47);
    mix(high ^ mix(low ^ high)).wrapping_mul(FACTOR)
}
