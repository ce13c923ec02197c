//! What the installer will pull on one host, by registry.

use indexmap::IndexMap;

use super::contact::Contact;
use super::loaded;
use super::name::{DOCKER_HUB, Image, Registry};
use super::route::{self, Route};
use crate::facts::Readings;
use crate::model::Fact;
use crate::plan::supply::{Fetcher, Supply};
use crate::plan::{NodePlan, Plan, setting};

/// Where projects publish their images. An installer that is left alone pulls from these.
const PUBLIC: [&str; 9] = [
    DOCKER_HUB,
    "registry-1.docker.io",
    "registry.k8s.io",
    "k8s.gcr.io",
    "gcr.io",
    "quay.io",
    "ghcr.io",
    "mcr.microsoft.com",
    "public.ecr.aws",
];

/// One registry that the installer pulls from.
#[derive(Default)]
pub struct Source {
    /// As image names give it.
    pub host: String,
    /// Those of the installer that lead there.
    pub variables: Vec<String>,
    /// It is empty where the inventory names a repository and the versions are not known.
    pub images: Vec<Image>,
}

impl Source {
    pub fn is_public(&self) -> bool {
        is_public_registry(&self.host)
    }
}

pub fn is_public_registry(host: &str) -> bool {
    PUBLIC.contains(&host)
}

/// A name that no runtime takes.
pub struct Malformed<'a> {
    pub text: &'a str,
    pub variable: Option<&'a str>,
}

pub struct Pulls<'a> {
    pub supply: &'a Supply,
    /// Empty when another machine pulls for this one.
    pub sources: Vec<Source>,
    pub malformed: Vec<Malformed<'a>>,
    /// How many of the images the node holds already.
    pub loaded: usize,
    plan: &'a Plan,
    node: &'a NodePlan,
    readings: &'a Readings,
}

impl<'a> Pulls<'a> {
    /// `None` where the `images` setting replaces the installer's list, or nothing is known of that list.
    pub fn of(plan: &'a Plan, node: &'a NodePlan, readings: &'a Readings, supply: Option<&'a Supply>) -> Option<Self> {
        let supply = supply.filter(|_| !has_own_list(node))?;
        let mut pulls = Self { supply, sources: Vec::new(), malformed: Vec::new(), loaded: 0, plan, node, readings };
        pulls.group_by_registry();
        // Without the tree a public registry is only a guess at a default, unless the site shows that it has its own.
        let is_offline = || {
            matches!(node.settings.value(setting::REGISTRY), Ok(Some(_)))
                || !pulls.malformed.is_empty()
                || pulls.sources.iter().any(|source| !pulls.goes_public(source))
        };
        if !supply.is_complete && !is_offline() {
            return None;
        }
        if supply.fetcher != Fetcher::Itself {
            pulls.sources.clear();
        }
        (supply.is_complete || !supply.images.is_empty() || !supply.registries.is_empty()).then_some(pulls)
    }

    fn group_by_registry(&mut self) {
        let (supply, held) = (self.supply, loaded::names(self.readings));
        let mut sources: IndexMap<String, Source> = IndexMap::new();
        let mut add = |host: &str, variable: &Option<String>, image: Option<Image>| {
            let source = sources.entry(host.to_owned()).or_insert(Source { host: host.into(), ..Source::default() });
            source.variables.extend(variable.clone().filter(|variable| !source.variables.contains(variable)));
            source.images.extend(image.filter(|image| !source.images.contains(image)));
        };
        for item in &supply.images {
            match item.reference.parse().map(|image| route::rewritten(image, &self.node.settings)) {
                Ok(image) if held.contains(&image.full_name()) => self.loaded += 1,
                Ok(image) => add(image.clone().host(), &item.variable, Some(image)),
                Err(_) => self.malformed.push(Malformed { text: &item.reference, variable: item.variable.as_deref() }),
            }
        }
        // A site that has loaded every known image needs no registry for the unknown ones either.
        let is_loaded = self.loaded > 0 && self.loaded == supply.images.len();
        let lacks_names = !supply.is_complete && !is_loaded && self.node.runs_kubelet();
        for repository in supply.registries.iter().filter(|_| lacks_names) {
            let variable = Some(repository.variable.clone());
            match format!("{}/name", repository.address).parse::<Image>() {
                Ok(image) => add(image.host(), &variable, None),
                Err(_) => {
                    self.malformed.push(Malformed { text: &repository.address, variable: Some(&repository.variable) });
                }
            }
        }
        self.sources = sources.into_values().collect();
    }

    /// The `registry` setting, if it can be read.
    pub fn configured(&self) -> Option<Registry> {
        self.node.settings.parsed(setting::REGISTRY).ok()?
    }

    pub fn route(&self, source: &Source) -> Fact<Route> {
        let (settings, readings) = (&self.node.settings, self.readings);
        let mut route = match self.configured().filter(|registry| registry.host == source.host) {
            Some(registry) => Route::to_registry(&registry, settings, readings)?,
            None => Route::to(&source.host, settings, readings)?,
        };
        route.exempt_if_in_cluster(settings, self.plan);
        Ok(route)
    }

    pub fn contact(&self, source: &Source) -> Fact<Contact> {
        Contact::by(self.route(source)?, self.readings)
    }

    /// Whether it is a public registry, and no mirror stands in for it.
    pub fn goes_public(&self, source: &Source) -> bool {
        let has_mirror = |route: Route| route.endpoints.iter().any(|way| !PUBLIC.contains(&way.authority.as_str()));
        source.is_public() && !self.route(source).is_ok_and(has_mirror)
    }

    /// Whether an image may come from this server, as a registry or as a mirror.
    pub fn uses(&self, host: &str) -> bool {
        let leads_there = |route: Route| route.endpoints.iter().any(|way| way.authority == host);
        self.sources.iter().any(|source| source.host == host || self.route(source).is_ok_and(leads_there))
    }

    /// Whether the `registry` setting is tried apart from the sources. An installer's variable for it only counts
    /// through them, unless it was left unused; gapcheck's own always counts.
    pub fn also_tries(&self, registry: &Registry) -> bool {
        if self.node.settings.is_on(setting::INSISTS_ON_REGISTRY) == Ok(true) {
            return self.sources.iter().all(|source| source.host != registry.host);
        }
        !self.sources.is_empty() && !self.uses(&registry.host)
    }
}

fn has_own_list(node: &NodePlan) -> bool {
    node.settings.value(setting::IMAGES) != Ok(None)
}

/// Whether the installer's repositories in this registry leave out the public registry's name, which some mirroring
/// tools keep as a folder.
pub fn drops_folder(supply: Option<&Supply>, registry: &Registry, image: &Image) -> bool {
    let all =
        supply.iter().flat_map(|supply| &supply.registries).filter_map(|own| own.address.parse::<Registry>().ok());
    let folders: Vec<String> = all.filter(|own| own.host == registry.host).map(|own| own.prefix).collect();
    !folders.is_empty() && !folders.iter().any(|folder| folder.split('/').any(|part| part == image.host()))
}
