//! `gapcheck check`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

use super::exit::{CommandResult, Stop};
use super::init;
use super::installer::{InstallerFlags, Planned};
use super::output;
use super::playbook_flags::PlaybookFlags;
use super::progress;
use super::reports::ReportFlags;
use super::sources::Sources;
use crate::access::{Connector, Login};
use crate::checks::{Check, Judge};
use crate::collect::activity::Activity;
use crate::collect::descriptors::Budget;
use crate::collect::protocol::now;
use crate::collect::{Job, control_fetcher, descriptors};
use crate::control::cluster::Kubeconfig;
use crate::facts::{ProbeCache, Readings};
use crate::input::AccessFlags;
use crate::model::selection::names;
use crate::model::{Language, Selection, Status};
use crate::plan::{Installer, Plan, role, setting};
use crate::results::Results;
use crate::snapshot::Snapshot;
use crate::util::{interrupt, patience, threads};
use crate::{checks, collect, control, rehearsal, snapshot};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    installer: InstallerFlags,
    /// These hosts will join a running cluster, of which the others are members
    #[arg(long, value_name = "PATTERN")]
    adding: Option<String>,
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
    /// Open no test listeners on the nodes; network paths then stay unverified
    #[arg(long)]
    no_rehearsal: bool,
    /// How long to wait for a load balancer to find the test listeners
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = clap::value_parser!(u64).range(1..=600))]
    rehearsal_timeout: u64,
    /// Also check this existing cluster
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Show each command that ran on a node, and how long it took; twice, the files that were read too
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(flatten)]
    playbook: PlaybookFlags,
    #[command(flatten, next_help_heading = "Access")]
    access: AccessFlags,
    #[command(flatten, next_help_heading = "Reports")]
    reports: ReportFlags,
}

/// All that is settled before any node is contacted.
struct Prepared {
    plan: Plan,
    installer: Installer,
    logins: Vec<Result<Login, String>>,
    selection: Selection,
    checks: Vec<Check>,
    kubeconfig: Option<Kubeconfig>,
    control: Readings,
    budget: Budget,
}

pub fn run(args: &Args) -> CommandResult {
    args.reports.ensure_writable()?;
    args.access.timeout.into_iter().for_each(patience::set_timeout);
    let prepared = prepare(args)?;
    let visited = prepared.plan.nodes.iter().zip(&prepared.logins).filter(|(node, _)| collect::is_visited(node));
    let logins: Vec<&Login> = visited.filter_map(|(_, login)| login.as_ref().ok()).collect();
    let connector = Connector::new(&logins, args.access.accept_new_host_keys)?;
    interrupt::watch().map_err(|error| Stop::Internal(error.into()))?;
    let snapshot = take_snapshot(args, prepared, connector).map_err(Stop::Internal)?;
    args.reports.deliver(&snapshot)
}

fn prepare(args: &Args) -> Result<Prepared> {
    let profile = args.installer.profile()?;
    let catalogue = checks::catalogue(&profile);
    let (mut selection, checks) = select(args, &catalogue)?;
    let kubeconfig = args.kubeconfig.as_deref().map(Kubeconfig::read).transpose()?;
    let Planned { plan, installer, mut logins, notes, recognised } =
        args.installer.plan(profile, &args.sources, &args.access, args.adding.as_deref())?;
    selection.recognised = recognised;
    ensure!(plan.nodes.iter().any(|node| collect::is_visited(node) && !node.has_joined), "no node is left to check");
    ensure!(
        args.adding.is_none() || plan.with_role(role::CONTROL_PLANE).any(|node| node.has_joined),
        "--adding leaves no control plane as a member: list the running cluster in the inventory, and name only new hosts"
    );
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
    let reads_bundle = checks::control_parts(&checks).contains(&control::Part::Bundle);
    if !reads_bundle && checks.iter().all(|check| matches!(check.judge, Judge::Control(_) | Judge::Cluster(_))) {
        // A node without a login is not contacted, and no password is asked for it.
        logins.fill_with(|| Err("not tried, since no selected check reads a node".into()));
    }
    let persistent =
        plan.nodes.iter().filter(|node| collect::is_visited(node) && collect::is_persistent(&plan, node)).count();
    let limit = descriptors::raise_limit();
    let budget = Budget::within(limit, args.forks.get(), persistent)?;
    if budget.forks < args.forks.get().min(plan.nodes.len()) {
        output::note(&format!(
            "the limit of {limit} open files (ulimit -n) allows only {} nodes at once",
            budget.forks
        ));
    }
    args.playbook
        .first_playbook()
        .into_iter()
        .for_each(|name| output::note(&format!("the playbook {name} is not read; an inventory needs -i")));
    // Under an installer that has groups of its own, inventory.roles fails, and what `init` writes would not help.
    if !plan.has_roles && init::suits(&plan.profile) {
        output::note("no host has a role, so all are checked as workers; gapcheck init writes an inventory with roles");
    }
    notes.iter().for_each(|note| output::note(note));
    Ok(Prepared { plan, installer, logins, selection, checks, kubeconfig, control, budget })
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
        inventories: args.sources.names(),
        limit: args.sources.limit.clone(),
        adding: args.adding.clone(),
        checks: checks.iter().map(|check| check.id.to_string()).collect(),
        only,
        skip,
        strict: args.strict,
        ..args.installer.selection()?
    };
    Ok((selection, checks))
}

fn take_snapshot(args: &Args, prepared: Prepared, connector: Connector) -> Result<Snapshot> {
    let Prepared { mut plan, mut installer, logins, selection, checks, kubeconfig, control, budget } = prepared;
    let (started_at, started) = (now() as u64, Instant::now());
    threads::try_starting(budget.forks.min(plan.nodes.iter().filter(|node| collect::is_visited(node)).count()))
        .context("cannot start enough threads; lower --forks")?;
    let progress = progress::of_nodes()?;
    if !plan.profile.on_node.is_empty() {
        let found = collect::on_node::read(&plan, &logins, &connector, budget);
        installer.refine(&mut plan, found);
    }
    let probes_for = &|node: &_| checks::probes_for(&checks, &plan, node);
    let names = plan.nodes.iter().map(|node| node.name.clone());
    let mut activity = Activity::default();
    activity.tracer = (args.verbose > 0).then(|| progress::tracer(names.collect(), args.verbose > 1, progress.clone()));
    let job = Job {
        activity: &activity,
        plan: &plan,
        installer: &installer,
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
    let (nodes, rehearsal) = std::thread::scope(|scope| {
        scope.spawn(|| {
            control::gather(&checks::control_parts(&checks), &plan, &selection, kubeconfig.as_ref(), &mut control)
        });
        let work = || collect::collect(&job, |connections| rehearsal::run(&job, connections, options));
        progress::naming_slow_nodes(&activity, &plan, &progress, work)
    });
    let fetching: Vec<Check> =
        checks.iter().filter(|check| matches!(check.judge, Judge::Fetcher(_))).copied().collect();
    let control_fetcher =
        (!fetching.is_empty()).then(|| control_fetcher::probe(&job, &nodes, checks::all_probes(&fetching))).flatten();
    progress.finish_and_clear();
    if checks::control_parts(&checks).contains(&control::Part::Bundle) {
        let supplies: Vec<_> = nodes.iter().flatten().filter_map(|node| node.supply.as_ref()).collect();
        progress::of_bytes(|bar| control::bundle::gather(&plan, &selection, &supplies, bar, &mut control))?;
    }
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
        control_fetcher,
        rehearsal,
    };
    let before = cfg!(debug_assertions).then(|| statuses(&snapshot));
    snapshot.scrub()?;
    if let Some(before) = before {
        let changed: Vec<_> = before.into_iter().zip(statuses(&snapshot)).filter(|(old, new)| old != new).collect();
        assert!(changed.is_empty(), "taking the secrets out has changed a verdict: {changed:?}");
    }
    Ok(snapshot)
}

fn statuses(snapshot: &Snapshot) -> Vec<(&'static str, Status)> {
    Results::judge(snapshot, Language::En).all().map(|(_, result)| (result.check, result.verdict.status)).collect()
}
