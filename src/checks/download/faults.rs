//! Why files cannot be had from a server, in words and with a remedy.

use super::nearby;
use crate::checks::Node;
use crate::facts::dial::{Fault, FaultKind, add_to_hosts};
use crate::facts::download::Outcome;
use crate::facts::http::Flaw;
use crate::facts::system::os::{Distribution, Family};
use crate::model::{Finding, Id, Message, causes, msg, plural};
use crate::plan::setting;
use crate::plan::supply::File;
use crate::util::location::{authority_of, without_port};
use crate::util::shell::quote;

causes!(
    FileServerUnreachable,
    FileServerUntrusted,
    FileServerRefuses,
    /// Addresses were left at the installer's public ones.
    FileServerUnused,
    FileAddressMalformed,
    FileMissing,
    FileDiffers,
);

const NAMES_SHOWN: usize = 6;

pub fn names<'a>(files: impl IntoIterator<Item = &'a File>) -> Message {
    Message::some_of(files.into_iter().map(|file| &file.name), NAMES_SHOWN)
}

fn variables<'a>(files: impl IntoIterator<Item = &'a File>) -> Message {
    let variables: indexmap::IndexSet<_> = files.into_iter().filter_map(|file| file.variable.as_ref()).collect();
    if variables.is_empty() { msg!("the installer's settings") } else { Message::some_of(variables, NAMES_SHOWN) }
}

/// What is wrong with a file, if anything.
pub fn of_file(file: &File, outcome: &Outcome) -> Option<Cause> {
    let differs = outcome.digest.iter().zip(&file.checksum).any(|(found, wanted)| !wanted.ends_with(found));
    match outcome.status {
        _ if outcome.fault.is_some() => Some(Cause::FileServerUnreachable),
        404 | 410 => Some(Cause::FileMissing),
        // 416 is the answer for the first bytes of an empty file.
        200 | 206 | 416 => (differs || outcome.is_web_page || outcome.status == 416).then_some(Cause::FileDiffers),
        _ => Some(Cause::FileServerRefuses),
    }
}

/// For files of one server that have the same fault. `now` is the node's time.
pub fn finding(node: &Node, server: &str, cause: Cause, files: &[(&File, &Outcome)], now: i64) -> Finding {
    let (outcome, only_files) = (files[0].1, || files.iter().map(|(file, _)| *file));
    let urls = only_files().map(|file| Message::verbatim(&file.url));
    let finding = match (&outcome.fault, cause) {
        (Some(fault), _) => unreachable(node, server, outcome, fault, now, variables(only_files())).evidence(urls),
        (_, Cause::FileMissing) => missing(server, files),
        (_, Cause::FileDiffers) => differing(server, files),
        _ => refused(node, server, outcome, files[0].0.has_login).evidence(urls),
    };
    finding.about(server)
}

/// For files whose addresses are the installer's own, and whose servers are out of reach.
pub fn still_public(node: &Node, files: &[(&File, &Outcome)]) -> Finding {
    let only_files = || files.iter().map(|(file, _)| *file);
    let servers: indexmap::IndexSet<_> = only_files().map(|file| authority_of(&file.url)).collect();
    let (count, servers) = (plural!(files.len(), "{count} file", "{count} files"), Message::some_of(servers, 4));
    let message = msg!(
        "{count} would still come from {servers}, which this host cannot reach: {names}",
        count,
        servers,
        names = names(only_files())
    );
    let variables = variables(only_files());
    let remedy = match node.settings.get(setting::FILE_SERVER) {
        Ok(Some(_)) => msg!(
            "# Setting {server} alone changes no download address. Build {variables}, or each file's own address, from it.",
            server = node.fleet.plan.variable_for(setting::FILE_SERVER),
            variables
        ),
        _ => msg!("# Point {variables}, or each file's own address, at your file server.", variables),
    };
    Finding::fail(Cause::FileServerUnused, message, remedy).evidence(only_files().map(|file| &file.url))
}

fn missing(server: &str, files: &[(&File, &Outcome)]) -> Finding {
    let names = names(files.iter().map(|(file, _)| *file));
    let mut message = msg!("{server} lacks {names}", server, names);
    if let Some(instead) = files.iter().find_map(|(_, outcome)| nearby::alternative(outcome.nearby.as_ref()?)) {
        message = msg!("{message}: {instead}", message, instead);
    }
    let evidence = files.iter().map(|(file, outcome)| match &outcome.nearby {
        Some(nearby) => msg!("{url}: {near}", url = file.url, near = nearby::describe(nearby)),
        None => msg!("{url}: HTTP {status}", url = file.url, status = outcome.status),
    });
    let remedy = msg!(
        "# Put each at that address, or correct the version or {variables}. `gapcheck plan` lists all that is needed.",
        variables = variables(files.iter().map(|(file, _)| *file))
    );
    Finding::fail(Cause::FileMissing, message, remedy).evidence(evidence)
}

fn differing(server: &str, files: &[(&File, &Outcome)]) -> Finding {
    let evidence = files.iter().map(|(file, outcome)| match (&file.checksum, &outcome.digest) {
        _ if outcome.is_web_page => msg!("{url} is a web page", url = file.url),
        (Some(wanted), Some(found)) => {
            msg!("{url} has the checksum {found}, not {wanted}", url = file.url, found, wanted)
        }
        _ => msg!("{url} is empty", url = file.url),
    });
    let names = names(files.iter().map(|(file, _)| *file));
    let (message, remedy) = if files.iter().all(|(_, outcome)| outcome.is_web_page) {
        let remedy =
            msg!("# Use the address of the raw files, not that of a page which shows them or asks for a login.");
        (msg!("{server} gives a web page in place of {names}", server, names), remedy)
    } else if files.iter().all(|(_, outcome)| outcome.is_encoded) {
        let remedy =
            msg!("# Stop the server from sending Content-Encoding: gzip for archives; Ansible then unpacks them.");
        (msg!("the checksum of {names} differs, as {server} marks it as compressed in transit", server, names), remedy)
    } else {
        let remedy = msg!("# Copy each to the server again: it is cut short, or of another version or architecture.");
        (msg!("the checksum of {names} on {server} is not the one that the installer demands", server, names), remedy)
    };
    Finding::fail(Cause::FileDiffers, message, remedy).evidence(evidence)
}

fn bypass_proxy(node: &Node, host: &str) -> Message {
    let plan = node.fleet.plan;
    let (additional, whole) = (plan.variable_for(setting::ADDITIONAL_NO_PROXY), plan.variable_for(setting::NO_PROXY));
    msg!(
        "# Add {host} to {additional} in the inventory, or to {whole} if that is set. Downloads ignore IP ranges there.",
        host,
        additional,
        whole
    )
}

fn refused(node: &Node, server: &str, outcome: &Outcome, has_login: bool) -> Finding {
    let status = outcome.status;
    let message = match &outcome.proxy {
        Some(proxy) => msg!("{server} answers HTTP {status} through the proxy {proxy}", server, status, proxy),
        None => msg!("{server} answers HTTP {status}", server, status),
    };
    let remedy = match status {
        401 if has_login => msg!("# Correct the user and password in the files' addresses."),
        401 => {
            msg!("# Put a login into the files' addresses, as in http://USER:PASSWORD@HOST/, or allow anonymous reads.")
        }
        _ if outcome.proxy.is_some() => bypass_proxy(node, without_port(authority_of(server))),
        403 => msg!("# Let this host in, and let the web server's account read the files (mode, SELinux label)."),
        _ => msg!("# Read the server's own log for the cause."),
    };
    Finding::fail(Cause::FileServerRefuses, message, remedy)
}

fn unreachable(node: &Node, server: &str, outcome: &Outcome, fault: &Fault, now: i64, variables: Message) -> Finding {
    let server = outcome.url.as_deref().unwrap_or(server);
    let (host, detail) = (without_port(authority_of(server)), &fault.detail);
    let fail = |message, remedy| Finding::fail(Cause::FileServerUnreachable, message, remedy);
    match (fault.kind, &outcome.proxy) {
        (FaultKind::BadAddress, _) => Finding::fail(
            Cause::FileAddressMalformed,
            msg!("\"{server}\" is no address that starts with http:// or https://", server),
            msg!("# Correct {variables}.", variables),
        ),
        (FaultKind::Untrusted | FaultKind::Misnamed, _) => untrusted(node, server, outcome, now),
        (FaultKind::AbsentFile | FaultKind::Unreadable, _) => Finding::fail(
            Cause::FileServerUntrusted,
            msg!("the certificates in {detail} cannot be read", detail),
            msg!(
                "# Put the file there, or correct {name}.",
                name = node.fleet.plan.variable_for(setting::DOWNLOAD_AUTHORITY)
            ),
        ),
        (FaultKind::ProxyKind, _) => {
            Finding::unverified(Cause::FileServerUnreachable, msg!("gapcheck cannot use a {detail} proxy", detail))
        }
        (FaultKind::Handshake, _) => fail(
            msg!("no TLS connection to {server} can be made ({detail})", server, detail),
            msg!("# If the server speaks plain HTTP, write http:// in {variables}.", variables),
        ),
        (FaultKind::ProxyRefuses, Some(proxy)) => fail(
            msg!("the proxy {proxy} refuses to connect to {server}: {detail}", proxy, server, detail),
            bypass_proxy(node, host),
        ),
        (_, Some(proxy)) => {
            fail(fault.of(msg!("the proxy {proxy}, on the way to {server},", proxy, server)), bypass_proxy(node, host))
        }
        (FaultKind::Unresolved, _) => fail(fault.of(msg!("the file server {server}", server)), add_to_hosts(host)),
        _ => fail(
            fault.of(msg!("the file server {server}", server)),
            msg!(
                "# Start the server, allow connections from this host to {place}, or correct the address.",
                place = authority_of(server)
            ),
        ),
    }
}

fn untrusted(node: &Node, server: &str, outcome: &Outcome, now: i64) -> Finding {
    let (host, certificate) = (without_port(authority_of(server)), outcome.certificate());
    let renew = || msg!("# Give the server a valid certificate that names {host}.", host);
    let fail = |message, remedy| Finding::fail(Cause::FileServerUntrusted, message, remedy);
    match certificate.as_ref().and_then(|certificate| certificate.flaw(host, now, true)) {
        Some(Flaw::Expired(date)) => fail(msg!("the certificate of {server} expired on {date}", server, date), renew())
            .explained_by([Id::TimeSkew]),
        Some(Flaw::NotYetValid(date)) => {
            fail(msg!("the certificate of {server} is not valid before {date}", server, date), renew())
                .explained_by([Id::TimeSkew])
        }
        Some(_) => fail(msg!("the certificate of {server} does not name {host}", server, host), renew()),
        None => {
            let issuer = certificate.and_then(|certificate| certificate.issuer()).unwrap_or_else(|| "?".into());
            let name = quote(&format!("{host}.crt"));
            let command = match Distribution::read(node.readings).map(|system| system.family()) {
                Ok(Family::Deb) => {
                    format!("install -m 644 ca.crt /usr/local/share/ca-certificates/{name}\nupdate-ca-certificates")
                }
                _ => format!("install -m 644 ca.crt /etc/pki/ca-trust/source/anchors/{name}\nupdate-ca-trust"),
            };
            fail(
                msg!("this host does not trust the certificate of {server}, issued by {issuer}", server, issuer),
                msg!("# Copy the root authority's certificate to this host as ca.crt, then:\n{command}", command),
            )
        }
    }
}
