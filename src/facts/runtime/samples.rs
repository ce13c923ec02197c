//! Readings of the runtime probe, for tests.

use super::{CONFIG_TOML, DAEMON_JSON, Kind, unit};
use crate::facts::Readings;

impl Readings {
    /// As root, on a node that has no container runtime.
    pub fn without_runtimes() -> Self {
        let mut readings = Self::as_root().with("processes", 0, "1 0 S systemd\n");
        for kind in Kind::ALL {
            readings = readings.with_tool(kind.daemon(), None);
            for path in unit::paths(kind.service()) {
                readings = readings.without_file(&path).with_listing(&format!("{path}.d/*.conf"), &[]);
            }
        }
        readings.without_file(DAEMON_JSON).without_file(CONFIG_TOML)
    }

    /// Installed in `/usr/bin` and stopped.
    pub fn with_runtime(self, kind: Kind, version: &str) -> Self {
        let program = format!("/usr/bin/{}", kind.daemon());
        self.with_tool(kind.daemon(), Some(&program)).with(&format!("version:{program}"), 0, version)
    }

    /// The packaged unit, with these lines under `[Service]`.
    pub fn with_runtime_unit(self, kind: Kind, lines: &str) -> Self {
        self.with_file(&format!("/usr/lib/systemd/system/{}.service", kind.service()), &format!("[Service]\n{lines}\n"))
    }

    /// The only process besides init, with id 500.
    pub fn with_running_runtime(self, kind: Kind, arguments: &[&str]) -> Self {
        self.with("processes", 0, &format!("1 0 S systemd\n500 1 S {}\n", kind.daemon()))
            .with("command-line:500", 0, &[&[kind.daemon()], arguments].concat().join("\n"))
            .with("runtime-environment:500", 0, "")
    }
}
