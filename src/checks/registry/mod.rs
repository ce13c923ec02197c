//! `registry.*`: the image registry, as each node's runtime will see it.

mod certificate;
mod diagnosis;
mod images;
mod list;
mod name;
mod pause;
mod reachable;
mod route;
mod sandbox;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use list::ensure_image_lists;
use name::{Image, Registry};
use route::Route;
use survey::{Lookup, Survey};

use super::{Check, Node};
use crate::checks::{Need, placeholder};
use crate::facts::{Call, Probe, ProbeContext, Readings, dial, runtime};
use crate::model::{Fact, Missing};
use crate::plan::{Settings, setting};
use crate::util::location::without_port;
use crate::verdict::Verdict;

pub const CHECKS: &[Check] = &[reachable::CHECK, images::CHECK, sandbox::CHECK];

/// What the three checks have in common.
const BASE: Check = Check {
    roles: crate::plan::role::KUBELETS,
    needs: &[Need::Fact(&runtime::PROBE), Need::Fact(&PROBE), Need::Control(crate::control::Part::ImageLists)],
    ..Check::BASE
};
const KEY: &str = "registry";

static PROBE: Probe = Probe {
    uses: &[&runtime::PROBE],
    python: Some(survey::PROGRAM),
    ..Probe::new("registry", include_str!("../../../checks/probes/registry.sh"), calls)
};

fn calls(context: &ProbeContext) -> Vec<Call> {
    let (settings, readings) = (&context.node.settings, context.readings);
    let listed = || list::images(settings, context.control);
    let Ok(Some(registry)) = configured(settings, listed) else { return Vec::new() };
    let mut calls = route::calls(settings, readings);
    let mut pause = None;
    if context.wants(sandbox::CHECK.id) {
        calls.extend(sandbox::calls(context, &registry));
        pause = pause::image(settings, readings).ok().flatten().filter(|image| image.host() == registry.host);
    }
    if let Ok(mut route) = Route::to_registry(&registry, settings, readings) {
        route.proxy.exempt_if_in_cluster(without_port(&registry.host), settings, context.plan);
        let listed = context.wants(images::CHECK.id).then(listed).and_then(Result::ok).unwrap_or_default();
        let is_hub_mirror = Route::mirrors_docker_hub(&registry, settings, readings);
        let mut lookups: Vec<Lookup> = listed.iter().map(|image| registry.lookup(image, is_hub_mirror)).collect();
        // The pause image goes last, in the same request, which saves a round trip.
        lookups.extend(pause.as_ref().map(Image::lookup));
        calls.extend(survey::call(KEY, &route, &lookups, readings));
    }
    calls
}

/// The `registry` setting, or else the one registry that every listed image names.
fn configured(settings: &Settings, listed: impl FnOnce() -> Fact<Vec<Image>>) -> Fact<Option<Registry>> {
    if let Some(registry) = settings.parsed(setting::REGISTRY)? {
        return Ok(Some(registry));
    }
    let images = listed().unwrap_or_default();
    let first = images.first().and_then(|image| image.named_host.as_deref());
    let common = first.filter(|host| images.iter().all(|image| image.named_host.as_deref() == Some(host)));
    Ok(common.and_then(|host| host.parse().ok()))
}

fn listed_images(node: &Node) -> Fact<Vec<Image>> {
    list::images(node.settings, &node.fleet.snapshot.control)
}

fn registry_of(node: &Node) -> Fact<Option<Registry>> {
    placeholder::ensure_none(node, setting::REGISTRY)?;
    configured(node.settings, || listed_images(node))
}

fn not_configured() -> Verdict {
    Verdict::not_applicable("no registry is set (gapcheck_registry)")
}

/// The ways to the registry, and what the node met on them.
struct Contact {
    route: Route,
    survey: Survey,
}

impl Contact {
    fn read(route: Route, key: &str, readings: &Readings) -> Fact<Self> {
        let survey: Survey = dial::answer(readings, key)?;
        if survey.visits.is_empty() || survey.visits.len() > route.endpoints.len() {
            return Err(Missing::because("the node's reply about the registry does not fit the question"));
        }
        Ok(Self { route, survey })
    }

    fn with_registry(node: &Node, registry: &Registry) -> Fact<Arc<Self>> {
        node.once(|| Self::read(Route::to_registry(registry, node.settings, node.readings)?, KEY, node.readings))
    }

    fn attempts(&self) -> impl Iterator<Item = (&route::Endpoint, &survey::Visit)> {
        self.route.endpoints.iter().zip(&self.survey.visits)
    }

    fn working(&self) -> Option<(&route::Endpoint, &survey::Visit)> {
        self.attempts().find(|(_, visit)| visit.fault.is_none())
    }

    /// The skip for a registry that the installer has yet to start.
    fn not_started(&self) -> Option<Verdict> {
        let is_silent = |visit: &survey::Visit| visit.fault.as_ref().is_some_and(dial::Fault::is_silence);
        (self.route.is_deployed && self.survey.visits.iter().all(is_silent)).then(|| {
            Verdict::not_applicable(format!("{} does not answer yet; the installer starts it", self.route.host))
        })
    }
}
