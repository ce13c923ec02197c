//! One thread that shuts sockets down at their deadline, or when the run is interrupted.
//!
//! libssh2's own timeout is per call, and never fires on a server that keeps talking.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Instant;

use nix::sys::socket::{Shutdown, shutdown};

use crate::util::interrupt;
use crate::util::threads::lock;

static WATCHED: Mutex<Vec<Weak<Watched>>> = Mutex::new(Vec::new());

struct Watched {
    socket: OwnedFd,
    deadline: Mutex<Instant>,
}

impl Watched {
    fn is_over(&self) -> bool {
        interrupt::requested() || Instant::now() >= *lock(&self.deadline)
    }
}

/// The socket is watched for as long as this lives.
pub struct Watch(Arc<Watched>);

impl Watch {
    pub fn new(socket: impl AsFd, deadline: Instant) -> io::Result<Self> {
        static THREAD: Once = Once::new();
        THREAD.call_once(|| drop(std::thread::spawn(patrol)));
        let watched = Arc::new(Watched { socket: socket.as_fd().try_clone_to_owned()?, deadline: deadline.into() });
        lock(&WATCHED).push(Arc::downgrade(&watched));
        Ok(Self(watched))
    }

    pub fn extend(&self, deadline: Instant) {
        *lock(&self.0.deadline) = deadline;
    }

    /// Once it is, libssh2's errors say nothing about the server.
    pub fn is_over(&self) -> bool {
        self.0.is_over()
    }
}

fn patrol() {
    loop {
        std::thread::sleep(interrupt::POLL_INTERVAL);
        lock(&WATCHED).retain(|watched| {
            let Some(watched) = watched.upgrade() else { return false };
            if watched.is_over() {
                let _ = shutdown(watched.socket.as_raw_fd(), Shutdown::Both);
            }
            true
        });
    }
}
