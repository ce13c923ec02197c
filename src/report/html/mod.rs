//! One self-contained page. All text passes through the template's escaping.

mod firewall;
mod grid;
mod paths;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::{Environment, UndefinedBehavior, Value, context};

use super::causes::Cause;
use super::summary::Summary;
use super::{causes, names};
use crate::model::Status;
use crate::results::Results;
use crate::util::humanize::{counted, some_of};
use crate::util::sanitize;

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
        ready => results.is_ready(),
        verdict => summary.verdict,
        findings => summary.findings,
        extent => summary.extent,
        started => utc(results.snapshot.started_at),
        inventories => sanitize::line(results.snapshot.selection.inventories.join(", ")),
        gaps => list(summary.gaps.into_iter().map(|(label, text)| context! { label, text })),
        causes => list(causes.iter().map(cause)),
        grid => grid::of(results, &causes),
        panels => paths::panels(results),
        firewall => firewall::of(results),
        checks => checks(results),
    };
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // The name's ending turns on the escaping.
    let text = environment.render_named_str("page.html", PAGE, page).map_err(io::Error::other)?;
    writeln!(out, "{text}")
}

fn list(items: impl IntoIterator<Item: Into<Value>>) -> Value {
    items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
}

fn cause(cause: &Cause) -> Value {
    let hosts = cause.hosts();
    let all_hosts = names::list(&hosts, usize::MAX);
    let variants = cause.variants(|verdict| Some((&verdict.message, &verdict.evidence, &verdict.remedy)));
    let remedies = cause.variants(|verdict| Some(&verdict.remedy));
    let shared_remedy = remedies.first().filter(|_| remedies.len() == 1).and_then(|(remedy, _)| remedy.as_deref());
    let variants = variants.iter().map(|((message, evidence, remedy), hosts)| {
        context! {
            hosts => names::list(hosts, usize::MAX),
            message => if *message == cause.headline() { "" } else { message.as_str() },
            evidence => evidence.join("\n"),
            remedy => remedy.as_deref().filter(|_| shared_remedy.is_none()).unwrap_or_default(),
        }
    });
    context! {
        status => cause.severity.status(),
        remark => cause.severity.remark().unwrap_or_default(),
        checks => some_of(&cause.checks, 3),
        message => cause.headline(),
        is_example => cause.message.is_none(),
        hosts => names::counted_list(&hosts, HOSTS_IN_HEADING),
        all_hosts => if all_hosts == names::list(&hosts, HOSTS_IN_HEADING) { String::new() } else { all_hosts },
        open => if remedies.len() == 1 && cause.message.is_some() { 1 } else { VARIANTS_OPEN },
        blocked => if cause.blocked.is_empty() { String::new() } else {
            format!("{}: {}", counted(cause.blocked.len(), "check"), cause.blocked.join(", "))
        },
        remedy => shared_remedy.unwrap_or_default(),
        variants => list(variants),
    }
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
            title => check.title,
            counts => list(COLUMNS.map(|status| counts.get(&(check.id.as_str(), status)).copied().unwrap_or(0))),
            seen => seen.get(check.id.as_str()).copied().unwrap_or_default(),
        }
    }))
}

/// `1 Mar 2026, 14:05 UTC`
fn utc(seconds: u64) -> String {
    let time = i64::try_from(seconds).ok().and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    time.map_or_else(|| "an unknown time".to_owned(), |time| time.strftime("%-d %b %Y, %H:%M UTC").to_string())
}
