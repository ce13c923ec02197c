//! The image registry, as a node's container runtime will see it: the way there, and the images that it holds.

mod contact;
pub mod list;
mod name;
pub mod pause;
mod question;
mod route;
#[cfg(test)]
pub mod samples;

pub use contact::{Attempt, Contact, ImageState, listed_states};
use name::Lookup;
pub use name::{Image, Registry};
use question::Question;
pub use question::platform;
pub use route::{CONTAINERD_CERTS_D, DOCKER_CERTS_D, Endpoint, RefusalReason, Route};

use super::{Call, Probe, ProbeContext, Readings, Scope, runtime};
use crate::model::Fact;
use crate::plan::{Plan, Settings, setting};

/// The runtime's settings for registries.
static ROUTE: Probe =
    Probe { uses: &[&runtime::PROBE], ..Probe::new("registry-route", "", |context| on_node(context, route::calls)) };

/// Which pause image the runtime uses, and whether it holds it. `CONTACT` then asks for that image too.
pub static PAUSE: Probe = Probe {
    uses: &[&runtime::PROBE],
    ..Probe::new("pause-image", include_str!("probe.sh"), |context| on_node(context, pause::calls))
};

/// Each node's own way to the registry.
pub static CONTACT: Probe = Probe {
    uses: &[&ROUTE],
    python: Some(question::PROGRAM),
    scope: Scope::Throttled,
    ..Probe::new("registry", "", contact_calls)
};

/// The listed images, which are the same for all nodes that reach the same servers with the same login.
pub static IMAGES: Probe = Probe {
    uses: &[&CONTACT],
    scope: Scope::PerGroup { key: group_key, holds_for_group: contact::list_is_answered },
    ..Probe::new("registry-images", "", |context| Vec::from_iter(list_call(context)))
};

/// The `registry` setting, or else the one registry that every listed image names.
pub fn configured(plan: &Plan, settings: &Settings, control: &Readings) -> Fact<Option<Registry>> {
    if let Some(registry) = settings.parsed(setting::REGISTRY)? {
        return Ok(Some(registry));
    }
    let images = list::images(plan, settings, control)?;
    let first = images.first().and_then(|image| image.named_host.as_deref());
    let common = first.filter(|host| images.iter().all(|image| image.named_host.as_deref() == Some(host)));
    Ok(common.and_then(|host| host.parse().ok()))
}

fn registry_of(context: &ProbeContext) -> Option<Registry> {
    configured(context.plan, &context.node.settings, context.control).ok()?
}

fn on_node(context: &ProbeContext, calls: fn(&Settings, &Readings) -> Vec<Call>) -> Vec<Call> {
    registry_of(context).map(|_| calls(&context.node.settings, context.readings)).unwrap_or_default()
}

/// The route to the registry, and where it would keep the listed images if a check wants them.
fn route_and_list(context: &ProbeContext, registry: &Registry) -> Option<(Route, Vec<Lookup>)> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let mut route = Route::to_registry(registry, settings, readings).ok()?;
    route.exempt_if_in_cluster(settings, context.plan);
    let images = context.runs(&IMAGES).then(|| list::images(context.plan, settings, context.control).ok());
    let is_hub_mirror = Route::mirrors_docker_hub(registry, settings, readings);
    let lookups = images.iter().flatten().flatten().map(|image| registry.lookup(image, is_hub_mirror));
    Some((route, lookups.collect()))
}

fn contact_calls(context: &ProbeContext) -> Vec<Call> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let Some(registry) = registry_of(context) else { return Vec::new() };
    let pause = context.runs(&PAUSE).then(|| pause::image(settings, readings).ok().flatten()).flatten();
    let (own_pause, other_pause) = match pause {
        Some(image) if image.host() == registry.host => (Some(image.lookup()), None),
        other => (None, other),
    };
    let at_registry = route_and_list(context, &registry).and_then(|(route, listed)| {
        let question = Question { pause: own_pause, first_listed: listed.first(), ..Question::by(&route) };
        question.call(contact::OWN, readings)
    });
    let elsewhere = other_pause.and_then(|image| {
        let route = Route::to(image.host(), settings, readings).ok()?;
        pause::presence(route.runtime, readings).ok().filter(|presence| *presence != pause::Presence::Held)?;
        Question { pause: Some(image.lookup()), ..Question::by(&route) }.call(contact::OF_PAUSE, readings)
    });
    at_registry.into_iter().chain(elsewhere).collect()
}

fn list_call(context: &ProbeContext) -> Option<Call> {
    let (route, listed) = route_and_list(context, &registry_of(context)?).filter(|(_, listed)| !listed.is_empty())?;
    Question { images: &listed, ..Question::by(&route) }.call(contact::LIST, context.readings)
}

/// Like nodes would ask the same question, and have met the same on their own way.
fn group_key(context: &ProbeContext) -> Option<String> {
    Some(format!("{:?}", (contact::ways_that_work(context.readings)?, list_call(context)?)))
}
