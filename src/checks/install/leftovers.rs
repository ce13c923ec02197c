use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::membership::{self, Membership, Stall};
use super::{kubelet, remedy};
use crate::checks::preflight::enforced_by_kubeadm;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::filesystem;
use crate::facts::leftovers::{self, Harm, Kind, Trace};
use crate::facts::system::{mounts, processes};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg};
use crate::plan::{role, setting};
use crate::util::shell::quote;

causes!(
    LeftoversBreakInstall,
    LeftoversMayBeReused,
    LostFoundInEtcdFolder,
    InstallUnfinished,
    JoinUnfinished,
    MemberWithoutApiServer,
    MembershipUnconfirmed,
    ForeignCluster,
    NewNodeInUse,
    LeftoverMount,
    ApiServerWithoutKubelet,
);

pub const CHECK: Check = Check {
    id: Id::InstallLeftovers,
    title: "No earlier attempt has left anything",
    doc: "\
## What it checks
Fails on etcd data, static pod manifests, kubeconfig files, certificates, CNI configuration, address leases and bridges,
and on whatever the profile lists under `leftovers`. Warns of the kubelet's state, of a lone certificate authority on a
control plane, and of the units and data of etcd, k3s, RKE2, k0s and MicroK8s. `lost+found` in etcd's folder fails where
kubeadm runs etcd, and otherwise warns. Empty folders, `.kubelet-keep` and the CNI files of podman, nerdctl
and CRI-O do not count.

It also fails on what the new kubelet would inherit: a drop-in that replaces the installer's command or starts a program
that is gone, a flag that this Kubernetes no longer has, in a drop-in or in `/etc/default/kubelet` or
`/etc/sysconfig/kubelet`, and the saved state of another CPU policy.

A live member's files are no fault. That is a node that runs an API server, an etcd-only node that runs etcd, or a
worker that runs a kubelet while a control plane runs an API server. A kubelet is a half-finished install, and fails,
when no control plane runs an API server or when kubeadm never gave it a `kubelet.conf`. A control plane whose own API
server is down while another's runs gets a warning. Where `--limit` or a failed login hides control planes, a running
kube-proxy or network plugin shows that the node did join. An API server that has outlived its kubelet gets a warning.

Under an installer's own profile, a running cluster of another kind fails, such as minikube beside k3s; so does any
running cluster on a node that `--adding` names, and a mount below a folder that the installer empties.

## Why it matters
kubeadm stops at \"/var/lib/etcd is not empty\". Other installers reuse what they find: old certificates end in
\"certificate signed by unknown authority\", and old etcd data in a member that waits for peers that are gone.

## How to fix
Run the installer's reset step, or archive and remove the files with the command given, which deletes nothing until
its archive in `/root` is written and verified. If the node is a stopped member of a cluster that you need, start it
instead.",
    needs: &[Need::Fact(&leftovers::PROBE), Need::Fact(&leftovers::kubelet::PROBE)],
    causes: &[Cause::CODES, kubelet::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let running: IndexSet<&str> = processes::cluster_daemons(node.readings)?.iter().map(|daemon| daemon.name).collect();
    let running = Vec::from_iter(running);
    let live = msg!("a live member of a cluster (running: {daemons})", daemons = running.join(", "));
    if let Some(daemon) = processes::foreign_daemon(node.settings, node.readings)? {
        return Ok(foreign(daemon).into());
    }
    let membership = membership::of(node, &running)?;
    if membership == Membership::Live && node.is_new() {
        let message = msg!("--adding names this node, which is already {live}", live);
        let remedy = msg!("# Leave it out of --adding if it has joined. Else run the installer's reset step on it.");
        return Ok(Finding::fail(Cause::NewNodeInUse, message, remedy).into());
    }
    if membership::is_orphaned_api_server(node, &running) {
        // Its cluster may be in use, so nothing is offered for removal.
        let message = msg!("this node runs an API server but no kubelet, as after a reset that left containers behind");
        let remedy =
            msg!("# If you need this cluster, start the kubelet. Else run the installer's reset step, and reboot.");
        return Ok(Finding::risk(Cause::ApiServerWithoutKubelet, message, remedy).into());
    }
    if membership == Membership::Live {
        return Ok(Finding::pass(live).into());
    }
    let (traces, mut found) = search(node, membership == Membership::OnlyEtcd);
    found.add(summary(&traces).map(|(harm, left)| {
        let finding = match (membership, harm) {
            (Membership::Stalled(stall), _) => stalled(stall, left, remedy::stop_and_clear(&traces)),
            (_, Harm::Breaks) => Finding::fail(Cause::LeftoversBreakInstall, left, remedy::clear(&traces)),
            (_, Harm::Risk) => Finding::risk(Cause::LeftoversMayBeReused, left, remedy::clear(&traces)),
        };
        let each = traces.iter().map(|trace| msg!("{kind}: {name}", kind = name_of(trace.kind), name = trace.name));
        finding.fails_only_if(harm == Harm::Breaks).evidence(each)
    }));
    found.add(mounts_in_the_way(node));
    if node.plan.runs_kubelet() {
        found.add(node.readings.since(1, || kubelet::judge(node)));
    }
    // A kubelet without any files is that of a fresh package, which systemd restarts until kubeadm has run.
    Ok(found.or_pass(if membership == Membership::OnlyEtcd {
        live
    } else {
        msg!("nothing of an earlier install is here")
    }))
}

fn foreign(daemon: &str) -> Finding {
    let message = msg!("another kind of cluster runs here ({daemon}), with the same ports and folders", daemon);
    let remedy = match daemon {
        "k3s" => msg!("# Unless you need that cluster:\nk3s-uninstall.sh || k3s-agent-uninstall.sh"),
        "rke2" => msg!("# Unless you need that cluster:\nrke2-uninstall.sh"),
        "k0s" => msg!("# Unless you need that cluster:\nk0s stop && k0s reset"),
        _ => msg!("# Unless you need that cluster, remove it with its own tool: kubeadm reset, or minikube delete."),
    };
    Finding::fail(Cause::ForeignCluster, message, remedy).about(daemon)
}

fn mounts_in_the_way(node: &Node) -> Fact<Findings> {
    let mut found = Findings::default();
    for folder in node.settings.get(setting::EMPTIED_FOLDERS)?.unwrap_or_default() {
        for point in mounts::all(node.readings)?.into_iter().map(|mount| mount.point) {
            if Path::new(&point).starts_with(&folder) {
                let message = msg!("{point} is mounted, so the installer cannot remove {folder}", point, folder);
                // -R takes the mounts below it first, in whatever order these remedies are pasted.
                let remedy = msg!(
                    "! mountpoint -q {point} || umount -R {point}\n# If /etc/fstab lists it, remove that line.",
                    point = quote(&point)
                );
                found.add(Finding::fail(Cause::LeftoverMount, message, remedy).about(point));
            }
        }
    }
    Ok(found)
}

fn stalled(stall: Stall, left: Message, remedy: Message) -> Finding {
    let no_api_server = msg!("this member runs a kubelet but no API server, as after a failed install: {left}", left);
    match stall {
        Stall::NoApiServer => Finding::fail(Cause::InstallUnfinished, no_api_server, remedy)
            .evidence([msg!("no control plane was seen to run an API server")]),
        Stall::OwnApiServerDown => Finding::risk(Cause::MemberWithoutApiServer, no_api_server, remedy),
        Stall::NeverJoined => {
            let message = msg!("this node runs a kubelet that never joined, as after a failed install: {left}", left);
            Finding::fail(Cause::JoinUnfinished, message, remedy)
        }
        Stall::Unconfirmed => Finding::unverified(
            Cause::MembershipUnconfirmed,
            msg!("this node runs a kubelet, but only the control planes can show whether its cluster is live"),
        )
        .remedy(msg!("# Check the control planes in the same run.")),
    }
}

/// The traces, and what else the search came upon: places that could not be read, and `lost+found`.
fn search(node: &Node, runs_only_etcd: bool) -> (Vec<Trace>, Findings) {
    let (mut traces, mut found) = (Vec::new(), Findings::default());
    let files =
        leftovers::files(node.fleet.plan, node.plan, node.readings).unwrap_or_else(|missing| vec![Err(missing)]);
    for trace in files.into_iter().chain(leftovers::interfaces(node.readings)) {
        match trace {
            Ok(trace) => traces.push(trace),
            Err(missing) => found.add(Finding::from(missing)),
        }
    }
    // The etcd that an installer starts first is kept. One with a manifest is kubeadm's, and outlived its kubelet.
    let is_kept = runs_only_etcd && !traces.iter().any(|trace| trace.name.ends_with("/manifests/etcd.yaml"));
    let mut all = Vec::new();
    if node.plan.has(role::ETCD) && !is_kept {
        found.add(search_etcd(node, &mut all));
    }
    all.extend(traces);
    (all, found)
}

fn search_etcd(node: &Node, traces: &mut Vec<Trace>) -> Fact<Option<Finding>> {
    let root = node.settings.required(setting::ETCD_ROOT)?;
    let names = filesystem::entries(node.readings, &root)?;
    if names == ["lost+found"] {
        let message = msg!("{root} holds lost+found, and kubeadm wants it empty", root);
        let remedy = format!("rmdir {}/lost+found", quote(&root));
        let preflight = format!("DirAvailable-{}", root.replace('/', "-"));
        let failure = Finding::fail(Cause::LostFoundInEtcdFolder, message, remedy).about(root);
        let is_kubeadms = node.settings.is_on(setting::KUBEADM_RUNS_ETCD)? && node.plan.has(role::CONTROL_PLANE);
        return Ok(Some(if is_kubeadms {
            enforced_by_kubeadm(node.settings, &preflight, failure)?
        } else {
            failure.fails_only_if(false)
        }));
    }
    let paths = names.iter().map(|name| format!("{}/{name}", root.trim_end_matches('/')));
    traces.extend(paths.map(|name| Trace { kind: Kind::EtcdData, harm: Harm::Breaks, name }));
    Ok(None)
}

/// The gravest harm, and the kinds and folders of the traces that do it. All are of one attempt, so they are one fault.
fn summary(traces: &[Trace]) -> Option<(Harm, Message)> {
    let gravest = traces.iter().find(|trace| trace.harm == Harm::Breaks).or(traces.first())?.harm;
    let mut folders: IndexMap<Kind, IndexSet<&str>> = IndexMap::new();
    for Trace { kind, name, .. } in traces.iter().filter(|trace| trace.harm == gravest) {
        folders.entry(*kind).or_default().insert(name.rsplit_once('/').map_or(name, |(folder, _)| folder));
    }
    let kinds = folders.into_iter().map(|(kind, folders)| {
        msg!("{kind} ({folders})", kind = name_of(kind), folders = Message::join(folders, ", "))
    });
    Some((gravest, msg!("an earlier install left {kinds}", kinds = Message::join(kinds, ", "))))
}

fn name_of(kind: Kind) -> Message {
    match kind {
        Kind::EtcdData => msg!("etcd data"),
        Kind::Manifests => msg!("static pod manifests"),
        Kind::Kubeconfigs => msg!("kubeconfig files"),
        Kind::Certificates => msg!("certificates"),
        Kind::Authority => msg!("a certificate authority"),
        Kind::KubeletCertificates => msg!("the kubelet's certificates"),
        Kind::KubeletState => msg!("the kubelet's state"),
        Kind::CniConfiguration => msg!("CNI configuration"),
        Kind::CniLeases => msg!("CNI address leases"),
        Kind::CniState => msg!("CNI state"),
        Kind::CniInterfaces => msg!("CNI interfaces"),
        Kind::RancherDatabase => msg!("a k3s or RKE2 database"),
        Kind::RancherPassword => msg!("a k3s or RKE2 node password"),
        Kind::Units => msg!("units that start at boot"),
        Kind::OtherDistribution => msg!("another distribution's data"),
        Kind::Other => msg!("files"),
    }
}
