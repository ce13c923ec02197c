//! The hosts whose needs a bundle must meet.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::checks::{Fleet, Node};
use crate::control::bundle::Bundle;
use crate::facts::registry::list;
use crate::facts::system::os::{Distribution, architecture_names};
use crate::model::{Fact, Finding, Findings, Message, Missing, causes, msg};
use crate::plan::supply::Supply;
use crate::plan::{Settings, role};

causes!(BundleUncompared);

pub struct Host<'a> {
    pub name: &'a str,
    pub is_member: bool,
    pub supply: &'a Supply,
    pub settings: &'a Settings,
    /// Those that the user lists, beyond the installer's.
    pub further_images: Vec<String>,
    /// As Go spells it.
    pub architecture: &'a str,
    pub system: Option<Distribution>,
}

impl<'a> Host<'a> {
    pub fn of(node: &Node<'a>) -> Fact<Self> {
        let architecture = architecture_names(node.readings)?.go;
        let supply = node.supply().ok_or_else(|| Missing::new(msg!("what this node needs was not worked out")))?;
        // A list that cannot be read is the fault of the check that pulls its images.
        let listed = list::images(node.fleet.plan, node.settings, &node.fleet.snapshot.control).unwrap_or_default();
        Ok(Self {
            name: &node.plan.name,
            is_member: node.plan.has_any(role::MEMBERS),
            supply,
            settings: node.settings,
            further_images: listed.into_iter().map(|image| image.name).collect(),
            architecture,
            system: Distribution::read(node.readings).ok(),
        })
    }
}

/// `None` when there is nothing to look into.
pub fn bundle(fleet: &Fleet) -> Fact<Option<Arc<Bundle>>> {
    if fleet.snapshot.selection.bundles.is_empty() && !has_own_folders(fleet) {
        return Ok(None);
    }
    let bundle = (*fleet.once(|| Bundle::read(&fleet.snapshot.control).map(Arc::new))).clone()?;
    Ok(Some(bundle).filter(|bundle| bundle.listings().next().is_some()))
}

fn has_own_folders(fleet: &Fleet) -> bool {
    struct Answer(bool);
    let has = |node: Node| node.supply().is_some_and(|supply| !supply.shipped.folders.is_empty());
    fleet.once(|| Answer(fleet.nodes().any(has))).0
}

pub fn no_bundle() -> Finding {
    Finding::not_applicable(msg!("there is no bundle to look into; --bundle names one"))
}

/// Compares the bundle with the nodes that could be read. Each of the others has a failure of its own.
pub fn for_fleet(fleet: &Fleet, compare: fn(&Bundle, &[Host]) -> Findings) -> Fact<Findings> {
    let Some(bundle) = bundle(fleet)? else { return Ok(no_bundle().into()) };
    let (mut hosts, mut unread) = (Vec::new(), Vec::new());
    for node in fleet.nodes() {
        match Host::of(&node) {
            Ok(host) => hosts.push(host),
            Err(_) => unread.push(node.plan.name.as_str()),
        }
    }
    let mut findings = compare(&bundle, &hosts);
    if !unread.is_empty() {
        let message =
            msg!("what {hosts} will need is unknown, and was not looked for", hosts = Message::some_of(unread, 3));
        findings.add(Finding::unverified(Cause::BundleUncompared, message).about("hosts"));
    }
    Ok(findings)
}

/// Each distinct need, with the hosts that have it.
pub fn distinct<'a, K: Hash + Eq, I: IntoIterator<Item = K>>(
    hosts: &'a [Host<'a>],
    needs: impl Fn(&'a Host<'a>) -> I,
) -> IndexMap<K, Vec<&'a str>> {
    let mut all: IndexMap<K, Vec<&str>> = IndexMap::new();
    for host in hosts {
        needs(host).into_iter().for_each(|need| all.entry(need).or_default().push(host.name));
    }
    all.values_mut().for_each(Vec::dedup);
    all
}

/// Says so when the list of files, or of images, is not all that the installer will fetch.
pub fn short_list(hosts: &[Host], of_images: bool) -> Option<Finding> {
    let gaps = distinct(hosts, |host| {
        host.supply.gaps.iter().filter(move |gap| gap.is_image == of_images).map(|gap| &gap.name)
    });
    let message = if hosts.iter().any(|host| !host.supply.is_complete && host.supply.shipped.is_empty()) {
        msg!("the bundle was compared only with what the inventory names; --installer-dir gives the whole list")
    } else if !gaps.is_empty() {
        msg!("{names} could not be worked out, and was not looked for", names = Message::some_of(gaps.keys(), 5))
    } else {
        return None;
    };
    Some(Finding::unverified(Cause::BundleUncompared, message).about("list"))
}
