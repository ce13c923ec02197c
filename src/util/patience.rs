//! How long gapcheck waits, and when it asks again. The scripts on the nodes are given these values too.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// The `-T` for which every deadline is written.
pub const USUAL_TIMEOUT_S: u16 = 10;
/// As dnf and apt make for a file. So many packets are sent on a path before it counts as closed.
pub const TRIES: usize = 4;
/// Before each further try.
pub const PAUSES_S: [f32; TRIES - 1] = [0.5, 1.0, 2.0];
/// The statuses by which an HTTP server says "not now".
pub const BUSY: [u16; 6] = [408, 429, 500, 502, 503, 504];

static SLOWNESS: AtomicU32 = AtomicU32::new(1);

/// From the flag alone: a long timeout in `ansible.cfg` is meant for logins.
pub fn set_timeout(seconds: u16) {
    SLOWNESS.store(seconds.div_ceil(USUAL_TIMEOUT_S).max(1).into(), Ordering::Relaxed);
}

/// By how much every deadline is multiplied.
pub fn slowness() -> u32 {
    SLOWNESS.load(Ordering::Relaxed)
}

pub fn scaled(limit: Duration) -> Duration {
    limit * slowness()
}
