//! Inputs for the property tests.

/// Calls `check` with `rounds` random strings made of `pieces`, the same ones each time. `ALEXANDRIA_FUZZ=N` asks for
/// N times as many, from a new seed and with arbitrary characters mixed in.
pub fn for_strings(pieces: &[&str], rounds: usize, mut check: impl FnMut(&str)) {
    let factor = std::env::var("ALEXANDRIA_FUZZ").ok().map(|factor| factor.parse::<usize>().unwrap());
    let mut random = if factor.is_some() { fastrand::Rng::new() } else { fastrand::Rng::with_seed(1) };
    for _ in 0..rounds * factor.unwrap_or(1) {
        let mut text = String::new();
        for _ in 0..random.usize(..14) {
            match random.usize(..12) {
                0 if factor.is_some() => text.push(random.char(..='\u{7f}')),
                1 if factor.is_some() => text.push(random.char(..='\u{1ffff}')),
                _ => text.push_str(pieces[random.usize(..pieces.len())]),
            }
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&text)));
        assert!(outcome.is_ok(), "failed on {text:?}");
    }
}
