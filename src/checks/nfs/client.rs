use crate::checks::{Check, Judge, Need, Node};
use crate::facts::nfs::{self, MOUNT_HELPER};
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fact, Finding, Fix, Id, causes, msg};
use crate::plan::{role, setting};

causes!(NfsClientMissing);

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
    needs: &[Need::Fact(&nfs::CLIENT_PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    if node.settings.value(setting::NFS)?.is_none() {
        return Ok(super::not_configured(node));
    }
    if let Some(path) = nfs::mount_helper(node.readings)? {
        return Ok(Finding::pass(msg!("{path} is installed", path)));
    }
    let family = Distribution::read(node.readings).map_or(Family::Other, |system| system.family());
    let package = if family == Family::Deb { "nfs-common" } else { "nfs-utils" };
    let message = msg!(
        "{helper} is missing ({package}), so pods on this node cannot mount NFS volumes",
        helper = MOUNT_HELPER,
        package
    );
    if family == Family::Other {
        let remedy = msg!("# Install the NFS client: nfs-utils, nfs-common or nfs-client, by distribution.");
        return Ok(Finding::fail(Cause::NfsClientMissing, message, remedy));
    }
    Ok(Finding::fail(Cause::NfsClientMissing, message, family.command("install", package))
        .fixes([Fix::InstallPackage { name: package.into() }]))
}
