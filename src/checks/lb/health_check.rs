//! Whether a real API server would pass a backend's health check. Where it would not, HAProxy forwards nothing.

use super::balancing::Balancing;
use crate::checks::Fleet;
use crate::facts::haproxy::health::{HealthCheck, Protocol, Request};
use crate::facts::haproxy::{self, Server};
use crate::model::{Finding, Message, causes, msg};
use crate::plan::{ApiServer, setting};
use crate::rehearsal::balancers::{ControlPlane, Route};

causes!(HealthCheckWithoutTls, HealthCheckRefused, HealthCheckOfOtherPort);

const SYSTEM_AUTHORITIES: [&str; 3] = ["@system-ca", "/etc/ssl/certs/ca-", "/etc/pki/tls/cert"];

/// `path` is the file that the remedy names.
pub fn faults(fleet: &Fleet, route: &Route, path: &str) -> Vec<Finding> {
    let version = fleet.node(route.balancer).and_then(|node| {
        haproxy::version(node.readings, haproxy::instance_for(node.readings, route.endpoint.port).ok()?)
    });
    let fault = |plane: &ControlPlane| {
        let settings = &fleet.plan.nodes[plane.index].settings;
        let checked = Checked {
            check: &route.backend.health_check,
            server: route.working_server(plane)?,
            api: &ApiServer::planned(settings),
            api_port: plane.api_port?,
            has_rule_lists: version.as_ref().is_some_and(|version| version[..] >= [2, 2][..]),
        };
        checked.fault(path).or_else(|| {
            let unread = settings.get(setting::API_ADMITS_ANONYMOUS).err()?;
            Checked { api: &ApiServer::new(settings, false), ..checked }.fault(path).map(|_| unread.into())
        })
    };
    Balancing::of(fleet).control_planes.iter().filter_map(fault).collect()
}

/// One server of a backend, and the control plane behind it.
struct Checked<'a> {
    check: &'a HealthCheck,
    server: &'a Server,
    api: &'a ApiServer,
    api_port: u16,
    /// HAProxy is 2.2 or later.
    has_rule_lists: bool,
}

impl Checked<'_> {
    fn fault(&self, path: &str) -> Option<Finding> {
        let Self { check, server, api_port, .. } = *self;
        if !server.checked || check.is_opaque || server.checks_elsewhere {
            return None;
        }
        let fail = |cause, message| super::route_faults::edit(cause, path, message, self.working_check());
        if let Some(port) =
            check.connect.as_ref().and_then(|it| it.port).or(server.check_port).filter(|port| *port != api_port)
        {
            let message = msg!("the health check goes to port {port}, where no API server will listen", port);
            return Some(fail(Cause::HealthCheckOfOtherPort, message).fails_only_if(false));
        }
        let (cause, why) = self.refusal()?;
        Some(fail(cause, msg!("HAProxy will take every API server for down: {why}", why)))
    }

    fn uses_tls(&self) -> bool {
        self.check.connect.as_ref().map_or(self.server.checks_with_tls(), |connect| connect.tls)
    }

    fn refusal(&self) -> Option<(Cause, Message)> {
        let Self { check, server, .. } = *self;
        let has_header = check.connect.as_ref().map_or(server.checks_with_proxy_header(), |it| it.sends_proxy_header);
        let trusts_system =
            server.authority().is_some_and(|file| SYSTEM_AUTHORITIES.iter().any(|it| file.starts_with(it)));
        let why = match &check.protocol {
            Protocol::Foreign(option) => msg!("{option} is the health check of another service", option),
            protocol
                if has_header && !server.sends_proxy_header() && (self.uses_tls() || *protocol == Protocol::Http) =>
            {
                msg!("the health check sends the PROXY header, which the API server does not understand")
            }
            _ if self.uses_tls() && server.has_old_tls => msg!("the health check speaks no TLS 1.2"),
            _ if self.uses_tls() && trusts_system => {
                msg!("the health check trusts only the system's authorities, and the cluster has its own")
            }
            Protocol::SslHello if self.uses_tls() => msg!("ssl-hello-chk does not work together with check-ssl"),
            Protocol::Http if check.loses_request && self.has_rule_lists => {
                msg!("the backend has http-check lines of its own, so the request in defaults is never sent")
            }
            Protocol::Tcp if !self.uses_tls() && !check.expectations.is_empty() => {
                return self.unmet(400, Some(PLAIN_HTTP));
            }
            Protocol::Http if !self.uses_tls() => return self.unmet(400, Some(PLAIN_HTTP)),
            Protocol::Http => return self.answer().and_then(|(status, body)| self.unmet(status, body)),
            _ => return None,
        };
        Some((Cause::HealthCheckRefused, why))
    }

    /// The status and, where it is always the same, the body. `None` for a client whose rights are not known.
    fn answer(&self) -> Option<(u16, Option<&'static str>)> {
        let Request { method, uri, version, has_host, has_login } = &self.check.request;
        let path = uri.trim_end_matches('?');
        Some(match (method.to_uppercase().as_str(), version.as_str()) {
            (_, "HTTP/1.1") if !has_host => (400, Some("400 Bad Request: missing required Host header")),
            ("OPTIONS", _) if uri == "*" => (200, Some("")),
            _ if !uri.starts_with('/') && !uri.contains("://") => (400, Some("400 Bad Request")),
            _ if *has_login || self.server.has_client_certificate || uri.contains("://") => return None,
            ("GET", _) if self.api.open_paths.iter().any(|open| open == path) => {
                (200, uri.ends_with('z').then_some("ok"))
            }
            _ if self.api.refusal == 401 => {
                (401, Some(r#"{"kind":"Status","status":"Failure","reason":"Unauthorized","code":401}"#))
            }
            _ => (
                403,
                Some(r#"{"kind":"Status","status":"Failure","message":"forbidden","reason":"Forbidden","code":403}"#),
            ),
        })
    }

    fn unmet(&self, status: u16, body: Option<&str>) -> Option<(Cause, Message)> {
        let Request { method, uri, .. } = &self.check.request;
        let expected = match &self.check.expectations[..] {
            [] if status < 400 => return None,
            [] => "status 200-399".to_owned(),
            all => all.iter().find(|it| it.holds(status, body) == Some(false))?.text(),
        };
        let request = format!("{method} {uri}");
        let answer = match status {
            400 if !self.uses_tls() => {
                let why = msg!(
                    "the health check speaks plain HTTP to the API port, which a real API server answers with 400"
                );
                return Some((Cause::HealthCheckWithoutTls, why));
            }
            400 => msg!("{said}", said = body.unwrap_or_default()),
            401 => msg!("401, since this installer turns anonymous requests off"),
            403 => msg!("403, since a client without a login may only GET /healthz, /livez, /readyz and /version"),
            _ => msg!("{status} \"{said}\"", status, said = body.unwrap_or("...")),
        };
        let why = msg!(
            "the health check sends {request} and expects {expected}, but will get {answer}",
            request,
            expected,
            answer
        );
        Some((Cause::HealthCheckRefused, why))
    }

    fn working_check(&self) -> Message {
        match self.api.open_paths.first() {
            Some(open) => msg!(
                "replace the backend's check options with \"option httpchk GET {open}\", and end each server line with \
                 \"check check-ssl verify none\"",
                open
            ),
            None => msg!(
                "replace the backend's check options with \"option tcp-check\", and end each server line with \"check\""
            ),
        }
    }
}

const PLAIN_HTTP: &str = "HTTP/1.0 400 Bad Request\r\n\r\nClient sent an HTTP request to an HTTPS server.\n";

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::haproxy::Config;

    const TLS: &str = "check check-ssl verify none";

    fn is_up(defaults: &str, backend: &str, server: &str, open: &str) -> bool {
        let config =
            Config::parse(&format!("defaults\n{defaults}\nbackend b\n{backend}\nserver s 10.0.0.1:6443 {server}\n"));
        let api = ApiServer {
            open_paths: open.split_terminator(' ').map(String::from).collect(),
            refusal: if open.is_empty() { 401 } else { 403 },
        };
        let (check, server) = (&config.proxies[0].health_check, &config.proxies[0].servers[0]);
        Checked { check, server, api: &api, api_port: 6443, has_rule_lists: true }.fault("f").is_none()
    }

    /// As HAProxy 2.6 found an API server 1.34.
    #[test]
    fn a_check_is_judged_as_the_api_server_answers_it() {
        for (backend, server, expected) in [
            ("option httpchk GET /healthz?verbose", TLS, true),
            ("option httpchk", "", true),
            ("option httpchk /healthz", TLS, false),
            ("option httpchk HEAD /healthz", TLS, false),
            ("option httpchk GET /healthz/ping", TLS, false),
            ("option httpchk GET /healthz HTTP/1.1", TLS, false),
            (r"option httpchk GET /healthz HTTP/1.1\r\nHost:\ api", TLS, true),
            ("option httpchk GET /healthz", "check port 6443", false),
            ("option httpchk\nhttp-check expect status 403", TLS, true),
            ("option httpchk\nhttp-check expect ! rstatus ^5", "check", true),
            ("option httpchk GET /healthz\nhttp-check expect string OK", TLS, false),
            ("option httpchk GET /healthz\nhttp-check connect", TLS, false),
            ("option httpchk\nhttp-check connect ssl\nhttp-check send meth GET uri /healthz", "check", true),
            ("option httpchk\nhttp-check send uri /healthz", TLS, false),
            ("http-check send uri /", TLS, true),
            ("option httpchk GET /healthz\ndefault-server check-ssl", "check no-check-ssl", false),
            ("option httpchk\noption ssl-hello-chk", "check", true),
            ("option ssl-hello-chk", TLS, false),
            ("option mysql-check", "check", false),
            ("", "check check-send-proxy", true),
            ("", "check check-ssl check-send-proxy", false),
        ] {
            assert_eq!(is_up("", backend, server, "/healthz"), expected, "{backend} / {server}");
        }
    }

    #[test]
    fn rules_of_a_backend_hide_those_of_its_defaults() {
        assert!(is_up("option httpchk GET /healthz", "", TLS, "/healthz"));
        assert!(!is_up("option httpchk GET /healthz", "http-check expect status 200", TLS, "/healthz"));
        assert!(!is_up("http-check send meth GET uri /healthz", "option httpchk", TLS, "/healthz"));
    }

    #[test]
    fn without_anonymous_requests_only_a_login_or_a_401_will_do() {
        assert!(!is_up("", "option httpchk GET /healthz", TLS, ""));
        assert!(is_up("", "option httpchk GET /healthz\nhttp-check expect status 401", TLS, ""));
        assert!(is_up("", "option httpchk GET /healthz", "check check-ssl crt /admin.pem", ""));
    }
}
