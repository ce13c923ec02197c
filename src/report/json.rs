//! The JSON report. These types are the contract; fields may be added, never changed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::causes::{self, Cause, Member};
use crate::model::{Reason, Status};
use crate::results::Results;
use crate::util::text;

const SCHEMA: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Report<'a> {
    pub schema: u32,
    pub version: Cow<'a, str>,
    pub profile: Cow<'a, str>,
    pub verdict: Cow<'a, str>,
    pub complete: bool,
    pub scope: Scope,
    /// In the order in which to fix them. Reports of the first release lack it.
    #[serde(default)]
    pub causes: Vec<CauseRow>,
    pub results: Vec<Row<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct CauseRow {
    pub code: String,
    pub status: String,
    pub message: String,
    pub remedy: Option<String>,
    /// Those that show it, then those that show its effects.
    pub results: Vec<Reference>,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, Hash)]
pub struct Reference {
    pub host: String,
    pub check: String,
}

impl CauseRow {
    /// Where the hosts' remedies differ, each result has its own, and this is the first.
    fn of(cause: &Cause) -> Self {
        let reference =
            |member: &Member| Reference { host: member.host.name.clone(), check: member.result.check.into() };
        Self {
            code: cause.code.0.into(),
            status: cause.severity.status().into(),
            message: cause.headline().into(),
            remedy: cause.remedies().first().map(|(remedy, _)| (*remedy).to_owned()),
            results: Vec::from_iter(cause.all_members().map(reference).collect::<IndexSet<_>>()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub limit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adding: Option<String>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub hosts_checked: usize,
    pub hosts_in_inventory: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Row<'a> {
    pub host: Cow<'a, str>,
    pub check: Cow<'a, str>,
    pub status: Status,
    pub reason: Option<Reason>,
    pub message: Cow<'a, str>,
    pub evidence: Cow<'a, [String]>,
    pub remedy: Option<Cow<'a, str>>,
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let (selection, plan) = (&results.snapshot.selection, &results.snapshot.plan);
    let rows = results.all().map(|(host, result)| Row {
        host: host.name.as_str().into(),
        check: result.check.into(),
        status: result.verdict.status,
        reason: result.verdict.reason,
        message: result.verdict.message.as_str().into(),
        evidence: result.verdict.evidence.as_slice().into(),
        remedy: result.verdict.remedy.as_deref().map(Cow::from),
    });
    let report = Report {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").into(),
        profile: plan.profile.name.as_str().into(),
        verdict: if results.is_ready() { "ready" } else { "not-ready" }.into(),
        complete: results.is_complete(),
        scope: Scope {
            limit: selection.limit.clone(),
            adding: selection.adding.clone(),
            only: selection.only.clone(),
            skip: selection.skip.clone(),
            hosts_checked: plan.nodes.iter().filter(|node| node.in_scope).count(),
            hosts_in_inventory: plan.nodes.len(),
        },
        causes: causes::find(results).iter().map(CauseRow::of).collect(),
        results: rows.collect(),
    };
    serde_json::to_writer_pretty(&mut *out, &report)?;
    writeln!(out)
}

/// Enough of a file to tell what it is.
#[derive(Deserialize)]
struct Header {
    schema: Option<u32>,
    plan: Option<IgnoredAny>,
}

pub fn read(path: &Path) -> Result<Report<'static>> {
    let name = path.display();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let bytes = &*text::as_utf8(&bytes);
    let report = match serde_json::from_slice::<Report>(bytes) {
        Ok(report) if report.schema == SCHEMA => report,
        parsed => match serde_json::from_slice(bytes) {
            Ok(Header { schema: Some(schema), .. }) if schema > SCHEMA => {
                bail!("{name} has schema {schema}, and this gapcheck reads schema {SCHEMA}: use a newer gapcheck")
            }
            Ok(Header { schema: None, plan: Some(_) }) => {
                bail!("{name} holds saved facts; `gapcheck replay {name} --json FILE` makes a report of them")
            }
            Ok(Header { schema, .. }) if schema != Some(SCHEMA) => bail!("{name} is not a report written by --json"),
            _ => parsed.with_context(|| format!("{name} is not a whole report written by --json"))?,
        },
    };
    let mut seen = HashSet::new();
    if let Some(row) = report.results.iter().find(|row| !seen.insert((&row.host, &row.check))) {
        bail!("{name} has two results for {:?} on {:?}", row.check, row.host);
    }
    Ok(report)
}
