//! Slows down the guessing of passwords. Counts live in memory, so an attempt costs no write.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use foundation::secret::Secret;

use super::passwords::Denial;

const FIRST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
/// Each counted attempt costs a hash, so this also bounds the table's size.
const MEMORY: Duration = Duration::from_secs(60 * 60);
/// More would overflow, and `LONGEST_WAIT` is reached sooner.
const MOST_DOUBLINGS: u32 = 10;

#[derive(PartialEq, Eq, Hash)]
enum Guesser {
    /// An email's hash, tried from one address.
    Pair([u8; 32], IpAddr),
    Email([u8; 32]),
    Address(IpAddr),
}

struct Failures {
    count: u32,
    last: Instant,
}

#[derive(Default)]
pub(super) struct Throttle(HashMap<Guesser, Failures>);

impl Guesser {
    fn all(email: &str, address: IpAddr) -> [Self; 3] {
        let email = Secret::hash_of(email);
        [Self::Pair(email, address), Self::Email(email), Self::Address(address)]
    }

    /// The pair's run out first, so one guesser does not at once lock a person out.
    fn free_attempts(&self) -> u32 {
        match self {
            Self::Pair(..) => 5,
            Self::Email(_) | Self::Address(_) => 20,
        }
    }
}

impl Throttle {
    /// Counts the attempt as failed until `forgive` is called, so that a burst gains nothing.
    pub fn attempt(&mut self, email: &str, address: IpAddr, now: Instant) -> Result<(), Denial> {
        let guessers = Guesser::all(email, address);
        let waits = guessers.iter().filter_map(|guesser| {
            let failures = self.0.get(guesser)?;
            let doublings = failures.count.checked_sub(guesser.free_attempts())?.min(MOST_DOUBLINGS);
            let wait = (FIRST_WAIT * 2u32.pow(doublings)).min(LONGEST_WAIT);
            wait.checked_sub(now.duration_since(failures.last)).filter(|left| !left.is_zero())
        });
        if let Some(wait) = waits.max() {
            return Err(Denial::Wait(wait.as_secs_f64().ceil() as u64));
        }
        self.0.retain(|_, failures| now.duration_since(failures.last) < MEMORY);
        for guesser in guessers {
            let failures = self.0.entry(guesser).or_insert(Failures { count: 0, last: now });
            failures.count += 1;
            failures.last = now;
        }
        Ok(())
    }

    /// The wider counts lose only this attempt: signing in to one account must not buy guesses at others.
    pub fn forgive(&mut self, email: &str, address: IpAddr) {
        let [pair, wider @ ..] = Guesser::all(email, address);
        self.0.remove(&pair);
        for guesser in wider {
            self.0.entry(guesser).and_modify(|failures| failures.count = failures.count.saturating_sub(1));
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
