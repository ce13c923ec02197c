//! Whether the installer's own checks will stop on a finding, or only mention it.

use crate::facts::Fact;
use crate::plan::Settings;
use crate::verdict::Verdict;
use crate::version;

pub fn uses_kubeadm(settings: &Settings) -> Fact<bool> {
    Ok(settings.flag("uses_kubeadm")? != Some(false))
}

/// A failure, unless kubeadm is not used or is told to ignore this preflight check.
pub fn kubeadm_error(settings: &Settings, preflight: &str, message: String, remedy: &str) -> Fact<Verdict> {
    let ignored = settings.list("ignored_preflights")?.unwrap_or_default();
    let is_ignored =
        ignored.iter().any(|name| name.eq_ignore_ascii_case(preflight) || name.eq_ignore_ascii_case("all"));
    Ok(if uses_kubeadm(settings)? && !is_ignored {
        Verdict::fail(message, remedy).evidence([format!("kubeadm stops with [ERROR {preflight}]")])
    } else {
        Verdict::risk(message, remedy)
    })
}

/// A failure, unless the inventory turns the installer's asserts off.
pub fn assert_error(settings: &Settings, message: String, remedy: &str) -> Fact<Verdict> {
    Ok(if settings.is_on("skips_asserts")? { Verdict::risk(message, remedy) } else { Verdict::fail(message, remedy) })
}

/// The minor and patch number of the Kubernetes 1 that will be installed, if the inventory says.
pub fn kubernetes_version(settings: &Settings) -> Option<(u64, Option<u64>)> {
    // The version only sharpens a finding, so one that cannot be rendered counts as not given.
    match version::numbers(&settings.text("kubernetes_version").ok()??)[..] {
        [1, minor, patch, ..] => Some((minor, Some(patch))),
        // YAML reads an unquoted 1.30 as 1.3.
        [1, minor @ 1..=4] => Some((minor * 10, None)),
        [1, minor] => Some((minor, None)),
        _ => None,
    }
}
