//! Lets only a few nodes at a time ask a server that they all share, so that gapcheck does not cause the timeouts
//! that it would then report.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::util::threads::lock;

/// What fits into the accept queue of Python's `http.server`, a common makeshift mirror.
const WIDTH: usize = 6;
/// A node that takes longer is waiting for a dead server, not loading a live one, and gives up its place.
const LEASE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Throttle {
    /// Who is inside, and since when; the earliest first.
    inside: Mutex<Vec<(usize, Instant)>>,
    left: Condvar,
}

impl Throttle {
    pub fn pass<T>(&self, node: usize, work: impl FnOnce() -> T) -> T {
        let mut inside = lock(&self.inside);
        loop {
            inside.retain(|(_, since)| since.elapsed() < LEASE);
            if inside.len() < WIDTH {
                break;
            }
            let wait = LEASE.saturating_sub(inside[0].1.elapsed());
            inside = self.left.wait_timeout(inside, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
        inside.push((node, Instant::now()));
        drop(inside);
        let outcome = work();
        lock(&self.inside).retain(|(other, _)| *other != node);
        self.left.notify_one();
        outcome
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn one_too_many_gets_in_only_when_a_lease_has_run_out() {
        let (throttle, all_inside, start) = (Throttle::default(), Barrier::new(WIDTH + 1), Instant::now());
        std::thread::scope(|scope| {
            for node in 0..=WIDTH {
                let (throttle, all_inside) = (&throttle, &all_inside);
                scope.spawn(move || throttle.pass(node, || _ = all_inside.wait()));
            }
        });
        assert!(start.elapsed() >= LEASE);
    }
}
