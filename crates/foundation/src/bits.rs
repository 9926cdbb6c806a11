//! One word of flags.

/// The numbers of the bits that are set in `word`, lowest first.
#[inline]
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if word == 0 {
            return None;
        }
        let lowest = word.trailing_zeros() as usize;
        word &= word - 1;
        Some(lowest)
    })
}

/// Where the wanted bytes stand. Where they are close together, a search for each would cost more
/// than it covers, so 64 bytes are judged at once, which the compiler does with vector instructions.
#[inline]
pub fn positions(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> impl Iterator<Item = usize> {
    bytes.chunks(64).enumerate().flat_map(move |(number, block)| {
        let mut flags = [0; 64];
        flags.iter_mut().zip(block).for_each(|(flag, byte)| *flag = u8::from(is_wanted(*byte)));
        // The multiplication gathers the low bit of eight bytes into one byte.
        let gathered = flags
            .as_chunks()
            .0
            .iter()
            .map(|eight| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56);
        let mask = gathered.enumerate().fold(0, |mask, (index, byte)| mask | byte << (index * 8));
        set_bits(mask).map(move |at| number * 64 + at)
    })
}
