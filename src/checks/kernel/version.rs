use super::plugin_floor;
use crate::checks::preflight::{SYSTEM_VERIFICATION, enforced_by_assert, enforced_by_kubeadm, uses_kubeadm};
use crate::checks::{Check, Judge, Node};
use crate::facts::system::os;
use crate::model::{Fact, Finding, Findings, Grade, Id, Missing, causes, msg};
use crate::plan::{Setting, role, setting};
use crate::util::version::{self, is_older};

causes!(KernelTooOld, KernelTooOldForFeature, KernelRefusedByKubeadm, KernelNoLongerSupported);

pub const CHECK: Check = Check {
    id: Id::KernelVersion,
    title: "The kernel is new enough",
    doc: "\
## What it checks
Fails below the profile's minimum (3.10), below 4.9.17 with Cilium, below 5.6 with Cilium's or Flannel's WireGuard, and
below 5.13 with kube-proxy's nftables mode. When the inventory names the Kubernetes version, it also applies that kubeadm's rule: 1.32.0 to 1.32.9 refuse a kernel below
4.19, and 1.33.0 and 1.33.1 refuse all but 5.4, 5.10, 5.15 and 6 or later. Later releases only warn.

It warns below what the network plugin supports: 4.19.57 from Cilium 1.13, 5.4 from 1.16, 5.10 from 1.18, and 4.18 from
Calico 3.29. The 4.18 of RHEL 8.6 and later counts for all of them. Below 4.18, a Cilium known to be 1.13 or later fails.

## Why it matters
The installer stops at its asserts or at kubeadm's \"unsupported kernel release\". The 4.18 of RHEL 8 is fine for
every other release.

## How to fix
Boot a newer kernel, or choose a Kubernetes release or network plugin that accepts this one.",
    roles: role::KUBELETS,
    causes: &[Cause::CODES, plugin_floor::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

/// A setting, a value of it, and the oldest kernel for that value.
type Feature = (Setting<String>, &'static str, &'static str);

const FEATURES: [Feature; 3] = [
    (setting::NETWORK_PLUGIN, "cilium", "4.9.17"),
    (setting::PROXY_MODE, "nftables", "5.13"),
    (setting::POD_ENCRYPTION, "wireguard", "5.6"),
];

fn judge(node: &Node) -> Fact<Findings> {
    let release = os::kernel_release(node.readings)?;
    if version::numbers(release).len() < 2 {
        return Err(Missing::garbled(msg!("the kernel release"), release));
    }
    let mut found = Findings::default();
    let minimum = node.fleet.plan.profile.requirements.min_kernel.as_deref();
    if let Some(minimum) = minimum.filter(|minimum| is_older(release, minimum)) {
        let message = msg!("kernel {release} is older than {minimum}", release, minimum);
        found.add(Finding::fail(Cause::KernelTooOld, message, msg!("# Install and boot a newer kernel.")));
    }
    found.add(as_kubeadm_judges(node, release));
    found.add(Vec::from(FEATURES.map(|feature| too_old_for(node, release, feature))));
    if found.iter().all(|finding| finding.grade != Grade::Fail) {
        found.add(plugin_floor::judge(node, release));
    }
    Ok(found.or_pass(msg!("kernel {release}", release)))
}

fn too_old_for(node: &Node, release: &str, (setting, value, minimum): Feature) -> Fact<Option<Finding>> {
    if !is_older(release, minimum) || node.settings.get(setting)?.as_deref() != Some(value) {
        return Ok(None);
    }
    let message = msg!("kernel {release} is older than the {minimum} that {value} needs", release, minimum, value);
    let remedy = msg!("# Install and boot a newer kernel. Or do without {value}.", value);
    enforced_by_assert(node.settings, Finding::fail(Cause::KernelTooOldForFeature, message, remedy).about(value))
        .map(Some)
}

fn as_kubeadm_judges(node: &Node, release: &str) -> Fact<Option<Finding>> {
    let Some((minor, patch)) = node.settings.kubernetes_version() else { return Ok(None) };
    let is_long_term = matches!(version::numbers(release)[..], [5, 4 | 10 | 15, ..] | [6..=u64::MAX, ..]);
    let is_refused = match (minor, patch) {
        (32, Some(..=9)) => is_older(release, "4.19"),
        (33, Some(..=1)) => !is_long_term,
        _ => false,
    };
    if is_refused && uses_kubeadm(node.settings)? {
        let remedy = msg!(
            "# Use a later patch release of Kubernetes 1.{minor}, or a newer kernel.\n\
             # Or add SystemVerification to kubeadm's ignored errors ({variable}).",
            minor,
            variable = node.fleet.plan.variable_for(setting::IGNORED_PREFLIGHTS)
        );
        let message =
            msg!("kubeadm 1.{minor}.{patch} refuses kernel {release}", minor, patch = patch.unwrap_or(0), release);
        let failure = Finding::fail(Cause::KernelRefusedByKubeadm, message, remedy);
        return enforced_by_kubeadm(node.settings, SYSTEM_VERIFICATION, failure).map(Some);
    }
    Ok((minor >= 32 && is_older(release, "4.19")).then(|| {
        let message = msg!("Kubernetes 1.{minor} no longer supports kernel {release}", minor, release);
        Finding::risk(Cause::KernelNoLongerSupported, message, msg!("# Install and boot a newer kernel."))
    }))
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
        let cilium = |version| json!({"network_plugin": "cilium", "cilium_version": version});
        for (release, settings, status) in [
            ("2.6.32-754.el6.x86_64", json!({}), Fail),
            ("3.10.0-1160.el7.x86_64", json!({}), Pass),
            ("3.10.0-1160.el7.x86_64", json!({"network_plugin": "cilium"}), Fail),
            ("3.10.0-1160.el7.x86_64", json!({"calico_version": "3.29.1"}), Warn),
            ("3.10.0-1160.el7.x86_64", json!({"calico_version": "v3.28.1"}), Pass),
            ("4.15.0-213-generic", json!({"network_plugin": "cilium"}), Warn),
            ("4.15.0-213-generic", cilium("v1.12.1"), Pass),
            ("4.15.0-213-generic", cilium("v1.13.0"), Fail),
            ("4.18.0-305.el8.x86_64", cilium("1.15.4"), Warn),
            ("5.4.0-216-generic", cilium("1.17.3"), Pass),
            ("5.4.0-216-generic", cilium("1.18.0"), Warn),
            (el8, cilium("1.19.3"), Pass),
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
