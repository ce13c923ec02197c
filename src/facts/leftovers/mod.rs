//! The files and interfaces that an earlier install left on a node, and how much each matters.

pub mod kubelet;

use crate::facts::system::processes::KUBELET_CONF;
use crate::facts::{Call, Probe, ProbeContext, Readings, filesystem};
use crate::model::{Fact, msg};
use crate::plan::{NodePlan, Plan, role, setting};
use crate::util::location::file_name;

pub static PROBE: Probe =
    Probe { uses: &[&filesystem::PROBE], ..Probe::new("leftovers", include_str!("probe.sh"), calls) };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Breaks,
    Risk,
}
use Harm::{Breaks, Risk};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    EtcdData,
    Manifests,
    Kubeconfigs,
    Certificates,
    Authority,
    KubeletCertificates,
    KubeletState,
    CniConfiguration,
    CniLeases,
    CniState,
    CniInterfaces,
    RancherDatabase,
    RancherPassword,
    Units,
    OtherDistribution,
    /// What the profile lists.
    Other,
}

/// The first rule that matches a path names it.
const RULES: [(Kind, Harm, &[&str]); 11] = [
    (Kind::Manifests, Breaks, &["/etc/kubernetes/manifests/*"]),
    (
        Kind::Kubeconfigs,
        Breaks,
        &[
            "/etc/kubernetes/*kubelet.conf",
            "/etc/kubernetes/*admin.conf",
            "/etc/kubernetes/controller-manager.conf",
            "/etc/kubernetes/scheduler.conf",
        ],
    ),
    (
        Kind::Certificates,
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
    (Kind::Authority, Risk, &["/etc/kubernetes/pki/ca.*", "/etc/kubernetes/ssl/ca.*"]),
    (Kind::CniConfiguration, Breaks, &["/etc/cni/net.d/*.conf", "/etc/cni/net.d/*.conflist", "/etc/cni/net.d/*.json"]),
    (Kind::CniLeases, Breaks, &["/var/lib/cni/networks/*"]),
    (Kind::CniState, Risk, &["/var/lib/calico/*", "/var/lib/weave/*", "/var/lib/cni/flannel/*", "/run/flannel/*"]),
    (Kind::RancherDatabase, Risk, &["/var/lib/rancher/k3s/server/db", "/var/lib/rancher/rke2/server/db"]),
    (Kind::RancherPassword, Risk, &["/etc/rancher/node/password"]),
    (
        Kind::Units,
        Risk,
        &[
            "/etc/systemd/system/multi-user.target.wants/etcd.service",
            "/etc/systemd/system/multi-user.target.wants/kube-*.service",
            "/etc/systemd/system/multi-user.target.wants/k3s*.service",
            "/etc/systemd/system/multi-user.target.wants/rke2-*.service",
            "/etc/systemd/system/multi-user.target.wants/k0s*.service",
            "/etc/systemd/system/multi-user.target.wants/snap.microk8s.*",
        ],
    ),
    (
        Kind::OtherDistribution,
        Risk,
        &["/var/lib/rancher/*/agent/kubelet.kubeconfig", "/var/lib/k0s/pki", "/var/lib/k0s/kubelet.conf"],
    ),
];

const OF_KUBEADM: [Kind; 4] = [Kind::Manifests, Kind::Kubeconfigs, Kind::Certificates, Kind::KubeletCertificates];

/// Below the kubelet's folder.
const KUBELET_RULES: [(Kind, Harm, &[&str]); 2] = [
    (Kind::KubeletCertificates, Breaks, &["pki/*"]),
    (Kind::KubeletState, Risk, &["config.yaml", "kubeadm-flags.env", "*_manager_state"]),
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
    pub kind: Kind,
    pub harm: Harm,
    /// A path, or the name of an interface.
    pub name: String,
}

struct Rule {
    kind: Kind,
    harm: Harm,
    pattern: String,
}

/// Rules that are asked together under one deadline, with the key of their reading.
fn rule_sets(plan: &Plan, node: &NodePlan) -> Fact<[(String, Vec<Rule>); 2]> {
    let expand = |rules: &[(Kind, Harm, &[&str])], prefix: &str| -> Vec<Rule> {
        let each = rules.iter().flat_map(|&(kind, harm, patterns)| patterns.iter().map(move |own| (kind, harm, own)));
        each.map(|(kind, harm, pattern)| Rule { kind, harm, pattern: format!("{prefix}{pattern}") }).collect()
    };
    let root: String = node.settings.required(setting::KUBELET_ROOT)?;
    let below_root = format!("{}/", root.trim_end_matches('/'));
    let (mut general, mut kubelet) = (expand(&RULES, ""), expand(&KUBELET_RULES, &below_root));
    let is_plain = node.settings.has_plain_kubelet()?;
    // The other distributions keep these elsewhere, and never look at kubeadm's.
    let is_unused = |rule: &&mut Rule| !is_plain && OF_KUBEADM.contains(&rule.kind);
    general.iter_mut().chain(&mut kubelet).filter(is_unused).for_each(|rule| rule.harm = Risk);
    for pattern in &plan.profile.requirements.leftovers {
        let rules = if pattern.starts_with(&below_root) { &mut kubelet } else { &mut general };
        match rules.iter_mut().find(|rule| rule.pattern == *pattern) {
            Some(rule) => rule.harm = Breaks,
            None => rules.push(Rule { kind: Kind::Other, harm: Breaks, pattern: pattern.clone() }),
        }
    }
    // `kubeadm join` refuses a worker that has one.
    let joins = |rule: &&mut Rule| is_plain && rule.kind == Kind::Authority && !node.has(role::CONTROL_PLANE);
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
            let Some(&Rule { kind, harm, .. }) = rules.iter().find(|rule| rule.pattern == pattern) else { continue };
            if path.is_empty() {
                traces.push(Err(readings.denied(msg!("cannot look for {pattern}", pattern))));
            } else if let Some(known) = traces.iter_mut().flatten().find(|known| known.name == path) {
                known.harm = if harm == Breaks { Breaks } else { known.harm };
            } else if !(matches!(kind, Kind::CniConfiguration | Kind::CniLeases | Kind::CniState)
                && NOT_OF_A_CLUSTER.iter().any(|word| path.contains(word)))
            {
                traces.push(Ok(Trace { kind, harm, name: path.to_owned() }));
            }
        }
    }
    Ok(traces)
}

pub fn interfaces(readings: &Readings) -> Vec<Fact<Trace>> {
    let present = |&(name, harm): &(&str, Harm)| {
        let trace = Trace { kind: Kind::CniInterfaces, harm, name: name.to_owned() };
        readings.exists(&format!("/sys/class/net/{name}")).map(|exists| exists.then_some(trace)).transpose()
    };
    INTERFACES.iter().filter_map(present).collect()
}

/// Whether kubeadm set a kubelet up that never got its kubeconfig. Other installers keep theirs elsewhere, so the
/// lack of that file alone proves nothing.
pub fn has_unfinished_join(plan: &Plan, node: &NodePlan, readings: &Readings) -> Fact<bool> {
    if readings.exists(KUBELET_CONF)? {
        return Ok(false);
    }
    let traces: Vec<Trace> = files(plan, node, readings)?.into_iter().collect::<Fact<_>>()?;
    Ok(traces.iter().any(|trace| matches!(file_name(&trace.name), "bootstrap-kubelet.conf" | "kubeadm-flags.env")))
}

/// A node on which nothing was ever installed.
#[cfg(test)]
pub fn none() -> Readings {
    let readings = Readings::as_root()
        .with("processes", 0, "1 0 S systemd\n")
        .with_listing(KUBELET_CONF, &[])
        .with("leftovers:/", 0, "")
        .with("leftovers:/var/lib/kubelet", 0, "")
        .with("entries:/var/lib/etcd", 0, "");
    INTERFACES
        .iter()
        .fold(readings, |readings, (name, _)| readings.with_listing(&format!("/sys/class/net/{name}"), &[]))
}
