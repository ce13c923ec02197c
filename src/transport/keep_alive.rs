//! One thread that lets libssh2 answer the server on connections that nobody is reading.
//!
//! With `ClientAliveInterval`, sshd drops a client that ignores its questions, and libssh2 sees those only in a read.

use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, Once, Weak};
use std::time::{Duration, Instant};

use crate::util::threads::lock;

/// sshd asks at most once a second.
const INTERVAL: Duration = Duration::from_millis(300);

static TENDED: Mutex<Vec<Weak<Mutex<Channel>>>> = Mutex::new(Vec::new());

pub struct Channel {
    pub inner: ssh2::Channel,
    last_used: Instant,
}

/// A channel of a session that does not block.
pub struct Tended(Arc<Mutex<Channel>>);

impl Tended {
    pub fn new(inner: ssh2::Channel) -> Self {
        static THREAD: Once = Once::new();
        THREAD.call_once(|| drop(std::thread::spawn(tend)));
        let channel = Arc::new(Mutex::new(Channel { inner, last_used: Instant::now() }));
        lock(&TENDED).push(Arc::downgrade(&channel));
        Self(channel)
    }

    pub fn lock(&self) -> MutexGuard<'_, Channel> {
        let mut channel = lock(&self.0);
        channel.last_used = Instant::now();
        channel
    }
}

fn tend() {
    loop {
        std::thread::sleep(INTERVAL);
        let mut all = lock(&TENDED);
        all.retain(|channel| channel.strong_count() > 0);
        let channels = all.clone();
        drop(all);
        for channel in channels.iter().filter_map(Weak::upgrade) {
            if let Ok(mut idle) = channel.try_lock()
                && idle.last_used.elapsed() >= INTERVAL
            {
                // It takes no output away. The owner meets any error in its own next read.
                let _ = idle.inner.read(&mut []);
            }
        }
    }
}
