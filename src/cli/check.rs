//! `gapcheck check`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::exit::{CommandResult, Stop};
use super::output::to_stderr;
use super::reports::ReportFlags;
use super::sources::Sources;
use crate::access::{Connector, Login};
use crate::checks::{Check, Judge};
use crate::collect::descriptors::Budget;
use crate::collect::protocol::now;
use crate::collect::{Job, descriptors};
use crate::control::cluster::Kubeconfig;
use crate::facts::{ProbeCache, Readings};
use crate::input::AccessFlags;
use crate::model::Selection;
use crate::model::selection::names;
use crate::plan::{Plan, profile_file, setting};
use crate::snapshot::Snapshot;
use crate::util::interrupt;
use crate::{checks, collect, control, rehearsal, snapshot};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    /// The installer that will be run, or a profile file of your own [default: kubernetes]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// Run only these checks or topics, as in swap,repo.gpg
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out these checks or topics
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    skip: Vec<String>,
    /// Treat warnings as failures
    #[arg(long)]
    strict: bool,
    /// How many nodes to work on at once
    #[arg(short, long, value_name = "N", default_value = "100")]
    forks: NonZeroUsize,
    /// Open no stand-in listeners; network paths then stay unverified
    #[arg(long)]
    no_rehearsal: bool,
    /// How long to wait for a load balancer to find the stand-ins
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = clap::value_parser!(u64).range(1..=600))]
    rehearsal_timeout: u64,
    /// Also check this existing cluster
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Access")]
    access: AccessFlags,
    #[command(flatten, next_help_heading = "Reports")]
    reports: ReportFlags,
}

/// All that is settled before any node is contacted.
struct Prepared {
    plan: Plan,
    logins: Vec<Result<Login, String>>,
    selection: Selection,
    checks: Vec<Check>,
    kubeconfig: Option<Kubeconfig>,
    control: Readings,
    budget: Budget,
}

pub fn run(args: &Args) -> CommandResult {
    args.reports.ensure_writable()?;
    let prepared = prepare(args)?;
    let visited = prepared.plan.nodes.iter().zip(&prepared.logins).filter(|(node, _)| collect::is_visited(node));
    let logins: Vec<&Login> = visited.filter_map(|(_, login)| login.as_ref().ok()).collect();
    let connector = Connector::new(&logins, args.access.accept_new_host_keys)?;
    interrupt::watch().map_err(|error| Stop::Internal(error.into()))?;
    let snapshot = take_snapshot(args, prepared, connector).map_err(Stop::Internal)?;
    args.reports.deliver(&snapshot)
}

fn prepare(args: &Args) -> Result<Prepared> {
    let profile =
        profile_file::load(args.profile.as_deref().unwrap_or(profile_file::DEFAULT), &checks::ids_and_codes())?;
    let catalogue = checks::catalogue(&profile);
    let (selection, checks) = select(args, &catalogue)?;
    let kubeconfig = args.kubeconfig.as_deref().map(Kubeconfig::read).transpose()?;
    let input = args.sources.load()?;
    let hint = args.profile.is_none().then(|| profile_file::recognise(&*input)).flatten();
    let hosts = input.hosts(&profile.conventions(), &args.access, args.sources.limit.as_deref())?;
    let (plan, mut logins) = Plan::make(profile, hosts)?;
    ensure!(plan.nodes.iter().any(collect::is_visited), "no node is left to check");
    for node in &plan.nodes {
        let origin = format!("gapcheck_skip of {}", node.name);
        let waivers =
            node.settings.get(setting::SKIP).map_err(|missing| anyhow!("{origin}: {}", missing.message.english()))?;
        waivers.iter().flatten().try_for_each(|term| checks::ensure_waivable(term, &catalogue, &origin))?;
    }
    let mut control = Readings { root: true, ..Readings::default() };
    if checks::control_parts(&checks).contains(&control::Part::ImageLists) {
        control::images::gather(&plan, &selection, &mut control);
    }
    checks::ensure_image_lists(&plan, &selection, &control)?;
    if checks.iter().all(|check| matches!(check.judge, Judge::Control(_) | Judge::Cluster(_))) {
        // A node without a login is not contacted, and no password is asked for it.
        logins.fill_with(|| Err("not tried, since no selected check reads a node".into()));
    }
    let persistent =
        plan.nodes.iter().filter(|node| collect::is_visited(node) && collect::is_persistent(&plan, node)).count();
    let limit = descriptors::raise_limit();
    let budget = Budget::within(limit, args.forks.get(), persistent)?;
    if budget.forks < args.forks.get().min(plan.nodes.len()) {
        to_stderr(&format!(
            "note: the limit of {limit} open files (ulimit -n) allows only {} nodes at once",
            budget.forks
        ));
    }
    if let Some(name) = hint {
        to_stderr(&format!(
            "note: this looks like an inventory for {name}; --profile {name} knows what that installer repairs and refuses"
        ));
    }
    Ok(Prepared { plan, logins, selection, checks, kubeconfig, control, budget })
}

fn select(args: &Args, catalogue: &[Check]) -> Result<(Selection, Vec<Check>)> {
    let terms = |flag: &str, terms: &[String]| -> Result<Vec<String>> {
        terms
            .iter()
            .map(|term| checks::ensure_known(term.trim(), catalogue, flag).map(|()| term.trim().to_owned()))
            .collect()
    };
    let (only, skip) = (terms("--only", &args.only)?, terms("--skip", &args.skip)?);
    let named = |terms: &[String], check: &Check| terms.iter().any(|term| names(term, check.id.as_str()));
    let is_selected = |check: &&Check| (only.is_empty() || named(&only, check)) && !named(&skip, check);
    let checks: Vec<Check> = catalogue.iter().filter(is_selected).copied().collect();
    ensure!(!checks.is_empty(), "--only and --skip leave no check to run");
    let selection = Selection {
        inventories: args.sources.inventory.iter().map(|path| path.display().to_string()).collect(),
        limit: args.sources.limit.clone(),
        checks: checks.iter().map(|check| check.id.to_string()).collect(),
        only,
        skip,
        strict: args.strict,
    };
    Ok((selection, checks))
}

fn take_snapshot(args: &Args, prepared: Prepared, connector: Connector) -> Result<Snapshot> {
    let Prepared { plan, logins, selection, checks, kubeconfig, control, budget } = prepared;
    let (started_at, started) = (now() as u64, Instant::now());
    let progress = progress_bar()?;
    let probes_for = &|node: &_| checks::probes_for(&checks, &plan, node);
    let job = Job {
        plan: &plan,
        selection: &selection,
        control: &control,
        cache: ProbeCache::default(),
        logins: &logins,
        connector: &connector,
        probes_for,
        budget,
        progress: &progress,
    };
    let options = rehearsal::Options {
        parts: &checks::rehearsal_parts(&checks),
        listeners_allowed: !args.no_rehearsal,
        timeout: Duration::from_secs(args.rehearsal_timeout),
    };
    let mut control = control.clone();
    let collected = std::thread::scope(|scope| {
        scope.spawn(|| {
            control::gather(&checks::control_parts(&checks), &plan, &selection, kubeconfig.as_ref(), &mut control)
        });
        collect::collect(&job, |connections| rehearsal::run(&job, connections, options))
    });
    progress.finish_and_clear();
    let (nodes, rehearsal) = collected?;
    if nodes
        .iter()
        .flatten()
        .any(|node| node.access.login.as_ref().is_ok_and(|session| session.escalation.wraps_prompt))
    {
        control::tools::gather_ansible_version(&mut control);
    }
    let mut snapshot = Snapshot {
        format: snapshot::FORMAT,
        version: env!("CARGO_PKG_VERSION").into(),
        started_at,
        seconds: started.elapsed().as_secs_f64(),
        interrupted: interrupt::requested(),
        selection,
        plan,
        nodes,
        control,
        rehearsal,
    };
    snapshot.scrub();
    Ok(snapshot)
}

/// Drawn only when standard error is a terminal.
fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {msg:10} {bar:30} {pos}/{len} nodes  {elapsed}")?;
    let bar = ProgressBar::new(0).with_style(style).with_message("probing");
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    Ok(bar)
}
