use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::Tiller;
use crate::control::tools::{helm_version, version_in};
use crate::model::{Fact, Finding, Findings, Id, ToMessage, causes, msg};
use crate::plan::profile::Profile;
use crate::util::shell::quote;
use crate::util::version;

causes!(
    HelmVersionUnknown,
    HelmVersionUnsupported,
    HelmVersionBroken,
    HelmNewerThanTiller,
    HelmOlderThanTiller,
    TillerMissing,
    TillerDown,
);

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
    causes: &[Cause::CODES],
    judge: Judge::Cluster(&|fleet: &Fleet| super::judge_list(fleet, |tillers| judge(fleet, tillers))),
    ..Check::BASE
};

fn release(version: &str) -> Vec<u64> {
    version::numbers(version).into_iter().take(2).collect()
}

fn needs_tiller(version: &str) -> bool {
    release(version).first() == Some(&2)
}

fn judge(fleet: &Fleet, tillers: &[Tiller]) -> Fact<Findings> {
    let profile = &fleet.plan.profile;
    let bounds = &profile.requirements.cluster;
    let is_required = bounds.min_helm.is_some() || bounds.max_helm.is_some();
    let tiller_is_required = bounds.max_helm.as_deref().is_some_and(needs_tiller);
    let client = helm_version(&fleet.snapshot.control)?;
    let tiller = tillers.iter().find(|tiller| tiller.metadata.namespace == "kube-system").or(tillers.first());

    let mut found = Findings::default();
    match client {
        Some(client) => found.add(judge_version("Helm", client, profile)),
        // An installer that runs as a pod brings its own client, and one that runs here lists it for control.tools.
        None if is_required && !tiller_is_required => {
            let message = msg!("helm is not on this machine's PATH, so its version is unknown");
            found.add(Finding::unverified(Cause::HelmVersionUnknown, message).about("Helm"));
        }
        None => {}
    }
    let tiller_is_used = tiller_is_required || client.map_or(!is_required, needs_tiller);
    match tiller {
        Some(tiller) if tiller_is_used => found.add(judge_tiller(tiller, client, profile)),
        None if tiller_is_required || client.is_some_and(needs_tiller) => {
            let message = msg!("the cluster has no Tiller (deployment tiller-deploy), which Helm 2 needs");
            let remedy = msg!(
                "# With a service account that is bound to cluster-admin, and the image in your registry, run:\n\
                 #   helm init --skip-refresh --service-account tiller --tiller-image IMAGE"
            );
            found.add(Finding::fail(Cause::TillerMissing, message, remedy).fails_only_if(is_required));
        }
        _ => {}
    }
    if found.is_empty() {
        found.add(Finding::not_applicable(msg!("there is neither Helm nor Tiller")));
    }
    Ok(found)
}

fn judge_tiller(tiller: &Tiller, client: Option<&str>, profile: &Profile) -> Findings {
    let (image, namespace) = (tiller.image(), quote(&tiller.metadata.namespace));
    let mut found = Findings::default();
    if tiller.is_down() {
        let remedy = format!("kubectl -n {namespace} describe pods -l app=helm,name=tiller");
        let down = Finding::fail(Cause::TillerDown, msg!("Tiller has no ready pod, so no chart installs"), remedy);
        found.add(down.evidence([msg!("its image is {image}", image)]));
    }
    let (repository, tag) = image.split('@').next().and_then(|name| name.rsplit_once(':')).unwrap_or((image, ""));
    let Some(version) = version_in(tag) else {
        let message = msg!("Tiller's image {image} does not tell its version", image);
        found.add(Finding::unverified(Cause::HelmVersionUnknown, message).about("Tiller"));
        return found;
    };
    found.add(judge_version("Tiller", version, profile));
    if let Some(client) = client.filter(|client| needs_tiller(client) && release(client) != release(version)) {
        let install = msg!("# Install the Helm client {version} on this machine.", version);
        found.add(if release(client) > release(version) {
            let image = quote(&format!("tiller={repository}:{client}"));
            let upgrade = format!("kubectl -n {namespace} set image deployment/tiller-deploy {image}");
            Finding::fail(
                Cause::HelmNewerThanTiller,
                msg!(
                    "the Helm client {client} is newer than Tiller {version}, which refuses it as incompatible",
                    client,
                    version
                ),
                msg!("{install} Or upgrade Tiller:\n#   {upgrade}", install, upgrade),
            )
        } else {
            let message = msg!("the Helm client {client} is older than Tiller {version}", client, version);
            Finding::risk(Cause::HelmOlderThanTiller, message, install)
        });
    }
    found
}

fn judge_version(program: &str, version: &str, profile: &Profile) -> Finding {
    let (bounds, installer) = (&profile.requirements.cluster, &profile.name);
    if let Some(range) = super::outside(version, bounds.min_helm.as_deref(), bounds.max_helm.as_deref()) {
        let message =
            msg!("{program} is {version}, and {installer} supports {range}", program, version, installer, range);
        let remedy = msg!("# Install {program} {range}.", program, range);
        Finding::fail(Cause::HelmVersionUnsupported, message, remedy).about(program)
    } else if bounds.broken_helm.iter().any(|broken| version::is_within(version, Some(broken), Some(broken))) {
        let message = msg!("{program} {version} is known not to work with {installer}", program, version, installer);
        let broken = bounds.broken_helm.join(", ");
        let remedy = msg!("# Install a release of {program} other than {broken}.", program, broken);
        Finding::fail(Cause::HelmVersionBroken, message, remedy).about(program)
    } else {
        Finding::pass(format!("{program} {version}").to_message())
    }
}
