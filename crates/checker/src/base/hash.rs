//! Hashes that are the same in every process, unlike the standard library's.

/// Adds `value` to a hash.
pub const fn mix(hash: u64, value: u64) -> u64 {
    let spread = (hash.rotate_left(23) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

pub fn of_all(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, mix)
}

pub const fn of_bytes(bytes: &[u8]) -> u64 {
    match bytes {
        [] => 0,
        [rest @ .., last] => mix(of_bytes(rest), *last as u64),
    }
}
