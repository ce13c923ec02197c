use std::collections::{BTreeSet, HashMap};

use regex::regex;

use super::demand::{self, Host};
use super::lack::{self, Lack, Near};
use super::shipped;
use crate::checks::{Check, Judge, Need, Node};
use crate::control::Part;
use crate::control::bundle::Bundle;
use crate::control::bundle::listing::{Content, Listing, Package};
use crate::facts::packages;
use crate::facts::packages::installed::{self, Installed};
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg, plural};
use crate::plan::supply::shipped::Kind;
use crate::util::location::file_name;

causes!(BundleOtherSystem);

pub const CHECK: Check = Check {
    id: Id::BundleOs,
    title: "The bundle has packages for this node's system",
    doc: "\
## What it checks
Reads the headers of the rpm and deb files in each `--bundle`. Fails when they are for another family, release or
architecture than this node's, or lack a version that the installer pins. Warns of any other needed package that is
neither among them nor installed. Dependencies are left to `repo.packages`, once the packages are served. For an
installer that ships a disc image or an archive for each system, it looks for that of this node's exact release.

## Why it matters
Packages are gathered on one machine, for that machine's system. On a node of another release the install stops at its
first package, often with a message about repository metadata.

## How to fix
Gather the packages on a machine of the same release and architecture as the node, as with `dnf download --resolve
--alldeps`, or give the node a release that the bundle serves.",
    needs: &[Need::Control(Part::Bundle), Need::Fact(&packages::LOCAL)],
    causes: &[Cause::CODES, lack::Cause::CODES, demand::Cause::CODES, shipped::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let Some(bundle) = demand::bundle(node.fleet)? else { return Ok(demand::no_bundle().into()) };
    // A database that cannot be read only makes more packages count as needed.
    let installed = Installed::read(node.readings).unwrap_or_default();
    Ok(compare(&bundle, &node.fleet.once(|| Index::of(&bundle)), &Host::of(node)?, Some(&installed)))
}

#[derive(Default)]
pub struct Index {
    /// A name or capability -> positions among the packages of `--bundle`.
    providers: HashMap<String, Vec<usize>>,
    /// Whether it is a deb, the release that its version names, and its architecture.
    systems: BTreeSet<(bool, Option<String>, Option<String>)>,
}

impl Index {
    pub fn of(bundle: &Bundle) -> Self {
        let mut index = Self::default();
        for (position, package) in bundle.given.iter().flat_map(|listing| &listing.packages).enumerate() {
            index.systems.insert((package.is_deb, release_of(package), package.architecture.clone()));
            let names = package.provides.iter().chain([&package.name]);
            names.for_each(|name| index.providers.entry(name.clone()).or_default().push(position));
        }
        index
    }
}

/// `installed` is `None` for a host that was not logged in to.
pub fn compare(bundle: &Bundle, index: &Index, host: &Host, installed: Option<&Installed>) -> Findings {
    let mut findings = shipped::compare(bundle, std::slice::from_ref(host), &[Kind::Packages]);
    let has_packages =
        |it: &&Listing| !it.packages.is_empty() || it.faults.iter().any(|it| it.holds == Content::Packages);
    if let Some(listing) = bundle.given.as_ref().filter(has_packages).filter(|_| findings.is_empty()) {
        findings.add(match &host.system {
            Some(system) => other_system(index, system, host.architecture).map_or_else(
                || lack::behind_torn_files(bundle, of_packages(listing, index, host, system, installed)),
                Into::into,
            ),
            None => {
                let message =
                    msg!("the packages were not compared, since the system is unknown; plan takes it from --os");
                Finding::unverified(demand::Cause::BundleUncompared, message).about("system").into()
            }
        });
    }
    if findings.is_empty() { Finding::not_applicable(msg!("the bundle has no packages")).into() } else { findings }
}

/// `el9` of `1.7-5.el9_2`, and `ubuntu22.04` of `5:26.1.4-1~ubuntu.22.04~jammy`.
fn release_of(package: &Package) -> Option<String> {
    let (rpm, deb) = (
        regex!(r"[.+](el|fc|amzn|ky|oe|an)(\d+)"),
        regex!(r"(deb)(?:ian\.)?(\d\d?)(?:u\d|~)|(ubuntu)(?:\d*[.~])(\d\d\.\d\d)"),
    );
    let found = if package.is_deb { deb } else { rpm }.captures(&package.version)?;
    Some(found.iter().skip(1).flatten().map(|part| part.as_str()).collect())
}

/// Whether packages of this release are for the system; `None` where that cannot be told, as for el8 on openEuler.
fn serves(release: &str, system: &Distribution) -> Option<bool> {
    let (kind, number) = release.split_at(release.find(|c: char| c.is_ascii_digit())?);
    let major = system.version.split('.').next().unwrap_or_default();
    let is_enterprise = matches!(&*system.id, "rhel" | "centos" | "rocky" | "almalinux" | "ol");
    match (kind, &*system.id) {
        ("el", _) if is_enterprise => Some(number == major),
        (_, _) if is_enterprise => Some(false),
        ("fc", "fedora") | ("amzn", "amzn") | ("an", "anolis") | ("deb", "debian") => Some(number == major),
        ("oe", "openeuler") => Some(number == system.version.replace('.', "")),
        ("ubuntu", "ubuntu") => Some(number == system.version),
        ("ubuntu", "debian") | ("deb", "ubuntu") => Some(false),
        _ => None,
    }
}

fn other_system(index: &Index, system: &Distribution, architecture: &str) -> Option<Finding> {
    let is_deb = system.family() == Family::Deb;
    let own = || index.systems.iter().filter(|(deb, ..)| *deb == is_deb);
    let fitting = || own().filter(|(_, _, built_for)| built_for.as_ref().is_none_or(|it| it == architecture));
    let verdicts: Vec<Option<bool>> =
        fitting().filter_map(|(_, release, _)| Some(serves(release.as_ref()?, system))).collect();
    let is_for_others = own().any(|(_, _, it)| it.is_some()) && !fitting().any(|(_, _, it)| it.is_some());
    let is_other_release = !verdicts.is_empty() && verdicts.iter().all(|verdict| *verdict == Some(false));
    if index.systems.is_empty() || own().next().is_some() && !is_for_others && !is_other_release {
        return None;
    }
    let has_named = index.systems.iter().any(|(_, release, _)| release.is_some());
    let describe = |(deb, release, architecture): &(bool, Option<String>, Option<String>)| {
        let kind = release.as_deref().or((!has_named).then_some(if *deb { "deb" } else { "rpm" }))?;
        Some(format!("{kind} {}", architecture.as_deref().unwrap_or_default()).trim().to_owned())
    };
    let has = Message::some_of(index.systems.iter().filter_map(describe), 4);
    let wanted = format!("{} {} {architecture}", system.name, system.version);
    let remedy = msg!("# Gather the packages on a machine with {wanted}, and add them to the bundle.", wanted);
    let message = msg!("the bundle has no packages for {wanted}; it has those for {has}", wanted, has);
    // Few debs name a release, and one that does may have been carried into the next.
    let is_certain = own().next().is_none() || is_for_others || !is_deb || !fitting().any(|(_, it, _)| it.is_none());
    Some(Finding::fail(Cause::BundleOtherSystem, message, remedy).about(wanted).fails_only_if(is_certain))
}

fn of_packages(
    listing: &Listing,
    index: &Index,
    host: &Host,
    system: &Distribution,
    installed: Option<&Installed>,
) -> Findings {
    let (mut findings, mut lacks, mut found) = (Findings::default(), Vec::new(), 0);
    for wanted in &host.supply.packages {
        let mut like: Vec<&Package> =
            index.providers.get(&wanted.name).into_iter().flatten().map(|at| &listing.packages[*at]).collect();
        let instead = like.iter().map(|package| package.path.clone()).collect();
        let is_for_system =
            |it: &&Package| it.is_deb || release_of(it).and_then(|release| serves(&release, system)) != Some(false);
        like.retain(|package| package.is_deb == (system.family() == Family::Deb) && is_for_system(package));
        let fits = |package: &&Package| package.architecture.as_ref().is_none_or(|own| own == host.architecture);
        let of_version = || like.iter().copied().filter(|package| wanted.accepts(&package.version));
        if of_version().any(|package| fits(&package)) {
            found += 1;
            continue;
        }
        let near =
            match Near::architectures(of_version().filter_map(|it| it.architecture.as_deref()), host.architecture) {
                Near::Nothing => {
                    Near::versions(like.iter().map(|it| &*it.version), wanted.version.as_deref().unwrap_or_default())
                }
                near => near,
            };
        let is_it = |it: &installed::Package| it.name == wanted.name && wanted.accepts(it.version);
        if !installed.is_some_and(|installed| installed.packages.iter().any(is_it)) {
            lacks.push(Lack { name: wanted.name.clone(), wanted: wanted.spec.clone(), near, instead });
        }
    }
    for fault in listing.faults.iter().filter(|fault| fault.holds == Content::Packages) {
        let name = file_name(&fault.path);
        let is_its = |lack: &Lack| name.strip_prefix(&lack.name).is_some_and(|rest| regex!(r"^[-_]\d").is_match(rest));
        lacks.retain(|lack| !is_its(lack));
        findings.add(lack::of_fault(fault));
    }
    let advice = msg!(
        "# Download each needed package and its dependencies on a machine of this release, and add them to the bundle."
    );
    // On a node, repo.packages shows whether its own repositories make up for the bundle.
    let is_pinned = |lack: &Lack| lack.name != lack.wanted;
    let (certain, likely): (Vec<Lack>, Vec<Lack>) =
        lacks.into_iter().partition(|it| installed.is_none() || is_pinned(it) || it.near != Near::Nothing);
    findings.add(lack::findings("packages", certain, &advice));
    findings.add(
        lack::findings("packages", likely, &advice).map(|it| it.fails_only_if(false).explained_by([Id::RepoPackages])),
    );
    let packages = plural!(found, "{count} needed package", "{count} needed packages");
    let (name, version) = (&system.name, &system.version);
    let mut releases = index.systems.iter().filter_map(|(_, release, _)| release.as_deref());
    findings.or_pass(if releases.any(|release| serves(release, system) == Some(true)) {
        msg!("the bundle serves {name} {version}, and has {packages}", name, version, packages)
    } else {
        msg!(
            "the bundle has {packages}; their versions do not tell whether they are for {name} {version}",
            packages,
            name,
            version
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundle_serves_only_a_release_that_its_packages_name() {
        let package = Package { name: "socat".into(), version: "1-1.el8".into(), ..Package::default() };
        let listing = Listing { packages: vec![package], ..Listing::default() };
        let bundle = Bundle { given: Some(listing), ..Bundle::default() };
        let said = |id: &str, version: &str| {
            let system = Distribution { id: id.into(), like: Vec::new(), name: id.into(), version: version.into() };
            let host = Host {
                name: "n",
                is_member: true,
                supply: &Default::default(),
                settings: &Default::default(),
                further_images: Vec::new(),
                architecture: "amd64",
                system: Some(system),
            };
            let found = compare(&bundle, &Index::of(&bundle), &host, None);
            found[0].message.english()
        };
        assert!(said("rocky", "8.10").contains("serves rocky 8.10"));
        assert!(said("openeuler", "22.03").contains("do not tell"));
    }
}
