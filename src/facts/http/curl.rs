//! What curl is told for a request, and what its output means.

use regex::regex;

use super::request::{IpVersion, Request, Wanted};
use super::response::Failure;
use crate::facts::dial::FaultKind;
use crate::facts::proxy::lists;
use crate::model::msg;
use crate::plan::endpoint::HostPort;
use crate::util::location::{authority_of, proxy_authority};
use crate::util::patience;

/// An older curl cannot stop at the first failure, and would wait for a dead server once for each URL.
pub const FIRST_CURL_TO_BATCH: [u64; 2] = [7, 52];
/// For the first try, so that a dead server costs little. It is longer than the 5 s that a dead first name server
/// costs, and lets four SYNs go out.
const FIRST_CONNECT_SECONDS: u32 = 8;
/// A small file that keeps coming may take this many times the limit on silence.
pub const SILENCES_PER_TRANSFER: u32 = 2;
const TIMED_OUT: u32 = 28;
const TOO_LARGE: u32 = 63;
/// curl's exit codes that are about the server or the proxy, whatever the path.
const ABOUT_THE_SERVER: [u32; 10] = [5, 6, 7, TIMED_OUT, 35, 51, 56, 58, 60, 77];

/// What curl printed for one URL.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    status: u16,
    redirected: bool,
    pub text: String,
    /// The exit code, and curl's words.
    error: Option<(u32, String)>,
}

impl Answer {
    pub fn is_from_the_server(&self) -> bool {
        self.status != 0
    }

    /// A file of certificates on the node could not be used.
    pub fn lacks_own_certificate(&self) -> bool {
        matches!(self.error, Some((58 | 77, _)))
    }

    /// curl told neither a status nor an error, so its output is cut short.
    pub fn is_blank(&self) -> bool {
        self.status == 0 && self.error.is_none()
    }

    pub fn failure(&self, request: &Request) -> Option<Failure> {
        let (url, server) = (&request.url, authority_of(&request.url));
        let error = self.error.as_ref().filter(|(code, _)| (*code, request.wanted) != (TOO_LARGE, Wanted::SizeByRange));
        let (kind, reason) = match (error, self.status) {
            (Some((code, said)), _) => {
                let said = regex!(r" after \d+ ms").replace(said, "");
                match *code {
                    5 | 6 => {
                        let name = regex!(r"resolve \w+:? '?([^';\s]+)").captures(&said).and_then(|found| found.get(1));
                        let name = name.map_or(server, |name| name.as_str());
                        (FaultKind::Unresolved, msg!("the name {name} does not resolve", name))
                    }
                    7 => (FaultKind::Refused, msg!("the connection is refused or has no route ({said})", said)),
                    TIMED_OUT => (FaultKind::Timeout, msg!("{server} gives no answer (timed out)", server)),
                    51 | 60 => (
                        FaultKind::Untrusted,
                        msg!("the certificate of {server} is not trusted ({said})", server, said),
                    ),
                    9 | 19 | 78 => (FaultKind::NotFound, msg!("{url} does not exist", url)),
                    18 | 52 | 55 | 56 if !said.contains("CONNECT") => {
                        (FaultKind::Closed, msg!("the request to {server} fails ({said})", server, said))
                    }
                    _ => (FaultKind::Other, msg!("the request to {server} fails ({said})", server, said)),
                }
            }
            (None, 401) => (FaultKind::Login, msg!("{server} wants another username or password (HTTP 401)", server)),
            (None, 407) => (FaultKind::ProxyRefuses, msg!("the proxy wants another username or password (HTTP 407)")),
            (None, status) if patience::BUSY.contains(&status) => {
                (FaultKind::Busy, msg!("HTTP {status} for {url}", status, url))
            }
            (None, status @ (404 | 410)) => (FaultKind::NotFound, msg!("HTTP {status} for {url}", status, url)),
            (None, status @ 300..) if request.is_http() => {
                (FaultKind::Status, msg!("HTTP {status} for {url}", status, url))
            }
            (None, _) => return None,
        };
        let is_exempt = HostPort::parse(authority_of(url), 0).is_ok_and(|to| lists(&request.proxy.exempt, &to));
        let reason = match request.proxy.for_url(url).filter(|_| !is_exempt) {
            Some(proxy) => msg!("{reason}, through the proxy {proxy}", reason, proxy = proxy_authority(proxy)),
            None => reason,
        };
        Some(Failure { kind, reason })
    }
}

/// The configuration file for one curl that makes these requests in turn.
pub fn config(requests: &[Request]) -> String {
    let (mut config, mut in_force) = (String::new(), None);
    for request in requests {
        let own = options(request);
        match in_force {
            None => config.extend([own.as_str(), if requests.len() > 1 { "fail-early\n" } else { "" }]),
            Some(earlier) if earlier != own => config.extend(["next\n", &own]),
            Some(_) => {}
        }
        in_force = Some(own);
        config += &setting("url", &request.url);
        config += if request.wanted == Wanted::SizeByRange { "output = /dev/null\n" } else { "" };
    }
    config
}

/// The lines of a configuration file for all of a request but its URL.
pub fn options(request: &Request) -> String {
    let Request { proxy, trust, .. } = request;
    let silence = request.timeout_s * patience::slowness();
    let connect =
        if request.tries_made == 0 { silence.min(FIRST_CONNECT_SECONDS * patience::slowness()) } else { silence };
    let whole = silence * SILENCES_PER_TRANSFER;
    let mut config = format!(
        "silent\nshow-error\nstderr = \"-\"\ngloboff\nlocation\nconnect-timeout = {connect}\nspeed-limit = 1\n\
             speed-time = {silence}\nmax-time = {whole}\nwrite-out = \"\\n@@answered %{{http_code}} %{{num_redirects}}\\n\"\n"
    );
    config += match request.wanted {
        Wanted::Body => "max-filesize = 4000000\n",
        Wanted::Size => "head\n",
        Wanted::SizeByRange => "range = 0-0\nmax-filesize = 1\ndump-header = \"-\"\n",
    };
    let client = trust.clients.first();
    let values = [
        ("user-agent", Some(request.user_agent.as_str())),
        ("proxy", proxy.for_url(&request.url)),
        ("noproxy", Some(proxy.exempt.as_str()).filter(|list| !list.is_empty())),
        ("user", request.credentials.as_ref().map(|credentials| credentials.0.as_str())),
        ("proxy-user", proxy.credentials.as_ref().map(|credentials| credentials.0.as_str())),
        ("cacert", trust.authorities.first().map(String::as_str)),
        ("cert", client.map(|[certificate, _]| certificate.as_str())),
        ("key", client.filter(|[certificate, key]| key != certificate).map(|[_, key]| key.as_str())),
        ("proxy-cacert", proxy.trust.authorities.first().map(String::as_str)),
    ];
    config.extend(values.into_iter().filter_map(|(name, value)| Some(setting(name, value?))));
    let switches = [
        ("proxy-anyauth\n", proxy.credentials.is_some()),
        ("insecure\n", !trust.verifies),
        ("proxy-insecure\n", !proxy.trust.verifies),
        ("ipv4\n", matches!(request.ip_version, Some(IpVersion::V4))),
        ("ipv6\n", matches!(request.ip_version, Some(IpVersion::V6))),
    ];
    config.extend(switches.into_iter().filter_map(|(line, is_on)| is_on.then_some(line)));
    config
}

fn setting(name: &str, value: &str) -> String {
    format!("{name} = \"{}\"\n", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

/// One curl's output. It stops at its first error, which it prints before or after that URL's trailer, by version.
pub fn parse_batch(output: &str) -> Vec<(&str, Answer)> {
    let (keys, output) = output.split_once('\n').unwrap_or((output, ""));
    let (mut answers, mut text, mut error) = (Vec::new(), String::new(), None);
    for line in output.lines() {
        if let Some((status, redirects)) = line.strip_prefix("@@answered ").and_then(|rest| rest.split_once(' ')) {
            let (status, text) = (status.parse().unwrap_or(0), std::mem::take(&mut text));
            answers.push(Answer { status, redirected: redirects != "0", text, error: None });
        } else if let Some((code, said)) = line.split_once("curl: (").and_then(|(_, rest)| rest.split_once(") ")) {
            error = code.parse().ok().map(|code: u32| (code, said.to_owned()));
        } else {
            text.extend([line, "\n"]);
        }
    }
    let keys: Vec<&str> = keys.split(' ').collect();
    if let Some(error) = error {
        if answers.is_empty() {
            answers.push(Answer::default());
        }
        let (count, code) = (answers.len(), error.0);
        let last = &mut answers[count - 1];
        last.error = Some(error);
        if count == 1 && !last.redirected && ABOUT_THE_SERVER.contains(&code) {
            answers = vec![last.clone(); keys.len()];
        }
    }
    keys.into_iter().zip(answers).collect()
}

/// What is read of a round's output. An error page may repeat the request, with its signature.
pub fn excerpt(output: &str) -> String {
    let is_framing = |line: &&str| line.starts_with("@@") || line.contains("curl: (");
    let is_read = regex!(r"(?i)^\s*(HTTP/\S+ \d|content-(length|range):|(https?|ftp|file):/)");
    let cut = |answer: &str| {
        let is_whole = ["<repomd", "<metalink", "-----BEGIN PGP"].iter().any(|mark| answer.contains(mark));
        let kept =
            answer.lines().filter(|line| is_whole || is_framing(line) || line.is_empty() || is_read.is_match(line));
        let mut kept: Vec<&str> = kept.collect();
        let marks = ["<html", "\0"].into_iter().filter(|mark| !is_whole && answer.to_lowercase().contains(mark));
        kept.splice(kept.len().saturating_sub(1)..kept.len().saturating_sub(1), marks);
        kept.into_iter().flat_map(|line| [line, "\n"]).collect::<String>()
    };
    let ends = regex!(r"(?m)^@@(answered|asked) .*\n?").find_iter(output).map(|line| line.end()).chain([output.len()]);
    ends.scan(0, |start, end| Some(cut(&output[std::mem::replace(start, end)..end]))).collect()
}

#[cfg(test)]
mod tests {
    use super::super::request::Proxy;
    use super::*;

    #[test]
    fn the_name_that_does_not_resolve_is_found_in_each_wording() {
        for said in [
            "Could not resolve host: m.invalid",
            "Couldn't resolve host 'm.invalid'",
            "Could not resolve proxy: m.invalid; Unknown error",
        ] {
            let answer = Answer { error: Some((6, said.into())), ..Answer::default() };
            let failure = answer.failure(&Request::sample("http://other/")).unwrap();
            assert_eq!(failure.reason.english(), "the name m.invalid does not resolve");
        }
    }

    #[test]
    fn a_failure_names_the_proxy_only_if_it_was_used() {
        let names_proxy = |exempt: &str| {
            let proxy = Proxy::new(Some("squid:3128".into()), None, exempt.into());
            let request = Request { proxy, ..Request::sample("http://mirror.lan:8080/") };
            Answer { status: 404, ..Answer::default() }.failure(&request).unwrap().reason.english().contains("squid")
        };
        assert_eq!(["", "other.lan", "localhost,.lan"].map(names_proxy), [true, true, false]);
    }

    #[test]
    fn a_failure_shows_no_part_of_a_proxys_password() {
        let proxy = Proxy::new(Some("http://bob:hun/ter@squid:3128/".into()), None, String::new());
        let request = Request { proxy, ..Request::sample("http://mirror/") };
        let reason = Answer { status: 404, ..Answer::default() }.failure(&request).unwrap().reason.english();
        assert!(reason.ends_with("through the proxy squid:3128"), "{reason}");
    }

    #[test]
    fn a_refusal_fails_however_the_scheme_is_written() {
        let kind = |status, url: &str| {
            Answer { status, ..Answer::default() }.failure(&Request::sample(url)).map(|failure| failure.kind)
        };
        assert_eq!(kind(403, "http://mirror/"), Some(FaultKind::Status));
        assert_eq!(kind(403, "HTTP://mirror/"), Some(FaultKind::Status));
        assert_eq!(kind(350, "ftp://mirror/"), None);
    }

    fn errors(output: &str) -> Vec<(&str, Option<u32>)> {
        parse_batch(output).into_iter().map(|(key, answer)| (key, answer.error.map(|(code, _)| code))).collect()
    }

    #[test]
    fn a_dead_server_answers_for_the_whole_batch_in_either_order() {
        for output in ["a b\ncurl: (7) no\n\n@@answered 000 0\n", "a b\n\n@@answered 000 0\ncurl: (7) no\n"] {
            assert_eq!(errors(output), [("a", Some(7)), ("b", Some(7))]);
        }
    }

    #[test]
    fn what_follows_another_error_is_left_to_be_asked_again() {
        assert_eq!(errors("a b\ncurl: (7) no\n\n@@answered 302 1\n"), [("a", Some(7))]);
        assert_eq!(
            errors("a b c\nx\n@@answered 200 0\ncurl: (28) no\n@@answered 000 0\n"),
            [("a", None), ("b", Some(28))]
        );
    }
}
