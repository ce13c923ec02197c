//! The files that the installer will fetch: each node's own way to their servers, and each file once.

mod outcome;
mod question;

use std::borrow::Cow;

pub use outcome::{Nearby, Outcome, Reply};

use super::{Call, Probe, ProbeContext, Readings, Scope, dial};
use crate::model::Fact;
use crate::plan::supply::{Fetcher, File, Supply};
use crate::plan::{Settings, setting};
use crate::util::location::authority_of;

const WAYS_KEY: &str = "download-ways";
const FILES_KEY: &str = "download-files";

/// Which files the node already holds, and whether it reaches the servers of the others.
pub static WAYS: Probe =
    Probe { python: Some(question::PROGRAM), scope: Scope::Throttled, ..Probe::new("download", "", way_calls) };

/// The files themselves. Groups of nodes share many, and each goes to the group that asks for it first.
pub static FILES: Probe = Probe {
    uses: &[&WAYS],
    scope: Scope::PerGroup { key: group_key, holds_for_group: is_settled },
    ..Probe::new("download-files", "", file_calls)
};

/// `scheme://host:port`
pub fn server_of(url: &str) -> String {
    url.split_once("://").map_or_else(|| url.to_owned(), |(scheme, _)| format!("{scheme}://{}", authority_of(url)))
}

pub fn is_over_http(url: &str) -> bool {
    // `file:` and `ftp:` work too, and are not tried. Anything else is reported as a bad address.
    !url.starts_with("file:") && !url.starts_with("ftp:")
}

/// What this host itself fetches. Where no address can be worked out, the file server alone is tried, as a nameless file.
pub fn fetched<'a>(supply: &'a Supply, settings: &Settings) -> Cow<'a, [File]> {
    match settings.get(setting::FILE_SERVER) {
        _ if supply.fetcher != Fetcher::Itself => Cow::Borrowed(&[]),
        Ok(Some(url)) if supply.files.is_empty() && supply.sets_addresses && !supply.gaps.is_empty() => {
            Cow::Owned(vec![File { url: format!("{}/", server_of(&url)), is_set: true, ..File::default() }])
        }
        _ => Cow::Borrowed(&supply.files),
    }
}

/// By the index of the first file that is needed from each server.
pub fn ways(readings: &Readings) -> Fact<Reply> {
    dial::answer(readings, WAYS_KEY)
}

/// By the index of each file that this node asked for.
pub fn files(readings: &Readings) -> Fact<Reply> {
    dial::answer(readings, FILES_KEY)
}

pub fn has_asked_for_files(readings: &Readings) -> bool {
    readings.items.contains_key(FILES_KEY)
}

/// Also true where other groups had claimed all the files.
fn is_settled(readings: &Readings) -> bool {
    readings.lost.is_none() && (!has_asked_for_files(readings) || files(readings).is_ok_and(|reply| reply.is_whole()))
}

fn way_calls(context: &ProbeContext) -> Vec<Call> {
    let files = context.supply.map(|supply| fetched(supply, &context.node.settings)).unwrap_or_default();
    let files: Vec<_> = files.iter().enumerate().filter(|(_, file)| is_over_http(&file.url)).collect();
    if files.is_empty() { Vec::new() } else { Vec::from_iter(question::call(context, WAYS_KEY, &files, true).ok()) }
}

/// The files that are still in question, each with what makes its answer hold for another node.
fn reachable<'a>(context: &ProbeContext<'a>) -> Vec<(usize, &'a File, String)> {
    let Some((supply, ways)) = context.supply.zip(ways(context.readings).ok()) else { return Vec::new() };
    let identity = |index| ways.identity(&supply.files, index, &context.node.name);
    supply.files.iter().enumerate().filter_map(|(index, file)| Some((index, file, identity(index)?))).collect()
}

fn group_key(context: &ProbeContext) -> Option<String> {
    let identities: Vec<String> = reachable(context).into_iter().map(|(.., identity)| identity).collect();
    (!identities.is_empty()).then(|| hex::encode(openssl::sha::sha256(identities.join("\n").as_bytes())))
}

fn file_calls(context: &ProbeContext) -> Vec<Call> {
    let group = group_key(context).unwrap_or_default();
    let claimed = reachable(context).into_iter().filter(|(.., identity)| context.cache.claim(identity, &group));
    let files: Vec<_> = claimed.map(|(index, file, _)| (index, file)).collect();
    if files.is_empty() { Vec::new() } else { Vec::from_iter(question::call(context, FILES_KEY, &files, false).ok()) }
}
