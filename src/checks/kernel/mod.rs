//! `kernel.*`: what kubeadm, the kubelet and the pod network need of the kernel.

mod cgroups;
mod limits;
mod modules;
mod plugin_floor;
mod reload;
mod sysctl;
mod version;

use super::Check;

pub const CHECKS: &[Check] = &[version::CHECK, modules::CHECK, sysctl::CHECK, cgroups::CHECK, limits::CHECK];
