use regex::regex;

use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::Tiller;
use crate::control::tools::HELM_VERSION;
use crate::facts::Readings;
use crate::model::{Fact, Id, Missing};
use crate::plan::profile::Profile;
use crate::util::shell::quote;
use crate::util::version;
use crate::util::version::outside;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::ClusterHelm,
    title: "Helm and Tiller suit each other and the installer",
    doc:
        "\
## What it checks
With `--kubeconfig`, takes the client's version from `helm` on the control machine, and Tiller's from the image of the
deployment `tiller-deploy`. It fails when either is outside the profile's `requirements.cluster` or listed there as
broken, when a Helm 2 client is of a later minor release than Tiller, and when a Tiller that is needed is missing or has
no ready pod. A client of an earlier minor release works, and gets a warning. Helm 3 needs no Tiller.

Skipped when the profile asks for no Helm and neither is installed.

## Why it matters
Tiller turns away a newer client with \"incompatible versions\", and the installer stops at its first chart.

## How to fix
Use a client of Tiller's version, or run `helm init --upgrade` with `--tiller-image` set to the image in your registry.",
    needs: &[Need::Control(Part::Cluster), Need::Control(Part::Helm)],
    judge: Judge::Cluster(&|fleet: &crate::checks::Fleet| super::judge_list(fleet, |tillers| judge(fleet, tillers))),
    ..Check::BASE
};

fn version_in(text: &str) -> Option<&str> {
    let pattern = regex!(r#"(?m)(?:^|[ ":])(v?\d+\.\d+(?:\.\d+)?)(?:$|[-+@"\s])"#);
    Some(pattern.captures(text)?.get(1)?.as_str())
}

fn client_version(readings: &Readings) -> Fact<Option<&str>> {
    if readings.tool("helm")?.is_none() {
        return Ok(None);
    }
    let text = readings.output(HELM_VERSION)?;
    version_in(text).map(Some).ok_or_else(|| Missing::garbled("the output of helm version", text))
}

fn release(version: &str) -> Vec<u64> {
    version::numbers(version).into_iter().take(2).collect()
}

fn needs_tiller(version: &str) -> bool {
    release(version).first() == Some(&2)
}

fn judge(fleet: &Fleet, tillers: &[Tiller]) -> Fact<Verdict> {
    let profile = &fleet.plan.profile;
    let bounds = &profile.requirements.cluster;
    let is_required = bounds.min_helm.is_some() || bounds.max_helm.is_some();
    let tiller_is_required = bounds.max_helm.as_deref().is_some_and(needs_tiller);
    let client = client_version(&fleet.snapshot.control)?;
    let tiller = tillers.iter().find(|tiller| tiller.metadata.namespace == "kube-system").or(tillers.first());

    let mut findings = Vec::new();
    match client {
        Some(client) => {
            findings.push(unsupported("Helm", client, profile).unwrap_or(Verdict::pass(format!("Helm {client}"))))
        }
        // An installer that runs as a pod brings its own client, and one that runs here lists it for control.tools.
        None if is_required && !tiller_is_required => {
            findings.push(Verdict::unverified("helm is not on this machine's PATH, so its version is unknown"));
        }
        None => {}
    }
    let tiller_is_used = tiller_is_required || client.map_or(!is_required, needs_tiller);
    match tiller {
        Some(tiller) if tiller_is_used => findings.extend(judge_tiller(tiller, client, profile)),
        None if tiller_is_required || client.is_some_and(needs_tiller) => {
            let verdict = if is_required { Verdict::fail } else { Verdict::risk };
            findings.push(verdict(
                "the cluster has no Tiller (deployment tiller-deploy), which Helm 2 needs",
                "# With a service account that is bound to cluster-admin, and the image in your registry, run:\n\
                 #   helm init --skip-refresh --service-account tiller --tiller-image IMAGE",
            ));
        }
        _ => {}
    }
    Ok(Verdict::combine(findings).unwrap_or_else(|| Verdict::not_applicable("there is neither Helm nor Tiller")))
}

fn judge_tiller(tiller: &Tiller, client: Option<&str>, profile: &Profile) -> Vec<Verdict> {
    let (image, namespace) = (tiller.image(), quote(&tiller.metadata.namespace));
    let mut findings = Vec::new();
    if tiller.is_down() {
        let remedy = format!("kubectl -n {namespace} describe pods -l app=helm,name=tiller");
        findings.push(Verdict::fail("Tiller has no ready pod", remedy).evidence([format!("its image is {image}")]));
    }
    let (repository, tag) = image.split('@').next().and_then(|name| name.rsplit_once(':')).unwrap_or((image, ""));
    let Some(version) = version_in(tag) else {
        findings.push(Verdict::unverified(format!("Tiller's image {image} does not tell its version")));
        return findings;
    };
    findings.push(unsupported("Tiller", version, profile).unwrap_or(Verdict::pass(format!("Tiller {version}"))));
    if let Some(client) = client.filter(|client| needs_tiller(client) && release(client) != release(version)) {
        let same_client = format!("# Install the Helm client {version} on this machine.");
        findings.push(if release(client) > release(version) {
            let image = quote(&format!("tiller={repository}:{client}"));
            Verdict::fail(
                format!("the Helm client {client} is newer than Tiller {version}, which refuses it as incompatible"),
                format!("{same_client} Or upgrade Tiller:\n#   kubectl -n {namespace} set image deployment/tiller-deploy {image}"),
            )
        } else {
            Verdict::risk(format!("the Helm client {client} is older than Tiller {version}"), same_client)
        });
    }
    findings
}

fn unsupported(program: &str, version: &str, profile: &Profile) -> Option<Verdict> {
    let (bounds, installer) = (&profile.requirements.cluster, &profile.name);
    if let Some(range) = outside(version, bounds.min_helm.as_deref(), bounds.max_helm.as_deref()) {
        let message = format!("{program} is {version}, and {installer} supports {range}");
        return Some(Verdict::fail(message, format!("# Install {program} {range}.")));
    }
    bounds.broken_helm.iter().any(|broken| outside(version, Some(broken), Some(broken)).is_none()).then(|| {
        let remedy = format!("# Install a release of {program} other than {}.", bounds.broken_helm.join(", "));
        Verdict::fail(format!("{program} {version} is known not to work with {installer}"), remedy)
    })
}
