use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fact, Fix, Id};
use crate::plan::{role, setting};
use crate::verdict::Verdict;

pub const HELPER: &str = "mount.nfs";

pub const CHECK: Check = Check {
    id: Id::NfsClient,
    title: "The NFS client is installed",
    doc: "\
## What it checks
Fails when `mount.nfs` is not installed on a node that runs pods. Skipped unless an export is set, with `gapcheck_nfs`
or the installer's own variables.

## Why it matters
The kubelet mounts NFS volumes with the node's own `mount`. Where the helper is missing, a pod with such a volume stays
in ContainerCreating with \"bad option; ... you might need a /sbin/mount.<type> helper program\", while the same pod
starts on the other nodes.

## How to fix
Install `nfs-utils` (`nfs-common` on Debian and Ubuntu).",
    roles: role::KUBELETS,
    needs: &[Need::Fact(&super::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Verdict> {
    if node.settings.value(setting::NFS)?.is_none() {
        return Ok(Verdict::not_applicable(super::NOT_CONFIGURED));
    }
    if let Some(path) = node.readings.tool(HELPER)? {
        return Ok(Verdict::pass(format!("{path} is installed")));
    }
    let message = |package| format!("{HELPER} is missing ({package}), so pods on this node cannot mount NFS volumes");
    let (family, package) = match Distribution::read(node.readings).map(|system| system.family()) {
        Ok(family @ Family::Rpm) => (family, "nfs-utils"),
        Ok(family @ Family::Deb) => (family, "nfs-common"),
        _ => {
            let remedy = "# Install the NFS client: nfs-utils, nfs-common or nfs-client, by distribution.";
            return Ok(Verdict::fail(message("nfs-utils"), remedy));
        }
    };
    let remedy = family.command("install", package);
    Ok(Verdict::fail(message(package), remedy).fixes([Fix::InstallPackage { name: package.into() }]))
}
