//! `registry.images`

use std::collections::HashSet;

use super::lacking::{self, Asked, Holder};
use super::{contact_with, diagnosis, not_configured, pulls, registry_of};
use crate::checks::{Check, Judge, Need, Node};
use crate::control::Part;
use crate::facts::registry::{
    Contact, IMAGES, Malformed, Pulls, RefusalReason, Registry, Source, answers_from, list, listed_answers, platform,
};
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, Missing, causes, msg, plural};
use crate::plan::{Certainty, setting};
use crate::util::credentials::masked_image;

causes!(ImageNameMalformed, ImageListShort);

pub const CHECK: Check = Check {
    id: Id::RegistryImages,
    title: "The registry holds every image, for this node's architecture",
    doc: "\
## What it checks
The registries are asked for the manifest of every image that the installer will pull, and for each layer's size. It
fails when an image is missing, closed to the node's login, built for another architecture, or named by a
multi-architecture index whose part for this node was never pushed. So it does when a layer is gone, or a policy
of the registry refuses the image. For a missing one it names the nearest tags, or the
other folder that has it. Each node asks for the first image; one node then asks the rest for all that have the same
images, architecture and settings, and that reached the same addresses with the same login.

The list comes from the installer's folder, `--installer-dir`. Without one it holds only kubeadm's images, so finding
them all is a warning. An image that the node holds already is left out where the installer would not pull it again.

`gapcheck_images` replaces that list. It is a list, or a file on the control machine with one name a line; a relative
path may start beside the inventory. A name is `name:tag` or `name@digest`, below the folder that `gapcheck_registry`
ends in, if any. A name from another registry, such as `registry.k8s.io/pause:3.9`, is looked for as `pause:3.9` in
yours, and as `registry.k8s.io/pause:3.9` unless the installer's repositories leave that folder out. If all names begin
with one registry, `gapcheck_registry` may be left out. A file that cannot be read, or a malformed name, stops the run
with exit code 2.

## Why it matters
One missing tag leaves a pod in ImagePullBackOff late in the install. An image for the wrong architecture is pulled
without complaint, and dies with \"exec format error\".

## How to fix
Push the images that the finding names. `docker pull`, `save` and `push` keep only one architecture; `skopeo copy --all`
keeps them all.",
    needs: &[Need::Fact(&IMAGES), Need::Control(Part::ImageLists)],
    causes: &[lacking::Cause::CODES, Cause::CODES, diagnosis::Cause::CODES, pulls::Cause::CODES],
    judge: Judge::Fetcher(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let registry = registry_of(node)?;
    let pushes = node.settings.get(setting::PUSHES_IMAGES)?;
    match pulls::of(node) {
        Some(_) if pushes == Some(Certainty::Yes) => {
            Ok(Finding::not_applicable(msg!("the installer first pushes the bundle's images; see bundle.images"))
                .into())
        }
        Some(pulls) => {
            let hint = msg!("if the installer is given an archive from which to push them, name that with --bundle");
            let is_lack = |finding: &Finding| pushes == Some(Certainty::Maybe) && finding.grade == Grade::Fail;
            let with_hint = |finding: Finding| if is_lack(&finding) { finding.evidence([&hint]) } else { finding };
            Ok(judge_pulls(node, &pulls)?.map(with_hint))
        }
        None if node.plan.runs_kubelet() => judge_list(node, registry),
        None => Ok(not_configured(node).into()),
    }
}

/// The images that the user lists.
fn judge_list(node: &Node, registry: Option<Registry>) -> Fact<Findings> {
    let plan = node.fleet.plan;
    let images = list::images(plan, node.settings, &node.fleet.snapshot.control)?;
    let (list, variable) = (plan.variable_for(setting::IMAGES), plan.variable_for(setting::REGISTRY));
    let registry = match (registry, images.is_empty()) {
        (None, true) => return Ok(not_configured(node).into()),
        (Some(_), true) => return Ok(Finding::not_applicable(msg!("no image is listed ({list})", list)).into()),
        (None, false) => {
            return Err(Missing::new(msg!("{list} is set, but not {variable}, which must hold them", list, variable)));
        }
        (Some(registry), false) => registry,
    };
    let contact = contact_with(node, &registry)?;
    if contact.working().is_none() {
        return Ok(diagnosis::without_contact(node, &contact)?.into());
    }
    ensure_accepted(&contact)?;
    let answers = listed_answers(node.representative(&IMAGES).readings, images.len())?;
    let (platform, held) = (platform(node.readings)?, plural!(images.len(), "{count} image", "{count} images"));
    let asked = images.into_iter().zip(answers).map(|(image, answer)| {
        let place = registry.lookup(&image, false).name_in(&registry.host);
        Asked { name: image.name, place, reference: image.reference, answer, tag_may_differ: false }
    });
    let holder = Holder { node, contact: &contact, name: registry.to_string(), variables: &[], platform: &platform };
    let found = holder.faults(&Vec::from_iter(asked));
    Ok(with_asker(node, found.or_pass(msg!("{registry} holds {held} for {platform}", registry, held, platform))))
}

/// The images that the installer will pull.
fn judge_pulls(node: &Node, pulls: &Pulls) -> Fact<Findings> {
    let mut named = HashSet::new();
    let mut found: Findings =
        pulls.malformed.iter().filter(|name| named.insert(name.variable)).map(malformed).collect();
    found.add(pulls::other_architecture(node, pulls));
    let is_puller = !pulls.sources.is_empty() || pulls.loaded > 0;
    if !is_puller {
        return Ok(if found.is_empty() { pulls::idle(node, pulls).into() } else { found });
    }
    let platform = platform(node.readings)?;
    let sources = || pulls.sources.iter().filter(|source| !source.images.is_empty());
    found.add(sources().map(|source| judge_source(node, pulls, source, &platform)).collect::<Findings>());
    let counts = sources().map(|Source { host, images, .. }| {
        plural!(images.len(), "{host} holds {count} image", "{host} holds {count} images", host)
    });
    let loaded = Some(pulls.loaded).filter(|count| *count > 0);
    let loaded = loaded.map(|count| plural!(count, "the node holds {count} image", "the node holds {count} images"));
    let counts: Vec<Message> = counts.chain(loaded).collect();
    let held = (!counts.is_empty()).then(|| msg!("{all} for {platform}", all = Message::join(counts, ", "), platform));
    if found.is_empty() {
        found.add(extent(node, pulls, held));
    }
    Ok(found)
}

/// What it means that no known image lacks.
fn extent(node: &Node, pulls: &Pulls, held: Option<Message>) -> Finding {
    let gaps = &pulls.supply.gaps;
    match held {
        Some(held) if pulls.supply.is_complete && gaps.is_empty() => Finding::pass(held),
        held if pulls.supply.is_complete => {
            let names = Message::some_of(gaps.iter().map(|gap| &gap.name), 3);
            let message = msg!("the list of images may be incomplete, since {names} could not be worked out", names);
            Finding::unverified(Cause::ImageListShort, message).evidence(held)
        }
        held if node.fleet.plan.takes_no_tree => {
            let (message, list) =
                (msg!("the inventory does not tell all the images that the installer pulls"), setting::IMAGES);
            let remedy =
                msg!("# Name the release's list of images in {list}.", list = node.fleet.plan.variable_for(list));
            Finding::unverified(Cause::ImageListShort, message).remedy(remedy).evidence(held)
        }
        held => Finding::unverified(
            Cause::ImageListShort,
            msg!(
                "the inventory does not tell all the images that the installer pulls; --installer-dir checks the rest"
            ),
        )
        .remedy(msg!("# Run gapcheck again with --installer-dir and the installer's folder."))
        .evidence(held),
    }
}

fn judge_source(node: &Node, pulls: &Pulls, source: &Source, platform: &str) -> Fact<Findings> {
    let contact = pulls.contact(source)?;
    if contact.working().is_none() {
        return Ok(diagnosis::left_to_reachable(pulls::explain(node, pulls, source, &contact)?)?.into());
    }
    ensure_accepted(&contact)?;
    let answers = answers_from(&source.host, node.representative(&IMAGES).readings, source.images.len())?;
    let asked = source.images.iter().zip(answers).map(|(image, answer)| {
        let place = image.full_name();
        let name = place.strip_prefix(&format!("{}/", source.host)).unwrap_or(&place).to_owned();
        let tag_may_differ = pulls.supply.images.iter().any(|it| it.tag_may_differ && it.reference == image.name);
        Asked { name, place, reference: image.reference.clone(), answer, tag_may_differ }
    });
    let holder = Holder { node, contact: &contact, name: source.host.clone(), variables: &source.variables, platform };
    Ok(with_asker(node, holder.faults(&Vec::from_iter(asked))))
}

/// What a server holds does not count while the runtime will not go there.
fn ensure_accepted(contact: &Contact) -> Fact<()> {
    match contact.working() {
        Some((way, _)) if way.refusal == Some(RefusalReason::NoConfigPath { has_config: true }) => {
            let why = msg!("{host} works only with settings that containerd ignores", host = contact.route.host);
            Err(Missing::new(why).explained_by(Id::RegistryReachable))
        }
        _ => Ok(()),
    }
}

fn malformed(name: &Malformed) -> Finding {
    let variable = name.variable.map_or_else(|| msg!("the inventory"), Message::verbatim);
    // Facts that an earlier release saved may hold the login.
    let text = masked_image(name.text);
    let message = msg!("{variable} gives {text}, which is no image's name", variable, text);
    let remedy = msg!("# Write the repository as host:port/folder in lower case, with no http:// and no login.");
    Finding::fail(Cause::ImageNameMalformed, message, remedy)
        .about(name.variable.unwrap_or(&text))
        .explained_by([Id::InventoryRoles])
}

fn with_asker(node: &Node, found: Findings) -> Findings {
    let representative = node.representative(&IMAGES);
    let other = Some(&representative.plan.name).filter(|_| representative.index != node.index);
    let asked_by = other.map(|name| msg!("asked on {name}, which reaches the registry in the same way", name));
    found.map(|finding| finding.evidence(&asked_by))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_name_is_shown_without_its_login() {
        for (text, shown) in [
            ("bob:hunter2@hub:5000/pause:3.9", "***@hub:5000/pause:3.9"),
            ("bob:hunter2@hub/pause@sha256:ab", "***@hub/pause@sha256:ab"),
            ("hub:5000/Pause@sha256:ab", "hub:5000/Pause@sha256:ab"),
        ] {
            let found = malformed(&Malformed { text, variable: None });
            assert_eq!(found.subject, shown);
            assert!(found.message.english().contains(&format!("gives {shown},")), "{found:?}");
        }
    }
}
