use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::cluster::objects::StorageClass;
use crate::model::{Fact, Id};
use crate::util::humanize::some_of;
use crate::util::shell::quote;
use crate::util::version;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::ClusterStorage,
    title: "The existing cluster has the StorageClass that the installer uses",
    doc: "\
## What it checks
With `--kubeconfig`, fails when no StorageClass is the default, or when the one that the profile names in
`requirements.cluster.storage_class` does not exist. Several defaults fail before Kubernetes 1.26, which then refuses
every claim that names no class; later releases take the newest, and get a warning.

## Why it matters
Without a class, the installer's volume claims stay Pending, and so do the databases that wait for them.

## How to fix
Install a storage provisioner, and annotate exactly one class with `storageclass.kubernetes.io/is-default-class=true`.",
    needs: &[Need::Control(Part::Cluster), Need::Control(Part::StorageClasses)],
    judge: Judge::Cluster(&|fleet: &crate::checks::Fleet| super::judge_list(fleet, |classes| judge(fleet, classes))),
    ..Check::BASE
};

fn judge(fleet: &Fleet, classes: &[StorageClass]) -> Fact<Verdict> {
    let existing = (!classes.is_empty()).then(|| format!("it has {}", names(classes.iter())));
    if let Some(wanted) = &fleet.plan.profile.requirements.cluster.storage_class {
        return Ok(match classes.iter().find(|class| class.metadata.name == *wanted) {
            Some(class) => Verdict::pass(format!("the StorageClass {wanted} exists ({})", class.provisioner)),
            None => Verdict::fail(
                format!("the cluster has no StorageClass {wanted}, which the installer's volume claims name"),
                format!("# Install a storage provisioner with a StorageClass named {wanted}."),
            )
            .evidence(existing),
        });
    }
    let defaults: Vec<&StorageClass> = classes.iter().filter(|class| class.is_default()).collect();
    Ok(match (&defaults[..], classes.first()) {
        (_, None) => Verdict::fail(
            "the cluster has no StorageClass, so volume claims will stay Pending",
            "# Install a storage provisioner, and make its StorageClass the default.",
        ),
        ([], Some(first)) => {
            Verdict::fail("no StorageClass is the default, so volume claims will stay Pending", mark(first, true))
                .evidence(existing)
        }
        ([only], _) => {
            Verdict::pass(format!("the default StorageClass is {} ({})", only.metadata.name, only.provisioner))
        }
        ([_, surplus @ ..], _) => {
            let message = format!("several StorageClasses are the default ({})", names(defaults.iter().copied()));
            let remedy = surplus.iter().map(|class| mark(class, false)).collect::<Vec<_>>().join("\n");
            match version::outside(&super::server_version(fleet)?, Some("1.26"), None) {
                Some(_) => Verdict::fail(format!("{message}, so claims that name no class are refused"), remedy),
                None => Verdict::risk(format!("{message}, and claims get the newest"), remedy),
            }
        }
    })
}

fn names<'a>(classes: impl Iterator<Item = &'a StorageClass>) -> String {
    some_of(classes.map(|class| &class.metadata.name), 8)
}

/// Also removes the older annotation, which counts as much.
fn mark(class: &StorageClass, is_default: bool) -> String {
    format!(
        "kubectl annotate --overwrite storageclass {} storageclass.kubernetes.io/is-default-class={is_default}{}",
        quote(&class.metadata.name),
        if is_default { "" } else { " storageclass.beta.kubernetes.io/is-default-class-" }
    )
}
