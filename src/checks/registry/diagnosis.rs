//! From the fault that a node met on its way to a registry, to the cause and its remedy.

use std::net::IpAddr;

use super::remedy;
use crate::checks::Node;
use crate::facts::dial::{Fault, FaultKind, add_to_hosts};
use crate::facts::http::{Flaw, date};
use crate::facts::registry::{Attempt, Contact, Endpoint};
use crate::model::{Fact, Finding, Grade, Id, Message, Missing, ToMessage, causes, msg};
use crate::plan::setting;
use crate::util::location::{authority_of, without_port};

causes!(
    RegistryNameUnresolved,
    RegistryUnreachable,
    RegistrySpeaksHttp,
    RegistrySpeaksHttps,
    RegistryHandshakeFails,
    RegistryCertificateOutOfDate,
    RegistryCertificateMisnamed,
    RegistryCertificateUntrusted,
    RegistryCertificateFileMissing,
    RegistryWantsClientCertificate,
    RegistryClientCertificateUnusable,
    RegistryLoginMissing,
    RegistryLoginRefused,
    RegistryLoginUntried,
    RegistryLoginUnused,
    /// Something else answers at its address.
    RegistryAnswerUnfit,
    RegistryRedirectBroken,
    RegistryProxyFails,
    RegistryProxyUntried,
);

/// For a contact in which no way worked. The first way on which a server answered tells the most.
pub fn explain(node: &Node, contact: &Contact) -> Fact<Finding> {
    if contact.is_not_started() {
        let host = &contact.route.host;
        return Ok(Finding::not_applicable(msg!("{host} does not answer yet; the installer starts it", host)));
    }
    let mut failed: Vec<Failed> = failed(node, contact).collect();
    failed.sort_by_key(|way| (way.endpoint.refusal.is_some(), way.fault.is_silence()));
    let (first, others) =
        failed.split_first().ok_or_else(|| Missing::new(msg!("the node tried no way to the registry")))?;
    let others = others.iter().filter(|way| way.endpoint.authority != first.endpoint.authority);
    let others = others.filter_map(|way| Some(msg!("also: {message}", message = way.finding().ok()?.message)));
    Ok(first.finding()?.evidence(others).evidence(&contact.route.notes))
}

/// As `explain`, for a check that leaves the failure to `registry.reachable`.
pub fn without_contact(node: &Node, contact: &Contact) -> Fact<Finding> {
    left_to_reachable(explain(node, contact)?)
}

/// A failure becomes a missing fact, which `registry.reachable` explains.
pub fn left_to_reachable(cause: Finding) -> Fact<Finding> {
    match cause.grade {
        Grade::Fail => Err(Missing::new(cause.message).explained_by(Id::RegistryReachable)),
        _ => Ok(cause),
    }
}

/// One line for each way that failed.
pub fn failures(node: &Node, contact: &Contact) -> Vec<Message> {
    let mut lines: Vec<Message> = failed(node, contact).filter_map(|way| Some(way.finding().ok()?.message)).collect();
    lines.dedup();
    lines
}

fn failed<'a>(node: &'a Node, contact: &'a Contact) -> impl Iterator<Item = Failed<'a>> {
    contact.attempts().filter_map(move |(endpoint, attempt)| {
        Some(Failed { node, contact, endpoint, attempt, fault: attempt.fault.as_ref()? })
    })
}

/// A way that did not work.
struct Failed<'a> {
    node: &'a Node<'a>,
    contact: &'a Contact,
    endpoint: &'a Endpoint,
    attempt: &'a Attempt,
    fault: &'a Fault,
}

impl Failed<'_> {
    /// `host:port` of the server at which it went wrong.
    fn authority(&self) -> &str {
        self.attempt.url.as_deref().map_or(&self.endpoint.authority, authority_of)
    }

    /// That server, as the subject of a sentence.
    fn server(&self) -> Message {
        let (server, own, host) = (self.authority(), &self.endpoint.authority, &self.contact.route.host);
        match (server == own, self.endpoint.namespace.is_some()) {
            (true, false) => msg!("the registry {own}", own),
            (true, true) => msg!("the mirror {own} of {host}", own, host),
            (false, _) => msg!("the server {server}, to which {own} sends clients,", server, own),
        }
    }

    fn fail(&self, cause: Cause, message: Message, remedy: Message) -> Finding {
        Finding::fail(cause, message, remedy).about(self.authority())
    }

    fn finding(&self) -> Fact<Finding> {
        if let Some(finding) = self.attempt.proxy.as_deref().and_then(|proxy| self.through_proxy(proxy)) {
            return Ok(finding);
        }
        let (route, own, detail) = (&self.contact.route, &self.endpoint.authority, &self.fault.detail);
        let (server, runtime) = (self.server(), route.puller());
        let check_address = msg!("# Check that {own} is the registry's own address and port, and that it is up.", own);
        Ok(match self.fault.kind {
            FaultKind::Unresolved => {
                let name = without_port(self.authority());
                self.fail(Cause::RegistryNameUnresolved, self.fault.of(server), add_to_hosts(name)).about(name)
            }
            _ if self.fault.is_silence() => self.fail(
                Cause::RegistryUnreachable,
                self.fault.of(server),
                msg!("# Start the server at {address}, and open its port to the nodes.", address = self.authority()),
            ),
            FaultKind::SpeaksHttp => self.fail(
                Cause::RegistrySpeaksHttp,
                msg!("{server} speaks plain HTTP, which {runtime} refuses unless it is declared insecure", server, runtime),
                remedy::declare_insecure(route, self.node.fleet.plan),
            ),
            FaultKind::SpeaksHttps => self.fail(
                Cause::RegistrySpeaksHttps,
                msg!("{server} speaks HTTPS, but {runtime} is told to use plain HTTP", server, runtime),
                msg!("# Change http://{own} to https://{own} in {runtime}'s registry settings.", own, runtime),
            ),
            FaultKind::Untrusted | FaultKind::Misnamed => self.certificate()?,
            FaultKind::Handshake => {
                let message = msg!("{server} fails the TLS handshake ({detail})", server, detail);
                self.fail(Cause::RegistryHandshakeFails, message, check_address)
            }
            FaultKind::ClientCertificate => self.fail(
                Cause::RegistryWantsClientCertificate,
                msg!("{server} wants a client certificate, and {runtime} has none that it accepts", server, runtime),
                msg!("# Put client.cert and client.key in {folder}", folder = remedy::certificate_folder(route, own)),
            ),
            FaultKind::AbsentFile => Finding::fail(
                Cause::RegistryCertificateFileMissing,
                msg!("{runtime}'s settings for {own} need {file}, which does not exist", runtime, own, file = detail),
                msg!("# Put the file there. An authority's certificate must end in .crt; a .cert needs its .key beside it."),
            )
            .about(detail),
            FaultKind::StrayKey => Finding::fail(
                Cause::RegistryCertificateFileMissing,
                msg!("Docker refuses every pull from {own}, since {file} has no .cert beside it", own, file = detail),
                msg!("# Move the key out of that folder, or give the client certificate the same name with the ending .cert."),
            )
            .about(detail),
            FaultKind::BadAuthority => Finding::fail(
                Cause::RegistryCertificateFileMissing,
                msg!("containerd refuses every pull from {own}, since {file} holds no certificate in PEM", own, file = detail),
                msg!("# Replace it with the authority's certificate in PEM. This converts one in DER:\n#   openssl x509 -inform der -in ca.der -out ca.crt"),
            )
            .about(detail),
            FaultKind::BadClientPair => Finding::fail(
                Cause::RegistryClientCertificateUnusable,
                msg!("the client certificate {file} and its key cannot be loaded", file = detail),
                msg!("# Replace them with a matching, unencrypted pair in PEM."),
            )
            .about(detail),
            FaultKind::Login => refused_login(self.node, self.contact, (self.endpoint, self.attempt), server)?,
            FaultKind::Status => {
                let path = &self.endpoint.path;
                let message = msg!("{server} answers HTTP {status} for {path}/", server, status = detail, path);
                self.fail(Cause::RegistryAnswerUnfit, message, check_address)
            }
            FaultKind::WebPage => {
                let message = msg!("{server} answers with a web page, not as a registry", server);
                self.fail(Cause::RegistryAnswerUnfit, message, check_address)
            }
            FaultKind::NoGrant | FaultKind::BadAddress => {
                let url = self.attempt.url.as_ref().filter(|_| !detail.is_empty());
                let message = msg!("the registry {own} sends clients to a token service or address that does not work", own);
                let remedy = msg!("# Correct the registry's external address (in Harbor: hostname and external_url).");
                self.fail(Cause::RegistryRedirectBroken, message, remedy)
                    .evidence(url.map(|url| msg!("{url} answers HTTP {status}", url, status = detail)))
            }
            FaultKind::Unreadable => return Err(self.node.readings.denied(msg!("cannot read {path}", path = detail))),
            _ => return Err(Missing::new(self.fault.of(server))),
        })
    }

    fn through_proxy(&self, proxy: &str) -> Option<Finding> {
        let (route, server, detail) = (&self.contact.route, self.authority(), &self.fault.detail);
        let runtime = route.puller();
        let outcome = match self.fault.kind {
            FaultKind::ProxyKind => {
                let message = msg!("{runtime} uses a {kind} proxy, which gapcheck cannot try", runtime, kind = detail);
                return Some(Finding::unverified(Cause::RegistryProxyUntried, message).about(proxy));
            }
            FaultKind::ProxyRefuses | FaultKind::Status => msg!("the answer is HTTP {status}", status = detail),
            _ if self.fault.is_silence() => self.fault.of(msg!("the proxy")),
            _ => return None,
        };
        let message = msg!(
            "{runtime} goes to {server} through the proxy {proxy}, and {outcome}",
            runtime,
            server,
            proxy,
            outcome
        );
        let remedy = remedy::bypass_proxy(route, without_port(server), self.node.fleet.plan);
        Some(Finding::fail(Cause::RegistryProxyFails, message, remedy).about(format!("{proxy} {server}")))
    }

    fn certificate(&self) -> Fact<Finding> {
        let (route, now) = (&self.contact.route, self.contact.time());
        let (server, runtime, host) = (self.server(), route.puller(), without_port(self.authority()));
        let certificate = self.attempt.certificate();
        let certificate =
            certificate.ok_or_else(|| Missing::new(msg!("cannot read the certificate of {host}", host)))?;
        let kind = if host.parse::<IpAddr>().is_ok() { "IP" } else { "DNS" };
        let reissue = msg!("# Give that server a new certificate with subjectAltName={kind}:{host}", kind, host);
        let out_of_date = |message| {
            let remedy = msg!("# Set the node's clock if it is wrong; otherwise renew the certificate.");
            self.fail(Cause::RegistryCertificateOutOfDate, message, remedy)
                .evidence([msg!("the node's clock says {time}", time = date(now))])
        };
        Ok(match certificate.flaw(host, now, route.common_name_counts) {
            Some(Flaw::Expired(end)) => {
                out_of_date(msg!("{server} has a certificate that expired on {end}, by this node's clock", server, end))
            }
            Some(Flaw::NotYetValid(start)) => out_of_date(msg!(
                "{server} has a certificate that is not yet valid (from {start}), by this node's clock",
                server,
                start
            )),
            Some(Flaw::NoAlternativeName) => self.fail(
                Cause::RegistryCertificateMisnamed,
                msg!(
                    "{server} has a certificate without a subjectAltName (SAN), which {runtime} refuses",
                    server,
                    runtime
                ),
                reissue,
            ),
            Some(Flaw::OtherNames(names)) => self.fail(
                Cause::RegistryCertificateMisnamed,
                msg!(
                    "{server} has a certificate for another name: {names}",
                    server,
                    names = Message::some_of(names, 5)
                ),
                msg!("{reissue}\n# Or call the registry by one of the names that it has.", reissue),
            ),
            None => {
                let issuer = certificate.issuer().map(|name| Message::verbatim(format!("{name:?}")));
                let issuer = issuer.unwrap_or_else(|| msg!("a nameless authority"));
                let message = msg!(
                    "{server} has a certificate from {issuer}, which {runtime} does not trust",
                    server,
                    issuer,
                    runtime
                );
                let files = self.attempt.files.iter().map(|path| match path.ends_with(".crt") {
                    true => msg!("{path} does not vouch for it", path),
                    false => msg!("{path} does not count: an authority's file must end in .crt", path),
                });
                let remedy = remedy::trust_authority(route, &self.endpoint.authority);
                self.fail(Cause::RegistryCertificateUntrusted, message, remedy)
                    .evidence(Some(&self.fault.detail).filter(|detail| !detail.is_empty()))
                    .evidence(files)
            }
        })
    }
}

/// `server` is the subject of the sentence.
pub fn refused_login(
    node: &Node,
    contact: &Contact,
    (endpoint, attempt): (&Endpoint, &Attempt),
    server: impl ToMessage,
) -> Fact<Finding> {
    let (host, plan) = (&endpoint.authority, node.fleet.plan);
    let remedy = remedy::log_in(&contact.route, host, plan);
    let header = endpoint.headers.contains_key("Authorization").then(|| msg!("the Authorization header of hosts.toml"));
    let finding = match (attempt.login_origin(plan), header) {
        (Some(origin), _) if !attempt.login_is_readable => Finding::unverified(
            Cause::RegistryLoginUntried,
            msg!("{host} needs a login, and the one in {origin} is of a kind that gapcheck cannot try", host, origin),
        ),
        (Some(origin), _) | (None, Some(origin)) => {
            let message = msg!("{server} refuses the login from {origin}", server, origin);
            Finding::fail(Cause::RegistryLoginRefused, message, remedy)
        }
        (None, None) if !node.readings.root => {
            return Err(node.readings.denied(msg!("cannot look for a login to {host}", host)));
        }
        (None, None) if contact.route.has_unused_login => {
            let (variable, puller) = (plan.variable_for(setting::CONTAINERD_REGISTRY_AUTH), contact.route.puller());
            let message = msg!(
                "{server} needs a login, and the one in {variable} does not reach {puller}, with which the installer pulls",
                server,
                variable,
                puller
            );
            Finding::fail(Cause::RegistryLoginUnused, message, remedy)
        }
        (None, None) => Finding::fail(
            Cause::RegistryLoginMissing,
            msg!("{server} refuses anonymous pulls (unauthorized), and the node has no login for it", server),
            remedy,
        ),
    };
    Ok(finding.about(host))
}
