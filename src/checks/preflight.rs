//! Whether the installer's own checks will stop on a fault, or only mention it.

use crate::model::{Fact, Finding, msg};
use crate::plan::{Settings, setting};

/// kubeadm's check of the kernel's release, its options and its cgroups.
pub const SYSTEM_VERIFICATION: &str = "SystemVerification";

pub fn uses_kubeadm(settings: &Settings) -> Fact<bool> {
    Ok(settings.get(setting::USES_KUBEADM)? != Some(false))
}

/// The failure stands unless kubeadm is not used or is told to ignore this preflight check; then it is a risk.
pub fn enforced_by_kubeadm(settings: &Settings, preflight: &str, failure: Finding) -> Fact<Finding> {
    let ignored = settings.get(setting::IGNORED_PREFLIGHTS)?.unwrap_or_default();
    let is_ignored = |name: &String| name.eq_ignore_ascii_case(preflight) || name.eq_ignore_ascii_case("all");
    let stops = uses_kubeadm(settings)? && !ignored.iter().any(is_ignored);
    Ok(failure.fails_only_if(stops).evidence(stops.then(|| msg!("kubeadm stops with [ERROR {preflight}]", preflight))))
}

/// The failure stands unless the inventory turns the installer's asserts off; then it is a risk.
pub fn enforced_by_assert(settings: &Settings, failure: Finding) -> Fact<Finding> {
    Ok(failure.fails_only_if(!settings.is_on(setting::SKIPS_ASSERTS)?))
}
