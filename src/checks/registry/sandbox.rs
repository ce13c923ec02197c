use super::name::{Image, Registry};
use super::pause::Presence;
use super::route::Route;
use super::survey::State;
use super::{Contact, diagnosis, images, pause, survey};
use crate::checks::{Check, Judge, Node};
use crate::facts::runtime::Kind;
use crate::facts::{Call, ProbeContext};
use crate::model::{Fact, Id, Missing};
use crate::plan::setting;
use crate::verdict::Verdict;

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
    judge: Judge::Node(&judge),
    ..super::BASE
};

/// For an image of another registry than the configured one, which is only asked when the node lacks the image.
const KEY: &str = "sandbox-registry";

pub fn calls(context: &ProbeContext, registry: &Registry) -> Vec<Call> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let ask_elsewhere = || {
        let image = pause::image(settings, readings).ok()?.filter(|image| image.host() != registry.host)?;
        let route = Route::to(image.host(), settings, readings).ok()?;
        pause::presence(route.runtime, readings).ok().filter(|presence| *presence != Presence::Held)?;
        survey::call(KEY, &route, &[image.lookup()], readings)
    };
    pause::calls(settings, readings).into_iter().chain(ask_elsewhere()).collect()
}

fn judge(node: &Node) -> Fact<Verdict> {
    let Some(registry) = super::registry_of(node)? else { return Ok(super::not_configured()) };
    let kind = Kind::planned(node.settings)?;
    let Some(image) = pause::image(node.settings, node.readings)? else {
        return Ok(Verdict::not_applicable(format!("{} is not installed yet, or names no pause image", kind.name())));
    };
    let (name, presence) = (&image.name, pause::presence(kind, node.readings));
    if presence == Ok(Presence::Held) {
        return Ok(Verdict::pass(format!("{name} is on the node")));
    }
    let is_rewritten = node.settings.is_on(setting::REWRITES_RUNTIME_CONFIG)?;
    let contact = if image.host() == registry.host {
        Contact::with_registry(node, &registry)?
    } else {
        presence.clone()?;
        Contact::read(Route::to(image.host(), node.settings, node.readings)?, KEY, node.readings)?.into()
    };
    let is_usable =
        |(endpoint, _): (&super::route::Endpoint, _)| endpoint.proviso.is_none() || image.host() == registry.host;
    let why_not = match (contact.working().map(is_usable), contact.survey.images.last()) {
        (None, _) if image.host() == registry.host => return images::without_contact(&contact, node),
        (None, _) => {
            let cause = diagnosis::explain(&contact, node.readings)?;
            if cause.remedy.is_none() {
                return Ok(cause);
            }
            cause.message
        }
        (Some(false), _) => {
            "its mirror is set in certs.d, which containerd ignores unless config_path names that folder alone"
                .to_owned()
        }
        (_, Some(State::Held)) => return Ok(Verdict::pass(format!("{name} can be pulled"))),
        (_, Some(State::Missing | State::Incomplete)) => "the registry does not have it".to_owned(),
        (_, Some(State::Denied)) => "the registry denies access to it".to_owned(),
        (_, Some(State::OnlyFor(platforms))) => format!("the registry has it only for {platforms}"),
        (_, Some(State::Unknown(why))) => return Err(Missing::because(format!("cannot tell about {name} ({why})"))),
        (_, None) => return Err(Missing::because(format!("the node's reply lacks {name}"))),
    };
    let message = format!("{}'s pause image {name} is neither on the node nor to be pulled", kind.name());
    let verdict = match presence? {
        _ if is_rewritten => Verdict::installer_repairs(
            format!("{message}; the installer sets its own"),
            remedy(kind, &image, &registry),
        ),
        Presence::Mentioned => Verdict::unverified(format!(
            "{name} cannot be pulled; containerd's records name it, but only the running daemon can tell if it is there"
        )),
        _ => Verdict::fail(message, remedy(kind, &image, &registry)),
    };
    Ok(verdict.evidence([why_not]))
}

fn remedy(kind: Kind, image: &Image, registry: &Registry) -> String {
    let (setting, service) = match kind {
        Kind::Containerd => {
            ("sandbox_image (from 2.0: pinned_images.sandbox) in /etc/containerd/config.toml", "containerd")
        }
        Kind::Docker => ("--pod-infra-container-image in cri-dockerd's unit", "cri-docker"),
        Kind::Crio => ("pause_image in /etc/crio/crio.conf", "crio"),
    };
    let own = registry.lookup(image, false).name_in(&registry.host);
    if image.host() == registry.host {
        return format!("# Push {own}, or name a pause image that the registry has in {setting}.");
    }
    format!("# Push the image as {own}, give that name to {setting}, then:\nsystemctl restart {service}")
}
