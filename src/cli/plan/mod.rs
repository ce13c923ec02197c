//! `gapcheck plan`

mod listed;
mod system;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use rayon::prelude::*;
use system::AssumedSystem;

use super::exit::{CommandResult, Exit, Stop};
use super::installer::{InstallerFlags, Planned};
use super::language;
use super::output::{self, to_stdout};
use super::progress;
use super::reports::{Destination, ensure_apart};
use super::sources::Sources;
use crate::checks::bundle;
use crate::collect::is_visited;
use crate::control::bundle::Bundle;
use crate::input::AccessFlags;
use crate::plan::role;
use crate::plan::supply::Supply;
use crate::report::needs::{self, List, Needs};
use crate::report::openings::Site;
use crate::report::screen::Screen;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    installer: InstallerFlags,
    #[command(flatten)]
    system: AssumedSystem,
    /// Print only this list, one item on each line, for wget, sha256sum, skopeo or dnf download
    #[arg(long, value_name = "LIST")]
    list: Option<List>,
    /// Write the plan as JSON ("-" is standard output)
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the firewall request as CSV
    #[arg(long, value_name = "FILE")]
    openings: Option<PathBuf>,
}

pub fn run(args: &Args) -> CommandResult {
    let json = args.json.as_deref().map(|path| Destination::for_flag("--json", path)).transpose()?;
    let openings = args.openings.as_deref().map(|path| Destination::for_flag("--openings", path)).transpose()?;
    let list = args.list.map(|_| Destination::Stdout);
    let outputs = [("--json", &json), ("--openings", &openings), ("--list", &list)];
    ensure_apart(outputs.into_iter().filter_map(|(flag, destination)| Some((flag, destination.as_ref()?))))?;
    let stdout_is_taken = [&json, &openings].contains(&&Some(Destination::Stdout));
    if matches!(args.list, Some(List::Packages)) && args.system.distribution().is_none() {
        return Err(anyhow::anyhow!("--list packages needs the nodes' system, as in --os rocky:9.4").into());
    }
    let (profile, mut selection) = (args.installer.profile()?, args.installer.selection()?);
    selection.inventories = args.sources.names();
    let Planned { plan, installer, notes, .. } =
        args.installer.plan(profile, &args.sources, &AccessFlags::default(), None)?;
    notes.iter().for_each(|note| output::note(note));
    let listed = listed::images(&plan, &selection)?;

    let in_cluster = (0..plan.nodes.len()).into_par_iter().filter(|&index| is_visited(&plan.nodes[index]));
    let (supplies, architectures): (Vec<(usize, Supply)>, Vec<String>) = in_cluster
        .map(|index| {
            let facts = args.system.facts(&installer, &plan, index);
            ((index, installer.supply(&plan, index, &facts)), AssumedSystem::architecture(&facts).to_owned())
        })
        .unzip();
    let mut needs = Needs::new(&plan, args.system.describe(), &supplies, &listed, language::for_people());

    let own: Vec<&Supply> = supplies.iter().map(|(_, supply)| supply).collect();
    let bundle = progress::of_bytes(|bar| Bundle::list(&plan, &selection, &own, bar)).map_err(Stop::Internal)?;
    if bundle.listings().next().is_some() {
        let hosts = supplies.iter().zip(&architectures).map(|((index, supply), architecture)| bundle::Host {
            name: &plan.nodes[*index].name,
            is_member: plan.nodes[*index].has_any(role::MEMBERS),
            supply,
            further_images: listed[*index].iter().map(|image| image.reference.clone()).collect(),
            settings: &plan.nodes[*index].settings,
            architecture,
            system: args.system.distribution(),
        });
        // Before any bundle is made, the inventory already names the files that it will have.
        let is_made = !selection.bundles.is_empty() || plan.tree.is_some();
        needs.add_bundle(bundle::without_nodes(&bundle, &Vec::from_iter(hosts)).map(|it| it.fails_only_if(is_made)));
    }

    let site = Site::planned(&plan, &supplies);
    if let Some(csv) = openings {
        csv.send(false, |out| site.write_csv(language::for_people(), out))
            .context("--openings")
            .map_err(Stop::Internal)?;
    }
    if let Some(json) = json {
        json.send(false, |out| needs::write_json(&needs, &site, language::for_programs(), out))
            .context("--json")
            .map_err(Stop::Internal)?;
    }
    // There is nowhere left to report that a write to standard error failed.
    let mut stderr = io::stderr().lock();
    match args.list {
        Some(list) => {
            to_stdout(|out| needs::write_list(&needs, list, out))?;
            let _ = needs::write_findings(&needs, Screen::of(io::stderr()), &mut stderr).and_then(|()| stderr.flush());
        }
        None if stdout_is_taken => drop(needs::write_findings(&needs, Screen::of(io::stderr()), &mut stderr)),
        None => to_stdout(|out| needs::write_text(&needs, Screen::of(io::stdout()), out))?,
    }
    Ok(if needs.is_sound() { Exit::Success } else { Exit::NotReady })
}
