//! Makes requests with curl. The same `fetch` names a request that is still to be made and, once the node has replied,
//! gives its outcome, so one walk over a server's files serves both the probe and the checks.

use std::collections::HashMap;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;

use super::curl::{self, Answer};
use super::request::{Request, Wanted};
use super::response::{FetchError, Response};
use crate::facts::dial::FaultKind;
use crate::facts::{Call, ProbeCache, Reading, Readings};
use crate::model::{Message, Missing, msg};
use crate::util::location::authority_of;
use crate::util::patience;

/// Followed by the keys of the round's requests. Saved facts fix this name and the next.
const ROUND: &str = "repo:fetch ";
const LOCAL: &str = "repo:local:";
const NEEDS_CURL: &str = "repo:needs-curl";
/// One curl asks in turn, so a slow mirror with many repositories gets several.
const BATCH: usize = 8;

pub struct Fetcher<'a> {
    readings: &'a Readings,
    /// Only while the node is being probed.
    pub cache: Option<&'a ProbeCache>,
    can_batch: bool,
    answers: HashMap<&'a str, Answer>,
    /// Requests for one server with equal options share a curl: by (server, options).
    batches: IndexMap<(String, String), Vec<Request>>,
    calls: Vec<Call>,
}

impl<'a> Fetcher<'a> {
    pub fn new(readings: &'a Readings) -> Self {
        let mut answers = HashMap::new();
        let rounds = readings.items.range(ROUND.to_owned()..).take_while(|(key, _)| key.starts_with(ROUND));
        for (_, round) in rounds {
            answers.extend(round.text.split("\n@@asked ").skip(1).flat_map(curl::parse_batch));
        }
        Self { readings, cache: None, can_batch: false, answers, batches: IndexMap::new(), calls: Vec::new() }
    }

    /// For `into_calls`. `can_batch` says that the node's curl is at least `FIRST_CURL_TO_BATCH`.
    pub fn probing(readings: &'a Readings, cache: &'a ProbeCache, can_batch: bool) -> Self {
        if readings.raw(NEEDS_CURL).is_ok() {
            cache.insert(NEEDS_CURL, "");
        }
        Self { cache: Some(cache), can_batch, ..Self::new(readings) }
    }

    /// What has not been asked yet is noted for `into_calls`.
    pub fn fetch(&mut self, mut request: Request) -> Result<Response, FetchError> {
        let url = &request.url;
        let (scheme, rest) = url.split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "file" => return self.read_local(rest, request.wanted),
            "http" | "https" | "ftp" => {}
            "s3" | "cos" | "oss" | "media" | "glob" => return Err(FetchError::Unsupported),
            _ => {
                let reason = msg!("{url} does not start with http://, https://, ftp:// or file://", url);
                return Err(FetchError::failed(FaultKind::BadAddress, reason));
            }
        }
        if self.readings.tool("curl").map_err(FetchError::Unread)?.is_none() {
            return Err(FetchError::Unsupported);
        }
        let server = format!("{scheme}://{}", authority_of(url));
        let unread = match &self.readings.lost {
            Some(why) => Message::verbatim(why),
            None => msg!("the node gave no answer about {url}", url),
        };
        while self.is_tried_again(&request, &server) {
            request.tries_made += 1;
        }
        match self.answers.get(request.key().as_str()) {
            Some(answer) if answer.is_blank() => {}
            Some(answer) => return self.outcome(answer, &request, &server),
            None => {
                let shared_by = if self.can_batch { server } else { request.key() };
                self.batches.entry((shared_by, curl::options(&request))).or_default().push(request);
            }
        }
        Err(FetchError::Unread(Missing::new(unread)))
    }

    fn outcome(&self, answer: &Answer, request: &Request, server: &str) -> Result<Response, FetchError> {
        if let Some(cache) = self.cache.filter(|_| answer.is_from_the_server()) {
            cache.note_answer_from(server);
        }
        if answer.lacks_own_certificate() && !self.readings.root {
            let why = msg!("cannot use the certificates of {owner}", owner = request.owner);
            return Err(FetchError::Unread(self.readings.denied(why)));
        }
        match answer.failure(request) {
            Some(failure) => Err(FetchError::Failed(failure)),
            None => Ok(Response { text: answer.text.clone() }),
        }
    }

    pub fn has_answer(&self, request: &Request) -> bool {
        self.answers.contains_key(request.key().as_str())
    }

    /// Adds a request to the curl that is about to make its owner's request for the purpose `after`, which saves a
    /// process and a round trip.
    pub fn ask_ahead(&mut self, after: &str, request: Request) {
        let is_earlier = |other: &Request| other.owner == request.owner && other.purpose == after;
        let batch = self.batches.values_mut().find(|batch| batch.iter().any(is_earlier));
        if let Some(batch) = batch.filter(|_| self.can_batch && request.is_http()) {
            batch.push(request);
        }
    }

    pub fn into_calls(mut self) -> Vec<Call> {
        let batches: Vec<&[Request]> = self.batches.values().flat_map(|batch| batch.chunks(BATCH)).collect();
        let seconds =
            |batch: &&[Request]| batch.iter().map(|it| it.timeout_s * curl::SILENCES_PER_TRANSFER).sum::<u32>();
        if let [batch] = batches[..]
            && let Some(call) = self.plain_call(batch, seconds(&batch) + 5)
        {
            self.calls.push(call);
        } else if let Some(seconds) = batches.iter().map(seconds).max() {
            let keys: Vec<String> = batches.iter().copied().map(keys_of).collect();
            let tries_made = batches.iter().copied().flatten().map(|request| request.tries_made).max();
            let pause = tries_made.and_then(|made| patience::PAUSES_S.get(made.checked_sub(1)?)).unwrap_or(&0.0);
            let call = Call::run(seconds + 5, &format!("{ROUND}{}", keys.join(" ")), "http_fetch_after").arg(pause);
            let pairs = keys.into_iter().zip(&batches).flat_map(|(keys, batch)| [keys, curl::config(batch)]);
            self.calls.push(call.args(pairs));
        }
        self.calls
    }

    /// Only for a server that is known to answer, and until one node has needed curl after all.
    fn plain_call(&self, batch: &[Request], seconds: u32) -> Option<Call> {
        let requests = batch.iter().map(Request::plain).collect::<Option<Vec<_>>>()?;
        let ((host, port, _), cache) = (requests.first()?, self.cache?);
        let is_known =
            cache.has_answered(&format!("http://{}", authority_of(&batch[0].url))) && cache.get(NEEDS_CURL).is_none();
        let is_one_server = requests.iter().all(|(other, other_port, _)| (other, other_port) == (host, port));
        let keys = keys_of(batch);
        let call =
            Call::new("http_fetch_plain").arg(seconds).arg(format!("{ROUND}{keys}")).arg(keys).arg(curl::config(batch));
        (is_known && is_one_server)
            .then(|| call.arg(host).arg(port).arg(String::from_iter(requests.iter().map(|(.., text)| text.as_str()))))
    }

    /// While the node is probed the policy decides, and afterwards what was asked.
    fn is_tried_again(&self, request: &Request, server: &str) -> bool {
        let key = request.key();
        let is_due = |(answer, cache): (&Answer, &ProbeCache)| {
            answer.failure(request).is_some_and(|it| request.tries_made + 1 < it.kind.tries(cache.has_answered(server)))
        };
        self.answers.get(key.as_str()).zip(self.cache).is_some_and(is_due)
            || self.answers.contains_key(format!("{key}-again").as_str())
    }

    fn read_local(&mut self, location: &str, wanted: Wanted) -> Result<Response, FetchError> {
        let path = location.strip_prefix("//localhost/").unwrap_or(location).trim_start_matches('/');
        if location.strip_prefix("//").is_some_and(|rest| !rest.starts_with('/') && !rest.starts_with("localhost/")) {
            // Whether the first folder is taken for a host depends on the program and its version.
            return Err(FetchError::Unsupported);
        }
        let path = format!("/{}", percent_decode_str(path).decode_utf8_lossy());
        let wanted = if wanted == Wanted::Body { "text" } else { "size" };
        let key = format!("{LOCAL}{wanted}:{path}");
        let reading = self.readings.raw(&key).map_err(|missing| {
            self.calls.push(Call::run(5, &key, "http_read_local").arg(wanted).arg(&path));
            FetchError::Unread(missing)
        })?;
        Err(match reading.code {
            0 => return Ok(Response { text: reading.text.clone() }),
            Reading::ABSENT => FetchError::failed(FaultKind::NotFound, msg!("{path} does not exist", path)),
            Reading::TIMED_OUT => FetchError::failed(FaultKind::Timeout, msg!("reading {path} timed out", path)),
            _ if !self.readings.root => FetchError::Unread(self.readings.denied(msg!("cannot read {path}", path))),
            _ => FetchError::failed(FaultKind::Unreadable, msg!("{path} cannot be read", path)),
        })
    }
}

/// As `curl::parse_batch` reads them back.
fn keys_of(batch: &[Request]) -> String {
    Vec::from_iter(batch.iter().map(Request::key)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_status_from_the_server_is_a_response() {
        let fetch = |code, output: &str| {
            let readings = Readings::as_root().with_tool("curl", Some("curl")).with("repo:fetch a/b", code, output);
            let outcome = Fetcher::new(&readings).fetch(Request::sample("http://mirror/file"));
            outcome.map(|response| response.size()).map_err(|error| error.failure().map(|failure| failure.kind))
        };
        assert_eq!(fetch(0, "\n@@asked a/b\nHTTP/1.1 200\nContent-Length: 7\n@@answered 200 0\n"), Ok(Some(7)));
        assert_eq!(fetch(0, "\n@@asked a/b\n@@answered 404 0\n"), Err(Some(FaultKind::NotFound)));
        assert_eq!(fetch(Reading::TIMED_OUT, "\n@@asked a/b\n"), Err(None), "a round that overran blames no server");
        assert_eq!(fetch(0, "\n@@asked a/b\n@@answered 000 0\n"), Err(None));
        assert_eq!(fetch(0, ""), Err(None));
    }
}
