//! `kernel.*`: what kubeadm, the kubelet and the pod network need of the kernel.

mod cgroups;
mod modules;
mod reload;
mod sysctl;
mod version;

use super::Check;

pub const CHECKS: &[Check] = &[version::CHECK, modules::CHECK, sysctl::CHECK, cgroups::CHECK];
