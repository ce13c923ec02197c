//! Sharing state between threads, and leaving one behind.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::util::interrupt;

/// As the main thread's, since any thread may render templates to their limit of depth.
pub const STACK: usize = 8 << 20;

/// A panic on one node's thread must not cost the other nodes their shared state.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
        std::thread::Builder::new().spawn(move || sender.send(call())).map_err(GaveUp::NoThread)?;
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
