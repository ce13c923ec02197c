//! The part of `bundle.images` that is about the archives which a node will import at start: its own, and those that
//! the installer brings it.

use regex::regex;
use wildmatch::WildMatch;

use super::blobs;
use super::demand::{self, Host};
use super::image_index::Index;
use super::lack::{self, Lack, Near};
use crate::checks::Node;
use crate::control::bundle::Bundle;
use crate::control::bundle::listing::Content as Holds;
use crate::control::bundle::listing::{Damage, Fault, is_within};
use crate::facts::archive::Image;
use crate::facts::imports::{self, Archive, Content};
use crate::facts::registry::name::Image as Name;
use crate::model::{Fact, Finding, Findings, Id, Message, causes, msg, plural};
use crate::plan::setting;
use crate::plan::supply::shipped::Kind;
use crate::util::location::file_name;

causes!(ImagesWithoutSource);

/// What one node will have to import.
#[derive(Default)]
struct Stock<'a> {
    /// The paths or addresses of the archives.
    names: Vec<String>,
    images: Vec<&'a Image>,
    /// Those of `names` that were not looked into.
    unread: Vec<String>,
    /// One is absent or torn. That is a finding of its own, on `(control)` unless the archive lies on the node.
    is_short: bool,
}

pub fn judge(node: &Node) -> Fact<Findings> {
    let (host, bundle) = (Host::of(node)?, demand::bundle(node.fleet)?);
    let archives = imports::archives(node.settings, node.readings)?;
    let mut stock = brought(bundle.as_deref(), &host)?;
    // An archive that the installer copies replaces the node's of that name.
    let is_kept = |archive: &&Archive| stock.names.iter().all(|name| file_name(name) != file_name(&archive.path));
    let (kept, mut found) = (Vec::from_iter(archives.iter().filter(is_kept)), Findings::default());
    for Archive { path, content } in kept {
        let fault = |damage| lack::of_fault(&Fault { path: path.clone(), holds: Holds::Images, damage });
        match content {
            Content::Images(images) => {
                found.add(blobs::broken(images.iter()));
                stock.images.extend(images);
            }
            Content::Torn(why) => found.add(fault(Damage::Torn(why.clone()))),
            Content::Unread(why) => {
                found.add(fault(Damage::Unread(why.clone())));
                stock.unread.push(path.clone());
            }
        }
        stock.is_short |= matches!(content, Content::Torn(_));
        stock.names.push(path.clone());
    }
    if stock.names.is_empty() {
        stock = given(bundle.as_deref());
    }
    let lacks = lacks(&stock, &host);
    let told: Vec<Finding> = lacks.into_iter().filter(|it| !found.contains(it)).collect();
    found.add(told);
    stock.names.iter().filter(|name| is_address(name)).for_each(|url| found.add(not_read(url)));
    if stock.is_short && found.is_empty() {
        let message = msg!("not all of the archives that the node will import could be read");
        let unknown = Finding::unverified(demand::Cause::BundleUncompared, message).about("imports");
        found.add(unknown.explained_by([Id::BundleImages, Id::BundleFiles]));
    }
    Ok(match stock.names.len() {
        0 if found.is_empty() => Finding::not_applicable(msg!("the node imports no archive")).into(),
        count => {
            found.or_pass(plural!(count, "{count} archive has what is needed", "{count} archives have what is needed"))
        }
    })
}

fn is_address(name: &str) -> bool {
    name.contains("://")
}

/// `download.files` shows that it can be had, but nothing looks into it.
fn not_read(url: &str) -> Finding {
    let message = msg!("the archive at {url} was not read, and counts only by its name", url);
    Finding::unverified(lack::Cause::BundleUnread, message).about(url)
}

/// For `plan`, which knows no node's own archives.
pub fn without_node(bundle: &Bundle, host: &Host) -> Fact<Option<Findings>> {
    let brought = brought(Some(bundle), host)?;
    let stock = if brought.names.is_empty() { given(Some(bundle)) } else { brought };
    Ok((!stock.names.is_empty()).then(|| lacks(&stock, host)))
}

fn brought<'a>(bundle: Option<&'a Bundle>, host: &Host) -> Fact<Stock<'a>> {
    let (mut stock, own) = (Stock::default(), bundle.and_then(|bundle| bundle.own.as_ref()));
    for name in host.settings.get(setting::IMAGE_ARCHIVES)?.unwrap_or_default() {
        let is_there = own.is_some_and(|own| own.files.iter().any(|file| is_within(&file.path, &name)));
        stock.is_short |= !is_address(&name) && (!is_there || own.is_some_and(|own| own.fault_of(&name).is_some()));
        stock.images.extend(own.iter().flat_map(|own| &own.images).filter(|image| is_within(&image.archive, &name)));
        stock.unread.extend(is_address(&name).then(|| name.clone()));
        stock.names.push(name);
    }
    Ok(stock)
}

/// Those of `--bundle`, which the user has yet to put in place.
fn given(bundle: Option<&Bundle>) -> Stock<'_> {
    let Some(given) = bundle.and_then(|bundle| bundle.given.as_ref()) else { return Stock::default() };
    let mut names: Vec<String> = given.images.iter().map(|image| image.archive.clone()).collect();
    names.dedup();
    let is_short = given.faults.iter().any(|fault| fault.holds != Holds::Packages);
    Stock { names, images: given.images.iter().collect(), unread: Vec::new(), is_short }
}

/// Whether it starts as one of the release's archives does: `rke2-images-canal.tar` as `rke2-images-core.*`.
fn is_named_as_release(path: &str, pattern: &str) -> bool {
    WildMatch::new(&regex!(r"^(\w+-\w+).*").replace(pattern, "${1}*")).matches(file_name(path))
}

fn lacks(stock: &Stock, host: &Host) -> Findings {
    let (index, mut found) = (Index::of(stock.images.iter().copied()), Findings::default());
    let needs = host.supply.shipped.needs.iter().filter(|need| need.kind == Kind::ImportedImage);
    let patterns =
        Vec::from_iter(needs.clone().flat_map(|need| need.items.iter().flatten()).flat_map(|item| item.iter().skip(1)));
    // The name of a release's archive tells what it holds. One that the site has named may hold anything.
    let may_hold_more =
        stock.unread.iter().any(|path| !patterns.iter().any(|pattern| is_named_as_release(path, pattern)));
    let (mut lacking, mut is_any_there) = (Vec::new(), false);
    for (need, item) in needs.flat_map(|need| need.items.iter().flatten().map(move |item| (need, item))) {
        let Some((Ok(name), archives)) = item.split_first().map(|(name, rest)| (name.parse::<Name>(), rest)) else {
            continue;
        };
        let outcome = match name.name.contains(':') {
            true => index.look_for(&name, host.architecture),
            false => index.look_for_any_tag(&name, host.architecture),
        };
        let is_named = |path: &String| archives.iter().any(|pattern| WildMatch::new(pattern).matches(file_name(path)));
        match outcome {
            Ok(doubt) => found.add(doubt),
            // An archive that is known to hold the image may be unread, or have it under another name.
            Err(Lack { near: Near::Nothing, .. }) if stock.names.iter().any(is_named) => {}
            Err(lack) => {
                is_any_there |= lack.near != Near::Nothing;
                lacking.push((need, lack));
                continue;
            }
        }
        is_any_there = true;
    }
    let publisher = |name: &str| name.rsplit('/').nth(1).map(String::from);
    let publishers: Vec<_> = lacking.iter().map(|(_, lack)| publisher(&lack.name)).collect();
    is_any_there |= stock.images.iter().flat_map(|it| &it.names).any(|name| publishers.contains(&publisher(name)));
    match lacking.first() {
        _ if stock.is_short || may_hold_more => {}
        // With none of the release's images the site may mean to pull them, by a way that the inventory does not show.
        Some((need, _)) if !is_any_there => {
            let message = msg!(
                "the node has no archive of the cluster's images and no registry, so they would come from the internet"
            );
            found.add(Finding::risk(Cause::ImagesWithoutSource, message, &need.remedy));
        }
        _ => {
            for (need, lack) in lacking {
                let finding = lack::findings(&need.name, vec![lack], &Message::verbatim(&need.remedy));
                let archives =
                    msg!("archives: {names}", names = Message::some_of(stock.names.iter().map(|it| file_name(it)), 6));
                found.add(finding.map(|it| it.fails_only_if(!need.warn_only).evidence([&archives])));
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::Fleet;
    use crate::checks::testing::snapshot;
    use crate::facts::Readings;
    use crate::model::Grade;
    use crate::plan::NodePlan;

    /// On a node that needs one image, and to which the installer brings this archive.
    fn grades(archive: &str) -> Vec<Grade> {
        let plan = NodePlan::sample("n", &["worker"], json!({"image_archives": [archive]}));
        let mut run = snapshot(vec![(plan, Readings::as_root().with_file("/proc/sys/kernel/arch", "x86_64\n"))]);
        let items = json!({"Ok": [["rancher/rke2-runtime:v1.33.1-rke2r1", "rke2-images-core.*"]]});
        let need = json!({"name": "core", "kind": "imported-image", "items": items, "warn_only": false, "remedy": ""});
        let supply = serde_json::from_value(json!({"shipped": {"needs": [need]}})).unwrap();
        run.nodes[0].as_mut().unwrap().supply = Some(supply);
        let fleet = Fleet::new(&run);
        let found = judge(&fleet.node(0).unwrap()).unwrap();
        found.iter().map(|finding| finding.grade).collect()
    }

    #[test]
    fn an_address_with_the_right_name_is_no_pass() {
        assert_eq!(grades("http://files.example/rke2-images-core.linux-amd64.tar.zst"), [Grade::Unverified]);
    }

    #[test]
    fn an_absent_archive_is_no_pass() {
        assert_eq!(grades("/srv/images.tar"), [Grade::Unverified]);
    }

    #[test]
    fn an_unread_archive_may_hold_anything_unless_it_is_the_releases() {
        assert_eq!(grades("http://files.example/site.tar.zst"), [Grade::Unverified]);
        assert_eq!(grades("http://files.example/rke2-images-canal.tar.zst"), [Grade::Risk, Grade::Unverified]);
    }
}
