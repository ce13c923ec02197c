//! The plan for a person to read, and its lists for a program.

use std::io::{self, Write};

use indexmap::IndexMap;

use super::{Needed, Needs, status};
use crate::model::Grade;
use crate::report::names;
use crate::report::screen::{BAD, DOUBTFUL, STRONG, Screen};
use crate::report::terminal::remedy;
use crate::util::humanize::counted;
use crate::util::location::path_of;
use crate::util::sanitize;

const HOSTS_SHOWN: usize = 6;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum List {
    /// Addresses, for `wget -i`
    Files,
    /// For `sha256sum -c` in the folder that the file server serves
    Checksums,
    /// Names with their tags, for `skopeo copy`
    Images,
    /// For `dnf download` or `apt-get download`; it needs --os
    Packages,
}

pub fn write_list(needs: &Needs, list: List, out: &mut dyn Write) -> io::Result<()> {
    let files = needs.files.iter().map(|file| file.item);
    let lines: Vec<String> = match list {
        List::Files => files.map(|file| file.url.clone()).collect(),
        List::Checksums => {
            let digests = files.filter_map(|file| Some((file.checksum.as_ref()?.strip_prefix("sha256:")?, &file.url)));
            digests.map(|(digest, url)| format!("{digest}  .{}", path_of(url))).collect()
        }
        List::Images => needs.images.iter().map(|image| image.item.reference.clone()).collect(),
        List::Packages => needs.packages.iter().map(|package| package.item.spec.clone()).collect(),
    };
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", sanitize::line(line)))
}

pub fn write(needs: &Needs, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let plan = needs.plan;
    let release = plan.tree.iter().flat_map(|tree| &tree.release).map(|release| format!(" {release}"));
    let folder = plan.tree.iter().map(|tree| format!(" in {}", tree.path));
    let installer: String = [plan.profile.name.clone()].into_iter().chain(release).chain(folder).collect();
    screen.write(out, "", "  ", &sanitize::line(format!("Plan for {installer}, on {} nodes.", needs.system)))?;

    let mut by_roles: IndexMap<String, Vec<&str>> = IndexMap::new();
    for node in plan.nodes.iter().filter(|node| node.in_scope) {
        let roles = if node.roles.is_empty() { "no role".to_owned() } else { node.roles.join(", ") };
        by_roles.entry(roles).or_default().push(&node.name);
    }
    heading(&counted(by_roles.values().map(Vec::len).sum(), "host"), screen, out)?;
    for (roles, hosts) in by_roles {
        screen.write(out, "  ", "    ", &sanitize::line(format!("{roles}: {}", names::list(&hosts, HOSTS_SHOWN))))?;
    }

    section(needs, "file", needs.files.iter().map(|file| (file, &*file.item.url)), screen, out)?;
    for (is_later, noun) in [(false, "image"), (true, "add-on image")] {
        let images = needs.images.iter().filter(|image| image.item.is_later == is_later);
        section(needs, noun, images.map(|image| (image, &*image.item.reference)), screen, out)?;
    }
    section(needs, "package", needs.packages.iter().map(|package| (package, &*package.item.spec)), screen, out)?;
    if needs.packages.is_empty() && !needs.plan.takes_no_tree {
        writeln!(out, "\nPackages depend on the nodes' system, which --os names.")?;
    }
    if !needs.in_bundle.is_empty() {
        heading("In the bundle", screen, out)?;
        needs.in_bundle.iter().try_for_each(|line| screen.write(out, "  ", "    ", &sanitize::line(line)))?;
    }
    if !needs.fetchers.is_empty() {
        let fetchers = names::list(&Vec::from_iter(&needs.fetchers), HOSTS_SHOWN);
        writeln!(out, "\n{}", sanitize::line(format!("Files and images are fetched once, by {fetchers}.")))?;
    }
    write_findings(needs, screen, out)
}

fn heading(text: &str, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{}", screen.paint(STRONG, text))
}

/// Each item stands whole on a line of its own, under the hosts that need it.
fn section<'a, T: 'a>(
    needs: &Needs,
    noun: &str,
    items: impl Iterator<Item = (&'a Needed<T>, &'a str)>,
    screen: Screen,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut by_hosts: IndexMap<&[usize], Vec<&str>> = IndexMap::new();
    items.for_each(|(item, line)| by_hosts.entry(&item.hosts).or_default().push(line));
    if by_hosts.is_empty() {
        return Ok(());
    }
    by_hosts.sort_by_key(|hosts, _| std::cmp::Reverse(hosts.len()));
    heading(&counted(by_hosts.values().map(Vec::len).sum(), noun), screen, out)?;
    for (hosts, lines) in by_hosts {
        let whom = match hosts {
            [] => "fetched, though no host uses them".to_owned(),
            _ => format!("for {}", names::counted_list(&needs.names(hosts), HOSTS_SHOWN)),
        };
        screen.write(out, "  ", "   ", &sanitize::line(whom))?;
        lines.into_iter().try_for_each(|line| writeln!(out, "    {}", sanitize::line(line)))?;
    }
    Ok(())
}

/// What is wrong, and what the lists leave out.
pub fn write_findings(needs: &Needs, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for Needed { item: finding, hosts } in &needs.findings {
        let style = if finding.grade <= Grade::Unknown { BAD } else { DOUBTFUL };
        let label = screen.paint(style, &status(finding.grade).to_uppercase());
        let hosts = Some(hosts).filter(|hosts| !hosts.is_empty());
        let whom = hosts.map(|hosts| format!(" on {}", names::counted_list(&needs.names(hosts), HOSTS_SHOWN)));
        writeln!(out, "\n{label}{}", sanitize::line(whom.unwrap_or_default()))?;
        screen.write(out, "  ", "  ", &sanitize::line(finding.message.english()))?;
        for line in &finding.evidence {
            screen.write(out, "  | ", "  |   ", &sanitize::line(line.english()))?;
        }
        if let Some(text) = &finding.remedy {
            remedy::write(&sanitize::commands(text.english()), screen, out)?;
        }
    }
    let limit = match (&needs.plan.tree, &needs.plan.profile.supply.table) {
        (None, Some(_)) => {
            "These lists hold only what the inventory itself tells. --installer-dir DIR gives them whole."
        }
        (None, None) if needs.files.is_empty() && needs.images.is_empty() => {
            if needs.plan.takes_no_tree {
                "No files or images are listed: this profile does not know them."
            } else {
                "No files or images are listed: that takes the installer's own folder (--installer-dir DIR)."
            }
        }
        _ if needs.plan.takes_no_tree && !needs.images.is_empty() && !needs.is_complete => {
            "The installer pulls further images, which this profile does not know."
        }
        _ => return Ok(()),
    };
    writeln!(out)?;
    screen.write(out, "", "  ", limit)
}
