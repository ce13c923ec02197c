use crate::checks::preflight::{assert_error, kubeadm_error, uses_kubeadm};
use crate::checks::{Check, Judge, Node};
use crate::facts::system::os;
use crate::model::{Fact, Id, Missing};
use crate::plan::{Settings, role, setting};
use crate::util::version;
use crate::util::version::is_older;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::KernelVersion,
    title: "The kernel is new enough",
    doc: "\
## What it checks
Fails below the profile's minimum (3.10), below 4.9.17 with Cilium and below 5.13 with kube-proxy's nftables mode. When
the inventory names the Kubernetes version, it also applies that kubeadm's rule: 1.32.0 to 1.32.9 refuse a kernel below
4.19, and 1.33.0 and 1.33.1 refuse all but 5.4, 5.10, 5.15 and 6 or later. Later releases only warn.

## Why it matters
The installer stops at its asserts or at kubeadm's \"unsupported kernel release\". The 4.18 of RHEL 8 is fine for
every other release.

## How to fix
Boot a newer kernel, or choose a Kubernetes release or network plugin that accepts this one.",
    roles: role::KUBELETS,
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const NEWER_KERNEL: &str = "# Install and boot a newer kernel.";
const FEATURES: [(crate::plan::Setting<String>, &str, &str); 2] =
    [(setting::NETWORK_PLUGIN, "cilium", "4.9.17"), (setting::PROXY_MODE, "nftables", "5.13")];

fn judge(node: &Node) -> Fact<Verdict> {
    let release = os::kernel_release(node.readings)?;
    if version::numbers(release).len() < 2 {
        return Err(Missing::garbled("the kernel release", release));
    }
    let minimum = node.fleet.plan.profile.requirements.min_kernel.as_deref();
    if let Some(minimum) = minimum.filter(|minimum| is_older(release, minimum)) {
        return Ok(Verdict::fail(format!("kernel {release} is older than {minimum}"), NEWER_KERNEL));
    }
    let mut found = Vec::from_iter(as_kubeadm_judges(release, node.settings)?);
    for (setting, value, minimum) in FEATURES {
        if is_older(release, minimum) && node.settings.get(setting)?.as_deref() == Some(value) {
            let remedy = format!("{NEWER_KERNEL} Or change {}.", node.fleet.plan.variable_for(setting));
            let message = format!("kernel {release} is older than the {minimum} that {value} needs");
            found.push(assert_error(node.settings, message, &remedy)?);
        }
    }
    Ok(Verdict::combine(found).unwrap_or_else(|| Verdict::pass(format!("kernel {release}"))))
}

fn as_kubeadm_judges(release: &str, settings: &Settings) -> Fact<Option<Verdict>> {
    let Some((minor, patch)) = settings.kubernetes_version() else { return Ok(None) };
    let is_long_term = matches!(version::numbers(release)[..], [5, 4 | 10 | 15, ..] | [6..=u64::MAX, ..]);
    let is_refused = match (minor, patch) {
        (32, Some(..=9)) => is_older(release, "4.19"),
        (33, Some(..=1)) => !is_long_term,
        _ => false,
    };
    Ok(if is_refused && uses_kubeadm(settings)? {
        let remedy = format!(
            "# Use a later patch release of Kubernetes 1.{minor}, or a newer kernel.\n\
             # Or add SystemVerification to kubeadm's ignored errors (kubeadm_ignore_preflight_errors)."
        );
        let message = format!("kubeadm 1.{minor}.{} refuses kernel {release}", patch.unwrap_or(0));
        Some(kubeadm_error(settings, "SystemVerification", message, &remedy)?)
    } else if minor >= 32 && is_older(release, "4.19") {
        Some(Verdict::risk(format!("Kubernetes 1.{minor} no longer supports kernel {release}"), NEWER_KERNEL))
    } else {
        None
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    #[test]
    fn the_bound_depends_on_what_will_run() {
        let (el8, el9) = ("4.18.0-553.el8_10.x86_64", "5.14.0-427.el9.x86_64");
        let ignoring = json!({"kubernetes_version": "1.32.5", "ignored_preflights": ["SystemVerification"]});
        for (release, settings, status) in [
            ("2.6.32-754.el6.x86_64", json!({}), Fail),
            ("3.10.0-1160.el7.x86_64", json!({}), Pass),
            ("3.10.0-1160.el7.x86_64", json!({"network_plugin": "cilium"}), Fail),
            (el8, json!({}), Pass),
            (el8, json!({"kubernetes_version": "v1.31.4", "network_plugin": "cilium"}), Pass),
            (el8, json!({"kubernetes_version": "1.32.5"}), Fail),
            (el8, ignoring, Warn),
            (el8, json!({"kubernetes_version": "1.34.1"}), Warn),
            (el8, json!({"proxy_mode": "nftables"}), Fail),
            (el9, json!({"kubernetes_version": "1.33.1"}), Fail),
            (el9, json!({"kubernetes_version": "1.33.1", "uses_kubeadm": false}), Pass),
            (el9, json!({"kubernetes_version": "1.33.4", "proxy_mode": "nftables"}), Pass),
        ] {
            let readings = Readings::as_root().with_file("/proc/sys/kernel/osrelease", release);
            expect(judge(&CHECK, settings, readings), status, release);
        }
    }
}
