//! Slows down the guessing of passwords. Counts live in memory, so an attempt costs no write.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use foundation::secret::Secret;

use super::Denial;

const FIRST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
/// Each counted attempt costs a hash, so this also bounds the table's size.
const MEMORY: Duration = Duration::from_secs(60 * 60);

/// An email's hash, an address, or both.
type Guesser = (Option<[u8; 32]>, Option<IpAddr>);

#[derive(Default)]
pub(super) struct Throttle(HashMap<Guesser, (u32, Instant)>);

/// Each with its number of free attempts. The pair's runs out first, so one guesser does not at once lock a person out.
fn guessers(email: &str, address: IpAddr) -> [(Guesser, u32); 3] {
    let (email, address) = (Some(Secret::hash_of(email)), Some(address));
    [((email, address), 5), ((email, None), 20), ((None, address), 20)]
}

impl Throttle {
    /// Counts the attempt as failed until `forgive` is called, so that a burst gains nothing.
    pub fn attempt(&mut self, email: &str, address: IpAddr, now: Instant) -> Result<(), Denial> {
        let guessers = guessers(email, address);
        let waits = guessers.iter().filter_map(|(guesser, free)| {
            let (failures, last) = self.0.get(guesser)?;
            let wait = FIRST_WAIT * (1 << failures.checked_sub(*free)?.min(10));
            wait.min(LONGEST_WAIT).checked_sub(now.duration_since(*last)).filter(|left| !left.is_zero())
        });
        if let Some(wait) = waits.max() {
            return Err(Denial::Wait(wait.as_secs_f64().ceil() as u64));
        }
        self.0.retain(|_, (_, last)| now.duration_since(*last) < MEMORY);
        for (guesser, _) in guessers {
            let (failures, last) = self.0.entry(guesser).or_insert((0, now));
            (*failures, *last) = (*failures + 1, now);
        }
        Ok(())
    }

    /// The wider counts lose only this attempt: signing in to one account must not buy guesses at others.
    pub fn forgive(&mut self, email: &str, address: IpAddr) {
        let [(pair, _), wider @ ..] = guessers(email, address);
        self.0.remove(&pair);
        for (guesser, _) in wider {
            self.0.entry(guesser).and_modify(|(failures, _)| *failures = failures.saturating_sub(1));
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(number: u8) -> IpAddr {
        [10, 0, 0, number].into()
    }

    #[test]
    fn the_wait_doubles_up_to_its_limit_and_spares_other_addresses() {
        let (mut throttle, mut now, mut waits) = (Throttle::default(), Instant::now(), Vec::new());
        while waits.len() < 7 {
            if let Err(Denial::Wait(seconds)) = throttle.attempt("a@x", address(1), now) {
                waits.push(seconds);
                now += Duration::from_secs(seconds);
            }
        }
        assert_eq!(waits, [30, 60, 120, 240, 480, 900, 900]);
        assert!(throttle.attempt("a@x", address(2), now).is_ok());
    }

    #[test]
    fn changing_address_or_email_buys_only_a_few_more_attempts() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        assert_eq!((0..99).filter(|number| throttle.attempt("a@x", address(*number), now).is_ok()).count(), 20);
        assert_eq!(
            (0..99).filter(|number| throttle.attempt(&format!("{number}@x"), address(200), now).is_ok()).count(),
            20
        );
    }

    #[test]
    fn right_passwords_never_lead_to_a_wait() {
        let mut throttle = Throttle::default();
        for _ in 0..99 {
            throttle.attempt("a@x", address(1), Instant::now()).unwrap();
            throttle.forgive("a@x", address(1));
        }
    }
}
