use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::Trouble;
use crate::model::{Fact, Id, Missing};
use crate::util::version;
use crate::verdict::Verdict;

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
    judge: Judge::Cluster(&|fleet: &crate::checks::Fleet| {
        super::unless_no_cluster(fleet, |server| judge(fleet, server))
    }),
    ..Check::BASE
};

fn judge(fleet: &Fleet, server: &str) -> Fact<Verdict> {
    let version: String = match super::fetched(fleet, super::VERSION)? {
        Ok(version) => version,
        Err(trouble) => return Ok(unusable(server, &trouble)),
    };
    if version::numbers(&version).len() < 2 {
        return Err(Missing::garbled("the API server's version", &version));
    }
    let profile = &fleet.plan.profile;
    let bounds = &profile.requirements.cluster;
    Ok(match version::outside(&version, bounds.min_version.as_deref(), bounds.max_version.as_deref()) {
        Some(range) => Verdict::fail(
            format!("the cluster runs Kubernetes {version}, and {} supports {range}", profile.name),
            format!("# Use a cluster with Kubernetes {range}, or a release of the installer that supports {version}."),
        ),
        None => Verdict::pass(format!("Kubernetes {version} answers at {server}")),
    })
}

fn unusable(server: &str, trouble: &Trouble) -> Verdict {
    const FRESH_COPY: &str = "# Copy /etc/kubernetes/admin.conf anew from a control-plane node.";
    let remedy = match trouble {
        Trouble::Unreachable(_) | Trouble::Unfit(_) => "\
# Check the kubeconfig's server address, and the firewall and balancer on the way to it.
# On a control-plane node, see whether the API server and etcd run: crictl ps -a"
            .to_owned(),
        Trouble::Untrusted(_) => {
            format!("{FRESH_COPY}\n# If the certificate lacks this address, set tls-server-name: kubernetes in it.")
        }
        Trouble::Unauthorised(_) => format!("{FRESH_COPY}\n# If that has expired too: kubeadm certs renew admin.conf"),
        Trouble::Forbidden(why) => {
            let message = format!("the kubeconfig's user is not authorised to read the cluster at {server}: {why}");
            return Verdict::fail(message, format!("{FRESH_COPY}\n# Or bind this user to the role cluster-admin."));
        }
    };
    Verdict::fail(format!("the API server at {server} {trouble}"), remedy)
}
