//! Which questions go to which registry.

use super::name::{Image, Lookup, Registry};
use super::pulls::{Pulls, drops_folder};
use super::question::{self, Question};
use super::route::{self, Route};
use super::{contact, list, loaded, pause};
use crate::facts::{Call, Probe, ProbeContext, Scope, runtime};

/// The runtime's settings for registries, and the images that it holds.
static ROUTE: Probe =
    Probe { uses: &[&runtime::PROBE], ..Probe::new("registry-route", include_str!("probe.sh"), route_calls) };

/// Which pause image the runtime uses, and whether it holds it. `CONTACT` then asks for that image too.
pub static PAUSE: Probe = Probe { uses: &[&ROUTE], ..Probe::new("pause-image", "", pause_calls) };

/// Each node's own way to each registry.
pub static CONTACT: Probe = Probe {
    uses: &[&ROUTE],
    python: Some(question::PROGRAM),
    scope: Scope::Throttled,
    ..Probe::new("registry", "", |context| contact_calls(context).into_iter().chain(sources_call(context)).collect())
};

/// The images, which are the same for all nodes that reach the same servers with the same login.
pub static IMAGES: Probe = Probe {
    uses: &[&CONTACT],
    scope: Scope::PerGroup { key: group_key, holds_for_group: contact::list_is_answered },
    ..Probe::new("registry-images", "", |context| Vec::from_iter(list_call(context).or_else(|| lists_call(context))))
};

fn registry_of(context: &ProbeContext) -> Option<Registry> {
    let registry = list::registry(context.plan, &context.node.settings, context.control).ok()?;
    registry.filter(|_| context.node.runs_kubelet())
}

fn pulls_of<'a>(context: &ProbeContext<'a>) -> Option<Pulls<'a>> {
    Pulls::of(context.plan, context.node, context.readings, context.supply)
}

fn route_calls(context: &ProbeContext) -> Vec<Call> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let may_pull = context.supply.is_some_and(|supply| !supply.images.is_empty() || !supply.registries.is_empty());
    if registry_of(context).is_none() && !may_pull {
        return Vec::new();
    }
    let of_loaded = loaded::call(settings, readings).filter(|_| pulls_of(context).is_some());
    route::calls(settings, readings).into_iter().chain(of_loaded).collect()
}

fn pause_calls(context: &ProbeContext) -> Vec<Call> {
    registry_of(context).map(|_| pause::calls(&context.node.settings, context.readings)).unwrap_or_default()
}

/// The route to the registry, and where it would keep the listed images if a check wants them.
fn route_and_list(context: &ProbeContext, registry: &Registry) -> Option<(Route, Vec<Lookup>)> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let mut route = Route::to_registry(registry, settings, readings).ok()?;
    route.exempt_if_in_cluster(settings, context.plan);
    let images = context.runs(&IMAGES).then(|| list::images(context.plan, settings, context.control).ok());
    let is_hub_mirror = Route::mirrors_docker_hub(registry, settings, readings);
    let lookup = |image| match registry.lookup(image, is_hub_mirror) {
        lookup if drops_folder(context.supply, registry, image) => lookup.without_folder(registry, image),
        lookup => lookup,
    };
    Some((route, images.iter().flatten().flatten().map(lookup).collect()))
}

fn contact_calls(context: &ProbeContext) -> Vec<Call> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let Some(registry) = registry_of(context) else { return Vec::new() };
    let pause = context.runs(&PAUSE).then(|| pause::image(settings, readings).ok().flatten()).flatten();
    let (own_pause, other_pause) = match pause {
        Some(image) if image.host() == registry.host => (Some(image.lookup()), None),
        other => (None, other),
    };
    let is_wanted = own_pause.is_some() || pulls_of(context).is_none_or(|pulls| pulls.also_tries(&registry));
    let at_registry = route_and_list(context, &registry).filter(|_| is_wanted).and_then(|(route, listed)| {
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

/// The route to each registry that the installer pulls from, and its images if a check wants them.
fn routes_and_lists(context: &ProbeContext) -> Option<Vec<(Route, Vec<Lookup>)>> {
    let pulls = pulls_of(context).filter(|_| !loaded::is_awaited(&context.node.settings, context.readings))?;
    let lookups = |images: &[Image]| images.iter().filter(|_| context.runs(&IMAGES)).map(Image::lookup).collect();
    pulls.sources.iter().map(|source| Some((pulls.route(source).ok()?, lookups(&source.images)))).collect()
}

fn sources_call(context: &ProbeContext) -> Option<Call> {
    let all = routes_and_lists(context)?;
    let questions = all.iter().map(|(route, images)| Question { first_listed: images.first(), ..Question::by(route) });
    Question::call_all(&Vec::from_iter(questions), contact::OF_SOURCES, context.readings)
}

/// Only of the registries that answer this node.
fn lists_call(context: &ProbeContext) -> Option<Call> {
    let all = routes_and_lists(context)?;
    let usable =
        all.iter().filter(|(route, images)| !images.is_empty() && contact::works(&route.host, context.readings));
    let questions = usable.map(|(route, images)| Question { images, ..Question::by(route) });
    Question::call_all(&Vec::from_iter(questions), contact::LISTS_OF_SOURCES, context.readings)
}

/// Like nodes would ask the same question, and have met the same on their own way.
fn group_key(context: &ProbeContext) -> Option<String> {
    let (ways, call) = match list_call(context) {
        Some(call) => (contact::ways_that_work(context.readings)?, call),
        None => (contact::ways_to_sources(context.readings)?, lists_call(context)?),
    };
    Some(format!("{:?}", (ways, call)))
}
