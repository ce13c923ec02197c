//! From a registry's answers about images to findings.

use super::{diagnosis, remedy};
use crate::checks::Node;
use crate::facts::registry::{Answer, Contact, ImageState};
use crate::model::{Finding, Findings, Grade, Message, Missing, causes, msg};

causes!(
    ImageMissing,
    ImageArchitectureMissing,
    ImageOnIgnoredMirror,
    ImageLayerMissing,
    ImageRefused,
    ImageNeedsRuntimeLogin
);

const SHOWN: usize = 3;

/// An image that was asked for.
pub struct Asked {
    /// As a message names it.
    pub name: String,
    /// Its full name in the registry.
    pub place: String,
    /// The tag or digest.
    pub reference: String,
    pub answer: Answer,
    /// Another release of the installer pulls another tag.
    pub tag_may_differ: bool,
}

/// A registry that answers.
pub struct Holder<'a> {
    pub node: &'a Node<'a>,
    pub contact: &'a Contact,
    /// With its folder, if all images are below one.
    pub name: String,
    /// The installer's variables that lead there. With none, the list of images is the user's.
    pub variables: &'a [String],
    pub platform: &'a str,
}

impl Holder<'_> {
    /// None when it holds them all.
    pub fn faults(&self, all: &[Asked]) -> Findings {
        let those = |is_it: fn(&ImageState) -> bool| {
            let images: Vec<&Asked> = all.iter().filter(|image| is_it(&image.answer.state)).collect();
            (!images.is_empty()).then_some(Lacking { holder: self, images })
        };
        let mut found = Findings::default();
        found.add(those(|state| *state == ImageState::Missing).map(|some| some.missing()));
        let is_for_others = |state: &ImageState| matches!(state, ImageState::OnlyFor(_) | ImageState::Incomplete);
        found.add(those(is_for_others).map(|some| some.not_for_platform()));
        found.add(those(|state| matches!(state, ImageState::OnIgnoredMirror(_))).map(|some| some.on_ignored_mirror()));
        found.add(those(|state| *state == ImageState::Hollow).map(|some| some.hollow()));
        found.add(those(|state| matches!(state, ImageState::Refused(_))).map(|some| some.refused()));
        found.add(those(|state| matches!(state, ImageState::NeedsLoginIn(_))).map(|some| some.needs_runtime_login()));
        let denied = those(|state| *state == ImageState::Denied).zip(self.contact.working());
        found.add(denied.map(|(some, way)| {
            diagnosis::refused_login(self.node, self.contact, way, &self.name).map(|refusal| some.denied(refusal))
        }));
        found.add(those(|state| state.doubt().is_some()).map(|some| some.unknown()));
        found
    }

    /// The server that was asked first: the registry, or the mirror that stands in for it.
    fn server(&self) -> &str {
        let mirror = self.contact.working().filter(|(way, _)| way.namespace.is_some());
        mirror.map_or(&self.contact.route.host, |(way, _)| &way.authority)
    }
}

/// The images that share a state other than `Held`.
struct Lacking<'a> {
    holder: &'a Holder<'a>,
    images: Vec<&'a Asked>,
}

impl Lacking<'_> {
    fn names(&self, shown: usize) -> Message {
        Message::some_of(self.images.iter().map(|image| &image.name), shown)
    }

    /// With a user's list, nodes have the same fault only if they lack the same images. The installer's lists differ
    /// by role, and one push mends them all.
    fn subject(&self) -> String {
        let images = self.images.iter().filter(|_| self.holder.variables.is_empty());
        images.fold(self.holder.name.clone(), |subject, image| subject + " " + &image.name)
    }

    fn nearby(&self, image: &Asked) -> Option<Message> {
        let (nearby, reference, server) = (&image.answer.nearby, &image.reference, self.holder.server());
        if !nearby.repositories.is_empty() {
            let separator = if reference.contains(':') { '@' } else { ':' };
            let names = nearby.repositories.iter().map(|other| format!("{server}/{other}{separator}{reference}"));
            return Some(msg!("it is in another folder, as {names}", names = Message::some_of(names, SHOWN)));
        }
        let tags = Some(&nearby.tags).filter(|tags| !tags.is_empty()).map(|tags| Message::join(tags, ", "))?;
        Some(msg!("the registry has {tags}; the inventory asks for {reference}", tags, reference))
    }

    fn places(&self) -> impl Iterator<Item = Message> {
        self.images.iter().map(|image| {
            let place = &image.place;
            let state = match &image.answer.state {
                ImageState::OnlyFor(platforms) => msg!("{place} is only for {platforms}", place, platforms),
                ImageState::Incomplete => msg!("{place} names a part that the registry lacks", place),
                ImageState::OnIgnoredMirror(mirror) => msg!("{place} is only on {mirror}", place, mirror),
                ImageState::Hollow => msg!("{place} lacks a layer", place),
                ImageState::Refused(why) => msg!("{place}: {why}", place, why),
                ImageState::NeedsLoginIn(file) => msg!("{place} needs the login in {file}", place, file),
                ImageState::Denied => msg!("{place} is private or absent", place),
                _ => msg!("{place} is not there", place),
            };
            Message::join([state].into_iter().chain(self.nearby(image)), ": ")
        })
    }

    fn missing(&self) -> Finding {
        let Holder { name: registry, variables, contact, .. } = self.holder;
        let (server, names) = (self.holder.server(), self.names(SHOWN));
        let is_mirrored = server != contact.route.host;
        let mut message = match is_mirrored {
            true => msg!("the mirror {server} of {registry} lacks {names}", server, registry, names),
            false => msg!("{registry} lacks {names}", registry, names),
        };
        if let Some(nearby) = self.images.iter().take(SHOWN).find_map(|image| self.nearby(image)) {
            message = msg!("{message} ({nearby})", message, nearby);
        }
        let target = if is_mirrored { server } else { registry };
        let mut remedy = vec![msg!("# Push to {target}: {names}", target, names = self.names(usize::MAX))];
        let is_near = |test: fn(&Answer) -> bool| self.images.iter().any(|image| test(&image.answer));
        if is_near(|answer| !answer.nearby.repositories.is_empty()) {
            remedy.push(match Message::some_of(*variables, SHOWN) {
                _ if is_mirrored => msg!("# Or end the mirror's address in /v2/ and that folder, with override_path."),
                _ if variables.is_empty() => msg!("# Or make the installer's image repository end in that folder."),
                variables => msg!("# Or correct the folder in {variables}.", variables),
            });
        } else if is_near(|answer| !answer.nearby.tags.is_empty()) {
            remedy.push(msg!("# Or set the inventory to the versions that the registry has."));
        }
        let may_be_there = |image: &&Asked| image.tag_may_differ && !image.answer.nearby.tags.is_empty();
        let is_certain = !self.images.iter().all(may_be_there);
        Finding::fail(Cause::ImageMissing, message, Message::join(remedy, "\n"))
            .fails_only_if(is_certain)
            .evidence(
                (!is_certain).then(|| msg!("these are the tags of the installer's latest release; yours may differ")),
            )
            .about(self.subject())
            .evidence(self.places())
    }

    fn not_for_platform(&self) -> Finding {
        let (registry, platform, names) = (&self.holder.name, self.holder.platform, self.names(SHOWN));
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

    fn hollow(&self) -> Finding {
        let (registry, names) = (&self.holder.name, self.names(SHOWN));
        let message = msg!("{registry} has the manifest of {names}, but a layer is gone", registry, names);
        let remedy =
            msg!("# Delete them from the registry, and push them again: {names}", names = self.names(usize::MAX));
        Finding::fail(Cause::ImageLayerMissing, message, remedy).about(self.subject()).evidence(self.places())
    }

    fn refused(&self) -> Finding {
        let (registry, names) = (&self.holder.name, self.names(SHOWN));
        let why = if let ImageState::Refused(why) = &self.images[0].answer.state { why.as_str() } else { "" };
        let message = msg!("{registry} refuses to hand out {names}: {why}", registry, names, why);
        let remedy = msg!(
            "# Ask the registry's administrator. In Harbor, scan or sign the images, or turn that rule off in the \
             project's Configuration."
        );
        Finding::fail(Cause::ImageRefused, message, remedy).about(self.subject()).evidence(self.places())
    }

    fn needs_runtime_login(&self) -> Finding {
        let message = msg!(
            "a login is needed for {names}, and kubeadm's pulls through containerd do not use the one that docker login left",
            names = self.names(SHOWN)
        );
        let remedy = msg!(
            "# Add this to /etc/containerd/config.toml, with the registry's user and password, and restart containerd:\n\
             #   [plugins.\"io.containerd.grpc.v1.cri\".registry.configs.\"{server}\".auth]\n\
             #   username = \"USER\"\n\
             #   password = \"PASSWORD\"",
            server = self.holder.server()
        );
        Finding::risk(Cause::ImageNeedsRuntimeLogin, message, remedy).about(self.subject()).evidence(self.places())
    }

    fn on_ignored_mirror(&self) -> Finding {
        let (registry, names) = (&self.holder.name, self.names(SHOWN));
        let message = msg!(
            "{registry} lacks {names}; a mirror in certs.d has it, which containerd ignores unless config_path names that folder alone",
            registry,
            names
        );
        Finding::fail(Cause::ImageOnIgnoredMirror, message, remedy::read_certs_folder())
            .fails_only_if(self.holder.contact.route.has_config())
            .about(self.subject())
            .evidence(self.places())
    }

    fn denied(&self, mut refusal: Finding) -> Finding {
        if refusal.grade == Grade::Fail {
            refusal.message = msg!("for {names}, {refusal}", names = self.names(SHOWN), refusal = refusal.message);
        }
        let remedy = refusal.remedy.take().into_iter().chain([msg!("# Check also that the project exists.")]);
        refusal.remedy(Message::join(remedy, "\n")).evidence(self.places())
    }

    fn unknown(&self) -> Finding {
        let doubt = |image: &&Asked| Some(msg!("{name} ({why})", name = image.name, why = image.answer.state.doubt()?));
        let images = Message::some_of(self.images.iter().filter_map(doubt), SHOWN);
        Missing::new(msg!("cannot tell about {images}", images)).into()
    }
}
