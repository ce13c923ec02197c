//! A TCP connection under a deadline that covers the name lookup too.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::failure::{Failure, Stage};
use super::options::SshOptions;
use crate::util::threads;
use crate::util::threads::GaveUp;

pub fn dial(options: &SshOptions, deadline: Instant) -> Result<TcpStream, Failure> {
    let target = (options.host_name.clone(), options.port);
    let mut addresses: Vec<SocketAddr> = match options.host_name.parse() {
        Ok(address) => vec![SocketAddr::new(address, options.port)],
        Err(_) => in_background(deadline, move || target.to_socket_addrs())?
            .map_err(|error| Failure::because(Stage::Resolve, error.to_string()))?
            .collect(),
    };
    match options.get("addressfamily") {
        Some("inet") => addresses.retain(SocketAddr::is_ipv4),
        Some("inet6") => addresses.retain(SocketAddr::is_ipv6),
        _ => {}
    }
    let mut failure = Failure::because(Stage::Resolve, "it has no address of the family that ssh is told to use");
    for (tried, &address) in addresses.iter().enumerate() {
        let left = deadline.saturating_duration_since(Instant::now());
        let share = (left / (addresses.len() - tried) as u32).max(Duration::from_millis(1));
        match in_background(deadline, move || TcpStream::connect_timeout(&address, share))? {
            Ok(stream) => {
                let _ = stream.set_nodelay(true);
                return Ok(stream);
            }
            Err(error) => failure = explain(&error),
        }
    }
    Err(failure)
}

fn explain(error: &io::Error) -> Failure {
    use nix::errno::Errno::{self, EMFILE, ENFILE, ENOBUFS, ENOMEM};
    match (error.kind(), error.raw_os_error().map(Errno::from_raw)) {
        (ErrorKind::ConnectionRefused, _) => Stage::Refused.into(),
        (ErrorKind::TimedOut, _) => Stage::TimedOut.into(),
        (_, Some(EMFILE | ENFILE | ENOBUFS | ENOMEM)) => Failure::cannot("open a socket", error),
        (_, Some(errno)) => Failure::because(Stage::Unreachable, errno.desc()),
        (_, None) => Failure::because(Stage::Unreachable, error.to_string()),
    }
}

/// For a call that cannot be cancelled. Running out of time is an error of the call.
pub fn in_background<T: Send + 'static>(
    deadline: Instant,
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<io::Result<T>, Failure> {
    match threads::until(deadline, call) {
        Ok(result) => Ok(result),
        Err(GaveUp::TimedOut) => Ok(Err(ErrorKind::TimedOut.into())),
        Err(GaveUp::Interrupted) => Err(Stage::Interrupted.into()),
        Err(GaveUp::NoThread(error)) => Err(Failure::cannot("start a thread", &error)),
    }
}
