//! The plan for a person to read, and its lists for a program.

use std::io::{self, Write};

use indexmap::IndexMap;

use super::{Needed, Needs};
use crate::model::{Grade, Message, msg, plural};
use crate::report::causes::Severity;
use crate::report::names;
use crate::report::screen::{BAD, DOUBTFUL, STRONG, Screen};
use crate::report::terminal::remedy;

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
    let (plan, system) = (needs.plan, &needs.system);
    let release = plan.tree.iter().flat_map(|tree| &tree.release);
    let installer = Message::join([&plan.profile.name].into_iter().chain(release), " ");
    let title = match &plan.tree {
        Some(tree) => {
            msg!("Plan for {installer} in {folder}, on {system} nodes.", installer, folder = tree.path, system)
        }
        None => msg!("Plan for {installer}, on {system} nodes.", installer, system),
    };
    screen.write(out, "", "  ", &needs.say(title))?;

    let mut by_roles: IndexMap<_, Vec<&str>> = IndexMap::new();
    plan.nodes
        .iter()
        .filter(|node| node.in_scope)
        .for_each(|node| by_roles.entry(Vec::from_iter(&node.roles)).or_default().push(&node.name));
    heading(
        needs,
        plural!(by_roles.values().map(Vec::len).sum::<usize>(), "{count} host", "{count} hosts"),
        screen,
        out,
    )?;
    for (roles, hosts) in by_roles {
        let roles = if roles.is_empty() { msg!("no role") } else { Message::join(roles, ", ") };
        screen.write(out, "  ", "    ", &needs.say(Message::join([roles, names::list(&hosts, HOSTS_SHOWN)], ": ")))?;
    }

    let images = |is_later| {
        needs.images.iter().filter(move |it| it.item.is_later == is_later).map(|it| (it, &*it.item.reference))
    };
    let (files, packages) =
        (needs.files.iter().map(|it| (it, &*it.item.url)), needs.packages.iter().map(|it| (it, &*it.item.spec)));
    section(needs, |count| plural!(count, "{count} file", "{count} files"), files, screen, out)?;
    section(needs, |count| plural!(count, "{count} image", "{count} images"), images(false), screen, out)?;
    section(needs, |count| plural!(count, "{count} add-on image", "{count} add-on images"), images(true), screen, out)?;
    section(needs, |count| plural!(count, "{count} package", "{count} packages"), packages, screen, out)?;
    if needs.packages.is_empty() && !needs.plan.takes_no_tree {
        writeln!(out, "\n{}", needs.say(msg!("Packages depend on the nodes' system, which --os names.")))?;
    }
    if !needs.in_bundle.is_empty() {
        heading(needs, msg!("In the bundle"), screen, out)?;
        needs.in_bundle.iter().try_for_each(|line| screen.write(out, "  ", "    ", &needs.say(line)))?;
    }
    if !needs.fetchers.is_empty() {
        let fetchers = names::list(&Vec::from_iter(&needs.fetchers), HOSTS_SHOWN);
        writeln!(out, "\n{}", needs.say(msg!("Files and images are fetched once, by {fetchers}.", fetchers)))?;
    }
    write_findings(needs, screen, out)
}

fn heading(needs: &Needs, text: Message, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{}", screen.paint(STRONG, &needs.say(text)))
}

/// Each item stands whole on a line of its own, under the hosts that need it.
fn section<'a, T: 'a>(
    needs: &Needs,
    counted: fn(usize) -> Message,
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
    heading(needs, counted(by_hosts.values().map(Vec::len).sum()), screen, out)?;
    for (hosts, lines) in by_hosts {
        let whom = match hosts {
            [] => msg!("fetched, though no host uses them"),
            _ => msg!("for {hosts}", hosts = names::counted_list(&needs.names(hosts), HOSTS_SHOWN)),
        };
        screen.write(out, "  ", "   ", &needs.say(whom))?;
        lines.into_iter().try_for_each(|line| writeln!(out, "    {}", sanitize::line(line)))?;
    }
    Ok(())
}

/// What is wrong, and what the lists leave out.
pub fn write_findings(needs: &Needs, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    for Needed { item: finding, hosts } in &needs.findings {
        let style = if finding.grade <= Grade::Unknown { BAD } else { DOUBTFUL };
        let label = screen.paint(style, &needs.say(Severity::of(finding).unwrap_or(Severity::Risk).label()));
        let whom = (!hosts.is_empty()).then(|| names::counted_list(&needs.names(hosts), HOSTS_SHOWN));
        writeln!(
            out,
            "\n{label}{}",
            whom.map(|hosts| format!(" {}", needs.say(msg!("on {hosts}", hosts)))).unwrap_or_default()
        )?;
        screen.write(out, "  ", "  ", &needs.say(&finding.message))?;
        finding.evidence.iter().try_for_each(|line| screen.write(out, "  | ", "  |   ", &needs.say(line)))?;
        if let Some(text) = &finding.remedy {
            remedy::write(&sanitize::commands(text.render(needs.language)), screen, out)?;
        }
    }
    let limit = match (&needs.plan.tree, &needs.plan.profile.supply.table) {
        (None, Some(_)) => {
            msg!("These lists hold only what the inventory itself tells. --installer-dir DIR gives them whole.")
        }
        (None, None) if needs.files.is_empty() && needs.images.is_empty() => {
            if needs.plan.takes_no_tree {
                msg!("No files or images are listed: this profile does not know them.")
            } else {
                msg!("No files or images are listed: that takes the installer's own folder (--installer-dir DIR).")
            }
        }
        _ if needs.plan.takes_no_tree && !needs.images.is_empty() && !needs.is_complete => {
            msg!("The installer pulls further images, which this profile does not know.")
        }
        _ => return Ok(()),
    };
    writeln!(out)?;
    screen.write(out, "", "  ", &needs.say(limit))
}
