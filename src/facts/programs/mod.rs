//! The basic programs that kubeadm requires on a node, and the packages that hold them.

use super::system::os::Family;
use super::{Call, Probe, Readings};
use crate::model::Fact;

pub static PROBE: Probe =
    Probe::new("programs", "", |_| vec![Call::new("tool").args(PROGRAMS.iter().map(|program| program.name))]);

pub struct Program {
    pub name: &'static str,
    rpm: &'static str,
    deb: &'static str,
    /// kubeadm 1.32 stopped asking for it.
    pub is_retired: bool,
    pub installers_add_it: bool,
}

pub const PROGRAMS: [Program; 6] = [
    Program { name: "cp", rpm: "coreutils", deb: "coreutils", is_retired: false, installers_add_it: false },
    Program { name: "mount", rpm: "util-linux", deb: "mount", is_retired: false, installers_add_it: false },
    Program { name: "losetup", rpm: "util-linux", deb: "mount", is_retired: false, installers_add_it: false },
    Program { name: "nsenter", rpm: "util-linux", deb: "util-linux", is_retired: true, installers_add_it: false },
    Program { name: "ip", rpm: "iproute", deb: "iproute2", is_retired: true, installers_add_it: true },
    Program { name: "iptables", rpm: "iptables", deb: "iptables", is_retired: true, installers_add_it: true },
];

impl Program {
    pub fn is_installed(&self, readings: &Readings) -> Fact<bool> {
        Ok(readings.tool(self.name)?.is_some())
    }

    pub fn package(&self, family: Family) -> &'static str {
        if family == Family::Deb { self.deb } else { self.rpm }
    }
}
