//! One self-contained page. All text passes through the template's escaping.

mod firewall;
mod paths;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::causes::Cause;
use super::grid::{self, Grid, Mark, Row};
use super::summary::Summary;
use super::{causes, names};
use crate::model::{Status, msg};
use crate::results::Results;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// Of a cause's variants, the rest of which are folded away and not printed. Mere evidence needs one example.
const VARIANTS_OPEN: usize = 10;
const HOSTS_IN_HEADING: usize = 6;

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let causes = causes::find(results);
    let summary = Summary::of(results, &causes);
    let page = context! {
        version => env!("CARGO_PKG_VERSION"),
        style => STYLE,
        script => SCRIPT,
        script_digest => BASE64_STANDARD.encode(openssl::sha::sha256(SCRIPT.as_bytes())),
        language => results.language.tag(),
        ready => summary.is_good,
        verdict => results.say(summary.verdict),
        findings => results.say(summary.findings),
        extent => results.say(summary.extent),
        subject => results.say(msg!(
            "Kubernetes preflight of {inventories}, {time}",
            inventories = results.snapshot.selection.inventories.join(", "),
            time = utc(results.snapshot.started_at)
        )),
        gaps => list(summary.gaps.into_iter().map(|(label, text)| context! { label => results.say(label), text => results.say(text) })),
        causes => list(causes.iter().map(|it| cause(results, it))),
        grid => grid(results, &causes),
        panels => paths::panels(results),
        firewall => firewall::of(results),
        checks => checks(results),
    };
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    let language = results.language;
    environment.add_function("t", move |english: &str| language.exactly(english).to_owned());
    // The name's ending turns on the escaping.
    let text = environment.render_named_str("page.html", PAGE, page).map_err(io::Error::other)?;
    writeln!(out, "{text}")
}

fn list(items: impl IntoIterator<Item: Into<Value>>) -> Value {
    items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
}

fn cause(results: &Results, cause: &Cause) -> Value {
    let hosts = cause.hosts();
    // Not `say`, which cuts a long line.
    let in_full = |hosts: &[&str]| names::list(hosts, usize::MAX).render(results.language);
    let variants = cause.variants(|verdict| Some((&verdict.message, &verdict.evidence, &verdict.remedy)));
    let remedies = cause.remedies();
    let shared_remedy = remedies.first().filter(|_| remedies.len() == 1).map(|(remedy, _)| *remedy);
    let open = if remedies.len() <= 1 && cause.message.is_some() { 1 } else { VARIANTS_OPEN };
    let more = results.say(msg!("{count} more, on other hosts", count = variants.len().saturating_sub(open)));
    let variants = variants.iter().map(|((message, evidence, remedy), hosts)| {
        context! {
            hosts => if variants.len() > 1 { in_full(hosts) } else { String::new() },
            message => if *message == cause.headline() { "" } else { message.as_str() },
            evidence => evidence.join("\n"),
            remedy => remedy.as_deref().filter(|_| shared_remedy.is_none()).unwrap_or_default(),
        }
    });
    let effects = cause.effects.iter().map(|effect| effect.as_effect(HOSTS_IN_HEADING));
    let (count, checks) = (names::checks(cause.blocked.len()), cause.blocked.join(", "));
    let blocks = (!cause.blocked.is_empty()).then(|| msg!("It blocks {count}: {checks}.", count, checks));
    let is_cut = names::list(&hosts, usize::MAX) != names::list(&hosts, HOSTS_IN_HEADING);
    context! {
        status => cause.severity.status(),
        label => results.say(cause.severity.label()),
        place => results.say(cause.heading(HOSTS_IN_HEADING)),
        message => cause.headline(),
        is_example => cause.message.is_none(),
        all_hosts => if is_cut { in_full(&hosts) } else { String::new() },
        open,
        more,
        notes => list(effects.chain(blocks).map(|note| results.say(note))),
        remedy => shared_remedy.unwrap_or_default(),
        variants => list(variants),
    }
}

fn grid(results: &Results, causes: &[Cause]) -> Value {
    let Grid { topics, rows } = grid::of(results, causes);
    let rows = rows.iter().map(|Row { hosts, roles, cells }| {
        context! {
            label => results.say(names::counted_list(hosts, if hosts.len() <= 3 { 3 } else { 1 })),
            hosts => hosts.join(" "),
            roles => results.say(roles.join(", ")),
            cells => list(cells.iter().map(|cell| context! { mark => cell.mark.name(), cause => cell.cause.unwrap_or(0) })),
        }
    });
    let marks = [Mark::Pass, Mark::Warn, Mark::Fail, Mark::Error, Mark::Blocked];
    let legend = marks.map(|mark| context! { mark => mark.name(), label => results.say(mark.label()).to_lowercase() });
    context! { topics => list(topics), rows => list(rows), legend => list(legend) }
}

/// For each check, how many hosts had each status, and one thing that was seen where it passed.
fn checks(results: &Results) -> Value {
    const COLUMNS: [Status; 5] = [Status::Pass, Status::Warn, Status::Fail, Status::Error, Status::Skip];
    let mut counts: HashMap<(&str, Status), usize> = HashMap::new();
    let mut seen: HashMap<&str, &str> = HashMap::new();
    for (_, result) in results.all() {
        *counts.entry((result.check, result.verdict.status)).or_default() += 1;
        if result.verdict.status == Status::Pass {
            seen.entry(result.check).or_insert(&result.verdict.message);
        }
    }
    list(results.checks.iter().map(|check| {
        context! {
            id => check.id.as_str(),
            title => results.language.exactly(check.title),
            counts => list(COLUMNS.map(|status| counts.get(&(check.id.as_str(), status)).copied().unwrap_or(0))),
            seen => seen.get(check.id.as_str()).copied().unwrap_or_default(),
        }
    }))
}

/// `2026-03-01 14:05 UTC`
fn utc(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.map_or_else(|| "?".to_owned(), |time| time.strftime("%F %R UTC").to_string())
}
