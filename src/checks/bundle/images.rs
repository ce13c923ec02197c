use super::demand::{self, Host};
use super::image_index::{self, Index};
use super::lack::{self, Lack};
use super::{blobs, imports, shipped};
use crate::checks::{Check, Fleet, Judge, Need};
use crate::control::Part;
use crate::control::bundle::Bundle;
use crate::control::bundle::listing::Content;
use crate::facts::archive::Platform;
use crate::facts::registry::name::Image as Name;
use crate::model::{Finding, Findings, Id, Message, msg, plural};
use crate::plan::supply::Image;
use crate::plan::supply::shipped::{self as rules, Kind};
use crate::plan::{Certainty, setting};
use crate::util::location::file_name;

pub const CHECK: Check = Check {
    id: Id::BundleImages,
    title: "The image archives are whole, and hold every needed image",
    doc: "\
## What it checks
Reads the image archives and OCI folders in each `--bundle` and in the installer's own folders, in one pass and without
unpacking them. Fails when one is cut short or lacks a blob that its index names, and when no archive has a needed
image with its tag for a node's architecture. An image may come from any registry, since it is renamed when it is
pushed. Each layer's size is checked; `--hash-layers` checks its digest too.

RKE2, k3s and k0s import the archives in a folder of each node. Those are read there, and together with the ones that
the installer will copy they must hold the release's own images and its network plugin's, unless a registry is set. An
archive that cannot be unpacked on the node, for want of `zstd`, counts by its name.

## Why it matters
`docker save` keeps one architecture, that of the machine on which it ran, and a copy to a full disk leaves an archive
that looks whole. Either shows only when a node loads or starts the image.

## How to fix
Save the images again, naming the architecture: `skopeo copy --override-arch ARCH docker://IMAGE
docker-archive:FILE:IMAGE`. `gapcheck plan` lists them all.",
    needs: &[Need::Control(Part::Bundle), Need::Fact(&crate::facts::imports::PROBE)],
    causes: &[
        blobs::Cause::CODES,
        image_index::Cause::CODES,
        lack::Cause::CODES,
        demand::Cause::CODES,
        shipped::Cause::CODES,
        imports::Cause::CODES,
    ],
    judge: Judge::ControlAndImporters(&|fleet: &Fleet| demand::for_fleet(fleet, compare), &imports::judge),
    ..Check::BASE
};

pub fn compare(bundle: &Bundle, hosts: &[Host]) -> Findings {
    let mut findings = shipped::compare(bundle, hosts, &[Kind::ImageArchive]);
    let index = Index::of(bundle.listings().flat_map(|listing| &listing.images));
    let pulled = demand::distinct(hosts, |host| {
        let of_installer = host.supply.images.iter().map(|image| image.reference.as_str());
        let all = of_installer.chain(host.further_images.iter().map(String::as_str));
        all.filter(|_| bundle.given.is_some()).map(move |name| (name, host.architecture, None))
    });
    let shipped = demand::distinct(hosts, |host| {
        let needs = host.supply.shipped.needs.iter().filter(|need| need.kind == Kind::Image);
        needs.flat_map(move |need| {
            need.items
                .iter()
                .flatten()
                .flat_map(|names| names.first())
                .map(move |name| (name.as_str(), host.architecture, Some(need)))
        })
    });
    findings.add(shipped::unknown_items(hosts, &[Kind::Image, Kind::ImportedImage]));
    // A malformed name is the inventory's fault.
    let needed = pulled.into_keys().chain(shipped.into_keys());
    let needed: Vec<(Name, &str, Option<&rules::Need>)> =
        needed.filter_map(|(name, arch, need)| Some((name.parse().ok()?, arch, need))).collect();
    let (mut lacks, mut found) = (Vec::new(), 0);
    // An installer that pushes the images itself gives them whatever folders it will pull from.
    let pushes = hosts.iter().any(|host| host.settings.get(setting::PUSHES_IMAGES) == Ok(Some(Certainty::Yes)));
    for (name, architecture, _) in &needed {
        let is_loose = |image: &Image| image.tag_may_differ && image.reference == name.name;
        let takes_any_tag = hosts.iter().any(|host| host.supply.images.iter().any(is_loose));
        let path = if pushes { file_name(&name.path) } else { &name.path };
        let name = &Name { path: path.to_owned(), ..name.clone() };
        let outcome = match takes_any_tag {
            true => index.look_for_any_tag(name, architecture),
            false => index.look_for(name, architecture),
        };
        match outcome {
            Ok(doubt) => {
                found += usize::from(doubt.is_none());
                findings.add(doubt);
            }
            Err(lack) => lacks.push(lack),
        }
    }
    findings.add(blobs::broken(bundle.listings().flat_map(|listing| &listing.images)));
    let faults = bundle.listings().flat_map(|listing| &listing.faults).filter(|fault| fault.holds == Content::Images);
    let has_none = index.is_empty() && faults.clone().next().is_none();
    let names: Vec<&str> = needed.iter().map(|(name, ..)| name.path.as_str()).collect();
    findings.add(lack::behind_faults(faults, &names, &mut lacks));
    let rule_of = |lack: &Lack| needed.iter().find(|(name, ..)| name.name == lack.wanted).and_then(|(.., need)| *need);
    let mut by_rule: indexmap::IndexMap<_, Vec<Lack>> = indexmap::IndexMap::new();
    lacks.into_iter().for_each(|lack| {
        by_rule.entry(rule_of(&lack).map(|need| (&need.remedy, need.warn_only))).or_default().push(lack)
    });
    for (rule, lacks) in by_rule {
        findings.add(match rule {
            Some((remedy, warn_only)) => {
                lack::findings("images", lacks, &Message::verbatim(remedy)).map(|it| it.fails_only_if(!warn_only))
            }
            None if has_none => {
                let message = msg!("the bundle has no image archive; another --bundle can name those");
                Finding::unverified(demand::Cause::BundleUncompared, message).about("images").into()
            }
            None => lack::behind_torn_files(bundle, lack::findings("images", lacks, &advice())),
        });
    }
    if bundle.given.is_some() && !has_none {
        findings.add(demand::short_list(hosts, true));
    }
    let whole = bundle
        .listings()
        .flat_map(|listing| &listing.images)
        .filter(|image| image.platforms.iter().any(Platform::is_whole))
        .count();
    if whole > 0 {
        let images = plural!(whole, "{count} whole image", "{count} whole images");
        findings.add(Finding::pass(msg!(
            "the archives hold {images}, and meet {found} of {needed} needs",
            images,
            found,
            needed = needed.len()
        )));
    }
    if findings.is_empty() { Finding::not_applicable(msg!("there is no image archive")).into() } else { findings }
}

fn advice() -> Message {
    msg!("# Save each needed image where there is a network, and add it to the bundle.")
}
