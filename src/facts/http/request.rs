//! What is asked of a server, and by which way. `http_client.py` reads the serialised fields.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

#[derive(Clone)]
pub struct Request {
    /// Whose settings these are, such as a repository's id.
    pub owner: String,
    /// One word that tells the owner's requests apart.
    pub purpose: String,
    pub url: String,
    pub wanted: Wanted,
    pub proxy: Proxy,
    pub trust: Trust,
    pub credentials: Option<Credentials>,
    /// Some servers and proxies let only a package manager in.
    pub user_agent: String,
    pub ip_version: Option<IpVersion>,
    /// How long the program that it stands in for bears with a silent server.
    pub timeout_s: u32,
    pub tries_made: usize,
}

impl Request {
    /// The server and the request's text, if it is a first try that takes nothing but a connection.
    pub(super) fn plain(&self) -> Option<(String, u16, String)> {
        let url = url::Url::parse(&self.url).ok().filter(|url| url.as_str() == self.url && url.scheme() == "http")?;
        let method = match self.wanted {
            Wanted::Body if url.path().ends_with("/repomd.xml") => "GET",
            Wanted::Size => "HEAD",
            _ => return None,
        };
        let has_settings = self.proxy.http.is_some() || self.credentials.is_some() || self.ip_version.is_some();
        let (authority, target, agent) =
            (url.authority(), &url[url::Position::BeforePath..url::Position::AfterQuery], &self.user_agent);
        let text = format!(
            "{method} {target} HTTP/1.1\r\nHost: {authority}\r\nUser-Agent: {agent}\r\nAccept: */*\r\nConnection: close\r\n\r\n"
        );
        let is_plain = self.tries_made == 0 && !has_settings && !authority.contains(['@', '[']);
        is_plain.then_some((url.host_str()?.to_owned(), url.port_or_known_default()?, text))
    }

    /// Or HTTPS. The status codes of FTP mean other things.
    pub(super) fn is_http(&self) -> bool {
        self.url.to_ascii_lowercase().starts_with("http")
    }

    /// Answers are found by this and never by the URL, whose credentials are masked before the checks run.
    pub(super) fn key(&self) -> String {
        format!("{}/{}{}", self.owner, self.purpose, "-again".repeat(self.tries_made))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Of a small text file.
    Body,
    /// By HEAD.
    Size,
    /// By a GET of the first byte, for servers that answer HEAD wrongly.
    SizeByRange,
}

#[derive(Clone, Copy)]
pub enum IpVersion {
    V4,
    V6,
}

/// Where it names none, curl takes the proxy of the node's environment, and the Python client goes direct.
#[derive(Clone, Default, Serialize)]
pub struct Proxy {
    /// For every scheme but `https`.
    pub http: Option<String>,
    pub https: Option<String>,
    /// As `NO_PROXY` lists them.
    pub exempt: String,
    /// Those that are not in its URL; only curl takes them.
    #[serde(skip)]
    pub credentials: Option<Credentials>,
    /// For a proxy that speaks TLS itself, which only curl can use.
    #[serde(skip)]
    pub trust: Trust,
}

impl Proxy {
    /// From the values of `http_proxy`, `https_proxy` and `no_proxy`.
    pub fn new(http: Option<String>, https: Option<String>, exempt: String) -> Self {
        let with_scheme = |proxy: String| if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
        Self { http: http.map(with_scheme), https: https.map(with_scheme), exempt, ..Self::default() }
    }

    pub(super) fn for_url(&self, url: &str) -> Option<&str> {
        if url.starts_with("https:") { self.https.as_deref() } else { self.http.as_deref() }
    }
}

/// The certificates on the node that count for a server.
#[derive(Clone, Serialize)]
pub struct Trust {
    pub verifies: bool,
    /// Files. curl takes the first in place of the system's; the Python client takes all beside them.
    pub authorities: Vec<String>,
    /// The files of a client certificate and of its key.
    pub clients: Vec<[String; 2]>,
    /// With `*.crt` for authorities, and `*.cert` and `*.key` for clients. Only the Python client reads them.
    pub folders: Vec<String>,
}

impl Default for Trust {
    fn default() -> Self {
        Self { verifies: true, authorities: Vec::new(), clients: Vec::new(), folders: Vec::new() }
    }
}

/// `user:password`. It has no `Debug`, so that it cannot slip into a message.
#[derive(Clone)]
pub struct Credentials(pub String);

impl Credentials {
    pub fn new(user: &str, password: &str) -> Self {
        Self(format!("{user}:{password}"))
    }

    /// As the header `Authorization: Basic` carries them.
    pub fn basic(&self) -> String {
        BASE64_STANDARD.encode(&self.0)
    }
}

#[cfg(test)]
impl Request {
    pub fn sample(url: &str) -> Self {
        let (proxy, trust, credentials, user_agent, ip_version) = Default::default();
        let (owner, purpose, url, wanted) = ("a".into(), "b".into(), url.into(), Wanted::Size);
        Self {
            owner,
            purpose,
            url,
            wanted,
            proxy,
            trust,
            credentials,
            user_agent,
            ip_version,
            timeout_s: 30,
            tries_made: 0,
        }
    }
}
