//! Threads for work that waits: sharing it out, sharing state, and leaving one behind.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use std::{io, iter, panic, thread};

use crate::util::interrupt;

/// As the main thread's, since any thread may render templates to their limit of depth.
pub const STACK: usize = 8 << 20;

/// A panic on one node's thread must not cost the other nodes their shared state.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Fails unless the system lets this many threads run at once.
pub fn try_starting(count: usize) -> io::Result<()> {
    let gate = Mutex::new(());
    thread::scope(|scope| {
        let _closed = lock(&gate);
        (0..count).try_for_each(|_| builder().spawn_scoped(scope, || drop(lock(&gate))).map(drop))
    })
}

fn builder() -> thread::Builder {
    thread::Builder::new().stack_size(STACK)
}

/// Runs `work` on up to `width` items at once, or on as many as the system has threads for, and keeps their order.
/// Not on rayon, whose idle threads search each other's queues: with one for each node, that cost grows as the square.
pub fn map<I: ExactSizeIterator + Send, T: Send>(width: usize, items: I, work: impl Fn(I::Item) -> T + Sync) -> Vec<T> {
    let width = width.min(items.len());
    let queue = Mutex::new(items.enumerate());
    let drain = || Vec::from_iter(iter::from_fn(|| lock(&queue).next()).map(|(place, item)| (place, work(item))));
    let mut done = thread::scope(|scope| {
        let spawn = |_| builder().spawn_scoped(scope, drain).ok();
        let others = Vec::from_iter((1..width).map_while(spawn));
        let mut done = drain();
        done.extend(others.into_iter().flat_map(|other| other.join().unwrap_or_else(|why| panic::resume_unwind(why))));
        done
    });
    done.sort_unstable_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

pub enum GaveUp {
    Interrupted,
    TimedOut,
    NoThread(io::Error),
}

/// Runs a call that cannot be cancelled, such as a name lookup, on a thread that can be left behind.
pub fn until<T: Send + 'static>(deadline: Instant, call: impl FnOnce() -> T + Send + 'static) -> Result<T, GaveUp> {
    let (sender, receiver) = mpsc::channel();
    if !interrupt::requested() {
        thread::Builder::new().spawn(move || sender.send(call())).map_err(GaveUp::NoThread)?;
    }
    while !interrupt::requested() {
        match receiver.recv_timeout(interrupt::POLL_INTERVAL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
            Err(_) => return Err(GaveUp::TimedOut),
        }
    }
    Err(GaveUp::Interrupted)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn items_wait_side_by_side_up_to_the_width_and_keep_their_order() {
        let all_waiting = Barrier::new(4);
        let work = |item| {
            all_waiting.wait();
            (item, thread::current().id())
        };
        let (items, threads): (Vec<_>, HashSet<_>) = map(4, 0..12, work).into_iter().unzip();
        assert_eq!((items, threads.len()), (Vec::from_iter(0..12), 4));
    }
}
