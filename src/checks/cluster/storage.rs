use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::cluster::objects::StorageClass;
use crate::control::{Part, cluster};
use crate::model::{Fact, Finding, Id, Message, causes, msg};
use crate::util::shell::quote;
use crate::util::version;

causes!(StorageClassMissing, DefaultStorageClassMissing, SeveralDefaultStorageClasses);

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
    causes: &[Cause::CODES],
    judge: Judge::Cluster(&|fleet: &Fleet| super::judge_list(fleet, |classes| judge(fleet, classes))),
    ..Check::BASE
};

fn judge(fleet: &Fleet, classes: &[StorageClass]) -> Fact<Finding> {
    let existing = (!classes.is_empty()).then(|| msg!("it has {names}", names = names(classes.iter())));
    if let Some(name) = &fleet.plan.profile.requirements.cluster.storage_class {
        return Ok(match classes.iter().find(|class| class.metadata.name == *name) {
            Some(StorageClass { provisioner, .. }) => {
                Finding::pass(msg!("the StorageClass {name} exists ({provisioner})", name, provisioner))
            }
            None => Finding::fail(
                Cause::StorageClassMissing,
                msg!("the cluster has no StorageClass {name}, which the installer's volume claims name", name),
                msg!("# Install a storage provisioner with a StorageClass named {name}.", name),
            )
            .about(name)
            .evidence(existing),
        });
    }
    let mut defaults: Vec<&StorageClass> = classes.iter().filter(|class| class.is_default()).collect();
    // Of several, the first stays the default.
    defaults.sort_by_key(|class| !provisions(class));
    Ok(match (&defaults[..], classes.first()) {
        (_, None) => Finding::fail(
            Cause::StorageClassMissing,
            msg!("the cluster has no StorageClass, so volume claims will stay Pending"),
            msg!("# Install a storage provisioner, and make its StorageClass the default."),
        ),
        ([], Some(_)) => {
            let message = msg!("no StorageClass is the default, so volume claims will stay Pending");
            let remedy = match classes.iter().find(|class| provisions(class)) {
                Some(class) => Message::verbatim(mark(class, true)),
                None => msg!("# Install a storage provisioner, and make its StorageClass the default."),
            };
            Finding::fail(Cause::DefaultStorageClassMissing, message, remedy).evidence(existing)
        }
        ([StorageClass { metadata, provisioner }], _) => {
            Finding::pass(msg!("the default StorageClass is {name} ({provisioner})", name = metadata.name, provisioner))
        }
        ([_, surplus @ ..], _) => {
            let names = names(defaults.iter().copied());
            let refuses = version::is_older(&cluster::version(&fleet.snapshot.control)?, "1.26");
            let message = match refuses {
                true => msg!(
                    "several StorageClasses are the default ({names}), so claims that name no class are refused",
                    names
                ),
                false => msg!("several StorageClasses are the default ({names}), and claims get the newest", names),
            };
            let remedy = Message::join(surplus.iter().map(|class| mark(class, false)), "\n");
            Finding::fail(Cause::SeveralDefaultStorageClasses, message, remedy).fails_only_if(refuses)
        }
    })
}

/// A class for volumes that are made by hand leaves new claims Pending.
fn provisions(class: &StorageClass) -> bool {
    class.provisioner != "kubernetes.io/no-provisioner"
}

fn names<'a>(classes: impl Iterator<Item = &'a StorageClass>) -> Message {
    Message::some_of(classes.map(|class| &class.metadata.name), 8)
}

/// Also removes the older annotation, which counts as much.
fn mark(class: &StorageClass, is_default: bool) -> String {
    format!(
        "kubectl annotate --overwrite storageclass {} storageclass.kubernetes.io/is-default-class={is_default}{}",
        quote(&class.metadata.name),
        if is_default { "" } else { " storageclass.beta.kubernetes.io/is-default-class-" }
    )
}
