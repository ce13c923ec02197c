//! What curl is told for a repository, and what its output means.

use regex::regex;

use super::repository::Repository;
use crate::facts::packages::manager::Manager;
use crate::util::location::authority_of;

/// Longer than the 5 s that a dead first name server costs.
const CONNECT_SECONDS: u32 = 8;
/// A busy mirror may take nearly as long as the package manager would wait.
const TRANSFER_SECONDS: u32 = 25;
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

#[derive(Clone, Debug, Default)]
pub struct Answer {
    status: u16,
    redirected: bool,
    text: String,
    error: Option<(u32, String)>,
}

impl Answer {
    pub fn timed_out() -> Self {
        Self { error: Some((TIMED_OUT, String::new())), ..Self::default() }
    }

    pub fn is_from_the_server(&self) -> bool {
        self.status != 0
    }

    pub fn timed_out_connecting(&self) -> bool {
        matches!(&self.error, Some((TIMED_OUT, said)) if said.to_lowercase().contains("connect"))
    }

    /// A file of certificates on the node could not be used.
    pub fn lacks_own_certificate(&self) -> bool {
        matches!(self.error, Some((58 | 77, _)))
    }

    /// The body or the headers, or else the reason in words that are the same on every node that has it.
    pub fn text(&self, repository: &Repository, url: &str, method: Method) -> Result<&str, String> {
        let server = authority_of(url);
        let error = self.error.as_ref().filter(|(code, _)| (*code, method) != (TOO_LARGE, Method::Peek));
        let reason = match (error, self.status) {
            (Some((code, said)), _) => {
                let said = regex!(r" after \d+ ms").replace(said, "");
                match *code {
                    5 | 6 => {
                        let name = regex!(r"resolve \w+:? '?([^';\s]+)").captures(&said).and_then(|found| found.get(1));
                        format!("the name {} does not resolve", name.map_or(server, |name| name.as_str()))
                    }
                    7 => format!("the connection is refused or has no route ({said})"),
                    TIMED_OUT => format!("{server} gives no answer (timed out)"),
                    51 | 60 => format!("the certificate of {server} is not trusted ({said})"),
                    9 | 19 | 78 => format!("{url} does not exist"),
                    _ => format!("the request to {server} fails ({said})"),
                }
            }
            (None, 401) => format!("{server} wants another username or password (HTTP 401)"),
            (None, 407) => "the proxy wants another username or password (HTTP 407)".to_owned(),
            (None, 300..) if url.starts_with("http") => format!("HTTP {} for {url}", self.status),
            (None, _) => return Ok(&self.text),
        };
        Err(match repository.option("proxy").filter(|proxy| *proxy != "_none_") {
            Some(proxy) => format!("{reason}, through the proxy {}", authority_of(proxy)),
            None => reason,
        })
    }
}

/// The lines of a configuration file that make one kind of request as the manager would.
pub fn options(manager: Manager, repository: &Repository, method: Method) -> String {
    let mut config = format!(
        "silent\nshow-error\nstderr = \"-\"\ngloboff\nlocation\nconnect-timeout = {CONNECT_SECONDS}\n\
             max-time = {TRANSFER_SECONDS}\nwrite-out = \"\\n@@answered %{{http_code}} %{{num_redirects}}\\n\"\n"
    );
    config += match method {
        Method::Get => "max-filesize = 4000000\n",
        Method::Head => "head\n",
        Method::Peek => "range = 0-0\nmax-filesize = 1\ndump-header = \"-\"\n",
    };
    let agent = if manager == Manager::Yum { "urlgrabber yum" } else { "libdnf" };
    config += &setting("user-agent", repository.option("user_agent").unwrap_or(agent));
    match repository.option("proxy") {
        // For dnf this only undoes [main]; the environment's proxy still holds.
        Some("_none_") if manager == Manager::Yum => config += "noproxy = \"*\"\n",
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

pub fn setting(name: &str, value: &str) -> String {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_that_does_not_resolve_is_found_in_each_wording() {
        let repository = Repository::new("a".into(), "a", "a.repo", Default::default());
        for said in [
            "Could not resolve host: m.invalid",
            "Couldn't resolve host 'm.invalid'",
            "Could not resolve proxy: m.invalid; Unknown error",
        ] {
            let answer = Answer { error: Some((6, said.into())), ..Answer::default() };
            assert_eq!(
                answer.text(&repository, "http://other/", Method::Get).unwrap_err(),
                "the name m.invalid does not resolve"
            );
        }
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
