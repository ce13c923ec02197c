//! Whether the installer's own checks will stop on a fault, or only mention it.
#![allow(deprecated)]

use crate::model::{Fact, Finding, msg};
use crate::plan::{Settings, setting};
use crate::verdict::Verdict;

pub fn uses_kubeadm(settings: &Settings) -> Fact<bool> {
    Ok(settings.get(setting::USES_KUBEADM)? != Some(false))
}

fn kubeadm_enforces(settings: &Settings, preflight: &str) -> Fact<bool> {
    let ignored = settings.get(setting::IGNORED_PREFLIGHTS)?.unwrap_or_default();
    let is_ignored = |name: &String| name.eq_ignore_ascii_case(preflight) || name.eq_ignore_ascii_case("all");
    Ok(uses_kubeadm(settings)? && !ignored.iter().any(is_ignored))
}

/// The failure stands unless kubeadm is not used or is told to ignore this preflight check; then it is a risk.
pub fn enforced_by_kubeadm(settings: &Settings, preflight: &str, failure: Finding) -> Fact<Finding> {
    let stops = kubeadm_enforces(settings, preflight)?;
    Ok(failure.fails_only_if(stops).evidence(stops.then(|| msg!("kubeadm stops with [ERROR {preflight}]", preflight))))
}

/// The failure stands unless the inventory turns the installer's asserts off; then it is a risk.
pub fn enforced_by_assert(settings: &Settings, failure: Finding) -> Fact<Finding> {
    Ok(failure.fails_only_if(!settings.is_on(setting::SKIPS_ASSERTS)?))
}

#[deprecated = "use enforced_by_kubeadm"]
pub fn kubeadm_error(settings: &Settings, preflight: &str, message: String, remedy: &str) -> Fact<Verdict> {
    Ok(if kubeadm_enforces(settings, preflight)? {
        Verdict::fail(message, remedy).evidence([format!("kubeadm stops with [ERROR {preflight}]")])
    } else {
        Verdict::risk(message, remedy)
    })
}

#[deprecated = "use enforced_by_assert"]
pub fn assert_error(settings: &Settings, message: String, remedy: &str) -> Fact<Verdict> {
    Ok(if settings.is_on(setting::SKIPS_ASSERTS)? {
        Verdict::risk(message, remedy)
    } else {
        Verdict::fail(message, remedy)
    })
}
