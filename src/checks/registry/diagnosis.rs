//! From the fault that a node met on its way to a registry, to the cause and its remedy.

use super::Contact;
use super::certificate::{Certificate, Flaw, date};
use super::route::{CONTAINERD_CERTS_D, DOCKER_CERTS_D, Endpoint, Route};
use super::survey::Visit;
use crate::facts::Readings;
use crate::facts::dial::{Fault, FaultKind, add_to_hosts};
use crate::facts::runtime::Kind;
use crate::model::{Fact, Missing};
use crate::util::humanize::some_of;
use crate::util::location::{authority_of, without_port};
use crate::util::shell::quote;
use crate::verdict::Verdict;

/// For a contact in which no way worked. The first way on which a server answered tells the most.
pub fn explain(contact: &Contact, readings: &Readings) -> Fact<Verdict> {
    let mut cases: Vec<Case> = cases(contact, readings).collect();
    cases.sort_by_key(|case| (case.endpoint.proviso.is_some(), case.fault.is_silence()));
    let (first, others) =
        cases.split_first().ok_or_else(|| Missing::because("the node tried no way to the registry"))?;
    let others = others.iter().filter(|case| case.endpoint.authority != first.endpoint.authority);
    let others = others.filter_map(|case| Some(format!("also: {}", case.verdict().ok()?.message)));
    Ok(first.verdict()?.evidence(others).evidence(&contact.route.notes))
}

/// One line for each way that failed.
pub fn failures(contact: &Contact, readings: &Readings) -> Vec<String> {
    let mut lines: Vec<String> =
        cases(contact, readings).filter_map(|case| Some(case.verdict().ok()?.message)).collect();
    lines.dedup();
    lines
}

fn cases<'a>(contact: &'a Contact, readings: &'a Readings) -> impl Iterator<Item = Case<'a>> {
    contact.attempts().filter_map(move |(endpoint, visit)| {
        let (route, now) = (&contact.route, contact.survey.now);
        Some(Case { route, endpoint, visit, fault: visit.fault.as_ref()?, now, readings })
    })
}

struct Case<'a> {
    route: &'a Route,
    endpoint: &'a Endpoint,
    visit: &'a Visit,
    fault: &'a Fault,
    now: i64,
    readings: &'a Readings,
}

impl Case<'_> {
    /// `host:port` of the server at which it went wrong.
    fn server(&self) -> &str {
        self.visit.url.as_deref().map_or(&self.endpoint.authority, authority_of)
    }

    fn subject(&self) -> String {
        let (server, own, host) = (self.server(), &self.endpoint.authority, &self.route.host);
        match (server == own, self.endpoint.namespace.is_some()) {
            (true, false) => format!("the registry {own}"),
            (true, true) => format!("the mirror {own} of {host}"),
            (false, _) => format!("the server {server}, to which {own} sends clients,"),
        }
    }

    fn verdict(&self) -> Fact<Verdict> {
        let (subject, runtime, detail) = (self.subject(), self.route.runtime.name(), &self.fault.detail);
        let (own, route) = (&self.endpoint.authority, self.route);
        let check_address = format!("# Check that {own} is the registry's own address and port, and that it is up.");
        if let Some(verdict) = self.visit.proxy.as_deref().and_then(|proxy| self.through_proxy(proxy)) {
            return Ok(verdict);
        }
        Ok(match self.fault.kind {
            FaultKind::Unresolved => {
                Verdict::fail(self.fault.of(&subject).english(), add_to_hosts(without_port(self.server())).english())
            }
            _ if self.fault.is_silence() => Verdict::fail(
                self.fault.of(&subject).english(),
                format!("# Start the server at {}, and open its port to the nodes.", self.server()),
            ),
            FaultKind::SpeaksHttp => Verdict::fail(
                format!("{subject} speaks plain HTTP, which {runtime} refuses unless it is declared insecure"),
                declare_insecure(route),
            ),
            FaultKind::SpeaksHttps => Verdict::fail(
                format!("{subject} speaks HTTPS, but {runtime} is told to use plain HTTP"),
                format!("# Change http://{own} to https://{own} in {runtime}'s registry settings."),
            ),
            FaultKind::Untrusted | FaultKind::Misnamed => self.certificate()?,
            FaultKind::Handshake => {
                Verdict::fail(format!("{subject} fails the TLS handshake ({detail})"), check_address)
            }
            FaultKind::ClientCertificate => Verdict::fail(
                format!("{subject} wants a client certificate, and {runtime} has none that it accepts"),
                format!("# Put client.cert and client.key in {}", certificate_folder(route, own)),
            ),
            FaultKind::AbsentFile => Verdict::fail(
                format!("{runtime}'s settings for {own} need {detail}, which does not exist"),
                "# Put the file there. An authority's certificate must end in .crt; a .cert needs its .key beside it.",
            ),
            FaultKind::BadClientPair => Verdict::fail(
                format!("the client certificate {detail} and its key cannot be loaded"),
                "# Replace them with a matching, unencrypted pair in PEM.",
            ),
            FaultKind::Login => {
                refused_login(route, self.endpoint, self.visit, self.readings, &format!("{subject} refuses"))?
            }
            FaultKind::Status => {
                Verdict::fail(format!("{subject} answers HTTP {detail} for {}/", self.endpoint.path), check_address)
            }
            FaultKind::WebPage => {
                Verdict::fail(format!("{subject} answers with a web page, not as a registry"), check_address)
            }
            FaultKind::NoGrant | FaultKind::BadAddress => Verdict::fail(
                format!("the registry {own} sends clients to a token service or address that does not work"),
                "# Correct the registry's external address (in Harbor: hostname and external_url).",
            )
            .evidence(
                self.visit.url.iter().filter(|_| !detail.is_empty()).map(|url| format!("{url} answers HTTP {detail}")),
            ),
            FaultKind::Unreadable => return Err(self.readings.denied(format!("cannot read {detail}"))),
            _ => return Err(Missing::because(self.fault.of(&subject).english())),
        })
    }

    fn through_proxy(&self, proxy: &str) -> Option<Verdict> {
        let (runtime, detail) = (self.route.runtime, &self.fault.detail);
        let outcome = match self.fault.kind {
            FaultKind::ProxyKind => {
                return Some(Verdict::unverified(format!(
                    "{} uses a {detail} proxy, which gapcheck cannot try",
                    runtime.name()
                )));
            }
            FaultKind::ProxyRefuses | FaultKind::Status => format!("the answer is HTTP {detail}"),
            _ if self.fault.is_silence() => self.fault.of("the proxy").english(),
            _ => return None,
        };
        let name = without_port(self.server());
        let remedy = match self.route.proxy.is_planned {
            true => format!("# Add {name} to additional_no_proxy in the inventory, or to no_proxy if that is set."),
            false => format!(
                "# Add {name} to NO_PROXY where `systemctl cat {}` shows the proxy, then restart it.",
                runtime.service()
            ),
        };
        let message = format!("{} goes to {} through the proxy {proxy}, and {outcome}", runtime.name(), self.server());
        Some(Verdict::fail(message, remedy))
    }

    fn certificate(&self) -> Fact<Verdict> {
        let (subject, runtime, host) = (self.subject(), self.route.runtime.name(), without_port(self.server()));
        let certificate = self.visit.certificate.as_deref().and_then(Certificate::from_hex);
        let certificate =
            certificate.ok_or_else(|| Missing::because(format!("cannot read the certificate of {host}")))?;
        let kind = if host.parse::<std::net::IpAddr>().is_ok() { "IP" } else { "DNS" };
        let reissue = format!("# Give that server a new certificate with subjectAltName={kind}:{host}");
        let dated = |what: String| {
            Verdict::fail(
                format!("{subject} has a certificate that {what}, by this node's clock"),
                "# Set the node's clock if it is wrong; otherwise renew the certificate.",
            )
            .evidence([format!("the node's clock says {}", date(self.now))])
        };
        Ok(match certificate.flaw(host, self.now, self.route.common_name_counts) {
            Some(Flaw::Expired(end)) => dated(format!("expired on {end}")),
            Some(Flaw::NotYetValid(start)) => dated(format!("is not yet valid (from {start})")),
            Some(Flaw::NoAlternativeName) => Verdict::fail(
                format!("{subject} has a certificate without a subjectAltName (SAN), which {runtime} refuses"),
                reissue,
            ),
            Some(Flaw::OtherNames(names)) => Verdict::fail(
                format!("{subject} has a certificate for another name: {}", some_of(names, 5)),
                format!("{reissue}\n# Or call the registry by one of the names that it has."),
            ),
            None => {
                let folder = certificate_folder(self.route, &self.endpoint.authority);
                let mut remedy = format!(
                    "# Copy the authority's certificate to the node as ca.crt, then:\ninstall -D -m 644 ca.crt {}",
                    quote(&format!("{folder}/ca.crt"))
                );
                if self.route.runtime == Kind::Containerd {
                    remedy +=
                        &format!("\n# If that folder has a hosts.toml, put ca = \"ca.crt\" in it.\n{NAME_CONFIG_PATH}");
                }
                let issuer = certificate.issuer();
                let files = self.visit.files.iter().map(|path| match path.ends_with(".crt") {
                    true => format!("{path} does not vouch for it"),
                    false => format!("{path} does not count: an authority's file must end in .crt"),
                });
                Verdict::fail(
                    format!("{subject} has a certificate from {issuer:?}, which {runtime} does not trust"),
                    remedy,
                )
                .evidence(Some(&self.fault.detail).filter(|detail| !detail.is_empty()))
                .evidence(files)
            }
        })
    }
}

pub const NAME_CONFIG_PATH: &str = "# In /etc/containerd/config.toml, the CRI plugin's registry table needs: config_path = \"/etc/containerd/certs.d\"";

fn certificate_folder(route: &Route, authority: &str) -> String {
    match route.runtime {
        Kind::Docker => format!("{DOCKER_CERTS_D}/{authority}"),
        Kind::Containerd => format!("{CONTAINERD_CERTS_D}/{}", route.host),
        Kind::Crio => format!("/etc/containers/certs.d/{authority}"),
    }
}

pub fn declare_insecure(route: &Route) -> String {
    let host = &route.host;
    let variable = match route.runtime {
        Kind::Docker => format!("docker_insecure_registries: [\"{host}\"]"),
        Kind::Containerd => format!(
            "containerd_registries_mirrors: [{{prefix: \"{host}\", mirrors: [{{host: \"http://{host}\", capabilities: [pull, resolve]}}]}}]"
        ),
        Kind::Crio => format!("crio_insecure_registries: [\"{host}\"]"),
    };
    let in_inventory = format!("# Have the installer declare it. For kubespray:\n#   {variable}");
    let on_node = match route.runtime {
        _ if !route.is_installed => return in_inventory,
        Kind::Docker => format!(
            "# Add \"insecure-registries\": [\"{host}\"] to /etc/docker/daemon.json, then:\nsystemctl reload docker"
        ),
        Kind::Containerd => {
            let (folder, table) =
                (quote(&certificate_folder(route, host)), quote(&format!("[host.\"http://{host}\"]")));
            format!("mkdir -p {folder} && echo {table} >>{folder}/hosts.toml\n{NAME_CONFIG_PATH}")
        }
        Kind::Crio => format!(
            "# In /etc/containers/registries.conf, add a [[registry]] with location = \"{host}\" and insecure = true."
        ),
    };
    format!("{on_node}\n{}", in_inventory.replace("Have", "Or have"))
}

/// `refusal` is the start of a sentence that goes on with whom the registry refuses.
pub fn refused_login(
    route: &Route,
    endpoint: &Endpoint,
    visit: &Visit,
    readings: &Readings,
    refusal: &str,
) -> Fact<Verdict> {
    let host = &endpoint.authority;
    let remedy = match route.runtime {
        Kind::Docker => format!("docker login {}", quote(host)),
        Kind::Containerd => format!(
            "# Give containerd a login for {host}: registry.configs.\"{host}\".auth in config.toml, or kubespray's containerd_registry_auth."
        ),
        Kind::Crio => {
            format!("# Give CRI-O a login for {host}: kubespray's crio_registry_auth, or /var/lib/kubelet/config.json.")
        }
    };
    let by_header = endpoint.headers.contains_key("Authorization").then_some("the Authorization header of hosts.toml");
    Ok(match (visit.login.as_deref(), by_header) {
        (Some(origin), _) if !visit.login_is_readable => Verdict::unverified(format!(
            "{host} needs a login, and the one in {origin} is of a kind that gapcheck cannot try"
        )),
        (Some(origin), _) | (None, Some(origin)) => Verdict::fail(format!("{refusal} the login from {origin}"), remedy),
        (None, None) if !readings.root => return Err(readings.denied(format!("cannot look for a login to {host}"))),
        (None, None) => {
            Verdict::fail(format!("{refusal} anonymous pulls (unauthorized), and the node has no login for it"), remedy)
        }
    })
}
