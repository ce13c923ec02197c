use super::name::{Image, Registry};
use super::survey::State;
use super::{Contact, diagnosis, survey};
use crate::checks::{Check, Judge, Node};
use crate::model::{Fact, Id, Missing, Status};
use crate::util::humanize::{counted, some_of};
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::RegistryImages,
    title: "The registry holds every image, for this node's architecture",
    doc: "\
## What it checks
Each node asks the registry for the manifest of every image in `gapcheck_images`, without pulling a layer. It fails
when an image is missing, closed to the node's login, built for another architecture, or named by a multi-architecture
index whose part for this node was never pushed.

`gapcheck_images` is a list, or a file on the control machine with one name a line; a relative path may start beside
the inventory. A name is `name:tag` or `name@digest`, below the folder that `gapcheck_registry` ends in, if any. A name
from another registry, such as `registry.k8s.io/pause:3.9`, is looked for as `pause:3.9` and as
`registry.k8s.io/pause:3.9` in yours. If all names begin with one registry, `gapcheck_registry` may be left out.
A file that cannot be read, or a malformed name, stops the run with exit code 2.

## Why it matters
One missing tag leaves a pod in ImagePullBackOff late in the install. An image for the wrong architecture is pulled
without complaint, and dies with \"exec format error\".

## How to fix
Push the images that the finding names. `docker pull`, `save` and `push` keep only one architecture; `skopeo copy --all`
keeps them all.",
    judge: Judge::Node(&judge),
    ..super::BASE
};

const SHOWN: usize = 3;

fn judge(node: &Node) -> Fact<Verdict> {
    let images = super::listed_images(node)?;
    let registry = match super::registry_of(node)? {
        None if images.is_empty() => return Ok(super::not_configured()),
        _ if images.is_empty() => return Ok(Verdict::not_applicable("no image is listed (gapcheck_images)")),
        None => {
            return Err(Missing::because("gapcheck_images is set, but not gapcheck_registry, which must hold them"));
        }
        Some(registry) => registry,
    };
    let contact = Contact::with_registry(node, &registry)?;
    if contact.working().is_none() {
        return without_contact(&contact, node);
    }
    let states = contact.survey.images.get(..images.len());
    let states = states.ok_or_else(|| Missing::because("the node's reply lacks some of the images"))?;
    let found: Vec<(&Image, &State)> = images.iter().zip(states).collect();
    let unknown = found.iter().filter_map(|(image, state)| match state {
        State::Unknown(why) => Some(format!("{} ({why})", image.name)),
        _ => None,
    });
    let unknown =
        Some(some_of(unknown, SHOWN)).filter(|list| !list.is_empty()).map(|list| format!("cannot tell about {list}"));
    match (Verdict::combine(faults(node, &registry, &contact, &found)?), unknown) {
        (Some(verdict), unknown) if verdict.status == Status::Fail || unknown.is_none() => {
            Ok(verdict.evidence(unknown))
        }
        (_, Some(why)) => Err(Missing::because(why)),
        (_, None) => {
            let platform = survey::platform(node.readings)?;
            Ok(Verdict::pass(format!("{registry} holds {} for {platform}", counted(images.len(), "image"))))
        }
    }
}

/// What becomes of a question about images when the registry cannot be asked.
pub fn without_contact(contact: &Contact, node: &Node) -> Fact<Verdict> {
    if let Some(verdict) = contact.not_started() {
        return Ok(verdict);
    }
    let cause = diagnosis::explain(contact, node.readings)?;
    match cause.status {
        Status::Fail => Err(Missing::blocked_by(super::reachable::CHECK.id, cause.message)),
        _ => Ok(cause),
    }
}

fn faults(node: &Node, registry: &Registry, contact: &Contact, found: &[(&Image, &State)]) -> Fact<Vec<Verdict>> {
    let those = |is_it: fn(&State) -> bool| -> Option<Vec<(&Image, &State)>> {
        Some(found.iter().copied().filter(|(_, state)| is_it(state)).collect::<Vec<_>>()).filter(|all| !all.is_empty())
    };
    let names = |some: &[(&Image, &State)]| some_of(some.iter().map(|(image, _)| &image.name), SHOWN);
    let places = |some: &[(&Image, &State)]| -> Vec<String> {
        let place = |image: &Image| registry.lookup(image, false).name_in(&registry.host);
        let line = |(image, state): &(&Image, &State)| match state {
            State::OnlyFor(platforms) => format!("{} is only for {platforms}", place(image)),
            State::Incomplete => format!("{} names a part that the registry lacks", place(image)),
            State::Denied => format!("{} is private or absent", place(image)),
            _ => format!("{} is not there", place(image)),
        };
        some.iter().map(line).collect()
    };
    let platform = survey::platform(node.readings)?;
    let mut faults = Vec::new();
    if let Some(some) = those(|state| *state == State::Missing) {
        let remedy =
            format!("# Push to {registry}: {}", some_of(some.iter().map(|(image, _)| &image.name), usize::MAX));
        faults.push(Verdict::fail(format!("{registry} lacks {}", names(&some)), remedy).evidence(places(&some)));
    }
    if let Some(some) = those(|state| matches!(state, State::OnlyFor(_) | State::Incomplete)) {
        let message = format!("{registry} does not have {} for this node's architecture, {platform}", names(&some));
        let remedy = format!("# Push them again with {platform} included, as skopeo copy --all does.");
        faults.push(Verdict::fail(message, remedy).evidence(places(&some)));
    }
    if let (Some(some), Some((endpoint, visit))) = (those(|state| *state == State::Denied), contact.working()) {
        let refusal = format!("for {}, {registry} refuses", names(&some));
        let verdict = diagnosis::refused_login(&contact.route, endpoint, visit, node.readings, &refusal)?;
        let remedy = verdict.remedy.iter().map(|remedy| format!("{remedy}\n")).collect::<String>();
        faults.push(verdict.remedy(remedy + "# Check also that the project exists.").evidence(places(&some)));
    }
    Ok(faults)
}
