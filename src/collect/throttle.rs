//! Lets only a few nodes at a time ask a server that they all share, so that gapcheck does not cause the timeouts
//! that it would then report.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::util::threads::lock;

/// What fits into the accept queue of Python's `http.server`, a common makeshift mirror, beside a
/// package manager's own requests.
const WIDTH: usize = 4;
/// When no node has finished for this long, they are waiting for a dead server, not loading a live one, and give up
/// their places.
const LEASE: Duration = Duration::from_millis(400);
/// For a node that is stuck while the others get through.
const LONGEST_STAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Throttle {
    /// The earliest first.
    inside: Mutex<Vec<Place>>,
    left: Condvar,
}

struct Place {
    node: usize,
    since: Instant,
    renewed: Instant,
}

impl Throttle {
    pub fn pass<T>(&self, node: usize, work: impl FnOnce() -> T) -> T {
        let mut inside = lock(&self.inside);
        loop {
            inside.retain(|place| place.renewed.elapsed() < LEASE && place.since.elapsed() < LONGEST_STAY);
            if inside.len() < WIDTH {
                break;
            }
            let wait = LEASE.saturating_sub(inside[0].renewed.elapsed());
            inside = self.left.wait_timeout(inside, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
        inside.push(Place { node, since: Instant::now(), renewed: Instant::now() });
        drop(inside);
        let outcome = work();
        let mut inside = lock(&self.inside);
        if let Some(own) = inside.iter().position(|place| place.node == node) {
            inside.remove(own);
            inside.iter_mut().for_each(|place| place.renewed = Instant::now());
        }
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
