//! `registry.sandbox`

use super::{contact_with, diagnosis, not_configured, pulls, registry_of};
use crate::checks::{Check, Judge, Need, Node};
use crate::control::Part;
use crate::facts::registry::pause::{self, Presence};
use crate::facts::registry::{CONTACT, Contact, Image, ImageState, PAUSE, Pulls, Registry};
use crate::facts::runtime::Kind;
use crate::model::{Fact, Finding, Grade, Id, Message, Missing, causes, msg};
use crate::plan::{role, setting};

causes!(PauseImageUnavailable, PauseImageUnconfirmed);

pub const CHECK: Check = Check {
    id: Id::RegistrySandbox,
    title: "The runtime can get its pause image",
    doc: "\
## What it checks
Where a registry is set and the runtime is already installed, it finds the pause image that the runtime will start
every pod with: containerd's `sandbox_image` or its built-in default, CRI-O's `pause_image`, or cri-dockerd's
`--pod-infra-container-image`. It fails when that image is neither on the node nor to be had from the registry that its
name gives, or from that registry's mirrors. It only warns when the profile's installer rewrites the setting.

## Why it matters
The default names a public registry, and kubeadm's `imageRepository` does not change it. Offline, no pod starts: the
kubelet logs \"failed to get sandbox image\", and the installer times out waiting for the control plane.

## How to fix
Push the pause image to your registry, name it in the runtime's configuration, and restart the runtime. An image that
is only loaded onto the node must be in containerd's namespace `k8s.io`.",
    needs: &[Need::Fact(&PAUSE), Need::Fact(&CONTACT), Need::Control(Part::ImageLists)],
    causes: &[Cause::CODES, diagnosis::Cause::CODES],
    judge: Judge::Node(&judge),
    roles: role::KUBELETS,
};

fn judge(node: &Node) -> Fact<Finding> {
    if node.settings.is_on(setting::EMBEDS_RUNTIME)? {
        return Ok(Finding::not_applicable(msg!("the installer brings a containerd of its own")));
    }
    let Some(registry) = registry_of(node)? else { return Ok(not_configured(node)) };
    let kind = Kind::planned(node.settings)?;
    let runtime = kind.name();
    let Some(image) = pause::image(node.settings, node.readings)? else {
        return Ok(Finding::not_applicable(msg!("{runtime} is not installed yet, or names no pause image", runtime)));
    };
    let (name, presence) = (&image.name, pause::presence(kind, node.readings));
    if presence == Ok(Presence::Held) {
        return Ok(Finding::pass(msg!("{name} is on the node", name)));
    }
    let is_rewritten = node.settings.is_on(setting::REWRITES_RUNTIME_CONFIG)?;
    let is_own = image.host() == registry.host;
    let contact = if is_own {
        contact_with(node, &registry)?
    } else {
        presence.clone()?;
        Contact::with_source_of(&image, node.settings, node.readings)?.into()
    };
    let is_source = |pulls: &Pulls| pulls.sources.iter().any(|source| source.host == registry.host);
    let is_tried = pulls::of(node).is_none_or(|pulls| pulls.also_tries(&registry) || is_source(&pulls));
    let why_not = match contact.working() {
        None if is_own && is_tried => return diagnosis::without_contact(node, &contact),
        None => match diagnosis::explain(node, &contact)? {
            cause if cause.grade == Grade::Fail => cause.message,
            cause => return Ok(cause),
        },
        Some((endpoint, _)) if endpoint.refusal.is_some() && !is_own => {
            msg!("its mirror is set in certs.d, which containerd ignores unless config_path names that folder alone")
        }
        Some(_) => match obstacle(name, contact.pause_state())? {
            Some(obstacle) => obstacle,
            None => return Ok(Finding::pass(msg!("{name} can be pulled", name))),
        },
    };
    let lack = msg!("{runtime}'s pause image {name} is neither on the node nor to be pulled", runtime, name);
    let fail = |message| Finding::fail(Cause::PauseImageUnavailable, message, remedy(kind, &image, &registry));
    let finding = match presence? {
        _ if is_rewritten => fail(msg!("{lack}; the installer sets its own", lack)).repaired_if(true),
        Presence::Mentioned => Finding::unverified(
            Cause::PauseImageUnconfirmed,
            msg!(
                "{name} cannot be pulled; containerd's records name it, but only the running daemon can tell if it is there",
                name
            ),
        ),
        _ => fail(lack),
    };
    Ok(finding.about(name).evidence([why_not]))
}

/// Why a registry that answers does not give the image.
fn obstacle(name: &str, state: Option<&ImageState>) -> Fact<Option<Message>> {
    let state = state.ok_or_else(|| Missing::new(msg!("the node's reply lacks {name}", name)))?;
    if let Some(why) = state.doubt() {
        return Err(Missing::new(msg!("cannot tell about {name} ({why})", name, why)));
    }
    Ok(match state {
        ImageState::Held => None,
        ImageState::Denied => Some(msg!("the registry denies access to it")),
        ImageState::Hollow => Some(msg!("the registry lacks one of its layers")),
        ImageState::Refused(why) => Some(msg!("the registry refuses it: {why}", why)),
        ImageState::OnlyFor(platforms) => Some(msg!("the registry has it only for {platforms}", platforms)),
        _ => Some(msg!("the registry does not have it")),
    })
}

fn remedy(kind: Kind, image: &Image, registry: &Registry) -> Message {
    let (place, service) = match kind {
        Kind::Containerd => {
            (msg!("sandbox_image (from 2.0: pinned_images.sandbox) in /etc/containerd/config.toml"), "containerd")
        }
        Kind::Docker => (msg!("--pod-infra-container-image in cri-dockerd's unit"), "cri-docker"),
        Kind::Crio => (msg!("pause_image in /etc/crio/crio.conf"), "crio"),
    };
    let own = registry.lookup(image, false).name_in(&registry.host);
    if image.host() == registry.host {
        return msg!("# Push {own}, or name a pause image that the registry has in {place}.", own, place);
    }
    let reload = if kind == Kind::Docker { "systemctl daemon-reload\n" } else { "" };
    let command = format!("{reload}systemctl restart {service}");
    msg!("# Push the image as {own}, give that name to {place}, then:\n{command}", own, place, command)
}
