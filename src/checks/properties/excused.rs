//! The readings that a check looks at without its pass resting on them, each with the reason.

use super::unearned::Damage::{self, *};
use super::unearned::Excuse;

const ANY: &[Damage] = &[Lost, TimedOut, ToolMissing, Empty];

const fn excuse(check: &'static str, key: &'static str, damages: &'static [Damage]) -> Excuse {
    Excuse { check, key, damages }
}

pub const EXCUSED: &[Excuse] = &[
    // "Nothing matches", "not installed" and an empty configuration file are answers that a healthy node gives too.
    excuse("*", "listing:*", &[Empty]),
    excuse("*", "tool:*", &[Empty]),
    excuse("*", "file:/etc/*", &[Empty]),
    //
    // inventory, ssh, sudo
    //
    // swap: the kernel's arguments matter only to turn the zram generator off.
    excuse("swap.persistent", "file:/proc/cmdline", &[Empty]),
    //
    // port, lb, net.mtu, net.firewall
    //
    //
    // docker
    //
    //
    // repo, fleet
    //
    //
    // registry
    //
    //
    // time, host, net, cluster, control
    //
    //
    // nfs, disk, node, kernel, os, install
    //
];
