//! How many nodes can be connected at once under the limit on open files.

use anyhow::{Result, ensure};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// A socket and the watchdog's copy, or a subprocess's pipes.
const PER_NODE: u64 = 5;
const RESERVED: u64 = 32;
/// Bounds memory, and the processes behind a jump host, on very large fleets.
const MAX_HELD: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub forks: usize,
    /// Connections that may stay open between the probes and the rehearsal, apart from the persistent nodes'.
    pub held: usize,
}

/// Raises the soft limit as far as the hard one allows, and returns it.
pub fn raise_limit() -> u64 {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return 1024 };
    let wanted = hard.min(1 << 16).max(soft);
    if setrlimit(Resource::RLIMIT_NOFILE, wanted, hard).is_ok() { wanted } else { soft }
}

impl Budget {
    /// The `persistent` nodes stay connected throughout.
    pub fn within(limit: u64, forks: usize, persistent: usize) -> Result<Self> {
        let room = (limit.saturating_sub(RESERVED) / PER_NODE) as usize;
        let needed = RESERVED + PER_NODE * (persistent as u64 + 1);
        ensure!(
            room > persistent,
            "the limit on open files is {limit}, and this run needs {needed}: raise it with ulimit -n"
        );
        let forks = forks.min(room - persistent);
        Ok(Self { forks, held: (room - persistent - forks).min(MAX_HELD) })
    }
}

#[cfg(test)]
mod tests {
    use super::Budget;

    #[test]
    fn a_low_limit_narrows_the_run_and_a_hopeless_one_is_named() {
        assert_eq!(Budget::within(65536, 100, 5).unwrap(), Budget { forks: 100, held: 1000 });
        assert_eq!(Budget::within(1024, 100, 5).unwrap(), Budget { forks: 100, held: 93 });
        assert_eq!(Budget::within(64, 100, 3).unwrap(), Budget { forks: 3, held: 0 });
        assert!(Budget::within(40, 100, 3).unwrap_err().to_string().contains("ulimit -n"));
    }
}
