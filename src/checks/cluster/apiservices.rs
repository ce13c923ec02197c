use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::ApiService;
use crate::model::{Fact, Finding, Findings, Id, Missing, ToMessage, causes, msg, plural};
use crate::util::shell::quote;

causes!(ApiserviceUnavailable);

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
    causes: &[Cause::CODES],
    judge: Judge::Cluster(&|fleet: &Fleet| super::judge_list(fleet, judge)),
    ..Check::BASE
};

fn judge(all: &[ApiService]) -> Fact<Findings> {
    if all.is_empty() {
        return Err(Missing::new(msg!("the API server lists no APIService, not even its own")));
    }
    let dead: Findings = all.iter().filter(|api| !api.status.hold("Available")).map(unavailable).collect();
    Ok(dead.or_pass(plural!(all.len(), "{count} APIService available", "{count} APIServices available")))
}

fn unavailable(api: &ApiService) -> Finding {
    let name = &api.metadata.name;
    let remedy = match &api.spec.service {
        Some(service) => msg!(
            "{describe}\n# Repair its pods. If that add-on is gone: {delete}",
            describe = format!("kubectl -n {} describe service {}", quote(&service.namespace), quote(&service.name)),
            delete = format!("kubectl delete apiservice {}", quote(name))
        ),
        None => format!("kubectl describe apiservice {}", quote(name)).to_message(),
    };
    let message = msg!("the APIService {name} is unavailable, which breaks API discovery", name);
    let state = msg!("{name}: {state}", name, state = api.status.explain("Available"));
    Finding::fail(Cause::ApiserviceUnavailable, message, remedy).about(name).evidence([state])
}
