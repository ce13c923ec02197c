//! Where installs leave traces, and how much each matters.

use crate::facts::{Call, Probe, ProbeContext, Readings, filesystem};
use crate::model::Fact;
use crate::plan::{NodePlan, Plan, role, setting};

pub static PROBE: Probe = Probe {
    uses: &[&filesystem::PROBE],
    ..Probe::new("leftovers", include_str!("../../../checks/probes/leftovers.sh"), calls)
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Breaks,
    Risk,
}
use Harm::{Breaks, Risk};

/// The first rule that matches a path names it.
const RULES: [(&str, Harm, &[&str]); 9] = [
    ("static pod manifests", Breaks, &["/etc/kubernetes/manifests/*"]),
    (
        "kubeconfig files",
        Breaks,
        &[
            "/etc/kubernetes/*kubelet.conf",
            "/etc/kubernetes/*admin.conf",
            "/etc/kubernetes/controller-manager.conf",
            "/etc/kubernetes/scheduler.conf",
        ],
    ),
    (
        "certificates",
        Breaks,
        &[
            "/etc/kubernetes/pki/apiserver.*",
            "/etc/kubernetes/pki/etcd/server.*",
            "/etc/kubernetes/pki/etcd/peer.*",
            "/etc/kubernetes/ssl/apiserver*",
            "/etc/ssl/etcd/ssl/member-*",
        ],
    ),
    // A site may put its own authority there on purpose.
    (AUTHORITY, Risk, &["/etc/kubernetes/pki/ca.*", "/etc/kubernetes/ssl/ca.*"]),
    ("CNI configuration", Breaks, &["/etc/cni/net.d/*.conf", "/etc/cni/net.d/*.conflist", "/etc/cni/net.d/*.json"]),
    ("CNI address leases", Breaks, &["/var/lib/cni/networks/*"]),
    ("CNI state", Risk, &["/var/lib/calico/*", "/var/lib/weave/*", "/var/lib/cni/flannel/*", "/run/flannel/*"]),
    ("a k3s or RKE2 database", Risk, &["/var/lib/rancher/k3s/server/db", "/var/lib/rancher/rke2/server/db"]),
    ("a k3s or RKE2 node password", Risk, &["/etc/rancher/node/password"]),
];
const AUTHORITY: &str = "a certificate authority";

/// Below the kubelet's folder.
const KUBELET_RULES: [(&str, Harm, &[&str]); 2] = [
    ("the kubelet's certificates", Breaks, &["pki/*"]),
    ("the kubelet's state", Risk, &["config.yaml", "kubeadm-flags.env", "*_manager_state"]),
];

/// A bridge or tunnel that keeps its old subnet stops the new plugin. The others are made afresh.
const INTERFACES: [(&str, Harm); 7] = [
    ("cni0", Breaks),
    ("flannel.1", Breaks),
    ("vxlan.calico", Risk),
    ("cilium_host", Risk),
    ("weave", Risk),
    ("kube-ipvs0", Risk),
    ("nodelocaldns", Risk),
];

/// CNI files that podman, nerdctl, CRI-O and containerd's archive bring along.
const NOT_OF_A_CLUSTER: [&str; 5] = ["podman", "nerdctl", "crio", "loopback", "containerd-net"];

#[derive(Clone, Debug)]
pub struct Trace {
    pub what: &'static str,
    pub harm: Harm,
    /// A path, or the name of an interface.
    pub name: String,
}

struct Rule {
    what: &'static str,
    harm: Harm,
    pattern: String,
}

/// Rules that are asked together under one deadline, with the key of their reading.
fn rule_sets(plan: &Plan, node: &NodePlan) -> Fact<[(String, Vec<Rule>); 2]> {
    let expand = |rules: &[(&'static str, Harm, &[&str])], prefix: &str| -> Vec<Rule> {
        let each = rules.iter().flat_map(|&(what, harm, patterns)| patterns.iter().map(move |own| (what, harm, own)));
        each.map(|(what, harm, pattern)| Rule { what, harm, pattern: format!("{prefix}{pattern}") }).collect()
    };
    let root: String = node.settings.required(setting::KUBELET_ROOT)?;
    let below_root = format!("{}/", root.trim_end_matches('/'));
    let (mut general, mut kubelet) = (expand(&RULES, ""), expand(&KUBELET_RULES, &below_root));
    for pattern in &plan.profile.requirements.leftovers {
        let rules = if pattern.starts_with(&below_root) { &mut kubelet } else { &mut general };
        match rules.iter_mut().find(|rule| rule.pattern == *pattern) {
            Some(rule) => rule.harm = Breaks,
            None => rules.push(Rule { what: "files", harm: Breaks, pattern: pattern.clone() }),
        }
    }
    // `kubeadm join` refuses a worker that has one.
    let joins = |rule: &&mut Rule| rule.what == AUTHORITY && !node.has(role::CONTROL_PLANE);
    general.iter_mut().filter(joins).for_each(|rule| rule.harm = Breaks);
    Ok([("/".to_owned(), general), (root, kubelet)])
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let sets = rule_sets(context.plan, context.node).into_iter().flatten();
    let call = |(key, rules): (String, Vec<Rule>)| {
        Call::new("leftovers").arg(key).args(rules.iter().map(|rule| &rule.pattern))
    };
    let etcd = context.node.settings.required(setting::ETCD_ROOT).ok().filter(|_| context.node.has(role::ETCD));
    sets.map(call)
        .chain(etcd.map(|root| filesystem::entries_call(&root)))
        .chain([Call::new("listing").args(INTERFACES.iter().map(|(name, _)| format!("/sys/class/net/{name}")))])
        .collect()
}

/// Each file that was found, and each reason why a place could not be searched.
pub fn files(plan: &Plan, node: &NodePlan, readings: &Readings) -> Fact<Vec<Fact<Trace>>> {
    let mut traces: Vec<Fact<Trace>> = Vec::new();
    for (key, rules) in rule_sets(plan, node)? {
        let text = filesystem::guarded(readings, &format!("leftovers:{key}"), &key);
        traces.extend(text.clone().err().map(Err));
        for (pattern, path) in text.unwrap_or_default().lines().filter_map(|line| line.split_once('\t')) {
            let Some(&Rule { what, harm, .. }) = rules.iter().find(|rule| rule.pattern == pattern) else { continue };
            if path.is_empty() {
                traces.push(Err(readings.denied(format!("cannot look for {pattern}"))));
            } else if let Some(known) = traces.iter_mut().flatten().find(|known| known.name == path) {
                known.harm = if harm == Breaks { Breaks } else { known.harm };
            } else if !(what.starts_with("CNI") && NOT_OF_A_CLUSTER.iter().any(|word| path.contains(word))) {
                traces.push(Ok(Trace { what, harm, name: path.to_owned() }));
            }
        }
    }
    Ok(traces)
}

pub fn interfaces(readings: &Readings) -> Fact<Vec<Trace>> {
    let present = |&(name, harm): &(&str, Harm)| {
        let trace = Trace { what: "CNI interfaces", harm, name: name.to_owned() };
        readings.exists(&format!("/sys/class/net/{name}")).map(|exists| exists.then_some(trace)).transpose()
    };
    INTERFACES.iter().filter_map(present).collect()
}

#[cfg(test)]
pub fn none() -> Readings {
    let readings = Readings::as_root()
        .with("processes", 0, "1 0 S systemd\n")
        .with("leftovers:/", 0, "")
        .with("leftovers:/var/lib/kubelet", 0, "")
        .with("entries:/var/lib/etcd", 0, "");
    INTERFACES
        .iter()
        .fold(readings, |readings, (name, _)| readings.with_listing(&format!("/sys/class/net/{name}"), &[]))
}
