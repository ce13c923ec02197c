use crate::checks::{Check, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::ApiService;
use crate::model::{Fact, Id, Missing};
use crate::util::humanize::counted;
use crate::util::shell::quote;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::ClusterApiservices,
    title: "Every APIService of the existing cluster is available",
    doc: "\
## What it checks
With `--kubeconfig`, fails when an APIService is not Available, and names the service behind it.

## Why it matters
One dead APIService, most often `v1beta1.metrics.k8s.io`, breaks API discovery for the whole cluster. Helm and the
installers built on it stop with \"unable to retrieve the complete list of server APIs\", KubeSphere's installer
crash-loops, and namespaces hang in Terminating.

## How to fix
Repair the pods behind the service; the API server must be able to reach them. If the add-on was removed, delete its
APIService.",
    needs: &[Need::Control(Part::Cluster), Need::Control(Part::ApiServices)],
    judge: Judge::Cluster(&|fleet: &crate::checks::Fleet| super::judge_list(fleet, judge)),
    ..Check::BASE
};

fn judge(all: &[ApiService]) -> Fact<Verdict> {
    if all.is_empty() {
        return Err(Missing::because("the API server lists no APIService, not even its own"));
    }
    let dead = all.iter().filter(|api| !api.status.hold("Available")).map(unavailable);
    Ok(Verdict::combine(dead)
        .unwrap_or_else(|| Verdict::pass(format!("{} available", counted(all.len(), "APIService")))))
}

fn unavailable(api: &ApiService) -> Verdict {
    let name = &api.metadata.name;
    let remedy = match &api.spec.service {
        Some(service) => format!(
            "kubectl -n {} describe service {}\n# Repair its pods. If that add-on is gone: kubectl delete apiservice {}",
            quote(&service.namespace),
            quote(&service.name),
            quote(name)
        ),
        None => format!("kubectl describe apiservice {}", quote(name)),
    };
    Verdict::fail(format!("the APIService {name} is unavailable, which breaks API discovery"), remedy)
        .evidence([format!("{name}: {}", api.status.explain("Available"))])
}
