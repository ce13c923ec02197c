//! Requests that the node makes with curl, under a repository's own proxy, TLS and login settings.
//!
//! Answers are found by a request's key, never by its URL, because credentials are masked before the checks run.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use regex::Regex;
use regex::regex;

use super::repository::Repository;
use crate::checks::repo::installed::Installed;
use crate::checks::repo::manager::Manager;
use crate::facts::{Missing, Readings};
use crate::location::authority_of;
use crate::probe::Call;
use crate::version;

const ROUND: &str = "repo:fetch ";
/// Longer than the 5 s that a dead first name server costs.
const CONNECT_SECONDS: u32 = 8;
/// A busy mirror may take nearly as long as the package manager would wait.
const TRANSFER_SECONDS: u32 = 25;
const ROUND_SECONDS: u32 = 30;
const TIMED_OUT: u32 = 28;
const TOO_LARGE: u32 = 63;
/// curl's exit codes that are about the server or the proxy, whatever the path.
const ABOUT_THE_SERVER: [u32; 10] = [5, 6, 7, TIMED_OUT, 35, 51, 56, 58, 60, 77];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    Get,
    Head,
    /// The headers of a GET, for servers that answer HEAD wrongly.
    Peek,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The reason, in words that are the same on every node that has it.
    Failed(String),
    /// Not asked yet, or its answer was lost.
    Unread(Missing),
    /// Only the package manager can ask: there is no curl, or the scheme is a plug-in's.
    Beyond,
}

#[derive(Clone, Debug, Default)]
struct Answer {
    status: u16,
    redirected: bool,
    text: String,
    error: Option<(u32, String)>,
}

struct Request {
    key: String,
    url: String,
    options: String,
}

pub struct Fetcher<'a> {
    readings: &'a Readings,
    manager: Manager,
    answers: HashMap<&'a str, Answer>,
    /// Requests for one server with equal options share a curl: by (server, options).
    batches: IndexMap<(String, String), Vec<Request>>,
    local_calls: Vec<Call>,
}

impl<'a> Fetcher<'a> {
    pub fn new(readings: &'a Readings, manager: Manager) -> Self {
        let mut answers = HashMap::new();
        let rounds =
            readings.items.range(ROUND.to_owned()..).map_while(|(key, round)| Some((key.strip_prefix(ROUND)?, round)));
        for (keys, round) in rounds {
            answers.extend(round.text.split("\n@@asked ").skip(1).flat_map(parse_batch));
            for key in keys.split(' ').filter(|_| round.timed_out()) {
                answers.entry(key).or_insert(Answer { error: Some((TIMED_OUT, String::new())), ..Answer::default() });
            }
        }
        Self { readings, manager, answers, batches: IndexMap::new(), local_calls: Vec::new() }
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
        let key = format!("{}/{what}", repository.id);
        if let Some(answer) = self.answers.get(key.as_str()) {
            return self.interpret(answer, repository, url, method);
        }
        let server = if self.can_batch() { format!("{scheme}://{}", authority_of(url)) } else { key.clone() };
        let unread = self.readings.lost.clone().unwrap_or_else(|| format!("the node gave no answer about {url}"));
        let options = self.options(repository, method);
        self.batches.entry((server, options.clone())).or_default().push(Request { key, url: url.to_owned(), options });
        Err(Trouble::Unread(Missing::because(unread)))
    }

    pub fn has_answer(&self, repository: &Repository, what: &str) -> bool {
        self.answers.contains_key(format!("{}/{what}", repository.id).as_str())
    }

    /// Adds a HEAD request to the curl that is about to fetch `after`, which saves a process and a round trip.
    pub fn ask_ahead(&mut self, repository: &Repository, after: &str, what: &str, url: &str) {
        let (key, options) = (format!("{}/{what}", repository.id), self.options(repository, Method::Head));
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
            let mut call = Call::run(ROUND_SECONDS, &format!("{ROUND}{}", all_keys.join(" "))).arg("repo_fetch");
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
            self.local_calls.push(Call::run(5, &key).arg("repo_read_local").arg(wanted).arg(&path));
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

    fn options(&self, repository: &Repository, method: Method) -> String {
        let mut config = format!(
            "silent\nshow-error\nstderr = \"-\"\ngloboff\nlocation\nconnect-timeout = {CONNECT_SECONDS}\n\
             max-time = {TRANSFER_SECONDS}\nwrite-out = \"\\n@@answered %{{http_code}} %{{num_redirects}}\\n\"\n"
        );
        config += match method {
            Method::Get => "max-filesize = 4000000\n",
            Method::Head => "head\n",
            Method::Peek => "range = 0-0\nmax-filesize = 1\ndump-header = \"-\"\n",
        };
        let agent = if self.manager == Manager::Yum { "urlgrabber yum" } else { "libdnf" };
        config += &setting("user-agent", repository.option("user_agent").unwrap_or(agent));
        match repository.option("proxy") {
            // For dnf this only undoes [main]; the environment's proxy still holds.
            Some("_none_") if self.manager == Manager::Yum => config += "noproxy = \"*\"\n",
            Some("_none_" | "libproxy") | None => {}
            Some(proxy) => config += &setting("proxy", proxy),
        }
        for (prefix, option) in [("", "user"), ("proxy_", "proxy-user")] {
            if let Some(user) = repository.option(&format!("{prefix}username")) {
                let password = repository.option(&format!("{prefix}password")).unwrap_or_default();
                config += &setting(option, &format!("{user}:{password}"));
                config += if prefix.is_empty() { "" } else { "proxy-anyauth\n" };
            }
        }
        let files = [
            ("sslcacert", "cacert"),
            ("sslclientcert", "cert"),
            ("sslclientkey", "key"),
            ("proxy_sslcacert", "proxy-cacert"),
        ];
        config.extend(files.iter().filter_map(|(key, option)| Some(setting(option, repository.option(key)?))));
        for (key, option) in [("sslverify", "insecure\n"), ("proxy_sslverify", "proxy-insecure\n")] {
            config += if repository.flag(key) == Some(false) { option } else { "" };
        }
        config
            + match repository.option("ip_resolve").map(str::to_lowercase).as_deref() {
                Some("4" | "ipv4") => "ipv4\n",
                Some("6" | "ipv6") => "ipv6\n",
                _ => "",
            }
    }

    fn interpret(
        &self,
        answer: &Answer,
        repository: &Repository,
        url: &str,
        method: Method,
    ) -> Result<String, Trouble> {
        let server = authority_of(url);
        let error = answer.error.as_ref().filter(|(code, _)| (*code, method) != (TOO_LARGE, Method::Peek));
        let reason = match (error, answer.status) {
            (Some((58 | 77, _)), _) if !self.readings.root => {
                return Err(Trouble::Unread(
                    self.readings.denied(format!("cannot use the certificates of {}", repository.id)),
                ));
            }
            (Some((code, said)), _) => {
                let said = regex!(r" after \d+ ms").replace(said, "");
                match *code {
                    5 | 6 => format!(
                        "the name {} does not resolve",
                        said.rsplit(": ").next().unwrap_or(server).split(';').next().unwrap_or(server)
                    ),
                    7 => format!("the connection is refused or has no route ({said})"),
                    TIMED_OUT => format!("{server} gives no answer (timed out)"),
                    51 | 60 => format!("the certificate of {server} is not trusted ({said})"),
                    9 | 19 | 78 => format!("{url} does not exist"),
                    _ => format!("the request to {server} fails ({said})"),
                }
            }
            (None, 401) => format!("{server} wants another username or password (HTTP 401)"),
            (None, 407) => "the proxy wants another username or password (HTTP 407)".to_owned(),
            (None, 300..) if url.starts_with("http") => format!("HTTP {} for {url}", answer.status),
            (None, _) => return Ok(answer.text.clone()),
        };
        Err(Trouble::Failed(match repository.option("proxy").filter(|proxy| *proxy != "_none_") {
            Some(proxy) => format!("{reason}, through the proxy {}", authority_of(proxy)),
            None => reason,
        }))
    }
}

fn setting(name: &str, value: &str) -> String {
    format!("{name} = \"{}\"\n", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

/// One curl's output. It stops at its first error, which it prints before or after that URL's trailer, by version.
fn parse_batch(output: &str) -> Vec<(&str, Answer)> {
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

#[cfg(test)]
mod tests {
    use super::parse_batch;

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
