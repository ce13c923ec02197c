//! `registry.images`

use super::{contact_with, diagnosis, not_configured, registry_of};
use crate::checks::{Check, Judge, Need, Node};
use crate::control::Part;
use crate::facts::registry::{IMAGES, Image, ImageState, Registry, list, listed_states, platform};
use crate::model::{Fact, Finding, Findings, Grade, Id, Message, Missing, causes, msg, plural};
use crate::plan::setting;

causes!(ImageMissing, ImageArchitectureMissing);

pub const CHECK: Check = Check {
    id: Id::RegistryImages,
    title: "The registry holds every image, for this node's architecture",
    doc: "\
## What it checks
The registry is asked for the manifest of every image in `gapcheck_images`, without pulling a layer. It fails when an
image is missing, closed to the node's login, built for another architecture, or named by a multi-architecture index
whose part for this node was never pushed. Each node asks for the first image; one node then asks the rest for all that
have the same architecture and settings, and that reached the same addresses with the same login.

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
    needs: &[Need::Fact(&IMAGES), Need::Control(Part::ImageLists)],
    causes: &[Cause::CODES, diagnosis::Cause::CODES],
    judge: Judge::Node(&judge),
    ..super::BASE
};

const SHOWN: usize = 3;

fn judge(node: &Node) -> Fact<Findings> {
    let plan = node.fleet.plan;
    let images = list::images(plan, node.settings, &node.fleet.snapshot.control)?;
    let (list, variable) = (plan.variable_for(setting::IMAGES), plan.variable_for(setting::REGISTRY));
    let registry = match (registry_of(node)?, images.is_empty()) {
        (None, true) => return Ok(not_configured(node).into()),
        (Some(_), true) => return Ok(Finding::not_applicable(msg!("no image is listed ({list})", list)).into()),
        (None, false) => {
            return Err(Missing::new(msg!("{list} is set, but not {variable}, which must hold them", list, variable)));
        }
        (Some(registry), false) => registry,
    };
    let contact = contact_with(node, &registry)?;
    let Some(way) = contact.working() else { return Ok(diagnosis::without_contact(node, &contact)?.into()) };
    let representative = node.representative(&IMAGES);
    let states = listed_states(representative.readings, images.len())?;
    let platform = platform(node.readings)?;
    let those = |is_it: fn(&ImageState) -> bool| {
        let images: Vec<_> = images.iter().zip(&states).filter(|(_, state)| is_it(state)).collect();
        (!images.is_empty()).then_some(Lacking { registry: &registry, images })
    };
    let mut found = Findings::default();
    found.add(those(|state| *state == ImageState::Missing).map(|some| some.missing()));
    let is_for_others = |state: &ImageState| matches!(state, ImageState::OnlyFor(_) | ImageState::Incomplete);
    found.add(those(is_for_others).map(|some| some.not_for(&platform)));
    found.add(
        those(|state| *state == ImageState::Denied)
            .map(|some| diagnosis::refused_login(node, &contact, way, &registry).map(|refusal| some.denied(refusal))),
    );
    found.add(those(|state| state.doubt().is_some()).map(|some| some.unknown()));
    let held = plural!(images.len(), "{count} image", "{count} images");
    let found = found.or_pass(msg!("{registry} holds {held} for {platform}", registry, held, platform));
    let other = Some(&representative.plan.name).filter(|_| representative.index != node.index);
    let asked_by = other.map(|name| msg!("asked on {name}, which reaches the registry in the same way", name));
    Ok(found.map(|finding| finding.evidence(&asked_by)))
}

/// The images that share a state other than `Held`.
struct Lacking<'a> {
    registry: &'a Registry,
    images: Vec<(&'a Image, &'a ImageState)>,
}

impl Lacking<'_> {
    fn names(&self, shown: usize) -> Message {
        Message::some_of(self.images.iter().map(|(image, _)| &image.name), shown)
    }

    /// Nodes have the same fault only if they lack the same images.
    fn subject(&self) -> String {
        self.images.iter().fold(self.registry.to_string(), |subject, (image, _)| subject + " " + &image.name)
    }

    fn places(&self) -> impl Iterator<Item = Message> {
        self.images.iter().map(|(image, state)| {
            let place = self.registry.lookup(image, false).name_in(&self.registry.host);
            match state {
                ImageState::OnlyFor(platforms) => msg!("{place} is only for {platforms}", place, platforms),
                ImageState::Incomplete => msg!("{place} names a part that the registry lacks", place),
                ImageState::Denied => msg!("{place} is private or absent", place),
                _ => msg!("{place} is not there", place),
            }
        })
    }

    fn missing(&self) -> Finding {
        let registry = self.registry;
        let message = msg!("{registry} lacks {names}", registry, names = self.names(SHOWN));
        let remedy = msg!("# Push to {registry}: {names}", registry, names = self.names(usize::MAX));
        Finding::fail(Cause::ImageMissing, message, remedy).about(self.subject()).evidence(self.places())
    }

    fn not_for(&self, platform: &str) -> Finding {
        let (registry, names) = (self.registry, self.names(SHOWN));
        let message = msg!(
            "{registry} does not have {names} for this node's architecture, {platform}",
            registry,
            names,
            platform
        );
        let remedy = msg!("# Push them again with {platform} included, as skopeo copy --all does.", platform);
        let subject = format!("{platform} {}", self.subject());
        Finding::fail(Cause::ImageArchitectureMissing, message, remedy).about(subject).evidence(self.places())
    }

    fn denied(&self, mut refusal: Finding) -> Finding {
        if refusal.grade == Grade::Fail {
            refusal.message = msg!("for {names}, {refusal}", names = self.names(SHOWN), refusal = refusal.message);
        }
        let remedy = refusal.remedy.take().into_iter().chain([msg!("# Check also that the project exists.")]);
        refusal.remedy(Message::join(remedy, "\n")).evidence(self.places())
    }

    fn unknown(&self) -> Finding {
        let doubt = |(image, state): &(&Image, &ImageState)| {
            Some(msg!("{name} ({why})", name = image.name, why = state.doubt()?))
        };
        let images = Message::some_of(self.images.iter().filter_map(doubt), SHOWN);
        Missing::new(msg!("cannot tell about {images}", images)).into()
    }
}
