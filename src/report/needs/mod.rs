//! What the whole fleet needs, for `gapcheck plan`.

mod json;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
pub use json::write as write_json;
pub use text::{List, write as write_text, write_findings, write_list};

use crate::checks::download::gaps;
use crate::checks::{broken_asserts, objections, package_gap};
use crate::model::{Code, Finding, Findings, Grade, Language, Message, ToMessage, msg};
use crate::plan::supply::{Fetcher, File, Image, Package, Supply};
use crate::plan::{NodePlan, Plan, setting};
use crate::util::sanitize;

pub struct Needs<'a> {
    plan: &'a Plan,
    language: Language,
    /// What the nodes were taken for.
    system: String,
    files: Vec<Needed<&'a File>>,
    images: Vec<Needed<&'a Image>>,
    packages: Vec<Needed<&'a Package>>,
    /// What was seen in a bundle.
    in_bundle: IndexSet<Message>,
    /// The hosts that fetch for the others.
    fetchers: BTreeSet<&'a str>,
    /// True when the tree or the profile gives the whole lists, and they have no gap.
    is_complete: bool,
    /// What will stop the installer, and what could not be worked out.
    findings: Vec<Needed<Finding>>,
}

struct Needed<T> {
    item: T,
    /// Indices into the plan. Empty for what only the host that fetches for all takes.
    hosts: Vec<usize>,
}

impl<'a> Needs<'a> {
    /// `supplies`, and the images that the user has `listed`, are by index into the plan.
    pub fn new(
        plan: &'a Plan,
        system: String,
        supplies: &'a [(usize, Supply)],
        listed: &'a [Arc<[Image]>],
        language: Language,
    ) -> Self {
        let all = || supplies.iter().map(|(index, supply)| (*index, supply));
        let files = all().flat_map(|(index, supply)| {
            supply
                .files
                .iter()
                .chain(&supply.carried)
                .map(move |file| (&file.url, file, (!file.is_for_others).then_some(index)))
        });
        let images = all().flat_map(|(index, supply)| {
            let is_further = |image: &&Image| supply.images.iter().all(|own| own.reference != image.reference);
            let images = supply.images.iter().chain(listed[index].iter().filter(is_further));
            images.map(move |image| (&image.reference, image, (!image.is_for_others).then_some(index)))
        });
        let packages =
            all().flat_map(|(index, supply)| supply.packages.iter().map(move |it| (&it.spec, it, Some(index))));
        let fetchers = all().filter_map(|(_, supply)| match &supply.fetcher {
            Fetcher::Itself => None,
            Fetcher::Host(name) => Some(name.as_str()),
            Fetcher::Control => Some("the control machine"),
        });
        let mut needs = Self {
            plan,
            language,
            system,
            files: merged(files),
            images: merged(images),
            packages: merged(packages),
            in_bundle: IndexSet::new(),
            fetchers: fetchers.collect(),
            is_complete: !supplies.is_empty() && all().all(|(_, supply)| supply.is_complete && supply.gaps.is_empty()),
            findings: Vec::new(),
        };
        needs.add_findings(all().flat_map(|(index, supply)| {
            let of_packages = supply.package_gaps.iter().map(package_gap);
            let found = gaps::findings(&supply.gaps, plan).into_iter().chain(of_packages);
            found.chain(unusable_lists(&plan.nodes[index], supply)).map(move |finding| (finding, Some(index)))
        }));
        let nodes = plan.nodes.iter().enumerate();
        needs.add_findings(nodes.filter_map(|(index, node)| Some((unknown_ports(node)?, Some(index)))));
        // An inventory is often unfinished when its bundle is made, and the lists hold all the same.
        let objections = if plan.takes_no_tree { broken_asserts(plan) } else { objections::to_inventory(plan) };
        needs.add_findings(objections.into_iter().map(|it| (it.fails_only_if(false), None)));
        needs
    }

    pub fn add_bundle(&mut self, findings: Findings) {
        let passes = findings.iter().filter(|finding| finding.grade == Grade::Pass);
        self.in_bundle.extend(passes.map(|finding| finding.message.clone()));
        self.add_findings(findings.into_iter().map(|finding| (finding, None)));
    }

    /// Each with the index of its host, if it has one.
    fn add_findings(&mut self, findings: impl IntoIterator<Item = (Finding, Option<usize>)>) {
        let keyed = findings.into_iter().map(|(finding, host)| (finding.message.clone(), finding, host));
        self.findings.extend(merged(keyed.filter(|(_, finding, _)| finding.grade < Grade::Waived)));
        self.findings.sort_by_key(|finding| finding.item.grade);
    }

    /// False when the install will stop, or a tree's lists or the user's could not be worked out in full.
    pub fn is_sound(&self) -> bool {
        let has_gaps = self.plan.tree.is_some() && self.plan.profile.supply.table.is_some() && !self.is_complete;
        !has_gaps && self.findings.iter().all(|finding| finding.item.grade > Grade::Unknown)
    }

    fn say(&self, message: impl ToMessage) -> String {
        sanitize::line(message.to_message().render(self.language))
    }

    fn names(&self, hosts: &[usize]) -> Vec<&'a str> {
        hosts.iter().map(|&index| self.plan.nodes[index].name.as_str()).collect()
    }
}

/// The user's own lists that cannot be rendered, and whose items the plan therefore lacks.
fn unusable_lists(node: &NodePlan, supply: &Supply) -> Vec<Finding> {
    let images = node.settings.value(setting::IMAGES).err().filter(|_| node.runs_kubelet());
    let packages = node.settings.get(setting::PACKAGES).err().filter(|_| supply.package_setup.format.is_some());
    images.into_iter().chain(packages).map(Finding::from).collect()
}

/// Only a warning, since the lists of what to bring hold all the same.
fn unknown_ports(node: &NodePlan) -> Option<Finding> {
    let why = node.ports().err()?.message;
    let message = msg!("the firewall request lacks these hosts' own ports: {why}", why);
    Some(Finding::unverified(Code::FACT_MISSING, message))
}

/// One item for each key, in the order of first mention. The mentions of one host must stand together.
fn merged<K: std::hash::Hash + Eq, T>(items: impl Iterator<Item = (K, T, Option<usize>)>) -> Vec<Needed<T>> {
    let mut all = IndexMap::new();
    for (key, item, host) in items {
        let hosts = &mut all.entry(key).or_insert(Needed { item, hosts: Vec::new() }).hosts;
        if hosts.last() != host.as_ref() {
            hosts.extend(host);
        }
    }
    all.into_values().collect()
}
