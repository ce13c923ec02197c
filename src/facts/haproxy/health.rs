//! A backend's health check, as HAProxy builds it from `option` and `http-check` lines.

use regex::Regex;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Protocol {
    /// The connection alone counts.
    #[default]
    Connect,
    Http,
    SslHello,
    Tcp,
    /// The option of another service, such as `mysql-check`.
    Foreign(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HealthCheck {
    pub protocol: Protocol,
    /// An `http-check connect` line, which sets aside the server's own options.
    pub connect: Option<Connect>,
    pub request: Request,
    /// All must hold.
    pub expectations: Vec<Expectation>,
    /// It has several steps, or a part that only HAProxy can evaluate.
    pub is_opaque: bool,
    /// The section has rules of its own, but its request is in `defaults`. From 2.2 none is then sent.
    pub loses_request: bool,
    is_inherited: bool,
    has_send: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Connect {
    pub tls: bool,
    pub port: Option<u16>,
    pub sends_proxy_header: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub method: String,
    pub uri: String,
    pub version: String,
    pub has_host: bool,
    pub has_login: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            method: "OPTIONS".into(),
            uri: "/".into(),
            version: "HTTP/1.0".into(),
            has_host: false,
            has_login: false,
        }
    }
}

impl Request {
    fn set_version(&mut self, text: &str) {
        self.version = text.split('\\').next().unwrap_or(text).to_owned();
        self.has_host |= text.contains("host:");
        self.has_login |= text.contains("authorization:");
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    is_negated: bool,
    kind: String,
    pattern: String,
}

impl Expectation {
    /// `None` when that depends on more of the answer than is given.
    pub fn holds(&self, status: u16, body: Option<&str>) -> Option<bool> {
        let in_range = |range: &str| {
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            low.parse().is_ok_and(|low: u16| low <= status) && high.parse().is_ok_and(|high: u16| status <= high)
        };
        let matches = match self.kind.as_str() {
            "status" => self.pattern.split(',').any(in_range),
            "rstatus" => Regex::new(&self.pattern).ok()?.is_match(&status.to_string()),
            "string" => body?.contains(&self.pattern),
            _ => Regex::new(&self.pattern).ok()?.is_match(body?),
        };
        Some(matches != self.is_negated)
    }

    pub fn text(&self) -> String {
        format!("{}{} {}", if self.is_negated { "! " } else { "" }, self.kind, self.pattern)
    }
}

impl HealthCheck {
    /// For a section that takes it from `defaults`.
    pub(super) fn inherited(self) -> Self {
        Self { is_inherited: true, ..self }
    }

    pub(super) fn apply(&mut self, words: &[&str]) {
        match words {
            ["option", "httpchk", arguments @ ..] => {
                self.leave_defaults();
                (self.protocol, self.loses_request) = (Protocol::Http, false);
                self.set_request(arguments);
            }
            ["option", "ssl-hello-chk", ..] => self.protocol = Protocol::SslHello,
            ["option", "tcp-check", ..] => self.protocol = Protocol::Tcp,
            ["option", "external-check", ..] => self.is_opaque = true,
            ["option", name @ ("mysql-check" | "pgsql-check" | "redis-check" | "smtpchk" | "ldap-check"), ..] => {
                self.protocol = Protocol::Foreign((*name).to_owned());
            }
            ["http-check" | "tcp-check", step @ ("connect" | "send" | "expect"), options @ ..] => {
                self.loses_request |= self.is_inherited && self.protocol == Protocol::Http;
                self.leave_defaults();
                self.add_step(step, options);
            }
            _ => {}
        }
    }

    /// A section with any rule of its own inherits none. Before 2.2 there were no rules, and the request stayed.
    fn leave_defaults(&mut self) {
        if self.is_inherited {
            let request = if self.loses_request { self.request.clone() } else { Request::default() };
            *self =
                Self { protocol: self.protocol.clone(), request, loses_request: self.loses_request, ..Self::default() };
        }
    }

    fn set_request(&mut self, arguments: &[&str]) {
        match arguments {
            [] => {}
            [uri] => self.request.uri = (*uri).to_owned(),
            [method, uri, version @ ..] => {
                (self.request.method, self.request.uri) = ((*method).to_owned(), (*uri).to_owned());
                version.iter().take(1).for_each(|version| self.request.set_version(version));
            }
        }
    }

    fn add_step(&mut self, step: &str, options: &[&str]) {
        let values = |name: &'static str| options.windows(2).filter(move |pair| pair[0] == name).map(|pair| pair[1]);
        let value = |name| values(name).next();
        match step {
            "connect" => {
                self.is_opaque |= self.connect.is_some() || self.has_send || options.contains(&"addr");
                self.connect = (!options.contains(&"default")).then(|| Connect {
                    tls: options.contains(&"ssl"),
                    port: value("port").and_then(|port| port.parse().ok()),
                    sends_proxy_header: options.contains(&"send-proxy"),
                });
            }
            "send" => {
                self.is_opaque |= self.has_send && self.protocol != Protocol::Tcp || options.contains(&"uri-lf");
                if std::mem::take(&mut self.loses_request) {
                    self.request = Request::default();
                }
                self.has_send = true;
                let request = &mut self.request;
                value("meth").into_iter().for_each(|method| request.method = method.to_owned());
                value("uri").into_iter().for_each(|uri| request.uri = uri.to_owned());
                value("ver").into_iter().for_each(|version| request.set_version(version));
                request.has_host |= values("hdr").any(|name| name == "host");
                request.has_login |= values("hdr").any(|name| name == "authorization");
            }
            _ => {
                match ["status", "rstatus", "string", "rstring"].into_iter().find_map(|kind| Some((kind, value(kind)?)))
                {
                    Some((kind, pattern)) => self.expectations.push(Expectation {
                        is_negated: options.contains(&"!"),
                        kind: kind.to_owned(),
                        pattern: pattern.to_owned(),
                    }),
                    None => self.is_opaque = true,
                }
            }
        }
    }
}
