use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::{self, ApiError};
use crate::model::{Fact, Finding, Id, Missing, causes, msg};
use crate::util::version;

causes!(
    ClusterUnreachable,
    ClusterReplyInvalid,
    ClusterCertificateUntrusted,
    ClusterCredentialsRefused,
    ClusterAccessForbidden,
    ClusterVersionUnsupported,
);

pub const CHECK: Check = Check {
    id: Id::ClusterApi,
    title: "The existing cluster answers, in a version that the installer supports",
    doc: "\
## What it checks
With `--kubeconfig`, the control machine asks the API server of the current context for its version and for one node.
It fails when the server cannot be reached or trusted, when it refuses the credentials, or when its version is outside
the profile's `requirements.cluster`. The other `cluster` checks need this answer. All of them only read.

kubectl is not needed. Tokens, client certificates, passwords, `insecure-skip-tls-verify` and `tls-server-name` work as
they do there. Login plugins (`exec`, `auth-provider`), `as` and `proxy-url` are refused as bad input, and `HTTPS_PROXY`
is not used.

## Why it matters
An installer that goes onto an existing cluster needs an administrator's access, and creates objects in API versions
that only some Kubernetes releases serve.

## How to fix
Use a current copy of `/etc/kubernetes/admin.conf` from a control-plane node. If the version is out of range, take a
release of the installer that supports it.",
    needs: &[Need::Control(Part::Cluster)],
    causes: &[Cause::CODES],
    judge: Judge::Cluster(&|fleet: &Fleet| super::unless_no_cluster(fleet, |server| judge(fleet, server))),
    ..Check::BASE
};

fn judge(fleet: &Fleet, server: &str) -> Fact<Finding> {
    let version = match cluster::first_answer(&fleet.snapshot.control)? {
        Ok(version) => version,
        Err(error) => return Ok(unusable(server, &error)),
    };
    if version::numbers(&version).len() < 2 {
        return Err(Missing::garbled(msg!("the API server's version"), &version));
    }
    let (installer, bounds) = (&fleet.plan.profile.name, &fleet.plan.profile.requirements.cluster);
    Ok(match super::outside(&version, bounds.min_version.as_deref(), bounds.max_version.as_deref()) {
        Some(range) => Finding::fail(
            Cause::ClusterVersionUnsupported,
            msg!("the cluster runs Kubernetes {version}, and {installer} supports {range}", version, installer, range),
            msg!(
                "# Use a cluster with Kubernetes {range}, or a release of the installer that supports {version}.",
                range,
                version
            ),
        ),
        None => Finding::pass(msg!("Kubernetes {version} answers at {server}", version, server)),
    })
}

fn unusable(server: &str, error: &ApiError) -> Finding {
    let copy = msg!("# Copy /etc/kubernetes/admin.conf anew from a control-plane node.");
    let look = msg!(
        "# Check the kubeconfig's server address, and the firewall and balancer on the way to it.\n\
         # On a control-plane node, see whether the API server and etcd run: crictl ps -a"
    );
    let (cause, remedy) = match error {
        ApiError::Unreachable(_) => (Cause::ClusterUnreachable, look),
        ApiError::BadReply(_) => (Cause::ClusterReplyInvalid, look),
        ApiError::Untrusted(_) => (
            Cause::ClusterCertificateUntrusted,
            msg!(
                "{copy}\n# If the certificate lacks this address, set tls-server-name: kubernetes in the kubeconfig.",
                copy
            ),
        ),
        ApiError::Unauthorised(_) => (
            Cause::ClusterCredentialsRefused,
            msg!("{copy}\n# If that has expired too: kubeadm certs renew admin.conf", copy),
        ),
        ApiError::Forbidden(why) => {
            return Finding::fail(
                Cause::ClusterAccessForbidden,
                msg!("the kubeconfig's user is not authorised to read the cluster at {server}: {why}", server, why),
                msg!("{copy}\n# Or bind this user to the role cluster-admin.", copy),
            );
        }
    };
    Finding::fail(cause, error.describe(msg!("the API server at {server}", server)), remedy)
}
