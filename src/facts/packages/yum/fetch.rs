//! Requests that the node makes with curl, under a repository's own proxy, TLS and login settings.
//!
//! Answers are found by a request's key, never by its URL, because credentials are masked before the checks run.

use std::collections::HashMap;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;

use super::curl;
use super::curl::{Answer, Method, parse_batch, setting};
use super::repository::Repository;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::{Call, ProbeCache, Readings};
use crate::model::Missing;
use crate::util::location::authority_of;
use crate::util::version;

const ROUND: &str = "repo:fetch ";
const ROUND_SECONDS: u32 = 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The reason, in words that are the same on every node that has it.
    Failed(String),
    /// Not asked yet, or its answer was lost.
    Unread(Missing),
    /// Only the package manager can ask: there is no curl, or the scheme is a plug-in's.
    Beyond,
}

struct Request {
    key: String,
    url: String,
    options: String,
}

pub struct Fetcher<'a> {
    readings: &'a Readings,
    manager: Manager,
    /// Only while the node is being probed.
    pub hints: Option<&'a ProbeCache>,
    answers: HashMap<&'a str, Answer>,
    /// Requests for one server with equal options share a curl: by (server, options).
    batches: IndexMap<(String, String), Vec<Request>>,
    local_calls: Vec<Call>,
}

impl<'a> Fetcher<'a> {
    pub fn new(readings: &'a Readings, manager: Manager, hints: Option<&'a ProbeCache>) -> Self {
        let mut answers = HashMap::new();
        let rounds =
            readings.items.range(ROUND.to_owned()..).map_while(|(key, round)| Some((key.strip_prefix(ROUND)?, round)));
        for (keys, round) in rounds {
            answers.extend(round.text.split("\n@@asked ").skip(1).flat_map(parse_batch));
            for key in keys.split(' ').filter(|_| round.timed_out()) {
                answers.entry(key).or_insert(Answer::timed_out());
            }
        }
        Self { readings, manager, hints, answers, batches: IndexMap::new(), local_calls: Vec::new() }
    }

    /// The body, or the headers. What has not been asked yet is noted for `into_calls`.
    pub fn fetch(&mut self, repository: &Repository, what: &str, url: &str, method: Method) -> Result<String, Trouble> {
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "file" => return self.read_local(rest, method),
            "http" | "https" | "ftp" => {}
            "s3" | "cos" | "oss" | "media" | "glob" => return Err(Trouble::Beyond),
            _ => {
                return Err(Trouble::Failed(format!("{url} does not start with http://, https://, ftp:// or file://")));
            }
        }
        if self.readings.tool("curl").map_err(Trouble::Unread)?.is_none() {
            return Err(Trouble::Beyond);
        }
        let server = format!("{scheme}://{}", authority_of(url));
        let key = self.key_of_last_try(format!("{}/{what}", repository.id), &server);
        if let Some(answer) = self.answers.get(key.as_str()) {
            if let Some(hints) = self.hints.filter(|_| answer.is_from_the_server()) {
                hints.note_answer_from(&server);
            }
            if answer.lacks_own_certificate() && !self.readings.root {
                return Err(Trouble::Unread(
                    self.readings.denied(format!("cannot use the certificates of {}", repository.id)),
                ));
            }
            return answer.text(repository, url, method).map(String::from).map_err(Trouble::Failed);
        }
        let server = if self.can_batch() { server } else { key.clone() };
        let unread = self.readings.lost.clone().unwrap_or_else(|| format!("the node gave no answer about {url}"));
        let options = curl::options(self.manager, repository, method);
        self.batches.entry((server, options.clone())).or_default().push(Request { key, url: url.to_owned(), options });
        Err(Trouble::Unread(Missing::because(unread)))
    }

    pub fn has_answer(&self, repository: &Repository, what: &str) -> bool {
        self.answers.contains_key(format!("{}/{what}", repository.id).as_str())
    }

    /// Adds a HEAD request to the curl that is about to fetch `after`, which saves a process and a round trip.
    pub fn ask_ahead(&mut self, repository: &Repository, after: &str, what: &str, url: &str) {
        let (key, options) =
            (format!("{}/{what}", repository.id), curl::options(self.manager, repository, Method::Head));
        let (can_batch, earlier) = (self.can_batch(), format!("{}/{after}", repository.id));
        let mut batches = self.batches.values_mut().filter(|_| can_batch && url.starts_with("http"));
        if let Some(batch) = batches.find(|batch| batch.iter().any(|request| request.key == earlier)) {
            batch.push(Request { key, url: url.to_owned(), options });
        }
    }

    pub fn into_calls(mut self) -> Vec<Call> {
        if !self.batches.is_empty() {
            let keys_of =
                |requests: &[Request]| requests.iter().map(|request| &*request.key).collect::<Vec<_>>().join(" ");
            let all_keys: Vec<String> = self.batches.values().map(|requests| keys_of(requests)).collect();
            let mut call = Call::run(ROUND_SECONDS, &format!("{ROUND}{}", all_keys.join(" ")), "repo_fetch");
            for (((_, first_options), requests), keys) in self.batches.iter().zip(all_keys) {
                let mut config = format!("{first_options}{}", if requests.len() > 1 { "fail-early\n" } else { "" });
                let mut in_force = first_options;
                for Request { url, options, .. } in requests {
                    if options != in_force {
                        config += &format!("next\n{options}");
                        in_force = options;
                    }
                    config += &setting("url", url);
                    config += if options.contains("dump-header") { "output = /dev/null\n" } else { "" };
                }
                call = call.arg(keys).arg(config);
            }
            self.local_calls.push(call);
        }
        self.local_calls
    }

    fn key_of_last_try(&self, first: String, server: &str) -> String {
        let second = format!("{first}-again");
        let deserves_another = self.answers.get(first.as_str()).is_some_and(Answer::timed_out_connecting)
            && self.hints.is_some_and(|hints| hints.has_answered(server));
        if deserves_another || self.answers.contains_key(second.as_str()) { second } else { first }
    }

    /// Before 7.52 curl cannot stop at the first failure, and would wait for a dead server once for each URL.
    fn can_batch(&self) -> bool {
        let version = Installed::read(self.readings).ok().and_then(|installed| installed.version("curl"));
        version.map_or(self.manager != Manager::Yum, |version| version::numbers(version) >= vec![7, 52])
    }

    fn read_local(&mut self, location: &str, method: Method) -> Result<String, Trouble> {
        let path = location.strip_prefix("//localhost/").unwrap_or(location).trim_start_matches('/');
        if location.strip_prefix("//").is_some_and(|rest| !rest.starts_with('/') && !rest.starts_with("localhost/")) {
            // Whether the first folder is taken for a host depends on the manager and its version.
            return Err(Trouble::Beyond);
        }
        let path = format!("/{}", percent_decode_str(path).decode_utf8_lossy());
        let wanted = if method == Method::Get { "text" } else { "size" };
        let key = format!("repo:local:{wanted}:{path}");
        let reading = self.readings.raw(&key).map_err(|missing| {
            self.local_calls.push(Call::run(5, &key, "repo_read_local").arg(wanted).arg(&path));
            Trouble::Unread(missing)
        })?;
        match reading.code {
            0 => Ok(reading.text.clone()),
            2 => Err(Trouble::Failed(format!("{path} does not exist"))),
            _ if reading.timed_out() => Err(Trouble::Failed(format!("reading {path} timed out"))),
            _ if !self.readings.root => Err(Trouble::Unread(self.readings.denied(format!("cannot read {path}")))),
            _ => Err(Trouble::Failed(format!("{path} cannot be read"))),
        }
    }
}
